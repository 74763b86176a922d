"""The moves of a large simulation, as arrays. States of one *kind* have the same weights and transfers."""

from collections.abc import Mapping, Sequence

import numpy as np

from exactgames.chain.data import NO_MOVES
from exactgames.explore.programs.rewards import Amounts, Payments, Transfers
from exactgames.explore.programs.state_table import Moves, Transfer
from exactgames.explore.programs.totals import Totals
from exactgames.explore.tracing.levels import Levels, equal_runs
from exactgames.explore.tracing.terms import Affine
from exactgames.linalg.deferred import Deferred
from exactgames.linalg.row_arrays import ByKind, RowArrays
from exactgames.linalg.rows import Row


class MoveArrays(Deferred[Moves]):
    """Unlike listed moves, these are not merged where two lead to one state."""

    def __init__(self, levels: Levels, totals: Totals) -> None:
        self.rows: RowArrays = levels.rows()
        self._transfers: list[Sequence[Transfer]] = [()]
        self._shapes = [0]  # of each kind
        self._onward: list[list[int]] = [[]]  # where its moves lead: to a shape or, as ~i, to the ending i
        if totals.are_any or any(command.shares for command in levels.used):
            self._find_kinds(levels, totals)
        else:
            self._transfers += [[()] * len(command.updates) for command in levels.used]

    def _find_kinds(self, levels: Levels, totals: Totals) -> None:
        """Part the states of each command by what else their chances, their transfers and their results depend on."""
        rows, states, laws = self.rows, levels.states, [self.rows.laws[0]]
        by_command = equal_runs([rows.kinds], np.arange(len(rows)))[-len(levels.used) :]
        for command, members in zip(levels.used, by_command):
            assert command.vectors is not None
            ends = [k for k, update in enumerate(command.updates) if update.shape.is_ending]
            columns = [states.column(slot, members) for slot in totals.read_by(command) | command.slots_of_chances]
            columns += [rows.targets[rows.starts[members] + k] for k in ends if Affine in map(type, command.vectors[k])]
            for group in equal_runs(columns, members) if columns else [members]:
                rows.kinds[group], sample = len(laws), int(group[0])
                row = command.row_at(states.item(sample))
                laws.append((tuple(row.weights), row.divisor))
                targets = rows.targets[rows.starts[sample] : rows.starts[sample + 1]].tolist()
                self._transfers.append(totals.transfers(command, states.item(sample)))
                self._shapes.append(command.shape.number)
                self._onward.append(
                    [~i if u.shape.is_ending else u.shape.number for i, u in zip(targets, command.updates)]
                )
        rows.laws = laws

    def __len__(self) -> int:
        return len(self.rows)

    def item(self, place: int) -> Moves:
        return Moves(self.rows[place], self._transfers[self.rows.kinds[place]])

    def payments_by_shape(self, numbers: Mapping[int, Sequence[Affine]]) -> list[Payments]:
        """Return the payments, if all the states of each shape can be taken for one. Otherwise raise `Ambiguous`."""
        places = {~end: k for k, end in enumerate(numbers)}
        for vertex in (*self._shapes, *(vertex for onward in self._onward for vertex in onward)):
            places.setdefault(vertex, len(places))
        targets: list[list[int]] = [[] for _ in places]
        transfers: list[list[Transfer]] = [[] for _ in places]
        parts = []  # where the moves of each kind are among those of its shape
        for shape, onward, own in zip(self._shapes, self._onward, self._transfers):
            first = len(targets[place := places[shape]])
            parts.append((place, slice(first, first + len(onward))))
            targets[place] += map(places.__getitem__, onward)
            transfers[place] += own
        moves = [Moves(Row(onward, (), 1) if onward else NO_MOVES, own) for onward, own in zip(targets, transfers)]
        ends, found = list(numbers), []
        for endings, amounts in Transfers(moves).payments(dict(enumerate(numbers.values()))):
            table: list[Sequence[Amounts | None] | None] = [
                amounts[place][part] or None if place in amounts else None for place, part in parts
            ]
            found.append(Payments(frozenset(ends[k] for k in endings), ByKind(self.rows.kinds, table)))
        return found
