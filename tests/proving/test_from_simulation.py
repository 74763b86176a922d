"""Proofs about whole simulations."""

import random
import time
from unittest import mock

import pytest

import exactgames as eg
from exactgames.proving.from_simulation import ReadSimulation


def bets(purse, goal):
    count = 0
    while 0 < purse < goal:
        purse += random.choice([-1, 1])
        count += 1
    return count


def wins(purse, goal):
    while 0 < purse < goal:
        purse += 1 if random.random() < 0.5 else -1
    return purse == goal


def jumps(n):
    count = 0
    while n > 0:
        n = random.randrange(n)
        count += 1
    return count


def heads(n, p):
    count = 0
    for _ in range(n):
        if random.random() < p:
            count += 1
    return count


def treble_or_nothing(n):
    wealth = 1
    for _ in range(n):
        wealth *= random.choice([0, 3])
    return wealth


def late_bonus(n):
    count = 0
    for turn in range(n):
        count += random.randrange(2) + (turn == 700)
    return count


def late_stop(n):
    count = 0
    while n > 0:
        n -= 2 if n == 700 else random.randrange(2)
        count += 1
    return count


INSIDE, CHANCE = {"assume": "0 < purse < goal"}, {"assume": "n >= 0 and 0 < p < 1", "real": "p"}


@pytest.mark.parametrize(
    ("game", "options", "formula"),
    [
        (bets, INSIDE, "purse*(goal - purse)"),
        (wins, INSIDE | {"of": "pmf(True)"}, "purse/goal"),
        (jumps, {"assume": "n >= 1"}, "H(n)"),
        (heads, CHANCE | {"of": "variance"}, "n*p*(1 - p)"),
        (treble_or_nothing, {"assume": "n >= 0", "of": "moment(2)"}, "(9/2)^n"),
    ],
)
def test_a_true_formula_is_proved_and_one_beside_it_is_not(game, options, formula):
    assert eg.prove(game, **options, equals=formula).verdict == "proved"
    assert eg.prove(game, **options, equals=f"{formula} + 1").verdict == "refuted"


@pytest.mark.parametrize(("game", "formula"), [(late_bonus, "n/2"), (late_stop, "2*n")])
def test_a_rule_that_changes_far_out_is_seen(game, formula):
    assert not eg.prove(game, assume="n >= 1", equals=formula)


def test_a_part_of_the_result():
    def game(n):
        return "done", heads(n, 0.5)

    assert eg.prove(game, assume="n >= 0", of="part(1).mean").formula == "n/2"


def guarded_float(p):
    try:
        return float(p)
    except Exception:
        return 0.5


@pytest.mark.parametrize(
    "chance",
    [
        lambda p: p if isinstance(p, float) else 0.5,
        lambda p: p if type(p) is float else 0.5,
        lambda p: p if hasattr(p, "is_integer") else 0.5,
        lambda p: 0 if f"{p}" == "0.125" else 0.5,
        lambda p: 0 if p in {0.125} else 0.5,
        guarded_float,
    ],
)
def test_a_real_parameter_is_not_taken_for_another_thing(chance):
    with mock.patch.object(ReadSimulation, "_compared", lambda *_: ("",)):
        assert not eg.prove(lambda n, p: heads(n, chance(p)), **CHANCE, equals="n/2")


def test_nothing_is_proved_of_a_game_that_reads_the_clock():
    def game(n):
        return sum(random.randrange(2) + time.time_ns() // 1000 % 2 for _ in range(n))

    assert not eg.prove(game, assume="n >= 0")
