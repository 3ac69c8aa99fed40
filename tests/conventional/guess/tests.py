import random

from otree.api import Bot

from . import Decide, Results


class PlayerBot(Bot):
    def play_round(self):
        draw = random.Random(f"{self.participant.id_in_session} {self.round_number}")
        yield Decide, {"guess": draw.randint(0, 10 + 90 // self.round_number)}
        yield Results
