"""Which model predicts best: Camerer, Ho and Chong's (2004) Tables 8.3, 8.5 and 8.8."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparison.entrants import Entrant, entrants_for
from analysis.comparison.paired import pairwise_tests
from analysis.comparison.result import MEASURES, Comparison, load_comparison
from analysis.comparison.splits import HOLDOUT, Split, on_common_ground, splits_of, unit_of
from analysis.comparison.trials import Trial, run_trial
from analysis.dataset import Dataset
from analysis.inference.clusters import FEWEST
from analysis.loading import load
from analysis.panel import SUBJECT
from analysis.parallel import run_tasks
from bots.model import Model
from games.arrays import Ints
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
    table = _ranking(trials, tested)
    rows = tested[table.index[0]].index
    clusters, unit = _clusters(common.decisions.loc[rows])
    pairs = pairwise_tests({model: tested[model] for model in table.index if len(rows)}, clusters)
    return Comparison(
        data=data.name,
        unit=unit_of(data),
        holdout=holdout,
        folds=folds,
        seed=seed,
        n=len(trials[table.index[0]][0].fitted),
        n_holdout=len(rows),
        chance=_chance(common, rows),
        clustered_by=unit,
        clusters=len(np.unique(clusters)),
        table=_with_tests(table, pairs),
        pairs=pairs,
        estimates=_estimates(trials, splits),
        failures=failures,
        warnings=_warnings(data, common, trials),
    )


def _ranking(trials: Mapping[str, list[Trial]], tested: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each model's measures, the best first: by held-out log-likelihood, else by BIC."""
    rows = {}
    for model, own in trials.items():
        found, k, n = own[0].estimate, len(own[0].estimate.free), len(own[0].fitted)
        rows[model] = {
            "parameters": k,
            "converged": all(trial.estimate.converged for trial in own),
            **_accuracy(own[0].fitted, ""),
            "aic": 2 * k - 2 * found.loglik,
            "bic": k * np.log(n) - 2 * found.loglik,
            **_accuracy(tested[model], "holdout_"),
            **_economic_value(tested[model]),
        }
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(columns=MEASURES)
    # Rounding lets the simpler of two models that forecast alike come first.
    order = table.round(3).sort_values(["holdout_loglik", "bic"], ascending=[False, True]).index
    return table.loc[order].rename_axis("model")


def _accuracy(scores: pd.DataFrame, prefix: str) -> dict[str, float]:
    return {
        f"{prefix}loglik": scores["log_probability"].sum(min_count=1),
        f"{prefix}hit_rate": scores["hit"].mean(),
        f"{prefix}msd": scores["squared_error"].mean(),
    }


def _economic_value(scores: pd.DataFrame) -> dict[str, float]:
    """A percentage of payoffs means something only where they are positive."""
    actual, advised = scores.reindex(columns=["actual", "advised"]).mean()
    gain = advised - actual
    return {"value_points": gain, "value_percent": 100 * gain / actual if actual > 0 else np.nan}


def _with_tests(table: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Each model's p-values against the best log-likelihood and against the best hit rate."""
    if pairs.empty:
        return table
    swapped = pairs.rename(columns={"model": "rival", "rival": "model"})
    against = pd.concat([pairs, swapped]).set_index(["rival", "model"]).sort_index()
    return table.assign(
        vuong_p=against.loc[table.index[0], "vuong_p"],
        mcnemar_p=against.loc[table["holdout_hit_rate"].idxmax(), "mcnemar_p"],
    )


def _clusters(tested: pd.DataFrame) -> tuple[Ints, str]:
    groups = tested.groupby(SUBJECT[:2], observed=True)
    if groups.ngroups >= FEWEST:
        return groups.ngroup().to_numpy(), "group"
    return tested.groupby(SUBJECT, observed=True).ngroup().to_numpy(), "subject"


def _chance(data: Dataset, rows: pd.Index) -> float:
    """The hit rate of a uniform guess on some rows; on all scored ones if there are none."""
    sizes = np.empty(len(data.decisions))
    first = 0
    for part in data.parts:
        kinds = part.decisions.groupby(["game_index", "role"], observed=True).indices
        for (game, role), places in kinds.items():
            sizes[places + first] = len(part.design.actions(game, role))
        first += len(part.decisions)
    return float(np.mean(1 / sizes[rows if len(rows) else data.decisions["scored"]]))


def _estimates(trials: Mapping[str, list[Trial]], splits: Sequence[Split]) -> pd.DataFrame:
    rows = [
        (model, split.name, name, value, name not in trial.estimate.free)
        for model, own in trials.items()
        for split, trial in zip(splits, own, strict=True)
        for name, value in trial.estimate.values.items()
    ]
    return pd.DataFrame(rows, columns=["model", "split", "parameter", "estimate", "fixed"])


def _warnings(data: Dataset, common: Dataset, trials: Mapping[str, list[Trial]]) -> list[str]:
    warnings = []
    if dropped := data.decisions["scored"].sum() - common.decisions["scored"].sum():
        warnings.append(
            f"{dropped:,} decisions are scored for no model, since some model starts from them."
        )
    if data.decisions["period"].max() == 1:
        warnings.append("Each game is played once, so nothing is learned within a game.")
    for model, own in trials.items():
        if not all(trial.estimate.converged for trial in own):
            warnings.append(f"{model} did not converge, so it may be better than it looks here.")
        if reason := max(trial.advice_failure for trial in own):
            warnings.append(f"{model} has no economic value, since its advice failed. {reason}")
    return warnings
