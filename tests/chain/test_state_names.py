"""States as text, both ways, and the one reading of what a user types for them."""

import ast
import json
import pickle
import random
from collections import namedtuple
from fractions import Fraction as F

import pytest
from click.testing import CliRunner

import exactgames as eg
from exactgames.chain.state_names import (
    NoSuchState,
    distinct_texts,
    find_state,
    model_state,
    name_of,
    state_literal,
    state_named,
    state_text,
    states_meant,
)
from exactgames.cli.main import cli

Point = namedtuple("Point", "x y")


@pytest.mark.parametrize(
    ("state", "shown", "name"),
    [
        ("won", "won", "won"),
        ("3", "3", "'3'"),
        (True, "True", "True"),
        (F(1, 3), "1/3", "Fraction(1, 3)"),
        (0.5, "0.5", "float('0.5')"),
        ((), "()", "()"),
        ((4,), "(4,)", "(4,)"),
        ((None, ("a", F(1, 2))), "(None, ('a', 1/2))", "(None, ('a', Fraction(1, 2)))"),
        (frozenset(), "{}", "frozenset()"),
        (frozenset({9, 10}), "{9, 10}", "frozenset({10, 9})"),
        (Point(1, 2), "Point(x=1, y=2)", "(1, 2)"),
        (model_state(("x", "done"), (1, True)), "(x=1, done=true)", "(1, True)"),
    ],
)
def test_both_spellings_lead_back_to_the_state(state, shown, name):
    assert (state_text(state), name_of(state)) == (shown, name)
    assert state_literal(state_named(name)) == state_literal(state)
    others = ["other", state, -1]
    assert find_state(others, shown) is state
    assert states_meant(shown, others, {}, "until") == states_meant(name, others, {}, "until") == [state]


@pytest.mark.parametrize("states", [[1, "1"], [3, "3.0"], ["a", "'a'"], [(1, 2), "(1, 2)"], [True, "True", "true"]])
def test_states_that_look_alike_are_typed_as_they_are_shown(states):
    assert [states_meant(text, states, {}, "until") for text in distinct_texts(states)] == [[s] for s in states]


def test_what_cannot_be_found_is_explained():
    with pytest.raises(NoSuchState, match=r"until: there is no state or label 'wonn'\. Did you mean won\?"):
        states_meant("0, wonn", [0, 1, object()], {"won": [1]}, "until")
    with pytest.raises(eg.ArgumentError, match="start: 'AA' could be the state Aa or aa"):
        states_meant("AA", ["Aa", "aa"], {}, "start")
    with pytest.raises(NoSuchState):
        states_meant("true", [0, 1], {}, "until")


def test_a_condition_takes_values_exactly_and_refuses_words():
    states = [model_state(("x", "who"), (x, "me")) for x in (0, F(1, 2), 1)]
    assert states_meant("x > 0", states, {}, "until") == states[1:]
    with pytest.raises(eg.ArgumentError, match="until: 'me' is not a number"):
        states_meant("who > 0", states, {}, "until")


def test_a_models_state_pickles():
    state = pickle.loads(pickle.dumps(model_state(("x", "done"), (1, True))))
    assert (state, state.x, repr(state)) == ((1, True), 1, "(x=1, done=true)")


@pytest.fixture
def solve_both_ways(tmp_path):
    """Solve a walk along four states, as a file and as a game that returns the file's chain."""
    walk = {
        "format": "exactgames-chain",
        "version": 1,
        "variables": ["x", "far"],
        "states": [[x, x > 1] for x in range(4)],
        "start": [[0, "1"]],
        "endings": [3],
        "moves": [[x, x + 1, "1"] for x in range(3)],
        "labels": {"second": [1], "last": [3]},
    }
    (tmp_path / "walk.json").write_text(json.dumps(walk))
    (tmp_path / "walk.py").write_text("import exactgames as eg\n\ndef walk():\n    return eg.load('walk.json')\n")

    def solve(until):
        options = ["--until", until, "--columns", "mean", "--format", "json"]
        return [CliRunner().invoke(cli, ["solve", game, *options]) for game in ("walk.json", "walk.py:walk")]

    return solve


@pytest.mark.parametrize(
    ("until", "turns"),
    [
        ("last", "3"),
        ('"last"', "3"),
        ("last, second", "1"),
        ("(2, true)", "2"),
        ("(x=2, far=true)", "2"),
        ("last, (2, True)", "2"),
        ("x >= 2", "2"),
        ("x > 0, far = false", "1"),
        ("x = 3 | x = 1", "1"),
    ],
)
def test_until_has_the_same_powers_for_files_and_games(solve_both_ways, until, turns):
    for result in solve_both_ways(until):
        assert json.loads(result.stdout)["length"]["mean"] == turns


@pytest.mark.parametrize(
    ("until", "words"), [("lats", "Did you mean last?"), ("y > 1", "no variable y"), ("", "label")]
)
def test_until_is_refused_in_the_same_words_for_files_and_games(solve_both_ways, until, words):
    from_file, from_game = solve_both_ways(until)
    assert from_file.exit_code == from_game.exit_code == 2
    assert from_file.stderr == from_game.stderr and words in from_file.stderr


def test_tuples_of_whole_numbers_are_read_as_python_reads_them():
    rng = random.Random(0)
    for _ in range(500):
        parts = rng.choices(["0", "-0", "7", "-12", "007", "9" * 19, "9" * 20, "1_0", "", "-"], k=rng.randint(2, 3))
        text = f"({', '.join(parts)})"
        try:
            expected = ast.literal_eval(text)
        except (SyntaxError, ValueError):
            expected = text
        assert state_named(text) == expected
