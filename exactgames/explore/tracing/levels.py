"""Exploring a whole level of states at a time, with numpy. Each command is applied to all the states that it serves."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from exactgames.explore.tracing.commands import Command, Shape, Vector
from exactgames.explore.tracing.guards import OTHERWISE, Switch, Threshold, Tree
from exactgames.explore.tracing.state_arrays import Columns, Index, StateArrays
from exactgames.explore.tracing.terms import Affine, Term, greatest_size
from exactgames.linalg.arrays import WORD_BITS, Places, runs, starts_of
from exactgames.linalg.row_arrays import RowArrays
from exactgames.linalg.rows import Unsuited

VALUES_AT_ONCE = 100_000  # of the states whose targets get their numbers together
FEW_STATES = 6  # with one command are quicker one by one


class Commands(Protocol):
    """What finds the commands. It may raise anything, which ends the exploring."""

    @property
    def shapes(self) -> Sequence[Shape]: ...

    def tree_of(self, shape: Any) -> Tree[Command]: ...

    def move_at(self, state: Vector) -> Command:
        """Return the command for a state, after which the state's tree leads there."""


def equal_runs(columns: Sequence[Places], places: Places) -> list[Places]:
    """Return the places in groups that agree in each column. The columns have one entry for each place."""
    order = np.lexsort(columns)
    changes = np.flatnonzero(np.any([np.diff(column[order]) for column in columns], axis=0)) + 1
    ordered = places[order]
    return [ordered[first:end] for first, end in pairwise([0, *changes.tolist(), len(places)])]


class Levels:
    """A breadth-first walk over the states. It raises `Unsuited` if their numbers may not fit in machine words."""

    def __init__(self, starts: Sequence[Vector], commands: Commands) -> None:
        self._commands = commands
        self.states = StateArrays(commands.shapes)
        self.level = self.explored = 0
        self.used: dict[Command, int] = {}  # each with its number, from 1 on
        self._groups: list[tuple[int, Places, list[Places]]] = []  # a command, its states, and each move's targets
        self._few: list[tuple[int, int]] = []  # each state that was taken on its own, with its command
        self._few_targets: list[tuple[list[int], Places]] = []  # places among the moves of those, with their targets
        self._few_moves = 0
        # The targets that have yet to get numbers: vectors with their counts, and where those numbers are to go.
        self._arriving: defaultdict[Index, list[tuple[Vector, int]]] = defaultdict(list)
        self._waiting: defaultdict[Index, list[tuple[list[Places], int]]] = defaultdict(list)
        self._arriving_alone: defaultdict[Index, dict[int, Vector]] = defaultdict(dict)
        self._safe: dict[Hashable, int] = {}  # the greatest size of a slot at which each is known not to overflow
        for start in starts:
            self.states.index_of(start).numbers([(start, 1)])
        self._has_one_start = len(starts) == 1

    def explore(self, look: Callable[[Vector], None]) -> None:
        """Explore to the end. `look` gets some of the greatest states of each level, before that is explored."""
        while frontier := self.states.take_new():
            explored, waiting = len(self.states), 0
            for index, first, columns in frontier:
                step = max(1, VALUES_AT_ONCE // max(1, len(columns)))
                for done in () if index.shape.is_ending else range(0, columns.shape[1], step):
                    part = columns[:, done : done + step]
                    look(index.vector(part, np.abs(part).max(axis=0, initial=0).argmax()))
                    self._expand(index, first + done, part)
                    if (waiting := waiting + part.size) >= VALUES_AT_ONCE:
                        self._number_the_targets()
                        waiting = 0
            self._number_the_targets()
            self.level, self.explored = self.level + 1, explored

    def _require_room(self, owner: Hashable, terms: Callable[[], Iterator[Term | None]], index: Index) -> None:
        if index.greatest > self._safe.get(owner, -1):
            sizes = [size := 2 * index.greatest] * index.shape.size
            if any(term is not None and greatest_size(term, sizes) >> WORD_BITS for term in terms()):
                raise Unsuited
            self._safe[owner] = size

    def _expand(self, index: Index, first: int, columns: Columns) -> None:
        for command, places in self._served(index, columns):
            if command is None:
                for place in places.tolist():
                    self._expand_one(first + place, index.vector(columns, place))
                continue
            if not command.is_checked:
                for place in places[[0, -1]].tolist():
                    self._commands.move_at(index.vector(columns, place))
            self._require_room(command, lambda: (term for vector in command.vectors or () for term in vector), index)  # noqa: B023
            targets: list[Any] = [None] * len(command.updates)
            for move, vector in enumerate(command.compiled()(index.by_slot(columns.take(places, axis=1)))):
                self._arriving[target := self.states.index_of(vector)].append((vector, len(places)))
                self._waiting[target].append((targets, move))
            self._groups.append((self.used.setdefault(command, len(self.used) + 1), first + places, targets))

    def _expand_one(self, number: int, state: Vector) -> None:
        command = self._commands.move_at(state)
        self._few.append((number, self.used.setdefault(command, len(self.used) + 1)))
        for vector in command.targets(state):
            self._arriving_alone[self.states.index_of(vector)][self._few_moves] = vector
            self._few_moves += 1

    def _served(self, index: Index, columns: Columns) -> Iterator[tuple[Command | None, Places]]:
        """Yield each command with the places of the states that it serves, and None with states to take one by one."""
        values, root = index.by_slot(columns), object()
        waiting: list[tuple[Any, Places]] = [(root, np.arange(columns.shape[1]))]
        while waiting:
            node, places = waiting.pop()
            if len(places) <= FEW_STATES:
                yield None, places
            elif node is None or (type(node) is Command and node.vectors is None):
                self._commands.move_at(index.vector(columns, places[0]))
                waiting.append((root, places))
            elif node is root:
                tree = self._commands.tree_of(index.shape)
                groups = equal_runs([values[k][places] for k in tree.by_value], places) if tree.by_value else [places]
                waiting += [(tree.roots.get(tree.key(index.vector(columns, group[0]))), group) for group in groups]
            elif type(node) is Command:
                yield node, places
            else:
                waiting += self._branches(node, index, values, places)

    def _branches(
        self, test: Threshold | Switch, index: Index, values: Sequence[Any], places: Places
    ) -> Iterator[tuple[Any, Places]]:
        self._require_room(test, lambda: iter([Affine(test.form, getattr(test, "bound", 0))]), index)
        sums, branches = test.read(_Taken(values, places)), test.branches
        if isinstance(test, Threshold):
            is_below = sums < test.bound
            yield branches.get(True), places[is_below]
            yield branches.get(False), places[~is_below]
            return
        if branches.get(OTHERWISE) is not None:
            has_own = np.isin(sums, [case for case in branches if case is not OTHERWISE and not abs(case) >> WORD_BITS])  # type: ignore[arg-type]
            yield branches[OTHERWISE], places[~has_own]
            sums, places = sums[has_own], places[has_own]
        for group in equal_runs([sums], np.arange(len(places))) if len(places) else ():
            yield branches.get(int(sums[group[0]])), places[group]

    def _number_the_targets(self) -> None:
        for index, vectors in self._arriving_alone.items():
            self._arriving[index].append((tuple(zip(*vectors.values())), len(vectors)))
        for index, arriving in self._arriving.items():
            numbers, first = index.numbers(arriving), 0
            for (targets, move), (_, count) in zip(self._waiting[index], arriving):
                targets[move], first = numbers[first : first + count], first + count
            if index in self._arriving_alone:
                self._few_targets.append((list(self._arriving_alone[index]), numbers[first:]))
        for targets_of in self._arriving, self._waiting, self._arriving_alone:
            targets_of.clear()

    def rows(self) -> RowArrays:
        """Return the rows of all the states. The kind of each is the number of its command, or 0 for an ending."""
        laws = [((), 1), *((tuple(command.row.weights), command.row.divisor) for command in self.used)]
        kinds, few = np.zeros(len(self.states), np.int32), np.array(self._few, np.int64).reshape(-1, 2)
        kinds[few[:, 0]] = few[:, 1]
        for kind, states, _ in self._groups:
            kinds[states] = kind
        counts = np.array([len(weights) for weights, _ in laws], np.int32)[kinds]
        starts = starts_of(counts)
        targets = np.empty(starts[-1], starts.dtype)
        while self._groups:
            _, states, moves = self._groups.pop()
            firsts = starts[states].astype(np.intp)
            for move, numbers in enumerate(moves):
                targets[move:][firsts] = numbers
        places = runs(starts[few[:, 0]], counts[few[:, 0]])
        for moves_taken, numbers in self._few_targets:
            targets[places[moves_taken]] = numbers
        return RowArrays(starts, targets, kinds, laws, self._has_one_start)  # type: ignore[arg-type]


class _Taken(Sequence[Any]):
    """Some of the entries of each column, which are taken out only for the slots that are read."""

    def __init__(self, columns: Sequence[Any], places: Places) -> None:
        self._columns, self._places = columns, places

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, slot: Any) -> Any:
        return self._columns[slot].take(self._places)
