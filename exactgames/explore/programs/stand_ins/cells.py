"""An array that is made beforehand and used one cell at a time. The bits of each cell can be a slot."""

import sys
from math import prod
from typing import Any, NoReturn

from exactgames.explore.programs.stand_ins.ledger import Hope
from exactgames.explore.tracing.opaque import Opaque, look_at
from exactgames.explore.tracing.tracers import Tracer, plain

FEW_CELLS, MOST_CELLS = 8, 5000


class ArrayOrigin(Hope):
    """One place in the program that makes arrays, with the hope that it only reads and writes single cells."""

    __slots__ = ()

    def __call__(self, array: Any) -> object:
        is_plain = type(array) is sys.modules["numpy"].ndarray and array.dtype.kind in "biuf" and array.itemsize <= 8
        if self.is_given_up or not (is_plain and FEW_CELLS < array.size <= MOST_CELLS and self._ledger.is_open()):
            return array
        return Cells(self, array.dtype, array.shape, array.ravel().view(f"i{array.itemsize}").tolist(), 0)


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

    def __getitem__(self, index: object) -> object:
        first, shape = self._place(index)
        if shape:
            return Cells(self._origin, self.dtype, shape, self._cells, first)
        return self._bits(plain(self._cells[first])).view(self.dtype)[0]

    def __setitem__(self, index: object, value: object) -> None:
        first, shape = self._place(index)
        if shape:
            self.look()
        look_at(value := plain(value))
        bits = self._bits()
        bits.view(self.dtype)[0] = value
        self._cells[first] = bits.item()
