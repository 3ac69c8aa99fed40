"""Steps a model through a history. Agents, pilots and likelihoods all go through here."""

from typing import Any

import numpy as np

from bots.logit import of_choices
from bots.model import Situation, StageModel, Values
from games.arrays import Bools, Floats, Ints
from games.feedback import Feedback
from games.stage import Stage


class Track:
    """A model's state for a batch of seats that share a role. `groups` gives each seat's group."""

    def __init__(self, model: StageModel, values: Values, role: str, types: Ints, groups: Ints):
        self.model, self.role, self.types = model, role, types
        self.values = {**values, **model.restrictions}
        self.state: Any = None
        # Seats with the same group and parameters share a population model's state.
        self._spread: Ints | None = None
        if model.of_population and all(np.shape(v)[-1:] in ((), (1,)) for v in values.values()):
            _, self._speakers, self._spread = np.unique(groups, True, True)

    def begin(self, stage: Stage, game: int, opening: Floats | None = None) -> None:
        self.situation = Situation(stage, self.role, game, self.types, opening)
        if self.state is None:
            self.state = self.model.start(self.values, self.situation)
        else:
            self.state = self.model.transfer(self.values, self.situation, self.state)

    def log_choice(self) -> Floats:
        return self._by_seat(self.model.log_choice(self.values, self.situation, self.state))

    def log_weights(self) -> Floats:
        return self._by_seat(self.model.log_weights(self.values, self.situation, self.state))

    def _by_seat(self, values: Floats) -> Floats:
        shared = self._spread is None or values.shape[-1] == 1
        return values if shared else values[..., self._spread]

    def log_chosen(self, choices: Ints) -> Floats:
        if self._spread is None:
            return self.model.log_chosen(self.values, self.situation, self.state, choices)
        return of_choices(self.log_choice(), choices)

    def learn(self, feedback: Feedback) -> None:
        if self._spread is not None:
            feedback = feedback.of(self._speakers)
        learns = feedback.complete
        if self.model.of_population:
            learns = (feedback.choices >= 0) | ~np.isnan(feedback.signals[0])
        if learners := np.count_nonzero(learns):
            state = self.model.update(self.values, self.situation, self.state, feedback)
            self.state = state if learners == len(learns) else _where(learns, state, self.state)


def _where(seats: Bools, new: Any, old: Any) -> Any:
    if new is old:
        return old
    if isinstance(new, tuple):
        parts = (_where(seats, *pair) for pair in zip(new, old, strict=True))
        return getattr(new, "_make", tuple)(parts)
    return np.where(seats, new, old)
