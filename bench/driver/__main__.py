"""Runs the chosen sections, and prints their tables and then every target."""

import argparse
import os
import platform
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

from . import report
from .build import OUT, Failure, progress
from .report import Table, Targets
from .rounds import Plan
from .sections import calls, export, footprint, malloc, real, tools

SECTIONS: dict[str, Callable[[Plan], list[Table]]] = {
    "real": real.programs,
    "service": real.service,
    "timed": calls.timed,
    "counted": calls.counted,
    "gcc": calls.gcc_hooks,
    "malloc": malloc.pairs,
    "cpu": export.cpu_sample,
    "start": calls.start,
    "export": export.windows,
    "memory": footprint.memory,
    "idle": footprint.idle,
    "threshold": footprint.threshold,
    "reports": tools.reports,
    "sidecar": tools.sidecar,
}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:10} {section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        prog="scripts/bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Measures what the agent costs. docs/cost.md has the method.",
        epilog=f"sections:\n{listing}\n\n"
        "Exits with 1 if a section could not be measured. A missed target is only reported.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="by default, all")
    parser.add_argument("--rounds", type=int, metavar="N", help="in place of each section's own")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="fewer and shorter runs, for tuning")
    mode.add_argument("--update-docs", action="store_true", help="put the tables in docs/cost.md")
    arguments = parser.parse_intermixed_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"no section {name}: choose from {', '.join(SECTIONS)}")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if platform.machine() != "x86_64":
        parser.error("the benchmarks run only on x86-64")
    return arguments


def describe_machine() -> str:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    kernel = ".".join(platform.release().split(".")[:2])
    return (f"{model}, {os.cpu_count()} cores, Linux {kernel}; "
            f"load average {os.getloadavg()[0]:.1f} at the end.")


def main() -> int:
    arguments = parse_arguments()
    plan = Plan(arguments.quick, arguments.rounds)
    OUT.mkdir(parents=True, exist_ok=True)
    names = arguments.sections or list(SECTIONS)
    summary = Targets()
    failed = []
    for name in names:
        print(f"## {name}: {SECTIONS[name].__doc__}\n", flush=True)
        began = time.monotonic()
        try:
            tables = SECTIONS[name](plan)
            text = "\n\n".join([*map(str, tables), describe_machine()])
            progress("")
            print(f"{text} Took {time.monotonic() - began:.0f} s.\n", flush=True)
            summary.rows += [row for t in tables if isinstance(t, Targets) for row in t.rows]
            if arguments.update_docs:
                report.update_page(name, text)
        except Failure as failure:
            progress("")
            print(f"FAILED: {failure}\n", flush=True)
            failed.append(name)
    if len(names) > 1 and summary.rows:
        print(f"## All targets\n\n{summary}\n")
    if plan.is_quick:
        print("These runs were too short to settle a target.")
    if failed:
        print(f"scripts/bench: not measured: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
