"""All that was there before a run and can be changed by it: globals, arguments, closures, and what those hold.

Each run must find these as they were, and the user must get them back so. What a run has changed in them is part of
its state. Contents are compared by identity, which runs none of the user's code.
"""

import array
import io
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, compress, repeat
from operator import is_
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from exactgames.chain.parts import own_dict, slot_names
from exactgames.explore.reach import Reach, module_is_users

MISSING = object()  # the value of a variable that has none


@dataclass(eq=False, slots=True)
class Holder:
    """Something with contents. `names` label them if they are always the same variables."""

    subject: object
    read: Callable[[], list[object]]
    write: Callable[[list[object]], None]
    names: list[str] | None = None
    is_namespace: bool = False
    saved: list[object] = field(default_factory=list)
    # The names, or "", that a state lists even when they are as they were. A tracer is never what was there before.
    always_listed: set[str] = field(default_factory=set)

    def holds(self, contents: list[object], saved: list[object]) -> bool:
        return len(contents) == len(saved) and all(map(is_, contents, saved))


class _Buffer(Holder):
    __slots__ = ()

    def holds(self, contents: list[object], saved: list[object]) -> bool:
        return contents == saved


def _mapping(mapping: dict[object, object]) -> Holder:
    kind: Any = OrderedDict if isinstance(mapping, OrderedDict) else dict

    def write(contents: list[object]) -> None:
        kind.clear(mapping)
        for key, value in zip(contents, contents[len(contents) // 2 :]):
            kind.__setitem__(mapping, key, value)

    return Holder(mapping, lambda: [*kind.keys(mapping), *kind.values(mapping)], write)


def _collection(items: Any, kind: Any) -> Holder:
    def write(contents: list[object]) -> None:
        kind.clear(items)
        (set.update if kind is set else kind.extend)(items, contents)

    return Holder(items, lambda: list(kind.__iter__(items)), write)


def _variables(
    subject: object,
    names: list[str],
    get: Callable[..., object],
    put: Callable[..., object],
    drop: Callable[..., object],
) -> Holder:
    def write(contents: list[object]) -> None:
        for name, value in zip(names, contents):
            if value is not get(name, MISSING):
                drop(name) if value is MISSING else put(name, value)

    return Holder(subject, lambda: list(map(get, names, repeat(MISSING))), write, names)


def _namespace(
    subject: object,
    members: Mapping[str, object],
    names: set[str] | None,
    put: Callable[..., object],
    drop: Callable[..., object],
) -> Holder:
    """Those of a module or a class that have these names, or else all of them."""
    if names is not None:
        return _variables(subject, sorted(names), members.get, put, drop)

    def read() -> list[object]:
        own = sorted(name for name in members if not name.startswith("__"))
        return [*own, *map(members.__getitem__, own)]

    def write(contents: list[Any]) -> None:
        wanted, now = dict(zip(contents, contents[len(contents) // 2 :])), read()
        every = sorted(map(str, {*wanted, *now[: len(now) // 2]}))
        _variables(subject, every, members.get, put, drop).write([wanted.get(name, MISSING) for name in every])

    return Holder(subject, read, write, names=None, is_namespace=True)


def _memory_file(file: Any) -> Holder:
    def write(contents: list[object]) -> None:
        file.seek(0)
        file.truncate()
        file.write(contents[0])
        file.seek(contents[1])

    return _Buffer(file, lambda: [file.getvalue(), file.tell()], write)


def _attributes(subject: object, names: list[str]) -> Holder:
    def get(name: str, default: object) -> object:
        try:
            return object.__getattribute__(subject, name)
        except (AttributeError, ValueError):  # an empty slot or cell
            return default

    return _variables(
        subject, names, get, MethodType(object.__setattr__, subject), MethodType(object.__delattr__, subject)
    )


def _buffer(items: Any) -> Holder:
    def write(contents: list[Any]) -> None:
        if isinstance(items, bytearray | array.array):
            del items[:]
            (items.extend if isinstance(items, bytearray) else items.frombytes)(contents[0])
        else:
            items[...] = sys.modules["numpy"].frombuffer(contents[0], items.dtype).reshape(items.shape)

    return _Buffer(items, lambda: [bytes(items) if isinstance(items, bytearray) else items.tobytes()], write)


def settable(reach: Reach) -> set[str] | None:
    """The globals and attributes that the program can set, or None for any. Watching only these saves time."""
    if not reach.names.isdisjoint(("globals", "vars", "setattr", "delattr", "exec", "__dict__", "__setattr__")):
        return None
    return reach.assigned


def _holders(value: object, names: set[str] | None) -> Iterator[Holder]:
    """`names` are the attributes that matter in a class, a cell or a function."""
    kind, numpy = type(value), sys.modules.get("numpy")
    if isinstance(value, type):
        if module_is_users(value.__module__):
            put, drop = partial(type.__setattr__, value), partial(type.__delattr__, value)
            yield _namespace(value, vars(value), names, put, drop)
    elif isinstance(value, dict):
        yield _mapping(value)
    elif base := next((base for base in (list, set, deque) if issubclass(kind, base)), None):
        yield _collection(value, base)
    elif kind in (CellType, FunctionType):
        own = {"cell_contents" if kind is CellType else "__defaults__"}
        yield _attributes(value, sorted(own if names is None else own & names))
    elif kind in (io.StringIO, io.BytesIO):
        yield _memory_file(value)
    elif numpy and isinstance(value, numpy.ndarray) and value.flags.writeable and value.dtype.hasobject:
        flat = value.flat

        def write(contents: list[object]) -> None:
            for place, item in enumerate(contents):
                flat[place] = item

        yield Holder(value, lambda: list(flat[:]), write)
    elif kind in (bytearray, array.array) or (numpy and isinstance(value, numpy.ndarray) and value.flags.writeable):
        yield _buffer(value)
    if not isinstance(value, type) and not str(kind.__module__).startswith(("exactgames.", "sympy.", "fractions")):
        yield _attributes(value, slot_names(kind))


class World:
    def __init__(self, reach: Reach, watches_all: bool = False) -> None:
        scopes = {id(function.__globals__): function.__globals__ for function in reach.functions}
        modules = [value for value in chain(reach.objects, *reach.named.values()) if type(value) is ModuleType]
        scopes |= {id(vars(module)): vars(module) for module in modules if module_is_users(module.__name__)}
        self.scopes = list(scopes.values())
        libraries = {id(vars(module)): vars(module) for module in modules if id(vars(module)) not in scopes}
        of_modules = {id(vars(module)) for module in list(sys.modules.values()) if type(module) is ModuleType}
        of_modules.update(scopes)
        self.objects = {id(value): value for value in reach.objects if id(value) not in of_modules}
        for value in reach.objects:
            is_inert = str(type(value).__module__).startswith(("exactgames.", "sympy.", "logging"))
            if not is_inert and (attributes := own_dict(value)) is not None:
                self.objects[id(attributes)] = attributes
        watched = None if watches_all else settable(reach)
        self._everything = self._holders(None if watched is None else reach.names | {"__defaults__", "cell_contents"})
        self._watched = self._holders(watched)
        # Of a library's module, only what the program assigns to, as in ``sys.stdout = text``.
        names = reach.assigned if watched is not None else {*reach.assigned, *reach.texts}
        for scope in libraries.values():
            if assigned := names & scope.keys():
                self._watched.append(_namespace(scope, scope, assigned, scope.__setitem__, scope.pop))
        self._restless: list[Holder] = []
        self._save()

    def _holders(self, names: set[str] | None) -> list[Holder]:
        holders = [_namespace(scope, scope, names, scope.__setitem__, scope.pop) for scope in self.scopes]
        holders += [holder for value in self.objects.values() for holder in _holders(value, names)]
        return [holder for holder in holders if holder.names != []]

    def _save(self) -> None:
        for holder in self._watched:
            holder.saved = holder.read()
        self._sort()

    def _sort(self) -> None:
        """Plain lists, sets and dicts that have never changed are compared all at once, with no loop in Python."""
        restless = set(self._restless)
        is_quiet = [
            h not in restless and not (h.names or h.is_namespace) and type(h.subject) in (list, dict, set)
            for h in self._watched
        ]
        self._quiet = list(compress(self._watched, is_quiet))
        self._others = [holder for holder, quiet in zip(self._watched, is_quiet) if not quiet]
        self._views: list[Any] = []
        self._sizes: list[int] = []
        for holder in self._quiet:
            views = [holder.subject, holder.subject.values()] if type(holder.subject) is dict else [holder.subject]
            self._views += views
            self._sizes += [len(holder.saved) // len(views)] * len(views)
        self._parts = [part for holder in self._quiet for part in holder.saved]

    def changes(self, for_a_state: bool = False) -> list[tuple[Holder, list[object]]]:
        """Return each holder that is not as it was, with its contents, and `for_a_state` any that is always listed."""
        if (views := self._views) and (
            list(map(len, views)) != self._sizes or not all(map(is_, chain.from_iterable(views), self._parts))
        ):
            self._restless += [holder for holder in self._quiet if not holder.holds(holder.read(), holder.saved)]
            self._sort()
        if not self._others:
            return []
        return [
            (holder, now)
            for holder in self._others
            if not holder.holds(now := holder.read(), holder.saved) or (for_a_state and holder.always_listed)
        ]

    def changed_globals(self) -> set[tuple[int, str]]:
        """Return the id of the scope and the name of each global that has changed, in a world that `watches_all`."""
        changed: set[tuple[int, str]] = set()
        for holder, now in self.changes():
            if holder.is_namespace and type(holder.subject) is dict:
                after, before = (dict(zip(both, both[len(both) // 2 :])) for both in (now, holder.saved))
                names = [name for name in after | before if after.get(name, MISSING) is not before.get(name, MISSING)]
                changed.update((id(holder.subject), str(name)) for name in names)
        return changed

    def restore(self) -> None:
        for holder, _ in self.changes():
            holder.write(holder.saved)
            if type(holder.subject) is set:  # which may now list its items in another order
                holder.saved = holder.read()

    @contextmanager
    def substituted(self, replacement: Callable[[object], object]) -> Iterator[None]:
        """Replace each value inside the block, and put everything back as it was afterwards."""
        originals = [(holder, holder.read()) for holder in self._everything]
        saved = [(holder, holder.saved) for holder in self._watched]
        try:
            for holder, contents in originals:
                if type(holder) is Holder and not holder.holds(new := [*map(replacement, contents)], contents):
                    holder.write(new)
            self._save()
            yield
        finally:
            for holder, contents in originals:
                if not holder.holds(holder.read(), contents):
                    holder.write(contents)
            for holder, contents in saved:  # or a later `restore` would bring the replacements back
                holder.saved = contents
            self._sort()
