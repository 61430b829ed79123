#!/usr/bin/env bash
# TITLE
#
#   reproduce.sh [NODE_IMAGE]
#
# It needs kind, kubectl, and Docker or Podman. It makes a cluster, and deletes it again.
# It exits 1 if the bug is there, 0 if it is not, and 2 if it cannot tell.
# `kind build node-image vRELEASE` makes an image of a release that has none.
set -Eeuo pipefail

image=${1:-kindest/node:vRELEASE}
engine=${KIND_EXPERIMENTAL_PROVIDER:-$(command -v docker || echo podman)}
cluster=reproduce-$$
node=$cluster-control-plane
work=$(mktemp -d)
cd "$work"
export KUBECONFIG=$work/kubeconfig

status=2
finish() { status=$1; echo "$2"; exit; }
seen() { finish 1 "The bug is there."; }
unsure() { finish 2 "Cannot tell: $1."; }
ready() { kubectl get --raw /readyz >/dev/null || unsure "the API server is not ready"; }
present() { ready; seen; }
absent() { ready; finish 0 "The bug is not there."; }
refused_with() { grep -qF -- "$1" answer || unsure "that failed in other words"; seen; }
step() { echo "--- $1"; }
trap 'unsure "line $LINENO failed"' ERR
trap 'kind delete cluster --name "$cluster" || true; rm -rf "$work"; exit "$status"' EXIT

on_node() { "$engine" exec -i "$node" "$@"; }
# await SECONDS COMMAND...
await() {
  local end=$((SECONDS + $1))
  until "${@:2}" &>/dev/null; do ((SECONDS < end)) || return 1; sleep 1; done
}
port_of() {
  case $1 in
  kube-apiserver) echo 6443 ;; kubelet) echo 10250 ;; kube-controller-manager) echo 10257 ;; kube-scheduler) echo 10259 ;;
  esac
}
get_page() {
  on_node kubectl --kubeconfig=/etc/kubernetes/admin.conf --server="https://localhost:$(port_of "$1")" --insecure-skip-tls-verify get --raw "$2"
}
listens() { on_node curl --silent --insecure --max-time 5 "https://localhost:$(port_of "$1")"; }
has_ended() { ! on_node pgrep -f "^[^ ]*$1 "; }
log_of() {
  if [[ $1 == kubelet ]]; then on_node journalctl -u kubelet; else on_node sh -c "cat /var/log/pods/*/$1/*.log"; fi
}

# What to do if the cluster does not work after a restart.
cluster_fails=false
stop() {
  if [[ $1 == kubelet ]]; then on_node systemctl stop kubelet; else on_node mv "/etc/kubernetes/manifests/$1.yaml" /; fi
  await 300 has_ended "$1"
}
# start PROGRAM FLAG...
start() {
  local flag
  for flag in "${@:2}"; do
    if [[ $1 == kubelet ]]; then
      on_node sed -i "s| ${flag%%=*}=[^ ]*||; s|\$| $flag|" /etc/default/kubelet
    else
      on_node sed -i -e "/- ${flag%%=*}=/d" -e "/- $1\$/a\\    - $flag" "/$1.yaml"
    fi
  done
  if [[ $1 == kubelet ]]; then on_node systemctl start kubelet; else on_node mv "/$1.yaml" /etc/kubernetes/manifests; fi
  await 300 listens "$1" || { log_of "$1" | tail -5; $cluster_fails; }
}
# A Deployment that comes and goes shows that every component works again.
await_cluster() {
  await 300 kubectl get --raw /readyz && kubectl create -f - >/dev/null <<END &&
apiVersion: apps/v1
kind: Deployment
metadata: {name: check, namespace: kube-public}
spec:
  selector: {matchLabels: {app: check}}
  template:
    metadata: {labels: {app: check}}
    spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, image: "IDLE_IMAGE"}]}
END
    kubectl -n kube-public rollout status deployment check --timeout=5m >/dev/null &&
    kubectl -n kube-public delete deployment check --cascade=foreground --timeout=5m >/dev/null || $cluster_fails
}

exists() { test -n "$(kubectl get "$1" -o name)"; }
# save_log PROGRAM FILE WORDS keeps the lines that have those words.
save_log() {
  log_of "$1" >log && test -s log || unsure "the log of $1 cannot be read"
  grep -F -- "$3" log >"$2" || true
}
# The lines of an object, without its metadata and status.
content_of() { kubectl get "$@" --ignore-not-found -o yaml | awk '/^[a-z]/ { keep = !/^(metadata|status):/ } keep { sub(/- /, "  "); print }'; }
containers() { kubectl get pods -o jsonpath='{range .items[*].status.containerStatuses[*]}{.containerID} ready={.ready}{"\n"}{end}'; }
kill_pods() {
  on_node sh -c 'for id in $(ctr -n k8s.io containers ls -q "labels.\"io.kubernetes.pod.namespace\"==default"); do
    ctr -n k8s.io tasks kill -s KILL "$id" && killed=true; done; ${killed:-false}' || unsure "no container could be killed"
}
# The API server's counts of writes, apart from those that an idle cluster has.
count_writes() {
  kubectl get --raw /metrics | grep -E '^apiserver_request_total.*verb="(POST|PUT|PATCH|APPLY|DELETE)"' |
    grep -vE ',resource="(leases|events|nodes|[a-z]+reviews|)"|subresource="token"'
}
repeated_writes() { awk 'NR == FNR { old[$1] = $2; next } $2 - old[$1] >= 3 { print $2 - old[$1] " more: " $1; found = 1 } END { exit !found }' before after; }

kind create cluster --name "$cluster" --image "$image" --config - <<END
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking: {disableDefaultCNI: true, kubeProxyMode: none}
kubeadmConfigPatches: ["{kind: KubeletConfiguration, failCgroupV1: false}"]
END
# Nothing runs but the control plane and the objects below, and no image is pulled for them.
kubectl delete deployments --all --all-namespaces
on_node tee /etc/cni/net.d/10-pods.conflist >/dev/null <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}
END
on_node sh -c 'ctr -n k8s.io images tag "$(ctr -n k8s.io images ls -q | grep -m1 /pause:)" IDLE_IMAGE'
