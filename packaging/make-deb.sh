#!/usr/bin/env bash
# Makes the Debian package from what Bazel built, and prints its path. Needs no root.
#
# Usage: MAINTAINER='NAME <ADDRESS>' packaging/make-deb.sh BUILT OUTPUT_FOLDER
# BUILT is a bazel-bin. The same SOURCE_DATE_EPOCH and files give the same bytes.
set -euo pipefail
umask 022
here=$(realpath -s "$(dirname "$0")")
built=$(realpath -s "$1") output=$(realpath "$2")
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}
version=$(sed -n 's/^Version: //p' "$built/agent/link/lib/pkgconfig/xray_agent.pc")

readonly LIB=lib/x86_64-linux-gnu
readonly ROOT=debian/xray-agent
readonly DOC=$ROOT/usr/share/doc/xray-agent
readonly BINARIES=("$ROOT/usr/bin/xray-agent" "$ROOT/usr/$LIB/libxray_agent.so.1")
readonly FOLDED_PACKAGES=(libiberty-dev libnanopb-dev)

# dpkg's tools expect a source tree with these two files.
describe_source() {
  mkdir debian
  sed "/^Source:/a Maintainer: ${MAINTAINER:?}" "$here/debian/control" >debian/control
  printf 'xray-agent (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' \
    "$version" "$version" "$MAINTAINER" "$(date -uR -d "@$SOURCE_DATE_EPOCH")" >debian/changelog
}

add_files() {
  env DESTDIR="$ROOT" PREFIX=/usr LIB="$LIB" "$here/copy-files.sh" "$built"
  llvm-strip-19 --strip-unneeded --remove-section=.comment "${BINARIES[@]}"
  llvm-strip-19 --strip-debug --remove-section=.comment "$ROOT/usr/$LIB"/libxray_agent_{core.a,start.o}
  mv "$ROOT"/usr/share/zsh/{site-functions,vendor-completions}
  gzip -9n "$ROOT/usr/share/man/man1/xray-agent.1"
}

add_documents() {
  local package
  install -D -m 644 -t "$DOC" "$here/debian/copyright"
  gzip -9n <debian/changelog >"$DOC/changelog.gz"
  for package in "${FOLDED_PACKAGES[@]}"; do
    gzip -9n <"/usr/share/doc/$package/copyright" >"$DOC/copyright.$package.gz"
  done
  install -D -m 644 "$here/debian/lintian-overrides" "$ROOT/usr/share/lintian/overrides/xray-agent"
}

add_control_files() {
  local sources
  install -D -m 644 -t "$ROOT/DEBIAN" "$here/debian/triggers"
  echo "libxray_agent 1 xray-agent (>= $version)" >"$ROOT/DEBIAN/shlibs"
  (cd "$ROOT" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
  sources=$(dpkg-query --show --showformat='${source:Package} (= ${source:Version}), ' \
    "${FOLDED_PACKAGES[@]}")
  dpkg-shlibdeps --warnings=0 "${BINARIES[@]}"
  dpkg-gencontrol -P"$ROOT" -Vfolded:Sources="$sources"
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
describe_source
add_files
add_documents
add_control_files
package=$output/xray-agent_${version}_amd64.deb
dpkg-deb --root-owner-group -Zgzip --build "$ROOT" "$package" >/dev/null
echo "$package"
