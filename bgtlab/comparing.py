"""The options that `compare` and `report` share."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option

from bgtlab import fitting, parsing

Models = Annotated[
    list[str] | None,
    Option("--models", metavar="A,B,...", help="The models.", show_default="all that suit"),
]
Holdout = Annotated[
    float | None,
    Option(
        metavar="SHARE",
        help="The share of subjects (sequences in the trust game) to predict; 0 for none.",
        show_default="0.3",
    ),
]
Folds = Annotated[int | None, Option(metavar="K", help="Predict each of K folds in turn instead.")]


def arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """A command's options, as `analysis.compare` and `analysis.report` take them."""
    return fitting.common_arguments(given) | {
        "models": parsing.names(given["models"]) if given["models"] else None,
        "holdout": given["holdout"],
        "folds": given["folds"],
    }
