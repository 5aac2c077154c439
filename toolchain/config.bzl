"""Describes Debian's clang 19 to Bazel."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "feature", "flag_group", "flag_set", "tool_path")

_LLVM = "/usr/lib/llvm-19/bin/"
_COMPILE = [ACTION_NAMES.c_compile, ACTION_NAMES.cpp_compile, ACTION_NAMES.preprocess_assemble]
_LINK = [
    ACTION_NAMES.cpp_link_dynamic_library,
    ACTION_NAMES.cpp_link_executable,
    ACTION_NAMES.cpp_link_nodeps_dynamic_library,
]
_TOOLS = {
    "ar": "llvm-ar",
    "cpp": "clang-cpp",
    "gcc": "clang",
    "gcov": "llvm-cov",
    "ld": "ld.lld",
    "nm": "llvm-nm",
    "objdump": "llvm-objdump",
    "strip": "llvm-strip",
}

def _flags(name, actions, flags, enabled = True):
    return feature(
        name = name,
        enabled = enabled,
        flag_sets = [flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])],
    )

def _clang_config(ctx):
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = ctx.label.name,
        host_system_name = "local",
        target_system_name = "local",
        target_cpu = "x86_64",
        target_libc = "glibc",
        compiler = "clang",
        abi_version = "local",
        abi_libc_version = "local",
        cxx_builtin_include_directories = ["/usr/include", "/usr/lib"],
        tool_paths = [tool_path(name = name, path = _LLVM + tool) for name, tool in _TOOLS.items()],
        features = [
            feature(name = "supports_pic", enabled = True),
            # Go's pprof and older binutils do not read DWARF 5.
            _flags("default_compile_flags", _COMPILE, ["-gdwarf-4", "-fPIC", "-fdebug-compilation-dir=."]),
            _flags("default_link_flags", _LINK, ["-fuse-ld=lld", "-Wl,--build-id"]),
            _flags("opt", _COMPILE, ["-O2"], enabled = False),
        ],
    )

clang_config = rule(implementation = _clang_config, provides = [CcToolchainConfigInfo])
