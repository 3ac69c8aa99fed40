"""What every benchmark shares. A benchmark is a module with `run(seed) -> Iterator[Result]`."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    what: str
    value: float
    unit: str  # "x" for a ratio to a baseline
    detail: str = ""  # the measurements behind the value
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def target(self) -> str:
        limits = [("≥", self.at_least), ("≤", self.at_most)]
        return ", ".join(f"{sign} {limit:,g}" for sign, limit in limits if math.isfinite(limit))

    @property
    def met(self) -> bool:
        return self.at_least <= self.value <= self.at_most


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall time of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def speed_up(what: str, baseline: float, ours: float, at_least: float = -math.inf) -> Result:
    return Result(what, baseline / ours, "x", f"{baseline:.3g} s against {ours:.3g} s", at_least)
