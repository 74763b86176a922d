"""Shuffles that are decided one card at a time, as the cards are read.

The places of a shuffled list are exchangeable: whichever are known, the next one to be read holds each of the
remaining items with equal chance. So each place first holds a `DealtCard`, which can be moved about freely. A look at
one makes that choice and ends the run. The run is then played again with the real item there from the shuffle on,
which changes nothing before the look.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, NoReturn

from exactgames.explore.tracing.opaque import Opaque, look_at

# Unrelated decks may hold the very same such object, so the decks that a run happened to shuffle must not order them.
_SHARED = frozenset({int, bool, str, type(None)})


class Dealt(NamedTuple):
    """A place of the run's so-manieth deck holds the item with this index."""

    deck: int
    place: int
    item: int


@dataclass(eq=False)
class Deck:
    number: int
    items: list[object]
    left: list[int]  # the items that have no place yet
    cards: dict[int, int]  # the place of each card, by its id

    def remaining(self) -> list[object]:
        return list(map(self.items.__getitem__, self.left))


class DealtCard(Opaque):
    """It has no attributes, since a real card might have one of the same name."""

    __slots__ = ()

    decks: ClassVar["Decks"]

    def look(self) -> NoReturn:
        type(self).decks.turn_up(self)

    def __getattribute__(self, name: str, value: object = None) -> NoReturn:
        type(self).look(self)

    __setattr__ = __delattr__ = __getattribute__


class Decks:
    """The decks of one run. `choose` gets a deck and a place in it, and does not return."""

    def __init__(self, choose: Callable[[Deck, int], NoReturn]) -> None:
        self._choose = choose
        self.card_type: type[DealtCard] = type("UnreadCard", (DealtCard,), {"__slots__": (), "decks": self})
        self._first_met: dict[tuple[type, object], int] = {}  # the order of the shared values, kept for all runs
        self.begin(())

    def begin(self, dealt: Sequence[Dealt]) -> None:
        self.all: list[Deck] = []
        self.deck_of: dict[int, Deck] = {}  # by the id of each card
        self._cards: list[DealtCard] = []  # kept, so that no id is used twice
        self._dealt = dealt

    def turn_up(self, card: DealtCard) -> NoReturn:
        deck = self.deck_of[id(card)]
        self._choose(deck, deck.cards[id(card)])

    def pool(self, given: list[object]) -> list[object]:
        """The items to be shuffled, with no cards among them, in an order that all runs agree on.

        A new shuffle forgets the old order. So all the unread cards of a deck together can be traded for its
        remaining items. Only some of them must first be read.
        """
        items = [item for item in given if type(item) is not self.card_type]
        cards = [card for card in given if type(card) is self.card_type]
        for deck in dict.fromkeys(self.deck_of[id(card)] for card in cards):
            its_own = [card for card in cards if id(card) in deck.cards]
            if not len(its_own) == len(set(map(id, its_own))) == len(deck.left):
                look_at(its_own[0])
            items += deck.remaining()
        ranks: dict[int, int] = {}
        for deck in self.all:
            for item in deck.items:
                ranks.setdefault(id(item), len(ranks))

        def rank(item: object) -> tuple[int, int]:
            if type(item) in _SHARED:
                return 0, self._first_met.setdefault((type(item), item), len(self._first_met))
            return 1, ranks.get(id(item), len(ranks))

        return sorted(items, key=rank)

    def deal(self, items: list[object], count: int) -> list[object]:
        """The first places of a new shuffle of the items."""
        number = len(self.all)
        cards = [self.card_type() for _ in range(count)]
        deck = Deck(number, items, list(range(len(items))), dict(zip(map(id, cards), range(count))))
        self.all.append(deck)
        self._cards += cards
        self.deck_of.update(dict.fromkeys(deck.cards, deck))
        hand: list[object] = [*cards]
        for its_deck, place, item in self._dealt:
            if its_deck == number:
                hand[place] = items[item]
                deck.left.remove(item)
                del deck.cards[id(cards[place])]
        return hand
