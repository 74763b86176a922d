"""Solving x = b + P x in floating point, for a substochastic P of any size. This only steers: nothing relies on it.

The strongly connected components are solved in their order. Small ones are factored, many at a time. The factors of a
large one may fill in, as they do when play mixes quickly, and that is just when iterating converges quickly. So a large
one is iterated until that has cost as much as factoring seems to, and is then factored. Each round is a sweep against
the way that play mostly goes: back through the players' turns, or from the farthest states to the start.
"""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix, csr_matrix, identity
from scipy.sparse._sparsetools import csr_matvec
from scipy.sparse.csgraph import breadth_first_order, reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, SuperLU, bicgstab, splu

from exactgames.linalg.arrays import Places
from exactgames.linalg.component_arrays import strong_components
from exactgames.linalg.rows import Unsuited

Floats: TypeAlias = NDArray[np.float64]

SMALL_COMPONENT = 250  # states; a stage of its own would cost more than its factors
LONGEST_RUN = 30_000  # states of small components that are factored together
ALWAYS_FACTORED = 500  # states; even dense factors are quick
MOST_KEPT = 100_000  # states whose quick factors are kept; SuperLU reserves far more memory than they need
FIRST_ROUNDS = 60  # of iterating, before the cost of factoring is estimated
QUICK_GAIN = 2.0**-10  # in one restart, after which that estimate is not worth its time and memory
MOST_ROUNDS = 20_000
OPERATIONS_PER_ENTRY = 40  # that factoring does in the time that a round spends on one entry
MANY_IN_ONE = 10_000  # states of a component, for a few strays to be iterated with it
FEW_STRAYS = 4
LEAST_DRIFT = 0.15  # moves away from the root, for each move
SAMPLED_MOVES = 1000
WIDEST_FACTORED = 15_000  # a dense square with this side is as much as memory allows


def factor_in_floats(matrix: csr_matrix, is_ordered: bool = False) -> SuperLU:
    """Return the LU factors. A diagonally dominant matrix needs no pivoting, so the ordering alone decides the fill."""
    # Padding sparse factors into SuperLU's wide panels takes memory and time. What is in order stays the sparsest.
    order, width = ("NATURAL", 1) if is_ordered else ("MMD_AT_PLUS_A", 2)
    try:
        return splu(matrix.tocsc(), order, 0, relax=width, panel_size=width, options={"SymmetricMode": True})
    except RuntimeError:
        raise Unsuited from None


def _system(moves: csr_matrix) -> csr_matrix:
    return identity(moves.shape[0], format="csr") - moves


def _renumbered(moves: csr_matrix, order: Places) -> csr_matrix:
    """Return the matrix with its states in this order."""
    places, moves = np.empty(len(order), moves.indices.dtype), moves[order]
    places[order] = np.arange(len(order))
    return csr_matrix((moves.data, places[moves.indices], moves.indptr), moves.shape)


class _Factored:
    def __init__(self, moves: csr_matrix, is_ordered: bool = False, is_kept: bool = True) -> None:
        self.factor = partial(factor_in_floats, _system(moves), is_ordered)
        self.factors = self.factor() if is_kept else None

    def solve(self, b: Floats, transposed: bool, tolerance: float) -> Floats:
        return (self.factors or self.factor()).solve(b, "T" if transposed else "N")


def _sweep(moves: csr_matrix, values: Floats) -> None:
    """Add ``moves @ values`` to the first values in place, so that each row reads what the rows before it have left.

    This is the loop behind scipy's ``@``. Its public triangular solver copies the matrix, and takes five times as long.
    """
    csr_matvec(moves.shape[0], len(values), moves.indptr, moves.indices, moves.data, values, values[: moves.shape[0]])


class _Triangular:
    """A run of components of one state each, which need no factors. Each state moves only to earlier ones."""

    def __init__(self, moves: csr_matrix) -> None:
        self._moves = moves

    @cached_property
    def _backwards(self) -> csr_matrix:
        """The moves with the last state first, transposed."""
        moves, last = self._moves, self._moves.shape[0] - 1
        parts = moves.data[::-1], last - moves.indices[::-1], moves.nnz - moves.indptr[::-1]
        return csc_matrix(parts, moves.shape).tocsr()

    def solve(self, b: Floats, transposed: bool, tolerance: float) -> Floats:
        x = (b[::-1] if transposed else b).copy()
        _sweep(self._backwards if transposed else self._moves, x)
        return x[::-1] if transposed else x


def _depths(moves: csr_matrix, root: int) -> Places:
    """Return the fewest moves from the root to each state, by following the tree of a search in ever longer strides."""
    before = breadth_first_order(moves, root)[1]
    before[before < 0] = root
    depths = (np.arange(len(before)) != root).astype(before.dtype)
    while (before != root).any():
        depths += depths.take(before)
        before = before.take(before)
    return depths


def _phases(moves: csr_matrix, root: int) -> Places:
    """Return a phase for each state, such that most moves lead to the next phase."""
    depths, sample = _depths(moves, root), np.arange(0, moves.nnz, max(1, moves.nnz // SAMPLED_MOVES))
    setbacks = depths[np.searchsorted(moves.indptr, sample, "right") - 1] + 1 - depths[moves.indices[sample]]
    # With a period, only one phase has to be iterated. That is best unless play drifts away from the root.
    period, drifts = int(np.gcd.reduce(setbacks)), (1 - setbacks - LEAST_DRIFT) @ moves.data[sample] >= 0
    return depths % period if period > 1 and not drifts else depths


class _Sweeps:
    """Gauss-Seidel sweeps that take the phases from the last to the first."""

    def __init__(self, moves: csr_matrix, phases: Places) -> None:
        size = len(phases)
        self._order = np.argsort(phases.astype(np.min_scalar_type(phases.max())), kind="stable")[::-1]
        self._moves = _renumbered(moves, self._order)
        targets = self._moves.indices
        is_later = targets >= np.repeat(np.arange(size, dtype=targets.dtype), np.diff(self._moves.indptr))
        # A sweep reads the old values of only the last so many states, which are the unknowns that have to be iterated.
        self._count = size - int(targets.min(initial=size - 1, where=is_later))
        np.add(targets, self._count, out=targets, where=is_later)  # since those are kept after the new values

    def solve(self, b: Floats, rounds: int, goal: float) -> Floats:
        """Solve roughly, for the values that a sweep leaves as they are."""
        b, size, count = b[self._order], len(b), self._count
        x = np.empty(size + count)

        def swept(old: Floats | float, right_side: Floats | float) -> Floats:
            x[:size], x[size:] = right_side, old
            _sweep(self._moves, x)
            return x[size - count : size]

        operator = LinearOperator((count, count), lambda old: old - swept(old, 0), dtype=float)
        swept(_correction(operator, swept(0, b).copy(), rounds, goal), b)
        solution = np.empty(size)
        solution[self._order] = x[:size]
        return solution


class _Iterated:
    """A large component, solved by BiCGSTAB (van der Vorst, 1992) restarted from its true residual, or factored."""

    def __init__(self, moves: csr_matrix, root: int) -> None:
        """`root` is the state that was met first."""
        self.matrix, self._phases = moves, _phases(moves, root)
        self._sweeps: dict[bool, _Sweeps] = {}  # by whether they are for the transpose
        self.factored: _Factored | None = None

    @cached_property
    def _width(self) -> int:
        """The estimated side of the dense square that elimination makes: the bandwidth, plus hubs, which go last."""
        links = self.matrix.astype(bool)
        links = (links + links.T).tocsr()
        is_usual = np.diff(links.indptr) < 10 * np.sqrt(links.shape[0])
        links = links[is_usual][:, is_usual].tocoo()
        if not links.nnz:
            return self.matrix.shape[0]
        places = np.argsort(reverse_cuthill_mckee(links.tocsr(), symmetric_mode=True))
        return int(np.abs(places[links.row] - places[links.col]).max() + (~is_usual).sum())

    def _budgets(self) -> Iterator[int]:
        """Yield the rounds for each restart after a slow one, until they have cost about as much as factoring would."""
        width, size = self._width, self.matrix.shape[0]
        squares = max(1, min(width**2 // size, size // max(width, 1)))  # in three dimensions there are many
        left, rounds = min(MOST_ROUNDS, squares * width**3 // (OPERATIONS_PER_ENTRY * self.matrix.nnz)), FIRST_ROUNDS
        while (left := left - rounds) > 0:
            yield (rounds := min(2 * rounds, left))

    def solve(self, b: Floats, transposed: bool, tolerance: float) -> Floats:
        if not self.factored:
            matrix = self.matrix.T if transposed else self.matrix
            if transposed not in self._sweeps:
                phases = self._phases.max() - self._phases if transposed else self._phases
                self._sweeps[transposed] = _Sweeps(matrix.tocsr(), phases)
            x, residual, rounds, budgets = np.zeros(len(b)), b, FIRST_ROUNDS, self._budgets()
            while rounds:
                x = x + self._sweeps[transposed].solve(residual, rounds, tolerance * _largest(b))
                before, residual = _largest(residual), b - x + matrix @ x
                if (left := _largest(residual)) <= max(tolerance * _largest(b), 2.0**-46 * _largest(x)):
                    return x
                rounds = rounds if left < QUICK_GAIN * before else next(budgets, 0)
            if self._width > WIDEST_FACTORED:
                raise Unsuited
            self.factored = _Factored(self.matrix)
        return self.factored.solve(b, transposed, tolerance)


def _largest(values: Floats) -> float:
    return float(max(values.max(), -values.min()))


def _correction(matrix: LinearOperator, residual: Floats, rounds: int, goal: float) -> Floats:
    """Solve roughly for the residual. If BiCGSTAB breaks down, as on a long cycle, use sweeps, which never do harm."""
    if not (scale := _largest(residual)):
        return residual
    # The method needs a first residual that touches every state.
    first = 2.0**-10 * np.random.default_rng(0).random(len(residual))
    length = goal / scale * len(residual) ** 0.25  # it measures the Euclidean length, and not the largest entry
    with np.errstate(all="ignore"):
        x = scale * bicgstab(matrix, residual / scale, x0=first, rtol=0, atol=length, maxiter=rounds)[0]
        if _largest(residual - matrix @ x) < scale:
            return x
    x = np.zeros(len(residual))
    for _ in range(2 * rounds):
        x += residual - matrix @ x
    return x


def _cuts(sizes: NDArray[np.int64]) -> list[int]:
    """Return where each stage begins and the last ends. A stage is one large component, or a run of small ones."""
    ends = sizes.cumsum()
    if ends[-1] == len(sizes):
        return [0, len(sizes)]
    is_large = sizes > SMALL_COMPONENT
    runs = ends[np.flatnonzero(np.diff(ends // LONGEST_RUN))]
    return np.unique(np.concatenate([[0], ends[is_large], (ends - sizes)[is_large], runs, ends[-1:]])).tolist()


def _block(moves: csr_matrix, components: int, is_kept: bool) -> _Factored | _Triangular | _Iterated:
    if components == 1 and moves.shape[0] > ALWAYS_FACTORED:
        return _Iterated(moves, root=moves.shape[0] - 1)
    if components == moves.shape[0] > LONGEST_RUN // 2 and not moves.diagonal().any():
        return _Triangular(moves)
    # In the order of their components, fill stays inside the components' columns.
    return _Factored(moves, is_ordered=components > 1, is_kept=is_kept)


class FloatSolver:
    """A solver of x = b + `moves` @ x. There must be no closed class; if floats cannot tell, it raises `Unsuited`."""

    def __init__(self, moves: csr_matrix, labels: Places | None = None) -> None:
        """`labels` are the states' components, if they are known."""
        labels = strong_components(moves)[1] if labels is None else (np.bincount(labels) > 0).cumsum()[labels] - 1
        self.order: Places | slice = slice(None)
        self.stages, self._earlier = [slice(0, len(labels))], [csr_matrix((len(labels), 0))]
        self.blocks: list[_Factored | _Triangular | _Iterated]
        if len(labels) - FEW_STRAYS <= (sizes := np.bincount(labels)).max() >= MANY_IN_ONE:
            self.blocks = [_Iterated(moves, root=0)]  # putting the few others in order would cost more than it saves
            return
        # Within one, the states that were met last go first. Most moves lead to them, so the factors stay sparse.
        self.order = len(labels) - 1 - np.argsort(labels[::-1], kind="stable")
        moves, labels = _renumbered(moves, self.order), labels[self.order]
        self.stages = [slice(*ends) for ends in pairwise(_cuts(sizes))]
        # The moves of each stage to those before it. Those within it may stay, since its own unknowns are then 0.
        self.blocks, self._earlier = [], []
        for part in self.stages:
            starts = moves.indptr[part.start : part.stop + 1]
            entries = slice(starts[0], starts[-1])
            rows = csr_matrix(
                (moves.data[entries], moves.indices[entries], starts - starts[0]), (len(starts) - 1, part.stop)
            )
            block = rows[:, part] if part.start else rows
            self.blocks.append(_block(block, 1 + labels[part.stop - 1] - labels[part.start], part.stop <= MOST_KEPT))
            self._earlier.append(rows if part.start else csr_matrix((part.stop, 0)))

    def solve(self, b: Floats, transposed: bool = False, tolerance: float = 2.0**-40) -> Floats:
        """Return an approximate x. `tolerance` is the residual that will do, as a share of b."""
        b, x = b[self.order].copy(), np.zeros(len(b))
        stages = list(zip(self.stages, self._earlier, self.blocks))
        for part, earlier, block in reversed(stages) if transposed else stages:
            if transposed:
                x[part] = block.solve(b[part], transposed, tolerance)
                b[: earlier.shape[1]] += earlier.T @ x[part]
            else:
                x[part] = block.solve(b[part] + earlier @ x[: earlier.shape[1]], transposed, tolerance)
        if not np.isfinite(x).all():
            raise Unsuited
        solution = np.empty(len(x))
        solution[self.order] = x
        return solution
