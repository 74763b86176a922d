"""Expressions in the slots of a state.

A term is a number or an `Affine`, which is a constant plus multiples of *atoms*. An atom is a slot, or an `Operation`
that is not linear. Terms have the arithmetic of numbers, so `value_of` also puts terms in the place of slots.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, Union

from gmpy2 import mpq

Amount: TypeAlias = int | mpq
Terms: TypeAlias = tuple[tuple[Any, Amount], ...]  # atoms in a fixed order, each with a factor that is not 0
Term: TypeAlias = Union[int, mpq, "Affine"]
Values: TypeAlias = Sequence[Any]  # by slot: numbers, terms or columns of numbers

_OPERATORS = {"*": operator.mul, "//": operator.floordiv, "%": operator.mod}
_new = tuple.__new__  # in a third of the time of a named tuple's own


class Operation(NamedTuple):
    """A product of two terms, or a term divided by a number that is not 0. `size` counts the operations in it."""

    sign: Literal["*", "//", "%"]
    left: Term
    right: Term
    size: int


def combined(first: Terms, second: Terms, factor: Amount = 1) -> Terms:
    """Return the first, plus `factor` times the second."""
    total = dict(first)
    for atom, weight in second:
        total[atom] = total.get(atom, 0) + factor * weight
    return tuple([(atom, total[atom]) for atom in sorted(total, key=hash) if total[atom]])


class Affine(NamedTuple):
    """A constant plus multiples of atoms.

    >>> x, y = slot_terms(2)
    >>> value_of((x - 2 * y) % 5 + 1, [3, 4]), x + y - x == y
    (1, True)
    """

    terms: Terms
    constant: Amount

    def __add__(self, other: Term) -> Term:  # type: ignore[override]
        if not isinstance(other, Affine):
            return _new(Affine, (self.terms, self.constant + other))
        terms, constant = combined(self.terms, other.terms), self.constant + other.constant
        return _new(Affine, (terms, constant)) if terms else constant

    def __mul__(self, other: Term) -> Term:  # type: ignore[override]
        if type(other) is Affine:
            return _operation("*", self, other)
        if other == 1 or not other:
            return self if other else 0
        return _new(Affine, (tuple([(atom, factor * other) for atom, factor in self.terms]), self.constant * other))

    def __radd__(self, other: Amount) -> Term:
        return _new(Affine, (self.terms, self.constant + other))

    def __rmul__(self, other: Amount) -> Term:  # type: ignore[override]
        return self * other

    def __neg__(self) -> Term:
        return self * -1

    def __sub__(self, other: Term) -> Term:
        return self + -other

    def __rsub__(self, other: Term) -> Term:
        return -self + other

    def __floordiv__(self, divisor: int) -> Term:
        return _operation("//", self, divisor)

    def __mod__(self, divisor: int) -> Term:
        return _operation("%", self, divisor)


def _operation(sign: Literal["*", "//", "%"], left: Term, right: Term) -> Affine:
    return Affine(((Operation(sign, left, right, 1 + size_of(left) + size_of(right)), 1),), 0)


def size_of(term: Term) -> int:
    """Return the number of operations in a term. It is 0 if the term is linear."""
    return sum([atom.size for atom, _ in term.terms if type(atom) is not int]) if type(term) is Affine else 0


_SLOT_TERMS: list[Affine] = []


def slot_terms(count: int) -> list[Affine]:
    """Return the term of each of the first so many slots."""
    if len(_SLOT_TERMS) < count:
        _SLOT_TERMS[:] = [Affine(((slot, 1),), 0) for slot in range(2 * count)]
    return _SLOT_TERMS[:count]


def bare_slot(term: Term) -> int | None:
    """Return the slot, if the term is nothing but one."""
    if type(term) is not Affine or term.constant or len(term.terms) != 1:
        return None
    atom, factor = term.terms[0]
    return atom if type(atom) is int and factor == 1 else None


def are_constant(terms: Iterable[Term | None]) -> bool:
    return Affine not in map(type, terms)


def as_affine(term: Term) -> Affine:
    return term if type(term) is Affine else Affine((), term)


def slots_in(term: Term) -> set[int]:
    slots: set[int] = set()
    for atom, _ in term.terms if type(term) is Affine else ():
        if type(atom) is int:
            slots.add(atom)
        else:
            slots |= slots_in(atom.left) | slots_in(atom.right)
    return slots


def value_of(term: Term, values: Values) -> Any:
    """Return the term with these values in its slots."""
    if type(term) is not Affine:
        return term
    total = term.constant
    for atom, factor in term.terms:
        if type(atom) is int:
            value = values[atom]
        else:
            value = _OPERATORS[atom.sign](value_of(atom.left, values), value_of(atom.right, values))
        total = total + (value if factor == 1 else factor * value)
    return total


def greatest_size(term: Term, sizes: Sequence[int]) -> int:
    """Return a bound on every number that working a whole term out can meet, where no slot exceeds its size."""
    if not isinstance(term, Affine):
        return abs(term)
    total = abs(term.constant)
    for atom, factor in term.terms:
        size = sizes[atom] if type(atom) is int else greatest_size(atom.left, sizes) * greatest_size(atom.right, sizes)
        total += abs(factor) * max(size, 1)
    return total


def _text(term: Term | None) -> str:
    if not isinstance(term, Affine):
        return "None" if term is None else hex(term)  # which, unlike decimals, may be of any length
    parts = [hex(term.constant)] if term.constant else []
    for atom, factor in term.terms:
        text = f"v[{atom}]" if type(atom) is int else f"(({_text(atom.left)}) {atom.sign} ({_text(atom.right)}))"
        parts.append(text if factor == 1 else f"{hex(factor)} * {text}")
    return " + ".join(parts)


def compiled(vectors: Iterable[Iterable[Term | None]]) -> Callable[[Values], tuple[tuple[Any, ...], ...]]:
    """Return a function that works out vectors of whole terms, several times as quickly as `value_of`.

    >>> x, y = slot_terms(2)
    >>> compiled([[x + 1, y], [0, x * y]])([3, 4])
    ((4, 4), (0, 12))
    """
    text = "".join(f"({''.join(_text(term) + ',' for term in vector)})," for vector in vectors)
    return eval(f"lambda v: ({text})")
