from typing import Annotated

from typer import Argument

from bgtlab import options


def texts(
    language: Annotated[str, Argument(metavar="LANGUAGE", help="A code such as en, de or pt_BR.")],
    study: options.Study = None,
) -> None:
    """Start a catalogue in which to reword or translate what subjects read."""
    from lab.screens.texts import start_catalogue

    path = start_catalogue(language, options.study_folder(study))
    print(f"Wrote {path}. Fill in the msgstr of each text that you want to change.")
