"""The design of the borrower-lender game (Camerer and Weigelt 1988)."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from games.arrays import Floats
from games.design import MAX_PERIODS, Amount, Design, Seconds
from games.draws import Draws
from games.errors import InputError
from games.exact import Exact, plain
from games.trust import ACTIONS, TrustPlay

MAX_SEQUENCE_LENGTH = 12  # look-ahead doubles with each period


class TrustDesign(Design):
    """In each sequence one borrower meets lenders in turn. Lenders hold the first seats."""

    agent_model: str = "teaching"
    sequences: int = Field(80, ge=1, le=MAX_PERIODS)
    periods: int = Field(8, ge=1, le=MAX_SEQUENCE_LENGTH)
    group_size: int = Field(11, ge=3, le=1000)
    borrowers: int = Field(3, ge=2)  # so that nobody plays two sequences in a row
    honest_share: Amount = Fraction(1, 3)
    redraw_type: bool = False  # a fresh type in each period

    no_loan: Exact = Fraction(10)
    lender_repaid: Exact = Fraction(40)
    lender_default: Exact = Fraction(-100)
    borrower_repay: Exact = Fraction(60)
    normal_default: Exact = Fraction(150)
    honest_default: Exact = Fraction(0)

    borrower_point_value: Amount = Fraction(1, 1000)
    decision_seconds: Seconds = Field(20, gt=0)
    warning_seconds: Seconds = 5

    def check(self) -> None:
        if self.honest_share > 1:
            raise ValueError("honest_share: is a probability, so must be from 0 to 1")
        if self.lenders < 1:
            raise ValueError(f"borrowers: a group of {self.group_size} then has no lender")
        if self.flexible_size:
            raise ValueError("flexible_size: the trust game needs a set group size")

    @property
    def lenders(self) -> int:
        return self.group_size - self.borrowers

    # Not cached: pydantic compares cached values too, and arrays would make `==` fail.
    @property
    def lender_payoffs(self) -> Floats:
        """A loan's payoff to the lender: [repay, default]."""
        return np.array([self.lender_repaid, self.lender_default], dtype=float)

    @property
    def borrower_payoffs(self) -> Floats:
        """A loan's payoff to the borrower: [normal, honest] by [repay, default]."""
        defaults = self.normal_default, self.honest_default
        return np.array([[self.borrower_repay, default] for default in defaults], dtype=float)

    @property
    def roles(self) -> tuple[str, ...]:
        return tuple(ACTIONS)

    @cached_property
    def seat_roles(self) -> tuple[str, ...]:
        return ("lender",) * self.lenders + ("borrower",) * self.borrowers

    @cached_property
    def game_names(self) -> tuple[str, ...]:
        return tuple(map(str, range(1, self.sequences + 1)))

    @property
    def payoff_range(self) -> tuple[float, float]:
        payoffs = [float(self.no_loan), *self.lender_payoffs, *self.borrower_payoffs.flat]
        return float(min(payoffs)), float(max(payoffs))

    @property
    def decisions_per_group(self) -> int:
        return 2 * self.sequences * self.periods

    def money_per_point(self, role: str) -> Fraction:
        if role == "borrower" and self.payment == "points":
            return self.borrower_point_value
        return super().money_per_point(role)

    def actions(self, game: int, role: str) -> tuple[str, ...]:
        return ACTIONS[role]

    def label(self, game: int, role: str, move: float) -> str:
        return ACTIONS[role][int(move)]

    def parse(self, game: int, role: str, label: str) -> float:
        if label not in ACTIONS[role]:
            raise InputError(f"A {role} chooses {' or '.join(ACTIONS[role])}, not '{label}'.")
        return float(ACTIONS[role].index(label))

    def rules(self, game: int, role: str) -> dict[str, Any]:
        return {
            "game": game,
            "periods": self.periods,
            "actions": ACTIONS[role],
            "honest_share": plain(self.honest_share),
            "no_loan": float(self.no_loan),
            "lender_payoffs": self.lender_payoffs.tolist(),
            "borrower_payoffs": self.borrower_payoffs.tolist(),
        }

    def play(self, draws: Draws) -> TrustPlay:
        return TrustPlay(self, draws)
