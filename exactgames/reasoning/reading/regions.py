"""What a simulation's commands show of its result, in every game and not only in those that were explored.

Each shape gets a *region*: a range for each of its slots, and for the differences of those that are kept. The regions
grow until no move leads out of them (Cousot and Cousot, 1977). z3 shows that the commands leave out no state of a
region, or else finds one to run the program from. A draw of a number is not made, but may have any of its values.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import combinations, product
from typing import Any, NamedTuple, TypeAlias

from exactgames.errors import ExactGamesError
from exactgames.explore.programs.invocation import Invocation
from exactgames.explore.programs.rewriting.plan import Plan
from exactgames.explore.programs.shapes import ProgramShape
from exactgames.explore.programs.teaching import Teacher
from exactgames.explore.tracing.commands import Command, Vector
from exactgames.explore.tracing.guards import OTHERWISE, Threshold
from exactgames.explore.tracing.ranges import Known, Range, as_range, joined, known_of
from exactgames.explore.tracing.terms import Affine, Term, Terms, size_of, slot_terms, slots_in, value_of
from exactgames.explore.weights import FloatReader
from exactgames.expressions.trees import apply, name, number
from exactgames.reasoning.logic.deduction import Reasoner
from exactgames.reasoning.logic.domains import OutOfReach
from exactgames.reasoning.reading.commands import node_of
from exactgames.reasoning.reading.paths import Unfollowed
from exactgames.reasoning.reading.potentials import growth_of

MOST_VISITS = 600  # to shapes, in all
MOST_STEPS = 200_000  # of running the program
MOST_RUNS = 120  # new commands in one visit
GROWTHS_BEFORE_WIDENING = 3
MOST_RELATED = 8  # slots of one shape, for their differences to be bounded

Excluded: TypeAlias = list[tuple[Term, int]]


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
        allowed = Range(own.low + (own.low in excluded), own.high - (own.high in excluded))
        region = region.narrowed(Affine(form, 0), allowed)
    if any(own.low > own.high for own in region.values()):
        return
    *slots, drawn = slot_terms(source.size + 1)
    values = [own.low if (own := region.of(term)).low == own.high else term for term in slots]
    for target, given, note in command.updates:
        if note:
            raise Unfollowed("it sorts many dice")
        terms = [value_of(term, values) if size_of(term) else term for term in given]  # which may make it linear
        if not (span := target.span):
            yield Transition(source, region, target, terms)
            continue
        first, beyond = (terms[slot] for slot in span[:2]) if span[1:] else (0, None)
        within = region.narrowed(drawn - first, Range(0))
        within = within if beyond is None else within.narrowed(drawn - beyond, Range(high=-1))
        terms[span[-1]] = drawn
        yield Transition(source, within, target, terms, beyond is None)


def _leaves(shape: ProgramShape, region: Region) -> Iterator[tuple[Command | None, Region, Excluded]]:
    """Yield each leaf of the shape's tree that the region may come to, and each gap, with the part that does."""
    tree, own = shape.tree, slot_terms(shape.size)
    ranges = [region.of(own[slot]) for slot in tree.by_value]
    if math.prod(each.high - each.low + 1 for each in ranges) > MOST_RUNS:
        raise Unfollowed("it needs the very value of a number that has many")
    waiting: list[tuple[Any, Region, Excluded]] = []
    for values in product(*(range(math.ceil(each.low), math.floor(each.high) + 1) for each in ranges)):
        pinned = dict(zip(tree.by_value, values))
        part = Region(region | {own[slot].terms: Range(value, value) for slot, value in pinned.items()})
        waiting.append((tree.roots.get(tree.key([*map(pinned.get, range(shape.size))])), part, []))
    for node, part, excluded in waiting:
        if node is None or type(node) is Command:
            yield node, part, excluded
            continue
        term = Affine(node.form, 0)
        if type(node) is Threshold:
            answers = {True: Range(high=node.bound - 1), False: Range(low=node.bound)}
        else:
            answers = {case: Range(case, case) for case in node.branches if case is not OTHERWISE}
            waiting.append((node.branches.get(OTHERWISE), part, [*excluded, *((term, case) for case in answers)]))
        for answer, wanted in answers.items():
            if (within := part.of(term) & wanted).low <= within.high:
                waiting.append((node.branches.get(answer), part.narrowed(term, wanted), excluded))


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
        self._teacher, self._reasoner = teacher, Reasoner((), ())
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
        """Return the commands that the states in the shape's region may have, after running any that has none."""
        if shape is self._teacher.shapes.beyond:
            raise Unfollowed("it draws many numbers at once from a law with endlessly many values")
        for _ in range(MOST_RUNS):
            leaves = list(_leaves(shape, self.regions[shape]))
            gaps = (self._state_in(shape, region, facts) for leaf, region, facts in leaves if leaf is None)
            if (state := next(filter(None, gaps), None)) is None:
                return [leaf for leaf, _, _ in leaves if leaf]
            self._teacher.command_at(state)
        raise Unfollowed("it needs the very value of a number that has many")

    def _state_in(self, shape: ProgramShape, region: Region, excluded: Excluded) -> Vector | None:
        """Return a state of the region in which no term has the value that is excluded, or None if there is none."""
        names = [name(f"slot{slot}") for slot in range(shape.size)]
        facts = [apply("!=", node_of(term, names), value) for term, value in excluded] + [
            apply(relation, node_of(Affine(form, 0), names), number(end))
            for form, own in region.items()
            for relation, end in ((">=", own.low), ("<=", own.high))
            if abs(end) < math.inf and slots_in(Affine(form, 0)) <= shape.kept
        ]
        if self._reasoner.is_impossible(*facts):
            return None
        if (example := self._reasoner.example(facts)) is None:
            raise Unfollowed("no state was found where one may be")
        return *(int(example.get(own.value, 0)) for own in names), shape.number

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
