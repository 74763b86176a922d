"""Sorting a hand of unread cards one card at a time, so that runs can merge in between.

Cards that are tuples or the like are first hoped to be read for their first field alone. The order of those that tie in
it then makes no difference, so nothing else is decided.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable
from functools import partial
from types import BuiltinFunctionType
from typing import TYPE_CHECKING, Any, NoReturn

from exactgames.explore.programs.rewriting.plan import Operator
from exactgames.explore.programs.stand_ins.decks import FaceDown
from exactgames.explore.programs.symmetry.names import Name
from exactgames.explore.tracing.opaque import look_at
from exactgames.explore.tracing.tracers import specimen

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner

LONG_HAND = 4


class Sorting:
    """The places in a program that sort, and whether each does so in a loop."""

    def __init__(self, runner: "Runner") -> None:
        self._runner = runner
        self._loops: dict[Hashable, bool] = {}
        runner.entries.add(id(Sorting._sort.__code__))

    def function(self, site: int, function: Any, *given: object) -> Operator:
        """Return what to call for `sorted`, or for a method named sort."""
        is_a_method = type(function) is BuiltinFunctionType and not given
        items = function.__self__ if is_a_method else given[0] if function is sorted and len(given) == 1 else None
        if type(items) is not list or len(items) < LONG_HAND or not self._runner.ledger.is_open():
            return function  # type: ignore[no-any-return]
        if site not in self._loops and any(issubclass(type(item), FaceDown) for item in items):
            self._loops[site] = True
            self._runner.learn()
        if not self._loops.get(site):
            return function  # type: ignore[no-any-return]
        return partial(self._sort, site, True, items) if is_a_method else partial(self._sort, site, False)

    def _sort(self, site: int, is_in_place: bool, items: list[Any], /, **options: Any) -> list[object] | None:
        decks, key, is_falling = self._runner.draws.decks, options.pop("key", None), options.pop("reverse", False)
        sources = {decks.deck_of[id(item)] for item in items if type(item) is decks.card_type}
        if options or type(is_falling) is not bool or len(sources) > 1:
            self._give_up(site)
        waiting, done, keys = items[::-1], list[object](), list[Any]()
        held = "sorted", waiting, done, keys, key, is_falling, items if is_in_place else None
        if is_in_place:
            items.clear()  # as Python does meanwhile
        while waiting:
            try:
                own = self._key(site, waiting[-1], key, keys)
                place = (bisect_left if is_falling else bisect_right)(keys, own)
            except Exception:  # which Python might come to in another order
                self._give_up(site)
            keys.insert(place, own)
            done.insert(place, waiting.pop())
            if waiting:
                self._runner.draws.offer_to_stop(held)
        items = items if is_in_place else []
        items[:] = done[:: -1 if is_falling else 1]
        return None if is_in_place else items

    def _key(self, site: int, item: Any, key: Callable[[object], object] | None, keys: list[Any]) -> Any:
        """Return the key of an item. Any but plain ones might be so ordered that the method of sorting would show."""
        value: Any = self._first_field(item) if key is None else key(item)
        parts = value if (is_a_row := type(value) in (tuple, list)) else [value]
        for part in (part for part in parts if issubclass(type(part), FaceDown | Name)):
            look_at(part)
        is_cut_short = is_a_row and any(len(own) != len(value) and own[:1] == value[:1] for own in keys)
        if is_cut_short or not {*map(type, map(specimen, parts))} <= {int, str, bool}:
            self._give_up(site)
        return value

    def _first_field(self, item: Any) -> object:
        """Return a card with only its first field, if that is all that is read of its deck."""
        decks = self._runner.draws.decks
        if type(item) is not decks.card_type:
            return item
        [kind, *others] = {*map(type, (deck := decks.pile_of(item)[0]).items)}
        if others or kind not in (tuple, list) or deck.origin.has_ties is False:
            return item
        if deck.origin.has_ties is None:
            deck.origin.has_ties = True
            self._runner.learn()
        return kind([item[0]])  # type: ignore[index]

    def _give_up(self, site: int) -> NoReturn:
        self._loops[site] = False
        self._runner.learn()
