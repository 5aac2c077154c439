"""What the agent takes besides time: memory, wake-ups and code."""

import re
import time
from functools import partial
from pathlib import Path

from ..build import OUT, THRESHOLDS, require, tool, variants
from ..evidence import Profiles, number_after
from ..process import HEAP_LIVE, Command, Figures, Process, Settings, start
from ..report import Table, Targets
from ..rounds import Plan, Series, by_figure
from ..workloads import DUKTAPE, JSON, race_shops, send_requests, shop_command

TIGHT_LIMIT_MIB = 2


def _memory(program: Path, requests: int, settings: Settings) -> Figures:
    """After a fixed number of requests, so that the cache and the leak are the same every time."""
    with start(shop_command(program), settings) as process:
        send_requests(process, requests)
        while settings and len(list(process.folder.glob("*.pb.gz"))) < 2:
            require(process.child.poll() is None, f"the service ended: {process.stderr}")
            time.sleep(0.1)
        peak = number_after("VmHWM:", (process.proc / "status").read_text()) / 1024
        process.stop(may_warn="PROFILING_MEMORY_LIMIT" in settings)
        if not settings:
            return {"peak": peak}
        profiles = Profiles(process)
        profiles.require_total("calls", requests, "route_request")
        return {"peak": peak, "own": max(profiles.notes("agent_memory_bytes")) / 2**20}


def memory(plan: Plan) -> list[Table]:
    """the memory that the agent adds to the example service"""
    plain, agent = variants("shop.plain", "shop.agent1")
    requests = int(plan.pick(10_000, 1_000))
    usual = {**HEAP_LIVE, "PROFILING_UPLOAD_PERIOD": "1"}
    tight = {**usual, "PROFILING_MEMORY_LIMIT": f"{TIGHT_LIMIT_MIB}MiB",
             "PROFILING_ALLOCATION_SAMPLING_DISTANCE": "1"}
    results = plan.interleave({
        "plain": partial(_memory, plain, requests, {}),
        "heap-live": partial(_memory, agent, requests, usual),
        f"every block, {TIGHT_LIMIT_MIB} MiB limit": partial(_memory, agent, requests, tight),
    }, 3)
    base = results.pop("plain")["peak"]
    table = Table(["MiB", "peak RSS", "added", "most agent_memory_bytes"])
    table.add("plain", f"{base:.1f}")
    for name, its in results.items():
        table.add(name, f"{its['peak']:.1f}", f"{its['peak'] - base:.1f}", f"{its['own']:.2f}")
    roomy, limited = results.values()
    targets = Targets()
    targets.at_most("service: added MiB of peak RSS", 16, roomy["peak"] - base, ".1f")
    targets.at_most("service: agent's MiB under a tight limit", TIGHT_LIMIT_MIB,
                    Series((max(limited["own"].values),)))
    return [table, targets]


def _wakeups_so_far(process: Process) -> float:
    statuses = [path.read_text() for path in process.proc.glob("task/*/status")]
    ours = [status for status in statuses if status.startswith("Name:\txray-")]
    require(ours, "the agent has no threads")
    return sum(number_after(r"\nvoluntary_ctxt_switches:", status) for status in ours)


def _idle(program: Path, requests: int, seconds: float) -> Figures:
    with start(shop_command(program), HEAP_LIVE) as process:
        send_requests(process, requests)
        time.sleep(1)
        before = _wakeups_so_far(process)
        time.sleep(seconds)
        wakeups = _wakeups_so_far(process) - before
        process.stop()
        Profiles(process).require_total("calls", requests, "route_request")
        return {"rate": wakeups / seconds}


def idle(plan: Plan) -> list[Table]:
    """how often the agent wakes in an idle process"""
    [agent] = variants("shop.agent1")
    seconds, targets = plan.pick(5, 2), Targets()
    for name, figures in plan.interleave({
        "idle from the start": partial(_idle, agent, 0, seconds),
        "idle after a burst": partial(_idle, agent, 2000, seconds),
    }, 1).items():
        targets.at_most(f"{name}: wake-ups a second", 1, figures["rate"], ".1f")
    return [targets]


def _stripped_kib(program: Path) -> float:
    tool("strip", "-o", OUT / "stripped", program)
    return (OUT / "stripped").stat().st_size / 1024


def _private_text_kib(command: Command) -> int:
    """Executable pages that the process cannot share: those patched, and the stubs."""
    with start(command) as process:
        time.sleep(0.3)
        maps = (process.proc / "smaps").read_text()
    sizes = re.findall(r"^\S+ ..x. .*?^Anonymous: +(\d+)", maps, re.MULTILINE | re.DOTALL)
    require(sizes, f"{command[0]} ended before its pages were counted")
    return sum(map(int, sizes))


def _sweep(title: str, builds: list[Path], figures: list[dict[str, Series]],
           endless: Command) -> Table:
    """The lists have the plain build first. `endless` are arguments to keep it running."""
    plain, *results = figures
    plain_kib = _stripped_kib(builds[0])
    has_stall = results[0]["stalls"].median > 0
    table = Table([f"{title}: threshold", "functions", "% of calls", "stripped KiB",
                   "private text KiB", "CPU, x plain"] + ["sees the stall"] * has_stall)
    table.add("plain", "", "", f"{plain_kib:,.0f}", f"{_private_text_kib([builds[0], *endless])}")
    for number, build, its in zip(THRESHOLDS, builds[1:], results):
        kib = _stripped_kib(build)
        table.add(str(number), f"{its['timed'].values[0] + its['counted'].values[0]:,.0f}",
                  f"{100 * (its['calls'] / results[0]['calls']).median:.1f}",
                  f"{kib:,.0f} ({kib / plain_kib - 1:+.0%})",
                  f"{_private_text_kib([build, *endless]):,}", f"{its['cpu'] / plain['cpu']:.3f}",
                  *["yes" if its["stalls"].median else "no"] * has_stall)
    return table


def threshold(plan: Plan) -> list[Table]:
    """-fxray-instruction-threshold: functions covered, size, private text pages and cost"""
    def builds_of(program: str) -> list[Path]:
        return variants(f"{program}.plain", *(f"{program}.agent{n}" for n in THRESHOLDS))

    seconds, tables = plan.pick(1.5, 0.4), []
    for workload in (DUKTAPE, JSON):
        builds = builds_of(workload.program)
        units = workload.units_for(builds[0], seconds / workload.threads)
        races = [workload.race([(build, HEAP_LIVE) for build in builds], units)
                 for _ in range(plan.rounds(3))]
        tables.append(
            _sweep(workload.title, builds, [by_figure(its) for its in zip(*races)], [10**9]))
    builds = builds_of("shop")
    races = [race_shops([(build, HEAP_LIVE) for build in builds], seconds)
             for _ in range(plan.rounds(3))]
    return [*tables, _sweep("service", builds, [by_figure(its) for its in zip(*races)],
                            ["--port", 0, "--load", 4000])]
