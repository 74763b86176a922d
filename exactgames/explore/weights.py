"""From the probabilities of one state's moves to checked whole weights over one denominator."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from math import lcm
from numbers import Rational, Real
from operator import methodcaller, mul
from typing import TYPE_CHECKING, TypeAlias, cast

from gmpy2 import mpq

from exactgames.chain.moves import State
from exactgames.errors import ArgumentError, ProbabilityError, RowSumError, brief
from exactgames.numbers.convert import divide, is_rational, to_sympy
from exactgames.numbers.display import short_text
from exactgames.numbers.floats import interpret
from exactgames.numbers.reading import is_sympy, read_number, read_probability
from exactgames.numbers.types import Scalar
from exactgames.runtime.usercode import warn

if TYPE_CHECKING:
    from exactgames.numbers.symbolic import RationalFunction

Moves: TypeAlias = tuple[Sequence[object], tuple[Scalar, ...], int]  # next states or Steps, weights above 0, their sum

_PLAIN = {Fraction, int}
_RATIO = methodcaller("as_integer_ratio")
BINARY_DENOMINATOR = 2**10  # divides that of any float which is read as another number
MOST_FLOATS_SHOWN = 6
MOST_MOVES_SHOWN = 12


class FloatReader:
    """A reader of the numbers that rules compute. A float within rounding errors of a simple number stands for it."""

    def __init__(self) -> None:
        self._known: dict[tuple[type, object], mpq] = {}
        self._guessed: dict[str, mpq] = {}

    def number(self, value: object) -> Scalar:
        if type(value) is int:
            return mpq(value)
        if not isinstance(value, Real) or isinstance(value, Rational) or is_sympy(value):
            return read_number(value)
        if (key := (type(value), value)) not in self._known:
            self._known[key], is_plain = interpret(value)
            if not is_plain:
                self._guessed[str(value)] = self._known[key]
        return self._known[key]

    def probability(self, value: object) -> Scalar:
        try:
            return read_probability(self.number(value))
        except ArgumentError as error:
            raise ProbabilityError(str(error)) from None

    def include(self, other: "FloatReader") -> None:
        """Take on what another reader has to report."""
        self._guessed |= other._guessed

    def report(self) -> None:
        """Give one warning for all the floats that were not read as they stand."""
        if self._guessed:
            first = islice(self._guessed.items(), MOST_FLOATS_SHOWN)
            shown = ", ".join(f"{text} as {number}" for text, number in first)
            more = len(self._guessed) - MOST_FLOATS_SHOWN
            rest = f", and {more:,} more" if more > 0 else ""
            warn(f"Allowing for rounding errors, read {shown}{rest}. To leave no doubt, compute with Fraction.")


class Weigher:
    """A converter of probabilities to whole weights. It remembers the last row, so that equal rows share one tuple.

    With `floats`, the probabilities were computed and may have rounding errors. Without, a float must be exact.
    """

    def __init__(self, floats: FloatReader | None = None) -> None:
        self._probability = floats.probability if floats else read_probability
        self._kinds: list[type] | None = None  # of the last row, if equal numbers of other types could mean others
        self.symbolic = False
        self._last: tuple[object, ...] | None = None
        self._weights: tuple[Scalar, ...] = ()
        self._denominator = 1
        self._has_zero = False
        self._read: dict[object, Scalar] = {}
        self._in_symbols: list[Scalar] = []  # the chances of every row that has a symbol

    def weigh(self, state: State, targets: Sequence[object], chances: tuple[object, ...]) -> Moves:
        """Return the moves that have a chance, with whole weights. Refuse chances that add up to neither 1 nor 0."""
        try:
            same = chances == self._last and (self._kinds is None or self._kinds == list(map(type, chances)))
        except (TypeError, ValueError):  # such as an array, which is reported below
            same = False
        if not same:
            is_plain = _PLAIN.issuperset(map(type, chances))
            self._weights, self._denominator = self._convert(state, targets, chances, is_plain)
            self._last = chances
            # The float 0.1 equals Fraction(0.1), which is not 1/10.
            is_exact = is_plain and self._denominator % BINARY_DENOMINATOR
            self._kinds = None if is_exact else list(map(type, chances))
            self._has_zero = not all(self._weights)
        if not self._has_zero:
            return targets, self._weights, self._denominator
        kept = [(target, weight) for target, weight in zip(targets, self._weights) if weight]
        return [target for target, _ in kept], tuple(weight for _, weight in kept), self._denominator

    def check_symbols(self, start: Mapping[int, Scalar]) -> None:
        """Refuse symbols for which no values make chances of all the rows so far, and of the start."""
        require_one_sign("The chances", [*self._in_symbols, *start.values()])

    def _convert(
        self, state: State, targets: Sequence[object], chances: Sequence[object], is_plain: bool
    ) -> tuple[tuple[Scalar, ...], int]:
        if is_plain:
            ratios: Iterable[tuple[int, int]] = map(_RATIO, chances)
        else:
            read: list[mpq] = [self._scalar(state, target, chance) for target, chance in zip(targets, chances)]
            if not all(isinstance(chance, mpq) for chance in read):
                self.symbolic = True
                if not adds_up_to_one(total := sum(read)):
                    raise row_sum_error(state, list(zip(targets, map(short_text, read))), total)
                self._in_symbols += read
                return tuple(read), 1
            ratios = [(int(chance.numerator), int(chance.denominator)) for chance in read]
        weights, bottoms = zip(*ratios) if chances else ((), ())
        if bottoms.count(denominator := lcm(*set(bottoms))) < len(bottoms):
            weights = tuple(map(mul, weights, map(denominator.__floordiv__, bottoms)))
        if weights and min(weights) < 0:
            for target, chance in zip(targets, chances):
                self._scalar(state, target, chance)
        if sum(weights) not in (denominator, 0):
            shown = [divide(weight, denominator) for weight in weights]
            raise row_sum_error(state, list(zip(targets, map(short_text, shown))), sum(shown))
        return weights, denominator

    def _scalar(self, state: State, target: object, chance: object) -> Scalar:
        try:
            if not isinstance(chance, str | float):
                return self._probability(chance)
            if chance not in self._read:
                self._read[chance] = self._probability(chance)
            return self._read[chance]
        except ProbabilityError as error:
            raise ProbabilityError(f"The move from state {brief(state)} to {brief(target)}: {error}") from None


def require_one_sign(owner: str, chances: Iterable[Scalar]) -> None:
    """Refuse chances that no real values of their symbols make all positive, since only there do the answers hold."""
    if in_symbols := [chance for chance in chances if not is_rational(chance)]:
        from exactgames.explore.signs import never_all_positive

        if clash := never_all_positive(cast("list[RationalFunction]", in_symbols)):
            raise ProbabilityError(
                f"{owner} include {' and '.join(map(brief, clash))}. For all real values of the symbols, "
                f"{'one' if clash[1:] else 'that'} is negative or 0. Check the signs, and write a plain 0 for what "
                "cannot happen."
            )


def adds_up_to_one(total: Scalar) -> bool:
    """Return whether a sum is 1. Some, such as those with roots, show it only when they are multiplied out."""
    return total == 1 or (not is_rational(total) and (to_sympy(total) - 1).expand() == 0)


def row_sum_error(
    state: State, moves: Sequence[tuple[object, str]], total: Scalar, place: str = "", advice: str | None = None
) -> RowSumError:
    """Return the error for moves that do not add up to 1, given as (target, text of chance) from `place` in a file."""
    listed = ", ".join(f"{brief(target)}: {chance}" for target, chance in moves[:MOST_MOVES_SHOWN])
    if len(moves) > MOST_MOVES_SHOWN:
        listed += ", .."
    if advice is None:
        advice = "Is a case counted twice?" if is_rational(total) and total > 1 else "Is a case missing?"
    where = f" ({place})" if place else ""
    return RowSumError(
        f"The moves from state {brief(state)}{where} add up to {short_text(total)}, not 1.\nThey are {listed}. {advice}"
    )
