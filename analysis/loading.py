"""Loading decisions from a data folder, a table or a DataFrame."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.dataset import Dataset, Part
from analysis.reading import folder as folders
from analysis.reading.columns import open_sheet
from analysis.reading.parts import read_parts
from analysis.reading.sheet import Sheet
from games.catalog import load_design
from games.data_folder import DECISIONS, read_runs
from games.design import Design
from games.errors import InputError
from games.kinds import TrustDesign
from games.kinds.matrix import PairDesign
from games.manifest import MANIFEST


def load(
    data: str | Path | pd.DataFrame | Dataset,
    design: str | Path | Design | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
) -> Dataset:
    """Read decisions and check them against their design.

    A table or a DataFrame needs `design`. A folder brings its own: there, `design` names one of
    its experiments, or else replaces the frozen design. `settings` change the design, and `columns`
    maps our column names to the table's, or to "" to leave one out.
    """
    if isinstance(data, Dataset):
        if design or settings or columns:
            raise InputError("This data set is loaded already: its design and columns are settled.")
        return data
    source = data if isinstance(data, pd.DataFrame) else Path(data)
    if isinstance(source, Path):
        if not source.exists():
            raise InputError(f"There is no file or folder {source}.")
        if source.is_dir():
            return _load_folder(folders.decisions_file(source), design, settings, columns)
        if (
            not design
            and source.stem == Path(DECISIONS).stem
            and source.with_name(MANIFEST).exists()
        ):
            return _load_folder(source, design, settings, columns)
    name = source.name if isinstance(source, Path) else "data"
    if not design:
        raise InputError(
            f"{name} is a single table, so it needs the design under which it was played: add "
            "--design with a built-in name or a design file."
        )
    design = load_design(design, settings)
    dataset = _dataset(name, [(_not_empty(open_sheet(source, columns)), design)])
    if _assumes_group_size(dataset.parts[0]):
        return replace(dataset, name=f"{name} (one-shot, taken as groups of {design.group_size})")
    return dataset


def _assumes_group_size(part: Part) -> bool:
    """Whether payoffs depend on a size of group that these first choices do not show."""
    if isinstance(part.design, PairDesign | TrustDesign) or part.decisions["period"].max() > 1:
        return False
    sizes = part.decisions.groupby(["session", "group", "game_index"]).size()
    return bool((sizes != part.design.group_size).any())


def _load_folder(
    file: Path,
    design: str | Path | Design | None,
    settings: Mapping[str, Any] | None,
    columns: Mapping[str, str] | None,
) -> Dataset:
    runs = read_runs(file.parent)
    sheet = _not_empty(folders.open_decisions(file, columns))
    run_of_row = folders.run_of_rows(sheet, runs)
    found = folders.experiments(runs, np.flatnonzero(np.bincount(run_of_row)))
    other = None if not design or (isinstance(design, str) and design in found) else design
    if other and (len(found) == 1 or not isinstance(other, str) or Path(other).is_file()):
        other = load_design(other)
    name = other.name if isinstance(other, Design) else str(design or "")
    chosen = folders.choose(file.parent, found, name)
    designs = {place: load_design(other or runs[place].design, settings) for place in chosen}
    simulated = any(runs[place].simulated for place in chosen)
    title = file.resolve().parent.name + " (simulated)" * simulated
    return _dataset(title, folders.by_design(sheet, run_of_row, designs))


def _not_empty(sheet: Sheet) -> Sheet:
    if not len(sheet):
        raise InputError(f"{sheet.name} holds no decisions.")
    return sheet


def _dataset(name: str, sheets: Iterable[tuple[Sheet, Design]]) -> Dataset:
    """People's choices are scored or, if there are none, the agents'. Takeovers never are."""
    tables = [part for sheet, design in sheets for part in read_parts(sheet, design)]
    scored = "human" if any((table["source"] == "human").any() for _, table in tables) else "agent"
    parts = [
        Part(design, table.assign(scored=table["source"].array == scored).reset_index(drop=True))
        for design, table in tables
    ]
    return Dataset(tuple(parts), name)
