"""Solving a block by shooting, where one unknown gives all the others by substitution.

They are then linear in that first one, and the equation that is left over fixes it. This takes no elimination, and no
floats that conditioning could spoil. Two common shapes allow it: birth and death, and play that only ever falls back
to one state.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, cast

from gmpy2 import mpq, mpz

from exactgames.linalg.components import components_from
from exactgames.linalg.rows import NO_MOVES, Row, Unsuited, Vector, transpose
from exactgames.linalg.substitution import substitute

SAMPLED_ROWS = 200
HUB_SHARE = 4  # one in so many rows must lead to a state, for it to be tried as the one that all loops pass


class _Triangle(NamedTuple):
    """A triangular system with one more unknown, the last, which is what the equation that is left over misses by.

    Row i has the right side ``sign * b[sources[i]]``, but for the first in `order`.
    """

    rows: list[Row[mpz]]
    order: list[int]
    sources: list[int]
    sign: int


def _along_a_path(rows: Sequence[Row[mpz]]) -> _Triangle | None:
    """If each state leads just to its neighbours on a path, each equation gives the next unknown."""
    if not (ends := [i for i, row in enumerate(rows) if len(row.targets) == 1]):
        return None
    # From an end with no way out, the unknowns' factors stay short for longest.
    before = here = min(ends, key=lambda i: rows[i].divisor != rows[i].weights[0])
    size, order, back = len(rows), [here], 0
    onward, sources = [NO_MOVES] * (size + 1), [0] * (size + 1)
    for _ in rows:
        targets, weights = (row := rows[here]).targets, row.weights
        if len(targets) == 2 and before in targets:
            place = targets[0] == before
            after, forth, back = targets[place], weights[place], weights[1 - place]
        elif here == before:
            after, forth = targets[0], weights[0]
        elif [*targets] == [before] and len(order) == size:
            after, forth, back = size, 1, weights[0]
        else:
            return None
        onward[after], sources[after] = Row((here, before), (row.divisor, -back), forth), here
        order.append(after)
        before, here = here, after
    return _Triangle(onward, order, sources, -1) if here == size else None


def _likely_hub(rows: Sequence[Row[mpz]]) -> int | None:
    sample = rows[:: 1 + len(rows) // SAMPLED_ROWS]
    ((hub, count),) = Counter(chain.from_iterable([row.targets for row in sample])).most_common(1)
    return hub if HUB_SHARE * count >= len(sample) else None


def _from_a_hub(rows: Sequence[Row[mpz]], hub: int | None) -> _Triangle | None:
    """If every loop passes the hub, the other equations give their own unknowns."""
    if hub is None and (hub := _likely_hub(rows)) is None:
        return None
    size, own = len(rows), rows[hub]
    onward = [*rows, Row((*own.targets, hub), (*own.weights, -own.divisor), 1)]
    onward[hub] = NO_MOVES
    order = cast("list[int]", components_from(onward, [hub, size]))
    return _Triangle(onward, order, [*range(size), hub], 1) if len(order) == size + 1 else None


class ShootingBlock:
    """A strongly connected block with one of those shapes. Any other raises `Unsuited`."""

    def __init__(self, rows: Sequence[Row[mpz]], hub: int | None = None) -> None:
        if (triangle := _along_a_path(rows) or _from_a_hub(rows, hub)) is None:
            raise Unsuited
        self._rows, self._triangle = rows, triangle

    def _shot(self, first: int, b: Sequence[mpz]) -> Vector[mpz]:
        """Return the unknowns that follow from this value of the first."""
        rows, order, sources, sign = self._triangle
        right = [b[i] if sign > 0 else -b[i] for i in sources]
        right[order[0]] = first
        return substitute(rows, order, Vector(right)).whole()

    @cached_property
    def _factors(self) -> list[mpz]:
        """What each unknown gains as the first one rises, in whole numbers."""
        return self._shot(1, [0] * len(self._rows)).values

    @cached_property
    def _transposed(self) -> "ShootingBlock":
        return ShootingBlock(transpose(self._rows, range(len(self._rows))), self._triangle.order[0])

    def solve(self, b: list[mpz], transposed: bool = False) -> Vector[mpz]:
        if transposed:
            return self._transposed.solve(b)
        (*values, miss), denominator = self._shot(0, b)
        rise, scale = mpq(-miss, self._factors[-1]).as_integer_ratio()
        values = [x * scale + rise * factor for x, factor in zip(values, self._factors)]
        return Vector(values, denominator * scale).reduced()
