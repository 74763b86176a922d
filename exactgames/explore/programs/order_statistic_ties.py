"""Putting back what the states of a program leave out of its sorted hands.

How many places have shown the latest face decides the chances of the next place, and the program cannot see it. So runs
that differ only in that are merged, and each move records the places that it has read. The true chain has a state for
each number of ties as well. Its moves are those of the merged state, each weighed anew.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from operator import add, mul

from gmpy2 import mpq

from exactgames.explore.programs.rewards import Payments, Transfers
from exactgames.explore.programs.stand_ins.hands import NO_READS, Read, TiedFaces, next_place
from exactgames.explore.programs.state_table import Moves
from exactgames.explore.tracing.terms import Affine
from exactgames.linalg.rows import row_in_proportion
from exactgames.numbers.convert import over_one_denominator
from exactgames.runtime.limits import exceeded, limit

# A true state is one number, whose digits in this base are its merged state and then the ties of each pool.
BASE = 2**32


def _followed(read: Read, ties: int) -> tuple[mpq, int]:
    """The chance of these faces after so many ties, and the ties at the end."""
    chance, run = mpq(1), TiedFaces(read.run.face, ties)
    for done, face in enumerate(read.faces):
        runs, weights, total = next_place(read.weights, read.unread - done, run)
        run, weight = next(option for option in zip(runs, weights) if option[0].face == face)
        chance *= mpq(weight, total)
    return chance, run.ties if run.face < len(read.weights) - 1 else 1  # after the last face, ties decide nothing


class _Numbers(dict[int, int]):
    """Numbers the states as they are met."""

    def __init__(self, start: int) -> None:
        self[start], self.states = 0, [start]

    def __missing__(self, state: int) -> int:
        self[state] = number = len(self.states)
        self.states.append(state)
        return number


class TiedMoves(list[Moves]):
    """The true moves. Those of state i are in the same order as those of the merged state `places[i]`."""

    def __init__(self, merged: Sequence[Moves], is_symbolic: bool) -> None:
        self._merged, self.places = merged, list[int]()
        followed, numbers, most_states = cache(_followed), _Numbers(0), limit("states")

        @cache
        def fresh(place: int) -> list[int]:
            """Return the state that each move leads to, but for the ties of the pools that were held before it."""
            row, _, reads = merged[place]
            return [
                target + sum(ties * BASE**digit for digit, (_, ties) in enumerate(own.onward, 1))
                for target, own in zip(row.targets, reads or [NO_READS] * len(row.targets))
            ]

        @cache
        def kinds(place: int, slot: int) -> tuple[list[Read | None], list[tuple[int, int]]]:
            """Return the ways in which one pool is read, and for each move its way and the worth of its ties after."""
            ways: dict[Read | None, int] = {}
            uses = [
                (
                    ways.setdefault(own.of_slots[slot] if own.of_slots else None, len(ways)),
                    sum(BASE**digit for digit, (old, _) in enumerate(own.onward, 1) if old == slot),
                )
                for own in merged[place].reads
            ]
            return [*ways], uses

        @cache
        def of_pool(place: int, slot: int, ties: int) -> tuple[list[int], list[int]]:
            """Return what each move's weight is multiplied by, and what is added to its target, for one pool."""
            reads, uses = kinds(place, slot)
            ends = [followed(read, ties) if read else (mpq(1), ties) for read in reads]
            factors = [chance / followed(x, x.run.ties)[0] if x else chance for x, (chance, _) in zip(reads, ends)]
            whole = list(map(int, over_one_denominator(factors)[0]))
            return [whole[kind] for kind, _ in uses], [ends[kind][1] * digit for kind, digit in uses]

        for state in numbers.states:
            rest, place = divmod(state, BASE)
            row, transfers, reads = merged[place]
            weights, targets, slot = row.weights, fresh(place), 0
            while rest and reads:
                rest, ties = divmod(rest, BASE)
                factors, amounts = of_pool(place, slot, ties)
                weights, targets, slot = map(mul, weights, factors), map(add, targets, amounts), slot + 1  # type: ignore[assignment]
            if row.targets:
                row = row_in_proportion(tuple(map(numbers.__getitem__, targets)), list(weights), is_symbolic)
            if len(numbers) > most_states:
                raise exceeded("states", "The sorted hands of this game have too many states")
            self.append(Moves(row, transfers))
            self.places.append(place)

    def payments_by_shape(self, numbers: Mapping[int, Sequence[Affine]]) -> list[Payments]:
        """Return the payments, which are those of the merged states. An ending holds no pool, so it is not split."""
        ends = {self.places[end]: end for end in numbers}
        assert len(ends) == len(numbers)
        return [
            Payments(
                frozenset(map(ends.__getitem__, endings)),
                {i: amounts[place] for i, place in enumerate(self.places) if place in amounts},
            )
            for endings, amounts in Transfers(self._merged).payments(
                {place: numbers[end] for place, end in ends.items()}
            )
        ]
