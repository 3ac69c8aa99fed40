"""oTree's form for a new session: the fee is taken as typed, and a refusal is one sentence."""

import sys
from decimal import Decimal
from typing import Any

from otree.channels.consumers import BaseCreateSession, WSCreateDemoSession, WSCreateSession
from otree.middleware import lock2
from otree.session import SESSION_CONFIGS_DICT, CreateSessionInvalidArgs
from otree.views.admin import CreateSessionForm

from lab.configs import CUSTOM
from lab.otree_glue.sessions import is_ours


def install() -> None:
    BaseCreateSession.lock = lock2  # creation shares the database's one connection
    for name in filter(is_ours, SESSION_CONFIGS_DICT):
        # In a number field, Chromium makes 450 of "4,50" and Firefox sends nothing.
        # A design file that is yet to be named has a fee of its own.
        config = SESSION_CONFIGS_DICT[name]
        fee = "" if name == CUSTOM else str(Decimal(config["participation_fee"]))
        config["participation_fee"] = fee
    # `create_session` checks the number of participants, and the form would answer in JSON.
    validate = CreateSessionForm.validate
    CreateSessionForm.validate = lambda form: is_ours(form.session_config.data) or validate(form)
    for form in (WSCreateSession, WSCreateDemoSession):
        _refuse_without_traceback(form)


def _refuse_without_traceback(form: Any) -> None:
    respond = form.send_response_to_browser

    async def send_response_to_browser(self: Any, event: dict[str, str]) -> None:
        # oTree answers from within its `except` block.
        if isinstance(
            cause := getattr(sys.exception(), "__cause__", None), CreateSessionInvalidArgs
        ):
            event = {"error": str(cause), "traceback": " "}  # the page needs both
        await respond(self, event)

    form.send_response_to_browser = send_response_to_browser
