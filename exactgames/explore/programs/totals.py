"""Which slots are totals, and what each move does to them.

A slot that is never read matters only if it reaches a result. It is then a *total*, and must be a linear function of
the totals before it. All the others are forgotten.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import Any, NoReturn

from exactgames.explore.programs.shapes import ProgramShape
from exactgames.explore.programs.slots import Slots, Widened
from exactgames.explore.programs.state_table import Transfer
from exactgames.explore.tracing.commands import Command, Vector
from exactgames.explore.tracing.reals import LARGEST_FLOAT
from exactgames.explore.tracing.terms import Affine, Term, as_affine, bare_slot, slot_terms, slots_in, value_of


class Unfoldable(Widened):
    """A result needs the true value of a slot that is shifted, and which cannot be a total."""


def _wanted_terms(command: Command, place: int, wanted: Sequence[int]) -> list[Term]:
    """Return the terms for the totals that one of the command's moves leads to."""
    target, terms, _ = command.updates[place]
    if not target.is_ending:
        return [terms[slot] for slot in wanted]
    assert command.vectors is not None
    return [term for term, kept in zip(terms, command.vectors[place]) if kept is None]


class Totals:
    """The totals of the states that use these commands. It sees to it that any slot which cannot be one is kept.

    Unless `are_allowed`, that is every slot which reaches a result.
    """

    def __init__(self, slots: Slots, commands: Collection[Command], are_allowed: bool) -> None:
        self._slots = slots
        self._arrivals: defaultdict[ProgramShape, list[tuple[Any, Sequence[Term]]]] = defaultdict(list)
        results: set[tuple[ProgramShape, Term]] = set()
        for command in commands:
            for place, (target, terms, _) in enumerate(command.updates):
                if target.is_ending:
                    results.update((command.shape, term) for term in _wanted_terms(command, place, ()))  # type: ignore[misc]
                elif terms:
                    self._arrivals[target].append((command.shape, terms))
        updates = list(self._leading_to(results))
        self._summed = self._sums(updates)
        needs = [(source, slots_in(term) - source.known) for source, term in results]
        needs = [need for need in needs if need[1] and not (are_allowed and self._is_summed(*need))]
        for source, term in [*results, *((source, term) for source, term, _ in updates)]:
            needs += [(source, factor) for factor in self._not_linear(source, term)]
        if needs:
            self._need_all(needs)
        found: defaultdict[ProgramShape, set[int]] = defaultdict(set)
        for _, _, (shape, slot) in updates:
            found[shape].add(slot)
        self.wanted = defaultdict(list, {shape: sorted(wanted) for shape, wanted in found.items()})
        self._first_equal = self._equalities()
        self.are_any = bool(results)
        self._transfers: dict[Command, list[Transfer]] = {}

    def need(self, shape: ProgramShape, slots: Collection[int]) -> NoReturn:
        self._need_all([(shape, slots)])

    def _need_all(self, needs: Sequence[tuple[ProgramShape, Collection[int]]]) -> NoReturn:
        if any(shape.shifted.intersection(slots) for shape, slots in needs):
            raise Unfoldable
        self._slots.need_all((shape.holes, dict.fromkeys(slots, math.inf)) for shape, slots in needs)

    def _leading_to(
        self, results: Collection[tuple[ProgramShape, Term]]
    ) -> Iterator[tuple[ProgramShape, Term, tuple[ProgramShape, int]]]:
        """Yield each term that goes into a slot which reaches a result, with the shape that it is of, and that slot."""
        waiting = [(source, slot) for source, term in results for slot in slots_in(term) - source.known]
        met = set()
        for wanted in waiting:
            if wanted not in met:
                met.add(wanted)
                for source, term in {(source, terms[wanted[1]]) for source, terms in self._arrivals[wanted[0]]}:
                    yield source, term, wanted
                    waiting += [(source, slot) for slot in slots_in(term) - source.known]

    @staticmethod
    def _sums(updates: Sequence[tuple[ProgramShape, Term, tuple[ProgramShape, int]]]) -> set[int]:
        """Return the keys of the sites that have been added to. The others were only set, and are quicker to keep."""
        onward: defaultdict[int, set[int]] = defaultdict(set)
        waiting: list[int] = []
        for source, term, (target, slot) in updates:
            key, unknown = target.holes[slot].site.key, slots_in(term) - source.known
            for other in unknown:
                onward[source.holes[other].site.key].add(key)
            if (unknown and bare_slot(term) is None) or target.holes[slot].marks.above is not None:
                waiting.append(key)
        summed: set[int] = set()
        for key in waiting:
            if key not in summed:
                summed.add(key)
                waiting += onward[key]
        return summed

    def _equalities(self) -> dict[ProgramShape, list[Term]]:
        """Return a term for each slot, by shape: that of the first total which always equals it, or else its own.

        A count is often in two places, as when it is passed to a function. Totals are taken to be equal until some
        move tells them apart.
        """
        first: dict[ProgramShape, list[Term]] = {}
        for shape, wanted in self.wanted.items():
            if len(wanted) > 1:
                own = slot_terms(shape.size)
                first[shape] = [own[wanted[0]] if slot in wanted else term for slot, term in enumerate(own)]
        onward = defaultdict(set)
        for shape in first:
            for source, _ in self._arrivals[shape]:
                onward[source].add(shape)
        waiting = set(first)
        while waiting:
            shape = waiting.pop()
            ways = [(first.get(source) or slot_terms(source.size), terms) for source, terms in self._arrivals[shape]]
            classes: dict[object, Term] = {}
            for slot, before, term in zip(count(), first[shape], slot_terms(shape.size)):
                if slot in self.wanted[shape]:
                    kind = before, *(value_of(terms[slot], values) for values, terms in ways)
                    if classes.setdefault(kind, term) != before:
                        first[shape] = [*first[shape][:slot], classes[kind], *first[shape][slot + 1 :]]
                        waiting |= onward[shape]
        return first

    def _is_summed(self, shape: ProgramShape, slots: Collection[int]) -> bool:
        holes = [shape.holes[slot] for slot in slots]
        return any(site.key in self._summed or marks.doubts for _, site, marks in holes)

    def _not_linear(self, source: ProgramShape, term: Term) -> Iterator[set[int]]:
        """Yield slots to keep, so that the term is linear in the rest. Of two factors, keep the less like a count."""
        for atom, _ in term.terms if type(term) is Affine else ():
            if type(atom) is not int:
                left, right = (slots_in(side) - source.known for side in (atom.left, atom.right))
                if left and (right or atom.sign != "*"):
                    yield min(filter(None, [left, right]), key=lambda side: self._rank(source, side))
                yield from self._not_linear(source, atom.left)
                yield from self._not_linear(source, atom.right)

    def _rank(self, shape: ProgramShape, slots: Collection[int]) -> tuple[bool, bool]:
        return self._is_summed(shape, slots), any(self._slots.is_counted(shape.holes[slot].site) for slot in slots)

    def transfers(self, command: Command, state: Vector) -> list[Transfer]:
        """Return the transfer of each move from a state."""
        if (known := self._transfers.get(command)) is not None:
            return known
        if not self.are_any:
            return self._transfers.setdefault(command, [()] * len(command.updates))
        source: Any = command.shape
        values: list[Any] = list(state)
        for slot, term in zip(self.wanted[source], slot_terms(source.size)):
            values[slot] = term
        if source in self._first_equal:
            values = [value_of(term, values) for term in self._first_equal[source]]
        transfers = [tuple([as_affine(value_of(term, values)) for term in terms]) for terms in self._terms(command)]
        if not self.read_by(command):
            self._transfers[command] = transfers
        elif any(update.shape.reals for update in command.updates):
            self._require_room(source, transfers)
        return transfers

    def _terms(self, command: Command) -> list[list[Term]]:
        return [_wanted_terms(command, k, self.wanted[update.shape]) for k, update in enumerate(command.updates)]

    def read_by(self, command: Command) -> frozenset[int]:
        """Return the kept slots that the command's transfers depend on."""
        return command.shape.known & {k for terms in self._terms(command) for term in terms for k in slots_in(term)}

    def _require_room(self, source: ProgramShape, transfers: Sequence[Transfer]) -> None:
        """A kept number that is added to a float was small in the run that showed it, but may not be here."""
        if any(abs(form.constant) >= LARGEST_FLOAT for transfer in transfers for form in transfer):
            self._slots.give_up_tracing()
