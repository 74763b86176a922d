"""A row of numpy's draws that is made beforehand, and read from front to back. Each is drawn when it is first read."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from exactgames.explore.tracing.opaque import Opaque
from exactgames.explore.tracing.tracers import Tracer, plain

if TYPE_CHECKING:
    from exactgames.explore.programs.stand_ins.histories import HistoryView, ListOrigin

WIDEST_WINDOW = 6


class Stream(Opaque):
    """So many draws, which depend only on what is `_held`. It keeps those in a window up to the furthest place read."""

    __slots__ = ("_draw", "_furthest", "_held", "_size", "_source", "_window")

    def __init__(self, source: "ListOrigin", size: int, draw: Callable[[], object], held: object) -> None:
        self._source, self._size, self._draw, self._held = source, size, draw, held
        self._furthest: list[Any] = [-1]  # in a list, where it can be a slot
        self._window: list[object] = [None] * source.window

    def look(self) -> NoReturn:
        self._source.give_up()

    def parts(self) -> list[object]:
        return [self._source, self._furthest, self._window, self._held]

    def total(self, view: "HistoryView") -> int:
        return self._size if view.name == "len" and not view.steps else self.look()

    def at(self, place: Any) -> object:
        place, window = place if type(place) is Tracer else operator.index(place), self._window
        if not 0 <= place < self._size:
            self.look()
        if (ahead := place - self._furthest[0]) > 0:
            kept = [] if ahead >= len(window) else window[plain(ahead) :]
            window[:], self._furthest[0], ahead = kept + [None] * (len(window) - len(kept)), place, 0
        if (back := 1 - plain(ahead)) > len(window):
            self._source.stream(back) if back <= WIDEST_WINDOW else self.look()
        if window[-back] is None:
            window[-back] = self._draw()
        return window[-back]
