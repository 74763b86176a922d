import functools
import json
import math
import pickle
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest
import sympy
from click.testing import CliRunner

import exactgames as eg
from exactgames.cli.main import cli

HALF = Fraction(1, 2)
wide = functools.partial(pytest.warns, eg.ExactGamesWarning, match="bounds are wide")


def walk(purse, p, win=1, lose=1):
    return eg.InfiniteChain.from_rules(purse, lambda k: {k + win: p, k - lose: 1 - p}, until=lambda k: k <= 0)


def birth_and_death(start, odds, until=None):
    """`odds` are those of a birth to a death."""

    def step(k):
        up = Fraction(odds(k)) / (1 + odds(k))
        return {k + 1: up, max(k - 1, 0): 1 - up}

    return eg.InfiniteChain.from_rules(start, step, until=until)


def prime_total():
    return eg.InfiniteChain.from_play(0, lambda total, rng: total + rng.randint(1, 6), until=sympy.isprime)


def first_blue():
    return eg.InfiniteChain.from_rules(
        1, lambda k: {0: Fraction(1, k + 1), k + 1: Fraction(k, k + 1)}, until=lambda k: k == 0
    )


def assert_narrow(bounds, truth, digits=10):
    assert truth in bounds and bounds.high - bounds.low < Fraction(1, 10**digits) * max(1, bounds.high)


def test_the_first_turns_are_exact_and_explore_no_further():
    seen = set()

    def leap(at, rng):
        seen.add(at)
        dx, dy = rng.choice([(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)])
        return at[0] + dx, at[1] + dy

    knight = eg.InfiniteChain.from_play((0, 0), leap)
    assert knight.after(2)[0, 0] == Fraction(1, 8) and len(seen) == 9
    assert knight.after(20)[0, 0] == Fraction(111846980495107, 2**54)
    assert walk(1, HALF).length().pmf(9) == Fraction(7, 256)
    p = sympy.Symbol("p")
    assert sympy.expand(walk(1, p).length().pmf(3) - p * (1 - p) ** 2) == 0
    with pytest.raises(eg.UndefinedError, match="With symbols"):
        walk(1, p).outcomes()


def test_ruin():
    assert walk(3, Fraction(3, 5)).outcomes() == {0: Fraction(8, 27)}
    assert walk(3, 0.6).length().never() == Fraction(19, 27)
    assert walk(700, Fraction(3, 5)).outcomes()[0] == Fraction(2, 3) ** 700
    length = walk(3, Fraction(2, 5)).length()
    assert (length.mean(), length.variance(), length.median(), length.mode()) == (15, 360, 9, 3)
    fair = walk(3, HALF)
    assert (fair.outcomes()[0], fair.length().mean(), fair.length().quantile(1)) == (1, math.inf, math.inf)


def test_algebraic_answers():
    assert walk(1, HALF, win=2).outcomes()[0] == (sympy.sqrt(5) - 1) / 2
    x = sympy.Symbol("x")
    assert walk(1, HALF, win=3).outcomes()[0] == sympy.CRootOf(x**3 + x**2 + x - 1, 0)
    # Wald's identities tie the length to where the walk stops.
    chain = walk(4, Fraction(1, 3), win=3, lose=2)
    overshoot = -chain.outcomes()[-1]
    assert sympy.expand(chain.length().mean() * Fraction(-1, 3) - (overshoot - 4)) == 0
    assert str(walk(1, HALF, win=2).outcomes(digits=20)[0]) == "≈0.61803398874989484820"


def test_roulette_on_one_number():
    assert walk(10, Fraction(1, 37), win=35).length().mean() == 370


def test_branching():
    def one_father(men, rng):
        return men - 1 + rng.choices([0, 1, 2], [1, 1, 2])[0]

    surname = eg.InfiniteChain.from_play(1, one_father, until=lambda men: men == 0)
    assert surname.outcomes()[0] == HALF and surname.length().median() == math.inf


def test_a_counter_without_a_bound_on_either_side():
    line = eg.InfiniteChain.from_rules(0, lambda k: {k + 1: "2/3", k - 1: "1/3"})
    assert line.probability(lambda k: k == -3) == Fraction(1, 8)
    assert line.until(lambda k: k == 5).length().mean() == 15
    assert line.stationary()[10**12] == 0
    leaps = eg.InfiniteChain.from_rules(1, lambda k: {k + 2: HALF, k - 1: HALF}, until=lambda k: k == 0)
    assert leaps.outcomes()[0] == (sympy.sqrt(5) - 1) / 2


def test_queues():
    queue = eg.InfiniteChain.from_play(0, lambda waiting, rng: max(0, waiting + rng.choice([-1, -1, 1])))
    shares = queue.stationary()
    assert (shares[0], shares[500], shares[-1]) == (HALF, HALF**501, 0)
    assert_narrow(queue.stationary(lambda waiting: waiting % 2)[1], Fraction(1, 3))
    streak = eg.InfiniteChain.from_rules(0, lambda k: {k + 1: "1/3", 0: "2/3"})
    assert streak.stationary()[4] == Fraction(2, 3**5)
    with pytest.raises(eg.UndefinedError, match="cannot be solved as a walk"):
        eg.InfiniteChain.from_rules(1, lambda k: {2 * k: HALF, 1: HALF}).stationary()


def test_rules_that_go_by_a_remainder():
    """Parrondo's second game is fair, so it is lost for sure, but slowly."""

    def bet(k):
        p = Fraction(1, 10) if k % 3 == 0 else Fraction(3, 4)
        return {k + 1: p, k - 1: 1 - p}

    chain = eg.InfiniteChain.from_rules(4, bet, until=lambda k: k == 0)
    assert (chain.outcomes()[0], chain.length().mean()) == (1, math.inf)


def test_birth_and_death():
    def is_home(k):
        return k == 1

    assert_narrow(birth_and_death(2, lambda k: k - 1, is_home).outcomes(digits=40)[1], 1 - sympy.exp(-1), 40)
    slowly = birth_and_death(2, lambda k: Fraction(k, k - 1) ** 2, is_home)
    assert_narrow(slowly.outcomes(digits=25)[1], 1 - 6 / sympy.pi**2, 25)
    only_just = birth_and_death(2, lambda k: Fraction(k, k - 1), is_home)
    assert (only_just.outcomes()[1], only_just.length().mean()) == (1, math.inf)
    servers = birth_and_death(0, lambda k: Fraction(1, k + 1))
    assert_narrow(servers.stationary()[0], servers_share())
    emptying = birth_and_death(1, lambda k: Fraction(1, k), lambda k: k == 0)
    assert_narrow(emptying.length().mean(), 2 * sympy.E - 1)


def servers_share():
    """By detailed balance, the shares are in proportion to (k + 2)/(k + 1)!, which add up to 2e - 1."""
    return 2 / (2 * sympy.E - 1)


@pytest.mark.parametrize("wall", [10**3, 10**6, 10**40])
def test_a_far_wall_is_never_missed(wall):
    def bet(k):
        return {k + 1: "3/5", k - 1: "2/5"} if k < wall else {0: 1}

    chain = eg.InfiniteChain.from_rules(3, bet, until=lambda k: k == 0)
    if wall == 10**3:
        assert chain.outcomes()[0] == 1
        return
    with pytest.warns(eg.ExactGamesWarning, match=f"change as far out as {wall}"):
        chance = chain.outcomes()[0]
    assert chance.high == 1 and 0.296 < chance.low < Fraction(8, 27)


def test_a_wall_that_cannot_be_read_is_not_ruled_out():
    def bet(k):
        return {k + 1: "2/5", k - 1: "3/5"} if k.bit_length() < 40 else {k: 1}

    mean = eg.InfiniteChain.from_rules(3, bet, until=lambda k: k == 0).length().mean()
    assert str(mean) == "at least 14.99999999" and mean.high == math.inf


def test_bounds_from_the_frontier():
    assert_narrow(prime_total().probability(lambda total: total == 11), Fraction(22141, 279936))
    assert_narrow(prime_total().outcomes(digits=30)[11], Fraction(22141, 279936), 30)
    assert prime_total().outcomes()[4].low == 0
    with wide(match="shrinks too slowly"):
        assert 1 in first_blue().outcomes()[0]
    with wide():
        assert math.inf in first_blue().length().mean()


def test_a_mean_without_a_proof_is_at_least_everywhere():
    length = prime_total().length()
    mean = length.mean()
    assert Fraction("2.4284979136935042303660819") in mean and mean.high == math.inf
    assert {str(mean), f"{mean:.3f}", str(pickle.loads(pickle.dumps(mean)))} == {"at least 2.428497913"}
    assert str(2 * mean + 1).startswith("at least 5.85") and str(length.std()).startswith("at least 2.49")
    assert mean > 2
    for question in float, round, lambda x: x < 100, lambda x: -x, lambda x: 1 / x, lambda x: eg.decimal(x, places=1):
        with pytest.raises(eg.UndefinedError, match="at least"):
            question(mean)
    table = eg.table(prime_total())
    for style in {}, {"places": 2}, {"percent": True}, {"format": "latex"}, {"format": "csv"}, {"format": "html"}:
        assert "at least" in table.render(**style)
    assert "at least" in length._repr_markdown_()
    assert "mean at least" in eg.plot.law(length).get_legend().get_texts()[0].get_text()
    with pytest.warns(eg.ExactGamesWarning, match="left out"):
        eg.plot.statistic(lambda n: prime_total(), n=[1, 2])


def test_a_proved_drift_bounds_the_mean_of_tennis():
    def point(score, rng):
        server, receiver = score
        return (server + 1, receiver) if rng.random() < 0.6 else (server, receiver + 1)

    def is_over(score):
        return max(score) >= 4 and abs(score[0] - score[1]) >= 2

    def lead(score):
        return (3, 3) if score == (4, 4) else score

    truth = eg.Chain.from_play((0, 0), lambda score, rng: lead(point(score, rng)), until=is_over).length().mean()
    assert_narrow(eg.InfiniteChain.from_play((0, 0), point, until=is_over).length().mean(), truth)


def test_rules_that_have_changed_since_are_refused():
    chains = []
    for p in (Fraction(2, 5), Fraction(3, 5)):
        chains.append(eg.InfiniteChain.from_rules(3, lambda k: {k + 1: p, k - 1: 1 - p}, until=lambda k: k == 0))  # noqa: B023
    with pytest.raises(eg.RulesError, match="has changed since"):
        chains[0].outcomes()
    assert chains[1].outcomes()[0] == Fraction(8, 27)


def test_a_change_inside_a_long_table_is_refused():
    up = [Fraction(2, 5)] * 1000
    chain = eg.InfiniteChain.from_rules(
        3, lambda k: {k + 1: up[k % 1000], k - 1: 1 - up[k % 1000]}, until=lambda k: not k
    )
    up[700] = Fraction(3, 5)
    with pytest.raises(eg.RulesError, match="has changed since"):
        chain.outcomes()


def test_a_fault_in_the_rules_stays_refused():
    chain = eg.InfiniteChain.from_rules(0, lambda k: {k + 1: 1 if k < 5 else HALF})
    for _ in range(2):
        with pytest.raises(eg.RowSumError, match="state 5"):
            chain.after(9)


def test_threads_share_a_chain():
    length = walk(3, Fraction(2, 5)).length()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda t: (length.cdf(t), length.variance()), range(40, 0, -1)))
    assert found == [(walk(3, Fraction(2, 5)).length().cdf(t), 360) for t in range(40, 0, -1)]


def test_the_error_for_a_finite_chain_points_here():
    with pytest.raises(eg.LimitError, match="InfiniteChain"):
        eg.Chain.from_rules(0, lambda k: {k + 1: 1}, max_states=10)


def test_tables_print_only_certain_digits():
    table = eg.table(walk, purse=1, p=HALF, win=[1, 2], columns="outcome(0),probability(3)")
    assert table.column("outcome(0)") == [1, (sympy.sqrt(5) - 1) / 2]
    with wide():
        text = eg.table(first_blue(), columns="reached").render(places=8)
    assert text.split()[-1].rstrip("0") == "≈1." and len(text.split()[-1]) < 8
    assert eg.table(prime_total(), by="outcome").column("outcome")[:5] == [2, 3, 5, 7, 11]
    assert eg.table(prime_total(), turns=2).column("pmf") == [HALF, Fraction(2, 9)]


def test_the_command_line():
    Path("g.py").write_text(
        "import exactgames as eg\nfrom sympy import isprime\n"
        "def primes():\n    return eg.InfiniteChain.from_play(0, lambda k, rng: k + rng.randint(1, 6), until=isprime)\n"
        "def line():\n    return eg.InfiniteChain.from_play(0, lambda k, rng: k + rng.choice([1, 1, -1]))\n"
    )
    mean = json.loads(CliRunner().invoke(cli, "solve g.py:primes --format json").stdout)["length"]["mean"]
    assert mean["high"] == "inf" and 2.42 < Fraction(mean["low"]) < 2.43
    assert "drifts ever further" in CliRunner().invoke(cli, "solve g.py:line").stdout
    assert "15" in CliRunner().invoke(cli, "solve g.py:line --until 5 --columns mean").stdout
    assert "needs a finite chain" in CliRunner().invoke(cli, "solve g.py:line --save x.json").stderr


def test_shares_of_single_states_say_nothing_of_a_group_when_play_drifts():
    for up in HALF, Fraction(2, 3):
        queue = eg.InfiniteChain.from_rules(0, lambda k, up=up: {k + 1: up, max(k - 1, 0): 1 - up})
        assert queue.stationary()[0] == 0
        with pytest.raises(eg.UndefinedError, match="drift ever further"):
            queue.stationary(lambda k: k > 0)


def test_an_unlisted_state_is_found_however_it_is_asked_for():
    shares = eg.InfiniteChain.from_rules(0, lambda k: {k + 1: "1/3", max(k - 1, 0): "2/3"}).stationary()
    found = shares[np.int64(70)], shares[80.0], shares[Fraction(90)], shares.get(100, 0)
    assert found == tuple(HALF ** (k + 1) for k in (70, 80, 90, 100))
    assert [shares[k] for k in range(1500)] == [HALF ** (k + 1) for k in range(1500)]
    assert shares[2000.5] == 0
    assert prime_total().outcomes().get(10**9 + 7, 0).high > 0


def test_a_total_that_grows_with_an_infinite_length_is_infinite():
    def fair(reward):
        return eg.InfiniteChain.from_rules(
            1, lambda k: {eg.Step(k + 1, 1): HALF, eg.Step(k - 1, reward): HALF}, until=lambda k: k == 0
        )

    assert fair(2).total().mean() == math.inf
    with pytest.raises(eg.UndefinedError, match="with a finite mean length"):
        fair(-1).total().mean()


def test_a_start_from_numpy_is_still_a_walk():
    assert walk(np.int64(3), Fraction(3, 5)).outcomes() == {0: Fraction(8, 27)}
    queue = eg.InfiniteChain.from_rules((np.int64(0), 0), lambda s: {(s[0] + 1, 0): "1/3", (0, 0): "2/3"})
    assert Fraction(1, 3**200) in queue.stationary(lambda state: state[0] >= 200).get(True, 0)


def first_passage(purse, turn):
    """The chance that a fair walk is ruined at this turn, by the ballot theorem."""
    wins, is_odd = divmod(turn - purse, 2)
    return Fraction(purse * math.comb(turn, wins), turn * 2**turn) if wins >= 0 and not is_odd else 0


@pytest.mark.parametrize("purse", [5, 9, 14, 20])
def test_the_mode_of_a_heavy_tail(purse):
    assert walk(purse, HALF).length().mode() == max(range(1, 600), key=lambda turn: first_passage(purse, turn))


def test_the_mode_of_a_walk_that_hardly_ever_ends():
    def chance(turn):
        return first_passage(200, turn) * Fraction(3, 5) ** turn

    assert walk(200, Fraction(9, 10)).length().mode() == max(range(200, 400), key=chance)


def test_a_late_peak_is_not_missed():
    def step(k):
        return {1: "1/5", -300: "4/5"} if k == 0.5 else {k + 1: 1} if k < 0 else {k + 1: HALF, k - 1: HALF}

    assert eg.InfiniteChain.from_rules(0.5, step, until=lambda k: k == 0).length().mode() == 301


def test_late_quantiles():
    length = walk(6, HALF).length()
    chances = list(accumulate(first_passage(6, turn) for turn in range(1, 2400)))
    for q in Fraction(3, 5), Fraction(9, 10), chances[299], chances[299] + Fraction(1, 10**40):
        assert length.quantile(q) == 1 + bisect_left(chances, q)
    # By reflection, play goes on while a free walk is less than 100 up, and at most 100 down.
    median = walk(100, HALF).length().median()
    going_on = [sum(math.comb(t, t // 2 + j) for j in range(-49, 51)) * 2 <= 2**t for t in (median - 2, median)]
    assert going_on == [False, True] and median % 2 == 0


def test_what_lies_too_far_out_is_refused_after_few_exact_turns():
    for purse, question in (5, lambda law: law.quantile("0.9999")), (300, lambda law: law.mode()):
        chain = walk(purse, HALF)
        with eg.limits(work=10**9, explored=10_000), pytest.raises(eg.ExactGamesError, match="limit"):
            question(chain.length())
        assert chain._frontier.turns_taken < 1500


@pytest.mark.parametrize(("start", "win", "lose"), [(-1, 2, 1), (-2, 3, 1), (1, 3, 2), (3, 1, 3), (-4, 2, 3)])
def test_a_walk_that_jumps_past_its_ending_is_exact(start, win, lose):
    def step(k):
        return {k + win: HALF, k - lose: HALF}

    chance = eg.InfiniteChain.from_rules(start, step, until=lambda k: k == 0).outcomes()[0]
    fenced = eg.Chain.from_rules(start, step, until=lambda k: k == 0 or abs(k) > 400).outcomes()[0]
    assert isinstance(chance, sympy.Expr) and abs(chance.evalf(30) - fenced) < 1e-15
    assert start != -1 or chance == 3 - sympy.sqrt(5)


def test_a_walk_may_compare_floats_whose_rounding_cannot_matter():
    chain = eg.InfiniteChain.from_rules(3, lambda k: {eg.Step(k + 1, k / 2): 0.6, k - 1: 0.4}, until=lambda k: k < 0.5)
    assert chain.outcomes() == {0: Fraction(8, 27)}


@pytest.mark.filterwarnings("ignore:The bounds are wide")
def test_a_total_is_infinite_only_if_endless_play_goes_on_earning():
    def total(reward):
        def step(k):
            return {eg.Step(k + 1, reward): "2/3", eg.Step(k - 1, reward): "1/3"}

        return eg.InfiniteChain.from_rules(1, step, until=lambda k: k == 0, max_states=200).total()

    assert (total(0).never(), total(0).cdf(math.inf)) == (0, 1)
    assert (total(1).never(), total(1).cdf(math.inf)) == (HALF, HALF)
    assert HALF in total(-1).never()
