"""Describes Debian's clang 19 to Bazel, for this machine and for cross builds."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load(
    "@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl",
    "action_config",
    "feature",
    "flag_group",
    "flag_set",
    "tool",
    "tool_path",
    "with_feature_set",
)

# A target with the feature `clang14`, say, is compiled by that version.
OLDER_CLANGS = [14, 16]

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
_TARGET_FLAGS = {
    "aarch64": ["--target=aarch64-linux-gnu"],
    # Clang has no sleds for Thumb, Debian's default, and gives C no unwind tables unless asked.
    "armhf": ["--target=arm-linux-gnueabihf", "-marm", "-fasynchronous-unwind-tables"],
    "x86_64": ["--target=x86_64-linux-gnu"],
}

def _flags(name, compile = [], link = [], enabled = False):
    return feature(
        name = name,
        enabled = enabled,
        flag_sets = [
            flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])
            for actions, flags in [(_COMPILE, compile), (_LINK, link)]
            if flags
        ],
    )

def _compiler(action):
    older = [
        tool(
            path = "/usr/lib/llvm-%d/bin/clang" % version,
            with_features = [with_feature_set(features = ["clang%d" % version])],
        )
        for version in OLDER_CLANGS
    ]
    return action_config(action_name = action, enabled = True, tools = older + [tool(path = _LLVM + "clang")])

def _features(target):
    sanitizer = ["-O1", "-fno-omit-frame-pointer", "-fno-sanitize-recover=all"]
    return [
        feature(name = "supports_pic", enabled = True),
        _flags(
            "default_compile_flags",
            # Go's pprof and older binutils do not read DWARF 5.
            compile = target + ["-gdwarf-4", "-fPIC", "-fdebug-compilation-dir=."],
            enabled = True,
        ),
        _flags("default_link_flags", link = target + ["-fuse-ld=lld", "-Wl,--build-id"], enabled = True),
        _flags("opt", compile = ["-O2"]),
        _flags(
            "asan",
            # With the fuzzer's coverage, so that fuzzers and unit tests share one build.
            compile = sanitizer + ["-fsanitize=address,undefined,fuzzer-no-link"],
            link = ["-fsanitize=address,undefined"],
        ),
        _flags("tsan", compile = sanitizer + ["-fsanitize=thread"], link = ["-fsanitize=thread"]),
    ] + [feature(name = "clang%d" % version) for version in OLDER_CLANGS]

def _clang_config_impl(ctx):
    sysroot = ctx.attr.sysroot
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "clang_" + ctx.attr.cpu,
        host_system_name = "local",
        target_system_name = "local",
        target_cpu = ctx.attr.cpu,
        target_libc = "glibc",
        compiler = "clang",
        abi_version = "local",
        abi_libc_version = "local",
        builtin_sysroot = sysroot or None,
        cxx_builtin_include_directories = [sysroot or "/usr/include", "/usr/lib"],
        tool_paths = [tool_path(name = name, path = _LLVM + path) for name, path in _TOOLS.items()],
        action_configs = [_compiler(ACTION_NAMES.c_compile), _compiler(ACTION_NAMES.cpp_compile)],
        features = _features(_TARGET_FLAGS[ctx.attr.cpu]),
    )

_clang_config = rule(
    implementation = _clang_config_impl,
    attrs = {"cpu": attr.string(values = _TARGET_FLAGS.keys()), "sysroot": attr.string()},
    provides = [CcToolchainConfigInfo],
)

def clang_toolchain(name, cpu, sysroot = ""):
    """Declares a cc_toolchain.

    Args:
      name: Its name.
      cpu: x86_64, aarch64 or armhf.
      sysroot: An absolute path. Without it, the machine's own libraries are used.
    """
    nothing = name + "_no_files"
    native.filegroup(name = nothing)
    _clang_config(name = name + "_config", cpu = cpu, sysroot = sysroot)
    native.cc_toolchain(
        name = name,
        all_files = nothing,
        compiler_files = nothing,
        dwp_files = nothing,
        linker_files = nothing,
        objcopy_files = nothing,
        strip_files = nothing,
        toolchain_config = name + "_config",
        visibility = ["//visibility:public"],
    )
