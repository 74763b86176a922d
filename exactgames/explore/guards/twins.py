"""States that are equal without being alike, such as ``True`` and ``1``.

A dict takes them for one state, and often they are one: a coin may start at 0 and come up ``False``. So each such
twin is put to the rules as well, and must behave like the state that it was taken for.
"""

from collections.abc import Callable, Hashable

from exactgames.chain.moves import State, Step
from exactgames.chain.strict_equality import difference, likeness, only_plain, surely_alike, twin_advice
from exactgames.errors import RulesError, brief
from exactgames.explore.numbering import Numbering
from exactgames.runtime.limits import limit

STATES_FOR_A_TWIN = 160  # of the limit; two more twins are checked for each state that there is


def next_states(results: list[object]) -> list[object]:
    """Return the results of moves with each `Step` replaced by its next state."""
    while Step in set(map(type, results)):
        results = [result.next_state if type(result) is Step else result for result in results]
    return results


class Twins:
    """The values met so far that equal a numbered state without being like it, and the check that they play alike."""

    def __init__(self, numbering: Numbering) -> None:
        self.numbering = numbering
        self.all_plain = True
        self.found: list[State] = []
        self._known: set[Hashable] = set()
        self._checked = 0
        self._left_out: State | None = None

    def sift(self, met: list[object]) -> None:
        """Find the twins among values that were looked up, and empty the list."""
        values = [] if self.all_plain and only_plain(met) else next_states(met.copy())
        met.clear()
        self.all_plain = self.all_plain and only_plain(values)
        if self.all_plain:
            return
        numbering = self.numbering
        if numbering.canonical:  # what the key has replaced is no state
            values = list(filter(numbering.__contains__, values))
        states: list[object] = list(map(numbering.states.__getitem__, map(numbering.__getitem__, values)))
        if surely_alike(values, states):
            return
        for value, state in zip(values, states):
            if value is not state and (key := likeness(value)) not in self._known and key != likeness(state):
                if len(self.found) < limit("states") // STATES_FOR_A_TWIN + 2 * len(numbering):
                    self._known.add(key)
                    self.found.append(value)
                else:
                    self._left_out = value

    def check(self, behaviour: Callable[[State], Hashable], met: list[object]) -> None:
        """Refuse a twin that plays unlike its state. `behaviour` adds next states to `met`, which may be twins too."""
        while self._checked < len(self.found):
            twin = self.found[self._checked]
            state = self.numbering.states[self.numbering[twin]]
            if behaviour(twin) != behaviour(state):
                raise RulesError(twin_advice(state, twin, "play differs from the two"))
            self._checked += 1
            self.sift([value for value in next_states(met) if value in self.numbering])
            met.clear()
        if self._left_out is not None:
            state = self.numbering.states[self.numbering[self._left_out]]
            raise RulesError(
                f"Many states are equal without being alike, such as {brief(state)} with "
                f"{difference(state, self._left_out)}. The first {len(self.found):,} play alike, but the rules may "
                "treat a later one differently. Leave what differs out of the states, and count it with a reward."
            )
