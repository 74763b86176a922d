"""What the parts of a user's value are, and a walk over them. Each caller decides where its walk stops."""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cached_property
from itertools import chain, count, islice
from types import MemberDescriptorType, ModuleType

from exactgames.numbers.reading import is_array

COLLECTIONS = tuple, frozenset, list, set, deque, dict


def slot_names(kind: type) -> list[str]:
    """Return the names of the slots of a class and of its bases."""
    return [
        name
        for owner in kind.__mro__
        if "__slots__" in vars(owner)
        for name, member in vars(owner).items()
        if type(member) is MemberDescriptorType
    ]


def own_dict(value: object) -> dict[object, object] | None:
    """Return the ``__dict__`` of an instance, if it has one, without asking its ``__getattr__``."""
    if issubclass(type(value), type | ModuleType):
        return None
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return None


def attributes(value: object) -> dict[str, object]:
    """Return what an object holds in its ``__dict__`` and in its slots, leaving out cached properties."""
    kind, held = type(value), {}
    for name in slot_names(kind):
        if hasattr(value, name):
            held[name] = getattr(value, name)
    for name, item in getattr(value, "__dict__", {}).items():
        if not isinstance(getattr(kind, name, None), cached_property):
            held[name] = item
    return held


def parts(value: object) -> Iterable[object]:
    """Return the items of a collection, which for a dict are pairs, or the attributes of any other object."""
    if isinstance(value, COLLECTIONS):
        return value.items() if isinstance(value, dict) else value
    return attributes(value).values()


def named_parts(value: object) -> dict[object, object] | None:
    """Return the parts that a user can ask for, by key, field or place, or None if the value is not of such a kind."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple | list) or (is_array(value) and value.ndim):
        return dict(zip(getattr(value, "_fields", None) or count(), value))
    return {field.name: getattr(value, field.name) for field in fields(value)} if is_dataclass(value) else None


def walk(
    roots: Iterable[object],
    parts_of: Callable[[object], Iterable[object]],
    most: int | None = None,
    passed_over: Container[object] = (),
    seen: set[int] | None = None,
) -> Iterator[object]:
    """Yield the roots and all that `parts_of` leads to, nearest first and each once.

    Only the first `most` are opened. Values of the types `passed_over` are left out, as are those whose id is `seen`.
    """
    found: list[object] = []
    seen = set() if seen is None else seen
    for values in chain([roots], map(parts_of, islice(found, most))):
        for value in values:
            if type(value) not in passed_over and id(value) not in seen:
                seen.add(id(value))
                found.append(value)
                yield value
