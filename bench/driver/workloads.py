"""The real programs: how to give each an amount of work, and how to know that it was done."""

import http.client
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import evidence
from .build import require
from .evidence import Profiles, number_after
from .process import Command, Figures, Process, Settings, race, run


@dataclass
class Workload:
    title: str
    program: str
    threads: int
    calls_a_unit: dict[str, int]  # Known from the source, by the start of the function's name.
    checksums: dict[int, str] = field(default_factory=dict)

    def units_for(self, plain: Path, seconds: float) -> int:
        """The work that takes the plain build a little longer than that."""
        units = 16
        while True:
            with run([plain, units]) as process:
                taken = process.cpu_seconds / self.threads
            if taken > min(seconds, 0.2):
                return max(1, round(units * 1.1 * seconds / taken))
            units *= 3

    def measure(self, program: Path, units: int, settings: Settings) -> Figures:
        with run([program, units], settings) as process:
            return self._figures(process, program, units)

    def race(self, builds: Sequence[tuple[Path, Settings]], units: int) -> list[Figures]:
        with race([([program, units], settings) for program, settings in builds]) as racers:
            return _as_if_alone([self._figures(racer, program, units)
                                 for racer, (program, _) in zip(racers, builds)])

    def _figures(self, process: Process, program: Path, units: int) -> Figures:
        require(self.checksums.setdefault(units, process.stdout) == process.stdout,
                f"{program.name} computed another result")
        calls = {name: count * units for name, count in self.calls_a_unit.items()}
        return {"cpu": process.cpu_seconds / units, "seconds": process.cpu_seconds,
                **_verify(process, program, calls, units)}


DUKTAPE = Workload("Duktape", "duktape", 1, {"duk_bi_array_prototype_push": 660})
JSON = Workload("JSON, 2 threads", "json", 2, {"handle_order(": 2, "total_order(": 2})


def _as_if_alone(racers: list[Figures]) -> list[Figures]:
    """The agent's estimate is a share of the elapsed time, which the racers divided."""
    return [figures | {"estimate": figures["estimate"] * len(racers)} if "estimate" in figures
            else figures for figures in racers]


def _verify(process: Process, program: Path, calls: dict[str, int], units: float) -> Figures:
    """Checks the profiler that the program was built with, and returns the agent's own figures."""
    if program.suffix == ".stock":
        evidence.require_fdr_traced(process)
    if not program.suffix.startswith(".agent") or process.is_disabled:
        return {}
    profiles = Profiles(process)
    seen = profiles.by_leaf("calls")
    for name, count in calls.items():
        # A higher threshold may have left the function without sleds.
        if program.suffix == ".agent1" or profiles.total("calls", name):
            profiles.require_total("calls", count, name)
    return {"estimate": profiles.notes("overhead_percent")[0],
            "timed": profiles.notes("functions_timed")[-1],
            "counted": profiles.notes("functions_counted")[-1],
            "agent_cpu": 100 * sum(profiles.notes("agent_cpu_ns")) / 1e9 / process.cpu_seconds,
            "calls": seen.total() / units,
            "stalls": seen["rotate_journal"]}


def shop_command(program: Path, *options: str | float) -> Command:
    return [program, "--port", 0, *options]


def send_requests(shop: Process, count: int) -> None:
    """Sends the service the mix that its own load has, once it is listening."""
    while not shop.stdout:
        require(shop.child.poll() is None, f"the service did not start: {shop.stderr}")
        time.sleep(0.05)
    port = int(number_after(r"127\.0\.0\.1:", shop.stdout))
    connection = http.client.HTTPConnection("127.0.0.1", port)
    paths = ["/search?q=kettle", "/product?id=", "/search?q=mirror", "/checkout?id="]
    for number in range(count):
        connection.request("GET", f"{paths[number % 4]}{number // 4}")
        connection.getresponse().read()
    connection.close()


def _flat_out(program: Path, seconds: float) -> Command:
    return shop_command(program, "--load", 0, "--seconds", seconds)


def _shop_figures(process: Process, program: Path) -> Figures:
    """The example service's unit of work is a request."""
    requests = int(number_after(r"\n", process.stdout))
    return {"cpu": process.cpu_seconds / requests,
            "rate": number_after("requests,", process.stdout),
            "p99": number_after("p99", process.stdout),
            **_verify(process, program, {"route_request": requests}, requests)}


def measure_shop(program: Path, seconds: float, settings: Settings) -> Figures:
    with run(_flat_out(program, seconds), settings) as process:
        return _shop_figures(process, program)


def race_shops(builds: Sequence[tuple[Path, Settings]], seconds_each: float) -> list[Figures]:
    with race([(_flat_out(program, seconds_each * len(builds)), settings)
               for program, settings in builds]) as racers:
        return _as_if_alone([_shop_figures(racer, program)
                             for racer, (program, _) in zip(racers, builds)])
