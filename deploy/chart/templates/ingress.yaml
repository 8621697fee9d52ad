{{- if and .Values.ingress.enabled (not .Values.remote) }}
{{- $host := regexReplaceAll "^https?://([^:/]+).*$" (toString .Values.url) "${1}" | lower -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "offshoot.metadata" . | nindent 2 }}
  {{- /* Both nginx controllers pass only 1 MiB unless told, and an upload may have 25. */}}
  {{- $bodySize := dict "nginx.ingress.kubernetes.io/proxy-body-size" "25m" "nginx.org/client-max-body-size" "25m" }}
  annotations:
    {{- mergeOverwrite $bodySize (.Values.ingress.annotations | default dict) | toYaml | nindent 4 }}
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
