"""What all commands share."""

import os
import subprocess
import sys

import pytest

WRITERS = [
    "pilot cdg",
    "power cdg",
    "designs cdg",
    "fit absent --model ewa",
    "test absent --model ewa --null belief",
    "compare absent",
    "report absent",
    "export",
    "payments",
]


@pytest.mark.parametrize("command", WRITERS)
def test_a_place_that_is_taken_is_refused_before_any_work(cli, tmp_path, command):
    kept = tmp_path / "keep.html"
    kept.write_text("mine")
    for place in (kept, tmp_path):
        refusal = f"Error: {place} exists already, and nothing is ever overwritten.\n"
        assert cli(*command.split(), "--out", place) == (2, "", refusal)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("command", WRITERS)
def test_a_place_below_a_file_is_refused_before_any_work(cli, tmp_path, command):
    kept = tmp_path / "keep.txt"
    kept.write_text("mine")
    status, output, errors = cli(*command.split(), "--out", kept / "deeper" / "x")
    assert (status, output, kept.read_text()) == (2, "", "mine")
    assert f"{kept} is a file, not a folder" in errors


def test_tables_can_be_sent_to_a_file_whatever_the_code_page():
    command = [sys.executable, "-m", "bgtlab", "power", "cdg", "--outcome", "payoff"]
    command += ["--sizes", "2", "--replications", "2"]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True
    )
    assert "±" in done.stdout.decode()
