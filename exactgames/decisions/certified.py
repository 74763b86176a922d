"""Best play in a large game, without the exact value of every state.

Floats propose a strategy, and bounds on its values show nearly every other action to be worse. The comparisons that
they leave open are made exactly, on the states that those actions reach. This is the test that ends strategy iteration,
so a strategy that passes is a best one, provided that it ends play and that the tied actions cannot stall.
"""

from functools import cached_property
from operator import mul

import numpy as np
from gmpy2 import lcm
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from exactgames.decisions.arena import Arena
from exactgames.decisions.float_strategy import float_incomes, float_policy
from exactgames.decisions.option_arrays import OptionArrays
from exactgames.decisions.part import can_stall
from exactgames.decisions.strategy_iteration import StrategyValues
from exactgames.linalg.arrays import Places, Weights, Wholes, compact, product, shifted, starts_of, wholes
from exactgames.linalg.enclosure import Enclosure, Enclosures
from exactgames.linalg.row_arrays import RowArrays
from exactgames.linalg.rows import Unsuited, Vector
from exactgames.linalg.solver import Accuracy, Method
from exactgames.numbers.types import Scalar
from exactgames.runtime.progress import progress

BITS = 70
MOST_ROUNDS = 20


class _OptionTable:
    """The options of the `members`, as arrays. Values are over `denominator`.

    The other states are *still*: each is an ending, or has one option, which stays there and pays nothing.
    """

    def __init__(self, arena: Arena) -> None:
        self.arena, size = arena, len(arena.states)
        counts, self._rows, samples = OptionArrays.of(arena.options).one_by_one()
        self._firsts = np.where(counts > 0, starts_of(counts)[:-1], -1)  # among the options of all the states
        paid = [sum(map(mul, option.row.weights, option.rewards or ())) for option in samples]
        owners = np.repeat(np.arange(size), counts)
        is_member = counts > 1
        is_member[owners[self._rows.by_row([option.rewards is not None for option in samples]) > 0]] = True
        sources = np.repeat(owners, np.diff(self._rows.starts))
        is_member[sources[sources != self._rows.targets]] = True
        self.members = np.flatnonzero(is_member)
        if not len(self.members):
            raise Unsuited
        self.counts, options = counts[self.members], self._rows.picked(np.flatnonzero(is_member[owners]))
        self.firsts, self.owners = starts_of(self.counts)[:-1], np.repeat(np.arange(len(self.counts)), self.counts)
        self.signs = np.where(np.asarray(arena.players)[self.members], -arena.aim, arena.aim)
        self.denominator = int(lcm(1, *{value.denominator for value in (*paid, *arena.payoffs.values())}))
        payoffs = np.zeros(size, object)
        payoffs[list(arena.payoffs)] = wholes(int(payoff * self.denominator) for payoff in arena.payoffs.values())
        weights, self.divisors = options.weights(size), options.divisors
        is_inner = is_member[weights.targets]
        outer, inner = weights.only(~is_inner), weights.only(is_inner)
        rewards = options.by_row([*(int(value * self.denominator) for value in paid), 0])
        self.incomes, self.leaves = compact(outer @ compact(payoffs) + rewards), outer.counts > 0
        places = (is_member.cumsum() - 1).astype(inner.targets.dtype)
        self.weights = Weights(inner.starts, places[inner.targets], inner.weights, len(self.members))

    def proposal(self) -> Places:
        income = float_incomes(self.incomes, self.divisors)
        return float_policy(self.weights.over(self.divisors), income, self.signs, self.counts)

    def rows_under(self, chosen: Places) -> RowArrays:
        """Return the row of each state, when it takes the option at this place among its own."""
        return self._rows.picked(self._firsts + chosen)

    def _among_options(self, places: Places | list[int]) -> np.ndarray:
        is_among = np.zeros(len(self.owners), bool)
        is_among[places] = True
        return is_among

    def components(self, is_allowed: np.ndarray) -> tuple[Places, csr_matrix]:
        """Return each member's strongly connected component under these options, and the moves between members."""
        kept = is_allowed[self.weights.owners]
        ends = self.owners[self.weights.owners[kept]], self.weights.targets[kept]
        graph = csr_matrix((np.ones(len(ends[0]), bool), ends), (len(self.members),) * 2)
        return connected_components(graph, connection="strong")[1], graph

    def ends_play(self, policy: Places) -> bool:
        """Return whether the policy surely leaves the members, as it does if every component has a way out."""
        taken = self.firsts + policy
        labels, graph = self.components(self._among_options(taken))
        sources, targets = graph.nonzero()
        onward = sources[labels[sources] != labels[targets]]
        return bool(
            np.bincount(np.append(labels[self.leaves[taken]], labels[onward]), minlength=labels.max() + 1).all()
        )

    def advantages(self, values: Enclosure) -> tuple[Wholes, Wholes]:
        """Return what each option gains for its player against these values, times a positive number, and the error."""
        gains = shifted(self.incomes, values.scale).astype(object, copy=False)
        for digit, shift in values.digits:
            gains = gains + shifted(self.weights @ digit - product(self.divisors, digit[self.owners]), shift)
        errors = values.errors()
        return gains * self.signs[self.owners], self.weights @ errors + product(self.divisors, errors[self.owners])

    def ties_can_stall(self, best: dict[int, list[int]], policy: Places) -> bool:
        """Return whether the `best` options can hold play for ever. Only a component with a tie can, not the policy."""
        is_allowed = self._among_options(self.firsts + policy)
        is_allowed[[self.firsts[k] + choice for k, choices in best.items() for choice in choices]] = True
        labels, _ = self.components(is_allowed)
        suspects = np.flatnonzero(np.isin(labels, labels[list(best)])).tolist()
        place = {int(self.members[k]): number for number, k in enumerate(suspects)}
        allowed = ([self.arena.options[i][c] for c in best.get(k, [policy[k]])] for k, i in zip(suspects, place))
        return can_stall([[[place.get(j, len(place)) for j in o.row.targets] for o in offered] for offered in allowed])


class CertifiedValues(StrategyValues):
    """The values of a strategy that ends play, which can also be had as bounds."""

    def __init__(self, table: _OptionTable, policy: Places, method: Method) -> None:
        arena, chosen = table.arena, np.zeros(len(table.arena.states), np.int64)
        chosen[table.members] = policy
        super().__init__(arena, chosen.tolist(), table.rows_under(chosen), method)
        incomes = np.zeros(len(chosen), table.incomes.dtype)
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
        if not self.rows[i].targets:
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
            found = values.best_among({int(table.members[k]): choices for k, choices in rivals.items()})
            best = {k: found[int(table.members[k])] for k in rivals}
            if better := {k: choices[0] for k, choices in best.items() if policy[k] not in choices}:
                _switch(table, policy, better)
                continue
            if table.ties_can_stall({k: choices for k, choices in best.items() if choices[1:]}, policy):
                break
            for i, tied in found.items():
                values.best[i] = tied
            return values
    raise Unsuited
