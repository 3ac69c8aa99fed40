"""The console's chart: play so far, beside the forecast of the session's own agents."""

from collections.abc import Sequence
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


def _action_numbers(design: Design, game: int, role: str) -> Floats | None:
    try:
        return np.array(design.actions(game, role), dtype=float)
    except ValueError:
        return None


def _mean_choice(design: Design, record: Record) -> Floats:
    numbers = np.full(record.moves.shape, np.nan)
    for side, role in enumerate(design.roles):
        seats, labels = (
            slice(side, None, len(design.roles)),
            _action_numbers(design, record.game, role),
        )
        assert labels is not None
        numbers[:, seats] = labels[nearest_action(record.moves[:, seats])]
    return np.ma.masked_where(np.isnan(record.moves), numbers).mean(axis=1).filled(np.nan)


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
    games = range(len(design.game_names))
    numeric = all(
        _action_numbers(design, g, role) is not None for g in games for role in design.roles
    )
    columns = [_mean_choice(design, r) if numeric else r.payoffs.mean(axis=1) for r in records]
    path = np.reshape(columns, (len(records), len(play.draws))).T
    return {"Mean choice" if numeric else "Mean payoff": path}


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
