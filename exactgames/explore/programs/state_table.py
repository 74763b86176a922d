"""The moves of a simulation's chain, as they are kept with its law."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from exactgames.explore.programs.stand_ins.hands import Reads
from exactgames.explore.tracing.terms import Affine
from exactgames.linalg.rows import Row

Transfer: TypeAlias = tuple[Affine, ...]  # each total of the next state, from those of this one


class Moves(NamedTuple):
    """A target appears twice only if its transfers differ, or its reads. Most moves have none of those."""

    row: Row
    transfers: Sequence[Transfer]
    reads: Sequence[Reads] = ()
