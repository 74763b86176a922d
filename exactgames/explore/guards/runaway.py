"""An early warning that some part of the state grows for ever, as it does when a game can overshoot its goal.

Exploring breadth first takes long to show that. So now and then a probe goes on from the largest state that it has
met. The bounds of a game are nearly always written in its rules, so a part that passes all their numbers by far, and
is still growing, is suspect. This is a guess: it only warns.
"""

import gc
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from heapq import heappop, heappush
from time import monotonic

from exactgames.chain.moves import State
from exactgames.chain.strict_equality import attributes
from exactgames.errors import ExactGamesError, brief
from exactgames.explore.numbering import Numbering
from exactgames.explore.reach import Reach
from exactgames.runtime.bytecode import nested_code
from exactgames.runtime.usercode import warn

FIRST_LOOK_SECONDS = 1.5
PROBE_SHARE = 1 / 8  # of the time so far, which triples between looks
MOST_PROBED = 20_000  # states
FAR = 10  # times the largest number in the rules
LEAST_SUSPECT = 500
HUGE = 10**300
MOST_FIELDS = 12  # a longer tuple is taken for a list


def _size(number: object) -> float | None:
    if isinstance(number, Fraction):  # which may run away by growing long
        return min(max(abs(number.numerator), number.denominator), HUGE)
    return min(abs(number), HUGE) if isinstance(number, int | float) and number == number else None


def _parts(value: object, name: str = "state", depth: int = 3) -> Iterator[tuple[str, float]]:
    """Yield a name and a size for each number in a state, and for the length of each collection."""
    if (size := _size(value)) is not None:
        yield name, size
    elif hasattr(value, "_asdict") or hasattr(value, "__dataclass_fields__"):
        fields = value._asdict() if hasattr(value, "_asdict") else attributes(value)
        for field, part in fields.items() if depth else ():
            yield from _parts(part, f"{name}.{field}", depth - 1)
    elif isinstance(value, tuple | frozenset | str | bytes):
        yield f"len({name})", len(value)
        for place, part in enumerate(value if depth and type(value) is tuple and len(value) <= MOST_FIELDS else ()):
            yield from _parts(part, f"{name}[{place}]", depth - 1)


def sizes_in(reach: Reach, start: State) -> list[float]:
    """Return the sizes of the numbers and collections in the rules and in the start."""
    codes = [code for function in reach.functions for code in nested_code(function.__code__)]
    constants = [constant for code in codes for constant in code.co_consts]
    held = [*constants, *(value for values in reach.named.values() for value in values)]
    holders = [
        value for value in (*reach.objects, *constants) if not str(type(value).__module__).startswith("exactgames.")
    ]
    held += gc.get_referents(*holders)
    lengths = [len(value) for value in reach.objects if isinstance(value, list | tuple | dict | set)]
    sizes = [*lengths, *map(_size, held), *(size for _, size in _parts(start))]
    return [size for size in {*sizes} if size and size < HUGE]


class RunawayWatch:
    """A watch that warns of a part of the state that keeps growing. `expand` numbers the next states of a state."""

    def __init__(self, reach: Reach, expand: Callable[[State, Numbering], object]) -> None:
        self._reach, self._expand = reach, expand
        self._began = monotonic()
        self.due = self._began + FIRST_LOOK_SECONDS

    def look(self, states: Sequence[State], scratch: Numbering) -> None:
        now = monotonic()
        spent = now - self._began
        self.due = now + 2 * spent
        probed = self._probe(states[-1], scratch, now + spent * PROBE_SHARE)
        late, early = (dict[str, float](), dict[str, float]())
        for place, state in enumerate(probed):
            largest = late if 4 * (place + 1) > 3 * len(probed) else early
            for name, size in _parts(state):
                largest[name] = max(largest.get(name, 0), size)
        far = max(LEAST_SUSPECT, FAR * max(sizes_in(self._reach, states[0]), default=0))
        if growing := [name for name, size in late.items() if size > max(far, early.get(name, HUGE))]:
            self.due = math.inf
            names = " and ".join(sorted(growing, key=late.__getitem__, reverse=True)[:3])
            warn(
                f"Exploring may never finish: {names} can keep growing, far past every number in the rules, as in "
                f"{brief(probed[-1], 60)}. If play can overshoot its goal, test for it with >= and not ==. If that "
                "part does not matter beyond some point, cap it or leave it out of the state. If it truly has no "
                "bound, use eg.InfiniteChain in place of eg.Chain."
            )

    def _probe(self, first: State, scratch: Numbering, end: float) -> list[State]:
        """Explore from `first`, largest state first, until the time `end`. Return the explored states in order."""
        probed: list[State] = []
        waiting, met = [(0.0, scratch[first])], 1
        with suppress(ExactGamesError):  # exploring will report it, if it gets so far
            while waiting and len(probed) < MOST_PROBED and (monotonic() < end or len(probed) < 4):
                size, number = heappop(waiting)
                probed.append(state := scratch.states[number])
                if -size >= HUGE:
                    break
                self._expand(state, scratch)
                scratch.met.clear()
                for number in range(met, met := len(scratch.states)):
                    heappush(waiting, (-sum(size for _, size in _parts(scratch.states[number])), number))
        return probed
