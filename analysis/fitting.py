"""Fit a model to data, with inference."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from analysis.dataset import Dataset, Part
from analysis.estimation import Peak
from analysis.heterogeneity import Heterogeneous
from analysis.inference import assessment
from analysis.inference.bootstrap import bootstrap
from analysis.inference.clusters import clusters_of
from analysis.loading import load
from analysis.parallel import run_tasks
from analysis.results import Fit
from analysis.scoring import holdout_rows, score_decisions
from analysis.specification import Classes, Method, Specification, specify
from bots.model import Model, Parameter
from games.design import Design
from games.errors import InputError, unknown

Data: TypeAlias = str | Path | pd.DataFrame | Dataset
MAX_SEPARATE_FITS = 2000


def fit(
    data: Data,
    model: str | Model,
    *,
    design: str | Path | Design | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    initial: str | None = None,
    options: Mapping[str, Any] | None = None,
    classes: Classes = None,
    random: Sequence[str] = (),
    draws: int | None = None,
    by: str | None = None,
    holdout: float | None = None,
    **method: Any,
) -> Fit:
    """Maximum likelihood estimates, with standard errors clustered by group.

    `classes` is a number of latent classes, or their models. `by="game"` or `"session"` adds a fit
    of each, in `Fit.by`. `holdout` is the share of subjects to predict instead of fit. The other
    arguments are those of `Method`: fix, free, profile, bootstrap, starts, seed, workers and ray.
    """
    specification = specify(model, initial, options, classes, random, draws)
    dataset = load(data, design, settings, columns)
    how = Method.of(method)
    pieces = dict(_pieces(dataset, by)) if by else {}
    whole = _fit(specification, how, holdout, dataset)
    work = partial(_fit, specification, replace(how, workers=1, ray=None), holdout)
    fits = run_tasks(work, pieces.values(), label="Fits", workers=how.workers, ray=how.ray)
    return replace(whole, by=dict(zip(pieces, fits, strict=True)))


def _fit(specification: Specification, how: Method, holdout: float | None, data: Dataset) -> Fit:
    held = None if holdout is None else holdout_rows(data, holdout, how.seed)
    likelihood = specification.likelihood(data if held is None else data.scoring(~held), how.seed)
    how = how.named(likelihood)
    fitted = infer(specification, how, how.peak(likelihood))
    if held is None:
        return fitted
    scores = score_decisions(specification.likelihood(data, how.seed), fitted.values)
    scores = scores[held[scores.index]]
    loglik, hit_rate = float(scores["log_probability"].sum()), float(scores["hit"].mean())
    return replace(fitted, holdout={"n": len(scores), "loglik": loglik, "hit_rate": hit_rate})


def _pieces(data: Dataset, by: str) -> Iterator[tuple[str, Dataset]]:
    """Each session alone; or each game, with the games before it as its history."""
    if by not in ("game", "session"):
        raise unknown("way to split the data", by, ["game", "session"])
    decisions = data.decisions[data.decisions["scored"]]
    labels = decisions.sort_values("game_index" if by == "game" else by)[by].unique()
    if len(labels) > MAX_SEPARATE_FITS:
        raise InputError(f"That is {len(labels):,} fits. The limit is {MAX_SEPARATE_FITS:,}.")
    for label in labels:
        if by == "game":
            piece = data.scoring((data.decisions[by] == label).to_numpy())
        else:
            rows = ((part, part.decisions[part.decisions[by] == label]) for part in data.parts)
            parts = (
                Part(part.design, own.reset_index(drop=True)) for part, own in rows if len(own)
            )
            piece = Dataset(tuple(parts))
        yield str(label), replace(piece, name=f"{by} {label} of {data.name}")


def infer(specification: Specification, how: Method, peak: Peak) -> Fit:
    likelihood = peak.surface.likelihood
    clusters = clusters_of(likelihood.subjects)
    found, covariance, draws, warnings = pd.DataFrame(), pd.DataFrame(), None, []
    edge, inflation = "", {}
    if peak.surface.space.names:
        assessed = assessment.assess(peak, clusters, how.profile)
        peak, edge, inflation, refits = assessed.peak, assessed.edge, assessed.inflation, None
        if how.bootstrap:
            refits = bootstrap(peak, clusters, how.bootstrap, how.seed, how.workers, how.ray)
            draws = pd.DataFrame(refits.values, columns=list(peak.surface.space.names))
        found, covariance = assessment.tabulate(assessed, clusters, refits)
        warnings = list(assessment.warnings_of(assessed, clusters, refits))
    if np.isinf(peak.loglik):
        warnings.append("The model gives some choice no chance at all, so its likelihood is 0.")
    parameters, values = likelihood.parameters, peak.estimate.values
    if isinstance(likelihood, Heterogeneous):
        warnings += likelihood.warnings(values)
    table = found.reindex(index=list(values), columns=["estimate", "se", "low", "high"])
    table = table.assign(
        estimate=np.array(list(values.values()), float),
        interval=[found["interval"][name] if name in found.index else "" for name in values],
        status=[
            found["status"][name] if name in found.index else assessment.FIXED for name in values
        ],
        per_money=[
            values[name] / _point_value(p, likelihood.data) for name, p in parameters.items()
        ],
        meaning=[parameter.meaning for parameter in parameters.values()],
    )
    return Fit(
        model=specification.model,
        classes=specification.classes,
        random=specification.random,
        design=likelihood.data.design,
        data=likelihood.data.name,
        n=int(likelihood.scored.sum()),
        loglik=peak.loglik,
        converged=peak.converged,
        table=table,
        covariance=covariance,
        clusters=len(clusters),
        cluster_unit=clusters.unit,
        freedom=clusters.freedom,
        seed=how.seed,
        warnings=tuple(warnings),
        draws=draws,
        likelihood=likelihood,
        edge=edge,
        inflation=inflation,
    )


def _point_value(parameter: Parameter, data: Dataset) -> float:
    """The money that a sensitivity's point is worth; NaN if there is no one such amount."""
    worths = set()
    for design in (part.design for part in data.parts):
        named = [role for role in design.roles if role and role in parameter.name]
        roles = named or design.roles[-1:]
        worths |= {(design.currency, design.money_per_point(role)) for role in roles}
    worth = worths.pop()[1] if len(worths) == 1 else 0
    return float(worth) if worth and parameter.unit == "per point" else np.nan
