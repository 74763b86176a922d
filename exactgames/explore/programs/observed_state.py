"""How a run came to a state, and what it found there."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from exactgames.explore.programs.stack import Heights, StackLevel
from exactgames.explore.programs.stand_ins.hands import NO_READS, Reads
from exactgames.explore.programs.symmetry.labelling import Twins
from exactgames.explore.programs.templates import Template
from exactgames.explore.programs.writing import Writing
from exactgames.explore.replay.trail import Branching

if TYPE_CHECKING:
    from exactgames.explore.programs.slots import Hole, Reading


@dataclass(eq=False, slots=True)
class Visit:
    """One way to a state: the way to the one before, the choices since, and the count of points on arrival.

    The state has `values` in its `holes`. Before those choices, the slots of the one before were `rewritten`.
    """

    before: "Visit | None"
    choices: Sequence[Branching]
    points: int
    depth: int  # in choices
    holes: "Sequence[Hole]" = ()
    values: Sequence[object] = ()
    rewritten: Mapping[int, object] = field(default_factory=dict)
    pools: Sequence[int] = ()  # the serial number of each that the state holds
    decks: Sequence[int] = ()  # likewise
    cards: int = 0  # that have been turned up on the whole way
    twins: Twins = field(default_factory=dict)
    heights: Heights | None = None  # once a run has written its slots
    rewriting: Writing | None = None  # of `rewritten`, once that is needed

    def writing(self, values: Mapping[int, object]) -> Writing | None:
        """Return the writing of these values, by slot, unless there are none."""
        return Writing([(self.holes[slot].site, value) for slot, value in values.items()]) if values else None

    def rewrite(self) -> "tuple[Visit, Writing | None]":
        """Return the visit before this one, and what is written there."""
        assert self.before is not None
        self.rewriting = self.rewriting or self.before.writing(self.rewritten)
        return self.before, self.rewriting

    def way(self) -> list["Visit"]:
        """Return the visits from the start to this one."""
        found: list[Visit] = []
        visit: Visit | None = self
        while visit:
            found.append(visit)
            visit = visit.before
        return found[::-1]

    def all_choices(self) -> list[Branching]:
        return [choice for visit in self.way() for choice in visit.choices]


START = Visit(None, (), 0, 0)


class Departure(NamedTuple):
    """The state from which a run makes its move: that of a visit, with these numbers or tracers in some slots."""

    visit: Visit
    written: Mapping[int, object] = {}


class Sighting(NamedTuple):
    """A state, as one run found it. It has `stack` or, at an ending, `result`."""

    reading: "Reading"
    visit: Callable[[], Visit]
    stack: Sequence[StackLevel] = ()
    result: Callable[[], Template] | None = None
    is_keyed: bool = False
    is_within_a_pass: bool = False  # of a loop that has a key
    reads: Reads = NO_READS
    loop: int | None = None  # at whose head it is
