"""Proofs of a statistic's value from the start of play, which find whatever formula the user has not given."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING

from exactgames.chain.chain import Chain
from exactgames.errors import ArgumentError, ExactGamesError, UndefinedError
from exactgames.expressions.evaluation import compare, evaluate
from exactgames.expressions.functions import NoValue, Value
from exactgames.expressions.inputs import read_formula, read_value
from exactgames.expressions.simplifying import simplified
from exactgames.expressions.trees import Node, apply, name
from exactgames.numbers.display import short_text
from exactgames.proving.claims import AtStart, Claim, Stationary, Theorem
from exactgames.proving.counterexamples import SMALL_CHAIN, Counterexample
from exactgames.proving.discovery import parameter_points, proposals
from exactgames.proving.family import Formulas
from exactgames.proving.proof import Proof, plain_text
from exactgames.proving.proof_search import STOPS, Task
from exactgames.proving.questions import Goal
from exactgames.proving.theorems import Doubts, prove_theorem
from exactgames.proving.working import shortest
from exactgames.reasoning.family_spec import ZERO, FamilySpec, FamilyState, Point, holds
from exactgames.reasoning.logic.deduction import Reasoner

if TYPE_CHECKING:
    from exactgames.conjectures.guesses import Guess
    from exactgames.proving.from_rules import ReadGame

CASES_TRIED = 12


@dataclass
class Problem:
    """A statistic to prove of a family, with the formulas that the user claims from the start and from every state.

    If there is a `game`, the family was read from its rules, and a fault in its range refutes nothing about that game.
    """

    spec: FamilySpec
    question: Goal
    equals: "Formulas | Guess | None"
    by_state: "Formulas | Guess | None"
    ranking: Node | None
    name: str | None
    game: "ReadGame | None" = None

    def __post_init__(self) -> None:
        spec, at_start = self.spec, self.question.at_start
        if at_start is None:  # the claim is the whole law
            self.equals, self.by_state = None, self.equals if self.by_state is None else self.by_state
        if spec.start is None and (at_start is not None or self.by_state is None):
            raise ArgumentError("This needs a family with a start.")
        self.reasoner = Reasoner([*spec.names, *spec.indices], spec.real)
        equals = getattr(self.equals, "formula", self.equals)
        self.claimed = None if self.equals is None else read_formula("equals", equals, spec.parameters)
        by_state = () if self.by_state is None else self.by_state
        given = by_state if isinstance(by_state, list | tuple) else [by_state]
        count = max(1, len(self.question.claims))
        if len(given) > count:
            raise ArgumentError(f"by_state has {len(given)} formulas, and this proof needs {count}.")
        formulas = [None if text is None else read_formula("by_state", text, spec.names) for text in given]
        self.given: list[Node | None] = [*[None] * (count - len(given)), *formulas]
        self._chain = cache(self._chain_for)

    def _chain_for(self, values: tuple[Value, ...]) -> Chain[FamilyState]:
        spec, point = self.spec, dict(zip(self.spec.parameters, values))
        assert spec.start is not None
        return self.game.real_chain(point) if self.game else spec.chain(spec.moved(spec.start, point), SMALL_CHAIN)

    def chain(self, point: Point) -> Chain[FamilyState]:
        return self._chain(tuple(point[item] for item in self.spec.parameters))

    def theorem(self, formulas: Sequence[Node], at_start: Node | None) -> Theorem:
        claims = tuple(replace(claim, formula=formula) for claim, formula in zip(self.question.claims, formulas))
        start = self.question.at_start and self.question.at_start._replace(formula=at_start)
        return Theorem(self.spec, claims, self.ranking, self.name, None if claims else Stationary(formulas[0]), start)

    def wrong_at_start(self, formula: Node | None, point: Point) -> Counterexample | None:
        """Return a counterexample if solving the chain at `point` shows `formula` to be wrong from the start."""
        parameters, at_start = {item: point[item] for item in self.spec.parameters}, self.question.at_start
        if formula is None or at_start is None or not holds(self.spec.assume, parameters):
            return None
        subject = plain_text(at_start.subject)
        try:
            claimed = evaluate(formula, parameters)
        except NoValue as error:
            return Counterexample("defined", parameters, f"the claim is undefined: {error}")
        try:
            true = self.true_value(at_start, parameters)
        except UndefinedError:
            true = None
        except ExactGamesError:
            return None
        if true is not None and compare("==", true, claimed):
            return None
        problem = f"{subject} is {'infinite' if true is None else short_text(true)}"
        return Counterexample("start-value", parameters, f"{problem}, but the claim gives {short_text(claimed)}")

    def true_value(self, at_start: AtStart, point: Point) -> Value:
        """Return the quantity from the start, by solving the chain. Raise `UndefinedError` if it is infinite."""
        spec, chain, claims = self.spec, self.chain(point), self.question.claims
        assert spec.start is not None
        found = [claim.true_value(chain, lambda state: spec.point_at(state, point)) for claim in claims]
        if not claims:
            found = [chain.stationary().get(spec.state_at(spec.moved(at_start.at or spec.start, point)), 0)]
        if any(isinstance(value, float) for value in found):
            raise UndefinedError("It is infinite.")
        values = {f"#{place}": read_value(f"#{place}", value) for place, value in enumerate(found)}
        return evaluate(at_start.value(list(map(name, values))), values)

    def _formulas(self) -> Iterator[list[Node]]:
        """Yield lists with a formula for each claim, given or proposed. Only the last formula varies between lists."""
        wanted: Sequence[Claim | None] = self.question.claims or [None]
        found: list[Node] = []
        for claim, given in zip(wanted[:-1], self.given):
            if not (formula := given or next(proposals(self.spec, claim, None, self.reasoner), None)):
                return
            found.append(formula)
        given = self.given[-1]
        for formula in [given] if given else proposals(self.spec, wanted[-1], self.claimed, self.reasoner):
            yield [*found, formula]

    def _at_start(self, formulas: Sequence[Node], small: Sequence[Point]) -> Node | None:
        """Return the claimed value from the start, or else the shortest form of it that the `small` cases confirm.

        A form may fail where the start is itself an ending. If all do, the result treats that as a separate case.
        """
        spec, at_start = self.spec, self.question.at_start
        if at_start is None or self.claimed is not None or (state := at_start.at or spec.start) is None:
            return self.claimed
        plainly = at_start.value([spec.after(state, formula) for formula in formulas])
        for form in shortest(plainly), simplified(plainly):
            if not any(self.wrong_at_start(form, point) for point in small):
                return form
        whole = [apply("if", spec.until, claim.at_ending(), f) for claim, f in zip(self.question.claims, formulas)]
        return simplified(at_start.value([spec.after(state, formula) for formula in whole or formulas]))

    def _is_the_users(self, found: Counterexample) -> bool:
        """Return whether a counterexample at some state refutes the user's claim, and not just a proposal of ours."""
        if self.game is None:
            return None not in self.given or found.obligation in ("rules", "start", "non-negative", "total", "range")
        if found.obligation not in ("first-step", "boundary", "defined", "balance") or None in self.given:
            return False
        with suppress(ExactGamesError):
            return found.is_of_a_value and self.spec.state_at(found.point) in self.chain(found.point).states
        return False

    def proof(self) -> Proof:
        """Return the first proof or refutation that a choice of formulas gives, or else the first failed attempt."""
        small = list(islice(parameter_points(self.spec, self.reasoner, per_size=2), CASES_TRIED))
        at_start = partial(self.wrong_at_start, self.claimed)
        doubts = Doubts(self._is_the_users, at_start, list(self.game.tasks(self.spec)) if self.game else [], small)
        first = None
        with suppress(*STOPS):
            is_hopeless = any(map(at_start, small)) or not all(task.attempt() for task in doubts.first_tasks)
            for formulas in () if is_hopeless else self._formulas():
                proof = prove_theorem(self.theorem(formulas, self._at_start(formulas, small)), doubts)
                if proof.verdict != "not proved":
                    return proof
                first = proof if first is None else first
        if first is not None:
            return first
        lacking = Task("formula", ("There is a formula for every state.",), lambda: False)
        return prove_theorem(self.theorem([ZERO] * len(self.given), self.claimed), doubts._replace(instead=lacking))
