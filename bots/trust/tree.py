"""The agent QRE conditions on the tree of a sequence's histories, and Newton's step for them.

The unknowns are both types' log odds of repaying at every history. A subtree depends on the rest of
the tree only through the belief with which it starts, so the Newton equations are solved level by
level, in time proportional to the number of histories. Arrays are [type, history].
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from games.arrays import Floats, Ints
from games.trust import DEFAULT, HONEST, NORMAL, REFUSED, REPAY

# A change is linear in three causes, kept along a first axis: Newton's correction of the residuals,
# a unit more of the scale on all lambdas, and a unit more of the log odds of honesty.
RESIDUAL, SCALE, BELIEF = 0, 1, 2
EVIDENCE = np.array([[-1.0], [1.0]])  # how each type's likelihood enters the log odds of honesty
ANSWERS = np.array([1.0, 0.0])[:, None, None]  # whether each is to repay
IDENTITY = np.eye(2)[..., None]


def histories_before(period: int) -> int:
    return (3**period - 1) // 2


def history_index(outcomes: Ints) -> Ints:
    """Each history's place in the tree, period after period, from outcomes [period, seat]."""
    return histories_before(len(outcomes)) + 3 ** np.arange(len(outcomes)) @ outcomes


class Newton(NamedTuple):
    correction: Floats  # toward the equilibrium at this scale
    slope: Floats  # of the equilibrium, in the scale
    orientation: int  # the sign of the Jacobian's determinant, which changes where a branch turns
    lending: Floats  # the lenders' log odds of a loan at this point


class Level(NamedTuple):
    """One period of the backward pass."""

    values: Floats  # each type's expected payoff from here on
    value_changes: Floats
    changes: Floats  # of the unknowns
    belief_changes: Floats  # [cause, outcome, history], of the next period's belief
    determinants: Floats
    lending: Floats


@dataclass(frozen=True, eq=False)
class Tree:
    periods: int
    prior: float  # the log odds that the borrower is honest
    loan_gains: Floats  # a lender's, over no loan: [repay, default]
    payoffs: Floats  # a borrower's, [type, outcome]
    lambda_lender: float
    lambda_borrower: Floats  # [type]

    @property
    def sizes(self) -> list[int]:
        """The unknowns of each type, by period. The last answer is the same after any history."""
        return [3**period for period in range(self.periods - 1)] + [1]

    def newton(self, unknowns: Floats, scale: float, cautious: bool = False) -> Newton:
        """The step at `scale` times the lambdas. A cautious one is damped at each history."""
        ends = accumulate(self.sizes, initial=0)
        repaying = [unknowns[:, start:end] for start, end in pairwise(ends)]
        beliefs = [np.array([self.prior])]
        for log_odds in repaying[:-1]:  # Bayes' rule
            log_repay = -np.logaddexp(0, -log_odds)
            repaid = beliefs[-1] + log_repay[HONEST] - log_repay[NORMAL]
            defaulted = repaid - log_odds[HONEST] + log_odds[NORMAL]
            beliefs.append(np.concatenate([repaid, defaulted, beliefs[-1]]))

        levels: list[Level] = []
        values, value_changes = np.zeros((2, 3)), np.zeros((3, 2, 3))
        for log_odds, belief in zip(repaying[::-1], beliefs[::-1], strict=True):
            later = values.reshape(2, 3, -1), value_changes.reshape(3, 2, 3, -1)
            levels.append(self._level(log_odds, expit(belief), scale, cautious, *later))
            values, value_changes = levels[-1][:2]
        levels.reverse()

        moved, steps = np.zeros((2, 1)), []
        for level in levels[:-1]:
            steps.append(level.changes[:BELIEF] + level.changes[BELIEF] * moved[:, None])
            passed_on = (
                level.belief_changes[BELIEF] * moved[:, None] + level.belief_changes[:BELIEF]
            )
            moved = np.concatenate([passed_on + moved[:, None], moved[:, None]], 1).reshape(2, -1)
        correction, slope = np.concatenate([*steps, levels[-1].changes[:BELIEF]], axis=2)
        turns = sum(np.count_nonzero(level.determinants < 0) for level in levels)
        lending = np.concatenate([level.lending for level in levels])
        return Newton(correction, slope, (-1) ** int(turns), lending)

    def _level(
        self,
        log_odds: Floats,
        honesty: Floats,
        scale: float,
        cautious: bool,
        later: Floats,
        later_changes: Floats,
    ) -> Level:
        """`later` is [type, outcome, history]: the value of the periods after this one."""
        worth = self.payoffs[..., None] + later
        advantage = worth[:, REPAY] - worth[:, DEFAULT]
        repay = expit(log_odds)
        sensitivity = self.lambda_borrower[:, None]

        # The borrower: log odds = lambda * advantage. Either type's odds move the beliefs after an
        # answer, and so both types' advantages: a 2 x 2 system at each history.
        pulls = EVIDENCE * (ANSWERS - repay)  # [answer, type, history]
        by_belief = later_changes[BELIEF]
        feedback = (
            by_belief[:, None, REPAY] * pulls[REPAY] - by_belief[:, None, DEFAULT] * pulls[DEFAULT]
        )
        jacobian = IDENTITY - scale * sensitivity[..., None] * feedback
        direct = scale * sensitivity * (later_changes[:, :, REPAY] - later_changes[:, :, DEFAULT])
        direct[RESIDUAL] += scale * sensitivity * advantage - log_odds
        direct[SCALE] += sensitivity * advantage
        if cautious:
            jacobian += IDENTITY * _damping(jacobian, direct[RESIDUAL])
        (a, b), (c, d) = jacobian
        determinants = a * d - b * c
        inverse = np.array([[d, -c], [-b, a]]) / determinants
        changes = direct[:, :1] * inverse[0] + direct[:, 1:] * inverse[1]
        belief_changes = changes[:, :1] * pulls[:, NORMAL] + changes[:, 1:] * pulls[:, HONEST]
        repay_changes = repay * (1 - repay) * changes

        # The lender responds to the chance of repayment.
        stake = self.loan_gains[REPAY] - self.loan_gains[DEFAULT]
        gap = repay[HONEST] - repay[NORMAL]
        gain = self.loan_gains[DEFAULT] + stake * (repay[NORMAL] + honesty * gap)
        lending = scale * self.lambda_lender * gain
        loan = expit(lending)
        lending_changes = (
            repay_changes[:, NORMAL] * (1 - honesty) + repay_changes[:, HONEST] * honesty
        )
        lending_changes[BELIEF] += honesty * (1 - honesty) * gap
        lending_changes *= scale * stake
        lending_changes[SCALE] += gain
        loan_changes = self.lambda_lender * loan * (1 - loan) * lending_changes

        # Each type's value: that of no loan, plus the chance of a loan times what a loan adds.
        after = later_changes[:, :, :REFUSED] + by_belief[:, :REFUSED] * belief_changes[:, None]
        added = worth[:, DEFAULT] + repay * advantage - worth[:, REFUSED]
        added_changes = (
            repay * after[:, :, REPAY]
            + (1 - repay) * after[:, :, DEFAULT]
            + repay_changes * advantage
            - later_changes[:, :, REFUSED]
        )
        values = worth[:, REFUSED] + loan * added
        value_changes = (
            later_changes[:, :, REFUSED] + loan * added_changes + loan_changes[:, None] * added
        )
        return Level(values, value_changes, changes, belief_changes, determinants, lending)


def _damping(jacobian: Floats, residuals: Floats) -> Floats:
    """What to add to a diagonal so that the step is short, and leads away from unstable points."""
    (a, b), (c, d) = jacobian
    least_eigenvalue = (a + d) / 2 - np.sqrt(np.maximum((a - d) ** 2 / 4 + b * c, 0))
    wanted = np.maximum(np.abs(least_eigenvalue), np.abs(residuals).max(axis=0))
    return wanted - least_eigenvalue
