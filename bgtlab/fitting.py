"""What the commands that fit models share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from bgtlab.options import output
from games.errors import InputError

Classes = Annotated[
    str | None,
    Option(metavar="N|A,B", help="Latent classes: how many of the model, or each one's model."),
]
Random = Annotated[
    list[str] | None, Option(metavar="NAME", help="Let a parameter vary between subjects.")
]
Draws = Annotated[
    int | None,
    Option(metavar="N", help="Draws for --random: a power of 2.", show_default="32 to 1,024"),
]
Starts = Annotated[
    int | None, Option(metavar="N", help="How many points to search from.", show_default="4")
]
Out = Annotated[Path | None, output("FILE", "Save the result as a new JSON file.")]


def pairs(assignments: Iterable[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for assignment in assignments or ():
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"'{assignment}' must have the form NAME=VALUE.")
        if found.setdefault(name, text) != text:
            raise InputError(f"{name} is given twice, as {found[name]} and as {text}.")
    return found


def numbers(assignments: Iterable[str] | None) -> dict[str, float]:
    from bots.spec import parse_number

    return {name: parse_number(name, text) for name, text in pairs(assignments).items()}


def names(lists: Iterable[str] | None) -> list[str]:
    """The names in a repeated option, each of which may be a list with commas."""
    return [name.strip() for text in lists or () for name in text.split(",") if name.strip()]


def common_arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options of every command that fits models, as `analysis` takes them."""
    from games.catalog import parse_settings

    return {name: given[name] for name in ("design", "initial", "seed", "workers", "ray")} | {
        "settings": parse_settings(given["settings"] or ()),
        "columns": pairs(given["columns"]),
        "options": pairs(given["option"]),
        "fix": numbers(given["fix"]),
        "free": names(given["free"]),
    }


def arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that `fit` and `test` share."""
    classes = given["classes"] or ""
    return common_arguments(given) | {
        "classes": int(classes) if classes.isdecimal() else names([classes]),
        "random": names(given["random"]),
        "draws": given["draws"],
        "bootstrap": given["bootstrap"],
        "starts": given["starts"],
    }


def deliver(result: Any, as_json: bool, out: Path | None = None) -> None:
    from analysis.json_text import strict_json

    print(strict_json(result.summary()) if as_json else result)
    if out:
        result.save(out)
