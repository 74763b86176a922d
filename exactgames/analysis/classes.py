"""Communicating classes, and the long run."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd
from typing import Generic

from exactgames.analysis.hitting import chances_of, grouped, settling
from exactgames.analysis.precision import Precision
from exactgames.analysis.structure import everywhere, from_start
from exactgames.chain.data import NO_MOVES, ChainData
from exactgames.chain.moves import S, State, UserFunction
from exactgames.linalg.components import components_from, members_of
from exactgames.linalg.rows import Vector, restrict
from exactgames.linalg.solver import Accuracy, Solvers, Solving
from exactgames.numbers.convert import divide
from exactgames.numbers.types import Number, Scalar


@dataclass(frozen=True)
class CommunicatingClass(Generic[S]):
    """States that all lead to one another. An ending is a closed class of its own.

    `closed` says that play cannot leave the `members`. `period` is the greatest common divisor of the times at which
    play can return, or None if it cannot or time is continuous. `probability` is the chance of ending up in the class.

    >>> eg.Chain.from_matrix([[0, 1], [1, 0]], 0).classes()
    [CommunicatingClass(members=frozenset({0, 1}), closed=True, period=2, probability=Fraction(1, 1))]
    """

    members: frozenset[S]
    closed: bool
    period: int | None
    probability: Number


def _period(data: ChainData, members: Sequence[int]) -> int | None:
    """Return the period of a communicating class, or None if play cannot return to it.

    With breadth-first depths from any member, each move's ``depth[i] + 1 - depth[j]`` is a difference of two return
    times, and these add up along a cycle to its length. So their greatest common divisor is the period.
    """
    if members[0] in data.endings:
        return 1
    inside, depth, queue, period = set(members), {members[0]: 0}, [members[0]], 0
    for i in queue:
        for j in inside.intersection(data.rows[i].targets):
            if j not in depth:
                depth[j] = depth[i] + 1
                queue.append(j)
            period = gcd(period, depth[i] + 1 - depth[j])
    return period or None


def classes(data: ChainData, precision: Precision) -> list[CommunicatingClass]:
    structure = everywhere(data)
    settled = precision.about(data, lambda method: chances_of(data, dict(settling(data, method).items())))
    closed = {*structure.endings, *(members_of(trap)[0] for trap in structure.traps)}
    return [
        CommunicatingClass(
            frozenset(data.states[i] for i in members),
            members[0] in closed,
            _period(data, members) if data.rates is None else None,
            settled[members[0]],
        )
        for members in map(members_of, reversed(structure.components))
    ]


def shares_within(data: ChainData, members: Sequence[int], method: Solving) -> dict[int, Scalar]:
    """Return the stationary law of a closed class, by scaling the visits between two returns to one of its states."""
    if len(members) == 1:
        return {members[0]: 1}
    rows, base = restrict(data.rows, members), 0
    if isinstance(method, Accuracy):
        from exactgames.linalg.enclosure import busiest

        base = busiest(rows)
    leaving, rows[base] = dict(rows[base].moves()), NO_MOVES
    others = [component for component in components_from(rows, leaving) if component != base]
    solver = Solvers(rows, others, data.symbolic)(method)
    flow = solver.solve_transposed(Vector([leaving.get(k, 0) for k in range(len(rows))]))
    flow.values[base] = flow.denominator
    visits = [value * data.rows[i].divisor for i, value in zip(members, flow.values)]
    if data.rates is not None:  # by time, and not by jumps
        visits = [divide(count, data.rates[i]) for i, count in zip(members, visits)]
    cycle = sum(visits)
    return {i: divide(count, cycle) for i, count in zip(members, visits)}


def stationary(data: ChainData, method: Solving, key: UserFunction | None = None) -> dict[State, Number]:
    shares = dict(settling(data, method))
    for members in map(members_of, from_start(data).traps):
        reached = shares[members[0]]
        shares.update((i, reached * share) for i, share in shares_within(data, members, method).items())
    if key is not None:
        return grouped(data, {i: shares.get(i, 0) for i in range(len(data.states))}, key)
    return {state: data.public(shares.get(i, 0)) for i, state in enumerate(data.states)}
