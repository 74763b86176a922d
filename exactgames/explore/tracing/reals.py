"""Totals that are floats, fractions or numpy's numbers.

A `Total` can be added to and scaled, exactly. The arithmetic of floats and of numpy's whole numbers is not exact. So it
holds those only at sizes where they cannot overflow or swamp each other, and it can reach the result but decide
nothing. One comparison is allowed for: once it is known to be above a number, it is so while nothing is taken off.
"""

import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self, TypeAlias

from gmpy2 import mpq

from exactgames.errors import ArgumentError
from exactgames.explore.tracing.opaque import Opaque, StandIn, look_at
from exactgames.explore.tracing.terms import Amount, Term
from exactgames.explore.weights import FloatReader

if TYPE_CHECKING:
    from exactgames.explore.tracing.trace import Trace

Real: TypeAlias = Any  # a number of one of the program's own types

LARGEST_FLOAT = 2.0**40  # beside a larger one, small amounts are lost in rounding
SMALLEST_FLOAT = 2.0**-30
ROUND_FLOATS = 2**10  # multiples of one over this are added with no rounding
LARGEST_INT64 = 2**20  # with factors and scalings as below, it takes hundreds of millions of such amounts to overflow
LARGEST_FACTOR, MOST_SCALINGS = 2**7, 2


class Reals:
    """The `kinds` of number that a total can take in, and what each such number means."""

    def __init__(self, floats: FloatReader) -> None:
        self.floats = floats
        self.has_quotients = False  # that stand for chances which depend on the state
        self.kinds: set[type] = {int, bool, float, Fraction}
        if numpy := sys.modules.get("numpy"):
            self.kinds |= {numpy.int64, numpy.float64, numpy.bool_}

    def exact(self, number: Real) -> Amount | None:
        """Return the number that this stands for, or None for anything but a number with a plain meaning."""
        kind = type(number)
        if kind not in self.kinds:
            return None
        if not issubclass(kind, float | Fraction):
            whole = int(number)
            return whole if kind is int or abs(whole) < LARGEST_INT64 else None
        if issubclass(kind, float) and number and not SMALLEST_FLOAT < abs(number) < LARGEST_FLOAT:
            return None
        try:
            return self.floats.number(number)
        except ArgumentError:
            return None


def is_rounded(amount: Real) -> bool:
    """Return whether a sum with this in it may depend on the order of adding."""
    if type(amount) is Total:
        return isinstance(amount._value, float)
    if issubclass(type(amount), StandIn | int | Fraction) or not hasattr(amount, "is_integer"):
        return False
    return not (abs(amount) < LARGEST_FLOAT and (amount * ROUND_FLOATS).is_integer())


class Marks(NamedTuple):
    """What is known of a total beside its term. A shape holds this in its place."""

    above: Real = None
    scalings: int = 0  # how often one of numpy's whole numbers has been multiplied, or added to another total
    doubts: frozenset[StandIn] = frozenset()  # the sums that have added its floats in another order than the program


def _is_traced(value: object) -> bool:
    """Return whether this is a total or the tracer of a whole number."""
    return issubclass(type(value), StandIn) and hasattr(type(value), "as_summand")


def _comparison(relation: Callable[[Real, Real], object]) -> Callable[["Total", Real], object]:
    def compare(total: "Total", other: Real) -> object:
        kind, above = type(other), total._marks.above
        if relation in (operator.eq, operator.ne) and (other is None or kind is str):
            return relation is operator.ne
        if kind not in total._reals.kinds:
            total.look()
        if (above is None or other > above) and (kind is int or math.isfinite(other)):
            total.look(other)
        return relation(total._value, other)

    return compare


class Total(Opaque):
    """`_value` is its value in this run, which gives its type. It comes from the slots `_sources` of `_trace`."""

    __slots__ = ("_marks", "_reals", "_sources", "_term", "_trace", "_value")

    __array_ufunc__ = None  # so that numpy's scalars leave their operators to this class

    def __init__(
        self, reals: Reals, value: Real, term: Term, marks: Marks, trace: "Trace | None", sources: frozenset[int]
    ) -> None:
        self._reals, self._value, self._term, self._marks = reals, value, term, marks
        self._trace, self._sources = trace, sources

    def look(self, threshold: Real = math.inf) -> NoReturn:
        for doubt in self._marks.doubts:
            doubt.look()
        assert self._trace is not None
        self._trace.need(dict.fromkeys(self._sources, threshold), False)

    def _with(self, value: Real, term: Term, marks: Marks) -> "Total":
        return Total(self._reals, value, term, marks, self._trace, self._sources)

    def _exact(self, other: object) -> Amount:
        if (amount := self._reals.exact(other)) is None:
            look_at(other)
            self.look()
        return amount

    def _factor(self, other: Real) -> tuple[Real, Amount]:
        number = other.pinned() if _is_traced(other) and type(other) is not Total else other
        return number, self._exact(number)

    def __add__(self, other: Real) -> "Total":
        if _is_traced(other):
            other = other.as_summand(self)
        if type(other) is Total:
            return self._plus_total(other)
        amount = other if type(other) is int else self._exact(other)
        self._require_room(value := self._value + other, other)
        return self._with(value, self._term + amount, self._marks if amount >= 0 else self._marks._replace(above=None))

    def as_summand(self, _: "Total") -> Self:
        return self

    def _require_room(self, value: Real, operand: Real, factor: Amount = 0) -> int:
        """Look unless a result of this type is far from its limits. Return 1 if it has been scaled and can overflow."""
        if isinstance(value, float) and not max(abs(value), abs(operand), abs(self._value)) < LARGEST_FLOAT:
            self.look()
        if isinstance(value, int | float | Fraction):
            return 0
        is_scaled = abs(factor) > 1
        is_large = abs(operand) >= LARGEST_INT64 or (type(self._value) is int and abs(value) >= LARGEST_INT64)
        if is_large or abs(factor) > LARGEST_FACTOR or self._marks.scalings + is_scaled > MOST_SCALINGS:
            self.look()
        return is_scaled

    def _plus_total(self, other: "Total") -> "Total":
        if self._trace and other._trace and other._trace is not self._trace:
            other.look()
        mine, theirs, value = self._marks, other._marks, self._value + other._value
        bounds = [mine.above, theirs.above]
        above = max(bounds) if None not in bounds and min(bounds) >= 0 else None
        scalings = max(mine.scalings, theirs.scalings)
        scalings += self._require_room(value, 0, 2) | other._require_room(value, 0, 2)
        marks, sources = Marks(above, scalings, mine.doubts | theirs.doubts), self._sources | other._sources
        return Total(self._reals, value, self._term + other._term, marks, self._trace or other._trace, sources)

    def _scaled(self, value: Real, factor: Amount) -> "Total":
        scalings = self._marks.scalings + self._require_room(value, 0, factor)
        return self._with(value, self._term * factor, Marks(None, scalings, self._marks.doubts))

    def __mul__(self, other: Real) -> "Total":
        number, factor = self._factor(other)
        return self._scaled(self._value * number, factor)

    def __truediv__(self, other: Real) -> "Total":
        number, divisor = self._factor(other)
        if not divisor:
            self.look()
        return self._scaled(self._value / number, mpq(1) / divisor)

    def __neg__(self) -> "Total":
        return self._scaled(-self._value, -1)

    def __sub__(self, other: Real) -> "Total":
        if not _is_traced(other):
            self._exact(other)
        return self + other * -1

    def __rsub__(self, other: Real) -> "Total":
        return -self + other

    def answering(self, function: Callable[..., object]) -> Callable[..., object]:
        """Return what to call in place of a function such as `int`, whose first argument is this."""
        if function is float or (function is int and not isinstance(self._value, float | Fraction)):
            self._require_room(value := function(self._value), 0)
            converted = self._with(value, self._term, self._marks._replace(scalings=0))
            return lambda _, *base: self.look() if base else converted
        return function

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __radd__, __rmul__, __copy__ = __add__, __mul__, __deepcopy__
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = map(_comparison, (operator.eq, operator.ne))  # type: ignore[assignment]

    def __hash__(self) -> int:
        self.look()
