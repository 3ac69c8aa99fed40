"""Designs of beauty contests."""

from fractions import Fraction

from pydantic import Field

from games.beauty import MAX_DECIMALS, TICKS, Beauty
from games.design import (
    MAX_ACTIONS,
    MAX_GAMES,
    MAX_GROUP_SIZE,
    Amount,
    Name,
    Periods,
    Settings,
    SimultaneousDesign,
)
from games.exact import Exact
from games.stage import Stage


class Block(Settings):
    """Periods with one p. What a block leaves out, it takes from the design."""

    name: Name | None = None
    periods: Periods | None = None
    p: Exact | None = None
    low: int | None = Field(None, ge=0)
    high: int | None = None


class BeautyDesign(SimultaneousDesign):
    group_size: int = Field(7, ge=2, le=MAX_GROUP_SIZE)
    p: Exact = Fraction(7, 10)
    low: int = Field(0, ge=0)
    high: int = 100
    prize: Amount = Fraction(350)
    decimals: int = Field(0, ge=0, le=MAX_DECIMALS)
    games: tuple[Block, ...] = Field((Block(),), min_length=1, max_length=MAX_GAMES)

    def build_stages(self) -> list[Stage]:
        return [self._build(number, block) for number, block in enumerate(self.games, 1)]

    def _build(self, number: int, block: Block) -> Beauty:
        p = self.p if block.p is None else block.p
        low = self.low if block.low is None else block.low
        high = self.high if block.high is None else block.high
        where = "" if len(self.games) == 1 else f"games[{number}]."
        if not 0 < p < 2:
            raise ValueError(f"{where}p: must be above 0 and below 2, not {float(p):g}")
        if not 0 < high - low < MAX_ACTIONS:
            raise ValueError(f"{where}high: must be above low, by less than {MAX_ACTIONS}")
        if 2 * p.denominator * high * TICKS * self.group_size >= 2**63:
            raise ValueError(f"{where}p: has too many digits to find ties exactly; write it as 2/3")
        return Beauty(
            name=block.name or str(number),
            periods=block.periods or self.periods,
            group_size=self.group_size,
            p=p,
            low=low,
            high=high,
            prize=float(self.prize),
            decimals=self.decimals,
        )
