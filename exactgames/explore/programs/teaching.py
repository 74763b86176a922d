"""Finding the command for a state, by running the program from there with tracers in its slots."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from exactgames.chain.data import stuck
from exactgames.errors import LimitError
from exactgames.explore.programs.draws import Costly
from exactgames.explore.programs.observed_state import Departure, Sighting, Visit
from exactgames.explore.programs.runs import Runner
from exactgames.explore.programs.shapes import BEYOND, STUCK, ProgramShape, Shapes
from exactgames.explore.programs.slots import NO_MARKS, Hole
from exactgames.explore.programs.stand_ins.hands import NO_READS
from exactgames.explore.programs.ways import Listing, Way, Ways, no_ways
from exactgames.explore.replay.trail import Abandon, Crowded, Refused, TooMany
from exactgames.explore.tracing.commands import Command, Share, Update, Vector
from exactgames.explore.tracing.composition import Composer, Stretch
from exactgames.explore.tracing.guards import Guard, Tree
from exactgames.explore.tracing.opaque import Learnt
from exactgames.explore.tracing.terms import Affine, Term, are_constant, bare_slot, slot_terms, slots_in, value_of
from exactgames.explore.tracing.trace import Trace
from exactgames.explore.tracing.tracers import TRACED, plain, specimens, traced
from exactgames.explore.tracing.transparency import may_misread_tracers
from exactgames.linalg.rows import Row, row_in_proportion
from exactgames.numbers.convert import divide, is_rational, sums_by_key
from exactgames.runtime.limits import how_to_raise, limit

FIRST_CREDIT = 150  # traced runs
CREDIT_FOR_PATIENCE = 1 / 20  # of one, for each run that is not traced
TESTS_FOR_A_RUN = 10  # of a guard, which take as long to record as a run does
CHOICES_FOR_WRITING = 4  # are replayed in the time that it takes to write in the slots
TERMS_FOR_A_STEP = 2  # that are worked out in composing moves
MOST_WITHIN_A_PASS = 20_000  # ways to come to one state


class _Weighed(NamedTuple):
    """A move whose chance depends on the state."""

    update: Update
    shares: tuple[Share, ...]


def _has_real_terms(command: Command) -> bool:
    return any(type(update.terms[k]) is Affine for update in command.updates for k in update.shape.reals)


def _is_blind(command: Command) -> bool:
    """Return whether the runs did nothing with the kept slots but hand them on."""
    kept = command.shape.kept
    terms = (term for update in command.updates for term in update.terms if bare_slot(term) is None)
    return not command.guard and all(kept.isdisjoint(slots_in(term)) for term in terms)


def _risk(command: Command) -> float:
    """Return what tracing may have wasted, in runs for each run. A short guard that pins little repays it."""
    length = len(command.guard) / TESTS_FOR_A_RUN
    return (command.guard.pins >= min(2, len(command.shape.kept))) + length * min(1, length)


def law_of(command: Command, values: Sequence[Term]) -> dict[Hashable, object]:
    """Return the chance of each next state, spelt out, for a state with these numbers or terms in its slots."""
    targets = [
        (shape.frame, *shape.numbers([value_of(term, values) for term in terms]), note)
        for shape, terms, note in command.updates
    ]
    row = command.row_at(values)
    return {target: divide(weight, row.divisor) for target, weight in sums_by_key(zip(targets, row.weights)).items()}


class Teacher:
    """The commands of a program, each found when a state first needs it. `error_for` explains a run that has failed."""

    def __init__(self, runner: Runner, error_for: Callable[[BaseException], BaseException]) -> None:
        self.runner, self.slots, self._error_for = runner, runner.slots, error_for
        self.shapes = Shapes(self.slots)
        self.commands: list[Command] = []
        self.is_symbolic = False
        self.has_reads = False
        self.move_at: Callable[[Vector], Command] = self.command_at  # which may go on for several moves
        self.composer: Composer | None = None
        self._flows: set[tuple[ProgramShape, Term, object]] = set()  # that have been learnt from
        self.always_traces = False
        self._credit: float = FIRST_CREDIT  # runs that may be traced, which each run that is saved adds to
        self._runs = 0  # that the commands stand for
        self._served: set[Vector] = set()  # the states that are counted in the credit already
        self._ways: dict[Tree[Command], Ways] = {}  # that the commands of each tree are made of
        self._checks_at_once = may_misread_tracers(runner.draws.reach)
        self._most_steps = min(limit("steps") // 4, runner.patience)
        for stays in self.shapes.stuck, self.shapes.beyond:
            stays.tree.add((), Guard(), Command(stays, (), Guard(), stuck(0), [Update(stays, ())]))

    def refresh(self) -> None:
        """Bring the shapes and commands up to date, now that more slots are kept."""
        changed = {shape.number for shape in self.shapes if self.shapes.refresh(shape)}
        for number in changed:
            self.shapes[number].visits.clear()
            self._ways.pop(self.shapes[number].tree, None)
        for command in self.commands:
            command.forget_vectors()
            if command.shape.number in changed and _has_real_terms(command):  # floats are made from kept slots by value
                shape = self.shapes[command.shape.number]
                shape.tree, shape.untraced = Tree(shape.tree.by_value), []

    def keep(self, shape: ProgramShape, slots: Collection[int]) -> NoReturn:
        """See to it that states hold these slots, and begin again."""
        self.slots.need(shape.holes, dict.fromkeys(slots, math.inf))

    def compose(self) -> None:
        """From now on, let a move go on until it changes a slot."""

        def counted(state: Vector) -> Command:
            command = self.command_at(state)
            self.runner.steps += len(command.updates) * len(state) // TERMS_FOR_A_STEP
            return command

        self.composer = Composer(counted, self.shapes)
        self.move_at = self.composer.command_at

    def tree_of(self, shape: ProgramShape) -> Tree[Command]:
        return self.composer.tree_of(shape) if self.composer else shape.tree

    def command_at(self, state: Vector) -> Command:
        """Return the command for a state that is no ending."""
        shape = self.shapes[state[-1]]
        if (command := shape.tree.find(state) if self.always_traces else shape.find(state)) is None:
            command = self._new_command(shape, state)
        elif command.guard and self._credit < self._runs and state not in self._served:
            self._served.add(state)
            self._credit += len(command.updates)
        if command.vectors is None:
            self._require_kept_sources(command)
        if not command.is_checked and shape.differ(state, command.values):
            self._check(command, state)
            command.is_checked = True
        return command

    def _new_command(self, shape: ProgramShape, state: Vector) -> Command:
        """Trace the state if that has paid so far, and else only now and then. Tracing takes a few times as long."""
        tree, visit, known = shape.tree, shape.visit, None
        if shape.kept and not self.always_traces and self._credit < 1:
            if not shape.untraced or len(shape.untraced[-1].by_value) < len(shape.kept):
                shape.untraced.append(Tree(sorted(shape.kept)))
            tree, visit = shape.untraced[-1], shape.visits.get(tuple(map(state.__getitem__, shape.kept)), visit)
        elif len(tree.by_value) < len(shape.kept):
            known = self._ways.get(tree) or self._ways.setdefault(tree, no_ways(tree.by_value))
        command, listing = self._listed(shape, visit, state, frozenset(tree.by_value), known)
        self._runs += len(command.updates)
        if known is None:
            self._credit += CREDIT_FOR_PATIENCE * len(command.updates)
        else:
            self._credit += len(listing.borrowed) - listing.runs * (_risk(command) + self._checks_at_once)
        command = self._finished(command, state)
        if self._checks_at_once or not all(way.is_checked for way in listing.borrowed):
            self._check(command, state)  # before it is filed, since the check may be cut short
        command.is_checked = known is not None and not listing.runs and all(way.is_checked for way in listing.borrowed)
        self.commands.append(command)
        self._served.add(state)
        tree.add(state, command.guard, command)
        command.guard.pin(tree.by_value, state)  # which the tree need not test again
        return command

    def _require_kept_sources(self, command: Command) -> None:
        source = self.shapes[command.shape.number]
        for target, terms, _ in command.updates:
            for slot in () if are_constant(terms) else target.kept:
                if type(term := terms[slot]) is Affine and (unknown := slots_in(term) - source.kept):
                    self.slots.need_for(source.holes, unknown, target.holes[slot].site)
        command.vectors = [update.vector(source) for update in command.updates]

    def _check(self, command: Command, state: Vector) -> None:
        """Plain numbers must show the same, or else some code can tell a tracer from a number."""
        shape = self.shapes[command.shape.number]
        if not shape.kept - command.by_value or _is_blind(command):
            return

        def needs_no_run(way: Way) -> bool:
            if type(way.update) is _Weighed:  # a plain run has the chance itself in its record, so it would count twice
                return False
            return way.is_checked or not (self._checks_at_once or shape.differ(state, way.values))

        real, listing = self._listed(shape, shape.visit, state, shape.kept, self._ways.get(shape.tree), needs_no_run)
        values = [state[k] if k in shape.kept else own for k, own in enumerate(slot_terms(shape.size))]
        if law_of(real, values) != law_of(command, values):
            self.slots.need(shape.holes, dict.fromkeys(shape.kept, math.inf), plainly=True)
        for way in listing.rerun:
            way.is_checked |= shape.differ(state, way.values)

    def taught(self, state: Vector, visit: Visit | None = None) -> Command:
        """Return a new command, from runs that come to the state by the first way there or by another `visit`."""
        shape = self.shapes[state[-1]]
        return self._finished(self._listed(shape, visit or shape.visit, state, frozenset())[0], state)

    def _finished(self, command: Command, state: Vector) -> Command:
        """Learn from a new command and return it, carried on to the next pass if it stops within a keyed loop."""
        self._learn_from(shape := self.shapes[state[-1]], command)
        if shape.is_within_a_pass or not any(update.shape.is_within_a_pass for update in command.updates):
            return command
        return self._to_the_next_pass(command, state)

    def _to_the_next_pass(self, first: Command, state: Vector) -> Command:
        """A key says nothing of the states within a pass, so they are solved away, and games are compared by passes."""
        met: list[ProgramShape] = []
        shapes: set[ProgramShape] = set()
        last_step = self.runner.steps + limit("steps")

        def goes_on(update: Update, _: int) -> bool:
            met.append(update.shape)
            shapes.add(update.shape)
            if len(met) > MOST_WITHIN_A_PASS * len(shapes):
                raise LimitError("A counter grows without bound within one pass of the loop that key is for.")
            if self.runner.steps > last_step:
                raise LimitError(f"One pass of the loop that key is for has too many states. {how_to_raise('steps')}")
            return bool(update.shape.is_within_a_pass)

        return Stretch(first, state, self.command_at, goes_on).command()

    def _learn_from(self, source: ProgramShape, command: Command) -> None:
        holes, feeds = source.holes, self.slots.feeds
        for target, terms, note in command.updates:
            self.has_reads |= note is not None
            for term, (_, site, marks) in zip(() if target.is_ending or are_constant(terms) else terms, target.holes):
                if type(term) is Affine and (flow := (source, term, site)) not in self._flows:
                    self._flows.add(flow)
                    for slot in slots_in(term) if marks.above is None else ():
                        feeds(holes[slot].site, site)
                    if term.constant < 0 or any(factor < 0 or type(atom) is not int for atom, factor in term.terms):
                        self.slots.note_fall(site, max(command.values[slot] for slot in slots_in(term)))

    def with_totals(self, departure: Departure) -> Departure:
        """Return the same state with tracers in the slots that are not kept, which shows them for what they are."""
        visit, written = departure
        trace = Trace(visit.values, frozenset(), {}, partial(self.slots.need, visit.holes), self.runner.ledger.reals)
        totals = {
            k: traced(trace, value, term, NO_MARKS)
            for k, (value, term, (_, site, marks)) in enumerate(
                zip(visit.values, slot_terms(len(visit.holes)), visit.holes)
            )
            if site.key not in self.slots.kept or marks.above is not None
        }
        return Departure(visit, {**written, **totals})

    def _departure(
        self, shape: ProgramShape, visit: Visit, state: Vector, by_value: frozenset[int]
    ) -> tuple[Departure, Trace]:
        """Return how a run sets out from a state, with tracers in all its slots but those taken `by_value`."""
        values: list[Any] = [state[k] if k in shape.kept else value for k, value in enumerate(visit.values)]
        trace = Trace(values, shape.kept, shape.floors, partial(self.slots.need, visit.holes), self.runner.ledger.reals)
        written = {
            k: value if k in by_value else traced(trace, value, term, marks if k in shape.reals else NO_MARKS)
            for k, (value, term, (_, _, marks)) in enumerate(zip(values, slot_terms(shape.size), visit.holes))
            if k not in by_value or value != visit.values[k]
        }
        return Departure(visit, written), trace

    def _listed(
        self,
        shape: ProgramShape,
        visit: Visit,
        state: Vector,
        by_value: frozenset[int],
        known: Ways | None = None,
        serves: Callable[[Way], bool] | None = None,
    ) -> tuple[Command, Listing]:
        """Return the command that is made of one run for each way that the move from the state can go."""
        runner = self.runner
        departure, trace = self._departure(shape, visit, state, by_value)
        runner.observe = partial(self._observe, trace, runner.steps + self._most_steps)
        listing = Listing(runner, trace, known, serves)
        try:
            weights, total, _, _ = runner.draws.every_run(runner.play if known is None else listing.play, departure)
        except Learnt:
            raise
        except (Abandon, Exception, SystemExit) as error:  # as an error of ours, the explorer looks for its cause
            if isinstance(error, TooMany | Crowded | Costly) and runner.late.give_up_all():
                raise Learnt from None
            if isinstance(error, Exception | Refused) and (suspects := shape.kept - by_value):
                self.slots.need(visit.holes, dict.fromkeys(suspects, math.inf), plainly=True)
            raise self._error_for(error) from (None if isinstance(error, Abandon) else error)
        self.slots.note_thresholds(visit.holes, trace.thresholds)
        self.slots.note_thresholds(visit.holes, dict.fromkeys(trace.pinned | by_value, math.inf))
        is_symbolic = not all(map(is_rational, weights.values()))
        self.is_symbolic |= is_symbolic
        row = row_in_proportion(tuple(range(len(weights))), list(weights.values()), is_symbolic)
        moves: list[Any] = list(weights)
        updates = [move.update if type(move) is _Weighed else move for move in moves]
        command = Command(shape, trace.values, listing.guard, row, updates)
        if _Weighed in map(type, moves):
            command.shares = [move.shares if type(move) is _Weighed else () for move in moves]
            command.row = Row(row.targets, tuple(weights.values()), total)
        command.by_value = by_value
        return command, listing

    def _observe(self, trace: Trace, last_step: float, sighting: Sighting) -> Update | _Weighed:
        runner = self.runner
        if runner.steps > last_step:
            runner.draws.abandon(Costly(runner.crowded_at))
        if sighting.result:
            runner.check_ending()
        _, _, _, holes, values = sighting.reading
        terms = tuple([x if type(x) is int else self._term(trace, x, hole) for x, hole in zip(values, holes)])
        reads = runner.pools.reads([]) if sighting is STUCK or sighting is BEYOND else sighting.reads
        shape = self.shapes.of(sighting)
        if self._credit < FIRST_CREDIT and shape.kept and not self.always_traces:
            self._keep_visit(shape, sighting)
        update = Update(shape, terms, None if reads == NO_READS else reads)
        return _Weighed(update, shares) if runner.draws.is_tracing and (shares := runner.draws.shares()) else update

    def _keep_visit(self, shape: ProgramShape, sighting: Sighting) -> None:
        """Keep this visit to the state if it is short. A run that is not traced then need not write the kept slots."""
        if self.runner.visit.depth < shape.visit.depth + CHOICES_FOR_WRITING:
            key = tuple(map(specimens(sighting.reading.values).__getitem__, shape.kept))
            if key not in shape.visits:
                shape.visits[key] = sighting.visit()

    def _term(self, trace: Trace, number: Any, hole: Hole) -> Term:
        if type(number) in TRACED:
            return number._term if number._trace is trace or number._trace is None else plain(number)
        if (amount := trace.reals.exact(number)) is None:
            self.slots.fix(hole.site)
        return amount
