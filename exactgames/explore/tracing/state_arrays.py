"""Giving numbers to many states at once, and keeping them as columns."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactgames.explore.tracing.commands import Shape, Vector
from exactgames.linalg.arrays import WORD_BITS, Places
from exactgames.linalg.deferred import Deferred
from exactgames.linalg.rows import Unsuited

Columns: TypeAlias = NDArray[np.int64]  # a row for each slot that is kept, and a column for each state

SPARE_CELLS = 2**26  # that the tables of all shapes together may take, beyond those for each state
CELLS_FOR_A_STATE = 32
KEY_BYTES = 150  # for a state's entry in a dict, beside its values
EXACT_WIDTH = 16  # a wider range of values grows by half, so that its table is seldom made anew


class Index:
    """The numbers of the states of one shape. While their values fill enough of a box, that box is a table."""

    def __init__(self, states: "StateArrays", shape: Shape, blank: Vector, slots: list[int]) -> None:
        self._states, self.shape, self.blank, self.slots = states, shape, blank, slots
        self.greatest = 0  # size of a value
        self._spans: list[range] = [range(0)] * len(slots)
        self._table: Places | None = np.zeros(1, np.int32)  # one more than each number, or 0
        self._by_values: dict[Hashable, int] = {}
        self.blocks: list[tuple[int, Columns]] = []  # the first number and the values of the states of each level

    @property
    def bytes_for_a_key(self) -> int:
        return 0 if self._table is not None else KEY_BYTES + 8 * len(self.slots)

    def vector(self, columns: Columns, place: int) -> Vector:
        return vector_of(self.blank, self.slots, columns, place)

    def by_slot(self, columns: Columns) -> list[Any]:
        values = list(self.blank)
        for slot, column in zip(self.slots, columns):
            values[slot] = column
        return values

    def numbers(self, arriving: Sequence[tuple[Vector, int]]) -> Places:
        """Return the numbers of these states, and give the next ones to any that are new.

        Each vector stands for so many states. It has a column for each slot, or one value for all of them.
        """
        columns = np.empty((len(self.slots), sum(count for _, count in arriving)), np.int64)
        try:
            for column, slot in zip(columns, self.slots):
                first = 0
                for vector, count in arriving:
                    column[first : (first := first + count)] = vector[slot]
        except OverflowError:
            raise Unsuited from None
        self._make_room(columns.min(axis=1).tolist(), columns.max(axis=1).tolist())
        return self._looked_up(columns) if self._table is None else self._from_table(self._table, columns)

    def _make_room(self, lows: list[int], highs: list[int]) -> None:
        if all(low in span and high in span for low, high, span in zip(lows, highs, self._spans)):
            return
        self.greatest = max(self.greatest, *map(abs, lows + highs))
        if self.greatest >> (WORD_BITS - 2):
            raise Unsuited
        for k, (low, high, span) in enumerate(zip(lows, highs, self._spans)):
            spare = len(span) // 2 if len(span) > EXACT_WIDTH else 0
            start = span.start if span and low >= span.start else low - spare
            self._spans[k] = range(start, span.stop if span and high < span.stop else high + 1 + spare)
        if self._table is None:
            return
        cells, count = prod(map(len, self._spans)), sum(columns.shape[1] for _, columns in self.blocks)
        fits = cells <= SPARE_CELLS // len(self._states.shapes) + CELLS_FOR_A_STATE * count
        self._table = np.zeros(cells, np.int32) if fits else None
        for first, columns in self.blocks:
            if self._table is None:
                self._by_values.update(zip(zip(*columns.tolist()), range(first, first + columns.shape[1])))
            else:
                self._table[self._cells(columns)] = np.arange(first + 1, first + 1 + columns.shape[1])

    def _cells(self, columns: Columns) -> Places:
        cells = np.zeros(columns.shape[1], np.int64)
        for column, span in zip(columns, self._spans):
            cells *= len(span)
            cells += column
            if span.start:
                cells -= span.start
        return cells

    def _from_table(self, table: Places, columns: Columns) -> Places:
        numbers = table.take(cells := self._cells(columns))
        if len(unknown := np.flatnonzero(numbers == 0)):
            cells = cells.take(unknown)
            table[cells] = marks = np.arange(len(cells), dtype=np.int32)  # of equal cells, one keeps its mark
            new = np.flatnonzero(table.take(cells) == marks)
            new = new.take(np.argsort(cells.take(new)))  # neighbours then have neighbouring targets
            first = self._states.add(self, columns.take(unknown.take(new), axis=1))
            table[cells.take(new)] = np.arange(first + 1, first + 1 + len(new), dtype=np.int32)
            numbers[unknown] = table.take(cells)
        numbers -= 1
        return numbers

    def _looked_up(self, columns: Columns) -> Places:
        keys, known = list(zip(*columns.tolist())), self._by_values
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            first = self._states.add(self, np.array(new, np.int64).T.copy())
            known.update(zip(new, range(first, first + len(new))))
        return np.fromiter(map(known.__getitem__, keys), np.int32, len(keys))

    def number_of(self, state: Vector) -> int | None:
        values = tuple(state[slot] for slot in self.slots)
        if self._table is None or not all(map(range.__contains__, self._spans, values)):
            return self._by_values.get(values)
        found = int(self._table[self._cells(np.array(values, np.int64).reshape(-1, 1))[0]])
        return found - 1 if found else None


def vector_of(blank: Vector, slots: Sequence[int], columns: Columns, place: int) -> Vector:
    values = list(blank)
    for slot, value in zip(slots, columns[:, place].tolist()):
        values[slot] = value
    return tuple(values)


class StateArrays(Deferred[Vector]):
    """The states, by number. They are kept in blocks, each of one shape and one level."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes = shapes
        self.firsts: list[int] = []
        self.blocks: list[tuple[Vector, list[int], Columns]] = []  # a blank vector, its slots to fill, and their values
        self._indices: dict[Hashable, Index] = {}
        self._new: list[tuple[Index, int, Columns]] = []
        self._size = self.bytes = 0

    def __len__(self) -> int:
        return self._size

    @property
    def is_sparse(self) -> bool:
        return any(index.bytes_for_a_key for index in self._indices.values())

    def item(self, place: int) -> Vector:
        block = bisect_right(self.firsts, place) - 1
        return vector_of(*self.blocks[block], place - self.firsts[block])

    def index_of(self, state: Vector) -> Index:
        """Return the index for a state, or for a vector of columns."""
        shape = self.shapes[state[-1]]
        key = tuple([value is None for value in state[:-1]] + [shape]) if shape.is_ending else shape
        if (index := self._indices.get(key)) is None:
            blank = (*(None if value is None else 0 for value in state[:-1]), shape.number)
            slots = [k for k in range(shape.size) if (blank[k] is not None if shape.is_ending else k in shape.kept)]
            index = self._indices[key] = Index(self, shape, blank, slots)
        return index

    def add(self, index: Index, columns: Columns) -> int:
        """Give these new states the next numbers, and return the first."""
        first, self._size = self._size, self._size + columns.shape[1]
        self.bytes += columns.nbytes + index.bytes_for_a_key * columns.shape[1]
        self.firsts.append(first)
        self.blocks.append((index.blank, index.slots, columns))
        self._new.append((index, first, columns))
        index.blocks.append((first, columns))
        return first

    def take_new(self) -> list[tuple[Index, int, Columns]]:
        new, self._new = self._new, []
        return new

    def number_of(self, state: Vector) -> int | None:
        return self.index_of(state).number_of(state)

    def column(self, slot: int, states: Places) -> Places:
        """Return the values of one slot in some states, which must be of one shape and in rising order."""
        blocks = self.index_of(self.item(int(states[0]))).blocks
        row = self.index_of(self.item(int(states[0]))).slots.index(slot)
        numbers = np.concatenate([np.arange(first, first + columns.shape[1]) for first, columns in blocks])
        return np.concatenate([columns[row] for _, columns in blocks])[np.searchsorted(numbers, states)]

    def finish(self) -> None:
        """Drop all that only exploring needs."""
        self.shapes, self._indices = (), {}
