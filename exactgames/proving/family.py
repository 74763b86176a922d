"""`Family`: one chain for each value of the parameters, stated by symbolic moves."""

import keyword
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from inspect import Parameter, Signature
from itertools import product
from typing import TYPE_CHECKING, TypeAlias, Union

from gmpy2 import mpq

from exactgames.chain.chain import Chain
from exactgames.chain.moves import Step, Weighted
from exactgames.errors import ArgumentError, FormulaError, LimitError, brief, nearest
from exactgames.explore.guards.growth import Overgrown
from exactgames.expressions.evaluation import evaluate
from exactgames.expressions.functions import NoValue
from exactgames.expressions.inputs import read_formula, read_names, read_value
from exactgames.expressions.printers import plain
from exactgames.expressions.trees import Node, apply, conjuncts, free_names, name, number
from exactgames.numbers.display import assignments
from exactgames.numbers.reading import read_whole
from exactgames.numbers.types import NumberLike
from exactgames.proving.claims import Claim, Mean, OutcomeChance, Theorem, Variance, with_their_needs
from exactgames.proving.questions import read_ending, read_state
from exactgames.reasoning.family_spec import FamilySpec, FamilyState, Point, Span, SymbolicMove, ending_named
from exactgames.reasoning.logic.domains import OutOfReach
from exactgames.runtime.limits import limit

if TYPE_CHECKING:
    from sympy import Symbol

# What users write.
Formula: TypeAlias = NumberLike  # text, a number or a sympy expression
Formulas: TypeAlias = Formula | Sequence[Formula]  # the parts of a state, or conditions that must all hold
Names: TypeAlias = Union[str, "Symbol", Iterable[Union[str, "Symbol"]]]
Outcomes: TypeAlias = Weighted[Formulas]  # {condition on the ending: probability}


FEW_STATES = 5000  # of a chain that is explored without asking whether it is endless

_SPAN = re.compile(r"\s*(?P<index>\w+)\s*=(?!=)(?P<first>[^=]+)\.\.(?P<last>[^=]+)")
_NAMED = re.compile(r"""\s*(['"])(?P<name>.+)\1\s*""")


class Family:
    """A chain for every value of the parameters, with claims about it for `prove`.

    Each formula is text, a number or a sympy expression. The claims are formulas in the state.

    Args:
        state: The names of the state variables, which are whole numbers.
        within: The range of the states, as conditions.
        until: The condition that picks the endings.
        moves: ``{next_state: probability}``, or a list of ``(next_state, probability)`` and
            ``(next_state, probability, guard)``. A move with a range after it, as in ``("j", "1/k", "j=0..k-1")``,
            stands for one move for each j. A next state may be an `eg.Step` with a reward, or the name of an ending
            in quotes.
        parameters: The names of the parameters, which are whole numbers.
        real: The parameters that need not be whole numbers.
        assume: Conditions that restrict the parameters.
        start: The state at which play starts, in terms of the parameters.
        length: A claim about the expected length.
        variance: A claim about the variance of the length.
        outcomes: Claims ``{condition on the ending: probability}``.
        ranking: A quantity that some move always lowers, which helps to show that play ends.
        name: The name that heads a proof.

    >>> ruin = Family(state="k", parameters="n", within="0 <= k <= n", until="k == 0 or k == n",
    ...               moves={"k+1": "1/2", "k-1": "1/2"}, length="k(n-k)")
    >>> ruin.chain(n=10, k=3).length().mean()
    Fraction(21, 1)
    """

    def __init__(
        self,
        *,
        state: Names,
        within: Formulas,
        until: Formula,
        moves: Weighted[Formulas] | Iterable[Sequence[Formulas]],
        parameters: Names = (),
        real: Names = (),
        assume: Formulas = (),
        start: Formulas | None = None,
        length: Formula | None = None,
        variance: Formula | None = None,
        outcomes: Outcomes | None = None,
        ranking: Formulas | None = None,
        name: str | None = None,
    ) -> None:
        if isinstance(state, set | frozenset) and len(state) > 1:
            raise ArgumentError("state must list its variables in the order of a move's parts, and a set has no order.")
        variables = read_names("state", state)
        wholes, reals = read_names("parameters", parameters), read_names("real", real)
        given = wholes + tuple(item for item in reals if item not in wholes)
        names = given + variables
        if not variables or len(set(names)) < len(names):
            raise ArgumentError("A family needs a state variable, and each variable and parameter needs its own name.")
        self.name = name
        self._rules = FamilySpec(
            state=variables,
            parameters=given,
            real=frozenset(reals),
            assume=read_formula("assume", assume, given, "condition"),
            within=read_formula("within", within, names, "condition"),
            until=_read_until(until, names),
            moves=_read_moves(moves, names, variables),
            start=None if start is None else read_state("start", start, given, variables),
        )
        self._claims = _read_claims(length, variance, outcomes, self._rules)
        self._ranking = read_ranking(ranking, self._rules)

    def chain(self, /, **values: NumberLike) -> Chain[FamilyState]:
        """Return the chain for these parameters. Values for the state variables set the start, or else `start` does.

        Calling the family does the same, so a family can stand wherever a game does.

        >>> from exactgames.games.families import coupon_collector
        >>> coupon_collector.chain(n=3).length().mean(), coupon_collector(n=3, k=2).length().mean()
        (Fraction(11, 2), Fraction(3, 1))
        """
        spec = self._rules
        point = _read_point(spec, values)
        try:
            _require_assumptions(spec, point)
            if spec.start is not None:
                point = spec.moved(spec.start, point) | point
            if not spec.contains(point):
                raise ArgumentError(f"The start at {assignments(point)} is outside the range {plain(spec.within)}.")
            with suppress(Overgrown):
                return spec.chain(point, min(FEW_STATES, limit("states")))
            if _is_endless(spec, point):
                raise LimitError(
                    "A Family makes only finite chains, and play in this one can go ever further, so give it a bound "
                    "or state the game with eg.InfiniteChain.from_rules."
                )
            return spec.chain(point)
        except NoValue as error:
            raise FormulaError(f"The family is undefined at {assignments(point)}: {error}.") from None

    __call__ = chain

    @property
    def __signature__(self) -> Signature:
        """The signature that the command line and sweeps see when they take the family for a game."""
        spec = self._rules
        if any(map(keyword.iskeyword, spec.names)):  # a signature cannot name lambda
            return Signature([Parameter("values", Parameter.VAR_KEYWORD)])
        optional = () if spec.start is None else spec.state
        defaults = {item: None if item in optional else Parameter.empty for item in spec.names}
        return Signature([Parameter(item, Parameter.KEYWORD_ONLY, default=value) for item, value in defaults.items()])

    def __repr__(self) -> str:
        title = f"Family {self.name}" if self.name else "Family"
        return f"<{title} of chains on {plain(self._rules.within)}>"


def theorem_of(
    family: Family,
    length: Formula | None = None,
    variance: Formula | None = None,
    outcomes: Outcomes | None = None,
    ranking: Formulas | None = None,
) -> Theorem:
    """Return the family's theorem. Any claims or ranking that are given take the place of its own."""
    spec = family._rules
    given = _read_claims(length, variance, outcomes, spec)
    claims = with_their_needs(given, family._claims) if given else family._claims
    return Theorem(spec, claims, read_ranking(ranking, spec) or family._ranking, family.name)


def read_ranking(ranking: Formulas | None, spec: FamilySpec) -> Node | None:
    return None if ranking is None else read_formula("ranking", ranking, spec.names, "tuple")


def family_of(spec: FamilySpec, name: str | None) -> Family:
    family = object.__new__(Family)
    family.name, family._rules, family._claims, family._ranking = name, spec, (), None
    return family


def _read_point(spec: FamilySpec, values: Mapping[str, object]) -> Point:
    if unknown := [item for item in values if item not in spec.names]:
        raise ArgumentError(f"This family has no parameter {unknown[0]}. {nearest(unknown[0], spec.names)}")
    needed = spec.names if spec.start is None else spec.parameters
    if missing := [item for item in needed if item not in values]:
        raise ArgumentError(f"This family needs a value for {', '.join(missing)}.")
    return {
        item: read_value(item, values[item]) if item in spec.real else mpq(read_whole(item, values[item], least=None))
        for item in spec.names
        if item in values
    }


def _require_assumptions(spec: FamilySpec, point: Point) -> None:
    """Refuse parameters that break an assumption. One about a symbol cannot be tested, and is taken on trust."""
    for condition in conjuncts(spec.assume):
        is_numeric = all(isinstance(point[item], mpq) for item in free_names(condition))
        if is_numeric and not evaluate(condition, point):
            raise ArgumentError(f"This family assumes {plain(condition)}, which fails at {assignments(point)}.")


def _is_endless(spec: FamilySpec, start: Point) -> bool:
    """Return whether some variable is shown to be able to go ever further from its start, without ending play."""
    from exactgames.reasoning.logic.deduction import Reasoner

    known = [apply("==", name(x), number(start[x])) for x in spec.parameters if isinstance(start[x], mpq)]
    playing = apply("and", *spec.playing)
    going_on = [
        (move.target, apply("and", move.guard, apply(">", move.probability, 0), spec.after(move.target, playing)))
        for move in spec.moves
        if not (move.is_named or move.spans)
    ]
    for x, further in product(spec.state, "<>"):
        onward = (apply("and", is_open, apply(further, spec.after(to, name(x)), name(x))) for to, is_open in going_on)
        beyond = apply(f"{further}=", name(x), number(start[x]))
        with suppress(OutOfReach):
            if Reasoner(spec.names, spec.real).truth([*known, playing, beyond], apply("or", *onward)):
                return True
    return False


def _read_until(until: object, names: tuple[str, ...]) -> Node:
    if isinstance(until, list | tuple):
        raise FormulaError('until is one condition. Join its parts with "or" or "and", whichever you mean.')
    return read_formula("until", until, names, "condition")


def _read_moves(moves: object, names: tuple[str, ...], variables: tuple[str, ...]) -> tuple[SymbolicMove, ...]:
    entries = moves.items() if isinstance(moves, Mapping) else moves
    listed = list(entries) if isinstance(entries, Iterable) else []
    if not listed or not all(isinstance(move, list | tuple) and len(move) >= 2 for move in listed):
        raise ArgumentError(
            "moves must be {next_state: probability}, or a list of (next_state, probability) and "
            f"(next_state, probability, guard), not {brief(moves)}."
        )
    return tuple(_read_move(place, move, names, variables) for place, move in enumerate(listed, 1))


def _read_move(place: int, move: Sequence[object], names: tuple[str, ...], variables: tuple[str, ...]) -> SymbolicMove:
    target, probability, *more = move
    spans, guards = [], []
    for item in more:
        if not (isinstance(item, str) and (found := _SPAN.fullmatch(item))):
            guards.append(item)
        elif found["index"] in names:
            raise FormulaError(f"Move {place}: the index {found['index']} needs a name of its own.")
        else:
            [index] = read_names("An index", found["index"])
            first, last = (read_formula(f"The range of move {place}", found[end], names) for end in ("first", "last"))
            spans.append(Span(index, first, last))
            names = (*names, found["index"])
    target, reward = (target.next_state, target.reward) if isinstance(target, Step) else (target, 0)
    named = _NAMED.fullmatch(target) if isinstance(target, str) else None
    return SymbolicMove(
        ending_named(named["name"]) if named else read_state(f"Move {place}", target, names, variables),
        read_formula(f"The probability of move {place}", probability, names),
        read_formula(f"The guard of move {place}", guards, names, "condition"),
        read_formula(f"The reward of move {place}", reward, names),
        tuple(spans),
    )


def _read_claims(length: object, variance: object, outcomes: object, spec: FamilySpec) -> tuple[Claim, ...]:
    names = spec.names
    if not (outcomes is None or isinstance(outcomes, Mapping)):
        raise ArgumentError(f'outcomes must be a mapping, such as {{"k == n": "k/n"}}, not {brief(outcomes)}.')
    claims: list[Claim] = []
    if length is not None:
        claims.append(Mean(read_formula("length", length, names)))
    if variance is not None:
        claims.append(Variance(read_formula("variance", variance, names)))
    for ending, chance in (outcomes or {}).items():
        formula = read_formula("outcomes", chance, names)
        is_named = isinstance(ending, str) and ending.strip("'\"") in spec.named_endings
        at = read_ending("outcomes", ending, spec) if is_named else read_formula("outcomes", ending, names, "condition")
        claims.append(OutcomeChance(formula, at))
    return tuple(claims)
