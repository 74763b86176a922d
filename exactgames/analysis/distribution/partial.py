"""The law of a value that is known for the games that were explored, and not for the rest."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import islice
from typing import NoReturn, TypeVar

from gmpy2 import mpq

from exactgames.analysis.distribution.law import Boundable, Law, Outcome, variance
from exactgames.analysis.distribution.listed import ListedLaw
from exactgames.analysis.narrowing import DEFAULT_DIGITS, finished, is_wide
from exactgames.chain.moves import UserFunction
from exactgames.errors import UndefinedError
from exactgames.explore.tracing.ranges import Known, Range
from exactgames.linalg.solver import Accuracy
from exactgames.numbers.bounds import AtLeast, Bounds, Undecided, between, ends_of
from exactgames.numbers.display import at_most_text
from exactgames.numbers.types import Scalar
from exactgames.runtime.usercode import warn

T = TypeVar("T")

LIKELY = mpq(99, 100)
NO_FORMULA = "A game with endlessly many states has no formula here. Ask for pmf or cdf at given values."


@dataclass(frozen=True)
class PartialLaw:
    """A law known in part. `seen` is that of the games that end within what was explored, with the chance `ended`.

    Those that go `beyond` may give any value in the `known` range, or none. `reason` says why they were left.
    """

    seen: Law
    ended: mpq
    beyond: mpq
    known: Known
    reason: str
    cure: str = "If it is never negative, map(lambda value: max(value, 0)) says so."
    accuracy: Accuracy | None = None  # to which the moments of `seen` are bounded, where exact ones would be slow
    rarity: int = 1  # Before any condition, the chance of going beyond was at least 1 over 2 to this power.
    is_symbolic = False

    @property
    def _summed(self) -> Law:
        return self.seen.bounded(self.accuracy) if self.accuracy and isinstance(self.seen, Boundable) else self.seen

    @property
    def description(self) -> str:
        return self.seen.description

    @property
    def lock(self) -> AbstractContextManager[object]:
        return self.seen.lock if self.ended else nullcontext()

    def answer(self, question: Callable[[Law], T], digits: int | None) -> T:
        found, figures = question(self), digits or DEFAULT_DIGITS
        if is_wide(found, figures) or (isinstance(found, AtLeast) and is_wide(self.finite(), figures)):
            left = at_most_text(self.beyond)
            warn(f"The bounds are wide: games with a chance of {left} go beyond what was explored. {self.reason}")
        return finished(found, digits) if isinstance(found, Bounds) else found

    def with_rest(self, share: Scalar) -> Bounds:
        """Return bounds on the chance of an event that has this share of the games that were seen."""
        return between(self.ended * share, self.ended * share + self.beyond)

    def chance_given(self, share: Scalar, holds: UserFunction | None) -> Scalar:
        """Return the chance that a test holds, as it does for this share of the games that were seen."""
        return self.with_rest(share)

    def derived(self, seen: Law, known: Known, function: UserFunction | None = None) -> "PartialLaw":
        """Return the law of a function of the value. That is given if it may be tried on stand-ins for totals."""
        return replace(self, seen=seen, known=known)

    def restricted(self, share: Scalar, seen: Law, holds: UserFunction | None = None) -> "PartialLaw":
        """Return the law given an event with this share of `seen`. The worst case is that all `beyond` is in it."""
        total = self.ended * share + self.beyond
        return replace(self, seen=seen, ended=self.ended * share / total, beyond=self.beyond / total)

    def is_finite_list(self) -> bool:
        return False

    def example(self) -> object:
        return self.seen.example()

    def items(self) -> Iterator[Outcome]:
        return (Outcome(value, self.with_rest(chance)) for value, chance in self.seen.items())

    def likely_values(self, most: int) -> list[object]:
        """Return the values for a table. Any but numbers come in no useful order, so the likeliest are picked."""
        if isinstance(self.seen, ListedLaw) and not self.seen.has_numbers:
            chances = sorted((mpq(chance) for _, chance in self.seen.items()), reverse=True)
            least = max(chances[:most][-1], min(self.beyond, chances[0]))
            return [value for value, chance in self.seen.items() if mpq(chance) >= least]
        is_short = self.seen.is_finite_list() and len(list(islice(self.seen.items(), 13))) < 13
        values, total = [], mpq(0)
        for value, chance in islice(self.seen.items(), most):
            values.append(value)
            if (total := total + chance) >= LIKELY and not is_short:
                break
        return values

    def finite(self) -> Scalar:
        return self.with_rest(1)

    def require_ordered_infinity(self) -> None:
        if self.ended + self.beyond < 1:
            ListedLaw([], self.description, never=1).require_ordered_infinity()

    def pmf(self, value: object) -> Scalar:
        return self.with_rest(self.seen.pmf(value))

    def cdf(self, t: mpq) -> Scalar:
        self.require_ordered_infinity()
        return self.with_rest(self.seen.cdf(t))

    def moment(self, k: int) -> Scalar | float:
        """Return bounds on a moment. Games that go beyond may never end and add nothing, so 0 counts as a value."""
        self.require_ordered_infinity()
        below, above = ends_of(self.ended * self._summed.moment(k) if k else 1)
        known = self.known if isinstance(self.known, Range) else Range()
        powers = [0, known.low**k, known.high**k] if k else [0]
        if k and self._grows:
            return self._by_growth(k, min(powers) >= 0)
        if min(powers) == -math.inf:
            raise UndefinedError(
                f"The {'mean' if k == 1 else 'moment'} cannot be bounded: games with a chance of "
                f"{at_most_text(self.beyond)} were not explored, and nothing shows how low their {self.description} "
                f"can be. {self.cure}"
            )
        least = below + self.beyond * min(powers)
        return AtLeast(least) if max(powers) == math.inf else between(least, above + self.beyond * max(powers))

    @property
    def _grows(self) -> bool:
        """Whether the value has no bound, but its moments do."""
        return isinstance(self.known, Range) and bool(self.ended and self.known.size and self.known.size.degree)

    def _by_growth(self, k: int, is_positive: bool) -> Bounds:
        """By Hölder's inequality, an event adds at most twice its chance times the norm of the order `rarity`."""
        factor, degree = self.known.size  # type: ignore[union-attr,misc]
        low, high = ends_of(self._summed.moment(k))
        most = 2 * factor**k * (self.rarity * k * degree + 1) ** (k * degree) + max(-low, high)
        error = most * self.beyond / self.ended
        return between(low * self.ended if is_positive else low - error, high + error)

    def variance(self) -> Scalar:
        """Return bounds on the variance, which is at least the variance within any event times that event's chance."""
        self.require_ordered_infinity()
        if isinstance(self.known, Range) and self.known.size and (self.ended or not self.known.size.degree):
            low, high = ends_of(self.moment(2) - self.moment(1) ** 2)
            return between(max(low, mpq(0)), high)
        return AtLeast(self.ended * max(0, ends_of(variance(self._summed))[0]))

    def quantile(self, q: mpq) -> int | mpq | float:
        """Return the quantile, if it is the same whether the unexplored games give the least values or the greatest."""
        self.require_ordered_infinity()
        if self.beyond < q <= self.ended:
            least, most = (self.seen.quantile(level / self.ended) for level in (q - self.beyond, q))
            if least == most:
                return least
        raise self._undecided("this quantile")

    def mode(self) -> object:
        best, rivals, left = self.seen.mode(), mpq(0), mpq(1)
        to_beat = self.seen.pmf(best) - self.beyond / self.ended
        for value, chance in self.seen.items():
            left -= chance
            rivals = rivals if value == best else max(rivals, mpq(chance))
            if rivals >= to_beat:
                break
            if left < to_beat:
                return best
        raise self._undecided("the mode")

    def _undecided(self, what: str) -> Undecided:
        return Undecided(f"Games with a chance of {at_most_text(self.beyond)} were not explored, and may move {what}.")

    def pgf(self, z: object) -> NoReturn:
        raise UndefinedError(NO_FORMULA)

    def pmf_formula(self, t: object) -> NoReturn:
        raise UndefinedError(NO_FORMULA)
