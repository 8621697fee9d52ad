{{- $name := include "offshoot.name" . -}}
{{- $shared := .Values.sharedNamespace -}}
{{- $kind := ternary "Role" "ClusterRole" (not (empty $shared)) -}}
{{- $manage := "[get, list, watch, create, update, patch, delete]" -}}
{{- /* With the namespace in it, so that two installations cannot meet. */ -}}
{{- $outside := printf "%s:%s" $name .Release.Namespace -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "offshoot.metadata" . | nindent 2 }}
{{- if .Values.remote }}
---
# Kubernetes fills in the token, which is good until this Secret is deleted.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ $name }}-token
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "offshoot.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: {{ $name }}
{{- end }}
---
# Offshoot's own state, and the sources of a project's `copy`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "offshoot.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: {{ $manage }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  # For doctor's check of the gate.
  - apiGroups: [traefik.io]
    resources: [middlewares]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "offshoot.metadata" . | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }} }
---
# The kinds that a branch may deploy without an `allow` entry. There is no bind, escalate or impersonate.
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $outside | quote }}
  {{- with $shared }}
  namespace: {{ . | toString | quote }}
  {{- end }}
  labels:
    {{- include "offshoot.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets, services, serviceaccounts, persistentvolumeclaims, pods, replicationcontrollers]
    verbs: {{ $manage }}
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: {{ $manage }}
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: {{ $manage }}
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: {{ $manage }}
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: {{ $manage }}
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: {{ $manage }}
  # To tell a workload that KEDA has stopped from one that was scaled by hand.
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: {{ $manage }}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: {{ $manage }}
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # For shells, forwarded ports, and the copy of a clone's volumes.
  - apiGroups: [""]
    resources: [pods/exec, pods/portforward]
    verbs: [get, create]
  {{- if $shared }}
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  {{- else }}
  - apiGroups: [""]
    resources: [namespaces, resourcequotas, limitranges]
    verbs: {{ $manage }}
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [list]
  # To refuse a host that one of these has.
  - apiGroups: [gateway.networking.k8s.io]
    resources: [grpcroutes, tlsroutes, gateways, listenersets]
    verbs: [list]
  - apiGroups: [networking.istio.io]
    resources: [virtualservices, gateways]
    verbs: [list]
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [list]
  - apiGroups: [traefik.io, traefik.containo.us]
    resources: [ingressroutes]
    verbs: [list]
  - apiGroups: [projectcontour.io]
    resources: [httpproxies]
    verbs: [list]
  {{- end }}
  {{- with .Values.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $outside | quote }}
  {{- with $shared }}
  namespace: {{ . | toString | quote }}
  {{- end }}
  labels:
    {{- include "offshoot.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $outside | quote }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }} }
