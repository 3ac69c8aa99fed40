"""Agent specs, MODEL[:NAME=VALUE,...], and who sits where."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bots.model import Model, Values
from bots.registry import check_suited, get_model, options_of
from games.arrays import Ints
from games.design import Design
from games.draws import Draws
from games.errors import InputError, unknown
from games.exact import parse_exact


@dataclass(frozen=True, eq=False)
class Agent:
    """A model with a value for every parameter, and the seats of each group that it asks for."""

    model: Model
    values: Mapping[str, float]
    seats: int | None = None
    role: str | None = None

    def values_for(self, draws: Draws, seats: Ints) -> Values:
        """The parameters of some seats in each group of a batch."""
        return self.values

    def __str__(self) -> str:
        """A spec that leaves nothing to defaults, so that it means the same in any release."""
        placing = {"seats": self.seats, "role": self.role}
        settings = {**options_of(self.model), **self.values, **placing}
        pairs = [f"{name}={value}" for name, value in settings.items() if value is not None]
        return f"{self.model.name}:{','.join(pairs)}".rstrip(":")


def parse_number(name: str, text: str) -> float:
    try:
        return math.inf if text.lower() in ("inf", "infinity") else float(parse_exact(text))
    except ValueError as error:
        raise InputError(f"{name}: {error}.") from None


def parse_agent(spec: str, design: Design) -> Agent:
    name, _, rest = spec.partition(":")
    settings = {}
    for assignment in filter(str.strip, rest.split(",")):
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"In '{spec}', '{assignment}' must have the form NAME=VALUE.")
        settings[key] = value
    seats, role = settings.pop("seats", None), settings.pop("role", None)
    if seats is not None and not seats.isdecimal():
        raise InputError(f"In '{spec}', seats must be a whole number.")
    if role is not None and role not in design.roles:
        raise unknown(f"role in '{design.name}'", role, filter(None, design.roles))
    model = get_model(name.strip())
    model = get_model(
        model, {key: settings.pop(key) for key in options_of(model) if key in settings}
    )
    check_suited(model, design)
    model.check_can_play()
    values = model.values(design, {key: parse_number(key, text) for key, text in settings.items()})
    return Agent(model, values, None if seats is None else int(seats), role)


def complete_agents(design: Design, specs: Iterable[str | Agent] = ()) -> list[Agent]:
    """The agents asked for, followed by the design's own if they leave a seat empty."""
    agents = [parse_agent(spec, design) if isinstance(spec, str) else spec for spec in specs]
    if None in _place(design, agents):
        agents.append(parse_agent(design.agent_model, design))
    return agents


def line_up(design: Design, specs: Iterable[str | Agent] = ()) -> list[Agent]:
    """The agent of each seat of a group."""
    return [agent for agent in _place(design, complete_agents(design, specs)) if agent]


def _place(design: Design, agents: list[Agent]) -> list[Agent | None]:
    """Agents with `seats` take the last free seats; the others share the rest in turn."""
    placed: list[Agent | None] = [None] * design.group_size

    def free(role: str | None) -> list[int]:
        roles = enumerate(design.seat_roles)
        return [seat for seat, own in roles if not placed[seat] and role in (None, own)]

    for agent in sorted(agents, key=lambda agent: agent.role is None):
        if agent.seats:
            seats = free(agent.role)
            if agent.seats > len(seats):
                raise InputError(
                    f"{agent.model.name} asks for {agent.seats} seats, but a group of "
                    f"{design.group_size} has only {len(seats)} left for it."
                )
            for seat in seats[-agent.seats :]:
                placed[seat] = agent
    for role in (*design.roles, None):
        sharing = [agent for agent in agents if agent.seats is None and agent.role == role]
        for turn, seat in enumerate(free(role) if sharing else ()):
            placed[seat] = sharing[turn % len(sharing)]
    return placed
