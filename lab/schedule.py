"""What happens by itself: play starts, and turns open and close."""

import logging
import math

from games.errors import explain
from lab.group import Group
from lab.person import PREPARING, Person
from lab.session import Session

logger = logging.getLogger("bgtlab")


def start(session: Session, now: float) -> None:
    """Seat those who are ready, connected and earliest first. Agents fill the gaps."""
    plan = session.plan
    ready = [person for person in session.people if person.stage == "lobby"]
    ready.sort(key=lambda person: (person.online_since is None, person.since))
    seated = sorted(person.number for person in ready[: plan.capacity])
    design = plan.design_for(len(seated))
    seating = plan.seating(design, seated)
    models = [agent.model.name for agent in plan.line_up(design)]
    session.record(now, "started", group_size=design.group_size, seating=seating, models=models)


def _start_due(session: Session) -> float:
    ready = [person for person in session.people if person.stage == "lobby"]
    if not ready:
        return math.inf
    full = sum(person.online_since is not None for person in ready) >= session.plan.capacity
    if full or not any(person.stage in ("unopened", *PREPARING) for person in session.people):
        return 0.0
    return min(person.since for person in ready) + (session.plan.lobby_seconds or math.inf)


def seconds_until_due(session: Session, now: float) -> float:
    if not session.is_running:
        return math.inf
    times = [group.due() for group in session.groups] if session.started else [_start_due(session)]
    return min(times, default=math.inf) - session.clock(now)


def advance(session: Session, now: float, person: Person | None = None) -> None:
    """Record all that is due by now: for the whole session, or for one person's group."""
    if not session.is_running:
        return
    groups = [person.group] if person and person.group else session.groups
    if not session.started and _start_due(session) <= session.clock(now):
        start(session, now)
    for group in groups:
        while session.is_running and group.due() <= session.clock(now):
            _step(session, group, now)


def _step(session: Session, group: Group, now: float) -> None:
    if group.phase == "decide":
        _close(session, group, now)
    elif group.play.turn is None:
        session.record(now, "finished", group=group.number)
    else:
        deadline = session.clock(now) + session.design.decision_seconds
        session.record(now, "opened", group=group.number, deadline=deadline)


def _close(session: Session, group: Group, now: float) -> None:
    try:
        outcome = group.outcome()
    except Exception as error:  # raising would undo the choice that completed the turn
        logger.exception("An agent could not move, so session %s is paused.", session.plan.number)
        group.reset_agents()
        session.record(now, "paused")
        session.agent_failure = explain(error)
        return
    penalised = [person.number for person in group.absentees() if _is_at_fault(person, group)]
    session.record(now, "closed", group=group.number, **outcome, penalised=penalised)


def _is_at_fault(person: Person, group: Group) -> bool:
    """A miss is penalised only if the browser was connected, and waited for, all period."""
    online = person.online_since is not None and person.online_since <= group.opened
    return bool(group.design.miss_penalty) and online and not person.away
