"""Numeric-symbolic lifting (Wan, 2006), for large blocks: iterative refinement, carried on until the answer is exact.

The block is factored once, in floating point. Each round solves for the residual, rounds the result to a digit,
and updates the residual in integers. The residual is known to be small, so arithmetic modulo 2^64 gives it exactly.
Rounds stop when the digits reveal a denominator, so the cost follows the length of the answer and not a bound on it.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from operator import lshift, methodcaller

import numpy as np
from gmpy2 import lcm, mpz
from scipy.sparse import csr_matrix, hstack

from exactgames.linalg.digits import Digits, join, split
from exactgames.linalg.floats import factor_in_floats
from exactgames.linalg.reconstruction import Reconstruction
from exactgames.linalg.rows import Row, Unsuited, Vector, divisor_of, targets_of, weights_of
from exactgames.runtime.progress import progress

HEAD_BITS = 48  # of each row go into the floating-point matrix
FLOAT_BITS = 50  # a double's 53, less a margin; the condition number takes its share of these
LEAST_DIGIT_BITS = 20
MOST_DIGIT_BITS = 46
HALF_DIGIT_BITS = 27  # a digit may overlap the one before, and so have up to 54 bits
PROBE_BITS = 10
MARGIN_BITS = 40


class ScaledMatrix:
    """A block's matrix, with rows scaled by powers of two to equally long divisors. `head` has the leading bits."""

    def __init__(self, rows: Sequence[Row[mpz]]) -> None:
        self.rows = rows
        divisors, targets = list(map(divisor_of, rows)), list(map(targets_of, rows))
        # Every integer array names its type: on Windows, numpy 1 would choose 32 bits.
        lengths = np.fromiter(map(methodcaller("bit_length"), divisors), np.int64)
        self.bits = int(lengths.max())
        self.shifts = self.bits - lengths
        counts = np.fromiter(map(len, targets), np.int64) + 1
        self.starts = np.concatenate([[0], counts.cumsum()], dtype=np.int64)
        self.signs = np.full(self.starts[-1], -1, np.int64)
        self.signs[self.starts[:-1]] = 1
        self.columns = np.empty_like(self.signs)
        self.columns[self.starts[:-1]] = np.arange(len(rows))
        self.columns[self.signs < 0] = np.fromiter(chain.from_iterable(targets), np.int64)
        if self.bits <= HEAD_BITS:
            self.accurate_bits = FLOAT_BITS
            magnitudes = np.empty(len(self.signs), np.int64)
            magnitudes[self.starts[:-1]] = divisors
            magnitudes[self.signs < 0] = np.fromiter(chain.from_iterable(map(weights_of, rows)), np.int64)
            self.head = self._sparse(magnitudes << np.repeat(self.shifts, counts))
        else:
            self.accurate_bits = HEAD_BITS - 2 - int(counts.max()).bit_length()  # each entry is cut short
            heads = [int(m >> (self.bits - HEAD_BITS)) for m in self._magnitudes()]
            self.head = self._sparse(np.array(heads, np.int64))

    def _magnitudes(self) -> list[int]:
        shifts = self.shifts.tolist()
        return [entry << shift for row, shift in zip(self.rows, shifts) for entry in (row.divisor, *row.weights)]

    def _sparse(self, magnitudes: Digits) -> csr_matrix:
        return csr_matrix((magnitudes * self.signs, self.columns, self.starts), (len(self.rows),) * 2, copy=True)

    def split_tail(self, digit_bits: int) -> list[csr_matrix]:
        """Return the bits that the head leaves out, as matrices of digits, after padding the rows to whole digits."""
        if self.bits <= HEAD_BITS:
            return []
        count = -((HEAD_BITS - self.bits) // digit_bits)
        padding = HEAD_BITS + count * digit_bits - self.bits
        self.bits += padding
        self.shifts += padding
        return [self._sparse(digit) for digit in split(self._magnitudes(), digit_bits, count)]


class LiftingBlock:
    def __init__(self, rows: Sequence[Row[mpz]]) -> None:
        self.matrix = ScaledMatrix(rows)
        floats = self.matrix.head.astype(float)
        self.factors = factor_in_floats(floats)
        # The inverse is positive, so one solve each way gives its norms.
        norms = np.concatenate([self.factors.solve(floats.diagonal(), trans) for trans in "NT"])
        accurate = self.matrix.accurate_bits
        if not (norms.min() > 0 and norms.max() < 2.0 ** (accurate - LEAST_DIGIT_BITS)):
            raise Unsuited
        self.digit_bits = min(MOST_DIGIT_BITS, accurate - math.ceil(math.log2(norms.max())))
        self.error_bits = FLOAT_BITS + 4 - self.digit_bits
        self.tail = self.matrix.split_tail(self.digit_bits)
        self.probe = np.random.default_rng(0).integers(1, 1 << PROBE_BITS, len(rows), np.int64)
        self.known_denominator = mpz(1)

    def solve(self, b: list[mpz], transposed: bool = False) -> Vector[mpz]:
        shifts = self.matrix.shifts.tolist()
        if not transposed:
            return self._lift(list(map(lshift, b, shifts)) if any(shifts) else b, False)
        x = self._lift(b, True)
        least = min(*shifts, x.denominator.bit_scan1())
        return Vector([value << (shift - least) for value, shift in zip(x.values, shifts)], x.denominator >> least)

    def _digits(self, b_digits: Iterator[Digits], transposed: bool) -> Iterator[Digits]:
        """Yield the digits of the solution without end, each as an array over the unknowns."""
        size, base = len(self.probe), np.uint64(self.digit_bits)
        head = (self.matrix.head.T.tocsr() if transposed else self.matrix.head).astype(np.uint64)
        if self.tail:
            tail = hstack([part.T if transposed else part for part in self.tail], format="csr")
            tail.eliminate_zeros()
            tail_in_floats, tail = tail.astype(float), tail.astype(np.uint64)
        recent = np.zeros(size * len(self.tail), np.int64)
        residual = np.zeros(size, np.uint64)
        for b_digit in chain(b_digits, repeat(None)):
            right = residual.view(np.int64) * 2.0**self.digit_bits
            residual <<= base
            if b_digit is not None:
                right += b_digit
                residual += b_digit.view(np.uint64)
            if self.tail:
                right -= tail_in_floats @ recent
                residual -= tail @ recent.view(np.uint64)
            estimate = self.factors.solve(right, "T" if transposed else "N")
            if not np.abs(estimate).max() < 2.0 ** (FLOAT_BITS + 3):
                raise Unsuited
            digit = np.rint(estimate).astype(np.int64)
            residual -= head @ digit.view(np.uint64)
            if self.tail:
                recent = np.concatenate([digit, recent[:-size]])
            yield digit

    def _probed(self, digit: Digits) -> int:
        """Return the dot product with the random probe, taken in two halves so that neither sum overflows 64 bits."""
        high, low = digit >> HALF_DIGIT_BITS, digit & ((1 << HALF_DIGIT_BITS) - 1)
        return (int(high @ self.probe) << HALF_DIGIT_BITS) + int(low @ self.probe)

    def _lift(self, b: list[mpz], transposed: bool) -> Vector[mpz]:
        bits, size = self.digit_bits, len(b)
        b_length = max(map(abs, b)).bit_length() // bits + 1
        whole_digits = b_length - len(self.tail)
        # One random combination of the unknowns has, nearly always, the denominator of them all.
        # A denominator met before is likely to recur, and testing for it takes half the digits.
        probe_error = self.error_bits + PROBE_BITS + size.bit_length()
        searches = {k: Reconstruction(probe_error + k.bit_length()) for k in {mpz(1), self.known_denominator}}
        for search in searches.values():
            search.extend(0, max(0, -whole_digits) * bits)
        # An integer residual that is less than 1 is 0; these are the bits that make it so.
        spare = self.matrix.bits + size.bit_length() + self.error_bits + 3 * MARGIN_BITS
        give_up = 4 * (size * (self.matrix.bits + 1) + spare)  # twice what Hadamard's bound needs
        digits: list[Digits] = []
        retry_at = 0
        with progress("lifting", "bits") as report:
            for digit in self._digits(split(b, bits, b_length), transposed):
                digits.append(digit)
                precision = (len(digits) - whole_digits) * bits
                report(len(digits) * bits)
                if precision > give_up:
                    break
                if precision <= 0:
                    continue
                probed = self._probed(digit)
                for multiple, search in searches.items():
                    search.extend(multiple * probed, bits)
                    found = search.denominator(MARGIN_BITS)
                    if not found or precision < max(retry_at, (needed := (found * multiple).bit_length() + spare)):
                        continue
                    unused = 0 if retry_at else (precision - needed) // bits
                    x = self._assemble(digits[: len(digits) - unused], precision - unused * bits, found * multiple)
                    if x:
                        self.known_denominator = lcm(self.known_denominator, x.denominator)
                        return x
                    retry_at = precision * 5 // 4
        raise Unsuited

    def _assemble(self, digits: list[Digits], precision: int, denominator: mpz) -> Vector[mpz] | None:
        """Return the solution over `denominator` and any factor that the probe missed, or None if it does not fit."""
        values: list[mpz] = []
        half, mask = mpz(1) << (precision - 1), (mpz(1) << precision) - 1
        room = precision - self.matrix.bits - len(self.probe).bit_length() - MARGIN_BITS
        tolerance = denominator << self.error_bits
        for approximation in join(digits, self.digit_bits):
            product = approximation * denominator + half
            if abs(miss := (product & mask) - half) > tolerance:
                search = Reconstruction(tolerance.bit_length())
                search.extend(miss, precision)
                missed = search.denominator(MARGIN_BITS)
                if not missed or (tolerance * missed).bit_length() > room:
                    return None
                values = [value * missed for value in values]
                denominator, tolerance = denominator * missed, tolerance * missed
                product = approximation * denominator + half
            values.append(product >> precision)
        return Vector(values, denominator)
