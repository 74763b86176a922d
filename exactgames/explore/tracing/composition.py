"""Solving a stretch of play away, so that one command leads from before it to wherever it comes out."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count

from exactgames.chain.data import NO_MOVES
from exactgames.errors import RulesError
from exactgames.explore.tracing.commands import Command, Shape, Update, Vector
from exactgames.explore.tracing.guards import Guard, Tree
from exactgames.explore.tracing.terms import Affine, bare_slot, value_of
from exactgames.linalg.components import components_from, members_of
from exactgames.linalg.rows import Row, row_in_proportion
from exactgames.linalg.rows import Vector as Column
from exactgames.linalg.solver import Solver
from exactgames.numbers.convert import divide, is_rational
from exactgames.numbers.types import Scalar

MOST_IN_A_STRETCH = 20_000  # ways
STATES_FOR_A_MOVE = 3  # that a stretch must save for each move that it adds


def exits(rows: Sequence[Row], is_symbolic: bool, what: str) -> dict[int, Scalar]:
    """Return the chance of coming from state 0 to each state without moves, by the expected visits to the others."""
    inner = [part for part in components_from(rows, [0]) if rows[members_of(part)[0]].targets]
    for members in map(set, map(members_of, inner)):
        if all(members.issuperset(rows[i].targets) for i in members):
            raise RulesError(f"{what} may never finish.")
    solver = Solver(rows, inner, "auto", is_symbolic)
    start: list[Scalar] = [int(i == 0) for i in range(len(rows))]
    flow = solver.solve_transposed(Column(start))
    return {
        end: divide(sum(weight * flow.values[i] for i, weight in solver.columns[end].moves()), flow.denominator)
        for end, row in enumerate(rows)
        if not row.targets
    }


class Stretch:
    """The moves from one state, followed for as long as `goes_on` says. Each is an update of that first state's slots.

    `goes_on` gets an update, and the fewest moves that make it.
    """

    def __init__(
        self,
        first: Command,
        state: Vector,
        command_at: Callable[[Vector], Command],
        goes_on: Callable[[Update, int], bool],
    ) -> None:
        self._first, self._state, self._guard = first, state, Guard(first.guard)
        self.updates: list[Update] = []
        self.passed: list[Command] = []
        self._places: dict[Update, int] = {}
        self._rows = [self._row(first, first.updates)]
        depth = deeper_from = 0
        for place, update in enumerate(self.updates):
            if place >= deeper_from:
                depth, deeper_from = depth + 1, len(self.updates)
            if not goes_on(update, depth):
                self._rows.append(NO_MOVES)
                continue
            command = command_at(tuple([value_of(term, state) for term in update.vector(first.shape)]))  # type: ignore[arg-type]
            self.passed.append(command)
            self._guard.include(command.guard, update.terms)
            self._rows.append(self._row(command, [onward.after(update) for onward in command.updates]))

    def _row(self, command: Command, updates: Sequence[Update]) -> Row:
        places = self._places
        for update in updates:
            if update not in places:
                self.updates.append(update)
                places[update] = len(self.updates)
        return command.row.leading_to([places[update] for update in updates])

    @property
    def ways_out(self) -> int:
        return len(self.updates) - len(self.passed)

    def command(self) -> Command:
        """Return the command that takes the whole stretch as one move."""
        is_symbolic = not all(is_rational(weight) for row in self._rows for weight in row.weights)
        chances = exits(self._rows, is_symbolic, "A pass")
        row = row_in_proportion(tuple(range(len(chances))), list(chances.values()), is_symbolic)
        return Command(self._first.shape, self._state, self._guard, row, [self.updates[end - 1] for end in chances])


class _TooLong(Exception):
    """A stretch has too many ways to be worth solving, or chances that depend on the state."""


class _Untraced(Exception):
    """A stretch has come to a command that was found for one state alone, and so would serve no other either."""


def _require_traced(command: Command) -> Command:
    if command.shares:
        raise _TooLong
    if len(command.by_value) > len(command.shape.tree.by_value):
        raise _Untraced
    return command


class Composer:
    """Commands that go on until some slot changes. The draws of a pass are then merged once, and not in each state.

    `command_at` gives the command for a single move.
    """

    def __init__(self, command_at: Callable[[Vector], Command], shapes: Sequence[Shape]) -> None:
        self._command_at, self._shapes = command_at, shapes
        self._trees: dict[Shape, Tree[Command] | None] = {}  # None where single moves are better

    def tree_of(self, shape: Shape) -> Tree[Command]:
        if shape not in self._trees:
            self._trees[shape] = Tree() if shape.kept.difference(shape.tree.by_value) else None
        return self._trees[shape] or shape.tree

    def command_at(self, state: Vector) -> Command:
        shape = self._shapes[state[-1]]
        if (tree := self.tree_of(shape)) is shape.tree:
            return self._command_at(state)
        if (command := tree.find(state)) is None:
            first = self._command_at(state)
            try:
                command = self._composed(first, state)
            except _Untraced:
                return first
            if command is None:
                self._trees[shape] = None
                return first
            tree.add(state, command.guard, command)
        elif not command.is_checked and shape.differ(state, command.values):
            with suppress(_Untraced):
                self._composed(self._command_at(state), state)  # for the checks that its single moves make
            command.is_checked = True
        return command

    def _composed(self, first: Command, state: Vector) -> Command | None:
        """Return None if that would give many moves for the states that it saves."""
        traced = first.shape.kept - first.by_value
        depths, met = {first.shape: 0}, count()

        def goes_on(update: Update, depth: int) -> bool:
            if next(met) > MOST_IN_A_STRETCH:
                raise _TooLong
            shape, terms, note = update
            if shape.is_ending or note or depths.setdefault(shape, depth) != depth:
                return False
            carried = {bare_slot(term) for slot in shape.kept if type(term := terms[slot]) is Affine}
            return bool(traced) and carried >= traced and None not in carried

        def command_at(onward: Vector) -> Command:
            return _require_traced(self._command_at(onward))

        try:
            stretch = Stretch(_require_traced(first), state, command_at, goes_on)
            if not stretch.passed:
                return first
            if stretch.ways_out <= max(2 * len(first.updates), len(stretch.passed) // STATES_FOR_A_MOVE):
                command = stretch.command()
                command.vectors = [update.vector(first.shape) for update in command.updates]
                return command
        except _TooLong:
            self._trees.update(dict.fromkeys(depths))
        return None
