"""The numbers of rules that run on formulas, and their operators.

A float that meets a formula becomes a `SymbolicNumber` that knows how often it was rounded. As a chance or a reward it
is the fraction that it stands for, as in a real chain, so long as its rounding errors stay small. It may decide a
branch or a whole number only where its rounding cannot matter.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar, NoReturn, TypeGuard

from gmpy2 import mpq

from exactgames.errors import ExactGamesError
from exactgames.explore.tracing.opaque import OPERATIONS
from exactgames.explore.weights import FloatReader
from exactgames.expressions.evaluation import evaluate
from exactgames.expressions.simplifying import simplified
from exactgames.expressions.trees import Node, apply, free_names, minus, number, over, walk
from exactgames.numbers.reading import read_text
from exactgames.reasoning.reading.paths import Unfollowed, current

FLOAT_CURE = "(use whole numbers or Fraction)"
ROUNDING_DECIDES = f"its course may depend on how a float is rounded {FLOAT_CURE}"
ROUNDING_SHOWS = f"a float may be too far from the fraction that it stands for {FLOAT_CURE}"
WHOLE_FLOATS = 2**52  # up to here, floats are at most 1 apart
MOST_CANCELLED = 16  # times its own size, which a float may lose in differences and still be read as its fraction
LONGEST_IN_A_FLOAT = 10**9  # numerator or denominator of a constant
HIGHEST_FLOAT_POWER = 4


class Rounding(IntEnum):
    NONE = 0  # an int or a Fraction
    NEAREST = 1  # the float nearest to its value, which compares with whole numbers and its like as that value does
    REPEATED = 2


class Symbolic:
    """A stand-in for a value of some `kind`. The rules may call its `methods`, and use the operators of its class."""

    kind: ClassVar[str]
    methods: ClassVar[frozenset[str]] = frozenset()

    def refuse(self, *_: object, **__: object) -> NoReturn:
        raise Unfollowed(f"it uses a {self.kind} in a way that is not followed")


for _name in OPERATIONS - {"__getattr__", "__dir__", "__sizeof__", "__reduce_ex__"}:
    setattr(Symbolic, _name, lambda stand_in, *_, **__: stand_in.refuse())


def _operator(sign: str, is_reflected: bool = False) -> Callable[[object, object], Any]:
    return lambda one, other: arithmetic(sign, other, one) if is_reflected else arithmetic(sign, one, other)


def _comparison(relation: str) -> Callable[[object, object], Any]:
    return lambda one, other: _holds(relation, one, other) if is_number(other) else NotImplemented


_SIGNS, _RELATIONS = ("+", "-", "*", "/", "//", "%", "**"), ("==", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True, eq=False, repr=False)
class SymbolicNumber(Symbolic):
    """A float, or a number that is not known. If it `is_whole`, Python would hold it as an int.

    The error of a computed float is a few roundings of a number of the size `scale`, in which nothing has cancelled.
    """

    kind = "number that is not known"

    node: Node
    is_whole: bool
    rounding: Rounding = Rounding.NONE
    scale: Node | None = None

    __add__, __sub__, __mul__, __truediv__, __floordiv__, __mod__, __pow__ = map(_operator, _SIGNS)
    __radd__, __rsub__, __rmul__, __rtruediv__, __rfloordiv__, __rmod__, __rpow__ = (_operator(x, True) for x in _SIGNS)
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_comparison, _RELATIONS)  # type: ignore[assignment]

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __neg__(self) -> object:
        return -1 * self

    def __pos__(self) -> object:
        return self

    def __abs__(self) -> object:
        return term(apply("abs", self.node), self.is_whole, self.rounding, self.scale)

    def __floor__(self) -> object:
        return self._rounded("floor")

    def __ceil__(self) -> object:
        return self._rounded("ceiling")

    def _rounded(self, op: str) -> object:
        whole = term(apply(op, self.node), whole=True)
        for step in (0, 1 if op == "floor" else -1) if self.rounding else ():
            _require_same_order(self, whole + step)
        return whole


@dataclass(eq=False, repr=False)
class SymbolicUniform(Symbolic):
    """A draw of ``rng.random()``, and what its comparisons have shown of it."""

    kind = "uniform draw"

    path: object  # on which it was drawn
    low: Node = field(default=number(0))
    high: Node = field(default=number(1))

    def __lt__(self, other: object) -> bool:
        paths, width = current(), minus(self.high, self.low)
        threshold = amount(other) if is_number(other) else tree(other)  # a text is no number here
        if self.path is not paths.path:
            raise Unfollowed("it compares one draw in every pass of a loop")
        if paths.decide(apply("<=", threshold, self.low)):
            return False
        if paths.decide(apply(">=", threshold, self.high)):
            return True
        if paths.weighted([over(minus(threshold, self.low), width), over(minus(self.high, threshold), width)]):
            self.low = threshold
            return False
        self.high = threshold
        return True

    def __gt__(self, other: object) -> bool:
        return not self < other

    __le__, __ge__ = __lt__, __gt__


@lru_cache(maxsize=256)
def _as_meant(value: float) -> SymbolicNumber:
    try:
        meant = mpq(FloatReader().number(value)) if math.isfinite(value) else None
    except ExactGamesError:
        meant = None
    if meant is None:
        raise Unfollowed(f"it uses the float {value}, which stands for no simple fraction")
    return SymbolicNumber(number(meant), False, Rounding.NEAREST if float(meant) == value else Rounding.REPEATED)


def is_number(value: object) -> TypeGuard[int | float | Fraction | SymbolicNumber]:
    return isinstance(value, int | float | Fraction | SymbolicNumber)


def is_whole(value: object) -> bool:
    return isinstance(value, int) or (isinstance(value, SymbolicNumber) and value.is_whole)


def kind_of(value: object) -> str:
    return value.kind if isinstance(value, Symbolic) else type(value).__name__


def tree(value: object) -> Node:
    if not is_number(value):
        raise Unfollowed(f"it uses a {kind_of(value)} as a number")
    value = _as_meant(value) if isinstance(value, float) else value
    return value.node if isinstance(value, SymbolicNumber) else number(mpq(value.numerator, value.denominator))


def rounding_of(*values: object) -> Rounding:
    values = tuple(_as_meant(value) if isinstance(value, float) else value for value in values)
    return max(value.rounding if isinstance(value, SymbolicNumber) else Rounding.NONE for value in values)


def fits_a_float(value: object) -> bool:
    """Whether this is a float, or an int that a float holds exactly."""
    return bool(rounding_of(value)) or (isinstance(value, int) and abs(value) <= WHOLE_FLOATS)


def _is_power_of_two(value: object) -> bool:
    """Multiplying or dividing a float by one rounds nothing."""
    if (node := tree(value)).op != "number" or rounding_of(value) is Rounding.REPEATED:
        return False
    return bool((node.value.numerator * node.value.denominator).bit_count() == 1)


def _rounding_after(sign: str, left: object, right: object) -> Rounding:
    if not (before := rounding_of(left, right)):
        return Rounding.NEAREST if sign == "/" and is_whole(left) and is_whole(right) else before
    is_scaled = (sign in ("*", "/") and _is_power_of_two(right)) or (sign == "*" and _is_power_of_two(left))
    return before if is_scaled else Rounding.REPEATED


def scale_of(value: object) -> Node:
    return value.scale if isinstance(value, SymbolicNumber) and value.scale else apply("abs", tree(value))


def _scale_after(sign: str, left: object, right: object) -> Node:
    one, other = scale_of(left), scale_of(right)
    if sign in ("+", "-"):
        return apply("+", one, other)
    if sign == "**":
        base = one if tree(right).value >= 0 else _scale_after("/", 1, left)
        return apply("^", base, number(abs(tree(right).value)))
    return apply("*", one, other if sign == "*" else over(other, apply("^", tree(right), 2)))


def _is_modest(node: Node) -> bool:
    """Whether a float can hold this for all ordinary values of its names, as it cannot hold 2^k + 1."""

    def is_short(part: Node) -> bool:
        if part.op == "number":
            return bool(max(abs(part.value.numerator), part.value.denominator) <= LONGEST_IN_A_FLOAT)
        if part.op == "^":
            return part.args[1].op == "number" and abs(part.args[1].value) <= HIGHEST_FLOAT_POWER
        return part.op not in ("factorial", "binomial", "sum")

    if node.op != "number":
        return all(map(is_short, walk(node)))
    try:
        return bool(FloatReader().number(float(node.value)) == node.value)
    except (ExactGamesError, OverflowError):
        return False


def whole_tree(value: object) -> Node:
    if not is_whole(value):
        raise Unfollowed(f"it needs an int, and has a {kind_of(value)} that may be none")
    return tree(value)


def term(
    node: Node, whole: bool, rounding: Rounding = Rounding.NONE, scale: Node | None = None
) -> int | Fraction | SymbolicNumber:
    try:
        if not free_names(node) or not free_names(node := simplified(node)):
            node = number(evaluate(node, {}))
    except ExactGamesError as error:
        raise Unfollowed(f"it has no value: {error}") from None
    if rounding and not _is_modest(node):
        raise Unfollowed(ROUNDING_SHOWS)
    if rounding or node.op != "number":
        return SymbolicNumber(node, whole, rounding, scale)
    return int(node.value) if whole else Fraction(int(node.value.numerator), int(node.value.denominator))


def amount(value: object, largest: int | None = None) -> Node:
    """Return a probability or a reward, which may be given as text. A computed float may be at most the `largest`."""
    if isinstance(value, str) and (read := read_text(value)) is not None:
        return number(read)
    if isinstance(value, SymbolicNumber) and value.rounding:
        size, paths = apply("abs", value.node), current()
        if value.scale:
            paths.require(apply("<=", value.scale, apply("*", MOST_CANCELLED, apply("+", 1, size))), ROUNDING_SHOWS)
        if largest and free_names(size):
            paths.require(apply("<=", size, largest), ROUNDING_SHOWS)
    return tree(value)


def _require_same_order(*pair: object, may_tie: bool = False) -> None:
    """Floats among the two must compare as the numbers that they stand for, or else be equal if they `may_tie`."""
    if not (rounding := rounding_of(*pair)):
        return
    if rounding is Rounding.REPEATED or not all(is_whole(x) or rounding_of(x) or _is_power_of_two(x) for x in pair):
        raise Unfollowed(ROUNDING_DECIDES)
    if may_tie and all(map(fits_a_float, pair)):  # rounding never turns an order round
        return
    a, b = map(tree, pair)
    is_small = apply("<=", apply("abs", a), WHOLE_FLOATS)
    reach = apply("+", apply("abs", a), apply("abs", b), 1)
    are_apart = apply(">", apply("*", WHOLE_FLOATS, apply("abs", minus(a, b))), reach)
    current().require(apply("or", apply("and", apply("==", a, b), is_small), are_apart), ROUNDING_DECIDES)


def _holds(relation: str, left: object, right: object) -> bool:
    truth = current().decide(apply(relation, tree(left), tree(right)))
    _require_same_order(left, right, may_tie=truth == (relation in ("==", "<=", ">=")))
    return truth


def arithmetic(sign: str, left: object, right: object) -> Any:
    paths, a, b, whole = current(), tree(left), tree(right), is_whole(left) and is_whole(right)
    if sign in ("/", "//", "%"):
        paths.require(apply("!=", b, 0), "it may divide by zero")
    rounding = _rounding_after(sign, left, right)
    if rounding and sign in ("//", "%"):
        raise Unfollowed("it takes a quotient or a remainder of floats")
    if rounding and sign == "**" and not isinstance(right, int):
        raise Unfollowed(ROUNDING_SHOWS)
    scale = _scale_after(sign, left, right) if rounding is Rounding.REPEATED else None
    if sign == "**":
        is_rising = paths.decide(apply(">=", whole_tree(right), 0))
        paths.require(apply("!=", 1 if is_rising else a, 0), "it may divide by zero")
        rounding = Rounding.REPEATED if whole and not is_rising else rounding
        return term(apply("^", a, b), whole and is_rising, rounding, scale)
    if sign in ("//", "%"):
        return term(apply("floor", over(a, b)), whole=True) if sign == "//" else term(apply("mod", a, b), whole)
    node = minus(a, b) if sign == "-" else over(a, b) if sign == "/" else apply(sign, a, b)
    return term(node, whole and sign != "/", rounding, scale)
