"""Finding and replacing the numbers and arrays inside a user's value."""

import copy
import gc
import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from itertools import filterfalse
from numbers import Integral, Number
from operator import is_
from typing import TypeAlias, cast

from exactgames.chain.parts import attributes, parts
from exactgames.chain.strict_equality import ATOMS, has_identity, is_indivisible
from exactgames.errors import ArgumentError
from exactgames.numbers.reading import is_array, is_float

Change: TypeAlias = Callable[[object], object]

DEEPEST_NUMBER = 6  # levels of parts that are searched quickly


def replaced(value: object, change: Change, within: tuple[int, ...] = ()) -> object:
    """Return the value with `change` applied to each number and array in it, copying only what changes.

    An object that is equal only to itself is left whole, since no copy can stand for it.
    """
    kind = type(value)
    if kind in ATOMS or issubclass(kind, Enum) or id(value) in within:
        return value
    if is_array(value):
        return change(value)
    is_ours = str(kind.__module__).startswith("exactgames.") and not issubclass(
        kind, Number | tuple
    )  # bounds, or a total
    if has_identity(kind) or is_ours:
        return value
    if is_indivisible(value):
        return change(value)
    old = list(parts(value))
    new = [replaced(part, change, (*within, id(value))) for part in old]
    return value if all(map(is_, old, new)) else _rebuilt(value, new)


def _rebuilt(value: object, new: list[object]) -> object:
    if isinstance(value, tuple | frozenset):
        made = (tuple if isinstance(value, tuple) else frozenset).__new__(type(value), new)  # type: ignore[type-var]
        getattr(made, "__dict__", {}).update(getattr(value, "__dict__", {}))
        return made
    other = copy.copy(value)
    if isinstance(other, list | deque | set | dict):
        other.clear()
    if isinstance(other, list | deque):
        other.extend(new)
    elif isinstance(other, set):
        other.update(new)
    elif isinstance(other, dict):
        other.update(dict(cast(list[tuple[object, object]], new)))
        return other if len(other) == len(new) else value  # keys that differ by a rounding error hold two things
    else:
        for name, part in zip(attributes(value), new):
            object.__setattr__(other, name, part)
    return other


def leaves(value: object) -> list[object]:
    """Return the numbers and arrays inside a value."""
    found: list[object] = []
    replaced(value, lambda leaf: found.append(leaf) or leaf)  # type: ignore[func-returns-value]
    return found


def may_hold_decimals(values: Sequence[object]) -> bool:
    """Return whether a number that is not whole may be among the values or their parts, by a quick search."""
    for _ in range(DEEPEST_NUMBER):
        if any(issubclass(kind, Number) and not issubclass(kind, Integral) for kind in set(map(type, values))):
            return True
        values = gc.get_referents(*filterfalse(callable, values))
    return bool(values)


def floats_replaced(value: object, change: Change) -> object:
    """Return the value with `change` applied to its floats. Arrays stay arrays. Numpy's floats become doubles."""

    def one(leaf: object) -> object:
        if is_array(leaf) and leaf.dtype.kind == "f":
            old = list(leaf.flat)
            new = list(map(change, old))
            return leaf if all(map(is_, old, new)) else sys.modules["numpy"].array(new, float).reshape(leaf.shape)
        if not is_float(leaf) or (changed := change(leaf)) is leaf:
            return leaf
        return sys.modules["numpy"].float64(changed) if type(leaf).__module__ == "numpy" else changed

    return replaced(value, one)


def require_no_distribution(values: Iterable[object]) -> None:
    """Refuse values that are distributions. The class is known by its name, since its module imports this one."""
    kinds = set(map(type, values))
    if any(kind.__name__ == "Distribution" and str(kind.__module__).startswith("exactgames.") for kind in kinds):
        raise ArgumentError(
            "A value cannot be a distribution. For a roll that depends on another, draw both with random in a "
            "function, and give that to eg.exact."
        )
