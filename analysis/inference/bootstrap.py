"""The cluster bootstrap. A resample is a weight on each cluster, so no data is copied."""

from functools import partial
from typing import NamedTuple

import numpy as np

from analysis.estimation import Peak
from analysis.inference.clusters import Clusters
from analysis.inference.surrogate import Surrogate, fit_surrogate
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
    work = partial(_refit, peak, clusters, surrogate, seed)
    cost = peak.surface.likelihood.scored.sum()
    size = int(np.clip(TASK_DECISIONS // cost, 1, TASK_RESAMPLES))
    tasks = [range(start, min(start + size, count)) for start in range(0, count, size)]
    done = run_tasks(work, tasks, label="Bootstrap", workers=workers, ray=ray)
    return Refits(*map(np.concatenate, zip(*done, strict=True)))


def resampled_weights(clusters: Clusters, seed: int, numbers: range) -> Floats:
    """A resample depends on the seed and its number alone, not on how the work is divided."""
    return np.vstack([clusters.resample(1, np.random.default_rng([seed, 1, n])) for n in numbers])


def _refit(
    peak: Peak, clusters: Clusters, surrogate: Surrogate, seed: int, numbers: range
) -> Refits:
    """Every climb ends on the exact likelihood."""
    surface, space = peak.surface, peak.surface.space
    weights = resampled_weights(clusters, seed, numbers)
    resamples, points, bends, sure, most, likely = surrogate.starts(weights)
    tolerance = np.where(sure, TOLERANCE, TOLERANCE / 100)
    heights, settled = np.full(len(points), -np.inf), np.zeros(len(points), bool)

    def climb_from(some: Ints) -> None:
        def terms(problems: Ints, at: Floats) -> Floats:
            return surface.evaluate(at, clusters.sums) @ weights[resamples[some[problems]], :, None]

        top = climb(terms, points[some], space.lower, space.upper, bends[some], tolerance[some])
        points[some] = top.points + top.settled[:, None] * top.last_steps
        heights[some], settled[some] = top.heights, top.settled

    def best() -> Ints:
        order = np.argsort(-heights, kind="stable")
        return order[np.unique(resamples[order], return_index=True)[1]]

    climb_from(np.flatnonzero(likely))
    if not likely.all():  # where the polynomial promised too much, a hill that it ruled out may win
        gains = heights[best()] - weights @ surface.evaluate(peak.point, clusters.sums)
        if len(again := np.flatnonzero(~likely & (most > gains[resamples]))):
            climb_from(again)
    return Refits(space.natural(points[best()]), settled[best()])
