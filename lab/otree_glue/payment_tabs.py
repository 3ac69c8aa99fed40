"""Makes oTree's own Payments and Edit tabs agree with the log."""

from decimal import Decimal
from html import escape
from types import SimpleNamespace
from typing import Any

from otree.models import Session as OTreeSession
from otree.views import admin as otree_admin
from otree.views.cbv import enqueue_admin_message
from starlette.responses import Response

from lab.otree_glue.sessions import LAB, full_payments
from lab.payments import in_money


def install() -> None:
    _show_true_payments()
    _freeze_the_fee()


def _show_true_payments() -> None:
    """oTree would owe the fee to a link that nobody opened, and print labels as HTML."""
    original = otree_admin.SessionPayments.vars_for_template

    def vars_for_template(view: Any) -> dict[str, Any]:
        if (live := LAB.find(view.session.code)) is None:
            return dict(original(view))
        session, owed = live.session, full_payments(live)
        rows = [  # stand-ins for participants, whose methods the template calls
            SimpleNamespace(
                code=payment.code,
                label=escape(payment.label),
                status=payment.status,
                current_page_=str,
                payoff_in_real_world_currency=in_money(payment.earnings, session).__str__,
                payoff_plus_participation_fee=in_money(payment.total, session).__str__,
            )
            for payment in owed
        ]
        total = sum((payment.total for payment in owed), Decimal(0))
        came = sum(person.stage != "unopened" for person in session.people)
        return {
            "participants": rows,
            "total_payments": in_money(total, session),
            "mean_payment": in_money(total / max(came, 1), session),
            "participation_fee": in_money(max(payment.show_up_fee for payment in owed), session),
        }

    otree_admin.SessionPayments.vars_for_template = vars_for_template


def _freeze_the_fee() -> None:
    """Subjects were told the fee, so oTree's Edit tab may change only the label and comment."""
    original = otree_admin.SessionEditProperties.form_valid

    def form_valid(view: Any, form: Any) -> Response:
        session: OTreeSession = view.session
        money = ("participation_fee", "real_world_currency_per_point")
        if LAB.find(session.code) and any(form[key].data != session.config[key] for key in money):
            enqueue_admin_message("danger", "Pay is fixed once a session exists. Nothing changed.")
            return view.redirect("SessionEditProperties", code=session.code)
        return original(view, form)

    otree_admin.SessionEditProperties.form_valid = form_valid
