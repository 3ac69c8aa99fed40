"""Finding our columns among a table's."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading import otree
from analysis.reading.files import read_table
from analysis.reading.sheet import Sheet, as_text, in_words
from analysis.reading.text import folded, is_blank
from games.assignments import unique
from games.decisions import COLUMNS
from games.errors import InputError, unknown

OURS = (*COLUMNS, "other_choice", "count")


def open_sheet(data: Path | pd.DataFrame, columns: Mapping[str, str] | None = None) -> Sheet:
    """The columns that we use, as text under our names. A column mapped to "" is left out."""
    asked = unique((folded(ours), str(theirs or "")) for ours, theirs in (columns or {}).items())
    for ours in asked.keys() - set(OURS):
        raise InputError(f"--columns takes OURS=THEIRS. {unknown('column of ours', ours, OURS)}")
    names = {*OURS, *otree.COLUMNS.values(), *map(folded, filter(None, asked.values()))}
    sheet = read_table(data, lambda cell: folded(cell) in names)
    from_otree = otree.is_export(sheet)
    if from_otree:
        sheet, asked = otree.by_round(sheet, asked)
    sheet = _without_filler(_select(sheet, asked))
    return otree.as_played(sheet) if from_otree else sheet


def _select(sheet: Sheet, asked: Mapping[str, str]) -> Sheet:
    header = [name.strip() for name in sheet.cells.columns]
    keys = list(map(folded, header))
    taken = set(map(folded, asked.values()))
    cells, theirs = {}, {}
    for ours, name in ({ours: ours for ours in OURS if ours not in taken} | dict(asked)).items():
        places = [place for place, key in enumerate(keys) if name and key == folded(name)]
        if len(places) > 1:
            raise InputError(f"{sheet.name} has {len(places)} columns named '{name}'.")
        if places:
            cells[ours], theirs[ours] = as_text(sheet.cells.iloc[:, places[0]]), header[places[0]]
        elif name and ours in asked:
            raise InputError(f"{sheet.name} has no column '{name}'. {_listed(header)}")
    if "choice" not in cells:
        raise InputError(
            f"{sheet.name} has no column 'choice'. Name the one that holds the choices with "
            f"--columns choice=NAME. {_listed(header)}"
        )
    settled = {*map(folded, theirs.values()), *asked}
    spare = [_is_offered(name) and folded(name) not in settled for name in header]
    return replace(
        sheet,
        cells=pd.DataFrame(cells, sheet.cells.index, copy=False),
        theirs=theirs,
        unused=sheet.cells.set_axis(header, axis=1).loc[:, spare],
    )


def _is_offered(name: str) -> bool:
    return bool(name) and not name.startswith(otree.BOOKKEEPING)


def _listed(header: list[str]) -> str:
    return f"Its columns: {in_words(list(filter(_is_offered, header)))}."


def _without_filler(sheet: Sheet) -> Sheet:
    """Drop empty rows, repeats of the header (from joined files), and columns with no values."""
    empty, heading = np.ones((2, len(sheet)), bool)
    for column, name in sheet.theirs.items():
        empty &= (sheet.cells[column] == "").to_numpy()
        heading &= (sheet.cells[column] == name).to_numpy()
    if (empty | heading).any():
        sheet = sheet.rows(~(empty | heading))
    valueless = [
        name for name in sheet.cells if name != "choice" and _has_no_values(sheet.cells[name])
    ]
    return replace(sheet, cells=sheet.cells.drop(columns=valueless))


def _has_no_values(column: pd.Series) -> bool:
    return all(map(is_blank, column.unique()))
