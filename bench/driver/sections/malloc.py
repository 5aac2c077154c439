"""malloc and free, with each profiler preloaded into bench/malloc."""

from functools import partial
from pathlib import Path

from ..build import bazel, prefix, require
from ..evidence import Profiles, number_after
from ..process import HEAP_LIVE, Figures, Process, Settings, run
from ..report import Table, Targets
from ..rounds import Case, Plan

JEMALLOC, TCMALLOC = "libjemalloc.so.2", "libtcmalloc.so.4"
PAIRS = 500_000  # Some 30 samples in each round, so that the best round has its share of them.
SLOW_PAIRS = 2_000  # For those that record every allocation.
LIVE = 100_000


def _alone(program: Path, library: str, live: int = 0) -> Figures:
    with run([program, PAIRS, live], {"LD_PRELOAD": library}) as process:
        return process.figures


def _agent(program: Path, library: str, settings: Settings, live: int = 0) -> Figures:
    preload = f"{prefix()}/lib/libxray_agent.so.1 {library}"
    with run([program, PAIRS, live], {"LD_PRELOAD": preload, **settings}) as process:
        profiles = Profiles(process)
        profiles.require_total("alloc-samples", process.figures["pairs"] + live, tolerance=0.25)
        if live:
            profiles.require_total("heap-live-size", live * 4 * 2**20, tolerance=0.01)
        elif settings:
            require(profiles.total("heap-live-size") < 2**23, "freed blocks stayed in the heap")
        return process.figures


def _heap_dump(process: Process) -> str:
    return "".join(path.read_text() for path in process.folder.glob("*.heap"))


def _jemalloc_sampler(program: Path) -> Figures:
    options = "prof:true,prof_accum:true,prof_final:true"
    with run([program, PAIRS, 0], {"LD_PRELOAD": JEMALLOC, "MALLOC_CONF": options}) as process:
        require(number_after(r"t\*: \d+: \d+ \[", _heap_dump(process)) > 100,
                "jemalloc took too few samples")
        return process.figures


def _tcmalloc_sampler(program: Path) -> Figures:
    settings = {"LD_PRELOAD": TCMALLOC, "TCMALLOC_SAMPLE_PARAMETER": "524288"}
    with run([program, PAIRS, 0], settings) as process:
        require(5 < process.figures["aligned"] < 150, "tcmalloc did not take some 30 samples")
        return process.figures


def _gperftools(program: Path) -> Figures:
    settings = {"LD_PRELOAD": TCMALLOC, "HEAPPROFILE": "dump"}
    with run([program, SLOW_PAIRS, 0], settings, may_warn=True) as process:
        recorded = number_after(r"heap profile:.*?\[", _heap_dump(process))
        require(recorded >= process.figures["pairs"], "gperftools' heap profiler missed some")
        return process.figures


def _heaptrack(program: Path) -> Figures:
    with run(["heaptrack", program, SLOW_PAIRS, 0], may_warn=True) as process:
        require(number_after(r"\tallocations:", process.stderr) >= process.figures["pairs"],
                "heaptrack missed allocations")
        return process.figures


def pairs(plan: Plan) -> list[Table]:
    """malloc and free, beside jemalloc's and tcmalloc's samplers, heaptrack and gperftools"""
    program = bazel("//bench/malloc:malloc")
    forwarders = bazel("//bench/malloc:forwarders.so")
    table, targets = Table(["allocator", "profiler", "ns a pair", "added ns", "x none"]), Targets()

    def compare(allocator: str, alone: Case, others: dict[str, Case], limit: float = 0) -> None:
        results = plan.interleave({"none": alone, **others}, 15)
        base = results.pop("none")["pair_ns"]
        table.add(allocator, "none", f"{base:.1f}")
        for name, figures in results.items():
            ns = figures["pair_ns"]
            table.add("", name, f"{ns:.1f}", f"{ns - base:.1f}", f"{ns / base:.2f}")
            if name == "xray-agent, heap-live":
                targets.at_most(f"malloc and free, {allocator}: added ns", limit, ns - base)

    for allocator, library, limit, peer, peer_case in [
            ("glibc", "", 3.5, "heaptrack", _heaptrack),
            ("jemalloc", JEMALLOC, 1.5, "its own sampler", _jemalloc_sampler)]:
        compare(allocator, partial(_alone, program, library), {
            "xray-agent, heap-live": partial(_agent, program, library, HEAP_LIVE),
            "xray-agent": partial(_agent, program, library, {}),
            "empty wrappers": partial(_alone, program, f"{forwarders} {library}"),
            peer: partial(peer_case, program),
        }, limit)
        compare(f"{allocator}, {LIVE:,} live", partial(_alone, program, library, LIVE), {
            "xray-agent, heap-live": partial(_agent, program, library, HEAP_LIVE, LIVE),
        }, limit)
    compare("tcmalloc", partial(_alone, program, TCMALLOC), {
        "its own sampler": partial(_tcmalloc_sampler, program),
        "gperftools' heap profiler": partial(_gperftools, program),
    })
    return [table, targets]
