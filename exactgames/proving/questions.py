"""The claims that a statistic's name asks of a family, and how they give the statistic's value from the start."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from exactgames.errors import ArgumentError, FormulaError, brief
from exactgames.expressions.inputs import read_formula
from exactgames.expressions.trees import Node, apply, free_names, minus, over
from exactgames.proving.claims import AtStart, Claim, Earning, Mean, Moment, OutcomeChance, Stationary, Variance
from exactgames.reasoning.family_spec import ZERO, FamilySpec, ending_named
from exactgames.sweep.statistics import statistic

OFFERED = (
    "mean, variance and moment(K), alone or after `total.`, `time.` or `jumps.`; outcome(ENDING); stationary and "
    "stationary(STATE); and return_time.mean, where play goes by turns"
)


class Goal(NamedTuple):
    """The claims to prove, as yet without formulas, and the value from the start. No claims mean the stationary law."""

    claims: tuple[Claim, ...]
    at_start: AtStart | None


def read_state(role: str, text: object, names: Sequence[str], variables: Sequence[str]) -> Node:
    """Return the state that gives each of the `variables` a formula in the `names`."""
    state = read_formula(role, text, names, "tuple")
    if len(state.args) != len(variables):
        raise FormulaError(f"{role}: {brief(text)} must give one value for each of {', '.join(variables)}.")
    return state


def _about_the_state(role: str, formula: Node, spec: FamilySpec) -> Node:
    if free_names(formula).isdisjoint(spec.state):
        raise FormulaError(f"{role} says nothing of the state, whose parts are called {', '.join(spec.state)}.")
    return formula


def read_ending(role: str, text: object, spec: FamilySpec) -> Node:
    """Return the ending that `text` means: a name, a state in terms of the parameters, or a condition on the state."""
    if (named := str(text).strip().strip("'\"")) in spec.named_endings:
        return ending_named(named)
    with suppress(FormulaError):
        return spec.is_at(read_state(role, text, spec.parameters, spec.state))
    try:
        return _about_the_state(role, read_formula(role, text, spec.names, "condition"), spec)
    except FormulaError as error:
        named_ones = f" The endings with names are {', '.join(spec.named_endings)}." if spec.named_endings else ""
        raise FormulaError(f"{error}{named_ones}") from None


def read_question(of: object, spec: FamilySpec, payoff: object = None, given: object = None) -> Goal:
    """Return what must be proved for a statistic, which is named just as it is for a table."""
    asked = statistic(of, by="state" if str(of).strip().lower() == "stationary" else None)
    word, argument, law = asked.kind.name, asked.asked.argument, asked.asked.law_name
    if law == "time" and not spec.has_rates:
        raise ArgumentError("Only a chain from rates takes a time. This one goes by turns: ask for its mean.")
    law = "time" if law == "length" and spec.has_rates else law
    order = int(argument) if word == "moment" and argument.isdigit() else {"mean": 1, "variance": 2}.get(word, 0)
    is_of_earnings = order > 0 and law in ("length", "jumps", "time", "total") and not asked.asked.reward
    if payoff is not None and not (is_of_earnings and law == "total"):
        raise ArgumentError("A payoff counts towards the total. Ask for total.mean, or the like.")
    if given is not None and not is_of_earnings:
        raise ArgumentError("given goes with a mean, a variance or a moment.")
    if is_of_earnings:
        paid = ZERO if payoff is None else read_formula("payoff", payoff, spec.names)
        if any(f"{item}1" in spec.state for item in free_names(paid)):  # a state variable was renamed for a parameter
            _about_the_state("payoff", paid, spec)
        earning = Earning(law in ("length", "jumps"), paid, counts_time=law == "time")
        return of_earnings(word, order, earning, None if given is None else read_ending("given", given, spec))
    if word == "outcome":
        claim = OutcomeChance(ZERO, read_ending("of", argument, spec))
        return Goal((claim,), AtStart(claim.subject, lambda values: values[0]))
    if word == "stationary":
        at = read_state("of", argument, spec.parameters, spec.state) if argument else None
        return Goal((), at and AtStart((*Stationary.subject, " at ", at), lambda values: values[0], at=at))
    if (law, word, argument) == ("return_time", "mean", "") and not spec.has_rates:
        return Goal((), AtStart(("the mean time to return",), lambda values: over(1, values[0])))
    raise ArgumentError(f"There is no proof for the statistic {str(of)!r}. There are proofs for {OFFERED}.")


def of_earnings(word: str, order: int, earning: Earning, ending: Node | None) -> Goal:
    """Return the goal for a mean, variance or moment. Given an `ending`, moments are divided by its chance."""
    last: Claim = Moment(ZERO, order, earning, ending)
    if ending is None:
        last = {"mean": Mean(ZERO, earning), "variance": Variance(ZERO, earning)}.get(word, last)
        return Goal((*last.needs, last), AtStart(last.subject, lambda values: values[-1]))

    def value(values: Sequence[Node]) -> Node:
        moments = [over(moment, values[0]) for moment in values[1:]]
        return minus(moments[1], apply("^", moments[0], 2)) if word == "variance" else moments[-1]

    what = f"the {word if word != 'moment' else f'moment of order {order}'} of the {earning.noun}"
    return Goal((*last.needs, last), AtStart((f"{what}, given an ending with ", ending, ","), value))
