"""The likelihood of a model on a data set, subject by subject."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.dataset import Dataset
from analysis.panel import Forecast, Panel, batch_size, select
from bots.model import Model, Values
from bots.registry import check_suited
from games.arrays import Floats

BUFFER = 1024  # elements; with numpy's larger default, broadcasting copies more than it saves


class Likelihood:
    """A value is a float, or an array shaped [batch, 1] or [batch, subject]."""

    def __init__(self, model: Model, data: Dataset) -> None:
        for part in data.parts:
            check_suited(model, part.design)
        self.model, self.data = model, data
        self.parameters = model.parameters(data.design)
        self._panels = [part.panel for part in data.parts]
        self.scored = np.concatenate([panel.scored(model) for panel in self._panels])
        self.subjects = pd.concat([panel.subjects for panel in self._panels], ignore_index=True)
        self._firsts = np.cumsum([0] + [len(panel.subjects) for panel in self._panels])
        self.subject_of_row = np.concatenate(
            [panel.subject_of_row + self._firsts[i] for i, panel in enumerate(self._panels)]
        )
        counts = np.bincount(self.subject_of_row, self.scored, len(self.subjects))
        self.subjects["n"] = counts.astype(int)

    def starts(self) -> list[dict[str, float]]:
        """Points that a fit should try beside its own."""
        return [start for part in self.data.parts for start in self.model.starts(part.design)]

    def contributions(self, values: Values) -> Floats:
        """Each subject's log-likelihood, [batch, subject]."""
        batch = batch_size(values)
        with np.errstate():  # which restores the buffer's size
            np.setbufsize(BUFFER)
            pieces = [
                panel.contributions(self.model, own, batch) for panel, own in self._split(values)
            ]
        return np.concatenate(pieces, axis=1)

    def forecasts(self, values: Values) -> Iterator[tuple[int, Forecast]]:
        """Forecasts with their part's number. Rows are positions in `data.decisions`."""
        first_row = 0
        for part, (panel, own) in enumerate(self._split(values)):
            for forecast in panel.forecasts(self.model, own):
                yield part, forecast._replace(rows=forecast.rows + first_row)
            first_row += len(panel.subject_of_row)

    def _split(self, values: Values) -> Iterator[tuple[Panel, Values]]:
        for panel, first in zip(self._panels, self._firsts, strict=False):
            yield panel, select(values, slice(None), first + np.arange(len(panel.subjects)))
