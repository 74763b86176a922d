"""Sparse matrices of whole numbers, which numpy works through quickly: exactly, or in floats.

An array of whole numbers holds machine words wherever that provably cannot overflow, and else Python's integers.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from exactgames.numbers.types import Scalar

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Wholes: TypeAlias = NDArray[Any]  # of int64, or of objects
Places: TypeAlias = NDArray[np.integer[Any]]

WORD_BITS = 62  # two numbers of this size can still be added
ENTRIES_AT_ONCE = 200_000  # so that the products never take much memory
FLOAT_RANGE_BITS = 900


def wholes(values: Iterable[Scalar]) -> Wholes:
    """Return the values as they are, in an array of objects."""
    return np.fromiter(values, object)


def bit_length(values: Wholes) -> int:
    """Return that of the greatest size among the values."""
    return max(int(values.max(initial=0)), -int(values.min(initial=0))).bit_length()


def compact(values: Wholes | Sequence[Scalar]) -> Wholes:
    """Return whole numbers in machine words, if they are short enough."""
    with suppress(OverflowError):
        if bit_length(words := np.asarray(values, np.int64)) <= WORD_BITS:
            return words
    return values if isinstance(values, np.ndarray) else wholes(map(int, cast("Sequence[int]", values)))


def product(one: Wholes, other: Wholes) -> Wholes:
    if one.dtype != object and other.dtype != object and bit_length(one) + bit_length(other) <= WORD_BITS:
        return one * other
    return one.astype(object, copy=False) * other.astype(object, copy=False)


def shifted(values: Wholes, bits: int) -> Wholes:
    """Return the values times 2 to this power, rounded down."""
    if bits <= 0:
        return values >> (-bits if values.dtype == object else min(-bits, WORD_BITS + 1)) if bits else values
    fits = values.dtype != object and bit_length(values) + bits <= WORD_BITS
    return (values if fits else values.astype(object, copy=False)) << bits


def place_type(count: int) -> type[np.int32 | np.int64]:
    """Return the smallest type that scipy takes for places up to this one."""
    return np.int32 if count < 2**31 - 1 else np.int64


def starts_of(counts: Places | NDArray[np.bool_]) -> Places:
    """Return where each of some runs of these lengths begins, and where the last ends."""
    starts = np.zeros(len(counts) + 1, place_type(int(counts.sum(dtype=np.int64))))
    np.cumsum(counts, out=starts[1:])
    return starts


def runs(firsts: Places, counts: Places) -> Places:
    """Return so many places from each first one on, one run after another.

    >>> runs(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    starts = starts_of(counts)
    places = np.repeat(firsts - starts[:-1], counts)
    places += np.arange(starts[-1], dtype=places.dtype)
    return places


class Weights:
    """A sparse matrix of whole numbers. Row i has the entries from ``starts[i]`` on, in the columns `targets`."""

    def __init__(self, starts: Places, targets: Places, weights: Wholes, columns: int) -> None:
        self.starts, self.targets, self.weights, self.shape = starts, targets, weights, (len(starts) - 1, columns)

    @cached_property
    def counts(self) -> Places:
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> Places:
        """The row of each entry."""
        return np.repeat(np.arange(self.shape[0], dtype=self.starts.dtype), self.counts)

    @cached_property
    def sum_bits(self) -> int:
        """The bits that are enough for the sum of the sizes of the entries in any row."""
        return bit_length(self.weights) + (int(self.counts.max(initial=1)) - 1).bit_length()

    def holding(self, weights: Wholes) -> "Weights":
        return Weights(self.starts, self.targets, weights, self.shape[1])

    def only(self, is_kept: NDArray[np.bool_]) -> "Weights":
        return Weights(starts_of(is_kept)[self.starts], self.targets[is_kept], self.weights[is_kept], self.shape[1])

    def transposed(self) -> "Weights":
        places = self.matrix(np.arange(len(self.targets), dtype=self.starts.dtype)).tocsc()
        return Weights(places.indptr, places.indices, self.weights[places.data], self.shape[0])

    def matrix(self, entries: NDArray[Any]) -> "csr_matrix":
        """Return scipy's matrix with these entries. It shares its places with this one, and must not be changed."""
        from scipy.sparse import csr_matrix  # which exploring need not wait for

        return csr_matrix((entries, self.targets, self.starts), self.shape)

    def row_sums(self, entries: Wholes) -> Wholes:
        """Return the sum of these entries in each row. No row may be empty."""
        fits = (
            entries.dtype != object and bit_length(entries) + int(self.counts.max(initial=1)).bit_length() <= WORD_BITS
        )
        return np.add.reduceat(entries if fits else entries.astype(object), self.starts[:-1])

    def __matmul__(self, x: Wholes) -> Wholes:
        if x.dtype != object and self.weights.dtype != object and bit_length(x) + self.sum_bits <= WORD_BITS:
            return self.matrix(self.weights) @ x
        sums, x = np.zeros(self.shape[0], object), x.astype(object, copy=False)
        filled = np.flatnonzero(self.counts)
        cuts = np.searchsorted(self.starts[filled], range(0, len(self.targets), ENTRIES_AT_ONCE))
        for first, end in pairwise(np.unique([*cuts, len(filled)])):
            rows = filled[first:end]
            part = slice(self.starts[rows[0]], self.starts[rows[-1] + 1])
            sums[rows] = np.add.reduceat(self.weights[part] * x[self.targets[part]], self.starts[rows] - part.start)
        return sums

    def pattern(self) -> "csr_matrix":
        """Return the graph of the entries, for scipy's searches."""
        return self.matrix(np.ones(len(self.targets)))

    def over(self, divisors: Wholes) -> "csr_matrix":
        """Return the matrix in floats, with each row divided by its divisor. It must not be changed."""
        if bit_length(divisors) >= FLOAT_RANGE_BITS:
            return self.matrix((self.weights / divisors[self.owners]).astype(float))
        chances = np.repeat(1 / divisors.astype(float), self.counts)
        chances *= self.weights.astype(float) if self.weights.dtype == object else self.weights
        return self.matrix(chances)
