"""Telling apart values that are equal without being the same.

``1``, ``1.0`` and ``True`` are equal, and so are cards that compare by rank alone, yet a program can treat them
differently. Values are *alike* when they are equal and have the same type and attributes all the way down.
Only the order inside a set is passed over, since Python promises nothing about it.
"""

import gc
import numbers
from collections import deque
from collections.abc import Hashable, Sequence
from decimal import Decimal
from enum import Enum
from itertools import compress, repeat
from operator import is_not
from types import NoneType

from exactgames.chain.parts import attributes, parts
from exactgames.errors import brief
from exactgames.numbers.reading import is_array, is_sympy

ATOMS = frozenset({int, str, bytes, NoneType})  # equal only to values of their own type, among these
_CONTAINERS = frozenset({tuple, frozenset})
_PLAIN = ATOMS | _CONTAINERS
_SPELT = (float, complex, Decimal)  # equal values may be written differently: 0.0 and -0.0, 1.5 and 1.50
DEEPEST_COMPARED = 12


def is_indivisible(value: object) -> bool:
    """Return whether this is a number, a member of an enumeration or the like: it cannot change, and has no parts."""
    kind = type(value)
    is_numpy_scalar = kind.__module__ == "numpy" and kind.__hash__ is not None
    return kind in ATOMS or issubclass(kind, numbers.Number | Enum | range) or is_numpy_scalar or is_sympy(value)


def has_identity(kind: type) -> bool:
    """Return whether a set tells any two objects of this type apart, as it does distributions."""
    return kind.__eq__ is object.__eq__ or kind.__hash__ is object.__hash__  # type: ignore[comparison-overlap]


def _is_frozen(kind: type) -> bool:
    """Return whether an object of this type keeps its parts, and is compared by them."""
    if issubclass(kind, tuple | frozenset):
        return kind.__dictoffset__ == 0
    is_frozen_dataclass = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    is_frozen_by_attrs = getattr(kind.__setattr__, "__name__", "") == "_frozen_setattrs"
    return (is_frozen_dataclass or is_frozen_by_attrs) and kind.__eq__ is not object.__eq__


def is_fixed(value: object) -> bool:
    """Return whether neither the value nor any part of it can change."""
    return is_indivisible(value) or (_is_frozen(type(value)) and all(map(is_fixed, parts(value))))


def likeness(value: object, *, changeable_apart: bool = False, within: tuple[int, ...] = ()) -> Hashable:
    """Return a key that is equal for strictly equal values. It is valid only while the values are alive.

    With `changeable_apart`, an object that can change is alike only to itself.

    >>> likeness((1, "a")) == likeness((True, "a")), likeness([0]) == likeness([0])
    (False, True)
    """
    kind = type(value)
    if kind in ATOMS:
        return value
    if is_indivisible(value):
        return kind, repr(value) if isinstance(value, _SPELT) else value
    if id(value) in within:
        return "cycle", within.index(id(value))
    if has_identity(kind) or (changeable_apart and not _is_frozen(kind)):
        return "object", id(value)

    def of(part: object) -> Hashable:
        return likeness(part, changeable_apart=changeable_apart, within=(*within, id(value)))

    contents: Hashable
    if isinstance(value, tuple | list):
        contents = tuple(map(of, value))
    elif isinstance(value, frozenset | set):
        contents = frozenset(map(of, value))
    elif isinstance(value, dict):
        contents = tuple(map(of, value.items()))
    elif isinstance(value, deque):
        contents = value.maxlen, tuple(map(of, value))
    elif is_array(value):  # whose repr leaves out digits and items
        contents = str(value.dtype), value.shape, tuple(map(of, value.ravel().tolist()))
    elif hasattr(kind, "__dataclass_fields__"):
        contents = None
    else:
        contents = value if isinstance(value, Hashable) else repr(value)
    if kind in _CONTAINERS:
        return id(kind), contents
    return id(kind), contents, frozenset((name, of(part)) for name, part in attributes(value).items())


def only_plain(values: Sequence[object]) -> bool:
    """Return whether the values hold only integers, texts, None, tuples and frozensets, for which == is strict.

    This runs on every move, so it takes a whole level of parts at a time, with no loop in Python.
    """
    while not (kinds := set(map(type, values))) <= ATOMS:
        if not kinds <= _PLAIN:
            return False
        values = gc.get_referents(*values)
    return True


def surely_alike(ones: list[object], others: list[object]) -> bool:
    """Return whether a quick test shows two lists to be strictly equal in pairs. If not, `likeness` must decide."""
    for _ in range(DEEPEST_COMPARED):
        if len(ones) != len(others):
            break
        apart = list(map(is_not, ones, others))
        ones, others = list(compress(ones, apart)), list(compress(others, apart))
        if not ones:
            return True
        try:
            if (kinds := list(map(type, ones))) != list(map(type, others)) or ones != others:
                break
        except (TypeError, ValueError):  # arrays and distributions have no one answer to !=
            break
        if any(issubclass(kind, _SPELT) for kind in set(kinds)):
            spelt = list(map(isinstance, ones, repeat(_SPELT)))
            if list(map(repr, compress(ones, spelt))) != list(map(repr, compress(others, spelt))):
                break
        ones, others = gc.get_referents(*ones), gc.get_referents(*others)
    return False


def difference(one: object, other: object) -> str:
    """Return where two equal values differ, for a message.

    >>> difference((2, 1), (2, True))
    '1 (int) against True (bool)'
    """
    if type(one) is type(other):
        theirs = attributes(other)
        for name, part in attributes(one).items():
            if likeness(part) != likeness(theirs.get(name)):
                return f"{name}={brief(part)} against {name}={brief(theirs.get(name))}"
        if isinstance(one, tuple) and isinstance(other, tuple):
            for part, their_part in zip(one, other):
                if likeness(part) != likeness(their_part):
                    return difference(part, their_part)
    return f"{brief(one)} ({type(one).__name__}) against {brief(other)} ({type(other).__name__})"


def twin_advice(state: object, twin: object, problem: str) -> str:
    """Return the message for two equal states, when `problem` shows that they are not the same."""
    return (
        f"The states {brief(state)} and {brief(twin)} are equal in Python, and so count as one, but {problem}. They "
        f'differ in {difference(state, twin)}. Make them unequal: name endings such as "won" and "lost", and let '
        "every field that matters take part in comparisons."
    )
