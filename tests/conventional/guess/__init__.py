from os import environ
from typing import ClassVar

from otree.api import (
    BaseConstants,
    BaseGroup,
    BasePlayer,
    BaseSubsession,
    Page,
    WaitPage,
    models,
)


class C(BaseConstants):
    NAME_IN_URL = "guess"
    PLAYERS_PER_GROUP = int(environ.get("GROUP_SIZE", 7))
    NUM_ROUNDS = int(environ.get("ROUNDS", 3))
    PRIZE = 350
    PERCENT = 70


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    mean = models.FloatField()
    target = models.FloatField()


class Player(BasePlayer):
    guess = models.IntegerField(min=0, max=100, label="Your number, from 0 to 100")


def set_payoffs(group):
    players = group.get_players()
    total = sum(player.guess for player in players)
    group.mean = total / len(players)
    group.target = group.mean * C.PERCENT / 100
    misses = [abs(100 * len(players) * player.guess - C.PERCENT * total) for player in players]
    closest = min(misses)
    for player, miss in zip(players, misses, strict=True):
        if miss == closest:
            player.payoff = C.PRIZE / misses.count(closest)


class Decide(Page):
    form_model = "player"
    form_fields: ClassVar = ["guess"]


class Wait(WaitPage):
    after_all_players_arrive = set_payoffs


class Results(Page):
    pass


page_sequence = [Decide, Wait, Results]
