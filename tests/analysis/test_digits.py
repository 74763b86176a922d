"""Certified digits: the exact answer always lies inside, and what is printed from bounds is what it would print."""

import json
import math
import pickle
import random
from collections import Counter
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

import exactgames as eg
from exactgames.analysis import precision
from exactgames.cli import solve
from exactgames.linalg import floats
from exactgames.linalg.solver import Solver
from exactgames.testing import absorbing_chains, chains, trapped_chains

ANY_CHAINS = st.one_of(chains(), absorbing_chains(max_states=12), trapped_chains())
CHERRIES = """
from fractions import Fraction
import exactgames as eg

def step(buckets):
    mine, *others = buckets
    for after in (mine + 1, mine + 2, mine + 3, mine + 4, max(mine - 2, 0), max(mine - 2, 0), 0):
        yield ("won" if after >= 10 else (*others, after)), Fraction(1, 7)

def race(players):
    return eg.Chain.from_rules((0,) * players, step, until=lambda state: state == "won")
"""
exec(CHERRIES, GAMES := {})
race = GAMES["race"]


@pytest.fixture(scope="class")
def always_bounded():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(precision, "FEW_MOVES", 0)
        yield


@pytest.fixture
def no_exact_solving(monkeypatch):
    monkeypatch.setattr(Solver, "_checked", lambda *_, **__: pytest.fail("an exact solve"))


def holds(bounds, exact, digits):
    """It gives how many of the answers are true intervals."""
    if isinstance(exact, dict):
        assert bounds.keys() == exact.keys()
        return sum(holds(bounds[key], exact[key], digits) for key in exact)
    if not isinstance(bounds, eg.Bounds):
        assert bounds == exact and (isinstance(exact, int | str) or abs(exact) == math.inf)
        return 0
    assert sympy.Rational(bounds.low) <= sympy.sympify(exact) <= sympy.Rational(bounds.high)
    assert eg.decimal(bounds, figures=digits) == eg.decimal(exact, figures=digits)
    return int(bounds.low < bounds.high and isinstance(exact, F))


def reward(state, next_state):
    return F((3 * state + next_state) % 5 - 1, 3)


QUESTIONS = {
    "mean": lambda c, **how: c.length(**how).mean(),
    "third moment": lambda c, **how: c.length(**how).moment(3),
    "variance": lambda c, **how: c.length(**how).variance(),
    "std": lambda c, **how: c.length(**how).std(),
    "skewness": lambda c, **how: c.length(**how).skewness(),
    "never": lambda c, **how: c.length(**how).never(),
    "by turn": lambda c, **how: {(q, t): getattr(c.length(**how), q)(t) for q in ("pmf", "sf") for t in (0, 1, 7)},
    "median": lambda c, **how: c.length(**how).median(),
    "total": lambda c, **how: c.total(reward, **how).variance(),
    "return time": lambda c, **how: c.return_time(**how).mean(),
    "outcomes": lambda c, **how: c.outcomes(lambda end: end % 2, **how),
    "ending": lambda c, **how: dict(c.outcome(**how).given(lambda end: end != 3).map(lambda end: end // 2).items()),
    "mean ending": lambda c, **how: c.outcome(**how).mean(),
    "some endings": lambda c, **how: c.outcome(**how).probability(lambda end: end % 2),
    "probability": lambda c, **how: c.probability(lambda state: state == 2, **how),
    "probabilities": lambda c, **how: c.probabilities(lambda state: state == 1, **how),
    "expected lengths": lambda c, **how: c.expected_lengths(**how),
    "visits": lambda c, **how: c.visits(**how),
    "classes": lambda c, **how: {found.members: found.probability for found in c.classes(**how)},
    "stationary": lambda c, **how: c.stationary(**how),
}


@pytest.mark.usefixtures("always_bounded")
class TestOnGeneratedChains:
    @pytest.mark.parametrize("name", QUESTIONS)
    def test_the_exact_answer_lies_inside(self, name):
        intervals = Counter()

        @settings(max_examples=40)
        @given(ANY_CHAINS, st.sampled_from([1, 3, 14, 60]))
        def check(chain, digits):
            try:
                exact = QUESTIONS[name](chain)
            except eg.UndefinedError:
                with pytest.raises(eg.UndefinedError):
                    QUESTIONS[name](chain, digits=digits)
            else:
                intervals[name] += holds(QUESTIONS[name](chain, digits=digits), exact, digits)

        check()
        assert intervals[name] or name in ("median", "std", "skewness")

    @pytest.mark.parametrize("seed", range(12))
    def test_with_weights_of_every_size(self, seed, monkeypatch):
        """On odd seeds every component is iterated."""
        monkeypatch.setattr(floats, "ALWAYS_FACTORED", 0 if seed % 2 else 500)
        monkeypatch.setattr(floats, "SMALL_COMPONENT", 3)
        draws, size = random.Random(seed), 30

        def weight():
            return draws.randint(1, 9) * 10 ** draws.choice([0, 0, 0, 1, 6, 25, 400][: 4 + seed // 3])

        weights = [
            {j: weight() for j in (i + 1, i, draws.randint(max(0, i - 9), size + 1), draws.randint(i, size + 1))}
            for i in range(size)
        ]
        chain = eg.Chain.from_rules(
            0, lambda i: {j: F(w, sum(weights[i].values())) for j, w in weights[i].items()}, until=lambda i: i >= size
        )
        found = [
            holds(QUESTIONS[name](chain, digits=20), QUESTIONS[name](chain), 20)
            for name in ("mean", "variance", "total", "outcomes", "visits", "probabilities")
        ]
        assert any(found) or seed >= 6

    @given(ANY_CHAINS, st.floats(-0.3, 0.3))
    def test_floats_only_steer(self, chain, error):
        solve = floats.FloatSolver.solve
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(floats.FloatSolver, "solve", lambda *given, **how: solve(*given, **how) * (1 + error**3))
            for name in "expected lengths", "visits":
                holds(QUESTIONS[name](chain, digits=12), QUESTIONS[name](chain), 12)

    STYLES = st.sampled_from(
        [
            *({"places": places} for places in (0, 1, 2, 45)),
            *({"figures": figures} for figures in (1, 2, 12)),
            *({name: True} for name in ("percent", "one_in", "scientific", "repeating")),
            *({"numbers": kind} for kind in ("decimal", "both", "fraction")),
        ]
    )

    @settings(max_examples=150)
    @given(
        ANY_CHAINS,
        STYLES,
        st.sampled_from(["text", "json"]),
        st.sampled_from(
            [
                {"columns": "mean,std,never,median,cdf(3),reached,total.mean"},
                {"by": "state", "columns": "mean,visits,stationary"},
                {"by": "turn"},
                {"by": "outcome", "columns": "probability,mean"},
            ]
        ),
    )
    @pytest.mark.filterwarnings("ignore::exactgames.ExactGamesWarning")
    def test_a_rounded_table_has_the_text_of_the_exact_one(self, chain, style, form, layout):
        table = eg.table(chain, **layout)
        text = table.render(form, **style)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(precision, "FEW_MOVES", 1000)
            exact = eg.table(pickle.loads(pickle.dumps(chain)), **layout)
        assert text == exact.render(form, **style)
        assert pickle.loads(pickle.dumps(table)).rows == table.rows == exact.rows


@pytest.mark.parametrize(
    "options", ["--places 1", "--places 2 --digits 9", "--percent", "--one-in", "--figures 3 --format csv"]
)
@pytest.mark.parametrize(
    "command", ["table ruin purse=1..7 goal=8 --columns mean,outcome(8),std", "solve ruin purse=1 goal=8 p=1/3"]
)
def test_ties_and_marks_on_the_command_line(run, monkeypatch, command, options):
    exact = run(*command.split(), *options.split())
    monkeypatch.setattr(precision, "FEW_MOVES", 0)
    assert exact.exit_code == 0 and run(*command.split(), *options.split()).stdout == exact.stdout


@pytest.mark.parametrize("game", [lambda: eg.games.balls(4), lambda: eg.games.dice(3), lambda: eg.games.dice(9)])
def test_a_plot_states_what_the_exact_one_does(monkeypatch, game):
    def texts():
        ax = eg.plot.law(game())
        return [text.get_text() for text in (*ax.get_legend().get_texts(), *ax.texts)]

    exact = texts()
    monkeypatch.setattr(precision, "FEW_MOVES", 0)
    assert texts() == exact


def test_a_large_game_needs_no_exact_solve(no_exact_solving, run):
    assert str(race(4).length(digits=14).mean()) == "≈24.178375047471"
    assert eg.table(race, players=[3]).render("csv", places=8, marks=False) == "players,mean\n3,21.44180126"
    assert eg.plot.statistic(race, players=[3]).lines[0].get_ydata()[0] == pytest.approx(21.441801263869, abs=1e-12)
    assert "mean ≈ 21.4418" in [text.get_text() for text in eg.plot.law(race(3)).get_legend().get_texts()]
    Path("cherries.py").write_text(CHERRIES)
    assert "≈21.4418" in run("table", "cherries.py:race", "players=3", "--places", 4, "--cache", "kept").stdout
    assert "≈21.4418" in run("solve", "cherries.py:race", "players=3", "--places", 4).stdout
    mean = json.loads(run("solve", "cherries.py:race", "players=3", "--digits", 14, "--format", "json").stdout)
    assert str(eg.decimal(eg.Bounds(**mean["length"]["mean"]), figures=14)) == "21.441801263869"
    (row,) = json.loads(run("table", "cherries.py:race", "players=3", "--digits", 9, "--format", "json").stdout)["rows"]
    assert str(eg.decimal(eg.Bounds(**row["mean"]), figures=9)) == "21.4418013"


def test_a_long_solve_first_gives_the_certified_decimal(run, monkeypatch):
    Path("cherries.py").write_text(CHERRIES)
    assert "Certified" not in run("solve", "cherries.py:race", "players=2").output
    monkeypatch.setattr(solve, "SLOW", 1)
    early, _, exact = run("solve", "cherries.py:race", "players=3").stdout.partition("Number of turns")
    assert "Certified" in early and "≈21.44180126" in early and "/" in exact
    for_a_script = run("solve", "cherries.py:race", "players=3", "--format", "json")
    assert "≈21.44180126" in for_a_script.stderr and F(json.loads(for_a_script.stdout)["length"]["mean"]) > 21


def test_an_ill_conditioned_chain_falls_back():
    uphill = eg.Chain.from_rules(0, lambda n: {max(n - 1, 0): "2/3", n + 1: "1/3"}, until=lambda n: n == 400)
    mean = uphill.length(digits=10).mean()
    assert mean.low == mean.high == 3 * (2**401 - 402)


def test_a_long_cycle_and_a_rare_first_state(no_exact_solving):
    cycle = eg.Chain.from_rules(0, lambda n: {n + 1: 1} if n < 2999 else {0: "2/3", -1: "1/3"}, until=lambda n: n < 0)
    assert 9000 in cycle.length(digits=12).mean()
    slope = eg.Chain.from_rules(0, lambda n: [(max(n - 1, 0), "9/19"), (min(n + 1, 500), "10/19")])
    top = F(10, 9) ** 500 / sum(F(10, 9) ** n for n in range(501))
    assert top in slope.stationary(lambda n: n == 500, digits=12)[True]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("hops", [(1, -1), (1, 1, 1, -3), (1, 2, -5), (1, 4, 7, -2), (3, 1, -30)])
def test_sweeps_solve_a_large_component_whatever_its_period_and_drift(monkeypatch, hops, transposed):
    for name, value in {"MANY_IN_ONE": 50, "WIDEST_FACTORED": 0}.items():
        monkeypatch.setattr(floats, name, value)
    moves = sum(np.eye(200, k=hop) for hop in hops) * 0.97 / len(hops)
    b = np.random.default_rng(0).random(200)
    x = floats.FloatSolver(csr_matrix(moves)).solve(b, transposed)
    assert np.allclose(x, b + (moves.T if transposed else moves) @ x, rtol=1e-9)


@pytest.mark.parametrize("transposed", [False, True])
def test_one_sweep_in_place_solves_a_chain_without_loops(monkeypatch, transposed):
    monkeypatch.setattr(floats, "LONGEST_RUN", 2)
    generator = np.random.default_rng(0)
    order, b = generator.permutation(200), generator.random(200)
    moves = (np.tril(generator.random((200, 200)) < 0.1, -1) / 30)[order][:, order]
    solver = floats.FloatSolver(csr_matrix(moves))
    assert [type(block) for block in solver.blocks] == [floats._Triangular]
    assert np.allclose(
        solver.solve(b, transposed), np.linalg.solve(np.eye(200) - (moves.T if transposed else moves), b)
    )


def test_scipy_numbers_components_as_the_float_solver_expects():
    order = np.random.default_rng(0).permutation(300)
    moves = csr_matrix((np.full(299, 0.5), (order[:-1], order[1:])), (300, 300))
    assert floats.FloatSolver(moves).order.tolist() == order[::-1].tolist()


def test_other_ways_in():
    def rolls():
        count = 1
        while random.randint(1, 7) > 3:
            count += 1
        return count

    assert str((eg.exact(rolls, digits=4) + 1).mean()) == "≈3.333"
    assert str(eg.table(eg.games.dice, n=[2], digits=4)).split()[-1] == "≈8.727"
    assert eg.table(lambda digits, n: digits * n, digits=[2, 3], n=[5]).rows == ((2, 5, 10), (3, 5, 15))
    assert eg.guess(eg.games.balls, n=range(2, 9), digits=3).formula == "(n - 1)^2"
    p = sympy.Symbol("p")
    assert eg.Chain.from_rules(0, lambda _: {0: 1 - p, 1: p}, until=bool).length(digits=3).mean() == 1 / p
    with pytest.raises(eg.ArgumentError, match="digits must be a whole number of at least 1"):
        eg.games.dice(2).length(digits=0)
