"""The law of a simulation with endlessly many states, where that is a walk or has a proved drift."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from gmpy2 import mpq

from exactgames.analysis.distribution.law import Law, Outcome, without_caches
from exactgames.analysis.distribution.listed import ListedLaw, is_outcome
from exactgames.analysis.distribution.partial import PartialLaw
from exactgames.analysis.distribution.results import EndingValue, as_number
from exactgames.analysis.narrowing import DEFAULT_DIGITS, finished
from exactgames.chain.moves import State, UserFunction
from exactgames.errors import ExactGamesError, LimitError
from exactgames.explore.programs.rewards import own_holes
from exactgames.explore.programs.shapes import ProgramShape, Shapes
from exactgames.explore.programs.templates import Looked
from exactgames.explore.tracing.commands import Command, Vector
from exactgames.explore.tracing.ranges import Known
from exactgames.explore.tracing.terms import Affine, Term, value_of
from exactgames.numbers.types import Scalar
from exactgames.reasoning.reading.commands import NotASum, rewards_of
from exactgames.runtime.limits import limit, limits
from exactgames.unbounded.censored_chain import Walk
from exactgames.unbounded.frontier import Frontier
from exactgames.unbounded.refinement import Refinement
from exactgames.unbounded.simulated_game import SimulatedGame, ending_of
from exactgames.unbounded.walks import WalkView

T = TypeVar("T")

MOST_IN_A_CORE = 20_000  # states, outside the tails


@dataclass(frozen=True)
class Unbounded:
    """A simulation whose commands serve every state that play can reach. `results` has what some of its endings give.

    With `is_given`, play is known to come to one of those. `drift` bounds the mean passes left, if it is no walk.
    """

    rules: SimulatedGame
    results: Mapping[ProgramShape, EndingValue]
    drift: Callable[[State], mpq | None] | None
    is_given: bool = False

    __getstate__ = without_caches

    @staticmethod
    def read(shapes: Shapes, states: Sequence[Vector], teach: Callable[[Vector], Command]) -> "Unbounded | None":
        """Return None unless the commands can be shown to be all that are needed. The program must be installed."""
        rules = SimulatedGame(shapes, states, teach)
        if len(rules.first.updates) > 1 or rules.first.has_endings or any(state[-1] <= 2 for state in states[1:]):
            return None
        with suppress(LimitError), limits(explored=min(limit("explored"), MOST_IN_A_CORE)):
            refinement, drift, taught = Refinement(Frontier(rules.game())), None, -1
            refinement.frontier.explore(len(states))
            while not isinstance(refinement.walk(), Walk) and taught != rules.reader.taught:
                taught = rules.reader.taught
                if (drift := refinement.find_drift()) is None and taught == rules.reader.taught:
                    return None
            rules.close()
            endings = {shape: shape.result for shape in shapes if shape.result}
            return Unbounded(rules, {end: EndingValue(x, own_holes(len(x.holes))) for end, x in endings.items()}, drift)
        return None

    def _applied(self, function: UserFunction) -> dict[ProgramShape, EndingValue] | None:
        try:
            return {end: EndingValue(*x.template.mapped(function, x.numbers)) for end, x in self.results.items()}
        except (Looked, ExactGamesError):
            return None

    def mapped(self, function: UserFunction) -> "Unbounded | None":
        results = self._applied(function)
        return None if results is None else replace(self, results=results)

    def given(self, holds: UserFunction) -> "Unbounded | None":
        if (answers := self._applied(holds)) is None:
            return None
        kept = {end: result for end, result in self.results.items() if answers[end].template.shape}
        return replace(self, results=kept, is_given=True)

    @property
    def is_listed(self) -> bool:
        return not any(result.numbers for result in self.results.values())

    @cached_property
    def _paid(self) -> tuple[Mapping[tuple[Command, int], Term], Term] | None:
        """What each move adds to the result, and the first move apart. It is None unless the result is such a sum."""
        numbers = {end: as_number(result) for end, result in self.results.items()}
        if None in numbers.values():
            return None
        try:
            terms = {end: form if form.terms else form.constant for end, form in numbers.items() if form}
            paid = rewards_of([self.rules.first, *self.rules.reader.used], terms).paid
        except NotASum:
            return None
        return paid, paid.get((self.rules.first, 0), 0)

    @cached_property
    def _refinement(self) -> Refinement:
        wanted = list(map(ending_of, self.results)) if self.is_given else None
        game = self.rules.game(self._paid and self._paid[0], wanted)
        return Refinement(Frontier(game), drift=self.drift or (lambda _: None))

    def _as_walk(self, question: Callable[[WalkView], T], digits: int) -> T | None:
        if self.drift:
            return None
        self._refinement.frontier.explore(MOST_IN_A_CORE // 50)
        return self._refinement.as_walk(question, digits, lambda value: value)

    def finite(self, digits: int) -> Scalar | None:
        if self.drift:
            return 1 if self._refinement.frontier.states and self.drift(self._refinement.frontier.states[0]) else None
        return self._as_walk(lambda view: view.finite(), digits)

    def chance(self, holds: Callable[[object], bool], digits: int) -> Scalar | None:
        """Return the chance of a result that passes a test, if the ending alone decides the result."""
        if not self.is_listed:
            return None
        passing = {ending_of(end) for end, result in self.results.items() if holds(result.template.shape)}
        return self._as_walk(lambda view: view.chance_of(passing), digits)

    def moment(self, k: int, digits: int) -> Scalar | float | None:
        if self._paid is None:
            return None
        first, rewards = value_of(self._paid[1], ()), self._paid[0].values()
        if self.drift:
            is_bounded = k == 1 and not self.is_given and Affine not in map(type, rewards)
            later = is_bounded and self._refinement.bounded_total(min(0, *rewards), max(0, *rewards), digits)
            return first + later if later else None

        def moment(view: WalkView) -> Scalar | float:
            moments = [view.moment(j, by_reward=True) for j in range(k + 1) if j == k or first]
            if isinstance(moments[-1], float) or not first:
                return moments[-1]
            return sum(math.comb(k, j) * first ** (k - j) * own for j, own in enumerate(moments))

        return self._as_walk(moment, digits)


@dataclass(frozen=True)
class UnboundedLaw(PartialLaw):
    """A law known in part, some of whose answers are known exactly, or to any `digits`, from the `whole` game."""

    whole: Any = None
    digits: int = DEFAULT_DIGITS

    def answer(self, question: Callable[[Law], T], digits: int | None) -> T:
        law = replace(self, digits=digits or DEFAULT_DIGITS)
        return finished(PartialLaw.answer(law, question, digits), digits)

    def _plain(self) -> PartialLaw:
        return PartialLaw(self.seen, self.ended, self.beyond, self.known, self.reason, rarity=self.rarity)

    def derived(self, seen: Law, known: Known, function: UserFunction | None = None) -> PartialLaw:
        whole = function and self.whole.mapped(function)
        return replace(self, seen=seen, known=known, whole=whole) if whole else self._plain().derived(seen, known)

    def restricted(self, share: Scalar, seen: Law, holds: UserFunction | None = None) -> PartialLaw:
        whole = holds and self.whole.given(holds)
        return replace(super().restricted(share, seen), whole=whole) if whole else self._plain().restricted(share, seen)  # type: ignore[call-arg]

    def chance_given(self, share: Scalar, holds: UserFunction | None) -> Scalar:
        truths = holds and self.whole.mapped(holds)
        return _either(truths and truths.chance(bool, self.digits), lambda: self.with_rest(share))

    def finite(self) -> Scalar:
        return _either(self.whole.finite(self.digits), super().finite)

    def require_ordered_infinity(self) -> None:
        if self.whole.finite(self.digits) not in (1, None):
            ListedLaw([], self.description, never=1).require_ordered_infinity()
        super().require_ordered_infinity()

    def pmf(self, value: object) -> Scalar:
        exact = self.whole.chance(lambda result: is_outcome(result, value), self.digits)
        return _either(exact, lambda: PartialLaw.pmf(self, value))

    def cdf(self, t: mpq) -> Scalar:
        bounds = super().cdf(t)
        exact = self.whole.chance(lambda result: bool(ListedLaw([Outcome(result, 1)]).cdf(t)), self.digits)
        return _either(exact, lambda: bounds)

    def items(self) -> Iterator[Outcome]:
        return (
            (Outcome(value, self.pmf(value)) for value, _ in self.seen.items())
            if self.whole.is_listed
            else super().items()
        )

    def moment(self, k: int) -> Scalar | float:
        self.require_ordered_infinity()
        return _either(self.whole.moment(k, self.digits), lambda: PartialLaw.moment(self, k))

    def variance(self) -> Scalar:
        self.require_ordered_infinity()
        if (second := self.whole.moment(2, self.digits)) is None:
            return self._plain().variance()
        return second if isinstance(second, float) else second - self.moment(1) ** 2


def _either(exact: T | None, otherwise: Callable[[], T]) -> T:
    return otherwise() if exact is None else exact
