"""The values of a decision process, from a strategy that floats propose and exact arithmetic checks.

Let v be the exact values of a strategy that surely ends play, and let no option do better against v. Then by induction
no strategy that surely ends play does better, and since no reward is negative, no strategy at all earns more.
"""

import numpy as np

from exactgames.analysis.structure import Structure
from exactgames.chain.data import ChainData
from exactgames.decisions.float_strategy import float_incomes, float_policy
from exactgames.linalg.arrays import product, starts_of, wholes
from exactgames.linalg.rows import Unsuited, Vector
from exactgames.linalg.solver import Method
from exactgames.properties.process import Process

MOST_ROUNDS = 4  # of exact improvement, after which floats are of little use


def checked_values(process: Process, aim: int, method: Method) -> Vector:
    """Return the best value of each state. The last is the only ending. Raise `Unsuited` if floats do not find it."""
    size, owners, weights, divisors = len(process.counts) - 1, process.owners, process.weights, process.rows.divisors
    firsts, incomes = starts_of(process.counts)[:size], process.incomes
    inner = weights.only(weights.targets < size)
    inner.shape = len(owners), size
    income = float_incomes(incomes, divisors)
    taken = firsts + float_policy(inner.over(divisors), income, np.full(size, aim), process.counts[:size])
    for _ in range(MOST_ROUNDS):
        rows = process.rows.picked(np.append(taken, -1))
        structure = Structure(ChainData(range(size + 1), rows, frozenset([size]), {}), range(size))
        if structure.traps:
            break
        values, denominator = structure.solver(method).solve(Vector([*incomes[taken].tolist(), 0]))
        x = wholes(values)
        gains = (incomes.astype(object) * denominator + weights @ x - product(divisors, x[owners])) * aim
        if not len(better := (gains > 0).nonzero()[0]):
            return Vector(values, denominator * process.denominator)
        taken[owners[better]] = better
    raise Unsuited
