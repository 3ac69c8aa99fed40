"""Where to start each bootstrap refit.

A resample's log-likelihood is a weighted sum of the clusters'. So their exact values at some
points serve every resample: they show which hills it has, and a polynomial through them finds each
top so nearly that one Newton step is left to take.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from analysis.estimation import Peak
from analysis.inference.clusters import Clusters
from analysis.inference.polynomial import Polynomial, count_terms
from analysis.search.climbing import climb, newton_step, positive
from games.arrays import Bools, Floats, Ints

DEGREES = (6, 5, 4, 3)
MAX_TERMS = 250
POINTS_PER_TERM = 3  # in each of two rounds
FEWEST_POINTS = 20
WIDENING = 1.3  # the points reach a little beyond the resamples' estimates
APART = 0.3  # in coordinates: points this far apart may be on different hills
MAX_STRETCHES = 5
SAME = 0.02
# In log-likelihood:
RIVAL = 1.5  # how far a point may lie below a resample's best, and still be climbed from
TOLERATED = 0.05  # the polynomial's error
MARGIN = 4 * TOLERATED  # a lead that the polynomial cannot be trusted with
SLIGHT = 1.5  # a curvature that the polynomial's error could swamp


class Starts(NamedTuple):
    resamples: Ints  # one that has two hills comes twice
    points: Floats
    bends: Floats
    sure: Bools  # whether the curvature is known well enough to trust a Newton step
    most: Floats  # the height above the peak's that a start may reach
    likely: Bools  # the others are climbed only if these fall short of `most`


@dataclass(frozen=True, eq=False)
class Surrogate:
    points: Floats
    exact: Floats  # [point, cluster], less the value at the peak
    information: Floats
    polynomial: Polynomial | None

    def starts(self, weights: Floats) -> Starts:
        """A start on each hill that could be a resample's highest."""
        heights = weights @ self.exact.T
        stretches = self._stretches()
        chosen = np.column_stack([own[heights[:, own].argmax(axis=1)] for own in stretches])
        best = heights.max(axis=1, keepdims=True)
        tried = np.take_along_axis(heights, chosen, axis=1) > best - RIVAL
        resamples, points = np.nonzero(tried)[0], self.points[chosen[tried]]
        if (polynomial := self.polynomial) is None:
            bends = np.tile(self.information, (len(points), 1, 1))
            every = np.ones(len(points), bool)
            return Starts(resamples, points, bends, ~every, np.full(len(points), np.inf), every)

        own = weights[resamples] @ polynomial.coefficients.T
        box = self.points.min(axis=0), self.points.max(axis=0)
        tops, reached, *_ = climb(
            lambda some, at: polynomial.heights(at, own[some]),
            points,
            *box,
            polynomial.information(points, own),
            tolerance=1e-6,
        )
        # A top far above every exact value is where the polynomial has left the likelihood.
        wild = reached > best[resamples, 0] + RIVAL
        tops[wild], reached[wild] = points[wild], best[resamples[wild], 0] - RIVAL
        kept, likely = np.ones((2, len(tops)), bool)
        for gap in range(1, len(stretches)):  # a resample's starts are next to each other
            earlier = np.flatnonzero(resamples[gap:] == resamples[:-gap])
            later, lead = earlier + gap, reached[earlier] - reached[earlier + gap]
            same = np.abs(tops[earlier] - tops[later]).max(axis=1) < SAME
            beaten = np.where(lead > 0, later, earlier)
            kept[beaten[same]], likely[beaten[np.abs(lead) > MARGIN]] = False, False
        kept |= wild
        bends = polynomial.information(tops[kept], own[kept])
        sure = ~wild[kept] & (np.linalg.eigvalsh(bends)[:, 0] > SLIGHT)
        most = reached[kept] + MARGIN
        return Starts(resamples[kept], tops[kept], bends, sure, most, (likely | wild)[kept])

    def _stretches(self) -> list[Ints]:
        """The points, cut into pieces along the direction in which they spread most."""
        centred = self.points - self.points.mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        low, high = np.quantile(along, [0.01, 0.99])
        count = min(int((high - low) / APART) + 1, MAX_STRETCHES)
        places = np.digitize(along, np.linspace(low, high, count + 1)[1:-1])
        return [np.flatnonzero(places == place) for place in np.unique(places)]


def fit_surrogate(
    peak: Peak, clusters: Clusters, resamples: int, rng: np.random.Generator
) -> Surrogate:
    """First at one Newton step toward some resamples' tops; then at the tops that this suggests,
    which follow a curved ridge. The polynomial is left out if it is too dear or too inexact."""
    space, size = peak.surface.space, len(peak.point)
    affordable = min(MAX_TERMS, resamples * size / (4 * POINTS_PER_TERM))
    degree = next((d for d in DEGREES if count_terms(size, d) <= affordable), 0)
    count = max(POINTS_PER_TERM * count_terms(size, degree), FEWEST_POINTS)
    information = positive(peak.shape.information, 1)

    def scattered(centres: Floats, bends: Floats) -> Floats:
        """Resamples of few clusters, or against a bound, do not spread in every direction."""
        jitter = np.linalg.solve(np.linalg.cholesky(bends).mT, rng.normal(size=(count, size, 1)))
        return np.clip(centres + jitter[..., 0] / 2, space.lower, space.upper)

    def through(points: Floats, exact: Floats) -> Surrogate:
        exact = exact - exact[0]
        polynomial = Polynomial.through(points, exact, degree) if degree else None
        return Surrogate(points, exact, information, polynomial)

    bends = np.tile(information, (count, 1, 1))
    slopes = clusters.resample(count, rng) @ clusters.sums(peak.shape.scores).T
    steps, _ = newton_step(slopes, bends, space.lower - peak.point, space.upper - peak.point)
    points = np.vstack([peak.point, scattered(peak.point + WIDENING * steps, bends)])
    exact = peak.surface.evaluate(points, clusters.sums)
    surrogate = through(points, exact)
    if not degree:
        return surrogate
    tops = surrogate.starts(1 + WIDENING * (clusters.resample(count, rng) - 1))
    some = rng.permutation(np.flatnonzero(tops.likely))[:count]
    more = scattered(tops.points[some], tops.bends[some])
    surrogate = through(
        np.vstack([points, more]), np.vstack([exact, peak.surface.evaluate(more, clusters.sums)])
    )
    exact_enough = surrogate.polynomial and surrogate.polynomial.error < TOLERATED
    return surrogate if exact_enough else replace(surrogate, polynomial=None)
