"""Folding away a shift that changes nothing, as when both players at deuce have won one more point.

A *ray* is the states u, u + d, u + 2d, and so on. Suppose that one command serves them all, with the same chances. Each
of its moves then takes the ray to another, or to a single state. If a finite set of rays is closed under those moves,
all the states of each ray play alike, and the first stands for the others.

The slots that a ray shifts no longer have their true values in a state. So a result can hold them only as totals.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import inf

from exactgames.explore.tracing.commands import Command, Shape, Vector
from exactgames.explore.tracing.terms import Affine, Amount, Term, value_of

MOST_RAYS = 500  # in one closed set
STATES_AHEAD = 40  # among which a state is sought that is a shift of the first
MOST_DIRECTIONS = 6  # that are tried from one state

Ray = tuple[Vector, Vector]  # a direction, and the state on its line at which the direction's first slot is about 0


def slope(term: Term | None, direction: Vector) -> Amount | None:
    """Return what each step in the direction adds to a term, or None unless that is always the same."""
    total: Amount = 0
    for atom, factor in term.terms if type(term) is Affine else ():
        if type(atom) is int:
            total += factor * direction[atom]
            continue
        left, right = slope(atom.left, direction), slope(atom.right, direction)
        if left is None or right != 0 or (left and (atom.sign == "*" or left % atom.right)):
            return None
        total += factor * (left // atom.right) if atom.sign == "//" else 0
    return total


def serves_ray(command: Command, state: Vector, direction: Vector) -> bool:
    """Return whether a command that serves the state does so after any number of steps in the direction."""
    for form, (low, high, excluded) in command.guard.items():
        if (rise := slope(term := Affine(form, 0), direction)) is None:
            return False
        if rise and (high if rise > 0 else -low) < inf:
            return False
        if rise and any((value - value_of(term, state)) * rise > 0 for value in excluded):
            return False
    return True


def on_its_line(state: Vector, direction: Vector) -> tuple[Ray, int]:
    """Return the line through a state, and how many steps along it the state is."""
    steps = next(value // step for value, step in zip(state, direction) if step)
    return (direction, tuple([value - steps * step for value, step in zip(state, direction)])), steps


def shifts_ahead(state: Vector, command_at: Callable[[Vector], Command], shapes: Sequence[Shape]) -> Iterator[Vector]:
    """Yield the differences to the nearest states of the same shape that play can come to."""
    met = [state]
    for here in islice(met, STATES_AHEAD):
        for target in command_at(here).targets(here):
            if not shapes[target[-1]].is_ending and target not in met:
                met.append(target)
                if target[-1] == state[-1]:
                    yield tuple([later - now for later, now in zip(target, state)])


class Folds:
    """The rays that have been shown to play alike. `command_at` gives the command for a single move."""

    def __init__(self, command_at: Callable[[Vector], Command], shapes: Sequence[Shape]) -> None:
        self._command_at, self._shapes = command_at, shapes
        self._first: dict[Ray, int] = {}  # the step at which each begins
        self.directions: defaultdict[int, list[Vector]] = defaultdict(list)  # by the number of the shape

    def standing_for(self, state: Vector) -> Vector:
        for direction in self.directions.get(state[-1], ()):
            ray, steps = on_its_line(state, direction)
            if (extra := steps - self._first.get(ray, steps)) > 0:
                return self.standing_for(tuple([value - extra * step for value, step in zip(state, direction)]))
        return state

    def extend(self, state: Vector) -> None:
        """Try the directions that have served other states of this shape."""
        for direction in self.directions.get(state[-1], ()):
            self._prove(state, direction)

    def seek(self, state: Vector) -> bool:
        """Try to find a ray from this state, and return whether there is a new one."""
        count = len(self._first)
        for direction in islice(shifts_ahead(state, self._command_at, self._shapes), MOST_DIRECTIONS):
            if self._prove(state, direction):
                break
        return len(self._first) > count

    def _prove(self, first: Vector, along: Vector) -> bool:
        supposed: dict[Ray, int] = {}
        waiting = [(first, along)]
        for state, direction in waiting:
            ray, steps = on_its_line(state, direction)
            if steps >= min(supposed.get(ray, inf), self._first.get(ray, inf)):
                continue
            command = self._command_at(state)
            chances = (term for shares in command.shares for share in shares for term in share)
            is_alike = serves_ray(command, state, direction) and all(slope(term, direction) == 0 for term in chances)
            if not is_alike or len(waiting) > MOST_RAYS or not self._may_fold(state[-1], direction):
                return False
            supposed[ray] = steps
            for target, vector in zip(command.targets(state), command.vectors or ()):
                onward = tuple([slope(term, direction) for term in vector])
                if not self._shapes[target[-1]].is_ending and any(step != 0 for step in onward):
                    if None in onward:
                        return False
                    waiting.append((target, onward))
        self._first |= supposed
        for direction, base in supposed:
            if direction not in self.directions[base[-1]]:
                self.directions[base[-1]].append(direction)
        return True

    def _may_fold(self, shape: int, direction: Vector) -> bool:
        """Return False if folding along this direction could undo another fold, and so go on for ever."""
        return all(a * b >= 0 for known in self.directions.get(shape, ()) for a, b in zip(known, direction))

    def shifted(self, shape: Shape) -> frozenset[int]:
        return frozenset(k for along in self.directions.get(shape.number, ()) for k, step in enumerate(along) if step)
