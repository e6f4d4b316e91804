apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  paddock.json: {{ toPrettyJson .Values.configuration | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-policies
  namespace: {{ .Release.Namespace }}
data:
  {{- range $name, $policy := .Values.policies }}
  {{- if not (regexMatch "^[A-Za-z0-9_-]+$" $name) }}
  {{- fail (printf "the name of policy %q may hold letters, digits, - and _" $name) }}
  {{- end }}
  {{ $name }}.json: {{ toPrettyJson $policy | quote }}
  {{- end }}
