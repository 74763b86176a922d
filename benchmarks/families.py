"""Shapes of chain. Each is stated as Python rules, for us and FLINT, and as a PRISM program, for Storm."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import comb
from typing import Any

Pairs = list[tuple[Any, Fraction]]


@dataclass(frozen=True)
class Case:
    start: Any
    step: Callable[[Any], Pairs]
    until: Callable[[Any], bool]
    prism: Callable[[], str]


def prism(variables: Mapping[str, tuple[int, int]], done: str, *commands: tuple[str, Iterable[str]]) -> str:
    """`variables` maps a name to its largest and first values. A command is a guard and its branches."""
    lines = [f"{name} : [0..{top}] init {first};" for name, (top, first) in variables.items()]
    lines += [f"[] !({done}) & {guard} -> {' + '.join(branches)};" for guard, branches in commands]
    lines.append(f"[] {done} -> true;")
    return "\n".join(
        ["dtmc", "module game", *lines, "endmodule", f'label "done" = {done};', "rewards true : 1; endrewards"]
    )


def _tabulated(start: int, top: int, step: Callable[[int], Pairs], end: int) -> Case:
    def program() -> str:
        rows = [
            (f"s={s}", [f"{p.numerator}.0/{p.denominator}.0 : (s'={target})" for target, p in step(s)])
            for s in range(top + 1)
            if s != end
        ]
        return prism({"s": (top, start)}, f"s={end}", *rows)

    return Case(start, step, lambda s: s == end, program)


def _plane_walk(start: int, top: int, hops: list[tuple[int, int]], until: Callable[[Any], bool], done: str) -> Case:
    chance = Fraction(1, len(hops))
    branches = [f"{chance} : (x'=x+({dx})) & (y'=y+({dy}))" for dx, dy in hops]
    return Case(
        (start, start),
        lambda at: [((at[0] + dx, at[1] + dy), chance) for dx, dy in hops],
        until,
        lambda: prism({"x": (top, start), "y": (top, start)}, done, ("true", branches)),
    )


def balls(n: int) -> Case:
    """Colourful balls on the partitions of n: many components of middling size."""
    pairs = n * (n - 1)

    def step(sizes: tuple[int, ...]) -> Pairs:
        colours = Counter(sizes).items()
        moves = [(sizes, Fraction(sum(size * (size - 1) for size in sizes), pairs))]
        for painter, painters in colours:
            for painted, candidates in colours:
                if ways := painter * painters * painted * (candidates - (painter == painted)):
                    after = [*sizes, painter + 1, painted - 1]
                    after.remove(painter)
                    after.remove(painted)
                    after.sort()
                    moves.append((tuple(after[painted == 1 :]), Fraction(ways, pairs)))
        return moves

    def program() -> str:
        branches = [f"({'+'.join(f'{k * (k - 1)}*c{k}' for k in range(1, n))})/{pairs} : true"]
        for a, b in ((x, y) for x in range(1, n) for y in range(1, n - x + 1)):
            shifts = {k: (k == a + 1) + (k == b - 1) - (k == a) - (k == b) for k in range(1, n + 1)}
            update = " & ".join(f"(c{k}'=c{k}+({shift}))" for k, shift in shifts.items() if shift)
            branches.append(f"{a * b}*c{a}*(c{b}-{int(a == b)})/{pairs} : {update or 'true'}")
        return prism({f"c{k}": (n // k, n * (k == 1)) for k in range(1, n + 1)}, f"c{n}=1", ("true", branches))

    return Case((1,) * n, step, lambda sizes: len(sizes) == 1, program)


def blue(n: int) -> Case:
    """The blue chain: tridiagonal."""
    pairs = n * (n - 1)

    def step(k: int) -> Pairs:
        up, down = Fraction((k + 1) * (n - k), pairs), Fraction((k - 1) * (n - k), pairs)
        return [move for move in ((k + 1, up), (k - 1, down), (k, 1 - up - down)) if move[1]]

    branches = [f"(k{d})*({n}-k)/{pairs} : (k'=k{d})" for d in ("+1", "-1")] + [f"1-2*k*({n}-k)/{pairs} : true"]
    return Case(1, step, lambda k: k == n, lambda: prism({"k": (n, 1)}, f"k={n}", ("true", branches)))


def dice(n: int) -> Case:
    """Roll and bank: a dense triangle with a very long answer."""
    return _tabulated(n, n, lambda m: [(left, Fraction(5**left * comb(m, left), 6**m)) for left in range(m + 1)], 0)


def grid(m: int) -> Case:
    """A walk from the centre of a square to its edge: one large component."""
    hops = [(1, 0), (-1, 0), (0, 1), (0, -1)]
    return _plane_walk(m // 2, m, hops, lambda at: 0 in at or m in at, f"x*y=0 | x={m} | y={m}")


def ruin3(coins: int) -> Case:
    """Three players pass coins until one has none: one large component, a short answer."""
    hops = [(1, -1), (-1, 1), (1, 0), (-1, 0), (0, 1), (0, -1)]
    return _plane_walk(coins // 3, coins, hops, lambda at: 0 in at or sum(at) == coins, f"x*y=0 | x+y={coins}")


def sparse(n: int) -> Case:
    """Seeded random moves: no structure, and so the worst fill-in."""

    def step(s: int) -> Pairs:
        draws = random.Random(s)
        odds = {target: draws.randint(1, 9) for target in sorted({s + 1, *draws.sample(range(n + 1), 3)})}
        total = sum(odds.values())
        return [(target, Fraction(weight, total)) for target, weight in odds.items()]

    return _tabulated(0, n, step, n)


def urn(n: int) -> Case:
    """Ehrenfest's urn from empty to full: tridiagonal, and far too ill-conditioned for floats."""
    branches = [f"1-k/{n} : (k'=k+1)", f"k/{n} : (k'=k-1)"]
    return Case(
        0,
        lambda k: [(k + hop, Fraction(ways, n)) for hop, ways in ((1, n - k), (-1, k)) if ways],
        lambda k: k == n,
        lambda: prism({"k": (n, 0)}, f"k={n}", ("true", branches)),
    )


def uphill(m: int) -> Case:
    """A walk against a drift to the far corner of a square: ill-conditioned, and not banded."""
    up, down = Fraction(1, 8), Fraction(3, 8)

    def step(at: tuple[int, int]) -> Pairs:
        x, y = at
        return [
            ((min(x + 1, m), y), up),
            ((x, min(y + 1, m)), up),
            ((max(x - 1, 0), y), down),
            ((x, max(y - 1, 0)), down),
        ]

    branches = [f"{up} : ({v}'=min({v}+1,{m}))" for v in "xy"] + [f"{down} : ({v}'=max({v}-1,0))" for v in "xy"]
    variables = {"x": (m, 0), "y": (m, 0)}
    return Case((0, 0), step, lambda at: at == (m, m), lambda: prism(variables, f"x+y={2 * m}", ("true", branches)))


def race(goal: int) -> Case:
    """Two players in turn add a die to their score: large and acyclic."""
    sixth = Fraction(1, 6)
    branches = [f"1/6 : (x'=y) & (y'=min(x+{face},{goal}))" for face in range(1, 7)]
    return Case(
        (0, 0),
        lambda at: [((at[1], min(at[0] + face, goal)), sixth) for face in range(1, 7)],
        lambda at: at[1] == goal,
        lambda: prism({"x": (goal, 0), "y": (goal, 0)}, f"y={goal}", ("true", branches)),
    )


FAMILIES = {family.__name__: family for family in (balls, blue, dice, grid, ruin3, sparse, urn, uphill, race)}
