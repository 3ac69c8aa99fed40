"""What a seat knows when it moves. It depends on no parameter, so a fit works it out once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bots.attractions import Attractions
from bots.models.self_tuning_ewa import concentration, smoothed
from games.arrays import Bools, Floats, Ints, one_hot
from games.kinds import TrustDesign
from games.trust import NORMAL, REFUSED, REPAY


class View(NamedTuple):
    """What some seats know in the same period of a sequence. The last axis runs over the seats."""

    outcomes: Ints  # of this sequence so far, [period, seat]: REPAY, DEFAULT or REFUSED
    loans: Ints  # made in the earlier sequences, [period, seat]
    repaid: Ints  # how many of those were repaid
    honest: Bools  # a borrower's own type now; False in a lender's view
    habit: Floats  # a borrower's own attractions, [action, seat]; zero in a lender's view

    @property
    def seats(self) -> int:
        return len(self.honest)

    def of(self, seats: Ints | slice) -> "View":
        return View._make(known[..., seats] for known in self)


def join(views: Sequence[View]) -> View:
    return View(*(np.concatenate(known, axis=-1) for known in zip(*views, strict=True)))


class Memory:
    """The public history of some groups, and what each of some borrowers has learned alone."""

    def __init__(self, design: TrustDesign, groups: int, borrowers: int = 0) -> None:
        self._payoffs = design.borrower_payoffs[NORMAL, :, None]
        self._period = 0
        self._outcomes = np.empty((design.periods, groups), np.int8)
        self._loans, self._repaid = np.zeros((2, design.periods, groups), np.int16)
        self._habits, self._answers = np.zeros((2, 2, borrowers))
        self._experience = np.ones(borrowers)

    def watch(self, outcomes: Ints) -> None:
        """End a period, with each group's outcome."""
        self._outcomes[self._period] = outcomes
        self._period = (self._period + 1) % len(self._outcomes)
        if self._period == 0:
            self._loans += self._outcomes != REFUSED
            self._repaid += self._outcomes == REPAY

    def practise(self, borrowers: Ints, answers: Ints, honest: Bools) -> None:
        """Self-tuning EWA over the loans that a borrower gets as a normal type, never surprised."""
        borrowers, chosen = borrowers[~honest], one_hot(answers[~honest], 2)
        self._answers[:, borrowers] += chosen
        counts = self._answers[:, borrowers]
        loans = counts.sum(axis=0)
        phi, kappa = smoothed(1.0, loans), smoothed(concentration(counts, loans), loans)
        old = Attractions(np.zeros(2), 0.0, self._habits[:, borrowers], self._experience[borrowers])
        new = old.updated(self._payoffs, chosen, 1.0, phi, phi, kappa)
        self._habits[:, borrowers], self._experience[borrowers] = new.learned, new.experience

    def lender_view(self, groups: Ints) -> View:
        public = self._outcomes[: self._period], self._loans, self._repaid
        nothing = np.zeros(len(groups), bool), np.zeros((2, len(groups)))
        outcomes, loans, repaid = (known[:, groups] for known in public)
        return View(outcomes, loans, repaid, *nothing)

    def borrower_view(self, groups: Ints, borrowers: Ints, honest: Bools) -> View:
        return self.lender_view(groups)._replace(honest=honest, habit=self._habits[:, borrowers])
