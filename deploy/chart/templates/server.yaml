{{- if not .Values.remote }}
{{- include "offshoot.checkKubeconfigs" . -}}
{{- $name := include "offshoot.name" . -}}
{{- $config := include "offshoot.config" . | fromYaml -}}
{{- $gated := $config.gate -}}
{{- range $config.clusters }}{{ $gated = or $gated (get (. | default dict) "gate") }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "offshoot.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "offshoot.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "offshoot.labels" . | nindent 8 }}
      annotations:
        # A running server reloads all of offshoot.yaml but this.
        checksum/sign-in: {{ $config.signIn | toJson | sha256sum | quote }}
        {{- with .Values.caBundle }}
        checksum/ca-bundle: {{ sha256sum . | quote }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      # Their variables would be named OFFSHOOT_*, like the server's own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        {{- /* OpenShift gives each namespace its own range of ids, and refuses a pod that names others. */}}
        {{- if not (or .Values.openShift (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        {{- end }}
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: offshoot
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --host, 0.0.0.0, --port, "3000", --config, /etc/offshoot/offshoot.yaml]
          ports:
            - { name: http, containerPort: 3000 }
          env:
            - { name: OFFSHOOT_URL, value: {{ .Values.url | quote }} }
            - { name: OFFSHOOT_NAMESPACE, value: {{ .Release.Namespace | quote }} }
            - { name: OFFSHOOT_PROXIES, value: {{ .Values.proxies | quote }} }
            - { name: XDG_CACHE_HOME, value: /cache }
            - { name: OFFSHOOT_CACHE_SIZE, value: "{{ .Values.cacheGiB }}Gi" }
            {{- if .Values.caBundle }}
            - { name: NODE_EXTRA_CA_CERTS, value: /etc/offshoot/ca.crt }
            - { name: GIT_SSL_CAINFO, value: /etc/offshoot/ca.crt }
            # GIT_SSL_CAINFO takes the place of the public authorities' file.
            - { name: GIT_SSL_CAPATH, value: /etc/ssl/certs }
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.secretName }}
          envFrom:
            - secretRef: { name: {{ . | quote }} }
          {{- end }}
          # It answers once it has read every environment. Five minutes are allowed for that.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          # This does not depend on the API server, whose outage a restart would not mend.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{- /* The gate answers from memory, so its server must stay in the Service while the API server is away. */}}
            httpGet: { path: {{ empty $gated | ternary "/readyz" "/healthz" }}, port: http }
            timeoutSeconds: 5
          {{- if $gated }}
          # It answers for the gate until the nodes have learnt that it is going. Else an upgrade fails requests to every app.
          lifecycle:
            preStop:
              exec: { command: [node, -e, "setTimeout(() => {}, 5000)"] }
          {{- end }}
          # So `kubectl describe pod` says why a server refused to start.
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - { name: config, mountPath: /etc/offshoot, readOnly: true }
            - { name: cache, mountPath: /cache }
            - { name: tmp, mountPath: /tmp }
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- with .Values.kubeconfigs }}
        - name: config
          projected:
            sources:
              - configMap: { name: {{ $name }} }
              {{- range $file, $secret := . }}
              - secret:
                  name: {{ $secret.secretName | quote }}
                  items: [{ key: {{ $secret.key | default "kubeconfig" | quote }}, path: {{ printf "%s.yaml" $file | quote }} }]
              {{- end }}
        {{- else }}
        - { name: config, configMap: { name: {{ $name }} } }
        {{- end }}
        {{- /* A fetch or a repack needs room beyond the limit until the cache is next trimmed. */}}
        - { name: cache, emptyDir: { sizeLimit: "{{ mulf .Values.cacheGiB 2 }}Gi" } }
        - { name: tmp, emptyDir: {} }
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "offshoot.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "offshoot.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 80, targetPort: http }
{{- end }}
