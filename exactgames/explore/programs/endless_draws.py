"""Draws with endlessly many values: Poisson's law and the negative binomial.

Each likely value gets a weight that is a little below its chance. What is left over is never shared out among them.
Those games count as unexplored, so every answer is given as bounds.

Either law is Poisson's with a fixed mean or one from a gamma law. So its m-th moment is at most ``(m * scale)**m``,
where the *scale* is its mean plus its variance over its mean.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import count

from flint import arb
from gmpy2 import mpq

from exactgames.numbers.algebraic import to_flint
from exactgames.numbers.rounding import ball_precision, ends_of_ball

LEFT_OVER = -1  # in place of a value


def _lower_weights(first: Callable[[], arb], ratio: Callable[[int], mpq], bits: int) -> dict[int, int]:
    """Return weights out of ``2**bits``. `ratio` gives each chance over the one before, and in the end is below 1."""
    weights: dict[int, int] = {}
    with ball_precision(2 * bits + 64):
        chance = first() * 2**bits
        for value in count():
            if (weight := int(ends_of_ball(chance)[0] // 1)) > 0:
                weights[value] = weight
            elif ratio(value + 1) < 1:
                break
            chance *= to_flint(ratio(value + 1))
    return weights | {LEFT_OVER: left} if (left := 2**bits - sum(weights.values())) else weights


@lru_cache(maxsize=256)
def poisson(mean: mpq, bits: int) -> dict[int, int]:
    """
    >>> poisson(mpq(1), 6)
    {0: 23, 1: 23, 2: 11, 3: 3, -1: 4}
    """
    return _lower_weights(lambda: arb(to_flint(-mean)).exp(), lambda value: mean / value, bits)


@lru_cache(maxsize=256)
def negative_binomial(successes: mpq, chance: mpq, bits: int) -> dict[int, int]:
    """Return the weights of the number of failures."""
    return _lower_weights(
        lambda: arb(to_flint(chance)) ** to_flint(successes), lambda k: (1 - chance) * (k - 1 + successes) / k, bits
    )
