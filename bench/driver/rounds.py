"""Interleaved rounds, and statistics that a noisy machine does not fool."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .build import progress
from .process import Figures

Case = Callable[[], Figures]


@dataclass(frozen=True)
class Series:
    """One value from each round. Arithmetic pairs them by round, which cancels slow drift."""

    values: tuple[float, ...]

    def __truediv__(self, other: "Series") -> "Series":
        return Series(tuple(a / b for a, b in zip(self.values, other.values, strict=True)))

    def __sub__(self, other: "Series") -> "Series":
        return Series(tuple(a - b for a, b in zip(self.values, other.values, strict=True)))

    def map(self, function: Callable[[float], float]) -> "Series":
        return Series(tuple(map(function, self.values)))

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def spread(self) -> tuple[float, float]:
        """The middle half of the rounds, or all of them if there are under five."""
        ordered = sorted(self.values)
        outliers = (len(ordered) - 1) // 4
        return ordered[outliers], ordered[-1 - outliers]

    def __format__(self, spec: str) -> str:
        low, high = self.spread
        spread = f" ({low:{spec}} to {high:{spec}})" if len(self.values) > 1 else ""
        return f"{self.median:{spec}}{spread}"


def by_figure(rounds: Sequence[Figures]) -> dict[str, Series]:
    return {key: Series(tuple(figures[key] for figures in rounds)) for key in rounds[0]}


@dataclass(frozen=True)
class Plan:
    is_quick: bool
    forced_rounds: int | None

    def pick(self, full: float, quick: float) -> float:
        return quick if self.is_quick else full

    def rounds(self, usual: int) -> int:
        return self.forced_rounds or (max(1, usual // 3) if self.is_quick else usual)

    def interleave(self, cases: Mapping[str, Case], rounds: int) -> dict[str, dict[str, Series]]:
        """Runs every case once a round, backwards in every other. Gives [case][figure]."""
        rounds = self.rounds(rounds)
        runs: dict[str, list[Figures]] = {name: [] for name in cases}
        for number in range(rounds):
            for name in reversed(list(cases)) if number % 2 else cases:
                progress(f"round {number + 1} of {rounds}: {name}")
                runs[name].append(cases[name]())
        return {name: by_figure(its) for name, its in runs.items()}
