"""What all commands share."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "pilot cdg",
        "power cdg",
        "designs cdg",
        "fit absent --model ewa",
        "test absent --model ewa --null belief",
        "compare absent",
        "report absent",
        "export",
        "payments",
    ],
)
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
