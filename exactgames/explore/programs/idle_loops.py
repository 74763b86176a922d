"""Noticing a loop that has stopped drawing. If it comes back to a state, it never ends.

It never ends either if all that changes is a count which it does not read. To find that out, a tracer is put in the
place of each number that has changed. Reading one begins the search again, and that number is then left alone.
"""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NoReturn

from exactgames.explore.programs.freezing import Frozen, spelt
from exactgames.explore.programs.sites import Site
from exactgames.explore.programs.slots import NO_MARKS, Reshaped
from exactgames.explore.programs.stack import StackLevel
from exactgames.explore.programs.writing import Writing
from exactgames.explore.tracing.terms import slot_terms
from exactgames.explore.tracing.trace import Thresholds, Trace
from exactgames.explore.tracing.tracers import TRACED, Tracer, specimen, traced
from exactgames.runtime.limits import enforce

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner

PASSES_BETWEEN_LOOKS = 1000
LONGEST_CIRCLE = 100  # of passes, for it to be noticed
STEPS_FOR_A_PASS = 20  # of the limit; this only makes such a loop give up sooner than a search


class Idling:
    """The passes of `while` loops since a run's last choice. The names in `read` are those that such loops read."""

    def __init__(self, runner: "Runner", progress: object, read: set[str]) -> None:
        self._runner, self._read = runner, read
        self.progress = progress  # anything that changes with each choice
        self.passes = 0
        self._states: set[Hashable] = set()
        self._latest: dict[Hashable, list[Hashable]] = {}  # the numbers, by skeleton
        self._counts: list[Site] = []
        self._trace: Trace | None = None  # of those counts
        self._pinned: set[Trace] = set()

    def wait(self, look: Callable[[], tuple[Frozen, list[StackLevel]] | None]) -> int | None:
        """Return the passes until the next look, or None if this one has closed a circle."""
        if len(self._states) >= LONGEST_CIRCLE:
            self.leave()
            self._states.clear()
            self.passes += (pause := 100 * PASSES_BETWEEN_LOOKS)
            enforce("steps", self.passes * STEPS_FOR_A_PASS, "A loop goes on and on without a draw")
            return pause
        if (found := look()) is None:
            self._states.add(object())
            return 0
        frozen, stack = found
        numbers = [self._key(number) for number in frozen.numbers]
        if (state := (frozen.skeleton, *numbers)) in self._states:
            for trace in self._pinned:  # the circle is one of values, and so of this state alone
                trace.guard.pin(trace.kept, trace.values)
            return None
        self._states.add(state)
        if self._trace is None and frozen.skeleton in self._latest and self._runner.ledger.is_open():
            changed = [one != other for one, other in zip(numbers, self._latest[frozen.skeleton])]
            self._trace_counts(frozen, stack, changed)
        self._latest[frozen.skeleton] = numbers
        return 0

    def _key(self, number: Any) -> Hashable:
        if type(number) is Tracer and number.is_kept():
            self._pinned.add(number._trace)
            return number._value
        if type(number) not in TRACED:
            return spelt(number)
        return None if self._trace and number._trace is self._trace else (number._term,)

    def _trace_counts(self, frozen: Frozen, stack: list[StackLevel], changed: list[bool]) -> None:
        runner = self._runner
        sites = runner.layout(frozen, stack).sites
        found = [(site, specimen(number)) for site, number, is_new in zip(sites, frozen.numbers, changed) if is_new]
        if not (counts := [(site, x) for site, x in found if site and not site.decode and site.name not in self._read]):
            return
        self._counts = [site for site, _ in counts]
        self._trace = trace = Trace(
            [value for _, value in counts], frozenset(), {}, self._was_read, runner.ledger.reals
        )
        tracers = [traced(trace, value, term, NO_MARKS) for (_, value), term in zip(counts, slot_terms(len(counts)))]
        runner.write(Writing(zip(self._counts, tracers)), [level.frame for level in stack], None, ())
        self._states.clear()

    def _was_read(self, slots: Thresholds, _: bool = False) -> NoReturn:
        self._read.update(self._counts[slot].name for slot in slots)
        self._runner.learn(Reshaped)

    def leave(self) -> None:
        """The loop is no circle after all, so the run cannot go on with the tracers that were put in."""
        if self._counts:
            self._was_read(dict.fromkeys(range(len(self._counts))))
