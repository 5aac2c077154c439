"""The xray-agent program: its reports and its server."""

import re
import tempfile
from pathlib import Path

from ..build import OUT, bazel, prefix, progress, require, tool
from ..process import figures_in, run
from ..report import Table
from ..rounds import Plan


def reports(plan: Plan) -> list[Table]:
    """xray-agent summary, on a day of one-minute windows"""
    windows = int(plan.pick(24 * 60, 30))
    program = prefix() / "bin/xray-agent"
    with tempfile.TemporaryDirectory(dir=OUT) as day:
        make_day = bazel("//bench/reports:make_day")
        progress(f"writing and reading {windows:,} windows")
        tool(make_day, day, str(windows))
        size = sum(path.stat().st_size for path in Path(day).iterdir())
        # Through GNU time, as a child of Python would start with Python's peak RSS.
        with run(["time", "-o", "usage", "-f", "wall=%e kib=%M", program, "summary", day]) as done:
            require(re.search(rf"\b({windows}|{windows:,}) (windows|profiles)", done.stdout),
                    f"the summary is not of {windows:,} windows:\n{done.stdout[:500]}")
            usage = figures_in((done.folder / "usage").read_text())
    table = Table(["windows", "gzipped MiB", "s", "s of CPU", "peak RSS, MiB"])
    table.add(f"{windows:,}", f"{size / 2**20:.0f}", f"{usage['wall']:.1f}",
              f"{done.cpu_seconds:.1f}", f"{usage['kib'] / 1024:.0f}")
    return [table]


def sidecar(plan: Plan) -> list[Table]:
    """xray-agent serve: a week of uploads, kill -9, then queries"""
    bazel("//bench/sidecar:sidecar")
    progress("uploading")
    output = tool("bazel", "run", "//bench/sidecar", "--", f"{plan.pick(7 * 24 * 60, 100):.0f}")
    title, *lines = filter(None, output.splitlines())
    table = Table(["", title])
    for line in lines:
        if query := re.fullmatch(r" *(\d+ ms) +(/.*)", line):
            table.add(f"`GET {query[2]}`", query[1])
        else:
            table.add(*re.split(r"  +|: ", line, maxsplit=1))
    return [table]
