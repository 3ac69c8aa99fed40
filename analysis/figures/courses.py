"""The course of a measure over the periods, such as response times or a model's parameters."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.figures.frequencies import broken, time_axis, time_label
from analysis.figures.style import BLUE, new_figure, styled

FEW_STEPS = 40


@styled
def courses(panels: dict[str, pd.DataFrame], unit: str, top: float | None = None) -> Figure:
    """A panel for each table of game_index, game, period and value; a band from low to high."""
    figure, axes = new_figure(len(panels), height=2.3, sharey=bool(unit))
    for panel, (title, steps) in zip(axes, panels.items(), strict=True):
        places = broken(time_axis(panel, steps), steps)
        if "low" in steps:
            low, high = (broken(steps[edge].to_numpy(float), steps) for edge in ("low", "high"))
            panel.fill_between(places, low, high, color=BLUE, alpha=0.18, linewidth=0)
        marker = "o" if len(steps) <= FEW_STEPS else ""
        values = broken(steps["value"].to_numpy(float), steps)
        panel.plot(places, values, color=BLUE, marker=marker, markersize=2.5, clip_on=False)
        panel.set_title(title)
    for panel in axes:
        panel.set_ylim(0, top)
    axes[0].set_ylabel(unit)
    figure.supxlabel(time_label(steps))
    return figure
