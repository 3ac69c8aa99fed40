"""Where a report goes. Nothing is overwritten."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from analysis.results import check_new
from games.data_folder import check_free
from games.errors import InputError


def files_folder(out: Path) -> Path:
    return out.with_name(f"{out.stem}_files")


def check_places(out: Path) -> None:
    """Refuse before the work, not after it."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so its name must end in .html: {out} does not.")
    check_new(out)
    check_free(files_folder(out))
    nearest = next(parent for parent in out.absolute().parents if parent.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {out}: {nearest} is not a folder that you may write in.")


def write(out: Path, page: str, files: Mapping[str, bytes]) -> None:
    """All of the report or, if the disk fills or the user interrupts, none of it."""
    check_places(out)
    folder = files_folder(out)
    folder.mkdir(parents=True, exist_ok=True)
    contents = {folder / name: content for name, content in files.items()} | {out: page.encode()}
    with ExitStack() as undo:
        for path, content in contents.items():
            with path.open("xb") as file:
                undo.callback(path.unlink)
                file.write(content)
        undo.pop_all()
