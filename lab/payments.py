"""Who is owed what. These are the only files that hold participants' labels."""

import csv
import io
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from babel.numbers import format_currency

from games.csv_text import spreadsheet_safe
from lab.session import Session

STATUS = {
    "unopened": "link not opened",
    "declined": "declined",
    "surplus": "no seat",
    "play": "still playing",
    "questionnaire": "played",
    "pay": "played",
}


class Payment(NamedTuple):
    session: int
    participant: int  # oTree's id in the session
    code: str
    label: str
    status: str
    currency: str
    show_up_fee: Decimal
    earnings: Decimal  # beyond the show-up fee, after losses and any penalty
    total: Decimal


def payments(session: Session) -> Iterator[Payment]:
    for person, link in zip(session.people, session.plan.links, strict=True):
        pay = person.pay(session.design)
        fee, total = (pay.show_up_fee, pay.total) if pay else (Decimal(0), Decimal(0))
        status = STATUS.get(person.stage, "not started")
        who = session.plan.number, person.number + 1, link, person.label, status
        yield Payment(*who, session.design.currency, fee, total - fee, total)


def payment_file(sessions: Iterable[Session]) -> bytes:
    return as_csv(payment for session in sessions for payment in payments(session))


def as_csv(owed: Iterable[Payment]) -> bytes:
    """CSV, with the byte order mark that makes Excel read labels as UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(Payment._fields)
    writer.writerows(payment._replace(label=spreadsheet_safe(payment.label)) for payment in owed)
    return text.getvalue().encode("utf-8-sig")


def in_money(amount: Decimal, session: Session) -> str:
    locale = session.plan.language.replace("-", "_")
    return format_currency(amount, session.design.currency, locale=locale)
