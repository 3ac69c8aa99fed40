"""One fit over several treatments or designs, with some parameters shared."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from analysis.arguments import listed
from analysis.dataset import Dataset
from analysis.estimation import estimate
from analysis.fitting import Data, infer
from analysis.inference.clusters import critical_value
from analysis.likelihood import Likelihood
from analysis.loading import load
from analysis.results import Fit
from analysis.specification import Classes, Method, specify, spelled
from bots.model import Model, Parameter, Values
from games.arrays import Floats
from games.errors import InputError, unknown


class Pooled:
    """Likelihoods side by side. A parameter that is not shared becomes NAME[TREATMENT]."""

    def __init__(self, treatments: Mapping[str, Likelihood], shared: Collection[str]) -> None:
        self.treatments = treatments
        owns = list(treatments.values())
        self.model = owns[0].model
        parts = tuple(part for own in owns for part in own.data.parts)
        self.data = Dataset(parts, ", ".join(treatments))
        self.scored = np.concatenate([own.scored for own in owns])
        subjects = [own.subjects.assign(treatment=label) for label, own in treatments.items()]
        self.subjects = pd.concat(subjects, ignore_index=True)
        self.names = {
            label: {name: name if name in shared else f"{name}[{label}]" for name in own.parameters}
            for label, own in treatments.items()
        }
        self.parameters: dict[str, Parameter] = {}
        for name in dict.fromkeys(name for own in owns for name in own.parameters):
            for label, own in treatments.items():
                if p := own.parameters.get(name):
                    ceiling = p.ceiling and partial(self._ceiling, p.ceiling, label)
                    renamed = replace(p, name=self.names[label][name], ceiling=ceiling)
                    self.parameters.setdefault(renamed.name, renamed)
        self.proposals: list[dict[str, float]] = []

    def starts(self) -> list[dict[str, float]]:
        return self.proposals

    def contributions(self, values: Values) -> Floats:
        pieces = [
            own.contributions(self.of(label, values)) for label, own in self.treatments.items()
        ]
        batch = max(map(len, pieces))
        return np.hstack([np.broadcast_to(piece, (batch, piece.shape[1])) for piece in pieces])

    def of(self, label: str, values: Values) -> dict[str, Any]:
        """The values that one treatment uses, under the model's own names."""
        return {name: values[full] for name, full in self.names[label].items() if full in values}

    def copies(self, name: str) -> list[str]:
        """The parameters that a name means: itself, or its copy in every treatment."""
        copies = (names[name] for names in self.names.values() if name in names)
        return list(dict.fromkeys(copies)) or [name]

    def _ceiling(self, ceiling: Callable[[Values], Any], label: str, values: Values) -> Any:
        return ceiling(self.of(label, values))


def fit_pooled(
    treatments: Mapping[str, Data] | Sequence[str | Path],
    model: str | Model,
    *,
    shared: Iterable[str] = (),
    design: Any = None,
    settings: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    initial: str | None = None,
    options: Mapping[str, Any] | None = None,
    classes: Classes = None,
    random: Sequence[str] = (),
    draws: int | None = None,
    **method: Any,
) -> Fit:
    """Fit treatments together, and test each difference in the parameters that are not `shared`.

    The other arguments are those of `fit`. In them NAME means that parameter in every treatment,
    and NAME[TREATMENT] in one.
    """
    if not isinstance(treatments, Mapping):
        treatments = _labelled(list(map(Path, listed(treatments))))
    if len(treatments) < 2:
        raise InputError("A pooled fit needs at least two treatments.")
    specification, how = specify(model, initial, options, classes, random, draws), Method.of(method)
    owns = {
        str(label): specification.likelihood(load(data, design, settings, columns), how.seed)
        for label, data in treatments.items()
    }
    known = {name: p for own in owns.values() for name, p in own.parameters.items()}
    first = next(iter(owns.values()))
    how, shared = how.named(first), set(spelled(first, dict.fromkeys(listed(shared))))
    for name in shared - known.keys():
        raise unknown("parameter to share", name, known)
    singled = {name.partition("[")[0] for name in (*how.fix, *how.free) if "[" in name}
    held = {n for n, p in known.items() if n in how.fix or not (p.free or n in how.free)}
    pooled: Any = Pooled(owns, shared | (held - singled))
    how = replace(
        how,
        fix={full: how.fix[name] for name in sorted(how.fix) for full in pooled.copies(name)},
        free=[full for name in how.free for full in pooled.copies(name)],
        profile=how.profile and [full for name in how.profile for full in pooled.copies(name)],
    )
    pooled.proposals = _separate_estimates(pooled, how)
    fitted = infer(specification, how, how.peak(pooled))
    return replace(fitted, differences=_differences(pooled, fitted))


def _labelled(paths: list[Path]) -> dict[str, Data]:
    """By their names, or by their whole paths if two have one name."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("The same data is given twice; each treatment needs its own.")
    named: dict[str, Data] = {path.stem: path for path in paths}
    return named if len(named) == len(paths) else {path.as_posix(): path for path in paths}


def _separate_estimates(pooled: Pooled, how: Method) -> list[dict[str, float]]:
    """Each treatment's own estimates, with the shared parameters from one treatment at a time."""
    found = []
    for label, own in pooled.treatments.items():
        free = pooled.of(label, dict.fromkeys(how.free))
        values = estimate(own, pooled.of(label, how.fix), free, seed=how.seed).values
        found.append({pooled.names[label][name]: value for name, value in values.items()})
    together = {name: value for values in found for name, value in values.items()}
    return [together | values for values in found]


def _differences(pooled: Pooled, fit: Fit) -> pd.DataFrame:
    """t tests on the joint covariance. There is none for a parameter without a standard error."""
    rows, values = [], fit.values
    for (first, names), (second, others) in combinations(pooled.names.items(), 2):
        for name in names:
            pair = [names[name], others.get(name, names[name])]
            if pair[0] != pair[1] and set(pair) <= set(fit.free):
                contrast = np.array([-1, 1])
                variance = contrast @ fit.covariance.loc[pair, pair].to_numpy() @ contrast
                rows.append((name, first, second, values[pair[1]] - values[pair[0]], variance**0.5))
    table = pd.DataFrame(rows, columns=["parameter", "first", "second", "estimate", "se"])
    difference, error = table["estimate"].astype(float), table["se"].astype(float)
    reach = critical_value(fit.freedom) * error
    p = 2 * stdtr(fit.freedom, -(difference / error).abs())
    return table.assign(low=difference - reach, high=difference + reach, p=p)
