"""Nash equilibria of two-player games. Both tables have their player's own action down."""

import numpy as np

from games.arrays import Floats

LABELS = ("NE", "L1", "L2")


def pure_equilibria(row_table: Floats, column_table: Floats) -> list[tuple[int, int]]:
    """The (row, column) action pairs at which neither player gains by changing."""
    row_content = row_table >= row_table.max(axis=0)
    column_content = column_table >= column_table.max(axis=0)
    return [(int(row), int(column)) for row, column in np.argwhere(row_content & column_content.T)]


def action_labels(table: Floats) -> tuple[str, ...] | None:
    """Haruvy and Stahl's (2008) label for each action of a symmetric game: NE, L1, L2 or "".

    NE is the one action that is a best response to itself, L1 the best response to uniform play and
    L2 the best response to L1. None unless these are three different actions, free of ties.
    """
    is_best = table >= table.max(axis=0)
    means = table.mean(axis=1)
    first = np.isclose(means, means.max(), rtol=1e-12, atol=0)
    marks = np.stack([is_best.diagonal(), first, is_best[:, first.argmax()]])
    if (marks.sum(axis=1) != 1).any() or marks.sum(axis=0).max() > 1:
        return None
    return tuple(LABELS[mark.argmax()] if mark.any() else "" for mark in marks.T)


def sparsest_equilibrium(row_table: Floats, column_table: Floats) -> tuple[Floats, Floats]:
    """An equilibrium that uses the fewest actions, also in degenerate games.

    The mixed-integer program of Sandholm, Gilpin and Conitzer (2005): an action is either unused
    or has no regret.
    """
    from scipy.linalg import block_diag
    from scipy.optimize import Bounds, LinearConstraint, milp

    rows, columns = row_table.shape
    size = rows + columns
    first, second = (
        (table - table.min()) / (np.ptp(table) or 1) for table in (row_table, column_table)
    )
    payoffs = np.block([[np.zeros((rows, rows)), first], [second, np.zeros((columns, columns))]])
    owner = block_diag(np.ones((rows, 1)), np.ones((columns, 1)))
    eye, zero = np.eye(size), np.zeros((size, size))
    # The variables: each action's probability, whether it is used, and each player's value.
    solution = milp(
        np.r_[np.zeros(size), np.ones(size), 0, 0],
        integrality=np.r_[np.zeros(size), np.ones(size), 0, 0],
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(np.hstack([owner.T, np.zeros((2, size + 2))]), 1, 1),
            LinearConstraint(np.hstack([eye, -eye, np.zeros((size, 2))]), ub=0),
            LinearConstraint(np.hstack([-payoffs, zero, owner]), lb=0),
            LinearConstraint(np.hstack([-payoffs, eye, owner]), ub=1),
        ],
    ).x
    odds = np.where(solution[size : 2 * size] > 0.5, solution[:size], 0)
    return odds[:rows], odds[rows:]


def smallest_support(row_table: Floats, column_table: Floats) -> int:
    if pure_equilibria(row_table, column_table):
        return 1
    return max(
        int(np.count_nonzero(odds)) for odds in sparsest_equilibrium(row_table, column_table)
    )
