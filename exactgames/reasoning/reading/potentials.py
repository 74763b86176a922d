"""How large a simulation's result can be, in terms of its draws from laws with no bound.

A *potential* is a linear function of the slots of each shape that no move raises, but for some multiple of what it
draws. If it is at least the result at each ending, then its value at the start bounds every game. By Farkas' lemma
these conditions are linear in its coefficients. A linear programme proposes those, and they are checked exactly.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING, TypeAlias

from gmpy2 import mpq

from exactgames.explore.tracing.ranges import Growth
from exactgames.explore.tracing.terms import Affine, Term, as_affine, slot_terms

if TYPE_CHECKING:
    from exactgames.reasoning.reading.regions import Transition

Combination: TypeAlias = dict[Hashable, Term]  # a term for each unknown, which multiplies it

DENOMINATOR = 10**4
MOST_MOVES = 2000
_ONE, _AT_FIRST, _PER_DRAW = "the number 1", "the potential at the start", "the multiple of each draw"


def _slack(move: "Transition", place: Hashable, owed: Term) -> tuple[Combination, list[Hashable]]:
    """Return what must be 0 for every state, with the new unknowns in it, none of which may be negative.

    It is the fall of the potential, less what is `owed` and less multiples of the region's own inequalities.
    """
    source, region, target, terms, is_endless = move
    *own, drawn = slot_terms(source.size + 1)
    slack: Combination = {(source, k): term for k, term in enumerate(own)}
    slack[(source, None) if source.number else _AT_FIRST] = 1
    slack |= {_PER_DRAW: drawn if is_endless else 0, _ONE: -owed}
    for k, term in () if target.is_ending else [*enumerate(terms), (None, 1)]:
        slack[target, k] = slack.get((target, k), 0) - term
    atoms = {((atom, 1),) for term in slack.values() for atom, _ in as_affine(term).terms}
    facts: list[Term] = [1]
    for form in (Affine(form, 0) for form in {*region, *atoms}):
        ends = region.of(form)
        facts += [(form - end) * sign for end, sign in ((ends.low, 1), (ends.high, -1)) if abs(end) < math.inf]
    multiples: Combination = {(place, k): -fact for k, fact in enumerate(facts)}
    return slack | multiples, [*multiples]


def _least(debts: Sequence[tuple["Transition", Term]], may_grow: bool) -> mpq | None:
    """Return a bound on what the moves of any game owe in all. If it `may_grow`, that is times 1 plus all its draws."""
    from scipy.optimize import linprog
    from scipy.sparse import dok_array

    rows: defaultdict[Hashable, dict[Hashable, mpq]] = defaultdict(dict)
    bounds: dict[Hashable, tuple[float, float]] = {_ONE: (1, 1), _AT_FIRST: (0, math.inf)}
    bounds[_PER_DRAW] = 0, math.inf if may_grow else 0
    for place, (move, amount) in enumerate(debts):
        slack, multiples = _slack(move, place, amount)
        bounds |= dict.fromkeys(multiples, (0, math.inf))
        for unknown, term in slack.items():
            bounds.setdefault(unknown, (-math.inf, math.inf))
            for atom, factor in (*as_affine(term).terms, (None, as_affine(term).constant)):
                rows[place, atom][unknown] = mpq(factor)
    column, matrix = {unknown: k for k, unknown in enumerate(bounds)}, dok_array((len(rows), len(bounds)))
    for i, row in enumerate(rows.values()):
        for unknown, factor in row.items():
            matrix[i, column[unknown]] = float(factor)
    cost = [float(unknown in (_AT_FIRST, _PER_DRAW)) for unknown in bounds]
    found = linprog(cost, A_eq=matrix, b_eq=[0] * len(rows), bounds=[*bounds.values()])
    if not found.success:
        return None
    values = {unknown: mpq(Fraction(x).limit_denominator(DENOMINATOR)) for unknown, x in zip(bounds, found.x)}
    is_within = all(low <= values[unknown] <= high for unknown, (low, high) in bounds.items())
    is_solved = not any(sum(factor * values[unknown] for unknown, factor in row.items()) for row in rows.values())
    return max(values[_AT_FIRST], values[_PER_DRAW]) if is_within and is_solved else None


def growth_of(moves: Sequence["Transition"], scale: mpq) -> Growth | None:
    """Return the growth of all the numbers in the results whose range has no end, if the draws are shown to be few.

    The m-th moment of each draw from an endless law is at most ``(m * scale)**m``.
    """
    within = [(move, 0) for move in moves if not move.target.is_ending]
    sizes: defaultdict[tuple[int, int], list[tuple[Transition, Term]]] = defaultdict(list)  # by slot and sign
    for move in (move for move in moves if move.target.is_ending):
        for (slot, term), sign in product(enumerate(move.terms), (1, -1)):
            sizes[slot, sign] += [] if move.region.of(term).size else [(move, term * sign)]
    if len(moves) > MOST_MOVES or not any(sizes.values()):
        return None
    bounds = [_least([(move, int(move.is_endless)) for move in moves], may_grow=False)]
    bounds += [_least([*within, *own], may_grow=True) for own in sizes.values() if own and bounds[0] is not None]
    return None if None in bounds else Growth(max(bounds[1:]) * (1 + bounds[0] * scale), 1)  # type: ignore[operator,type-var]
