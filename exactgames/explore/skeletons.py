"""Taking a state apart into its whole numbers and a *skeleton*, which is all the rest, and building it again.

A skeleton is `int` for a number, ``(None, value)`` for a constant, and ``(type, *skeletons)`` for a tuple or a frozen
dataclass. States with equal skeletons are equal just if their numbers are. Any other state raises `Unsuited`.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import fields
from enum import Enum
from functools import lru_cache, partial
from itertools import repeat
from types import NoneType
from typing import Any

from exactgames.chain.parts import attributes
from exactgames.explore.tracing.tracers import Tracer
from exactgames.linalg.rows import Unsuited
from exactgames.runtime.bytecode import is_generated


@lru_cache(maxsize=64)
def _field_names(kind: Any) -> list[str] | None:
    """Return the fields of a frozen dataclass that is compared by just those, and None for any other class."""
    if "__dataclass_fields__" not in vars(kind) or kind.__new__ is not object.__new__:
        return None
    code = getattr(vars(kind).get("__eq__"), "__code__", None)
    is_plain = kind.__dataclass_params__.frozen and code and is_generated(code) and kind.__hash__ is not None
    return [field.name for field in fields(kind)] if is_plain and all(field.compare for field in fields(kind)) else None


def skeleton_of(state: Any, numbers: list[Any]) -> Hashable:
    """Return the skeleton of a state, and add its whole numbers or their tracers to the list."""
    kind: Any = type(state)
    if kind is int or kind is Tracer:
        numbers.append(state)
        return int
    if kind in (str, bool, NoneType, bytes) or (issubclass(kind, Enum) and kind.__eq__ is object.__eq__):
        return None, state
    if issubclass(kind, tuple) and not kind.__dictoffset__ and kind.__eq__ is tuple.__eq__:
        return kind, *[skeleton_of(part, numbers) for part in tuple.__iter__(state)]
    if (names := _field_names(kind)) is not None and (held := attributes(state)).keys() == {*names}:
        return kind, *[skeleton_of(held[name], numbers) for name in names]
    raise Unsuited


def loosely(skeleton: Any, forgets_types: bool) -> Hashable:
    """Return the skeleton without its truth values. If it `forgets_types`, all that equal states share is left."""
    if skeleton is int or skeleton[0] is None:
        return (int if forgets_types else bool) if skeleton is not int and type(skeleton[1]) is bool else skeleton
    return tuple if forgets_types else skeleton[0], *(loosely(part, forgets_types) for part in skeleton[1:])


def _record(kind: type, names: list[str], values: Iterable[object]) -> object:
    made: object = object.__new__(kind)
    for name, value in zip(names, values):
        object.__setattr__(made, name, value)
    return made


def built(skeleton: Any, columns: Iterator[Iterable[object]], count: int) -> Iterable[Any]:
    """Return so many states with this skeleton, whose numbers come from the next columns."""
    if skeleton is int:
        return next(columns)
    kind, *parts = skeleton
    if kind is None:
        return repeat(parts[0], count)
    items = zip(*[built(part, columns, count) for part in parts]) if parts else repeat((), count)
    if (names := _field_names(kind)) is not None:
        return map(partial(_record, kind, names), items)
    return items if kind is tuple else map(tuple.__new__, repeat(kind), items)
