"""`power` with no true difference: how often it rejects at the 5% level."""

import math
from collections.abc import Iterator

import analysis
from benchmarks.measure import Result

REPLICATIONS = 2000
LEVEL = 0.05
SLACK = 3 * math.sqrt(LEVEL * (1 - LEVEL) / REPLICATIONS)  # three, as there are several checks
STUDIES = [
    ("cdg", {}, "median:periods=last", "t"),
    ("cdg", {}, "payoff", "rank"),
    ("beauty_contest", {"periods": 3}, "choice", "t"),
    ("trust_game", {"sequences": 3}, "share:action=no_loan", "t"),
]


def run(seed: int) -> Iterator[Result]:
    for design, settings, outcome, test in STUDIES:
        study = analysis.power(
            design,
            settings=settings,
            outcome=outcome,
            test=test,
            sizes=(8, 16),
            replications=REPLICATIONS,
            seed=seed,
        )
        for row in study.table.itertuples():
            yield Result(
                f"False findings: `{design}`, `{outcome}`, {test} test, {row.size} groups each",
                100 * row.chance,
                "%",
                f"{REPLICATIONS:,} replications",
                round(100 * (LEVEL - SLACK), 1),
                round(100 * (LEVEL + SLACK), 1),
            )
