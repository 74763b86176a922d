"""Sums, products and pools of independent random numbers.

Terms with finitely many values are combined value by value. Any other goes to `in_series`.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from math import comb
from operator import add, mul, truediv
from typing import TypeAlias

from gmpy2 import mpq, mpz, unpack

from exactgames.analysis.distribution import in_series
from exactgames.analysis.distribution.law import Law, Outcome
from exactgames.analysis.distribution.listed import ListedLaw, listed
from exactgames.errors import ArgumentError, UndefinedError
from exactgames.numbers.convert import common_measure, is_rational, over_one_denominator, sums_by_key
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import enforce

Chances: TypeAlias = dict[mpq, Scalar]

PAIR_WORK = 1500  # to multiply two short chances, and add that to a third
FEW_PAIRS = 2000  # are quicker than importing FLINT
WORD_BITS = 64
GRID_SHARE = 20  # places on a grid for each face, up to which the empty ones cost less than a dict
SYMBOLIC_BITS = 100 * WORD_BITS  # a rational function counts as a fraction this long


def constant(value: object) -> ListedLaw:
    return ListedLaw([Outcome(value, mpq(1))])


def _can_list(*laws: Law) -> bool:
    """Return whether all the laws have finitely many values. Refuse one that has no value in some games."""
    for law in laws:
        if law.finite() != 1:
            listed(law, "Arithmetic").require_ordered_infinity()
    return all(law.is_finite_list() for law in laws)


def _chances(law: Law, question: str = "Arithmetic") -> Chances:
    return dict(zip(*listed(law, question).numbers))


def _bits(chances: Iterable[Scalar]) -> int:
    return max(chance.denominator.bit_length() if is_rational(chance) else SYMBOLIC_BITS for chance in chances)


def _words(chances: Iterable[Scalar]) -> int:
    return _bits(chances) // WORD_BITS


def _enforce_work(pairs: int, words: int) -> None:
    enforce("work", pairs * (PAIR_WORK + words * words), "This distribution takes too much work to list")


def enforce_pairs(pairs: int, chances: Iterable[Scalar]) -> None:
    _enforce_work(pairs, _words([1, *chances]))


def _pairwise(operation: Callable[[mpq, mpq], mpq], first: Chances, second: Chances) -> Chances:
    enforce_pairs(len(first) * len(second), [*first.values(), *second.values()])
    return sums_by_key((operation(x, y), p * q) for x, p in first.items() for y, q in second.items())


def _sum(first: Chances, second: Chances) -> Chances:
    """Return the law of a sum. If the values fill an even grid well, it is a product of polynomials, done by FLINT."""
    pairs, lows = len(first) * len(second), (min(first), min(second))
    if pairs < FEW_PAIRS or not all(map(is_rational, [*first.values(), *second.values()])):
        return _pairwise(add, first, second)
    unit = common_measure(value - low for term, low in zip((first, second), lows) for value in term) or 1
    places = int((max(first) + max(second) - sum(lows)) / unit) + 1
    if places > pairs:
        return _pairwise(add, first, second)
    from flint import fmpz_poly

    _enforce_work(places, _words(first.values()) + _words(second.values()))
    product, denominator = fmpz_poly([1]), 1
    for term, low in zip((first, second), lows):
        weights, total = over_one_denominator(list(term.values()))
        by_place = {int((value - low) / unit): int(weight) for value, weight in zip(term, weights)}
        product *= fmpz_poly([by_place.get(place, 0) for place in range(max(by_place) + 1)])
        denominator *= total
    coefficients = enumerate(map(int, product.coeffs()))
    return {sum(lows) + place * unit: mpq(weight, denominator) for place, weight in coefficients if weight}


def _copies(count: int, each: Chances) -> Chances:
    """Return the law of the sum of `count` independent copies, by repeated doubling."""
    if count <= 1:
        return each if count else {mpq(0): mpq(1)}
    half = _copies(count // 2, each)
    doubled = _sum(half, half)
    return _sum(doubled, each) if count % 2 else doubled


def added(first: Law, second: Law) -> Law:
    if not _can_list(first, second):
        return in_series.added(first, second)
    return ListedLaw.of_numbers(_sum(_chances(first), _chances(second)))


def multiplied(first: Law, second: Law) -> Law:
    if _can_list(first, second):
        return ListedLaw.of_numbers(_pairwise(mul, _chances(first), _chances(second)))
    endless, factor = (second, first) if first.is_finite_list() else (first, second)
    if not factor.is_finite_list():
        raise UndefinedError(
            "In a product, one factor must have finitely many values. "
            "Each moment of this one is the product of the factors' own."
        )
    return in_series.multiplied(endless, listed(factor, "Arithmetic"))


def divided(operation: Callable[[mpq, mpq], mpq], first: Law, second: Law) -> Law:
    """Return the law of a /, // or %. A true quotient is a product, so `first` may then have endlessly many values."""
    divisors = _chances(second, "A divisor")
    if 0 in divisors:
        cure = " To leave that value out, use given(lambda value: value != 0)." if len(divisors) > 1 else ""
        raise UndefinedError(f"A distribution cannot be divided by 0.{cure}")
    if operation is truediv:
        return multiplied(first, ListedLaw.of_numbers({1 / value: chance for value, chance in divisors.items()}))
    return ListedLaw.of_numbers(_pairwise(lambda x, y: mpq(operation(x, y)), _chances(first, "// or %"), divisors))


def repeated(count: Law, each: Law) -> Law:
    """Return the law of the sum of `count` independent copies of `each`."""
    if not _can_list(count):
        _can_list(each)
        return in_series.repeated(count, each)
    counts = _chances(count)
    if odd := [n for n in counts if n < 0 or n.denominator != 1]:
        raise ArgumentError(f"The count before @ must be a whole number that is never negative, not {odd[0]}.")
    if not _can_list(each):
        return in_series.repeated(listed(count, "Arithmetic"), each)
    one, so_far, done, work = _chances(each), _copies(0, {}), 0, 0
    if len(one) > 1:  # each copy brings at least so many more values, and makes their chances longer
        _enforce_work(int(sum(counts)) * (len(one) - 1), _bits(one.values()) * int(max(counts)) // WORD_BITS)
    result: Chances = {}
    for n, chance in counts.items():
        so_far, done = _sum(so_far, _copies(int(n) - done, one)), int(n)
        _enforce_work(work := work + len(so_far), _words(so_far.values()))
        for value, p in so_far.items():
            result[value] = result.get(value, 0) + chance * p
    return ListedLaw.of_numbers(result)


def kept(law: Law, keep: int, size: int, highest: bool) -> ListedLaw:
    """Return the law of the sum of the `keep` highest or lowest of `size` independent copies."""
    chances = _chances(law, "highest" if highest else "lowest")
    if keep > size:
        raise ArgumentError(f"{keep} cannot be kept of {size}.")
    if keep in (0, size):
        return ListedLaw.of_numbers(_copies(keep, chances))
    faces = sorted(chances, reverse=highest)
    weights: list[Scalar] = [chances[face] for face in faces]
    if not all(map(is_rational, weights)):
        return ListedLaw.of_numbers(_dealt(_Sums({mpq(0): 1}), faces, weights, keep, size, _words(weights) * size))
    weights[:], total = over_one_denominator(weights)  # whole weights need no gcd at each step
    _enforce_work(len(faces), size * (total.bit_length() - 1) // WORD_BITS)  # before even one power is made
    every, low = total**size, min(faces)
    if keep == 1:  # the weight of all coming no sooner than a face, less that of all coming later
        _enforce_work(len(faces), every.bit_length() // WORD_BITS)
        powers = [weight**size for weight in accumulate(reversed(weights), initial=0)]
        steps = zip(reversed(faces), pairwise(powers))
        return ListedLaw.of_numbers({face: mpq(more - less, every) for face, (less, more) in steps})
    unit, words = common_measure(face - low for face in faces) or mpq(1), every.bit_length() // WORD_BITS + 1
    if (max(faces) - low) / unit > GRID_SHARE * len(faces):
        sums = _dealt(_Sums({mpq(0): 1}), faces, weights, keep, size, words)
        return ListedLaw.of_numbers({value: mpq(weight, every) for value, weight in sums.items()})
    # On a grid, all the weights stand side by side in one long integer, which GMP adds and scales at once.
    width = words * WORD_BITS
    packed = _dealt(mpz(1), [int((face - low) / unit) * width for face in faces], weights, keep, size, words)
    places = enumerate(unpack(packed, width))
    return ListedLaw.of_numbers({keep * low + place * unit: mpq(weight, every) for place, weight in places if weight})


class _Sums(Chances):
    """Weights by value, with the +, * and << of a long integer in which the weights would stand side by side."""

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(self | {value: self.get(value, 0) + weight for value, weight in other.items()})

    def __mul__(self, factor: Scalar) -> "_Sums":
        return _Sums({value: weight * factor for value, weight in self.items()} if factor else {})

    def __lshift__(self, amount: mpq) -> "_Sums":
        return _Sums({value + amount: weight for value, weight in self.items()})


def _dealt(one: mpz, faces: Sequence[mpq], weights: Sequence[Scalar], keep: int, size: int, words: int) -> mpz:
    """Return the weight of each sum of the first `keep` of `size` copies, when the faces are dealt in this order.

    All that matters of the copies that have a face is how many they are and their sum. Once `keep` have one, the others
    need only come no sooner, which one power of a weight covers. `one` is the empty sum, as an integer or as `_Sums`.
    """
    result = one * 0
    sums = [one, *[result] * (keep - 1)]  # by the number of copies that have a face
    no_better, work = sum(weights), 0
    for face, weight in zip(faces, weights):
        if isinstance(one, _Sums):
            _enforce_work(work := work + keep * sum(map(len, sums)), words)
        else:
            work += keep * words * sum(part.bit_length() for part in sums) // WORD_BITS
            _enforce_work(work // PAIR_WORK + keep * keep * len(faces), 0)
        worse = no_better - weight
        for dealt in reversed(range(keep)):  # so that no copy is dealt this face twice
            if earlier := sums[dealt]:
                left, wanted = size - dealt, keep - dealt
                ways = [comb(left, count) * weight**count for count in range(wanted)]
                enough = no_better**left - sum(way * worse ** (left - count) for count, way in enumerate(ways))
                result += earlier * enough << wanted * face
                for count in range(1, wanted):
                    sums[dealt + count] += earlier * ways[count] << count * face
        no_better = worse
    return result
