{{- include "offshoot.check" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "offshoot.metadata" . | nindent 2 }}
data:
  offshoot.yaml: {{ include "offshoot.config" . | toJson }}
