"""The shapes of a program's states, each with the first way to it that a run has found."""

from collections import Counter
from collections.abc import Hashable, Sequence
from math import floor
from typing import Any, TypeAlias

from exactgames.errors import brief
from exactgames.explore.programs.freezing import spelt
from exactgames.explore.programs.observed_state import START, Sighting, Visit
from exactgames.explore.programs.rewriting.syntax import OURS
from exactgames.explore.programs.roots import Variables
from exactgames.explore.programs.slots import Reading, Reshaped, Slots
from exactgames.explore.programs.stack import StackLevel
from exactgames.explore.tracing.commands import Command, Shape, Vector
from exactgames.explore.tracing.guards import Tree
from exactgames.explore.tracing.terms import Values
from exactgames.explore.tracing.tracers import specimen

LabelPart: TypeAlias = str | tuple[str, int]  # a text, or the name of a variable with its slot

MANY_SHAPES = 16  # with one skeleton, for their numbers to be compared

_SHOWN = frozenset({int, bool, str, float, type(None)})

BEGINNING = Sighting(Reading("start", "start", [], [], []), lambda: START)  # before any of the program has run
STUCK = Sighting(Reading("stuck", "stuck", [], [], []), lambda: START)  # in a loop that neither draws nor ends
BEYOND = Sighting(Reading("unexplored", "unexplored", [], [], []), lambda: START)  # after a draw's rarest values


def shown(value: object) -> str | None:
    """Return its text, if it is so plain that making that runs no other code."""
    is_plain = type(value) in _SHOWN or (type(value) in (list, tuple, set) and _SHOWN.issuperset(map(type, value)))  # type: ignore[call-overload]
    return brief(value, 60) if is_plain else None


def _label_parts(stack: Sequence[StackLevel], reading: Reading) -> list[LabelPart]:
    """Return the texts that make up the label of a state, with a name and a slot for each variable that is one."""
    slots = {
        (site.parent.place, site.parent.root[site.place - Variables.FIRST]): slot  # type: ignore[index]
        for slot, (_, site, _) in enumerate(reading.holes)
        if site.parent and site.parent.kind is Variables
    }
    parts: list[LabelPart] = [f"line {stack[0].frame.f_lineno}"]
    for place, level in reversed([*enumerate(stack, 1)]):
        for name in level.standing.live:
            if OURS not in name and type(value := specimen(level.variables.get(name, stack))) in _SHOWN:
                parts.append((name, slots[place, name]) if (place, name) in slots else f"{name}={brief(value, 30)}")
    return parts


def label_of(parts: Sequence[LabelPart], state: Vector) -> str:
    return ", ".join(part if isinstance(part, str) else f"{part[0]}={brief(state[part[1]], 30)}" for part in parts)


class ProgramShape(Shape):
    """A shape of a program's states. A run comes to any of them by its `visit`, and then fills the slots."""

    __slots__ = (
        "_label", "_numbers", "_repeats", "arrivals", "floors", "frame", "holes", "is_within_a_pass", "loop",
        "result", "rivals", "untraced", "visit", "visits",
    )  # fmt: skip

    def __init__(self, number: int, sighting: Sighting) -> None:
        self.frame, _, numbers, self.holes, _ = sighting.reading
        self._numbers = [spelt(specimen(number)) for number in numbers]
        self.result = sighting.result and sighting.result()
        reals = frozenset(k for k, hole in enumerate(self.holes) if type(specimen(numbers[hole.place])) is not int)
        super().__init__(number, len(self.holes), reals, is_ending=self.result is not None)
        self.visit, self.is_within_a_pass = sighting.visit(), sighting.is_within_a_pass
        self.loop = sighting.loop
        self._label = (
            _label_parts(sighting.stack, sighting.reading)
            if sighting.stack
            else [self.frame if isinstance(self.frame, str) else "end"]
        )
        marks = (hole.marks for hole in self.holes)
        self.floors = {
            k: floor(mark.above) + 1 for k, mark in enumerate(marks) if mark.above is not None and k not in reals
        }
        slots = {id(numbers[hole.place]): k for k, hole in enumerate(self.holes)} if self.is_ending else {}
        self._repeats = [(place, slots[id(x)]) for place, x in enumerate(numbers) if id(x) in slots]
        # Other ways to the states that the key has merged: the second to come, the fourth, the eighth and so on.
        self.rivals: list[Visit] = []
        self.arrivals = 1
        self.untraced: list[Tree[Command]] = []  # with a command for each state, while tracing does not pay
        self.visits: dict[Hashable, Visit] = {}  # to some of those states, by all their slots that are kept

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        """Keep what it takes to follow the commands, and nothing of how the program is run."""
        return None, {name: getattr(self, name) for name in (*Shape.__slots__, "_label", "result")} | {"holes": ()}

    def find(self, values: Values) -> Command | None:
        if (command := self.tree.find(values)) is None:
            for tree in self.untraced:
                command = command or tree.find(values)
        return command

    def numbers(self, values: Values) -> list[Any]:
        """Return all the numbers of the state that has these values in its slots."""
        numbers = self._numbers.copy()
        for hole, value in zip(self.holes, values):
            numbers[hole.place] = value
        for place, slot in self._repeats:
            numbers[place] = values[slot]
        return numbers

    @property
    def span(self) -> list[int]:
        """The slots of a draw that the shape is within: those of its ends, if it has any, and that of its value."""
        holders = [hole.site.parent for hole in self.holes]
        return [k for k, own in enumerate(holders) if own and own.kind is list and not own.parent and not own.place]

    @property
    def line(self) -> str:
        return str(self._label[0])

    @property
    def label_parts(self) -> list[LabelPart]:
        return [part for part in self._label if isinstance(part, str) or part[1] in self.kept]

    def label(self, state: Vector) -> str:
        return label_of(self.label_parts, state)


class Shapes(list[ProgramShape]):
    """The shapes that have been sighted, by number. The first are the start, being stuck, and being unexplored."""

    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        self.by_key: dict[Hashable, ProgramShape] = {}
        self._counts: Counter[Hashable] = Counter()
        self.start, self.stuck, self.beyond = self.of(BEGINNING), self.of(STUCK), self.of(BEYOND)

    def of(self, sighting: Sighting) -> ProgramShape:
        frame, key, numbers, _, _ = sighting.reading
        if (shape := self.by_key.get(key)) is None:
            if sighting.stack and not sighting.is_keyed:
                self._counts[frame] += 1
                if self._counts[frame] >= MANY_SHAPES and self._slots.notice(frame, numbers):
                    self._slots.begin_again(Reshaped)
            shape = self.by_key[key] = ProgramShape(len(self), sighting)
            self.append(shape)
            self.refresh(shape)
        elif sighting.is_keyed:
            shape.arrivals = count = shape.arrivals + 1
            if not count & (count - 1):
                shape.rivals.append(sighting.visit())
        return shape

    def refresh(self, shape: ProgramShape) -> bool:
        """Bring the shape up to date with what has been learnt of slots. Return whether it keeps other ones now."""
        slots, before = self._slots, shape.kept
        if shape.is_ending or not shape.holes:
            return False
        holes = [(k, site) for k, (_, site, marks) in enumerate(shape.holes) if marks.above is None]
        kept = [(k, site.key) for k, site in holes if site.key in slots.kept and slots.can_keep(site)]
        shape.kept = frozenset(k for k, _ in kept)
        if (by_value := [k for k, key in kept if key in slots.plain or not slots.traces_kept]) != [
            *shape.tree.by_value
        ]:
            shape.tree = Tree(by_value)
        return shape.kept != before
