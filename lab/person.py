"""A subject's way through a session."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from games.design import Design
from games.pay import Pay, pay
from games.play import first_subject

if TYPE_CHECKING:
    from lab.group import Group

Step = Literal[
    "unopened",
    "consent",
    "instructions",
    "quiz",
    "practice",
    "lobby",
    "play",
    "questionnaire",
    "pay",
    "declined",
    "surplus",
]
PREPARING: tuple[Step, ...] = ("consent", "instructions", "quiz", "practice")
FINAL = ("pay", "declined", "surplus")
MISSES_UNTIL_AWAY = 2


@dataclass(eq=False)
class Person:
    number: int  # of the link, from 0
    stage: Step = "unopened"
    since: float = 0.0  # when the stage began, on the session's clock
    label: str = ""
    quiz_attempts: list[list[tuple[str, str, bool]]] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)

    group: "Group | None" = None
    seat: int = -1
    last_choice: tuple[int, str] | None = None  # the turn, and the label
    misses: int = 0  # in a row
    handed_over: bool = False
    penalised_at: float | None = None  # the first time, in seconds since 1970
    waived: bool = False

    move_code: str | None = None  # takes the person to another computer, once
    computer_key: str | None = None  # after a move, only the browser that holds it may connect
    online_since: float | None = None  # not in the log: a restart disconnects everyone

    @property
    def away(self) -> bool:
        return self.misses >= MISSES_UNTIL_AWAY

    @property
    def penalised(self) -> bool:
        return self.penalised_at is not None

    @property
    def owes_penalty(self) -> bool:
        return self.penalised and not self.waived

    @property
    def subject(self) -> int | None:
        """The id in research data."""
        if self.group is None:
            return None
        return first_subject(self.group.number, len(self.group.people)) + self.seat

    def pay(self, design: Design) -> Pay | None:
        """What the person is owed so far; None for a link that nobody opened."""
        if self.group is not None:
            return self.group.ledger.pay(self.seat, self.owes_penalty)
        return None if self.stage == "unopened" else pay(design, design.roles[0])
