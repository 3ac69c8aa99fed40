from collections.abc import Iterator

from otree.api import Bot, Submission, expect

from custom_game import Study
from lab.bot_play import play_session


class PlayerBot(Bot):
    def play_round(self) -> Iterator[Submission]:
        rows, own = play_session(self.player, lambda turn: turn["rules"]["actions"][0])
        expect(set(own["source"]), {"human"})
        expect(own["choice"].nunique(), 1)
        expect(own["paid"].tolist(), own["payoff"].tolist())
        expect(len(rows), len(own) * rows["subject"].nunique())
        yield Submission(Study, check_html=False)
