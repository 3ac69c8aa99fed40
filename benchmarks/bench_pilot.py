"""The whole command `bgtlab pilot cdg`, files included, against oTree's own bots."""

import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Result, seconds
from tests.conventional import play_with_bots

GROUPS, GROUP_SIZE, PERIODS = 10_000, 7, 15
OTREE_GROUPS = 10
# A small parent, since a child's peak memory starts from its parent's.
PEAK = (
    "import resource, subprocess, sys; "
    "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run(seed: int) -> Iterator[Result]:
    with TemporaryDirectory() as temporary:
        folders = (Path(temporary, str(number)) for number in count())

        def command(sessions: int, *more: str) -> list[str]:
            arguments = f"-m bgtlab pilot cdg --sessions {sessions} --seed {seed}".split()
            return [sys.executable, *arguments, "--out", str(next(folders)), *more]

        def pilot(*more: str) -> None:
            subprocess.run(command(GROUPS, *more), check=True, capture_output=True)

        def bots() -> None:
            play_with_bots(next(folders), OTREE_GROUPS * GROUP_SIZE, GROUP_SIZE, PERIODS)

        few, many = (groups * GROUP_SIZE * PERIODS for groups in (OTREE_GROUPS, GROUPS))
        baseline = seconds(bots)

        def against_bots(ours: float) -> tuple[float, str, str]:
            detail = f"{many:,} decisions in {ours:.2f} s against {few:,} in {baseline:.1f} s"
            return (many / ours) / (few / baseline), "x", detail

        what = "Decisions a second, `pilot cdg` for 10,000 groups against `otree test`"
        yield Result(what, *against_bots(seconds(pilot, 3)), at_least=5000)
        yield Result("The same with `--plot`", *against_bots(seconds(lambda: pilot("--plot"), 3)))

        unit = 2**20 if sys.platform == "darwin" else 2**10
        small, large = (
            int(subprocess.check_output([sys.executable, "-c", PEAK, *command(sessions)])) / unit
            for sessions in (GROUPS, 10 * GROUPS)
        )
        detail = f"{large:.0f} MB for 100,000 sessions against {small:.0f} MB for 10,000"
        yield Result("Peak memory at tenfold sessions", large / small, "x", detail, at_most=1.1)
