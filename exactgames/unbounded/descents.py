"""Excursions into a tail in which every level is like every other.

Let x give, for each phase, the law of where play is when it first falls below the level that it began on. A move that
rises by d is followed by such descents, one after another, until play has come down those d levels too. That gives a
system x = F(x) of polynomials with positive coefficients, whose least solution is the true one. With moments in place
of chances the same F gives each order from the lower ones, by one linear system in its Jacobian. This is
the matrix-analytic method of Neuts (1981).

The graph of the phases decides what is sure and what is finite, by the mean rise in each of its closed classes. For
that, play must have `room` below it to go from any phase to any other without leaving the levels that are alike.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np
from gmpy2 import mpq

from exactgames.analysis.classes import shares_within
from exactgames.analysis.structure import from_start
from exactgames.chain.data import NO_MOVES, ChainData
from exactgames.errors import SolverError
from exactgames.linalg.components import members_of
from exactgames.linalg.lu import factor
from exactgames.linalg.rows import Unsuited, row_in_proportion
from exactgames.numbers.algebraic import Algebraic, NumberField
from exactgames.numbers.convert import sums_by_key
from exactgames.reasoning.reading.paths import Unfollowed
from exactgames.unbounded.excursions import Arithmetic, Excursions, Far, Moments, Real, Site, term_moments
from exactgames.unbounded.fixed_points import least_solution
from exactgames.unbounded.ladder_heights import ladder_heights
from exactgames.unbounded.tails import Jump, Phase

T = TypeVar("T", mpq, Moments)
Unknown: TypeAlias = tuple[Phase, Site]

MOST_UNKNOWNS = 400


def room(jumps: Mapping[Phase, list[Jump]]) -> int:
    """Return how far play may have to fall to reach any phase and go round a loop, which visits each at most twice."""
    fall = max([0, *(-jump.rise for moves in jumps.values() for jump in moves if jump.rise is not None)])
    return (2 * len(jumps) + 1) * fall


def _add(totals: dict[Site, T], site: Site, value: T) -> None:
    totals[site] = totals[site] + value if site in totals else value


class Descents(Excursions):
    """The excursions from the first phase in `jumps`, which has all that it leads to. Their chances are constant."""

    def __init__(self, jumps: Mapping[Phase, list[Jump]], by_time: bool) -> None:
        super().__init__([jump for moves in jumps.values() for jump in moves])
        self.first, self._by_time = next(iter(jumps)), by_time
        self.jumps = {
            phase: [j if j.rise is None or jumps[j.target] else j._replace(rise=None, target=Far.ENDING) for j in moves]
            for phase, moves in jumps.items()
            if moves
        }
        self._highest = max([0, *(jump.rise or 0 for moves in self.jumps.values() for jump in moves)])
        self._chances: dict[Arithmetic, list[Real]] = {}
        self._moments: dict[tuple[int, bool, Arithmetic], list[Moments]] = {}
        self.unknowns = self._possible()
        self._pays_without_drift = False  # some move of a closed class in which the mean rise is 0
        drifts = self._drifts()
        self.may_settle, self.returns_slowly = None in drifts, 0 in drifts
        self.may_not_return = any(drift is None or drift > 0 for drift in drifts)

    @property
    def pays_slowly(self) -> bool:
        return self._pays_without_drift

    def _from_heights(self, x: Mapping[Unknown, T], highest: int) -> dict[tuple[int, Phase], dict[Site, T]]:
        """Return the law of where play first falls below height 0, from each height and phase, if x is that at 0."""
        found: dict[tuple[int, Phase], dict[Site, T]] = {}
        for height in range(highest + 1):
            found |= {(height, phase): {} for phase in self.jumps}
            for (phase, (depth, target)), value in x.items():
                if 0 < depth <= height:
                    for site, onward in found[height - depth, target].items():
                        _add(found[height, phase], site, value * onward)
                else:
                    _add(found[height, phase], Site(depth and depth - height, target), value)
        return found

    def _applied(self, x: Mapping[Unknown, T], weight: Callable[[Jump], T]) -> dict[Unknown, T]:
        """Return F(x), where `weight` gives the chance or the moments of each move."""
        onward = self._from_heights(x, self._highest)
        result: dict[Unknown, T] = {}
        for phase, moves in self.jumps.items():
            totals: dict[Site, T] = {}
            for jump in moves:
                own = weight(jump)
                if jump.rise is None or jump.rise < 0:
                    _add(totals, Site(-(jump.rise or 0), jump.target), own)
                else:
                    for site, value in onward[jump.rise, jump.target].items():
                        _add(totals, site, own * value)
            result |= {(phase, site): value for site, value in totals.items()}
        return result

    def _possible(self) -> list[Unknown]:
        """Return the unknowns that are not 0: each phase, with each site at which its descent can end."""
        known: dict[Unknown, mpq] = {}
        while len(found := self._applied(known, lambda _: mpq(1))) > len(known):
            if len(found) > MOST_UNKNOWNS:
                raise Unfollowed("it has too many phases, or falls by too much in a turn")
            known = dict.fromkeys(found, mpq(1))
        return list(known)

    def sites(self, height: int) -> list[Site]:
        return list(self._from_heights(dict.fromkeys(self.unknowns, mpq(1)), height)[height, self.first])

    def _drifts(self) -> list[mpq | None]:
        """Return the mean rise in each closed class of phases, or None if its rises cancel along every loop."""
        number = {phase: i for i, phase in enumerate(self.jumps)}
        moves = list(self.jumps.values())
        rows = []
        for own in moves:
            chances = sums_by_key((len(moves) if j.rise is None else number[j.target], j.chance.at(0)) for j in own)
            rows.append(row_in_proportion(tuple(chances), list(chances.values()), False))
        data = ChainData(tuple(range(len(rows) + 1)), [*rows, NO_MOVES], frozenset([len(rows)]), {0: mpq(1)})
        drifts: list[mpq | None] = []
        for members in map(members_of, from_start(data).traps):
            heights, order, is_level = {members[0]: 0}, [members[0]], True
            for i in order:
                for rise, phase, *_ in moves[i]:
                    order += [] if number[phase] in heights else [number[phase]]
                    is_level &= heights.setdefault(number[phase], heights[i] + (rise or 0)) == heights[i] + (rise or 0)
            shares = shares_within(data, members, "auto")
            rises = (shares[i] * jump.chance.at(0) * jump.rise for i in members for jump in moves[i])
            drifts.append(None if is_level else sum(rises))
            self._pays_without_drift |= drifts[-1] == 0 and any(j.reward.constant for i in members for j in moves[i])
        return drifts

    @cached_property
    def _exact(self) -> list[Real] | None:
        """The exact values of the unknowns, or None if they are not found."""
        if not self.unknowns:
            return []
        if not self.may_not_return and len(self.unknowns) == len(self.jumps):  # each phase has only one way back
            return [mpq(1)] * len(self.unknowns)
        if len(self.jumps) > 1:
            return None
        own = self.jumps[self.first]
        steps = sums_by_key((jump.rise, jump.chance.at(0)) for jump in own if jump.rise is not None)
        resets = sums_by_key((Site(0, jump.target), jump.chance.at(0)) for jump in own if jump.rise is None)
        if (falls := ladder_heights(steps)) is None:
            return None
        left = 1 - sum(falls.values())  # resets share it by their chances, which are the same in every turn
        chances = [
            falls[site.depth] if site.depth else left * resets[site] / sum(resets.values()) for _, site in self.unknowns
        ]
        if self._step(chances) != chances:
            raise SolverError(
                "The chances of coming back failed their exact check, and are withheld. Please report it."
            )
        return chances

    def fields(self) -> list[NumberField] | None:
        return None if self._exact is None else [x.field for x in self._exact if isinstance(x, Algebraic)][:1]

    def _step(self, x: list[Real]) -> list[Real]:
        return list(map(self._applied(dict(zip(self.unknowns, x)), lambda jump: jump.chance.at(0)).get, self.unknowns))

    def _linearised(self, x: list[Real], arithmetic: Arithmetic) -> tuple[list[Real], list[list[Real]]]:
        """Return F(x), and the identity less its Jacobian. First moments give gradients, by the product rule."""
        units, lifted = np.identity(len(x), dtype=object), arithmetic.lifted
        given = {unknown: Moments([value, unit]) for unknown, value, unit in zip(self.unknowns, x, units)}
        found = self._applied(given, lambda jump: Moments([lifted(jump.chance.at(0)), 0]))
        values, gradients = zip(*(found[unknown].terms for unknown in self.unknowns))
        return list(values), [list(unit - gradient) for unit, gradient in zip(units, gradients)]

    def _solved(self, arithmetic: Arithmetic) -> list[Real]:
        if arithmetic.bits is None or not self.unknowns:
            assert self._exact is not None
            return self._exact
        if arithmetic not in self._chances:
            groups = [phase for phase, _ in self.unknowns]
            self._chances[arithmetic] = least_solution(
                self._step, lambda x: self._linearised(x, arithmetic), groups, arithmetic.bits
            )
        return self._chances[arithmetic]

    def _with_moments(self, order: int, by_reward: bool, arithmetic: Arithmetic) -> list[Moments]:
        chances = self._solved(arithmetic)
        if not order:
            return [Moments([chance]) for chance in chances]
        if (asked := (order, by_reward, arithmetic)) in self._moments:
            return self._moments[asked]

        def weight(jump: Jump) -> Moments:
            if (term := jump.reward.constant if by_reward else 1 / jump.rate.at(0) if self._by_time else 1) is None:
                raise Unsuited
            return Moments([arithmetic.lifted(jump.chance.at(0) * m) for m in term_moments(order, term, self._by_time)])

        lower = self._with_moments(order - 1, by_reward, arithmetic)
        found = self._applied({u: Moments([*known.terms, 0]) for u, known in zip(self.unknowns, lower)}, weight)
        _, matrix = self._linearised(chances, arithmetic)
        factors = factor([{j: arithmetic.lifted(a) if type(a) is int else a for j, a in enumerate(r)} for r in matrix])
        highest = factors.back(factors.forward([found[unknown].terms[order] for unknown in self.unknowns]))
        self._moments[asked] = [Moments([*known.terms, value]) for known, value in zip(lower, highest)]
        return self._moments[asked]

    def landings(self, height: int, order: int, by_reward: bool, arithmetic: Arithmetic) -> Mapping[Site, Moments]:
        x = dict(zip(self.unknowns, self._with_moments(order, by_reward, arithmetic)))
        return self._from_heights(x, height)[height, self.first]
