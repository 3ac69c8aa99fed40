"""A simulation study: do the intervals cover, and do the boundary tests keep their size?"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

import analysis
from analysis.dataset import from_simulation
from analysis.parallel import run_tasks
from benchmarks.measure import Result
from bots.registry import get_model
from bots.simulator import simulate
from bots.spec import Agent
from games.catalog import load_design
from games.design import Design

REPLICATIONS = 1000
DESIGN = load_design("cdg")


class Null(NamedTuple):
    what: str
    model: str
    values: dict[str, float]
    design: Design
    sessions: int
    replications: int
    initial: str | None = None


NULLS = [
    Null("`ewa`, kappa = 0", "ewa", {"kappa": 0}, DESIGN, 10, 1000, "zero"),
    Null("no transfer", "population-ewa", {"tau": 0}, load_design("dissimilar_games"), 3, 2000),
    Null("no thinking, which hides lambda", "ch", {"tau": 0}, load_design("mixed_4x4"), 2, 400),
]


def run(seed: int) -> Iterator[Result]:
    most = max(REPLICATIONS, *(null.replications for null in NULLS))
    seeds = np.random.SeedSequence(seed).generate_state(most).tolist()
    covered = run_tasks(_covered, seeds[:REPLICATIONS], label="Coverage")
    for name in covered[0]:
        share = 100 * np.mean([hits[name] for hits in covered])
        detail = f"`ewa` on 10 `cdg` groups, {REPLICATIONS:,} replications"
        yield Result(f"Coverage of the default 95% interval of {name}", share, "%", detail, 92, 98)
    for null in NULLS:
        pairs = run_tasks(partial(_statistics, null), seeds[: null.replications], label="Size")
        yield _size(null.what, pairs)


def _covered(seed: int) -> dict[str, bool]:
    """An interval that is not given counts as a miss."""
    data = from_simulation(DESIGN, simulate(DESIGN, ["ewa"], 10, seed))
    fit, truth = analysis.fit(data, "ewa"), get_model("ewa").values(DESIGN)
    return {name: fit.table.low[name] <= truth[name] <= fit.table.high[name] for name in fit.free}


def _statistics(null: Null, seed: int) -> tuple[float, float]:
    model = get_model(null.model, {"initial": null.initial} if null.initial else {})
    agent = Agent(model, model.values(null.design, null.values))
    data = from_simulation(null.design, simulate(null.design, [agent], null.sessions, seed))
    test = analysis.likelihood_ratio(data, model, null.values, bootstrap=1, profile=(), seed=seed)
    return test.statistic, test.simulated[0]


def _size(what: str, pairs: list[tuple[float, float]]) -> Result:
    """Each replication simulates one data set, and their statistics pool to one critical value."""
    observed, simulated = np.array(pairs).T
    size = 100 * np.mean(observed > np.quantile(simulated, 0.95))
    error = 100 * np.sqrt(2 * 0.05 * 0.95 / len(pairs))  # the critical value is estimated too
    detail = (
        f"{len(pairs):,} replications with one pooled bootstrap draw each; "
        f"Monte Carlo error {error:.1f}"
    )
    limits = round(5 - 3 * error, 1), round(5 + 3 * error, 1)
    return Result(f"Size of the 5% test of {what}", size, "%", detail, *limits)
