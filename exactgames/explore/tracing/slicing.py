"""Forgetting the cells of a table that can no longer reach the answer.

Whether a cell will be read again depends on where play is: a loop reads row t, and never an earlier one. A *location*
is a shape with the values of the slots that serve as indices. A cell is *live* at a location if a command that is used
there reads it, or carries it to where it is live. States that agree but for dead cells are merged.

Nothing is live at first. Each merged state is explored from a real one that it stands for, so no command is ever sought
for a state that play cannot reach. If exploring shows more to be live, it is done again. Once it does not, all that a
merged state stands for satisfy one guard, and move to states that are merged alike. So the merging is exact.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from exactgames.explore.tracing.commands import Command, Shape, Vector
from exactgames.explore.tracing.terms import Affine, slots_in

LEAST_SHARE = 10  # one state in so many must have a dead cell, for slicing to be worth its cost


class Roles(NamedTuple):
    """The kept slots of a shape: those that may be forgotten, those that locate a state, and the others."""

    cells: frozenset[int]
    indices: Sequence[int]
    others: Sequence[int]


class Slicing:
    """What is known to be live. `roles_of` says which slots of a shape are cells, and which are indices."""

    def __init__(self, shapes: Sequence[Shape], roles_of: Callable[..., Roles]) -> None:
        self._shapes, self._roles_of = shapes, roles_of
        self._roles: dict[int, Roles] = {}
        self._live: defaultdict[Hashable, frozenset[int]] = defaultdict(frozenset)
        self.begin()

    def begin(self) -> None:
        """Forget the states, but not what is live."""
        self._first: dict[tuple[object, ...], Vector] = {}
        self._moves: dict[tuple[Hashable, Command], set[tuple[int, Hashable]]] = {}  # each with the next location
        self._has_grown = False

    def _location(self, state: Vector) -> tuple[int, ...]:
        if (roles := self._roles.get(state[-1])) is None:
            roles = self._roles[state[-1]] = self._roles_of(self._shapes[state[-1]])
        return state[-1], *map(state.__getitem__, roles.indices)

    def standing_for(self, state: Vector) -> Vector:
        """Return the first state that differs from this one in dead cells alone."""
        location = self._location(state)
        if not (roles := self._roles[state[-1]]).cells:
            return state
        live = self._live[location]
        key = location, live, *map(state.__getitem__, roles.others), *map(state.__getitem__, sorted(live))
        return self._first.setdefault(key, state)

    def dead_cells(self, state: Vector) -> frozenset[int]:
        location = self._location(state)
        return self._roles[state[-1]].cells - self._live.get(location, frozenset())

    def note(self, state: Vector, command: Command, targets: Iterable[Vector]) -> None:
        """Note that a state has been explored."""
        location = self._location(state)
        if (moves := self._moves.get((location, command))) is None:
            moves = self._moves[location, command] = set()
            in_guard = {slot for form in command.guard for slot in slots_in(Affine(form, 0))}
            self._make_live(location, in_guard | command.slots_of_chances)
        moves.update(enumerate(map(self._location, targets)))

    def _make_live(self, location: Hashable, slots: Collection[int]) -> bool:
        cells = self._roles[location[0]].cells.intersection(slots)  # type: ignore[index]
        if is_new := not cells <= self._live[location]:
            self._live[location] |= cells
            self._has_grown = True
        return is_new

    def has_grown(self, read_by_totals: Callable[[Command], Collection[int]]) -> bool:
        """Carry what is live back along the moves. Return whether that, or exploring, has made more cells live."""
        arrivals = defaultdict(list)
        for (location, command), moves in self._moves.items():
            self._make_live(location, read_by_totals(command))
            assert command.vectors is not None
            for place, target in moves:
                arrivals[target].append((location, command.vectors[place]))
        waiting = dict.fromkeys(arrivals)
        while waiting:
            target, _ = waiting.popitem()
            shape, cells = self._shapes[target[0]], self._roles[target[0]].cells  # type: ignore[index]
            needed = range(shape.size) if shape.is_ending else (shape.kept - cells) | self._live[target]
            for location, terms in arrivals[target]:
                if self._make_live(location, {slot for k in needed for slot in slots_in(terms[k])}):  # type: ignore[arg-type]
                    waiting[location] = None
        return self._has_grown

    def pays(self) -> bool:
        """Return whether enough of the locations that were explored have a dead cell."""
        locations = {location for location, _ in self._moves}
        sliced = sum(len(self._live[at]) < len(self._roles[at[0]].cells) for at in locations)  # type: ignore[index]
        return LEAST_SHARE * sliced > len(locations)
