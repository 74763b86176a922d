"""Iterators of `itertools` that keep their place where a state can see it. Since Python 3.14 the real ones do not."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Self

from exactgames.explore.programs.rewriting.plan import Operator


class Count:
    """``itertools.count``."""

    def __init__(self, start: Any = 0, step: Any = 1) -> None:
        self.latest, self.step, self.has_begun = start, step, False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> object:
        if self.has_begun:
            self.latest = self.latest + self.step
        self.has_begun = True
        return self.latest


class Passes:
    """An iterator over a long range or sequence. Its place is a number that can be traced, so one shape serves all."""

    def __init__(self, items: Sequence[object]) -> None:
        self.items, self.passes = items, 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> object:
        items, place = self.items, self.passes
        if place >= (len(items) if type(items) is not range else -((items.start - items.stop) // items.step)):
            raise StopIteration
        self.passes = place + 1
        return items.start + place * items.step if type(items) is range else items[place]


class Cycle:
    """``itertools.cycle``."""

    def __init__(self, items: Iterable[object], /) -> None:
        self.source: Iterator[object] | None = iter(items)
        self.saved: list[object] = []
        self.place = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> object:
        for item in self.source or ():
            self.saved.append(item)
            return item
        self.source = None
        if not self.saved:
            raise StopIteration
        item, self.place = self.saved[self.place], (self.place + 1) % len(self.saved)
        return item


class CountedIterator:
    """An iterator such as ``itertools.product``, whose state is its arguments and how many items it has given.

    It reads its first `count` arguments whole before it gives an item, or all of them if that is None.
    """

    def __init__(self, make: Callable[..., Iterator[object]], count: int | None, *given: Any, **options: Any) -> None:
        arguments = (*map(tuple, given[:count]), *(given[count:] if count is not None else ()))
        self._made_from, self._items, self._given = (make, arguments, options), make(*arguments, **options), 0
        self._is_endless = make is itertools.repeat and len(given) + len(options) == 1

    def parts(self) -> list[object]:
        return [*self._made_from, self._given]

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> object:
        self._given += not self._is_endless
        return next(self._items)


VISIBLE: dict[str, Operator] = {
    "count": Count,
    "cycle": Cycle,
    "product": partial(CountedIterator, itertools.product, None),
    "repeat": partial(CountedIterator, itertools.repeat, 0),
    **{
        name: partial(CountedIterator, getattr(itertools, name), 1)
        for name in ("combinations", "combinations_with_replacement", "permutations")
    },
}
