"""What a subscript shows of how little is needed: of a card that is looked up in a table, and of a long list.

A card that is a key is read only for its value in the table, so tens and kings may stay alike. A list of unread cards
or draws that is read from front to back forgets the places that it has left behind.
"""

from types import BuiltinFunctionType
from typing import TYPE_CHECKING, Any, NoReturn

from exactgames.explore.programs.stand_ins.decks import FaceDown
from exactgames.explore.programs.stand_ins.fields import UnreadField, key_alike
from exactgames.explore.programs.stand_ins.late import RangeDraw
from exactgames.explore.tracing.opaque import Opaque
from exactgames.explore.tracing.tracers import Tracer, plain

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner

LONG_LIST = 12
WIDEST_WINDOW = 8
LARGEST_TABLE = 100

_PLAIN = frozenset({int, str, bool, float, type(None)})
_ABSENT = object()


class Passed(Opaque):
    """What a list holds at a place that has been left behind. Each is a new object, so that none equals another."""

    __slots__ = ("_site",)

    def __init__(self, site: "Subscript") -> None:
        self._site = site

    def look(self) -> NoReturn:
        self._site.widen()

    def parts(self) -> list[object]:
        return []


class Subscript:
    """One subscript of the program, or one call of a method named get."""

    def __init__(self, runner: "Runner") -> None:
        self._runner = runner
        self._window: int | None = None  # how many places before the index are kept, if any are forgotten
        self._table: tuple[tuple[object, str], ...] | None = None
        self._is_hoped = True

    def item(self, container: Any, index: Any) -> object:
        kind = type(container)
        if kind is list and type(index) is RangeDraw:
            return self._runner.late.item_at(container, index)
        if kind is dict and self._is_hoped and (alike := self._alike(container, index)):
            return container[alike[0]]
        return container[self.start(container, index)]

    def start(self, container: Any, index: Any) -> object:
        """Return the first place that is read, once those well before it are forgotten."""
        if self._is_hoped and type(container) is list and len(container) >= LONG_LIST and type(index) in (int, Tracer):
            self._leave_behind(container, index)
        return index

    def for_method(self, get: Any, key: object) -> object:
        """Return the key to give to a method named get."""
        is_of_a_dict = self._is_hoped and type(get) is BuiltinFunctionType and type(get.__self__) is dict
        alike = self._alike(get.__self__, key) if is_of_a_dict else None
        return key if alike is None else alike[0] if alike else _ABSENT

    def _alike(self, table: dict[object, object], key: Any) -> tuple[object, ...] | None:
        runner = self._runner
        if type(key) not in (UnreadField, runner.draws.decks.card_type) or not runner.ledger.is_open():
            return None
        is_plain = len(table) <= LARGEST_TABLE and _PLAIN.issuperset(map(type, [*table, *table.values()]))
        spelt = tuple([(own, repr(value)) for own, value in table.items()]) if is_plain else ()
        self._table = spelt if self._table is None else self._table
        if not spelt or spelt != self._table:
            self._give_up()
        return key_alike(key, spelt)

    def _leave_behind(self, items: list[object], index: Any) -> None:
        if not self._runner.ledger.is_open():
            return
        if self._window is None:
            if issubclass(type(items[-1]), FaceDown):
                self._window = 0
                self._runner.learn()
        elif (place := plain(index)) < len(items):
            for earlier in range(place - self._window - 1, -1, -1):
                if type(items[earlier]) is Passed:
                    break
                items[earlier] = Passed(self)

    def widen(self) -> NoReturn:
        self._window = 2 * (self._window or 0) or 1
        self._is_hoped = self._window <= WIDEST_WINDOW
        self._runner.learn()

    def _give_up(self) -> NoReturn:
        self._is_hoped = False
        self._runner.learn()
