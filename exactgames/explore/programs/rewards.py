"""From transfers to rewards.

An ending's number is a linear function of its totals. Going back along a move turns that into a function of the
totals before the move, plus a constant, which is the move's reward. If every state gets just one function, whichever
way play goes on, then the rewards along any path add up to the number. Where they differ by the ending, as in
``turns if won else 0``, the endings are taken in classes.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, TypeAlias

from exactgames.explore.programs.state_table import Moves, Transfer
from exactgames.explore.tracing.terms import Affine, Amount, Terms, combined

Functions: TypeAlias = tuple[Terms, ...]  # one for each number that is wanted
Amounts: TypeAlias = tuple[Amount, ...]


class Payments(NamedTuple):
    """For the games that come to these endings: beside each move, what it adds to each number."""

    endings: frozenset[int]
    amounts: Mapping[int, Sequence[Amounts | None]]  # None for a move that cannot lead to them


class Ambiguous(Exception):
    """What a total adds to the result depends on what happens later. The arguments are a state, and slots in it."""


def _back(functions: Functions, transfer: Transfer) -> tuple[Functions, Amounts]:
    earlier, amounts = [], []
    for function in functions:
        terms: Terms = ()
        for slot, factor in function:
            terms = combined(terms, transfer[slot].terms, factor)
        earlier.append(terms)
        amounts.append(sum(factor * transfer[slot].constant for slot, factor in function))
    return tuple(earlier), tuple(amounts)


class Transfers:
    def __init__(self, moves: Sequence[Moves]) -> None:
        self.moves = moves

    @cached_property
    def _arrivals(self) -> list[list[tuple[int, int]]]:
        arrivals: list[list[tuple[int, int]]] = [[] for _ in self.moves]
        for i, (row, _, _) in enumerate(self.moves):
            for place, j in enumerate(row.targets):
                arrivals[j].append((i, place))
        return arrivals

    def _payments(self, numbers: Mapping[int, Sequence[Affine]]) -> Payments:
        width = max(map(len, numbers.values()))
        padded = {end: [*forms, *[Affine((), 0)] * (width - len(forms))] for end, forms in numbers.items()}
        functions = {end: tuple(form.terms for form in forms) for end, forms in padded.items()}
        amounts: dict[int, list[Amounts | None]] = {}
        known: dict[tuple[Functions, Transfer], tuple[Functions, Amounts]] = {}
        waiting = list(numbers)
        for j in waiting:
            for i, place in self._arrivals[j]:
                transfers = self.moves[i].transfers
                if (found := known.get(asked := (functions[j], transfers[place]))) is None:
                    found = known[asked] = _back(*asked)
                earlier, paid = found
                if i not in functions:
                    functions[i], amounts[i] = earlier, [None] * len(transfers)
                    waiting.append(i)
                elif functions[i] != earlier:
                    differences = [combined(one, other, -1) for one, other in zip(functions[i], earlier)]
                    raise Ambiguous(i, [slot for terms in differences for slot, _ in terms])
                if j in padded:
                    paid = tuple(amount + form.constant for amount, form in zip(paid, padded[j]))
                amounts[i][place] = paid
        return Payments(frozenset(numbers), amounts)

    def payments(self, numbers: Mapping[int, Sequence[Affine]]) -> list[Payments]:
        """In as few classes as are quickly found. `numbers` has those of each ending, as functions of its totals."""
        if by_shape := getattr(self.moves, "payments_by_shape", None):  # a large chain has few shapes
            with suppress(Ambiguous):
                return by_shape(numbers)
        try:
            return [self._payments(numbers)]
        except Ambiguous:
            if len(numbers) == 1:
                raise
        classes: dict[object, dict[int, Sequence[Affine]]] = defaultdict(dict)
        for end, forms in numbers.items():
            classes[tuple(form.terms for form in forms)][end] = forms
        parts = list(classes.values())
        if len(parts) == 1:
            pairs = list(numbers.items())
            parts = [dict(pairs[: len(pairs) // 2]), dict(pairs[len(pairs) // 2 :])]
        return [found for part in parts for found in self.payments(part)]


def own_holes(count: int) -> list[Affine]:
    return [Affine(((slot, 1),), 0) for slot in range(count)]
