"""Reads what a profiler wrote, to show that it really did the work that was measured."""

import functools
import gzip
import importlib
import re
import sys
from collections import Counter
from typing import Any

from .build import OUT, require, tool
from .process import Process, figures_in

FDR_RING_BYTES = 64 * 16384
# Without a threshold of 0, FDR drops each call of under 5 us.
FDR = {
    "STOCK_XRAY_MODE": "xray-fdr",
    "STOCK_XRAY_FLAGS": "func_duration_threshold_us=0:buffer_size=16384:buffer_max=64",
}
XRAY_PROFILING = {"STOCK_XRAY_MODE": "xray-profiling", "STOCK_XRAY_FLAGS": "no_flush=false"}


@functools.cache
def _schema() -> Any:
    tool("protoc", "-Iproto", f"--python_out={OUT}", "proto/profile.proto")
    sys.path.append(str(OUT))
    return importlib.import_module("profile_pb2")


class Profiles:
    """The windows that the agent wrote in one run, oldest first."""

    def __init__(self, process: Process) -> None:
        self.windows = [_schema().Profile.FromString(gzip.decompress(path.read_bytes()))
                        for path in process.folder.glob("*.pb.gz")]
        require(self.windows, f"{process.words[0]} wrote no profile")
        self.windows.sort(key=lambda window: int(window.time_nanos))

    def notes(self, key: str) -> list[float]:
        """Each window's value of a key=value comment."""
        texts = (" ".join(w.string_table[i] for i in w.comment) for w in self.windows)
        return [figures_in(text)[key] for text in texts]

    def by_leaf(self, sample_type: str) -> Counter[str]:
        totals: Counter[str] = Counter()
        for window in self.windows:
            strings = window.string_table
            types = [strings[entry.type] for entry in window.sample_type]
            require(sample_type in types, f"the profile has no {sample_type}")
            column = types.index(sample_type)
            names = {function.id: strings[function.name] for function in window.function}
            places = {at.id: names[at.line[0].function_id] for at in window.location if at.line}
            for sample in window.sample:
                leaf = places.get(sample.location_id[0], "") if sample.location_id else ""
                totals[leaf] += sample.value[column]
        return +totals

    def total(self, sample_type: str, leaf: str = "") -> int:
        """Over the functions whose names start with `leaf`."""
        return sum(n for name, n in self.by_leaf(sample_type).items() if name.startswith(leaf))

    def require_total(self, sample_type: str, expected: float, leaf: str = "",
                      tolerance: float = 0) -> None:
        found = self.total(sample_type, leaf)
        require(abs(found - expected) <= tolerance * expected,
                f"the profile has {found:,} {sample_type} in {leaf}*, not {expected:,.0f}")


def _stock_log(process: Process) -> bytes:
    logs = list(process.folder.glob("xray-log.*"))
    require(len(logs) == 1, "stock XRay wrote no log")
    return logs[0].read_bytes()


def require_fdr_traced(process: Process) -> None:
    """It keeps only its latest records, so the evidence is a ring that they have filled."""
    require(len(_stock_log(process)) > FDR_RING_BYTES / 2, "FDR did not fill its ring")


def require_xray_profiled(process: Process, calls: int) -> None:
    """For one thread that called one function, whose count is a 64-bit field of the log."""
    require(calls.to_bytes(8, "little") in _stock_log(process),
            f"XRay's profiling mode did not count {calls:,} calls")


def require_uftrace_traced(process: Process, calls: int) -> None:
    """It writes 16 bytes for each entry and each exit."""
    files = (process.folder / "uftrace.data").glob("*.dat")
    traced = sum(path.stat().st_size for path in files if path.stem.isdigit()) // 32
    require(traced >= calls, f"uftrace recorded {traced:,} of {calls:,} calls")


def number_after(pattern: str, text: str) -> float:
    match = re.search(pattern + r"\s*([\d.]+)", text)
    require(match, f"expected a number after /{pattern}/ in:\n{text[:500]}")
    return float(match[1]) if match else 0
