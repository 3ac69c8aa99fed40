"""The parts of a design file that hold a payoff table."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from games.arrays import Floats
from games.design import MAX_ACTIONS, Name
from games.exact import Exact


def _distinct(labels: tuple[str, ...]) -> tuple[str, ...]:
    if len({label.casefold() for label in labels}) < len(labels):
        raise ValueError("two actions have the same label")
    return labels


Labels = Annotated[
    tuple[Name, ...], Field(min_length=2, max_length=MAX_ACTIONS), AfterValidator(_distinct)
]
Table = tuple[tuple[Exact, ...], ...]


def as_array(key: str, table: Sequence[Sequence[Fraction]], rows: int, columns: int) -> Floats:
    if len(table) != rows:
        raise ValueError(f"{key}: {rows} actions need {rows} rows, not {len(table)}")
    for number, row in enumerate(table, 1):
        if len(row) != columns:
            raise ValueError(f"{key}: row {number} needs {columns} numbers, not {len(row)}")
    return np.array(table, dtype=float)
