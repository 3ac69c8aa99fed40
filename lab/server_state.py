"""What the running server holds for its study. All of it is a cache of the log."""

import asyncio
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from games.design import Question
from lab.limits import Allowance
from lab.live import LiveSession
from lab.log import MEMORY, Event, Log
from lab.plan import Plan
from lab.screens import page, quiz
from lab.screens.texts import Texts
from lab.session import Session
from lab.study import Study

logger = logging.getLogger("bgtlab")


class Lab:
    def __init__(
        self,
        study: Study,
        is_trial: bool,
        lock: asyncio.Lock,
        label_of: Callable[[str], str],
        store_pay: Callable[[Session], None],
    ) -> None:
        self.study, self.is_trial, self.lock = study, is_trial, lock
        self.label_of, self.store_pay = label_of, store_pay
        self.log = Log(MEMORY).created() if is_trial else Log.of_study(study.folder, True)
        self.allowances: defaultdict[str, Allowance] = defaultdict(Allowance)  # by link
        self._codes = set(self.log.sessions())
        self._live: dict[str, LiveSession] = {}
        self._quizzes: dict[int, list[Question]] = {}
        self._pages: dict[int, str] = {}
        self.texts = cache(lambda language: Texts(language, study.folder))

    @property
    def next_number(self) -> int:
        return len(self._codes) + 1

    def create(self, code: str, plan: Plan) -> None:
        self.log.append(code, [Event(0, time.time(), "created", plan.model_dump(mode="json"))])
        self._codes.add(code)

    def find(self, code: str) -> LiveSession | None:
        if code in self._codes and code not in self._live:
            self._live.setdefault(code, LiveSession(code, self.log, self.lock, self._milestone))
        return self._live.get(code)

    def loaded(self) -> list[LiveSession]:
        return list(self._live.values())

    def check_screens(self, plan: Plan) -> None:
        """Build the page and the quiz afresh, so that a fault shows before any subject comes."""
        self._pages.pop(plan.number, None)
        self._quizzes.pop(plan.number, None)
        self.page(plan, "")
        self.quiz(plan)

    def quiz(self, plan: Plan) -> list[Question]:
        if plan.number not in self._quizzes:
            self._quizzes[plan.number] = quiz.questions(plan.design, self.texts(plan.language))
        return self._quizzes[plan.number]

    def page(self, plan: Plan, socket_path: str) -> str:
        placeholder = "/seat/placeholder"
        if plan.number not in self._pages:
            texts = self.texts(plan.language)
            html = page.render(plan.design, texts, socket_path=placeholder, consent=plan.consent)
            self._pages[plan.number] = html
        return self._pages[plan.number].replace(placeholder, socket_path)

    def _milestone(self, live: LiveSession) -> None:
        """Play is over, pay has changed since, or all are done: tell oTree the pay, and back up."""
        try:
            self.store_pay(live.session)
        except Exception:
            logger.exception("oTree's copy of the pay was not updated; the log has it.")
        if not self.is_trial:
            threading.Thread(target=self._back_up, args=(live.session,)).start()

    def _back_up(self, session: Session) -> None:
        moment = time.strftime("%Y-%m-%d-%H%M%S")
        name = f"{moment}-session-{session.plan.number}-{session.length:06}.sqlite3"
        try:
            self.log.back_up(self.study.folder / "backups" / name)
        except Exception:
            logger.exception("The backup after session %s failed.", session.plan.number)
