"""States that a real server rarely gives. The page is real; its socket is a stand-in."""

import json

import pytest
from playwright.sync_api import expect

from games.catalog import load_design

pytestmark = pytest.mark.browser

SEAT = {
    **{"turn": 0, "phase": "decide", "seconds_left": 60, "game": 0, "games": 1, "period": 1},
    **{"role": "", "group_size": 7, "agents": 6, "moving": True, "choice": None, "points": 0},
    **{"confirmed": False, "hypothesis": False, "away": False, "handed_over": False},
    **{"prompt": {}, "history_from": 0, "history": [], "rules": load_design("cdg").rules(0, "")},
}


class StandIn:
    def __init__(self, subject):
        self.sockets, self.page = [], subject.page
        self.page.clock.install()
        self.page.route_web_socket("**/seat/**", lambda socket: self.sockets.append(socket))
        subject.open()
        self.await_socket(1)

    def await_socket(self, number):
        for _ in range(500):
            if len(self.sockets) == number:
                return
            self.page.wait_for_timeout(20)
        raise AssertionError(f"{len(self.sockets)} sockets were opened, not {number}.")

    def show(self, stage, **view):
        calm = {"trial": False, "paused": False, "stopped": False, "message": None}
        self.sockets[-1].send(json.dumps(calm | {"stage": stage} | view))


def test_a_choice_without_an_answer_is_never_shown_as_recorded(sit):
    (subject,) = sit("cdg").subjects
    server, page = StandIn(subject), subject.page
    server.show("play", play=SEAT, trial=True)
    expect(page.locator(".trial")).to_be_visible()
    subject.choose(5)
    page.clock.fast_forward(11_000)
    expect(page.locator(".notices")).to_contain_text("Reconnecting")
    expect(subject.status).to_have_text("Selected: 5. It does not count yet.")
    server.await_socket(2)
    server.show("play", play=SEAT | {"seconds_left": 9}, stopped=True)
    expect(page.locator(".notices")).to_contain_text("Please tell the experimenter")
    server.show("play", play=SEAT | {"seconds_left": 9})
    expect(page.locator(".top .clock")).to_contain_text("Ending soon")
    server.show("play", play=SEAT | {"turn": 1, "period": 2}, error="late")
    expect(page.locator(".problem")).to_contain_text("was not counted")
    expect(subject.status).to_have_text("Make your choice.")
    server.show("moved")
    expect(subject.title).to_have_text("Your seat has moved")


def test_the_payment_adds_up_and_leads_on(sit):
    (subject,) = sit("cdg").subjects
    server, page = StandIn(subject), subject.page
    pay = {"total": "7.00", "show_up_fee": "7.00", "earnings": "1.20", "penalty": "5.00"}
    pay |= {"points": 120, "lotteries_won": 0, "currency": "USD", "next_app": True}
    pay |= {"forgiven": "3.80"}
    pay |= {"completion_url": "https://example.org/done?cc=A1"}
    server.show("pay", pay=pay)
    expect(page.locator(".statement dd")).to_have_text(["$7.00", "$1.20", "−$5.00", "$3.80"])
    expect(page.get_by_role("link")).to_have_attribute("href", pay["completion_url"])
    server.show("pay", pay=pay | {"penalty": "0.00", "forgiven": "0", "total": "8.20"})
    expect(page.locator(".due strong")).to_have_text("$8.20")
    with page.expect_request(page.url) as request:
        page.get_by_role("button", name="Continue").click()
    assert request.value.method == "POST"
