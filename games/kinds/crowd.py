"""Designs of market entry and pot games."""

from fractions import Fraction

import numpy as np
from pydantic import Field

from games.crowd import Crowd
from games.design import MAX_GAMES, Amount, SimultaneousDesign
from games.exact import Exact
from games.stage import Stage

MAX_CROWD = 10_000


class EntryDesign(SimultaneousDesign):
    """Staying out pays `outside`; entering pays outside + gain * (capacity - entrants)."""

    group_size: int = Field(20, ge=2, le=MAX_CROWD)
    capacities: tuple[int, ...] = Field(min_length=1, max_length=MAX_GAMES)  # one game each
    outside: Exact = Fraction(1)
    gain: Amount = Fraction(2)

    def check(self) -> None:
        if len(set(self.capacities)) < len(self.capacities) or min(self.capacities) < 0:
            raise ValueError("capacities: must all differ, and none be negative")

    def build_stages(self) -> list[Stage]:
        entrants = np.arange(1, self.group_size + 1)
        return [
            Crowd(
                name=f"capacity {capacity}",
                periods=self.periods,
                group_size=self.group_size,
                labels=("out", "enter"),
                payoffs=float(self.outside) + np.outer([0, float(self.gain)], capacity - entrants),
            )
            for capacity in self.capacities
        ]


class PotDesign(SimultaneousDesign):
    """Two pots, of `small` and `large` points per player, each split among those who pick it."""

    group_size: int = Field(3, ge=2, le=MAX_CROWD)
    small: Amount = Fraction(1)
    large: Amount = Fraction(2)

    def build_stages(self) -> list[Stage]:
        size = self.group_size
        others_at_large = np.arange(size)
        payoffs = [
            float(self.small * size) / (size - others_at_large),
            float(self.large * size) / (others_at_large + 1),
        ]
        return [
            Crowd(
                name="1",
                periods=self.periods,
                group_size=size,
                labels=("small", "large"),
                payoffs=np.array(payoffs),
                support=2,
            )
        ]
