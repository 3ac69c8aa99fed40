"""Decisions as arrays, and a model's probabilities for them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from bots.logit import log_logit, log_sum_exp, of_choices
from bots.model import Model, StageModel, Values
from bots.track import Track
from games.arrays import Bools, Floats, Ints, nearest_action, one_hot
from games.design import SimultaneousDesign
from games.feedback import Feedback

SUBJECT = ["session", "group", "subject"]
IMPOSSIBLE = -1e200  # for a log of 0, which would turn a running sum into NaN
BLOCK_CELLS = 16_000  # actions x subjects: arrays of this size stay in the processor's cache
BATCH_CELLS = 120_000  # the same, times parameter vectors
CACHED_CELLS = 10_000_000  # payoff vectors are kept between evaluations up to this many cells

# Freeing one large block teaches glibc's allocator to keep arrays of our size for reuse. Otherwise
# it hands each back to the system, and fetching the pages again costs more than the arithmetic.
np.empty(3_000_000)


class Forecast(NamedTuple):
    """A model's probabilities for some decisions, given only what came before each."""

    game: int
    role: str
    rows: Ints  # positions in the decision table
    log_odds: Floats  # [action, row]


class Panel(Protocol):
    subjects: pd.DataFrame  # session, group and subject, one row each
    subject_of_row: Ints

    def scored(self, model: Model) -> Bools:
        """The rows of the decision table that count in this model's likelihood."""

    def contributions(self, model: Model, values: Values, batch: int) -> Floats:
        """Each subject's log-likelihood, [batch, subject]."""

    def forecasts(self, model: Model, values: Values) -> Iterator[Forecast]:
        """Forecasts of every choice that was made, at one parameter vector."""


def number_subjects(decisions: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    """The subjects in sorted order, and each row's place among them."""
    grouped = decisions.groupby(SUBJECT, observed=True)
    return grouped.size().index.to_frame(index=False), grouped.ngroup().to_numpy()


def earlier_sums(by_row: Floats, subjects: Ints, games: Ints, periods: Ints) -> Floats:
    """For each row of [..., row], the sum over its subject's earlier rows."""
    order = np.lexsort([periods, games])
    earlier = pd.DataFrame(by_row.T[order], order).groupby(subjects[order]).shift(fill_value=0)
    sums = earlier.clip(lower=IMPOSSIBLE).groupby(subjects[order]).cumsum()
    return sums.sort_index().to_numpy().T.reshape(by_row.shape)


def batch_size(values: Values) -> int:
    """How many parameter vectors the values hold."""
    return max((len(v) for v in values.values() if isinstance(v, np.ndarray)), default=1)


def select(values: Values, batch: slice, subjects: Ints) -> Values:
    """The values of some parameter vectors and some subjects."""
    chosen = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            value = value[batch] if len(value) > 1 else value
            value = value[:, subjects] if value.shape[1] > 1 else value
        chosen[name] = value
    return chosen


class Step(NamedTuple):
    game: int
    period: int
    feedback: Feedback
    rows: Ints  # -1 where the subject has no row
    scored: Bools


@dataclass(frozen=True, eq=False)
class Block:
    """Subjects of one role, few enough to work on at once."""

    role: str
    subjects: Ints
    cells: int


class StagePanel:
    """Simultaneous play as [period, subject] arrays, with what each subject was shown."""

    def __init__(self, design: SimultaneousDesign, decisions: pd.DataFrame) -> None:
        self.design = design
        self.subjects, self.subject_of_row = number_subjects(decisions)
        self._groups = self.subjects.groupby(SUBJECT[:2], observed=True).ngroup().to_numpy()
        self._sides = np.zeros(len(self.subjects), int)
        self._sides[self.subject_of_row] = (decisions["role"] == "column").to_numpy()
        self._period_of_row = decisions["period"].to_numpy()
        self._scored = decisions["scored"].to_numpy()

        moments = decisions.groupby(["game_index", "period"])
        self._moments = list(moments.size().index)
        self._rows = np.full((len(self._moments), len(self.subjects)), -1)
        self._rows[moments.ngroup(), self.subject_of_row] = np.arange(len(decisions))
        self._moves = self._by_moment(decisions["move"].to_numpy(), np.nan)
        self._signals = list(self._shown(decisions))
        self._blocks = list(self._split(decisions["game_index"].to_numpy()))
        self._scored_games = {block: self._scored_in(block) for block in self._blocks}
        keeps = sum(block.cells for block in self._blocks) * len(self._moments) <= CACHED_CELLS
        self._steps = {block: list(self._make_steps(block)) for block in self._blocks if keeps}

    def _by_moment(self, column: np.ndarray, absent: float) -> np.ndarray:
        return np.where(self._rows < 0, absent, column[self._rows])

    def _shown(self, decisions: pd.DataFrame) -> Iterator[Floats]:
        """Each period's signals, [component, subject], worked out by the game's own rules."""
        if "other_move" in decisions:
            yield from self._by_moment(decisions["other_move"].to_numpy(), np.nan)[:, None]
            return
        groups, sides = self._groups, self._sides
        ranks = pd.Series(sides).groupby([groups, sides]).cumcount().to_numpy()
        seats = ranks * len(self.design.roles) + sides
        shape = (groups.max() + 1, max(seats.max() + 1, len(self.design.roles)))
        known = pd.MultiIndex.from_frame(self.subjects)
        met = np.full(len(decisions), -1)
        if decisions["partner"].notna().any():
            met = known.get_indexer(pd.MultiIndex.from_frame(decisions[[*SUBJECT[:2], "partner"]]))
        partner_seats = self._by_moment(np.where(met < 0, -1, seats[met]), -1)
        for (game, _), made, partnered in zip(
            self._moments, self._moves, partner_seats, strict=True
        ):
            moves, partners = np.full(shape, np.nan), np.full(shape, -1)
            moves[groups, seats], partners[groups, seats] = made, partnered
            yield self.design.stages[game].signals(moves, partners)[:, groups, seats]

    def _split(self, games: Ints) -> Iterator[Block]:
        # Where each subject plays one game, as in one-shot counts, a block need visit no other.
        cohorts = np.zeros(len(self.subjects), int)
        cohorts[self.subject_of_row] = games
        cohorts *= (cohorts[self.subject_of_row] == games).all()
        for side, role in enumerate(self.design.roles):
            actions = max(len(stage.actions(role)) for stage in self.design.stages)
            for cohort in np.unique(cohorts[self._sides == side]):
                subjects = np.flatnonzero((self._sides == side) & (cohorts == cohort))
                for some in np.array_split(subjects, -(-len(subjects) * actions // BLOCK_CELLS)):
                    yield Block(role, some, len(some) * actions)

    def _make_steps(self, block: Block) -> Iterator[Step]:
        for moment, (game, period) in enumerate(self._moments):
            rows = self._rows[moment, block.subjects]
            if rows.max() >= 0:
                everyone = Feedback(
                    self.design.stages[game], block.role, self._moves[moment], self._signals[moment]
                )
                scored = (rows >= 0) & self._scored[rows]
                yield Step(game, period, everyone.of(block.subjects), rows, scored)

    def _all_steps(self, block: Block) -> Iterable[Step]:
        return self._steps.get(block) or self._make_steps(block)

    def histories(self) -> Iterator[Iterator[Step]]:
        """The periods in order, for one block of subjects after another."""
        return map(self._make_steps, self._blocks)

    def _steps_to_score(self, model: StageModel, block: Block) -> Iterable[Step]:
        """The periods on which the scored choices can depend."""
        games = self._scored_games[block]
        if type(model).transfer is StageModel.transfer:  # each game starts afresh
            return (step for step in self._all_steps(block) if step.game in games)
        last = max(games)
        return (step for step in self._all_steps(block) if step.game <= last)

    def _scored_in(self, block: Block) -> set[int]:
        rows = self._rows[:, block.subjects]
        scored = ((rows >= 0) & self._scored[rows]).any(axis=1)
        return {game for game, _ in compress(self._moments, scored)}

    def _opening(self, block: Block, game: int) -> Floats:
        """The counts of each action in the first period of each subject's group and role."""
        size = len(self.design.stages[game].actions(block.role))
        counts = np.zeros((size, self._groups.max() + 1))
        if (game, 1) in self._moments:
            choices = nearest_action(self._moves[self._moments.index((game, 1))])
            peers = self._sides == self._sides[block.subjects[0]]
            np.add.at(counts.T, self._groups[peers], one_hot(choices[peers], size).T)
        return counts[:, None, None, self._groups[block.subjects]]

    def _walk(
        self, model: StageModel, values: Values, types: int, block: Block, steps: Iterable[Step]
    ) -> Iterator[tuple[Step, Track]]:
        """Each period to forecast, with the model as it stood before that period."""
        every_type = np.arange(types)[:, None, None]
        track = Track(model, values, block.role, every_type, self._groups[block.subjects])
        last = None
        for step in steps:
            if last is not None:
                track.learn(last.feedback)
            if last is None or step.game != last.game:
                opening = self._opening(block, step.game) if model.uses_opening else None
                track.begin(step.feedback.stage, step.game, opening)
            if step.period > 1 or not model.uses_opening:
                yield step, track
            last = step

    def scored(self, model: Model) -> Bools:
        assert isinstance(model, StageModel)
        return self._scored & (self._period_of_row > model.uses_opening)

    def contributions(self, model: Model, values: Values, batch: int) -> Floats:
        assert isinstance(model, StageModel)
        result = np.zeros((batch, len(self.subjects)))
        for block in filter(self._scored_games.get, self._blocks):
            size = max(1, BATCH_CELLS // block.cells)
            for start in range(0, batch, size):
                vectors = slice(start, start + size)
                some = select(values, vectors, block.subjects)
                paths = model.log_type_shares({**some, **model.restrictions})
                steps = self._steps_to_score(model, block)
                for step, track in self._walk(model, some, len(paths), block, steps):
                    chosen = track.log_chosen(step.feedback.choices)
                    paths = paths + (
                        chosen if step.scored.all() else np.where(step.scored, chosen, 0)
                    )
                result[vectors, block.subjects] = log_sum_exp(paths)
        return result

    def forecasts(self, model: Model, values: Values) -> Iterator[Forecast]:
        assert isinstance(model, StageModel)
        for block in self._blocks:
            some = select(values, slice(1), block.subjects)
            paths = model.log_type_shares({**some, **model.restrictions})
            for step, track in self._walk(model, some, len(paths), block, self._all_steps(block)):
                log_odds, choices = track.log_choice(), step.feedback.choices
                weighted = log_odds + log_logit(paths) if len(paths) > 1 else log_odds
                mixed = log_sum_exp(weighted.swapaxes(0, 1))[:, 0]
                made = choices >= 0
                odds = np.broadcast_to(mixed, (len(mixed), len(made)))[:, made]
                yield Forecast(step.game, block.role, step.rows[made], odds)
                paths = paths + np.where(step.scored, of_choices(log_odds, choices), 0)
