# shellcheck shell=bash
# Gathers an image's root from this Debian machine's own files: programs, and only the libraries
# that they load. Each function takes the root first.

# Keeps the licence and the version of the package that a file came from, where scanners look.
note_package() {
  local root=$1 path=$2 package
  # dpkg knows some files by their names from before /lib was merged into /usr/lib.
  package=$({ dpkg-query --search "$path" "${path#/usr}" 2>/dev/null || true; } |
    sed -n '/^diversion/!{s/[:,].*//p;q}')
  [[ -n $package ]] || return 0
  mkdir -p "$root/var/lib/dpkg/status.d"
  dpkg-query --status "$package:$(dpkg --print-architecture)" 2>/dev/null \
    >"$root/var/lib/dpkg/status.d/$package" ||
    dpkg-query --status "$package" >"$root/var/lib/dpkg/status.d/$package"
  if [[ -f /usr/share/doc/$package/copyright ]]; then
    install -D -m 644 {,"$root"}"/usr/share/doc/$package/copyright"
  fi
}

add_libraries_of() {
  local root=$1 file=$2 library
  ldd "$file" | sed -n 's|^\t\(.* => \)\?\(/[^ ]*\) (0x.*|\2|p' | while read -r library; do
    if [[ -e $root$library || $library == */libxray_agent.* ]]; then continue; fi
    install -D "$library" "$root$library"
    note_package "$root" "$(realpath "$library")"
  done
}

# add_program ROOT FILE NAME
add_program() {
  install -D "$2" "$1/usr/local/bin/$3"
  note_package "$1" "$(realpath "$2")"
  add_libraries_of "$1" "$2"
}

# For a library that is opened at run time. Takes its soname.
add_library() {
  local library=/lib/x86_64-linux-gnu/$2
  install -D "$library" "$1$library"
  note_package "$1" "$(realpath "$library")"
  add_libraries_of "$1" "$library"
}

start_root() {
  local root=$1
  install -d "$root/etc" "$root/usr/lib"
  install -m 644 /usr/lib/os-release "$root/etc/"
  echo 'nonroot:x:65532:65532::/:/sbin/nologin' >"$root/etc/passwd"
  echo 'nonroot:x:65532:' >"$root/etc/group"
  echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
}

# Debian's authorities alone: the machine's own bundle may hold private ones.
add_certificates() {
  install -d "$1/etc/ssl/certs"
  awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$1/etc/ssl/certs/ca-certificates.crt"
  note_package "$1" /usr/share/ca-certificates/mozilla
}
