"""The `bgtlab` command."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from games.errors import InputError

COMMANDS = {
    "Run a session": ("serve", "texts", "payments", "export", "verify"),
    "Plan an experiment": ("designs", "predict", "pilot", "power"),
    "Analyse data": ("models", "fit", "test", "compare", "report"),
}

app = typer.Typer(
    help="A behavioural game theory lab: live sessions, bot pilots and model fits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, names in COMMANDS.items():
    for name in names:
        if find_spec(f"bgtlab.commands.{name}"):
            command = getattr(import_module(f"bgtlab.commands.{name}"), name)
            app.command(name, rich_help_panel=panel)(command)


@app.callback()
def _group() -> None:
    pass


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
