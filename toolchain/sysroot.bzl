"""A repository with one cross toolchain. Its sysroot is made when a build first needs it."""

_BUILD = """\
load("@xray_agent//toolchain:config.bzl", "clang_toolchain")

clang_toolchain(name = "clang", cpu = "{cpu}", sysroot = "{path}")

exports_files(["path"])
"""

def _sysroot_impl(ctx):
    result = ctx.execute([ctx.path(ctx.attr._script), ctx.attr.cpu])
    if result.return_code != 0:
        fail("scripts/sysroot %s failed:\n%s" % (ctx.attr.cpu, result.stderr))
    path = result.stdout.strip()
    ctx.file("path", path, executable = False)
    ctx.file("BUILD.bazel", _BUILD.format(cpu = ctx.attr.cpu, path = path), executable = False)

sysroot = repository_rule(
    implementation = _sysroot_impl,
    attrs = {
        "cpu": attr.string(mandatory = True),
        "_script": attr.label(default = "//:scripts/sysroot"),
    },
    environ = ["HOME", "XDG_CACHE_HOME", "XRAY_AGENT_CACHE"],
    local = True,
)
