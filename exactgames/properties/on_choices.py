"""The value of a property on a Markov decision process, found as that of a best play.

Best play lets a game go on for ever, for a payoff of 0, and so do Pmin and Pmax. A reward is infinite for a strategy
that may miss the goal. So Rmax is infinite if any strategy may, and Rmin keeps to those that cannot. The states whose
chance is 0 or 1 are found first, from the graph alone (Baier and Katoen, 2008).
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from gmpy2 import mpq

from exactgames.chain.data import NO_MOVES
from exactgames.decisions.arena import Arena, Option
from exactgames.decisions.solving import solved
from exactgames.decisions.strategy_iteration import solve, solve_average
from exactgames.linalg.components import components_from, members_of
from exactgames.linalg.rows import Row, Unsuited, Vector
from exactgames.linalg.solver import Method
from exactgames.numbers.convert import over_one_denominator
from exactgames.numbers.types import Scalar
from exactgames.properties.process import Mask, Process, mask
from exactgames.properties.query import Query, within_steps

Options: TypeAlias = Sequence[Sequence[Option]]

FEW_STATES = 150  # for which floats are not worth setting up
MANY_STATES = 30_000


def _sure(process: Process, is_goal: Mask, aim: int) -> tuple[Mask, Mask]:
    """Return the states where the best strategy for this aim may reach the goal, and those where it is sure to."""
    if aim < 0:
        possible = process.must_risk(is_goal)
        return possible, ~process.may_reach(~possible)
    possible = sure = process.may_reach(is_goal)
    while not sure.all() and ((fewer := process.may_reach(is_goal, process.staying(sure))) != sure).any():
        sure = fewer
    return possible, sure


def _solved(process: Process, wanted: list[int], aim: int, method: Method) -> list[mpq]:
    """Return the best values of the `wanted` states. The last state is the only ending. A minimiser must reach it."""
    size = len(process.counts) - 1
    if size > FEW_STATES:
        from exactgames.properties.proposed_strategy import checked_values

        with suppress(Unsuited):
            return list(map(checked_values(process, aim, method).at, wanted))
    options = _without_free_loops(process.options(), set(range(size)))
    arena = Arena(range(size + 1), options, [0] * (size + 1), {size: mpq(0)}, {}, aim)
    # Models tie in many states, and each tie needs exact values, so bounds gain nothing until those are many.
    valuation = solve(arena, method) if size < MANY_STATES else solved(arena, method)
    valuation.work_out(wanted)
    return list(map(valuation.at, wanted))


def _until_the_goal(
    options: Options, query: Query, wanted: Collection[int], has_reward: bool, method: Method
) -> dict[int, Scalar | float]:
    """Return the best chance of the goal or, if there is a reward, its best total until then, for each wanted state."""
    is_goal, is_barred, is_wanted = (mask(len(options), own) for own in (query.goal or (), query.barred, wanted))
    process, kept = Process.of(options, is_goal, is_barred, is_wanted)
    is_goal, is_wanted = is_goal[kept], is_wanted[kept]
    possible, sure = _sure(process, is_goal, -query.aim if has_reward else query.aim)
    is_allowed = process.staying(sure) if has_reward else (possible & ~sure)[process.owners]
    part, members = process.part(is_allowed, is_wanted, sure & (not has_reward))
    known = (math.inf, mpq(0)) if has_reward else (mpq(0), mpq(1))
    values = dict(zip(kept[is_wanted].tolist(), map(known.__getitem__, sure[is_wanted].tolist())))
    if places := is_wanted[members].nonzero()[0].tolist():
        values.update(zip(kept[members[places]].tolist(), _solved(part, places, query.aim, method)))
    return values


def _without_free_loops(options: Options, among: set[int]) -> Options:
    """Collapse each end component `among` these states that costs nothing into one state, with all its ways out.

    That keeps the values, since play can go anywhere in such a component for free (de Alfaro, 1997). The components are
    what is left when options that can leave their strongly connected component are dropped, again and again.
    """
    free = {i: [o for o in options[i] if o.rewards is None and among.issuperset(o.row.targets)] for i in among}
    while True:
        free = {i: offered for i, offered in free.items() if offered}
        graph = [NO_MOVES] * len(options)
        for i, offered in free.items():
            graph[i] = Row([j for option in offered for j in option.row.targets], (), 1)
        parts = components_from(graph, free)
        if all(isinstance(part, int) and part not in graph[part].targets for part in parts):
            return options
        home = {i: members[0] for members in map(members_of, parts) for i in members}
        inner = {i: [o for o in own if all(home[j] == home[i] for j in o.row.targets)] for i, own in free.items()}
        if all(len(inner[i]) == len(free[i]) for i in free):
            break
        free = inner
    merged, exits = list(options), defaultdict[int, list[Option]](list)
    for i in free:
        exits[home[i]] += [option for option in options[i] if not any(option is own for own in free[i])]
        merged[i] = [Option(None, Row((home[i],), (1,), 1), None)]
    for i, leaving in exits.items():
        merged[i] = leaving
    return merged


def on_choices(options: Options, query: Query, has_reward: bool, method: Method) -> Mapping[int, Scalar | float]:
    """Return the value of the query from each of its starts.

    Every state must have an option. No reward may be negative, except in the long run.
    """
    if query.is_share:
        goal = query.goal or ()
        options = [
            [o._replace(rewards=(mpq(1),) * len(o.row.targets)) for o in offered] if i in goal else offered
            for i, offered in enumerate(options)
        ]
    if query.is_share or query.goal is None:
        arena = Arena(range(len(options)), list(options), [0] * len(options), {}, {}, query.aim)
        valuation = solve_average(arena, method)
        return {i: valuation.at(i) for i in query.starts}
    if has_reward or (query.last is None and not query.first):
        return _until_the_goal(options, query, query.starts, has_reward, method)

    def unbounded() -> Vector:
        chances = _until_the_goal(options, query, range(len(options)), False, method)
        return Vector(*over_one_denominator([chances[i] for i in range(len(options))]))

    rows = [[option.row for option in offered] for offered in options]
    chances = within_steps(rows, query, unbounded)
    return {i: chances.at(i) for i in query.starts}
