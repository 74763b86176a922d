"""What a walk needs to know of the time that play spends in a tail."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import Enum
from math import comb, factorial
from typing import NamedTuple, TypeAlias

from flint import arb
from gmpy2 import mpq

from exactgames.chain.moves import State
from exactgames.numbers.algebraic import Algebraic, NumberField, to_flint
from exactgames.unbounded.tails import Jump

Real: TypeAlias = int | mpq | Algebraic | arb


class Far(Enum):
    """A state of our own, which stands for endlessly many of the game's."""

    ENDING = "any ending in a tail"
    AWAY = "play that never comes back"


class Site(NamedTuple):
    """The place where an excursion ends: the phase `target`, so many levels below the tail, or at depth 0 a state."""

    depth: int
    target: State


class Arithmetic(NamedTuple):
    """The choice between exact numbers and balls of about so many `bits`."""

    bits: int | None = None

    def lifted(self, number: mpq) -> Real:
        return mpq(number) if self.bits is None else arb(to_flint(number))


class Moments:
    """The moments of a sum X on an event: ``terms[n]`` is the mean of X^n on that event, times the event's chance.

    Adding two joins disjoint events. Multiplying two puts one stretch of play after an independent other.
    """

    __slots__ = ("terms",)

    def __init__(self, terms: Sequence[Real]) -> None:
        self.terms = terms

    def __add__(self, other: "Moments") -> "Moments":
        return Moments([one + two for one, two in zip(self.terms, other.terms)])

    def __mul__(self, other: "Moments") -> "Moments":
        ones, twos = self.terms, other.terms
        return Moments([sum(comb(n, j) * ones[j] * twos[n - j] for j in range(n + 1)) for n in range(len(ones))])


def term_moments(order: int, amount: mpq, is_a_wait: bool) -> list[mpq]:
    """Return the moments up to this order of a fixed amount, or of an exponential waiting time with that mean."""
    return [amount**n * (factorial(n) if is_a_wait else 1) for n in range(order + 1)]


class Excursions(ABC):
    """The law of play from some height and phase in a tail, until it is first below the tail or leaves it for good."""

    may_not_return: bool
    returns_slowly: bool  # the mean time is infinite even among the excursions that come back
    may_settle = False  # play may stay for ever among a few states of the tail

    def __init__(self, jumps: Sequence[Jump]) -> None:
        rewards = [jump.reward.constant for jump in jumps]
        self.always_pays = all(reward is not None and reward > 0 for reward in rewards)
        self.never_costs = all(reward is not None and reward >= 0 for reward in rewards)
        self.never_pays = all(reward == 0 for reward in rewards)

    @property
    def is_slow(self) -> bool:
        """Whether the mean time is infinite."""
        return self.may_not_return or self.returns_slowly

    @property
    def pays_slowly(self) -> bool:
        """Whether an excursion that comes back earns an infinite amount on average, if no move costs anything."""
        return self.returns_slowly and self.always_pays

    @abstractmethod
    def sites(self, height: int) -> list[Site]:
        """Return the sites at which an excursion from this height can end."""

    @abstractmethod
    def fields(self) -> list[NumberField] | None:
        """Return the number fields of the irrational chances, or None if the chances are not known exactly."""

    @abstractmethod
    def landings(self, height: int, order: int, by_reward: bool, arithmetic: Arithmetic) -> Mapping[Site, Moments]:
        """Return the moments of the turns, time or reward of an excursion, for each site, or raise `Unsuited`."""
