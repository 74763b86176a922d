"""Catching rules that change a state in place, which would silently give another chain."""

from collections import deque
from itertools import islice

from exactgames.chain.moves import State
from exactgames.chain.parts import COLLECTIONS, attributes, parts, walk
from exactgames.chain.strict_equality import ATOMS, is_indivisible
from exactgames.errors import RulesError, brief

ALWAYS_WATCHED = 200  # after so many states of plain values in a row, the watch rests
MOST_OBJECTS = 100  # in one state; past these it has reached something that all states share, such as the board


def _objects(state: State) -> list[object]:
    """Return the parts of a state that have attributes."""
    found = _nearest([state], (tuple, frozenset, list))
    has_tables = any(isinstance(part, dict | set | deque) for part in found)
    return _nearest(found, COLLECTIONS) if has_tables else found  # last, or a large one would crowd out the rest


def _nearest(roots: list[object], opened: tuple[type, ...]) -> list[object]:
    """Return the first objects that are found through attributes, and in collections of the types `opened`."""

    def inside(value: object) -> list[object]:
        most = None if isinstance(value, tuple | frozenset) else MOST_OBJECTS
        items = list(islice(parts(value), most)) if isinstance(value, opened) else []
        return [*items, *_watched(value).values()] if _has_attributes(value) else items

    return list(islice(filter(_has_attributes, walk(roots, inside, passed_over=ATOMS)), MOST_OBJECTS))


def _has_attributes(value: object) -> bool:
    return not (_is_bare(type(value)) or type(value) is list or callable(value) or is_indivisible(value))


def _watched(value: object) -> dict[str, object]:
    """Return the attributes that must not change. A private one that is None or a dict is taken for a cache."""
    return {
        name: part
        for name, part in attributes(value).items()
        if not (name.startswith("_") and (part is None or isinstance(part, dict)))
    }


def may_change(states: list[State]) -> bool:
    """Return whether any state holds more than numbers, texts and the like, judged by one value of each type."""
    while states:
        samples = dict(zip(map(type, states), states))
        if not all(_is_bare(kind) or is_indivisible(value) for kind, value in samples.items()):
            return True
        states = [part for state in states if isinstance(state, tuple | frozenset) for part in state]
    return False


def _is_bare(kind: type) -> bool:
    """Return whether the type is a tuple, a named tuple or a frozenset, with no attributes that can change."""
    return issubclass(kind, tuple | frozenset) and kind.__dictoffset__ == 0


def _text(part: object) -> str:
    return brief(part, 10_000)


class MutationWatch:
    """A watch that compares the attributes of a state's parts before and after the rules have seen it."""

    def __init__(self) -> None:
        self.plain_in_a_row = 0
        self.before: list[tuple[object, dict[str, str]]] = []

    @property
    def is_resting(self) -> bool:
        return self.plain_in_a_row > ALWAYS_WATCHED

    def enter(self, state: State) -> None:
        """Note the state's attributes before the rules see it, for `leave` to check."""
        self.before = [(part, {name: _text(v) for name, v in _watched(part).items()}) for part in _objects(state)]
        self.plain_in_a_row = 0 if self.before else self.plain_in_a_row + 1

    def leave(self) -> None:
        for part, earlier in self.before:
            held = attributes(part)
            for name, text in earlier.items():
                if (now := _text(held[name]) if name in held else "nothing") != text:
                    raise RulesError(
                        f"The rules changed a state in place: its {type(part).__name__}.{name} went from "
                        f"{text[:80]} to {now[:80]}. Return a new state instead: a tuple, "
                        "or a frozen dataclass made with dataclasses.replace."
                    )
