"""Questions about a walk, answered on its core. A move from a port has the moments of a whole excursion."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from math import comb
from typing import NamedTuple, cast

from flint import arb
from gmpy2 import mpq

from exactgames.analysis.distribution.law import Law
from exactgames.analysis.hitting import Chances, chances_of, key_of
from exactgames.analysis.structure import from_start
from exactgames.chain.moves import State, UserFunction
from exactgames.linalg.components import all_members, members_of
from exactgames.linalg.lu import Factors, factor
from exactgames.linalg.rows import Unsuited
from exactgames.numbers.bounds import Bounds, Undecided, between
from exactgames.numbers.convert import divide, sums_by_key, to_public
from exactgames.numbers.rounding import ball_precision, ends_of_ball
from exactgames.numbers.types import Number, Scalar
from exactgames.unbounded.censored_chain import CensoredChain
from exactgames.unbounded.common_field import CommonField
from exactgames.unbounded.excursions import Arithmetic, Far, Real, term_moments
from exactgames.unbounded.frontier import Frontier
from exactgames.unbounded.views import FirstTurns, View


class Edge(NamedTuple):
    """A move of the censored chain. `terms[n]` is its chance times the mean of the n-th power of what it adds."""

    target: int
    terms: Sequence[Real]


class ByState(NamedTuple):
    """The share of time, or the visits, at each state outside the tails, and their sum over the `rest`.

    That sum is None if it may be infinite. Play that `drifts` ever further, or for an infinite mean time, gives no
    state a share of its time.
    """

    values: dict[State, Number]
    rest: Number | None
    drifts: bool = False


def _scalar(value: Real) -> Scalar:
    if not isinstance(value, arb):
        return cast(Scalar, value)
    if not value.is_finite():
        raise Undecided("The precision is too low.")
    return between(*ends_of_ball(value))


def _chance(value: Real) -> Scalar:
    found = _scalar(value)
    return between(max(found.ends[0], 0), min(found.ends[1], 1)) if isinstance(found, Bounds) else found


class WalkView(View):
    """The view of a walk's censored chain, on which first-step equations are solved exactly or in balls."""

    def __init__(self, frontier: Frontier, core: CensoredChain, arithmetic: Arithmetic) -> None:
        super().__init__(frontier)
        self.data, self.ended, self.ports, self.arithmetic = core.data, core.data.endings, core.ports, arithmetic
        self.structure = from_start(self.data)
        self._transient = sorted(all_members(self.structure.transient))
        self._field = (None if arithmetic.bits else core.field) or CommonField([])
        self._away = self.data.index.get(Far.AWAY)

    def _precision(self) -> AbstractContextManager[None]:
        return ball_precision(3 * self.arithmetic.bits) if self.arithmetic.bits else nullcontext()

    def _edges(self, i: int, order: int = 0, by_reward: bool = False) -> Iterator[Edge]:
        data, lifted = self.data, self.arithmetic.lifted
        if (port := self.ports.get(i)) is None:
            wait = 1 if data.rates is None else divide(1, data.rates[i])
            for j, weight, reward in data.weighted(i):
                chance, term = divide(weight, data.rows[i].divisor), reward if by_reward else wait
                yield Edge(j, [lifted(chance * m) for m in term_moments(order, term, data.rates is not None)])
            return
        zeros = [lifted(mpq(0))] * order if by_reward and port.excursions.never_pays else []
        landings = port.excursions.landings(port.height, order - len(zeros), by_reward, self.arithmetic)
        back = [
            Edge(data.index[port.targets[site]], [*map(self._field.holding, found.terms), *zeros])
            for site, found in landings.items()
        ]
        yield from back
        if port.excursions.may_not_return:
            assert self._away is not None
            yield Edge(self._away, [lifted(mpq(1)) - sum(edge.terms[0] for edge in back), *zeros])

    def _factors(self, members: Sequence[int]) -> Factors:
        """Return the LU factors of the identity less the moves among these states, all of which play can get out of."""
        place, one = {i: k for k, i in enumerate(members)}, self.arithmetic.lifted(mpq(1))
        matrix = [{k: one} for k in range(len(members))]
        for row, i in zip(matrix, members):
            for j, (chance,) in self._edges(i):
                if j in place:
                    row[place[j]] = row.get(place[j], 0) - chance
        return factor(matrix)

    def _visits(self, members: Sequence[int], entering: Mapping[int, Real]) -> dict[int, Real]:
        factors = self._factors(members).transposed()
        return dict(zip(members, factors.back(factors.forward([entering.get(i, 0) for i in members]))))

    @cached_property
    def _start(self) -> dict[int, Real]:
        return {i: self.arithmetic.lifted(chance) for i, chance in self.data.start.items()}

    @cached_property
    def _settling(self) -> dict[int, Real]:
        """The chance of ending up in each ending and trap, by its first member."""
        closed = [members_of(part) for part in (*sorted(self.structure.endings), *self.structure.traps)]
        if len(closed) == 1:
            return {closed[0][0]: 1}
        arriving: dict[int, Real] = dict.fromkeys(range(len(self.data.states)), 0) | self._start
        for i, visits in self._visits(self._transient, self._start).items():
            for j, (chance,) in self._edges(i):
                arriving[j] += visits * chance
        return {members[0]: sum(arriving[i] for i in members) for members in closed}

    def ending_chance(self) -> Scalar:
        if not self.structure.traps:
            return 1
        with self._precision():
            return _chance(sum(self._settling[i] for i in self.structure.endings))

    def outcomes(self, key: UserFunction | None) -> Chances:
        if Far.ENDING in self.data.index:
            raise Unsuited
        groups: dict[State, list[int]] = {}
        for i in sorted(self.structure.endings):
            groups.setdefault(key_of(key, self.data.states[i]) if key else self.data.states[i], []).append(i)
        if len(groups) == 1:
            return chances_of(self.data, dict.fromkeys(groups, self.finite()))
        with self._precision():
            chances = {name: _chance(sum(self._settling[i] for i in ends)) for name, ends in groups.items()}
        self.require_the_condition()
        return chances_of(self.data, {name: self.conditioned_chance(chance) for name, chance in chances.items()})

    def chance_of(self, endings: Collection[State]) -> Scalar:
        """Return the chance of coming to one of these endings, all of which are outside the tails."""
        passing = [i for i in self.structure.endings if self.data.states[i] in endings]
        if len(passing) == len(self.structure.endings):
            return self.finite() if passing else 0
        with self._precision():
            return self.conditioned_chance(_chance(sum(self._settling[i] for i in passing)))

    def _is_slow(self, members: Collection[int]) -> bool:
        return any(port.excursions.is_slow for i, port in self.ports.items() if i in members)

    def _always_pays(self, members: Collection[int]) -> bool:
        """Return whether a total is shown to grow with the length, wherever the mean length is infinite."""
        own = (i for i in members if i not in self.ports and i != self._away)
        rewards = [mpq(reward) for i in own for _, _, reward in self.data.weighted(i)]
        ports = [port.excursions for i, port in self.ports.items() if i in members]
        is_sure = not (self.is_conditioned or self.structure.traps)
        if is_sure and min(rewards, default=0) >= 0 and all(port.never_costs for port in ports):
            return any(port.pays_slowly for port in ports)
        in_core = all(reward > 0 for reward in rewards)
        return in_core and all(port.always_pays for port in ports)

    def _is_infinite(self, counted: set[int], by_reward: bool) -> bool:
        """Return whether endless or slow play adds to the sum. If the chain is conditioned, only games that end do."""
        ports = [i for i, port in self.ports.items() if not (by_reward and port.excursions.never_pays)]
        if not self.is_conditioned:
            traps = set(all_members(self.structure.traps)) - {self._away}
            pays = any(any(self.data.rewards.get(i, ())) or i in ports for i in traps) if by_reward else bool(traps)
            return pays or self._is_slow(ports)
        slow = [i for i in ports if i in counted and self.ports[i].excursions.returns_slowly]
        if slow and not any(counted.issuperset({*self.data.rows[i].targets} - {self._away}) for i in slow):
            raise Unsuited  # the long excursions may be just those that come back to where play is lost
        return bool(slow)

    def moment(self, k: int, by_reward: bool = False) -> Scalar | float:
        self.require_the_condition()
        if not k:
            return 1
        live = self.structure.live if self.is_conditioned else self._transient
        counted = {*live, *self.structure.endings} if self.is_conditioned else set(range(len(self.data.rows)))
        if self._is_infinite(counted, by_reward):
            if by_reward and not self._always_pays(counted):
                raise Unsuited
            return math.inf
        with self._precision():
            factors = self._factors(live)
            edges = [[edge for edge in self._edges(i, k, by_reward) if edge.target in counted] for i in live]
            known: list[dict[int, Real]] = [dict.fromkeys(counted, 1)]  # the moments of order 0 are chances of ending
            if self.is_conditioned:
                at_once = [sum(terms[0] for j, terms in own if j in self.data.endings) for own in edges]
                known[0].update(zip(live, factors.back(factors.forward(at_once))))
            for n in range(1, k + 1):  # the n-th power of a move's term and of the rest, by the binomial theorem
                right = [
                    sum(comb(n, m) * terms[n - m] * known[m].get(j, 0) for j, terms in own for m in range(n))
                    for own in edges
                ]
                known.append(dict(zip(live, factors.back(factors.forward(right)))))
            found = _scalar(sum(chance * known[k].get(i, 0) for i, chance in self._start.items()))
        return self.conditioned(found)

    def visits(self) -> ByState:
        """Return the expected visits. An excursion never meets a state outside its tail, so those lose none."""
        if Far.ENDING in self.data.index:
            raise Unsuited
        with self._precision():
            counts = self._visits(self._transient, self._start) | {i: self._settling[i] for i in self.structure.endings}
            is_endless = self._is_slow(self.ports) or not self.ports.keys() <= counts.keys()
            rest = None if is_endless else to_public(_scalar(sum(counts[i] for i in self.ports)))
        outside = ((i, s) for i, s in enumerate(self.data.states) if i not in self.ports and i != self._away)
        shown = {state: to_public(_scalar(counts[i])) if i in counts else math.inf for i, state in outside}
        return ByState(shown, rest)

    def total(self) -> Law:
        return _Total(self)

    def long_run(self) -> ByState:
        """Return the stationary law. In a closed class, a state's share is its time between two returns to one."""
        if Far.ENDING in self.data.index or any(port.excursions.may_settle for port in self.ports.values()):
            raise Unsuited
        shares: dict[int, Real] = dict.fromkeys(range(len(self.data.states)), 0)
        drifts = False
        with self._precision():
            shares |= {i: self._settling[i] for i in self.structure.endings}
            for members in map(members_of, self.structure.traps):
                base, *others = members
                if base == self._away or self._is_slow(set(members)):
                    drifts = True
                    continue
                leaving = sums_by_key((j, chance) for j, (chance,) in self._edges(base))
                times = self._visits(others, leaving) | {base: self.arithmetic.lifted(mpq(1))}
                for i in members if self.data.rates else self.ports.keys() & members:
                    times[i] *= sum(terms[1] for _, terms in self._edges(i, order=1))
                cycle = sum(times.values())
                shares |= {i: self._settling[base] * time / cycle for i, time in times.items()}
            rest = _chance(sum(shares.pop(i) for i in self.ports))
        shown = {self.data.states[i]: to_public(_chance(share)) for i, share in shares.items() if i != self._away}
        return ByState(shown, to_public(rest), drifts)


class _Total(FirstTurns):
    """The law of a walk's total reward. It has only moments, and leaves its chances to a cut."""

    def __init__(self, view: WalkView) -> None:
        super().__init__(view.frontier)
        self._view = view

    def moment(self, k: int) -> Scalar | float:
        return self._view.moment(k, by_reward=True)

    def finite(self) -> Scalar:
        """Return the chance that play ends or, if endless play earns nothing more, 1."""
        may_go_on = self._view.structure.traps and not self.is_conditioned
        return 1 if may_go_on and not isinstance(self.moment(1), float) else self._view.finite()

    def _unsuited(self, *_: object) -> Scalar:
        raise Unsuited

    pmf = cdf = quantile = mode = _unsuited  # type: ignore[assignment]
