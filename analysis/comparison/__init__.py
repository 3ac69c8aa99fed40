"""Which model predicts best: Camerer, Ho and Chong's (2004) Tables 8.3, 8.5 and 8.8."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparison.entrants import Entrant, entrants_for, idle_learners
from analysis.comparison.measures import (
    cautions,
    chance_hit_rate,
    clusters_for,
    estimates_of,
    ranking,
    with_tests,
)
from analysis.comparison.paired import pairwise_tests
from analysis.comparison.result import Comparison, load_comparison
from analysis.comparison.splits import HOLDOUT, on_common_ground, splits_of, unit_of
from analysis.comparison.trials import Trial, run_trial
from analysis.dataset import Dataset
from analysis.loading import load
from analysis.parallel import run_tasks
from bots.model import Model
from games.design import Design
from games.errors import InputError

__all__ = ["Comparison", "compare", "compare_entrants", "load_comparison"]


def compare(
    data: str | Path | pd.DataFrame | Dataset,
    models: str | Iterable[str | Model] | None = None,
    *,
    design: str | Path | Design | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    initial: str | None = None,
    options: Mapping[str, Any] | None = None,
    fix: Mapping[str, float] | None = None,
    free: Iterable[str] = (),
    holdout: float | None = None,
    folds: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
) -> Comparison:
    """Fit each model on some subjects (sequences in the trust game) and predict the others.

    By default the models are all that suit the design, and 30% is held out. `folds` holds out each
    of that many parts in turn, and `holdout=0` nothing. A key of `options`, `fix` or `free` is NAME
    or MODEL.NAME.
    """
    dataset = load(data, design, settings, columns)
    entrants = entrants_for(dataset, models, initial, options, fix, free)
    return compare_entrants(dataset, entrants, holdout, folds, seed, workers, ray)


def compare_entrants(
    data: Dataset,
    entrants: Sequence[Entrant],
    holdout: float | None = None,
    folds: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
) -> Comparison:
    if holdout is not None and folds is not None:
        raise InputError("Give either a share to hold out or a number of folds, not both.")
    if folds is None and holdout is None:
        holdout = HOLDOUT
    common = on_common_ground(data, [entrant.model for entrant in entrants])
    splits = splits_of(common, holdout or 0, folds, seed)
    tasks = [(entrant, split) for entrant in entrants for split in splits]
    work = partial(run_trial, common, seed)
    outcomes = run_tasks(work, tasks, label="Comparing models", workers=workers, ray=ray)

    trials: dict[str, list[Trial]] = {}
    failures: dict[str, str] = {}
    for (entrant, _), outcome in zip(tasks, outcomes, strict=True):
        if isinstance(outcome, str):
            failures.setdefault(entrant.model.name, outcome)
        else:
            trials.setdefault(entrant.model.name, []).append(outcome)
    trials = {model: own for model, own in trials.items() if model not in failures}
    if not trials:
        reasons = " ".join(f"{model}: {reason}" for model, reason in failures.items())
        raise InputError(f"No model could be fitted. {reasons}")

    tested = {model: pd.concat(trial.tested for trial in own) for model, own in trials.items()}
    table = ranking(trials, tested)
    rows = tested[table.index[0]].index
    clusters, unit = clusters_for(common.decisions.loc[rows])
    pairs = pairwise_tests({model: tested[model] for model in table.index if len(rows)}, clusters)
    count = len(np.unique(clusters))
    warnings = list(cautions(data, common, trials, unit if len(pairs) and count > 1 else ""))
    if idle := [name for name in idle_learners(data, entrants) if name in trials]:
        warnings.append(
            "Each game is played once, so these learning models are judged by how they start, "
            f"and most of their parameters have no effect: {', '.join(idle)}."
        )
    return Comparison(
        data=data.name,
        unit=unit_of(data),
        holdout=holdout,
        folds=folds,
        seed=seed,
        n=len(trials[table.index[0]][0].fitted),
        n_holdout=len(rows),
        chance=chance_hit_rate(common, rows),
        clustered_by=unit,
        clusters=count,
        table=with_tests(table, pairs),
        pairs=pairs,
        estimates=estimates_of(trials, splits),
        failures=failures,
        warnings=warnings,
    )
