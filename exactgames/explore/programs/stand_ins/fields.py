"""Asking a card for one field, which need not decide the rest of it.

A field that no run has read so far is an `UnreadField`, so ``for rank, suit in hand`` costs nothing for the suit.
To compare one with a constant reads only the answer, so a game that looks for aces tells no other ranks apart.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from functools import partial
from inspect import getattr_static
from types import FunctionType, MethodType
from typing import Any, NoReturn

from exactgames.explore.programs.stand_ins.decks import DealtCard, FaceDown
from exactgames.explore.programs.stand_ins.piles import TOP, DeckOrigin, Field, Further, key_of, text_method
from exactgames.explore.programs.symmetry.names import Name
from exactgames.explore.tracing.opaque import look_at
from exactgames.explore.tracing.tracers import plain
from exactgames.runtime.usercode import is_users

_PLAIN = frozenset({int, str, bool})
_STORED = ("member_descriptor", "_tuplegetter")  # the kinds of attribute that run no code, beside those of a dict
_MISSING = object()
_OF_TEXTS = frozenset({"count", "endswith", "isalpha", "isdigit", "lower", "split", "startswith", "strip", "upper"})
_BY_PLACE = tuple.__getitem__, str.__getitem__, list.__getitem__


def _comparing(name: str) -> Callable[["UnreadField", object], Any]:
    def is_simple(kind: type) -> bool:
        return kind in _PLAIN or (issubclass(kind, Enum) and type(getattr_static(kind, name)) is not FunctionType)

    def compare(field: "UnreadField", other: object) -> object:
        if not (is_simple(type(other)) and all(is_simple(type(field._asked.of(x))) for x in _candidates(field._card))):
            field.look()
        return _read(field._further(getattr(operator, name), other))

    return compare


class UnreadField(FaceDown):
    """One field of a card that is still face down. A look makes the deck be parted by that field."""

    __slots__ = ("_asked", "_card", "_origin", "_pile")

    def __init__(self, origin: DeckOrigin, card: DealtCard, asked: Field) -> None:
        self._origin, self._card, self._asked = origin, card, asked
        self._pile = type(card).decks.pile_of(card)[1]

    def look(self) -> NoReturn:
        self._origin.require(self._asked)

    def parts(self) -> list[object]:
        decks = type(self._card).decks
        if decks.pile_of(self._card)[1] != self._pile:  # so a run that is played again may have the real value here
            decks.rerun()
        return [self._card, repr(self._asked)]

    def _further(self, operation: Callable[[Any, Any], object], operand: object) -> object:
        return _field(self._card, Further(self._asked, operation), operand)

    def _values(self) -> list[Any]:
        """Return what it may be, where that is a text or what a method has made of one."""
        values = list(map(self._asked.of, _candidates(self._card)))
        is_new = getattr(self._asked.operation, "operation", self._asked.operation) is text_method
        return values if {*map(type, values)} in ({str}, {list} if is_new else {str}) else self.look()

    def __getattr__(self, name: str) -> object:
        is_a_method = name in _OF_TEXTS and type(self._values()[0]) is str
        return partial(_call_method, self, name) if is_a_method else self.look()

    def __getitem__(self, place: object) -> object:
        is_known = type(place := plain(place)) is int and self._values()
        return self._further(operator.getitem, place) if is_known else self.look()

    def __iter__(self) -> Iterator[object]:
        [size, *others] = {*map(len, self._values())}
        return self.look() if others else iter(tuple([self[place] for place in range(size)]))

    __lt__, __le__, __gt__, __ge__ = map(_comparing, ("__lt__", "__le__", "__gt__", "__ge__"))
    __eq__, __ne__ = map(_comparing, ("__eq__", "__ne__"))  # type: ignore[assignment]

    def __hash__(self) -> int:
        self.look()


def _call_method(text: Any, name: str, *given: object, **options: object) -> object:
    """Return what a method of a card or a field gives, where that is a text."""
    if options or not _PLAIN.issuperset(map(type, given)):
        look_at(text)
    call = name, *given
    return _read(text._further(text_method, call) if type(text) is UnreadField else _field(text, text_method, call))


def _candidates(card: DealtCard) -> list[Any]:
    """Return the items that the card may be. It is turned up unless they are of one class, and may have fields."""
    deck, pile = type(card).decks.pile_of(card)
    items = list(map(deck.items.__getitem__, deck.piles.members[pile]))
    if not deck.origin.has_fields or len({*map(type, items)}) > 1 or issubclass(type(items[0]), FaceDown):
        look_at(card)
    if deck.names and len({*map(type, deck.items)}) > 1:
        next(iter(deck.names.values())).look()
    return items


def _same_name(name: Name, value: object) -> Name:
    """Return the name of a pile, unless the program has since changed that field of its cards."""
    return name if type(value) is type(name._value) and value == name._value else name.look()


def _field(card: DealtCard, operation: Callable[[Any, Any], object], operand: object) -> object:
    decks, asked = type(card).decks, Field(operation, operand, repr(operand))
    origin = (deck := decks.pile_of(card)[0]).origin
    while True:
        if asked in origin.fields and (pile := decks.pile_of(card)[1]) in deck.names:
            return _same_name(deck.names[pile], asked.of(_candidates(card)[0]))
        first, *others = _candidates(card)
        key = key_of(asked, first)
        is_named = bool(deck.names) and decks.pile_of(card)[1] != TOP  # so another field might tell the names apart
        if not is_named and type(key) is not object and all(key_of(asked, item) == key for item in others):
            return asked.of(first)
        if asked not in origin.fields and all(type(key_of(asked, item)) is not object for item in (first, *others)):
            return UnreadField(origin, card, asked)
        decks.narrow(card)


def _first_alike(key: object, table: tuple[tuple[object, str], ...]) -> tuple[object, ...]:
    """Return a tuple of the first key with the same value as this one, which is empty if that has none."""
    values = dict(table)
    return next(((first,) for first, value in table if value == values.get(key)), ())


def key_alike(key: DealtCard | UnreadField, table: tuple[tuple[object, str], ...]) -> tuple[object, ...]:
    """Read only which value a table has for a card or a field, and return what `_first_alike` does.

    The table has each key with the spelling of its value.
    """
    is_a_field = type(key) is UnreadField
    items = _candidates(key._card if is_a_field else key)  # type: ignore[arg-type]
    if not _PLAIN.issuperset(map(type, map(key._asked.of, items) if is_a_field else items)):
        look_at(key)
    found = key._further(_first_alike, table) if is_a_field else _field(key, _first_alike, table)  # type: ignore[arg-type]
    look_at(found)
    return found  # type: ignore[return-value]


def _users_method(kind: type, name: str) -> FunctionType | None:
    member = getattr_static(kind, name, None)
    return member if type(member) is FunctionType and is_users(member.__code__.co_filename) else None


def _operator(name: str) -> Callable[..., object]:
    """Return a special method. That of a class of the user's is run on the card, and asks for what it needs."""
    operation = getattr(operator, name, None)

    def apply(card: DealtCard, *operands: Any) -> object:
        kind = type(_candidates(card)[0])
        if name == "__getitem__" and getattr_static(kind, name, None) in _BY_PLACE:
            place = plain(operands[0])
            ends = (place.start, place.stop, place.step) if type(place) is slice else (place,)
            is_a_copy = type(place) is slice and issubclass(kind, list)  # which could be changed
            if not is_a_copy and all(end is None or type(end) is int for end in ends):
                return _field(card, operator.getitem, place)
        elif name in ("__getitem__", "__len__", "__int__") and (method := _users_method(kind, name)):
            return method(card, *operands)
        elif name == "__contains__" and kind in (str, tuple, list) and type(operands[0]) in _PLAIN:
            parts = (part for item in _candidates(card) for part in item)
            if _PLAIN.issuperset(map(type, parts)):
                return _read(_field(card, operator.contains, operands[0]))
        elif operation and operands and kind in _PLAIN and type(operands[0]) is kind:
            return _read(_field(card, operation, operands[0]))
        return type(card).look(card)

    return apply


def _read(value: object) -> object:
    """Return a field, which is read if it is a truth value, since Python may ask for that in ways that are not seen."""
    if type(value) is UnreadField and type(value._asked.of(_candidates(value._card)[0])) is bool:
        value.look()
    return value


class CardWithFields(DealtCard):
    __slots__ = ()

    def __getattribute__(self, name: str, value: object = None) -> Any:  # type: ignore[override]
        kind = type(_candidates(self)[0])
        member = getattr_static(kind, name, _MISSING)
        if kind is str and name in _OF_TEXTS:
            return partial(_call_method, self, name)
        if name.startswith("__") or kind.__module__ in ("builtins", "numpy") or _has_own_lookup(kind):
            look_at(self)
        if (
            type(member) is property
            and type(member.fget) is FunctionType
            and is_users(member.fget.__code__.co_filename)
        ):
            return member.fget(self)
        if method := _users_method(kind, name):
            if any(name in getattr(item, "__dict__", ()) for item in _candidates(self)):
                look_at(self)
            return MethodType(method, self)
        if hasattr(type(member), "__get__") and type(member).__name__ not in _STORED:
            look_at(self)
        return _field(self, getattr, name)

    def __iter__(self) -> Iterator[object]:
        items = _candidates(self)
        if getattr_static(type(items[0]), "__iter__", None) not in (tuple.__iter__, str.__iter__):
            look_at(self)
        if getattr_static(type(items[0]), "__getitem__") not in _BY_PLACE:
            look_at(self)
        alike: Sequence[Any] = type(self).decks.pile_of(self)[0].items
        if len({*map(len, alike)}) > 1:
            look_at(self)
        return iter(tuple([_field(self, operator.getitem, place) for place in range(len(items[0]))]))

    __getitem__, __len__, __int__ = map(_operator, ("__getitem__", "__len__", "__int__"))
    __mod__, __floordiv__, __contains__ = map(_operator, ("__mod__", "__floordiv__", "__contains__"))
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("__lt__", "__le__", "__gt__", "__ge__"))
    __eq__, __ne__ = map(_operator, ("__eq__", "__ne__"))  # type: ignore[assignment]

    def __hash__(self) -> int:
        type(self).look(self)


def _has_own_lookup(kind: type) -> bool:
    return any(type(getattr_static(kind, name, None)) is FunctionType for name in ("__getattr__", "__getattribute__"))
