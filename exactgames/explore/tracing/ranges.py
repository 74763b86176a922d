"""Ranges of numbers, with the arithmetic of intervals, and a stand-in for a value of which no more is known."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, NoReturn, TypeAlias

from gmpy2 import mpq

from exactgames.chain.parts import named_parts
from exactgames.explore.tracing.opaque import Opaque

MOST_WAYS = 200  # in which a function of a vague value may run


class Growth(NamedTuple):
    """A number's size is at most ``factor * Z**degree``, where Z >= 1 has m-th moments up to ``(m + 1)**m``."""

    factor: mpq
    degree: int


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, either of which may be infinite. A random one may have a known `growth`.

    >>> 1 - 2 * Range(0, math.inf) % 5
    Range(low=-3, high=1, growth=None)
    """

    low: Any = -math.inf
    high: Any = math.inf
    growth: Growth | None = None

    @property
    def size(self) -> Growth | None:
        return self.growth if (most := max(-self.low, self.high)) == math.inf else Growth(mpq(most), 0)

    def __or__(self, other: "Range") -> "Range":
        return Range(min(self.low, other.low), max(self.high, other.high), _grown(self, other, max, max))

    def __and__(self, other: "Range") -> "Range":
        return Range(max(self.low, other.low), min(self.high, other.high), self.growth)

    def __add__(self, other: Any) -> "Range":
        other = as_range(other)
        return Range(self.low + other.low, self.high + other.high, _grown(self, other, operator.add, max))

    def __mul__(self, other: Any) -> "Range":
        other = as_range(other)
        ends = [a * b if a and b else 0 for a in (self.low, self.high) for b in (other.low, other.high)]
        return Range(min(ends), max(ends), _grown(self, other, operator.mul, operator.add))

    def __neg__(self) -> "Range":
        return self * -1

    def __sub__(self, other: Any) -> "Range":
        return self + -other

    def __rsub__(self, other: Any) -> "Range":
        return -self + other

    def __truediv__(self, other: Any) -> "Range":
        if (other := as_range(other)).low <= 0 <= other.high:
            return Range(0) if min(self.low, other.low) >= 0 else Range()
        low, high = (0 if abs(end) == math.inf else 1 / mpq(end) for end in (other.high, other.low))
        return self * Range(low, high)

    def __floordiv__(self, other: Any) -> "Range":
        quotient = self / other
        low, high = (end if abs(end) == math.inf else int(end // 1) for end in (quotient.low, quotient.high))
        return Range(low, high, _grown(quotient, Range(1, 1), operator.add, max))

    def __mod__(self, other: Any) -> "Range":
        """A divisor that is a plain int, as in a term, is taken to divide whole numbers."""
        return Range(0, 0) | as_range(other - (other > 0) + (other < 0) if type(other) is int else other)

    def __pow__(self, other: Any) -> "Range":
        if type(other) is int and 0 <= other <= 8:
            return math.prod([self] * other, start=Range(1, 1)) & Range(-math.inf if other % 2 else 0)
        return Range(0) if self.low >= 0 else Range()

    __radd__, __rmul__ = __add__, __mul__


def _grown(one: Range, other: Range, factor: Callable[..., mpq], degree: Callable[..., int]) -> Growth | None:
    if not ((one.growth or other.growth) and (first := one.size) and (second := other.size)):
        return None
    return Growth(factor(first.factor, second.factor), degree(first.degree, second.degree))


def as_range(value: Any) -> Range:
    return value if type(value) is Range else Range(value, value)


Known: TypeAlias = "Range | Mapping[object, Known] | None"  # of a number, of each part of a value, or nothing


def known_of(value: Any) -> Known:
    if type(value) is Vague:
        return value._known
    if type(value) is Range:
        return value
    if isinstance(value, float):  # which stands for a fraction near it
        return Range(math.floor(value), math.ceil(value)) if math.isfinite(value) else None
    if isinstance(value, int | Fraction):
        return as_range(int(value) if isinstance(value, int) else mpq(value))
    if (parts := named_parts(value)) is None:
        return known_of(value.item()) if getattr(value, "shape", None) == () else None
    known = {which: known_of(part) for which, part in parts.items()}
    places = {} if isinstance(value, Mapping) else dict(enumerate([*known.values()] * 2, -len(known)))
    return known | places


def joined(one: Known, other: Known) -> Known:
    """Return what is known of a value that may be either."""
    if isinstance(one, Range) and isinstance(other, Range):
        return one | other
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return {which: joined(one[which], other[which]) for which in one.keys() & other.keys()}
    return None


def part_known(known: Known, which: object) -> Known:
    return known.get(which) if isinstance(known, Mapping) else None


class Judge(NamedTuple):
    """`choose` answers a comparison that could go either way. If it `narrows`, the value then keeps to that answer."""

    choose: Callable[["Vague"], bool]
    look: Callable[[], NoReturn]
    narrows: bool


def _arithmetic(operation: Callable[[Any, Any], Range], is_reflected: bool = False) -> Callable[..., "Vague"]:
    def apply(value: "Vague", other: object) -> "Vague":
        ranges = value._range(value), other if operation is operator.pow and type(other) is int else value._range(other)
        return Vague(value._judge, operation(as_range(ranges[1]), ranges[0]) if is_reflected else operation(*ranges))

    return apply


def _comparison(is_below: bool, may_tie: bool) -> Callable[..., bool]:
    def compare(value: "Vague", other: object) -> bool:
        own, rival = value._range(value), value._range(other)
        gap = rival - own if is_below else own - rival
        if (gap.low >= 0 if may_tie else gap.low > 0) or (gap.high < 0 if may_tie else gap.high <= 0):
            return bool(gap.low >= 0 if may_tie else gap.low > 0)
        answer = value._judge.choose(value)
        if value._judge.narrows:
            value._known = own & (Range(high=rival.high) if answer == is_below else Range(low=rival.low))
        return answer

    return compare


_OPERATORS = operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod, operator.pow


class Vague(Opaque):
    """Any value of which so much is `_known`. What is worked out from it is vague too."""

    __slots__ = ("_judge", "_known")

    __array_ufunc__ = None

    def __init__(self, judge: Judge, known: Known = None) -> None:
        self._judge, self._known = judge, known if judge.narrows else None

    def look(self) -> NoReturn:
        self._judge.look()

    def parts(self) -> list[object]:
        return []

    def _range(self, value: Any) -> Range:
        """Return the range of a number that this meets. One that is traced may be any."""
        is_plain = type(value) is Vague or issubclass(type(value), int | float | Fraction)
        return known if is_plain and isinstance(known := known_of(value), Range) else Range()

    def __getitem__(self, which: object) -> "Vague":
        return Vague(self._judge, part_known(self._known, which)) if type(which) in (int, str) else self.look()

    def __getattr__(self, name: str) -> "Vague":
        return self.look() if name.startswith("_") else self[name]

    def __eq__(self, _: object) -> bool:
        return self._judge.choose(self)

    def __ne__(self, _: object) -> bool:
        return self._judge.choose(self)

    def __bool__(self) -> bool:
        return self._judge.choose(self)

    def __hash__(self) -> int:
        self.look()

    def __neg__(self) -> "Vague":
        return self * -1

    def __abs__(self) -> "Vague":
        return Vague(self._judge, (self._range(self) | -self._range(self)) & Range(0))

    __add__, __sub__, __mul__, __truediv__, __floordiv__, __mod__, __pow__ = map(_arithmetic, _OPERATORS)
    __radd__, __rsub__, __rmul__, __rtruediv__, __rfloordiv__, __rmod__, __rpow__ = (
        _arithmetic(operation, is_reflected=True) for operation in _OPERATORS
    )
    __lt__, __le__, __gt__, __ge__ = (_comparison(below, ties) for below in (True, False) for ties in (False, True))


class _Looked(BaseException):
    """A function needs more of a value than its range."""


def _looked() -> NoReturn:
    raise _Looked


def image(function: Callable[[object], object], known: Known) -> Known:
    """Return what is known of a function of a value, by running it in every way that its comparisons can go.

    >>> image(lambda value: min(3, 2 * abs(value)), None)
    Range(low=0, high=3, growth=None)
    """
    scripts, results, answers = [list[bool]()], list[Known](), list[bool]()

    def choose(_: Vague) -> bool:
        if len(answers) >= len(script):
            scripts.append([*answers, True])
        answers.append(len(answers) < len(script) and script[len(answers)])
        return _looked() if len(scripts) > MOST_WAYS else answers[-1]

    try:
        for script in scripts:  # noqa: B007
            answers.clear()
            results.append(known_of(function(Vague(Judge(choose, _looked, narrows=True), known))))
    except (_Looked, Exception):
        return None
    return reduce(joined, results)
