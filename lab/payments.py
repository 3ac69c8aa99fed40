"""Who is owed what. These are the only files that hold participants' labels."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from babel.numbers import format_currency

from games.csv_text import spreadsheet_safe
from games.pay import forgiven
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


def payments(session: Session, other_earnings: Mapping[str, Decimal]) -> Iterator[Payment]:
    """With what each link earned in other apps, whose losses spare the show-up fee too."""
    for person, link in zip(session.people, session.plan.links, strict=True):
        pay = person.pay(session.design)
        fee, total = (pay.show_up_fee, pay.total) if pay else (Decimal(0), Decimal(0))
        if other := other_earnings.get(link):
            total += other + forgiven(total - fee + other)
        status = STATUS.get(person.stage, "not started")
        who = session.plan.number, person.number + 1, link, person.label, status
        yield Payment(*who, session.design.currency, fee, total - fee, total)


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
