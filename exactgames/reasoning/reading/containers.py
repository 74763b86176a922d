"""The lists, dicts, sets, iterators and ranges of rules that run on formulas.

A loop over a range of unknown length makes one pass for each way that a pass can go, with a symbol for its index. What
such a pass appends or yields becomes an `Each`, which only `entries_of` gives out. Each container belongs to the turn
or the pass that made it, and nothing else may change it. So no turn and no pass can leave anything for the next.
"""

from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, Self

from exactgames.chain.moves import Step
from exactgames.expressions.trees import FALSE, TRUE, Node, apply, minus, name, number, replace
from exactgames.reasoning.family_spec import Span
from exactgames.reasoning.reading.paths import Path, Unfollowed, current, guard_of
from exactgames.reasoning.reading.values import Symbolic, SymbolicNumber, is_number, rounding_of, tree, whole_tree


@dataclass(eq=False)
class Each:
    """In a list, one item for each value of some indices that satisfies the guard."""

    spans: tuple[Span, ...]
    guard: Node
    item: object


@dataclass(eq=False)
class Trials:
    """In a list, at most one item for each value of an index. `ways` has the guard, the chance and the item of each."""

    span: Span
    ways: list[tuple[Node, Node, object]]
    is_drawn: bool = False


class _Owned(Symbolic):
    """A container that the present turn or pass has made, or else that `is_outer`, and may never be changed."""

    def __init__(self, is_outer: bool = False) -> None:
        self._owner = None if is_outer else current().path.owner

    def _require_mine(self) -> None:
        if self._owner is not current().path.owner:
            raise Unfollowed(f"it changes a {self.kind} that outlives the turn, or the pass of a loop")


def _known(entry: object) -> object:
    if isinstance(entry, Each | Trials):
        raise Unfollowed("it reads a list of unknown length")
    return entry


def _as_a_list(method: str, changes: bool = False) -> Callable[..., Any]:
    def answer(items: "SymbolicList", *given: object, **options: object) -> object:
        if changes:
            items._require_mine()
        others = [x._items() if type(x) is SymbolicList and not changes else x for x in given]
        return adopted(getattr(items._items(), method)(*others, **options))

    return answer


class SymbolicList(_Owned):
    kind = "list"
    methods = frozenset({"append", "copy", "count", "extend", "index", "insert", "pop", "remove", "reverse", "sort"})

    def __init__(self, entries: Iterable[object] = (), is_outer: bool = False) -> None:
        super().__init__(is_outer)
        self._entries = list(entries)
        self._is_ranged = any(isinstance(entry, Each | Trials) for entry in self._entries)
        self._read_at = 0  # the count of paths when it was last read

    def entries(self) -> list[object]:
        self._read_at = current().count
        return self._entries

    def _items(self) -> list[object]:
        return list(map(_known, self._entries)) if self._is_ranged else self.entries()

    def append(self, item: object, /) -> None:
        path = current().path
        if any(self._owner is outer.owner for outer in path.enclosing):
            path.appended.append((self, item))
        else:
            self._require_mine()
            self._entries.append(item)
            self._is_ranged |= isinstance(item, Each | Trials)

    def append_late(self, entry: object, since: int) -> None:
        """Append what Python would have appended bit by bit, since there had been so many paths."""
        if isinstance(entry, Each | Trials) and self._read_at > since:
            raise Unfollowed("it reads a list while a loop of unknown length adds to it")
        self.append(entry)

    def extend(self, items: object, /) -> None:
        since = current().count
        for entry in entries_of(self.entries().copy() if items is self else items):
            self.append_late(entry, since)

    def __iadd__(self, items: object) -> Self:
        self.extend(items)
        return self

    def __add__(self, other: object) -> "SymbolicList":
        return SymbolicList(self.entries() + other.entries()) if type(other) is SymbolicList else NotImplemented

    def __iter__(self) -> Iterator[object]:
        return map(_known, self._items())

    def __reversed__(self) -> Iterator[object]:
        return map(_known, reversed(self._items()))

    def __bool__(self) -> bool:
        return len(self) > 0

    def __contains__(self, item: object) -> bool:
        return item in self._items()

    def __getitem__(self, index: Any) -> object:
        return adopted(item_of(self._items(), index))

    def __setitem__(self, index: object, value: object) -> None:
        self._require_mine()
        self._items()[_place(index, len(self))] = value

    __len__, __mul__, __rmul__, copy = map(_as_a_list, ("__len__", "__mul__", "__rmul__", "copy"))
    __eq__, __ne__, count, index = map(_as_a_list, ("__eq__", "__ne__", "count", "index"))  # type: ignore[assignment]
    insert, pop, remove, reverse, sort = (_as_a_list(x, True) for x in ("insert", "pop", "remove", "reverse", "sort"))
    __imul__ = Symbolic.refuse


def _place(index: Any, size: int) -> int:
    for place in (*range(size), *range(-size, 0)):
        if current().decide(apply("==", whole_tree(index), place)):
            return place
    raise IndexError("index out of range")


def item_of(collection: Any, index: object) -> object:
    """Return ``collection[index]``, with a path for each place that a symbol may pick."""
    is_open = type(index) is SymbolicNumber and isinstance(collection, list | tuple | str | range)
    return collection[_place(index, len(collection)) if is_open else index]


class Once(_Owned):
    """An iterator. A generator that comes to a range of unknown length is run to the end of that loop at one go."""

    kind = "generator"

    def __init__(self, items: Iterator[object]) -> None:
        super().__init__()
        self._items = items

    def _advanced(self) -> SymbolicList:
        """Return the next item, after whatever any such loops give first. It is empty at the end."""
        self._require_mine()
        paths, given = current(), SymbolicList()
        path = paths.path
        paths.count_step()
        for item in self._items:
            given.append(item)
            if paths.path is path:
                break
        return given

    def entries(self) -> Iterator[object]:
        while entries := self._advanced().entries():
            yield from entries

    def __iter__(self) -> Self:
        return self

    def __len__(self) -> int:
        raise TypeError("a generator has no length")  # which `tuple` and its like ask first, and pass over

    def __next__(self) -> object:
        return next(iter(self._advanced()))


def _are_equal(one: object, other: object, renamed: dict[Node, Node]) -> Node:
    """Return the condition, where the other's indices have new names."""
    if isinstance(one, Step) and isinstance(other, Step):
        return _are_equal((one.next_state, one.reward), (other.next_state, other.reward), renamed)
    if isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
        return apply("and", *(_are_equal(*pair, renamed) for pair in zip(one, other)))
    if is_number(one) and is_number(other):
        if rounding_of(one, other):
            return TRUE  # floats may coincide by rounding
        return apply("==", tree(one), replace(tree(other), renamed))
    return TRUE if one is other or (isinstance(one, str) and one == other) else FALSE


def _require_distinct(entries: Sequence[Any]) -> None:
    """Each entry is an `Each` of a key and a value. No two passes may give the same key."""
    if any(type(each) is not Each or each.spans != entries[0].spans for each in entries):
        raise Unfollowed("it builds a dict over a range together with other keys, or with draws")
    paths, spans = current(), entries[0].spans
    renamed = {name(span.index_name): name(f"{span.index_name}'") for span in spans}
    in_range = [span.holds_index for span in spans]
    for one, other in combinations_with_replacement(entries, 2):
        facts = [*in_range, one.guard, *(replace(fact, renamed) for fact in (*in_range, other.guard))]
        if one is other:
            facts.append(apply("or", *(apply("!=", *pair) for pair in renamed.items())))
        are_equal = _are_equal(_hashable(one.item[0]), other.item[0], renamed)
        paths.require(apply("not", are_equal), "two keys of a dict may coincide", (*paths.path.facts, *facts))


def _hashable(key: object) -> object:
    for part in (key.next_state, key.reward) if isinstance(key, Step) else key if isinstance(key, tuple) else ():
        _hashable(part)
    if isinstance(key, Symbolic) and not is_number(key):
        raise Unfollowed(f"it uses a {key.kind} as a key, or as a member of a set")
    return key


class SymbolicDict(_Owned):
    """A dict, whose keys are known to differ on this path."""

    kind = "dict"
    methods = frozenset({"get", "items", "keys", "setdefault", "values"})

    def __init__(self, pairs: Iterable[Any], is_outer: bool = False) -> None:
        super().__init__(is_outer)
        pairs = list(pairs)
        if is_ranged := any(isinstance(pair, Each | Trials) for pair in pairs):
            _require_distinct(pairs)
        # By place, in a real dict, which notices a change of size under a loop.
        self._pairs: dict[int, Any] = dict(enumerate(pairs)) if is_ranged or is_outer else {}
        for key, value in () if self._pairs else pairs:
            self[key] = value

    def _place(self, key: object) -> int:
        _hashable(key)
        return next((place for place, own in enumerate(self) if own == key), len(self._pairs))

    def __getitem__(self, key: object) -> object:
        if (place := self._place(key)) == len(self._pairs):
            raise KeyError("a key is missing")
        return self._pairs[place][1]

    def __setitem__(self, key: object, value: object) -> None:
        self._require_mine()
        place = self._place(key)
        self._pairs[place] = self._pairs.get(place, (key,))[0], value

    def __contains__(self, key: object) -> bool:
        return self._place(key) < len(self._pairs)

    def __iter__(self) -> Iterator[object]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def __bool__(self) -> bool:
        return len(self) > 0

    def keys(self) -> "_View":
        return _View(self._pairs, 0)

    def values(self) -> "_View":
        return _View(self._pairs, 1)

    def items(self) -> "_View":
        return _View(self._pairs, slice(None))

    get, setdefault = MutableMapping.get, MutableMapping.setdefault


@dataclass(eq=False, repr=False)
class _View(Symbolic):
    kind = "view of a dict"

    _pairs: dict[int, Any]
    _part: int | slice

    def entries(self) -> Iterable[object]:
        return [*self._pairs.values()] if type(self._part) is slice and type(self._pairs.get(0)) is Each else self

    def __iter__(self) -> Iterator[object]:
        return (_known(pair)[self._part] for pair in self._pairs.values())  # type: ignore[index]

    def __len__(self) -> int:
        return len(list(map(_known, self._pairs.values())))

    def __bool__(self) -> bool:
        return len(self) > 0

    def __contains__(self, item: object) -> bool:
        return _hashable(item) in iter(self)


class Members(Symbolic):
    """A set, of which only membership is asked."""

    kind = "set"

    def __init__(self, items: Iterable[object]) -> None:
        self._items = tuple(map(_hashable, items))

    def __contains__(self, item: object) -> bool:
        return _hashable(item) in self._items

    def __bool__(self) -> bool:
        return bool(self._items)


@dataclass(frozen=True, eq=False, repr=False)
class SymbolicRange(Symbolic):
    """From `first` to `last`, rising by 1."""

    kind = "range of unknown length"

    first: Node
    last: Node

    def __contains__(self, item: object) -> bool:
        ends = (self.first, whole_tree(item)), (whole_tree(item), self.last)
        return all(current().decide(apply("<=", *pair)) for pair in ends)

    def entries(self) -> Iterator[object]:
        return Once(self.indices()).entries()

    def indices(self) -> Iterator[SymbolicNumber]:
        """Yield the index once for each way that a pass can go. Then append what the passes have appended."""
        paths = current()
        if not paths.decide(apply(">=", self.last, minus(self.first, 1))):
            return
        span, since, ways = Span(paths.new_index(), self.first, self.last), paths.count, list[Path]()
        for path in paths.passes(span):
            yield SymbolicNumber(name(span.index_name), is_whole=True)
            ways.append(path)
        for items, entry in _appended(span, ways):
            items.append_late(entry, since)


def _appended(span: Span, ways: Sequence[Path]) -> Iterator[tuple[SymbolicList, Each | Trials]]:
    """Yield each list that the passes of a loop have appended to, with an entry for it."""
    added = [(path, items, item) for path in ways for items, item in path.appended]
    is_random = any(path.chances for path in ways)
    is_one_each = len({id(path) for path, _, _ in added}) == len(added) and len({id(x) for _, x, _ in added}) == 1
    nested = {type(item) for _, _, item in added} & ({Each, Trials} if is_random else {Trials})
    if any(path.spans for path in ways) or nested or (is_random and not is_one_each):
        raise Unfollowed("it draws in a loop of unknown length")
    if is_random:
        yield added[0][1], Trials(span, [(guard_of(path), apply("*", 1, *path.chances), x) for path, _, x in added])
    for path, items, item in () if is_random else added:
        inner = item if isinstance(item, Each) else Each((), TRUE, item)
        if any(other.index_name == span.index_name for other in inner.spans):
            raise Unfollowed("it repeats a list of unknown length an unknown number of times")
        yield items, Each((span, *inner.spans), apply("and", guard_of(path), inner.guard), inner.item)


def as_interval(items: object) -> object:
    """Return a range that rises by 1 as a `SymbolicRange`, and anything else as it is."""
    is_interval = type(items) is range and items.step == 1
    return SymbolicRange(number(items.start), number(items.stop - 1)) if is_interval else items  # type: ignore[attr-defined]


def entries_of(items: Any) -> Iterator[object]:
    """Yield the items, where an `Each` or a `Trials` may stand for an unknown number of them."""
    for entry in items.entries() if isinstance(items, SymbolicList | Once | _View | SymbolicRange) else items:
        current().count_step()
        yield entry


def adopted(value: Any) -> Any:
    """Return what Python has just made, in a form that the rules may hold."""
    if type(value) is list:
        return SymbolicList(value)
    return Once(value) if hasattr(type(value), "__next__") and not isinstance(value, Symbolic) else value
