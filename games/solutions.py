"""The Nash equilibria of any simultaneous game, as far as they can be listed."""

from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from games.arrays import Floats
from games.beauty import Beauty
from games.crowd import Crowd
from games.equilibria import TIE, extreme_equilibria, pivoted_equilibria, pure_equilibria
from games.matrix import Matrix, MeanMatrix
from games.stage import Stage

MAX_PURE = 1000
MAX_MIXED_ACTIONS = 30  # a group game's pairs of actions are searched up to this many
GRID = np.linspace(0, 1, 202)  # shares at which to look for a change of sign


class Equilibria(NamedTuple):
    """A profile has one mixture, which all play, or one for each of the two players."""

    profiles: list[tuple[Floats, ...]]
    scope: str  # which equilibria were looked for


@lru_cache(maxsize=16)
def equilibria(stage: Stage) -> Equilibria:
    """Symmetric equilibria first, then by the number of actions used and the actions' order."""
    if isinstance(stage, Matrix):
        profiles, scope = _of_pairs(stage)
    elif isinstance(stage, Beauty):
        profiles, scope = _common_numbers(stage), "those in which all choose one whole number"
    else:
        profiles, scope = _of_group(stage)

    def order(profile: tuple[Floats, ...]) -> tuple[int, int, list[list[int]]]:
        supports = [np.flatnonzero(odds).tolist() for odds in profile]
        return len(profile), sum(map(len, supports)), supports

    return Equilibria(sorted(profiles, key=order), scope)


def _of_pairs(stage: Matrix) -> Equilibria:
    tables = stage.table(stage.roles[0]), stage.table(stage.roles[-1])
    is_pooled = isinstance(stage, MeanMatrix) and len(stage.roles) == 1
    ones = "symmetric ones" if is_pooled else "ones"
    pairs, scope = extreme_equilibria(*tables), f"all extreme {ones}"
    if pairs is None:
        pure, (rows, columns) = pure_equilibria(*tables), (np.eye(len(table)) for table in tables)
        scope = f"{'some' if len(pure) > MAX_PURE else 'all'} pure {ones}, and any mixed found"
        pairs = [(rows[i], columns[j]) for i, j in pure[:MAX_PURE]]
        pivoted = {np.concatenate(p).round(8).tobytes(): p for p in pivoted_equilibria(*tables)}
        pairs += [(x, y) for x, y in pivoted.values() if min(x.max(), y.max()) < 1]
    if len(stage.roles) == 2:
        return Equilibria(list(pairs), scope)
    profiles: list[tuple[Floats, ...]] = [(x,) for x, y in pairs if np.allclose(x, y)]
    if not is_pooled:  # a pair and its mirror image are one equilibrium
        profiles += [(x, y) for x, y in pairs if x.round(8).tolist() > y.round(8).tolist()]
    return Equilibria(profiles, scope)


def _of_group(stage: Stage) -> Equilibria:
    """Symmetric equilibria on one action or two, each player weighing its own pull."""
    from scipy.optimize import brentq

    pure = np.eye(len(stage.actions("")))
    tie = TIE * np.ptp(stage.payoff_range(""))

    def mixed(share: float | Floats, pair: tuple[int, int]) -> Floats:
        return pure[:, pair] @ np.array([1 - share, share])

    def lead(share: float | Floats, pair: tuple[int, int]) -> Floats:
        payoffs = stage.expected_payoffs("", mixed(share, pair))
        return payoffs[pair[1]] - payoffs[pair[0]]

    candidates, searched = list(pure), len(pure) <= MAX_MIXED_ACTIONS
    for pair in combinations(range(len(pure)), 2) if searched else ():
        leads = lead(GRID, pair)
        shares, signs = GRID[np.abs(leads) > tie], leads[np.abs(leads) > tie] > 0
        for step in np.flatnonzero(np.diff(signs)):
            candidates.append(mixed(brentq(lead, *shares[step : step + 2], args=(pair,)), pair))
    odds = np.transpose(candidates)
    payoffs = stage.expected_payoffs("", odds)
    content = ((odds == 0) | (payoffs >= payoffs.max(axis=0) - tie)).all(axis=0)
    scope = "the symmetric ones on one action or two" if searched else "the symmetric pure ones"
    return Equilibria([(own,) for own in odds.T[content]], scope)


def _common_numbers(stage: Beauty) -> list[tuple[Floats, ...]]:
    """All choose x unless someone wins alone by moving d, which is when the target that results
    lies past the midpoint. That is linear in d, so the shortest and the longest move decide."""
    tick, p = Fraction(1, 10**stage.decimals), stage.p
    pure, pull = np.eye(len(stage.numbers)), p / stage.group_size

    def is_stable(x: int) -> bool:
        moves = -tick, tick, stage.low - x, stage.high - x
        allowed = (d for d in moves if stage.low <= x + d <= stage.high)
        return not any(d * (2 * (p * x + pull * d) - 2 * x - d) > 0 for d in allowed)

    return [(pure[x - stage.low],) for x in range(stage.low, stage.high + 1) if is_stable(x)]


def stable_splits(stage: Crowd) -> list[int]:
    """The numbers choosing the second action at which nobody gains by changing sides."""
    gains = stage.payoffs[1] - stage.payoffs[0]  # by the number of others on the second side
    tie = TIE * np.ptp(stage.payoffs)
    return np.flatnonzero(np.r_[True, gains >= -tie] & np.r_[gains <= tie, True]).tolist()
