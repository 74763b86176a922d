"""Moments of the length or of a total reward: one solve each, on one factorisation."""

from math import comb, lcm
from typing import Any

from gmpy2 import mpz

from exactgames.analysis.hitting import reaching
from exactgames.analysis.structure import Structure, from_start
from exactgames.chain.data import ChainData, remembered
from exactgames.linalg.rows import Vector
from exactgames.linalg.solver import Accuracy, Solving
from exactgames.numbers.convert import divide, whole_if_possible
from exactgames.numbers.types import Scalar


@remembered
def _found_so_far(data: ChainData, *kind: object) -> list[Vector]:
    """Return the cached list of the moments of one kind, from order 0 up. Callers append to it."""
    return [Vector([1] * len(data.rows))]


def rising_moments(data: ChainData, structure: Structure, k: int, method: Solving) -> Vector:
    """Return, from each state, the mean of C(T + k - 1, k), where T counts turns in transient states.

    With N the fundamental matrix this is N^k applied to ones, so each is solved from the one before.
    """
    known = _found_so_far(data, rising_moments, structure, method)
    while len(known) <= k:
        values, denominator = known[-1]
        right: Any
        if isinstance(method, Accuracy):
            from exactgames.linalg.intervals import Intervals

            right = Intervals.of(values).times(structure.arrays.divisors)
        else:
            right = [row.divisor * value for row, value in zip(data.rows, values)]
        known.append(structure.solver(method).solve(Vector(right, denominator)))
    return known[k]


def length_moment(data: ChainData, k: int, method: Solving) -> Scalar:
    # T^k as a sum of rising binomials, by T * B_j = (j + 1) * B_(j+1) - j * B_j.
    coefficients = [1]
    for _ in range(k):
        coefficients = [j * (a - b) for j, (a, b) in enumerate(zip([0, *coefficients], [*coefficients, 0]))]
    structure = from_start(data)
    return sum(c * rising_moments(data, structure, j, method).dot(data.start) for j, c in enumerate(coefficients))


def reward_moments(
    data: ChainData, structure: Structure, k: int, method: Solving, goals: frozenset[int] | None = None
) -> Vector:
    """Return the k-th moment of the total from each state, by the binomial theorem on (reward + the rest)^k.

    With `goals`, a game that comes to none of those endings counts as 0.
    """
    known = _found_so_far(data, reward_moments, structure, method, goals)
    if goals is not None and len(known) == 1:
        known[0] = reaching(structure, goals, method)
    while len(known) <= k:
        right = (
            _bounded_right_side(data, structure, known) if isinstance(method, Accuracy) else _right_side(data, known)
        )
        known.append(structure.solver(method).solve(right))
    return known[k]


def _right_side(data: ChainData, known: list[Vector]) -> Vector:
    """Return the right side for the next moment, from all those before it."""
    power, denominator = len(known), known[-1].denominator
    right: list[Scalar] = [0] * len(data.rows)
    for lower, (values, its_denominator) in enumerate(known):
        scale = whole_if_possible(divide(comb(power, lower) * denominator, its_denominator))
        for i in data.rewards:
            right[i] += scale * sum(w * r ** (power - lower) * values[j] for j, w, r in data.weighted(i) if r)
    return Vector(right, denominator)


def _bounded_right_side(data: ChainData, structure: Structure, known: list[Vector]) -> Vector:
    """Return the same from bounds, a whole array at a time."""
    from exactgames.linalg.arrays import compact
    from exactgames.linalg.intervals import Rewards

    rewards, power = Rewards(structure.arrays, data.rewards), len(known)
    own = [int(mpz(vector.denominator)) * rewards.denominator ** (power - lower) for lower, vector in enumerate(known)]
    parts = [
        rewards.weighted(power - lower, vector.values).times(compact([comb(power, lower) * lcm(*own) // own[lower]]))
        for lower, vector in enumerate(known)
    ]
    return Vector(sum(parts[1:], parts[0]), lcm(*own))  # type: ignore[arg-type]
