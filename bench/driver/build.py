"""Builds what the sections run. All of it is kept in .cache/bench between runs."""

import functools
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUT = ROOT / ".cache/bench"
THRESHOLDS = (1, 10, 50, 200)


class Failure(Exception):
    """A section has no figures that can be trusted."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def tool(*command: str | Path) -> str:
    """Runs a command that is not being measured, and returns its output."""
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    words = " ".join(map(str, command))
    require(done.returncode == 0, f"{words} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text[:79]}", end="", file=sys.stderr, flush=True)


@functools.cache
def prefix() -> Path:
    """Where this checkout's agent is installed."""
    progress("building the agent")
    tool("scripts/install", "--prefix", OUT / "prefix")
    return OUT / "prefix"


def variants(*names: str) -> list[Path]:
    """Programs of bench/programs/variants.mk, such as duktape.plain."""
    prefix()
    progress("building " + " ".join(names))
    paths = [OUT / name for name in names]
    tool("make", f"-j{os.cpu_count()}", "-f", "bench/programs/variants.mk", f"OUT={OUT}", *paths)
    return paths


def bazel(label: str) -> Path:
    progress("building " + label)
    tool("bazel", "build", label)
    return (ROOT / "bazel-bin").resolve() / label.removeprefix("//").replace(":", "/")
