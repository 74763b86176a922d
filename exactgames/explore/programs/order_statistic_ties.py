"""Putting back what the states of a program leave out of its sorted hands.

How many places have shown the latest face decides the chances of the next place, and the program cannot see it. So runs
that differ only in that are merged, and each move records the places that it has read. The true chain has a state for
each number of ties as well. Its moves are those of the merged state, each weighed anew.
"""

from collections.abc import Sequence
from functools import cache

from gmpy2 import mpq

from exactgames.chain.data import NO_MOVES
from exactgames.explore.programs.stand_ins.hands import Read, Reads, TiedFaces, next_place
from exactgames.explore.programs.state_table import Moves, Transfer
from exactgames.linalg.rows import row_in_proportion
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import enforce


def _followed(read: Read, ties: int) -> tuple[mpq, int]:
    """The chance of these faces after so many ties, and the ties at the end."""
    chance, run = mpq(1), TiedFaces(read.run.face, ties)
    for done, face in enumerate(read.faces):
        runs, weights, total = next_place(read.weights, read.unread - done, run)
        run, weight = next(option for option in zip(runs, weights) if option[0].face == face)
        chance *= mpq(weight, total)
    return chance, run.ties


def with_ties(moves: Sequence[Moves], is_symbolic: bool) -> tuple[list[Moves], list[int]]:
    """The true moves, and the merged state that each true one belongs to."""
    followed = cache(_followed)
    states: list[tuple[int, tuple[int, ...]]] = [(0, ())]
    numbers, found = {states[0]: 0}, []

    def after(reads: Reads, ties: tuple[int, ...]) -> tuple[mpq, tuple[int, ...]]:
        factor, later = mpq(1), list(ties)
        for slot, read in enumerate(reads.of_slots):
            if read:
                chance, later[slot] = followed(read, ties[slot])
                factor *= chance / followed(read, read.run.ties)[0]
        return factor, tuple(count if slot is None else later[slot] for slot, count in reads.onward)

    for place, ties in states:
        row, transfers, all_reads = moves[place]
        shares: dict[tuple[int, Transfer], Scalar] = {}
        for k, (target, weight) in enumerate(row.moves()):
            factor, later = after(all_reads[k], ties) if all_reads else (1, ())
            if (number := numbers.setdefault((target, later), len(states))) == len(states):
                states.append((target, later))
            shares[number, transfers[k]] = shares.get((number, transfers[k]), 0) + weight * factor
        enforce("states", len(states), "The sorted hands of this game have too many states")
        targets = tuple(number for number, _ in shares)
        new = row_in_proportion(targets, list(shares.values()), is_symbolic) if shares else NO_MOVES
        found.append(Moves(new, [transfer for _, transfer in shares]))
    return found, [place for place, _ in states]
