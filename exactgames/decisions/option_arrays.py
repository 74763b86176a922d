"""The options of a large game with choices, as arrays."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from exactgames.decisions.arena import Option
from exactgames.linalg.arrays import Places, runs, starts_of
from exactgames.linalg.deferred import Deferred
from exactgames.linalg.row_arrays import RowArrays, numbered
from exactgames.linalg.rows import Row


class OptionArrays(Deferred[Sequence[Option]]):
    """State i has the options ``by_kind[moves.kinds[i]]``, but with the targets of its row in `moves`, in turn."""

    def __init__(self, moves: RowArrays, by_kind: Sequence[Sequence[Option]]) -> None:
        self.moves, self.by_kind = moves, by_kind
        self._parts = [
            [
                (action, slice(*ends), row.weights, row.divisor, rewards)
                for (action, row, rewards), ends in zip(
                    own, pairwise(accumulate([0, *(len(o.row.weights) for o in own)]))
                )
            ]
            for own in by_kind
        ]

    @staticmethod
    def of(options: Sequence[Sequence[Option]]) -> "OptionArrays":
        """Return the same options but for their actions, which are None."""
        if isinstance(options, OptionArrays):
            return options
        laws = (tuple([(tuple(row.weights), row.divisor, rewards) for _, row, rewards in own]) for own in options)
        kinds, table = numbered(laws, len(options))
        by_kind = [[Option(None, Row((), weights, divisor), paid) for weights, divisor, paid in own] for own in table]
        starts = starts_of(np.array([sum(len(weights) for weights, _, _ in own) for own in table])[kinds])
        targets = np.fromiter(chain.from_iterable([o.row.targets for own in options for o in own]), starts.dtype)
        return OptionArrays(RowArrays(starts, targets, kinds, ()), by_kind)

    def one_by_one(self) -> tuple[Places, RowArrays, list[Option]]:
        """Return how many options each state has, a row for each option, and an option for each kind of those rows."""
        sizes, samples = np.array(list(map(len, self.by_kind))), list(chain.from_iterable(self.by_kind))
        counts = sizes[self.moves.kinds]
        kinds = runs(starts_of(sizes)[self.moves.kinds], counts)
        starts = starts_of(np.array([len(option.row.weights) for option in samples])[kinds])
        laws = [(tuple(option.row.weights), option.row.divisor) for option in samples]
        return counts, RowArrays(starts, self.moves.targets, kinds, laws), samples

    def alike(self) -> list[Sequence[Option]]:
        """Return for each state options that are its own in all but their targets."""
        return list(map(self.by_kind.__getitem__, self.moves.kinds.tolist()))

    def __len__(self) -> int:
        return len(self.moves)

    def _options(self, kind: int, targets: Sequence[int]) -> list[Option]:
        return [
            tuple.__new__(Option, (action, Row(targets[part], weights, divisor), rewards))
            for action, part, weights, divisor, rewards in self._parts[kind]
        ]

    def item(self, place: int) -> list[Option]:
        moves = self.moves
        first, end = moves.starts[place : place + 2].tolist()
        return self._options(moves.kinds[place], tuple(moves.targets[first:end].tolist()))

    def items(self) -> list[Sequence[Option]]:
        moves = self.moves
        targets = tuple(np.arange(len(moves)).astype(object)[moves.targets].tolist())
        ends = zip(moves.kinds.tolist(), pairwise(moves.starts.tolist()))
        return [self._options(kind, targets[first:end]) for kind, (first, end) in ends]
