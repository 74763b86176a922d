"""Sequences that stand for long lists, most of whose items may never be wanted."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeVar, overload

T = TypeVar("T")

LOOKUPS_BEFORE_LISTING = 50  # with one for each so many items, all of them are likely to be wanted


class Deferred(Sequence[T]):
    """A sequence whose items are made as they are asked for, and listed for good once many have been."""

    _lookups = 0

    def item(self, place: int) -> T:
        raise NotImplementedError

    def items(self) -> list[T]:
        return list(map(self.item, range(len(self))))

    @cached_property
    def listed(self) -> list[T]:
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
        places = range(len(self))[place]
        self._lookups += 1 if isinstance(places, int) else len(places)
        if self._lookups * LOOKUPS_BEFORE_LISTING > len(self):
            self._lookups = -1
            return self.listed[place]
        return self.item(places) if isinstance(places, int) else list(map(self.item, places))

    def __getstate__(self) -> dict[str, object]:
        cached = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached and name != "_lookups"}
