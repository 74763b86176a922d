"""Formulas in one whole number, as they are for all large values of it.

Each comparison of rational functions has one answer beyond the greatest root of their difference. So `min`, `max`,
`abs` and every branch of the code settle down, and what is left is a rational function. The point from which all that
has been asked is settled is known exactly, however far out it lies.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

from flint import fmpq_poly
from gmpy2 import mpq

from exactgames.errors import ExactGamesError
from exactgames.expressions.evaluation import evaluate
from exactgames.expressions.trees import COMPARISONS, TRUE, Node, apply, free_names, minus, number, over
from exactgames.numbers.algebraic import from_flint, real_roots, to_flint
from exactgames.numbers.rounding import ball_precision, ends_of_ball
from exactgames.reasoning.reading.paths import Paths, Unfollowed

LEVEL = "k"
MOST_FACES = 400  # of one draw
HIGHEST_POWER = 50


class NeedsPeriod(Exception):
    """The rules depend on the counter's remainder by the argument."""


@dataclass(frozen=True)
class Ratio:
    """A rational function in lowest terms, whose denominator is monic."""

    top: fmpq_poly
    bottom: fmpq_poly

    @staticmethod
    def of(top: fmpq_poly, bottom: fmpq_poly) -> "Ratio":
        common = top.gcd(bottom) * bottom.leading_coefficient()
        return Ratio(top // common, bottom // common)

    @staticmethod
    def polynomial(*coefficients: mpq) -> "Ratio":
        return Ratio(fmpq_poly(list(map(to_flint, coefficients))), fmpq_poly([1]))

    def __add__(self, other: "Ratio") -> "Ratio":
        return Ratio.of(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __neg__(self) -> "Ratio":
        return Ratio(-self.top, self.bottom)

    def __sub__(self, other: "Ratio") -> "Ratio":
        return self + -other

    def __mul__(self, other: "Ratio") -> "Ratio":
        return Ratio.of(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: "Ratio") -> "Ratio":
        return Ratio.of(self.top * other.bottom, self.bottom * other.top)

    def shifted(self, by: int) -> "Ratio":
        """Return the function whose value at x is this one's at ``x + by``."""
        return Ratio(self.top(fmpq_poly([by, 1])), self.bottom(fmpq_poly([by, 1])))

    def at(self, level: int) -> mpq:
        return from_flint(self.top(level) / self.bottom(level))

    @property
    def constant(self) -> mpq | None:
        return from_flint(self.top[0]) if self.top.degree() <= 0 and not self.bottom.degree() else None


ZERO, ONE, IDENTITY = Ratio.polynomial(0), Ratio.polynomial(1), Ratio.polynomial(0, 1)


class LargeCounter:
    """A judge of formulas in the counter, whose answers so far all hold at every level from `threshold` up."""

    def __init__(self) -> None:
        self.threshold: float = -math.inf

    def sign(self, value: Ratio) -> int:
        """Return the sign of a function for large values, and raise the threshold past its roots and poles."""
        for polynomial in value.top, value.bottom:
            if polynomial.degree() > 0:
                with ball_precision(64 + polynomial.numer().height_bits()):
                    roots = [ends_of_ball(root)[1] for root in real_roots(polynomial.numer())]
                self.threshold = max([self.threshold, *(int(root // 1) + 1 for root in roots)])
        return 0 if value == ZERO else 1 if value.top.leading_coefficient() > 0 else -1

    def truth(self, facts: Sequence[Node], test: Node) -> bool:
        """Return whether a condition holds for large values. The facts are not needed, since there is only one case."""
        if test.op in COMPARISONS:
            return bool(evaluate(apply(test.op, self.sign(self.value(minus(*test.args))), 0), {}))
        answers = (self.truth(facts, part) for part in test.args)
        return all(answers) if test.op == "and" else any(answers) if test.op == "or" else not next(answers)

    def example(self, facts: Sequence[Node]) -> dict[str, mpq]:
        """Return a value of the counter at which all the answers so far hold."""
        return {LEVEL: mpq(max(self.threshold, 0) + 1)}

    def value(self, node: Node) -> Ratio:
        """Return the rational function that a formula equals for large values."""
        op, args = node.op, node.args
        if op == "name" and node.value == LEVEL:
            return IDENTITY
        if op == "number":
            return Ratio.polynomial(node.value)
        if op == "if":
            return self.value(args[1 if self.truth((), args[0]) else 2])
        if op == "name" or free_names(node) - {LEVEL} or op in ("sum", "product"):
            raise Unfollowed("it goes through a range whose length depends on the counter")
        if op == "mod":
            return self.value(minus(args[0], apply("*", args[1], apply("floor", over(*args)))))
        return self._applied(op, list(map(self.value, args)))

    def _applied(self, op: str, values: list[Ratio]) -> Ratio:
        if op in ("+", "*"):
            return sum(values, ZERO) if op == "+" else math.prod(values, start=ONE)
        first = values[0]
        if op == "neg" or (op == "abs" and self.sign(first) < 0):
            return -first
        if op in ("min", "max", "abs"):
            beats = -1 if op == "min" else 1
            return reduce(lambda best, value: value if self.sign(value - best) == beats else best, values)
        if op == "inv" and self.sign(first):
            return ONE / first
        if op in ("floor", "ceiling") and first.constant is None:
            return self._floor(first) if op == "floor" else -self._floor(-first)
        power = values[1].constant if op == "^" else None
        if power is not None and power.denominator == 1 and abs(power) <= HIGHEST_POWER:
            product = self._applied("*", [first] * int(abs(power)))
            return product if power >= 0 else self._applied("inv", [product])
        try:
            if None not in (constants := [value.constant for value in values]):
                return Ratio.polynomial(evaluate(apply(op, *map(number, constants)), {}))
        except ExactGamesError as error:
            raise Unfollowed(f"it has no value: {error}") from None
        raise Unfollowed("a chance or a state is no ratio of polynomials in the counter")

    def _floor(self, value: Ratio) -> Ratio:
        """Return the floor of a function for large values, or raise `NeedsPeriod` if that depends on a remainder."""
        constant, *rising = map(from_flint, (value.top // value.bottom).coeffs() or [to_flint(0)])
        if (period := math.lcm(*(int(coefficient.denominator) for coefficient in rising))) > 1:
            raise NeedsPeriod(period)
        floor = Ratio.polynomial(math.floor(constant), *rising)
        if self.sign(value - floor) < 0:
            floor -= ONE
        self.sign(value - floor), self.sign(value - floor - ONE)
        return floor


class FarPaths(Paths):
    """The ways through some code at any level that is high enough. Only its draws make them differ."""

    largest_float_reward = None  # a walk makes no use of a reward that grows

    def __init__(self, large: LargeCounter) -> None:
        super().__init__(large, TRUE, [LEVEL])
        self._large = large

    def drawn(self, first: Node, last: Node, chance: Callable[[Node], Node]) -> Node:
        width = self._large.value(minus(last, first)).constant
        if width is None or not 0 <= width < MOST_FACES:
            raise Unfollowed("it draws from a range that is very long, or grows with the counter")
        taken = apply("+", first, self.choose(int(width) + 1))
        self.path.chances.append(chance(taken))
        return taken

    def require_all_followed(self) -> None:
        for need in self.needs:
            if not self._large.truth(need.facts, need.goal):
                raise Unfollowed(need.problem)
