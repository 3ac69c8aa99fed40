"""Profile-likelihood intervals, which stay right near a bound, where estimate ± t se does not."""

from typing import NamedTuple

import numpy as np

from analysis.estimation import Peak
from analysis.search.climbing import climb, positive
from games.arrays import Floats, Ints

CLOSE = 0.005  # of the critical value
STOPPED = 0.01
ROUNDS = 30
STEEPEST = 3.0  # a larger root, as on a bound where a choice is impossible, is no guide
PULL = 1e5  # holds a value whose coordinate is only a share of its ceiling


class Profiles(NamedTuple):
    ends: Floats  # [parameter, 2]; a bound where the likelihood never falls far enough
    best_point: Floats  # the highest point met, which should be the peak
    best_height: float


def profile(
    peak: Peak, which: Ints, drops: Floats, guesses: Floats, on_flat: bool, stop_above: float
) -> Profiles:
    """Where the log-likelihood, maximised over the rest, has fallen by `drops`.

    Both ends of every interval are sought at once, first at a distance of `guesses`. The square
    root of the fall is nearly linear in the distance, so a few secant steps find them.

    A peak `on_flat` is one of many, and may have a sensitivity so high that each step from it meets
    a cliff. A value is then ruled out only if a climb from the defaults fails too.

    The ends are unfinished if a point reaches `stop_above`, for the caller to climb on from.
    """
    space = peak.surface.space
    which, drops, sides = (
        np.repeat(which, 2),
        np.repeat(drops, 2),
        np.resize([-1, 1], 2 * len(which)),
    )
    origin = space.plain(space.natural(peak.point))[which]
    room = np.where(sides > 0, space.top[which] - origin, origin - space.lower[which])
    distance = np.minimum(np.clip(np.repeat(guesses, 2), 1e-3, 0.5), room)
    # The last distances found inside and outside the interval, with their roots.
    inside, outside = np.zeros((2, len(which))), np.full((2, len(which)), np.nan)
    was_within = np.ones(len(which), bool)
    points = np.tile(peak.point, (len(which), 1))
    best_point, best_height = peak.point, peak.loglik
    defaults = space.point({p.name: p.default for p in space.parameters})
    live = np.flatnonzero(room > 1e-9)
    for _ in range(ROUNDS):
        if not len(live) or best_height >= stop_above:
            break
        targets = (origin + sides * distance)[live]
        found, heights = _best_at(peak, points[live], which[live], targets)
        if on_flat and len(short := np.flatnonzero(heights < peak.loglik - drops[live])):
            starts = np.tile(defaults, (len(short), 1))
            others, reached = _best_at(peak, starts, which[live[short]], targets[short])
            better = reached > heights[short]
            found[short[better]], heights[short[better]] = others[better], reached[better]
        if heights.max() > best_height:
            best_point, best_height = found[heights.argmax()], float(heights.max())
        # Where a ceiling stops the pull, the interval ends at the value that was reached.
        reached = space.plain(space.natural(found))[np.arange(len(live)), which[live]]
        stopped = space.capped[which[live]] & (reached < targets - STOPPED)
        distance[live[stopped]] = np.abs(reached - origin[live])[stopped]
        roots = np.sqrt(np.clip((peak.loglik - heights) / drops[live], 0, STEEPEST**2))
        within = roots < 1
        points[live[within]] = found[within]
        # Steps that keep to one side would creep, so the other end counts for half (Illinois).
        again = within == was_within[live]
        for kept, stale in ((outside, live[again & within]), (inside, live[again & ~within])):
            kept[1, stale] = (1 + kept[1, stale]) / 2
        was_within[live] = within
        inside[:, live[within]] = distance[live[within]], roots[within]
        outside[:, live[~within]] = distance[live[~within]], roots[~within]
        live = live[
            ~(stopped & within) & (np.abs(roots - 1) > CLOSE) & (inside[0, live] < room[live])
        ]
        (near, low), (far, high) = inside[:, live], outside[:, live]
        between = near + (far - near) * np.clip((1 - low) / (high - low), 0.05, 0.95)
        beyond = np.minimum(near / np.maximum(low, 0.25), room[live])
        distance[live] = np.where(np.isnan(far), beyond, between)
    ends = space.scales[which] * np.sinh(origin + sides * distance)
    open_ended = (distance >= room) & np.isnan(outside[0])
    ends = np.where(open_ended, space.bounds[(sides > 0) * 1, which], ends)
    return Profiles(ends.reshape(-1, 2), best_point, best_height)


def _best_at(peak: Peak, points: Floats, which: Ints, targets: Floats) -> tuple[Floats, Floats]:
    """The best points, and their heights, at which one parameter each has a given value."""
    surface, space = peak.surface, peak.surface.space
    own = np.eye(len(peak.point), dtype=bool)[which]
    pinned, pulled = own & ~space.capped, own & space.capped
    lower = np.where(pinned, targets[:, None], space.lower)
    upper = np.where(pinned, targets[:, None], space.upper)

    def terms(problems: Ints, at: Floats) -> Floats:
        misses = space.plain(space.natural(at)) - targets[problems, None, None]
        penalty = PULL / 2 * ((misses * pulled[problems, None]) ** 2).sum(axis=2)
        # The slope along a pinned coordinate is of no use, so it is given as 0 and costs nothing.
        needed = ~((at != at[:, :1]) & pinned[problems, None]).any(axis=2)
        heights = np.zeros(needed.shape)
        heights[needed] = surface.total(at[needed])
        return (np.where(needed, heights, heights[:, :1]) - penalty)[..., None]

    rates = space.jacobian(peak.point) / np.hypot(space.scales, space.natural(peak.point))[:, None]
    stiff = pulled @ rates
    bends = positive(peak.shape.information, 1) + PULL * stiff[:, None] * stiff[..., None]
    summit = climb(terms, points, lower, upper, bends, tolerance=1e-4)
    return summit.points, surface.total(summit.points) if pulled.any() else summit.heights
