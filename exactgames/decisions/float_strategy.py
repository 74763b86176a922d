"""A good first strategy, from policy iteration in floating point. It only saves exact work, and decides nothing."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from gmpy2 import mpfr, mpq
from scipy.sparse import csr_matrix, identity
from scipy.sparse.linalg import splu

from exactgames.decisions.part import Part
from exactgames.linalg.arrays import Places, Wholes
from exactgames.linalg.floats import Floats, FloatSolver
from exactgames.linalg.rows import Unsuited

DISCOUNT = 1 - 2.0**-42  # keeps a stalling strategy solvable
NOTICEABLE = 2.0**-46
ENDLESS = 1e12
MOST_ROUNDS = 200
DENSE_STATES = 150  # up to here, scipy's overhead outweighs sparsity
FACTORED_STATES = 2000  # and up to here, that of splitting them into components
SWEEPS = 30  # after each solve of a large game. They carry an improvement further, and cost much less.


class _Options:
    """The options of all the states in a row, of which state i has the next ``counts[i]``."""

    def __init__(self, counts: Places) -> None:
        self.firsts, self.owners = counts.cumsum() - counts, np.repeat(np.arange(len(counts)), counts)
        is_even = counts.max() * len(counts) <= 2 * len(self.owners)  # and then a table of them is quicker
        self._table = self.firsts + np.minimum(np.arange(counts.max())[:, None], counts - 1) if is_even else None

    def greatest(self, scores: Floats) -> Floats:
        return np.maximum.reduceat(scores, self.firsts) if self._table is None else scores.take(self._table).max(axis=0)

    def first_best(self, scores: Floats) -> Places:
        are_best = np.flatnonzero(scores >= self.greatest(scores)[self.owners])
        return are_best[np.searchsorted(are_best, self.firsts)]


def in_floats(incomes: Sequence[mpq], divisors: Sequence[int]) -> Floats:
    """Return each income over its divisor as a float, all scaled alike so that none overflows."""
    shares = [mpfr(income) / divisor if income else 0 for income, divisor in zip(incomes, divisors)]
    largest = max(map(abs, shares)) or 1
    return np.array([float(share / largest) if share else 0.0 for share in shares])


def float_incomes(incomes: Wholes, divisors: Wholes) -> Floats:
    """Return each income over its divisor as a float. Only long numbers need the scaling of `in_floats`."""
    is_long = object in (incomes.dtype, divisors.dtype)
    return in_floats(incomes.tolist(), divisors.tolist()) if is_long else incomes / divisors


def _values(moves: csr_matrix, income: Floats) -> Floats:
    size = len(income)
    if isinstance(moves, np.ndarray):
        return np.linalg.solve(np.identity(size) - moves, income).astype(float)
    if size <= FACTORED_STATES:
        return splu((identity(size, format="csr") - moves).T).solve(income, "T")
    return FloatSolver(moves).solve(income, tolerance=NOTICEABLE)


def float_policy(moves: csr_matrix, income: Floats, signs: Sequence[int] | np.ndarray, counts: Places) -> Places:
    """Return a good option for each state. State i has the next ``counts[i]`` rows of `moves` and of `income`."""
    size, options, signs = len(counts), _Options(counts), np.asarray(signs, float)
    firsts, owners = options.firsts, options.owners
    aims, moves = signs[owners], DISCOUNT * moves
    if size <= DENSE_STATES and len(owners) <= 10 * DENSE_STATES:
        moves = moves.toarray()
    policy = firsts
    seen: set[int] = set()

    def improved(values: Floats) -> tuple[Places, Floats]:
        worths = income + moves @ values
        best = options.first_best(scores := aims * worths)
        chosen = np.where(scores[best] - scores[policy] > NOTICEABLE * np.abs(scores[best]), best, policy)
        return chosen, worths[chosen]

    with suppress(Unsuited):
        while (digest := hash(policy.tobytes())) not in seen and len(seen) < MOST_ROUNDS:
            seen.add(digest)
            values = _values(moves[policy], income[policy])
            if not np.isfinite(values).all():
                break
            before, (policy, values) = policy, improved(values)
            if size > FACTORED_STATES and (policy != before).any():
                for _ in range(SWEEPS):
                    values = signs * options.greatest(aims * (income + moves @ values))
                policy, _ = improved(values)
    return policy - firsts


def candidate(part: Part) -> list[int]:
    options = [option for offered in part.options for option in offered]
    chances = [w / option.row.divisor for option in options for w in option.row.weights]
    targets = [j for option in options for j in option.row.targets]
    starts = np.cumsum([0, *(len(option.row.targets) for option in options)], dtype=np.intp)
    moves = csr_matrix((chances, targets, starts), (len(options), part.size + 1))[:, : part.size]
    income = in_floats([option.income for option in options], [option.row.divisor for option in options])
    income += ENDLESS * np.array([(option.gain > 0) - (option.gain < 0) for option in options], float)
    return float_policy(moves, income, part.signs, np.array(list(map(len, part.options)), np.int64)).tolist()
