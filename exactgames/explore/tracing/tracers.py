"""Tracers, which stand in for whole numbers and record what is done with them.

Arithmetic on a tracer gives another, with a longer term. A comparison gives its plain answer, which the guard notes.
Whatever cannot be followed, such as a hash or an index, *pins* the tracer: the guard notes its very value. A tracer is
no subclass of `int`, which code in C would read unseen.
"""

import math
import operator
import sys
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from types import NoneType
from typing import Any, NoReturn, Self, TypeAlias

from exactgames.explore.tracing.coded import Coded
from exactgames.explore.tracing.opaque import StandIn
from exactgames.explore.tracing.quotients import Quotient
from exactgames.explore.tracing.reals import Marks, Real, Total
from exactgames.explore.tracing.terms import Affine, Term, size_of, slots_in
from exactgames.explore.tracing.trace import Trace, whole_bound
from exactgames.runtime.usercode import is_users

Operator: TypeAlias = Callable[..., Any]

MOST_OPERATIONS = 32  # in one term; a longer one is pinned
LARGEST_COMPARED = 2**50  # numpy compares a whole number with a float by rounding it, which does no harm up to here

# These answer for themselves. A list must, or ``items *= tracer`` would not change it in place.
_NO_NUMBERS = (NoneType, str, bytes, bytearray, list, tuple, deque, StandIn)
_is_users = lru_cache(maxsize=256)(is_users)


def _delegated(operation: Operator, is_reflected: bool = False) -> Operator:
    in_place = "__imul__" if operation is operator.mul else ""

    def apply(tracer: "Tracer", other: object, *more: object) -> object:
        if issubclass(type(other), _NO_NUMBERS) and type(other) is not Tracer:
            return NotImplemented
        if is_reflected and hasattr(type(other), in_place):  # which Python has yet to try, for a sequence
            tracer.look()
        operands = tracer.pinned(), plain(other)
        return operation(*operands[:: -1 if is_reflected else 1], *map(plain, more))

    return apply


def _arithmetic(operation: Operator, is_reflected: bool = False) -> Operator:
    """Return a method for +, -, *, /, // or %. It gives a `Total` where pinning would make states hold a count."""
    by_value = _delegated(operation, is_reflected)
    divides = operation in (operator.truediv, operator.floordiv, operator.mod)
    is_whole, is_linear = operation is not operator.truediv, operation not in (operator.floordiv, operator.mod)

    def apply(tracer: "Tracer", other: Any) -> object:
        kind, trace = type(other), tracer._trace
        if not is_whole and trace.reals.has_quotients and (kind is Tracer or (kind is int and is_reflected)):
            top, bottom = (other, tracer) if is_reflected else (tracer, other)
            if bottom > 0:
                return Quotient(top, bottom)
        if not is_whole and trace.reals.has_quotients and kind is int and other > 0 and tracer.is_kept():
            return by_value(tracer, other) if is_reflected else Quotient(tracer, other)
        if divides and is_reflected:
            return by_value(tracer, other)
        if kind is Tracer and (divides or other._trace is not trace):
            other, kind = other.pinned(), int
        if is_whole and (kind is int or kind is Tracer or kind is bool):
            value, term = (other._value, other._term) if kind is Tracer else (other, +other)
            if is_reflected:
                value, term = operation(value, tracer._value), operation(term, tracer._term)
            else:
                value, term = operation(tracer._value, value), operation(tracer._term, term)
            if type(term) is not Affine:
                return value
            if (kind is Tracer or divides) and size_of(term) > MOST_OPERATIONS:
                return by_value(tracer, other)
            return Tracer(trace, value, term)
        if is_linear and kind in trace.reals.kinds and not tracer.is_kept():
            return operation(other, tracer.as_total()) if is_reflected else operation(tracer.as_total(), other)
        return by_value(tracer, other)

    return apply


def _comparison(relation: Operator) -> Operator:
    by_value = _delegated(relation)
    for_equality, is_inclusive = relation in (operator.eq, operator.ne), relation in (operator.le, operator.gt)

    def compare(tracer: "Tracer", other: Any) -> object:
        kind, trace, value = type(other), tracer._trace, tracer._value
        if kind is Tracer and other._trace is trace:
            trace.compare(tracer._term - other._term, value - other._value, +is_inclusive, for_equality)
            return relation(value, other._value)
        if kind is int or kind is bool:
            trace.compare(tracer._term, value, other + is_inclusive, for_equality)
        elif kind not in trace.reals.kinds or LARGEST_COMPARED < abs(other + 0) < math.inf:
            return by_value(tracer, other)
        elif math.isfinite(other) and not (for_equality and other % 1):
            trace.compare(tracer._term, value, whole_bound(other + 0, is_inclusive), for_equality)
        return relation(value, other)

    return compare


def _on_the_value(function: Operator) -> Operator:
    return lambda tracer, *more: function(tracer.pinned(), *more)


class Tracer(StandIn):
    """A whole number that is `_value` in this run, and `_term` in every state that the guard of `_trace` admits."""

    __slots__ = ("_term", "_trace", "_value")

    __array_ufunc__ = None  # so that numpy's scalars leave their operators to this class

    def __init__(self, trace: Trace, value: int, term: Affine) -> None:
        self._trace, self._value, self._term = trace, value, term

    def look(self) -> NoReturn:
        self._trace.need_all_of(slots_in(self._term), plainly=True)

    def pinned(self) -> int:
        self._trace.pin(self._term, self._value)
        return self._value

    def is_kept(self) -> bool:
        """Return whether it can be read without adding to what states hold."""
        return slots_in(self._term) <= self._trace.kept

    def kept_term(self) -> Affine:
        """Return the term, and see to it that states hold all its slots."""
        if unknown := slots_in(self._term) - self._trace.kept:
            self._trace.need_all_of(unknown)
        return self._term

    def as_total(self) -> Total:
        trace = self._trace
        return Total(trace.reals, self._value, self._term, Marks(), trace, frozenset(slots_in(self._term)))

    def as_summand(self, total: Total) -> Total | int:
        """Return what to add to a total. One that must stay above a number, or might overflow, needs the value."""
        needs_value = total._marks.above is not None or not isinstance(total._value, float)
        return self.pinned() if needs_value and self.is_kept() else self.as_total()

    def answering(self, function: Operator) -> Operator:
        """Return what to call in place of a function such as `int`, whose first argument is this."""
        if function is int:
            return lambda _, *base, **options: self.look() if base or options else self
        if function is float and not self.is_kept():
            return self.as_total().answering(function)
        return function

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # type: ignore[override]
        """What `isinstance` asks for. A library that is told `int` might hand it to code that takes only a real one."""
        asker = sys._getframe(1)
        if asker.f_code.co_name == "__instancecheck__" and asker.f_back:
            asker = asker.f_back
        if _is_users(asker.f_code.co_filename):
            return int
        if asker.f_globals.get("__name__") == "fractions" and asker.f_code.co_name == "forward":
            return Tracer  # so that a fraction leaves its operator to this class
        return self.look()

    def __getattr__(self, name: str) -> object:
        if name.startswith("__array"):
            self.look()
        return getattr(self.pinned() if hasattr(int, name) else 0, name)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __neg__(self) -> "Tracer | int":
        return self * -1

    def __invert__(self) -> "Tracer | int":
        return -1 - self

    def __abs__(self) -> "Tracer | int":
        return -self if self < 0 else self

    def __divmod__(self, other: object) -> object:
        return (self // other, self % other) if type(other) in (int, Tracer) else _delegated(divmod)(self, other)

    def __round__(self, digits: int | None = None) -> "Tracer | int":
        return self if digits is None or operator.index(digits) >= 0 else round(self.pinned(), digits)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __copy__ = __pos__ = __floor__ = __ceil__ = __trunc__ = __deepcopy__

    __add__, __sub__, __mul__ = map(_arithmetic, (operator.add, operator.sub, operator.mul))
    __truediv__, __floordiv__, __mod__ = map(_arithmetic, (operator.truediv, operator.floordiv, operator.mod))
    __radd__, __rsub__, __rmul__ = (_arithmetic(sign, True) for sign in (operator.add, operator.sub, operator.mul))
    __rtruediv__ = _arithmetic(operator.truediv, is_reflected=True)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = map(_comparison, (operator.eq, operator.ne))
    __index__ = __int__ = pinned
    __hash__, __float__, __str__, __repr__, __format__ = map(_on_the_value, (hash, float, str, repr, format))
    __dir__, __sizeof__ = _on_the_value(dir), _on_the_value(int.__sizeof__)
    __reduce_ex__ = _on_the_value(lambda value, _: (int, (value,)))


for _name in "pow", "lshift", "rshift", "and", "or", "xor":
    setattr(Tracer, f"__{_name}__", _delegated(pow if _name == "pow" else getattr(operator, f"__{_name}__")))
for _name in "pow", "lshift", "rshift", "and", "or", "xor", "floordiv", "mod", "divmod":
    setattr(Tracer, f"__r{_name}__", _delegated(getattr(operator, f"__{_name}__", divmod), is_reflected=True))

TRACED = frozenset({Tracer, Total})


def plain(value: Any) -> Any:
    """Return the number that a tracer stands for, and pin it. Anything else is returned as it is."""
    if type(value) is Total:
        value.look()
    return value.pinned() if type(value) is Tracer or type(value) is Coded else value


def plain_if_kept(value: Any) -> Any:
    """Return `plain(value)`, unless states would then have to hold more."""
    return value.pinned() if type(value) is Tracer and value.is_kept() else value


def plain_within(value: Any, depth: int = 3, pin: Operator = plain) -> Any:
    """Return the value with each tracer in it made `plain`. Lists are changed in place, and tuples are made anew."""
    if (kind := type(value)) is not list and kind is not tuple:
        return pin(value)
    if not depth or _MAY_HOLD_TRACERS.isdisjoint(map(type, value)):
        return value
    parts = [plain_within(part, depth - 1, pin) for part in value]
    if all(map(operator.is_, parts, value)):
        return value
    if kind is tuple:
        return tuple(parts)
    value[:] = parts
    return value


_MAY_HOLD_TRACERS = TRACED | {Coded, list, tuple}
_HAVE_SPECIMENS = TRACED | {Coded}


def specimen(value: Real) -> Real:
    """Return what a tracer or a total is in this run, without recording that. Anything else is returned as it is."""
    return value._value if type(value) in _HAVE_SPECIMENS else value


def specimens(values: list[Any]) -> list[Any]:
    """Return the `specimen` of each. That is the same list, if it has no tracers."""
    return values if TRACED.isdisjoint(map(type, values)) else list(map(specimen, values))


def traced(trace: Trace, value: Real, term: Term, marks: Marks) -> Tracer | Total:
    """Return the stand-in for a number of any kind."""
    if type(value) is int and type(term) is Affine and marks == _NO_MARKS:
        return Tracer(trace, value, term)
    return Total(trace.reals, value, term, marks, trace, frozenset(slots_in(term)))


_NO_MARKS = Marks()
