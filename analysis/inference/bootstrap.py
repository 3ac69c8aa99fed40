"""The cluster bootstrap. A resample is a weight on each cluster, so no data is copied."""

from functools import partial
from typing import NamedTuple

import numpy as np

from analysis.estimation import Peak
from analysis.inference.clusters import Clusters
from analysis.inference.surrogate import Surrogate, fit_surrogate, newton_starts
from analysis.parallel import run_tasks
from analysis.search.climbing import climb
from games.arrays import Bools, Floats, Ints
from games.errors import InputError

MAX_RESAMPLES = 100_000
TASK_DECISIONS = 300_000  # resamples times decisions in one task
TASK_RESAMPLES = 250
TOLERANCE = 1e-5


class Refits(NamedTuple):
    values: Floats  # [resample, free parameter]
    converged: Bools


def check_resamples(count: int) -> None:
    if not 2 <= count <= MAX_RESAMPLES:
        raise InputError(f"A bootstrap takes from 2 to {MAX_RESAMPLES:,} resamples, not {count}.")


def bootstrap(
    peak: Peak,
    clusters: Clusters,
    count: int,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
) -> Refits:
    if len(clusters) < 2:
        raise InputError("A bootstrap resamples subjects or groups, and there is only one subject.")
    surrogate = fit_surrogate(peak, clusters, count, np.random.default_rng(seed))
    work = partial(_refit_some, peak, clusters, surrogate, seed)
    cost = peak.surface.likelihood.scored.sum()
    size = int(np.clip(TASK_DECISIONS // cost, 1, TASK_RESAMPLES))
    tasks = [range(start, min(start + size, count)) for start in range(0, count, size)]
    done = run_tasks(work, tasks, label="Bootstrap", workers=workers, ray=ray)
    return Refits(*map(np.concatenate, zip(*done, strict=True)))


def _refit_some(
    peak: Peak, clusters: Clusters, surrogate: Surrogate | None, seed: int, numbers: range
) -> Refits:
    weights = clusters.resample(len(numbers), np.random.default_rng([seed, numbers.start, 1]))
    return refit(peak, clusters, weights, surrogate)


def refit(peak: Peak, clusters: Clusters, weights: Floats, surrogate: Surrogate | None) -> Refits:
    """The estimate under each row of weights. Every climb ends on the exact likelihood."""
    surface, space = peak.surface, peak.surface.space
    points, bends = newton_starts(peak, clusters, weights)
    if surrogate:
        points, bends = surrogate.improve(weights, points, bends)

    def terms(problems: Ints, at: Floats) -> Floats:
        return surface.evaluate(at, clusters.sums) @ weights[problems, :, None]

    tolerance = TOLERANCE if surrogate else TOLERANCE / 100  # without one, curvature is rougher
    summit = climb(terms, points, space.lower, space.upper, bends, tolerance)
    tops = summit.points + summit.settled[:, None] * summit.last_steps
    return Refits(space.natural(tops), summit.settled)
