"""Finding the chain of one call of a program, again and again until nothing more is learnt."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple, cast

from exactgames.chain.data import NO_MOVES, stuck
from exactgames.chain.moves import State, UserFunction
from exactgames.errors import ExactGamesError, LimitError, RulesError
from exactgames.explore.explorer import Explorer
from exactgames.explore.numbering import Numbering
from exactgames.explore.programs.cross_check import ADVICE, CrossCheck
from exactgames.explore.programs.draws import RUN_STEPS, Costly, Sampler
from exactgames.explore.programs.growth import GrowthWatch
from exactgames.explore.programs.observed_state import Sighting
from exactgames.explore.programs.order_statistic_ties import with_ties
from exactgames.explore.programs.program import Program, UnseenChance
from exactgames.explore.programs.random_runs import wander
from exactgames.explore.programs.rewards import Ambiguous, Transfers, own_holes
from exactgames.explore.programs.runs import Call, Overgrown
from exactgames.explore.programs.slots import Widened
from exactgames.explore.programs.stand_ins.hands import NO_READS
from exactgames.explore.programs.state_table import Moves
from exactgames.explore.programs.teaching import Teacher, law_of
from exactgames.explore.programs.templates import Template
from exactgames.explore.programs.totals import Totals
from exactgames.explore.reach import Reach
from exactgames.explore.replay.dependent_uniforms import TooEntangled
from exactgames.explore.replay.trail import Abandon, Crowded, Endless, Refused, TooMany, calling_line, cause_of
from exactgames.explore.replay.uniform import NeedsRewriting
from exactgames.explore.tracing.commands import Command, Vector
from exactgames.explore.tracing.opaque import Learnt
from exactgames.explore.tracing.terms import slot_terms
from exactgames.explore.weights import require_one_sign
from exactgames.linalg.rows import Row
from exactgames.numbers.convert import divide, sums_by_key
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import how_to_raise, limit
from exactgames.runtime.usercode import blame

PILOTS = 12  # random games that must pass before exploring, since what they teach costs no exploration
PILOT_STEPS = 20_000
TRIAL_GAMES = 200
ENOUGH_ENDED = 0.9
GUARD_STEPS = 150_000
SPOT_CHECK_STEPS = 200_000
STATES_BETWEEN_LOOKS = 64


@dataclass(frozen=True)
class Found:
    """State 0 is the start. The states `beyond` were not explored, for this `reason`, and seem to stay put."""

    moves: Sequence[Moves]
    results: Mapping[int, Template]  # by ending
    labels: Sequence[str]
    is_symbolic: bool
    beyond: frozenset[int] = frozenset()
    reason: str = ""

    def cut(self, count: int) -> "Found":
        """With only so many states explored. They are numbered as they were met, so all that is left can be reached."""
        moves = list(self.moves[:count])
        later = range(len(moves), 1 + max(max(each.row.targets, default=0) for each in moves))
        moves += [Moves(NO_MOVES, ()) if i in self.results else Moves(stuck(i), [()]) for i in later]
        results = {end: result for end, result in self.results.items() if end < len(moves)}
        beyond = frozenset([*(i for i in self.beyond if i < count), *(i for i in later if i not in results)])
        return replace(self, moves=moves, results=results, labels=self.labels[: len(moves)], beyond=beyond)


def _way_past(signal: Abandon, most_replays: int) -> str:
    """Name the limit that has stopped a step, if raising it would let the step go any further."""
    if isinstance(signal, Costly):
        return f" The limit steps has stopped it. {how_to_raise('steps')}"
    is_in_reach = 4 * most_replays * RUN_STEPS < limit("steps")  # a step has a quarter of that limit
    return f" {how_to_raise('replays')}" if is_in_reach else ""


class Node(NamedTuple):
    """The command of a state, and the state that each of its moves leads to. An ending has neither."""

    command: Command | None
    targets: Sequence[int]


_ENDED = Node(None, ())


class Search:
    """The game, for the explorer. Its states are vectors. The program must be installed.

    A turn has `check_turn`, which is called at each ending. Its result is a state, and so must hold no total.
    """

    until: UserFunction | None = None
    is_replayed = True

    def __init__(
        self, program: Program, call: Call, guarded_games: int, check_turn: Callable[[], None] | None = None
    ) -> None:
        self.program, self.runner = program, program.runner
        self.runner.call, self.runner.check_ending = call, check_turn or (lambda: None)
        self._guarded_games, self._is_turn = guarded_games, check_turn is not None
        self._sampler = Sampler()
        self._watch = UnseenChance(program.reach)
        self._longest = 0  # of the random games, in choices

    def found(self) -> Found:
        """Return the chain. Whatever is learnt on the way, only the work that it spoils is done again."""
        runner, spoilt = self.runner, Learnt
        while True:
            runner.is_searching = True
            try:
                if spoilt is Learnt:
                    self._play_pilots()
                if spoilt is Widened:
                    self._teacher.refresh()
                else:
                    self._teacher = Teacher(runner, self._error)
                return self._attempt()
            except Learnt as learnt:
                spoilt = Learnt if runner.slots.is_watching else type(learnt)
            except ExactGamesError:
                raise
            except (Abandon, Exception, SystemExit) as error:
                raise self._error(error) from (None if isinstance(error, Abandon) else error)
            finally:
                runner.draws.signal, runner.is_searching = None, False

    def _play_pilots(self) -> None:
        runner = self.runner

        def see(sighting: Sighting) -> None:
            if sighting.result:
                runner.check_ending()

        runner.slots.is_watching = True
        for _ in range(min(PILOTS, self._guarded_games)):
            way = wander(runner, self._sampler, PILOT_STEPS, see)
            self._longest = max(self._longest, way.depth if way else 0)
        runner.slots.is_watching = False

    def _attempt(self) -> Found:
        runner, teacher, first_step = self.runner, self._teacher, self.runner.steps
        start = (teacher.shapes.start.number,)
        self._explorer = explorer = Explorer(start, self, Reach([]), None, sys.maxsize, self._watch)
        states, nodes = cast("list[Vector]", explorer.states), explorer.nodes
        self._endings: dict[Hashable, Vector] = {}
        self._level = self._level_ends = self._look_at = self._steps_at_look = 0
        self._growth = GrowthWatch(teacher, states, self._sampler, self._longest, lambda: self._mostly_end(nodes))
        reason = ""
        try:
            explorer.advance()
        except Learnt:
            explorer.check_generators()
            raise
        except (Overgrown, TooEntangled) as refusal:
            if not self._mostly_end(nodes):
                raise
            reason = str(refusal)
        commands = dict.fromkeys(node.command for node in nodes if node.command)
        totals = Totals(runner.slots, commands, are_allowed=not self._is_turn)
        moves = [self._moves(node, state, totals) for node, state in zip(nodes, states)]
        shapes = [teacher.shapes[state[-1]] for state in states]
        results = {i: shape.result.partly_filled(states[i][:-1]) for i, shape in enumerate(shapes) if shape.result}
        labels = [shape.label(state) for shape, state in zip(shapes, states)]
        found = Found(moves, results, labels, teacher.is_symbolic, reason=reason)
        found = found.cut(len(moves)) if reason else found
        if teacher.is_symbolic:
            require_one_sign("The chances", (divide(w, row.divisor) for row, _, _ in moves for w in row.weights))
        if runner.key:
            self._spot_check(states[: len(nodes)], max(SPOT_CHECK_STEPS, (runner.steps - first_step) // 4))
        if any(result.holes for result in found.results.values()):
            try:
                Transfers(found.moves).payments({end: own_holes(len(x.holes)) for end, x in found.results.items()})
            except Ambiguous as ambiguity:
                shape = shapes[ambiguity.args[0]]
                totals.need(shape, [totals.wanted[shape][ambiguity.args[1][0]]])
        CrossCheck(self.program, teacher.shapes, self._sampler).check(self._guarded_games, GUARD_STEPS)
        if not any(each.reads for each in found.moves):
            return found
        moves, merged = with_ties(found.moves, teacher.is_symbolic)
        return replace(
            found,
            moves=moves,
            results={i: results[place] for i, place in enumerate(merged) if place in results},
            labels=[labels[place] for place in merged],
            beyond=frozenset(i for i, place in enumerate(merged) if place in found.beyond),
        )

    def _moves(self, node: Node, state: Vector, totals: Totals) -> Moves:
        command, targets = node
        if command is None:
            return Moves(NO_MOVES, ())
        transfers = totals.transfers(command, state) if totals.are_any else [()] * len(targets)
        reads = [update.note for update in command.updates] if self._teacher.has_reads else ()
        row = command.row.leading_to(targets)
        if len(set(targets)) < len(targets):
            weights = sums_by_key(zip(zip(targets, transfers, reads or [NO_READS] * len(targets)), row.weights))
            targets, transfers, reads = zip(*weights)  # type: ignore[assignment]
            row = Row(targets, tuple(weights.values()), row.divisor)
        return Moves(row, transfers, () if {*reads} <= {NO_READS} else reads)  # type: ignore[arg-type]

    def _mostly_end(self, nodes: Sequence[Node]) -> bool:
        """Whether so many random games end within the explored states that bounds from those would say something."""
        shapes, states = self._teacher.shapes, cast("list[Vector]", self._explorer.states)
        if self._is_turn or self._teacher.is_symbolic:
            return False
        ended = 0
        for _ in range(TRIAL_GAMES):
            place = 0
            for _ in range(PILOT_STEPS):
                if place >= len(nodes) or (command := nodes[place].command) is None:
                    break
                if {*(targets := nodes[place].targets)} == {place}:
                    break
                place = targets[self._sampler.index(len(targets), command.row.weights)]
            ended += (shape := shapes[states[place][-1]]).is_ending or shape is shapes.stuck
        return bool(self._endings) and ended >= ENOUGH_ENDED * TRIAL_GAMES

    def node(self, state: State, numbering: Numbering) -> Node:
        vector, teacher, explorer = cast(Vector, state), self._teacher, self._explorer
        if teacher.shapes[vector[-1]].is_ending:
            return _ENDED
        if numbering is not explorer.numbering:  # a second look, to see what the code itself does
            return Node(teacher.taught(vector) if vector[-1] != teacher.shapes.stuck.number else None, ())
        if (place := len(explorer.nodes)) >= self._level_ends:
            self._level, self._level_ends, self._look_at = self._level + 1, len(explorer.states), place
        if place >= self._look_at or self.runner.steps != self._steps_at_look:
            self._look_at, self._steps_at_look = place + STATES_BETWEEN_LOOKS, self.runner.steps
            self._growth.look(place, self._level - 1)
        command = teacher.command_at(vector)
        targets = command.targets(vector)
        if command.has_endings:
            targets = list(map(self._standing_for, targets))
        return Node(command, tuple(map(numbering.__getitem__, targets)))

    def _standing_for(self, state: Vector) -> Vector:
        """Return the first ending with the same result, in whichever of its numbers that had tracers."""
        shape = self._teacher.shapes[state[-1]]
        if not shape.is_ending:
            return state
        totals = iter(slot_terms(shape.size))
        values = [next(totals) if value is None else value for value in state[:-1]]
        return self._endings.setdefault((shape.frame, *shape.numbers(values)), state)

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
                f"{error.args[0] if error.args else runner.crowded_at}{unseen}\nDraw fewer things at once. The items "
                "of a shuffled list (not of an array) are decided only as they are read, so read them one at a time, "
                f"in a loop that keeps only what matters.{_way_past(error, runner.draws.most_replays)}"
            )
        if isinstance(error, Abandon):
            return RulesError(f"The game ran differently when it was given the same draws again. {ADVICE}")
        if error is runner.effects.refusal:  # which names its line
            return error
        if isinstance(error, ExactGamesError):
            lines = str(blame(error, "")).split("\n  File", 1)[1:]
            return type(error)("\n  File".join([str(error), *lines]))
        return blame(error, "In some games, the simulation")
