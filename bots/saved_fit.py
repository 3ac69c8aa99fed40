"""A saved fit, read as the settings of an agent spec."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from bots.mixture import mix, spec_options
from bots.registry import get_model
from bots.variation import ERROR, PAIR, SPREAD
from games.errors import InputError, unknown

FORMAT = 1
MAX_BYTES = 200_000_000


class SavedFit(NamedTuple):
    model: str  # A+B for latent classes
    options: dict[str, str]
    estimates: dict[str, float]
    free: tuple[str, ...]
    covariance: Mapping[str, Mapping[str, float]]  # of the estimates that have a standard error

    def numbers(self, held: set[str], uncertain: bool) -> dict[str, float]:
        """The estimates but for those `held`, with their standard errors and correlations."""
        names = [name for name in self.covariance if uncertain and name not in held]
        errors = {name: self.covariance[name][name] ** 0.5 for name in names}
        return {
            **{name: value for name, value in self.estimates.items() if name not in held},
            **{name + ERROR: error for name, error in errors.items()},
            **{
                a + PAIR + b: max(-1, min(1, self.covariance[a][b] / errors[a] / errors[b]))
                for a, b in combinations(names, 2)
            },
        }

    def spare(self, known: set[str], recast: bool) -> set[str]:
        """What the model lacks here. An estimate is only dropped if an option `recast` it."""
        lacking = {name for name in self.estimates if name.removesuffix(SPREAD) not in known}
        return lacking - known - (set() if recast else set(self.free))


@contextmanager
def open_fit(path: Path) -> Iterator[dict[str, Any]]:
    """A saved fit's contents. Whatever is missing from them in the block is an InputError."""
    if not path.is_file():
        raise InputError(f"There is no saved fit {path}. `bgtlab fit --out FILE.json` writes one.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a saved fit may have at most {MAX_BYTES:,} bytes.")
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise InputError(f"{path} has format {stored['format']}; this version reads {FORMAT}.")
        yield stored
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is not a fit saved by `bgtlab fit --out`.") from None


def read_fit(path: Path, treatment: str | None = None) -> SavedFit:
    with open_fit(path) as stored:
        return _saved(stored, _own_names(stored["parameters"], treatment, path))


def _own_names(names: Iterable[str], treatment: str | None, path: Path) -> dict[str, str]:
    """The model's name for each stored one that applies. A pooled fit has NAME[TREATMENT]."""
    parts = {name: name.removesuffix("]").partition("[")[::2] for name in names}
    treatments = list(dict.fromkeys(label for _, label in parts.values() if label))
    if treatment is None and treatments:
        raise InputError(f"{path} pools treatments: add treatment={' or '.join(treatments)}.")
    if treatment is not None and treatment not in treatments:
        raise unknown(f"treatment of {path}", treatment, treatments)
    return {name: own for name, (own, label) in parts.items() if label in ("", treatment)}


def _saved(stored: dict[str, Any], names: dict[str, str]) -> SavedFit:
    classes = [get_model(*named) for named in stored["classes"]]
    model = mix(classes) if classes else get_model(stored["model"], stored["options"])
    index, rows = stored["covariance"]["index"], stored["covariance"]["data"]
    free = {names[name]: place for place, name in enumerate(index) if name in names}
    known = {name: place for name, place in free.items() if (rows[place][place] or 0) > 0}
    return SavedFit(
        model.name,
        {key: str(value) for key, value in spec_options(model).items() if value is not None},
        {own: float(stored["parameters"][name]["estimate"]) for name, own in names.items()},
        tuple(free),
        {a: {b: float(rows[i][j]) for b, j in known.items()} for a, i in known.items()},
    )
