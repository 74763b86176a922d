"""A Markov decision process as arrays, and the ways to make it smaller before it is solved."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import mul
from typing import TypeAlias

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from exactgames.analysis.structure import reached_in_order
from exactgames.decisions.arena import Option
from exactgames.decisions.option_arrays import OptionArrays
from exactgames.linalg.arrays import WORD_BITS, Places, Weights, Wholes, bit_length, compact, product, runs, starts_of
from exactgames.linalg.reachability import forced_to
from exactgames.linalg.row_arrays import RowArrays
from exactgames.numbers.convert import over_one_denominator

Mask: TypeAlias = NDArray[np.bool_]

FEW_MOVES = 1000  # are searched in Python before scipy has set up
LEAST_SAVING = 1 / 16  # of the states that are left, for which another round of shortcuts is tried


def mask(size: int, places: Collection[int]) -> Mask:
    is_among = np.zeros(size, bool)
    is_among[np.fromiter(places, np.int64, len(places))] = True
    return is_among


def _reached(sources: Places, targets: Places, is_root: Mask) -> Mask:
    """Return the states that some path of these moves leads to from a root."""
    size = len(is_root)
    if len(sources) > FEW_MOVES:
        from scipy.sparse import csr_matrix

        from exactgames.linalg.component_arrays import is_reached

        return is_reached(csr_matrix((np.ones(len(sources)), (sources, targets)), (size, size)), is_root)
    onward: list[list[int]] = [[] for _ in range(size)]
    for i, j in zip(sources.tolist(), targets.tolist()):
        onward[i].append(j)
    return mask(size, reached_in_order(is_root.nonzero()[0].tolist(), onward.__getitem__))


def _shortcuts(
    sources: Places, firsts: Places, targets: Places, earned: Wholes, may_pass: Mask
) -> tuple[Places, Wholes]:
    """Return where each move leads and what it earns, if it goes on past every state whose moves are all alike.

    The moves of state i are those from ``firsts[i]`` on. Each jump doubles the way, and keeps the values.
    """
    size, passed = len(firsts), 0
    own = np.arange(size)
    while True:
        if bit_length(earned) + size.bit_length() >= WORD_BITS:
            earned = earned.astype(object)
        onward, gain, is_passed = targets[firsts], earned[firsts], may_pass.copy()
        is_passed[sources[(targets != onward[sources]) | (earned != gain[sources])]] = False
        is_passed &= onward != own
        before, passed = passed, int(np.count_nonzero(is_passed))
        if passed - before <= (size - before) * LEAST_SAVING:
            return targets, earned
        onward, gain = np.where(is_passed, onward, own), gain * is_passed
        for _ in range(size.bit_length()):  # a circle of such states never settles
            if not is_passed[onward].any():
                break
            onward, gain = onward[onward], gain + gain[onward]
        targets, earned = onward[targets], earned + gain[targets]


@dataclass(frozen=True)
class Process:
    """State i has the next ``counts[i]`` of the `rows` as its options, and is an ending if it has none.

    The income of an option is the weighted sum of its rewards, times the `denominator`.
    """

    counts: Places
    rows: RowArrays
    incomes: Wholes
    denominator: int

    @staticmethod
    def of(
        options: Sequence[Sequence[Option]], is_goal: Mask, is_barred: Mask, is_wanted: Mask
    ) -> tuple["Process", Places]:
        """Return a smaller process with the same values until a goal, and the former number of each of its states.

        Goals and barred states end it. The wanted states are kept. Every state must have an option.
        """
        counts, rows, samples = OptionArrays.of(options).one_by_one()
        size, lengths = len(counts), np.diff(rows.starts)
        means = [mpq(sum(map(mul, row.weights, rewards or ())), row.divisor) for _, row, rewards in samples]
        paid, denominator = over_one_denominator(means)
        firsts = starts_of(counts)
        ends = rows.starts[firsts]
        sources, goes_on = np.repeat(np.arange(size), np.diff(ends)), ~(is_goal | is_barred)
        merged = np.where(
            is_goal, is_goal.argmax(), np.where(is_barred, (is_barred & ~is_goal).argmax(), np.arange(size))
        )
        earned = np.repeat(rows.by_row(paid), lengths)
        targets, earned = _shortcuts(sources, ends[:-1], merged[rows.targets], earned, goes_on)
        is_kept = is_wanted.copy()
        is_kept[targets[goes_on[sources]]] = True
        kept = is_kept.nonzero()[0]
        counts = counts[kept] * goes_on[kept]
        taken = runs(firsts[kept], counts)
        moves = runs(rows.starts[taken], lengths[taken])
        targets = (is_kept.cumsum() - 1).astype(rows.targets.dtype)[targets[moves]]
        rows = RowArrays(starts_of(lengths[taken]), targets, rows.kinds[taken], rows.laws)
        weights = rows.weights()
        return Process(counts, rows, weights.row_sums(product(weights.weights, earned[moves])), int(denominator)), kept

    @cached_property
    def owners(self) -> Places:
        """The state of each option."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def weights(self) -> Weights:
        return self.rows.weights(len(self.counts))

    def _moves(self, is_allowed: Mask | None) -> tuple[Places, Places]:
        """Return the source and the target of each move of the options that are allowed, or of all."""
        options = self.weights.owners
        moves = slice(None) if is_allowed is None else is_allowed[options]
        return self.owners[options[moves]], self.rows.targets[moves]

    def staying(self, is_inside: Mask) -> Mask:
        """Return which options belong to these states, and lead to no other."""
        stays = is_inside[self.owners]
        stays[self.weights.owners[~is_inside[self.rows.targets]]] = False
        return stays

    def may_reach(self, is_goal: Mask, is_allowed: Mask | None = None) -> Mask:
        """Return the states from which some of the allowed options may lead to the goal."""
        return _reached(*self._moves(is_allowed)[::-1], is_goal) if is_goal.any() else is_goal

    def must_risk(self, is_goal: Mask) -> Mask:
        """Return the states from which play has some chance of the goal, whichever options are chosen."""
        targets = self.rows.targets.tolist()
        options = [targets[first:end] for first, end in pairwise(self.rows.starts.tolist())]
        offered = [options[first:end] for first, end in pairwise(starts_of(self.counts).tolist())]
        return mask(len(offered), forced_to(offered, is_goal.nonzero()[0].tolist()))

    def part(self, is_allowed: Mask, is_wanted: Mask, is_prize: Mask) -> tuple["Process", Places]:
        """Return the process on the states that the allowed options reach from the wanted ones, and their numbers.

        One ending, which comes last, stands for all the states without such an option. A move to a prize earns 1.
        """
        is_member = np.zeros(len(self.counts), bool)
        is_member[self.owners[is_allowed]] = True
        is_member &= _reached(*self._moves(is_allowed), is_wanted)
        members, taken = is_member.nonzero()[0], (is_allowed & is_member[self.owners]).nonzero()[0]
        rows, incomes = self.rows.picked(taken), self.incomes
        rows.targets = np.where(is_member, is_member.cumsum() - 1, len(members)).astype(rows.targets.dtype)[
            rows.targets
        ]
        if is_prize.any():
            incomes = self.weights.row_sums(self.weights.weights * is_prize[self.rows.targets])
        counts = np.append(np.bincount(self.owners[taken], minlength=len(is_member))[members], 0)
        return Process(counts, rows, compact(incomes[taken]), self.denominator), members

    def options(self) -> list[list[Option]]:
        """Return the options of each state. Every move of an option earns its mean."""
        options = [
            Option(None, row, (mpq(income, row.divisor * self.denominator),) * len(row.targets) if income else None)
            for row, income in zip(self.rows.items(), self.incomes.tolist())
        ]
        return [options[first:end] for first, end in pairwise(starts_of(self.counts).tolist())]
