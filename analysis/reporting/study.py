"""The data of a report, by treatment, with the models that were fitted to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.comparison import Comparison
from analysis.comparison.entrants import Entrant, is_one_shot
from analysis.comparison.trials import explain
from analysis.dataset import Dataset
from analysis.fitting import fit
from analysis.likelihood import Likelihood
from analysis.parallel import run_tasks
from analysis.results import Fit
from analysis.shares import Shares, choice_shares
from games.design import Design

MOST_SHOWN = 5
# The models of the papers' own tables and figures, in order of precedence.
FOR_DESIGN = ("teaching", "aqre", "rule-learning", "population-ewa")
FOR_ONE_SHOT = (*FOR_DESIGN, "ch", "qre", "level-k", "nash")
FOR_REPEATED = (*FOR_DESIGN, "ewa", "self-tuning-ewa", "belief", "reinforcement-pv", "qre")
NO_TREATMENT = ("groups", "sequences", "agent_model", "agent_lambda", "title", "source")


class Treatment(NamedTuple):
    """Sessions that differ at most in how many played, and for how many sequences."""

    label: str  # empty if it is the only one
    design: Design
    decisions: pd.DataFrame  # indexed by position among all of the data's


@dataclass(frozen=True, eq=False)
class Study:
    data: Dataset  # scoring what the comparison scored
    comparison: Comparison
    entrants: dict[str, Entrant]
    fits: dict[str, Fit]  # on all of the data, the best first
    problems: list[str]

    @cached_property
    def treatments(self) -> list[Treatment]:
        return treatments_of(self.data)

    def likelihood(self, model: str) -> Likelihood:
        return Likelihood(self.fits[model].model, self.data)

    def shares(self, treatment: Treatment) -> list[Shares]:
        forecasts = {
            model: (made for _, made in self.likelihood(model).forecasts(fitted.values))
            for model, fitted in list(self.fits.items())[:MOST_SHOWN]
        }
        return choice_shares(treatment.design, treatment.decisions, forecasts)


def treatments_of(data: Dataset) -> list[Treatment]:
    settings = pd.DataFrame([_telling_settings(part.design) for part in data.parts]).fillna("")
    telling = settings.loc[:, settings.nunique() > 1]
    keys = pd.factorize(settings.agg("\n".join, axis=1))[0]
    key_of_row = np.repeat(keys, [len(part.decisions) for part in data.parts])
    treatments = []
    for key in range(keys.max() + 1):
        parts = np.flatnonzero(keys == key)
        own = telling.iloc[parts[0]]
        label = ", ".join(f"{k} = {v}" if len(v) < 20 else f"its own {k}" for k, v in own.items())
        longest = max((data.parts[part].design for part in parts), key=lambda d: len(d.game_names))
        rows = data.decisions[key_of_row == key]
        treatments.append(Treatment(label and f"Treatment {key + 1} ({label})", longest, rows))
    return treatments


def _telling_settings(design: Design) -> dict[str, str]:
    any_size = design.flexible_size or design.leaves_out_absent
    ignored = (*NO_TREATMENT, "group_size") if any_size else NO_TREATMENT
    return {key: str(value) for key, value in design.settings().items() if key not in ignored}


def featured(data: Dataset, comparison: Comparison) -> list[str]:
    """The best model and the papers', in the order of the comparison."""
    ranked = list(comparison.table.index)
    classic = FOR_ONE_SHOT if is_one_shot(data) else FOR_REPEATED
    wanted = dict.fromkeys([ranked[0], *(model for model in classic if model in ranked)])
    return sorted(list(wanted)[:MOST_SHOWN], key=ranked.index)


def fit_all(data: Dataset, entrants: Sequence[Entrant], **method: Any) -> list[Fit | str]:
    """What `bgtlab fit` gives for each, or why it failed."""
    spread = {"workers": method.pop("workers"), "ray": method.pop("ray")}
    return run_tasks(partial(_fit, data, method), entrants, label="Estimating", **spread)


def _fit(data: Dataset, method: dict[str, Any], entrant: Entrant) -> Fit | str:
    try:
        return fit(data, entrant.model, fix=entrant.fix, free=entrant.free, workers=1, **method)
    except Exception as error:
        return f"{entrant.model.name} could not be fitted to all of the data. {explain(error)}"
