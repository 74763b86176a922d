"""Shuffles that are decided one card at a time, and one field at a time, as the cards are read.

The places of a shuffled list are exchangeable: whichever are known, the next one to be read holds each of the
remaining items with equal chance. So each place first holds a `DealtCard`, which can be moved about freely. A look at
one makes that choice and ends the run. The run is then played again with the real item there from the shuffle on,
which changes nothing before the look.

The items are sorted into `piles`, and a card that is read for its rank is only narrowed to the pile of that rank. A
state holds how many items each pile has left. Those are numbers like any others, so they can be traced.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, NoReturn

from exactgames.explore.programs.stand_ins.piles import TOP, UNSORTED, DeckOrigin, Piles
from exactgames.explore.programs.symmetry.labelling import Unordered
from exactgames.explore.programs.symmetry.names import Name
from exactgames.explore.tracing.opaque import Opaque, look_at
from exactgames.explore.tracing.tracers import plain

NO_DECK = -1

# Unrelated decks may hold the very same such object, so the decks that a run happened to shuffle must not order them.
_SHARED = frozenset({int, bool, str, type(None)})


class Dealt(NamedTuple):
    """A place of the run's so-manieth deck holds an item of this pile. For the untouched program it names the item.

    With `NO_DECK`, it is the run's so-manieth draw that gives the so-manieth of its options.
    """

    deck: int
    place: int
    pile: int


class FaceDown(Opaque):
    """A stand-in in whose place a run that is played again may have the real value."""

    __slots__ = ()


@dataclass(eq=False)
class Deck:
    number: int
    items: list[object]
    origin: DeckOrigin
    piles: Piles
    left: list[Any]  # for each pile, how many of its items have no card yet
    known: dict[int, int] = field(default_factory=dict)  # the pile of each place that has been read
    given: dict[int, int] = field(default_factory=dict)  # the item at each place that holds a real one
    places: dict[int, int] = field(default_factory=dict)  # of each of the other cards, by its id
    size: int = 0  # the number of places that have been dealt
    names: dict[int, Name] = field(default_factory=dict)  # of the largest piles, if they may be permuted

    def parts(self) -> list[object]:
        if self.names:
            return [self.origin, Unordered([(name, self.left[pile]) for pile, name in self.names.items()])]
        piles = self.piles
        samples = [piles.spelling] if piles.spelling else map(self.items.__getitem__, piles.samples)
        return [piles.label, self.left, self.origin, *samples]


class DealtCard(FaceDown):
    """It has no attributes, since a real card might have one of the same name. `fields` gives it its operators."""

    __slots__ = ()

    decks: ClassVar["Decks"]

    def look(self) -> NoReturn:
        while True:
            type(self).decks.narrow(self)

    def __getattribute__(self, name: str, value: object = None) -> NoReturn:
        type(self).look(self)

    __setattr__ = __delattr__ = __getattribute__


class Decks:
    """The decks of one run. `choose` picks one of some options by their counts, and `rerun` ends the run."""

    def __init__(
        self,
        choose: Callable[[Deck, Sequence[Dealt], Sequence[Any]], Dealt],
        rerun: Callable[[], NoReturn],
        base: type[DealtCard] = DealtCard,
    ) -> None:
        self._choose, self.rerun = choose, rerun
        self.card_type: type[DealtCard] = type("UnreadCard", (base,), {"__slots__": (), "decks": self})
        self._first_met: dict[tuple[type, object], int] = {}  # the order of the shared values, kept for all runs
        self._cards: list[DealtCard] = []  # which serve every run, since each is known only by its id
        self._ids: list[int] = []
        self.begin([])

    def begin(self, dealt: list[Dealt], names_items: bool = False) -> None:
        self.all: list[Deck] = []
        self.deck_of: dict[int, Deck] = {}  # by the id of each card
        self._cards_used = 0
        self.dealt, self._names_items = dealt, names_items
        self._counted = 0  # so many of those have been taken off their piles

    def catch_up(self, count: int) -> None:
        """Take the first so many cards that the run reads off their piles. A state's numbers may be written between."""
        for number, _, pile in self.dealt[self._counted : count]:
            if number != NO_DECK and number < len(self.all):
                self.all[number].left[pile] -= 1
        self._counted = count

    def names_read(self, first: int) -> list[Name]:
        """Return the names of the piles of the cards that the run reads, from the so-manieth on."""
        read = [(self.all[number], pile) for number, _, pile in self.dealt[first:] if 0 <= number < len(self.all)]
        return [deck.names[pile] for deck, pile in read if pile in deck.names]

    def pile_of(self, card: DealtCard) -> tuple[Deck, int]:
        deck = self.deck_of[id(card)]
        return deck, deck.known.get(deck.places[id(card)], TOP)

    def narrow(self, card: DealtCard) -> None:
        """Decide which part of its pile the card comes from. If that settles its item, the run ends."""
        deck, pile = self.pile_of(card)
        place, parts = deck.places[id(card)], deck.piles.parts[pile]
        if parts is UNSORTED:
            deck.origin.read_whole()
        options = [Dealt(deck.number, place, part) for part in parts]
        taken = self._choose(deck, options, [deck.left[part] for part in parts])
        if not deck.piles.parts[taken.pile]:
            self.rerun()
        self.dealt.append(taken)
        self._counted += 1
        deck.known[place] = taken.pile
        deck.left[taken.pile] -= 1

    def remaining(self, deck: Deck) -> list[object]:
        """Return the items that no place is known to hold."""
        for name in deck.names.values():
            name.look()
        if UNSORTED in deck.piles.parts:
            deck.origin.read_whole()
        read = Counter(pile for number, _, pile in self.dealt[self._counted :] if number == deck.number)
        piles = deck.piles
        counts = {pile: plain(deck.left[pile]) - read[pile] for pile, parts in enumerate(piles.parts) if not parts}
        kept = [k for pile, count in counts.items() for k in piles.members[pile][len(piles.members[pile]) - count :]]
        return [deck.items[k] for k in sorted(kept)]

    def pool(self, given: Sequence[object]) -> list[object]:
        """The items to be shuffled, with no cards among them, in an order that all runs agree on.

        A new shuffle forgets the old order. So all the unread cards of a deck together can be traded for its
        remaining items. Only some of them must first be read.
        """
        if len(kinds := {*map(type, given)}) == 1 and kinds <= _SHARED:  # as in a shoe of many packs
            [kind], first_met = kinds, self._first_met
            order = {item: first_met.setdefault((kind, item), len(first_met)) for item in dict.fromkeys(given)}
            return sorted(given, key=order.__getitem__)
        items = [item for item in given if type(item) is not self.card_type]
        cards = [card for card in given if type(card) is self.card_type]
        for deck in dict.fromkeys(self.deck_of[id(card)] for card in cards):
            its_own, remaining = [card for card in cards if id(card) in deck.places], self.remaining(deck)
            if not len(its_own) == len(set(map(id, its_own))) == len(remaining):
                look_at(its_own[0])
            items += remaining
        if not self.all and kinds.isdisjoint(_SHARED):
            return items
        ranks: dict[int, int] = {}
        for deck in self.all:
            for item in deck.items:
                ranks.setdefault(id(item), len(ranks))

        def rank(item: object) -> tuple[int, int]:
            if type(item) in _SHARED:
                return 0, self._first_met.setdefault((type(item), item), len(self._first_met))
            return 1, ranks.get(id(item), len(ranks))

        return sorted(items, key=rank)

    def new(self, items: list[object], origin: DeckOrigin) -> Deck:
        """Return a new shuffle of the items, of which nothing has been dealt."""
        piles = origin.piles(items)
        self.all.append(deck := Deck(len(self.all), items, origin, piles, list(map(len, piles.members))))
        for count, (number, place, pile) in enumerate(self.dealt):
            if number == deck.number:
                deck.known[place] = pile
                if count < self._counted:
                    deck.left[pile] -= 1
        return deck

    def deal(self, deck: Deck, count: int) -> list[object]:
        """Return the next so many places of a deck."""
        places, deck.size = range(deck.size, deck.size + count), deck.size + count
        if self._names_items:
            return [deck.items[deck.known[place]] for place in places]
        parts, members = deck.piles.parts, deck.piles.members
        first, self._cards_used = self._cards_used, self._cards_used + count
        while len(self._cards) < self._cards_used:
            self._cards.append(card := self.card_type())
            self._ids.append(id(card))
        cards, ids = self._cards[first : first + count], self._ids[first : first + count]
        self.deck_of.update(dict.fromkeys(ids, deck))
        deck.places.update(zip(ids, places))
        hand: list[object] = [*cards]
        used: Counter[int] = Counter()
        for place, pile in (deck.known if parts[TOP] else dict.fromkeys(range(deck.size), TOP)).items():
            if not parts[pile]:
                item, used[pile] = members[pile][used[pile] % len(members[pile])], used[pile] + 1
                if place in places:
                    hand[place - places.start], deck.given[place] = deck.names.get(pile, deck.items[item]), item
                    del deck.places[ids[place - places.start]]
        return hand

    def completed(self, deck: Deck, below: Callable[[int], int]) -> list[int]:
        """Return an item for each place that agrees with all that was read. `below` draws a number under a bound."""
        items, members, by_pile = dict(deck.given), deck.piles.members, defaultdict[int, list[int]](list)
        for place in deck.places.values():
            by_pile[deck.known.get(place, TOP)].append(place)
        for pile in sorted(by_pile, reverse=True):  # a pile comes after those that it is a part of
            free = sorted({*members[pile]}.difference(items.values()))
            items.update((place, free.pop(below(len(free)))) for place in by_pile[pile])
        return [items[place] for place in range(deck.size)]
