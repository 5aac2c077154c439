"""Tables in Markdown that also read well in a terminal, and their places in docs/cost.md."""

import re
from dataclasses import dataclass, field

from .build import ROOT, require
from .rounds import Series

PAGE = ROOT / "docs/cost.md"
MISSED = "MISSED"


@dataclass
class Table:
    heading: list[str]
    rows: list[list[str]] = field(default_factory=list)

    def add(self, *cells: str) -> None:
        self.rows.append([*cells] + [""] * (len(self.heading) - len(cells)))

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.heading, *self.rows)]
        lines = [self.heading, ["-" * width for width in widths], *self.rows]
        return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


class Targets(Table):
    def __init__(self) -> None:
        super().__init__(["target", "at most", "measured", "verdict"])

    def at_most(self, name: str, limit: float, measured: Series, spec: str = ".2f") -> None:
        low, high = measured.spread
        verdict = "met" if measured.median <= limit else MISSED
        doubt = ", within the noise" if low <= limit < high else ""
        self.add(name, f"{limit:g}", format(measured, spec), verdict + doubt)


def update_page(section: str, text: str) -> None:
    opening, closing = f"<!-- bench {section} -->", "<!-- end -->"
    page, count = re.subn(f"{opening}.*?{closing}", lambda _: f"{opening}\n{text}\n{closing}",
                          PAGE.read_text(), flags=re.DOTALL)
    require(count == 1, f"{PAGE} needs one {opening} ... {closing}")
    PAGE.write_text(page)
