"""Sorting the items of a deck into piles, by the fields that the program has been seen to read of them.

The first field parts the deck, the second parts each of those piles, and so on. The smallest piles hold items that the
program cannot tell apart.
"""

import marshal
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from exactgames.chain.strict_equality import likeness

TOP = 0  # the pile that is the whole deck
UNSORTED = [-1]  # in place of the parts of a pile whose cards no run has told apart
MOST_FIELDS = 8  # more come from asking with a variable
REMEMBERED_DECKS = 64


class Field(NamedTuple):
    """What is asked of a card, such as its item 0, its attribute "rank", or its remainder by 13."""

    operation: Callable[[Any, Any], object]
    operand: Any
    spelling: Hashable  # of the operand, since 1 == True

    def of(self, item: object) -> object:
        return self.operation(item, self.operand)


@dataclass(frozen=True)
class Further:
    """The operation of a field that asks more of another, as in ``card.rank == 14`` or ``card.split()[0]``."""

    first: Field
    operation: Callable[[Any, Any], object]

    def __call__(self, item: object, operand: object) -> object:
        return self.operation(self.first.of(item), operand)


def text_method(text: str, call: tuple[Any, ...]) -> object:
    """Return what a method gives. The `call` has its name and then its arguments."""
    return getattr(text, call[0])(*call[1:])


def _whole(asked: Field) -> Field:
    return asked.operation.first if isinstance(asked.operation, Further) else asked


class Piles(NamedTuple):
    """The `members` of each pile are places among the items, and its `parts` are other piles."""

    members: list[list[int]]
    parts: list[list[int]]
    samples: list[int]  # one member of each group of like items
    label: str  # which is equal for equal trees
    spelling: bytes | None = None  # of the samples, if they cannot change


def _sorted_into(groups: Sequence[list[int]], keys: Sequence[Sequence[Hashable]], is_whole: bool) -> Piles:
    """Return the piles of these groups of like items. `keys` has, for each field, its value in each group.

    Unless the tree `is_whole`, it stops where the fields do.
    """
    held, depths, parts = [list(range(len(groups)))], [0], list[list[int]]()
    for own, depth in zip(held, depths):
        split: list[list[int]] = []
        while len(own) > 1 and len(split) < 2 and (is_whole or depth < len(keys)):
            by_key: dict[Hashable, list[int]] = {}
            for group in own:
                by_key.setdefault(keys[depth][group] if depth < len(keys) else group, []).append(group)
            split, depth = list(by_key.values()), depth + 1
        if len(own) > 1 and len(split) < 2:
            parts.append(UNSORTED)
            continue
        parts.append(list(range(len(held), len(held) + len(split))))
        held += split
        depths += [depth] * len(split)
    members = [[place for group in own for place in groups[group]] for own in held]
    smallest = [own for own, smaller in zip(held, parts) if not smaller or smaller is UNSORTED]
    # The counts of the piles do not show how many of each kind an unsorted one has.
    label = [[len(groups[group]) for group in own] if x is UNSORTED else len(x) for own, x in zip(held, parts)]
    return Piles(members, parts, [groups[group][0] for own in smallest for group in own], repr(label))


@dataclass(eq=False)
class DeckOrigin:
    """One place in the program that shuffles, and the `fields` that have been read of its cards, in that order.

    `groups` finds the items that cannot be told apart, and `learn` begins the search again.
    """

    groups: Callable[[Sequence[object]], list[list[int]]]
    learn: Callable[[], NoReturn]
    sees_identity: bool
    has_fields: bool  # and else any question turns the whole card up
    fields: list[Field] = field(default_factory=list)
    has_ties: bool | None = None  # in hands that were sorted by the first field alone; None until that is tried
    is_read_whole: bool = False  # some card has been read beyond its fields
    _known: dict[bytes, Piles] = field(default_factory=dict)

    def require(self, asked: Field) -> NoReturn:
        self.fields = [*(own for own in self.fields if _whole(own) != asked), asked]
        if len(self.fields) > MOST_FIELDS:
            self.fields = list(map(_whole, self.fields))
            self.fields = [own for place, own in enumerate(self.fields) if own not in self.fields[:place]]
        if len(self.fields) > MOST_FIELDS:
            self.fields, self.has_fields = [], False
        self._known.clear()
        self.learn()

    def read_whole(self) -> NoReturn:
        self.is_read_whole = True
        self._known.clear()
        self.learn()

    def piles(self, items: Sequence[object]) -> Piles:
        if not self.sees_identity and type(items[0]) in (int, str, tuple):
            with suppress(ValueError, TypeError):
                key = marshal.dumps([*items], 2)
                hash(tuple(items))  # which shows that none of them holds a list or the like
                if key in self._known:
                    return self._known[key]
                piles = self._piles(items)
                piles = piles._replace(spelling=marshal.dumps([items[place] for place in piles.samples], 2))
                return self._known.setdefault(key, piles) if len(self._known) < REMEMBERED_DECKS else piles
        return self._piles(items)

    def values_of_piles(self, piles: Piles, items: Sequence[object]) -> dict[int, object]:
        """Return the one thing that is read of the cards of each of the largest piles, if there is just one."""
        if piles.parts[TOP] is UNSORTED:
            return {}
        firsts = {pile: items[piles.members[pile][0]] for pile in piles.parts[TOP]}
        if not self.fields:
            return firsts
        [asked, *others] = self.fields
        if others or not all(piles.parts[pile] and type(key_of(asked, x)) is not object for pile, x in firsts.items()):
            return {}
        return {pile: asked.of(first) for pile, first in firsts.items()}

    def _piles(self, items: Sequence[object]) -> Piles:
        groups = self.groups(items)
        keys = [[key_of(asked, items[group[0]]) for group in groups] for asked in self.fields]
        return _sorted_into(groups, keys, self.is_read_whole or not keys)


def key_of(asked: Field, item: object) -> Hashable:
    """Return a key that two items share only if the program cannot tell their fields apart. An error has its own."""
    try:
        value: Any = asked.of(item)
        is_new = type(value) is list and getattr(asked.operation, "operation", asked.operation) is text_method
        return likeness(tuple(value) if is_new else value, changeable_apart=True)
    except Exception:
        return object()
