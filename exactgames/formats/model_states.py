"""The states of a model that Storm has built, kept as a column of values for each variable."""

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from operator import indexOf
from typing import TypeAlias

from exactgames.chain.moves import State
from exactgames.chain.state_names import model_state_type
from exactgames.linalg.deferred import Deferred

Columns: TypeAlias = Mapping[str, Sequence[int | Fraction]]  # the values of each variable, by state


class ModelStates(Deferred[State]):
    """The states that have these `numbers`. Without `columns`, a state is its number."""

    def __init__(self, columns: Columns, numbers: Sequence[int]) -> None:
        self.columns, self.numbers = columns, numbers
        self._type = model_state_type(tuple(columns))

    def __len__(self) -> int:
        return len(self.numbers)

    def item(self, place: int) -> State:
        number = self.numbers[place]
        return self._type([column[number] for column in self.columns.values()]) if self.columns else number

    def items(self) -> list[State]:
        if self.columns and isinstance(self.numbers, range):
            return list(map(self._type, zip(*self.columns.values())))
        return super().items()

    def picked(self, numbers: list[int]) -> "ModelStates":
        return ModelStates(self.columns, numbers)

    @cached_property
    def _number(self) -> dict[State, int]:
        return dict(zip(self, self.numbers))

    def __contains__(self, state: object) -> bool:
        return state in self._number

    def numbers_of(self, states: Collection[State]) -> Sequence[int]:
        """Return the numbers of some of the states, and raise a `KeyError` for any other."""
        if isinstance(states, ModelStates):
            return states.numbers
        if len(states) == 1 and self.columns:  # most often the start, which comes first
            rows, (state,) = zip(*self.columns.values()), states
            try:
                return [indexOf(rows, state)]
            except ValueError:
                raise KeyError(state) from None
        return [self._number[state] for state in states]

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (self.listed,)
