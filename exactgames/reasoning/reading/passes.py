"""A simulation of n passes, whose moments obey a linear recurrence.

The numbers that the passes read must have few values, which make a *phase*. All the others are variables, and a pass
gives them polynomials in the old ones. Let f(0) be a power of the result, as a polynomial for each phase, and f(k + 1)
the mean of f(k) after one more pass. Then f(n) at the start is the moment. Unless the passes raise the degree for ever,
some f(k) is a combination of those before it, and so the same holds for every later k and at every state (Moosbrugger,
Stankovič, Bartocci and Kovács, 2022).
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import sympy
from gmpy2 import mpq

from exactgames.explore.programs.shapes import ProgramShape
from exactgames.explore.tracing.terms import Affine, Term, bare_slot
from exactgames.expressions.simplifying import simplified
from exactgames.expressions.trees import Node, apply, free_names, minus, name, number
from exactgames.reasoning.family_spec import ZERO
from exactgames.reasoning.logic.deduction import Reasoner
from exactgames.reasoning.reading.loops import ResultOf
from exactgames.reasoning.reading.paths import Need, Paths, Unfollowed
from exactgames.reasoning.reading.simulation import Place, SymbolicProgram

MOST_STATES = 20_000  # within all the passes
HIGHEST_ORDER = 60
MOST_TERMS = 100_000
COUNTER = "#"  # the place of the loop in its range, as a name

# A variable is a slot of the shape at hand, or else `COUNTER`. A monomial lists each as often as its power says.
Monomial: TypeAlias = tuple[int, ...]
Polynomial: TypeAlias = dict[Monomial, Any]
_AT = -1  # the variable for `COUNTER`


class NoPasses(Unfollowed):
    """The program is not of this kind."""


class Recurrence(NamedTuple):
    """The moment after N `passes` is `first[N]`, or else the sum of the moments before it times the `factors`."""

    passes: Node
    first: list[sympy.Expr]
    factors: list[sympy.Expr]
    is_confirmed: bool  # by putting the factors back into the identity that they were found from


def _product(one: Polynomial, other: Polynomial) -> Polynomial:
    if len(one) * len(other) > 10 * MOST_TERMS:
        raise NoPasses("its polynomials are too long")
    found: Polynomial = {}
    for left, a in one.items():
        for right, b in other.items():
            key = tuple(sorted(left + right))
            found[key] = found[key] + a * b if key in found else a * b
    return found


def _add(total: dict[Any, Any], other: Mapping[Any, Any], factor: Any) -> None:
    for key, value in other.items():
        if value := total[key] + factor * value if key in total else factor * value:
            total[key] = value
        else:
            total.pop(key, None)


def _substituted(polynomial: Polynomial, values: Mapping[int, Polynomial | int]) -> Polynomial:
    """Return the polynomial with another, or just another variable, in the place of each of its variables."""
    found: Polynomial = {}
    for monomial, factor in polynomial.items():
        parts = [values[variable] for variable in monomial]
        term = {tuple(sorted([part for part in parts if isinstance(part, int)])): factor}
        for part in parts:
            term = term if isinstance(part, int) else _product(term, part)
        _add(found, term, 1)
    return found


class _Move(NamedTuple):
    chance: Any
    target: Hashable
    terms: Sequence[Term]
    place: Place  # from which it is made


class Passes:
    """The states of a program before its loop, within a pass, and after the loop. Making one may raise `NoPasses`.

    A state is known by its part, its shape and its kept numbers. Those are constants, but for formulas in the counter.
    """

    def __init__(self, program: SymbolicProgram) -> None:
        self._program, (parameters, real, self._assume) = program, program.setting
        self._symbols = sympy.symbols(list(parameters))
        self._field = sympy.QQ.frac_field(*self._symbols) if parameters else sympy.QQ
        self._reasoner = Reasoner([*parameters, COUNTER], real)
        self._states: dict[Hashable, Place] = {}
        self._moves: dict[Hashable, list[_Move]] = {}
        self.phases: list[Hashable] = []
        self._range: tuple[object, Node, Node] | None = None  # the loop, with its first and its end
        self._start = self._explored("before", program.entry)
        if self._range is None:
            raise NoPasses("it has no loop")
        for phase in self.phases:
            for part in "within", "after":
                self._explored(part, self._states[phase])
        self.needs: list[Need] = [
            Need((), apply(">=", x, 0), "a chance may be negative") for x in program.symbolic_chances()
        ]

    def _facts(self, part: str) -> Node:
        if self._range is None or part == "before":
            return self._assume
        (_, first, end), at = self._range, name(COUNTER)
        within = apply("and", apply("<=", first, at), apply("<", at, end))
        return apply("and", self._assume, within if part == "within" else apply("==", at, apply("max", first, end)))

    def _phase(self, part: str, place: Place) -> Hashable:
        """Return the phase of a state at the head of the loop."""
        shape, values = place.shape, list(place.values)
        if part == "after" or not (counter := self._program.counter(shape)):
            raise NoPasses("it has another loop")
        at, end = (values[slot] for slot in counter)
        self._range = self._range or (shape.loop, at, end)
        expected = self._range[1] if part == "before" else simplified(apply("+", name(COUNTER), 1))
        if (shape.loop, at, end) != (self._range[0], expected, self._range[2]):
            raise NoPasses("it has another loop")
        values[counter[0]] = name(COUNTER)
        if any(COUNTER in free_names(values[slot]) for slot in shape.kept - {counter[0]}):
            raise NoPasses("a pass reads a number that grows")
        if (key := self._key("head", Place(shape, values))) not in self.phases:
            self.phases.append(key)
        return key

    def _key(self, part: str, place: Place) -> Hashable:
        shape = place.shape
        values = tuple([value if slot in shape.kept else ZERO for slot, value in enumerate(place.values)])
        self._states.setdefault(key := (part, shape, values), Place(shape, values))
        if len(self._states) > MOST_STATES or len(self.phases) > MOST_STATES // 100:
            raise NoPasses("its passes read too many values")
        return key

    def _explored(self, part: str, first: Place) -> Hashable:
        waiting = [self._key(part, first)]
        for key in waiting:
            if key in self._moves or self._states[key].shape.is_ending:
                continue
            moves = self._moves[key] = []
            for chance, place, terms, target in self._onward(part, self._states[key]):
                is_open = not target.shape.is_ending and self._program.is_open(target)
                onward = self._phase(part, target) if is_open else self._key(part, target)
                moves.append(_Move(self._constant(chance), onward, terms, place))
                waiting += [] if is_open else [onward]
        return waiting[0]

    def _onward(self, part: str, place: Place) -> Iterator[tuple[Node, Place, Sequence[Term], Place]]:
        paths, places, share = Paths(self._reasoner, self._facts(part), ()), [place], number(1)
        if span := place.shape.span:
            first, size = place.values[span[0]], simplified(minus(place.values[span[1]], place.values[span[0]]))
            if size.op != "number" or size.value > MOST_STATES:
                raise NoPasses("it draws from a range whose length varies")
            values = [simplified(apply("+", first, face)) for face in range(int(size.value))]
            places = [
                place._replace(values=[*place.values[: span[2]], x, *place.values[span[2] + 1 :]]) for x in values
            ]
            share = number(1 / size.value)
        for own in places:
            command, moves = self._program.moves(paths, own)
            if paths.path.conditions:
                raise NoPasses("what a pass does depends on a parameter, or on how many have gone before")
            for (chance, target), update in zip(moves, command.updates):
                yield apply("*", share, chance), own, update.terms, target

    def _polynomial(self, node: Node) -> Polynomial:
        """Return a formula as a polynomial in the counter, with the parameters in its coefficients."""
        if node.op == "number":
            return {(): self._field.from_sympy(sympy.Rational(*map(int, node.value.as_integer_ratio())))}
        if node.op == "name":
            return (
                {(_AT,): self._field.one}
                if node.value == COUNTER
                else {(): self._field.from_sympy(sympy.Symbol(node.value))}
            )
        parts, total = list(map(self._polynomial, node.args)), dict[Monomial, Any]()
        if node.op in ("+", "neg"):
            for part in parts:
                _add(total, part, 1 if node.op == "+" else -1)
            return total
        if node.op == "inv" and [*parts[0]] == [()]:
            return {(): 1 / parts[0][()]}
        if node.op == "^" and node.args[1].op == "number" and node.args[1].value.denominator == 1:
            base = parts[0] if node.args[1].value >= 0 else self._polynomial(apply("inv", node.args[0]))
            parts = [base] * abs(int(node.args[1].value))
        elif node.op != "*":
            raise NoPasses("a number in it is no polynomial")
        total[()] = self._field.one
        for part in parts:
            total = _product(total, part)
        return total

    def _constant(self, node: Node) -> Any:
        if (polynomial := self._polynomial(node)).keys() - {()}:
            raise NoPasses("its chances change from pass to pass")
        return polynomial.get((), self._field.zero)

    def _of_term(self, term: Term, place: Place | None) -> Polynomial | int:
        """Return a term in the slots of a state, with the values of those that are kept put in."""
        if (slot := bare_slot(term)) is not None:
            return self._polynomial(place.values[slot]) if place and slot in place.shape.kept else slot
        total = self._polynomial(number(mpq(getattr(term, "constant", term))))
        for atom, factor in term.terms if type(term) is Affine else ():
            if type(atom) is int:
                part = self._whole(Affine(((atom, 1),), 0), place)
            elif atom.sign == "*":
                part = _product(self._whole(atom.left, place), self._whole(atom.right, place))
            elif (
                place
                and (whole := self._whole(atom.left, place)).keys() <= {()}
                and (x := self._number(whole)) is not None
            ):
                part = self._polynomial(number(mpq(x // atom.right if atom.sign == "//" else x % atom.right)))
            else:
                raise NoPasses("a number in it is no polynomial")
            _add(total, part, self._constant(number(mpq(factor))))
        return total

    def _number(self, constant: Polynomial) -> int | None:
        value = self._field.to_sympy(constant.get((), self._field.zero))
        return int(value) if value.is_Integer else None

    def _whole(self, term: Term, place: Place | None) -> Polynomial:
        found = self._of_term(term, place)
        return {(found,): self._field.one} if isinstance(found, int) else found

    def recurrence(self, result_of: ResultOf, power: int) -> Recurrence:
        """Return the recurrence of a moment of the result."""
        assert self._range is not None
        _, first, end = self._range

        @cache
        def at_ending(shape: ProgramShape) -> Polynomial:
            result = self._whole(result_of(shape), None)
            raised: Polynomial = {(): self._field.one}
            for _ in range(power):
                raised = _product(raised, result)
            return raised

        def before(part: str, later: Mapping[Hashable, Polynomial], starts: Sequence[Hashable]) -> list[Polynomial]:
            """Return the mean from each start, of the ending's value or else of `later` at the next head."""
            at = self._polynomial(first if part == "before" else apply("+", name(COUNTER), 1))
            means = {phase: _substituted(own, _Itself({_AT: at})) for phase, own in later.items()}
            for key in self._in_order(starts):
                if (shape := self._states[key].shape).is_ending:
                    means[key] = at_ending(shape)
                    continue
                total: Polynomial = {}
                means[key] = total
                for chance, target, terms, place in self._moves[key]:
                    used = {variable for monomial in means[target] for variable in monomial} - {_AT}
                    values = {_AT: _AT} | {slot: self._of_term(terms[slot], place) for slot in used}
                    _add(total, _substituted(means[target], values), chance)
                if len(total) > MOST_TERMS:
                    raise NoPasses("its polynomials are too long")
            return [means[key] for key in starts]

        def from_heads(part: str, later: Mapping[Hashable, Polynomial]) -> dict[Hashable, Polynomial]:
            return dict(zip(self.phases, before(part, later, [self._key(part, self._states[x]) for x in self.phases])))

        entry, at_start, span = self._program.entry, list[Any](), _Span(self._field.one)
        start = {slot: self._polynomial(value) for slot, value in enumerate(entry.values)}
        means, vectors = from_heads("after", {}), list[dict[Any, Any]]()
        ends_early = any(key[0] != "after" and place.shape.is_ending for key, place in self._states.items())  # type: ignore[index]
        while True:
            # What an early ending adds is the same after any number of passes, so it has a coordinate that stays 1.
            vector = {(phase, monomial): x for phase, own in means.items() for monomial, x in own.items() if x}
            vectors.append(vector | ({None: self._field.one} if ends_early else {}))
            if (factors := span.add(vectors[-1])) is not None:
                break
            if len(at_start) == HIGHEST_ORDER:
                raise NoPasses("its passes keep raising the degree of the result")
            at_start.append(_substituted(before("before", means, [self._start])[0], start).get((), self._field.zero))
            means = from_heads("within", means)
        for factor, earlier in zip(factors, vectors):
            _add(vectors[-1], earlier, -factor)
        values, multiples = (list(map(self._field.to_sympy, row)) for row in (at_start, factors))
        return Recurrence(simplified(minus(end, first)), values, multiples, not any(vectors[-1].values()))

    def _in_order(self, starts: Sequence[Hashable]) -> list[Hashable]:
        """Return the states that play comes to before the next head, each after all those that it leads to."""
        order: dict[Hashable, None] = {}
        entered, waiting = set[Hashable](), [(key, False) for key in starts]
        while waiting:
            key, is_done = waiting.pop()
            if is_done:
                order[key] = None
            elif key not in order and key[0] != "head":  # type: ignore[index]
                if key in entered:
                    raise NoPasses("it has another loop")
                entered.add(key)
                waiting += [(key, True), *((move.target, False) for move in self._moves.get(key, ()))]
        return list(order)


class _Itself(dict[int, Any]):
    def __missing__(self, variable: int) -> int:
        return variable


class _Span:
    """Vectors in echelon form, each with the combination of the given ones that it is."""

    def __init__(self, one: Any) -> None:
        self._one = one
        self._rows: list[tuple[Hashable, dict[Any, Any], dict[int, Any]]] = []

    def add(self, given: Mapping[Any, Any]) -> list[Any] | None:
        """Return the factors by which the earlier vectors add up to this one, or else keep it and return None."""
        vector, made_of = dict(given), {len(self._rows): self._one}
        for pivot, row, its_own in self._rows:
            if pivot in vector:
                factor = -vector[pivot] / row[pivot]
                _add(vector, row, factor)
                _add(made_of, its_own, factor)
        if vector:
            self._rows.append((next(iter(vector)), vector, made_of))
            return None
        return [-made_of.get(k, 0 * self._one) for k in range(len(self._rows))]
