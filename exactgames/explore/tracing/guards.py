"""Guards, and the decision tree that finds the command whose guard a state satisfies."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from math import inf
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from exactgames.explore.tracing.terms import Affine, Term, Terms, Values, bare_slot, value_of

Leaf = TypeVar("Leaf")


class Span(NamedTuple):
    """The whole numbers from `low` to `high`, but for some."""

    low: float = -inf
    high: float = inf
    excluded: frozenset[int] = frozenset()


_ALL = Span()


class Guard(dict[Terms, Span]):
    """A condition on the slots: the span in which each of some sums of atoms lies. Each sum's first factor is positive.

    >>> from exactgames.explore.tracing.terms import slot_terms
    >>> (x,), guard = slot_terms(1), Guard()
    >>> guard.require(10 - x, low=1), guard.require(x + 2, low=5)
    (None, None)
    >>> guard
    {((0, 1),): Span(low=3, high=9, excluded=frozenset())}
    """

    def require(self, term: Term, low: float = -inf, high: float = inf, excluded: Sequence[int] = ()) -> None:
        """Add that the term lies in a span. A constant is taken to do so."""
        if type(term) is not Affine:
            return
        terms, constant = term
        low, high = low if low == -inf else low - constant, high if high == inf else high - constant
        missing = [value - constant for value in excluded]
        if terms[0][1] < 0:
            terms = tuple([(atom, -factor) for atom, factor in terms])
            low, high, missing = -high, -low, [-value for value in missing]
        old_low, old_high, old_missing = self.get(terms, _ALL)
        if low > old_low or high < old_high or missing:
            self[terms] = Span(max(low, old_low), min(high, old_high), old_missing.union(missing))

    def pin(self, slots: Iterable[int], values: Values) -> None:
        self.update({((slot, 1),): Span(values[slot], values[slot]) for slot in slots})

    @property
    def pins(self) -> int:
        """The number of sums that it holds to a single value."""
        return sum(span.low == span.high for span in self.values())

    def intersect(self, other: "Guard") -> None:
        """Add another guard on the same slots."""
        for form, span in other.items():
            if (old := self.setdefault(form, span)) != span:
                self[form] = Span(max(span.low, old.low), min(span.high, old.high), span.excluded | old.excluded)

    def include(self, other: "Guard", terms: Values) -> None:
        """Add another guard, whose slots hold these terms."""
        for form, (low, high, excluded) in other.items():
            self.require(value_of(Affine(form, 0), terms), low, high, [*excluded])


class _Test:
    """A node of a tree. `branches` has the node, the leaf or None for each answer that has been met."""

    __slots__ = ("branches", "form", "read")

    def __init__(self, form: Terms) -> None:
        self.form, self.branches = form, dict[Hashable, Any]()
        term = Affine(form, 0)
        slot = bare_slot(term)
        self.read = partial(value_of, term) if slot is None else itemgetter(slot)


class Threshold(_Test):
    """Its answer is whether the sum is below `bound`."""

    __slots__ = ("bound",)

    def __init__(self, form: Terms, bound: int) -> None:
        super().__init__(form)
        self.bound = bound


class Switch(_Test):
    """Its answer is the sum itself if that has a branch, and else `OTHERWISE`."""

    __slots__ = ()


OTHERWISE = None

_Step: TypeAlias = tuple[_Test, Hashable]


def _steps_for(form: Terms, wanted: Span, known: Span) -> Iterator[_Step]:
    """Yield the tests, with their answers, that narrow what is `known` of a sum to the `wanted` span."""
    low, high, excluded = wanted
    if low == high:
        if known.low != known.high:
            yield Switch(form), low
        return
    if low > known.low:
        yield Threshold(form, int(low)), False
    if high < known.high:
        yield Threshold(form, int(high) + 1), True
    low, high = max(low, known.low), min(high, known.high)
    if others := [value for value in excluded - known.excluded if low <= value <= high]:
        switch = Switch(form)
        switch.branches = dict.fromkeys(others)
        yield switch, OTHERWISE


class Tree(Generic[Leaf]):
    """A decision tree, which leads each state to a leaf whose guard it satisfies, or nowhere.

    The slots `by_value` are tested first and all at once. Each leaf is for one value of those.
    """

    __slots__ = ("by_value", "key", "roots")

    def __init__(self, by_value: Sequence[int] = ()) -> None:
        self.by_value = by_value
        self.key = itemgetter(*by_value) if by_value else _nothing
        self.roots: dict[Hashable, Any] = {}

    def find(self, values: Values) -> Leaf | None:
        node: Any = self.roots.get(self.key(values))
        while True:
            if (kind := type(node)) is Threshold:
                node = node.branches.get(node.read(values) < node.bound)
            elif kind is Switch:
                branches, value = node.branches, node.read(values)
                node = branches.get(value if value in branches else OTHERWISE)
            else:
                return node

    def add(self, values: Values, guard: Guard, leaf: Leaf) -> None:
        """Make a leaf where these values, which satisfy the guard, now lead nowhere."""
        known: dict[Terms, Span] = {}
        branches, answer = self.roots, self.key(values)
        while (node := branches.get(answer)) is not None:
            branches, value, span = node.branches, node.read(values), known.get(node.form, _ALL)
            if type(node) is Threshold:
                answer = value < node.bound
                span = span._replace(high=min(span.high, node.bound - 1)) if answer else span
                span = span if answer else span._replace(low=max(span.low, node.bound))
            elif value in branches or guard.get(node.form, _ALL)[:2] == (value, value):
                answer, span = value, Span(value, value)
            else:
                answer, span = OTHERWISE, span._replace(excluded=span.excluded.union(branches.keys() - {OTHERWISE}))
            known[node.form] = span
        for form, wanted in guard.items():
            for test, its_answer in _steps_for(form, wanted, known.get(form, _ALL)):
                branches[answer] = test
                branches, answer = test.branches, its_answer
        branches[answer] = leaf


def _nothing(_: Values) -> None:
    return None
