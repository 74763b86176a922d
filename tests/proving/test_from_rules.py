"""Proofs from a game's Python rules: what is proved, and that nothing false is."""

import json
import math
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactgames as eg
from exactgames.proving import proof_search
from exactgames.proving.from_rules import ReadGame


def walk(start, top):
    return eg.Chain.from_rules(start, lambda k: {k + 1: "1/2", k - 1: "1/2"}, until=lambda k: k in (0, top))


def tour(n):
    def turn(state, rng):
        left, right = state  # the places seen on either side
        return (max(left - 1, 0), right + 1) if rng.random() < 0.5 else (left + 1, max(right - 1, 0))

    return eg.Chain.from_play((0, 0), turn, until=lambda state: sum(state) == n - 1)


def descent(n):
    return eg.Chain.from_rules(n, lambda k: {j: Fraction(1, k) for j in range(k)}, until=lambda k: k == 0)


def records(n):
    def turn(k, rng):
        return eg.Step(k + 1, 1 if rng.randint(0, k) == k else 0)

    return eg.Chain.from_play(0, turn, until=lambda k: k == n)


def urn(n):
    return eg.Chain.from_play(0, lambda k, rng: k - 1 if rng.randrange(n) < k else k + 1)


def streak(n, p):
    return eg.Chain.from_play(0, lambda k, rng: k + 1 if rng.random() < p else 0, until=lambda k: k == n)


def drift(k, n):
    return eg.Chain.from_play(k, lambda x, rng: eg.binomial(rng, n, Fraction(x, n)), until=lambda x: x in (0, n))


def seats(n):
    def turn(free, rng):
        seat = rng.randrange(free)
        return "own" if seat == 0 else "lost" if seat == 1 else seat

    return eg.Chain.from_play(n, turn, until=lambda state: isinstance(state, str))


def birthdays(n):
    return eg.Chain.from_play(
        0, lambda k, rng: k + 1 if rng.randrange(n) >= k else "twins", until=lambda k: k == "twins"
    )


def exchange(n):
    return eg.Chain.from_play(n, lambda k, rng: k - (rng.randrange(n) < k) + (rng.randrange(n) < n - k))


def to_the_front(n):
    def turn(place, rng):
        chosen = rng.randint(1, n)
        return 1 if chosen == place else place + (chosen > place)

    return eg.Chain.from_play(1, turn)


INSIDE = {"assume": "0 < start < top"}
THEOREMS = [
    (walk, INSIDE, "start (top - start)"),
    (walk, INSIDE | {"of": "outcome(top)"}, "start/top"),
    (walk, INSIDE | {"given": "top"}, "(top^2 - start^2)/3"),
    (walk, INSIDE | {"payoff": "k^2"}, "start top"),
    (tour, {"assume": "n >= 1"}, "n(n-1)/2"),
    (descent, {"assume": "n >= 0", "of": "variance"}, "H(n) - H(n, 2)"),
    (descent, {"assume": "n >= 0", "of": "moment(2)", "by_state": "H(k)^2 + H(k) - H(k, 2)"}, "H(n)^2 + H(n) - H(n,2)"),
    (records, {"assume": "n >= 1", "of": "total.mean"}, "H(n)"),
    (urn, {"assume": "n >= 1", "of": "return_time.mean"}, "2^n"),
    (urn, {"assume": "n >= 1", "of": "stationary(1)"}, "n/2^n"),
    (streak, {"assume": "n >= 1 and 0 < p < 1", "real": "p"}, "(p^(-n) - 1)/(1 - p)"),
    (drift, {"assume": "0 < k < n", "of": "outcome(n)"}, "k/n"),
    (seats, {"assume": "n >= 2", "of": "outcome(lost)"}, "1/2"),
    (birthdays, {"assume": "n >= 1", "equals": "sum(n!/((n-j)! n^j), j=0..n)"}, "sum(n!/((n-j)! n^j), j=0..n)"),
    (exchange, {"assume": "n >= 1", "of": "return_time.mean"}, "C(2n, n)"),
    (to_the_front, {"assume": "n >= 2", "of": "return_time.mean"}, "n"),
    (eg.games.coupon_collector, {"assume": "n >= 1"}, "n H(n)"),
    (eg.games.ruin, {"assume": "0 < purse < goal"}, "purse (goal - purse)"),
]


@pytest.mark.parametrize(("game", "options", "formula"), THEOREMS)
def test_the_textbook_formula_is_found_and_proved(game, options, formula):
    proof = eg.prove(game, **options)
    assert proof, proof
    ranges = {"n": "n >= 2", "start": "0 < start < top"}
    names = proof.family._rules.parameters
    assume = options["assume"] + " and " + ranges.get(names[0], "0 == 0")
    whole = [item for item in names if item != "p"]
    assert eg.formulas.prove_statement(
        f"{proof.formula} == {formula}", whole=whole, real=options.get("real", ()), assume=assume
    )


@pytest.mark.parametrize(("game", "options", "formula"), [THEOREMS[place] for place in (0, 2, 7, 8, 12)])
def test_a_claim_that_fails_only_far_out_is_not_proved(game, options, formula, monkeypatch):
    monkeypatch.setattr(proof_search, "_first", lambda *_: None)
    size = "top" if game is walk else "n"
    assert eg.prove(game, **options, equals=formula)
    assert not eg.prove(game, **options, equals=f"{formula} + floor({size}/5000)")


def countdown(move):
    """Each move of 0 or 1 with even chances gives the mean 2n."""
    return lambda n: eg.Chain.from_play(n, lambda k, rng: k - move(k, n, rng), until=lambda k: k == 0)


def remembering(n):
    seen = []

    def turn(k, rng):
        seen.append(k)
        return k - (1 if len(seen) > 10**6 else rng.randint(0, 1))

    return eg.Chain.from_play(n, turn, until=lambda k: k == 0)


def colliding(n):
    def step(k):
        return {k - 1: "1/4", k: "1/2", min(k - 1, 700): "1/2"} if k > 701 else {k - 1: "1/2", k: "1/2"}

    return eg.Chain.from_rules(n, step, until=lambda k: k == 0)


def overwriting(n):
    return eg.Chain.from_rules(n, lambda k: {min(j, 700): Fraction(1, k) for j in range(k)}, until=lambda k: k == 0)


@pytest.mark.parametrize(
    ("game", "formula", "reason"),
    [
        (countdown(lambda k, n, rng: 1 if n == 700 else rng.randint(0, 1)), "2n", "n=700"),
        (countdown(lambda k, n, rng: 1 if k % 900 == 0 else rng.randint(0, 1)), "2n", "900"),
        (countdown(lambda k, n, rng: rng.randint(0, 1) * (k - 800) // (k - 800)), "2n", "divide by zero"),
        (countdown(lambda k, n, rng: rng.randint(0, 1) if k < 700 else int(math.cos(0))), "2n", "it calls cos"),
        (countdown(lambda k, n, rng: rng.randint(0, 1) if n * (1 / n) >= 1 else 1), "2n", "how a float is rounded"),
        (countdown(lambda k, n, rng: rng.randint(0, 1) * int(n * (1 / n))), "2n", "how a float is rounded"),
        (countdown(lambda k, n, rng: 1 if n > 700 and 0.1 + 0.2 != 0.3 else rng.randint(0, 1)), "2n", "n=701"),
        (countdown(lambda k, n, rng: 1 if n > 700 and Fraction(1, 10) != 0.1 else rng.randint(0, 1)), "2n", "n=701"),
        (remembering, "2n", "outlives the turn"),
        (colliding, "2n", "add up"),
        (overwriting, "H(n)", "two keys of a dict may coincide"),
    ],
)
def test_rules_that_change_far_out_are_not_proved(game, formula, reason):
    proof = eg.prove(game, assume="n >= 1", equals=formula)
    assert not proof and proof.formula is None and reason in repr(proof)


def test_a_float_may_be_a_chance_and_a_plain_one_may_be_compared():
    assert "floats" not in str(
        proof := eg.prove(countdown(lambda k, n, rng: rng.random() < 1 - 1 / (n + 1)), assume="n > 0")
    )
    assert proof.formula == "n + 1"
    proof = eg.prove(countdown(lambda k, n, rng: rng.randint(0, 1) if k / 2 <= 0.5 * n else 1), assume="n >= 1")
    assert proof.formula == "2*n"


def test_a_branch_that_is_out_of_reach_need_not_be_followed():
    game = countdown(lambda k, n, rng: rng.randint(0, 1) if k < 700 else int(math.cos(0)))
    assert "test_from_rules.py, line" in str(eg.prove(game, assume="n >= 1"))
    assert eg.prove(game, assume="1 <= n < 700").formula == "2*n"


NUMBERS = st.recursive(
    st.sampled_from(["k", "n", "0", "1", "2", "-3", "rng.randint(0, 2)", "rng.randrange(k)", "rng.choice([1, k, k])"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "({} + {})",
                "({} - {})",
                "({} * 2 - {})",
                "({} // -2 + {} % 3)",
                "({} % -3 - abs({}))",
                "min({}, {})",
                "max({}, {})",
                "({} or {})",
                "({} < {})",
                "int(Fraction({} - {}, 2))",
                "({} if rng.random() < Fraction(k, n) else {})",
                "({} if k % 2 else {})",
                "{{k: {}, 2: {}}}[k]",
                "sorted([{}, {}])[0]",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)


@given(NUMBERS)
@settings(max_examples=40)
def test_the_moves_that_are_read_are_the_games_own(tmp_path_factory, number):
    source = (
        "from fractions import Fraction\nimport exactgames as eg\n"
        "def game(n):\n"
        f"    return eg.Chain.from_play(n, lambda k, rng: min(n, max(0, {number} + 0)), until=lambda k: k == 0)\n"
    )
    (path := tmp_path_factory.mktemp("games") / "game.py").write_text(source)
    exec(compile(source, str(path), "exec"), module := {"__name__": "game"})
    read = ReadGame(module["game"], "n >= 1", ())
    spec = read.family("0 <= k <= n")
    try:
        assert next(read.tasks(spec)).attempt()
    except proof_search.STOPS:
        assert number.count("randrange") > 1  # too many ranges at once
        return
    for n in (1, 2, 5, 8):
        real, ours = module["game"](n), spec.chain(spec.moved(spec.start, {"n": eg.numbers.reading.read_number(n)}))
        assert {s: set(ours.moves(s)) for s in ours.states} == {s: set(real.moves(s)) for s in real.states}


@pytest.mark.parametrize(("step", "wall"), list(product((1, 2), (3, 700))))
def test_whatever_is_proved_of_a_game_with_a_wall_holds_beyond_it(step, wall):
    game = countdown(lambda k, n, rng: 1 if k > wall else int(rng.randint(0, step) == 0))
    truth = f"if(n > {wall}, n + {step * wall}, {step + 1} n)"
    assert not eg.prove(game, assume="n >= 1", equals=f"{step + 1} n")
    assert eg.prove(game, assume="n >= 1", equals=truth, by_state=truth.replace("n", "k"))
    assert game(wall + 2).length().mean() == wall + 2 + step * wall


def test_the_proof_shows_the_moves_and_the_algebra(tmp_path):
    proof = eg.prove(walk, **INSIDE)
    text = str(proof)
    assert "Play moves to k + 1 with probability 1/2." in text and "\n    start*(top - start)\n" in text
    assert "L(k) == 1 + 1/2*L(k + 1) + 1/2*L(k - 1)" in text and "the right side less the left" in text
    assert proof.family.chain(start=3, top=10).length().mean() == 21
    typst = pytest.importorskip("typst")
    for each in proof, eg.prove(seats, assume="n >= 2", of="outcome(lost)"), eg.prove(walk, **INSIDE, equals=1):
        (tmp_path / "proof.typ").write_text(each.typst())
        assert typst.compile(tmp_path / "proof.typ").startswith(b"%PDF")


def test_the_command_line(run, tmp_path):
    game = f"{__file__}:streak"
    done = run("prove", game, "--assume", "n >= 1", "--assume", "0 < p < 1", "--real", "p", "--format", "json")
    assert done.exit_code == 0 and "p^n" in json.loads(done.stdout)["formula"]
    wrong = run("prove", f"{__file__}:descent", "--assume", "n >= 1", "--equals", "n", "-o", tmp_path / "proof.typ")
    assert wrong.exit_code == 1 and (tmp_path / "proof.typ").read_text().startswith("*Claim")
    (tmp_path / "sim.py").write_text("import random\ndef play(n):\n    return random.randrange(n)\n")
    done = run("prove", f"{tmp_path}/sim.py:play", "--assume", "n >= 1", "--equals", "(n - 1)/2")
    assert done.exit_code == 0 and "Proved" in done.stdout


def earning(reward):
    return lambda n: eg.Chain.from_play(n, lambda k, rng: eg.Step(k - 1, reward(k)), until=lambda k: k == 0)


class Spot(NamedTuple):
    left: int
    spare: int = 0

    def count(self, item):
        return 2 if self.left > 700 else 1


def overwritten_ahead(k):
    prizes = [0, 1]
    for place, prize in enumerate(prizes):
        if place:
            return prize
        prizes[1] = 2 if k > 700 else 1
    return 0


def rebound_under_a_generator(k):
    prize = 1
    for last in (prize for _ in "ab"):  # noqa: B007
        prize = 2 if k > 700 else 1
    return last


def counting_calls():
    calls = 1

    def reward(k):
        if k < 0:
            nonlocal calls
        calls = 1
        return calls

    return reward


@pytest.mark.parametrize(
    ("reward", "n"),
    [
        (overwritten_ahead, 701),
        (rebound_under_a_generator, 701),
        (lambda k: 2 if k > 700 and not {}.items() else 1, 701),
        (lambda k: Spot(k).count(k) if k > 700 else 1, 701),
        (lambda k: (3**k + 1) / 1 - 3**k, 40),
        (lambda k: 1 if k < 70 else (k * 10**8 * 10**8 + 1) / 1 - k * 10**16, 70),
        (lambda k: 1 if k < 70 else (k**4 * 10**9 + 1.0) - k**4 * 10**9, 70),
        (lambda k: 1 if k < 70 else 1 + ((k**4 * 10**9 + 1) / 1 <= k**4 * 10**9), 70),
        (lambda k: 1 if k < 70 else int((k**4 * 10**9 + 1) / 1) - k**4 * 10**9, 70),
    ],
)
def test_what_python_does_otherwise_far_out_is_not_proved(reward, n):
    assert earning(reward)(n).total().mean() != n
    assert not eg.prove(earning(reward), assume="n >= 1", of="total.mean", equals="n")


def negative_beside_its_twin(n):
    return eg.Chain.from_rules(
        n, lambda k: [(k - 1, 2), (k - 1, -1)] if k > 700 else [(k - 1, 1)], until=lambda k: k == 0
    )


@pytest.mark.parametrize(
    "game",
    [
        negative_beside_its_twin,
        earning(lambda k: 1 if k <= 700 else len({(k, (k,)): 0, (k, [k]): 0}) - 1),
        earning(lambda k: 1 if k <= 700 else abs(x=1)),
        earning(lambda k: 1 if k <= 700 else Fraction("100%")),
        earning(lambda k: 1 if k <= 700 else eg.binomial(None, 1, 1)),
        lambda n: eg.Chain.from_rules(n, lambda k: {k - 1: 1}, until=lambda k: [False] if k > 700 else k == 0),
    ],
)
def test_nothing_is_proved_of_a_game_that_fails_far_out(game):
    with pytest.raises(eg.ExactGamesError):
        game(701)
    assert not eg.prove(game, assume="n >= 1", equals="n")


def test_a_variable_that_is_shared_between_turns_is_not_followed():
    assert "nonlocal" in str(eg.prove(earning(counting_calls()), assume="n >= 1"))


def test_named_tuples_and_lists_that_change_under_a_loop_are_followed():
    def turn(spot, rng):
        moves = [0, 0]
        for place, move in enumerate(moves):
            moves[-1] = move + place + rng.randint(0, 1) * (not place)
        return spot._replace(left=spot.left - moves[1] + 1)

    def game(n):
        return eg.Chain.from_play(Spot(n), turn, until=lambda spot: spot.left == 0)

    assert eg.prove(game, assume="n >= 1").formula == "2*n" and game(3).length().mean() == 6


def test_a_float_decides_only_where_its_rounding_cannot_matter():
    def from_the_middle(n):
        return eg.Chain.from_play(
            1, lambda k, rng: 0 if n / 2 < (n + 1) / 2 else rng.randint(0, 1), until=lambda k: k == 0
        )

    assert from_the_middle(2**54 - 1).length().mean() == 2
    assert "how a float is rounded" in str(eg.prove(from_the_middle, assume="n >= 1", equals=1))
    assert eg.prove(from_the_middle, assume="1 <= n < 10^9", equals=1)
    halves = earning(lambda k: k / 2)
    assert not eg.prove(halves, assume="n >= 1", of="total.mean")
    assert eg.prove(halves, assume="1 <= n < 10^6", of="total.mean", equals="n(n+1)/4")
    assert eg.prove(earning(lambda k: Fraction(k, 2)), assume="n >= 1", of="total.mean", equals="n(n+1)/4")


@pytest.mark.parametrize(
    ("game", "cure"),
    [
        (lambda n: eg.InfiniteChain.from_rules(n, lambda k: {k + 1: 1}), "no proofs about an InfiniteChain"),
        (countdown(lambda k, n, rng: int(math.cos(0))), "For a proof, restate"),
        (countdown(lambda k, n, rng: 1 if k < 700 else int(math.cos(0))), "A stronger assumption"),
        (countdown(lambda k, n, rng: k != 3), "play may never end"),
    ],
)
def test_a_cure_is_offered_only_where_it_can_help(game, cure):
    text = str(eg.prove(game, assume="n >= 1"))
    assert cure in text and "by_state" not in text and "What was proposed" not in text
    assert ("stronger" in text) == ("stronger" in cure)
