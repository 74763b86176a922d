"""Which states of a program stand for others, because of what the commands show. `slicing` and `shifts` say why.

The two are not used together, since each one's argument is about the states as they are.
"""

from collections.abc import Collection, Hashable, Sequence

from exactgames.explore.programs.shapes import ProgramShape
from exactgames.explore.programs.sites import COUNT
from exactgames.explore.programs.slots import Reading, Widened
from exactgames.explore.programs.teaching import Teacher
from exactgames.explore.programs.totals import Totals
from exactgames.explore.tracing.commands import Command, Vector
from exactgames.explore.tracing.shifts import Folds
from exactgames.explore.tracing.slicing import Roles, Slicing
from exactgames.explore.tracing.terms import slot_terms

FIRST_FOLDING_LEVEL = 10
STATES_TRIED = 6  # of one level, for a fold
FIRST_SLICING_CHECK = 200  # states


class Remerged(Widened):
    """Other states are merged now. The commands still hold."""


class Merging:
    """The slicing and the folds of one program, kept from one attempt to the next. Only a large game is sliced."""

    def __init__(self, teacher: Teacher) -> None:
        self.teacher, self._shapes = teacher, teacher.shapes
        self.may_slice, self.may_fold = teacher.runner.plan.seeks_structure, True
        self._kept: list[frozenset[int]] = []  # of each shape, when the passes were begun
        self.slicing: Slicing | None = None
        self._folds = Folds(teacher.command_at, self._shapes)

    def begin(self) -> None:
        """Get ready to explore. What was shown of states with fewer slots no longer holds."""
        teacher = self.teacher
        if not self.may_fold or any(shape.kept != kept for shape, kept in zip(self._shapes, self._kept)):
            self._folds, self.slicing = Folds(teacher.command_at, self._shapes), None
        self._kept = [shape.kept for shape in self._shapes]
        if self.may_slice and any(self._roles(shape).cells for shape in self._shapes):
            self.slicing = self.slicing or Slicing(self._shapes, self._roles)
            self.slicing.begin()
        else:
            self.slicing = None
        teacher.always_traces = self.slicing is not None
        for shape in self._shapes:
            shape.shifted = self._folds.shifted(shape)
        self._endings: dict[Hashable, Vector] = {}
        self._fold_at, self._check_at = FIRST_FOLDING_LEVEL, FIRST_SLICING_CHECK

    def forgo(self) -> None:
        """Merge nothing but endings from now on."""
        self.may_slice = self.may_fold = False
        self.begin()

    def end(self) -> None:
        """Note the shapes that this attempt has added, however it has ended."""
        self._kept += [shape.kept for shape in self._shapes[len(self._kept) :]]

    @property
    def is_used(self) -> bool:
        return bool(self.slicing or self._folds.directions)

    def _roles(self, shape: ProgramShape) -> Roles:
        sites = {slot: shape.holes[slot].site for slot in sorted(shape.kept)}
        cells = frozenset(slot for slot, site in sites.items() if site.is_item and not site.name.startswith(COUNT))
        indices = [slot for slot, site in sites.items() if slot not in cells and site.name in self.teacher.slots.pinned]
        return Roles(cells, indices, [slot for slot in sites if slot not in cells and slot not in indices])

    def targets(self, state: Vector, command: Command) -> Sequence[Vector]:
        """Return the state that stands for each of those that the command leads to."""
        if self._folds.directions:
            self._folds.extend(state)
            self._require_shifts_known()
        targets = command.targets(state)
        if self.slicing:
            self.slicing.note(state, command, targets)
        return list(map(self.standing_for, targets)) if command.has_endings or self.is_used else targets

    def standing_for(self, state: Vector) -> Vector:
        shape = self._shapes[state[-1]]
        if not shape.is_ending:
            return self.slicing.standing_for(state) if self.slicing else self._folds.standing_for(state)
        # The first ending with the same result stands for it, in whichever of its numbers that had tracers.
        totals = iter(slot_terms(shape.size))
        values = [next(totals) if value is None else value for value in state[:-1]]
        return self._endings.setdefault((shape.frame, *shape.numbers(values)), state)

    def dead_slots(self, reading: Reading) -> Collection[int]:
        """Return the slots of a state that no exploring has yet shown to be live, for an estimate of the states."""
        if not self.slicing:
            return ()
        if (shape := self._shapes.by_key.get(reading.key)) is None:
            return [slot for slot, hole in enumerate(reading.holes) if hole.site.is_item]
        return self.slicing.dead_cells((*reading.values, shape.number))

    def _require_shifts_known(self) -> None:
        if any(self._shapes[k].shifted != self._folds.shifted(self._shapes[k]) for k in self._folds.directions):
            self.may_slice = False
            raise Remerged

    def look_at_level(self, level: int, states: Sequence[Vector]) -> None:
        """Now and then, look for a fold among some states that are so many moves from the start."""
        if level >= self._fold_at and self.may_fold and not self.teacher.has_reads:
            self._fold_at = level * 3 // 2
            for state in states[:: 1 + len(states) // STATES_TRIED]:
                if self._shapes[state[-1]].kept and self._folds.seek(state):
                    self._require_shifts_known()

    def look_at_cells(self, explored: int) -> None:
        """Now and then, carry what is live back, and give slicing up if too few cells are dead."""
        if self.slicing and explored >= self._check_at:
            self._check_at = 2 * explored
            self.slicing.has_grown(lambda _: ())
            self.may_slice = self.slicing.pays()
            if not self.may_slice:
                raise Remerged

    def require_exact(self, totals: Totals) -> None:
        """Begin again unless exploring has borne the slicing out."""
        if self.slicing and self.slicing.has_grown(totals.read_by):
            raise Remerged
