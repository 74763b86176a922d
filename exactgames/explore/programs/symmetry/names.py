"""Values that are only tested for equality, or used as keys and indices."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn, Self

from exactgames.explore.tracing.opaque import Opaque, look_at
from exactgames.explore.tracing.tracers import plain

FEWEST_NAMES = 3
MOST_FIXED = 8


def is_atom(value: object) -> bool:
    """Return whether this is a number, a text or None, which compares by the usual rules."""
    kind = type(value)
    return kind in (int, str, bool, float, type(None)) or (kind.__module__ == "numpy" and kind.__hash__ is not None)


class Sort:
    """Some values that may be permuted among themselves, but for those that the code singles out, or `fixed`.

    Sorts whose names meet are joined, and `root` then stands for them all. `learn` begins the search again.
    """

    def __init__(self, number: int, values: Iterable[object], learn: Callable[[], NoReturn]) -> None:
        self.number, self.values, self.learn = number, frozenset(values), learn
        self.fixed: set[object] = set()
        self.root: Sort = self
        self._members = [self]
        self._is_given_up = len(self.values) < FEWEST_NAMES
        self.is_useful = False  # its names have met one another
        self.shift: Callable[[int], NoReturn] | None = None  # makes its draw give names only once this is added

    @property
    def is_hoped(self) -> bool:
        return not self.root._is_given_up

    def drop(self) -> None:
        self.root._is_given_up = True

    def give_up(self) -> NoReturn:
        self.drop()
        self.learn()

    def join(self, other: "Sort") -> None:
        """Note that names of the two sorts have met."""
        mine, theirs = self.root, other.root
        mine.is_useful = True
        if mine is not theirs:
            mine._is_given_up |= theirs._is_given_up or mine.values != theirs.values
            mine.fixed |= theirs.fixed
            mine._members += theirs._members
            for member in theirs._members:
                member.root = mine
            self.learn()

    def meet(self, value: object) -> None:
        """Note that a name has met a plain value."""
        root = self.root
        if not is_atom(value):
            look_at(value)
            self.give_up()
        if value in root.values and value not in root.fixed:
            root.fixed.add(value)
            root._is_given_up |= len(root.fixed) > min(MOST_FIXED, len(root.values) - 2)
            self.learn()


class Name(Opaque):
    """A value of a sort, which the program may test for equality and use as a key or an index."""

    __slots__ = ("_sort", "_value")

    __array_ufunc__ = None

    def __init__(self, sort: Sort, value: Any) -> None:
        self._sort, self._value = sort, value

    def look(self) -> NoReturn:
        self._sort.give_up()

    def _rival(self, other: object) -> object:
        if type(other) is Name:
            self._sort.join(other._sort)
            return other._value
        self._sort.meet(other := plain(other))
        return other

    def __eq__(self, other: object) -> Any:
        return self._value == self._rival(other)

    def __ne__(self, other: object) -> Any:
        return self._value != self._rival(other)

    def __add__(self, amount: object) -> NoReturn:
        sort = self._sort
        if sort.shift and type(amount) is int and sort.root._members == [sort]:
            sort.shift(amount)
        self.look()

    def __sub__(self, amount: object) -> NoReturn:
        self.__add__(-amount if type(amount) is int else None)

    def __hash__(self) -> int:
        self.look()

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __copy__ = __deepcopy__


class Unshifted(Opaque):
    """A draw that becomes a name once an amount is added to it, as in ``table[random.randint(1, n) - 1]``."""

    __slots__ = ("_amount", "_name")

    def __init__(self, name: Name, amount: int) -> None:
        self._name, self._amount = name, amount

    def look(self) -> NoReturn:
        self._name.look()

    def parts(self) -> list[object]:
        return [self._name, str(self._amount)]

    def __add__(self, amount: object) -> Name:
        return self._name if type(amount) is int and amount == self._amount else self.look()

    def __sub__(self, amount: object) -> Name:
        return self + (-amount if type(amount) is int else None)


def real(value: Any) -> Any:
    if type(value) is Unshifted:
        return value._name._value - value._amount
    return value._value if type(value) is Name else value
