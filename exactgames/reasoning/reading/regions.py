"""What a simulation's commands show of its result, in every game and not only in those that were explored.

Each shape gets a *region*: a range for each of its slots, and for the differences of those that are kept. The regions
grow until no move leads out of them (Cousot and Cousot, 1977). z3 shows that the commands leave out no state of a
region, or else finds one to run the program from. A draw of a number is not made, but may have any of its values.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import combinations
from typing import NamedTuple

from exactgames.errors import ExactGamesError
from exactgames.explore.programs.invocation import Invocation
from exactgames.explore.programs.rewriting.plan import Plan
from exactgames.explore.programs.shapes import ProgramShape
from exactgames.explore.programs.teaching import Teacher
from exactgames.explore.tracing.commands import Command
from exactgames.explore.tracing.ranges import Known, Range, as_range, joined, known_of
from exactgames.explore.tracing.terms import Affine, Term, Terms, slot_terms, slots_in, value_of
from exactgames.explore.weights import FloatReader
from exactgames.expressions.trees import TRUE, apply, name, number
from exactgames.reasoning.logic.deduction import Reasoner
from exactgames.reasoning.logic.domains import OutOfReach
from exactgames.reasoning.reading.commands import CommandReader, node_of
from exactgames.reasoning.reading.paths import Paths, Unfollowed
from exactgames.reasoning.reading.potentials import growth_of

MOST_VISITS = 600  # to shapes, in all
MOST_STEPS = 200_000  # of running the program
GROWTHS_BEFORE_WIDENING = 3
MOST_RELATED = 8  # slots of one shape, for their differences to be bounded
MOST_VALUES = 24  # of one slot, for each of which the program is run


class Region(dict[Terms, Range]):
    """The states of a shape in which each of some sums of atoms lies in a range."""

    def of(self, term: Term) -> Range:
        """Return a range that holds all the values of a term."""
        if type(term) is not Affine:
            return as_range(term)
        slots = {slot: self.get(((slot, 1),), Range()) for slot in slots_in(term)}
        found: Range = as_range(value_of(term, slots))  # type: ignore[arg-type]
        for sign in 1, -1:
            found &= self.get((term * sign).terms, Range()) * sign + term.constant  # type: ignore[union-attr]
        return found

    def narrowed(self, term: Term, wanted: Range) -> "Region":
        """Return the part in which a term lies in a range."""
        if type(term) is not Affine:
            return self
        form, wanted = Affine(term.terms, 0), wanted - term.constant
        region = Region(self | {form.terms: self.of(form) & wanted})
        for atom, factor in form.terms if form.terms[1:] or form.terms[0][1] != 1 else ():
            own = Affine(((atom, 1),), 0)
            region[own.terms] = self.of(own) & (wanted - self.of(form - own * factor)) / factor
        return region


class Transition(NamedTuple):
    """A move from a region. The slot after the last holds any value that it draws, whose law `is_endless` or not."""

    source: ProgramShape
    region: Region
    target: ProgramShape
    terms: list[Term]
    is_endless: bool = False


def _transitions(command: Command, region: Region) -> Iterator[Transition]:
    source: ProgramShape = command.shape  # type: ignore[assignment]
    for form, (low, high, excluded) in [*command.guard.items()] * 2:  # each may narrow those before it
        own = region.of(Affine(form, 0)) & Range(low, high)
        region = region.narrowed(
            Affine(form, 0), Range(own.low + (own.low in excluded), own.high - (own.high in excluded))
        )
    drawn = slot_terms(source.size + 1)[-1]
    for target, (*terms,), note in command.updates:
        if note:
            raise Unfollowed("it sorts many dice")
        if not (span := target.span):
            yield Transition(source, region, target, terms)
            continue
        first, beyond = (terms[slot] for slot in span[:2]) if span[1:] else (0, None)
        within = region.narrowed(drawn - first, Range(0))
        within = within if beyond is None else within.narrowed(drawn - beyond, Range(high=-1))
        terms[span[-1]] = drawn
        yield Transition(source, within, target, terms, beyond is None)


def _forms(shape: ProgramShape) -> list[Term]:
    own = slot_terms(shape.size)
    related = combinations(sorted(shape.kept), 2) if len(shape.kept) <= MOST_RELATED else ()
    return [*own, *(own[one] - own[other] for one, other in related)]


def _widened(old: Range, new: Range) -> Range:
    """An end that has moved goes on to 0 or to infinity, so that it cannot move for ever."""
    low = new.low if new.low == old.low else 0 if new.low >= 0 else -math.inf
    return Range(low, new.high if new.high == old.high else 0 if new.high <= 0 else math.inf)


class Regions:
    """The regions of a program that is installed, and the `moves` from each. Making them may raise `Unfollowed`."""

    def __init__(self, teacher: Teacher) -> None:
        teacher.always_traces = True
        self._teacher, self._reader = teacher, CommandReader(teacher.command_at, MOST_VALUES)
        self._reasoner = Reasoner((), ())
        self.regions, self.moves = {teacher.shapes.start: Region()}, dict[ProgramShape, list[Transition]]()
        waiting, growths = dict.fromkeys(self.regions), Counter[tuple[ProgramShape, Terms]]()
        for _ in range(MOST_VISITS):
            if not waiting:
                return
            if teacher.runner.steps > MOST_STEPS:
                break
            del waiting[shape := min(waiting, key=lambda shape: shape.number)]
            self.moves[shape] = [x for own in self._commands(shape) for x in _transitions(own, self.regions[shape])]
            for target, more in self._arrivals(self.moves[shape]).items():
                if target not in self.regions:
                    self.regions[target], waiting[target] = more, None
                for form, old in (region := self.regions[target]).items():
                    if (new := old | more[form]) != old:
                        growths[target, form] += 1
                        region[form] = _widened(old, new) if growths[target, form] > GROWTHS_BEFORE_WIDENING else new
                        waiting[target] = None
        raise Unfollowed("its states have too many shapes")

    @staticmethod
    def _arrivals(moves: list[Transition]) -> dict[ProgramShape, Region]:
        found: dict[ProgramShape, Region] = {}
        for _, region, target, terms, _ in (move for move in moves if not move.target.is_ending):
            new = {form.terms: region.of(value_of(form, terms)) for form in _forms(target)}  # type: ignore[union-attr]
            found[target] = Region({form: own | found.get(target, new)[form] for form, own in new.items()})
        return found

    def _commands(self, shape: ProgramShape) -> list[Command]:
        """Return all the commands that the states in the shape's region have."""
        if shape is self._teacher.shapes.beyond:
            raise Unfollowed("it draws many numbers at once from a law with endlessly many values")
        region, slots = self.regions[shape], range(shape.size)
        ranges = [region.of(term) for term in slot_terms(shape.size)]
        values = [number(ranges[k].low) if ranges[k].low == ranges[k].high else name(f"slot{k}") for k in slots]
        facts = [
            apply(relation, node_of(Affine(form, 0), values), number(end))
            for form, own in region.items()
            for relation, end in ((">=", own.low), ("<=", own.high))
            if abs(end) < math.inf and slots_in(Affine(form, 0)) <= shape.kept
        ]

        def command(paths: Paths) -> Command:
            known = values.copy()
            for slot in (k for k in shape.tree.by_value if ranges[k].high - ranges[k].low < MOST_VALUES):
                options = range(math.ceil(ranges[slot].low), math.floor(ranges[slot].high) + 1)
                known[slot] = number(next((x for x in options if paths.decide(apply("==", values[slot], x))), 0))
            return self._reader.command(paths, shape, known)

        while True:
            taught, paths = self._reader.taught, Paths(self._reasoner, TRUE, ())
            ways = paths.every_way(partial(command, paths), facts)
            if not all(self._reasoner.is_impossible(*need.facts) for need in paths.needs):
                raise Unfollowed("some of its states cannot be run")
            if taught == self._reader.taught:
                return [*{way.result: None for way in ways}]

    def known(self) -> Known:
        """Return what is known of the result."""
        moves = [move for own in self.moves.values() for move in own]
        scale = self._teacher.runner.late.largest_scale
        growth = growth_of(moves, scale) if scale else None
        results = [
            target.result.holding([Range(own.low, own.high, growth) for own in map(region.of, terms)])
            for _, region, target, terms, _ in moves
            if target.result
        ]
        return reduce(joined, map(known_of, results)) if results else None


def known_of_result(call: Invocation, select: Callable[[object], object] | None) -> Known:
    """Return what is known of a simulation's result, or of the part that `select` takes, in all its games."""
    for is_vague in True, False:  # whether uniform draws may be anything, which keeps their sums out of the shapes
        with call.search(Plan(True, by_passes=True), FloatReader(), is_guarded=False) as search:
            runner = search.runner
            runner.select, runner.late.is_vague, runner.patience = select, is_vague, MOST_STEPS
            runner.take_all_for_slots(endless_draws=True)
            with suppress(Unfollowed, OutOfReach, ExactGamesError, OverflowError):
                return search.settled(lambda teacher: Regions(teacher).known())
            if not runner.late.has_been_vague:
                break
    return None
