workspace(name = "xray_agent")

# Bazel would download these. The stubs keep the build offline.
[local_repository(
    name = name,
    path = "toolchain/stubs/" + name,
) for name in [
    "remote_coverage_tools",
    "rules_cc",
    "rules_java",
]]

register_toolchains("//toolchain:all")
