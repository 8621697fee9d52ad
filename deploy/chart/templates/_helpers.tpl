{{- define "offshoot.name" -}}
{{- ternary .Release.Name (printf "offshoot-%s" .Release.Name) (hasPrefix "offshoot" .Release.Name) -}}
{{- end -}}

{{- define "offshoot.selector" -}}
app.kubernetes.io/name: offshoot
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "offshoot.labels" -}}
{{ include "offshoot.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "offshoot.metadata" -}}
name: {{ include "offshoot.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "offshoot.labels" . | nindent 2 }}
{{- end -}}

{{/* offshoot.yaml's text. The value may also be the same as a map. */}}
{{- define "offshoot.config" -}}
{{- if kindIs "string" .Values.config }}{{ .Values.config }}{{ else }}{{ toYaml .Values.config }}{{ end -}}
{{- end -}}

{{/* Refuses at install what would otherwise be a pod that does not start, or a first deploy that fails. */}}
{{- define "offshoot.check" -}}
{{- $config := include "offshoot.config" . | fromYaml -}}
{{- $shared := toString (.Values.sharedNamespace | default "") -}}
{{- if not (regexMatch "^https?://[^/@?# ]+/?$" (toString .Values.url)) -}}
{{- fail "Set url to the address at which people reach Offshoot, with no path, such as https://offshoot.example.com." -}}
{{- else if not .Values.image.repository -}}
{{- fail "Set image.repository to where you pushed the image of deploy/Dockerfile." -}}
{{- else if $config.Error -}}
{{- fail (printf "config is not a YAML map. Give it with --set-file config=offshoot.yaml, and check that file with `offshoot doctor`: %s" $config.Error) -}}
{{- else if not $config.signIn -}}
{{- fail "config has no signIn, and without an identity provider the server listens on loopback only. Add it to offshoot.yaml, and give that with --set-file config=offshoot.yaml." -}}
{{- else if eq $shared .Release.Namespace -}}
{{- fail "sharedNamespace is the release's own, where a branch could read Offshoot's keys. Install into a second namespace." -}}
{{- end -}}
{{- range $name, $project := $config.projects -}}
{{- if and $shared (ne (toString (get ($project | default dict) "namespace")) $shared) -}}
{{- fail (printf "The project %s needs `namespace: %s`, since with sharedNamespace Offshoot has rights nowhere else." $name $shared) -}}
{{- end -}}
{{- end -}}
{{- end -}}
