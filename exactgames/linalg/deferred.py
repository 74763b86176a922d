"""Sequences that stand for long lists, most of whose items may never be wanted."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar, overload

from exactgames.runtime.garbage import rarely_collected

T = TypeVar("T")

ITEMS_FOR_A_LOOKUP = 3  # are listed in the time that one takes on its own


class Deferred(Sequence[T]):
    """A sequence whose items are made as they are asked for, and listed for good once many have been."""

    _lookups = 0

    def item(self, place: int) -> T:
        raise NotImplementedError

    def items(self) -> list[T]:
        return list(map(self.item, range(len(self))))

    @cached_property
    def listed(self) -> list[T]:
        with rarely_collected():
            return self.items()

    def __iter__(self) -> Iterator[T]:
        return iter(self.listed)

    @overload
    def __getitem__(self, place: int) -> T: ...

    @overload
    def __getitem__(self, place: slice) -> list[T]: ...

    def __getitem__(self, place: int | slice) -> T | list[T]:
        if self._lookups < 0:
            return self.listed[place]
        is_one = not isinstance(place, slice)
        places: Any = place if is_one and 0 <= place < (size := len(self)) else range(size := len(self))[place]  # type: ignore[operator]
        self._lookups += 1 if is_one else len(places)
        if self._lookups * ITEMS_FOR_A_LOOKUP > size:
            self._lookups = -1
            return self.listed[place]
        return self.item(places) if is_one else list(map(self.item, places))

    def __getstate__(self) -> dict[str, object]:
        cached = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached and name != "_lookups"}
