"""Bounds on each entry of a long vector, as arrays. An entry becomes `Bounds` only when it is asked for."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, repeat
from math import lcm
from operator import is_

import numpy as np
from gmpy2 import mpq, mpz

from exactgames.linalg.arrays import WORD_BITS, Places, Weights, Wholes, bit_length, compact, product, wholes
from exactgames.linalg.deferred import Deferred
from exactgames.linalg.row_arrays import ByKind, RowArrays, numbered
from exactgames.numbers.bounds import Bounds, between
from exactgames.numbers.types import Scalar

Ends = tuple[Wholes, Wholes]  # the lower and the upper ones, which are one object where they are equal

_ALL = slice(None)


def _sum(one: Wholes, other: Wholes) -> Wholes:
    total = one + other
    return total if total.dtype == object or bit_length(total) <= WORD_BITS else total.astype(object)


class Intervals(Deferred[Scalar]):
    """`ends_at` gives the ends of the entries at some places. Single entries can be replaced by exact numbers."""

    def __init__(self, size: int, ends_at: Callable[[Places | slice], Ends]) -> None:
        self._size, self._ends_at = size, ends_at
        self._replaced: dict[int, Scalar] = {}

    @staticmethod
    def between(lows: Wholes, highs: Wholes) -> "Intervals":
        def ends_at(places: Places | slice) -> Ends:
            return (own := lows[places]), own if highs is lows else highs[places]

        return Intervals(len(lows), ends_at)

    @staticmethod
    def of(values: Sequence[Scalar]) -> "Intervals":
        if isinstance(values, Intervals):
            return values
        if _is_constant(values):
            lows = highs = np.repeat(compact(values[:1]), len(values))
        elif Bounds in (kinds := set(map(type, values))):
            lows, highs = (wholes([v.ends[end] if type(v) is Bounds else v for v in values]) for end in (0, 1))
        else:
            lows = highs = compact(values) if kinds <= {int, mpz} else wholes(values)
        return Intervals.between(lows, highs)

    def __len__(self) -> int:
        return self._size

    def __setitem__(self, place: int, value: Scalar) -> None:
        self._replaced[place] = value
        if "listed" in vars(self):
            self.listed[place] = value

    def ends(self, places: Places | slice = _ALL) -> Ends:
        lows, highs = self._ends_at(places)
        if self._replaced:
            values = np.zeros(self._size, object)
            values[list(self._replaced)] = wholes(self._replaced.values())
            is_replaced = np.isin(np.arange(self._size)[places], list(self._replaced))
            lows, highs = (np.where(is_replaced, values[places], ends) for ends in (lows, highs))
        return lows, highs

    def item(self, place: int) -> Scalar:
        if place in self._replaced:
            return self._replaced[place]
        return _entry(*(ends.tolist()[0] for ends in self._ends_at(slice(place, place + 1))))

    def items(self) -> list[Scalar]:
        return list(map(_entry, *(ends.tolist() for ends in self.ends())))

    def __reduce__(self) -> tuple[object, ...]:
        return list, (self.listed,)

    def __add__(self, other: "Intervals") -> "Intervals":
        (lows, highs), (other_lows, other_highs) = self.ends(), other.ends()
        least = _sum(lows, other_lows)
        return Intervals.between(
            least, least if highs is lows and other_highs is other_lows else _sum(highs, other_highs)
        )

    def times(self, factors: Wholes) -> "Intervals":
        """Return each entry times its factor, or times the only one. They must be positive."""
        lows, highs = self.ends()
        return Intervals.between(least := product(factors, lows), least if highs is lows else product(factors, highs))

    def after(self, weights: Weights) -> "Intervals":
        """Return the product of a matrix with this vector."""
        used = np.zeros(self._size, bool)
        used[weights.targets] = True
        if 2 * used.sum() < self._size:
            weights = Weights(weights.starts, (used.cumsum() - 1)[weights.targets], weights.weights, int(used.sum()))
            lows, highs = self.ends(np.flatnonzero(used))
        else:
            lows, highs = self.ends()
        base = weights @ lows
        if highs is lows:
            return Intervals.between(base, base)
        widths = highs - lows
        widths = compact(widths) if is_whole(widths) else widths
        falls, rises = (weights.holding(bound(weights.weights, 0)) @ widths for bound in (np.minimum, np.maximum))
        return Intervals.between(_sum(base, falls), _sum(base, rises))


def is_whole(values: Wholes) -> bool:
    return values.dtype != object or {int, mpz}.issuperset(map(type, values))


def _is_constant(values: Sequence[Scalar]) -> bool:
    first = values[0]
    return isinstance(values, list) and type(first) is int and all(map(is_, values, repeat(first)))


def _entry(low: Scalar, high: Scalar) -> Scalar:
    return low if low == high else between(low, high)


def _among(size: int, places: Sequence[int]) -> Wholes:
    marks = np.zeros(size, np.int64)
    marks[places] = 1
    return marks


def weight_into(rows: RowArrays, goals: Sequence[int]) -> Intervals:
    """Return, for each state, the weight of its moves to the goals."""
    return Intervals.between(sums := rows.weights() @ _among(len(rows), goals), sums)


def flow_into(rows: RowArrays, flow: Sequence[Scalar], goals: Sequence[int]) -> list[Scalar]:
    """Return, for each goal, the sum over the moves to it of the weight times the flow at the state before."""
    weights = rows.weights()
    arrivals = weights.only(_among(len(rows), goals).astype(bool).take(weights.targets))
    places = np.zeros(len(rows), weights.targets.dtype)
    places[goals] = np.arange(len(goals))
    columns = Weights(arrivals.starts, places[arrivals.targets], arrivals.weights, len(goals)).transposed()
    return Intervals.of(flow).after(columns).listed


class Rewards:
    """The reward of each move of a chain, as a whole number over one `denominator`."""

    def __init__(self, rows: RowArrays, rewards: Mapping[int, Sequence[mpq]]) -> None:
        if not (isinstance(rewards, ByKind) and rewards.kinds is rows.kinds):
            both = zip(rows.kinds.tolist(), map(rewards.get, range(len(rows))))
            kinds, table = numbered(((kind, paid and tuple(paid)) for kind, paid in both), len(rows))
            rows = RowArrays(rows.starts, rows.targets, kinds, [rows.laws[kind] for kind, _ in table])
            rewards = ByKind(kinds, [paid for _, paid in table])
        self._rows = rows
        self.denominator = lcm(*{int(x.denominator) for x in chain.from_iterable(filter(None, rewards.table))})
        self._table = [[int(x * self.denominator) for x in paid] if paid else repeat(0) for paid in rewards.table]

    def weighted(self, power: int, values: Sequence[Scalar]) -> Intervals:
        """Return each state's sum, over its moves, of weight times reward to this power times the target's value."""
        rows = self._rows
        table = [[w * x**power for w, x in zip(weights, paid)] for (weights, _), paid in zip(rows.laws, self._table)]
        if _is_constant(values):
            sums = rows.by_row([values[0] * sum(row) for row in table])
            return Intervals.between(sums, sums)
        return Intervals.of(values).after(Weights(rows.starts, rows.targets, rows.by_move(table), len(rows)))
