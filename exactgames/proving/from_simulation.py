"""A proof about what a simulation returns: by a recurrence if it makes n passes, and else as a family of chains."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import TypeVar

from gmpy2 import mpq

from exactgames.analysis.distribution.listed import is_outcome
from exactgames.analysis.distribution.results import EndingValue, as_number
from exactgames.analysis.distribution.sources import field_of
from exactgames.chain.chain import Chain
from exactgames.chain.state_names import state_named
from exactgames.errors import ArgumentError, ExactGamesError, RulesError, brief
from exactgames.explore.programs.rewards import own_holes
from exactgames.explore.programs.shapes import ProgramShape
from exactgames.explore.programs.templates import Looked
from exactgames.explore.tracing.terms import Term
from exactgames.expressions.evaluation import compare, evaluate
from exactgames.expressions.functions import NoValue, Value
from exactgames.expressions.inputs import read_formula, read_value
from exactgames.expressions.trees import Node, number
from exactgames.numbers.display import assignments, short_text
from exactgames.proving.about_the_start import Problem
from exactgames.proving.claims import Earning
from exactgames.proving.counterexamples import SMALL_CHAIN, Counterexample
from exactgames.proving.discovery import parameter_points
from exactgames.proving.family import Formulas, family_of, read_ranking
from exactgames.proving.from_rules import ReadGame
from exactgames.proving.proof import Obligation, Proof
from exactgames.proving.proof_search import Task
from exactgames.proving.questions import of_earnings
from exactgames.proving.recurrences import PassesProblem
from exactgames.proving.theorem_text import setting as opening
from exactgames.reasoning.family_spec import ZERO, FamilySpec, FamilyState, Point, holds
from exactgames.reasoning.logic.domains import OutOfReach
from exactgames.reasoning.reading.loops import LoopFamily, read_loops
from exactgames.reasoning.reading.passes import Passes, Recurrence
from exactgames.reasoning.reading.paths import Need, Unfollowed
from exactgames.reasoning.reading.simulation import Setting, SymbolicProgram, read_simulation
from exactgames.runtime.limits import limit, limits
from exactgames.runtime.silence import silenced
from exactgames.simulation import SimulationCall, solved, with_generator
from exactgames.sweep.statistics import statistic

T = TypeVar("T")

CASES_SOLVED = 6
STEPS_OF_A_CASE = 400_000
OFFERED = "mean, variance, moment(K) and pmf(VALUE), alone or after `part(K).`"


class ReadSimulation(ReadGame):
    """A simulation, with the statistic of its result that is to be proved."""

    def __init__(self, game: Callable[..., object], assume: object, real: Sequence[str], of: str) -> None:
        self._choose_parameters(game, assume, real)
        self.setting = Setting(self.parameters, frozenset(real), self.assumed)
        self._statistic = asked = statistic(of)
        self._word, argument = asked.kind.name, asked.asked.argument
        orders = {"mean": [1], "pmf": [1], "variance": [1, 2], "moment": [int(argument)] if argument.isdigit() else []}
        self._orders = orders.get(self._word, [])
        if not all(self._orders or [0]) or asked.asked.law_name not in ("length", "part"):
            raise ArgumentError(f"There is no proof for the statistic {of!r} of a simulation. There are for {OFFERED}.")
        self._true_value = cache(self._solved)

    @property
    def _subject(self) -> str:
        part, argument = self._statistic.asked.part, self._statistic.asked.argument
        result = "the result" if part is None else f"part {part} of the result"
        kinds = {
            "pmf": f"the chance that {result} is {argument}",
            "moment": f"the moment of order {argument} of {result}",
        }
        return kinds.get(self._word, f"the {self._word} of {result}")

    def _result_of(self, ending: ProgramShape) -> Term:
        """Return the number whose moments are asked for, as a term in the slots of an ending."""
        assert ending.result is not None
        asked, value = self._statistic.asked, EndingValue(ending.result, own_holes(len(ending.result.holes)))
        try:
            if asked.part is not None:
                value = EndingValue(*value.template.mapped(partial(field_of, which=asked.part), value.numbers))
        except Looked:
            raise Unfollowed(f"its result has no part {asked.part}") from None
        if self._word == "pmf":
            if value.numbers:
                raise Unfollowed("its result is a count. For the chance of one value, return a comparison with that")
            return int(is_outcome(value.template.shape, state_named(asked.argument)))
        if (form := as_number(value)) is None:
            raise Unfollowed(
                f"it may return {brief(value.template.shape)}, which is no number. Ask for a part or a pmf"
            )
        return form if form.terms else form.constant

    def _read(self, read: Callable[[SymbolicProgram], T]) -> T:
        call = SimulationCall(self.game, (), dict.fromkeys(self.parameters))
        invocation = with_generator(call, call.needs_rng())
        try:
            with silenced(""):
                return read_simulation(invocation, self.setting, read)
        except ArgumentError:
            raise
        except ExactGamesError as error:
            raise Unfollowed(str(error).rstrip(".")) from None

    def _solved(self, values: tuple[mpq, ...]) -> Value | None:
        """Return the statistic for these parameters as `exact` finds it, or None if the case is too large."""
        arguments = self._arguments(dict(zip(self.parameters, values)))
        try:
            with limits(steps=min(limit("steps"), STEPS_OF_A_CASE)), silenced(""):
                return read_value("A value", self._statistic(solved(SimulationCall(self.game, (), arguments))))
        except RulesError as error:
            point = assignments(dict(zip(self.parameters, values)))
            raise OutOfReach(f"at {point}, the simulation is refused. {str(error).rstrip('.')}") from None
        except ExactGamesError:
            return None

    def _wrong_at(self, formula: Node, point: Point) -> Counterexample | None:
        if not holds(self.assumed, point):
            return None
        try:
            claimed = evaluate(formula, point)
        except NoValue as error:
            return Counterexample("defined", point, f"the claim is undefined: {error}")
        true = None
        with suppress(OutOfReach):
            true = self._true_value(tuple(point[item] for item in self.parameters))
        if true is None or compare("==", true, claimed):
            return None
        problem = f"{self._subject} is {short_text(true)}, but the claim gives {short_text(claimed)}"
        return Counterexample("start-value", point, problem)

    def _compared(self, value_at: Callable[[Point], object]) -> tuple[str]:
        """Compare what was read with the simulation in small cases. Return a sentence, or raise `OutOfReach`."""
        spec = FamilySpec((), tuple(self.parameters), self.setting.real, self.assumed, ZERO, ZERO, (), None)
        count = 0
        for point in islice(parameter_points(spec, self.reasoner, per_size=1), CASES_SOLVED):
            if (true := self._true_value(tuple(point[item] for item in self.parameters))) is None:
                break
            try:
                is_same = compare("==", true, read_value("A value", value_at(point)))
            except ExactGamesError as error:
                raise OutOfReach(f"at {assignments(point)}, what was read has no value: {error}") from None
            if not is_same:
                raise OutOfReach(f"at {assignments(point)}, what was read is not the simulation. Please report this")
            count += 1
        cases = f"{count} small case{'s' * (count != 1)}"
        return (f"As a guard, that was compared with the simulation itself in {cases}." if count else "",)

    def proof(self, equals: object, by_state: Formulas | None, within: object, ranking: Formulas | None) -> Proof:
        title = getattr(self.game, "__name__", None)
        by_passes = None
        if by_state is None and within is None:
            with suppress(Unfollowed):
                by_passes = self._by_passes(equals, title)
                if by_passes.verdict != "not proved":
                    return by_passes
        try:
            loops: LoopFamily = self._read(partial(read_loops, result_of=self._result_of))  # type: ignore[assignment]
        except Unfollowed as problem:
            words = f"The simulation could not be read for all its parameters: {problem}."
            unread = Proof(
                "not proved", [opening(*self.setting)], [Obligation("followed", "open", (words,))], None, title
            )
            return unread if by_passes is None else by_passes
        self._reading, self.spec, self._payoff = loops.reading, loops.reading.spec, loops.payoff
        spec = self.family(within)
        assert spec is not None
        counts_turns = self._payoff == ZERO and all(move.reward == number(1) for move in spec.moves)
        word = "mean" if self._word == "pmf" else self._word
        question = of_earnings(word, self._orders[-1], Earning(counts_turns, self._payoff), None)
        assert question.at_start is not None
        question = question._replace(at_start=question.at_start._replace(subject=(self._subject,)))
        if counts_turns:
            spec = spec._replace(moves=tuple(move._replace(reward=ZERO) for move in spec.moves))
        self._problem = Problem(spec, question, equals, by_state, read_ranking(ranking, spec), title, self)  # type: ignore[arg-type]
        proof = replace(self._problem.proof(), family=family_of(spec, title))
        return by_passes if by_passes is not None and proof.verdict == "not proved" else proof

    def _by_passes(self, equals: object, title: str | None) -> Proof:
        def read(program: SymbolicProgram) -> tuple[Sequence[Need], dict[int, Recurrence]]:
            passes = Passes(program)
            return passes.needs, {order: passes.recurrence(self._result_of, order) for order in self._orders}

        needs, recurrences = self._read(read)
        claimed = (
            None if equals is None else read_formula("equals", getattr(equals, "formula", equals), self.parameters)
        )

        def first_tasks(formula: Node | None) -> Iterator[Task]:
            words = "The passes were read from the simulation's code, for all values of its numbers."
            yield Task("followed", (words,), lambda: self._require([self.assumed], needs) or True)  # type: ignore[func-returns-value,has-type]
            if formula is not None:
                yield Task("small-cases", (), partial(self._compared, partial(evaluate, formula)))

        combine = (lambda moments: moments[1] - moments[0] ** 2) if self._word == "variance" else (lambda x: x[0])
        problem = PassesProblem(self.setting, self._subject, recurrences, combine, claimed)  # type: ignore[has-type]
        return problem.proof(lambda formula: list(first_tasks(formula)), self._wrong_at, title)

    def real_chain(self, point: Point) -> Chain[FamilyState]:
        """Return the chain that was read. The simulation's own has other states, so only their answers are compared."""
        assert self.spec is not None and self.spec.start is not None
        return self.spec.chain(self.spec.moved(self.spec.start, point), SMALL_CHAIN)

    def _agrees(self, spec: FamilySpec) -> tuple[str]:
        problem = self._problem
        assert problem.question.at_start is not None
        return self._compared(partial(problem.true_value, problem.question.at_start))
