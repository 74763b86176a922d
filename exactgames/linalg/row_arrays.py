"""The rows of a large chain as a few arrays. Code that wants them one by one still gets them so."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, count
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactgames.linalg.arrays import Places, Weights, Wholes, compact, place_type, runs, starts_of
from exactgames.linalg.deferred import Deferred
from exactgames.linalg.rows import NO_MOVES, Row
from exactgames.numbers.types import Scalar

T = TypeVar("T")
U = TypeVar("U")


def numbered(values: Iterator[T], size: int) -> tuple[Places, list[T]]:
    """Return the place of each value among the distinct ones, and those."""
    places: dict[T, int] = defaultdict(count().__next__)
    return np.fromiter(map(places.__getitem__, values), place_type(size), size), list(places)


class RowArrays(Deferred[Row]):
    """Row i has the targets from ``starts[i]`` on, and the weights and the divisor ``laws[kinds[i]]``.

    If it `is_all_reached`, state 0 is known to lead to every other.
    """

    def __init__(
        self,
        starts: Places,
        targets: Places,
        kinds: Places,
        laws: Sequence[tuple[tuple[Scalar, ...], Scalar]],
        is_all_reached: bool = False,
    ) -> None:
        self.starts, self.targets, self.kinds, self.laws = starts, targets, kinds, laws
        self.is_all_reached = is_all_reached

    @staticmethod
    def of(rows: Sequence[Row]) -> "RowArrays":
        if isinstance(rows, RowArrays):
            return rows
        kinds, laws = numbered(((tuple(row.weights), row.divisor) for row in rows), len(rows))
        starts = starts_of(np.array([len(weights) for weights, _ in laws], np.int64)[kinds])
        targets = np.fromiter(chain.from_iterable([row.targets for row in rows]), starts.dtype, starts[-1])
        return RowArrays(starts, targets, kinds, laws)

    @cached_property
    def structures(self) -> dict[Hashable, Any]:
        """What has been found of the graph. Chains that differ only in their rewards share it."""
        return {}

    def __len__(self) -> int:
        return len(self.kinds)

    def item(self, place: int) -> Row:
        targets = self.targets[self.starts[place] : self.starts[place + 1]]
        return Row(tuple(targets.tolist()), *self.laws[self.kinds[place]]) if len(targets) else NO_MOVES

    def items(self) -> list[Row]:
        numbers = np.arange(self.targets.max(initial=0) + 1).astype(object)  # each is then one object
        targets, starts = tuple(numbers[self.targets].tolist()), self.starts.tolist()
        laws = (np.fromiter(column, object)[self.kinds].tolist() for column in zip(*self.laws))
        rows = list(map(Row, map(targets.__getitem__, map(slice, starts, starts[1:])), *laws))
        for i in np.flatnonzero(np.diff(self.starts) == 0).tolist():
            rows[i] = NO_MOVES
        return rows

    def picked(self, places: Places) -> "RowArrays":
        """Return the rows at these places, with the targets as they are. The place -1 gives a row without moves."""
        counts, kinds = np.append(np.diff(self.starts), [0])[places], np.append(self.kinds, [len(self.laws)])[places]
        targets = self.targets.take(runs(self.starts[places], counts))
        return RowArrays(starts_of(counts), targets, kinds, [*self.laws, ((), 1)])

    def breadth_first(self, roots: int) -> tuple["RowArrays", Places]:
        """Return the rows numbered as a search from the first so many meets them, with the former number of each."""
        unmet = np.iinfo(self.targets.dtype).max
        numbers, counts = np.full(len(self), unmet, self.targets.dtype), np.diff(self.starts)
        firsts, levels, moves = numbers.copy(), [np.arange(roots)], list[Places]()
        done = 0
        for level in levels:
            numbers[level], done = np.arange(done, done + len(level)), done + len(level)
            moves.append(targets := self.targets.take(runs(self.starts[level], counts[level])))
            if len(new := targets[numbers.take(targets) == unmet]):
                np.minimum.at(firsts, new, turns := np.arange(len(new), dtype=firsts.dtype))
                levels.append(new[firsts.take(new) == turns])
        order = np.concatenate(levels)
        targets = numbers.take(np.concatenate(moves))
        return RowArrays(starts_of(counts[order]), targets, self.kinds[order], self.laws, roots == 1), order

    def by_move(self, table: Sequence[Sequence[Scalar]]) -> Wholes:
        """Return a whole number for each move, from a table that has one for each move of each kind of row."""
        entries = compact([*chain.from_iterable(table)])
        if len(entries) and (entries == entries[0]).all():
            return np.full(len(self.targets), entries[0], entries.dtype)
        firsts = starts_of(np.array([len(row) for row in table], np.int64))
        by_kind = Weights(firsts, np.zeros(len(entries), firsts.dtype), entries, 1)  # scipy copies whole rows quickly
        if entries.dtype != object:
            return by_kind.matrix(entries)[self.kinds].data
        return entries.take(by_kind.matrix(np.arange(len(entries)))[self.kinds].data)

    def by_row(self, table: Sequence[Scalar]) -> Wholes:
        return compact(table).take(self.kinds)

    @property
    def divisors(self) -> Wholes:
        return self.by_row([divisor for _, divisor in self.laws])

    def weights(self, columns: int | None = None) -> Weights:
        """Return the weights as a matrix. They must be whole."""
        weights = self.by_move([weights for weights, _ in self.laws])
        return Weights(self.starts, self.targets, weights, len(self) if columns is None else columns)


class ByKind(Mapping[int, T], Generic[T]):
    """A value for some of the rows, which is the same for rows of one kind. In the `table`, None stands for none."""

    def __init__(self, kinds: Places, table: Sequence[T | None]) -> None:
        self.kinds, self.table = kinds, table

    def _has(self) -> NDArray[np.bool_]:
        return np.array([value is not None for value in self.table])[self.kinds]

    def __len__(self) -> int:
        return int(self._has().sum())

    def __iter__(self) -> Iterator[int]:
        return iter(np.flatnonzero(self._has()).tolist())

    def __getitem__(self, place: int) -> T:
        if (value := self.get(place)) is None:
            raise KeyError(place)
        return value

    def get(self, place: int, default: Any = None) -> Any:
        value = self.table[self.kinds[place]] if 0 <= place < len(self.kinds) else None
        return default if value is None else value

    def each(self, change: Callable[[T], U | None]) -> "ByKind[U]":
        return ByKind(self.kinds, [None if value is None else change(value) for value in self.table])
