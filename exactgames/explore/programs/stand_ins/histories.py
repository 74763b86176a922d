"""Lists that only grow, of which the program asks little.

Many simulations keep every roll and then ask for the sum, the length or the last three. A new list is therefore a
`History`, and a state holds only the *views* of it that the program has been seen to ask for. Each view is a fold:
its value after an append depends only on its value before and on the item. So histories that agree in every view
agree for ever. A length, a sum or the last items can be traced. Any other use makes that list a plain one from then on.

A list of unread dice that is only sorted holds no entries, and gives a `SortedHand`.

An array of draws from numpy is a history too, whose views may first apply arithmetic to each item. If it is read
by place instead, it becomes a `Stream`.
"""

import operator
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn, Protocol, Self, TypeAlias, cast

from exactgames.explore.programs.rewriting.plan import Operator
from exactgames.explore.programs.stand_ins.hands import Dealer, Pool, SortedHand, UnreadDie
from exactgames.explore.programs.stand_ins.iterators import Passes
from exactgames.explore.programs.stand_ins.late import RangeDraw
from exactgames.explore.programs.stand_ins.ledger import Ledger, Reordering
from exactgames.explore.programs.stand_ins.streams import Stream
from exactgames.explore.programs.symmetry.names import Name
from exactgames.explore.tracing.coded import uncoded
from exactgames.explore.tracing.opaque import Opaque, look_at
from exactgames.explore.tracing.tracers import Tracer, plain, plain_within

Entries: TypeAlias = list[Any]  # the program's own values

MOST_VIEWS = 8  # more come from asking with a variable
FEW_NAMES = 8  # are worth less than the views
NEAR_THE_END = 4
NEAR_THE_START = 2


class ItemOperation(NamedTuple):
    """Arithmetic on each item of an array."""

    operation: Operator
    operand: object
    kind: type  # since 1 == 1.0
    is_reflected: bool


class HistoryView(NamedTuple):
    name: str
    argument: Hashable = None
    steps: tuple[ItemOperation, ...] = ()


# What a state keeps for each view. The length and the sums are kept up as items come.
_KEPT: dict[str, Callable[..., object]] = {
    "tail": lambda entries, length: tuple(entries[-length:]),
    "head": lambda entries, length: tuple(entries[:length]),
    "count": list.count,
    "members": lambda entries, _: frozenset(entries),
    "set": lambda entries, _: set(entries),
    "Counter": lambda entries, _: [*Counter(entries).items()],
    "sorted": lambda entries, _: sorted(entries),
    "max": lambda entries, _: max(entries, default=None),
    "min": lambda entries, _: min(entries, default=None),
    "any": lambda entries, _: any(entries),
    "all": lambda entries, _: all(entries),
}
_VIEW_OF: dict[object, str] = {
    len: "len", sum: "sum", max: "max", min: "min", sorted: "sorted", set: "set", frozenset: "set", Counter: "Counter",
    any: "any", all: "all",
}  # fmt: skip
_NEED_ORDER = {"head", "tail", "set", "Counter"}  # which taking an item out would spoil
_FOR_ANY_ITEMS = {"len", "tail", "sum"}


def _is_simple(item: object) -> bool:
    """Whether it cannot change, and compares by the usual rules."""
    kind = type(item)
    if kind is tuple:
        return all(map(_is_simple, item))  # type: ignore[call-overload]
    if kind is not Name:
        look_at(item)
    return kind in (int, str, bool) or (kind.__module__ == "numpy" and kind.__hash__ is not None) or kind is float


class Scan(Protocol):
    """A loop of the program's, which is run on each item as that comes."""

    def begun(self) -> object: ...

    def after(self, so_far: Any, item: object) -> object: ...


@dataclass(eq=False)
class ListOrigin:
    """One place in the program that makes lists, and what has been asked of them."""

    ledger: Ledger
    dealer: Dealer | None = None
    views: list[HistoryView] = field(default_factory=list)
    sums: dict[HistoryView, Reordering] = field(default_factory=dict)  # the views of a length or a sum
    scans: list[Scan] = field(default_factory=list)
    tail: int = 0  # how many of the last items are asked for
    steps: list[tuple[ItemOperation, ...]] = field(default_factory=list)
    reads_items: bool = False
    is_plain: bool = False
    has_read_draws: bool = False  # that were undecided, for the sake of its views
    has_met_names: bool = False  # which made it plain, and may since have been given up
    is_only_sorted: bool = False
    is_array: bool = False
    is_whole: bool = True  # no array from here has held floats
    window: int = 0  # of the streams from here, if it makes any

    def __call__(self, *first: object) -> "History | Entries":
        if self.is_plain or not self.ledger.is_open():
            return list(first)
        history = History(self)
        for item in first:
            history.append(item)
        return history

    def give_up(self) -> NoReturn:
        self.is_plain = True
        if self.has_read_draws:
            self.ledger.hope_again()
        self.ledger.learn()

    def stream(self, window: int) -> NoReturn:
        self.window = window
        self.ledger.learn()

    def tail_needed(self, place: int | slice) -> int:
        """How many of the last items decide what is at this place. It must be counted from the end."""
        start, stop, step = map(
            plain, (place.start, place.stop, place.step) if type(place) is slice else (place, None, None)
        )
        is_to_the_end = stop is None or (type(stop) is int and stop < 0)
        if type(start) is not int or start >= 0 or step is not None or not is_to_the_end:
            self.give_up()
        return -start

    def require(self, view: HistoryView) -> None:
        if view in self.views:
            return
        self.views.append(view)
        names = {known.name for known in self.views}
        if len(self.views) > MOST_VIEWS or ("remove" in names and names & _NEED_ORDER):
            self.give_up()
        self.is_only_sorted = names - {"len"} == {"sorted"}
        if self.is_only_sorted and self.dealer:
            self.dealer.try_again()
        if view.name in ("len", "sum"):
            self.sums[view] = Reordering(self.ledger)
        if view.name == "tail":
            self.tail = max(self.tail, cast(int, view.argument))
        if view.steps:
            self.steps.append(view.steps)
        self.reads_items = any(known.name not in _FOR_ANY_ITEMS and not known.steps for known in self.views)
        self.ledger.learn()


class _Mask(NamedTuple):
    """An operand that is the same array of draws, after other steps."""

    steps: tuple[ItemOperation, ...]


_GIVE_TRUTHS = {getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne", "and_", "or_", "xor")}
_ABSENT = object()  # in place of an item that a mask has left out


def _kept_if(item: object, is_kept: object) -> object:
    return item if is_kept else _ABSENT


def _after(steps: tuple[ItemOperation, ...], drawn: object) -> object:
    item = drawn
    for operation, operand, _, is_reflected in steps:
        operand = _after(operand.steps, drawn) if type(operand) is _Mask else operand
        if (item := operation(operand, item) if is_reflected else operation(item, operand)) is _ABSENT:
            break
    return item


def _unmasked(steps: tuple[ItemOperation, ...]) -> list[ItemOperation]:
    return [step for step in steps if step.operation is not _kept_if]


def _masks(steps: tuple[ItemOperation, ...]) -> list[ItemOperation]:
    return [step for step in steps if step.operation is _kept_if]


class History(Opaque):
    __slots__ = ("_dice", "_entries", "_hand", "_is_lent", "_is_sorted", "_mapped", "_pool", "_source", "_totals")

    def __init__(self, source: ListOrigin) -> None:
        self._source = source
        self._entries: Entries = []
        self._totals: Entries = [0] * len(source.sums)
        if source.scans:
            self._totals += [scan.begun() for scan in source.scans]
        self._mapped: dict[tuple[ItemOperation, ...], Entries] = (
            {steps: [] for steps in source.steps} if source.steps else {}
        )
        self._is_sorted = False  # then the sorted view is the list itself
        self._dice: Sequence[UnreadDie] = ()
        self._is_lent = False  # a copy has the dice, and only that may sort them
        self._pool: Pool | None = None  # of the dice, once they have been sorted
        self._hand: SortedHand | None = None  # which the list itself has become

    def look(self) -> NoReturn:
        self._source.give_up()

    def parts(self) -> list[object]:
        """Return all that a state needs of it. The second and third parts are its own lists, and no copies."""
        source = self._source
        if self._hand is not None:
            return [source, None, None, self._hand]
        if self._dice:
            dice = Pool(self._dice).parts() if self._pool is None else self._sorted_dice().parts()
            return [source, self._totals, None, "dice", self._pool is None, self._is_lent, *dice]
        is_only_tail = bool(source.tail) and not source.reads_items
        if is_only_tail:
            del self._entries[: -source.tail]
        kept: list[object] = [source, self._totals or None, self._entries if is_only_tail else bool(self._entries)]
        if self._is_sorted:
            kept.append(self._entries.copy())
        try:
            for name, argument, steps in source.views:
                if name in _KEPT and not (is_only_tail and name == "tail"):
                    kept.append(_KEPT[name](self._mapped[steps] if steps else self._entries, argument))
        except TypeError:  # items of types that cannot be compared
            self.look()
        return kept

    def append(self, item: object) -> None:
        if type(item) is UnreadDie:
            return self._add_die(item)
        source = self._source
        if self._is_sorted or self._dice:
            self._drop_dice()
            self.look()
        if type(item) is not int and (source.reads_items or self._mapped):
            item = plain_within(item)
        self._entries.append(item := uncoded(item) if source.sums else item)
        if self._mapped:
            for steps, mapped in self._mapped.items():
                if (after := _after(steps, item)) is not _ABSENT:
                    mapped.append(after)
        if source.reads_items and type(item) is not int:
            self._require_simple(item)
        if source.sums:
            self._count(item, 1)
        for place, scan in enumerate(source.scans, len(source.sums)):
            self._totals[place] = scan.after(self._totals[place], item)
        return None

    def _require_simple(self, item: object) -> None:
        self._source.has_read_draws |= type(item) is RangeDraw
        if not _is_simple(item):
            self._source.has_met_names = type(item) is Name
            (item if type(item) is Name and len(item._sort.values) <= FEW_NAMES else self).look()

    def scanned(self, scan: Scan) -> object:
        return self._totals[len(self._source.sums) + self._source.scans.index(scan)]

    def copy(self) -> "History":
        if self._is_sorted or self._pool or self._mapped:
            self._drop_dice()
            self.look()
        made = History(self._source)
        made._entries, made._dice, made._is_lent = self._entries.copy(), self._dice, self._is_lent
        self._is_lent |= bool(self._dice)
        made._totals = [total.copy() if type(total) in (list, History) else total for total in self._totals]
        return made

    def _add_die(self, die: UnreadDie) -> None:
        dice, source = self._dice, self._source
        if dice:  # so the list was fit for dice before
            is_unfit: object = dice[0]._faces is not die._faces or dice[0]._shift != die._shift or self._pool
        else:
            is_unfit = not source.is_only_sorted or source.scans or self._entries or self._is_sorted
        if is_unfit or die._is_used:
            die.look()
        die._is_used = True
        self._dice = (*dice, die)
        if source.sums:
            self._count(die, 1)

    def _drop_dice(self) -> None:
        """If it holds any, since it is used in a way that they do not allow."""
        if self._dice:
            self._dice[0]._dealer.give_up(self._dice)

    def _sorted_dice(self, reverse: object = False) -> SortedHand:
        if self._is_lent:
            self._drop_dice()
        self._pool = self._pool or self._dice[0]._dealer.pool(self._dice)
        places = range(len(self._dice))
        return SortedHand(self._pool, places[::-1] if reverse else places)

    def _to_sort(self) -> Entries:
        entries, source = self._viewed("sorted"), self._source
        if source.is_only_sorted and source.dealer:
            source.dealer.want(entries)
        return entries

    def extend(self, items: Iterable[object]) -> None:
        if type(items) not in (list, tuple):
            if type(items) is not History:
                self.look()
            look_at(items)
        for item in items:
            self.append(item)

    def __iadd__(self, items: Iterable[object]) -> Self:
        self.extend(items)
        return self

    def _count(self, item: Any, sign: int) -> None:
        ledger, totals = self._source.ledger, self._totals
        for place, ((name, _, steps), reordering) in enumerate(self._source.sums.items()):
            amount: Any = _after(steps, item) if steps else item
            amount = 0 if amount is _ABSENT else 1 if name == "len" else amount
            if type(amount) is not int and type(amount) is not bool:
                if not ledger.is_number(amount):
                    look_at(amount)
                    self.look()
                if not reordering.allows(amount):
                    self._require_plain_sum()
            total = totals[place] + (amount if sign > 0 else amount * -1)
            totals[place] = reordering.doubted(total) if reordering.is_held else total

    def _require_plain_sum(self) -> None:
        """The program reads a sum of rounded floats. Only up to Python 3.11 does `sum` add them one by one."""
        if sys.version_info >= (3, 12) or self._source.is_array or HistoryView("remove") in self._source.views:
            self.look()

    def _viewed(self, name: str, argument: Hashable = None) -> Entries:
        if (name, argument, ()) not in self._source.views:
            self._source.require(HistoryView(name, argument))
        self._drop_dice()
        return self._entries

    def total(self, view: HistoryView) -> object:
        self._source.require(view)
        return self._totals[list(self._source.sums).index(view)]

    def answering(self, function: Operator) -> Operator:
        """What to call in place of a function such as `sum`, whose first argument is this."""
        name = _VIEW_OF.get(function)
        if self._hand is not None:
            return self._hand.answering(function)

        def answer(_: object, *rest: object, **options: object) -> object:
            if name is None or rest or not options.keys() <= {"reverse", "default"}:
                self.look()
            if name == "sorted" and "default" not in options:
                return self._sorted_dice(**options) if self._dice else function(self._to_sort(), **options)
            if name in ("len", "sum"):
                return self.total(HistoryView(name))
            return function(self._viewed(name), **options)

        return answer

    def unordered(self) -> Entries:
        return sorted(self._viewed("sorted"))

    def __len__(self) -> int:
        if self._hand is not None:
            return len(self._hand)
        return operator.index(self.total(HistoryView("len")))  # type: ignore[arg-type]

    def __bool__(self) -> bool:
        return bool(self._entries or self._dice)

    def __contains__(self, item: object) -> bool:
        if not _is_simple(item := plain_within(item)):
            self.look()
        return item in self._viewed("members")

    def count(self, item: Hashable) -> int:
        if not _is_simple(item := plain_within(item)):
            self.look()
        is_one_of_many = sum(view.name == "count" for view in self._source.views) >= 2
        if HistoryView("count", item) in self._source.views or not is_one_of_many:
            return self._viewed("count", item).count(item)
        return self._viewed("sorted").count(item)

    def sort(self, *, key: object = None, reverse: bool = False) -> None:
        if key is not None:
            self.look()
        if self._hand is not None:
            self._hand.sort(reverse=reverse)
        elif self._dice:
            self._hand = self._sorted_dice(reverse)
        else:
            self._to_sort().sort(reverse=reverse)
        self._is_sorted = True

    def remove(self, item: object) -> None:
        self._viewed("remove")
        if type(item := plain(item)) is not int or {*map(type, self._viewed("sorted"))} != {int} or self._source.scans:
            self.look()
        self._entries.remove(item)
        self._count(item, -1)

    def __iter__(self) -> Iterator[object]:
        if not self._is_sorted:
            self.look()
        return iter(self._entries if self._hand is None else self._hand)

    def __getitem__(self, place: int | slice) -> object:
        if self._is_sorted:
            return (self._entries if self._hand is None else self._hand)[place]
        if type(place) is slice and place.start is place.stop is place.step is None:
            return self.copy()
        if type(place) is slice:
            start, stop = self._from_the_end(place.start), self._from_the_end(place.stop)
            place = slice(start, None if stop == 0 < place.stop else stop, place.step)
        elif type(place) is not int or place >= 0:
            if type(place) in (int, Tracer) and 0 <= place < NEAR_THE_START and self._count_from(place) > NEAR_THE_END:
                return self._viewed("head", plain(place) + 1)[place]
            place = self._from_the_end(place) or self.look()
        return self._viewed("tail", self._source.tail_needed(place))[place]

    def _count_from(self, place: Any) -> Any:
        """Return how many items there are from a place on."""
        return self.total(HistoryView("len")) - place

    def _from_the_end(self, place: Any) -> Any:
        """Return a place near the end as it is counted from there, or 0 if it is past the end."""
        if type(place) not in (int, Tracer) or place < 0:
            return place
        back = self._count_from(place)
        return self.look() if back > NEAR_THE_END else -plain(back) if back > 0 else 0

    def insert(self, place: Any, item: object) -> None:
        is_at_the_end = type(place) in (int, Tracer) and place >= 0 and self._from_the_end(place) == 0
        self.append(item) if is_at_the_end else self.look()


def _elementwise(operation: Operator, is_reflected: bool = False) -> Callable[["Array", object], "Array"]:
    def apply(array: "Array", operand: object) -> "Array":
        if type(operand := plain(operand)) is Array:
            operand = array._beside(operand)
        elif type(operand) not in (int, float, bool):
            array.look()
        return Array(array._history, (*array._steps, ItemOperation(operation, operand, type(operand), is_reflected)))

    return apply


def _reduction(name: str) -> Callable[..., object]:
    def reduce(array: "Array", *rest: object, **options: object) -> object:
        history = array._history
        if rest or options:
            array.look()
        view = HistoryView(name, None, array._steps)
        if _masks(view.steps) and not (name == "sum" and (array._is_of_truths() or array._is_whole())):
            array.look()  # it may be empty, and then only its type decides that of the answer
        if name == "sum":
            return history.total(view) + sys.modules["numpy"].int64(0)  # type: ignore[operator]
        history._source.require(view)
        entries = history._mapped[view.steps] if view.steps else history._entries
        if not all(map(_is_simple, entries)):
            array.look()
        values = sys.modules["numpy"].array(entries)
        return sys.modules["numpy"].sort(values) if name == "sorted" else getattr(values, name)()

    return reduce


class Array(Opaque):
    """A row of numpy's draws, after some arithmetic on each. It is empty only if a mask has left them all out.

    The draws are a `History` or a `Stream`.
    """

    __slots__ = ("_history", "_steps")

    __array_ufunc__ = None

    def __init__(self, history: Any, steps: tuple[ItemOperation, ...] = ()) -> None:
        self._history, self._steps = history, steps
        history._source.is_array = True

    def look(self) -> NoReturn:
        source: ListOrigin = self._history._source
        source.give_up()

    def parts(self) -> list[object]:
        return [self._history, self._steps]

    def _beside(self, other: "Array") -> _Mask:
        """Return another array as an operand. It must have an item for each of the same draws."""
        if other._history is not self._history or _masks(other._steps) != _masks(self._steps):
            self.look()
        return _Mask(other._steps)

    def _as_a_stream(self) -> Stream:
        if _masks(self._steps):
            self.look()
        return self._history if type(self._history) is Stream else self._history._source.stream(1)

    def __iter__(self) -> Iterator[object]:
        self._as_a_stream()
        return Passes(self)  # type: ignore[arg-type]

    def __getitem__(self, mask: object) -> object:
        if type(mask) in (int, Tracer, sys.modules["numpy"].int64):
            return _after(self._steps, self._as_a_stream().at(mask))
        if type(mask) is not Array or not mask._is_of_truths():
            self.look()
        return Array(self._history, (*self._steps, ItemOperation(_kept_if, self._beside(mask), _Mask, False)))

    def _is_of_truths(self) -> bool:
        last = _unmasked(self._steps)[-1:]
        return bool(last) and last[0].operation in _GIVE_TRUTHS

    def _is_whole(self) -> bool:
        kinds = {step.kind for step in _unmasked(self._steps)}
        return self._history._source.is_whole and kinds <= {int, bool}

    def _logical(self, operation: Operator, other: object) -> "Array":
        if not (type(other) is Array and self._is_of_truths() and other._is_of_truths()):
            self.look()
        return _elementwise(operation)(self, other)

    def __and__(self, other: object) -> "Array":
        return self._logical(operator.and_, other)

    def __or__(self, other: object) -> "Array":
        return self._logical(operator.or_, other)

    def __invert__(self) -> "Array":
        return self._logical(operator.xor, self == self)

    @property
    def size(self) -> Any:
        return self._history.total(HistoryView("len", None, self._steps if _masks(self._steps) else ()))

    @property
    def shape(self) -> tuple[int]:
        return (self.size,)

    def __len__(self) -> int:
        return operator.index(self.size)

    def __hash__(self) -> int:
        self.look()

    __add__, __sub__, __mul__, __mod__ = map(_elementwise, (operator.add, operator.sub, operator.mul, operator.mod))
    __radd__, __rsub__, __rmul__ = (_elementwise(sign, True) for sign in (operator.add, operator.sub, operator.mul))
    __lt__, __le__, __gt__, __ge__ = map(_elementwise, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = map(_elementwise, (operator.eq, operator.ne))  # type: ignore[assignment]

    def __iadd__(self, _: object) -> NoReturn:
        """Another name for the array would have to change too."""
        self.look()

    __isub__ = __imul__ = __imod__ = __iand__ = __ior__ = __iadd__

    def _count_nonzero(self) -> object:
        nonzero: Array = self != 0  # type: ignore[assignment]
        return nonzero.sum()

    def mean(self) -> object:
        if _masks(self._steps):
            self.look()
        return self.sum() / len(self)  # type: ignore[operator]

    _sorted = _reduction("sorted")

    def __array_function__(self, function: Operator, _: object, given: tuple[object, ...], options: object) -> object:
        name = _NUMPY_NAMES.get(function.__name__)
        if name is None or len(given) != 1 or given[0] is not self or options:
            self.look()
        return getattr(self, name)()

    def answering(self, function: Operator) -> Operator:
        name = _VIEW_OF.get(function)

        def answer(_: object, *rest: object, **options: object) -> object:
            if name == "len" and not (rest or options):
                return self.size
            if name not in ("sum", "max", "min", "any", "all", "sorted") or rest or options:
                self.look()
            if name == "sorted":
                return list(self._sorted())  # type: ignore[call-overload]
            found = getattr(self, name)()
            return bool(found) if name in ("any", "all") else found

        return answer

    sum, max, min, any, all = map(_reduction, ("sum", "max", "min", "any", "all"))


_NUMPY_NAMES = {
    "sum": "sum", "max": "max", "amax": "max", "min": "min", "amin": "min", "any": "any", "all": "all", "mean": "mean",
    "count_nonzero": "_count_nonzero", "sort": "_sorted",
}  # fmt: skip
