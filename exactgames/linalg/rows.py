"""The shapes that every solver shares.

Row i stands for the equation

    divisor * x[i] = b[i] + sum(weight * x[target]).

Weights and divisors are integers, unless there are symbols. Dividing by the divisor gives a substochastic matrix, so
no elimination order ever meets a zero pivot. Code that needs integers says so, as ``Row[mpz]`` and ``Vector[mpz]``.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from math import gcd
from operator import attrgetter, mul
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol

import gmpy2
from gmpy2 import divexact, mpq, mpz

from exactgames.numbers.convert import divide, over_one_denominator, whole_if_possible
from exactgames.numbers.types import Scalar

if TYPE_CHECKING:  # with a default, a plain `Row` is one of scalars
    from typing_extensions import TypeVar

    W = TypeVar("W", default=Scalar)
else:
    from typing import TypeVar

    W = TypeVar("W")

MANY_ROWS = 150_000  # from which arrays are quicker than a list, even if scipy has to be loaded for them
MANY_ONCE_LOADED = 10_000


def suits_arrays(count: int) -> bool:
    """Return whether so many rows, which are in arrays already, are best left there."""
    return count >= (MANY_ONCE_LOADED if "scipy.sparse" in sys.modules else MANY_ROWS)


@dataclass(slots=True)  # never changed, but a frozen one takes three times as long to make
class Row(Generic[W]):
    """One equation. In a chain it is one state's moves: ``targets[k]`` has the probability ``weights[k] / divisor``."""

    targets: Sequence[int]
    weights: Sequence[W]
    divisor: W

    def moves(self) -> Iterator[tuple[int, W]]:
        return zip(self.targets, self.weights)

    def leading_to(self, targets: Sequence[int]) -> "Row[W]":
        """Return a row with the same weights and divisor, and these targets."""
        return Row(targets, self.weights, self.divisor)

    def __reduce__(self) -> tuple[object, ...]:
        return Row, (self.targets, self.weights, self.divisor)


def listed(items: Sequence[W]) -> Sequence[W]:
    """Return the same items in a form that is quick to read one by one. Those of a large chain may be in arrays."""
    return getattr(items, "listed", items)


def distinct_values(by_row: Mapping[int, W]) -> Iterable[W]:
    """Return each value at least once. In a large chain, many rows may share one."""
    return filter(None, by_row.table) if hasattr(by_row, "table") else by_row.values()


def each_value(by_row: Mapping[int, W], change: Callable[[W], Any]) -> Mapping[int, Any]:
    """Return the mapping with each value changed. A row whose value becomes None is left out."""
    if hasattr(by_row, "each"):
        return by_row.each(change)
    return {i: changed for i, value in by_row.items() if (changed := change(value)) is not None}


NO_MOVES: Row = Row((), (), 1)

# To take one field of many rows with no loop in Python.
targets_of, weights_of, divisor_of = map(attrgetter, ("targets", "weights", "divisor"))


def row_in_proportion(targets: tuple[int, ...], shares: list[Scalar], symbolic: bool) -> Row:
    """Return a row whose probabilities are in proportion to `shares`, and add up to 1."""
    if symbolic:
        total = sum(shares)
        return Row(targets, tuple(divide(share, total) for share in shares), 1)
    weights: list[Any] = shares if {*map(type, shares)} == {int} else [*map(int, over_one_denominator(shares)[0])]
    common = gcd(*weights)
    return Row(targets, tuple([weight // common for weight in weights]), sum(weights) // common)


class Vector(NamedTuple, Generic[W]):
    """A vector with the entries ``values[i] / denominator``. Whole values over one denominator add without a gcd."""

    values: list[W]
    denominator: W = mpz(1)

    def at(self: "Vector[Scalar]", i: int) -> Scalar:
        return divide(self.values[i], self.denominator)

    def dot(self: "Vector[Scalar]", weights: Mapping[int, Scalar]) -> Scalar:
        return divide(sum(weight * self.values[i] for i, weight in weights.items()), self.denominator)

    def whole(self: "Vector[mpq]") -> "Vector[mpz]":
        """Return the same vector of rationals, with whole values."""
        if mpq not in map(type, self.values):
            return self
        values, scale = over_one_denominator(self.values)
        return Vector(values, self.denominator * scale)

    def reduced(self: "Vector[mpz]") -> "Vector[mpz]":
        """Return the same vector of whole values, over the least denominator."""
        values, denominator = self
        common = gmpy2.gcd(denominator, sum(values), *values)  # the sum makes the gcd small at once
        return Vector([divexact(value, common) for value in values], denominator // common) if common > 1 else self


class Unsuited(Exception):
    """A method gives up on a block, because it would be slow there or floats would fail."""


class Block(Protocol):
    """A factored square system, whose rows are numbered from 0 and hold no self-loop."""

    def solve(self, b: list[Scalar], transposed: bool = False) -> Vector:
        """Solve the system, or its transpose. For a whole `b` and whole rows, the vector's values are whole too."""


def transpose(rows: Sequence[Row[W]], among: Iterable[int]) -> list[Row[W]]:
    """Return the rows of the transposed system, using only the moves of the rows numbered in `among`."""
    sources: list[list[int]] = [[] for _ in rows]
    weights: list[list[W]] = [[] for _ in rows]
    for i in among:
        row = rows[i]
        for j, weight in zip(row.targets, row.weights):
            sources[j].append(i)
            weights[j].append(weight)
    return [Row(into, column, row.divisor) for into, column, row in zip(sources, weights, rows)]


def restrict(rows: Sequence[Row], members: Sequence[int]) -> list[Row]:
    """Return the rows of the block on `members`, renumbered from 0, with self-loops moved into the divisors."""
    outside = -1
    place_of = defaultdict(lambda: outside, zip(members, count())).__getitem__
    block: list[Row] = []
    for k, row in enumerate(map(rows.__getitem__, members)):
        places = tuple(map(place_of, row.targets))
        if len(distinct := set(places)) < len(places):
            merged: dict[int, Scalar] = dict.fromkeys(places, 0)
            for j, weight in zip(places, row.weights):
                merged[j] += weight
        elif k in distinct or outside in distinct:
            merged = dict(zip(places, row.weights))
        else:
            block.append(Row(places, row.weights, row.divisor))
            continue
        merged.pop(outside, None)
        divisor = row.divisor - merged.pop(k, 0)
        block.append(Row(tuple(merged), tuple(merged.values()), divisor))
    return block


def satisfies(rows: Sequence[Row], unknowns: Iterable[int], x: Vector, b: Vector) -> bool:
    """Return whether x satisfies the equations of the `unknowns` exactly. This shares no arithmetic with any solver."""
    scale = whole_if_possible(divide(x.denominator, b.denominator))
    values, right = x.values, b.values
    value_at = values.__getitem__
    for i in unknowns:
        row = rows[i]
        terms, weights = map(value_at, row.targets), row.weights
        if weights.count(1) != len(weights):
            terms = map(mul, weights, terms)
        if row.divisor * values[i] != sum(terms, right[i] * scale):
            return False
    return True
