{{- if .Values.ingress.enabled }}
{{- $host := regexReplaceAll "^https?://([^:/]+).*$" (toString .Values.url) "${1}" | lower -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "offshoot.metadata" . | nindent 2 }}
  {{- with .Values.ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- with .Values.ingress.tlsSecretName }}
  tls:
    - { hosts: [{{ $host | quote }}], secretName: {{ . | quote }} }
  {{- end }}
  rules:
    - host: {{ $host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "offshoot.name" . }}, port: { name: http } }
{{- end }}
