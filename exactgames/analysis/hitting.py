"""Where play goes: outcomes, visits and the chance of reaching a set of states.

With Q the moves among transient states, the expected visits from the start are start . (I - Q)^-1 (Kemeny and Snell,
1960), one transposed solve. The chance of ending up somewhere is then the visits to each state times its chance of
moving there, so that one solve gives every ending. Hitting probabilities from all states solve h = Q h + r, for the
chance r of one move.
"""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from exactgames.analysis.structure import Structure, everywhere, from_start
from exactgames.chain.data import NO_MOVES, ChainData, Predicate, remembered, stuck
from exactgames.chain.moves import State, UserFunction
from exactgames.chain.state_names import state_text
from exactgames.chain.strict_equality import twin_advice
from exactgames.errors import ArgumentError, RulesError, brief
from exactgames.linalg.components import all_members, members_of
from exactgames.linalg.rows import Vector, listed
from exactgames.linalg.solver import Accuracy, Solving
from exactgames.numbers.convert import divide, over_one_denominator, sums_by_key
from exactgames.numbers.types import Number, Scalar
from exactgames.runtime.usercode import call, require_function, truth


class Chances(dict[Hashable, Number]):
    """A dict of chances, in which a missing key has the chance 0."""

    def __init__(self, chances: Mapping[Hashable, Number] | None = None, zero: Number = 0) -> None:
        super().__init__(chances or {})
        self.zero = zero

    def __missing__(self, key: Hashable) -> Number:
        return self.zero


def chances_of(data: ChainData, values: dict[Hashable, Scalar]) -> Chances:
    return Chances({key: data.public(value) for key, value in values.items()}, zero=data.public(0))


def key_of(key: UserFunction, state: State) -> Hashable:
    result = call("key", key, state)
    if result is NotImplemented:
        truth(result, "key", state)
    try:
        hash(result)
    except TypeError:
        raise ArgumentError(
            f"The key of state {brief(state)} is {brief(result)}. Use a tuple or a frozenset."
        ) from None
    return result


def ending_at(data: ChainData, endings: frozenset[int]) -> ChainData:
    """Return the chain with the same moves and other endings. A former ending has nowhere to go, and so is stuck."""
    if endings == data.endings:
        return data
    rows = list(data.rows)
    for i in data.endings:
        rows[i] = stuck(i)
    for i in endings:
        rows[i] = NO_MOVES
    rewards = {i: values for i, values in data.rewards.items() if i not in endings}
    return replace(data, rows=rows, endings=endings, rewards=rewards)


@remembered
def _flow(data: ChainData, method: Solving) -> Vector:
    """Return each transient state's expected visits, divided by its row's divisor. This takes one transposed solve."""
    start: list[Scalar] = [0] * len(data.rows)
    chances, denominator = (data.start.values(), 1) if data.symbolic else over_one_denominator([*data.start.values()])
    for i, chance in zip(data.start, chances):
        start[i] = chance
    return from_start(data).solver(method).solve_transposed(Vector(start, denominator))


def _arriving(structure: Structure, flow: Vector, closed: list[int], method: Solving) -> dict[int, Scalar]:
    """Return the flow into each of the closed states."""
    if isinstance(method, Accuracy):
        from exactgames.linalg.intervals import flow_into

        return dict(zip(closed, flow_into(structure.arrays, flow.values, closed)))
    arriving: dict[int, Scalar] = dict.fromkeys(closed, 0)
    misses_all, rows = arriving.keys().isdisjoint, listed(structure.rows)
    for i in all_members(structure.transient):
        if not misses_all(rows[i].targets):
            for j, weight in rows[i].moves():
                if j in arriving:
                    arriving[j] += weight * flow.values[i]
    return arriving


@remembered
def settling(data: ChainData, method: Solving) -> dict[int, Scalar]:
    """Return the chance of ending up in each ending and trap that the start reaches, keyed by its first member."""
    structure = from_start(data)
    closed = [*sorted(structure.endings), *structure.traps]
    if len(closed) == 1:
        return {members_of(closed[0])[0]: 1}
    if len(closed) == 2 and not structure.traps and not isinstance(method, Accuracy):
        # The chances of one ending often have far fewer digits than the visits, as in a fair game.
        first, second = sorted(structure.endings)
        chances = reaching(structure, {first}, method)
        chance = divide(sum(weight * chances.values[i] for i, weight in data.start.items()), chances.denominator)
        return {first: chance, second: 1 - chance}
    flow = _flow(data, method)
    arriving = _arriving(structure, flow, list(all_members(closed)), method)
    return {
        members[0]: sum(data.start.get(j, 0) for j in members)
        + divide(sum(map(arriving.__getitem__, members)), flow.denominator)
        for members in map(members_of, closed)
    }


def _require_one_name(data: ChainData) -> None:
    """Refuse endings that are equal but unlike, as one key would claim the chance of both. 1 and 1.0 are harmless."""
    from exactgames.analysis.distribution.values import comparable

    for twin in data.twins:
        i = data.index.get(twin)
        if i in data.endings and state_text(comparable(twin)) != state_text(comparable(data.states[i])):
            advice = twin_advice(data.states[i], twin, "both are endings, whose chances cannot be told apart")
            raise RulesError(f"{advice} If they are meant as one, ask for outcomes(lambda ending: ending).")


def grouped(data: ChainData, chances: Mapping[int, Scalar], key: UserFunction) -> Chances:
    """Return the chances of some states, added up for each value of `key`."""
    require_function("key", key, "lambda state: state[0]")
    data.require_one_answer("key", partial(key_of, key), chances)
    return chances_of(data, sums_by_key((key_of(key, data.states[i]), chance) for i, chance in chances.items()))


def outcomes(data: ChainData, key: UserFunction | None, method: Solving) -> Chances:
    chances = {i: chance for i, chance in settling(data, method).items() if i in data.endings}
    if key is not None:
        return grouped(data, chances, key)
    _require_one_name(data)
    return chances_of(data, {data.states[i]: chance for i, chance in chances.items()})


def visits(data: ChainData, method: Solving) -> dict[State, Number]:
    flow, settled = _flow(data, method), settling(data, method)
    counts: list[Scalar | float] = [
        divide(value * row.divisor, flow.denominator) for value, row in zip(flow.values, data.rows)
    ]
    for i in from_start(data).endings:
        counts[i] = settled[i]
    for i in all_members(from_start(data).traps):
        counts[i] = math.inf
    return dict(zip(data.states, map(data.public, counts)))


def reaching(structure: Structure, goals: Collection[int], method: Solving) -> Vector:
    """Return, from each state, the chance of reaching one of the endings `goals`."""
    if not structure.traps and all(i in goals for i in structure.endings):
        return Vector([1] * len(structure.rows))
    one_move: Any
    if isinstance(method, Accuracy):
        from exactgames.linalg.intervals import weight_into

        one_move = weight_into(structure.arrays, list(goals))
    else:
        misses, rows = frozenset(goals).isdisjoint, structure.rows
        one_move = [0 if misses(row.targets) else sum(w for j, w in row.moves() if j in goals) for row in rows]
    chances = structure.solver(method).solve(Vector(one_move))
    for i in goals:
        chances.values[i] = chances.denominator
    return chances


@remembered
def ending_chances(data: ChainData, method: Solving) -> Vector:
    return reaching(from_start(data), data.endings, method)


def probability(data: ChainData, predicate: Predicate, method: Solving) -> Number:
    return data.public(ending_chances(ending_at(data, data.select(predicate)), method).dot(data.start))


def probabilities(data: ChainData, predicate: Predicate, method: Solving) -> dict[State, Number]:
    stopped = ending_at(data, data.select(predicate))
    chances = reaching(everywhere(stopped), stopped.endings, method)
    return {state: data.public(chances.at(i)) for i, state in enumerate(data.states)}
