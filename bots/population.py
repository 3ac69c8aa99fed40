"""What models of a whole population share (Haruvy and Stahl 2008)."""

from dataclasses import dataclass
from typing import ClassVar

from bots.model import StageModel
from games.arrays import Floats
from games.design import Design
from games.kinds.matrix import PairDesign
from games.matrix import Matrix
from games.stage import Stage


@dataclass(frozen=True, kw_only=True)
class PopulationModel(StageModel):
    """Predicts a group's choice shares from its earlier shares, which every seat must see."""

    suits: ClassVar[str] = "symmetric games with mean matching"
    of_population = True

    def is_suited(self, design: Design) -> bool:
        return (
            isinstance(design, PairDesign) and design.matching == "mean" and design.roles == ("",)
        )


def table_of(stage: Stage) -> Floats:
    """U: own action down, the other's across."""
    assert isinstance(stage, Matrix)
    return stage.table("")
