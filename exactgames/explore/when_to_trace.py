"""Deciding when a stated game has turned out so large that it is better explored again, from its commands."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from exactgames.chain.game import Game
from exactgames.explore.explorer import Explorer
from exactgames.linalg.rows import Unsuited

if TYPE_CHECKING:
    from exactgames.explore.traced_rules import Rules, Traced
    from exactgames.explore.tracing.levels import Levels

Node = TypeVar("Node")

STATES_BEFORE_TRACING = 1500
STATES_FOR_NUMPY = 20_000  # are explored in the time that it takes to load
RUNS_FOR_A_STATE = 3  # of a turn, which take as long as the rest of the work on a state
STATES_FOR_A_LEVEL = 8  # take as long as the arrays of a level do, at the least
WIDE_FRONTIER = 50  # states, for tracing to be tried; early on, when it redoes the most, three times as many


class Tracing(Generic[Node]):
    """An `Explorer`'s shortcut. Once it has been taken, `traced` is the whole game.

    `rules_for` makes the rules for a variant of the game, and `runs` says how often its turn has been run.
    """

    def __init__(self, game: Game, rules_for: "Callable[[Game], Rules[Node]]", runs: Callable[[], int]) -> None:
        self._game, self._rules_for, self._runs = game, rules_for, runs
        self._was_tried = False
        self.traced: Traced[Node] | None = None

    def __call__(self, explorer: Explorer[Any], report: Callable[[int], None]) -> bool:
        """Return whether the whole game has been found. The states so far have had all the checks, and are redone."""
        if self._was_tried or (done := len(explorer.nodes)) <= STATES_BEFORE_TRACING:
            return False
        weight = 1 + self._runs() / (RUNS_FOR_A_STATE * done)  # a state with many runs counts as several
        is_early, width = done * weight < STATES_FOR_NUMPY, (len(explorer.states) - done) * weight
        if width < WIDE_FRONTIER * (1 + 2 * is_early) or (is_early and "numpy" not in sys.modules):
            return False
        from exactgames.explore.traced_rules import RuleTracer, is_traceable

        self._was_tried = True
        if explorer.twins.found or not is_traceable(self._game, explorer.reach):
            return False

        def watch(levels: "Levels") -> None:
            report(found := len(levels.states))
            explorer.growth.require_room(levels.states, levels.states.bytes)
            if found > explorer.numbering.most or levels.level * STATES_FOR_A_LEVEL > max(done, found) * weight:
                raise Unsuited

        traced = RuleTracer(self._game, self._rules_for, done).explore(explorer.states[: len(explorer.start)], watch)
        self.traced = None if explorer.generators.used() else traced
        return self.traced is not None
