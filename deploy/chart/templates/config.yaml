{{- include "offshoot.check" . -}}
{{- if not .Values.remote -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "offshoot.metadata" . | nindent 2 }}
data:
  offshoot.yaml: {{ include "offshoot.config" . | toJson }}
  {{- with .Values.caBundle }}
  ca.crt: {{ toJson . }}
  {{- end }}
{{- end }}
