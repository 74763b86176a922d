"""Using one run for all the commands that have it in common.

A command has a run for each way that its move can go, and its guard is that of all these runs together. Two commands
often differ in only a few ways, as when just the highest rolls reach the goal. So each run is filed by its own guard.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from gmpy2 import mpq

from exactgames.explore.programs.observed_state import Departure
from exactgames.explore.programs.runs import NewChoice, Runner
from exactgames.explore.tracing.guards import Guard, Tree
from exactgames.explore.tracing.terms import Values
from exactgames.explore.tracing.trace import Trace

_PLAIN = frozenset({int, bool, float, str, type(None), Fraction, mpq})


@dataclass(eq=False, slots=True)
class Way:
    """A run from the state with these `values`. It made some new `choices`, and then the `update`.

    It `is_checked` once plain numbers have shown the same from a second state.
    """

    values: Values
    guard: Guard
    choices: Sequence[NewChoice]
    update: Hashable
    is_checked: bool = False


Ways: TypeAlias = defaultdict[Hashable, Tree[Way]]  # of one shape, by the choices that each was given


def no_ways(by_value: Sequence[int]) -> Ways:
    return defaultdict(partial(Tree, by_value))


def _is_plain(value: object) -> bool:
    """Return whether it means the same in every run."""
    return all(map(_is_plain, value)) if issubclass(type(value), tuple) else type(value) in _PLAIN  # type: ignore[call-overload]


class Listing:
    """The runs from the state of a trace. A way that is `known` takes the place of a run if it `serves`.

    Without that test, every way serves, and each new run is filed as one.
    """

    def __init__(self, runner: Runner, trace: Trace, known: Ways | None, serves: Callable[[Way], bool] | None) -> None:
        self._runner, self._trace, self._known, self._serves = runner, trace, known, serves
        self.guard = trace.guard
        self.borrowed: list[Way] = []
        self.rerun: list[Way] = []  # those that did not serve
        self.runs = 0
        self._is_latest_borrowed = False

    def play(self, departure: Departure, _: object) -> Hashable:
        """Return where the choices in the generator's record lead."""
        runner, trace, path = self._runner, self._trace, self._runner.draws.path
        is_repeat = bool(runner.draws.variation)  # of the latest run, to see whether it comes out the same
        if is_repeat and self._is_latest_borrowed:
            runner.choose_again(())
            return self.borrowed[-1].update
        self._is_latest_borrowed = False
        if is_repeat or self._known is None:
            self.runs, trace.guard = self.runs + (not is_repeat), self.guard
            return runner.play(departure)
        tree, given = self._known[tuple([choice.taken for choice in path])], len(path)
        if (way := tree.find(trace.values)) and (self._serves is None or self._serves(way)):
            self.borrowed.append(way)
            self._is_latest_borrowed = True
            runner.choose_again(way.choices)
        else:
            self.rerun += [way] if way else []
            self.runs, trace.guard = self.runs + 1, Guard()
            update = runner.play(departure)
            way = Way(trace.values, trace.guard, runner.choices_after(given), update)
            if not all(_is_plain((choice.asked, choice.options[0])) for choice in way.choices):
                self._known = None
            elif self._serves is None:
                tree.add(trace.values, way.guard, way)
        self.guard.intersect(way.guard)
        return way.update
