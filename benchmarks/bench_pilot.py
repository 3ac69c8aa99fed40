"""The whole command `bgtlab pilot cdg`, files included, against oTree's own bots."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Result, seconds
from tests.conventional import play_with_bots

GROUPS, GROUP_SIZE, PERIODS = 10_000, 7, 15
OTREE_GROUPS = (1, 3, 6)  # small runs pay for starting, and large ones slow down
# A small parent, since a child's peak memory starts from its parent's.
PEAK = (
    "import resource, subprocess, sys; "
    "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run(seed: int) -> Iterator[Result]:
    with TemporaryDirectory() as temporary:
        folders = (Path(temporary, str(number)) for number in count())

        def command(sessions: int) -> list[str]:
            arguments = f"-m bgtlab pilot cdg --sessions {sessions} --seed {seed}".split()
            return [sys.executable, *arguments, "--out", str(next(folders))]

        def bots_rate(groups: int) -> float:
            play = partial(play_with_bots, next(folders), groups * GROUP_SIZE, GROUP_SIZE, PERIODS)
            return groups * GROUP_SIZE * PERIODS / seconds(play)

        baseline = max(map(bots_rate, OTREE_GROUPS))
        took = seconds(lambda: subprocess.run(command(GROUPS), check=True, capture_output=True), 3)
        decisions = GROUPS * GROUP_SIZE * PERIODS
        yield Result(
            "Decisions a second, `pilot cdg` for 10,000 groups against `otree test`",
            decisions / took / baseline,
            "x",
            f"{decisions:,} decisions in {took:.2f} s, data and plot included, against "
            f"{baseline:.0f} a second, oTree's best rate with 1, 3 or 6 groups",
            at_least=5000,
        )

        unit = 2**20 if sys.platform == "darwin" else 2**10
        small, large = (
            int(subprocess.check_output([sys.executable, "-c", PEAK, *command(sessions)])) / unit
            for sessions in (GROUPS, 10 * GROUPS)
        )
        detail = f"{large:.0f} MB for 100,000 sessions against {small:.0f} MB for 10,000"
        yield Result("Peak memory at tenfold sessions", large / small, "x", detail, at_most=1.1)
