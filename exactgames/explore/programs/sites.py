"""Where each number of a state is held, what it is called, and how to put another in its place.

States with one skeleton hold their numbers in the same places, so a `Layout` is worked out once for each skeleton. A
number is *closed* if nothing can be written there: it is in a set, a key, a copy or an object of a library's.
"""

import gc
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from types import BuiltinFunctionType, CellType, FunctionType, GeneratorType, MethodType
from typing import Any, NamedTuple, TypeAlias

from exactgames.chain.parts import slot_names
from exactgames.explore.programs.freezing import FLAT, Code, Freezer, Frozen, native_base
from exactgames.explore.programs.keys import HIDDEN
from exactgames.explore.programs.rewriting.syntax import OURS
from exactgames.explore.programs.roots import Changes, Variables, set_variables
from exactgames.explore.programs.stand_ins.cells import Cells
from exactgames.explore.programs.stand_ins.decks import Deck
from exactgames.explore.programs.stand_ins.histories import History
from exactgames.explore.programs.stand_ins.late import Blank, RangeDraw, Urn
from exactgames.explore.programs.stand_ins.transcripts import Transcript
from exactgames.explore.tracing.tracers import specimen

# Given a container, its parts, a place among them and a value. If the container cannot change, it returns a new one.
Put: TypeAlias = Callable[[Any, list[Any], int, object], object]

FEW_ITEMS = 8  # of a sequence, for each to be learnt about on its own
COUNT = f"{OURS}count"  # begins the name of a length or a sum that a stand-in keeps
CARDS_LEFT = f"{COUNT} of cards"

_LIST_ITERATOR: type = type(iter([]))
_COPIED = (list, tuple, dict)  # the types in which a library's object may show copies of its contents


class Access(NamedTuple):
    """How a container holds one part. `is_own` if a list or a dict there is the real one, and no copy."""

    name: str | None = None
    put: Put | None = None
    is_own: bool = True


_COPY, _FIXED = Access(is_own=False), Access()


def _item(base: Any, offset: int) -> Put:
    return lambda items, _, place, value: base.__setitem__(items, place - offset, value)


def _tuple_item(offset: int) -> Put:
    def put(items: tuple[object, ...], _: object, place: int, value: object) -> object:
        own = [*tuple.__iter__(items)]
        own[place - offset] = value
        return tuple.__new__(type(items), own)

    return put


def _entry(key_distance: int) -> Put:
    return lambda mapping, parts, place, value: dict.__setitem__(mapping, parts[place - key_distance], value)


def _attribute(name: str) -> Put:
    return lambda owner, _, __, value: object.__setattr__(owner, name, value)


def _variable(name: str) -> Put:
    """Return how a variable is written: in a dict, from which a `Writing` sets all those of the frame."""
    return lambda changed, _, __, value: changed.__setitem__(name, value)


def _variable_of_generator(name: str) -> Put:
    return lambda generator, _, __, value: set_variables(generator.gi_frame, {name: value})


def _item_to_come(iterator: Any, _: object, place: int, value: object) -> None:
    _, (items,), done = iterator.__reduce__()
    items[done + place] = value


def _held(changes: Changes, parts: list[Any], place: int, value: object) -> None:
    holder, place = changes.holder, place - Changes.FIRST
    if holder.names or holder.is_namespace:
        contents = holder.read()
        contents[holder.names.index(changes.names[place]) if holder.names and changes.names else place] = value
        holder.write(contents)
    elif isinstance(holder.subject, dict):
        dict.__setitem__(holder.subject, changes.contents[place - len(changes.contents) // 2], value)
    else:
        native_base(type(holder.subject)).__setitem__(holder.subject, place, value)  # type: ignore[index,attr-defined]


_LIST_ITEM, _TUPLE_ITEM, _NEXT_TO_KEY = Access(None, _item(list, 0)), Access(None, _tuple_item(0)), _entry(1)


def _name_for(key: object) -> str | None:
    return key if type(key) is str else None


def _of_contents(base: type, parts: Sequence[object], offset: int, fields: Sequence[str] = ()) -> list[Access]:
    """Return the access to each of the parts by which `freezing` lists the contents of one of Python's containers."""
    count = len(parts)
    if base is list:
        return [Access(None, _item(list, offset)) if offset else _LIST_ITEM] * count
    if base is tuple:
        put = _tuple_item(offset)
        return [Access(name, put) for name in fields] if len(fields) == count else [Access(None, put)] * count
    if base is deque:
        return [_FIXED, *[Access(None, _item(deque, offset + 1))] * (count - 1)]
    if base in (dict, defaultdict, OrderedDict):
        pairs = [(_FIXED, Access(_name_for(key), _NEXT_TO_KEY)) for key in parts[count % 2 :: 2]]
        return [_FIXED] * (count % 2) + [access for pair in pairs for access in pair]
    return [_COPY] * count


def _of_changes(changes: Changes) -> list[Access]:
    holder, contents = changes.holder, changes.contents
    if changes.names:
        return [Access(name, _held) for name in changes.names]
    if holder.is_namespace or isinstance(holder.subject, dict):
        keys = contents[: len(contents) // 2]
        return [_FIXED] * len(keys) + [Access(_name_for(key), _held) for key in keys]
    return [Access(None, _held) if isinstance(holder.subject, list | deque) else _FIXED] * len(contents)


def _accesses(container: Any, parts: Sequence[object], freezer: Freezer) -> list[Access]:
    """Return how the container holds each of the parts that `freezing` lists for it."""
    kind, count = type(container), len(parts)
    if kind in (list, tuple, deque, dict, defaultdict, OrderedDict):
        return [_TUPLE_ITEM] * count if kind is tuple else _of_contents(kind, parts, 0)
    if kind is Variables:
        return [_FIXED, _FIXED, *(Access(name, _variable(name)) for name in container.names)]
    if kind is GeneratorType:
        names = freezer.variables_of(container)
        return [_FIXED, _FIXED, *(Access(name, _variable_of_generator(name)) for name in names)]
    if kind is Changes:
        return [_FIXED, _FIXED, *_of_changes(container)]
    if kind is History:
        return [_COPY, Access(f"{COUNT}{id(parts[0])}"), _FIXED, *[_COPY] * (count - 3)]
    if kind is Transcript:
        return [_COPY, Access(f"{COUNT}{id(parts[0])}", _attribute("_length")), *[_COPY] * (count - 2)]
    if kind is CellType:
        return [Access(None, _attribute("cell_contents"))] * count
    if kind is FunctionType:
        names = container.__code__.co_freevars if count > 1 else ()
        return [_COPY] * (count - len(names)) + [Access(name) for name in names]
    if kind is _LIST_ITERATOR and type(container.__reduce__()[1][0]) is list:
        return [Access(None, _item_to_come)] * count
    if kind is Deck and not container.names:
        return [_FIXED, Access(CARDS_LEFT), *[_FIXED] * (count - 2)]
    if kind is RangeDraw or kind is Cells:
        return [Access(f"{OURS}{kind.__name__}"), _COPY]
    if kind in (MethodType, BuiltinFunctionType, Blank, Urn):
        return [_FIXED] * count
    if count < 2 or parts[0] is not kind:
        return [_COPY] * count
    slots = slot_names(kind)  # it is an instance: its class, its dict, its contents and its slots
    contents = _of_contents(native_base(kind), parts[2 : count - len(slots)], 2, getattr(kind, "_fields", ()))
    return [_FIXED, _FIXED, *contents, *(Access(name, _attribute(name)) for name in slots)]


class Site:
    """A place in a state. What is learnt of it is filed under its `name`, or more narrowly under its `key`.

    The name is that of a variable or an attribute, and items have that of their list. The key is a number that stands
    for the whole way there, from where some frame is stopped. Between the two is the `family`, which is the same at all
    the stops of one function.
    """

    __slots__ = (
        "decode", "family", "is_item", "is_own", "is_sealed", "key", "kind", "name", "parent", "place", "put", "root",
    )  # fmt: skip

    def __init__(self, parent: "Site | None", place: int, kind: type, name: str, key: int) -> None:
        self.parent, self.place, self.kind, self.name, self.key = parent, place, kind, name, key
        self.family: tuple[Hashable, ...] = (None,)
        self.put: Put | None = None
        self.decode: Callable[[object], object] | None = None  # for a text or a truth value, whose number is a code
        self.is_item = self.is_sealed = False
        self.is_own = kind is not tuple
        self.root: object = None  # of a site without a parent: what `Writing` needs to find it again


def _members(container: object, parts: Sequence[object]) -> Sequence[object]:
    """Return the parts that a container has hashed, or might merge with their likes."""
    if type(container) is Changes:
        parts = container.contents
        container = None if container.names else container.holder.subject
        return parts[: len(parts) // 2] if isinstance(container, dict) else parts if isinstance(container, set) else ()
    kind = type(container)
    return [*dict.keys(container)] if issubclass(kind, dict) else parts if issubclass(kind, _HASHING) else ()  # type: ignore[arg-type]


_HASHING = (set, frozenset, Deck)


def _has_own_hash(kind: Any) -> bool:
    return kind.__hash__ not in (None, object.__hash__)


def _is_hashed_by_value(value: object, met: Mapping[int, int]) -> bool:
    if issubclass(kind := type(value), tuple):
        return any(_is_hashed_by_value(part, met) for part in gc.get_referents(value))
    return id(value) in met and _has_own_hash(kind)


class Layout:
    """The site of each number of the states with one skeleton, or None if it is closed.

    `keys` numbers the ways to sites, and is shared by all layouts. `anchors` has where each root's frame is stopped.
    `aliases` gives the name for each of our own variables that holds a count of the user's.
    """

    def __init__(
        self,
        frozen: Frozen,
        freezer: Freezer,
        anchors: Sequence[Hashable],
        keys: dict[Hashable, int],
        aliases: Mapping[str, str],
    ) -> None:
        self._frozen, self._freezer, self._keys, self._aliases = frozen, freezer, keys, aliases
        self._anchors, self._met = anchors, dict[int, Site]()
        self._parents = [-1] * len(frozen.parts)
        for index, (first, count) in frozen.spans.items():
            if first != FLAT:
                self._parents[first : first + count] = [index] * count
        self._accesses: dict[int, list[Access]] = {}
        self._has_hashed: bool | None = None
        sites: list[Site | None] = []
        for index, part in enumerate(frozen.parts):
            if type(part) in freezer.number_kinds:
                sites.append(self._site(index))
            elif index in frozen.spans and frozen.spans[index][0] == FLAT:
                sites += self._items(index, part)
        self.sites = [site if site and site.put else None for site in sites]
        self.kinds = [site.kind if site else int for site in sites]
        self.in_holders = [site for site in sites if site and _holder_site(site)]
        del self._frozen, self._met, self._parents, self._accesses  # which would keep the run's objects

    def _items(self, index: int, numbers: Any) -> Sequence[Site | None]:
        """Return the sites in a collection of whole numbers. Those in a set are closed, and need none."""
        if type(numbers) is set:
            return [None] * len(numbers)
        whole, access = self._site(index), _LIST_ITEM if type(numbers) is list else _TUPLE_ITEM
        return [self._part(whole, place, len(numbers), int, access) for place in range(len(numbers))]

    def _key(self, parent: Hashable, step: Hashable) -> int:
        return self._keys.setdefault((parent, step), len(self._keys))

    def _site(self, index: int) -> Site:
        if index in self._met:
            return self._met[index]
        frozen, owner = self._frozen, self._parents[index]
        value = frozen.parts[index]
        kind = int if type(value) is Code else type(specimen(value))
        if owner < 0:
            site = self._root(index, value)
        elif kind is Deck:  # the card that leads to it may be a real one in a run that is played again
            site = Site(None, frozen.decks.index(value), Deck, "", self._key(self._anchors[0], "deck"))  # type: ignore[arg-type]
        else:
            first, count = frozen.spans[owner]
            if owner not in self._accesses:
                parts = frozen.parts[first : first + count]
                self._accesses[owner] = _accesses(frozen.parts[owner], parts, self._freezer)
            site = self._part(self._site(owner), index - first, count, kind, self._accesses[owner][index - first])
        if type(value) is Code and self._freezer.codes:
            site.decode = partial(self._freezer.codes.decoded, value.kind)
        if index in frozen.spans and id(value) in frozen.met and _has_own_hash(kind):
            site.is_sealed |= issubclass(kind, tuple | frozenset) or self._holds_hashed_objects()
        site.is_sealed |= issubclass(kind, set) or (kind is Changes and isinstance(value.holder.subject, set))  # type: ignore[attr-defined]
        self._met[index] = site
        return site

    def _root(self, index: int, value: Any) -> Site:
        anchor, kind = self._anchors[index], type(specimen(value))
        name = anchor if isinstance(anchor, str) else f"{OURS}{hash(value.holder if kind is Changes else anchor)}"
        site = Site(None, index, kind, name, self._key(anchor, name))
        site.root = value.names if kind is Variables else value if kind is Changes else self._frozen.parts[0] is HIDDEN
        if kind is Variables:
            site.family = (value.level.frame.f_code.co_qualname,)
        return site

    def _holds_hashed_objects(self) -> bool:
        """Return whether some object may have been filed by what it holds, which must then not be changed."""
        if self._has_hashed is None:
            parts, spans, met = self._frozen.parts, self._frozen.spans.items(), self._frozen.met
            members = (_members(parts[index], parts[first : first + count]) for index, (first, count) in spans)
            self._has_hashed = any(_is_hashed_by_value(member, met) for some in members for member in some)
        return self._has_hashed

    def _part(self, parent: Site, place: int, count: int, kind: type, access: Access) -> Site:
        name, put, is_own = access
        step = name or (place if count <= FEW_ITEMS else None)
        is_item = name is None and parent.kind is not CellType
        if name is not None:
            name = self._aliases.get(name) or name
        elif parent.kind is CellType:
            name = parent.name
        else:
            name = f"{parent.name}[{step if parent.kind is tuple or parent.name.startswith(COUNT) else ''}]"
        site = Site(parent, place, kind, name, self._key(parent.key, step))
        site.family = parent.family[0], name, step
        is_real = parent.is_own or parent.kind not in _COPIED
        site.is_item, site.is_own, site.is_sealed = is_item, is_real and is_own, parent.is_sealed
        if is_real and not parent.is_sealed and (parent.put or not issubclass(parent.kind, tuple)):
            site.put = put
        return site


def _holder_site(site: Site) -> Site | None:
    """Return the part of a holder that is this site, or that holds it in nothing but tuples."""
    while site.parent and issubclass(site.parent.kind, tuple):
        site = site.parent
    return site if site.parent and site.parent.kind is Changes else None


def holder_parts(sites: Iterable[Site]) -> Iterable[tuple[Changes, str]]:
    """Yield the changes that hold each of these sites directly, with the name there if they have names."""
    for part in filter(None, map(_holder_site, sites)):
        changes: Any = part.parent and part.parent.root
        yield changes, changes.names[part.place - Changes.FIRST] if changes.names else ""
