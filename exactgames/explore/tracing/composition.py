"""Solving a stretch of play away, so that one command leads from before it to wherever it comes out."""

from collections.abc import Callable, Sequence

from exactgames.chain.data import NO_MOVES
from exactgames.errors import RulesError
from exactgames.explore.tracing.commands import Command, Update, Vector
from exactgames.explore.tracing.guards import Guard
from exactgames.explore.tracing.terms import value_of
from exactgames.linalg.components import components_from, members_of
from exactgames.linalg.rows import Row, row_in_proportion
from exactgames.linalg.rows import Vector as Column
from exactgames.linalg.solver import Solver
from exactgames.numbers.convert import divide, is_rational
from exactgames.numbers.types import Scalar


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
    """The moves from one state, followed for as long as `goes_on` says. Each is an update of that first state's slots."""

    def __init__(
        self, first: Command, state: Vector, command_at: Callable[[Vector], Command], goes_on: Callable[[Update], bool]
    ) -> None:
        self._first, self._state, self._guard = first, state, Guard(first.guard)
        self.updates: list[Update] = []
        self.passed: list[Command] = []
        self._places: dict[Update, int] = {}
        self._rows = [self._row(first, first.updates)]
        for update in self.updates:
            if not goes_on(update):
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
