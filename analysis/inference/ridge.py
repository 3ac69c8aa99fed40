"""The ridge of a likelihood: its best points along the coordinate that the data pin down least.

If a resample has a second top, this is where it lies.
"""

from typing import NamedTuple

import numpy as np

from analysis.estimation import Peak
from analysis.inference.clusters import Clusters
from analysis.search.climbing import climb, positive, shortened
from analysis.search.space import Space
from games.arrays import Bools, Floats

STATIONS = 16
REACH = 8  # standard errors
FARTHEST = 1.5  # in coordinates
DEEPEST = 6.0  # the fall in log-likelihood that a resample could still make up
NEAR = 0.05  # closer to a top than this, any fall is slight
NOISE = 1e-6


class Ridge(NamedTuple):
    space: Space
    axis: int
    stations: Floats  # [station, coordinate], in order along the axis
    pulls: Floats  # each cluster's part in a Newton step across it, [station, coordinate, cluster]

    def crests(self, weights: Floats) -> Floats:
        """Roughly each resample's own ridge, [resample, station, coordinate]."""
        steps = shortened(np.tensordot(weights, self.pulls, (1, 2)))
        return np.clip(self.stations + steps, self.space.lower, self.space.upper)

    def other_hills(self, tops: Floats, falls: Floats, tie: float) -> Bools:
        """The stations that stand above their neighbours, or within `tie` of the top. `falls` is
        [top, station], and each top counts as a neighbour where it lies."""
        places, own = self.stations[:, self.axis], tops[:, [self.axis]]
        ahead = np.arange(len(places)) - np.searchsorted(places, own)
        around = np.pad(falls, ((0, 0), (1, 1)), constant_values=np.inf)
        before = np.where(ahead == 0, 0, around[:, :-2])
        after = np.where(ahead == -1, 0, around[:, 2:])
        level = tie * np.minimum(((places - own) / NEAR) ** 2, 1)
        return falls < np.maximum(np.minimum(before, after), level) - NOISE


def across(space: Space, axis: int, points: Floats) -> tuple[Floats, Floats]:
    """The bounds that hold each point's place on an axis."""
    held = np.arange(len(space.names)) == axis
    return np.where(held, points, space.lower), np.where(held, points, space.upper)


def find_ridge(peak: Peak, clusters: Clusters) -> Ridge:
    surface, space = peak.surface, peak.surface.space
    information = positive(peak.shape.information, 1)
    covariance = np.linalg.inv(information)
    errors = np.sqrt(np.diag(covariance))
    axis = int((errors / np.minimum(space.upper - space.lower, 2 * FARTHEST)).argmax())
    reach = min(REACH * errors[axis], FARTHEST)
    room = space.lower[axis] - peak.point[axis], space.upper[axis] - peak.point[axis]
    # Closer toward the ends: a ridge can be level at a bound, with a low hill just inside it.
    shares = (1 - np.cos(np.linspace(0.15, 0.85, STATIONS) * np.pi)) / 2
    distances = np.interp(shares, shares[[0, -1]], np.clip([-reach, reach], *room))
    line = peak.point + np.outer(distances, covariance[axis] / covariance[axis, axis])
    line = np.clip(line, space.lower, space.upper)
    crest = climb(
        lambda _, at: surface.total(at)[..., None],
        line,
        *across(space, axis, line),
        np.tile(information, (STATIONS, 1, 1)),
        tolerance=0.01,
    )
    stations = crest.points[crest.heights > crest.heights.max() - DEEPEST]
    pulls = np.zeros((*stations.shape, len(clusters)))
    for pull, shape in zip(pulls, map(surface.shape, stations), strict=True):
        free = ~shape.pressing & (np.arange(len(pull)) != axis)
        bends = positive(shape.information[free][:, free], 1)
        pull[free] = np.linalg.solve(bends, clusters.sums(shape.scores)[free])
    return Ridge(space, axis, stations, pulls)
