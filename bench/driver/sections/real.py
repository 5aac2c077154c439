"""Real programs, against their plain builds."""

from functools import partial
from pathlib import Path

from ..build import variants
from ..evidence import FDR
from ..process import ALL_TIMED, DISABLED, HEAP_LIVE, Settings
from ..report import Table, Targets
from ..rounds import Plan, Series, by_figure
from ..workloads import DUKTAPE, JSON, Workload, measure_shop, race_shops

OURS = "xray-agent, heap-live"
OFF = "xray-agent, disabled"
LIMIT = 1.04
ESTIMATE_HEADING = ["added, % of CPU", "overhead_percent", "agent's threads, %", "timed / counted"]


def _builds(program: str) -> dict[str, tuple[Path, Settings, int]]:
    """Each with its settings, and how many times less work it gets for being slow."""
    plain, dormant, agent, stock = variants(
        *(f"{program}.{way}" for way in ("plain", "dormant", "agent1", "stock")))
    return {
        "dormant sleds": (dormant, {}, 1),
        "plain": (plain, {}, 1),
        OFF: (agent, DISABLED, 1),
        OURS: (agent, HEAP_LIVE, 1),
        "xray-agent, all timed": (agent, ALL_TIMED, 10),
        "XRay FDR": (stock, FDR, 40),
    }


def _racers(builds: dict[str, tuple[Path, Settings, int]]) -> dict[str, tuple[Path, Settings]]:
    return {name: (path, settings) for name, (path, settings, divisor) in builds.items()
            if divisor == 1}


def _estimate_cells(figures: dict[str, Series], slowdown: Series) -> list[str]:
    """The agent's estimate is a share of the whole, so the slowdown is put in those terms."""
    if "estimate" not in figures:
        return []
    return [f"{100 * (1 - 1 / slowdown.median):.1f}", f"{figures['estimate'].median:.1f}",
            f"{figures['agent_cpu'].median:.2f}",
            f"{figures['timed'].median:,.0f} / {figures['counted'].median:,.0f}"]


def _measure(plan: Plan, workload: Workload,
             builds: dict[str, tuple[Path, Settings, int]]) -> dict[str, dict[str, Series]]:
    """The builds that differ by a few percent race each other. The slow ones run alone."""
    units = workload.units_for(builds["plain"][0], plan.pick(5, 1) / workload.threads)
    racers = _racers(builds)
    races = [workload.race(list(racers.values()), units) for _ in range(plan.rounds(3))]
    alone = plan.interleave({
        name: partial(workload.measure, path, max(1, units // divisor), settings)
        for name, (path, settings, divisor) in builds.items() if name not in racers}, 3)
    return {name: by_figure(its) for name, its in zip(racers, zip(*races))} | alone


def programs(plan: Plan) -> list[Table]:
    """Duktape and a threaded JSON program, beside dormant sleds, timing every call, and FDR"""
    tables, targets = [], Targets()
    for workload in (DUKTAPE, JSON):
        builds = _builds(workload.program)
        results = _measure(plan, workload, builds)
        plain = results.pop("plain")
        table = Table([workload.title, "CPU, x plain", *ESTIMATE_HEADING])
        table.add("plain", f"{plain['seconds']:.2f} s")
        for name, figures in results.items():
            slowdown = figures["cpu"] / plain["cpu"]
            table.add(name, f"{slowdown:.3f}", *_estimate_cells(figures, slowdown))
        targets.at_most(f"{workload.title}: CPU, x plain", LIMIT,
                        results[OURS]["cpu"] / plain["cpu"], ".3f")
        tables.append(table)
    return [*tables, targets]


def service(plan: Plan) -> list[Table]:
    """the example service under load: throughput, p99 and CPU a request"""
    seconds = plan.pick(5, 1)
    builds = {name: build for name, build in _builds("shop").items() if name != OFF}
    alone = plan.interleave({name: partial(measure_shop, path, seconds, settings)
                             for name, (path, settings, _) in builds.items()}, 3)
    plain = alone.pop("plain")
    table = Table(["alone, x plain", "throughput", "p99", "CPU a request"])
    table.add("plain", f"{plain['rate']:,.0f} a second", f"{plain['p99']:.0f} us",
              f"{plain['cpu'].map(lambda s: s * 1e6):.1f} us")
    for name, figures in alone.items():
        table.add(name, *(f"{figures[key] / plain[key]:.3f}" for key in ("rate", "p99", "cpu")))

    racers = _racers(builds)
    races = [race_shops(list(racers.values()), seconds) for _ in range(plan.rounds(3))]
    raced = {name: by_figure(its) for name, its in zip(racers, zip(*races))}
    plain = raced.pop("plain")
    shared = Table(["on a shared core", "CPU a request, x plain", *ESTIMATE_HEADING])
    for name, figures in raced.items():
        slowdown = figures["cpu"] / plain["cpu"]
        shared.add(name, f"{slowdown:.3f}", *_estimate_cells(figures, slowdown))
    targets = Targets()
    targets.at_most("service: CPU a request, x plain", LIMIT, raced[OURS]["cpu"] / plain["cpu"],
                    ".3f")
    return [table, shared, targets]
