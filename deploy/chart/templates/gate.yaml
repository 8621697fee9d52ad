{{- $name := include "offshoot.name" . -}}
{{- $gate := include "offshoot.gate" . | fromYaml -}}
{{- $annotations := $gate.ingressAnnotations | default dict -}}
{{- $middlewares := get $annotations "traefik.ingress.kubernetes.io/router.middlewares" | toString | nospace | splitList "," -}}
{{- if has (printf "%s-gate@kubernetescrd" .Release.Namespace) $middlewares }}
apiVersion: traefik.io/v1alpha1
kind: Middleware
metadata:
  name: gate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "offshoot.labels" . | nindent 4 }}
spec:
  forwardAuth:
    {{- if .Values.remote }}
    {{- $address := get (.Values.gate | default dict) "address" | toString }}
    {{- if not (regexMatch "^https?://[^/?# ]+/gate$" $address) }}
    {{- fail "Set gate.address to where this cluster's Traefik reaches the server, such as https://offshoot.example.com/gate. A proxy on the way must keep Traefik's X-Forwarded headers." }}
    {{- end }}
    address: {{ $address | quote }}
    {{- else }}
    address: http://{{ $name }}.{{ .Release.Namespace }}.svc/gate
    {{- end }}
    # A client could otherwise tell the gate of another host or path than the one that it asks for.
    trustForwardHeader: false
{{- end }}
{{- /* An upgrade with --reuse-values has no gate among its values. */}}
{{- $domains := get (.Values.gate | default dict) "domains" }}
{{- if and $annotations $domains }}
---
# A torn-down environment has no Ingress. This one has the gate asked about its address, so that it says what happened.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}-gone
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "offshoot.labels" . | nindent 4 }}
  annotations:
    {{- merge (dict "traefik.ingress.kubernetes.io/router.priority" "1") $annotations | toYaml | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  rules:
    {{- range $domains }}
    - host: {{ printf "*.%s" . | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ $name }}-gone, port: { number: 80 } }
    {{- end }}
---
# It has no pods, so that a request for an environment never reaches the dashboard.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-gone
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "offshoot.labels" . | nindent 4 }}
spec:
  selector: { app.kubernetes.io/name: offshoot-gone }
  ports:
    - { name: http, port: 80 }
{{- end }}
