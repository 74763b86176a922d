"""The chain that exploring has found: its moves with their transfers, its results, and its states' names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from exactgames.chain.data import NO_MOVES, stuck
from exactgames.explore.programs.shapes import LabelPart, label_of
from exactgames.explore.programs.stand_ins.hands import NO_READS
from exactgames.explore.programs.state_table import Moves
from exactgames.explore.programs.templates import Template
from exactgames.explore.programs.totals import Totals
from exactgames.explore.tracing.commands import Command, Vector
from exactgames.linalg.deferred import Deferred
from exactgames.linalg.rows import Row
from exactgames.numbers.convert import sums_by_key


class Labels(Deferred[str]):
    """The line and the variables of each state. `parts` has those of each shape, with a slot for each that varies."""

    def __init__(self, parts: Sequence[Sequence[LabelPart]], states: Sequence[Vector]) -> None:
        self._parts, self._states = parts, states

    def __len__(self) -> int:
        return len(self._states)

    def item(self, place: int) -> str:
        return label_of(self._parts[(state := self._states[place])[-1]], state)


@dataclass(frozen=True)
class Found:
    """State 0 is the start. The states `beyond` were not explored, for this `reason`, and seem to stay put."""

    moves: Sequence[Moves]
    results: Mapping[int, Template]  # by ending
    labels: Sequence[str]
    is_symbolic: bool
    beyond: frozenset[int] = frozenset()
    reason: str = ""
    is_cut: bool = False  # and else only the rarest values of its draws were left out
    rare: frozenset[int] = frozenset()  # of the states beyond, those that such values lead to

    @property
    def rows(self) -> Sequence[Row]:
        return getattr(self.moves, "rows", None) or [moves.row for moves in self.moves]

    def cut(self, count: int) -> "Found":
        """With only so many states explored. They are numbered as they were met, so all that is left can be reached."""
        moves = list(self.moves[:count])
        later = range(len(moves), 1 + max(max(each.row.targets, default=0) for each in moves))
        moves += [Moves(NO_MOVES, ()) if i in self.results else Moves(stuck(i), [()]) for i in later]
        results = {end: result for end, result in self.results.items() if end < len(moves)}
        beyond = frozenset([*(i for i in self.beyond if i < count), *(i for i in later if i not in results)])
        return replace(self, moves=moves, results=results, labels=(), beyond=beyond, is_cut=True)


class Node(NamedTuple):
    """The command of a state, and the state that each of its moves leads to. An ending has neither."""

    command: Command | None
    targets: Sequence[int]


_NO_MOVES = Moves(NO_MOVES, ())


def moves_of(node: Node, state: Vector, totals: Totals, has_reads: bool) -> Moves:
    """Return the moves of a state, where those that do the same are merged."""
    command, targets = node
    if command is None:
        return _NO_MOVES
    transfers, row = totals.transfers(command, state), command.row_at(state).leading_to(targets)
    reads = [update.note or NO_READS for update in command.updates] if has_reads else ()
    if len(set(targets)) < len(targets):
        weights = sums_by_key(zip(zip(targets, transfers, reads or [NO_READS] * len(targets)), row.weights))
        targets, transfers, reads = zip(*weights)  # type: ignore[assignment]
        row = Row(targets, tuple(weights.values()), row.divisor)
    return Moves(row, transfers, reads if reads and {*reads} != {NO_READS} else ())  # type: ignore[arg-type]
