"""A proved bound on the mean number of turns left, by the criterion of Foster (1953).

If W is never negative, and one turn lowers its mean by at least 1, then play lasts at most W turns on average. That
must hold on a region which play cannot leave but by ending. The explored states suggest the region, and a linear
programme on them suggests W, from the sizes of the counters and of their differences. Both are then proved from the
rules as they were read, for all states.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations

from gmpy2 import mpq

from exactgames.chain.moves import Start, State
from exactgames.errors import ExactGamesError
from exactgames.expressions.evaluation import evaluate
from exactgames.expressions.trees import TRUE, Node, apply, minus, name, number
from exactgames.numbers.reading import read_rational
from exactgames.reasoning.family_spec import FamilySpec, Point, guarded, holds
from exactgames.reasoning.invariants import kept_by_moves
from exactgames.reasoning.logic.deduction import Reasoner
from exactgames.reasoning.logic.domains import OutOfReach
from exactgames.reasoning.reading.game import as_family_state, read_game
from exactgames.reasoning.reading.paths import Need, Unfollowed
from exactgames.unbounded.frontier import Frontier

MOST_COUNTERS = 4
SAMPLE = 400  # states
SAFETY = 2  # times the fall that the sample needs
DENOMINATOR = 1000


def _turns_left(spec: FamilySpec, region: Node, bound: Node, state: State) -> mpq | None:
    """Return the `bound` at a state, or None outside the `region` in which it was proved."""
    if isinstance(state, str):  # which the reading has shown to be an ending
        return mpq(0)
    point = spec.point_at(as_family_state(state), {})
    if holds(spec.until, point):
        return mpq(0)
    return evaluate(bound, point) if holds(region, point) else None


def _after_a_turn(spec: FamilySpec, size: Node) -> Node:
    """Return the mean of a function of the state after one turn, where it counts as 0 at an ending."""
    playing = guarded(apply("not", spec.until), size)
    moves = [move for move in spec.moves if not move.is_named]
    return apply("+", 0, *(m.summed(apply("*", m.probability, spec.after(m.target, playing))) for m in moves))


def _proposed(spec: FamilySpec, sizes: Sequence[Node], points: Sequence[Point]) -> Node | None:
    """Return a combination of the sizes that falls fast enough at all these points, found by linear programming."""
    from scipy.optimize import linprog

    later = [_after_a_turn(spec, size) for size in sizes]
    now = [[float(evaluate(size, point)) for size in sizes] for point in points]
    rises = [[float(evaluate(mean, point)) - own for mean, own in zip(later, row)] for point, row in zip(points, now)]
    cost = [sum(column) for column in zip(*now)]
    for least in (0, None):  # a size that counts against the bound is safe only where it stays small
        rows = [*rises, *([-value for value in row] for row in now)]
        found = linprog(cost, rows, [-SAFETY] * len(rises) + [0] * len(now), bounds=(least, None))
        if found.success:
            weights = (read_rational("weight", Fraction(x).limit_denominator(DENOMINATOR)) for x in found.x)
            return apply("+", 1, *(apply("*", number(w), size) for w, size in zip(weights, sizes) if w))
    return None


def _is_followed(reasoner: Reasoner, facts: list[Node], needs: Sequence[Need]) -> bool:
    return all(reasoner.truth([*facts, *need.facts], need.goal) for need in needs)


def _found(seen: Frontier) -> Callable[[State], mpq | None] | None:
    game = seen.game
    if game.key or game.held or game.until is None or game.form == "rates":
        return None
    like = next(iter(game.start)) if isinstance(game.start, Start) else game.start
    reading = read_game(replace(game, start=like), (), frozenset(), TRUE, Reasoner((), ()))
    spec = reading.spec
    if spec is None or spec.indices or len(spec.state) > MOST_COUNTERS:
        return None
    reasoner = Reasoner(spec.state, ())
    counters = [*map(name, spec.state), *(minus(*map(name, pair)) for pair in combinations(spec.state, 2))]
    # An ending that is not wanted has a row, which holds play there.
    playing = [i for i, row in enumerate(seen.rows[:SAMPLE]) if row.targets and not game.until(seen.states[i])]
    points = [spec.point_at(as_family_state(seen.states[i]), {}) for i in playing]
    if not points or any(_differs(spec, seen, i, point) for i, point in zip(playing, points)):
        return None
    bounds = []
    for sample in points, points[len(points) // 2 :]:
        for counter in counters:
            values = [evaluate(counter, point) for point in sample]
            bounds += [apply(">=", counter, number(min(values))), apply("<=", counter, number(max(values)))]
    region = apply("and", *kept_by_moves(spec, list(dict.fromkeys(bounds)), reasoner, unless=spec.until))
    inside = [point for point in points if holds(region, point)]
    bound = _proposed(spec, [number(1), *(apply("abs", counter) for counter in counters)], inside) if inside else None
    if bound is None:
        return None
    facts = [region, apply("not", spec.until)]
    falls = apply("<=", apply("+", _after_a_turn(spec, bound), 1), bound)
    at_first, of_any_state, in_play = reading.needs
    is_read = _is_followed(reasoner, [], [*at_first, *of_any_state]) and _is_followed(reasoner, facts, in_play)
    is_proved = is_read and all(reasoner.truth(facts, goal) for goal in (apply(">=", bound, 0), falls))
    return partial(_turns_left, spec, region, bound) if is_proved else None


def _differs(spec: FamilySpec, seen: Frontier, i: int, point: Point) -> bool:
    """Return whether the moves that were read are not the real ones at this state."""
    row, left = seen.rows[i], defaultdict[object, mpq](mpq)
    for j, weight in row.moves():
        left[as_family_state(seen.states[j])] += mpq(weight, row.divisor)
    for move in spec.steps(point):
        left[move.ending or spec.state_at(move.target)] -= move.probability
    return any(left.values())


def proved_drift(seen: Frontier) -> Callable[[State], mpq | None] | None:
    """Return a proved bound on the mean turns left, as a function of the state, or None if none is found."""
    with suppress(Unfollowed, OutOfReach, ExactGamesError, TypeError, ValueError):  # the last two for odd states
        return _found(seen)
    return None
