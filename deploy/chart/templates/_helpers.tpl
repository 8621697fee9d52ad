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

{{/* The gate of the cluster that this release is in, as YAML. */}}
{{- define "offshoot.gate" -}}
{{- $config := include "offshoot.config" . | fromYaml -}}
{{- $own := get ($config.clusters | default dict) (.Values.remote | default "default" | toString) | default dict -}}
{{- $own.gate | default $config.gate | default dict | toYaml -}}
{{- end -}}

{{/* Refuses at install what would otherwise be a pod that does not start, or a first deploy that fails. */}}
{{- define "offshoot.check" -}}
{{- $config := include "offshoot.config" . | fromYaml -}}
{{- $shared := toString (.Values.sharedNamespace | default "") -}}
{{- $remote := toString (.Values.remote | default "") -}}
{{- $clusters := $config.clusters | default dict -}}
{{- if and .Values.remote (kindIs "bool" .Values.remote) -}}
{{- fail "Set remote to this cluster's name in offshoot.yaml, such as us." -}}
{{- else if not (or $remote (regexMatch "^https?://[^/@?# ]+/?$" (toString .Values.url))) -}}
{{- fail "Set url to the address at which people reach Offshoot, with no path, such as https://offshoot.example.com." -}}
{{- else if not (or $remote .Values.image.repository) -}}
{{- fail "Set image.repository to where you pushed the image of deploy/Dockerfile." -}}
{{- else if $config.Error -}}
{{- fail (printf "config is not a YAML map. Give it with --set-file config=offshoot.yaml, and check that file with `offshoot doctor`: %s" $config.Error) -}}
{{- else if and $remote $config (not (hasKey $clusters $remote)) -}}
{{- fail (printf "config has no cluster %s. Add it under `clusters`, or set remote to one that is there." $remote) -}}
{{- else if not (or $remote $config.signIn) -}}
{{- fail "config has no signIn, and without an identity provider the server listens on loopback only. Add it to offshoot.yaml, and give that with --set-file config=offshoot.yaml." -}}
{{- else if not (or $remote $config.signIn.clientId) -}}
{{- fail "config has no signIn.clientId. Copy it into offshoot.yaml from the application that you registered with the identity provider." -}}
{{- else if eq $shared .Release.Namespace -}}
{{- fail "sharedNamespace is the release's own, where a branch could read Offshoot's keys. Install into a second namespace." -}}
{{- end -}}
{{- range $name, $project := $config.projects -}}
{{- $in := get ($project | default dict) "cluster" | default "default" | toStrings -}}
{{- if and $shared (has ($remote | default "default") $in) (ne (toString (get ($project | default dict) "namespace")) $shared) -}}
{{- fail (printf "The project %s needs `namespace: %s`, since with sharedNamespace Offshoot has rights nowhere else." $name $shared) -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* Refuses a cluster whose kubeconfig the pod would not have. */}}
{{- define "offshoot.checkKubeconfigs" -}}
{{- $given := .Values.kubeconfigs | default dict -}}
{{- range $name, $secret := $given -}}
{{- if not (and (kindIs "map" $secret) (get $secret "secretName")) -}}
{{- fail (printf "Set kubeconfigs.%s.secretName to the Secret that holds that kubeconfig." $name) -}}
{{- else if eq $name "offshoot" -}}
{{- fail "kubeconfigs.offshoot would take the place of offshoot.yaml. Give it another name." -}}
{{- end -}}
{{- end -}}
{{- range $name, $cluster := (include "offshoot.config" . | fromYaml).clusters -}}
{{- $path := get ($cluster | default dict) "kubeconfig" | toString | clean | trimPrefix "/etc/offshoot/" -}}
{{- if and (regexMatch "^[^/]+\\.yaml$" $path) (not (hasKey $given (trimSuffix ".yaml" $path))) (not $.Values.extraVolumeMounts) -}}
{{- fail (printf "The cluster %s needs /etc/offshoot/%s. Set kubeconfigs.%s.secretName to the Secret that holds it." $name $path (trimSuffix ".yaml" $path)) -}}
{{- end -}}
{{- end -}}
{{- end -}}
