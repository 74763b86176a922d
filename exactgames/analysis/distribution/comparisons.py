"""Comparisons of independent random values, each as the law of True and False. And whether two laws are the same."""

import math
import operator
from collections.abc import Callable
from itertools import product

from gmpy2 import mpq

from exactgames.analysis.distribution.arithmetic import enforce_pairs
from exactgames.analysis.distribution.endings import EndingLaw
from exactgames.analysis.distribution.law import Law, Outcome, SumOverMoves, Unlisted
from exactgames.analysis.distribution.listed import ListedLaw
from exactgames.analysis.distribution.partial import PartialLaw
from exactgames.analysis.distribution.values import comparable, equality_key, holds_array, is_numeric
from exactgames.analysis.narrowing import Narrowing
from exactgames.errors import UndefinedError, brief
from exactgames.explore.tracing.ranges import Range
from exactgames.explore.weights import adds_up_to_one
from exactgames.numbers.bounds import Bounds
from exactgames.numbers.reading import is_infinite, is_sympy, is_truth, read_rational
from exactgames.numbers.types import Scalar

DESCRIPTION = "truth value"
KNOWN_IN_PART = "a game with endlessly many states is known only in part"


RELATIONS: dict[str, Callable[..., object]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}  # with the sides swapped; the other signs stay
LOGICAL = "&", "|", "^"


def _require_truth(value: object) -> None:
    if not is_truth(value):
        raise UndefinedError(
            f"&, |, ^ and ~ need True and False, and one value is {brief(value)}. Put each comparison in brackets, "
            "as in (a > 3) & (b > 3)."
        )


def _holds(sign: str, one: object, other: object) -> bool:
    """Return whether ``one sign other`` holds, for two values that `comparable` has made."""
    for value in one, other:
        if sign in LOGICAL:
            _require_truth(value)
        if is_sympy(value) and value.free_symbols:
            raise UndefinedError(f"A comparison with {value} depends on the values of the symbols. Give them numbers.")
    try:
        return bool(RELATIONS[sign](one, other))
    except UndefinedError:  # bounds that are too wide
        raise
    except (TypeError, ValueError):
        raise UndefinedError(
            f"{brief(one)} {sign} {brief(other)} is neither true nor false. First choose what to compare, with map "
            "or part."
        ) from None


def _can_list(law: Law) -> bool:
    return not isinstance(law, Narrowing) and law.is_finite_list()


def _outcomes(law: Law) -> list[Outcome]:
    """Return the values of a law with their chances. Where play never ends, a length or a total is infinite."""
    if isinstance(law, ListedLaw):
        return law.outcomes
    if isinstance(law, Unlisted):
        return list(law.outcomes())
    return [*law.items(), *([Outcome(math.inf, never)] if (never := law.pmf(math.inf)) != 0 else [])]


def _has_numbers(law: Law) -> bool:
    """Return whether the law's values are numbers, so that its `pmf` and `cdf` can decide a comparison."""
    return law.has_numbers if isinstance(law, ListedLaw) else isinstance(law, SumOverMoves | Narrowing)


def _by_cdf(sign: str, law: Law, value: object) -> Scalar:
    """Return the chance that ``T sign value``, where T has the law and is a number or infinite."""
    if not is_numeric(value) and not isinstance(value, Bounds):
        return int(_holds(sign, 0, value))
    equal: Scalar
    at_most: Scalar
    if is_infinite(value):
        law.require_ordered_infinity()
        equal, at_most = (law.pmf(value), 1) if value == math.inf else (0, 0)
    else:  # a float that is left stands for no simple number, and so for itself
        t = mpq(value) if isinstance(value, float) and value == value else read_rational("The other side", value)
        equal, at_most = law.pmf(t), 0 if sign in ("==", "!=") else law.cdf(t)
    chance = {"==": equal, "<=": at_most, "<": at_most - equal}
    return chance[sign] if sign in chance else 1 - chance[{"!=": "==", ">": "<=", ">=": "<"}[sign]]


def _chance(sign: str, law: Law, outcomes: list[Outcome], is_loose: bool) -> Scalar:
    """Return the chance that ``T sign U``, where T has the law, and U the outcomes, with `comparable` values."""
    if isinstance(law, Narrowing):
        found = law.answer(lambda view: sum(p * _by_cdf(sign, view, value) for value, p in outcomes), None)
        if isinstance(found, Bounds):
            raise UndefinedError(f"This has no exact chance, since {KNOWN_IN_PART}. pmf and cdf give its bounds.")
        return found
    are_rational = all(type(value) is int or hasattr(value, "limit_denominator") for value, _ in outcomes)
    if _has_numbers(law) and (are_rational or not _can_list(law)):
        return sum(chance * _by_cdf(sign, law, value) for value, chance in outcomes)
    if _can_list(law):
        own = [Outcome(comparable(value, is_loose), chance) for value, chance in _outcomes(law)]
        enforce_pairs(len(own) * len(outcomes), (chance for _, chance in [*own, *outcomes]))
        return sum(p * q for (x, p), (y, q) in product(own, outcomes) if _holds(sign, x, y))
    if total := getattr(law, "as_total", None):
        return law.finite() * _chance(sign, total, outcomes, is_loose)
    if sign not in ("==", "!="):
        raise UndefinedError(f"{sign} needs values that are numbers, if they are endlessly many. Choose with part.")
    return sum(p * (law.pmf(value) if sign == "==" else law.finite() - law.pmf(value)) for value, p in outcomes)


def compared(sign: str, first: Law, second: Law) -> Law:
    """Return the law of ``first sign second``. One side may have endlessly many values."""
    if not _can_list(second) and _can_list(first):
        return compared(MIRRORED.get(sign, sign), second, first)
    if not _can_list(second):
        if not isinstance(second, Narrowing):
            second.pmf(0)  # which may have a more particular reason
        raise UndefinedError(
            f"One side of {sign} must have finitely many values. Of two with endlessly many, the chance of each value "
            "is exact, and so are the moments of the difference. To ask whether two laws are the same, use equals."
        )
    outcomes = _outcomes(second)
    has_value = 1 if isinstance(second, SumOverMoves) else second.finite()
    if isinstance(first, PartialLaw):
        if has_value != 1:
            second.require_ordered_infinity()
        return first.derived(compared(sign, first.seen, second), Range(0, 1))
    if sign in LOGICAL:
        examples = [first.example(), *(value for value, _ in outcomes)]
        for value in examples if outcomes and first.example() is not None else ():
            _require_truth(value)
    own = [value for value, _ in first.shape.outcomes] if isinstance(first, ListedLaw) else [first.example()]
    is_loose = any(map(holds_array, [*own, *(value for value, _ in outcomes)]))
    outcomes = [Outcome(comparable(value, is_loose), chance) for value, chance in outcomes]
    if isinstance(first, EndingLaw) and len(outcomes) == 1 and has_value == 1:  # so that nothing is solved yet
        other = outcomes[0].value
        truths = {end: _holds(sign, comparable(value, is_loose), other) for end, value in first.values.items()}
        return first.with_values(truths, DESCRIPTION)
    both = has_value * (1 if isinstance(first, SumOverMoves | Narrowing) else first.finite())
    chance = _chance(sign, first, outcomes, is_loose)
    return ListedLaw([Outcome(False, both - chance), Outcome(True, chance)], DESCRIPTION, never=1 - both)


def _is_same(one: Scalar, other: Scalar) -> bool:
    return adds_up_to_one(one - other + 1)


def are_equal(first: Law, second: Law) -> bool:
    """Return whether every value has the same chance under both laws."""
    if first is second:
        return True
    if isinstance(first, Narrowing) or isinstance(second, Narrowing):
        raise UndefinedError(f"equals needs every value, and {KNOWN_IN_PART}.")
    if first.is_finite_list() and second.is_finite_list():
        ours, theirs = ({equality_key(comparable(v)): p for v, p in law.items()} for law in (first, second))
        return ours.keys() == theirs.keys() and all(_is_same(ours[key], theirs[key]) for key in ours)
    if first.is_finite_list() or second.is_finite_list():
        (second if first.is_finite_list() else first).pmf(0)  # which refuses if its values are not known
        return False
    if not _is_same(first.finite(), second.finite()):
        return False
    if first.finite() == 1 and not all(_is_same(first.moment(k), second.moment(k)) for k in (1, 2, 3)):
        return False
    import sympy

    z = sympy.Symbol("_z")
    return bool(sympy.cancel(first.pgf(z) - second.pgf(z)) == 0)
