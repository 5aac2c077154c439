# shellcheck shell=bash
# Plays the kubelet: runs a pod's containers with podman, as its JSON says, in one network namespace
# that has only loopback. Needs $work, and $pod, the JSON's file.

podman=(podman --runtime runc --cgroup-manager cgroupfs --events-backend none)
containers=() # The newest first. The last owns the network namespace.

# Prints podman's arguments for the named container, each followed by a NUL.
arguments_for() {
  jq --join-output --arg name "$1" --arg volumes "${work:?}/volumes" '
    . as $pod
    | def field: if . == "spec.nodeName" then "node-1"
        elif startswith("metadata.labels") then $pod.metadata.labels[split("\u0027")[1]]
        else . as $path | $pod | getpath($path | split(".")) end;
    (.spec.initContainers + .spec.containers)[] | select(.name == $name)
    | ([.env[]? | {(.name): (.value // (.valueFrom.fieldRef.fieldPath | field))}] | add // {}) as $env
    | ($env | to_entries[] | "--env=\(.key)=\(.value)"),
      (.volumeMounts[]? | "--volume=\($volumes)/\(.name):\(.mountPath)"
        + (if .readOnly then ":ro" else "" end)),
      (.command // empty | "--entrypoint=\(tojson)"),
      "--user=\($pod.spec.securityContext | "\(.runAsUser):\(.runAsGroup)")",
      .image,
      (.args[]? | gsub("\\$\\((?<name>\\w+)\\)"; $env[.name]))
    | (., "\u0000")' "${pod:?}"
}

make_volumes() {
  local name
  rm -rf "$work/volumes"
  for name in $(jq -r '.spec.volumes[].name' "$pod"); do
    install -d -m 777 "$work/volumes/$name"
  done
}

# start NAME [podman's arguments...]: the first container makes the namespace.
start() {
  local name=$1 network=none
  shift
  if ((${#containers[@]} > 0)); then network=container:${containers[-1]}; fi
  containers=("$name" "${containers[@]}")
  "${podman[@]}" run --detach --name "$name" --pull never --network "$network" --read-only \
    --read-only-tmpfs=false --cap-drop ALL --security-opt no-new-privileges --http-proxy=false \
    --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 "$@" >/dev/null
}

# start_from_pod NAME [more arguments for its program...]
start_from_pod() {
  local arguments
  mapfile -d '' arguments < <(arguments_for "$1")
  start "$1" "${arguments[@]}" "${@:2}"
}

exits_cleanly() {
  [[ $("${podman[@]}" wait "$1") == 0 ]]
}

stops_cleanly() {
  "${podman[@]}" stop --time 30 "$1" >/dev/null
  exits_cleanly "$1"
}

in_pod() {
  local pid
  pid=$("${podman[@]}" inspect --format '{{.State.Pid}}' "${containers[-1]}") &&
    nsenter --net --target "$pid" "$@"
}

get() {
  in_pod curl --fail --silent --noproxy '*' "$@"
}

show_logs() {
  local name
  for name in "${containers[@]}"; do
    echo "--- $name"
    "${podman[@]}" logs "$name"
  done
}

remove_pod() {
  local name
  for name in "${containers[@]}"; do
    "${podman[@]}" rm --force --ignore --time 0 "$name" >/dev/null
  done
  containers=()
}
