"""Flags for code that runs under a trampoline: see hooks.h."""

HOOK_COPTS = [
    # Keeps the compiler from turning loops into calls of memset or memcpy.
    "-fno-builtin",
] + select({
    "@platforms//cpu:armv7": [
        "-mno-implicit-float",
        "-mtp=cp15",  # Or each use of a thread-local variable is a call.
    ],
    "@platforms//cpu:aarch64": [
        "-mgeneral-regs-only",
        "-mno-outline-atomics",
    ],
    "@platforms//cpu:x86_64": ["-mgeneral-regs-only"],
})
