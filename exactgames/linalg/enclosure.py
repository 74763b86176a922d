"""Bounds on the solution, for when its exact value would be long. Floats propose, and whole numbers prove.

The matrix A of the system has an inverse with no negative entry. Take any u for which c = A u is positive. If the
residual b − A x̃ is at most ε c in size, entry by entry, then x − x̃ = A⁻¹ (b − A x̃) is at most ε A⁻¹ c = ε u in size.
Here u is about the expected time that is left. x̃ is improved by solving for its exact residual, again and again.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from exactgames.linalg.arrays import WORD_BITS, Places, Weights, Wholes, bit_length, compact, product, shifted
from exactgames.linalg.component_arrays import is_reached
from exactgames.linalg.floats import Floats, FloatSolver
from exactgames.linalg.intervals import Ends, Intervals, is_whole
from exactgames.linalg.row_arrays import RowArrays
from exactgames.linalg.rows import Row, Unsuited, Vector
from exactgames.numbers.types import Scalar
from exactgames.runtime.progress import progress

GRID_BITS = 4  # by which the grid of x̃ is finer than the residual that is aimed for
MOST_GAIN_BITS = 40  # that one round asks of floats
LEAST_GAIN_BITS = 3
BITS_FOR_A_WORD = 20  # of one round's gain, which are given up if the round can then stay in machine words
TIME_GRID_BITS = 12  # of u, after the point
EVEN_RATIO = 16  # of the greatest entry of a right side to the least, up to which its solution can serve as u
EVEN_GAIN_BITS = 30  # to which such a right side is first solved
LEAK = 2.0**-24


@dataclass
class Enclosure:
    """Bounds on a solution, over ``2**scale``. The middles are a sum of `digits`, each shifted by so many bits."""

    digits: list[tuple[Wholes, int]]
    times: Wholes  # which, shifted by `error_bits`, bound the errors
    error_bits: int
    is_touched: NDArray[np.bool_]  # the other unknowns are exactly 0
    scale: int

    def errors(self, places: Places | slice = slice(None)) -> Wholes:
        return compact((shifted(self.times[places], self.error_bits) + 1) * self.is_touched[places])

    def middles(self, places: Places | slice) -> Wholes:
        middles = np.zeros(len(self.is_touched[places]), object)
        for digit, shift in self.digits:
            middles += shifted(digit[places], shift)
        return middles


def _exponent(values: Floats) -> int:
    return math.frexp(max(values.max(), -values.min()))[1]


def _times_power(values: Floats, power: int) -> Wholes:
    """Return integers close to ``values * 2**power``."""
    spare = min(power, WORD_BITS - 1 - _exponent(values))
    return shifted(np.rint(np.ldexp(values, spare)).astype(np.int64), power - spare)


def _ratio_bits(slack: Wholes, c: Wholes) -> int:
    """Return a power of 2 that no ratio of the slack to c exceeds."""
    if object in (slack.dtype, c.dtype):
        extra = bit_length(c)
        return bit_length((slack.astype(object) << extra) // c + 1) - extra
    power = _exponent(slack / c)
    while not (shifted(slack, -power) < c).all():
        power += 1
    return power


class _Direction:
    """The system ``diagonal * x = b + weights @ x``, which is a chain's own or its transpose.

    Floats solve the one whose rows add up to at most 1. Its right side is b / diagonal or, transposed, its unknown is
    diagonal * x.
    """

    def __init__(self, weights: Weights, diagonal: Wholes, floats: FloatSolver, transposed: bool, b: Wholes) -> None:
        """`b` is the first right side. If it is about even, as for a length, its solution does for the times too."""
        self.weights, self.diagonal, self.floats, self.transposed = weights, diagonal, floats, transposed
        self.row_bits = max(weights.sum_bits, bit_length(diagonal))
        # Rounding x to the grid moves the transposed residual by up to a column's sum.
        self.coarseness = self.row_bits if transposed else 0
        right = self._right_side(b)[0] if b.dtype != object else np.zeros(1)
        self._solved: list[tuple[Floats, Floats]] = []  # a right side whose solution is known
        if 0 < right.max() <= EVEN_RATIO * right.min():
            self._solved.append((right, floats.solve(right, transposed, 2.0**-EVEN_GAIN_BITS)))
            times = self._solved[0][1] / right.min()
        else:
            times = floats.solve(np.ones(len(diagonal)), transposed, tolerance=2.0**-2)
        self.time_bits = max(0, _exponent(times))
        self.u = self._unknown(times, TIME_GRID_BITS + self.coarseness)
        self.c = self._times_matrix(self.u)
        if self.c.min() <= 0:
            raise Unsuited

    def _times_matrix(self, x: Wholes) -> Wholes:
        return compact(product(self.diagonal, x) - self.weights @ x)

    def _unknown(self, solution: Floats, power: int) -> Wholes:
        is_short = self.transposed and self.diagonal.dtype != object
        if is_short and _exponent(quotient := solution / self.diagonal) + power < WORD_BITS:
            return _times_power(quotient, power)
        x = _times_power(solution, power)
        return x.astype(object) // self.diagonal if self.transposed else x

    def _right_side(self, b: Wholes) -> tuple[Floats, int]:
        """Return the right side for floats, and the power of 2 that it is to be multiplied by."""
        if object not in (b.dtype, self.diagonal.dtype):
            return b.astype(float) if self.transposed else b / self.diagonal, 0
        extra = 0 if self.transposed else max(0, bit_length(self.diagonal) + WORD_BITS - bit_length(b))
        right = b if self.transposed else (b.astype(object) << extra) // self.diagonal
        shift = max(0, bit_length(right) - WORD_BITS)
        return (right >> shift).astype(float), shift - extra

    def _refined(self, b: Wholes, goal: int, bits: int) -> tuple[list[tuple[Wholes, int]], Wholes, int, int]:
        """Solve until the residual is about ``2**goal``, by iterative refinement. Raise `Unsuited` if that stalls.

        Returns:
            digits: Their sum is the solution, once each is divided by its power of 2.
            residual: The exact residual, times ``2**scale``.
            scale: The greatest of those powers, or 0.
            goal: The same, or a greater one that still gives so many `bits` of the largest unknown.
        """
        digits, residual, scale, before = list[tuple[Wholes, int]](), b, 0, math.inf
        with progress("refining", "bits") as report:
            while residual.any():
                right, shift = self._right_side(residual)
                if (size := _exponent(right) + shift - scale) <= goal:
                    break
                if size > before - LEAST_GAIN_BITS:
                    raise Unsuited
                report(scale)
                wanted, before = size - goal + 1, size
                gain = math.ceil(wanted / math.ceil(wanted / MOST_GAIN_BITS))
                if self._solved and np.array_equal((known := self._solved.pop())[0], right):
                    step, gain = known[1], min(gain, EVEN_GAIN_BITS)
                else:
                    step = self.floats.solve(right, self.transposed, 2.0 ** -max(gain, 10))
                if not digits:
                    goal = max(goal, _exponent(step) + shift - bits - self.time_bits)
                finer = gain + GRID_BITS + self.coarseness - size - scale
                if self.diagonal.dtype != object:
                    largest = _exponent(step / self.diagonal if self.transposed else step) + shift
                    if (
                        0
                        < (excess := finer + largest + self.row_bits + 1 - WORD_BITS)
                        <= min(BITS_FOR_A_WORD, gain // 2)
                    ):
                        finer -= excess
                digits.append((digit := self._unknown(step, shift + finer), scale + finer))
                residual = compact(
                    shifted(residual, max(finer, 0)) - shifted(self._times_matrix(digit), max(-finer, 0))
                )
                scale += max(finer, 0)
        return digits, residual, scale, goal

    def enclose(self, lows: Wholes, highs: Wholes, bits: int) -> Enclosure:
        """Bound the solution for any b from `lows` to `highs`, whole or not."""
        sizes, first = np.maximum(highs, -lows), 0
        if not (is_not_0 := sizes.astype(bool)).any():
            return Enclosure([], self.u, 0, is_not_0, 0)
        if not (is_whole(lows) and is_whole(highs)):
            first = bits + self.time_bits + GRID_BITS + self.row_bits + sizes.max().denominator.bit_length()
            lows, highs, sizes = (
                sign * (sign * ends * (1 << first) // 1) for ends, sign in [(lows, 1), (highs, -1), (sizes, -1)]
            )
        right, shift = self._right_side(sizes)
        goal = _exponent(right) + shift - bits - self.time_bits
        digits, residual, scale, goal = self._refined(lows, goal, bits)
        # All that follows is the proof, and would be right for any digits.
        slack = np.abs(residual) if highs is lows else compact(np.abs(residual) + shifted(compact(highs - lows), scale))
        final = max(scale, GRID_BITS + self.coarseness - goal)
        error_bits = _ratio_bits(slack, self.c) + final - scale if slack.any() else -bit_length(self.u)
        is_touched = is_not_0 if is_not_0.all() else is_reached(self.weights.pattern().T, is_not_0)
        kept = [(digit * is_touched, final - own) for digit, own in digits]
        return Enclosure(kept, self.u, error_bits, is_touched, first + final)


class Enclosures:
    """Bounds on solutions of the system on `members`, from each of which there is a way out. Other unknowns are 0."""

    def __init__(self, rows: Sequence[Row], members: Sequence[int] | Places, labels: Places | None = None) -> None:
        self._labels = labels  # of each state's strongly connected component, if they are known
        self.rows, self.members = RowArrays.of(rows), np.asarray(members, np.int64)
        self._places = np.full(len(rows), -1, self.rows.targets.dtype)
        self._places[self.members] = np.arange(len(members))
        self._directions: dict[bool, _Direction | None] = {}

    @cached_property
    def _matrix(self) -> tuple[Weights, Wholes]:
        """The weights among the members and the diagonal, into which self-loops are moved: floats would lose them."""
        weights, diagonal, places = self.rows.weights(), self.rows.divisors, self._places
        sources, weights.targets = np.repeat(places, weights.counts), places[weights.targets]
        if (is_loop := sources == weights.targets).any():
            loops = weights.only(is_loop)
            diagonal = compact(diagonal - loops @ np.ones(len(diagonal), np.int64))
        inner = weights.only(~is_loop & (np.minimum(sources, weights.targets, out=sources) >= 0))
        starts = inner.starts[np.append(self.members, len(places))]
        return Weights(starts, inner.targets, inner.weights, len(self.members)), diagonal[self.members]

    @cached_property
    def _floats(self) -> FloatSolver:
        weights, diagonal = self._matrix
        return FloatSolver(weights.over(diagonal), None if self._labels is None else self._labels[self.members])

    def enclose(self, b: Sequence[Scalar], bits: int, transposed: bool = False) -> Enclosure:
        """Bound the members' unknowns to about so many `bits` of the largest. Raise `Unsuited` if floats fail."""
        lows, highs = Intervals.of(b).ends(self.members)
        if transposed not in self._directions:
            self._directions[transposed] = None  # so that a failure is not repeated
            weights, diagonal = self._matrix
            weights = weights.transposed() if transposed else weights
            self._directions[transposed] = _Direction(weights, diagonal, self._floats, transposed, lows)
        if (direction := self._directions[transposed]) is None:
            raise Unsuited
        return direction.enclose(lows, highs, bits)

    def solve(self, b: Vector, bits: int, transposed: bool) -> Vector:
        if not len(self.members):
            return Vector([0] * len(self.rows))
        found = self.enclose(b.values, bits, transposed)

        def ends_at(wanted: Places | slice) -> Ends:
            places = self._places[wanted]
            middles, errors = found.middles(places), found.errors(places)
            middles[places < 0] = errors[places < 0] = 0
            return middles - errors, middles + errors

        return Vector(Intervals(len(self.rows), ends_at), mpz(b.denominator) << found.scale)  # type: ignore[arg-type]


def busiest(rows: Sequence[Row]) -> int:
    """Estimate the most visited state of a closed class. Play soon returns to it, which floats need to solve well."""
    arrays = RowArrays.of(rows)
    moves = arrays.weights().over(arrays.divisors)
    return int(FloatSolver((1 - LEAK) * moves).solve(np.ones(len(rows)), True, tolerance=2.0**-4).argmax())
