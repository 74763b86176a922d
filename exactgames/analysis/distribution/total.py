"""The law of a sum of rewards."""

from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import NoReturn, TypeAlias

from gmpy2 import mpq, sign

from exactgames.analysis.classes import shares_within
from exactgames.analysis.distribution import quantiles
from exactgames.analysis.distribution.law import SumOverMoves
from exactgames.analysis.distribution.moments import reward_moments
from exactgames.analysis.distribution.pmf import Masses, total_levels
from exactgames.analysis.hitting import ending_at
from exactgames.analysis.structure import from_start
from exactgames.chain.data import NO_MOVES, OWN_REWARD, ChainData
from exactgames.chain.moves import State, UserFunction
from exactgames.chain.strict_equality import twin_advice
from exactgames.errors import ArgumentError, RulesError, UndefinedError, brief, nearest
from exactgames.linalg.components import all_members, members_of
from exactgames.linalg.rows import Row, distinct_values
from exactgames.linalg.solver import Method
from exactgames.numbers.bounds import known
from exactgames.numbers.convert import RATIONALS, divide, is_rational
from exactgames.numbers.reading import read_number
from exactgames.numbers.types import Scalar
from exactgames.runtime.usercode import call, require_function

Reward: TypeAlias = UserFunction | str | None

AVERAGED = "The model keeps this reward as a mean for each state"


def _is_odd(reward: Scalar) -> bool:
    return not is_rational(reward) or reward < 0 or reward.denominator != 1


class TotalLaw(SumOverMoves):
    """The law of the sum in which each move counts its reward."""

    description = "total reward"

    def term(self, reward: Scalar) -> Scalar:
        return reward

    @cached_property
    def odd_reward(self) -> tuple[int, Scalar] | None:
        """A state with a reward that is negative or not whole, and that reward, or None if there is none."""
        rewards = self.data.rewards
        if not any(map(_is_odd, set(chain.from_iterable(distinct_values(rewards))))):
            return None
        members = all_members(from_start(self.data).components)
        return next(((i, reward) for i in members for reward in rewards.get(i, ()) if _is_odd(reward)), None)

    def require_whole_terms(self) -> None:
        if self.odd_reward:
            i, reward = self.odd_reward
            raise UndefinedError(
                f"A move from state {brief(self.data.states[i])} has the reward {reward}. Moments work for "
                "any rewards, but here this question needs whole ones that are not negative."
            )

    def is_finite_list(self) -> bool:
        return self.odd_reward is None and super().is_finite_list()

    def finite_moment(self, k: int) -> Scalar:
        return reward_moments(self.data, from_start(self.data), k, self.solving).dot(self.data.start)

    def new_masses(self) -> Masses:
        return Masses(partial(total_levels, self.data, self.method))

    def search_quantile(self, q: mpq, tail: mpq) -> int:
        return quantiles.listed_quantile(self.masses, q)

    def search_mode(self) -> int:
        return quantiles.listed_mode(self.masses, known(self.finite()))


class AveragedTotalLaw(TotalLaw):
    """The total of a model's reward, where a move has only the mean over the commands or times that it stands for."""

    def finite_moment(self, k: int) -> Scalar:
        if k > 1:
            self.require_whole_terms()
        return super().finite_moment(k)

    def require_whole_terms(self) -> NoReturn:
        raise UndefinedError(f"{AVERAGED}, so only the mean of its total is known.")

    def is_finite_list(self) -> bool:
        return False


def _is_averaged(data: ChainData, reward: Reward) -> bool:
    """Return whether the chain keeps only means of this reward. A model's unnamed reward is the moves' own."""
    if not data.averaged or callable(reward):
        return False
    name = reward or (OWN_REWARD if data.rewards else next(iter(data.named_rewards), ""))
    if data.averaged.get(name) == 0:
        raise UndefinedError(
            f"{AVERAGED}, so its total is not known given how play ends, or where gains and losses cancel for ever."
        )
    return name in data.averaged


def _amount(given: object, role: str, *states: State) -> Scalar:
    try:
        return read_number(given)
    except ArgumentError as error:
        raise RulesError(f"The {role} {' to '.join(map(brief, states))}: {error}") from None


def _with_rewards(data: ChainData, reward: Reward) -> ChainData:
    if reward is None:
        if not data.rewards and len(data.named_rewards) > 1:
            raise ArgumentError(f"Name the reward to total: {', '.join(data.named_rewards)}.")
        if data.rewards or not data.named_rewards:
            return data
        (reward,) = data.named_rewards
    if isinstance(reward, str):
        if reward not in data.named_rewards:
            raise ArgumentError(f"There is no reward named {reward!r}. {nearest(reward, data.named_rewards)}")
    else:
        require_function("reward", reward, "lambda state, next_state: abs(next_state - state)")
        _require_blind_to_twins(data, reward)

    def value(i: int, j: int) -> Scalar:
        if isinstance(reward, str):
            return data.named_rewards[reward].get((i, j), 0)
        given = call("reward", reward, data.states[i], data.states[j])
        return given if type(given) is int else _amount(given, "reward from", data.states[i], data.states[j])

    rewards = {}
    for i in all_members(from_start(data).components):
        if any(values := tuple([value(i, j) for j in data.rows[i].targets])):
            rewards[i] = values
    symbolic = data.symbolic or not all(isinstance(r, RATIONALS) for values in rewards.values() for r in values)
    return replace(data, rewards=rewards, symbolic=symbolic)


def _require_blind_to_twins(data: ChainData, reward: UserFunction) -> None:
    forms: dict[int, list[State]] = {}
    for twin in data.twins:
        if (i := data.index.get(twin)) is not None:
            forms.setdefault(i, []).append(twin)
    for i in all_members(from_start(data).components) if forms else ():
        for j in data.rows[i].targets:
            state, target = data.states[i], data.states[j]
            moves = [(twin, target) for twin in forms.get(i, ())] + [(state, twin) for twin in forms.get(j, ())]
            for move in moves:
                if call("reward", reward, *move) != call("reward", reward, state, target):
                    pair = (target, move[1]) if move[0] is state else (state, move[0])
                    raise RulesError(twin_advice(*pair, "the reward tells them apart"))


def drift(data: ChainData, members: list[int], method: Method) -> int:
    """Return the sign of the infinity to which rewards add up in a closed class: 0 if they swing or it is unknown."""
    rewards: list[mpq] = [reward for i in members for reward in data.rewards.get(i, ()) if reward]
    if not all(map(is_rational, rewards)):
        return 0
    gain = rewards[0]
    if min(rewards) < 0 < max(rewards):
        shares = shares_within(replace(data, rates=None), members, method)
        gain = sum(divide(shares[i] * w * r, data.rows[i].divisor) for i in members for _, w, r in data.weighted(i))
    return sign(gain) if is_rational(gain) else 0


def _with_payoff(data: ChainData, payoff: UserFunction) -> ChainData:
    """Return the chain in which each ending makes one more move, which earns its payoff, to a new last state."""
    data.require_one_answer("payoff", payoff, data.endings)
    last, rows, rewards = len(data.rows), [*data.rows, NO_MOVES], dict(data.rewards)
    for i in from_start(data).endings:
        rows[i] = Row((last,), (1,), 1)
        if amount := _amount(call("payoff", payoff, data.states[i]), "payoff at", data.states[i]):
            rewards[i] = (amount,)
    symbolic = data.symbolic or not all(is_rational(rewards.get(i, (0,))[0]) for i in data.endings)
    endings = data.endings.difference(from_start(data).endings) | {last}
    return ChainData((*data.states, object()), rows, endings, data.start, symbolic, rewards)


def total_law(data: ChainData, reward: Reward, method: Method, payoff: UserFunction | None = None) -> TotalLaw:
    """Return the law of the sum of a reward over the moves of a game, and of the payoff at its ending."""
    paid = _with_rewards(data, reward) if payoff is None else _with_payoff(_with_rewards(data, reward), payoff)
    drifts, idle = set(), []
    for trap in from_start(data).traps:
        members = list(members_of(trap))
        if paid.rewards.keys().isdisjoint(members):
            idle += members  # the sum is complete there, although play goes on
        else:
            drifts.add(drift(paid, members, method))
    kind = AveragedTotalLaw if _is_averaged(data, reward) else TotalLaw
    return kind(ending_at(paid, paid.endings.union(idle)), method, drifts)
