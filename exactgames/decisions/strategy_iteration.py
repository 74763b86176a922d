"""Exact strategy iteration, one strongly connected part at a time, from the last to the first.

A strategy is evaluated exactly, and every action that does better against those values replaces the one in use. Each
round improves the values, and there are finitely many strategies, so it ends at one that nothing improves: a best one.
For one player this is the policy iteration of Howard (1960).
"""

from collections.abc import Iterable, Mapping, Sequence
from operator import mul
from typing import cast

from gmpy2 import mpq

from exactgames.chain.data import NO_MOVES
from exactgames.decisions.arena import Arena, Option
from exactgames.decisions.evaluation import GAIN, VALUE, Evaluation
from exactgames.decisions.matrix_games import Solution, solution
from exactgames.decisions.part import Part, StateValues, best_of, income
from exactgames.errors import UndefinedError, brief
from exactgames.linalg.components import components_from, members_of
from exactgames.linalg.rows import Row, Vector
from exactgames.linalg.solver import Method
from exactgames.runtime.garbage import rarely_collected
from exactgames.runtime.progress import progress, showing

SHORT = 2**128  # with denominators below this, plain fractions are quicker than a shared one
FEW_STATES = 8  # exact improvement from any first strategy is quicker than setting up floats


def _improve(arena: Arena, members: Sequence[int], valuation: StateValues, method: Method) -> Evaluation:
    """Return the evaluation of a best policy for a part. Put that policy and the options that tie in the `valuation`.

    The minimiser answers each strategy of the maximiser in full before that is improved (Hoffman and Karp, 1966).
    """
    part = Part(arena, members, [arena.options[i] for i in members], valuation)
    every = [range(len(offered)) for offered in part.options]
    policy = [0] * part.size
    if sum(len(choices) > 1 for choices in every) > FEW_STATES:
        from exactgames.decisions.float_strategy import candidate

        policy = candidate(part)
    depth, seen = 1, set()
    while True:
        # With two players, too few terms can lead in a circle. With one for each state they cannot.
        if tuple(policy) in seen:
            depth += 1
        seen.add(tuple(policy))
        evaluation = Evaluation(part, policy, method)
        best = tied = evaluation.narrow(evaluation.narrow(every, GAIN), VALUE)
        has_ties = any(len(choices) > 1 for choices in tied)
        if has_ties and part.can_stall([[*{*choices, now}] for choices, now in zip(tied, policy)]):
            for level in range(1, depth + 1):
                best = evaluation.narrow(best, level)
        wrong = [k for k, now in enumerate(policy) if now not in best[k]]
        if not wrong:
            for i, choice, choices in zip(members, policy, tied):
                valuation.chosen[i], valuation.best[i] = choice, choices
            return evaluation
        for k in [k for k in wrong if part.signs[k] < 0] or wrong:
            policy[k] = best[k][0]


def _solve_part(arena: Arena, members: Sequence[int], valuation: StateValues, method: Method) -> None:
    evaluation = _improve(arena, members, valuation, method)
    values, denominator = evaluation.term(VALUE)
    if gain := evaluation.gain:
        endless = evaluation.structure.leading_to(k for shares in evaluation.paying.values() for k in shares)
        for k, i in enumerate(members):
            taken = arena.options[i][valuation.chosen[i]]
            if gain.values[k]:
                valuation.gains[i], values[k] = gain.values[k], 0
            elif k in endless or not valuation.gains.keys().isdisjoint(taken.row.targets):
                raise UndefinedError(
                    f"From state {brief(arena.states[i])} best play never ends, and its gains and losses cancel "
                    "without adding up to any total. Give the game an end, or take the rewards off the loop."
                )
    valuation.store(members, Vector(values, denominator).whole())


def _best_now(options: Sequence[Option], sign: int, valuation: StateValues) -> tuple[list[int], Vector]:
    """Return the best of these options, all of whose targets are valued, and what they are worth."""
    worth, denominator = valuation.shared(options)
    sums = [income(option, worth, denominator) for option in options]
    divisors = [option.row.divisor for option in options]
    best = best_of(range(len(options)), sums, divisors, sign)
    return best, Vector([sums[best[0]]], denominator * divisors[best[0]])


def _solve_passing_state(arena: Arena, i: int, valuation: StateValues, short: dict[int, mpq]) -> None:
    """Value a state that play never returns to by its best option. `short` has the values with short denominators."""
    options = arena.options[i]
    try:
        worths = [
            sum(map(mul, row.weights, map(short.__getitem__, row.targets)), sum(map(mul, row.weights, rewards or ())))
            / row.divisor
            for _, row, rewards in options
        ]
    except KeyError:
        best, value = _best_now(options, arena.sign(i), valuation)
        valuation.store((i,), value)
    else:
        worth, best = worths[0], [0]
        if len(worths) > 1:
            worth = max(worths) if arena.sign(i) > 0 else min(worths)
            best = [k for k, own in enumerate(worths) if own == worth]
        valuation.tops[i], valuation.bottoms[i] = worth.numerator, worth.denominator
        if worth.denominator < SHORT:
            short[i] = worth
    valuation.best[i], valuation.chosen[i] = best, best[0]


def at_once(arena: Arena, i: int, valuation: StateValues) -> Solution:
    """Return the solution of the matrix game at a state where both choose, all of whose targets are valued."""
    options, width = arena.options[i], len(arena.pairs[i].yours)
    if any(j in valuation.gains for option in options for j in option.row.targets):
        raise UndefinedError(f"From state {brief(arena.states[i])}, where both choose, rewards can pile up for ever.")
    worth, denominator = valuation.shared(options)
    entries = [mpq(arena.aim * income(option, worth, denominator), option.row.divisor) for option in options]
    value, mine, yours = solution([entries[first : first + width] for first in range(0, len(entries), width)])
    return Solution(arena.aim * value / denominator, mine, yours)


def links(arena: Arena) -> list[Row]:
    """Return the graph of all the moves of all the options."""
    return [Row(list({j: None for option in offered for j in option.row.targets}), (), 1) for offered in arena.options]


def solve(arena: Arena, method: Method) -> StateValues:
    valuation, done, short = StateValues(arena), 0, dict[int, mpq]()
    with rarely_collected(), progress("finding best play", "states", len(arena.states)) as report, showing(False):
        graph = links(arena)
        for component in components_from(graph, range(len(graph))):
            members = members_of(component)
            targets = graph[members[0]].targets
            if (i := members[0]) in arena.pairs:  # play cannot come back to it
                value, mine, yours = at_once(arena, i, valuation)
                valuation.tops[i], valuation.bottoms[i] = value.as_integer_ratio()
                valuation.mixtures[i] = mine, yours
            elif isinstance(component, list) or component in targets or not valuation.gains.keys().isdisjoint(targets):
                _solve_part(arena, members, valuation, method)
            elif targets:
                _solve_passing_state(arena, component, valuation, short)
            for i in members:
                if i not in short and valuation.bottoms[i] < SHORT:
                    short[i] = valuation.at(i)
            report(done := done + len(members))
    return valuation


def solve_average(arena: Arena, method: Method) -> StateValues:
    """Return the best long-run reward per turn. The game is solved as one part, so that true biases judge the ties."""
    valuation = StateValues(arena)
    if members := [i for i, offered in enumerate(arena.options) if offered]:
        with rarely_collected():
            evaluation = _improve(arena, members, valuation, method)
        for k, i in enumerate(members):
            gain = mpq(evaluation.gain.at(k) if evaluation.gain else 0)
            valuation.tops[i], valuation.bottoms[i] = gain.as_integer_ratio()
    return valuation


class _Unvalued(dict[int, Row]):
    """The rows, each read when it is first needed. A state that has its value is then given none, like an ending."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows

    def __missing__(self, i: int) -> Row:
        self[i] = row = self._rows[i]
        return row

    def __len__(self) -> int:
        return len(self._rows)


class StrategyValues(StateValues):
    """The exact values under a strategy with no loop that pays, each worked out when it is first needed."""

    def __init__(self, arena: Arena, chosen: list[int], rows: Sequence[Row], method: Method) -> None:
        """`rows` are those of the options that are `chosen`."""
        super().__init__(arena)
        self.arena, self.chosen, self.method = arena, chosen, method
        alone = [(choice,) for choice in range(max(chosen) + 1)]
        self.best = list(map(alone.__getitem__, chosen))
        self.rows, self._unvalued = rows, _Unvalued(rows)

    def work_out(self, states: Iterable[int]) -> None:
        rows, options = cast("list[Row]", self._unvalued), self.arena.options
        if not (wanted := [i for i in states if rows[i].targets]):
            return
        components = [part for part in components_from(rows, wanted, True) if rows[members_of(part)[0]].targets]
        with rarely_collected(), progress("valuing", "components", len(components)) as report, showing(False):
            for done, component in enumerate(components):
                members = members_of(component)
                taken = [[options[i][self.chosen[i]]] for i in members]
                if isinstance(component, list) or component in rows[component].targets:
                    part = Part(self.arena, members, taken, self)
                    self.store(members, Evaluation(part, [0] * part.size, self.method).term(VALUE).whole())
                else:
                    self.store(members, _best_now(taken[0], 1, self)[1])
                for i in members:
                    rows[i] = NO_MOVES
                report(done)

    def best_among(self, rivals: Mapping[int, Sequence[int]]) -> dict[int, list[int]]:
        """Return, for each of these states, those of its rival options that do best against the values."""
        options = {i: [self.arena.options[i][k] for k in choices] for i, choices in rivals.items()}
        self.work_out(j for offered in options.values() for option in offered for j in option.row.targets)
        return {
            i: [rivals[i][k] for k in _best_now(offered, self.arena.sign(i), self)[0]] for i, offered in options.items()
        }
