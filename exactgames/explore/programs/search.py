"""Finding the chain of one call of a program, again and again until nothing more is learnt."""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from typing import TypeVar, cast

from exactgames.chain.moves import State, UserFunction
from exactgames.errors import ExactGamesError, LimitError, RulesError
from exactgames.explore.explorer import Explorer
from exactgames.explore.guards.growth import Overgrown
from exactgames.explore.numbering import Numbering
from exactgames.explore.programs.cross_check import ADVICE, CrossCheck
from exactgames.explore.programs.draws import RUN_STEPS, Costly, Sampler
from exactgames.explore.programs.found import Found, Labels, Node, moves_of
from exactgames.explore.programs.growth import ProgramGrowth
from exactgames.explore.programs.merging import Merging
from exactgames.explore.programs.observed_state import Sighting
from exactgames.explore.programs.order_statistic_ties import TiedMoves
from exactgames.explore.programs.program import Program, UnseenChance
from exactgames.explore.programs.random_runs import wander
from exactgames.explore.programs.rewards import Ambiguous, Transfers, own_holes
from exactgames.explore.programs.runs import Call
from exactgames.explore.programs.slots import Reshaped, Widened
from exactgames.explore.programs.teaching import Teacher, law_of
from exactgames.explore.programs.templates import Template
from exactgames.explore.programs.totals import Totals, Unfoldable
from exactgames.explore.reach import Reach
from exactgames.explore.replay.dependent_uniforms import TooEntangled
from exactgames.explore.replay.trail import Abandon, Crowded, Endless, Refused, TooMany, calling_line, cause_of
from exactgames.explore.replay.uniform import NeedsRewriting
from exactgames.explore.tracing.commands import Vector
from exactgames.explore.tracing.opaque import Learnt
from exactgames.explore.tracing.terms import slot_terms
from exactgames.explore.weights import FloatReader, require_one_sign
from exactgames.linalg.rows import Unsuited
from exactgames.numbers.convert import divide
from exactgames.numbers.types import Scalar
from exactgames.runtime.garbage import rarely_collected
from exactgames.runtime.limits import how_to_raise, limit
from exactgames.runtime.progress import progress
from exactgames.runtime.usercode import blame

T = TypeVar("T")

PILOTS = 12  # random games that must pass before exploring, since what they teach costs no exploration
PILOT_STEPS = 20_000
TRIAL_GAMES = 200
ENOUGH_ENDED = 0.9
GUARD_STEPS = 150_000
SHARE_OF_THE_GUARD = 20  # of a low limit on steps
SPOT_CHECK_STEPS = 200_000
STATES_BETWEEN_LOOKS = 64
STATES_BEFORE_COMPOSING = 1000
STATES_BEFORE_ARRAYS = 4000
WIDE_LEVEL = 20  # states for each shape in it, from which arrays are quicker
MUCH_REUSE = 3  # states for each command, likewise
MOST_IN_PART = 100_000  # states of a game that is explored only in part


def _way_past(signal: Abandon, most_replays: int) -> str:
    """Name the limit that has stopped a step, if raising it would let the step go any further."""
    if isinstance(signal, Costly):
        return f" The limit steps has stopped it. {how_to_raise('steps')}"
    is_in_reach = 4 * most_replays * RUN_STEPS < limit("steps")  # a step has a quarter of that limit
    return f" {how_to_raise('replays')}" if is_in_reach else ""


_RARE_VALUES = "The rarest values of its draws are left out. More digits= take more of them in."
_ENDED = Node(None, ())


class _Large(Widened):
    """The game has turned out to be so large that it is worth exploring again in another way."""


class Search:
    """The game, for the explorer. Its states are vectors. The program must be installed.

    A turn has `check_turn`, which is called at each ending. Its result is a state, and so must hold no total.
    """

    until: UserFunction | None = None
    is_replayed = True
    _teacher: Teacher
    _number_of: Callable[[Vector], int | None]

    def __init__(
        self, program: Program, call: Call, guarded_games: int, check_turn: Callable[[], None] | None = None
    ) -> None:
        self.program, self.runner = program, program.runner
        self.runner.call, self.runner.check_ending = call, check_turn or (lambda: None)
        self._guarded_games, self._is_turn = guarded_games, check_turn is not None
        self._sampler = Sampler()
        self._watch = UnseenChance(program.reach)
        self._longest = 0  # of the random games, in choices
        self.example: Template | None = None  # the result of one of them
        self._composes = False
        self._is_wide: bool | None = None  # whether to explore a level at a time, once that is decided
        self._in_part: tuple[int, str] | None = None  # how many states to explore, if not all, and why

    def found(self) -> Found:
        """Return the chain."""
        return self.settled(lambda _: self._attempt())

    def found_in_part(self, count: int, read: Callable[[Teacher, Sequence[Vector]], T]) -> tuple[Found, T]:
        """Return the first so many states of the chain, none merged, and what `read` makes of their commands."""

        def attempt(teacher: Teacher) -> tuple[Found, T]:
            self._merging.forgo()
            self._in_part, teacher.always_traces = (count, ""), True
            return self._attempt(), read(teacher, cast("list[Vector]", self._explorer.states))

        self._is_wide = False
        return self.settled(attempt)

    def settled(self, attempt: Callable[[Teacher], T]) -> T:
        """Return what an attempt gives once it learns nothing more. Only the work that is spoilt is done again."""
        runner, reals, spoilt = self.runner, self.runner.ledger.reals, Learnt
        while True:
            runner.is_searching = True
            try:
                if spoilt is Learnt:
                    with self._explained():
                        self._play_pilots()
                if issubclass(spoilt, Widened):
                    self._teacher.refresh()
                else:
                    self._teacher = Teacher(runner, self._error)
                    self._merging = Merging(self._teacher)
                    reals.floats = FloatReader()  # since floats that were taken for totals may be none after all
                if self._composes:
                    self._teacher.compose()
                self._merging.begin()
                try:
                    return attempt(self._teacher)
                finally:
                    self._merging.end()
            except Learnt as learnt:
                if type(learnt) is Unfoldable:
                    self._merging.may_fold = False
                self._in_part = self._in_part if type(learnt) is _Large else None
                spoilt = Learnt if runner.slots.is_watching else type(learnt)
            finally:
                runner.draws.signal, runner.is_searching = None, False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Run the program in a block, and turn whatever stops it into an error for its author."""
        try:
            yield
        except (Learnt, ExactGamesError):
            raise
        except (Abandon, Exception, SystemExit) as error:
            raise self._error(error) from (None if isinstance(error, Abandon) else error)

    def _play_pilots(self) -> None:
        runner = self.runner

        def see(sighting: Sighting) -> None:
            if sighting.result:
                runner.check_ending()
                self.example = self.example or sighting.result()

        runner.slots.is_watching, last_step = True, runner.steps + PILOT_STEPS
        for _ in range(min(PILOTS, self._guarded_games)):
            way = wander(runner, self._sampler, PILOT_STEPS, see)
            self._longest = max(self._longest, way.depth if way else 0)
            if runner.steps > last_step:
                break
        runner.symmetry.settle()
        runner.slots.is_watching = False

    def _attempt(self) -> Found:
        with self._explained():
            return self._explored()

    def _explored(self) -> Found:
        runner, teacher, first_step = self.runner, self._teacher, self.runner.steps
        found, states, totals = self._by_levels() if self._is_wide and not self._merging.is_used else self._one_by_one()
        if (rare := self._number_of((teacher.shapes.beyond.number,))) is not None:
            found = replace(
                found, beyond=found.beyond | {rare}, rare=frozenset({rare}), reason=found.reason or _RARE_VALUES
            )
        if not isinstance(states, list):
            states.finish()  # type: ignore[attr-defined]
        if teacher.is_symbolic:
            require_one_sign("The chances", (divide(w, row.divisor) for row in found.rows for w in row.weights))
        if runner.key:
            explored = states[: len(self._explorer.nodes)]
            self._spot_check(explored, max(SPOT_CHECK_STEPS, (runner.steps - first_step) // 4))
        if any(result.holes for result in found.results.values()):
            try:
                Transfers(found.moves).payments({end: own_holes(len(x.holes)) for end, x in found.results.items()})
            except Ambiguous as ambiguity:
                shape = teacher.shapes[states[ambiguity.args[0]][-1]]
                totals.need(shape, [totals.wanted[shape][ambiguity.args[1][0]]])
        most_steps = min(GUARD_STEPS, limit("steps") // SHARE_OF_THE_GUARD)
        CrossCheck(self.program, teacher.shapes, self._sampler).check(self._guarded_games, most_steps)
        if any(hole.kind is float for result in found.results.values() for hole in result.holes):
            runner.draws.floats.include(runner.ledger.reals.floats)  # and else no answer rests on how those were read
        if not (teacher.has_reads and any(each.reads for each in found.moves)):
            return found
        merged = (moves := TiedMoves(found.moves, teacher.is_symbolic)).places
        return replace(
            found,
            moves=moves,
            results={i: found.results[place] for i, place in enumerate(merged) if place in found.results},
            labels=self._labels([states[place] for place in merged]),
            beyond=frozenset(i for i, place in enumerate(merged) if place in found.beyond),
            rare=frozenset(i for i, place in enumerate(merged) if place in found.rare),
        )

    def _labels(self, states: Sequence[Vector]) -> Labels:
        return Labels([shape.label_parts for shape in self._teacher.shapes], states)

    def _results(self, states: Iterable[tuple[int, Vector]]) -> dict[int, Template]:
        shapes = self._teacher.shapes
        return {i: result.partly_filled(state[:-1]) for i, state in states if (result := shapes[state[-1]].result)}

    def _one_by_one(self) -> tuple[Found, Sequence[Vector], Totals]:
        teacher, start = self._teacher, (self._teacher.shapes.start.number,)
        self._explorer = explorer = Explorer(start, self, Reach([]), None, sys.maxsize, self._watch)
        states, nodes = cast("list[Vector]", explorer.states), explorer.nodes
        standing_for, self._number_of = self._merging.standing_for, explorer.numbering.get
        self._level = self._level_ends = self._look_at = self._steps_at_look = 0

        def mostly_end() -> bool:
            return self._mostly_end(lambda state: explorer.numbering.get(standing_for(state), len(nodes)) < len(nodes))

        explorer.growth = self._growth = ProgramGrowth(self._merging, states, self._sampler, self._longest, mostly_end)
        count, reason = self._in_part or (None, "")
        try:
            explorer.advance(count)
        except Learnt:
            explorer.check_generators()
            raise
        except (Overgrown, TooEntangled) as refusal:
            if not mostly_end():
                raise
            reason = str(refusal)
        totals = Totals(self.runner.slots, {node.command: 0 for node in nodes if node.command}, not self._is_turn)
        self._merging.require_exact(totals)
        moves = [moves_of(node, state, totals, teacher.has_reads) for node, state in zip(nodes, states)]
        found = Found(moves, self._results(enumerate(states)), self._labels(states), teacher.is_symbolic, reason=reason)
        return found.cut(len(moves)) if len(moves) < len(states) else found, states, totals

    def _by_levels(self) -> tuple[Found, Sequence[Vector], Totals]:
        from exactgames.explore.programs.move_arrays import MoveArrays
        from exactgames.explore.tracing.levels import Levels

        teacher = self._teacher
        teacher.always_traces = True  # so that its trees lead to every command
        levels = Levels([(teacher.shapes.start.number,)], teacher)
        states = levels.states
        self._number_of = states.number_of

        def mostly_end() -> bool:
            return self._mostly_end(lambda state: (i := states.number_of(state)) is not None and i < levels.explored)

        def look(state: Vector) -> None:
            has_run, self._steps_at_look = self.runner.steps != self._steps_at_look, self.runner.steps
            if teacher.has_reads or teacher.is_symbolic or (has_run and self._watch.used()):
                raise Unsuited  # one by one, the explorer finds out what has used a generator
            self._merging.look_at_level(levels.level, [state])
            growth.require_room(states, states.bytes)
            growth.look_before(state, levels.explored, levels.level)
            report(levels.explored)

        growth = ProgramGrowth(self._merging, states, self._sampler, self._longest, mostly_end)
        try:
            with rarely_collected(), progress("exploring", "states") as report, self._watch.hooked():
                levels.explore(look)
                look(states[0])
        except Learnt:
            if not self._watch.used():
                raise
        except (Overgrown, TooEntangled) as refusal:
            if not mostly_end():
                raise
            self._in_part = min(levels.explored, MOST_IN_PART), str(refusal)
        except Unsuited:
            pass
        else:
            totals = Totals(self.runner.slots, levels.used, not self._is_turn)
            moves = MoveArrays(levels, totals)
            results = self._results((i, states.item(i)) for i in (moves.rows.kinds == 0).nonzero()[0].tolist())
            return Found(moves, results, self._labels(states), False), states, totals
        self._is_wide, self._composes = False, True
        raise Reshaped if self._in_part is None else _Large

    def _mostly_end(self, is_explored: Callable[[Vector], bool]) -> bool:
        """Whether so many random games end within the explored states that bounds from those would say something."""
        teacher, shapes = self._teacher, self._teacher.shapes
        if self._is_turn or teacher.is_symbolic:
            return False
        ends: Counter[bool] = Counter()  # by whether they are stuck
        for _ in range(TRIAL_GAMES):
            state: Vector = (shapes.start.number,)
            for _ in range(PILOT_STEPS):
                if (shape := shapes[state[-1]]).is_ending or shape is shapes.stuck:
                    ends[shape is shapes.stuck] += 1
                    break
                if not is_explored(state):
                    break
                targets = (command := teacher.move_at(state)).targets(state)
                if {*targets} == {state}:
                    break
                state = targets[self._sampler.index(len(targets), command.row_at(state).weights)]
        return any(shape.is_ending for shape in shapes) and ends.total() >= ENOUGH_ENDED * TRIAL_GAMES

    def node(self, state: State, numbering: Numbering) -> Node:
        vector, teacher, explorer = cast(Vector, state), self._teacher, self._explorer
        if teacher.shapes[vector[-1]].is_ending:
            return _ENDED
        if numbering is not explorer.numbering:  # a second look, to see what the code itself does
            stays = teacher.shapes.stuck.number, teacher.shapes.beyond.number
            return Node(teacher.taught(vector) if vector[-1] not in stays else None, ())
        if (place := len(explorer.nodes)) >= self._level_ends:
            self._level, self._level_ends, self._look_at = self._level + 1, len(explorer.states), place
            self._merging.look_at_level(self._level, cast("list[Vector]", explorer.states[place:]))
            self._change_method_if_large(place)
        if place >= self._look_at or self.runner.steps != self._steps_at_look:
            self._look_at, self._steps_at_look = place + STATES_BETWEEN_LOOKS, self.runner.steps
            self._merging.look_at_cells(place)
            self._growth.look_before(vector, place, self._level - 1)
        command = teacher.move_at(vector)
        return Node(command, tuple(map(numbering.__getitem__, self._merging.targets(vector, command))))

    def _change_method_if_large(self, explored: int) -> None:
        states, teacher = cast("list[Vector]", self._explorer.states), self._teacher
        if (
            len(states) < STATES_BEFORE_COMPOSING
            or self.runner.plan.by_passes
            or not self.runner.slots.kept
            or teacher.has_reads
        ):
            return
        if not self._composes:
            self._composes = True
            raise _Large
        if (
            self._is_wide is None
            and len(states) > STATES_BEFORE_ARRAYS
            and not (teacher.is_symbolic or self._merging.is_used)
        ):
            level = [state[-1] for state in states[explored:]]
            if len(level) >= WIDE_LEVEL * len(set(level)) and explored > MUCH_REUSE * len(teacher.commands):
                self._is_wide = True
                raise _Large

    def behaviour(self, node: Node) -> Hashable:
        return node

    def weights(self, node: Node) -> Sequence[Scalar]:
        return ()

    def _spot_check(self, states: Sequence[Vector], most_steps: int) -> None:
        """Games that the key has merged must have the same moves. Every state has a turn before any has a second."""
        runner, teacher, last_step = self.runner, self._teacher, self.runner.steps + most_steps
        assert runner.key is not None
        rivals = [[(state, visit) for visit in reversed(teacher.shapes[state[-1]].rivals)] for state in states]
        rivals.sort(key=lambda _: self._sampler.unit())
        for state, visit in filter(None, (pair for pairs in zip_longest(*rivals) for pair in pairs)):
            if runner.steps > last_step:
                break
            shape = teacher.shapes[state[-1]]
            terms = slot_terms(shape.size)
            if law_of(teacher.taught(state, visit), terms) != law_of(teacher.command_at(state), terms):
                runner.key.fails(
                    RulesError(
                        f"key merges two games into one state ({shape.label(state)}), but play differs from "
                        "the two. So it leaves out something that matters."
                    )
                )

    def _error(self, raised: BaseException) -> BaseException:
        runner = self.runner
        runner.draws.signal = None
        error = cause_of(raised) if isinstance(raised, Refused | NeedsRewriting) else raised
        if isinstance(error, RecursionError) and len(runner.draws.path) > 50:
            error = Endless(calling_line(error))
        if isinstance(error, MemoryError):
            return error
        unseen = f"\nRuns cannot be merged there, because they hold {runner.obstacle}." if runner.obstacle else ""
        if isinstance(error, Endless):
            return LimitError(
                f"The game makes {len(runner.draws.path):,} random calls with no state between them, the last at "
                f"{error.args[0]}{unseen}\n{how_to_raise('draws')}"
            )
        if isinstance(error, TooMany | Crowded | Costly):
            return LimitError(
                "One step of the game can go in too many ways. It branches at "
                f"{error.args[0] if error.args else runner.crowded_at}{unseen}\nToo many things are drawn there "
                f"at once, or are read at once from a shuffled list.{_way_past(error, runner.draws.most_replays)}"
            )
        if isinstance(error, Abandon):
            return RulesError(f"The game ran differently when it was given the same draws again. {ADVICE}")
        if error is runner.effects.refusal:  # which names its line
            return error
        if isinstance(error, ExactGamesError):
            lines = str(blame(error, "")).split("\n  File", 1)[1:]
            return type(error)("\n  File".join([str(error), *lines]))
        return blame(error, "In some games, the simulation")
