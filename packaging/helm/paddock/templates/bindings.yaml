apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: {{ .Release.Name }}
handler: {{ .Values.handler }}
scheduling:
  nodeSelector: {{ toJson .Values.nodeSelector }}
{{- range $index, $binding := .Values.bindings }}
{{- $name := printf "%s-%d" $.Release.Name $index }}
{{- if not (hasKey $.Values.policies (toString .policy)) }}
{{- fail (printf "bindings[%d] names the policy %v, which is not under policies" $index .policy) }}
{{- end }}
{{- if not (or .namespaces .labels) }}
{{- fail (printf "bindings[%d] needs namespaces or labels" $index) }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
    {{- with .namespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
    {{- with .labels }}
    objectSelector:
      matchLabels: {{ toJson . }}
    {{- end }}
  validations:
    - expression: >-
        object.spec.?runtimeClassName.orValue('') == '{{ $.Release.Name }}' &&
        object.metadata.?annotations[?'paddock.policy'].orValue('default') == '{{ .policy }}'
      message: >-
        this pod must be confined: set runtimeClassName to {{ $.Release.Name }},
        and the annotation paddock.policy to {{ .policy }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
