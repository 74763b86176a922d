"""The judge of whether exploring can finish, for every way of stating a game.

It goes by estimates, so it may warn or refuse, but it never decides an answer.
"""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from time import monotonic
from typing import NoReturn

from exactgames.chain.moves import State
from exactgames.chain.parts import parts, walk
from exactgames.errors import LimitError, brief
from exactgames.explore.guards.runaway import sizes_in, still_growing
from exactgames.explore.reach import Reach
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import how_to_raise, limit
from exactgames.runtime.usercode import warn

MEGABYTE = 10**6
LOOK_SECONDS = 0.02
ONE_STATE_SHARE = 2000  # arithmetic on one state this near the cap would stall long before the cap is met
FIRST_PROBE_SECONDS = 1.5
PROBE_SHARE = 1 / 8  # of the time so far, which triples between probes
FAR = 10  # times the largest number in the rules
LEAST_SUSPECT = 500


def footprint(value: object) -> int:
    """Return roughly the bytes in a value and its parts."""
    own = (part for part in walk([value], _counted_parts) if type(part) is not int or not -5 <= part <= 256)
    return sum(sys.getsizeof(part) for part in own if not isinstance(part, type))


def _counted_parts(value: object) -> Iterable[object]:
    if isinstance(value, tuple | frozenset):
        return [item for item in value if type(item) is not str or len(item) > 20]  # short texts are shared
    return parts(value) if isinstance(value, Fraction) or hasattr(type(value), "__dataclass_fields__") else ()


class Overgrown(LimitError):
    """Exploring has come to a limit. The states that it has done are sound."""


def _advice(states: Sequence[State]) -> str:
    latest = ", ".join(brief(state, 60) for state in states[-3:])
    return (
        f"The latest states are {latest}.\nIf part of the state grows for ever, such as a count or a history, "
        "cap it or leave it out, and check that `until` can be met. key= merges symmetric states. "
        "If a counter truly has no bound, use eg.InfiniteChain in place of eg.Chain."
    )


def too_many(states: Sequence[State], most: int) -> LimitError:
    return Overgrown(
        f"The game has more than {most:,} states. {_advice(states)}\n"
        "If it really is this large, raise max_states (on the command line, --max-states N)."
    )


class GrowthWatch:
    """A watch over one walk. `rules` gives what the game's code can reach, and `start` is what that is given."""

    def __init__(self, rules: Callable[[], Reach], start: object) -> None:
        self._rules, self._start = rules, start
        self._began = monotonic()
        self.due, self._probe_due = self._began + LOOK_SECONDS, self._began + FIRST_PROBE_SECONDS
        self._bytes = self._states_seen = self._rows_seen = 0

    @cached_property
    def sizes(self) -> list[float]:
        """The sizes of the game's own numbers, among which its bounds nearly always are."""
        return sizes_in(self._rules(), self._start)

    def look(self, states: Sequence[State], rows_done: int, weights: Sequence[Scalar]) -> None:
        """Refuse states that are set to fill the memory, to judge by the newest one and the newest row's `weights`."""
        newest, new_rows = footprint(states[-1]), rows_done - self._rows_seen
        long_weights = sum(w.bit_length() // 8 for w in weights if isinstance(w, int) and w >> 64)
        self._bytes += newest * (len(states) - self._states_seen) + long_weights * new_rows
        self._states_seen, self._rows_seen = len(states), rows_done
        self.require_room(states, max(self._bytes, newest * ONE_STATE_SHARE))
        self.due = monotonic() + LOOK_SECONDS

    def require_room(self, states: Sequence[State], size: int) -> None:
        """Refuse states that take so many bytes, if that is more than they may."""
        if size > limit("state_megabytes") * MEGABYTE:
            self.refuse_for_memory(states)

    def refuse_for_memory(self, states: Sequence[State]) -> NoReturn:
        raise LimitError(
            f"The states or their probabilities keep growing: after {len(states):,} states they are set to pass the "
            f"memory cap state_megabytes={limit('state_megabytes'):,}. {_advice(states)}\n"
            f"{how_to_raise('state_megabytes')}"
        ) from None

    def look_ahead(self, probe: Callable[[float], list[State]]) -> None:
        """Now and then, warn of a part that keeps growing. `probe` lists ever larger states until the given time."""
        if (now := monotonic()) < self._probe_due:
            return
        spent = now - self._began
        self._probe_due, probed = now + 2 * spent, probe(now + spent * PROBE_SHARE)
        if growing := still_growing(probed, max(LEAST_SUSPECT, FAR * max(self.sizes, default=0))):
            self._probe_due = math.inf
            warn(
                f"Exploring may never finish: {' and '.join(growing[:3])} can keep growing, far past every number in "
                f"the rules, as in {brief(probed[-1], 60)}. If play can overshoot its goal, test for it with >= and "
                "not ==. If that part does not matter beyond some point, cap it or leave it out of the state. If it "
                "truly has no bound, use eg.InfiniteChain in place of eg.Chain."
            )
