"""Lifting for large blocks that are too ill-conditioned for floats.

A block is ill-conditioned because the walk keeps falling back to a few states, called wells. With those taken out the
rest is well-conditioned and lifts quickly; the wells are then solved exactly, by a Schur complement.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from gmpy2 import lcm, mpz
from scipy.sparse import diags

from exactgames.linalg.dense import DenseBlock
from exactgames.linalg.floats import factor_in_floats
from exactgames.linalg.lifting import LiftingBlock, ScaledMatrix
from exactgames.linalg.rows import Row, Unsuited, Vector, restrict, transpose

LEAK = 2.0**-34  # makes any block solvable in floats, and is too slow to disturb a well's shape
SLOW_TURNS = 2.0**22
STATES_PER_WELL = 30  # each well costs one more lifting, so many wells lose to a dense solve


def _deepest(rows: Sequence[Row[mpz]], most: int) -> list[int]:
    """Return the most visited state of each well, and at least one state. Stop once there are more than `most`."""
    matrix = ScaledMatrix(rows).head.astype(float)
    factors = factor_in_floats(diags(1 / matrix.diagonal()) @ matrix + diags(np.full(len(rows), LEAK)))
    visits = factors.solve(np.ones(len(rows)), "T")
    turns = factors.solve(np.ones(len(rows)))
    if not (stuck := turns >= SLOW_TURNS).any():
        return [int(visits.argmax())]
    wells: list[int] = []
    caught = np.zeros(len(rows))
    while stuck.any() and len(wells) <= most:
        wells.append(int(np.where(stuck, visits, -1).argmax()))
        arrivals = factors.solve((np.arange(len(rows)) == wells[-1]).astype(float))
        caught += arrivals / arrivals[wells[-1]]
        # A state is served once the wells found so far explain most of the time that it takes.
        stuck &= (caught < 0.5) & (arrivals / arrivals[wells[-1]] * turns[wells[-1]] < turns / 2)
    return wells


class WellBlock:
    def __init__(self, rows: Sequence[Row[mpz]]) -> None:
        self.rows = rows
        self.wells: list[int] = []
        self.rest = list(range(len(rows)))
        self.complements: dict[bool, _Complement] = {}
        most = min(len(rows) - 1, 2 + len(rows) // STATES_PER_WELL)
        inner = rows
        while True:
            self.wells += [self.rest[k] for k in _deepest(inner, most)]
            if len(self.wells) > most:
                raise Unsuited
            self.rest = sorted(set(self.rest) - set(self.wells))
            inner = restrict(rows, self.rest)
            with suppress(Unsuited):
                self.inner = LiftingBlock(inner)
                return

    def solve(self, b: list[mpz], transposed: bool = False) -> Vector[mpz]:
        if transposed not in self.complements:
            self.complements[transposed] = _Complement(self, transposed)
        return self.complements[transposed].solve(b)


class _Complement:
    """The Schur complement: the system on the wells alone, and how the other unknowns follow from its solution."""

    def __init__(self, block: WellBlock, transposed: bool) -> None:
        self.wells, self.rest, self.inner, self.transposed = block.wells, block.rest, block.inner, transposed
        rows = transpose(block.rows, range(len(block.rows))) if transposed else block.rows
        self.moves = [dict(rows[i].moves()) for i in self.wells]
        others = [dict(rows[i].moves()) for i in self.rest]
        responses = [self._lift([moves.get(well, 0) for moves in others]) for well in self.wells]
        self.denominator = lcm(*(response.denominator for response in responses))
        self.responses = []
        for well, (values, denominator) in zip(self.wells, responses):
            ratio = self.denominator // denominator
            self.responses.append([value * ratio for value in values])
            self.responses[-1][well] = self.denominator
        weights = [[self._after_one_move(k, x) for x in self.responses] for k in range(len(self.wells))]
        reduced = [Row(range(len(row)), row, rows[i].divisor * self.denominator) for i, row in zip(self.wells, weights)]
        self.reduced = DenseBlock(restrict(reduced, range(len(reduced))))

    def _lift(self, b_on_rest: list[mpz]) -> Vector[mpz]:
        """Return the solution with the wells' unknowns held at 0."""
        x = self.inner.solve(b_on_rest, self.transposed)
        values: list[mpz] = [0] * (len(self.rest) + len(self.wells))
        for i, value in zip(self.rest, x.values):
            values[i] = value
        return Vector(values, x.denominator)

    def _after_one_move(self, k: int, x: list[mpz]) -> mpz:
        return sum(weight * x[j] for j, weight in self.moves[k].items())

    def solve(self, b: list[mpz]) -> Vector[mpz]:
        base, scale = self._lift([b[i] for i in self.rest])
        depths = self.reduced.solve([b[i] * scale + self._after_one_move(k, base) for k, i in enumerate(self.wells)])
        values = [value * depths.denominator for value in base]
        for depth, response in zip(depths.values, self.responses):
            values = [value + depth * share for value, share in zip(values, response)]
        return Vector(values, scale * depths.denominator).reduced()
