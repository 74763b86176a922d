"""Strongly connected components, without recursion."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any, TypeAlias

from exactgames.linalg.rows import Row

Component: TypeAlias = int | list[int]  # most components are one unknown, and need no list


def members_of(component: Component) -> Sequence[int]:
    return (component,) if isinstance(component, int) else component


def all_members(components: Iterable[Component]) -> Iterator[int]:
    runs: Iterable[tuple[type, Any]] = groupby(components, type)  # so that no loop in Python goes over the members
    return chain.from_iterable(run if kind is int else chain.from_iterable(run) for kind, run in runs)


def components_from(rows: Sequence[Row], roots: Iterable[int], reaches_few: bool = False) -> list[Component]:
    """Return the strongly connected components that `roots` reach, each after all that it leads to (Tarjan, 1972)."""
    finished = len(rows) + 1
    # 0 if unseen, else the lowest place on the stack that is reached
    low: dict[int, int] | list[int] = defaultdict(int) if reaches_few else [0] * len(rows)
    found: list[Component] = []
    stack: list[int] = []
    for root in roots:
        if low[root]:
            continue
        stack.append(root)
        low[root] = 1
        path: list[tuple[int, int, Iterator[int]]] = []  # the states that wait for the one at hand
        i, place, targets, lowest = root, 1, iter(rows[root].targets), 1
        while True:
            for j in targets:
                if not (reach := low[j]):
                    low[i] = lowest
                    path.append((i, place, targets))
                    stack.append(j)
                    i, targets = j, iter(rows[j].targets)
                    low[j] = place = lowest = len(stack)
                    break
                if reach < lowest:
                    lowest = reach
            else:
                if lowest < place:
                    low[i] = lowest
                elif place == len(stack):
                    low[stack.pop()] = finished
                    found.append(i)
                else:
                    members = sorted(stack[place - 1 :])
                    del stack[place - 1 :]
                    for j in members:
                        low[j] = finished
                    found.append(members)
                if not path:
                    break
                i, place, targets = path.pop()
                if low[i] < lowest:
                    lowest = low[i]
    return found
