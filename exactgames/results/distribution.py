"""`Distribution`: the questions that users ask of any kind of law."""

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from decimal import Decimal
from fractions import Fraction
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Generic, NoReturn, TypeAlias, TypeVar, cast, overload

from gmpy2 import mpq

from exactgames.analysis.distribution.law import Boundable, Law, Outcome, variance
from exactgames.analysis.distribution.listed import ListedLaw
from exactgames.analysis.distribution.time import TimeLaw
from exactgames.analysis.distribution.total import AveragedTotalLaw
from exactgames.analysis.distribution.values import is_numeric, shown
from exactgames.analysis.narrowing import Narrowing, finished
from exactgames.analysis.precision import Precision, is_long
from exactgames.chain.leaves import require_no_distribution
from exactgames.chain.moves import S_co, Weighted
from exactgames.errors import ArgumentError, ExactGamesError, UndefinedError
from exactgames.explore.weights import FloatReader
from exactgames.linalg.solver import Accuracy, Method, Solving
from exactgames.numbers.bounds import AtLeast, Bounds
from exactgames.numbers.convert import divide, is_rational, plain_value, square_root, to_public, to_sympy
from exactgames.numbers.reading import is_float, is_infinite, is_sympy, read_rational, read_whole
from exactgames.numbers.types import Number, NumberLike, Scalar
from exactgames.results.result import NOT_FINITE, Result, locked

if TYPE_CHECKING:
    from sympy import Expr

    from exactgames.chain.chain import Chain

T = TypeVar("T")

K = TypeVar("K", bound=Hashable)


class NoTruthValue(ExactGamesError, TypeError):
    """A distribution stands where Python needs True or False."""


def _deviation(law: Law) -> Number:
    spread = variance(law)
    return spread if isinstance(spread, float) else square_root(spread)


def _skewness(law: Law) -> Number:
    try:
        spread = variance(law)
    except UndefinedError as error:
        raise type(error)(f"There is no skewness. {error}") from None
    if isinstance(spread, AtLeast):
        raise UndefinedError("The skewness cannot be bounded, because the variance has no upper bound.")
    if isinstance(spread, float) or not spread:
        raise UndefinedError(f"There is no skewness: the variance is {'infinite' if spread else 0}.")
    mean, cubes = (cast(Scalar, law.moment(k)) for k in (1, 3))
    third = cubes - 3 * mean * spread - mean**3
    if isinstance(third, Bounds):
        return third / spread / square_root(spread)
    if is_rational(third) and third > 0:  # as one root, which stays whole however long it is
        return square_root(divide(third**2, spread**3))
    return to_sympy(divide(third, spread**2)) * square_root(spread)


def _argument(t: T) -> T:
    """Return a value that is asked about, with a float read just as the distribution's own values are."""
    require_no_distribution([t])
    floats = FloatReader()
    read = cast(T, shown(t, floats)) if is_float(t) else t
    floats.report()
    return read


def _cdf(law: Law, t: NumberLike) -> Scalar:
    if not is_infinite(t):
        return law.cdf(read_rational("t", t))
    law.require_ordered_infinity()
    return law.finite() if t == math.inf else 0


def _operators(sign: str) -> "tuple[_Arithmetic, _Arithmetic]":
    """Return the methods for an arithmetic operator, with the distribution on its left and on its right."""
    return (lambda self, other: _combined(sign, self, other)), (lambda self, other: _combined(sign, other, self))


def _comparison(sign: str) -> "Callable[[Distribution, object], Distribution[bool]]":
    """Return the method for a comparison or a logical operator."""
    return lambda self, other: _compared(sign, self, other)


class Distribution(Result, Generic[S_co]):
    """The exact distribution of a random value T: a `die`, or a chain's length, total, return time or ending.

    A length is infinite if play never stops. ``a + b``, ``a - b`` and ``a * b`` combine a distribution with a number
    or with an independent one, so ``a + a`` is two rolls and ``2 * a`` one roll doubled. ``n @ a`` is the sum of n
    independent copies, where n may be a distribution too. A distribution never changes, and threads may share it.

    A comparison, such as ``a < b`` or ``a == 7``, gives the distribution of True and False, and ``&``, ``|``, ``^`` and
    ``~`` combine those. So a distribution is itself neither true nor false, and `equals` compares two laws.

    One that was made with ``digits=`` gives its moments and chances as `Bounds`. Its values and quantiles stay exact.

    >>> rolls = eg.games.dice(1).length()  # until a die shows a six
    >>> rolls.mean(), rolls.median()
    (Fraction(6, 1), 4)
    >>> (2 @ eg.die(6) - 7).pmf(0), (rolls @ eg.die(4)).mean()
    (Fraction(1, 6), Fraction(15, 1))
    >>> (eg.die(6) > eg.die(6)).pmf(True)
    Fraction(5, 12)
    """

    _why_unprovable = "There are no proofs about a distribution, so return the chain, and name its statistic in `of`."

    __array_ufunc__ = None  # so that numpy's numbers leave their operators to this class
    __hash__ = object.__hash__

    _parts: "Mapping[object, Distribution]" = MappingProxyType({})  # solved on their own, since the whole was not

    def __init__(
        self, law: Law, chain: "Chain[str] | Callable[[], Chain[str]] | None" = None, digits: int | None = None
    ) -> None:
        """A function in place of the `chain` makes it when it is wanted."""
        self._law, self._chain, self._digits = law, chain, digits

    def _to(self, digits: int | None) -> "Distribution[S_co]":
        if digits == self._digits:
            return self
        made: Distribution[S_co] = Distribution(self._law, self._chain, digits)
        made._parts = self._parts
        return made

    @property
    def _lock(self) -> AbstractContextManager[object]:
        return self._law.lock

    @property
    def _is_partial(self) -> bool:
        return isinstance(self._law, Narrowing)

    def _markov_chain(self) -> NoReturn:
        raise ArgumentError("This is a question for a chain, and the game gives a distribution, as a simulation does.")

    def _shown_chain(self) -> "Chain[str]":
        if self._is_partial:
            raise ArgumentError(NOT_FINITE)
        return self._markov_chain() if self._chain is None else self.chain

    def _main_law(self, method: Method, digits: int | None) -> "Distribution[S_co]":
        return self._to(digits or self._digits)

    def _long_states(self, times: int = 1) -> int:
        return len(self._law.data.rows) if isinstance(self._law, Boundable) and is_long(self._law.data, times) else 0

    def _law_for(self, solving: Solving) -> Law:
        if not isinstance(solving, Accuracy):
            return self._law
        known: dict[Accuracy, Law] = vars(self).setdefault("_bounded", {})
        if solving not in known:
            known[solving] = cast(Boundable, self._law).bounded(solving)
        return known[solving]

    @locked
    def _number(self, question: Callable[[Law], Scalar | Number]) -> Number:
        """Answer a question whose answer is a number, exactly or to the distribution's digits."""
        if isinstance(self._law, Narrowing):
            return self._law.answer(lambda law: self._public(question(law)), self._digits)
        return self._value(lambda law: Precision(digits=self._digits).shown(self._public(question(law))))

    @locked
    def _value(self, question: Callable[[Law], T]) -> T:
        """Answer a question whose answer is exact, such as a quantile, although bounds may be what decides it."""
        if isinstance(self._law, Narrowing):
            return self._law.answer(question, None)
        precision = Precision(digits=self._digits)
        return precision.decide(lambda solving: question(self._law_for(solving)), lambda: self._long_states() > 0)

    def __getstate__(self) -> dict[str, object]:
        fields = {name: value for name, value in vars(self).items() if name != "_bounded"}
        return fields | ({} if self._chain is None else {"_chain": self.chain})

    @property
    def chain(self) -> "Chain[str]":
        """The chain that `exact` found. A move is one draw or a few, and a state is named by its line and variables.

        >>> import random
        >>> eg.exact(lambda: random.randint(1, 6) > 4).chain
        <Chain with 3 states, 2 of them endings>
        """
        if self._chain is None:
            raise AttributeError("Only the distribution that eg.exact gives has a chain, and only if that is finite.")
        return self._chain() if callable(self._chain) else self._chain

    def _public(self, value: Scalar | Number) -> Number:
        return to_public(value, self._law.is_symbolic)

    def mean(self) -> Number:
        """Return the expected value of T.

        >>> eg.games.dice(2).length().mean()
        Fraction(96, 11)
        """
        return self.moment(1)

    def moment(self, k: int) -> Number:
        """Return the raw moment of order k: the mean of T^k.

        >>> eg.games.dice(1).length().moment(2)
        Fraction(66, 1)
        """
        order = read_whole("k", k)
        return self._number(lambda law: law.moment(order))

    def variance(self) -> Number:
        """Return the mean of the squared distance of T from its mean.

        >>> eg.games.dice(1).length().variance()
        Fraction(30, 1)
        """
        return self._number(variance)

    def std(self) -> Number:
        """Return the standard deviation, the square root of the variance, as an exact sympy number.

        >>> eg.games.dice(1).length().std()
        sqrt(30)
        """
        return self._number(_deviation)

    def skewness(self) -> Number:
        """Return the third central moment over the cube of the standard deviation, as an exact sympy number.

        >>> eg.games.dice(1).length().skewness()
        11*sqrt(30)/30
        """
        return self._number(_skewness)

    def never(self) -> Number:
        """Return the chance that T is not finite: for a length, the chance of never ending.

        >>> eg.games.ruin(2, 5).until(lambda purse: purse == 5).length().never()
        Fraction(3, 5)
        """
        return self._number(lambda law: 1 - law.finite())

    def pmf(self, t: object) -> Number:
        """Return the probability mass function, P(T = t). For a sympy symbol, this is `pmf_formula`.

        >>> eg.games.dice(1).length().pmf(2), eg.die({"hit": 3, "miss": 1}).pmf("hit")
        (Fraction(5, 36), Fraction(3, 4))
        """
        if is_sympy(t) and t.is_Symbol:
            return self.pmf_formula(t)
        t = _argument(t)
        return self._number(lambda law: law.pmf(t))

    def pmfs(self, last: int) -> list[Number]:
        """Return the list from ``pmf(0)`` to ``pmf(last)``.

        >>> eg.games.dice(1).length().pmfs(2)
        [Fraction(0, 1), Fraction(1, 6), Fraction(5, 36)]
        """
        return [self.pmf(t) for t in range(read_whole("last", last) + 1)]

    def cdf(self, t: NumberLike) -> Number:
        """Return the cumulative distribution function, P(T ≤ t).

        >>> eg.games.dice(1).length().cdf(2)
        Fraction(11, 36)
        """
        t = _argument(t)
        return self._number(lambda law: _cdf(law, t))

    def sf(self, t: NumberLike) -> Number:
        """Return the survival function, P(T > t), which includes the chance of never ending.

        >>> eg.games.dice(1).length().sf(2)
        Fraction(25, 36)
        """
        t = _argument(t)
        return self._number(lambda law: 1 - _cdf(law, t))

    def at_least(self, t: NumberLike) -> Number:
        """Return P(T ≥ t), which for a length includes the chance of never ending.

        >>> eg.die(20).at_least(15)
        Fraction(3, 10)
        """
        t = _argument(t)
        return self._number(lambda law: (0 if is_infinite(t) else law.pmf(t)) + 1 - _cdf(law, t))

    def items(self) -> Iterator[tuple[S_co, Number]]:
        """Yield each value that can occur with its probability, from the least up, for ever if the values are endless.

        Values that go down for ever come from the greatest down. Play that never ends is left out: see `never`.

        >>> dict(eg.die([1, 1, 2]).items())
        {1: Fraction(2, 3), 2: Fraction(1, 3)}
        """
        precision, is_partial = Precision(digits=self._digits), self._is_partial

        def listing(law: Law) -> Iterator[Outcome]:
            """Return the outcomes. A finite list is worked out at once, so that bounds that are too wide show early."""
            if law is self._law or not isinstance(law, ListedLaw):
                return self._law.items()
            return iter([Outcome(value, precision.shown(chance)) for value, chance in law.items()])

        with self._lock:
            outcomes = self._law.items() if is_partial else self._value(listing)

        def following() -> Outcome | None:
            with self._lock:  # but not while the caller has the value
                return next(outcomes, None)

        show = partial(finished, digits=self._digits) if is_partial else precision.shown
        return ((cast(S_co, value), show(self._public(chance))) for value, chance in iter(following, None))

    def probability(self, predicate: Callable[[S_co], object]) -> Number:
        """Return the chance that the value satisfies `predicate`. There must be finitely many values.

        >>> (2 @ eg.die(6)).probability(lambda total: total in (7, 11))
        Fraction(2, 9)
        """
        from exactgames.analysis.distribution.sources import chance_of

        return self._number(lambda law: chance_of(law, predicate))

    def map(self, function: Callable[[S_co], K]) -> "Distribution[K]":
        """Return the distribution of ``function(T)``. There must be finitely many values.

        >>> eg.die(6).map(lambda face: max(face, 3)).mean()
        Fraction(4, 1)
        """
        from exactgames.analysis.distribution.sources import mapped

        with self._lock:
            return Distribution(mapped(self._law, function), digits=self._digits)

    def given(self, predicate: Callable[[S_co], object]) -> "Distribution[S_co]":
        """Return the distribution given that the value satisfies `predicate`. There must be finitely many values.

        >>> eg.die(6).given(lambda face: face > 1).mean()  # ones are rolled again
        Fraction(4, 1)
        """
        from exactgames.analysis.distribution.sources import conditioned

        with self._lock:
            return Distribution(conditioned(self._law, predicate), digits=self._digits)

    @locked
    def part(self, which: int | str) -> "Distribution":
        """Return the marginal distribution of one field of a tuple, array, dict or dataclass, by its index or its name.

        >>> eg.die([("red", 1), ("red", 4), ("blue", 4)]).part(1).mean()
        Fraction(3, 1)
        """
        from exactgames.analysis.distribution.sources import part_of

        if isinstance(which, int | str) and which in self._parts:
            return self._parts[which]._to(self._digits)
        return Distribution(part_of(self._law, which), digits=self._digits)

    def highest(self, k: int = 1, *, of: int) -> "Distribution":
        """Return the sum of the k highest among `of` independent copies. There must be finitely many values.

        >>> eg.die(6).highest(3, of=4).mean()
        Fraction(15869, 1296)
        """
        return self._kept(k, of, highest=True)

    def lowest(self, k: int = 1, *, of: int) -> "Distribution":
        """Return the sum of the k lowest among `of` independent copies. There must be finitely many values.

        >>> eg.die(20).lowest(1, of=2).at_least(11)
        Fraction(1, 4)
        """
        return self._kept(k, of, highest=False)

    @locked
    def _kept(self, k: int, size: int, highest: bool) -> "Distribution":
        from exactgames.analysis.distribution.arithmetic import kept

        return Distribution(kept(self._law, read_whole("k", k), read_whole("of", size), highest), digits=self._digits)

    __add__, __radd__ = _operators("+")
    __mul__, __rmul__ = _operators("*")
    __matmul__, __rmatmul__ = _operators("@")
    __truediv__, __rtruediv__ = _operators("/")
    __floordiv__, __rfloordiv__ = _operators("//")
    __mod__, __rmod__ = _operators("%")

    def __neg__(self) -> "Distribution":
        return self * -1

    def __sub__(self, other: "Operand") -> "Distribution":
        return self + _combined("*", other, -1) if _is_operand(other) else NotImplemented

    def __rsub__(self, other: "Operand") -> "Distribution":
        return _combined("+", other, -self)

    def __abs__(self) -> "Distribution":
        from exactgames.analysis.distribution.sources import mapped

        with self._lock:
            return Distribution(mapped(self._law, abs, "abs"), digits=self._digits)

    if not TYPE_CHECKING:  # a type checker should still find this missing

        def __pow__(self, *_: object) -> NoReturn:
            raise TypeError("A distribution has no powers. For one roll squared use map, and for two rolls a * a.")

    __eq__, __ne__ = _comparison("=="), _comparison("!=")  # type: ignore[assignment]
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")
    __and__ = __rand__ = _comparison("&")
    __or__ = __ror__ = _comparison("|")
    __xor__ = __rxor__ = _comparison("^")

    def __invert__(self) -> "Distribution[bool]":
        return self ^ True

    def __bool__(self) -> NoReturn:
        raise NoTruthValue(
            "A distribution is neither true nor false, so it cannot stand in if, and, or, not, in, max, sorted or "
            "1 < a < 5. For the chance of a comparison write (a > 3).pmf(True), and for several tests of one roll "
            "a.probability(lambda x: 1 < x < 5). a.equals(b) says whether two laws are the same. For any other game "
            "of several rolls, draw them with random in a function, and give that to eg.exact."
        )

    def equals(self, other: object) -> bool:
        """Return whether every value has the same chance in both. A plain value stands for a sure distribution.

        >>> d6 = eg.die(6)
        >>> (d6 + d6).equals(2 @ d6), (d6 + d6).equals(2 * d6)
        (True, False)
        """
        from exactgames.analysis.distribution.comparisons import are_equal

        with _laws(self, other) as laws:
            return are_equal(*laws)

    def quantile(self, q: NumberLike) -> int | Number:
        """Return the least t with ``cdf(t) >= q``, or ``math.inf`` if there is none.

        Every t has ``cdf(t) >= 0``, so the quantile at 0 is only some number that no value is below.

        >>> eg.games.dice(1).length().quantile("99%")
        26
        """
        level = read_rational("q", q)
        if not 0 <= level <= 1:
            raise ArgumentError(f"q must be between 0 and 1, not {level}.")
        self._require_numbers("quantile")
        return cast("int | Number", plain_value(self._value(lambda law: law.quantile(level))))

    def median(self) -> int | Number:
        """Return the quantile at 1/2.

        >>> eg.games.dice(3).length().median()
        9
        """
        return self.quantile(mpq(1, 2))

    def mode(self) -> S_co:
        """Return the least t with the greatest ``pmf(t)``, or ``math.inf`` if play cannot end. A tail bound proves it.

        >>> eg.games.dice(3).length().mode()
        7
        """
        self._require_numbers("mode")
        return cast(S_co, plain_value(self._value(lambda law: law.mode())))

    @locked
    def pgf(self, z: NumberLike | None = None) -> Number:
        """Return the probability generating function, the sum of ``pmf(t) * z**t``, at a symbol (``z``) or a number.

        >>> eg.games.dice(1).length().pgf()
        -z/(5*z - 6)
        """
        return self._law.pgf(z)

    @locked
    def pmf_formula(self, t: "Expr | None" = None) -> "Expr":
        """Return ``pmf(t)`` as a sympy expression for every whole t ≥ 0, if the chain's eigenvalues are rational.

        >>> eg.games.dice(1).length().pmf_formula().subs("t", 2)
        5/36
        """
        return self._law.pmf_formula(t)

    def _require_numbers(self, what: str) -> None:
        if self._law.is_symbolic:
            raise UndefinedError(f"The {what} depends on the values of the symbols. Give them numbers first.")

    def __repr__(self) -> str:
        return f"<Distribution of the {self._law.description}>"

    def _repr_markdown_(self) -> str:
        from exactgames.results.distribution_table import distribution_markdown

        return distribution_markdown(self)


Operand: TypeAlias = "Distribution | int | float | Fraction | Decimal"
_Arithmetic: TypeAlias = Callable[[Distribution, Operand], Distribution]


def _is_operand(value: object) -> bool:
    return isinstance(value, Distribution) or is_numeric(value)


@contextmanager
def _laws(left: object, right: object) -> Iterator[tuple[Law, Law]]:
    """Give the laws of two distributions or plain values, and hold their locks meanwhile."""
    from exactgames.analysis.distribution.arithmetic import constant

    one, other = (side._law if isinstance(side, Distribution) else constant(side) for side in (left, right))
    # Locks are taken in one order, so that a + b in one thread cannot wait for b + a in another.
    first, second = sorted((one.lock, other.lock), key=id)
    with first, second:
        yield one, other


def _digits_of(*sides: object) -> int | None:
    return max((side._digits for side in sides if isinstance(side, Distribution) and side._digits), default=None)


def _combined(sign: str, left: object, right: object) -> Distribution:
    from exactgames.analysis.distribution import arithmetic

    if not (_is_operand(left) and _is_operand(right)):
        return NotImplemented
    operations: dict[str, Callable[[Law, Law], Law]] = {
        "+": arithmetic.added,
        "*": arithmetic.multiplied,
        "@": arithmetic.repeated,
        "/": partial(arithmetic.divided, operator.truediv),
        "//": partial(arithmetic.divided, operator.floordiv),
        "%": partial(arithmetic.divided, operator.mod),
    }
    with _laws(left, right) as laws:
        if any(isinstance(law, Narrowing) for law in laws):
            raise UndefinedError(
                "Arithmetic needs every value, and a game with endlessly many states is known only in part."
            )
        if any(isinstance(law, TimeLaw | AveragedTotalLaw) for law in laws):
            raise UndefinedError(
                "Arithmetic needs a whole distribution, and a continuous time or an averaged reward has none."
            )
        return Distribution(operations[sign](*laws), digits=_digits_of(left, right))


def _compared(sign: str, left: Distribution, right: object) -> Distribution[bool]:
    from exactgames.analysis.distribution.comparisons import compared

    with _laws(left, _argument(right) if is_float(right) else right) as laws:
        return Distribution(compared(sign, *laws), digits=_digits_of(left, right))


@overload
def die(faces: int) -> Distribution[int]: ...


@overload
def die(faces: Weighted[K] | Iterable[K]) -> Distribution[K]: ...


def die(faces: object) -> Distribution:
    """Return the distribution of one roll of a die, given its number of sides, its faces, or a dict of their weights.

    Faces may be any things. The weights need not add up to 1.

    >>> eg.die(6).mean(), eg.die([1, 1, 2]).pmf(1), eg.die({"hit": 3, "miss": 1}).mode()
    (Fraction(7, 2), Fraction(2, 3), 'hit')
    """
    from exactgames.analysis.distribution.sources import die_law

    if isinstance(faces, Distribution) and not faces._law.is_finite_list():
        raise ArgumentError("A die has finitely many faces. This distribution can be used as it is.")
    return Distribution(die_law(faces))
