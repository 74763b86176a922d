"""A law with finitely many values, which may be any things: a die, the ending of a chain, and what is made of those."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple, NoReturn

from gmpy2 import mpq

from exactgames.analysis.distribution.law import Law, Outcome, Unlisted, without_caches
from exactgames.analysis.distribution.values import admitted, comparable, equality_key, holds_array, is_numeric, shown
from exactgames.analysis.narrowing import Narrowing
from exactgames.chain.strict_equality import likeness
from exactgames.errors import ArgumentError, UndefinedError, brief
from exactgames.explore.weights import FloatReader
from exactgames.numbers.bounds import Bounds
from exactgames.numbers.convert import is_rational, plain_value, to_public
from exactgames.numbers.reading import is_infinite, is_truth, read_number, read_rational
from exactgames.numbers.types import Number, Scalar


class _Numbers(NamedTuple):
    """The values as rationals, in rising order, with their chances."""

    values: list[mpq]
    chances: list[Scalar]


def _added_up(outcomes: Iterable[Outcome], keys: Iterable[Hashable]) -> dict[Hashable, Outcome]:
    merged: dict[Hashable, Outcome] = {}
    for outcome, key in zip(outcomes, keys):
        known = merged.get(key)
        merged[key] = Outcome(known.value, known.chance + outcome.chance) if known else outcome
    return merged


class ListedLaw:
    """A law that lists its values. `never` is the chance that there is no value, because play does not end.

    Values that are equal without being alike, such as ``True`` and ``1``, stay apart in `outcomes`, since a user's
    function may tell them apart. Questions take them as one.
    """

    lock = nullcontext()  # nothing here changes once it is made
    __getstate__ = without_caches

    def __init__(self, outcomes: Iterable[Outcome], description: str = "value", never: Scalar = 0) -> None:
        possible = [outcome for outcome in outcomes if outcome.chance != 0]
        possible = list(map(Outcome, admitted([value for value, _ in possible]), (chance for _, chance in possible)))
        self.outcomes = list(_added_up(possible, (likeness(value) for value, _ in possible)).values())
        self.description, self.never = description, never
        self.is_symbolic = not all(is_rational(chance) or isinstance(chance, Bounds) for _, chance in self.outcomes)

    @staticmethod
    def of_numbers(chances: Mapping[mpq, Scalar], description: str = "value") -> "ListedLaw":
        """Return the law of some distinct rationals, which need not be merged or read."""
        law, values = ListedLaw((), description), sorted(value for value, chance in chances.items() if chance)
        law.outcomes = [Outcome(plain_value(value), chances[value]) for value in values]
        law.is_symbolic = not all(map(is_rational, chances.values()))
        vars(law)["_as_numbers"] = _Numbers(values, [chance for _, chance in law.outcomes])
        return law

    @cached_property
    def _by_equality(self) -> dict[Hashable, Outcome]:
        return self._keyed(self._holds_arrays)

    @cached_property
    def _holds_arrays(self) -> bool:
        return any(holds_array(value) for value, _ in self.outcomes)

    def _keyed(self, lists_as_tuples: bool) -> dict[Hashable, Outcome]:
        return _added_up(self.outcomes, (equality_key(comparable(v, lists_as_tuples)) for v, _ in self.outcomes))

    @cached_property
    def _as_numbers(self) -> _Numbers | str:
        """The values as numbers, or else a sentence that says why they are not numbers."""
        floats, chances = FloatReader(), dict[mpq, Scalar]()
        for value, chance in self.outcomes:
            if not is_numeric(value):
                return f"{brief(value)} is no number. Turn the values into numbers with map or part."
            try:
                number = floats.number(value)
            except ArgumentError as error:
                return str(error)
            if not isinstance(number, mpq):
                return f"{brief(value)} is no rational number."
            chances[number] = chances.get(number, 0) + chance
        floats.report()
        values = sorted(chances)
        return _Numbers(values, [chances[value] for value in values])

    @property
    def shape(self) -> "ListedLaw":
        """A law with the same values, and perhaps other chances, that is known without solving anything."""
        return self

    @property
    def has_numbers(self) -> bool:
        """Whether every game has a value and all are rational numbers, as the mean and the cdf need."""
        return self.shape.never == 0 and isinstance(self.shape._as_numbers, _Numbers)

    @property
    def numbers(self) -> _Numbers:
        self.require_ordered_infinity()
        if isinstance(self._as_numbers, str):
            raise UndefinedError(f"This needs values that are numbers: {self._as_numbers}")
        return self._as_numbers

    @cached_property
    def _cdfs(self) -> Sequence[mpq]:
        """The cdf before the first value, and then at each value."""
        return list(accumulate(self.numbers.chances, initial=0))

    @cached_property
    def _in_order(self) -> list[Outcome]:
        """The outcomes in rising order if their values can be compared, and else in the order in which they came."""
        are_truths = all(is_truth(value) for value, _ in self.outcomes)
        if isinstance(self._as_numbers, _Numbers) and not are_truths:
            return [Outcome(plain_value(value), chance) for value, chance in zip(*self._as_numbers)]
        floats = FloatReader()
        outcomes = [Outcome(shown(value, floats), chance) for value, chance in self._by_equality.values()]
        floats.report()
        try:
            return sorted(outcomes, key=lambda outcome: comparable(outcome.value))  # type: ignore[arg-type, return-value]
        except (TypeError, ValueError):
            return outcomes

    def is_finite_list(self) -> bool:
        return True

    def example(self) -> object:
        return self.shape.outcomes[0].value if self.shape.outcomes else None

    def items(self) -> Iterator[Outcome]:
        return iter(self._in_order)

    def moment(self, k: int) -> Scalar:
        return sum(chance * value**k for value, chance in zip(*self.numbers))

    def finite(self) -> Scalar:
        return 1 - self.never

    def require_ordered_infinity(self) -> None:
        if self.never != 0:
            raise UndefinedError(
                f"Play may never end, and there is then no {self.description}. "
                "To keep only the games that end, use given(lambda value: True)."
            )

    def pmf(self, value: object) -> Scalar:
        if isinstance(self._as_numbers, str) or not self.outcomes:
            is_loose = self._holds_arrays or holds_array(value)
            keyed = self._by_equality if is_loose == self._holds_arrays else self._keyed(is_loose)
            found = keyed.get(equality_key(comparable(value, is_loose)))
            return found.chance if found else 0
        if is_infinite(value):
            return 0
        values, chances = self._as_numbers
        number = read_rational("t", value)
        place = bisect_left(values, number)
        return chances[place] if values[place : place + 1] == [number] else 0

    def cdf(self, t: mpq) -> Scalar:
        return self._cdfs[bisect_right(self.numbers.values, t)]

    def quantile(self, q: mpq) -> mpq:
        return self.numbers.values[bisect_left(self._cdfs, q, lo=1) - 1]

    def mode(self) -> object:
        if not self.outcomes:
            raise UndefinedError(f"Play cannot end, so there is no {self.description}.")
        return max(self._in_order, key=attrgetter("chance")).value

    def pgf(self, z: object) -> Number:
        import sympy

        point = read_number(sympy.Symbol("z") if z is None else z)
        values, chances = self.numbers
        if any(value.denominator != 1 for value in values):
            raise UndefinedError("A generating function needs values that are whole.")
        if point == 0 and values[0] < 0:
            raise UndefinedError("The generating function has a pole at 0.")
        total = sum(chance * point ** int(value) for value, chance in zip(values, chances))
        return to_public(total, self.is_symbolic or not is_rational(point))

    def pmf_formula(self, t: object) -> NoReturn:
        raise UndefinedError("Only a length or a total has a formula for its pmf. For the values here, use items().")


def listed(law: Law, question: str) -> ListedLaw:
    """Return the law as a list, or refuse in the name of the `question` that must look at every value."""
    if isinstance(law, ListedLaw):
        return law
    if isinstance(law, Narrowing):
        raise UndefinedError(
            f"{question} needs every value, and a game with endlessly many states is known only in part."
        )
    if law.finite() != 1:
        raise UndefinedError(
            f"{question} needs a value in every game, and play may never end. Keep those that do with Chain.given."
        )
    if not law.is_finite_list():
        law.pmf(0)  # which may have a more particular reason
        raise UndefinedError(
            f"{question} must look at every value, and the {law.description} has endlessly many. "
            "Its moments are exact, and so are pmf, cdf and at_least."
        )
    return ListedLaw(law.outcomes() if isinstance(law, Unlisted) else law.items(), law.description)


def is_outcome(value: object, asked: object) -> bool:
    """Return whether a value counts as the one that is asked about, just as it would in any list of outcomes."""
    return bool(ListedLaw([Outcome(value, 1)]).pmf(asked))
