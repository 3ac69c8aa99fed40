"""What the experimenter's console shows."""

import time
from typing import Any

from lab import chart
from lab.group import Group
from lab.live import LiveSession
from lab.payments import in_money
from lab.person import FINAL, PREPARING, Person
from lab.session import Session

STATES = {
    "unopened": "link not opened",
    "consent": "reading consent",
    "instructions": "reading instructions",
    "quiz": "taking the quiz",
    "practice": "practising",
    "lobby": "ready",
    "questionnaire": "questionnaire",
    "pay": "finished",
    "declined": "declined",
    "surplus": "no seat",
}


def console_view(live: LiveSession) -> dict[str, Any]:
    session = live.session
    clock = session.clock(time.time())
    return {
        "number": session.plan.number,
        "status": _status(live),
        "failure": live.failure,
        "agent_failure": session.agent_failure,
        "started": session.started,
        "running": session.is_running,
        "over": session.is_over,
        "capacity": session.plan.capacity,
        "ready": sum(person.stage == "lobby" for person in session.people),
        "preparing": sum(person.stage in PREPARING for person in session.people),
        "message": session.message,
        "people": [_person(session, p, live.is_connected(p)) for p in session.people],
        "groups": [_group(group, clock) for group in session.groups],
        "observed": chart.observed([group.play for group in session.groups]),
    }


def _status(live: LiveSession) -> str:
    session = live.session
    if live.failure:
        return "Stopped"
    if session.is_over:
        return "Over"
    if session.paused:
        return "Paused"
    if session.interrupted:
        return "Restarted: waiting for the first subject"
    return "Playing" if session.started else "Before play"


def _state(person: Person) -> str:
    group = person.group
    if group is None or person.stage != "play":
        return STATES[person.stage]
    if person.handed_over or person.away:
        return "taken over" if person.handed_over else "away"
    if group.phase != "decide":
        return "reading results"
    if person.seat not in group.movers:
        return "waiting"
    return "done" if person.seat in group.choices else "deciding"


def _person(session: Session, person: Person, connected: bool) -> dict[str, Any]:
    pay, state = person.pay(session.design), _state(person)
    is_active = person.stage not in ("unopened", *FINAL)
    return {
        "number": person.number,
        "label": person.label,
        "connected": connected,
        "stage": person.stage,
        "state": state,
        "needs_attention": is_active and (not connected or state == "away"),
        "group": person.group.number if person.group else None,
        "role": session.design.seat_roles[person.seat] if person.group else "",
        "quiz_attempts": len(person.quiz_attempts),
        "pay": in_money(pay.total, session) if pay else "",
        "handed_over": person.handed_over,
        "penalised": person.owes_penalty,
        "move_code": person.move_code,
    }


def _group(group: Group, clock: float) -> dict[str, Any]:
    game, period, _ = group.on_screen
    return {
        "number": group.number,
        "agents": len(group.people) - len(group.present),
        "phase": group.phase,
        "game": game + 1,
        "games": len(group.design.game_names),
        "period": period,
        "seconds_left": max(0, round(group.deadline - clock)),
    }
