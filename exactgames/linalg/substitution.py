"""Substitution through a triangular or block-triangular system.

Most games are nearly acyclic, so this is most of the solving. Adding fractions costs a gcd each time;
here the values are integers over one denominator that grows when a division is not exact. Where the
answers turn out to have unrelated denominators, sharing one would be a loss, and fractions take over.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from gmpy2 import gcd, mpq, mpz

from exactgames.linalg.components import Component, all_members, members_of
from exactgames.linalg.rows import Row, Vector
from exactgames.numbers.convert import divide, over_one_denominator
from exactgames.numbers.types import Scalar

BlockSolver: TypeAlias = Callable[[list[int], list[Scalar]], Vector]

SHORT_BITS = 512
WASTE_RATIO = 8
AUDIT_SAMPLES = 6
FEW_DENOMINATORS = 50
LIMB_BITS = 64  # of each piece of a long integer
PRODUCTS_FOR_A_TERM = 1000  # of two limbs each, in the time that Python spends on one term of a row


def _no_blocks(members: list[int], b: list[Scalar]) -> Vector:
    raise AssertionError("a triangular system has no blocks")


def substitute(
    rows: Sequence[Row],
    steps: Sequence[Component],
    b: Vector,
    solve_block: BlockSolver = _no_blocks,
    symbolic: bool = False,
    report: Callable[[int], None] = lambda done: None,
) -> Vector:
    """Solve for the unknowns in the order of `steps`. All others are 0."""
    values: list[Scalar] = [mpz(0)] * len(rows)
    done = 0
    if not symbolic and _suits_one_denominator(b.values):
        shared = _SharedDenominator(rows, b.whole(), values, solve_block)
        done = shared.run(steps, report)
        if done == len(steps) and shared.is_quicker_again(steps):
            shared.clear()
            shared.run(steps, report)
        if done == len(steps):
            return shared.finish()
        values = [mpq(value, over) for value, over in zip(values, shared.over)]
    for count, step in enumerate(steps[done:], done):
        right = [sum([w * x for j, w in rows[i].moves() if (x := values[j])], b.at(i)) for i in members_of(step)]
        if isinstance(step, int):
            divisor = rows[step].divisor
            if step in rows[step].targets:
                divisor -= sum(weight for j, weight in rows[step].moves() if j == step)
            values[step] = divide(right[0], divisor)
        elif any(right):
            right, scale = (right, mpz(1)) if symbolic else over_one_denominator(right)
            x = solve_block(step, right)
            for i, value in zip(step, x.values):
                values[i] = divide(value, x.denominator * scale)
        report(count)
    return Vector(values)


def _suits_one_denominator(values: Sequence[mpq]) -> bool:
    return mpq not in set(map(type, values)) or len({value.denominator for value in values}) <= FEW_DENOMINATORS


class _SharedDenominator:
    """A substitution in integers. Unknown i is ``values[i] / over[i]``, and is put over `common` when next read."""

    def __init__(self, rows: Sequence[Row[mpz]], b: Vector[mpz], values: list[mpz], solve_block: BlockSolver) -> None:
        self.rows, self.right, self.values, self.solve_block = rows, b.values, values, solve_block
        self.over: list[mpz] = [1] * len(rows)
        self.common = mpz(b.denominator)
        self.scale = mpz(1)  # common / b.denominator
        # Keyed by the id of each older denominator, since hashing a long integer would read all of it.
        self.ratios: dict[int, tuple[mpz, mpz]] = {}
        self.uses: dict[mpz, int] = {}
        self.audit_bits = SHORT_BITS
        self.is_second_pass = False  # in which the denominator is known, and sharing it has been seen to pay

    def run(self, steps: Sequence[Component], report: Callable[[int], None]) -> int:
        """Take steps for as long as sharing a denominator pays, and return how many were taken."""
        rows, right, values, over = self.rows, self.right, self.values, self.over
        common, scale = self.common, self.scale
        audit_at = 256
        for count, i in enumerate(steps):
            if count >= audit_at:
                if self._wasteful(steps, count):
                    return count
                report(count)
                audit_at = count + max(256, count)
            if isinstance(i, int):
                row = rows[i]
                total, divisor = right[i] * scale, row.divisor
                for j, weight in zip(row.targets, row.weights):
                    if over[j] is not common:
                        if j == i:
                            divisor -= weight
                            continue
                        self._update(j)
                    total += values[j] if weight == 1 else weight * values[j]
                values[i], remainder = divmod(total, divisor)
                over[i] = common
                if not remainder:
                    continue
                values[i] = total * self._grow(divisor // gcd(remainder, divisor)) // divisor
                over[i] = self.common
            else:
                self._block(i, first=count == 0)
                report(count)
            common, scale = self.common, self.scale
            if common.bit_length() > self.audit_bits:
                audit_at = 0
        return len(steps)

    def _block(self, members: list[int], first: bool) -> None:
        values, over, common = self.values, self.over, self.common
        right = [self.right[i] * self.scale for i in members]
        for k, i in enumerate(() if first else members):
            for j, weight in self.rows[i].moves():
                if values[j]:
                    if over[j] is not common:
                        self._update(j)
                    right[k] += weight * values[j]
        if any(right):
            x: Vector[mpz] = self.solve_block(members, right)
            spare = self._grow(x.denominator) // x.denominator if x.denominator != 1 else 1
            for i, value in zip(members, x.values):
                values[i], over[i] = value if spare == 1 else value * spare, self.common

    def _grow(self, factor: mpz) -> mpz:
        """Multiply the denominator by `factor`, or by a power of it if it keeps being needed. Return the multiplier."""
        uses = self.uses.get(factor, 0)
        power = 1 + uses // 8
        self.uses[factor] = uses + power
        factor **= power
        self.common, self.scale = self.common * factor, self.scale * factor
        self.ratios.clear()
        return factor

    def _update(self, j: int) -> None:
        if self.values[j]:
            old = self.over[j]
            if id(old) not in self.ratios:
                self.ratios[id(old)] = self.common // old, old  # holding `old` keeps its id from being reused
            self.values[j] *= self.ratios[id(old)][0]
        self.over[j] = self.common

    def _wasteful(self, steps: Sequence[Component], done: int) -> bool:
        """Return whether a sample of the values so far is much shorter in lowest terms."""
        bits = self.common.bit_length()
        self.audit_bits = max(self.audit_bits, 2 * bits)
        if self.is_second_pass or bits <= SHORT_BITS or done < AUDIT_SAMPLES:
            return False
        sample = [members_of(steps[k])[0] for k in range(done - 1, 0, -(done // AUDIT_SAMPLES))]
        needed = [mpq(self.values[i], self.over[i]).denominator.bit_length() for i in sample if self.values[i]]
        return sum(needed) * WASTE_RATIO < bits * len(needed)

    def is_quicker_again(self, steps: Sequence[Component]) -> bool:
        """Return whether to take all the steps again, now that the denominator is known.

        Putting the values over it multiplies two long numbers for each, where a step has only short factors.
        """
        if (bits := self.common.bit_length()) <= SHORT_BITS or list in map(type, steps):
            return False
        gain = 0.0
        for i in all_members(steps[:: 1 + len(steps) // AUDIT_SAMPLES]):
            factors = [self.rows[i].divisor, *self.rows[i].weights]
            gain += self.values[i].bit_length() * (bits - self.over[i].bit_length()) / LIMB_BITS**2
            gain -= sum(PRODUCTS_FOR_A_TERM + bits / LIMB_BITS * (1 + x.bit_length() / LIMB_BITS) for x in factors)
        return gain > 0

    def clear(self) -> None:
        """Forget the values, but not the denominator."""
        self.values[:], self.over, self.is_second_pass = [mpz(0)] * len(self.rows), [1] * len(self.rows), True

    def finish(self) -> Vector:
        if self.is_second_pass:
            return Vector(self.values, self.common)
        # Newest first, so that each ratio is the one before times a short factor.
        ratio, newer = mpz(1), self.common
        for old in sorted({id(old): old for old in self.over}.values(), reverse=True):
            ratio *= newer // old
            self.ratios[id(old)], newer = (ratio, old), old
        ratios, common = self.ratios, self.common
        return Vector(
            [v if old is common else v * ratios[id(old)][0] for v, old in zip(self.values, self.over)], common
        )
