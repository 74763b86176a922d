"""Commands, and the shapes of the states that they lead from and to."""

from collections.abc import Callable, Hashable, Sequence
from math import lcm, prod
from typing import Any, NamedTuple, TypeAlias

from exactgames.explore.tracing.guards import Guard, Tree
from exactgames.explore.tracing.terms import Affine, Term, Values, are_constant, compiled, slots_in, value_of
from exactgames.linalg.rows import Row, row_in_proportion

# The value in each slot, and then the number of the shape. A slot that is not kept has 0 or, at an ending, None.
Vector: TypeAlias = tuple[Any, ...]

USES_BEFORE_COMPILING = 12


class Shape:
    """What some states have in common. They differ only in the slots that are `kept`.

    What is in the other slots decides nothing. It may be a *total*, which is carried on to the result. So may the
    slots that are `shifted`, whose values in a state are good enough for the guards but need not be the true ones.
    """

    __slots__ = ("is_ending", "kept", "number", "reals", "shifted", "size", "tree")

    def __init__(self, number: int, size: int, reals: frozenset[int], is_ending: bool) -> None:
        self.number, self.size, self.is_ending = number, size, is_ending
        self.reals = reals  # the slots whose numbers are no whole ones of Python's, and are never kept
        self.kept: frozenset[int] = frozenset()
        self.shifted: frozenset[int] = frozenset()
        self.tree: Tree[Command] = Tree()

    @property
    def known(self) -> frozenset[int]:
        """The slots whose true values a state holds."""
        return self.kept - self.shifted if self.shifted else self.kept

    def differ(self, values: Values, others: Values) -> bool:
        """Return whether the two vectors differ in a slot that is kept, and so are two states of this shape."""
        return any(values[slot] != others[slot] for slot in self.kept)


class Update(NamedTuple):
    """Where a move leads: a shape, with the term for each of its slots. A `note` keeps like moves apart."""

    shape: Any  # of the subclass that the finder of commands uses
    terms: tuple[Term, ...]
    note: Hashable = None

    def after(self, first: "Update") -> "Update":
        """Return the move that is made of the first and then this one."""
        terms = first.terms
        return Update(self.shape, tuple([value_of(term, terms) for term in self.terms]), self.note)

    def vector(self, source: Shape) -> list[Term | None]:
        """Return the terms of the next state's vector. An ending keeps all that can be worked out."""
        shape = self.shape
        if shape.is_ending:
            is_kept = [k not in shape.reals and slots_in(term) <= source.known for k, term in enumerate(self.terms)]
            return [*(term if kept else None for term, kept in zip(self.terms, is_kept)), shape.number]
        if len(shape.kept) == shape.size:
            return [*self.terms, shape.number]
        return [*(term if k in shape.kept else 0 for k, term in enumerate(self.terms)), shape.number]


class Share(NamedTuple):
    """A factor of a move's chance that depends on the state."""

    top: Term
    bottom: Term


class Command:
    """The moves of each state of a shape that satisfies the guard. The targets of its `row` are places in `updates`.

    If it has `shares`, the chance of each move is that in the row times the product of the move's own.

    It was found at the state whose slots hold `values`. It `is_checked` once a second state has shown the same.
    """

    __slots__ = (
        "_targets",
        "_uses",
        "_weights",
        "by_value",
        "guard",
        "has_endings",
        "is_checked",
        "row",
        "shape",
        "shares",
        "updates",
        "values",
        "vectors",
    )

    def __init__(self, shape: Shape, values: Values, guard: Guard, row: Row, updates: Sequence[Update]) -> None:
        self.shape, self.values, self.guard, self.row, self.updates = shape, values, guard, row, updates
        self.is_checked, self.has_endings = False, any(update.shape.is_ending for update in updates)
        self.by_value: frozenset[int] = frozenset()  # the slots that held plain numbers, and no tracers
        self.shares: Sequence[Sequence[Share]] = ()
        self._weights: Callable[[Values], Sequence[Sequence[int]]] | None = None
        self.forget_vectors()

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, {name: getattr(self, name) for name in self.__slots__} | {"_targets": None, "_weights": None}

    @property
    def slots_of_chances(self) -> set[int]:
        return {slot for shares in self.shares for share in shares for term in share for slot in slots_in(term)}

    def row_at(self, values: Values) -> Row:
        """Return the row of a state that satisfies the guard."""
        row = self.row
        if not self.shares:
            return row
        if self._weights is None:
            sides = [[[share[side] for share in shares] for shares in self.shares] for side in (0, 1)]
            self._weights = compiled([[prod(terms) for terms in side] for side in sides])  # type: ignore[misc]
        tops, bottoms = self._weights(values)
        common = lcm(*bottoms)
        weights = [weight * top * (common // bottom) for weight, top, bottom in zip(row.weights, tops, bottoms)]
        return row_in_proportion(tuple(row.targets), weights, {*map(type, weights)} != {int})

    def forget_vectors(self) -> None:
        """Do so whenever a shape keeps more slots than it did."""
        self.vectors: list[list[Term | None]] | None = None
        self._targets: Callable[[Values], Sequence[Vector]] | None = None
        self._uses = 0

    def compiled(self) -> Callable[[Values], Sequence[Vector]]:
        """Return a function that does as `targets` does. Given a column of values for each slot, it returns columns."""
        assert self.vectors is not None
        self._targets = self._targets or compiled(self.vectors)
        return self._targets

    def targets(self, values: Values) -> Sequence[Vector]:
        """Return the vector of each next state."""
        if self._targets:
            return self._targets(values)
        if self.vectors is None:
            self.vectors = [update.vector(self.shape) for update in self.updates]
        if all(map(are_constant, self.vectors)):
            return list(map(tuple, self.vectors))
        self._uses += 1
        if self._uses >= USES_BEFORE_COMPILING:
            self.compiled()
        return [tuple([value_of(x, values) if type(x) is Affine else x for x in vector]) for vector in self.vectors]
