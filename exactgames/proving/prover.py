"""`prove`, for a game or the claims of a family, and `prove_statement`, for an identity or inequality."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from exactgames.errors import ArgumentError, brief
from exactgames.expressions.evaluation import evaluate
from exactgames.expressions.functions import NoValue
from exactgames.expressions.inputs import read_formula, read_names
from exactgames.expressions.printers import plain
from exactgames.expressions.trees import COMPARISONS, apply, conjuncts, free_names
from exactgames.numbers.display import short_text
from exactgames.proving.about_the_start import Problem
from exactgames.proving.claims import AtStart, Theorem
from exactgames.proving.counterexamples import Counterexample
from exactgames.proving.family import Family, Formula, Formulas, Names, Outcomes, family_of, read_ranking, theorem_of
from exactgames.proving.proof import Obligation, Proof
from exactgames.proving.proof_search import Attempt, Task
from exactgames.proving.questions import Goal, read_question
from exactgames.proving.theorem_text import setting
from exactgames.proving.theorems import prove_theorem
from exactgames.reasoning.family_spec import Point, holds
from exactgames.simulation import DRAWS

if TYPE_CHECKING:
    from exactgames.conjectures.guesses import Guess


def prove(
    family: "Family | Callable[..., object]",
    *,
    length: Formula | None = None,
    variance: Formula | None = None,
    outcomes: Outcomes | None = None,
    ranking: Formulas | None = None,
    assume: Formulas | None = None,
    of: str | None = None,
    real: Names | None = None,
    equals: "Formula | Guess | None" = None,
    by_state: Formulas | None = None,
    payoff: Formula | None = None,
    given: Formula | None = None,
    within: Formulas | None = None,
) -> Proof:
    """Prove a formula for all parameters, from a game's Python rules or for a `Family`.

    A claim that is not proved is "refuted" if a counterexample is found, and else "not proved".

    Args:
        family: A `Family`, or a function of the game's parameters that returns a chain or is a simulation.
        length: For a family, a claim about the expected length from every state, in place of its own claims.
        variance: For a family, a claim about the variance of the length.
        outcomes: For a family, claims ``{condition on the ending: probability}``.
        ranking: A quantity that some move always lowers, which helps to show that play ends.
        assume: A condition on the parameters.
        of: The statistic, named as for `table`. By default it is the mean.
        real: The parameters that need not be whole numbers.
        equals: The statistic's value from the start, or a `Guess`. It is found if it is left out.
        by_state: The statistic's value from every state. It is found if it is left out.
        payoff: A formula in the state, which the ending adds to the total.
        given: A kind of ending, on which the statistic is conditioned.
        within: The range of the states. It is found if it is left out.

    >>> def frog(n):
    ...     return eg.Chain.from_play(n, lambda k, rng: rng.randrange(k), until=lambda k: k == 0)
    >>> prove(frog, assume="n >= 0").formula
    'H(n)'
    >>> from exactgames.games.families import ruin
    >>> prove(ruin).verdict, prove(ruin, length="k(n-k)^2").verdict
    ('proved', 'refuted')
    """
    asked = [option for option in (of, equals, by_state, payoff, given) if option is not None]
    if any(claim is not None for claim in (length, variance, outcomes)) and (asked or not isinstance(family, Family)):
        raise ArgumentError("length, variance and outcomes are a Family's claims. Here use of, equals and by_state.")
    if isinstance(family, Family):
        if any(option is not None for option in (assume, real, within)):
            raise ArgumentError("A Family has its own assume, real and within.")
        if not asked:
            return replace(_prove_claims(theorem_of(family, length, variance, outcomes, ranking)), family=family)
        spec, game, title = family._rules, None, family.name
        order = read_ranking(ranking, spec) or family._ranking
    elif callable(family):
        from exactgames.proving.from_rules import ReadGame

        game, title = ReadGame(family, assume, read_names("real", real or ())), getattr(family, "__name__", None)
        if (read := game.family(within)) is None:
            if game.in_a_small_case is DRAWS:
                from exactgames.proving.from_simulation import ReadSimulation

                if payoff is not None or given is not None:
                    raise ArgumentError(
                        "A proof about a simulation takes no payoff and no given. Return what you need."
                    )
                return ReadSimulation(family, assume, game.real, of or "mean").proof(equals, by_state, within, ranking)
            opening = [setting(game.parameters, game.real, game.assumed)]
            if refusal := game.refusal():
                return Proof("not proved", opening, [Obligation("followed", "open", (refusal,))], None, title)
            attempt = Attempt(game.parameters, game.real, game.assumed)
            return attempt.run(game.tasks(None), lambda *_: None, opening, title)
        spec, order, family = read, read_ranking(ranking, read), family_of(read, title)
    else:
        raise ArgumentError(
            f"prove takes the function that makes a game from its parameters, or an eg.Family, not {brief(family)}."
        )
    question = read_question(of or ("mean" if payoff is None else "total.mean"), spec, payoff, given)
    return replace(Problem(spec, question, equals, by_state, order, title, game).proof(), family=family)


def _prove_claims(theorem: Theorem) -> Proof:
    """Prove a family's claims for every state or, failing that, a lone claim with no state variable from the start."""
    spec, claims = theorem.spec, theorem.claims
    proof = prove_theorem(theorem)
    by_state = [plain(claim.formula) if free_names(claim.formula) & {*spec.state} else None for claim in claims]
    if proof or spec.start is None or by_state[-1] is not None or len(claims) > 1 + len(claims[-1].needs):
        return proof
    if None in by_state[:-1]:  # a claim about the start that would go unchecked
        return proof
    question = Goal(claims, AtStart(claims[-1].subject, lambda values: values[-1]))
    return Problem(spec, question, plain(claims[-1].formula), by_state, theorem.ranking, theorem.name).proof()


def prove_statement(statement: Formulas, *, whole: Names = (), real: Names = (), assume: Formulas = ()) -> Proof:
    """Prove an identity or inequality for all `whole` and `real` numbers that satisfy `assume`.

    >>> prove_statement("H(n+1) - H(n-1) == (2n+1)/(n(n+1))", whole="n", assume="n >= 1").verdict
    'proved'
    """
    reals = read_names("real", real)
    names = tuple(dict.fromkeys(read_names("whole", whole) + reals))
    goal = read_formula("The statement", statement, names, "condition")
    given = read_formula("assume", assume, names, "condition")

    def hunt(point: Point, _: str) -> Counterexample | None:
        try:
            parts = conjuncts(goal) if holds(given, point) else []
            wrong = next((part for part in parts if not evaluate(part, point)), None)
        except NoValue as error:
            return Counterexample("defined", point, f"the statement is undefined: {error}")
        if wrong is None:
            return None
        if wrong.op in COMPARISONS:
            left, right = (short_text(evaluate(side, point)) for side in wrong.args)
            return Counterexample("statement", point, f"the sides of {plain(wrong)} are {left} and {right}")
        return Counterexample("statement", point, f"{plain(wrong)} is false")

    attempt = Attempt(names, reals, given)
    tasks = [
        Task("non-empty", ("The assumptions can hold.",), lambda: bool(attempt.samples)),
        Task("defined", (goal, " is defined."), lambda: attempt.reasoner.is_defined([], apply("and", given, goal))),
        Task("statement", (goal, "."), lambda: attempt.reasoner.entails([given], goal)),
    ]
    return attempt.run(tasks, hunt, [(*setting(names, reals, given), "Then ", goal, ".")])
