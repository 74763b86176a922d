"""From a call of a simulation to its distribution, by ever more thorough searches.

Most games are small, and the plain search is quickest for them. One that turns out to be large is searched again for
its structure. If it then seems to have no end of states, it is read by the passes of its loops, to see whether it is a
walk or has a drift. If the whole result still cannot be had, each of its parts is tried on its own.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING

from exactgames.analysis.distribution.refused import RefusedLaw
from exactgames.analysis.distribution.results import partial_law, result_law
from exactgames.analysis.distribution.sources import field_of
from exactgames.analysis.precision import bits_for
from exactgames.chain.chain import chain_of
from exactgames.chain.parts import named_parts
from exactgames.errors import ArgumentError, ExactGamesError, LimitError, RulesError, UndefinedError, brief
from exactgames.explore.guards.growth import Overgrown
from exactgames.explore.programs.found import Found
from exactgames.explore.programs.growth import Outgrown, Unending
from exactgames.explore.programs.invocation import Invocation
from exactgames.explore.programs.rewriting.plan import Plan
from exactgames.explore.programs.search import Search
from exactgames.explore.tracing.opaque import look_at
from exactgames.explore.weights import FloatReader
from exactgames.numbers.display import short_text
from exactgames.results.distribution import Distribution
from exactgames.runtime.limits import how_to_raise, limit, limits
from exactgames.runtime.silence import silenced
from exactgames.runtime.usercode import warn

if TYPE_CHECKING:
    from exactgames.unbounded.simulated_law import Unbounded

PATIENCE = 1_000_000  # steps of running the code in the plain search
STEPS_FOR_A_CHECK = 15  # of a key
VALUES_COMPARED = 40
MOST_PARTS = 12
SHARE_OF_A_PART = 30  # of the limit on steps, if no part looks to blame
SHARE_OF_A_WALK = 40  # of that limit
SPARE_BITS = 40  # for the chance that the rare values of many draws add up to
STATES_OF_A_WALK = 1000  # that are explored before it is read


def _field(result: object, which: object) -> object:
    look_at(result)
    return field_of(result, which)


def _difference(keyed: Distribution, plain: Distribution) -> str | None:
    """Return a sentence on the first chance in which two laws are seen to differ."""
    if keyed._is_partial:
        return None
    with suppress(UndefinedError, LimitError):
        for law in plain, keyed:
            for value, _ in islice(law.items(), None if law._law.is_finite_list() else VALUES_COMPARED):
                if (one := keyed.pmf(value)) != (other := plain.pmf(value)):
                    return (
                        f"With it {brief(value)} has the chance {short_text(one)}, and without it {short_text(other)}."
                    )
    return None


class Solving:
    """The searches for one call. The answers will be asked to `digits`, and `select` takes a part of the result."""

    def __init__(self, call: Invocation, digits: int | None, select: Callable[[object], object] | None = None) -> None:
        self._call, self._digits, self._select = call, digits, select
        self._is_cut = False
        self._example: object = None  # of a result
        self._floats = FloatReader()

    def _prepared(self, search: Search) -> Search:
        draws = search.runner.draws
        draws.tail_bits = max(draws.tail_bits, bits_for(self._digits or 0) + SPARE_BITS)
        search.runner.select = self._select
        return search

    def _found(self, seeks_structure: bool, key: Callable[..., object] | None = None) -> Found:
        self._floats = FloatReader()
        with self._call.search(Plan(seeks_structure), self._floats, key) as search:
            search.runner.patience = PATIENCE if key is None and not seeks_structure else math.inf
            try:
                return self._prepared(search).found()
            finally:
                self._example = search.example.shape if search.example else self._example

    def _by_passes(self) -> "tuple[Found, Unbounded] | None":
        """Return the first states of the game and its rules, if those can be shown to hold for all its states."""
        from exactgames.unbounded.simulated_law import Unbounded

        floats = FloatReader()
        steps = min(limit("steps"), max(PATIENCE, limit("steps") // SHARE_OF_A_WALK))
        with (
            suppress(ExactGamesError),
            limits(steps=steps),
            self._call.search(Plan(True, by_passes=True), floats) as search,
        ):
            found, whole = self._prepared(search).found_in_part(
                STATES_OF_A_WALK, lambda teacher, states: Unbounded.read(teacher.shapes, states, teacher.command_at)
            )
            if whole and found.results and not found.is_symbolic:
                self._floats = floats
                return found, whole
        return None

    def distribution(self, key: Callable[..., object] | None) -> Distribution:
        if key is not None:
            return self._checked(self._of(self._found(False, key)))
        try:
            whole = self._whole()
        except Overgrown as error:
            if not (parts := self._parts()):
                raise self._with_a_cure(error) from None
            asked = " or ".join(f"part({which!r})" for which in named_parts(self._example) or () if which in parts)
            whole = Distribution(RefusedLaw(f"The result cannot be solved as a whole, so ask for {asked}. {error}"))
        else:
            parts = self._parts() if whole._is_partial and self._is_cut else {}
        whole._parts = parts
        return whole

    def _with_a_cure(self, error: Overgrown) -> Overgrown:
        """Return the error with a key that sorts the variable to blame, if the game is then quickly solved."""
        if variable := getattr(error, "unsorted", ""):
            key = f"lambda {variable}: sorted({variable})"
            with suppress(ExactGamesError), limits(steps=min(limit("steps"), PATIENCE)), silenced(""):
                if not self._found(False, eval(key)).is_cut:
                    cure = f'Its order seems not to matter: key={key} solves it, or --key "{key}" on the command line.'
                    return type(error)(f"{error}\n{cure}")
        return error

    def _parts(self) -> dict[object, Distribution]:
        """Return the laws of the parts that can be solved alone. Those that may be records are not tried."""
        parts, found = named_parts(self._example) or {}, dict[object, Distribution]()
        plain = [which for which, part in parts.items() if named_parts(part) is None and not isinstance(part, set)]
        if type(self._example) is list or not 1 < len(parts) <= MOST_PARTS:
            return found
        steps = limit("steps") // (1 if len(plain) < len(parts) else SHARE_OF_A_PART)
        for place, which in enumerate(parts):
            with suppress(ExactGamesError), limits(steps=max(1, steps)):
                if which in plain:
                    found[which] = Solving(self._call, self._digits, partial(_field, which=which))._whole()
            if which in found and not isinstance(self._example, Mapping):
                found[place] = found[place - len(parts)] = found[which]
        return found

    def _checked(self, keyed: Distribution) -> Distribution:
        """Return the answer without the key, if that is quickly found and agrees. Else say that it rests on the key."""
        try:
            with limits(steps=min(limit("steps"), STEPS_FOR_A_CHECK * limit("key_checks"))), silenced(""):
                plain = Solving(self._call, self._digits)._whole(tries_walks=False)
        except LimitError:
            plain = None
        if plain is None or plain._is_partial:
            warn(
                "The answer rests on the key. No games were found that refute it, but the game without it is too large "
                f"to check it in full, by the limit key_checks. {how_to_raise('key_checks')}"
            )
            return keyed
        if problem := _difference(keyed, plain):
            raise RulesError(f"key leaves out something that matters. {problem}")
        return plain

    def _whole(self, tries_walks: bool = True) -> Distribution:
        try:
            found = self._found(seeks_structure=False)
        except LimitError as error:
            may_be_endless = tries_walks and type(error) is Outgrown and error.args[0]
        else:
            return self._of(found)
        if may_be_endless and (walk := self._by_passes()):
            return self._of(*walk)
        try:
            found = self._found(seeks_structure=True)
        except Unending:
            if may_be_endless or not tries_walks or (walk := self._by_passes()) is None:
                raise
            return self._of(*walk)
        walk = self._by_passes() if found.is_cut and tries_walks and not may_be_endless else None
        return self._of(*walk) if walk else self._of(found)

    def _of(self, found: Found, whole: "Unbounded | None" = None) -> Distribution:
        self._floats.report()
        self._is_cut = found.is_cut and whole is None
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
        from exactgames.reasoning.reading.regions import known_of_result

        known = known_of_result(self._call, self._select)
        cut = partial_law(found, known)
        if whole is None:
            return Distribution(cut)
        from exactgames.unbounded.simulated_law import UnboundedLaw

        return Distribution(UnboundedLaw(cut.seen, cut.ended, cut.beyond, known, found.reason, whole=whole))
