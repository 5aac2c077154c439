"""Runs one program in a scratch folder, with a clean environment, and keeps what it leaves."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .build import OUT, require

Command = Sequence[str | Path | int | float]
Settings = Mapping[str, str]
Figures = dict[str, float]

ALL_TIMED = {"PROFILING_OVERHEAD_BUDGET": "off"}
DISABLED = {"PROFILING_ENABLED": "false"}
HEAP_LIVE = {"PROFILING_HEAP_LIVE_ENABLED": "true"}
ROOMY = {"PROFILING_MEMORY_LIMIT": "1GiB"}


def figures_in(text: str) -> Figures:
    return {key: float(value) for key, value in re.findall(r"(\w+)=(\d+\.?\d*)(?!\S)", text)}


class Process:
    cpu_seconds: float  # Of all its threads, from exec to exit.

    def __init__(self, command: Command, settings: Settings, folder: Path) -> None:
        self.words = [str(word) for word in command]
        self.folder = folder
        self.is_disabled = DISABLED.items() <= settings.items()
        # A profile always goes to the folder, whatever collector the caller's shell names.
        environment = {"PATH": os.environ["PATH"], "PROFILING_OUTPUT_DIR": str(folder), **settings}
        with open(folder / "stdout", "wb") as stdout, open(folder / "stderr", "wb") as stderr:
            self.started_ns = time.monotonic_ns()
            self.child = subprocess.Popen(self.words, cwd=folder, env=environment,
                                          stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        self.proc = Path(f"/proc/{self.child.pid}")

    @property
    def stdout(self) -> str:
        return (self.folder / "stdout").read_text()

    @property
    def stderr(self) -> str:
        return (self.folder / "stderr").read_text()

    @property
    def figures(self) -> Figures:
        """What it printed as key=number."""
        return figures_in(self.stdout)

    def wait(self, may_warn: bool = False) -> None:
        """A warning fails the run: it may mean that a library was not loaded, or lost data."""
        _, status, usage = os.wait4(self.child.pid, 0)
        self.child.returncode = os.waitstatus_to_exitcode(status)
        self.cpu_seconds = usage.ru_utime + usage.ru_stime
        # Stock XRay cannot find the clock's rate in a virtual machine, and traces all the same.
        warnings = re.sub(r".*Unable to determine CPU frequency.*\n", "", self.stderr)
        require(self.child.returncode == 0 and (may_warn or not warnings),
                f"{' '.join(self.words)} ended with {self.child.returncode}:\n{self.stderr}")

    def stop(self, may_warn: bool = False) -> None:
        os.kill(self.child.pid, signal.SIGTERM)
        self.wait(may_warn)


@contextlib.contextmanager
def start(command: Command, settings: Settings | None = None) -> Iterator[Process]:
    with tempfile.TemporaryDirectory(dir=OUT, prefix="run-") as folder:
        process = Process(command, settings or {}, Path(folder))
        try:
            yield process
        finally:
            process.child.kill()
            process.child.wait()


@contextlib.contextmanager
def run(command: Command, settings: Settings | None = None,
        may_warn: bool = False) -> Iterator[Process]:
    with start(command, settings) as process:
        process.wait(may_warn)
        yield process


@contextlib.contextmanager
def race(entrants: Sequence[tuple[Command, Settings]]) -> Iterator[list[Process]]:
    """Runs them all at once on one core, so that the machine's noise falls on all alike."""
    core = min(os.sched_getaffinity(0))
    # The budget is a share of the elapsed time, which the racers divide.
    budget = {"PROFILING_OVERHEAD_BUDGET": f"{1 / len(entrants):.3f}"}
    with contextlib.ExitStack() as stack:
        racers = [stack.enter_context(start(["taskset", "-c", core, *command],
                                            {**budget, **settings}))
                  for command, settings in entrants]
        for racer in racers:
            racer.wait()
        yield racers
