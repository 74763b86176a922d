"""The law of a total whose rewards are negative or fractional.

Let h(i) be the least total that play can still collect from state i. Give the move from i to j the reward r + h(j) −
h(i), which is not negative. Along any game the added terms cancel, so the total is h(start) plus the sum of the new
rewards, and the methods for whole rewards apply once those are scaled. This is the reweighting of Johnson's
shortest-path algorithm (1977).

h exists unless some loop loses. If some does but none gains, the same works for the total's negative. A total with
finitely many values has no loop of either kind. With loops of both kinds, single probabilities are in general
irrational, and are refused.
"""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gmpy2 import mpq

from exactgames.analysis.distribution.law import Outcome
from exactgames.analysis.distribution.total import AveragedTotalLaw, Reward, TotalLaw, total_law
from exactgames.analysis.structure import from_start
from exactgames.analysis.turn_by_turn import MOVE_WORK
from exactgames.chain.data import ChainData, remembered
from exactgames.chain.moves import UserFunction
from exactgames.errors import UndefinedError
from exactgames.linalg.components import all_members, members_of
from exactgames.linalg.rows import Row, distinct_values
from exactgames.linalg.solver import Method
from exactgames.numbers.convert import common_measure, is_rational, over_one_denominator, plain_value
from exactgames.numbers.reading import is_infinite, read_rational
from exactgames.numbers.types import Number, Scalar
from exactgames.runtime.limits import enforce


class WholeForm(NamedTuple):
    """A total written as ``offset + unit * W``, where the whole number W has the `law`. The unit may be negative."""

    law: TotalLaw
    offset: mpq
    unit: mpq

    def value(self, count: object) -> mpq | float:
        if isinstance(count, float):
            return count if self.unit > 0 else -count
        return self.offset + self.unit * mpq(count)


def _has_loop(following: Mapping[int, int]) -> bool:
    """Return whether following these pointers ever comes back to a state."""
    first_from: dict[int, int] = {}
    for first in following:
        i = first
        while i in following and i not in first_from:
            first_from[i], i = first, following[i]
        if first_from.get(i) == first and i in following:
            return True
    return False


def _settle(data: ChainData, members: Sequence[int], sign: int, least: dict[int, mpq]) -> bool:
    """Add one component to `least` by Bellman and Ford's method, or return False if it holds a loop that loses.

    The best moves found so far can form a loop only if that loop loses, which shows one early.
    """
    arrivals: dict[int, list[tuple[int, mpq]]] = {i: [] for i in members}
    for i in members:
        for j, _, reward in data.weighted(i):
            if j in arrivals:
                arrivals[j].append((i, sign * mpq(reward)))
            else:
                least[i] = min(least.get(i, math.inf), sign * mpq(reward) + least[j])
    waiting = deque(i for i in members if i in least)
    is_waiting, best_move, steps = set(waiting), dict[int, int](), 0
    while waiting:
        is_waiting.remove(j := waiting.popleft())
        for i, reward in arrivals[j]:
            if i not in least or reward + least[j] < least[i]:
                least[i], best_move[i] = reward + least[j], j
                if i not in is_waiting:
                    is_waiting.add(i)
                    waiting.append(i)
        steps += 1
        if steps % len(members) == 0:
            enforce("work", steps * MOVE_WORK, "Finding the least value of this total takes too much work")
            if _has_loop(best_move):
                return False
    return True


def least_totals(data: ChainData, sign: int) -> dict[int, mpq] | None:
    """Return, from each state, the least that the rewards times `sign` can add up to, or None if there is no least."""
    structure = from_start(data)
    least = dict.fromkeys(structure.endings, mpq(0))
    # Each component comes after all that it leads to.
    return least if all(_settle(data, members_of(c), sign, least) for c in structure.transient) else None


def _whole_form(law: TotalLaw, sign: int) -> WholeForm | None:
    data = law.data
    if (least := least_totals(data, sign)) is None:
        return None
    rewards = {
        i: [sign * mpq(reward) + least[j] - least[i] for j, _, reward in data.weighted(i)]
        for i in all_members(from_start(data).transient)
    }
    # A new first state pays for the difference between the starts.
    first, offset = len(data.states), min(least[i] for i in data.start)
    rewards[first] = [least[i] - offset for i in data.start]
    chances = list(data.start.values())
    weights, divisor = (chances, 1) if data.symbolic else over_one_denominator(chances)
    unit = common_measure(reward for row in rewards.values() for reward in row) or mpq(1)
    whole = replace(
        data,
        states=(*data.states, "start"),
        rows=[*data.rows, Row(tuple(data.start), weights, divisor)],
        start={first: mpq(1)},
        rewards={i: tuple(int(reward / unit) for reward in row) for i, row in rewards.items() if any(row)},
    )
    return WholeForm(TotalLaw(whole, law.method, ()), sign * offset, sign * unit)


class SignedTotalLaw(TotalLaw):
    """The law of a total of rational rewards of any signs, in a game that surely ends. Moments need no `WholeForm`."""

    @cached_property
    def _form(self) -> WholeForm | None:
        return _whole_form(self, 1) or _whole_form(self, -1)

    @property
    def form(self) -> WholeForm:
        if self._form is None:
            raise UndefinedError(
                "This total can be endlessly large and endlessly small, so its single probabilities need not be "
                "fractions. Its moments are exact."
            )
        return self._form

    def with_whole_rewards(self, refusal: str) -> TotalLaw:
        """Return the same law from rewards that are whole and not negative, or refuse if some value is not so."""
        law, offset, unit = self.form
        if offset < 0 or unit < 0 or offset.denominator != 1 or unit.denominator != 1:
            raise UndefinedError(refusal)
        rewards = {i: tuple(int(unit * reward) for reward in row) for i, row in law.data.rewards.items()}
        (first,) = law.data.start
        rewards[first] = tuple(int(offset + unit * reward) for _, _, reward in law.data.weighted(first))
        return TotalLaw(replace(law.data, rewards=rewards), self.method, ())

    def pgf(self, z: object) -> Number:
        return self.with_whole_rewards("The generating function needs whole values that are never negative.").pgf(z)

    def pmf_formula(self, t: object) -> Number:
        return self.with_whole_rewards("The formula needs whole values that are never negative.").pmf_formula(t)

    def is_finite_list(self) -> bool:
        return self._form is not None and self._form.law.is_finite_list()

    def items(self) -> Iterator[Outcome]:
        form = self.form
        return (Outcome(plain_value(form.value(count)), chance) for count, chance in form.law.items())

    def pmf(self, value: object) -> Scalar:
        if is_infinite(value):
            return 0
        law, offset, unit = self.form
        return law.pmf((read_rational("t", value) - offset) / unit)

    def cdf(self, t: mpq) -> Scalar:
        law, offset, unit = self.form
        count = (t - offset) / unit
        return law.cdf(count) if unit > 0 else 1 - law.cdf(mpq(math.ceil(count) - 1))

    def quantile(self, q: mpq) -> mpq | float:
        form = self.form
        if form.unit > 0:
            return form.value(form.law.quantile(q))
        if not q:
            return -math.inf
        # The total is at most t when W is at least w. The greatest such w with that chance is the first past 1 − q.
        below = mpq(0)
        for count, chance in form.law.items():
            if (below := below + chance) > 1 - q:
                return form.value(count)
        raise AssertionError("the chances add up to 1")

    def mode(self) -> mpq | float:
        form = self.form
        if form.unit > 0:
            return form.value(form.law.mode())
        # The least total among ties is the greatest count.
        mode, best, left = None, mpq(0), mpq(1)
        for count, chance in form.law.items():
            if chance >= best:
                mode, best = count, chance
            if (left := left - chance) < best:
                break
        return form.value(mode)


def with_any_signs(law: TotalLaw) -> TotalLaw:
    """Return the law itself, or one that can answer more if its rewards are negative or fractional."""
    if law.drifts or law.odd_reward is None or isinstance(law, AveragedTotalLaw):
        return law
    if not all(is_rational(reward) for row in distinct_values(law.data.rewards) for reward in row):
        return law
    return SignedTotalLaw(law.data, law.method, law.drifts)


def described_total(data: ChainData, description: str) -> TotalLaw:
    """Return the law of the sum of the moves' own rewards, of any signs, in a chain that surely ends."""
    law = with_any_signs(TotalLaw(data, "auto", ()))
    law.description = description
    return law


def law_of_total(data: ChainData, reward: Reward, method: Method, payoff: UserFunction | None = None) -> TotalLaw:
    """Return the law of the sum of a reward and of ``payoff(ending)``, whatever their signs."""
    if payoff is None and isinstance(reward, str | None):
        return _named_total(data, reward, method)
    return with_any_signs(total_law(data, reward, method, payoff))  # a function may give other rewards next time


@remembered
def _named_total(data: ChainData, name: str | None, method: Method) -> TotalLaw:
    return with_any_signs(total_law(data, name, method))
