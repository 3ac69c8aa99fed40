"""Trust-game decisions, each with what its subject knew, and a model's probabilities for them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from analysis.panel import SUBJECT, Forecast, earlier_sums, number_subjects, select
from bots.logit import log_logit, log_sum_exp, of_choices
from bots.model import Model, Values
from bots.trust.memory import Memory, View, join
from bots.trust.model import TrustModel
from games.arrays import Bools, Floats, Ints, nearest_action
from games.errors import InputError
from games.kinds import TrustDesign
from games.trust import LOAN, TYPES, outcomes_of

BLOCK_DECISIONS = 4096
BLOCK_VECTORS = 128


class Block(NamedTuple):
    """Some choices of one role in the same period of their sequences."""

    role: str
    rows: Ints
    view: View


class TrustPanel:
    def __init__(self, design: TrustDesign, decisions: pd.DataFrame) -> None:
        self.design = design
        self.subjects, self.subject_of_row = number_subjects(decisions)
        self._scored = decisions["scored"].to_numpy()
        self._choices = nearest_action(decisions["move"].to_numpy())
        self._games = decisions["game_index"].to_numpy()
        self._periods = decisions["period"].to_numpy()
        self._lends = (decisions["role"] == "lender").to_numpy()
        self._made = list(self._replay(decisions))

    def _replay(self, decisions: pd.DataFrame) -> Iterator[Block]:
        """Go through the sessions as an agent would, and keep what was known at each choice."""
        groups = decisions.groupby(SUBJECT[:2], observed=True).ngroup().to_numpy()
        sequences = np.unique(self._games, return_inverse=True)[1]
        rows = np.full((2, sequences.max() + 1, self.design.periods, groups.max() + 1), -1)
        rows[1 - self._lends, sequences, self._periods - 1, groups] = np.arange(len(decisions))
        moves = np.where(rows < 0, np.nan, decisions["move"].to_numpy()[rows])
        _check_history(decisions, rows, moves)
        honest = (decisions["type"] == "honest").to_numpy(bool, na_value=False)

        memory = Memory(self.design, rows.shape[-1], len(self.subjects))
        seen: dict[tuple[str, int], list[tuple[Ints, View]]] = {}
        for sequence, period in np.ndindex(rows.shape[1:3]):
            offered, answered = map(np.flatnonzero, ~np.isnan(moves[:, sequence, period]))
            offers, answers = (
                rows[0, sequence, period, offered],
                rows[1, sequence, period, answered],
            )
            borrowers = self.subject_of_row[answers]
            seen.setdefault(("lender", period), []).append((offers, memory.lender_view(offered)))
            view = memory.borrower_view(answered, borrowers, honest[answers])
            seen.setdefault(("borrower", period), []).append((answers, view))
            memory.watch(outcomes_of(moves[1, sequence, period]))
            memory.practise(borrowers, self._choices[answers], honest[answers])
        for (role, _), pieces in seen.items():
            places, views = zip(*pieces, strict=True)
            view = join(views)
            # Side by side, choices with the same history share much of a model's work.
            order = np.lexsort([*view.outcomes[::-1], *(view.loans == 0)])
            yield Block(role, np.concatenate(places)[order], view.of(order))

    def _blocks(self, wanted: Bools) -> Iterator[Block]:
        for role, rows, view in self._made:
            kept = np.flatnonzero(wanted[rows])
            for start in range(0, len(kept), BLOCK_DECISIONS):
                some = kept[start : start + BLOCK_DECISIONS]
                yield Block(role, rows[some], view.of(some))

    @cached_property
    def _scored_blocks(self) -> list[tuple[Block, csr_array]]:
        """Each with the matrix that sums its choices by subject."""
        subjects = len(self.subjects)
        ones = np.ones(len(self.subject_of_row))
        whose = csr_array(
            (ones, (np.arange(len(ones)), self.subject_of_row)), (len(ones), subjects)
        )
        return [(block, whose[block.rows].T) for block in self._blocks(self._scored)]

    def _log_odds(self, model: TrustModel, values: Values, block: Block) -> Floats:
        own = select(values, slice(None), self.subject_of_row[block.rows])
        return model.log_choice(self.design, own, block.role, block.view)

    def scored(self, model: Model) -> Bools:
        return self._scored

    def contributions(self, model: Model, values: Values, batch: int) -> Floats:
        assert isinstance(model, TrustModel)
        result = np.empty((batch, len(self.subjects)))
        for start in range(0, batch, BLOCK_VECTORS):
            vectors = slice(start, start + BLOCK_VECTORS)
            some = select(values, vectors, np.arange(len(self.subjects)))
            some = model.prepare(self.design, {**some, **model.restrictions})
            paths = model.log_type_shares(some)
            for block, by_subject in self._scored_blocks:
                chosen = of_choices(self._log_odds(model, some, block), self._choices[block.rows])
                sums = by_subject @ chosen.reshape(-1, len(block.rows)).T
                paths = paths + sums.T.reshape(*chosen.shape[:2], -1)
            result[vectors] = log_sum_exp(paths)
        return result

    def forecasts(self, model: Model, values: Values) -> Iterator[Forecast]:
        assert isinstance(model, TrustModel)
        first = select(values, slice(1), np.arange(len(self.subjects)))
        values = model.prepare(self.design, {**first, **model.restrictions})
        shares = model.log_type_shares(values)
        made = self._choices >= 0
        log_odds = np.zeros((2, len(shares), 1, len(made)))
        for block in self._blocks(made):
            log_odds[..., block.rows] = self._log_odds(model, values, block)
        if len(shares) > 1:
            chosen = np.where(self._scored, of_choices(log_odds, self._choices)[:, 0], 0)
            prior = np.broadcast_to(shares[:, 0], (len(shares), len(self.subjects)))
            earlier = earlier_sums(chosen, self.subject_of_row, self._games, self._periods)
            log_odds += log_logit(prior[:, self.subject_of_row] + earlier)[:, None]
        mixed = log_sum_exp(log_odds.swapaxes(0, 1))[:, 0]
        rows = pd.Series(np.flatnonzero(made))
        for (game, lends), some in rows.groupby([self._games[made], self._lends[made]]):
            role = "lender" if lends else "borrower"
            yield Forecast(int(game), role, some.to_numpy(), mixed[:, some])


def _check_history(decisions: pd.DataFrame, rows: Ints, moves: Floats) -> None:
    """Both arrays are [lender or borrower, sequence, period, group]. Data may stop at any point.

    A lender's row with no choice is a period without a loan.
    """
    offered, answered = ~np.isnan(moves)
    unknown = ~answered & ((rows[0] < 0) | (moves[0] == LOAN))
    after_gap = np.cumsum(unknown, axis=1) > unknown
    typed = decisions["type"].isin(TYPES).to_numpy()[rows[1]]
    unasked = answered & (rows[0] >= 0) & (moves[0] != LOAN)
    for problem, faulty in {
        "an earlier period of the sequence has no outcome": after_gap & (offered | answered),
        "the borrower answers, but got no loan": unasked,
        f"the borrower's type must be {' or '.join(TYPES)}": answered & ~typed,
    }.items():
        if faulty.any():
            row = decisions.iloc[rows[:, faulty][:, 0].max()]
            place = ", ".join(f"{key} {row[key]}" for key in ("session", "group", "game", "period"))
            raise InputError(f"In {place}: {problem}.")
