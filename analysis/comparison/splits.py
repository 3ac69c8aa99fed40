"""Which decisions a model is fitted on, and which it must then predict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.dataset import Dataset
from analysis.panel import SUBJECT
from analysis.scoring import holdout_rows
from bots.model import Model
from games.arrays import Bools, Ints
from games.design import SimultaneousDesign
from games.errors import InputError

HOLDOUT = 0.3
MAX_FOLDS = 100


class Split(NamedTuple):
    name: str
    fitted: Dataset  # scores only the decisions to fit on
    tested: Bools  # rows of the decision table


def on_common_ground(data: Dataset, models: Sequence[Model]) -> Dataset:
    """The data, scoring only the decisions that every model scores."""
    by_model = [np.concatenate([part.panel.scored(m) for part in data.parts]) for m in models]
    common = np.logical_and.reduce(by_model)
    if not common.any():
        raise InputError(f"{data.name} has no decision that all of the models can score.")
    return data if np.array_equal(common, data.decisions["scored"]) else data.scoring(common)


def unit_of(data: Dataset) -> str:
    return "subjects" if isinstance(data.design, SimultaneousDesign) else "sequences"


def splits_of(data: Dataset, holdout: float, folds: int | None, seed: int) -> list[Split]:
    """The first split gives the in-sample measures."""
    scored = data.decisions["scored"].to_numpy()
    whole = Split("all", data, np.zeros(len(scored), bool))
    if folds is not None:
        fold_of_row = fold_rows(data, folds, seed)
        tests = {f"fold {fold + 1}": fold_of_row == fold for fold in range(folds)}
        return [whole, *(Split(n, data.scoring(~rows), rows & scored) for n, rows in tests.items())]
    if holdout == 0:
        return [whole]
    held = holdout_rows(data, holdout, seed)
    return [Split("holdout", data.scoring(~held), held & scored)]


def fold_rows(data: Dataset, folds: int, seed: int = 0) -> Ints:
    """Each row's fold, from 0: subjects at random, or stretches of each session's sequences."""
    if not 2 <= folds <= MAX_FOLDS:
        raise InputError(f"The number of folds must be from 2 to {MAX_FOLDS}, not {folds}.")
    decisions = data.decisions
    scored = decisions["scored"].to_numpy()
    if unit_of(data) == "subjects":
        subjects = decisions.groupby(SUBJECT, observed=True).ngroup().to_numpy()
        drawn = np.random.default_rng(seed).permutation(np.unique(subjects[scored]))
        fold_of_subject = np.full(subjects.max() + 1, -1)
        fold_of_subject[drawn] = np.arange(len(drawn)) % folds
        fold_of_row = fold_of_subject[subjects]
    else:
        played = decisions.groupby("session", observed=True)["game_index"].transform("max") + 1
        fold_of_row = (decisions["game_index"] * folds // played).to_numpy()
    if len(np.unique(fold_of_row[scored])) < folds:
        raise InputError(f"{data.name} has too few {unit_of(data)} for {folds} folds.")
    return fold_of_row
