"""The contents of a file as every reader lists them, before they are checked and become a chain."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, cast

from exactgames.chain.data import OWN_REWARD as OWN_REWARD
from exactgames.chain.moves import State, Step
from exactgames.errors import FileError, brief
from exactgames.formats.values import Written
from exactgames.numbers.types import Scalar
from exactgames.properties.syntax import Property

if TYPE_CHECKING:
    from exactgames.formats.samples import Samples

Kind: TypeAlias = Literal["DTMC", "CTMC", "MDP"]
WrittenMove: TypeAlias = tuple[State | Step[State], Written]  # where it leads, and its chance


def move_to(target: State, reward: Scalar) -> State | Step[State]:
    """Return the target, wrapped in a `Step` if moving there earns something."""
    return Step(target, reward) if reward != 0 else target


def target_of(move: State | Step[State]) -> State:
    return move.next_state if isinstance(move, Step) else move


class Choice(NamedTuple):
    """One choice in a state of an MDP. Each reward maps a next state, or None for every move alike, to an amount."""

    moves: list[WrittenMove]
    rewards: dict[str, dict[int | None, Scalar]]


@dataclass
class Listing:
    """The states, moves, labels and rewards of a file, in the order in which it gives them.

    A CTMC has rates in place of chances. An MDP has `choices`, and its rows in `moves` are empty. The fields marked "by
    number" know a state by its place in `states`, even after `rename`. A model that Storm has built lists the moves,
    choices and rewards of its `samples` only.
    """

    moves: dict[State, list[WrittenMove]] = field(default_factory=dict)
    start: dict[State, Scalar] = field(default_factory=dict)  # if empty, the label init or else the first state
    endings: list[State] | None = None  # None for the default rule
    labels: dict[str, list[State]] = field(default_factory=dict)
    rewards: dict[str, dict[tuple[State, State], Scalar]] = field(default_factory=dict)
    places: dict[State, str] = field(default_factory=dict)  # where a state's moves are, such as "row 3"
    is_matrix: bool = False
    may_be_cut: bool = False  # a list of moves cannot show that lines are missing
    unrewarded: set[tuple[str, State, State]] = field(default_factory=set)  # moves given a named reward of 0
    chosen: dict[str, list[State]] = field(default_factory=dict)  # what a text given as start or until means
    kind: Kind | None = None  # if the file says
    choices: list[list[Choice]] = field(default_factory=list)  # in the order of `moves`
    state_rewards: dict[str, dict[int, Scalar]] = field(default_factory=dict)  # by number, unless it is a DTMC
    asked: Property | None = None  # the property, if the reader has parsed it
    amounts: dict[str, Fraction] = field(default_factory=dict)  # the values of the bounds in `asked`
    constants: dict[str, int | Fraction] = field(default_factory=dict)  # that the conditions in `asked` may name
    variables: dict[str, Sequence[int | Fraction]] = field(default_factory=dict)  # likewise, with values by number
    averaged: dict[str, int] = field(default_factory=dict)  # the order of each reward that is kept only as means
    earning: dict[str, set[int]] = field(default_factory=dict)  # the states, by number, where a mean may hide a loss
    unused_labels: list[str] = field(default_factory=list)  # declared in a file that may have lost their states
    lacks_deadlock_rewards: bool = False
    samples: "Samples | None" = None

    @property
    def states(self) -> Collection[State]:
        return self.samples.states if self.samples else self.moves

    @property
    def listed(self) -> Sequence[int]:
        """The numbers of the states in `moves`."""
        return self.samples.firsts if self.samples else range(len(self.moves))

    def numbers_of(self, states: Collection[State]) -> Sequence[int]:
        """Return the numbers of these states, and raise a `KeyError` for any that is none."""
        if self.samples:
            return self.samples.states.numbers_of(states)
        number = {state: i for i, state in enumerate(self.moves)}
        return [number[state] for state in states]

    def rename(self, names: Sequence[State]) -> None:
        """Replace the state numbers 0, 1, ... by names."""
        seen: set[State] = set()
        for name in () if self.samples else names:
            if name in seen:
                raise FileError(f"Two states are both named {brief(name)}.")
            seen.add(name)
        renamed = cast("dict[State, State]", names)

        def each(numbers: list[State]) -> list[State]:
            if self.samples:  # whose states are made only if they are read
                return cast("list[State]", self.samples.states.picked(cast("list[int]", numbers)))
            return [renamed[i] for i in numbers]

        self.moves = {renamed[i]: [(renamed[j], chance) for j, chance in row] for i, row in self.moves.items()}
        self.start = {renamed[i]: chance for i, chance in self.start.items()}
        if self.endings is not None:
            self.endings = each(self.endings)
        self.labels = {label: each(members) for label, members in self.labels.items()}
        self.chosen = {text: each(members) for text, members in self.chosen.items()}
        self.rewards = {
            reward: {(renamed[i], renamed[j]): value for (i, j), value in table.items()}
            for reward, table in self.rewards.items()
        }

    def require_carried(self, label: str) -> None:
        """Refuse a label that the file declares but gives to no state, since the file may be cut off."""
        if label in self.unused_labels:
            raise FileError(
                f'No state has the label "{label}", so the file of labels may be cut off. If it is whole, name '
                "other states or, in a property, write false."
            )

    def reward_leaving(self, name: str, state: State, value: Scalar) -> None:
        """Add a reward that every move from the state earns."""
        table = self.rewards.setdefault(name, {})
        if value != 0:
            for target in {target for target, _ in self.moves[state]}:
                table[state, target] = table.get((state, target), 0) + value

    def reward_in(self, name: str, state: int, value: Scalar) -> None:
        """Add a reward for each step in the state or, in continuous time, for each unit of time."""
        self.reward_leaving(name, state, 0 if self.kind in ("CTMC", "MDP") else value)
        if self.kind in ("CTMC", "MDP") and value != 0:
            table = self.state_rewards.setdefault(name, {})
            table[state] = table.get(state, 0) + value

    def adopt_own_reward(self) -> None:
        """Copy the reward that has no name of its own onto the moves, as `Step`s, unless the model is a CTMC."""
        if self.kind != "CTMC" and (table := self.rewards.get(OWN_REWARD)):
            for state, row in self.moves.items():
                row[:] = [(Step(target, table.get((state, target), 0)), chance) for target, chance in row]
