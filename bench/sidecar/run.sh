#!/usr/bin/env bash
# Sends a week of one-minute windows to a real server, kills it, checks that none is lost, and then
# times queries. Needs about 1.2 GB under $TMPDIR, which should be a real disk.
#
# Usage: bazel run //bench/sidecar [-- COUNT [RATE]]
set -euo pipefail

count=${1:-10080}
rate=${2:-200}
folder=$(mktemp -d)
trap 'kill "$server" && wait "$server"; rm -r "$folder"' EXIT

start_server() {
  : >"$folder/out"
  cli/xray-agent serve --listen 127.0.0.1:0 --data "$folder/data" >"$folder/out" &
  server=$!
  until url=$(sed -n 's/^Listening on //p' "$folder/out") && [[ -n $url ]]; do
    kill -0 "$server"
    sleep 0.1
  done
}

peak_memory() {
  awk '/^VmHWM/ { printf "%.1f MiB", $2 / 1024 }' "/proc/$server/status"
}

cpu_per_upload() {
  awk -v count="$count" -v hertz="$(getconf CLK_TCK)" \
    '{ printf "%.2f ms", ($14 + $15) * 1000 / hertz / count }' "/proc/$server/stat"
}

get() {
  curl --fail --silent --show-error --noproxy '*' "$url$1" "${@:2}"
}

start_server
bench/sidecar/load "$url/profiling/v1/input" "$count" "$rate"
echo "server    peak RSS $(peak_memory), CPU $(cpu_per_upload) an upload"

kill -KILL "$server"
wait "$server" 2>/dev/null || true
start_server
stored=$(get /api/processes | jq '.processes[0].profiles')
echo "stored    $stored of $count after kill -9, in $(du -sm "$folder/data" | cut -f1) MiB"

echo
for path in /api/processes /api/profiles "/api/profiles?limit=$count" /api/profiles/1 \
  '/api/merged?from=-1h' /api/merged /debug/pprof/wall /debug/pprof/heap /debug/pprof/heap \
  '/api/timeline?from=-7d&to=-1s' /api/views/overview '/api/views/tree?type=wall-time'; do
  seconds=$(get "$path" --output /dev/null --write-out '%{time_total}')
  awk -v path="$path" '{ printf "%7.0f ms  %s\n", $1 * 1000, path }' <<<"$seconds"
done
echo "peak RSS while answering those: $(peak_memory)"
((stored == count))
