"""The values of a distribution, which may be any things: when two are equal, and how the numbers in them are read.

Wherever it stands in a value, a float is the number that it stands for, and a numpy array is the tuple of its items.
"""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import get_args

from gmpy2 import mpq

from exactgames.chain.leaves import Change, floats_replaced, leaves, replaced, require_no_distribution
from exactgames.chain.strict_equality import likeness, only_plain
from exactgames.errors import UndefinedError, brief
from exactgames.explore.reach import Reach
from exactgames.explore.weights import FloatReader
from exactgames.numbers.as_meant import Hashing, Meant, Trial, meaning, nearest_float
from exactgames.numbers.convert import plain_value
from exactgames.numbers.floats import cancelled
from exactgames.numbers.reading import is_array, is_float, is_number, is_truth


def is_numeric(value: object) -> bool:
    """Return whether the value is a number. True and False count as 1 and 0, so the mean of a test is its chance."""
    return is_number(value) or is_truth(value)


def _items(value: object) -> object:
    """Return an array as nested tuples, and anything else as it is. Narrow floats keep their type, to be read by."""
    if not is_array(value):
        return value
    if value.dtype.names:
        return _as_tuples(value.tolist())
    return tuple(map(_items, value.__array__())) if value.ndim else value[()]


def _as_tuples(value: object) -> object:
    return tuple(map(_as_tuples, value)) if type(value) in (list, tuple) else value  # type: ignore[call-overload]


def _each(value: object, change: Change) -> object:
    """Return the value with `change` applied to each leaf, and with each array as a tuple."""
    return replaced(value, lambda leaf: _each(_items(leaf), change) if is_array(leaf) else change(leaf))


def _nearest(value: object, floats: FloatReader) -> object:
    if (nearest := nearest_float(value)) is not value:
        floats.number(value)  # for its report
    return nearest


def shown(value: object, floats: FloatReader) -> object:
    """Return a value as it is listed: without rounding errors, and with tuples and Python's numbers for numpy's.

    >>> shown(("won", [0.1 + 0.2]), FloatReader())
    ('won', [0.3])
    """

    def one(leaf: object) -> object:
        leaf = _nearest(leaf, floats) if is_float(leaf) else leaf
        is_numpys = type(leaf).__module__ == "numpy" and (is_numeric(leaf) or isinstance(leaf, str))
        return leaf.item() if is_numpys else leaf  # type: ignore[attr-defined]

    return _each(value, one)


def comparable(value: object, lists_as_tuples: bool = False) -> object:
    """Return the value with exact numbers, so that it compares rightly. Beside an array, set `lists_as_tuples`."""

    def one(leaf: object) -> object:
        if is_truth(leaf):
            return bool(leaf)
        return leaf if (number := meaning(leaf)) is None else plain_value(mpq(number.numerator, number.denominator))

    return _as_tuples(_each(value, one)) if lists_as_tuples else _each(value, one)


def holds_array(value: object) -> bool:
    return any(map(is_array, leaves(value)))


def equality_key(value: object) -> Hashable:
    """Return a hashable key that is the same for equal `comparable` values, even lists and dicts."""
    if isinstance(value, Mapping):
        return Mapping, frozenset((key, equality_key(part)) for key, part in value.items())
    try:
        hash(value)
    except TypeError:
        if isinstance(value, tuple):
            return tuple(map(equality_key, value))
        if isinstance(value, list):
            return list, tuple(map(equality_key, value))
        return frozenset(value) if isinstance(value, set) else likeness(value)
    return value


def admitted(values: Sequence[object]) -> Sequence[object]:
    """Return the values of one law. If some hold decimals, a float that their cancellation left is read as a decimal.

    That takes all the values to see: alone, 2**-54 may as well be meant, but beside 0.1 it is ``0.1 + 0.2 - 0.3``.
    """
    if only_plain(values):
        return values
    require_no_distribution(values)
    found: list[object] = []
    floats_replaced(values, lambda leaf: found.append(leaf) or leaf)  # type: ignore[func-returns-value]
    left = {leaf: near for leaf in found if isinstance(leaf, float) and (near := cancelled(leaf)) is not None}
    if not left or not any(number and number.denominator.bit_count() > 1 for number in map(meaning, found)):
        return values
    return [floats_replaced(value, lambda leaf: left.get(leaf, leaf)) for value in values]  # type: ignore[call-overload]


def tells_stand_ins(function: Change, reach: Reach) -> bool:
    """Return whether the function may tell a stand-in from the real value, by its type or its identity."""
    return not reach.names.isdisjoint(("type", "callable")) or function in (type, callable) or reach.sees_identity


class Caller:
    """Calls a user's function on values, so that their numbers meet the function's own as they were meant.

    The function first gets stand-ins for the numbers. If those did nothing that Python would not have done, it gets
    the ordinary numbers, which every library takes. Whole numbers need stand-ins only `among_fractions`.
    """

    def __init__(self, name: str, function: Change, reach: Reach, among_fractions: bool = False) -> None:
        self.name, self.function, self.reach, self.among_fractions = name, function, reach, among_fractions
        self.floats = FloatReader()

    def __call__(self, value: object) -> object:
        is_whole_among_fractions = self.among_fractions and type(value) is int
        if not is_whole_among_fractions and only_plain([value]):
            return self.function(value)
        plain = floats_replaced(value, lambda leaf: _nearest(leaf, self.floats))
        trials: list[tuple[Trial, object, Exception | None]] = []
        for trial in map(Trial, get_args(Hashing)):
            if (offered := self._offered(value, trial, is_whole_among_fractions)) is value:
                return self.function(plain)
            try:
                trials.append((trial, self._result(offered), None))
            except Exception as error:
                trials.append((trial, None, error))
            if not trial.has_hashed:
                break
        trial, result, failure = max(trials, key=lambda tried: tried[0].matches)
        if self.reach.sees_identity and not is_numeric(value):
            plain = value
        if not trial.differs:
            return self._result(plain)
        if failure:
            raise failure
        if tells_stand_ins(self.function, self.reach):
            self._require_same(value, result, plain)
        return result

    def _result(self, value: object) -> object:
        return replaced(self.function(value), lambda leaf: leaf.ordinary() if isinstance(leaf, Meant) else leaf)

    def _offered(self, value: object, trial: Trial, is_whole_among_fractions: bool) -> object:
        def one(leaf: object) -> object:
            if is_array(leaf):
                return floats_replaced(leaf, lambda item: _nearest(item, self.floats))
            is_whole = isinstance(leaf, Integral) and not is_whole_among_fractions
            if is_whole or (number := meaning(leaf)) is None:
                return leaf
            return trial.stand_in(leaf, floats_replaced(leaf, lambda item: _nearest(item, self.floats)), number)

        return one(value) if is_whole_among_fractions else replaced(value, one)

    def _require_same(self, value: object, result: object, plain: object) -> None:
        with suppress(Exception):
            if equality_key(comparable(self._result(plain))) == equality_key(comparable(result)):
                return
        raise UndefinedError(
            f"At the value {brief(value)}, {self.name} depends on how floats are rounded. The number that was meant "
            "cannot stand in for it, since the function may use type or `is`. Write isinstance or == for those."
        )
