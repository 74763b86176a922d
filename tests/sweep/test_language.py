"""One language of statistics: what `prove` takes means the same in tables, plots, guesses and checks."""

from fractions import Fraction as F
from typing import NamedTuple

import pytest

import exactgames as eg
from exactgames.games import families


def ruin(purse, goal=4):
    return eg.Chain.from_play(purse, lambda k, rng: k + rng.choice([-1, 1]), until=lambda k: k in (0, goal))


def race(n):
    def step(score):
        mine, yours = score
        return {(mine + 1, yours): "1/2", (mine, yours + 1): "1/2"}

    return eg.Chain.from_rules((0, 0), step, until=lambda score: n in score)


def deaths(n):
    return eg.Chain.from_rates(n, lambda k: {eg.Step(k - 1, k): k}, until=lambda k: k == 0)


def lucky(n):
    return eg.InfiniteChain.from_rules(n, lambda k: {k + 1: "3/5", k - 1: "2/5"}, until=lambda k: k == 0)


def value(game, of, **options):
    return eg.table(game, columns=of, **options).rows[0][-1]


@pytest.mark.parametrize(
    "options",
    [
        {"of": "outcome(goal)"},
        {"of": "outcome(k == goal)"},
        {"of": "outcome(k < goal)"},
        {"given": "goal"},
        {"given": 0},
        {"given": "k > 0", "payoff": "k + purse"},
        {"payoff": "k^2"},
        {"payoff": "k", "of": "total.variance"},
    ],
    ids=str,
)
def test_a_theorem_is_checked_guessed_and_tested_as_it_was_stated(options):
    formula = eg.prove(ruin, assume="0 < purse < goal", **options).formula
    sweep = {"purse": range(1, 5), "goal": range(5, 10)}
    assert eg.check(ruin, sweep, equals=formula, **options).cases == 20
    assert eg.check(ruin, sweep, equals=formula, **options)
    assert not eg.check(ruin, sweep, equals=f"{formula} + 1/purse", **options)
    assert eg.check(ruin, purse=9, goal=20, equals=eg.guess(ruin, sweep, **options), **options)
    eg.testing.assert_formula(ruin, formula, sweep, max_examples=5, **options)


@pytest.mark.parametrize("of", ["mean", "time.mean", "time.variance", "jumps.mean", "total.mean"])
def test_the_statistics_of_rates_mean_the_same_in_a_proof(of):
    assert eg.check(deaths, n=range(1, 9), of=of, equals=eg.prove(deaths, assume="n >= 1", of=of).formula)


def test_brackets_take_parameters_defaults_and_conditions():
    assert value(ruin, "outcome(goal)", purse=1) == F(1, 4)
    assert value(ruin, "probability(goal - 1)", purse=1) == value(ruin, "probability(k > 2)", purse=1) == F(1, 3)
    assert value(ruin, "visits(purse)", purse=1) == F(3, 2)
    assert value(ruin, "visits(0 < k < goal)", purse=1) == value(ruin, "expected_length(purse)", purse=1) == 3
    assert value(ruin, "cdf(goal - 1)", purse=1) == F(3, 4)
    assert value(race, "outcome(n, 0)", n=3) == value(race, "outcome(yours == 0)", n=3) == F(1, 8)
    assert value(families.ruin, "outcome(k == n)", k=1, n=5) == F(1, 5)
    assert value(lambda n: eg.die(n), "pmf(n - 1)", n=5) == F(1, 5)


def test_named_tuples_and_derived_chains_keep_their_variables():
    class Score(NamedTuple):
        heads: int
        tails: int

    def tosses(n):
        def turn(s, rng):
            return Score(s.heads + 1, s.tails) if rng.randrange(2) else Score(s.heads, s.tails + 1)

        return eg.Chain.from_play(Score(0, 0), turn, until=lambda s: sum(s) == n).given(lambda s: s.heads > 0)

    assert value(tosses, "outcome(heads == n)", n=2) == value(tosses, "outcome(n, 0)", n=2) == F(1, 3)


def test_an_infinite_chain_takes_them_too_and_stays_exact():
    assert value(lucky, "probability(k >= n + 2)", n=1) == value(lucky, "probability(3n)", n=1) == F(9, 19)
    assert value(lucky, "mean", n=2, given=0) == 10
    assert value(lucky, "visits(n)", n=1) == 1 / value(lucky, "return_time.never", n=1) == F(5, 3)


def test_a_payoff_counts_at_a_start_that_is_an_ending_and_not_at_a_named_ending():
    assert value(ruin, None, purse=4, payoff="k^2") == 16
    bust = eg.Chain.from_rules(1, lambda k: {"bust": "1/2", 2: "1/2"}, until=lambda k: k != 1)
    assert (value(bust, None, payoff="k + 1"), value(bust, None, payoff=lambda k: k == "bust")) == (F(3, 2), F(1, 2))


def test_the_games_own_parameter_wins_and_keeps_its_place():
    table = eg.table(lambda payoff, given, n: ruin(payoff + given, n), payoff=[1, 2], given=0, n=3)
    assert (table.headers[:3], table.column("mean")) == (("payoff", "given", "n"), [2, 2])
    assert eg.check(lambda given: ruin(given), {"given": 1}, given="4", equals=5)


def test_a_named_ending_is_not_taken_for_the_parameter_of_that_name():
    def duel(a):
        return eg.Chain.from_rules(1, lambda _: {"a": F(a, 2), 0: 1 - F(a, 2)}, until=lambda k: k != 1)

    assert eg.table(duel, a=[0, 1], columns="outcome(a)").column("outcome(a)") == [0, F(1, 2)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "outcome(x == goal)"}, "unknown name x.*call the parts of a state k"),
        ({"columns": "outcome(purse == goal)"}, "says nothing of the state"),
        ({"columns": "outcome(purse)"}, "not an ending"),
        ({"columns": "expected_length(k > 0)"}, "takes one state"),
        ({"columns": "mean", "payoff": "k"}, "counts towards the total"),
        ({"given": "k > goal"}, "No ending"),
    ],
)
def test_what_is_unclear_is_refused(options, message):
    with pytest.raises(eg.ExactGamesError, match=message):
        eg.table(ruin, purse=1, goal=4, **options)


def test_a_name_that_is_both_a_parameter_and_a_variable_is_refused():
    with pytest.raises(eg.ExactGamesError, match="Write k1 for that part"):
        value(lambda k, n: ruin(k, n), "outcome(k == n)", k=1, n=3)
    assert value(lambda k, n: ruin(k, n), "outcome(k1 == n)", k=1, n=3) == F(1, 3)


def test_the_command_line(run, tmp_path):
    game = "ruin", "purse=1", "goal=3..5"
    assert "holds for all 3" in run("check", *game, "--given", "goal", "--equals", "(goal^2 - 1)/3").stdout
    assert "= goal\n" in run("guess", "ruin", "purse=1", "goal=2..8", "--payoff", "coins^2").stdout
    assert "8/3" in run("table", *game, "--given", "coins > 0", "--jobs", "2").stdout
    assert "1/3" in run("solve", "ruin", "purse=1", "goal=3", "--columns", "outcome(goal)").stdout
    run("plot", *game, "--given", "goal", "-o", str(tmp_path / "given.svg"))
    assert (tmp_path / "given.svg").exists()


def test_digits_is_the_option_once_the_games_own_is_in_the_mapping():
    [mean] = eg.table(lambda digits: eg.games.dice(digits), {"digits": [2]}, digits=3).column("mean")
    assert isinstance(mean, eg.Bounds) and 96 in 11 * mean


def nested(s):
    (a, b), c = s
    return {((a + 1, b + 2), c + 3): 1}


def rebound_later(s):
    a, b = s
    s = (a + 1, b + 2)
    return {s: 1}


def rebound_first(s):
    s = s[::-1]
    a, b = s
    return {(b + 1, a + 2): 1}


def captured(s):
    match s[::-1]:
        case s:
            a, b = s
    return {(b + 1, a + 2): 1}


def shadowed(s):
    def swapped(s):
        a, b = s
        return b + 1, a + 2

    return {swapped(s[::-1]): 1}


def either_way(s):
    if s[0] > 0:
        a, b = s
    else:
        b, a = s
    return {(b + 1, a + 2): 1}


def one_move(step, start):
    return lambda: eg.Chain.from_rules(start, step, until=lambda s: s != start)


def test_a_name_means_the_part_that_the_rules_unpack_into_it():
    assert eg.table(one_move(nested, ((0, 0), 0)), columns="outcome(a == 1 and b == 2 and c == 3)").rows == ((1,),)
    assert eg.table(one_move(rebound_later, (0, 0)), columns="outcome(a == 1 and b == 2)").rows == ((1,),)


@pytest.mark.parametrize("step", [rebound_first, captured, shadowed, either_way])
def test_a_name_that_may_mean_another_part_is_not_used(step):
    assert eg.table(one_move(step, (0, 0)), columns="outcome(s0 == 1 and s1 == 2)").rows == ((1,),)
    with pytest.raises(eg.ExactGamesError, match="parts of a state s0, s1"):
        eg.table(one_move(step, (0, 0)), columns="outcome(a == 1)")
