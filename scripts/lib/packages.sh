# shellcheck shell=bash
# The Debian 12 packages that this project uses, by purpose. Source this, then call, for example,
#   install_packages build demo
# Those of the ARM sysroots are in scripts/sysroot.

packages_for() {
  case $1 in
    build)
      echo bazel-bootstrap clang-19 lld-19 llvm-19 libc6-dev nanopb libnanopb-dev zlib1g-dev \
        libcurl4-openssl-dev libdw-dev libiberty-dev \
        libjansson-dev libmicrohttpd-dev libsqlite3-dev libzstd-dev
      ;;
    demo)
      echo curl
      ;;
    test)
      echo libcriterion-dev qemu-user clang-14 clang-16 libclang-rt-19-dev libstdc++-12-dev \
        binutils gcc pkg-config libjemalloc-dev libmimalloc-dev libgoogle-perftools-dev \
        curl openssl libseccomp-dev golang-go groff-base zsh protobuf-compiler jq
      echo cmake make dpkg-dev duktape-dev nlohmann-json3-dev
      echo chromium-headless-shell fonts-dejavu-core
      ;;
    lint)
      echo clang-format-19 clang-tidy-19 shellcheck flake8 mypy git jq
      # Node's own packages bring npm with them, and conflict with Debian's.
      command -v npm >/dev/null || echo npm
      ;;
    package)
      echo dpkg-dev
      ;;
    image)
      echo buildah ca-certificates libcurl4 libdw1 redis-tools
      ;;
    deploy-check)
      echo podman runc curl iproute2 jq openssl sqlite3
      ;;
    bench)
      echo make g++ binutils libclang-rt-19-dev python3 python3-protobuf protobuf-compiler time \
        curl jq duktape-dev nlohmann-json3-dev libjemalloc-dev libgoogle-perftools-dev uftrace heaptrack
      ;;
    *)
      echo "no such group of packages: $1" >&2
      return 1
      ;;
  esac
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$1" 2>/dev/null) =~ (^| )installed ]]
}

has_debian_packages() {
  command -v apt-get >/dev/null && grep -qsE '^ID(_LIKE)?=.*debian' /etc/os-release
}

# None of the packages is a service, so nothing is started. Nothing is removed either.
apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
    apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3 -o Dpkg::Use-Pty=0)
  if ((EUID == 0)); then
    echo "Installing: $*"
  elif command -v sudo >/dev/null; then
    echo "Installing, through sudo: $*"
    apt=(sudo "${apt[@]}")
  else
    echo "Some packages are missing and there is no sudo. As root, run:"
    echo "  apt-get update && apt-get install --no-install-recommends $*"
    return 1
  fi
  # A source that has nothing to do with us may be broken. If one of ours is, the next step says so.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends --no-remove "$@" >/dev/null && return
  if ! grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
    echo "These are the names in Debian 12, which this is not. See docs/installing.md."
  fi
  return 1
}

# check_foreign_system PACKAGE...: fails if the build cannot even begin.
check_foreign_system() {
  local tool absent=()
  echo "This is not Debian, so nothing is installed. You need the equivalents of: $*"
  for tool in bazel /usr/lib/llvm-19/bin/{clang,ld.lld,llvm-ar} /usr/bin/nanopb_generator.py; do
    [[ -x $(command -v "$tool") ]] || absent+=("$tool")
  done
  ((${#absent[@]} > 0)) || return 0
  echo "The build calls these, which are not here (links will do): ${absent[*]}"
  echo "Or use a Debian 12 container. See docs/installing.md."
  return 1
}

# Installs what is missing for the given purposes. Prints only to stderr.
install_packages() {
  local purpose list="" package packages missing=()
  for purpose; do
    list+=" $(packages_for "$purpose")" || return
  done
  mapfile -t packages < <(xargs -n1 <<<"$list" | sort -u)
  if [[ $(uname -m) != x86_64 ]]; then
    echo "Building needs an x86-64 machine. There, scripts/install --arch builds for ARM." >&2
    return 1
  fi
  if ! has_debian_packages; then
    check_foreign_system "${packages[@]}" >&2
    return
  fi
  for package in "${packages[@]}"; do
    # Debian's would take the place of a Bazel that the user chose.
    if [[ $package == bazel-bootstrap ]] && command -v bazel >/dev/null; then continue; fi
    is_installed "$package" || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then apt_install "${missing[@]}" >&2; fi
}
