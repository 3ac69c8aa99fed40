"""The console's chart: play so far, beside the forecast of the session's own agents."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from bots.simulator import play_out
from games.arrays import Floats, nearest_action
from games.design import Design
from games.draws import Draws
from games.kinds import TrustDesign
from games.play import Play, Record
from games.trust import DEFAULT, NO_LOAN
from lab.session import Session

FORECAST_DECISIONS = 60_000
FORECAST_GROUPS = (20, 200)
MAX_LINES = 12


def _numbers(design: Design) -> list[list[Floats]] | None:
    """Each game's and role's actions as numbers, then NaN for no choice. None if some are words."""
    try:
        return [
            [np.array([*design.actions(game, role), "nan"], dtype=float) for role in design.roles]
            for game in range(len(design.game_names))
        ]
    except ValueError:
        return None


def _mean_choices(records: Sequence[Record], numbers: list[Floats]) -> Floats:
    """[group, period] for one game, all periods at once: the console asks every second."""
    choices = nearest_action(np.stack([record.moves for record in records], axis=1))
    chosen = np.empty(choices.shape)
    for side, own in enumerate(numbers):
        chosen[..., side :: len(numbers)] = own[choices[..., side :: len(numbers)]]
    return np.ma.masked_invalid(chosen).mean(axis=2).filled(np.nan)


def _paths(play: Play) -> dict[str, Floats]:
    """Each measure as [group, period]."""
    design, records = play.design, play.records
    if isinstance(design, TrustDesign):
        moves = np.full((len(play.draws), design.sequences, design.periods, 2), np.nan)
        for record in records:
            moves[:, record.game, record.period - 1] = record.moves
        made = np.ma.masked_invalid(moves)
        return {
            "Share of no loan": (made[..., 0] == NO_LOAN).mean(axis=1).filled(np.nan),
            "Share of loans not repaid": (made[..., 1] == DEFAULT).mean(axis=1).filled(np.nan),
        }
    numbers, paths = _numbers(design), [np.empty((len(play.draws), 0))]
    for game, own in groupby(records, attrgetter("game")):
        if numbers:
            paths.append(_mean_choices(list(own), numbers[game]))
        else:
            paths.append(np.stack([record.payoffs for record in own], axis=1).mean(axis=2))
    return {"Mean choice" if numbers else "Mean payoff": np.hstack(paths)}


def _plain(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else round(float(value), 3) for value in values]


def observed(plays: Sequence[Play]) -> dict[str, list[list[float | None]]]:
    """A line for each of the first groups."""
    lines: dict[str, list[list[float | None]]] = {}
    for play in plays[:MAX_LINES]:
        for measure, path in _paths(play).items():
            lines.setdefault(measure, []).append(_plain(path[0]))
    return lines


def forecast(session: Session) -> dict[str, Any]:
    """The mean and the middle 80% of simulated groups. The seed is not the session's."""
    design = session.design
    groups = int(np.clip(FORECAST_DECISIONS // design.decisions_per_group, *FORECAST_GROUPS))
    agents = session.plan.line_up(design)
    play = play_out(design, agents, Draws(0, np.arange(1, groups + 1), np.ones(groups, int)))
    measures = {}
    for measure, path in _paths(play).items():
        path[:, np.isnan(path).all(axis=0)] = 0
        low, high = np.nanquantile(path, [0.1, 0.9], axis=0)
        measures[measure] = {
            "low": _plain(low),
            "mean": _plain(np.nanmean(path, axis=0)),
            "high": _plain(high),
        }
    models = ", ".join(dict.fromkeys(agent.model.name for agent in agents))
    return {"measures": measures, "models": models, "groups": groups}
