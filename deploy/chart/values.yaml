# Required. The address at which people reach Offshoot, such as https://offshoot.example.com.
url: ""

# Required. offshoot.yaml, with signIn and roles: give it with --set-file config=offshoot.yaml.
config: ""

image:
  # Required. Where you pushed the image of deploy/Dockerfile.
  repository: ""
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A Secret of yours in the release's namespace. Its keys become the variables that offshoot.yaml names.
secretName: offshoot-secrets

# The kubeconfigs of other clusters, each in a Secret of yours in the release's namespace. With `us: {secretName: us}`,
# the key `kubeconfig`, or the one that `key` names, becomes /etc/offshoot/us.yaml.
kubeconfigs: {}

# A cluster's name in offshoot.yaml. Installs no server: only the account, its token and its rights, for a server in
# another cluster. Then url, image and config are not required.
remote: ""

# Empty: each environment gets a namespace of its own, and the rights are cluster-wide.
# A name: all environments share that existing namespace, and there is no right outside it and the release's.
sharedNamespace: ""

# More RBAC rules for environments, for the kinds in a project's `allow`.
extraRules: []

ingress:
  # Its host is url's.
  enabled: true
  className: ""
  # Added to those that let uploads of 25 MiB through nginx.
  annotations: {}
  # The Secret with the host's certificate. Empty if TLS ends elsewhere, or the controller has a default.
  tlsSecretName: ""

gate:
  # Domains that hold only environments, such as review.example.com. With a gate, an address there that no Ingress has
  # then says that its environment is gone, and not 404.
  domains: []
  # With remote: where this cluster's Traefik reaches the server's /gate.
  address: ""

# How many proxies in front of Offshoot add to X-Forwarded-For. An ingress controller is one.
proxies: 1

# Leaves the pod's user and groups to OpenShift. An install detects that by itself, and `helm template` cannot.
openShift: false

replicas: 1
resources:
  requests: { cpu: 100m, memory: 384Mi }
  # Half of the limit is for renders, and one of them may have a quarter. The server needs up to 1Gi beside them.
  limits: { memory: 3Gi }
# The limit of the Git cache. Its volume may take twice that.
cacheGiB: 4

# A private certificate authority of the forge, a registry or the environments: --set-file caBundle=ca.crt.
caBundle: ""

# Such as SSH keys or HTTPS_PROXY.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
