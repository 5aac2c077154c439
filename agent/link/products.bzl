"""Links the agent in the two forms that users get."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain")

# The host shares these with the agent. Any other system library is folded in, and hidden.
NEEDED_LIBRARIES = ["-lm", "-ldl", "-lpthread", "-lrt"]

def _linker(ctx):
    toolchain = find_cpp_toolchain(ctx)
    if toolchain.compiler != "clang" and toolchain.compiler_executable.endswith("gcc"):
        fail("xray-agent must be compiled by Clang. For the toolchain that Bazel detects, set CC=clang-19.")
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
    )
    action = dict(feature_configuration = features, action_name = ACTION_NAMES.cpp_link_executable)
    variables = cc_common.create_link_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        user_link_flags = ctx.fragments.cpp.linkopts,
    )
    return struct(
        path = cc_common.get_tool_for_action(**action),
        flags = [
            flag
            for flag in cc_common.get_memory_inefficient_command_line(variables = variables, **action)
            if not flag.startswith("-l")  # Some toolchains add C++'s libraries to every link.
        ],
        files = toolchain.all_files,
    )

def _linker_inputs(target):
    return target[CcInfo].linking_context.linker_inputs.to_list()

def _objects(library):
    return library.pic_objects or library.objects

def _agent_products(ctx):
    files, arguments, folded = [], [], []
    for linker_input in _linker_inputs(ctx.attr.agent):
        folded += [flag for flag in linker_input.user_link_flags if flag not in NEEDED_LIBRARIES]
        for library in linker_input.libraries:
            files += _objects(library)
            paths = [file.path for file in _objects(library)]
            arguments += paths if library.alwayslink else ["-Wl,--start-lib"] + paths + ["-Wl,--end-lib"]

    linker = _linker(ctx)
    ctx.actions.run(
        executable = ctx.file._link,
        inputs = depset(files + [ctx.file.version_script], transitive = [linker.files]),
        outputs = [ctx.outputs.shared, ctx.outputs.archive],
        env = {
            "ARCHIVE": ctx.outputs.archive.path,
            "CC": linker.path,
            "FLAGS": " ".join(linker.flags),
            "FOLDED_LIBRARIES": " ".join(folded),
            "NEEDED_LIBRARIES": " ".join(NEEDED_LIBRARIES),
            "OBJECTS": " ".join(arguments),
            "PATH": "/usr/bin:/bin",
            "SHARED": ctx.outputs.shared.path,
            "VERSION_SCRIPT": ctx.file.version_script.path,
        },
        mnemonic = "LinkAgent",
    )
    start = _objects(_linker_inputs(ctx.attr.start)[0].libraries[0])[0]
    ctx.actions.symlink(output = ctx.outputs.start_object, target_file = start)

agent_products = rule(
    implementation = _agent_products,
    attrs = {
        "agent": attr.label(providers = [CcInfo], mandatory = True),
        "archive": attr.output(mandatory = True),
        "shared": attr.output(mandatory = True),
        "start": attr.label(providers = [CcInfo], mandatory = True),
        "start_object": attr.output(mandatory = True),
        "version_script": attr.label(allow_single_file = True, mandatory = True),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_link": attr.label(default = ":link.sh", allow_single_file = True),
    },
    fragments = ["cpp"],
    incompatible_use_toolchain_transition = True,
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)
