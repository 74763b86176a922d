"""Proofs about a simulation of n passes, from the recurrence of its moments."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import sympy
from sympy.polys.matrices import DomainMatrix

from exactgames.expressions.from_sympy import tree_of
from exactgames.expressions.printers import plain
from exactgames.expressions.simplifying import simplified
from exactgames.expressions.trees import Node, apply, free_names, minus, name, number
from exactgames.expressions.trees import replace as substituted
from exactgames.proving.counterexamples import Counterexample
from exactgames.proving.proof import Proof, Sentence, displayed
from exactgames.proving.proof_search import Attempt, Task
from exactgames.proving.theorem_text import setting as opening
from exactgames.reasoning.family_spec import Point
from exactgames.reasoning.logic.deduction import Reasoner
from exactgames.reasoning.logic.domains import OutOfReach
from exactgames.reasoning.reading.passes import Recurrence
from exactgames.reasoning.reading.simulation import Setting

CONCLUSION = "A linear recurrence has only one solution with these first values, so that is the moment."


class ClosedForm(NamedTuple):
    """A solution of a recurrence in the number of passes. It need not hold for fewer than `least` of them."""

    formula: sympy.Expr
    least: int


def closed_form(recurrence: Recurrence, passes: sympy.Symbol) -> ClosedForm:
    """Return the solution as a sum of polynomials times powers. Raise `OutOfReach` if a base is irrational."""
    root, order = sympy.Dummy(), len(recurrence.factors)
    polynomial = sympy.together(root**order - sum(x * root**k for k, x in enumerate(recurrence.factors)))
    terms, least = list[sympy.Expr](), 0
    for factor, times in sympy.factor_list(sympy.numer(polynomial))[1]:
        if (degree := sympy.degree(factor, root)) > 1:
            raise OutOfReach("the recurrence has roots that are irrational")
        if degree and (base := sympy.factor(-factor.subs(root, 0) / sympy.diff(factor, root))) == 0:
            least = int(times)
        elif degree:
            terms += [passes**k * base**passes for k in range(times)]
    if not terms:
        return ClosedForm(sympy.S.Zero, least)
    rows = [[*(term.subs(passes, k) for term in terms), recurrence.first[k]] for k in range(least, order)]
    solved = DomainMatrix.from_Matrix(sympy.Matrix(rows)).to_field().rref()[0].to_Matrix()
    return ClosedForm(sympy.Add(*(solved[k, -1] * term for k, term in enumerate(terms))), least)


def _tidy(formula: sympy.Expr, passes: sympy.Symbol) -> Node:
    """Return the formula with one term for each power, whose coefficient is factored."""
    parts: dict[sympy.Expr, sympy.Expr] = {}
    powers = {x: sympy.Dummy() for x in formula.atoms(sympy.Pow) if x.exp.has(passes)}
    masked = formula.xreplace(powers)
    for degrees, coefficient in sympy.Poly(masked, *powers.values()).terms() if powers else [((), masked)]:
        base = sympy.factor(sympy.Mul(*(x.base ** (k * x.exp / passes) for x, k in zip(powers, degrees))))
        parts[base] = parts.get(base, 0) + coefficient
    trees = []
    for base, coefficient in parts.items():
        is_negative = coefficient.is_Rational and coefficient < 0
        tree = tree_of(sympy.factor(-coefficient if is_negative else coefficient), positive_first=True)
        if base.is_Rational and base.p == 1 and base != 1:
            tree = apply("*", tree, apply("inv", apply("^", int(base.q), name(passes.name))))
        elif base != 1:
            tree = apply("*", tree, apply("^", tree_of(base, positive_first=True), name(passes.name)))
        trees += [apply("neg", tree) if is_negative else tree] if sympy.cancel(coefficient) != 0 else []
    return apply("+", *trees[::-1]) if trees else number(0)


def _times(factor: sympy.Expr, value: Node) -> Node:
    if factor.could_extract_minus_sign():
        return apply("neg", _times(-factor, value))
    return value if factor == 1 else apply("*", tree_of(factor), value)


class PassesProblem(NamedTuple):
    """A statistic of a simulation. `recurrences` has those of its moments, by their order, and `combine` gives it."""

    setting: Setting
    subject: str
    recurrences: dict[int, Recurrence]
    combine: Callable[[Sequence[sympy.Expr]], sympy.Expr]
    claimed: Node | None

    def proof(
        self,
        first_tasks: Callable[[Node | None], Sequence[Task]],
        wrong_at: Callable[[Node, Point], Counterexample | None],
        title: str | None,
    ) -> Proof:
        """Return the proof. `first_tasks` show that the passes were read rightly, given the formula if there is one."""
        parameters, real, assume = self.setting
        count = next(iter(self.recurrences.values())).passes
        letter = next(x for x in ("N", "K", "J", "N_") if x not in parameters)
        passes, attempt = sympy.Symbol(letter), Attempt(parameters, real, assume)
        reasoner = Reasoner([*parameters, letter], real)
        try:
            forms = [closed_form(recurrence, passes) for recurrence in self.recurrences.values()]
        except OutOfReach as problem:
            forms, reason = [], problem

        def no_formula() -> bool:
            raise reason

        found = self._formula(forms, passes, count, reasoner) if forms else None
        formula = self.claimed or found
        tasks = [*first_tasks(found), *self._tasks(forms, passes, count, reasoner)]
        if found is None or formula is None:
            tasks.append(Task("formula", ("There is a formula in the number of passes.",), no_formula, cure=str))
        else:
            words = "With ", apply("==", name(letter), count), ", that gives the claim."
            is_claim = partial(attempt.reasoner.entails, [assume], apply("==", formula, found))
            tasks.append(Task("defined", (), lambda: attempt.reasoner.is_defined([assume], formula)))
            tasks.append(Task("start-value", words, lambda: formula is found or is_claim()))
        theorem: list[Sentence] = [opening(parameters, real, assume)]
        theorem += [(f"Then {self.subject} is", displayed(formula))] if formula else []
        proof = attempt.run(tasks, lambda point, _: self.claimed and wrong_at(self.claimed, point), theorem, title)
        return replace(proof, _conclusion=CONCLUSION, formula=plain(formula)) if proof and formula else proof

    def _formula(self, forms: Sequence[ClosedForm], passes: sympy.Symbol, count: Node, reasoner: Reasoner) -> Node:
        """Return the statistic in the parameters, with a case for each small number of passes that needs one."""
        general = self.combine([form.formula for form in forms])
        formula = substituted(_tidy(general, passes), {name(passes.name): count})
        least = max(form.least for form in forms)
        for few in reversed(range(max(least, 1))):
            moments = zip(self.recurrences.values(), forms)
            value = self.combine(
                [x.first[few] if few < own.least else own.formula.subs(passes, few) for x, own in moments]
            )
            is_apart = sympy.cancel(value - general.subs(passes, few)) != 0
            test = apply("==", count, few) if few else apply("<=" if is_apart else "<", count, 0)
            if (is_apart or not few) and not reasoner.is_impossible(self.setting.assume, test):
                formula = apply("if", simplified(test), tree_of(sympy.factor(value)), formula)
        return formula

    def _tasks(
        self, forms: Sequence[ClosedForm], passes: sympy.Symbol, count: Node, reasoner: Reasoner
    ) -> Iterator[Task]:
        assume, at = self.setting.assume, name(passes.name)
        for (order, (_, first, factors, is_confirmed)), form in zip_longest(self.recurrences.items(), forms):
            letter = f"M{order}" if order > 1 else "M"
            power = "the result" if order == 1 else f"the result to the power {order}"
            values = [apply(letter, simplified(apply("+", at, k))) for k in range(len(factors) + 1)]
            terms = [_times(x, value) for x, value in zip(factors, values) if x != 0]
            equation = apply("==", values[-1], apply("+", *terms[::-1]) if terms else number(0))
            known = [part for k, x in enumerate(first) for part in (", ", apply("==", apply(letter, k), tree_of(x)))]
            words: Sentence = (
                "Let ", values[0], f" be the mean of {power}, if the loop makes ", at, " passes. The moves of one pass "
                "give an identity of polynomials in the program's numbers, by which", displayed(equation),
                *(("It begins with ", *known[1:], ".") if known else ()),
            )  # fmt: skip
            yield Task("recurrence", words, partial(bool, is_confirmed))
            if form is not None:
                solution = apply("==", values[0], tree := _tidy(form.formula, passes))
                condition = (", for ", apply(">=", at, form.least)) if form.least else ()
                words = "Both are satisfied by ", solution, *condition, "."
                yield Task("formula", words, partial(_solves, tree, first, factors, form.least, at, [assume], reasoner))


def _solves(
    formula: Node,
    first: Sequence[sympy.Expr],
    factors: Sequence[sympy.Expr],
    least: int,
    at: Node,
    facts: list[Node],
    reasoner: Reasoner,
) -> bool:
    """Return whether the formula is shown to satisfy the recurrence from `least` on, and to have its first values."""

    def value(place: Node | int) -> Node:
        return substituted(formula, {at: apply("+", place, 0)})

    earlier = [apply("*", tree_of(x), value(apply("+", at, k - least))) for k, x in enumerate(factors) if k >= least]
    step = minus(value(apply("+", at, len(factors) - least)), apply("+", 0, *earlier))
    starts = [apply("==", value(k), tree_of(x)) for k, x in enumerate(first) if k >= least]
    later = [*facts, apply(">=", at, least)]
    is_defined = not free_names(formula) or reasoner.is_defined(later, formula)
    return (
        is_defined and reasoner.entails(later, apply("==", step, 0)) and all(reasoner.entails(facts, x) for x in starts)
    )
