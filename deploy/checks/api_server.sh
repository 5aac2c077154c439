# shellcheck shell=bash
# A real kube-apiserver and its etcd on loopback, with no node behind them. Needs $work.

api_pids=()

free_port() {
  local port
  until port=$((20000 + RANDOM % 10000)) && [[ -z $(ss -Htan "sport = :$port") ]]; do :; done
  echo "$port"
}

start_api_server() {
  local state=${work:?}/api etcd peer port token
  etcd=http://127.0.0.1:$(free_port)
  peer=http://127.0.0.1:$(free_port)
  port=$(free_port)
  token=$(openssl rand -hex 16)
  mkdir "$state"
  openssl genrsa -out "$state/accounts.key" 2048 2>/dev/null
  echo "$token,admin,admin,system:masters" >"$state/tokens.csv"

  etcd --data-dir "$state/etcd" --unsafe-no-fsync --listen-peer-urls "$peer" \
    --listen-client-urls "$etcd" --advertise-client-urls "$etcd" &>"$state/etcd.log" &
  api_pids=($!)
  kube-apiserver --etcd-servers="$etcd" --secure-port="$port" --cert-dir="$state" \
    --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
    --token-auth-file="$state/tokens.csv" --authorization-mode=RBAC \
    --service-account-{key,signing-key}-file="$state/accounts.key" \
    --service-account-issuer="https://127.0.0.1:$port" \
    --service-cluster-ip-range=10.0.0.0/24 &>"$state/server.log" &
  api_pids=($! "${api_pids[@]}")

  kubectl=(kubectl --kubeconfig=/dev/null --cache-dir="$state/cache" --token="$token"
    --server="https://127.0.0.1:$port" --certificate-authority="$state/apiserver.crt")
  wait_for "${kubectl[@]}" get --raw /readyz
}

# The server first: without etcd it takes long to stop.
stop_api_server() {
  local pid
  for pid in "${api_pids[@]}"; do
    kill "$pid" 2>/dev/null || true
    wait "$pid" || true
  done
  api_pids=()
}

# Has the server admit the kustomization in $1 and a pod of its Deployment, and prints that pod.
admit() {
  local apply=("${kubectl[@]}" apply --dry-run=server --validate=strict --warnings-as-errors -o json)
  # Pod Security refuses only pods; of a Deployment it merely warns.
  "${apply[@]}" -k "$1" |
    jq '.items[] | select(.kind == "Deployment") | .spec.template * {apiVersion: "v1", kind: "Pod",
      metadata: {name: (.metadata.name + "-1"), namespace: .metadata.namespace}}' |
    "${apply[@]}" -f -
}
