"""Solving x = b + P x in floating point, for a substochastic P of any size. This only steers: nothing relies on it.

The strongly connected components are solved in their order. Small ones are factored, many at a time. The factors of a
large one may fill in, as they do when play mixes quickly, and that is just when iterating converges quickly. So a large
one is iterated until that has cost as much as factoring seems to, and is then factored. Where players take turns, a
component is periodic, and only the states of one phase are iterated.
"""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, identity
from scipy.sparse.csgraph import breadth_first_order, reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, SuperLU, bicgstab, splu, spsolve_triangular

from exactgames.linalg.arrays import Places
from exactgames.linalg.component_arrays import strong_components
from exactgames.linalg.rows import Unsuited

Floats: TypeAlias = NDArray[np.float64]

SMALL_COMPONENT = 100
LONGEST_RUN = 30_000  # states of small components that are factored together
ALWAYS_FACTORED = 500  # states; even dense factors are quick
MOST_KEPT = 100_000  # states whose quick factors are kept; SuperLU reserves far more memory than they need
FIRST_ROUNDS = 60  # of iterating, before the cost of factoring is estimated
MOST_ROUNDS = 20_000
OPERATIONS_PER_ENTRY = 40  # that factoring does in the time that a round spends on one entry
MANY_FOR_PHASES = 10_000  # states, for a period to be looked for
FEW_STRAYS = 4  # states beside one large component, which are iterated with it
LONGEST_PERIOD = 64
SAMPLED_MOVES = 1000
WIDEST_FACTORED = 15_000  # a dense square with this side is as much as memory allows


def factor_in_floats(matrix: csr_matrix, is_ordered: bool = False) -> SuperLU:
    """Return the LU factors. A diagonally dominant matrix needs no pivoting, so the ordering alone decides the fill."""
    # What is in order already stays sparse, and padding it into dense panels would only take memory.
    how = {"permc_spec": "NATURAL", "relax": 1, "panel_size": 1} if is_ordered else {"permc_spec": "MMD_AT_PLUS_A"}
    try:
        return splu(matrix.tocsc(), diag_pivot_thresh=0, options={"SymmetricMode": True}, **how)
    except RuntimeError:
        raise Unsuited from None


def _system(moves: csr_matrix) -> csr_matrix:
    return identity(moves.shape[0], format="csr") - moves


def _renumbered(moves: csr_matrix, rows: Places, places: Places, columns: int) -> csr_matrix:
    """Return these rows of the matrix, with each column moved to its place."""
    part = moves[rows]
    return csr_matrix((part.data, places[part.indices], part.indptr), (len(rows), columns))


class _Factored:
    def __init__(self, moves: csr_matrix, is_ordered: bool = False, is_kept: bool = True) -> None:
        self.factor = partial(factor_in_floats, _system(moves), is_ordered)
        self.factors = self.factor() if is_kept else None

    def solve(self, b: Floats, transposed: bool, tolerance: float) -> Floats:
        return (self.factors or self.factor()).solve(b, "T" if transposed else "N")


class _Triangular:
    """A run of components of one state each, which need no factors."""

    def __init__(self, moves: csr_matrix) -> None:
        self.matrix = _system(moves)

    def solve(self, b: Floats, transposed: bool, tolerance: float) -> Floats:
        return spsolve_triangular(self.matrix.T if transposed else self.matrix, b, not transposed, unit_diagonal=True)


def _depths(moves: csr_matrix) -> Places:
    """Return the fewest moves from state 0 to each, by following the tree of a search in ever longer strides."""
    before = np.maximum(breadth_first_order(moves, 0)[1], 0)
    depths = np.minimum(np.arange(len(before), dtype=before.dtype), 1)
    while before.any():
        depths += depths.take(before)
        before = before.take(before)
    return depths


class _Phases:
    """A strongly connected matrix, split into phases of which each leads only to the next. Most have just one."""

    def __init__(self, moves: csr_matrix) -> None:
        self.members: list[Places | slice] = [slice(None)]
        self.steps = [moves]
        if moves.shape[0] < MANY_FOR_PHASES:
            return
        depths, sample = _depths(moves), np.arange(0, moves.nnz, max(1, moves.nnz // SAMPLED_MOVES))
        sources = np.searchsorted(moves.indptr, sample, "right") - 1
        if (
            not 1
            < (period := int(np.gcd.reduce(depths[sources] + 1 - depths[moves.indices[sample]])))
            <= LONGEST_PERIOD
        ):
            return
        members = [np.flatnonzero(depths == phase) for depths in [depths % period] for phase in range(period)]
        steps = []
        for own, following in pairwise([*members, members[0]]):
            places = np.full(moves.shape[0], len(following), moves.indices.dtype)
            places[following] = np.arange(len(following))
            part = moves[own]
            if (targets := places[part.indices]).max() == len(following):  # the sample has missed this move
                return
            steps.append(csr_matrix((part.data, targets, part.indptr), (len(own), len(following))))
        self.members, self.steps = [*members], steps

    def _round(self, transposed: bool) -> list[tuple[csr_matrix, Places | slice]]:
        """Return the steps by which values go from the first phase round to it, each with the phase that it gives."""
        if transposed:
            return list(zip([step.T for step in self.steps], [*self.members[1:], self.members[0]]))
        return list(zip(self.steps, self.members))[::-1]

    def solve(self, b: Floats, transposed: bool, rounds: int, goal: float) -> Floats:
        """Solve roughly. The first phase is solved for on its own, and the others follow from it."""
        steps, x = self._round(transposed), np.empty(len(b))

        def system(values: Floats) -> Floats:
            onward = values
            for step, _ in steps:
                onward = step @ onward
            return values - onward

        right = b[steps[0][1]]
        for step, members in steps[1:]:
            right = b[members] + step @ right
        operator = LinearOperator((len(right),) * 2, system, dtype=float)
        x[self.members[0]] = values = _correction(operator, right, rounds, goal)
        for step, members in steps[:-1]:
            x[members] = values = b[members] + step @ values
        return x


class _Iterated:
    """A large component, solved by BiCGSTAB (van der Vorst, 1992) restarted from its true residual, or factored."""

    def __init__(self, moves: csr_matrix) -> None:
        self.matrix, self.phases = moves, _Phases(moves)
        self.factored: _Factored | None = None

    @cached_property
    def _width(self) -> int:
        """The estimated side of the dense square that elimination makes: the bandwidth, plus hubs, which go last."""
        links = (self.matrix + self.matrix.T).tocsr()
        is_usual = np.diff(links.indptr) < 10 * np.sqrt(links.shape[0])
        links = links[is_usual][:, is_usual].tocoo()
        if not links.nnz:
            return self.matrix.shape[0]
        places = np.argsort(reverse_cuthill_mckee(links.tocsr(), symmetric_mode=True))
        return int(np.abs(places[links.row] - places[links.col]).max() + (~is_usual).sum())

    def _budgets(self) -> Iterator[int]:
        """Yield the number of rounds before each restart, until they have cost about as much as factoring would."""
        yield FIRST_ROUNDS
        width, size = self._width, self.matrix.shape[0]
        squares = max(1, min(width**2 // size, size // max(width, 1)))  # in three dimensions there are many
        left, rounds = min(MOST_ROUNDS, squares * width**3 // (OPERATIONS_PER_ENTRY * self.matrix.nnz)), FIRST_ROUNDS
        while (left := left - rounds) > 0:
            yield (rounds := min(2 * rounds, left))

    def solve(self, b: Floats, transposed: bool, tolerance: float) -> Floats:
        if not self.factored:
            matrix = self.matrix.T if transposed else self.matrix
            x, residual = np.zeros(len(b)), b
            for rounds in self._budgets():
                x = x + self.phases.solve(residual, transposed, rounds, tolerance * _largest(b))
                residual = b - x + matrix @ x
                if _largest(residual) <= max(tolerance * _largest(b), 2.0**-46 * _largest(x)):
                    return x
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
        return _Iterated(moves)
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
        if len(labels) - FEW_STRAYS <= (sizes := np.bincount(labels)).max() >= MANY_FOR_PHASES:
            self.blocks = [_Iterated(moves)]  # since putting the few others in order would cost more than it saves
            return
        # Within one, the states that were met last go first. Most moves lead to them, so the factors stay sparse.
        self.order = len(labels) - 1 - np.argsort(labels[::-1], kind="stable")
        places = np.empty(len(labels), moves.indices.dtype)
        places[self.order] = np.arange(len(labels))
        moves, labels = _renumbered(moves, self.order, places, len(labels)), labels[self.order]
        self.stages = [slice(*ends) for ends in pairwise(_cuts(sizes))]
        self.blocks, self._earlier = [], []  # the latter are the moves of each stage to those before it
        for part in self.stages:
            block = moves if len(self.stages) == 1 else moves[part, part]
            self.blocks.append(_block(block, 1 + labels[part.stop - 1] - labels[part.start], part.stop <= MOST_KEPT))
            self._earlier.append(moves[part, : part.start])

    def solve(self, b: Floats, transposed: bool = False, tolerance: float = 2.0**-40) -> Floats:
        """Return an approximate x. `tolerance` is the residual that will do, as a share of b."""
        b, x = b[self.order].copy(), np.zeros(len(b))
        stages = list(zip(self.stages, self._earlier, self.blocks))
        for part, earlier, block in reversed(stages) if transposed else stages:
            if transposed:
                x[part] = block.solve(b[part], transposed, tolerance)
                b[: part.start] += earlier.T @ x[part]
            else:
                x[part] = block.solve(b[part] + earlier @ x[: part.start], transposed, tolerance)
        if not np.isfinite(x).all():
            raise Unsuited
        solution = np.empty(len(x))
        solution[self.order] = x
        return solution
