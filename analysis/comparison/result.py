"""A comparison of models, which prints, and saves as JSON."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparison.paired import COLUMNS, SAME
from analysis.json_text import save_json
from analysis.printing import Printed
from analysis.tables import Table, p_value
from games.errors import InputError

MEASURES = [
    *("parameters", "converged", "loglik", "aic", "bic", "hit_rate", "msd"),
    *("holdout_loglik", "vuong_p", "holdout_hit_rate", "mcnemar_p", "holdout_msd"),
    *("value_points", "value_percent"),
]
LEVEL = 0.05
FEW_RIVALS = 4
LOWER_IS_BETTER = ["aic", "bic", "msd", "holdout_msd"]
HIGHER_IS_BETTER = [
    *("loglik", "hit_rate", "holdout_loglik", "holdout_hit_rate", "value_points", "value_percent")
]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Printed):
    data: str
    unit: str  # what is held out: subjects or sequences
    holdout: float | None
    folds: int | None
    seed: int
    n: int  # the decisions behind the in-sample measures
    n_holdout: int
    chance: float  # the hit rate of a uniform guess
    clustered_by: str  # group or subject
    clusters: int
    table: pd.DataFrame  # MEASURES by model, the best first
    pairs: pd.DataFrame  # the tests of every pair of models
    estimates: pd.DataFrame  # by model, split and parameter
    failures: dict[str, str]  # why a model is not in the table
    warnings: list[str]

    @property
    def best(self) -> str:
        """The highest held-out log-likelihood; with nothing held out, the lowest BIC."""
        return str(self.table.index[0])

    @property
    def rivals(self) -> list[str]:
        """The other models that Vuong's test does not tell from the best, nor a choice refutes."""
        others = self.table[1:]
        told = (others["vuong_p"] < LEVEL) | (others["holdout_loglik"] == -math.inf)
        return list(others.index[~told])

    @property
    def method(self) -> str:
        if self.folds:
            return (
                f"Each of {self.folds} folds of the {self.unit} is predicted from a fit to the "
                "other folds."
            )
        if not self.holdout:
            return "Nothing is held out, so the models are ranked by BIC and not tested."
        which = "a random" if self.unit == "subjects" else "each session's first"
        return (
            f"Each model is fitted to {which} {1 - self.holdout:.0%} of the {self.unit} and "
            f"predicts the other {self.holdout:.0%}: {self.n:,} and {self.n_holdout:,} decisions."
        )

    @property
    def verdict(self) -> str:
        scores = self.table["holdout_loglik" if self.n_holdout else "bic"]
        leaders = list(scores.index[np.isclose(scores, scores[self.best], rtol=0, atol=SAME)])
        alone, who = len(leaders) == 1, ", ".join(leaders)
        if not self.n_holdout:
            return f"{who} {'has' if alone else 'tie for'} the lowest BIC."
        if len(self.table) == 1:
            return f"{who} is the only model."
        lead = f"{who} {'predicts best' if alone else 'tie for the best prediction'}"
        if self.clusters < 2:
            return f"{lead}, but with one subject held out no test is possible."
        others = len(self.table) - len(leaders)
        close = [model for model in self.rivals if model not in leaders]
        rivals = ", ".join(close)
        if len(close) > FEW_RIVALS:
            rivals = f"{len(close)} of the other {others} models"
        how = ", and significantly (5%) better than each other model" if others else ""
        if rivals:
            how = f", but not significantly (5%) better than {rivals}"
        simplest = self.table["bic"].idxmin()
        aside = f" In sample, {simplest} has the lowest BIC." * (simplest != self.best)
        return f"{lead}{how}.{aside}"

    @property
    def notes(self) -> list[str]:
        failed = [f"{model} failed and is left out. {why}" for model, why in self.failures.items()]
        return failed + self.warnings

    def tables(self) -> list[Table]:
        """Out of sample, if anything is held out, and in sample."""
        frame, scores = self.table.reset_index(), self.table.round(6)
        bold = (scores[HIGHER_IS_BETTER] == scores[HIGHER_IS_BETTER].max()).join(
            scores[LOWER_IS_BETTER] == scores[LOWER_IS_BETTER].min()
        )
        bold["holdout_loglik"] |= scores["vuong_p"] >= LEVEL
        bold["holdout_hit_rate"] |= scores["mcnemar_p"] >= LEVEL
        inside = Table(
            "fit_in_sample",
            f"In sample ({self.n:,} decisions)",
            frame[["model", *MEASURES[:7]]],
            {
                "model": ("Model", ""),
                "parameters": ("Parameters", "d"),
                "loglik": ("Log-lik.", ".1f"),
                "aic": ("AIC", ".1f"),
                "bic": ("BIC", ".1f"),
                "hit_rate": ("Hits", ".1%"),
                "msd": ("MSD", "#.4g"),
            },
            bold=bold,
        )
        note = f"A uniform guess hits {self.chance:.1%}."
        if self.table[["vuong_p", "mcnemar_p"]].notna().to_numpy().any():
            note += (
                " Vuong's p is against the best log-likelihood and McNemar's against the best hit "
                f"rate, two-sided and clustered by {self.clustered_by} ({self.clusters:,})."
            )
        if self.table["value_points"].notna().any():
            note += " Value is what the model's advice would have added to a payoff, from period 2."
        outside = Table(
            "fit_out_of_sample",
            f"Out of sample ({self.n_holdout:,} decisions)",
            frame[["model", *MEASURES[7:]]],
            {
                "model": ("Model", ""),
                "holdout_loglik": ("Log-lik.", ".1f"),
                "vuong_p": ("Vuong p", p_value),
                "holdout_hit_rate": ("Hits", ".1%"),
                "mcnemar_p": ("McNemar p", p_value),
                "holdout_msd": ("MSD", "#.4g"),
                "value_points": ("Value", "+.2f"),
                "value_percent": ("Value %", "+.1f"),
            },
            note,
            bold,
        )
        return [outside, inside] if self.n_holdout else [inside]

    def parts(self) -> list[str | Table]:
        parts: list[str | Table] = [f"{self.data}: {self.verdict}", self.method]
        for table in self.tables():
            parts += [table, table.note] if table.note else [table]
        return parts + [f"Warning: {note}" for note in self.notes]

    def summary(self) -> dict[str, Any]:
        """What `bgtlab compare --json` prints."""
        plain = {name: v for name, v in vars(self).items() if not isinstance(v, pd.DataFrame)}
        frames = {
            "models": self.table.to_dict("index"),
            "pairs": self.pairs.to_dict("records"),
            "estimates": self.estimates.to_dict("records"),
        }
        return {"best": self.best, **plain, **frames}

    def save(self, path: str | Path) -> None:
        save_json(path, self.summary())


def load_comparison(path: str | Path) -> Comparison:
    """Read what `Comparison.save` or `bgtlab compare --json` wrote."""
    try:
        saved: dict[str, Any] = json.loads(Path(path).read_bytes())
        del saved["best"]
        table = pd.DataFrame.from_dict(saved.pop("models"), orient="index").rename_axis("model")
        pairs = pd.DataFrame(saved["pairs"], columns=COLUMNS)
        frames = {
            "table": table.astype(dict.fromkeys(MEASURES[2:], float)),
            "pairs": pairs.astype(dict.fromkeys(COLUMNS[2:], float)),
            "estimates": pd.DataFrame(saved["estimates"]).astype({"estimate": float}),
        }
        return Comparison(**saved | frames)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a saved comparison: {error!r}.") from None
