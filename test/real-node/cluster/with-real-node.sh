#!/usr/bin/env bash
# Runs a command against a one-node Kubernetes cluster whose pods really run. No Docker, no network.
#
#   with-real-node.sh COMMAND [ARGUMENT...]
#
# Needs root, the programs that control-plane.sh needs, kubelet (conda-forge: kubernetes-node) and
# Debian's containerd, runc, containernetworking-plugins, busybox-static, iptables and iproute2.
# Everything lives in a network and mount namespace of its own, and so does COMMAND, which gets:
#   KUBECONFIG                        an administrator's
#   sandbox.local/busybox:1           the one image on the node (sh, httpd, wget, ...)
#   127.0.0.1:5000                    a registry; see registry.mjs
# Pod addresses are reachable from COMMAND. test/lab adds kube-proxy, DNS and an ingress controller.
set -euo pipefail

if [ -z "${REAL_NODE_INSIDE:-}" ]; then
  REAL_NODE_INSIDE=1 exec unshare --net --mount "$0" "$@"
fi

here=$(dirname "$(realpath "$0")")
dir=$(mktemp -d)
socket=/run/containerd/containerd.sock
pids=()
export KUBECONFIG=$dir/control-plane/kubeconfig

start() {
  "$@" >"$dir/$(basename "$1").log" 2>&1 &
  pids+=($!)
}

stop() {
  set +e
  # The kubelet goes first, or it would restart the containers that are removed below.
  kill -KILL "${pids[-1]}" $(cat "$dir/kubelet.pid")
  for task in $(ctr -n k8s.io tasks list -q); do ctr -n k8s.io tasks delete --force "$task"; done
  kill "${pids[@]}"
  # Shims outlive containerd. The network namespace holds only what this script started.
  for process in /proc/[0-9]*; do
    [ "$process/ns/net" -ef /proc/$$/ns/net ] && grep -q containerd-shim "$process/comm" &&
      kill -KILL "${process#/proc/}"
  done
  wait
  umount --lazy "$dir/containerd"
  rm -rf "$dir"
} >/dev/null 2>&1

isolate() {
  ip link set lo up
  ip link add cni0 type bridge
  ip address add 10.250.0.1/24 dev cni0
  ip link set cni0 up
  for path in /run /var/log /var/lib/cni /var/lib/kubelet "$dir/containerd"; do
    mkdir -p "$path" && mount -t tmpfs tmpfs "$path"
  done
  mount --make-shared /var/lib/kubelet
  # The kubelet insists on writing these machine-wide settings. It gets private copies.
  for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
    cat "/proc/sys/$setting" >"$dir/${setting//\//.}"
    mount --bind "$dir/${setting//\//.}" "/proc/sys/$setting"
  done
}

start_runtime() {
  mkdir "$dir/cni"
  cat >"$dir/cni/bridge.conflist" <<JSON
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isGateway": true,
  "isDefaultGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "10.250.0.0/24", "gateway": "10.250.0.1"}}]}
JSON
  cat >"$dir/containerd.toml" <<TOML
version = 2
root = "$dir/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "sandbox.local/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$dir/cni"}
TOML
  start containerd --config "$dir/containerd.toml"
  timeout 120 sh -c "until ctr version >/dev/null 2>&1; do sleep 0.1; done"
}

# import_image NAME ENTRYPOINT_AS_JSON
import_image() {
  local image=$dir/image-$1
  mkdir -p "$image"/root/{bin,tmp}
  chmod 1777 "$image/root/tmp"
  cp /bin/busybox "$image/root/bin/"
  for applet in $(/bin/busybox --list | grep -vx busybox); do ln -s busybox "$image/root/bin/$applet"; done
  tar -C "$image/root" -cf "$image/layer.tar" .
  cat >"$image/config.json" <<JSON
{"architecture": "$(dpkg --print-architecture)", "os": "linux", "config": {"Env": ["PATH=/bin"], "Cmd": $2},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum "$image/layer.tar" | cut -d' ' -f1)"]}}
JSON
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"sandbox.local/$1:1\"], \"Layers\": [\"layer.tar\"]}]" \
    >"$image/manifest.json"
  tar -C "$image" -c manifest.json config.json layer.tar | ctr -n k8s.io images import - >/dev/null
}

# As a node's service manager does. Without it, one crash would fail every test that follows.
keep_kubelet_running() {
  trap - EXIT TERM INT
  while :; do
    kubelet --config "$dir/kubelet.yaml" --kubeconfig "$KUBECONFIG" \
      --hostname-override node --node-ip 10.250.0.1 >"$dir/kubelet.log" 2>&1 &
    echo $! >"$dir/kubelet.pid"
    wait $! || echo "The kubelet ended with $?, and is started again." >&2
    grep -a -m 1 -A 20 -E '^(panic|fatal error)' "$dir/kubelet.log" >&2 || true
    sleep 1
  done
}

start_kubelet() {
  cat >"$dir/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$socket
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
failCgroupV1: false
clusterDNS: [10.250.0.1]
clusterDomain: cluster.local
# Dozens of cases start at once.
registryPullQPS: 0
serializeImagePulls: false
resolvConf: ""
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 10Mi}
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
YAML
  keep_kubelet_running &
  pids+=($!)
  kubectl wait --for=create node/node --timeout=180s >/dev/null
  kubectl wait --for=condition=Ready node/node --timeout=180s >/dev/null
}

isolate
start "$here/control-plane.sh" "$dir/control-plane" 6443
trap stop EXIT
trap 'exit 143' TERM INT
start_runtime
import_image pause '["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]'
import_image busybox '["sh"]'
start node "$here/registry.mjs" "$dir/image-busybox"
timeout 180 sh -c "until [ -f '$KUBECONFIG' ]; do sleep 0.1; done"
start_kubelet
"$@"
