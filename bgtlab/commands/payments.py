from pathlib import Path
from typing import Annotated

from bgtlab import options


def payments(
    out: Annotated[Path, options.output("FILE", "A new CSV file.")],
    study: options.Study = None,
    session: options.Sessions = None,
    backup: options.Backup = None,
) -> None:
    """Write who is owed what, with participants' labels."""
    from lab.export import study_sessions
    from lab.payments import payment_file

    stored = study_sessions(options.study_folder(study), backup, session or ())
    content = payment_file(each.session for each in stored)
    with out.open("xb") as file:
        file.write(content)
    print(f"Wrote {out}")
