"""Lists, sets and dicts whose order the program never reads.

A list may also be a *table*, whose places are names. A count in a table or a dict that has passed all the numbers that
it is compared with is `Many`, so that states need not hold it. So is the number of times that a list holds an item.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from math import inf
from typing import TYPE_CHECKING, Any, NoReturn, Self

from exactgames.explore.programs.rewriting.plan import Operator
from exactgames.explore.programs.symmetry.labelling import Unordered, key_of
from exactgames.explore.programs.symmetry.names import Name, Sort, is_atom, real
from exactgames.explore.tracing.opaque import Opaque, look_at
from exactgames.explore.tracing.tracers import plain

if TYPE_CHECKING:
    from exactgames.explore.programs.symmetry.hopes import Symmetry

HIGHEST_CAP = 8
_NO_DEFAULT = object()


class BagOrigin:
    """One place in the program that makes containers, and what has been learnt of them."""

    def __init__(self, symmetry: "Symmetry", source: "BagOrigin | None" = None) -> None:
        self.symmetry, self._source = symmetry, source  # of the bags whose items these take, in no order
        self.is_hoped, self.is_useful = True, False
        self.is_prefilled = False  # so that a comprehension is finished before it becomes a bag
        self.keys: Sort | None = None  # or the places of a table
        self.cap: float = 0
        self._derived: BagOrigin | None = None

    @property
    def derived(self) -> "BagOrigin":
        self._derived = self._derived or BagOrigin(self.symmetry, self)
        return self._derived

    def count_up_to(self, cap: float) -> None:
        if cap > self.cap:
            self.cap = cap if cap <= HIGHEST_CAP else inf
            self.symmetry.learn()

    def give_up(self) -> NoReturn:
        if self._source:
            self._source.give_up()
        self.is_hoped = False
        self.symmetry.learn()

    def place(self, index: Any, size: int) -> int:
        """Return the place in a list that an index picks, which makes that list a table."""
        if self._source or not (self.keys is None or (self.keys.is_hoped and len(self.keys.values) == size)):
            self.give_up()
        if self.keys is None:
            self.keys, self.is_prefilled = self.symmetry.new_sort(range(size)), True
            self.symmetry.learn()
        if type(index) is Name:
            self.is_useful = True
            self.keys.join(index._sort)
            return operator.index(index._value)
        if type(index := plain(index)) is not int or not -size <= index < size:
            self.give_up()
        self.keys.meet(index % size)
        return index % size

    def key(self, key: Any) -> Hashable:
        """Return the real value of a key or a member."""
        if type(key) is not Name:
            key = self.admitted(key)
            if self.keys and self.keys.is_hoped:
                self.keys.meet(key)
            return key
        if self.keys is None or not self.keys.is_hoped:
            self.keys = key._sort
            self.symmetry.learn()  # since it may have taken plain keys for none of its names
        self.is_useful = True
        self.keys.join(key._sort)
        return key._value

    def admitted(self, value: Any) -> Any:
        """Return a value that is to be held, if it is one that a bag can describe."""
        if type(value) is Name:
            self.is_useful = True
        elif not is_atom(value := plain(value)) or value != value:
            look_at(value)
            self.give_up()
        return value

    def cell(self, value: Any) -> Any:
        """Return what a table or a dict is to hold for a value."""
        if type(value) is Many and value._origin is self:
            return value
        return Many(self) if type(value := self.admitted(value)) is int and value > self.cap else value


def _above(relation: Operator) -> Callable[["Many", Any], Any]:
    def compare(many: "Many", other: Any) -> Any:
        origin = many._origin
        if type(other := plain(other)) is not int:
            many.look()
        origin.count_up_to(other - (relation in (operator.lt, operator.ge)))
        return relation(origin.cap + 1, other)

    return compare


class Many(Opaque):
    """A whole number above the cap of its origin."""

    __slots__ = ("_origin",)

    def __init__(self, origin: BagOrigin) -> None:
        self._origin = origin

    def look(self) -> NoReturn:
        self._origin.cap = inf
        self._origin.symmetry.learn()

    def parts(self) -> list[object]:
        return [self._origin]

    def __add__(self, amount: object) -> Self:
        return self if type(amount := plain(amount)) in (int, bool) and amount >= 0 else self.look()  # type: ignore[operator]

    def __bool__(self) -> bool:
        return True

    def __hash__(self) -> int:
        self.look()

    __lt__, __le__, __gt__, __ge__ = map(_above, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = map(_above, (operator.eq, operator.ne))  # type: ignore[assignment]


def _spelt(value: object) -> object:
    return ... if type(value) is Many else value


class Bag(Opaque):
    """What all kinds of bag can do. `_kind` is the class of the real container."""

    __slots__ = ("_kind", "_origin")

    _kind: Any
    _origin: BagOrigin

    def look(self) -> NoReturn:
        self._origin.give_up()

    def each(self, cap: float = inf) -> list[Any]:
        """Return what a loop over it would give, in some order. Of repeats, only `cap` are promised to be there."""
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.each(0))

    def __bool__(self) -> bool:
        return len(self) > 0

    def __contains__(self, item: object) -> bool:
        return self._count(item) > 0

    def _count(self, item: object) -> int:
        item = item if type(item) is Name else self._origin.admitted(item)
        items = self.each(0)
        if type(item) is Name and all(type(other) is Name and other._sort is item._sort for other in items):
            item._sort.root.is_useful = True
            return [other._value for other in items].count(item._value)
        return sum([bool(other == item) for other in items])

    def __hash__(self) -> int:
        self.look()

    def answering(self, function: Operator) -> Operator:
        """Return what to call in place of a function such as `sum`, whose first argument is this."""

        def answer(_: object, *rest: object, **options: object) -> object:
            items = self.each(inf if function in (sum, sorted) else 0)
            if rest or options.keys() - {"reverse"}:
                self.look()
            many, few = ([item for item in items if (type(item) is Many) is wanted] for wanted in (True, False))
            if function in (any, all):
                return function(list(map(bool, items)), **options)
            if many and function in (max, min) and {*map(type, few)} <= {int}:
                return min(few) if function is min and few else many[0]
            for item in items:
                look_at(item)
            if {*map(type, items)} not in ({int}, {bool}, {str}, set()):
                self.look()  # the order of adding, or which of two equal items comes first, might show
            return function(items, **options)

        return answer if function in (sum, max, min, sorted, any, all) else function


class ListBag(Bag):
    """A list or an array. The entries of a table that are its `_default` are left out of a state."""

    __slots__ = ("_default", "_items")

    def __init__(self, origin: BagOrigin, items: Iterable[object], kind: Any = list) -> None:
        self._origin, self._kind, self._default = origin, kind, _NO_DEFAULT
        self._items = list(map(origin.cell if origin.keys else origin.admitted, items))
        if origin.keys and len({(type(x), id(x)) for x in self._items}) == 1 and is_atom(self._items[0]):
            self._default = self._items[0]

    def each(self, cap: float = inf) -> list[Any]:
        if not self._origin.keys:
            self._origin.count_up_to(cap)
        return self._items

    def parts(self) -> list[object]:
        places, default = self._origin.keys, self._default
        if places is None:
            keys = [key_of(item) if type(item) is Name else repr(item) for item in self._items]
            items, counts = dict(zip(keys, self._items)), Counter(keys)
            if len({type(real(item)) for item in self._items}) > 1:
                self.look()
            entries = [(item, min(counts[key], self._origin.cap + 1)) for key, item in items.items()]
            return [self._origin, f"{self._kind.__name__} of {len(self._items)}", Unordered(entries)]
        cells = [(Name(places, k), _spelt(item)) for k, item in enumerate(self._items) if item is not default]
        return [self._origin, repr(default) if is_atom(default) else "", Unordered(cells)]

    def _of_a_list(self, may_be_a_table: bool = True) -> list[Any]:
        if self._kind is not list or (self._origin.keys and not may_be_a_table):
            self.look()
        return self._items

    def __getitem__(self, index: object) -> object:
        return self._of_a_list()[self._origin.place(index, len(self._items))]

    def __setitem__(self, index: object, value: object) -> None:
        place = self._origin.place(index, len(self._of_a_list()))
        self._items[place] = self._origin.cell(value)

    def append(self, item: object) -> None:
        self._of_a_list(may_be_a_table=False).append(self._origin.admitted(item))

    def count(self, item: object) -> object:
        self._of_a_list()
        return self._count(item) if self._origin.keys else self._origin.cell(self._count(item))

    def remove(self, item: object) -> None:
        items = self._of_a_list(may_be_a_table=False)
        if not self._count(item) or len({type(real(other)) for other in self.each()}) > 1:
            self.look()
        items.remove(item)

    @property
    def size(self) -> int:
        return self.look() if self._kind is list else len(self._items)


class SetBag(Bag):
    __slots__ = ("_members",)

    def __init__(self, origin: BagOrigin, members: Iterable[object], kind: Any = set) -> None:
        self._origin, self._kind = origin, kind
        self._members: dict[Hashable, object] = {}
        for member in members:
            self._add(member)

    def _add(self, member: object) -> None:
        key, member = self._origin.key(member), self._origin.admitted(member)
        if type(real(self._members.setdefault(key, member))) is not type(key):  # which of the two is kept would show
            self.look()

    def each(self, cap: float = inf) -> list[Any]:
        return [*self._members.values()]

    def parts(self) -> list[object]:
        return [self._origin, self._kind.__name__, Unordered([(member,) for member in self._members.values()])]

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, item: object) -> bool:
        return self._origin.key(item) in self._members

    def _changing(self) -> dict[Hashable, object]:
        return self._members if self._kind is set else self.look()

    def add(self, member: object) -> None:
        self._changing()
        self._add(member)

    def discard(self, member: object) -> None:
        self._changing().pop(self._origin.key(member), None)

    def remove(self, member: object) -> None:
        if member not in self:
            self.look()
        self.discard(member)

    def update(self, members: Any) -> None:
        for member in members.each(0) if issubclass(type(members), Bag) else _listed(self, members):
            self.add(member)

    def __eq__(self, other: Any) -> bool:
        sort = self._origin.keys
        if self._kind not in (set, frozenset) or not (type(other) in (SetBag, set, frozenset) and sort):
            self.look()
        if type(other) is not SetBag and other == sort.values:  # which no renaming changes
            return len(self) == len(other) and all(key in other for key in self._members)
        members = other.each() if type(other) is SetBag and other._kind in (set, frozenset) else [*other]
        return all([member in self for member in members]) and len(members) == len(self)  # noqa: C419

    def __ne__(self, other: object) -> bool:
        return not self == other

    def _sifted(self, other: Any, are_in: bool) -> "SetBag":
        """Return the members that are in another set, or those that are not."""
        is_a_set = type(other) in (set, frozenset) or (type(other) is SetBag and other._kind in (set, frozenset))
        if self._kind not in (set, frozenset) or not is_a_set:
            self.look()
        others = SetBag(self._origin, other.each() if type(other) is SetBag else other)
        if len({*map(type, map(real, self.each() + others.each()))}) > 1:  # which of two is kept would show
            self.look()
        return SetBag(self._origin, [member for member in self.each() if (member in others) is are_in], self._kind)

    def __and__(self, other: object) -> "SetBag":
        return self._sifted(other, True)

    def __sub__(self, other: object) -> "SetBag":
        return self._sifted(other, False)

    def __rand__(self, other: object) -> "SetBag":
        return self & other if type(other) is self._kind else self.look()

    def __iand__(self, _: object) -> NoReturn:
        self.look()

    def intersection(self, other: Any) -> "SetBag":
        members = (
            other.each(0) if issubclass(type(other), Bag) else other if type(other) is set else _listed(self, other)
        )
        return self & SetBag(self._origin, members)

    __isub__ = __iand__
    __hash__ = Bag.__hash__

    @property
    def size(self) -> int:
        return self.look() if self._kind in (set, frozenset) else len(self)


def _listed(bag: Bag, items: object) -> Sequence[object]:
    return items if type(items) in (list, tuple) else bag.look()  # type: ignore[return-value]


class DictBag(Bag):
    """A dict, a `Counter`, or a `defaultdict` of whole numbers."""

    __slots__ = ("_entries",)

    def __init__(self, origin: BagOrigin, entries: Iterable[tuple[object, object]], kind: Any) -> None:
        self._origin, self._kind = origin, kind
        self._entries: dict[Hashable, tuple[object, object]] = {}
        for key, value in entries:
            self[key] = value

    def each(self, cap: float = inf) -> list[Any]:
        return [key for key, _ in self._entries.values()]

    def parts(self) -> list[object]:
        entries = [(key, _spelt(value)) for key, value in self._entries.values()]
        return [self._origin, self._kind.__name__, Unordered(entries)]

    def __contains__(self, key: object) -> bool:
        return self._origin.key(key) in self._entries

    def get(self, key: object, default: object = None, /) -> object:
        return self._entries.get(self._origin.key(key), (None, default))[1]

    def __getitem__(self, key: object) -> Any:
        if key not in self:
            if self._kind is dict:
                self.look()
            if self._kind is defaultdict:
                self[key] = 0
        return self.get(key, 0)

    def __setitem__(self, key: object, value: object) -> None:
        origin = self._origin
        own = self._entries.get(place := origin.key(key), (origin.admitted(key),))[0]
        if type(real(own)) is not type(place):
            self.look()
        self._entries[place] = own, origin.cell(value)

    def keys(self) -> "_View":
        return _View(self, lambda key, _: key)

    def values(self) -> "_View":
        return _View(self, lambda _, value: value)

    def items(self) -> "_View":
        return _View(self, lambda *pair: pair)


class _View(Bag):
    __slots__ = ("_of", "_part")

    def __init__(self, of: DictBag, part: Operator) -> None:
        self._origin, self._kind, self._of, self._part = of._origin, None, of, part

    def each(self, cap: float = inf) -> list[Any]:
        return [self._part(*pair) for pair in self._of._entries.values()]

    def parts(self) -> NoReturn:
        self.look()


class Spent(Opaque):
    """What the variable of a loop over a bag holds afterwards, since that would show which item came last."""

    __slots__ = ("_origin",)

    def __init__(self, origin: BagOrigin) -> None:
        self._origin = origin

    def look(self) -> NoReturn:
        self._origin.give_up()

    def parts(self) -> list[object]:
        return []


def counted(origin: BagOrigin, items: Iterable[object]) -> DictBag:
    counts = DictBag(origin, (), Counter)
    for item in items:
        counts[item] += 1
    return counts


KINDS = ListBag, SetBag, DictBag, _View
