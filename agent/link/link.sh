#!/bin/bash
# Links the agent's objects into the shared library and the archive. products.bzl sets the variables.
set -euo pipefail

# Any lld will do, and another workspace's Clang may have none of its own.
lld=$(command -v "$("${CC:?}" -print-prog-name=ld.lld)" /usr/bin/ld.lld-* | head -n 1) || true
read -ra flags <<<"${FLAGS:?} -fuse-ld=lld --ld-path=${lld:?lld is not installed}"
read -ra objects <<<"${OBJECTS:?}"
read -ra folded <<<"$FOLDED_LIBRARIES"
read -ra needed <<<"$NEEDED_LIBRARIES"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# LLVM's, which know every CPU, if they are beside the compiler.
tool() {
  local name=$1 llvm
  shift
  llvm=$(dirname "$(realpath "$CC")")/llvm-$name
  if [[ -x $llvm ]]; then "$llvm" "$@"; else "$name" "$@"; fi
}

# A sanitizer's functions come from the program.
[[ $FLAGS == *-fsanitize* ]] || defined=-Wl,-z,defs

# now: no lazy binding from a sled or a signal handler. nodelete: our threads outlive dlclose.
"$CC" "${flags[@]}" -shared -o "$SHARED" "${objects[@]}" -Wl,-Bstatic "${folded[@]}" \
  -Wl,-Bdynamic,--as-needed "${needed[@]}" ${defined:+"$defined"} \
  -Wl,-soname,"$(basename "$SHARED")" -Wl,-z,now,-z,relro,-z,nodelete,-z,noexecstack \
  -Wl,--gc-sections,--exclude-libs,ALL,--version-script,"$VERSION_SCRIPT"

# The archive is one object with the same global names. All are weak, so that it links beside
# Clang's own XRay runtime, or an allocator in the program. The code goes into a section of its own,
# by which the unwinder tells our frames from the program's. It can have only one ARM unwind index.
echo 'SECTIONS { xa_text : { *(.text .text.*) } .ARM.exidx : { *(.ARM.exidx*) } }' \
  >"$scratch/sections.ld"
tool nm --dynamic --defined-only --format=just-symbols "$SHARED" >"$scratch/exports"
"$CC" "${flags[@]}" -r -nostdlib -Wno-unused-command-line-argument -fno-sanitize=all \
  -Wl,--build-id=none,--no-gc-sections,-Bstatic \
  -T "$scratch/sections.ld" -o "$scratch/xray_agent.o" "${objects[@]}" "${folded[@]}"
tool objcopy --keep-global-symbols="$scratch/exports" \
  --weaken-symbols="$scratch/exports" "$scratch/xray_agent.o"
tool ar rcsD "$ARCHIVE" "$scratch/xray_agent.o"
