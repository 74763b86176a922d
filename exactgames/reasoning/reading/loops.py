"""From the loops of a simulation to a family, whose states are at their heads and whose total is the result."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from exactgames.errors import brief
from exactgames.explore.programs.shapes import ProgramShape
from exactgames.explore.tracing.commands import Command
from exactgames.explore.tracing.terms import Term
from exactgames.expressions.simplifying import simplified
from exactgames.expressions.trees import FALSE, TRUE, Node, apply, free_names, name, number
from exactgames.reasoning.family_spec import ZERO, FamilySpec, SymbolicMove, ending_named
from exactgames.reasoning.logic.deduction import Reasoner
from exactgames.reasoning.reading.commands import NotASum, Rewards, node_of, rewards_of
from exactgames.reasoning.reading.game import Reading, on_path, state_names
from exactgames.reasoning.reading.paths import Need, Paths, Unfollowed, Way, guard_of
from exactgames.reasoning.reading.simulation import Place, SymbolicProgram

MOST_STAGES = 6

ResultOf = Callable[[ProgramShape], Term]  # the number that is asked about, as a term in the slots of an ending
Stretch = list[tuple[Command, int, Place, Place]]  # the moves of one way, each with its states


class LoopFamily(NamedTuple):
    """The result is the family's total, with this `payoff` at any ending that has no name."""

    reading: Reading
    payoff: Node


class _Varies(Exception):
    """A number that was taken to keep one value does not, or there is another loop."""


class _Reader:
    """A *stage* is a shape at the head of an open loop. Each of its kept slots has a fixed value, or is a variable."""

    def __init__(self, program: SymbolicProgram, result_of: ResultOf) -> None:
        self._program, self._result_of, self._setting = program, result_of, program.setting
        self._fixed: dict[ProgramShape, dict[int, Node]] = {}

    def _paths(self, names: Sequence[str]) -> Paths:
        parameters, real, assume = self._setting
        every = [*parameters, *names, "j", "i", "m", "l", "h"]
        return Paths(Reasoner(list(dict.fromkeys(every)), real), assume, [*parameters, *names])

    def _note(self, place: Place) -> None:
        """Note the values with which play comes to a stage."""
        shape, values = place
        if shape.is_ending:
            return
        own = {slot: values[slot] for slot in shape.kept if free_names(values[slot]) <= {*self._setting.parameters}}
        known = self._fixed.get(shape)
        kept = own if known is None else {slot: value for slot, value in known.items() if own.get(slot) == value}
        if kept != known:
            self._fixed[shape] = kept
            if len(self._fixed) > MOST_STAGES:
                raise Unfollowed("it has too many loops, or one whose state is more than a few whole numbers")
            raise _Varies

    def _variables(self) -> tuple[tuple[str, ...], dict[ProgramShape, dict[int, int]]]:
        """Return the names of the variables, and which of them each stage has in each slot that varies."""
        wanted: dict[tuple[str, int], int] = {}
        places: dict[ProgramShape, dict[int, int]] = {}
        for shape, fixed in self._fixed.items():
            slots = sorted(shape.kept - fixed.keys())
            stems = [_stem(shape.holes[slot].site.name) for slot in slots]
            keys = [(stem, stems[:k].count(stem)) for k, stem in enumerate(stems)]
            places[shape] = {slot: wanted.setdefault(key, len(wanted)) for slot, key in zip(slots, keys)}
        has_stage = len(self._fixed) > 1 or not wanted
        return state_names([*(stem for stem, _ in wanted), *["stage"] * has_stage], self._setting.parameters), places

    def read(self) -> LoopFamily:
        program, entry, paths = self._program, self._program.entry, self._paths(())
        first = [] if program.is_open(entry) else paths.every_way(partial(self._stretch, paths, entry))
        is_sure = len(first) == 1 and not (first[0].path.chances or first[0].result[-1][3].shape.is_ending)
        opening, needs = (first[0].result, list(paths.needs)) if is_sure else ([], [])
        start = opening[-1][3] if opening else entry
        while True:
            with suppress(_Varies):
                self._note(start)
                return self._family(start, opening, needs)

    def _family(self, start: Place, opening: Stretch, at_first: list[Need]) -> LoopFamily:
        (variables, places), stages = self._variables(), list(self._fixed)
        has_stage = len(variables) > len({k for own in places.values() for k in own.values()})
        paths, ways = self._paths(variables), list[Way[Stretch]]()
        for stage, shape in enumerate(stages):
            known = self._fixed[shape] | {slot: name(variables[k]) for slot, k in places[shape].items()}
            place = Place(shape, [known.get(slot, ZERO) for slot in range(shape.size)])
            at_stage = [apply("==", name(variables[-1]), stage)] if stages[1:] else []
            for path, stretch in paths.every_way(partial(self._stretch, paths, place), at_stage):
                path.conditions[:0] = at_stage
                self._note(stretch[-1][3])
                ways.append(Way(path, stretch))

        def state(place: Place) -> Node:
            parts = [ZERO] * len(variables)
            for slot, k in places[place.shape].items():
                parts[k] = place.values[slot]
            return Node("tuple", (*parts[:-1], number(stages.index(place.shape)) if has_stage else parts[-1]))

        rewards = self._rewards([opening, *(stretch for _, stretch in ways)])
        entry = self._program.entry
        at_start = apply("+", node_of(rewards.carried.get(entry.shape, 0), entry.values), _earned(rewards, opening))
        moves, until, payoff = list[SymbolicMove](), list[Node](), ZERO
        for path, stretch in ways:
            end, earned = stretch[-1][3], _earned(rewards, stretch)
            if not end.shape.is_ending:
                moves.append(on_path(path, SymbolicMove(state(end), number(1), TRUE, earned)))
            elif path.chances:
                named = ending_named(_name_of(end.shape))
                moves.append(on_path(path, SymbolicMove(named, number(1), TRUE, apply("+", earned, at_start))))
            else:
                earned = simplified(apply("+", earned, at_start))
                payoff = apply("if", guard_of(path), earned, payoff) if until and earned != payoff else earned
                until.append(guard_of(path))
        parameters, real, assume = self._setting
        ends = simplified(apply("or", *until)) if until else FALSE
        spec = FamilySpec(variables, tuple(parameters), real, assume, TRUE, ends, tuple(moves), state(start))
        chances = [
            Need((assume,), apply(">=", x, 0), "a chance may be negative") for x in self._program.symbolic_chances()
        ]
        return LoopFamily(Reading(spec, ([*at_first, *chances], list(paths.needs), [])), simplified(payoff))

    def _stretch(self, paths: Paths, place: Place) -> Stretch:
        return list(self._program.followed(paths, place))

    def _rewards(self, stretches: Sequence[Stretch]) -> Rewards:
        """Return the rewards. A total that makes none is kept from now on, and the program is read again."""
        moves = [move for stretch in stretches for move in stretch]
        endings = {end.shape: None for *_, end in moves if end.shape.is_ending}
        try:
            return rewards_of({command: None for command, *_ in moves}, {end: self._result_of(end) for end in endings})
        except NotASum as problem:
            if not problem.slots or not problem.shape.reals.isdisjoint(problem.slots):
                raise
            self._program.teacher.keep(problem.shape, problem.slots)


def _earned(rewards: Rewards, stretch: Stretch) -> Node:
    return apply("+", 0, *(node_of(rewards.paid.get((own, k), 0), before.values) for own, k, before, _ in stretch))


def _stem(site_name: str) -> str:
    stem = site_name.partition("[")[0].partition("·")[0]
    return stem if stem.isidentifier() and stem.isascii() else "count"


def _name_of(ending: ProgramShape) -> str:
    assert ending.result is not None
    return "the end" if ending.result.holes else brief(ending.result.shape).strip("'")


def read_loops(program: SymbolicProgram, result_of: ResultOf) -> LoopFamily:
    return _Reader(program, result_of).read()
