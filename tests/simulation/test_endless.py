"""Simulations whose states do not end."""

import math
import random
from fractions import Fraction

import pytest
import sympy

import exactgames as eg
from exactgames.explore.programs.invocation import Invocation
from exactgames.explore.tracing.ranges import Range
from exactgames.reasoning.reading.regions import known_of_result


def tennis(p=0.6):
    server = receiver = points = 0
    while max(server, receiver) < 4 or abs(server - receiver) < 2:
        points += 1
        if random.random() < p:
            server += 1
        else:
            receiver += 1
        if server * receiver == 10**6 + 3:  # which hardly ever holds, but keeps the scores from folding
            break
    return server > receiver, points


def draws_to_pass_one():
    total, draws = 0, 0
    while total <= 1:
        total += random.random()
        draws += 1
    return draws


def fair_ruin():
    purse, turns = 3, 0
    while purse:
        purse += random.choice([-1, 1])
        turns += 1
    return turns


def late_disaster():
    draws = draws_to_pass_one()
    return -math.factorial(draws) if draws > 100 else 1


@pytest.fixture(scope="module")
def game():
    with eg.limits(steps=10**7):
        return eg.exact(tennis)


def test_tennis(game):
    won = game.part(0)
    for chance in won.pmf(True), won.mean(), game.probability(lambda result: result[0]):
        assert Fraction(29889, 40625) in chance and chance.high - chance.low < 1e-10
    assert str(game.part(1).mean()) == "≈6.484184615"
    assert (game.part(1).median(), game.part(1).mode()) == (6, 6)
    assert Fraction(81, 625) / Fraction(29889, 40625) in game.given(lambda result: result[0]).part(1).pmf(4)
    assert eg.table(won).render(places=4).split()[-4:] == ["False", "≈0.2643", "True", "≈0.7357"]
    with pytest.raises(eg.UndefinedError, match="only in part"):
        won + won


def test_past_the_limit_on_entangled_draws():
    result = eg.exact(draws_to_pass_one)
    assert Fraction(1, 3) in result.pmf(3) and str(result.pmf(3)) == "≈0.3333333333"
    assert sympy.E in result.mean() and result.mean().high == math.inf
    assert 3 * sympy.E - sympy.E**2 in result.variance()


def test_wide_bounds_say_why():
    with eg.limits(steps=10**7):
        result = eg.exact(fair_ruin)
    with pytest.warns(eg.ExactGamesWarning, match="(?s)bounds are wide.*What varies most"):
        assert Fraction(1, 8) in result.pmf(3)


def test_a_mean_has_no_lower_bound_unless_the_code_shows_one():
    result = eg.exact(late_disaster)
    with pytest.raises(eg.UndefinedError, match="cannot be bounded"):
        result.mean()
    assert 1 in result.map(lambda value: max(value, 0)).mean()


def counts_down(n):
    score = n
    for _ in range(n):
        score -= random.randint(0, 1)
    return score


def changed_inside():
    score = 0

    def lose():
        nonlocal score
        score = -5

    lose()
    return score


def by_recursion(purse):
    return 0 if purse == 0 else 1 + by_recursion(purse + random.choice([-1, 1]))


def falling_recursion(purse):
    return 0 if purse == 0 else falling_recursion(purse + random.choice([-1, 1])) - 1


def from_a_list():
    score = 0
    for score in [1, -1]:  # noqa: B007
        pass
    return score


def by_way_of_another():
    a = b = c = d = e = 0
    while random.random() < 0.9:
        e, d, c, b, a = d, c, b, a, -1
    return e


def shadowed(len=lambda _: -1):
    return len([])


@pytest.mark.parametrize(
    ("function", "arguments", "is_count"),
    [
        (fair_ruin, (), True),
        (by_recursion, (3,), True),
        (lambda: tennis()[1] * 2, (), True),
        (lambda: sum(random.random() < 0.5 for _ in range(9)), (), True),
        (counts_down, (3,), False),
        (changed_inside, (), False),
        (falling_recursion, (3,), False),
        (from_a_list, (), False),
        (by_way_of_another, (), False),
        (shadowed, (), False),
        (lambda: 5 - fair_ruin(), (), False),
    ],
)
def test_what_the_code_shows_of_a_result(function, arguments, is_count):
    known = known_of_result(Invocation(function, arguments, {}, {}, False), None)
    assert (isinstance(known, Range) and known.low >= 0) == is_count
