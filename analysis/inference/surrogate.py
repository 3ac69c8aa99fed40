"""A polynomial that stands in for each cluster's log-likelihood near the estimate.

A resample's log-likelihood is a weighted sum of the clusters', so one set of exact evaluations
serves every resample: the polynomials' top is a start that leaves one Newton step to take.
"""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from analysis.estimation import Peak
from analysis.inference.clusters import Clusters
from analysis.search.climbing import climb, newton_step, positive
from games.arrays import Floats, Ints

DEGREES = (6, 5, 4, 3)
MAX_TERMS = 250
POINTS_PER_TERM = 4
WIDENING = 1.3  # the points reach a little beyond the resamples' estimates
TOLERATED = 0.02  # of log-likelihood, as the polynomials' error
STEP = 1e-4


def newton_starts(peak: Peak, clusters: Clusters, weights: Floats) -> tuple[Floats, Floats]:
    """One Newton step from the estimate toward each resample's, and the curvature that it used."""
    space, count = peak.surface.space, len(weights)
    bends = np.tile(positive(peak.shape.information, 1), (count, 1, 1))
    slopes = weights @ clusters.sums(peak.shape.scores).T
    steps, _ = newton_step(slopes, bends, space.lower - peak.point, space.upper - peak.point)
    return peak.point + steps, bends


@dataclass(frozen=True, eq=False)
class Surrogate:
    centre: Floats
    whitening: Floats
    degree: int
    lower: Floats  # the box of the points to which it was fitted
    upper: Floats
    coefficients: Floats  # [term, cluster]

    def improve(self, weights: Floats, points: Floats, bends: Floats) -> tuple[Floats, Floats]:
        """Each resample's top, and the curvature there."""
        own = weights @ self.coefficients.T

        def terms(problems: Ints, at: Floats) -> Floats:
            basis = _monomials((at - self.centre) @ self.whitening, self.degree)
            return basis @ own[problems, :, None]

        tops = climb(terms, points, self.lower, self.upper, bends, tolerance=1e-6).points
        size = len(self.centre)
        axes = STEP * np.eye(size + 1, size, -1)
        around = tops[:, None] + (axes + axes[:, None]).reshape(-1, size)
        heights = terms(np.arange(len(tops)), around).reshape(-1, size + 1, size + 1)
        slopes = heights[:, 1:] - heights[:, :1]
        return tops, positive((slopes[..., :1] - slopes[..., 1:]) / STEP**2, 1)


def fit_surrogate(
    peak: Peak, clusters: Clusters, resamples: int, rng: np.random.Generator
) -> Surrogate | None:
    """None if it would cost more than it saves, or if the likelihood is too rough for it."""
    space, size = peak.surface.space, len(peak.point)
    affordable = min(MAX_TERMS, resamples * size / (2 * POINTS_PER_TERM))
    degree = next((d for d in DEGREES if math.comb(size + d, d) <= affordable), None)
    if degree is None:
        return None
    terms = math.comb(size + degree, degree)
    guesses, bends = newton_starts(peak, clusters, clusters.resample(POINTS_PER_TERM * terms, rng))
    # Resamples of few clusters, or against a bound, do not spread in every direction.
    jitter = rng.normal(size=guesses.shape) @ np.linalg.inv(np.linalg.cholesky(bends[0])) / 2
    points = np.clip(
        peak.point + WIDENING * (guesses - peak.point) + jitter, space.lower, space.upper
    )
    centre = points.mean(axis=0)
    spread = positive(np.atleast_2d(np.cov(points.T)), 1e-12)
    whitening = np.linalg.inv(np.linalg.cholesky(spread)).T / 3
    basis = _monomials((points - centre) @ whitening, degree)
    exact = peak.surface.evaluate(points, clusters.sums)
    coefficients = np.linalg.lstsq(basis, exact)[0]
    if (basis @ coefficients - exact).sum(axis=1).std() > TOLERATED:
        return None
    return Surrogate(
        centre, whitening, degree, points.min(axis=0), points.max(axis=0), coefficients
    )


def _monomials(points: Floats, degree: int) -> Floats:
    """Every product of up to `degree` coordinates: [..., coordinate] to [..., term]."""
    columns = np.ascontiguousarray(np.moveaxis(points, -1, 0))
    products = np.ones((math.comb(len(columns) + degree, degree), *points.shape[:-1]))
    places: dict[tuple[int, ...], int] = {(): 0}
    for order in range(1, degree + 1):
        for factors in combinations_with_replacement(range(len(columns)), order):
            places[factors] = place = len(places)
            np.multiply(products[places[factors[:-1]]], columns[factors[-1]], out=products[place])
    return np.moveaxis(products, 0, -1)
