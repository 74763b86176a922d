"""An array that is made beforehand and used one cell at a time. The bits of each cell can be a slot.

A row that is shuffled holds unread cards. A short slice of it, such as a hand, is read whole when numpy asks for it.
"""

import operator
import sys
from collections.abc import Callable, Iterator
from math import prod
from typing import Any, NoReturn

from exactgames.explore.programs.stand_ins.decks import FaceDown
from exactgames.explore.programs.stand_ins.iterators import Passes
from exactgames.explore.programs.stand_ins.ledger import Hope
from exactgames.explore.tracing.opaque import Opaque, look_at
from exactgames.explore.tracing.tracers import Tracer, plain, plain_within

FEW_CELLS, MOST_CELLS = 8, 5000
LONGEST_HAND = 13

# What gives no view of an array, and does not change it.
_READS = frozenset({"all", "any", "count_nonzero", "max", "mean", "min", "sum", "tolist", "unique"})


class ArrayOrigin(Hope):
    """One place in the program that makes arrays, with the hope that it only reads and writes single cells."""

    __slots__ = ()

    def __call__(self, array: Any) -> object:
        is_an_array = type(array) is getattr(sys.modules.get("numpy"), "ndarray", None)
        is_plain = is_an_array and array.dtype.kind in "biuf" and array.itemsize <= 8
        if self.is_given_up or not (is_plain and FEW_CELLS < array.size <= MOST_CELLS and self._ledger.is_open()):
            return array
        return Cells(self, array.dtype, array.shape, array.ravel().view(f"i{array.itemsize}").tolist(), 0)


def _on_a_copy(operation: Callable[..., object]) -> Callable[..., Any]:
    return lambda hand, *others: operation(hand._copy(), *others)


class Cells(Opaque):
    """An array of this type and shape, whose bits are the `_cells` from `_first` on. Its rows share that list."""

    __slots__ = ("_cells", "_first", "_origin", "dtype", "shape")

    def __init__(self, origin: Hope, dtype: Any, shape: tuple[int, ...], cells: list[Any], first: int) -> None:
        self._origin, self.dtype, self.shape, self._cells, self._first = origin, dtype, shape, cells, first

    def __setattr__(self, name: str, value: object) -> None:
        if sys._getframe(1).f_code is not Cells.__init__.__code__:
            self.look()
        object.__setattr__(self, name, value)

    def look(self) -> NoReturn:
        self._origin.look()

    def parts(self) -> list[object]:
        return [self._cells, f"{id(self._origin)} {self.dtype.str} {self.shape} {self._first}"]

    def __len__(self) -> int:
        return self.shape[0]

    def _place(self, index: Any) -> tuple[int, tuple[int, ...]]:
        """Return the first cell of what an index picks, and its shape."""
        first, shape = self._first, self.shape
        for step in index if type(index) is tuple else (index,):
            is_whole = type(step) in (int, Tracer) or issubclass(type(step), sys.modules["numpy"].signedinteger)
            if not (shape and is_whole and -shape[0] <= (place := int(step)) < shape[0]):
                self.look()
            first, shape = first + place % shape[0] * prod(shape[1:]), shape[1:]
        return first, shape

    def _bits(self, cell: int = 0) -> Any:
        return sys.modules["numpy"].array([cell], f"i{self.dtype.itemsize}")

    def _cell(self, place: int) -> Any:
        if issubclass(type(cell := self._cells[place]), FaceDown):
            look_at(cell)
        return self._bits(plain(cell)).view(self.dtype)[0]

    def whole_row(self) -> list[Any]:
        """Return the cells, to be shuffled in place."""
        return plain_within(self._cells) if self.shape == (len(self._cells),) else self.look()

    def _copy(self) -> Any:
        if len(self.shape) > 1 or len(self) > min(LONGEST_HAND, len(self._cells) - 1):
            self.look()
        return sys.modules["numpy"].array([*map(self._cell, range(self._first, self._first + len(self)))], self.dtype)

    def __getattr__(self, name: str) -> object:
        return getattr(self._copy(), name) if name in _READS - {"count_nonzero", "unique"} else self.look()

    def __array_function__(self, function: Any, _: object, given: tuple[object, ...], options: Any) -> object:
        is_a_read = function.__name__ in _READS | {"sort"} and len(given) == 1 and given[0] is self
        return function(self._copy(), **options) if is_a_read and "out" not in options else self.look()

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__, __contains__, __mod__, __floordiv__ = (  # type: ignore[assignment]
        _on_a_copy(getattr(operator, name))
        for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains", "mod", "floordiv")
    )
    __hash__ = __imod__ = __ifloordiv__ = Opaque.__hash__

    def __iter__(self) -> Iterator[object]:
        return Passes(self)  # type: ignore[arg-type]

    def __getitem__(self, index: Any) -> object:
        if type(index) is slice and len(self.shape) == 1 and (places := range(len(self))[index]).step == 1:
            return Cells(self._origin, self.dtype, (len(places),), self._cells, self._first + places.start)
        first, shape = self._place(index)
        if shape:
            return Cells(self._origin, self.dtype, shape, self._cells, first)
        return self._cell(first)

    def __setitem__(self, index: object, value: object) -> None:
        first, shape = self._place(index)
        if shape:
            self.look()
        look_at(value := plain(value))
        bits = self._bits()
        bits.view(self.dtype)[0] = value
        self._cells[first] = bits.item()
