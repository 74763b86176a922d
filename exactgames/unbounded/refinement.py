"""Putting a question to ever better views of an infinite chain, until the answer is good enough or cannot be."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias, TypeVar

from gmpy2 import log, mpq

from exactgames.analysis.conditioning import given_endings
from exactgames.analysis.narrowing import DEFAULT_DIGITS, bounds_in, finished, is_narrow, is_wide, width
from exactgames.analysis.precision import bits_for
from exactgames.chain.data import ChainData
from exactgames.chain.moves import State
from exactgames.errors import LimitError, UndefinedError
from exactgames.explore.guards.growth import Overgrown
from exactgames.linalg.rows import Unsuited
from exactgames.numbers.bounds import AtLeast, Undecided
from exactgames.numbers.display import at_most_text
from exactgames.numbers.types import Scalar
from exactgames.reasoning.reading.paths import Unfollowed
from exactgames.runtime.limits import how_to_raise, limit
from exactgames.runtime.usercode import warn
from exactgames.unbounded.censored_chain import Walk
from exactgames.unbounded.cuts import CutView
from exactgames.unbounded.excursions import Arithmetic
from exactgames.unbounded.frontier import Frontier, most_explored
from exactgames.unbounded.views import View
from exactgames.unbounded.walks import WalkView

T = TypeVar("T")
TurnsLeft: TypeAlias = Callable[[State], mpq | None]  # a proved bound on their mean, from a state

FIRST_LOOKS = 25, 50, 100, 200, 400  # states, to see whether it is finite, or a walk
PRECISIONS = 4  # each with twice the bits
HOPELESS_DOUBLINGS = 4  # a search that cannot succeed stops so far short of its limit


def _is_hopeless(gaps: Sequence[mpq], doublings_left: float, digits: int) -> bool:
    """Return whether more doublings would not close the gap, even if their gains went on growing as they have."""
    if len(gaps) < 3 or not all(gaps[-3:]):
        return False
    first, second, third = (-float(log(gap)) for gap in gaps[-3:])
    gain = third - second
    growth = min(2, max(1, gain / (second - first))) if second > first else 2
    return third + sum(gain * growth**n for n in range(1, int(doublings_left) + 2)) < digits * math.log(10)


def _has_no_upper_bound(answer: object) -> bool:
    return any(isinstance(bounds, AtLeast) for bounds in bounds_in(answer))


class Refinement:
    """Answers questions about one infinite chain. With `by_time`, its moments are of the time, and not of the turns."""

    def __init__(self, frontier: Frontier, by_time: bool = False, drift: TurnsLeft | None = None) -> None:
        self.frontier, self._by_time = frontier, by_time
        if drift:
            self._drift = drift
        self._walk: tuple[int, Walk | str] | None = None  # with the limit under which they were sought

    def whole(self) -> ChainData | None:
        """Return the whole chain if a first look shows it to be finite, and else None."""
        frontier = self.frontier
        with suppress(Overgrown):
            for size in FIRST_LOOKS:
                frontier.explore(min(size, most_explored(frontier.game)))
                if frontier.effort(size) > FIRST_LOOKS[-1]:
                    break
        if not (frontier.is_whole or frontier.is_symbolic):
            walk = self.walk()
            if isinstance(walk, Walk) and not walk.core.ports:
                frontier.explore(len(walk.core.data.states))
        if frontier.is_whole:
            return self._conditioned
        if frontier.is_symbolic:
            raise UndefinedError("With symbols, an infinite chain gives only its first turns: after, pmf and cdf.")
        return None

    @cached_property
    def _conditioned(self) -> ChainData:
        """The whole chain, once it is known to be finite, conditioned on its wanted endings if it has any."""
        data = self.frontier.cut()
        return given_endings(data, data.endings, "auto") if self.frontier.game.wanted else data

    def walk(self) -> Walk | str:
        """Return the chain as a walk, or else a clause that says why it is none."""
        if self._walk is None or (isinstance(self._walk[1], str) and self._walk[0] != limit("explored")):
            with self.frontier.rules_in_use():
                try:
                    self._walk = limit("explored"), Walk(self.frontier, self._by_time)
                except Unfollowed as problem:
                    self._walk = limit("explored"), str(problem)
        return self._walk[1]

    @cached_property
    def _drift(self) -> TurnsLeft | None:
        return self.find_drift()

    def find_drift(self) -> TurnsLeft | None:
        from exactgames.unbounded.drift import proved_drift

        with self.frontier.rules_in_use():
            return proved_drift(self.frontier)

    def _turns_left(self, state: State) -> mpq | None:
        return self._drift(state) if self._drift else None

    def as_walk(self, question: Callable[[WalkView], T], digits: int, numbers: Callable[[T], object]) -> T | None:
        """Answer on the walk, in ever more bits until the answer's `numbers` are narrow, or else return None."""
        if not isinstance(walk := self.walk(), Walk):
            return None
        found = None
        all_bits = [None] if walk.core.field else [bits_for(digits) << step for step in range(PRECISIONS)]
        with suppress(Unsuited):
            for bits in all_bits:
                with suppress(Undecided):
                    found = question(WalkView(self.frontier, walk.core, Arithmetic(bits)))
                    if is_narrow(numbers(found), digits):
                        break
        return found

    def _cuts(self, digits: int) -> Iterator[tuple[CutView, float]]:
        """Yield ever larger cuts, each with the doublings that the limit still allows, while there are more."""
        frontier, most = self.frontier, most_explored(self.frontier.game)
        size = min(FIRST_LOOKS[0], most)
        while True:
            try:
                frontier.explore(size)
            except LimitError:  # the states that were explored before still give bounds
                if not frontier.rows:
                    raise
            if frontier.is_whole:
                return
            explored = min(size, len(frontier.rows))
            effort = frontier.effort(explored)
            growth = max(2, effort / frontier.effort(explored // 2 + 1))
            view = CutView(frontier, explored, 3 * bits_for(digits), self._turns_left, self._by_time)
            yield view, math.log(most / effort, growth)
            if explored < size or size == most or effort * growth > 2 * most:
                return
            size = min(2 * size, most)

    def answer(self, question: Callable[[View], T], if_finite: Callable[[ChainData], T], digits: int | None) -> T:
        """Answer exactly if the chain is finite, else as a walk, and else from cuts. Warn if the bounds stay wide."""
        figures = digits or DEFAULT_DIGITS
        if data := self.whole():
            return if_finite(data)
        walked = self.as_walk(question, figures, lambda value: value)
        if walked is not None and not is_wide(walked, figures):
            return finished(walked, digits)
        found, beyond = self._from_cuts(question, figures)
        if self.frontier.is_whole:
            return if_finite(self._conditioned)
        if isinstance(found, Undecided):
            if walked is None:
                raise Undecided(f"{found} {self._reason(beyond)}") if beyond else found
            found = walked
        elif walked is not None and (_has_no_upper_bound(found) or width(walked) < width(found)):
            found = walked
        if is_wide(found, figures) or (_has_no_upper_bound(found) and beyond * 10**figures >= 1):
            warn(f"The bounds are wide. {self._reason(beyond)}")
        return finished(found, digits)

    def bounded_total(self, least: mpq, most: mpq, digits: int) -> Scalar | None:
        """Return bounds on the mean total, where each move earns between these amounts, if the turns are bounded."""
        found, _ = self._from_cuts(lambda view: view.mean_total(least, most), digits)  # type: ignore[attr-defined]
        return None if isinstance(found, Undecided) else found

    def _from_cuts(self, question: Callable[[View], T], digits: int) -> tuple[T | Undecided, mpq]:
        """Return the best answer that any cut gives, and the chance of going beyond that cut."""
        found: T | Undecided = Undecided("The states that were explored do not decide this.")
        gaps: list[mpq] = []
        beyond = mpq(1)
        for view, doublings_left in self._cuts(digits):
            try:
                beyond = view.beyond
                found = question(view)
            except Undecided as problem:
                found = problem
            except Unsuited:
                break
            except LimitError:
                if isinstance(found, Undecided):
                    raise
                break
            if isinstance(found, Undecided) or _has_no_upper_bound(found):
                gaps.append(beyond)
                is_done = beyond * 100**digits < 1
            else:
                gaps.append(width(found))
                is_done = is_narrow(found, digits)
            needed = digits if gaps[-1] * 10**digits >= 1 else 3 * digits
            if is_done or (doublings_left <= HOPELESS_DOUBLINGS and _is_hopeless(gaps, doublings_left, needed)):
                break
        return found, beyond

    def _reason(self, beyond: mpq) -> str:
        walk = self.walk()
        walk = f" It cannot be solved as a walk, because {walk}." if isinstance(walk, str) else ""
        advice = "Raise max_states." if self.frontier.game.max_states else how_to_raise("explored")
        return (
            f"With a chance of {at_most_text(beyond)}, play goes beyond the states that were explored, and that "
            f"shrinks too slowly with more of them.{walk}\nThe limit on states to explore can be higher. {advice}"
        )
