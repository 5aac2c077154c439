# shellcheck shell=bash

# Builds the files that are installed, for the CPU $1, and prints the folder that has them.
build_for() {
  local arguments=(//agent/link:lib //cli:xray-agent)
  if [[ $1 == x86_64 ]]; then
    arguments+=(//cli:{manual,bash_completion,zsh_completion})
  else
    scripts/sysroot "$1" >/dev/null || return
    arguments+=("--config=$1")
  fi
  bazel build --show_result=0 "${arguments[@]}" >&2 && realpath -e bazel-bin
}
