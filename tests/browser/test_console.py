"""The experimenter's console, used as on lab day."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

MARKUP = "</script><b>x</b>"


def test_the_console_runs_a_session(sit, server):
    session = sit("cdg", people=4, periods=3, agent_seconds=0)
    player, reader, _, experimenter = session.subjects  # the last link's window, never opened
    player.url += f"?participant_label={MARKUP}"
    player.prepare().reaches("lobby")
    reader.open().reaches("consent")

    page, questions = experimenter.page, []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    page.goto(f"{server.url}/login")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", server.password)
    page.press("[name=password]", "Enter")
    page.wait_for_url(lambda url: "/login" not in url)
    page.goto(f"{server.url}/console/{session.code}")
    row, notices = page.locator("#people tr").first, player.page.locator(".notices")

    def press(name, status):
        page.get_by_role("button", name=name, exact=True).click()
        expect(page.locator("#status")).to_have_text(status)

    expect(page.locator("#summary")).to_contain_text("1 ready and 1 preparing, for 7 seats")
    expect(row.locator("td").first).to_have_text(f"P1 {MARKUP}")
    press("Start", "Playing")
    assert "Not ready yet: 1" in questions[0]
    reader.reaches("surplus")
    player.choose(7, period=1)
    player.choose(7, period=2)
    expect(page.locator("#groups")).to_contain_text("period 3")
    expect(page.locator("#charts .band")).to_be_visible()
    assert len(page.get_attribute("#charts .observed", "points").split()) == 2

    press("Pause", "Paused")
    expect(notices).to_contain_text("The clock has stopped")
    page.get_by_label("Message to all").fill(MARKUP)
    press("Send", "Paused")
    expect(notices).to_contain_text(MARKUP)
    expect(page.locator("#message")).to_contain_text(MARKUP)
    press("Hand to agent", "Paused")
    expect(player.status).to_contain_text("given your seat to a computer")
    press("Hand back", "Paused")
    press("Resume", "Playing")
    expect(player.status).to_have_text("Make your choice.")

    press("End early", "Over")
    expect(row.locator(".text-end")).to_have_text(player.finish())
    expect(page.locator("#problem")).to_be_hidden()
    expect(page.locator("#console b")).to_have_count(0)
