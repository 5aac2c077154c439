"""The cost of making a profile, and of one CPU sample."""

from functools import partial
from pathlib import Path

from ..build import bazel, require
from ..evidence import Profiles
from ..process import ALL_TIMED, HEAP_LIVE, ROOMY, Figures, figures_in, run
from ..report import Table, Targets
from ..rounds import Plan

PAUSE_STACKS = 2**17 - 1


def _export(program: Path, sizes: list[int]) -> Figures:
    """The figures of each window of one process, with the window's number after each key."""
    figures = {}
    with run([program, *sizes]) as process:
        for number, line in enumerate(process.stdout.splitlines()):
            window = figures_in(line)
            require(window["stacks"] == sizes[number], "stacks were lost between encode and decode")
            window["total"] = window["fill"] + window["name"] + window["encode"]
            figures.update({f"{key}{number}": value for key, value in window.items()})
    return figures


def _pause(program: Path) -> Figures:
    settings = {**ALL_TIMED, **ROOMY, **HEAP_LIVE, "PROFILING_UPLOAD_TIMEOUT": "60"}
    # The profile at exit is not measured, so it may be late.
    with run([program], settings, may_warn=True) as process:
        stacks = len(Profiles(process).windows[0].sample)
        require(stacks >= PAUSE_STACKS, f"only {stacks:,} stacks were exported")
        return process.figures


def windows(plan: Plan) -> list[Table]:
    """exporting 100,000 and 1,000,000 stacks, and the longest pause of a host thread"""
    small = int(plan.pick(100_000, 20_000))
    sizes = [small, small, 10 * small]
    cost, pause = plan.interleave({
        "export": partial(_export, bazel("//bench/export:export"), sizes),
        "pause": partial(_pause, bazel("//bench/export:pause")),
    }, 3).values()

    table = Table(["stacks", "s of CPU", "fill", "name", "encode", "decode, apart", "gzipped MiB",
                   "held MiB"])
    for number, size in enumerate(sizes):
        table.add(f"{size:,}, {'later' if number else 'first'} window",
                  f"{cost[f'total{number}']:.2f}",
                  *(f"{cost[f'{key}{number}'].median:.2f}"
                    for key in ("fill", "name", "encode", "decode", "gzip_mib", "held_mib")))
    gaps = Table(["a busy host thread", "longest gap, ms", "times put to sleep", "agent's CPU, s"])
    for title, key in [(f"during an export of {PAUSE_STACKS:,} stacks", "export"),
                       ("beside a thread that only spins", "control")]:
        gaps.add(title, f"{pause[f'{key}_gap_ns'].map(lambda ns: ns / 1e6):.2f}",
                 f"{pause[f'{key}_sleeps']:.0f}",
                 f"{pause[f'{key}_agent_cpu_ns'].map(lambda ns: ns / 1e9):.2f}")
    targets = Targets()
    targets.at_most(f"export of {small:,} stacks: s of CPU", small / 200_000, cost["total1"])
    targets.at_most("export of ten times as many: x the CPU", 12, cost["total2"] / cost["total1"])
    targets.at_most("export: times a host thread slept", 0, pause["export_sleeps"], ".0f")
    return [table, gaps, targets]


def _sample(program: Path) -> Figures:
    with run([program], {"PROFILING_CPU_ENABLED": "true"}) as process:
        Profiles(process).require_total("cpu-samples", process.figures["samples"], tolerance=0.02)
        return process.figures


def cpu_sample(plan: Plan) -> list[Table]:
    """one CPU sample, and so the cost of sampling at 100 Hz"""
    case = partial(_sample, bazel("//bench/cpu:sample_cost"))
    ns = plan.interleave({"sample": case}, 5)["sample"]["sample_ns"]
    table = Table(["us a sample", "% of a thread's time at 100 Hz"])
    table.add(f"{ns.map(lambda n: n / 1e3):.1f}", f"{ns.map(lambda n: n * 100 / 1e7):.3f}")
    return [table]
