"""Bounds from the states before a frontier. Play that comes to the frontier may go on in any way at all."""

import math
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

from gmpy2 import mpq

from exactgames.analysis.conditioning import given_endings
from exactgames.analysis.distribution.law import Law
from exactgames.analysis.distribution.moments import length_moment, reward_moments, rising_moments
from exactgames.analysis.distribution.partial import PartialLaw
from exactgames.analysis.distribution.signed import with_any_signs
from exactgames.analysis.distribution.time import time_moments
from exactgames.analysis.distribution.total import total_law
from exactgames.analysis.hitting import Chances, ending_at, grouped, reaching, settling, visits
from exactgames.analysis.precision import is_long
from exactgames.analysis.structure import from_start
from exactgames.chain.data import ChainData
from exactgames.chain.moves import State, UserFunction
from exactgames.linalg.components import all_members
from exactgames.linalg.rows import Unsuited
from exactgames.linalg.solver import Accuracy, Solving
from exactgames.numbers.bounds import AtLeast, Bounds, Undecided, between, ends_of
from exactgames.numbers.convert import divide
from exactgames.numbers.rounding import ends_around, outwards
from exactgames.numbers.types import Number, Scalar
from exactgames.unbounded.frontier import Frontier
from exactgames.unbounded.views import View

T = TypeVar("T")

MOST_SOLVED_EXACTLY = 20_000  # states, where floats fail
TURNS_PER_STATE = 0.25
NEGLIGIBLE = mpq(1, 10**10)  # visits, below which a state is not listed
TOTAL_MOMENTS = "A total has moments only in a walk whose far rewards are 0, or constant with a finite mean length."


class OpenChances(Chances):
    """A dict of chances in which a key that is not listed looks up as bounds from 0."""

    def get(self, key: Hashable, default: object = None, /) -> Number:  # type: ignore[override]
        """Ignore the default, which would pass for the chance of something that is only not listed."""
        return self[key]


class CutView(View):
    """The view of the first `size` states. `longest` gives any proved bound on the mean turns left from a state."""

    def __init__(
        self, frontier: Frontier, size: int, bits: int, longest: Callable[[State], mpq | None], by_time: bool = False
    ) -> None:
        super().__init__(frontier)
        self.data, self._bits, self._longest, self._by_time = frontier.cut(size), bits, longest, by_time
        self.unexplored = range(size, len(self.data.states))
        self.ended = self.data.endings.difference(self.unexplored)
        self.most_turns = size * TURNS_PER_STATE

    def _solved(self, question: Callable[[Solving], T]) -> T:
        if is_long(self.data):
            with suppress(Unsuited, Undecided):
                return question(Accuracy(self._bits))
            if len(self.data.states) > MOST_SOLVED_EXACTLY:
                raise Unsuited
        return question("auto")

    @cached_property
    def _chances(self) -> dict[int, tuple[mpq, mpq]]:
        """Bounds on the chance of coming to each ending, trap and unexplored state, rounded to add quickly."""
        chances = self._solved(lambda solving: settling(self.data, solving))
        rounded = {i: outwards(*ends_of(chance), self._bits) for i, chance in chances.items()}
        return {i: (max(low, 0), high) for i, (low, high) in rounded.items()}

    @cached_property
    def beyond(self) -> mpq:
        """An upper bound on the chance that play comes to an unexplored state."""
        return min(mpq(1), sum(self._chances[i][1] for i in self.unexplored))

    def _with_rest(self, low: mpq, high: mpq) -> Bounds:
        return between(low, min(1, high + self.beyond))

    def ending_chance(self) -> Scalar:
        return self._with_rest(*(sum(self._chances[i][side] for i in self.ended) for side in (0, 1)))

    def outcomes(self, key: UserFunction | None) -> Chances:
        chances = {i: between(*self._chances[i]) for i in sorted(self.ended)}
        found: dict[Hashable, Bounds] = grouped(self.data, chances, key or (lambda state: state))  # type: ignore[assignment]
        bounded = {name: self.conditioned_chance(self._with_rest(*chance.ends)) for name, chance in found.items()}
        return OpenChances(bounded, self.conditioned_chance(self._with_rest(0, 0)))

    @cached_property
    def _paying_for_length(self) -> ChainData:
        """The chain in which each move earns 1."""
        return replace(self.data, rewards={i: (1,) * len(row.targets) for i, row in enumerate(self.data.rows)})

    def _moment_within(self, k: int, goals: frozenset[int] | None, solving: Solving) -> Scalar:
        """Return the mean of the k-th power of the length or time, where play that misses the `goals` counts as 0."""
        structure = from_start(self.data)
        if self._by_time:
            return time_moments(self.data, structure, k, solving, goals).dot(self.data.start)
        if goals is None:
            return length_moment(self.data, k, solving)
        return reward_moments(self._paying_for_length, structure, k, solving, goals).dot(self.data.start)

    def moment(self, k: int) -> Scalar | float:
        """Return bounds on a moment. Play lasts at least until the frontier, and at most `longest` more turns."""
        if not k or (from_start(self.data).traps and not self.is_conditioned):
            return math.inf if k else 1
        goals = self.ended if self.is_conditioned else None
        low, high = ends_of(self._solved(partial(self._moment_within, k, goals)))
        if self.is_conditioned:
            _, high = ends_of(self._solved(partial(self._moment_within, k, self.data.endings)))
        for i in self.unexplored:
            if k > 1 or (left := self._longest(self.data.states[i])) is None:
                return self.conditioned(AtLeast(low))
            high += self._chances[i][1] * left
        return self.conditioned(between(low, high))

    def mean_total(self, least: mpq, most: mpq) -> Scalar:
        """Return bounds on the mean total, where each move earns between `least` <= 0 and `most` >= 0."""
        left = [self._longest(self.data.states[i]) for i in self.unexplored]
        if None in left or from_start(self.data).traps:
            raise Unsuited
        later = sum(self._chances[i][1] * turns for i, turns in zip(self.unexplored, left))
        within = self._solved(lambda how: reward_moments(self.data, from_start(self.data), 1, how).dot(self.data.start))
        low, high = ends_of(within)
        return between(low + least * later, high + most * later)

    def variance(self) -> Scalar | float:
        """Return a lower bound. Over the games that end here, the squared distance is least from their own mean."""
        if from_start(self.data).traps and not self.is_conditioned:
            return math.inf

        def within_ended(solving: Solving) -> Scalar:
            chance, first, second = (self._moment_within(k, self.ended, solving) for k in range(3))
            return second - divide(first * first, chance)

        return self.conditioned(AtLeast(max(0, ends_of(self._solved(within_ended))[0]) if self.ended else 0))

    def bounded_visits(self, states: Collection[State] | None = None) -> dict[State, Number]:
        """Return bounds on the expected visits to these states, or to those whose visits are not negligible.

        Play that goes beyond the frontier adds at most G visits to a state s, where G counts those from s itself. If
        play from s meets the frontier with the chance b, and t turns pass on average until it does so or stops, then
        G <= t + b G.
        """
        traps = frozenset(all_members(from_start(self.data).traps))
        stopped = ending_at(self.data, self.data.endings | traps)
        structure, seen = from_start(stopped), self._solved(lambda solving: visits(self.data, solving))
        turns = self._solved(lambda solving: rising_moments(stopped, structure, 1, solving))
        escapes = self._solved(lambda solving: reaching(structure, frozenset(self.unexplored), solving))

        def bounds(state: State) -> Number:
            if (i := self.data.index.get(state)) is None or i in self.unexplored:
                return AtLeast(0)
            if i in traps:
                return math.inf
            (low, high), escape = ends_around(seen[state], self._bits), ends_of(escapes.at(i))[1]
            if escape >= 1:
                return AtLeast(low)
            later = self.beyond * max(1, ends_of(turns.at(i))[1]) / (1 - escape)
            return between(*outwards(low, high + later, self._bits))

        if states is not None:
            return {state: bounds(state) for state in states}
        found = {state: bounds(state) for state in self.data.states[: self.unexplored.start]}
        return {state: x for state, x in found.items() if not isinstance(x, Bounds) or x.ends[0] > NEGLIGIBLE}

    def total(self) -> Law:
        """Return what is known of the total reward. Play that stays in a trap counts as unexplored."""
        if len(self.data.states) > MOST_SOLVED_EXACTLY:
            raise Unsuited
        if not self.ended:
            raise Undecided("No game was seen to end, so nothing is known of the total.")
        ended = sum(chance for i, chance in settling(self.data, "auto").items() if i in self.ended)
        seen = with_any_signs(total_law(given_endings(self.data, self.ended, "auto"), None, "auto"))
        if self.is_conditioned:  # the bounds are widest if all the games that go beyond satisfy the condition
            ended /= ended + self.beyond
        accuracy = Accuracy(self._bits) if is_long(self.data) else None
        return PartialLaw(seen, ended, 1 - ended, None, "", TOTAL_MOMENTS, accuracy)
