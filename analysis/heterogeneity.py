"""Likelihoods for subjects who differ: latent classes, and random coefficients.

Each subject is of one unseen kind k throughout, so L_i = sum_k w_k prod_t P(choice_it | k).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.dataset import Dataset
from analysis.likelihood import Likelihood
from analysis.panel import SUBJECT, Forecast, select
from bots.logit import log_logit, log_sum_exp
from bots.mixture import class_values, mix
from bots.model import Model, Values
from bots.variation import individual, spreads_of
from games.arrays import Floats, nearest_action
from games.errors import InputError

DRAWS = (32, 128, 256, 512)  # by the number of random parameters
MAX_DRAWS = 2**14
CHUNK_CELLS = 4_000_000  # parameter vectors x draws x subjects, held at once


class Heterogeneous(Likelihood, ABC):
    @abstractmethod
    def _joint(self, values: Values) -> Floats:
        """log w_k + log P(a subject's choices | k), [kind, batch, subject]."""

    @abstractmethod
    def _kinds(self, values: Values) -> Iterator[tuple[float, Iterator[tuple[int, Forecast]]]]:
        """Each kind's log weight and forecasts, at one parameter vector."""

    @abstractmethod
    def posterior(self, values: Values) -> pd.DataFrame:
        """What each subject's choices say about that subject."""

    def contributions(self, values: Values) -> Floats:
        return log_sum_exp(self._joint(values))

    def _weights(self, values: Values) -> Floats:
        """The posterior probability of each kind, [kind, subject]."""
        return np.exp(log_logit(self._joint(values)[:, 0]))

    def forecasts(self, values: Values) -> Iterator[tuple[int, Forecast]]:
        """Each kind's forecast, weighted by its probability given the subject's earlier choices."""
        decisions = self.data.decisions
        choices = nearest_action(decisions["move"].to_numpy())
        places = pd.DataFrame({"subject": self.subject_of_row, "game": decisions["game_index"]})
        order = np.lexsort((decisions["period"], places["game"], places["subject"]))
        subjects = self.subject_of_row[order]
        # Models may cut the rows into different pieces, so the sums are kept by game and role.
        sums: dict[tuple[int, int, str], tuple[Forecast, Floats]] = {}
        for log_weight, pieces in self._kinds(values):
            whole = _gathered(pieces)
            chosen = np.zeros(len(decisions))
            for rows, log_odds in (forecast[2:] for forecast in whole.values()):
                chosen[rows] = log_odds[choices[rows], np.arange(len(rows))]
            so_far = pd.Series(np.where(self.scored, chosen, 0)[order]).clip(lower=-1e200)
            earlier = np.empty(len(decisions))
            earlier[order] = so_far.groupby(subjects).cumsum().groupby(subjects).shift(fill_value=0)
            for key, forecast in whole.items():
                joint = log_weight + earlier[forecast.rows] + forecast.log_odds
                sums[key] = forecast, np.logaddexp(sums[key][1], joint) if key in sums else joint
        for (part, _, _), (forecast, joint) in sums.items():
            yield part, forecast._replace(log_odds=log_logit(joint))


def _gathered(pieces: Iterator[tuple[int, Forecast]]) -> dict[tuple[int, int, str], Forecast]:
    """One forecast for each part, game and role, with its rows in order."""
    found: dict[tuple[int, int, str], list[Forecast]] = {}
    for part, forecast in pieces:
        found.setdefault((part, forecast.game, forecast.role), []).append(forecast)
    whole = {}
    for key, forecasts in found.items():
        rows = np.concatenate([forecast.rows for forecast in forecasts])
        order = np.argsort(rows)
        log_odds = np.hstack([forecast.log_odds for forecast in forecasts])
        whole[key] = Forecast(*key[1:], rows[order], log_odds[:, order])
    return whole


class LatentClasses(Heterogeneous):
    """A class for each of `models`. Its parameters are named as in `bots.mixture.Mixture`."""

    def __init__(self, models: Sequence[Model], data: Dataset) -> None:
        self.mixture = mix(models)
        self._classes = {
            label: Likelihood(model, data) for label, model in self.mixture.labelled.items()
        }
        first, *others = self._classes.values()
        if any((other.scored != first.scored).any() for other in others):
            raise InputError(
                f"The classes of {self.mixture.name} would score different decisions: "
                "initial=first-period works only if every class uses it."
            )
        super().__init__(models[0], data)
        self.model, self.parameters = self.mixture, self.mixture.parameters(data.design)

    def _members(self, values: Values) -> Iterator[tuple[Floats, Likelihood, Values]]:
        shares = self.mixture.log_shares(values)
        for share, (label, likelihood) in zip(shares, self._classes.items(), strict=True):
            yield share, likelihood, class_values(label, likelihood.model, values)

    def _joint(self, values: Values) -> Floats:
        members = self._members(values)
        joint = [share + _once_each(likelihood, own) for share, likelihood, own in members]
        return np.stack(np.broadcast_arrays(*joint))

    def _kinds(self, values: Values) -> Iterator[tuple[float, Iterator[tuple[int, Forecast]]]]:
        for share, likelihood, own in self._members(values):
            yield share.item(), likelihood.forecasts(own)

    def posterior(self, values: Values) -> pd.DataFrame:
        """Each subject's probability of each class, and the likeliest as its `type`."""
        labels, weights = np.array(list(self._classes)), self._weights(values)
        columns = {
            f"p_{label.replace('-', '_')}": weight
            for label, weight in zip(labels, weights, strict=True)
        }
        return self.subjects[[*SUBJECT, "n"]].assign(type=labels[weights.argmax(axis=0)], **columns)


def _once_each(likelihood: Likelihood, values: Values) -> Floats:
    """Contributions of distinct vectors only: most steps of a derivative leave a class alone."""
    varying = {name: value for name, value in values.items() if np.ndim(value) and len(value) > 1}
    if not varying:
        return likelihood.contributions(values)
    _, firsts, places = np.unique(np.hstack([*varying.values()]), True, True, axis=0)
    distinct = {name: value[firsts] for name, value in varying.items()}
    return likelihood.contributions({**values, **distinct})[places.ravel()]


class RandomCoefficients(Heterogeneous):
    """Some parameters vary independently between subjects, as in `bots.variation.vary`.

    NAME is then the median and NAME_sd the spread. All subjects share the draws, so that what
    depends on the parameters alone, such as a hierarchy of thinkers, is worked out once for each.
    """

    def __init__(
        self,
        model: Model,
        data: Dataset,
        names: Sequence[str],
        draws: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(model, data)
        self.names = tuple(dict.fromkeys(names))
        if not self.names:
            raise InputError("Name at least one parameter to vary between subjects.")
        self.parameters = self.parameters | spreads_of(self.parameters, self.names)
        if draws is None:
            draws = DRAWS[min(len(self.names), len(DRAWS)) - 1]
        self.normals = normal_points(len(self.names), draws, seed)
        self._given = Likelihood(model, data)

    def _at(self, values: Values, normals: Floats) -> Values:
        return individual(self.parameters, values, dict(zip(self.names, normals, strict=True)))

    def _joint(self, values: Values) -> Floats:
        batch = max((len(value) for value in values.values() if np.ndim(value)), default=1)
        draws = self.normals.shape[1]
        repeated = {
            name: np.tile(value, (draws, 1)) if np.ndim(value) and len(value) > 1 else value
            for name, value in values.items()
        }
        own = self._at(repeated, np.repeat(self.normals, batch, axis=1)[..., None])
        return self._given.contributions(own).reshape(draws, batch, -1) - np.log(draws)

    def contributions(self, values: Values) -> Floats:
        batch = max((len(value) for value in values.values() if np.ndim(value)), default=1)
        size = max(1, CHUNK_CELLS // (self.normals.shape[1] * len(self.subjects)))
        everyone = np.arange(len(self.subjects))
        chunks = (select(values, slice(i, i + size), everyone) for i in range(0, batch, size))
        return np.vstack([log_sum_exp(self._joint(chunk)) for chunk in chunks])

    def _kinds(self, values: Values) -> Iterator[tuple[float, Iterator[tuple[int, Forecast]]]]:
        for point in self.normals.T:
            yield 0.0, self._given.forecasts(self._at(values, point))

    def posterior(self, values: Values) -> pd.DataFrame:
        """The posterior mean and standard deviation of each subject's own parameters."""
        weights, own = self._weights(values), self._at(values, self.normals[..., None])
        columns = {}
        for name in self.names:
            columns[name] = mean = (weights * own[name]).sum(axis=0)
            columns[f"{name}_se"] = np.sqrt((weights * (own[name] - mean) ** 2).sum(axis=0))
        return self.subjects[[*SUBJECT, "n"]].assign(**columns)


def normal_points(dimensions: int, draws: int, seed: int) -> Floats:
    """Scrambled Sobol draws, [dimension, draw], with exactly a standard normal's first two moments.

    Without that match, the draws' own error in mean and variance would pass into the estimates.
    """
    from scipy.stats import qmc

    if not 4 * dimensions <= draws <= MAX_DRAWS or draws & (draws - 1):
        raise InputError(
            f"The number of draws must be a power of 2 from {4 * dimensions} to {MAX_DRAWS:,}, "
            f"not {draws}."
        )
    points = qmc.MultivariateNormalQMC(np.zeros(dimensions), seed=seed).random(draws).T
    points -= points.mean(axis=1, keepdims=True)
    return np.linalg.solve(np.linalg.cholesky(points @ points.T / draws), points)
