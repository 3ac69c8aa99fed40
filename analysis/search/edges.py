"""Kinks and jumps in a likelihood, at which slopes and curvature mislead."""

from typing import NamedTuple

import numpy as np

from analysis.search.surface import CURVATURE_STEP, Surface
from games.arrays import Floats

OFFSETS = np.linspace(-2, 2, 9) * CURVATURE_STEP  # far enough to meet whatever spoils the curvature
NOISE = 1e-5  # of log-likelihood
FIRST_REACH, LAST_REACH = 0.1, 1e-4  # of the simplex, in coordinates
CLOSE = 0.01  # of log-likelihood
EVALUATIONS = 300


class Edge(NamedTuple):
    rough: bool  # a kink or a jump
    jump: bool


def edge_at(surface: Surface, point: Floats) -> Edge:
    """Look along each axis that has room. Second differences are alike where all is smooth.

    At a kink one of them stands out, and at a jump two do, in opposite directions.
    """
    space = surface.space
    inside = np.minimum(point - space.lower, space.upper - point) > 2 * OFFSETS[-1]
    if not inside.any():
        return Edge(False, False)
    heights = surface.total(point + np.multiply.outer(OFFSETS, np.eye(len(point))[inside]))
    bends = np.diff(heights, 2, axis=0)
    usual = np.median(bends, axis=0)
    spikes = np.array([bends.max(axis=0) - usual, usual - bends.min(axis=0)])
    rough = spikes.max(axis=0) > NOISE + 2 * np.abs(usual)
    jump = rough & (spikes.min(axis=0) > spikes.max(axis=0) / 2)
    return Edge(bool(rough.any()), bool(jump.any()))


def along_edge(surface: Surface, point: Floats, height: float) -> tuple[Floats, float]:
    """A better point and its height, by Nelder-Mead, which needs no slopes.

    An edge flattens the simplex, so the search starts afresh for as long as that gains.
    """
    from scipy.optimize import Bounds, minimize  # slow to import, and seldom needed

    space, left, gained = surface.space, EVALUATIONS, np.inf
    while left > len(point) and gained > CLOSE:
        moves = np.multiply.outer([FIRST_REACH, -FIRST_REACH], np.eye(len(point)))
        sides = np.clip(point + moves, space.lower, space.upper)
        heights = np.where((sides == point).all(axis=2), -np.inf, surface.total(sides))
        corners = sides[heights.argmax(axis=0), np.arange(len(point))]
        # A simplex whose best corner is on the edge would only shrink to it, so stand back.
        simplex = np.vstack([(2 * point + corners.mean(axis=0)) / 3, corners])
        limits = {"maxfev": left, "xatol": LAST_REACH, "fatol": CLOSE}
        found = minimize(
            lambda at: -surface.total(at[None])[0],
            point,
            method="Nelder-Mead",
            bounds=Bounds(space.lower, space.upper),
            options={"initial_simplex": simplex, **limits},
        )
        left, gained = left - found.nfev - heights.size, -found.fun - height
        if gained > 0:
            point, height = found.x, -float(found.fun)
    return point, height
