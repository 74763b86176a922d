"""The strongly connected components of a large chain, found by scipy."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack
from scipy.sparse.csgraph import breadth_first_order, connected_components

from exactgames.linalg.arrays import Places, starts_of
from exactgames.linalg.components import Component
from exactgames.linalg.deferred import Deferred
from exactgames.linalg.row_arrays import RowArrays


def graph_of(starts: Places, targets: Places) -> csr_matrix:
    """Return the graph with these edges, for scipy's searches. Their weights take no memory."""
    graph = csr_matrix((np.ones(len(targets), bool), targets, starts), (len(starts) - 1,) * 2)
    graph.data = np.broadcast_to(1.0, len(targets))
    return graph


def is_reached(graph: csr_matrix, is_root: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return which vertices some path leads to from the roots."""
    size, roots = len(is_root), np.flatnonzero(is_root)
    if len(roots) != 1:  # one more vertex, which leads to them all
        graph = vstack([graph, csr_matrix(is_root.astype(float))], format="csr")
        graph.resize(size + 1, size + 1)
    found = np.zeros(size + 1, bool)
    found[breadth_first_order(graph, roots[0] if len(roots) == 1 else size, return_predecessors=False)] = True
    return found[:size]


class ComponentArrays(Deferred[Component]):
    """The components of the states that are `inside`. Each has a higher label than all that it leads to."""

    def __init__(self, labels: Places, inside: NDArray[np.bool_]) -> None:
        self.labels, self.members = labels, np.flatnonzero(inside)

    def __len__(self) -> int:
        return len(self.listed)

    def items(self) -> list[Component]:
        labels = self.labels[self.members]
        members, sizes = self.members[np.argsort(labels, kind="stable")].tolist(), np.bincount(labels)
        starts = starts_of(sizes[sizes > 0]).tolist()
        return [members[first] if end == first + 1 else members[first:end] for first, end in pairwise(starts)]

    def item(self, place: int) -> Component:
        return self.listed[place]


def classified(rows: RowArrays, roots: Iterable[int]) -> tuple[ComponentArrays, ...]:
    """Return the components that the roots reach, those of them that are transient, the traps, and the endings."""
    size, counts = len(rows), np.diff(rows.starts)
    graph = graph_of(rows.starts, rows.targets)
    reached = np.zeros(size, bool)
    reached[list(roots)] = True
    reached = np.ones(size, bool) if rows.is_all_reached and reached[0] else is_reached(graph, reached)
    count, labels = strong_components(graph)
    own = np.repeat(labels, counts)
    is_open = np.zeros(count, bool)
    is_open[own[labels[rows.targets] != own]] = True
    moves_on = is_open[labels]
    parts = reached, reached & moves_on, reached & ~moves_on & (counts > 0), reached & (counts == 0)
    return tuple(ComponentArrays(labels, inside) for inside in parts)


def strong_components(graph: csr_matrix) -> tuple[int, Places]:
    """Return the number of components, and each vertex's. scipy numbers each after all that it leads to."""
    graph = csr_matrix((np.ones(graph.nnz, bool), graph.indices.copy(), graph.indptr.copy()), graph.shape)
    graph.sum_duplicates()  # with which scipy's search never ends
    return connected_components(graph_of(graph.indptr, graph.indices), connection="strong")
