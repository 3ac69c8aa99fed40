"""Whole sessions of each app, with pay worked out apart from the engine."""

import json

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

# Rows 8 and 12 of Van Huyck, Cook and Battalio's table.
CDG_ROWS = {
    8: [-13, -1, 11, 23, 37, 51, 69, 83, 81, 80, 80, 80, 81, 82],
    12: [-133, -117, -100, -82, -61, -37, -5, 78, 91, 99, 106, 112, 118, 123],
}
EQUILIBRIUM_AGENTS = "nash:epsilon=0"


def test_continental_divide_is_played_exported_and_fitted(sit, export, cli, tmp_path):
    people = dict(zip(CDG_ROWS, sit("cdg", 2).begin(), strict=True))
    for subject in people.values():
        expect(subject.page.locator(".facts")).to_contain_text("players in your group: 5 of 7")
    for period in range(1, 16):
        for choice, subject in people.items():
            subject.choose(choice, period)
    paid = {choice: subject.finish() for choice, subject in people.items()}

    rows = export().astype({"choice": int})
    assert rows.source.value_counts().to_dict() == {"agent": 75, "human": 30}
    medians = rows.groupby("period").choice.median().astype(int).tolist()
    for choice, subject in people.items():
        cents = [CDG_ROWS[choice][median - 1] for median in medians]
        assert paid[choice] == f"${7 + max(0, sum(cents)) / 100:.2f}"
        assert rows[(rows.source == "human") & (rows.choice == choice)].paid.tolist() == cents
        assert [int(row[2]) for row in subject.table(".history")] == medians[::-1]

    status, output, _ = cli("fit", tmp_path / "export", "--model", "self-tuning-ewa", "--json")
    assert (status, json.loads(output)["n"]) == (0, 30)


def test_dissimilar_games(sit, export):
    session = sit(
        "dissimilar_games",
        2,
        agent_seats=3,
        agents=EQUILIBRIUM_AGENTS,
        periods=1,
        end_early=True,
        results_seconds=0.1,
    )
    for subject in session.subjects:
        subject.prepare().reaches("practice").page.get_by_text("End the practice").click()
    first, _ = [subject.reaches("play") for subject in session.subjects]
    first.calculate(0, 50, 0, 50)
    expect(first.page.locator("tbody .sum:visible")).to_have_text(["52.5", "35", "7.5", "40"])
    first.select("C")
    expect(first.status).to_contain_text("Recorded: C")
    for part in range(1, 11):
        for subject in session.subjects:
            subject.choose("A", part)

    # A quarter of the others choose A, and three quarters the equilibrium action.
    by_hand = [26.25, 2.5, 25, 42.5, 15, 20, 52.5, 3.75, 80, 28.75]
    assert [subject.finish() for subject in session.subjects] == ["$9.96", "$9.96"]
    assert [float(row[-1]) for row in first.table(".history")] == by_hand[::-1]
    log = export("calculations")
    log = log[log.subject == log[log.kind == "calculation"].subject.item()]
    assert log.choice.fillna(log.hypothesis).tolist()[:3] == ["0 50 0 50", "C", "A"]


def test_beauty_contest(sit):
    first, second = sit("beauty_contest", 2, periods=3, agents=EQUILIBRIUM_AGENTS).begin()
    # Five agents choose 0. The first person wins alone, shares with them, and loses to them.
    for period, numbers in enumerate([(7, 63), (0, 70), (20, 50)], 1):
        first.choose(numbers[0], period)
        second.choose(numbers[1], period)
        markers = [f"Your number {numbers[0]}", "Target 7", "Average 10"]
        expect(first.page.locator(".marker")).to_have_text(markers[::-1])
    assert (first.finish(), second.finish()) == ("$11.08", "$7.00")
    assert first.table(".history") == [
        ["3", "20", "10", "7", "0"],
        ["2", "0", "10", "7", "58.33"],
        ["1", "7", "10", "7", "350"],
    ]


def test_trust_game(sit, export):
    people = sit(
        "trust_game",
        2,
        group_size=4,
        borrowers=2,
        sequences=2,
        periods=4,
        honest_share=0,
        agent_seconds=0,
        agents="teaching:role=lender,seats=1; teaching:role=borrower,seats=1",
    ).begin()
    borrower, lender = sorted(people, key=lambda subject: subject.seat["role"])
    answered = set()
    for _ in range(1000):
        for subject, choice in ((lender, "loan"), (borrower, "default")):
            if subject.seat["moving"] and subject.seat["turn"] not in answered:
                answered.add(subject.seat["turn"])
                subject.choose(choice)
        if lender.frames[-1]["stage"] != "play":
            break
        lender.page.wait_for_timeout(20)

    rows = export()
    lenders, borrowers = (rows[rows.role == role].reset_index() for role in ("lender", "borrower"))
    outcomes = borrowers.choice.fillna("no_loan")
    lent = outcomes[lenders.source == "human"].map({"repay": 40, "default": -100, "no_loan": 10})
    own = borrowers.subject == borrowers[borrowers.source == "human"].subject.iloc[0]
    borrowed = outcomes[own].map({"default": 150, "no_loan": 10})
    assert (len(lent), len(borrowed)) == (4, 4)
    assert lender.finish() == f"${7 + max(0, lent.sum()) / 100:.2f}"
    assert borrower.finish() == f"${7 + borrowed.sum() / 1000:.2f}"
    assert [int(row[-1].replace("−", "-")) for row in lender.table(".history")] == list(lent)[::-1]


DESIGN_FILE = """
kind = "matrix"
periods = 2
point_value = 0.5
currency = "EUR"
instructions = "Mind the <b>gap</b>. </script><script>document.title = 'broken'</script>"

[[games]]
actions = ["<i>Up</i>", "Down"]
payoffs = [[4, 0, 1], [3, 2.5, -6]]
column_actions = ["Left", "Middle", "Right"]
column_payoffs = [[1, 2, 3], [7, 5, 9]]

[[quiz]]
question = "What should you mind?"
options = ["The step", "The gap"]
answer = "The gap"
"""


def test_a_design_file_of_ones_own(sit, server):
    (server.folder / "own.toml").write_text(DESIGN_FILE, encoding="utf-8")
    people = sit("custom_game", 2, design="own.toml").begin()
    column, row = sorted(people, key=lambda subject: subject.seat["role"])
    assert row.table(".board") == [
        ["<i>Up</i>", "4 | 1", "0 | 2", "1 | 3"],
        ["Down", "3 | 7", "2.5 | 5", "−6 | 9"],
    ]
    assert column.table(".board")[2] == ["Right", "3 | 1", "9 | −6"]
    row.page.get_by_role("button", name="Instructions").click()
    expect(row.page.locator("dialog")).to_contain_text("Mind the <b>gap</b>. </script><script>")
    row.page.get_by_role("button", name="Close").click()
    for period, choices in enumerate([("<i>Up</i>", "Left"), ("Down", "Middle")], 1):
        row.choose(choices[0], period)
        column.choose(choices[1], period)
    assert (row.finish(), column.finish()) == ("€10.25", "€10.00")
    assert column.table(".history") == [
        ["2", "Middle", "Down", "5"],
        ["1", "Left", "<i>Up</i>", "1"],
    ]
