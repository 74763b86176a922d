"""Draws that are decided only when they are read, and only as far as they are read."""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn, Protocol, Self

from exactgames.explore.programs.stand_ins.decks import Deck, FaceDown
from exactgames.explore.tracing.opaque import Opaque
from exactgames.explore.tracing.trace import whole_bound
from exactgames.explore.tracing.tracers import Tracer, plain

_WHOLE = (int, bool, Tracer)


class Decider(Protocol):
    """What late draws need of the run."""

    def is_below(self, draw: Opaque, below: Any, above: Any) -> bool:
        """Decide on which side of a cut the draw lies, where there are so many numbers on each."""

    def note_compared(self) -> None: ...

    def are_equal(self, draw: "RangeDraw", one: "Rivalry", other: "Rivalry", size: int) -> bool:
        """Decide whether two draws from so many numbers are equal, which nothing has settled yet."""

    def turn_up(self, draw: "UnreadChoice") -> NoReturn: ...

    def give_up(self, kind: type, site: Hashable) -> NoReturn:
        """Make no more stand-ins of this kind at a site, and begin again."""


def _comparison(is_inclusive: bool, answer_below: bool) -> Callable[["RangeDraw", object], bool]:
    def compare(draw: "RangeDraw", other: Any) -> bool:
        if type(other) in (float, Fraction) and math.isfinite(other):
            return draw._is_below(whole_bound(other, is_inclusive)) == answer_below
        if type(other) not in _WHOLE:
            draw.look()
        return draw._is_below(other + is_inclusive) == answer_below

    return compare


@dataclass(eq=False)
class Rivalry:
    """What is known of how one draw compares with others: that it is the `same` as one, or is `apart` from some."""

    same: "Rivalry | None" = None
    apart: dict["Rivalry", None] = field(default_factory=dict)

    @property
    def root(self) -> "Rivalry":
        return self.same.root if self.same else self

    def rivals_if_free(self, other: "Rivalry") -> int | None:
        """Return how many values it must avoid, if those all differ and the other must avoid them too.

        Then, whatever values all the other draws have, it is as likely to have that of the other as any that is left.
        """
        is_free = self.apart.keys() <= other.apart.keys() and all(
            len(self.apart.keys() - rival.apart.keys()) == 1 for rival in self.apart
        )
        return len(self.apart) if is_free else None

    def note(self, other: "Rivalry", is_equal: bool) -> None:
        if not is_equal:
            self.apart[other] = other.apart[self] = None
            return
        for rival in other.apart:
            del rival.apart[other]
            self.note(rival, is_equal=False)
        other.same, other.apart = self, {}


class RangeDraw(Opaque):
    """A whole number from a range, plus `_shift`. A comparison narrows the range, whose ends may be traced.

    `_ends` has the least number that it may be and the least that is too great. Its shifted copies share that list.
    Instead, it may be tested for equality with other draws from the same range, which its `_rivalry` notes.
    """

    __slots__ = ("_decider", "_ends", "_rivalry", "_shift", "_site")

    def __init__(
        self, decider: Decider, site: Hashable, ends: list[Any], rivalry: list[Rivalry], shift: Any = 0
    ) -> None:
        self._decider, self._site, self._ends, self._rivalry, self._shift = decider, site, ends, rivalry, shift

    def look(self) -> NoReturn:
        self._decider.give_up(RangeDraw, self._site)

    def parts(self) -> list[object]:
        return [self._ends, self._shift, *(own.root for own in self._rivalry)]

    def _is_below(self, bound: Any) -> bool:
        self._decider.note_compared()
        cut, (low, beyond, *_) = bound - self._shift, self._ends
        if cut <= low or cut >= beyond:
            return bool(cut > low)
        if self._rivalry:
            self.look()
        is_below = self._decider.is_below(self, cut - low, beyond - cut)
        self._ends[is_below] = cut
        return is_below

    __lt__, __le__ = _comparison(False, True), _comparison(True, True)
    __ge__, __gt__ = _comparison(False, False), _comparison(True, False)

    def _equals(self, other: "RangeDraw") -> bool:
        self._decider.note_compared()
        (low, beyond), others = ([plain(end) + draw._shift for end in draw._ends] for draw in (self, other))
        if [low, beyond] != others:
            self.look()
        for draw in self, other:
            draw._rivalry[:] = [draw._rivalry[0].root if draw._rivalry else Rivalry()]
        [one], [rival] = self._rivalry, other._rivalry
        return one is rival or (rival not in one.apart and self._decider.are_equal(self, one, rival, beyond - low))

    def __eq__(self, other: object) -> bool:
        if type(other) is RangeDraw:
            return self._equals(other)
        return other is not None and type(other) is not str and self >= other and self <= other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        self.look()

    def __bool__(self) -> bool:
        return self != 0

    def __add__(self, amount: object) -> "RangeDraw":
        if type(amount) is not int:
            self.look()
        return RangeDraw(self._decider, self._site, self._ends, self._rivalry, self._shift + amount)

    def __sub__(self, amount: object) -> "RangeDraw":
        return self + (-amount if type(amount) is int else amount)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __radd__, __copy__ = __add__, __deepcopy__


class Options(NamedTuple):
    """The distinct values of a draw, with their weights. `label` is the same for equal ones."""

    values: Sequence[object]
    weights: Sequence[int]
    label: str


class UnreadChoice(FaceDown):
    """The run's so-manieth draw. A look decides it, and the run is then played again with its value from the start."""

    __slots__ = ("_call", "_decider", "_options", "_site")

    def __init__(self, decider: Decider, site: Hashable, call: int, options: Options) -> None:
        self._decider, self._site, self._call, self._options = decider, site, call, options

    def look(self) -> NoReturn:
        self._decider.turn_up(self)

    def parts(self) -> list[object]:
        return [self._options.label]


class Blank(Opaque):
    """What one place of an `Urn` holds. Each is a new object, so that any change of their order shows."""

    __slots__ = ("_urn",)

    def __init__(self, urn: "Urn") -> None:
        self._urn = urn

    def look(self) -> NoReturn:
        self._urn.look()

    def parts(self) -> list[object]:
        return [self._urn]


@dataclass(eq=False, repr=False)
class Urn(Opaque):
    """A list from which items are only taken at random, so that its order is never read. It holds `_blanks`.

    The items come from the `_deck`. `_chosen` has any item that has been picked, and is yet to be removed. If
    that was by its place, then the ends of that draw follow.
    """

    __slots__ = ("_blanks", "_calls", "_chosen", "_decider", "_deck", "_items", "_site")

    _decider: Decider
    _site: Hashable
    _deck: Deck
    _items: list[object]
    _chosen: list[object]
    _calls: list[int]  # the draw that has picked each item

    def __post_init__(self) -> None:
        self._items[:] = self._blanks = [Blank(self) for _ in self._items]

    def look(self) -> NoReturn:
        self._decider.give_up(Urn, self._site)

    def parts(self) -> list[object]:
        self.require_untouched(self._items)
        return [self._chosen, self._deck, self._items, str(self._deck.size)]

    def require_untouched(self, items: list[object]) -> None:
        """Look unless the list has lost just the items that were picked and removed, and is otherwise as it was."""
        is_same = items is self._items and len(items) == len(self._blanks)
        if not (is_same and all(map(operator.is_, items, self._blanks))):
            self.look()

    def take_out(self) -> object:
        """Remove the item that has been picked, and return it."""
        item = self._chosen[0]
        del self._items[0], self._blanks[0], self._chosen[:]
        return item
