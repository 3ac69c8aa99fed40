"""Designs of minimum and median games."""

from itertools import pairwise
from typing import Literal

from pydantic import Field

from games.design import MAX_GAMES, MAX_GROUP_SIZE, Name, Periods, Settings, SimultaneousDesign
from games.kinds.tables import Labels, Table, as_array
from games.order_statistic import OrderStatistic
from games.stage import Stage


class OrderStatisticGame(Settings):
    name: Name | None = None
    periods: Periods | None = None
    actions: Labels  # from lowest to highest
    payoffs: Table  # own action down, the statistic across


class OrderStatisticDesign(SimultaneousDesign):
    statistic: Literal["min", "median"]
    group_size: int = Field(ge=2, le=MAX_GROUP_SIZE)
    games: tuple[OrderStatisticGame, ...] = Field(min_length=1, max_length=MAX_GAMES)

    def check(self) -> None:
        super().check()
        if self.statistic == "median" and self.group_size % 2 == 0:
            raise ValueError(f"group_size: a median needs an odd number, not {self.group_size}")
        if self.statistic == "median" and self.flexible_size:
            raise ValueError("flexible_size: a median needs a set, odd group size")
        for number, game in enumerate(self.games, 1):
            if not _ascending(game.actions):
                raise ValueError(f"games[{number}].actions: must run from lowest to highest")

    def build_stages(self) -> list[Stage]:
        return [
            OrderStatistic(
                name=game.name or str(number),
                periods=game.periods or self.periods,
                group_size=self.group_size,
                statistic=self.statistic,
                labels=game.actions,
                payoffs=as_array(
                    f"games[{number}].payoffs", game.payoffs, *[len(game.actions)] * 2
                ),
            )
            for number, game in enumerate(self.games, 1)
        ]


def _ascending(labels: tuple[str, ...]) -> bool:
    try:
        return all(float(low) < float(high) for low, high in pairwise(labels))
    except ValueError:
        return True  # words rank in the order given
