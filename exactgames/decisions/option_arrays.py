"""The options of a large game with choices, as arrays."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from exactgames.decisions.arena import Option
from exactgames.linalg.deferred import Deferred
from exactgames.linalg.row_arrays import RowArrays
from exactgames.linalg.rows import Row
from exactgames.runtime.garbage import rarely_collected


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

    def __len__(self) -> int:
        return len(self.moves)

    def _options(self, kind: int, targets: Sequence[int]) -> list[Option]:
        return [
            tuple.__new__(Option, (action, Row(targets[part], weights, divisor), rewards))
            for action, part, weights, divisor, rewards in self._parts[kind]
        ]

    def item(self, place: int) -> list[Option]:
        return self._options(self.moves.kinds[place], self.moves.item(place).targets)

    def items(self) -> list[Sequence[Option]]:
        moves = self.moves
        targets = tuple(np.arange(len(moves)).astype(object)[moves.targets].tolist())
        with rarely_collected():
            ends = zip(moves.kinds.tolist(), pairwise(moves.starts.tolist()))
            return [self._options(kind, targets[first:end]) for kind, (first, end) in ends]
