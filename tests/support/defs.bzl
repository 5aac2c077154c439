"""Rules for end-to-end tests, the programs that they run, and fuzzers. See docs/testing.md."""

load("//toolchain:rules.bzl", "COPTS", "c_binary")

ALL_CPUS = ["x86_64", "aarch64", "armhf"]

_AGENT = "//agent/link:lib"
_AGENT_FOLDER = "agent/link/lib"
_TRANSITIONS_ALLOWED = attr.label(default = "@bazel_tools//tools/allowlists/function_transition_allowlist")

def test_program(
        name,
        srcs = None,
        instrumented = True,
        agent = True,
        clang = 19,
        copts = [],
        linkopts = [],
        deps = [],
        data = [],
        features = [],
        **kwargs):
    """A program for an end-to-end test to run, built as a user would build it.

    Args:
      name: The program's file name.
      srcs: C, C++ or assembly. By default `name`.c.
      instrumented: Whether every function gets sleds.
      agent: Whether it is linked with -lxray_agent and can include xray_agent.h.
      clang: The version that compiles `srcs`: 14, 16 or 19.
      copts: As for cc_binary.
      linkopts: As for cc_binary.
      deps: As for cc_binary.
      data: As for cc_binary.
      features: As for cc_binary.
      **kwargs: Passed to cc_binary.
    """
    srcs = srcs or [name + ".c"]
    is_cxx = type(srcs) == "list" and any([src.endswith((".cc", ".cpp")) for src in srcs])
    flags = ["-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
    libraries = ["-pthread", "-lm"] + (["-lstdc++"] if is_cxx else [])
    if instrumented:
        flags += ["-fxray-instrument", "-fxray-instruction-threshold=1"]
    if agent:
        to_root = "../" * len(native.package_name().split("/"))
        libraries = [
            "-L$(BINDIR)/" + _AGENT_FOLDER,
            "-lxray_agent",
            "-Wl,-rpath,$$ORIGIN/" + to_root + _AGENT_FOLDER,
        ] + libraries
    native.cc_binary(
        name = name,
        testonly = True,
        srcs = srcs,
        additional_linker_inputs = [_AGENT] if agent else [],
        copts = flags + copts,
        data = data + ([_AGENT] if agent else []),
        features = features + ["clang%d" % clang],
        linkopts = linkopts + libraries,
        deps = deps + (["//include"] if agent else []),
        **kwargs
    )

def test_plugin(name, srcs, agent = False, **kwargs):
    """A shared library, `name` ending in .so. Give it to dlopen, or list it in a program's srcs."""
    test_program(name = name, srcs = srcs, agent = agent, linkshared = True, **kwargs)

def _launcher(ctx, runner, targets, command, files = []):
    ctx.actions.write(ctx.outputs.executable, "#!/bin/sh\n" + command + ' "$@"\n', is_executable = True)
    runfiles = ctx.runfiles(files = [runner] + files)
    for target in targets:
        info = target[DefaultInfo]
        runfiles = runfiles.merge(ctx.runfiles(transitive_files = info.files)).merge(info.default_runfiles)
    return [DefaultInfo(runfiles = runfiles)]

def _for_cpu_impl(settings, attr):
    # Changing nothing keeps the configuration, and so shares what the unit tests have built.
    platforms = settings["//command_line_option:platforms"]
    return {"//command_line_option:platforms": platforms if attr.cpu == "x86_64" else ["//toolchain:" + attr.cpu]}

_for_cpu = transition(
    implementation = _for_cpu_impl,
    inputs = ["//command_line_option:platforms"],
    outputs = ["//command_line_option:platforms"],
)

def _on_cpu_test_impl(ctx):
    sysroot = ctx.files.sysroot_path
    command = "XT_CPU=%s XT_PACKAGE=%s XT_SYSROOT=%s exec %s" % (
        ctx.attr.cpu,
        ctx.label.package,
        "$(cat %s)" % sysroot[0].short_path if sysroot else "",
        ctx.executable.runner.short_path,
    )
    return _launcher(ctx, ctx.executable.runner, ctx.attr.programs + ctx.attr.data, command, sysroot)

_on_cpu_test = rule(
    implementation = _on_cpu_test_impl,
    attrs = {
        "cpu": attr.string(values = ALL_CPUS),
        "data": attr.label_list(allow_files = True),
        "programs": attr.label_list(allow_files = True, cfg = _for_cpu),
        "runner": attr.label(executable = True, cfg = "target"),
        "sysroot_path": attr.label(allow_single_file = True),
        "_allowlist_function_transition": _TRANSITIONS_ALLOWED,
    },
    test = True,
)

def e2e_test(
        name,
        programs,
        srcs = None,
        cpus = ALL_CPUS,
        native_programs = [],
        data = [],
        deps = [],
        linkopts = [],
        tags = [],
        size = "medium",
        **kwargs):
    """A Criterion test, `name`_CPU for each CPU. It runs here; its programs are built for the CPU.

    Args:
      name: Also a test suite of all its CPUs.
      programs: What the test runs or loads. The agent's library comes along, for preloading.
      srcs: By default `name`.c.
      cpus: Those of ALL_CPUS that it runs on.
      native_programs: More programs, for x86_64 alone.
      data: Files and tools for this machine, whatever the CPU under test.
      deps: Besides //tests/support.
      linkopts: As for cc_binary.
      tags: As for any test.
      size: As for any test.
      **kwargs: Passed to the cc_binary of the test's own code.
    """
    c_binary(
        name = name + "_runner",
        testonly = True,
        srcs = srcs or [name + ".c"],
        copts = ["-O0"],  # It takes longer to optimise than to run.
        linkopts = linkopts,
        deps = depset(deps + ["//tests/support"]).to_list(),
        **kwargs
    )
    for cpu in cpus:
        is_native = cpu == "x86_64"
        _on_cpu_test(
            name = name + "_" + cpu,
            size = size,
            cpu = cpu,
            data = data,
            programs = depset(programs + [_AGENT] + (native_programs if is_native else [])).to_list(),
            runner = name + "_runner",
            sysroot_path = None if is_native else "@sysroot_%s//:path" % cpu,
            tags = tags + ["e2e", cpu],
        )
    native.test_suite(name = name, tests = [name + "_" + cpu for cpu in cpus])

def _with_asan_impl(settings, _attr):
    features = settings["//command_line_option:features"]
    return {"//command_line_option:features": features if "asan" in features else features + ["asan"]}

_with_asan = transition(
    implementation = _with_asan_impl,
    inputs = ["//command_line_option:features"],
    outputs = ["//command_line_option:features"],
)

def _fuzzer_test_impl(ctx):
    fuzzer = ctx.executable.fuzzer
    command = " && ".join([
        'corpus=$(mktemp -d "${TEST_TMPDIR:-/tmp}/corpus.XXXXXX")',
    ] + ['cp %s "$corpus/%d"' % (seed.short_path, i) for i, seed in enumerate(ctx.files.corpus)] + [
        " ".join([
            "exec " + fuzzer.short_path,
            "-seed=1 -timeout=60 -verbosity=0 -print_final_stats=1",
            "-max_total_time=%d" % ctx.attr.seconds,
            '-artifact_prefix="${TEST_UNDECLARED_OUTPUTS_DIR:-.}/"',
        ] + ["-dict=" + file.short_path for file in ctx.files.dictionary] + ['"$corpus"']),
    ])
    return _launcher(ctx, fuzzer, ctx.attr.fuzzer, command, ctx.files.corpus + ctx.files.dictionary)

_fuzzer_test = rule(
    implementation = _fuzzer_test_impl,
    attrs = {
        "corpus": attr.label_list(allow_files = True),
        "dictionary": attr.label(allow_single_file = True),
        "fuzzer": attr.label(executable = True, cfg = _with_asan),
        "seconds": attr.int(),
        "_allowlist_function_transition": _TRANSITIONS_ALLOWED,
    },
    test = True,
)

def fuzz_test(name, srcs = None, corpus = [], dictionary = None, seconds = 3, copts = [], linkopts = [], **kwargs):
    """Runs LLVMFuzzerTestOneInput under libFuzzer, ASan and UBSan, from a fixed seed.

    Args:
      name: The test's name.
      srcs: By default `name`.c.
      corpus: Inputs to start from.
      dictionary: A libFuzzer dictionary.
      seconds: How long it runs.
      copts: As for cc_binary.
      linkopts: As for cc_binary.
      **kwargs: Passed to cc_binary. `deps` are built with the sanitizers too.
    """
    native.cc_binary(
        name = name + "_fuzzer",
        testonly = True,
        srcs = srcs or [name + ".c"],
        copts = COPTS + copts,
        linkopts = linkopts + ["-fsanitize=fuzzer"],
        tags = ["manual"],
        target_compatible_with = ["@platforms//cpu:x86_64"],
        **kwargs
    )
    _fuzzer_test(
        name = name,
        size = "small",
        corpus = corpus,
        dictionary = dictionary,
        fuzzer = name + "_fuzzer",
        seconds = seconds,
        tags = ["fuzz"],
    )
