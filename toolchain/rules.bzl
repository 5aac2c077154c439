"""C rules with this project's language and warning flags."""

COPTS = [
    "-std=c11",
    "-D_GNU_SOURCE",
    "-D_FILE_OFFSET_BITS=64",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-fvisibility=hidden",
]

def _copts():
    if native.repository_name() == "@":
        return COPTS

    # In another workspace: its compiler's new warnings must not stop its build, and flags that are
    # meant for its own code must not give it an agent that is slow, or that profiles itself.
    return COPTS + ["-w", "-O2", "-fno-lto", "-fno-xray-instrument"]

def c_library(name, copts = [], **kwargs):
    native.cc_library(name = name, copts = _copts() + copts, linkstatic = True, **kwargs)

def c_binary(name, copts = [], **kwargs):
    native.cc_binary(name = name, copts = _copts() + copts, **kwargs)

def criterion_test(name, copts = [], deps = [], size = "small", **kwargs):
    native.cc_test(
        name = name,
        copts = COPTS + copts,
        linkstatic = True,
        size = size,
        deps = deps + ["//tests/support:criterion"],
        **kwargs
    )
