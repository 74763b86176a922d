"""From a call of a simulation to its distribution, by ever more thorough searches.

Most games are small, and the plain search is quickest for them. One that turns out to be large is searched again for
its structure. If it then seems to have no end of states, it is read by the passes of its loops, to see whether it is a
walk or has a drift.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from exactgames.analysis.distribution.results import partial_law, result_law
from exactgames.analysis.precision import bits_for
from exactgames.chain.chain import chain_of
from exactgames.errors import ArgumentError, ExactGamesError, LimitError
from exactgames.explore.programs.found import Found
from exactgames.explore.programs.growth import Outgrown, Unending
from exactgames.explore.programs.invocation import Invocation
from exactgames.explore.programs.result_ranges import known_of, returned
from exactgames.explore.programs.rewriting.plan import Plan
from exactgames.explore.programs.search import Search
from exactgames.explore.weights import FloatReader
from exactgames.results.distribution import Distribution

if TYPE_CHECKING:
    from exactgames.unbounded.simulated_law import Unbounded

PATIENCE = 1_000_000  # steps of running the code in the plain search
SPARE_BITS = 40  # for the chance that the rare values of many draws add up to
STATES_OF_A_WALK = 1000  # that are explored before it is read


class Solving:
    """The searches for one call. `digits` is what the answers will be asked to."""

    def __init__(self, call: Invocation, digits: int | None) -> None:
        self._call, self._digits = call, digits
        self._floats = FloatReader()

    def _prepared(self, search: Search) -> Search:
        draws = search.runner.draws
        draws.tail_bits = max(draws.tail_bits, bits_for(self._digits or 0) + SPARE_BITS)
        return search

    def _found(self, seeks_structure: bool, key: Callable[..., object] | None = None) -> Found:
        self._floats = FloatReader()
        with self._call.search(Plan(seeks_structure), self._floats, key) as search:
            search.runner.patience = PATIENCE if key is None and not seeks_structure else math.inf
            return self._prepared(search).found()

    def _by_passes(self) -> "tuple[Found, Unbounded] | None":
        """Return the first states of the game and its rules, if those can be shown to hold for all its states."""
        from exactgames.unbounded.simulated_law import Unbounded

        floats = FloatReader()
        with suppress(ExactGamesError), self._call.search(Plan(True, by_passes=True), floats) as search:
            found, whole = self._prepared(search).found_in_part(
                STATES_OF_A_WALK, lambda teacher, states: Unbounded.read(teacher.shapes, states, teacher.command_at)
            )
            if whole and found.results and not found.is_symbolic:
                self._floats = floats
                return found, whole
        return None

    def distribution(self, key: Callable[..., object] | None) -> Distribution:
        if key is not None:
            return self._of(self._found(False, key))
        try:
            found = self._found(seeks_structure=False)
        except LimitError as error:
            may_be_endless = type(error) is Outgrown and error.args[0]
        else:
            return self._of(found)
        if may_be_endless and (walk := self._by_passes()):
            return self._of(*walk)
        try:
            found = self._found(seeks_structure=True)
        except Unending:
            if may_be_endless or (walk := self._by_passes()) is None:
                raise
            return self._of(*walk)
        walk = self._by_passes() if found.is_cut and not may_be_endless else None
        return self._of(*walk) if walk else self._of(found)

    def _of(self, found: Found, whole: "Unbounded | None" = None) -> Distribution:
        self._floats.report()
        if all(result.shape is None for result in found.results.values()) and found.results:
            if found.beyond:
                raise LimitError(f"Every game that could be explored to its end returns None. {found.reason}")
            raise ArgumentError(
                "The function returns None in every game. Return what you want to know, or read it afterwards, as in "
                "eg.exact(lambda: (game.play(), game.turns)[1])."
            )
        if not found.beyond:
            law, data = result_law(found)
            return Distribution(law, cache(lambda: chain_of(data())))
        function, args, kwargs, _, _ = self._call
        known = returned(function, map(known_of, args), {name: known_of(value) for name, value in kwargs.items()})
        partial = partial_law(found, known)
        if whole is None:
            return Distribution(partial)
        from exactgames.unbounded.simulated_law import UnboundedLaw

        return Distribution(UnboundedLaw(partial.seen, partial.ended, partial.beyond, known, found.reason, whole=whole))
