"""A chain as indexed rows: what the builders make and the analyses read."""

from collections.abc import Callable, Collection, Container, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields
from functools import cached_property, partial, wraps
from itertools import repeat
from threading import RLock
from typing import Concatenate, ParamSpec, TypeAlias, TypeVar, cast

from exactgames.chain.moves import Move, State, UserFunction
from exactgames.chain.strict_equality import twin_advice
from exactgames.errors import ArgumentError, RulesError, UndefinedError, brief, nearest
from exactgames.linalg.rows import NO_MOVES as NO_MOVES
from exactgames.linalg.rows import Row
from exactgames.numbers.convert import divide, to_public
from exactgames.numbers.types import Number, Scalar
from exactgames.runtime.usercode import holds, require_function

T = TypeVar("T")
P = ParamSpec("P")

Predicate: TypeAlias = UserFunction | str  # a function of the state, or a label's name

OWN_REWARD = "reward"  # the name, in a model checker's file, of the rewards that `total()` adds up by default


def stuck(i: int) -> Row:
    """Return the row of a state that is no ending and has nowhere to go."""
    return Row((i,), (1,), 1)


def require_turns(what: str, has_rates: object) -> None:
    """Refuse a question that counts turns, if the chain runs in continuous time."""
    if has_rates:
        raise UndefinedError(f"{what} is for a chain that goes by turns, and this one runs in continuous time.")


@dataclass(frozen=True, eq=False)
class ChainData:
    """A finite chain whose states are numbered by their place in `states`. Only an ending has no moves.

    A target appears twice in a row only if its two moves differ in reward.
    """

    states: Sequence[State]
    rows: Sequence[Row]
    endings: frozenset[int]
    start: Mapping[int, Scalar]
    symbolic: bool = False
    rewards: Mapping[int, tuple[Scalar, ...]] = field(default_factory=dict)  # beside the targets of a row
    labels: Mapping[str, frozenset[int]] = field(default_factory=dict)
    named_rewards: Mapping[str, Mapping[tuple[int, int], Scalar]] = field(default_factory=dict)
    twins: tuple[State, ...] = ()  # values that equal a state and play like it, but are not alike: True beside 1
    rates: Sequence[Scalar] | None = None  # in continuous time, of leaving each state. The rows are then the jumps.
    # The named rewards of which a move may carry only a mean, each with the highest moment that is still right.
    averaged: Mapping[str, int] | None = None

    def __getstate__(self) -> dict[str, object]:
        """Leave out what is cached: factorisations do not pickle."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @property
    def whole_rows(self) -> Sequence[Row[int]]:
        """The rows of a chain without symbols."""
        assert not self.symbolic
        return cast(Sequence[Row[int]], self.rows)

    @property
    def lock(self) -> AbstractContextManager[object]:
        """The lock to hold while anything cached is made or used, since factorisations and series grow on demand."""
        return vars(self).setdefault("_lock", RLock())  # one step, so that two threads get the same lock

    @cached_property
    def _results(self) -> dict[Hashable, object]:
        """The results of the `remembered` functions, by function and arguments."""
        return {}

    @cached_property
    def state_tuple(self) -> tuple[State, ...]:
        """All the states. Those of a file's model may not have been made until now."""
        return tuple(self.states)

    @cached_property
    def ending_states(self) -> frozenset[State]:
        return frozenset(self.states[i] for i in self.endings)

    @cached_property
    def index(self) -> dict[State, int]:
        return {state: i for i, state in enumerate(self.states)}

    def number_of(self, state: State) -> int:
        try:
            return self.index[state]
        except (KeyError, TypeError):
            raise ArgumentError(f"{brief(state)} is not a state of this chain.") from None

    def start_chances(self) -> dict[State, Number]:
        """Return the chance of starting in each state that has one, in the order of the states."""
        return {self.states[i]: self.public(self.start[i]) for i in sorted(self.start)}

    def public(self, value: Scalar | float) -> Number:
        return to_public(value, self.symbolic)

    def weighted(self, i: int) -> Iterator[tuple[int, Scalar, Scalar]]:
        """Return the target, weight and reward of each move from state `i`."""
        row = self.rows[i]
        return zip(row.targets, row.weights, self.rewards.get(i) or repeat(0))

    def moves(self, i: int) -> list[Move]:
        total = self.rows[i].divisor
        return [Move(self.states[j], self.public(divide(w, total)), to_public(r)) for j, w, r in self.weighted(i)]

    def select(
        self, predicate: Predicate, name: str = "the predicate", among: Collection[int] | None = None
    ) -> frozenset[int]:
        """Return the states that satisfy a function, or carry a label."""
        among = range(len(self.states)) if among is None else among
        if isinstance(predicate, str) and self.labels:
            if predicate not in self.labels:
                raise ArgumentError(f"There is no label {predicate!r}. {nearest(predicate, self.labels)}")
            return self.labels[predicate].intersection(among)
        test = partial(holds, name, require_function(name, predicate))
        self.require_one_answer(name, test, among)
        return frozenset(i for i in among if test(self.states[i]))

    def require_one_answer(self, name: str, function: UserFunction, among: Container[int]) -> None:
        """Refuse a function that tells one of these states from its twin, since their chances were added up."""
        for twin in self.twins:
            if (i := self.index.get(twin)) is not None and i in among and function(twin) != function(self.states[i]):
                raise RulesError(twin_advice(self.states[i], twin, f"{name} tells them apart"))


def remembered(compute: Callable[Concatenate[ChainData, P], T]) -> Callable[Concatenate[ChainData, P], T]:
    """Keep the results of a function of a chain's data with that data. Its other arguments come by position."""

    @wraps(compute)
    def recall(data: ChainData, /, *arguments: P.args, **options: P.kwargs) -> T:
        key = compute, *arguments
        with data.lock:
            if key not in data._results:
                data._results[key] = compute(data, *arguments, **options)
            return cast(T, data._results[key])

    return recall
