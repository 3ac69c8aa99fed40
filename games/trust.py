"""Play of the borrower-lender game: in each period a lender's turn, then the borrower's."""

from typing import TYPE_CHECKING, Any

import numpy as np

from games.arrays import Bools, Floats, Ints, nearest_action
from games.draws import Draws
from games.play import Play, Record, Source, Turn

if TYPE_CHECKING:
    from games.kinds.trust import TrustDesign

ACTIONS = {"lender": ("loan", "no_loan"), "borrower": ("repay", "default")}
TYPES = ("normal", "honest")
NORMAL, HONEST = 0, 1
LOAN, NO_LOAN = 0, 1
REPAY, DEFAULT, REFUSED = 0, 1, 2  # a period's outcome: the borrower's answer, or no loan


def outcomes_of(answers: Floats) -> Ints:
    """The outcomes of periods, from the borrowers' moves."""
    return np.where(np.isnan(answers), REFUSED, answers).astype(np.intp)


class TrustPlay(Play):
    """A record holds two seats: the lender, then the borrower."""

    design: "TrustDesign"

    def __init__(self, design: "TrustDesign", draws: Draws) -> None:
        super().__init__(design, draws)
        self._groups = np.arange(len(draws))
        self.turn = self._open_period(0, 1)

    def _open_period(self, sequence: int, period: int) -> Turn:
        design = self.design
        order = self.draws.order("lenders", design.lenders, sequence)
        self.lender: Ints = order[:, (period - 1) % design.lenders]
        self.borrower: Ints = np.full_like(
            self.lender, design.lenders + sequence % design.borrowers
        )
        draw = self.draws.uniform("honest", 1, sequence, period if design.redraw_type else 0)
        self.honest: Bools = draw[:, 0] < float(design.honest_share)
        return Turn(sequence, period, "lender")

    def movers(self) -> Bools:
        assert self.turn is not None
        movers = np.zeros(self.shape, bool)
        if self.turn.role == "lender":
            movers[self._groups, self.lender] = True
        else:
            movers[self._groups, self.borrower] = self._offer[0] == LOAN
        return movers

    def _resolve(self, turn: Turn, moves: Floats, sources: Ints, seconds: Floats) -> Turn | None:
        seats = self.lender if turn.role == "lender" else self.borrower
        moves = np.where(self.movers(), moves, np.nan)
        made = [values[self._groups, seats] for values in (moves, sources, seconds)]
        if turn.role == "lender":
            self._offer: list[Any] = made
            return turn._replace(role="borrower")
        self._record(
            turn, *(np.stack(pair, axis=1) for pair in zip(self._offer, made, strict=True))
        )
        if turn.period < self.design.periods:
            return self._open_period(turn.game, turn.period + 1)
        return (
            self._open_period(turn.game + 1, 1) if turn.game + 1 < self.design.sequences else None
        )

    def _record(self, turn: Turn, moves: Floats, sources: Ints, seconds: Floats) -> None:
        design, honest = self.design, self.honest.astype(int)
        answer = nearest_action(moves[:, 1])
        after_loan = [design.lender_payoffs[answer], design.borrower_payoffs[honest, answer]]
        seats = np.stack([self.lender, self.borrower], axis=1)
        self.records.append(
            Record(
                game=turn.game,
                period=turn.period,
                seats=seats,
                moves=moves,
                sources=np.where(np.isnan(moves), Source.IDLE, sources),
                seconds=seconds,
                payoffs=np.where(moves[:, 0] == LOAN, after_loan, float(design.no_loan)).T,
                credited=sources == Source.HUMAN,
                partners=seats[:, ::-1],
                honest=np.stack([np.full_like(honest, -1), honest], axis=1),
            )
        )

    def prompt(self, seat: int) -> dict[str, Any]:
        assert self.turn is not None
        is_borrower = seat == self.borrower[0]
        return {
            "mover": self.turn.role,
            "playing": bool(is_borrower or seat == self.lender[0]),
            "type": TYPES[int(self.honest[0])] if is_borrower else None,
        }

    def result(self, seat: int, index: int) -> dict[str, Any]:
        record = self.records[index]
        offer, answer = record.moves[0]
        outcome = "no_loan" if offer == NO_LOAN else ACTIONS["borrower"][int(answer)]
        public = {"game": record.game, "period": record.period, "outcome": outcome}
        if seat not in record.seats[0]:
            return public
        return public | record.own_part(int(seat == record.seats[0, 1]))
