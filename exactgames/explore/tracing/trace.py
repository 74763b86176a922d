"""What the runs from one state ask about its numbers, which becomes the guard of their command."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

from exactgames.explore.tracing.guards import Guard
from exactgames.explore.tracing.reals import Reals
from exactgames.explore.tracing.terms import Affine, Term, size_of, slot_terms, slots_in, value_of

# For some slots, the greatest value at which an answer has changed. It is infinite if every value matters.
Thresholds: TypeAlias = dict[int, Any]
Need: TypeAlias = Callable[[Thresholds, bool], NoReturn]


class Trace:
    """The slots hold `values`. A state holds only those that are `kept`, so only those can be read.

    Of some others it is known that they are at least their `floors`. For any other read, `need` is called with the
    slots that it would take, and with whether they must be plain numbers and no tracers. It ends the run.
    """

    __slots__ = ("floors", "guard", "kept", "need", "pinned", "reals", "thresholds", "values")

    def __init__(
        self, values: Sequence[Any], kept: frozenset[int], floors: Mapping[int, int], need: Need, reals: Reals
    ) -> None:
        self.values, self.kept, self.floors, self.need, self.reals = values, kept, floors, need, reals
        self.guard = Guard()
        self.thresholds: Thresholds = {}
        self.pinned: set[int] = set()

    def need_all_of(self, slots: Collection[int], plainly: bool = False) -> NoReturn:
        self.need(dict.fromkeys(slots, math.inf), plainly)

    def pin(self, term: Affine, value: int) -> None:
        """Record that the term has just this value."""
        if not (slots := slots_in(term)) <= self.kept:
            self.need_all_of(slots - self.kept)
        self.pinned |= slots
        self.guard.require(term, value, value)

    def compare(self, term: Term, value: int, bound: int, for_equality: bool = False) -> None:
        """Record whether the term, which has this value here, is below the bound or else whether it equals it."""
        if type(term) is not Affine:
            return
        thresholds, is_known = self.thresholds, True
        for atom, factor in term.terms:
            if type(atom) is int:
                turn = self.values[atom] - (value - bound) // factor - (factor > 0 and not for_equality)
                if turn > thresholds.get(atom, -math.inf):
                    thresholds[atom] = turn
                is_known &= atom in self.kept
            else:
                inside = slots_in(atom.left) | slots_in(atom.right)
                thresholds.update(dict.fromkeys(inside, math.inf))
                is_known &= inside <= self.kept
        if not is_known:
            self._compare_by_floors(term, bound, for_equality)
        elif not for_equality:
            self.guard.require(term, high=bound - 1) if value < bound else self.guard.require(term, low=bound)
        else:
            self.guard.require(term, bound, bound) if value == bound else self.guard.require(term, excluded=[bound])

    def _compare_by_floors(self, term: Affine, bound: int, for_equality: bool) -> None:
        """The term is past the bound if it is so with those slots at their floors, and they only take it further."""
        unknown, factors = slots_in(term) - self.kept, dict(term.terms)
        inside = Affine(tuple(pair for pair in term.terms if type(pair[0]) is not int), 0)
        if unknown <= self.floors.keys() and not (size_of(term) and unknown & slots_in(inside)):
            nearest = value_of(term, [self.floors.get(k, own) for k, own in enumerate(slot_terms(len(self.values)))])
            value = value_of(nearest, self.values)
            if all(factors[slot] > 0 for slot in unknown) and value >= bound + for_equality:
                self.guard.require(nearest, low=bound + for_equality)
                return
            if all(factors[slot] < 0 for slot in unknown) and value < bound:
                self.guard.require(nearest, high=bound - 1)
                return
        self.need({slot: self.thresholds[slot] for slot in unknown}, False)


def whole_bound(number: float | Fraction, is_inclusive: bool) -> int:
    """Return the least whole number that is not below this one or, if that `is_inclusive`, not below or equal to it."""
    return math.floor(number) + 1 if is_inclusive else math.ceil(number)
