"""Best play in a large game, without the exact value of every state.

Floats propose a strategy, and bounds on its values show nearly every other action to be worse. The comparisons that
they leave open are made exactly, on the states that those actions reach. This is the test that ends strategy iteration,
so a strategy that passes is a best one, provided that it ends play and that the tied actions cannot stall.
"""

from collections.abc import Sequence
from functools import cached_property
from operator import mul

import numpy as np
from gmpy2 import lcm
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from exactgames.chain.data import NO_MOVES
from exactgames.decisions.arena import Arena, Option
from exactgames.decisions.float_strategy import float_policy, in_floats
from exactgames.decisions.part import can_stall
from exactgames.decisions.strategy_iteration import StrategyValues
from exactgames.linalg.arrays import Places, Weights, Wholes, wholes
from exactgames.linalg.enclosure import Enclosure, Enclosures
from exactgames.linalg.row_arrays import RowArrays
from exactgames.linalg.rows import Unsuited, Vector
from exactgames.linalg.solver import Accuracy, Method
from exactgames.numbers.types import Scalar
from exactgames.runtime.progress import progress

BITS = 70
MOST_ROUNDS = 20


def _is_still(i: int, offered: Sequence[Option]) -> bool:
    """Return whether a state is an ending, or has one option, which stays there and pays nothing."""
    return all(option.rewards is None and {*option.row.targets} == {i} for option in offered) and len(offered) < 2


class _OptionTable:
    """The options of the `members`, the states that are not still, as arrays. Values are over `denominator`."""

    def __init__(self, arena: Arena) -> None:
        self.arena, size = arena, len(arena.states)
        self.members = [i for i, offered in enumerate(arena.options) if offered[1:] or not _is_still(i, offered)]
        options = [option for i in self.members for option in arena.options[i]]
        self.counts = np.array([len(arena.options[i]) for i in self.members], np.int64)
        self.firsts, self.owners = self.counts.cumsum() - self.counts, np.repeat(range(len(self.counts)), self.counts)
        self.signs = np.array([arena.sign(i) for i in self.members])
        self.divisors = wholes(int(option.row.divisor) for option in options)
        paid = {k: sum(map(mul, o.row.weights, o.rewards)) for k, o in enumerate(options) if o.rewards}
        self.denominator = int(lcm(1, *{value.denominator for value in (*paid.values(), *arena.payoffs.values())}))
        payoffs = np.zeros(size, object)
        payoffs[list(arena.payoffs)] = wholes(int(payoff * self.denominator) for payoff in arena.payoffs.values())
        weights, places = RowArrays.of([option.row for option in options]).weights(size), np.full(size, -1)
        places[self.members] = range(len(self.members))
        is_inner = places[weights.targets] >= 0
        self.incomes = weights.only(~is_inner) @ payoffs
        self.incomes[list(paid)] += wholes(int(value * self.denominator) for value in paid.values())
        self.leaves = np.bincount(weights.owners[~is_inner], minlength=len(options)) > 0
        inner = weights.only(is_inner)
        self.weights = Weights(inner.starts, places[inner.targets], inner.weights, len(self.members))

    def proposal(self) -> Places:
        income = in_floats(self.incomes.tolist(), self.divisors.tolist())
        return float_policy(self.weights.over(self.divisors), income, self.signs.tolist(), self.counts)

    def components(self, is_allowed: np.ndarray) -> tuple[Places, csr_matrix]:
        """Return each member's strongly connected component under these options, and the moves between members."""
        kept = is_allowed[self.weights.owners]
        ends = self.owners[self.weights.owners[kept]], self.weights.targets[kept]
        graph = csr_matrix((np.ones(len(ends[0]), bool), ends), (len(self.members),) * 2)
        return connected_components(graph, connection="strong")[1], graph

    def ends_play(self, policy: Places) -> bool:
        """Return whether the policy surely leaves the members, as it does if every component has a way out."""
        taken = self.firsts + policy
        labels, graph = self.components(np.isin(np.arange(len(self.owners)), taken))
        sources, targets = graph.nonzero()
        onward = sources[labels[sources] != labels[targets]]
        return len(np.union1d(labels[self.leaves[taken]], labels[onward])) == labels.max() + 1

    def advantages(self, values: Enclosure) -> tuple[Wholes, Wholes]:
        """Return what each option gains for its player against these values, times a positive number, and the error."""
        (middles, errors), scale = values.at(), values.scale
        gains = (self.incomes << scale) + self.weights @ middles - self.divisors * middles[self.owners]
        return gains * self.signs[self.owners], self.weights @ errors + self.divisors * errors[self.owners]

    def ties_can_stall(self, best: dict[int, list[int]], policy: Places) -> bool:
        """Return whether the `best` options can hold play for ever. Only a component with a tie can, not the policy."""
        is_allowed = np.isin(np.arange(len(self.owners)), self.firsts + policy)
        is_allowed[[self.firsts[k] + choice for k, choices in best.items() for choice in choices]] = True
        labels, _ = self.components(is_allowed)
        suspects = np.flatnonzero(np.isin(labels, labels[list(best)])).tolist()
        place = {self.members[k]: number for number, k in enumerate(suspects)}
        allowed = ([self.arena.options[i][c] for c in best.get(k, [policy[k]])] for k, i in zip(suspects, place))
        return can_stall([[[place.get(j, len(place)) for j in o.row.targets] for o in offered] for offered in allowed])


class CertifiedValues(StrategyValues):
    """The values of a strategy that ends play, which can also be had as bounds."""

    def __init__(self, table: _OptionTable, policy: Places, method: Method) -> None:
        arena, chosen = table.arena, np.zeros(len(table.arena.states), np.int64)
        chosen[table.members] = policy
        super().__init__(arena, chosen.tolist(), method)
        incomes = np.zeros(len(chosen), object)
        incomes[table.members] = table.incomes[table.firsts + policy]
        self._members, self._incomes, self._denominator = table.members, Vector(incomes.tolist()), table.denominator
        self._bounds: dict[Accuracy, Vector] = {}

    def __getstate__(self) -> dict[str, object]:
        """Leave out the factorisations, which do not pickle."""
        return {name: value for name, value in vars(self).items() if name != "_enclosures"}

    @cached_property
    def _enclosures(self) -> Enclosures:
        return Enclosures(self.rows, self._members)

    def enclosure(self) -> Enclosure:
        return self._enclosures.enclose(self._incomes.values, BITS)

    def bounds_at(self, i: int, accuracy: Accuracy) -> Scalar:
        if self.rows[i] is NO_MOVES:
            return self.arena.payoffs[i]
        if accuracy not in self._bounds:
            values, denominator = self._enclosures.solve(self._incomes, accuracy.bits, transposed=False)
            self._bounds[accuracy] = Vector(values, denominator * self._denominator)
        return self._bounds[accuracy].at(i)


def _switch(table: _OptionTable, policy: Places, better: dict[int, int]) -> None:
    """Improve the policy in place. The minimiser answers each strategy in full before the maximiser improves on it."""
    for k in [k for k in better if table.signs[k] < 0] or better:
        policy[k] = better[k]


def certified(arena: Arena, method: Method) -> CertifiedValues:
    """Return the values of a best strategy. Raise `Unsuited` if floats fail, or if play that never ends may matter."""
    if all(map(_is_still, range(len(arena.states)), arena.options)):
        raise Unsuited
    table = _OptionTable(arena)
    policy = table.proposal()
    with progress("checking the strategy", "rounds") as report:
        for done in range(MOST_ROUNDS):
            report(done)
            if not table.ends_play(policy):
                break
            values = CertifiedValues(table, policy, method)
            gains, errors = table.advantages(values.enclosure())
            choices = np.arange(len(gains)) - table.firsts[table.owners]
            if (is_better := gains > errors).any():
                _switch(table, policy, dict(zip(table.owners[is_better].tolist(), choices[is_better].tolist())))
                continue
            may_be_best = gains >= -errors
            in_doubt = np.bincount(table.owners[may_be_best])[table.owners] > 1
            rivals: dict[int, list[int]] = {}
            for k, choice in zip(*(column[may_be_best & in_doubt].tolist() for column in (table.owners, choices))):
                rivals.setdefault(k, []).append(choice)
            found = values.best_among({table.members[k]: choices for k, choices in rivals.items()})
            best = {k: found[table.members[k]] for k in rivals}
            if better := {k: choices[0] for k, choices in best.items() if policy[k] not in choices}:
                _switch(table, policy, better)
                continue
            if table.ties_can_stall({k: choices for k, choices in best.items() if choices[1:]}, policy):
                break
            for i, choices in found.items():
                values.best[i] = choices
            return values
    raise Unsuited
