workspace(name = "xray_agent")

load("//toolchain:sysroot.bzl", "sysroot")

# Bazel would download these. The stubs keep the build offline.
[local_repository(
    name = name,
    path = "toolchain/stubs/" + name,
) for name in [
    "bazel_skylib",
    "remote_coverage_tools",
    "rules_cc",
    "rules_java",
    "rules_python",
]]

[sysroot(
    name = "sysroot_" + cpu,
    cpu = cpu,
) for cpu in [
    "aarch64",
    "armhf",
]]

register_toolchains("//toolchain:all")
