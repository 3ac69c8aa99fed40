"""Two-action games in which the number who pick each side sets the payoff: entry and pot games."""

from dataclasses import dataclass

import numpy as np

from games.arrays import Floats, Ints, along_first
from games.stage import TableStage


@dataclass(frozen=True, eq=False, kw_only=True)
class Crowd(TableStage):
    """A column of the table is the number of others who chose the second action."""

    labels: tuple[str, str]
    payoffs: Floats
    support: int = 1

    @property
    def window(self) -> int:
        return self.support

    def actions(self, role: str) -> tuple[str, ...]:
        return self.labels

    def columns(self, role: str) -> tuple[str, ...]:
        return tuple(map(str, range(self.group_size)))

    def table(self, role: str) -> Floats:
        return self.payoffs

    def signals(self, moves: Floats, partners: Ints) -> Floats:
        return (moves.sum(axis=1, keepdims=True) - moves)[None]

    def seen(self, role: str, signals: Floats) -> Floats:
        share = signals[0] / (self.group_size - 1)
        return np.nan_to_num(np.stack([1 - share, share]))

    def column_odds(self, belief: Floats) -> Floats:
        from scipy.special import bdtr

        counts = along_first(np.arange(self.group_size), belief)
        at_most = bdtr(counts, self.group_size - 1, np.clip(belief[1], 0, 1))
        return np.diff(at_most, axis=0, prepend=0)
