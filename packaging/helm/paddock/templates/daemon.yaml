{{- $image := required "set image to one built from packaging/Containerfile" .Values.image }}
{{- $shared := dict "pins" "/sys/fs/bpf" "cgroups" "/sys/fs/cgroup" "security" "/sys/kernel/security" "run" "/run/paddock" "state" "/var/lib/paddock" "managed" "/etc/claude-code" }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: paddock
      app.kubernetes.io/instance: {{ .Release.Name }}
  template:
    metadata:
      labels: *labels
    spec:
      hostPID: true
      hostNetwork: true
      # So that events can go to a collector in the cluster.
      dnsPolicy: ClusterFirstWithHostNet
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      initContainers:
        - name: install-hook
          image: {{ $image | quote }}
          command: [cp, -a, --remove-destination, /opt/paddock/., /node/]
          volumeMounts:
            - {name: hook, mountPath: /node}
      containers:
        - name: daemon
          image: {{ $image | quote }}
          securityContext:
            privileged: true
          readinessProbe:
            exec:
              command: [paddock, status]
            timeoutSeconds: 10
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          volumeMounts:
            - {name: configuration, mountPath: /etc/paddock, readOnly: true}
            {{- range $name, $path := $shared }}
            - {name: {{ $name }}, mountPath: {{ $path }}}
            {{- end }}
      volumes:
        - name: configuration
          projected:
            sources:
              - configMap:
                  name: {{ .Release.Name }}
              - configMap:
                  name: {{ .Release.Name }}-policies
                  items:
                    {{- range $name, $_ := .Values.policies }}
                    - {key: {{ $name }}.json, path: policies/{{ $name }}.json}
                    {{- end }}
        - name: hook
          hostPath: {path: /opt/paddock, type: DirectoryOrCreate}
        {{- range $name, $path := $shared }}
        - name: {{ $name }}
          hostPath: {path: {{ $path }}, type: DirectoryOrCreate}
        {{- end }}
