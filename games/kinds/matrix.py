"""Designs of two-player games."""

from abc import ABC
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from games.arrays import Floats, Ints
from games.design import MAX_ACTIONS, MAX_GAMES, Amount, Name, Periods, Settings, SimultaneousDesign
from games.draws import Draws
from games.kinds.tables import Labels, Table, as_array
from games.matrix import Matrix, MeanMatrix
from games.stage import Stage

DEFAULT_POOL = 10


class PairDesign(SimultaneousDesign, ABC):
    """How seats meet: as one fixed pair, in fresh random pairs, or each against all others."""

    matching: Literal["fixed", "random", "mean"] = "fixed"
    calculator: bool = False
    belief_prompt: bool = False  # a hypothesis must be entered before choosing

    @model_validator(mode="before")
    @classmethod
    def _default_pool(cls, settings: dict[str, Any]) -> dict[str, Any]:
        pooled = settings.get("matching", "fixed") != "fixed"
        return {"group_size": DEFAULT_POOL if pooled else 2} | settings

    def check(self) -> None:
        super().check()
        if self.matching == "fixed" and self.group_size != 2:
            raise ValueError("group_size: a fixed pair is a group of 2; set groups for more pairs")
        if self.matching == "random" and self.group_size % 2:
            raise ValueError("group_size: random pairs need an even number")
        if self.flexible_size and self.matching != "mean":
            raise ValueError("flexible_size: pairs need a set group size; use mean matching")
        if self.belief_prompt and not self.calculator:
            raise ValueError("belief_prompt: needs calculator = true")

    @property
    def leaves_out_absent(self) -> bool:
        return self.matching == "mean"

    def partners(self, draws: Draws, game: int, period: int) -> Ints:
        if self.matching == "mean":
            return super().partners(draws, game, period)
        order = draws.order("matching", self.group_size, game, period)
        if len(self.roles) == 1:
            left, right = order[:, 0::2], order[:, 1::2]
        else:
            left, right = (order[order % 2 == side].reshape(len(draws), -1) for side in (0, 1))
        partners = np.empty_like(order)
        np.put_along_axis(partners, left, right, axis=1)
        np.put_along_axis(partners, right, left, axis=1)
        return partners

    def _stage(
        self, name: str, periods: int, labels: dict[str, tuple[str, ...]], tables: dict[str, Floats]
    ) -> Matrix:
        rules = MeanMatrix if self.matching == "mean" else Matrix
        return rules(
            name=name, periods=periods, group_size=self.group_size, labels=labels, tables=tables
        )


class MatrixGame(Settings):
    name: Name | None = None
    periods: Periods | None = None
    actions: Labels
    payoffs: Table | None = None
    column_actions: Labels | None = None
    column_payoffs: Table | None = None
    same_as: Name | None = None  # an earlier symmetric game, whose payoffs this one takes
    order: Labels | None = None  # that game's actions, in the order of this game's


class MatrixDesign(PairDesign):
    games: tuple[MatrixGame, ...] = Field(min_length=1, max_length=MAX_GAMES)
    practice: MatrixGame | None = None

    def check(self) -> None:
        super().check()
        _ = self.practice_stage

    def build_stages(self) -> list[Stage]:
        stages: list[Matrix] = []
        for number, game in enumerate(self.games, 1):
            stages.append(self._build(f"games[{number}]", game, str(number), stages))
        return list(stages)

    @cached_property
    def practice_stage(self) -> Stage:
        if self.practice is None:
            return super().practice_stage
        return self._build("practice", self.practice, "practice", [])

    def _build(self, key: str, game: MatrixGame, name: str, earlier: list[Matrix]) -> Matrix:
        rows, columns = game.actions, game.column_actions or game.actions
        if game.payoffs is not None and not (game.same_as or game.order):
            table = as_array(f"{key}.payoffs", game.payoffs, len(rows), len(columns))
        else:
            table = _permuted(key, game, earlier)
        if game.column_payoffs is not None:
            other = as_array(f"{key}.column_payoffs", game.column_payoffs, *table.shape).T
        elif game.column_actions:
            raise ValueError(f"{key}.column_payoffs: needed where column_actions is given")
        else:
            other = table
        name, periods = game.name or name, game.periods or self.periods
        if all(each.column_payoffs is None for each in self.games):
            return self._stage(name, periods, {"": rows}, {"": table})
        labels = {"row": rows, "column": columns}
        return self._stage(name, periods, labels, {"row": table, "column": other})


def _permuted(key: str, game: MatrixGame, earlier: list[Matrix]) -> Floats:
    if game.payoffs is not None or not game.same_as:
        raise ValueError(f"{key}.payoffs: give either payoffs, or same_as and order")
    original = next((stage for stage in earlier if stage.name == game.same_as), None)
    if original is None or original.roles != ("",):
        raise ValueError(f"{key}.same_as: no earlier symmetric game is named '{game.same_as}'")
    labels = original.actions("")
    order = game.order or labels
    if sorted(order) != sorted(labels) or len(order) != len(game.actions):
        raise ValueError(f"{key}.order: must give one of {', '.join(labels)} for each action")
    places = [labels.index(label) for label in order]
    return original.table("")[np.ix_(places, places)]


class TravellersDesign(PairDesign):
    """Both get the lower claim; the lower claimant gains `reward` and the higher loses it."""

    low: int = 80
    high: int = 200
    reward: Amount = Fraction(50)

    def build_stages(self) -> list[Stage]:
        if not 0 < self.high - self.low < MAX_ACTIONS:
            raise ValueError(f"high: must be above low, by less than {MAX_ACTIONS}")
        claims = np.arange(self.low, self.high + 1)
        own, other = claims[:, None], claims[None, :]
        table = np.minimum(own, other) + float(self.reward) * np.sign(other - own)
        return [self._stage("1", self.periods, {"": tuple(map(str, claims))}, {"": table})]
