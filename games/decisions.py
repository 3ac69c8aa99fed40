"""The decision table: a row for each seat that plays in a period."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from games.arrays import Floats, Ints
from games.design import Design
from games.play import Play, Source
from games.trust import TYPES

COLUMNS = (
    *("session", "group", "subject", "game", "period", "role", "choice", "partner", "type"),
    *("source", "agent_model", "payoff", "paid", "response_time"),
)
SOURCES = tuple(source.name.lower() for source in Source)


def decision_table(play: Play, seat_models: Sequence[str]) -> pd.DataFrame:
    """The finished periods of a batch of groups. `seat_models` names each seat's agent."""
    design, records = play.design, play.records
    if not records:
        return pd.DataFrame(columns=list(COLUMNS))
    shape = (len(play.draws), len(records), records[0].seats.shape[1])

    def stacked(field: str) -> NDArray[Any]:
        return np.stack([getattr(record, field) for record in records], axis=1).ravel()

    def spread(values: Any, axis: int) -> Ints:
        others = tuple(other for other in range(3) if other != axis)
        return np.broadcast_to(np.expand_dims(np.asarray(values), others), shape).ravel()

    seats, sources, partners = stacked("seats"), stacked("sources"), stacked("partners")
    groups, games = spread(play.draws.groups, 0), spread([record.game for record in records], 1)
    roles = np.array([design.roles.index(role) for role in design.seat_roles])[seats]
    first_subject = (groups - 1) * design.group_size + 1
    by_agent = (sources == Source.AGENT) | (sources == Source.TAKEOVER)
    payoffs = stacked("payoffs")
    columns = {
        "session": spread(play.draws.sessions, 0),
        "group": groups,
        "subject": first_subject + seats,
        "game": _labelled(games, design.game_names),
        "period": spread([record.period for record in records], 1),
        "role": _labelled(roles, design.roles),
        "choice": choice_labels(design, games, roles, stacked("moves")),
        "partner": pd.arrays.IntegerArray(first_subject + partners, partners < 0),
        "type": _labelled(stacked("honest"), [*TYPES, ""]),
        "source": _labelled(sources, SOURCES),
        "agent_model": _labelled(np.where(by_agent, seats, -1), [*seat_models, ""]),
        "payoff": payoffs,
        "paid": np.where(stacked("credited"), payoffs, 0.0),
        "response_time": stacked("seconds"),
    }
    return pd.DataFrame(columns, copy=False)


def _labelled(indices: Ints, labels: Sequence[str]) -> pd.Categorical:
    codes, distinct = pd.factorize(np.array(labels, dtype=object))
    return pd.Categorical.from_codes(codes[indices], list(distinct), validate=False)


def choice_labels(design: Design, games: Ints, roles: Ints, moves: Floats) -> pd.Categorical:
    """Label each distinct (game, role, move) once."""
    move_codes, distinct = pd.factorize(moves, use_na_sentinel=False)
    sizes = (len(design.game_names), len(design.roles), len(distinct))
    codes, keys = pd.factorize(np.ravel_multi_index((games, roles, move_codes), sizes))
    labels = [
        "" if np.isnan(distinct[move]) else design.label(game, design.roles[role], distinct[move])
        for game, role, move in zip(*np.unravel_index(keys, sizes), strict=True)
    ]
    return _labelled(codes, labels)
