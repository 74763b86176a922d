"""What the graph alone decides: where play can go, where it is trapped, and the system to solve."""

import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from exactgames.chain.data import ChainData, remembered
from exactgames.linalg.components import Component, all_members, components_from
from exactgames.linalg.reachability import leading_to
from exactgames.linalg.rows import MANY_ROWS, listed
from exactgames.linalg.solver import Solvers, in_arrays
from exactgames.runtime.garbage import rarely_collected

if TYPE_CHECKING:
    from exactgames.linalg.row_arrays import RowArrays

T = TypeVar("T", bound=Hashable)


class Structure:
    """The strongly connected components that some roots reach, each listed after all that it leads to.

    Each is an ending, a trap (a closed class that is no ending), or transient.
    """

    def __init__(self, data: ChainData, roots: Iterable[int]) -> None:
        self.rows, self.symbolic = data.rows, data.symbolic
        self._arrays = cache(partial(in_arrays, self.rows))
        self.components: Sequence[Component]
        self.transient: Sequence[Component]
        self.endings: list[int]
        self.traps: list[Component]
        if len(self.rows) < MANY_ROWS and (isinstance(self.rows, list | tuple) or "scipy.sparse" not in sys.modules):
            with rarely_collected():
                self._classify(roots)
        else:
            self._classify_many(roots)
        self.solver = Solvers(self.rows, self.transient, self.symbolic, self._arrays)

    def _classify_many(self, roots: Iterable[int]) -> None:
        from exactgames.linalg.component_arrays import classified

        self.components, self.transient, traps, endings = found = classified(self.arrays, roots)
        self.size, self.traps, self.endings = len(found[0].members), traps.listed, endings.members.tolist()

    def _classify(self, roots: Iterable[int]) -> None:
        self.components = components_from(rows := listed(self.rows), roots)
        self.endings, self.traps = [], []
        self.transient = transient = list[Component]()
        self.size = sum(1 if isinstance(component, int) else len(component) for component in self.components)
        for component in self.components:
            if isinstance(component, int):
                targets = rows[component].targets
                if not targets:
                    self.endings.append(component)
                    continue
                closed = targets[0] == component and targets.count(component) == len(targets)
            else:
                inside = set(component)
                closed = all(inside.issuperset(rows[i].targets) for i in reversed(component))
            (self.traps if closed else transient).append(component)

    @property
    def arrays(self) -> "RowArrays":
        return self._arrays()

    def leading_to(self, goals: Iterable[int]) -> set[int]:
        """Return the closed states in `goals`, and the transient states that can reach them."""
        if not (goals := set(goals)):
            return goals
        successors: list[Sequence[int]] = [()] * len(self.rows)
        for i in all_members(self.transient):
            successors[i] = self.rows[i].targets
        return leading_to(successors, goals)

    @cached_property
    def live(self) -> list[int]:
        """The states that are not endings but can still reach one."""
        if not self.traps:
            return sorted(all_members(self.transient))
        return sorted(self.leading_to(self.endings).difference(self.endings))


@remembered
def from_start(data: ChainData) -> Structure:
    known: dict[Hashable, Structure] = getattr(data.rows, "structures", {})
    if (key := (frozenset(data.start), data.symbolic)) not in known:
        known[key] = Structure(data, data.start)
    return known[key]


@remembered
def everywhere(data: ChainData) -> Structure:
    """Return the structure of the whole chain, with any states that the start cannot reach."""
    if from_start(data).size == len(data.states):
        return from_start(data)
    return Structure(data, range(len(data.states)))


def reached_in_order(start: Iterable[T], successors: Callable[[T], Iterable[T]]) -> dict[T, int]:
    """Return a number for everything that `start` reaches, in breadth-first order.

    >>> reached_in_order([6], lambda k: [k // 2, k // 3])
    {6: 0, 3: 1, 2: 2, 1: 3, 0: 4}
    """
    order = list(start)
    place = {item: k for k, item in enumerate(order)}
    for item in order:
        for following in successors(item):
            if following not in place:
                place[following] = len(order)
                order.append(following)
    return place
