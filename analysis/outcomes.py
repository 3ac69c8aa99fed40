"""Outcomes: the numbers that sum up a group's play, such as its mean choice in the last period."""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from bots.spec import split_spec
from games.arrays import Floats, nearest_action
from games.design import Design
from games.errors import InputError, unknown
from games.play import Play, Record

MEASURES = {
    "choice": "mean choice",
    "median": "median choice",
    "minimum": "lowest choice",
    "share": "share choosing",
    "payoff": "mean payoff",
}
KEYS = ("action", "role", "game", "periods")


def numbers(actions: tuple[str, ...]) -> Floats | None:
    """The actions as numbers, if that is what their labels are."""
    try:
        return np.array(actions, dtype=float)
    except ValueError:
        return None


def mean_of_known(values: Floats, axis: int = -1) -> Floats:
    """nanmean, but silently NaN where nothing is known."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / (~np.isnan(values)).sum(axis)


@dataclass(frozen=True)
class Outcome:
    measure: str
    action: str | None = None
    role: str | None = None
    game: str | None = None
    periods: str | None = None  # "last", "3" or "6-10", within each game

    def __str__(self) -> str:
        words = [MEASURES[self.measure], self.action, self.role and f"({self.role})"]
        words += [self.game and f"in game {self.game}", self.periods and f"[period {self.periods}]"]
        return " ".join(filter(None, words))

    def by_period(self, play: Play) -> Floats:
        """[group, record]; NaN where the outcome leaves a period out, or nobody chose."""
        games = groupby(play.records, lambda record: record.game)
        return np.hstack([self._in_game(play.design, list(records)) for _, records in games])

    def by_group(self, play: Play) -> Floats:
        return mean_of_known(self.by_period(play))

    def _in_game(self, design: Design, records: list[Record]) -> Floats:
        game = records[0].game
        roles = np.array(design.seat_roles)[records[0].seats[0]]
        field = "payoffs" if self.measure == "payoff" else "moves"
        made = np.stack([getattr(record, field) for record in records], axis=1)
        counted = [
            self._values(design.actions(game, role), made[..., roles == role])
            for role in self._roles(design, game)
        ]
        result = np.full(made.shape[:2], np.nan)
        if counted:
            summary = {"median": np.median, "minimum": np.min}.get(self.measure, mean_of_known)
            periods = self._periods(len(records))
            result[:, periods] = summary(np.dstack(counted)[:, periods], -1)
        return result

    def _roles(self, design: Design, game: int) -> list[str]:
        if self.game not in (None, design.game_names[game]):
            return []
        roles = [role for role in design.roles if self.role in (None, role)]
        return [role for role in roles if self.action in (None, *design.actions(game, role))]

    def _periods(self, length: int) -> slice:
        first, _, last = (self.periods or "1-last").replace("last", str(length)).partition("-")
        return slice(int(first) - 1, int(last or first))

    def _values(self, actions: tuple[str, ...], made: Floats) -> Floats:
        if self.measure == "payoff":
            return made
        if self.measure == "share":
            return np.where(
                np.isnan(made), made, nearest_action(made) == actions.index(self.action)
            )
        values = numbers(actions)
        if values is None:
            raise InputError(
                f"The outcome '{self.measure}' needs actions that are numbers. "
                f"Use payoff, or a share such as share:action={actions[-1]}."
            )
        return np.interp(made, np.arange(len(values)), values)


def parse_outcome(spec: str, design: Design) -> Outcome:
    """Read MEASURE[:KEY=VALUE,...], such as share:action=default,periods=7-8."""
    measure, settings = split_spec(spec)
    if measure not in MEASURES:
        raise unknown("outcome", measure, MEASURES)
    games = range(len(design.game_names))
    known = {
        "action": {
            a: None for g in games for role in design.roles for a in design.actions(g, role)
        },
        "role": [role for role in design.roles if role],
        "game": design.game_names,
    }
    for key, value in settings.items():
        if key not in KEYS:
            raise unknown("key of an outcome", key, KEYS)
        if key in known and value not in known[key]:
            raise unknown(f"{key} in '{design.name}'", value, known[key])
    if (measure == "share") != ("action" in settings):
        raise InputError(f"In '{spec}': share, and only share, needs action=LABEL.")
    if not re.fullmatch(r"last|[1-9]\d*(-([1-9]\d*|last))?", settings.get("periods", "last")):
        raise InputError(f"In '{spec}': periods must look like 3, 6-10, 6-last or last.")
    return Outcome(measure, **settings)
