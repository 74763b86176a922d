"""Which draws are left undecided when they are made, and what the untouched program must be given in their place.

Each place in the program that draws is first hoped to need the least. A whole number may only be compared, and is then
a `RangeDraw`. Failing that, a draw may wait among many others until it is read, as an `UnreadChoice`. A list whose
items are only picked and removed is a deck, and dice that are only sorted go into `pools`. When a run shows such a hope
to be false, the next one is tried, and the last is to decide the draw at once.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import partial
from threading import get_ident
from types import BuiltinFunctionType, FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

from gmpy2 import mpq

from exactgames.errors import LimitError
from exactgames.explore.programs.draws import CARD, FEW_ORDERS, SIDE
from exactgames.explore.programs.freezing import Label
from exactgames.explore.programs.rewriting.plan import Operator
from exactgames.explore.programs.stand_ins.coins import Coin
from exactgames.explore.programs.stand_ins.decks import NO_DECK, Dealt, FaceDown
from exactgames.explore.programs.stand_ins.late import Blank, Options, RangeDraw, Rivalry, UnreadChoice, Urn
from exactgames.explore.programs.symmetry.hopes import as_a_draw, real_draw
from exactgames.explore.replay.trail import Rerun
from exactgames.explore.tracing.opaque import Opaque, is_stand_in
from exactgames.explore.tracing.ranges import Judge, Vague
from exactgames.explore.tracing.tracers import Tracer, specimen

if TYPE_CHECKING:
    from exactgames.explore.programs.draws import Sampler
    from exactgames.explore.programs.runs import Runner

T = TypeVar("T")

NOW = object()  # in place of a stand-in, for a draw that is decided at once
SPAN = Label()  # begins what a state holds of a draw whose value is a slot
_UNIFORM = "random", "RandomState random", "RandomState rand", "Generator random"
_OF_NAMES = "sample", "RandomState choice", "Generator choice", "Generator integers"
_FROM_A_LIST = frozenset({"randint", "randrange", "choice", "choices", "RandomState randint"})

MANY_NUMBERS = 12  # a range with more is left undecided even in a small game
MOST_OPTIONS = 1000
MOST_AT_ONE_GO = 200  # ways in which one move may turn draws up
LONG_LIST = 6
MOST_RIVALS = 100  # draws of one run that are tested for equality with each other

_WHOLE = frozenset({int, Tracer})
_PLAIN = frozenset({int, str, bool, float})


class _Place(NamedTuple):
    """Where in its list the item lies that a draw is to pick. For a draw from a range, it is the number to give."""

    place: int


class _Given(NamedTuple):
    """What a call is to give, whatever its arguments."""

    value: object


def _is_same(one: object, other: object) -> bool:
    return one is other or (type(one) in _WHOLE and type(other) in _WHOLE and one == other)


def range_of(name: str, given: Sequence[Any]) -> list[Any] | None:
    """Return the least whole number that a call can give and the least that is too great, if it draws from a range."""
    if name == "choice":
        is_range = len(given) == 1 and type(given[0]) is range and given[0].step == 1
        return [given[0].start, given[0].stop] if is_range else None
    if name not in ("randint", "randrange", "RandomState randint") or not _WHOLE.issuperset(map(type, given)):
        return None
    if len(given) == 2:
        return [given[0], given[1] + (name == "randint")]
    return [0, given[0]] if len(given) == 1 and name != "randint" else None


def _are_told_apart(items: Sequence[object]) -> bool:
    """Return whether no two of these are equal, by comparisons that run none of the user's code."""
    kinds = {type(part) for item in items for part in (item if type(item) is tuple else [item])}
    has_own_test = any(type(kind.__eq__) is FunctionType and not is_dataclass(kind) for kind in kinds)
    if has_own_test or any(map(is_stand_in, items)):
        return False
    return all(items.index(item) == place for place, item in enumerate(items))


class LateDraws:
    """The late draws of a program. Those of the present run are filed by its count of calls."""

    def __init__(self, runner: "Runner") -> None:
        self._runner, self._draws, self._plan = runner, runner.draws, runner.plan
        self._given_up: set[tuple[object, Hashable]] = set()
        self._is_hopeless = self._sums_in_loops = False
        self.are_slots = False  # as in a proof, where a range may have any length
        self.takes_endless = False  # draws for slots too
        self.largest_scale = mpq(0)  # of those
        self.is_vague = self.has_been_vague = False  # so that a uniform draw may be any number
        self._many: set[Hashable] = set()  # the sites that have had many draws unread at once
        self._options: dict[Hashable, Options] = {}
        self._options_by_population: dict[str | range, Options | None] = {}
        self.script: Mapping[int, Any] = {}  # by call, while the untouched program is played
        self.begin()
        runner.entries.add(id(LateDraws._sum.__code__))

    def may_be_late(self, name: str) -> bool:
        return name in _FROM_A_LIST or name in (
            _UNIFORM if self._plan.by_passes else _OF_NAMES * self._plan.seeks_structure
        )

    def begin(self) -> None:
        self.calls = 0
        self._rows: list[Any] = []  # for each array that is drawn or shuffled, how its items are left unread
        self._ranges: dict[int, RangeDraw] = {}
        self._rivals: set[Rivalry] = set()
        self._choices: dict[int, Options] = {}
        self._names: dict[int, _Given] = {}
        self._urns: list[Urn] = []
        self._shifts: dict[int, int] = {}  # that the program adds to each draw, to get a place in an urn
        self._ways: dict[Hashable, int] = {}  # of the unread draws of each site
        self._read: dict[int, int] | None = None

    @property
    def has_rivals(self) -> bool:
        """Whether the latest run has left draws undecided that it has tested for equality with each other."""
        return bool(self._rivals)

    def give_up(self, kind: object, site: Hashable) -> NoReturn:
        self._given_up.add((kind, site))
        self._runner.learn()

    def hope_again(self) -> None:
        """Forget what has been given up."""
        self._given_up.clear()

    def give_up_all(self) -> bool:
        """For when reading many draws at one go has too many ways. It tells whether that is worth a new attempt."""
        if self._runner.pools.give_up_all():
            return True
        was_hopeful, self._is_hopeless = bool(self._choices) and not self._is_hopeless, True
        return was_hopeful

    def draw(self, name: str, given: tuple[Any, ...], options: Mapping[str, Any]) -> object:
        """Return what one of the program's random calls gives in place of making a choice, or else `NOW`."""
        runner, is_keen = self._runner, self._plan.seeks_structure
        call = self.calls = self.calls + 1
        if runner.is_untouched:
            return self._scripted(name, given, options) if call in self.script else NOW
        if not is_keen:  # the usual dice are passed quickly
            is_small = (
                len(given) == 2 and type(given[0]) is type(given[1]) is int and given[1] - given[0] < MANY_NUMBERS
            )
            if is_small or name == "choices" or (name == "choice" and range not in map(type, given)):
                return NOW
        if runner.ledger.thread != get_ident():
            return NOW
        site, ends = runner.site_of(sys._getframe(2)), None if options else range_of(name, given)
        if self._plan.seeks_symmetry and (named := self._named(site, name, given, options, ends)) is not None:
            self._names[call] = _Given(real_draw(named))
            return named
        if name in _OF_NAMES or (options and name != "choices"):
            return NOW
        if name in _UNIFORM:
            is_a_coin = not (given or self.is_vague or (Coin, site) in self._given_up)
            return Coin(self, site, self._draws.unit()) if is_a_coin else NOW  # type: ignore[arg-type]
        if self.are_slots:
            return self._from_a_slot(site, *ends, ends[0]) if ends and ends[0] < ends[1] else NOW
        least = 1 if is_keen else MANY_NUMBERS + 2
        if ends and (RangeDraw, site) not in self._given_up and ends[1] - ends[0] >= least:
            self._ranges[call] = RangeDraw(self, site, ends, [])
            return self._ranges[call]
        if not is_keen:
            return NOW
        is_a_pick = name == "choice" and len(given) == 1 and self._plan.removes
        if is_a_pick and (urn := self._urn(given[0], site)) is not None:
            return self._picked(urn, call)
        if self._is_hopeless or runner.symmetry.is_hopeful or (UnreadChoice, site) in self._given_up:
            return NOW
        if name != "choices":
            found = self._options_of(range(*ends) if ends else given[0] if name == "choice" and given else None)
            return self._unread(site, found) if found else NOW
        count, weights = options.get("k", 1), given[1] if len(given) == 2 else options.get("weights")
        is_usual = len(given) in (1, 2) and options.keys() <= ({"k"} if given[1:] else {"k", "weights"})
        found = self._options_of(given[0], weights) if is_usual and type(count) in _WHOLE and count > 0 else None
        if found is None:
            return NOW
        self.calls -= 1
        self._draws.require_few(int(count))
        return [self._unread(site, found, is_next=True) for _ in range(count)]

    def _named(self, site: Hashable, name: str, given: Sequence[Any], options: Mapping[str, Any], ends: Any) -> object:
        """Return the names that a call draws, or None if it draws none."""
        symmetry = self._runner.symmetry
        if not symmetry.may_name(site):
            return None
        if ends and name != "choice":
            return symmetry.whole_number(site, range(*ends))
        return (form := as_a_draw(name, given, options)) and symmetry.draw(site, *form)

    def _from_a_slot(self, site: Hashable, *numbers: Any) -> object:
        """Stop at a state whose last number is the value of the draw. Its reader gives that each value in turn."""
        if (SPAN, site) in self._given_up:
            return NOW
        must_stop = self._runner.has_arrived
        self._draws.offer_to_stop(held := [SPAN, *numbers])
        return self.give_up(SPAN, site) if must_stop else held[-1]

    def endless(self, scale: mpq) -> object:
        """Return what a draw from a law with no bound gives, if that is a slot. Its `scale` bounds its moments."""
        if not (self.takes_endless and self._runner.ledger.is_open()):
            return NOW
        self.largest_scale = max(self.largest_scale, scale)
        return self._from_a_slot(self._runner.call_site(), 0)

    def vague(self) -> Vague:
        def look() -> NoReturn:
            self._draws.refuse(LimitError("The game needs the value of a uniform draw."))

        self.has_been_vague = True
        return Vague(Judge(lambda draw: self.is_below(draw, 1, 1), look, narrows=False))

    def _scripted(self, name: str, given: tuple[Any, ...], options: Mapping[str, Any]) -> object:
        """Return what the untouched program gets. Its call must be able to give that."""
        if type(whole := self.script[self.calls]) is _Given:
            return whole.value
        count = options.get("k", 1) if name == "choices" else 1
        calls, ends = range(self.calls, self.calls + count), range_of(name, given)
        values, self.calls = [self.script.get(call, NOW) for call in calls], calls[-1]
        if type(values[0]) is _Place:
            return values[0].place if ends else given[0][values[0].place]
        if not all(value in (range(*ends) if ends else given[0]) for value in values):
            self._runner.mismatch()
        return values if name == "choices" else values[0]

    def note_compared(self) -> None:
        self._runner.steps += 1

    def is_below(self, draw: Opaque, below: Any, above: Any) -> bool:
        if self._runner.ledger.thread != get_ident():  # in a key or a cached function
            draw.look()
        choice = self._draws.replay(SIDE)
        return bool(choice.taken if choice else self._draws.by_counts(SIDE, (True, False), (below, above)))

    def are_equal(self, draw: RangeDraw, one: Rivalry, other: Rivalry, size: int) -> bool:
        self._rivals.update((one, other))
        if len(self._rivals) >= min(size, MOST_RIVALS) or self._runner.ledger.thread != get_ident():
            draw.look()
        if choice := self._draws.replay(SIDE):
            is_equal = choice.taken
        else:
            avoided = other.rivals_if_free(one) if len(other.apart) <= len(one.apart) else one.rivals_if_free(other)
            left = size - (draw.look() if avoided is None else avoided)
            is_equal = self._draws.by_counts(SIDE, (True, False), (1, left - 1))
        one.note(other, is_equal)
        return bool(is_equal)

    # Draws that wait until they are read

    def _options_of(self, population: Any, weights: Any = None) -> Options | None:
        """Return the options of a draw from plain values, unless it is wrong in some way or has only one."""
        if type(population) not in (str, range) or weights is not None:
            return self._worked_out(population, weights)
        if population not in self._options_by_population:
            self._options_by_population[population] = self._worked_out(population, None)
        return self._options_by_population[population]

    def _worked_out(self, population: Any, weights: Any) -> Options | None:
        if type(population) not in (list, tuple, str, range) or not population or population[MOST_OPTIONS:]:
            return None
        if len(kinds := {*map(type, map(specimen, population))}) > 1 or not kinds <= _PLAIN - {float}:
            return None
        if weights is not None and not (type(weights) in (list, tuple) and len(weights) == len(population)):
            return None
        values, weights = self._draws.pinned("", True, (tuple(population), tuple(weights or ())), {})[0]
        if not _PLAIN.issuperset(map(type, weights)) or str in map(type, weights) or min(weights, default=1) <= 0:  # type: ignore[call-overload]
            return None
        if (key := (*kinds, values, weights)) not in self._options:
            shares = self._draws.whole_weights(weights, False)[0] if weights else [1] * len(population)  # type: ignore[arg-type]
            totals: Counter[object] = Counter()
            for value, share in zip(values, shares):  # type: ignore[call-overload]
                totals[value] += share
            self._options[key] = Options([*totals], [*totals.values()], str(len(self._options)))
        return self._options[key] if len(self._options[key].values) > 1 else None

    def _unread(self, site: Hashable, options: Options, is_next: bool = False) -> object:
        call = self.calls = self.calls + is_next
        if self._read is None:
            self._read = {place: pile for deck, place, pile in self._draws.decks.dealt if deck == NO_DECK}
        self._choices[call] = options
        if call in self._read:
            return options.values[self._read[call]]
        ways = self._ways[site] = min(self._ways.get(site, 1) * len(options.values), 2 * FEW_ORDERS)
        if ways > FEW_ORDERS:
            self._many.add(site)
        return UnreadChoice(self, site, call, options)

    def turn_up(self, draw: UnreadChoice) -> NoReturn:
        draws, (values, weights, _) = self._draws, draw._options
        self._runner.require_running()
        if draw._site not in self._many or self._runner.ledger.thread != get_ident():
            self.give_up(UnreadChoice, draw._site)
        draws.deal_one([Dealt(NO_DECK, draw._call, place) for place in range(len(values))], weights)
        ways = (len(x.options) for x in draws.path if x.call == CARD and x.taken.deck == NO_DECK)
        if math.prod(ways) > MOST_AT_ONE_GO:
            self.give_up(UnreadChoice, draw._site)
        draws.abandon(Rerun())

    def summing(self, function: Operator, items: object) -> Operator:
        """Return what to call for `sum`. Over a long list it is a loop, between whose passes runs can merge."""
        if type(items) is not list or len(items) < LONG_LIST or not self._runner.is_in_run():
            return function
        if not self._sums_in_loops and any(issubclass(type(item), FaceDown) for item in items):
            self._sums_in_loops = True
            self._runner.learn()
        return self._sum if self._sums_in_loops and self._are_whole(items) else function

    def _sum(self, items: list[object]) -> object:
        return self._runner.summed(iter(items))

    def _are_whole(self, items: list[object]) -> bool:
        """Return whether all are whole numbers, in a way that does not depend on which have been read."""
        decks, kinds = self._draws.decks, set[type]()
        for item in items:
            if type(item) is decks.card_type:
                kinds.update(map(type, decks.deck_of[id(item)].items))
            else:
                kinds.add(type(item._options.values[0]) if type(item) is UnreadChoice else type(specimen(item)))
        return kinds <= {int, bool}

    # Lists from which items are picked and removed

    def _urn(self, items: Any, site: Hashable) -> Urn | None:
        """Return the urn that this list is or becomes, or None if it is not to be one."""
        if type(items) is not list or not items:
            return None
        if type(items[0]) is Blank:
            items[0]._urn.require_untouched(items)
            return items[0]._urn
        if (Urn, site) in self._given_up or len(items) < LONG_LIST:
            return None
        if any(issubclass(type(item), FaceDown) or type(item) is Blank for item in items):
            self.give_up(Urn, site)
        deck = self._draws.new_deck(list(self._draws.pinned("", True, (items,), {})[0][0]))  # type: ignore[call-overload]
        if self._runner.has_arrived and not _are_told_apart([deck.items[k] for k in deck.piles.samples]):
            self.give_up(Urn, site)
        self._urns.append(urn := Urn(self, site, deck, items, [], []))
        return urn

    def _picked(self, urn: Urn, call: int) -> object:
        if urn._chosen:
            urn.look()
        [card] = self._draws.decks.deal(urn._deck, 1)
        urn._calls.append(call)
        urn._chosen.append(card)
        return card

    def taking(self, method: Any) -> Callable[..., object]:
        """Return what to call for a method named pop or remove."""
        is_of_a_list = type(method) is BuiltinFunctionType and type(method.__self__) is list
        return partial(self._take, method) if is_of_a_list and self._runner.ledger.thread == get_ident() else method

    def _pick_at(self, items: list[Any], place: RangeDraw) -> Urn | None:
        """Take a draw for the pick of an item, if it may be any place of a list that can be a deck."""
        if type(picked := place._ends[0]) is Urn:
            picked.require_untouched(items)
            is_latest = picked._chosen[1:] and picked._chosen[1] is place._ends and place._ends[2] == place._shift
            return picked if is_latest else picked.look()
        is_any_place = not place._rivalry and [end + place._shift for end in place._ends] == [0, len(items)]
        if not is_any_place or (urn := self._urn(items, place._site)) is None:
            return None
        [call] = [call for call, own in self._ranges.items() if own._ends is place._ends]
        self._picked(urn, call)
        del self._ranges[call]
        self._shifts[call] = place._shift
        place._ends[:] = urn, urn, place._shift  # so that any other use of the place is a look
        urn._chosen.append(place._ends)
        return urn

    def item_at(self, items: list[object], place: RangeDraw) -> object:
        urn = self._pick_at(items, place) if self._plan.takes_out and self._runner.ledger.is_open() else None
        return items[place] if urn is None else urn._chosen[0]  # type: ignore[call-overload]

    def _take(self, method: Any, *given: Any) -> object:
        urn: Urn | None = None
        items, taken = method.__self__, given[0] if len(given) == 1 else None
        if method.__name__ == "pop" and type(taken) is RangeDraw:
            urn = self._pick_at(items, taken)
        elif method.__name__ == "remove" and len(given) == 1 and items and type(items[0]) is Blank:
            (urn := items[0]._urn).require_untouched(items)
            if not (urn._chosen and _is_same(urn._chosen[0], taken)):
                urn.look()
        if urn is None:
            return method(*given)
        card = urn.take_out()
        return card if method.__name__ == "pop" else None

    def delete(self, items: Any, place: object) -> None:
        """Do as ``del items[place]`` does."""
        if type(items) is list and type(place) is RangeDraw:
            self.taking(items.pop)(place)
        else:
            del items[place]

    # The untouched program

    def noted(self, way: T) -> T:
        """Note how the items of an array are left unread. The untouched program is told what was noted."""
        self._rows.append(way)
        return self.script.get(-len(self._rows), way) if self._runner.is_untouched else way  # type: ignore[no-any-return]

    def script_for(self, sampler: "Sampler") -> dict[int, object]:
        """Return a value for each late draw of the game that has just ended. What is undecided is decided at random."""
        read = self._read or {}
        script, places = dict[int, object](), dict[Rivalry, int]()  # the latter within the ranges
        for call, draw in self._ranges.items():
            (low, end), own = draw._ends, draw._rivalry[0].root if draw._rivalry else Rivalry()
            while own not in places or places[own] in map(places.get, own.apart):
                places[own] = sampler.below(end - low)
            script[call] = low + places[own]
        for call, (values, weights, _) in self._choices.items():
            script[call] = values[read[call] if call in read else sampler.index(len(values), weights)]
        for urn in self._urns:
            deck, order = urn._deck, list(range(len(urn._deck.items)))
            pile_of = {item: pile for pile, members in enumerate(deck.piles.members) for item in members}  # smallest
            for call, item in zip(urn._calls, self._draws.decks.completed(deck, sampler.below)):
                first = next(place for place, other in enumerate(order) if pile_of[other] == pile_of[item])
                script[call] = _Place(first - self._shifts.get(call, 0))
                del order[first]
        rows = {-place: way for place, way in enumerate(self._rows, 1)}
        return script | self._names | rows | self._runner.pools.script(sampler)

    @property
    def own_decks(self) -> set[int]:
        """The numbers of the decks that the untouched program does not shuffle."""
        return {urn._deck.number for urn in self._urns}
