#!/usr/bin/env bash
# Copies what Bazel built to $DESTDIR$PREFIX. This is the one list of installed files.
#
# Usage: PREFIX=DIR [DESTDIR=DIR] [LIB=lib] packaging/copy-files.sh BUILT [BUILT_NATIVELY]
# BUILT is a bazel-bin. A cross build cannot make the manual and the completions, which then come
# from BUILT_NATIVELY.
set -euo pipefail
umask 022
here=$(dirname "$0")
built=$1 built_natively=${2:-$1}
prefix=${PREFIX:?} lib=${LIB:-lib}
destination=${DESTDIR:-}$prefix
pkg_config_file=$built/agent/link/lib/pkgconfig/xray_agent.pc

# put MODE PATH <CONTENTS. Renames into place: a running program keeps the old file, and one that
# starts meanwhile gets a whole one.
put() {
  local path=$destination/$2 partial
  mkdir -p "${path%/*}"
  partial=$(mktemp "${path%/*}/.xray-agent.XXXXXX")
  if ! { cat >"$partial" && chmod "$1" "$partial" && mv -fT "$partial" "$path"; }; then
    rm -f "$partial"
    return 1
  fi
}

pkg_config_for_prefix() {
  # The loader does not look in other prefixes unless the program tells it to.
  local run_path=" -Wl,-rpath,\${libdir}"
  if [[ $prefix == /usr || $prefix == /usr/local ]]; then run_path=""; fi
  sed 's/[ "'\''#\\]/\\&/g; s/^/prefix=/' <<<"$prefix"
  sed -e '/^prefix=/d' -e "/^libdir=/s|/lib\$|/$lib|" -e "s|^Libs: .*|&$run_path|" "$pkg_config_file"
}

pkg_config_field() {
  sed -n "s/^$1: //p" "$pkg_config_file"
}

fill_in_cmake() {
  sed -e "s|@VERSION@|$(pkg_config_field Version)|" \
    -e "s|@NEEDED_LIBRARIES@|$(pkg_config_field Libs.private | tr ' ' ';')|" \
    -e "s|@LIB_TO_PREFIX@|$(realpath -ms --relative-to="/$lib" /)|" "$here/cmake/$1.in"
}

for name in libxray_agent{.so.1,_core.a,_start.o,.so,.a}; do
  put 644 "$lib/$name" <"$built/agent/link/lib/$name"
done
pkg_config_for_prefix | put 644 "$lib/pkgconfig/xray_agent.pc"
for name in xray_agentConfig{,Version}.cmake; do
  fill_in_cmake "$name" | put 644 "$lib/cmake/xray_agent/$name"
done
put 644 include/xray_agent.h <"$here/../include/xray_agent.h"
put 755 bin/xray-agent <"$built/cli/xray-agent"
put 644 share/man/man1/xray-agent.1 <"$built_natively/cli/xray-agent.1"
put 644 share/bash-completion/completions/xray-agent <"$built_natively/cli/xray-agent.bash"
put 644 share/zsh/site-functions/_xray-agent <"$built_natively/cli/_xray-agent"
