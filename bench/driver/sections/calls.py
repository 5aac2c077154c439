"""One call, and one start, of the programs in bench/calls."""

from functools import partial
from pathlib import Path

from .. import evidence
from ..build import require, variants
from ..evidence import Profiles
from ..process import ALL_TIMED, DISABLED, Command, Figures, Settings, run
from ..report import Table, Targets
from ..rounds import Case, Plan, Series

# The first byte of a sled: as compiled, as a jump to its stub, and as an inline counter.
DORMANT, JUMP, INLINE = 0xEB, 0xE9, 0x64


def _bare(command: Command) -> Figures:
    with run(command) as process:
        return process.figures


def _agent(command: Command, is_timed: bool, sled: int | None = None) -> Figures:
    with run(command, ALL_TIMED if is_timed else {}) as process:
        figures, profiles = process.figures, Profiles(process)
        profiles.require_total("calls", figures["calls"], "leaf")
        if is_timed:
            profiles.require_total("latency-samples", figures["calls"], "leaf")
        else:
            require(profiles.total("latency-samples") < figures["calls"] / 4,
                    "the agent timed the calls that it should have counted")
        require(sled in (None, figures["sled"]),
                f"the sled starts with {int(figures['sled']):#x}, not {sled or 0:#x}")
        return figures


def _fdr(command: Command) -> Figures:
    with run(command, evidence.FDR) as process:
        evidence.require_fdr_traced(process)
        return process.figures


def _xray_profiling(command: Command) -> Figures:
    with run(command, evidence.XRAY_PROFILING) as process:
        evidence.require_xray_profiled(process, int(process.figures["calls"]))
        return process.figures


def _uftrace(command: Command) -> Figures:
    with run(["uftrace", "record", "--no-libcall", "--no-event", "-P", "^leaf", *command]) as done:
        evidence.require_uftrace_traced(done, int(done.figures["calls"]))
        return done.figures


def _call_ns(plan: Plan, cases: dict[str, Case], rounds: int) -> dict[str, Series]:
    return {name: its["call_ns"] for name, its in plan.interleave(cases, rounds).items()}


def _against(base: str, title: str, ns: dict[str, Series]) -> Table:
    table = Table([title, "ns a call", f"x {base}"])
    for name, series in ns.items():
        table.add(name, f"{series:.2f}", f"{series / ns[base]:.2f}" if name != base else "")
    return table


def timed(plan: Plan) -> list[Table]:
    """a timed call, beside the floor, stock XRay and uftrace"""
    tables, targets = [], Targets()
    for title, program, threads in [("1 thread", "calls1", 1), ("2 threads", "calls1", 2),
                                    ("10,000 functions", "calls10000", 1)]:
        plain, dormant, stock, agent = (
            [path, plan.pick(0.2, 0.1), threads] for path in
            variants(*(f"{program}.{way}" for way in ("plain", "dormant", "stock", "agent1"))))
        cases: dict[str, Case] = {
            "plain call": partial(_bare, plain),
            "dormant sled": partial(_bare, dormant),
            "floor": partial(_bare, [*plain, "floor"]),
            "xray-agent": partial(_agent, agent, is_timed=True),
            "XRay FDR": partial(_fdr, stock),
            "uftrace": partial(_uftrace, dormant),
        }
        if title == "1 thread":
            cases["XRay profiling"] = partial(_xray_profiling, stock)
        results = plan.interleave(cases, 9)
        ns = {name: its["call_ns"] for name, its in results.items()}
        best = {name: min(its["best_ns"].values) for name, its in results.items()}
        table = Table([title, "ns a call", "x floor", "best batch: ns", "x floor's best"])
        for name, series in ns.items():
            table.add(name, f"{series:.1f}", f"{series / ns['floor']:.2f}", f"{best[name]:.1f}",
                      f"{best[name] / best['floor']:.2f}")
        tables.append(table)
        targets.at_most(f"timed call, {title}: x floor", 1.4, ns["xray-agent"] / ns["floor"])
        targets.at_most(f"timed call, {title}: x FDR", 0.4, ns["xray-agent"] / ns["XRay FDR"])
    return [*tables, targets]


def counted(plan: Plan) -> list[Table]:
    """a counted call, inline and by stub, beside a plain call and a dormant sled"""
    plain, dormant, agent = ([path, plan.pick(0.3, 0.2), 1] for path in
                             variants("calls1.plain", "calls1.dormant", "calls1.agent1"))
    ns = _call_ns(plan, {
        "plain call": partial(_bare, plain),
        "dormant sled": partial(_bare, dormant),
        "counted inline": partial(_agent, agent, is_timed=False, sled=INLINE),
        "counted by stub": partial(_agent, [*agent, "stranger"], is_timed=False, sled=JUMP),
    }, 9)
    targets = Targets()
    targets.at_most("counted call, inline: x dormant sled", 1,
                    ns["counted inline"] / ns["dormant sled"])
    return [_against("plain call", "", ns), targets]


def gcc_hooks(plan: Plan) -> list[Table]:
    """a call through GCC's -finstrument-functions"""
    plain, hooks, agent = ([path, plan.pick(0.3, 0.2), 1] for path in
                           variants("calls1.plain", "calls1.hooks", "calls1.gcc"))
    return [_against("empty hooks", "", _call_ns(plan, {
        "plain call": partial(_bare, plain),
        "empty hooks": partial(_bare, hooks),
        "counted": partial(_agent, agent, is_timed=False),
        "timed": partial(_agent, agent, is_timed=True),
    }, 5))]


def _start(program: Path, settings: Settings, sled: int | None) -> Figures:
    with run([program], settings) as process:
        figures = process.figures
        require(sled in (None, figures["sled"]), f"{program.name}: wrong sled when main began")
        if sled == JUMP:
            require(Profiles(process).notes("functions_timed") == [figures["functions"]],
                    f"{program.name}: not every function was patched")
        return {"main": (figures["main_ns"] - process.started_ns) / 1e6,
                "cpu": process.cpu_seconds * 1e3}


def start(plan: Plan) -> list[Table]:
    """the time from exec to main: disabled, and with 1,000 and 100,000 functions"""
    table = Table(["", "plain: ms to main", "added ms to main", "added ms of CPU, exit included"])
    targets = Targets()
    for title, program, is_on, limit, rounds in [
            ("disabled", "start1000", False, 1, 41),
            ("1,000 functions", "start1000", True, 3, 41),
            ("100,000 functions", "start100000", True, 100, 9)]:
        plain, agent = variants(f"{program}.plain", f"{program}.agent1")
        settings = {} if is_on else DISABLED
        base, ours = plan.interleave({
            "plain": partial(_start, plain, {}, None),
            title: partial(_start, agent, settings, JUMP if is_on else DORMANT),
        }, rounds).values()
        added = ours["main"] - base["main"]
        table.add(title, f"{base['main']:.2f}", f"{added:.2f}", f"{ours['cpu'] - base['cpu']:.2f}")
        targets.at_most(f"start, {title}: added ms", limit, added)
    return [table, targets]
