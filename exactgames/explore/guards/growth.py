"""Stopping a state space that does not end, with some of the states that it was making."""

import sys
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from time import monotonic

from exactgames.chain.moves import State
from exactgames.chain.parts import parts, walk
from exactgames.errors import LimitError, brief
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import how_to_raise, limit

MEGABYTE = 10**6
LOOK_SECONDS = 0.02
ONE_STATE_SHARE = 2000  # arithmetic on one state this near the cap would stall long before the cap is met


def footprint(value: object) -> int:
    """Return roughly the bytes in a value and its parts."""
    own = (part for part in walk([value], _counted_parts) if type(part) is not int or not -5 <= part <= 256)
    return sum(sys.getsizeof(part) for part in own if not isinstance(part, type))


def _counted_parts(value: object) -> Iterable[object]:
    if isinstance(value, tuple | frozenset):
        return [item for item in value if type(item) is not str or len(item) > 20]  # short texts are shared
    return parts(value) if isinstance(value, Fraction) or hasattr(type(value), "__dataclass_fields__") else ()


class TooManyStates(LimitError):
    """The states that were met are past their limit. Those that were explored are sound."""


def _advice(states: Sequence[State]) -> str:
    latest = ", ".join(brief(state, 60) for state in states[-3:])
    return (
        f"The latest states are {latest}.\nIf part of the state grows for ever, such as a count or a history, "
        "cap it or leave it out, and check that `until` can be met. key= merges symmetric states. "
        "If a counter truly has no bound, use eg.InfiniteChain in place of eg.Chain."
    )


def too_many(states: Sequence[State], most: int) -> LimitError:
    return TooManyStates(
        f"The game has more than {most:,} states. {_advice(states)}\n"
        "If it really is this large, raise max_states (on the command line, --max-states N)."
    )


def too_large(states: Sequence[State]) -> LimitError:
    return LimitError(
        f"The states or their probabilities keep growing: after {len(states):,} states they are set to pass the "
        f"memory cap state_megabytes={limit('state_megabytes'):,}. {_advice(states)}\n{how_to_raise('state_megabytes')}"
    )


class MemoryWatch:
    """A watch that reports progress when `due`, and estimates the memory in use from the newest state and row."""

    def __init__(self, states: Sequence[State], report: Callable[[int], None]) -> None:
        self.states, self.report = states, report
        self.due = monotonic() + LOOK_SECONDS
        self.bytes = self.states_seen = self.rows_seen = 0

    def look(self, rows_done: int, weights: Sequence[Scalar]) -> None:
        self.report(rows_done)
        newest = footprint(self.states[-1])
        long_weights = sum(w.bit_length() // 8 for w in weights if isinstance(w, int) and w >> 64)
        self.bytes += newest * (len(self.states) - self.states_seen) + long_weights * (rows_done - self.rows_seen)
        self.states_seen, self.rows_seen = len(self.states), rows_done
        if max(self.bytes, newest * ONE_STATE_SHARE) > limit("state_megabytes") * MEGABYTE:
            raise too_large(self.states)
        self.due = monotonic() + LOOK_SECONDS
