"""Parameters that differ between subjects, and estimates that are uncertain."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bots.model import MAX_PARAMETER, Parameter, Values
from games.arrays import Floats, Ints
from games.draws import Draws
from games.errors import InputError, unknown

SPREAD, ERROR, PAIR = "_sd", "_se", "~"  # lambda_sd, lambda_se and phi~lambda in a spec
MAX_SPREAD = 5.0  # in logs or log odds: beyond it, subjects differ by factors of millions
ROUNDING = 1e-6


def vary(parameter: Parameter, median: Any, shift: Any) -> Any:
    """The value that lies `shift` from the median, on a scale that has no bounds.

    That scale is the log odds between two bounds, the log of the distance from a single bound, and
    otherwise the parameter's own. A normal shift so gives a logit-normal, log-normal or normal.
    """
    low, high = parameter.lower, parameter.upper
    if math.isfinite(low) and math.isfinite(high):
        above = (median - low) * np.exp(shift)
        return low + (high - low) * above / (above + (high - median))
    if math.isfinite(low):
        return low + (median - low) * np.exp(shift)
    if math.isfinite(high):
        return high - (high - median) * np.exp(-shift)
    return median + shift


def spreads_of(parameters: Mapping[str, Parameter], names: Iterable[str]) -> dict[str, Parameter]:
    """For each of some parameters, the standard deviation of its shift between subjects."""
    spreads = {}
    for name in names:
        if name not in parameters:
            raise unknown("parameter to vary", name, parameters)
        own = parameters[name]
        meaning = f"spread of {name} between subjects"
        if math.isfinite(own.lower) or math.isfinite(own.upper):
            spreads[name + SPREAD] = Parameter(name + SPREAD, meaning, 0.5, upper=MAX_SPREAD)
        else:
            spreads[name + SPREAD] = Parameter(name + SPREAD, meaning, 1.0, unit=own.unit)
    return spreads


def individual(parameters: Mapping[str, Parameter], values: Values, normals: Values) -> Values:
    """The model's own values for subjects who have these standard normal draws, by name."""
    own = dict(values)
    for name, normal in normals.items():
        own[name] = vary(parameters[name], own[name], own.pop(name + SPREAD) * normal)
    return own


def _normal(draws: Draws, purpose: str, count: int) -> Floats:
    from scipy.special import ndtri

    return ndtri(draws.uniform(purpose, count))


@dataclass(frozen=True, eq=False)
class Variation:
    """How an agent's values differ from session to session, and then from seat to seat."""

    parameters: Mapping[str, Parameter]  # the model's and their spreads
    spreads: Mapping[str, float]  # by the spread's own name
    errors: Mapping[str, float]  # standard errors
    correlations: Mapping[tuple[str, str], float]

    def settings(self) -> dict[str, float]:
        return {
            **self.spreads,
            **{name + ERROR: error for name, error in self.errors.items()},
            **{PAIR.join(pair): value for pair, value in self.correlations.items()},
        }

    @cached_property
    def _root(self) -> Floats:
        """The symmetric square root of the errors' correlation matrix."""
        places = {name: place for place, name in enumerate(self.errors)}
        matrix = np.eye(len(places))
        for pair, value in self.correlations.items():
            if not places.keys() >= set(pair) or len(set(pair)) < 2:
                raise InputError(f"{PAIR.join(pair)} needs two parameters that have a NAME{ERROR}.")
            first, second = (places[name] for name in pair)
            matrix[first, second] = matrix[second, first] = value
        sizes, axes = np.linalg.eigh(matrix)
        if not (sizes > -ROUNDING).all():
            raise InputError("No distribution has these correlations between its errors.")
        return axes * np.sqrt(np.maximum(sizes, 0)) @ axes.T

    def of_sessions(self, values: Mapping[str, float], draws: Draws) -> dict[str, Any]:
        """Each group's values, [group]: normal around the estimates, and held within bounds."""
        drawn: dict[str, Any] = {**values, **self.spreads}
        sessions = Draws(draws.seed, draws.sessions, np.zeros_like(draws.groups))
        # Keyed by the errors, so that agents from one fit share a draw and those from two do not.
        normals = _normal(sessions, f"estimates {dict(self.errors)}", len(self.errors))
        for (name, error), weights in zip(self.errors.items(), self._root, strict=True):
            bounds = self.parameters[name].lower, self.parameters[name].upper
            drawn[name] = np.clip(drawn[name] + error * (normals * weights).sum(axis=1), *bounds)
        return drawn

    def of_seats(self, values: Mapping[str, float], draws: Draws, seats: Ints) -> Values:
        """The values of some seats in each group: floats, or arrays [1, group * seat]."""
        drawn = {
            name: np.repeat(value, len(seats))[None] if name in self.errors else value
            for name, value in self.of_sessions(values, draws).items()
        }
        size = seats.max() + 1
        normals = {
            name.removesuffix(SPREAD): _normal(draws, name, size)[:, seats].reshape(1, -1)
            for name in self.spreads
        }
        return individual(self.parameters, drawn, normals)


def take_variation(
    parameters: Mapping[str, Parameter], numbers: dict[str, float]
) -> Variation | None:
    """Remove the spreads, standard errors and correlations from a spec's numbers."""

    def take(suffix: str, known: Mapping[str, Parameter]) -> dict[str, float]:
        given = [name for name in known if name + suffix in numbers.keys() - parameters.keys()]
        return {name: numbers.pop(name + suffix) for name in given}

    spreads = take(SPREAD, parameters)
    every = {**parameters, **spreads_of(parameters, spreads)}
    pairs = {key.partition(PAIR)[::2]: numbers.pop(key) for key in list(numbers) if PAIR in key}
    variation = Variation(
        every, {name + SPREAD: value for name, value in spreads.items()}, take(ERROR, every), pairs
    )
    for name, value in variation.settings().items():
        upper = every[name].upper if name in every else MAX_PARAMETER
        low, high = (-1, 1) if PAIR in name else (0, upper)
        if not low <= value <= high or math.isinf(value):
            raise InputError(f"{name} must be from {low:g} to {high:g}, not {value}.")
    _ = variation._root  # refuse impossible correlations now, not in the first period
    return variation if variation.settings() else None
