"""A probe for a part of the state that grows for ever, as it does when a game can overshoot its goal.

Exploring breadth first takes long to show that. So the probe goes on from the largest state that it has met. The bounds
of a game are nearly always written in its rules, so their numbers are the measure of what is far.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from heapq import heappop, heappush
from time import monotonic
from typing import TYPE_CHECKING

from exactgames.chain.moves import State
from exactgames.chain.parts import named_parts
from exactgames.errors import ExactGamesError
from exactgames.explore.reach import Reach
from exactgames.runtime.bytecode import nested_code

if TYPE_CHECKING:
    from exactgames.explore.numbering import Numbering

MOST_PROBED = 20_000  # states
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
    elif hasattr(value, "_asdict") or hasattr(type(value), "__dataclass_fields__"):
        for field, part in (named_parts(value) or {}).items() if depth else ():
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


def probe(
    first: State, expand: "Callable[[State, Numbering], object]", scratch: "Numbering", end: float
) -> list[State]:
    """Explore from `first`, largest state first, until the time `end`. Return the explored states in order."""
    probed: list[State] = []
    waiting, met = [(0.0, scratch[first])], 1
    with suppress(ExactGamesError):  # exploring will report it, if it gets so far
        while waiting and len(probed) < MOST_PROBED and (monotonic() < end or len(probed) < 4):
            size, number = heappop(waiting)
            probed.append(state := scratch.states[number])
            if -size >= HUGE:
                break
            expand(state, scratch)
            scratch.met.clear()
            for number in range(met, met := len(scratch.states)):
                heappush(waiting, (-sum(size for _, size in _parts(scratch.states[number])), number))
    return probed


def still_growing(probed: list[State], far: float) -> list[str]:
    """Return the names of the parts that are past `far`, and grew in the last quarter of a probe, largest first."""
    late, early = (dict[str, float](), dict[str, float]())
    for place, state in enumerate(probed):
        largest = late if 4 * (place + 1) > 3 * len(probed) else early
        for name, size in _parts(state):
            largest[name] = max(largest.get(name, 0), size)
    growing = [name for name, size in late.items() if size > max(far, early.get(name, HUGE))]
    return sorted(growing, key=late.__getitem__, reverse=True)
