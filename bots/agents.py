"""Agents: the move that each seat's model makes, given what the seat has seen and a keyed draw."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from bots.logit import logit_weights
from bots.model import StageModel
from bots.spec import Agent
from bots.track import Track
from bots.trust.memory import Memory
from bots.trust.model import TrustModel, of_seats
from games.arrays import Floats, Ints
from games.errors import InputError
from games.play import Play
from games.simultaneous import SimultaneousPlay
from games.trust import HONEST, REFUSED, TrustPlay, outcomes_of

DRAWS_AT_ONCE = 16_000


class Team(Protocol):
    """The seats of each group that share an agent and a role."""

    name: str  # the model's
    seats: Ints
    index: Ints | slice  # of the same seats

    def odds(self) -> Floats | None:
        """A new array in proportion to the choice probabilities in the open turn, shaped
        [action, group * seat]; None if it is not the team's turn."""


def draw_from(odds: Floats, uniform: Floats) -> Ints:
    """Invert the distributions along the first axis. It leaves `odds` cumulated."""
    for below, row in pairwise(odds):  # five times as fast as cumsum on the first axis
        row += below
    passed = odds[:-1] < uniform * odds[-1]
    return passed.sum(axis=0, dtype=np.int16).astype(np.intp)


def draw_types(agent: Agent, play: Play, seats: Ints) -> Ints:
    """Each seat's type for the whole session, [1, 1, group * seat]."""
    values = {**agent.values_for(play.draws, seats), **agent.model.restrictions}
    shares = np.exp(agent.model.log_type_shares(values))
    if len(shares) == 1:
        return np.zeros((1, 1, len(play.draws) * len(seats)), np.intp)
    uniform = play.draws.uniform("type", play.design.group_size)[:, seats].ravel()
    return draw_from(shares, uniform)[None]


def as_index(seats: Ints) -> Ints | slice:
    """Evenly spaced seats as a slice, which numpy takes without a copy."""
    step = seats[1] - seats[0] if len(seats) > 1 else 1
    return slice(seats[0], seats[-1] + 1, step) if (seats[1:] - seats[:-1] == step).all() else seats


class StageTeam:
    def __init__(self, agent: Agent, play: SimultaneousPlay, seats: Ints) -> None:
        assert isinstance(agent.model, StageModel)
        self.name, self.play = agent.model.name, play
        self.seats, self.index = seats, as_index(seats)
        self.track = Track(
            agent.model,
            agent.values_for(play.draws, seats),
            play.design.seat_roles[seats[0]],
            draw_types(agent, play, seats),
            np.repeat(np.arange(len(play.draws)), len(seats)),
        )
        self._game = -1
        self._learned = 0

    def odds(self) -> Floats:
        assert self.play.turn is not None
        for index in range(self._learned, len(self.play.records)):
            self._enter(self.play.records[index].game)
            self.track.learn(self.play.feedback(index, self.track.role, self.index))
        self._learned = len(self.play.records)
        self._enter(self.play.turn.game)
        return logit_weights(self.track.log_weights()[:, 0, 0])

    def _enter(self, game: int) -> None:
        if game != self._game:
            self._game = game
            self.track.begin(self.play.design.stages[game], game)


class TrustTeam:
    """Only the seats that move now get odds from the model; the others' are even."""

    def __init__(self, agent: Agent, play: TrustPlay, seats: Ints) -> None:
        assert isinstance(agent.model, TrustModel)
        self.name, self.model, self.play = agent.model.name, agent.model, play
        self.seats, self.index = seats, as_index(seats)
        self.role = play.design.seat_roles[seats[0]]
        values = {**agent.values_for(play.draws, seats), **agent.model.restrictions}
        self.values = self.model.prepare(play.design, values)
        self.types = draw_types(agent, play, seats).ravel()
        self.memory = Memory(play.design, len(play.draws), len(self.types))
        self._learned = 0

    def odds(self) -> Floats | None:
        play = self.play
        assert play.turn is not None
        self._catch_up()
        if play.turn.role != self.role:
            return None
        odds = np.full((2, len(self.types)), 0.5)
        movers = np.flatnonzero(play.movers()[:, self.seats])
        if len(movers):
            groups = movers // len(self.seats)
            if self.role == "lender":
                view = self.memory.lender_view(groups)
            else:
                view = self.memory.borrower_view(groups, movers, play.honest[groups])
            values = {name: of_seats(value, movers) for name, value in self.values.items()}
            log_odds = self.model.log_choice(play.design, values, self.role, view)[:, :, 0]
            types = np.minimum(self.types[None, None, movers], log_odds.shape[1] - 1)
            odds[:, movers] = np.exp(np.take_along_axis(log_odds, types, axis=1)[:, 0])
        return odds

    def _catch_up(self) -> None:
        for record in self.play.records[self._learned :]:
            outcomes = outcomes_of(record.moves[:, 1])
            self.memory.watch(outcomes)
            answered = (record.seats[:, 1:] == self.seats) & (outcomes != REFUSED)[:, None]
            if answered.any():
                groups = answered.any(axis=1)
                honest = record.honest[groups, 1] == HONEST
                self.memory.practise(np.flatnonzero(answered), outcomes[groups], honest)
        self._learned = len(self.play.records)


class Agents:
    """An agent for every seat of a play. They catch up with its history whenever asked to move."""

    def __init__(self, line_up: Sequence[Agent], play: Play) -> None:
        self.play = play
        places: dict[tuple[Agent, str], list[int]] = {}
        for seat, place in enumerate(zip(line_up, play.design.seat_roles, strict=True)):
            places.setdefault(place, []).append(seat)
        self.teams = [_team(agent, play, np.array(seats)) for (agent, _), seats in places.items()]
        self._drawn: dict[tuple[int, int], Floats] = {}

    def moves(self) -> Floats:
        """What each seat's agent would do in the open turn, [group, seat]."""
        play, turn = self.play, self.play.turn
        assert turn is not None
        uniform = self._uniform(turn.game, turn.period)
        moves = np.full(play.shape, np.nan)
        for team in self.teams:
            if (odds := team.odds()) is not None:
                drawn = draw_from(odds, uniform[:, team.index].ravel())
                if np.count_nonzero(np.isnan(odds[-1])):  # NaN would always draw the first action
                    raise InputError(
                        f"{team.name} has no solution at some agents' values: its choice "
                        f"probabilities in period {turn.period} are not numbers. Try less extreme "
                        "values."
                    )
                moves[:, team.index] = drawn.reshape(len(moves), -1)
        return moves

    def _uniform(self, game: int, period: int) -> Floats:
        """A small batch draws for the periods ahead too, at little more cost."""
        if (game, period) not in self._drawn:
            play, (groups, seats) = self.play, self.play.shape
            ahead = max(1, min(DRAWS_AT_ONCE // (groups * seats), play.design.periods))
            periods = np.arange(period, period + ahead)[:, None, None]
            drawn = play.draws.uniform("move", seats, game, periods)
            self._drawn = {(game, later): own for later, own in enumerate(drawn, period)}
        return self._drawn[game, period]


def _team(agent: Agent, play: Play, seats: Ints) -> Team:
    if isinstance(play, TrustPlay):
        return TrustTeam(agent, play, seats)
    assert isinstance(play, SimultaneousPlay)
    return StageTeam(agent, play, seats)
