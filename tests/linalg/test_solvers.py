"""Every method is forced on the same generated systems, and must agree with sympy and with the others."""

import random
from dataclasses import astuple
from fractions import Fraction
from itertools import pairwise

import pytest
import sympy
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactgames as eg
from exactgames.analysis.structure import from_start
from exactgames.linalg import solver, substitution
from exactgames.linalg.components import components_from, members_of
from exactgames.linalg.dense import DenseBlock
from exactgames.linalg.digits import join, split
from exactgames.linalg.lifting import LiftingBlock
from exactgames.linalg.lu import LUBlock
from exactgames.linalg.rows import Row, Unsuited, Vector, satisfies, transpose
from exactgames.linalg.shooting import ShootingBlock
from exactgames.linalg.wells import WellBlock
from exactgames.testing import absorbing_chains, chains

METHODS = ["auto", "lu", "lifting"]
BLOCKS = [LUBlock, DenseBlock, LiftingBlock, WellBlock]
TINY = Fraction(1, 10**30)


@st.composite
def blocks(draw):
    """A ring with extra moves, whose weights may be very long, and a leak from every row."""
    size = draw(st.integers(2, 9))
    top = draw(st.sampled_from([9, 2**40, 2**47, 10**30, 10**70]))
    rows = []
    for i in range(size):
        targets = sorted({(i + 1) % size, *draw(st.lists(st.integers(0, size - 1), max_size=3))} - {i})
        weights = [draw(st.integers(1, top)) for _ in targets]
        rows.append(Row(targets, weights, sum(weights) + 1 + sum(weights) // draw(st.integers(1, 50))))
    return rows, [draw(st.integers(-(10 ** draw(st.sampled_from([1, 90]))), 10**40)) for _ in rows]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("method", BLOCKS)
@given(system=blocks())
def test_every_block_method_solves_the_system(method, transposed, system):
    rows, b = system
    block = method(rows)
    equations = transpose(rows, range(len(rows))) if transposed else rows
    for right in b, [1] * len(b), b:  # later solves reuse the factors and what was learnt of the denominator
        x = block.solve([mpq(value).numerator for value in right], transposed)
        for i, (targets, weights, divisor) in enumerate(map(astuple, equations)):
            assert divisor * x.at(i) == right[i] + sum(w * x.at(j) for j, w in zip(targets, weights))


@given(st.integers(2, 12), st.booleans(), st.integers(0, 2), st.booleans(), st.randoms())
def test_shooting_agrees_with_a_dense_solve_or_gives_up(size, is_path, strays, transposed, rng):
    order = rng.sample(range(size), size)
    falls_back = {(i, order[0]) for i in order[1:]} | {(order[0], order[-1])}
    moves = {*pairwise(order), *(pairwise(order[::-1]) if is_path else falls_back)}
    moves |= {tuple(rng.sample(order, 2)) for _ in range(strays)}
    rows = []
    for i in range(size):
        targets = sorted((j for source, j in moves if source == i), key=lambda _: rng.random())
        weights = [rng.randint(1, rng.choice([3, 10**200])) for _ in targets]
        rows.append(Row(targets, weights, sum(weights) + (i == 0) + rng.randint(0, 1)))
    b = [rng.randint(-9, 9) for _ in rows]
    try:
        x = ShootingBlock(rows).solve(b, transposed)
    except Unsuited:
        assert strays
    else:
        expected = DenseBlock(rows).solve(b, transposed)
        assert [x.at(i) for i in order] == [expected.at(i) for i in order]


@given(absorbing_chains())
def test_every_method_agrees_with_sympy(chain):
    moving = [state for state in chain.states if state not in chain.endings]
    matrix = sympy.eye(len(moving))
    for i, state in enumerate(moving):
        for target, chance, _ in chain.moves(state):
            if target in moving:
                matrix[i, moving.index(target)] -= chance
    expected = dict(zip(moving, matrix.LUsolve(sympy.ones(len(moving), 1)))) if moving else {}
    for method in METHODS:
        lengths = chain.expected_lengths(method=method)
        assert {state: lengths[state] for state in moving} == expected


@given(chains(max_states=12))
def test_methods_agree_on_every_question(chain):
    def answers(method):
        law = chain.length(method=method)
        asked = (chain.outcomes, chain.visits, chain.stationary, chain.expected_lengths)
        return law.mean(), law.moment(3), [question(method=method) for question in asked]

    assert answers("auto") == answers("lu") == answers("lifting")


def walk_on_square(side, weigh, until):
    def step(at):
        near = [(at[0] + dx, at[1] + dy) for dx, dy in [(1, 0), (-1, 0), (0, 1), (0, -1)]]
        odds = {to: weigh(at, to) for to in near if min(to) >= 0 and max(to) <= side}
        return {to: Fraction(weight) / sum(odds.values()) for to, weight in odds.items()}

    return eg.Chain.from_rules((0, 0), step, until=until)


def towards(*wells):
    def distance(at):
        return min(abs(at[0] - x) + abs(at[1] - y) for x, y in wells)

    return lambda at, to: 1000 if distance(to) < distance(at) else 1


HARD = {
    "plain": (lambda at, to: 1 + (7 * at[0] + to[1]) % 5, LiftingBlock),
    "tiny moves": (lambda at, to: TINY if (at[0] + 2 * to[1]) % 7 == 0 else 1, LiftingBlock),
    "tiny exit": (lambda at, to: TINY if to == (11, 11) else 1, WellBlock),
    "one well": (towards((0, 0)), WellBlock),
    "three wells": (towards((0, 0), (0, 11), (11, 0)), WellBlock),
}


@pytest.mark.parametrize("name", HARD)
def test_large_blocks_stay_on_a_fast_path_and_agree_with_a_dense_solve(name, monkeypatch):
    weigh, expected = HARD[name]

    def answers():
        chain = walk_on_square(11, weigh, lambda at: at == (11, 11))
        return chain, (chain.length().mean(), chain.length().variance(), chain.visits())

    chain, fast = answers()
    assert [type(kept.block) for kept in from_start(chain._data).solver("auto")._blocks.values() if kept.block] == [
        expected
    ]
    monkeypatch.setattr(solver, "SMALL", 1000)
    assert answers()[1] == fast


def test_a_block_that_is_all_wells_falls_back():
    def step(k):
        return {k ^ 1: 1 - 3 * TINY, (k + 2) % 60: TINY, (k + 7) % 60: TINY, "out": TINY}

    chain = eg.Chain.from_rules(0, step, until=lambda k: k == "out")
    assert [chain.length(method=method).mean() for method in METHODS] == [10**30] * 3


def test_long_right_sides_give_the_same_answer_by_every_method():
    def turn(k, rng):
        face = rng.randint(1, 6)
        return eg.Step(0 if face == 1 else k + face, 7**2000 + k)

    chain = eg.Chain.from_play(0, turn, until=lambda k: k >= 60)
    assert len({chain.total(method=method).variance() for method in METHODS}) == 1


def test_thin_lu_gives_up_on_fill():
    rows = [Row([j for j in range(40) if j != i], [1] * 39, 50) for i in range(40)]
    with pytest.raises(Unsuited):
        LUBlock(rows, thin_only=True)


@pytest.mark.parametrize("method", METHODS)
def test_singular_in_floating_point(method):
    e = TINY
    chain = eg.Chain.from_matrix([[0, 1 - e, e, 0], [1 - 2 * e, 0, 0, 2 * e], [0, 0, 1, 0], [0, 0, 0, 1]], 0)
    assert chain.outcomes(method=method)[2] == 1 / (3 - 2 * e)
    assert chain.length(method=method).mean() == (2 - e) / (e * (3 - 2 * e))


def test_a_wrong_solution_is_withheld(monkeypatch):
    honest = LUBlock.solve

    def off_by_one(self, b, transposed=False):
        values, denominator = honest(self, b, transposed)
        return Vector([values[0] + 1, *values[1:]], denominator)

    monkeypatch.setattr(LUBlock, "solve", off_by_one)
    for question in (lambda chain: chain.length().mean(), lambda chain: chain.outcomes()):
        with pytest.raises(eg.SolverError):
            question(eg.games.ruin(2, 5))


def test_the_residual_check_sees_the_last_digit():
    rows = [Row((), (), 3)]
    assert satisfies(rows, [0], Vector([10**50], 3 * 10**50), Vector([1]))
    assert not satisfies(rows, [0], Vector([10**50 + 1], 3 * 10**50), Vector([1]))


def test_long_chains_need_no_recursion():
    fair = eg.Chain.from_rules(7, lambda k: {k - 1: 0.5, k + 1: 0.5}, until=lambda k: k in (0, 20_000))
    assert fair.length().mean() == 7 * 19_993
    assert eg.Chain.from_rules(30_000, lambda k: {k - 1: 1}, until=lambda k: k == 0).length().mean() == 30_000


def test_unrelated_denominators_are_not_shared():
    """Each state has a short answer of its own, while their common denominator has thousands of digits."""
    size = 3000
    rows = [Row((i, size), (1, i + 1), i + 2) for i in range(size)] + [Row((), (), 1)]
    x = solver.Solver(rows, list(range(size)), "auto", False).solve(Vector([row.divisor for row in rows]))
    assert x.denominator == 1
    assert [x.at(i) for i in range(size)] == [mpq(i + 2, i + 1) for i in range(size)]


def test_long_denominators_that_telescope_are_not_shared():
    survivors = [3**3000 - 2 ** (70 * t) for t in range(40)] + [0]
    rows = [Row((t + 1,), (survivors[t + 1],), survivors[t]) for t in range(40)] + [Row((), (), 1)]
    x = solver.Solver(rows, range(39, -1, -1), "auto", False).solve(Vector([row.divisor for row in rows]))
    assert x.denominator == 1 and x.at(0) == mpq(sum(survivors), survivors[0])


@pytest.mark.parametrize("size", [40, 400])
def test_birth_and_death_against_its_closed_form(size):
    draws = random.Random(size)
    up = [Fraction(draws.randint(1, 9), 10) for _ in range(size)]
    chain = eg.Chain.from_rules(0, lambda k: [(k + 1, up[k]), (max(k - 1, 0), 1 - up[k])], until=lambda k: k == size)
    total = climb = 0
    for chance in up:
        total += (climb := (1 + (1 - chance) * climb) / chance)
    assert [chain.length(method=method).mean() for method in METHODS] == [total] * 3


@given(st.lists(st.lists(st.integers(0, 7), max_size=3), min_size=8, max_size=8))
def test_components_match_networkx(targets):
    import networkx as nx

    found = [set(members_of(c)) for c in components_from([Row(row, (), 1) for row in targets], range(8))]
    graph = nx.DiGraph(dict(enumerate(targets)))
    assert sorted(map(sorted, found)) == sorted(map(sorted, nx.strongly_connected_components(graph)))
    rank = {i: k for k, members in enumerate(found) for i in members}
    assert all(rank[j] <= rank[i] for i, j in graph.edges)


@given(st.lists(st.integers(-(2**300), 2**300), min_size=1, max_size=5), st.integers(20, 46))
def test_digits_join_back(numbers, bits):
    assert list(join(list(split(numbers, bits, 302 // bits + 1)), bits)) == numbers


@pytest.mark.parametrize("seed", range(5))
def test_a_second_pass_of_substitution_gives_the_same_fractions(monkeypatch, seed):
    rng, size = random.Random(seed), 60
    rows = [Row((), (), 1)]
    for i in range(1, size):
        targets = [i - 1, *rng.choices(range(i + 1), k=2)]
        rows.append(Row(targets, weights := [rng.randint(1, 10**9) for _ in targets], sum(weights) + 1))
    b = Vector([rng.randint(-9, 9) for _ in rows], 7)
    expected = [Fraction(0)] * size
    for i, row in enumerate(rows[1:], 1):
        stays = sum(weight for j, weight in row.moves() if j == i)
        expected[i] = (Fraction(b.values[i], 7) + sum(w * expected[j] for j, w in row.moves())) / (row.divisor - stays)
    for is_again in False, True:
        monkeypatch.setattr(substitution._SharedDenominator, "is_quicker_again", lambda *_, again=is_again: again)
        x = substitution.substitute(rows, range(1, size), b)
        assert list(map(x.at, range(size))) == expected
