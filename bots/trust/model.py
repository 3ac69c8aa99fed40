"""What a model of the trust game is.

As in bots.model, it is pure and its arrays are shaped [action, type, batch, seat]. It keeps no
state: a choice follows from the seat's `View`, so the same period of all sequences is one batch.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bots.logit import log_logit
from bots.model import Model, Parameter, Values
from bots.trust.memory import View
from games.arrays import Floats, Ints
from games.design import Design
from games.kinds import TrustDesign


@dataclass(frozen=True, kw_only=True)
class TrustModel(Model):
    suits: ClassVar[str] = "the trust game"

    def is_suited(self, design: Design) -> bool:
        return isinstance(design, TrustDesign)

    def prepare(self, design: TrustDesign, values: Values) -> Values:
        """What `log_offer` and `log_answer` get as values: these, or what follows from them alone.

        Its arrays must be shaped like parameters. Anything else is passed on whole.
        """
        self.check_finite(values, values)
        return values

    @abstractmethod
    def log_offer(self, design: TrustDesign, values: Values, view: View) -> Floats:
        """A lender's log probabilities of a loan and of no loan."""

    @abstractmethod
    def log_answer(self, design: TrustDesign, values: Values, view: View) -> Floats:
        """A borrower's log probabilities of repaying and of defaulting, given a loan."""

    def log_choice(self, design: TrustDesign, values: Values, role: str, view: View) -> Floats:
        return (self.log_offer if role == "lender" else self.log_answer)(design, values, view)


def sensitivity_of(design: Design, who: str, default: float) -> Parameter:
    default = default if design.agent_lambda is None else design.agent_lambda
    return Parameter(f"lambda_{who}", f"response sensitivity: {who}", default, unit="per point")


def homemade_prior(free: bool) -> Parameter:
    return Parameter("theta", "share of normal types thought honest", 0.0, upper=1, free=free)


def prior_of(design: TrustDesign, theta: Any) -> Any:
    """h + (1 - h) theta: the first lender's belief that the borrower is honest."""
    return (1 - theta) * float(design.honest_share) + theta


def of_seats(value: Any, seats: Ints | slice) -> Any:
    """A parameter's value for some of the seats."""
    return value[:, seats] if isinstance(value, np.ndarray) and value.shape[1] > 1 else value


def log_binary(lead: Floats) -> Floats:
    """Logit choice between two actions, from the first one's lead in utility."""
    return log_logit(np.stack([lead, np.zeros_like(lead)]))


def logistic(lead: Floats) -> Floats:
    """The first action's probability. This is scipy's expit, but several times faster."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-lead))
