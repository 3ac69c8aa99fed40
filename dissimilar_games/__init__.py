"""Ten dissimilar 4 by 4 games, played against everyone else's choices."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession

from lab.app import SessionPage, custom_export

__all__ = ["custom_export", "page_sequence"]
doc = __doc__


class C(BaseConstants):
    NAME_IN_URL = "b"  # subjects can read it, so it says nothing about the experiment
    PLAYERS_PER_GROUP = None  # the lobby forms the groups, and agents are not participants
    NUM_ROUNDS = 1  # all periods are played on one live page


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Study(SessionPage):
    pass


page_sequence = [Study]
