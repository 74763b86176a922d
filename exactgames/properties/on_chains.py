"""The value of a property on a chain, in discrete or in continuous time."""

import math
from dataclasses import replace

from gmpy2 import mpq

from exactgames.analysis.classes import shares_within
from exactgames.analysis.distribution.moments import reward_moments
from exactgames.analysis.hitting import ending_at, reaching
from exactgames.analysis.structure import Structure
from exactgames.chain.data import ChainData
from exactgames.linalg.components import all_members, members_of
from exactgames.linalg.reachability import MANY_STATES
from exactgames.linalg.rows import Vector
from exactgames.linalg.solver import Method, in_arrays
from exactgames.numbers.convert import divide
from exactgames.numbers.types import Scalar
from exactgames.properties.query import Query, within_steps


def _ended_early(data: ChainData, goal: frozenset[int], stopped: frozenset[int]) -> ChainData:
    """Return the chain that also ends wherever it cannot lead to the goal, as most states of a large model may not."""
    import numpy as np

    from exactgames.linalg.component_arrays import graph_of, is_reached
    from exactgames.properties.process import mask

    rows = in_arrays(data.rows)
    places = np.where(mask(len(rows), stopped), -1, np.arange(len(rows)))
    moving = rows.picked(places)
    places[~is_reached(graph_of(moving.starts, moving.targets).T, mask(len(rows), goal))] = -1
    return replace(data, rows=rows.picked(places), endings=frozenset(np.flatnonzero(places < 0).tolist()))


def _chances(data: ChainData, query: Query, method: Method) -> Vector:
    goal = query.goal or frozenset()

    def unbounded() -> Vector:
        roots = range(len(data.states)) if query.first else query.starts
        stopped = goal | query.barred
        ended = _ended_early(data, goal, stopped) if len(data.rows) > MANY_STATES else ending_at(data, stopped)
        return reaching(Structure(ended, roots), goal, method)

    if query.last is None and not query.first:
        return unbounded()
    return within_steps([[row] for row in data.rows], query, unbounded)


def _until_the_goal(data: ChainData, query: Query, method: Method) -> dict[int, Scalar | float]:
    """Return the expected reward until the goal from each start, which is infinite if the goal may be missed."""
    stopped = ending_at(data, query.goal or frozenset())
    structure = Structure(stopped, query.starts)
    missing = structure.leading_to(all_members(structure.traps))
    if missing.issuperset(query.starts):
        return dict.fromkeys(query.starts, math.inf)
    means = reward_moments(stopped, structure, 1, method)
    return {i: math.inf if i in missing else means.at(i) for i in query.starts}


def _long_run(data: ChainData, query: Query, method: Method) -> dict[int, Scalar | float]:
    """Return the long-run share or reward from each start.

    A closed class has one value, the mean under its stationary law. Any other state has the mean of the values of the
    classes that it may come to (Baier and Katoen, 2008).
    """

    def rate(i: int) -> Scalar:
        if query.is_share:
            return int(i in (query.goal or ()))
        each_jump = divide(sum(weight * reward for _, weight, reward in data.weighted(i)), data.rows[i].divisor)
        return each_jump * data.rates[i] if data.rates else each_jump

    structure, closed = Structure(data, query.starts), dict[int, Scalar]()
    for members in map(members_of, structure.traps):
        value = sum(share * rate(i) for i, share in shares_within(data, members, method).items())
        if len(structure.traps) == 1:
            return dict.fromkeys(query.starts, value)
        closed |= dict.fromkeys(members, value)
    right = [sum(weight * closed[j] for j, weight in row.moves() if j in closed) for row in data.rows]
    means = structure.solver(method).solve(Vector(right))
    return {i: closed[i] if i in closed else means.at(i) for i in query.starts}


def on_chain(data: ChainData, query: Query, reward: str | None, method: Method) -> dict[int, Scalar | float]:
    """Return the value of the query from each of its starts. The chain must have no endings."""
    if reward is not None:
        table, zero = data.named_rewards[reward], mpq(0)
        paid = {i: tuple([table.get((i, j), zero) for j in data.rows[i].targets]) for i in {i for i, _ in table}}
        data = replace(data, rewards=paid)
    if query.is_share or query.goal is None:
        return _long_run(data, query, method)
    if reward is not None:
        return _until_the_goal(data, query, method)
    chances = _chances(data, query, method)
    return {i: chances.at(i) for i in query.starts}
