#!/usr/bin/env bash
# Runs a real Kubernetes control plane on loopback, with no node, until it is sent SIGTERM or SIGINT.
#
#   control-plane.sh DIR PORT
#
# Writes DIR/kubeconfig once the API is ready (about 4 s). Uses PORT, PORT+1 and PORT+2.
# Needs etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl on PATH
# (conda-forge: etcd, kubernetes-server, kubernetes-client).
set -euo pipefail

mkdir -p "$1"
dir=$(realpath "$1")
port=$2
etcd_url=http://127.0.0.1:$((port + 1))
pids=()
trap 'kill -KILL "${pids[@]}" 2>/dev/null; wait 2>/dev/null' EXIT
trap 'exit 0' TERM INT

start() {
  "$@" >"$dir/$1.log" 2>&1 &
  pids+=($!)
}

rm -f "$dir/kubeconfig"
token=$(openssl rand -hex 16)
(umask 077 && echo "$token,admin,admin,system:masters" >"$dir/tokens.csv")
[ -f "$dir/sa.key" ] || openssl genrsa -out "$dir/sa.key" 2048 2>/dev/null

start etcd --data-dir "$dir/etcd" --unsafe-no-fsync \
  --listen-client-urls "$etcd_url" --advertise-client-urls "$etcd_url" \
  --listen-peer-urls "http://127.0.0.1:$((port + 2))"

# A loopback address cannot be an Endpoints address, so the reconciler for the
# "kubernetes" Service is off.
start kube-apiserver --etcd-servers "$etcd_url" --secure-port "$port" \
  --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
  --cert-dir "$dir/certs" --token-auth-file "$dir/tokens.csv" --authorization-mode RBAC \
  --service-account-key-file "$dir/sa.key" --service-account-signing-key-file "$dir/sa.key" \
  --service-account-issuer https://kubernetes.default.svc \
  --service-cluster-ip-range 10.96.0.0/16 --allow-privileged \
  --kubelet-preferred-address-types InternalIP

pending=$dir/kubeconfig.pending
(umask 077 && cat >"$pending") <<YAML
apiVersion: v1
kind: Config
current-context: local
contexts: [{name: local, context: {cluster: local, user: admin}}]
clusters:
  - name: local
    cluster: {server: "https://127.0.0.1:$port", certificate-authority: "$dir/certs/apiserver.crt"}
users: [{name: admin, user: {token: "$token"}}]
YAML

await() {
  for _ in $(seq 900); do
    kubectl --kubeconfig "$pending" "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  echo "The control plane did not start; see the logs in $dir" >&2
  exit 1
}

await get --raw /readyz
start kube-controller-manager --kubeconfig "$pending" --leader-elect=false --secure-port 0 \
  --kube-api-qps 200 --kube-api-burst 400 \
  --service-account-private-key-file "$dir/sa.key" --root-ca-file "$dir/certs/apiserver.crt"
start kube-scheduler --kubeconfig "$pending" --leader-elect=false --secure-port 0
await get serviceaccount default
cp -p "$pending" "$dir/kubeconfig"
wait
