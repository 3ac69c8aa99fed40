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
CAREFUL = 1e-7  # the tolerance where the curvature may be far less than it seems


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
    """Climb the exact likelihood from the surrogate's top, and then from any other hill."""
    surface, space = peak.surface, peak.surface.space
    weights = resampled_weights(clusters, seed, numbers)
    tops, at_peak = surrogate.starts(weights), surface.evaluate(peak.point, clusters.sums)
    heights, settled = np.full(len(weights), -np.inf), np.zeros(len(weights), bool)

    def exact(whose: Ints, at: Floats) -> Floats:
        return (surface.evaluate(at, clusters.sums) - at_peak) @ weights[whose, :, None]

    def climb_from(starts: Floats, whose: Ints, tolerance: Floats | float) -> None:
        limits = space.lower, space.upper, tops.bends[whose], tolerance
        summit = climb(lambda some, at: exact(whose[some], at), starts, *limits)
        np.maximum.at(heights, whose, summit.heights)
        best = summit.heights == heights[whose]
        ends = summit.points + summit.settled[:, None] * summit.last_steps
        tops.points[whose[best]], settled[whose[best]] = ends[best], summit.settled[best]

    climb_from(tops.points, np.arange(len(weights)), np.where(tops.sure, TOLERANCE, CAREFUL))
    crests, falls = surrogate.crests(weights, tops, heights)
    if (unknown := np.isnan(falls)).any():
        whose = np.nonzero(unknown)[0]
        falls[unknown] = heights[whose] - exact(whose, crests[unknown][:, None])[:, 0, 0]
    hills = surrogate.other_hills(tops.points, falls)
    if hills.any():
        climb_from(crests[hills], np.nonzero(hills)[0], CAREFUL)
    return Refits(space.natural(tops.points), settled)
