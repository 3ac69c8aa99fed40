"""What each kind of design tells its subjects."""

from collections.abc import Callable
from typing import Any

from games.design import Design
from lab.screens.briefing import Briefing
from lab.screens.kinds import beauty, crowd, mean_matching, order_statistic, pairs, trust
from lab.screens.texts import Texts

BRIEFINGS: dict[str, Callable[[Any, Texts], Briefing]] = {
    "matrix": pairs.brief,
    "travellers_dilemma": pairs.brief,
    "mean": mean_matching.brief,
    "order_statistic": order_statistic.brief,
    "entry": crowd.brief_entry,
    "pot": crowd.brief_pot,
    "beauty_contest": beauty.brief,
    "trust": trust.brief,
}


def screen_of(design: Design) -> str:
    return "mean" if getattr(design, "matching", None) == "mean" else design.kind


def brief(design: Design, texts: Texts) -> Briefing:
    return BRIEFINGS[screen_of(design)](design, texts)
