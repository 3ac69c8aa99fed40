import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from lab.session import Session


def test_a_database_of_format_1_opens_whole(tmp_path, cli):
    dump = Path(__file__).with_name("stored") / "format_1.sql"
    with closing(sqlite3.connect(tmp_path / "db.sqlite3")) as database:
        database.executescript(dump.read_text(encoding="utf-8"))
        kinds = {kind for (kind,) in database.execute("SELECT kind FROM bgtlab_event")}
    assert {name[4:] for name in dir(Session) if name.startswith("_on_")} <= kinds

    assert cli("payments", "--study", tmp_path, "--out", tmp_path / "owed.csv")[0] == 0
    owed = pd.read_csv(tmp_path / "owed.csv").groupby("session")["total"].agg(list)
    assert owed.tolist() == [[8.66, 8.31, 0], [7.15, 7], [8.2], [8.17] * 3]
    assert cli("export", "--study", tmp_path, "--out", tmp_path / "data")[0] == 0
    rows = pd.read_csv(tmp_path / "data" / "decisions.csv")
    assert rows.groupby("session").size().tolist() == [21, 9, 6, 3]
    assert cli("verify", tmp_path / "data")[0] == 0
