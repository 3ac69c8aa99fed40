"""Study folders, and the other ways to run them."""

import asyncio
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import requests

from lab.configs import APPS
from lab.log import Log
from lab.settings import is_trial
from tests.lab.server import Server

ROOT = Path(__file__).parents[2]
OTREE = [sys.executable, "-c", "import otree.main; otree.main.execute_from_command_line()"]


class OTreeServer(Server):
    def __init__(self, folder, verb):
        super().__init__(folder)
        self.verb = verb

    def command(self):
        return [*OTREE, self.verb, str(self.port)]


@pytest.fixture
def checkout(tmp_path):
    """What oTree needs of the checkout, copied so that no test writes into the real one."""
    for folder in (*APPS, "_static"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "settings.py", tmp_path)
    return tmp_path


def otree(folder, *arguments):
    return subprocess.run([*OTREE, *arguments], cwd=folder, capture_output=True, text=True)


def test_otree_prodserver_is_locked_and_its_database_survives_the_other_commands(checkout, cli):
    with OTreeServer(checkout, "prodserver") as server:
        assert requests.get(f"{server.url}/sessions").url.endswith("/login")
        code, links = server.create_session("cdg", 1)
        assert asyncio.run(server.clients(code, links)[0].connect())["trial"] is False
        assert "Another server" in otree(checkout, "prodserver", "1").stderr
    assert "http://127.0.0.1" in server.output.read_text()

    tested = otree(checkout, "test")
    assert tested.returncode == 0, tested.stderr
    assert tested.stderr.count("Bots completed session") == 14
    assert "never deletes" in otree(checkout, "resetdb", "--noinput").stderr
    assert cli("payments", "--study", checkout, "--out", checkout / "owed.csv")[0] == 0
    assert pd.read_csv(checkout / "owed.csv")["total"].tolist() == [7]
    assert cli("payments", "--study", checkout, "--out", checkout / "owed.csv")[0] == 2


def test_otree_devserver_says_that_it_is_a_trial(checkout):
    with OTreeServer(checkout, "devserver_inner") as server:
        code, links = server.create_session("cdg", 1)
        assert asyncio.run(server.clients(code, links)[0].connect())["trial"] is True


def test_a_study_sets_its_own_money_texts_sessions_and_rooms(tmp_path):
    (tmp_path / "analysis.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "settings.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "consent.txt").write_text("Einwilligung für <alle>", encoding="utf-8-sig")
    (tmp_path / "computers.txt").write_text("PC1\nPC2\n")
    (tmp_path / "study.toml").write_text(
        'language = "de"\ncurrency = "EUR"\nshow_up_fee = 4.5\nconsent = "consent.txt"\n'
        'completion_url = "https://example.org/done"\n'
        '[[sessions]]\nname = "short"\ndesign = "cdg"\nsettings = { periods = 2 }\n'
        '[[rooms]]\nname = "cellar"\nlabels = "computers.txt"\n'
    )
    with Server(tmp_path) as server:
        code = server.rest(
            "sessions", session_config_name="short", num_participants=2, room_name="cellar"
        )["code"]
        page = requests.get(f"{server.url}/room/cellar?participant_label=PC2&welcome_page_ok=1")
        assert "Einwilligung" in page.text and "<alle>" not in page.text
        server.order(code, "end")
        (client,) = server.clients(code, [page.url.split("/")[4]])
        pay = asyncio.run(client.connect())["pay"]
        assert (pay["total"], pay["currency"]) == ("4.50", "EUR")
        assert pay["completion_url"] == "https://example.org/done"
        assert "4,50\xa0€" in server.get(f"/SessionPayments/{code}").text
        password = server.password

        second = subprocess.run(Server(tmp_path).command(), capture_output=True, text=True)
        assert (second.returncode, "Another server" in second.stderr) == (2, True)
    with Server(tmp_path) as server:
        assert server.password == password
        assert server.console(code)["over"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("curency = 'EUR'", "curency"),
        ("language = 'xx'", "xx"),
        ("consent = 'absent.txt'", "absent.txt"),
        ("[[sessions]]\nname = 'a'\ndesign = 'cdg'\nsettings = { group_size = 4 }", "odd number"),
    ],
)
def test_a_bad_study_file_is_refused_at_the_start(tmp_path, text, words):
    (tmp_path / "study.toml").write_text(text)
    result = subprocess.run(Server(tmp_path).command(), capture_output=True, text=True)
    assert (result.returncode, words in result.stderr, "Traceback" in result.stderr) == (
        2,
        True,
        False,
    )


def test_a_newer_database_is_refused_and_left_as_it_is(tmp_path, cli):
    with closing(sqlite3.connect(tmp_path / "db.sqlite3")) as database, database:
        database.execute("CREATE TABLE bgtlab_format AS SELECT 2 AS version")
    before = (tmp_path / "db.sqlite3").read_bytes()
    result = subprocess.run(Server(tmp_path).command(), capture_output=True, text=True)
    assert "format 2" in result.stderr
    assert "format 2" in cli("export", "--study", tmp_path, "--out", tmp_path / "data")[2]
    assert (tmp_path / "db.sqlite3").read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such folder names")
def test_the_log_stays_in_a_folder_whose_name_would_end_a_url(tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    folder = tmp_path / "do they learn? 100%"
    folder.mkdir()
    Log.of_study(folder, create=True).close()
    assert list(tmp_path.iterdir()) == [folder] and (folder / "db.sqlite3").is_file()


def test_a_study_named_like_an_otree_command_is_no_trial(monkeypatch):
    monkeypatch.setattr("sys.argv", ["bgtlab", "serve", "--study", "devserver"])
    assert not is_trial()
