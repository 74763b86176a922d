"""Ordinary code that a careless replay would get wrong: each gives its true law, or is refused."""

import contextlib
import copy
import functools
import itertools
import json
import logging
import math
import os
import pickle
import random
import secrets
import time
import warnings
from collections import deque, namedtuple
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest

import exactgames as eg

pytestmark = pytest.mark.filterwarnings("error")


def law(draw, **options):
    chain = eg.Chain.from_play("start", lambda _, rng: ("end", draw(rng)), until=lambda s: s != "start", **options)
    return chain.outcomes(lambda ending: ending[1])


@dataclass(unsafe_hash=True)
class Unit:
    hp: int


@dataclass(frozen=True)
class Card:
    rank: int
    suit: str = field(default="S", compare=False)


# Equal items


@pytest.mark.parametrize("kind", [list, np.array])
def test_a_deck_kept_outside_the_turn_keeps_its_cards(kind):
    deck = kind(list("AAKQ"))
    assert law(lambda r: (r.shuffle(deck), str(deck[0]))[1]) == {"A": F(1, 2), "K": F(1, 4), "Q": F(1, 4)}
    assert list(deck) == list("AAKQ")


def test_a_kept_deck_may_be_refilled():
    deck = []

    def deal(r):
        deck[:] = "AAK"
        r.shuffle(deck)
        return deck.pop()

    assert law(deal) == {"A": F(2, 3), "K": F(1, 3)}


def test_a_kept_deck_that_carries_anything_over_is_refused():
    deck = [0] * 5 + [1]

    def peek_first(r):
        top = deck[0]
        r.shuffle(deck)
        return top

    def deal_later(place, r):
        if place == 0:
            r.shuffle(deck)
        return "found" if deck[place] else place + 1

    def read_then_shuffle_later(place, r):
        return (r.shuffle(deck), 0)[1] if place == 1 else "found" if deck[0] else 1

    for build in (
        lambda: law(peek_first),
        lambda: law(lambda r: (r.shuffle(deck), deck.pop())[1]),
        lambda: eg.Chain.from_play(0, deal_later, until=lambda s: s == "found"),
        lambda: eg.Chain.from_play(0, read_then_shuffle_later, until=lambda s: s == "found"),
    ):
        with pytest.raises(eg.RulesError, match="shuffled before it is read"):
            build()
        assert deck == [0] * 5 + [1]


def test_equal_units_are_hit_one_by_one():
    def hit(pick):
        def draw(r):
            team = [Unit(2) for _ in range(3)]
            for unit in pick(r, team):
                unit.hp -= 1
            return tuple(unit.hp for unit in team)

        return law(draw)

    for one in (lambda r, team: [r.choice(team)], lambda r, team: r.choices(team, [1, 1, 1])):
        assert hit(one) == dict.fromkeys(itertools.permutations([1, 2, 2]), F(1, 3))
    for two in (lambda r, team: r.sample(team, 2), lambda r, team: eg.draw(r, team, 2)):
        assert hit(two) == dict.fromkeys(itertools.permutations([1, 1, 2]), F(1, 3))


def test_places_are_those_that_random_uses():
    assert law(lambda r: str(r.choices([[], 2, 0], [1, 1, 1])[0])) == dict.fromkeys(["[]", "2", "0"], F(1, 3))
    assert law(lambda r: r.choice(pd.Series(["a", "a", "b"], index=[2, 1, 0])))["a"] == F(2, 3)
    assert law(lambda r: r.choice({1: "a", 2: "a", 0: "b"}))["a"] == F(2, 3)


def test_frozen_items_merge_unless_the_turn_compares_identities():
    cards = [Card(k % 2) for k in range(40)]
    assert law(lambda r: sum(card.rank for card in eg.draw(r, cards, 5)), max_replays=6)[5] == F(15504, 658008)
    assert law(lambda r: r.choice(cards) is cards[0])[True] == F(1, 40)


def test_a_failed_call_may_be_caught():
    def draw(r):
        try:
            return r.choice([])
        except IndexError:
            return r.randint(1, 2)

    assert law(draw) == {1: F(1, 2), 2: F(1, 2)}


# Equal states


def ruin_to_booleans(purse, r):
    purse += r.choice([-1, 1])
    return True if purse == 4 else False if purse == 0 else purse


def is_boolean(state):
    return isinstance(state, bool)


@pytest.mark.parametrize(
    "build",
    [
        lambda: eg.Chain.from_play(2, ruin_to_booleans, until=is_boolean),
        lambda: eg.Chain.from_play((2,), lambda s, r: (ruin_to_booleans(s[0], r),), until=lambda s: is_boolean(s[0])),
        lambda: eg.Chain.from_play(2, lambda s, r: eg.Step(ruin_to_booleans(s, r), 1), until=is_boolean),
        lambda: eg.Chain.from_play(2, ruin_to_booleans, until=is_boolean, key=lambda s: s),
        lambda: eg.Chain.from_play(0, lambda s, r: r.choice([1, True]) if s == 0 else 0, until=is_boolean),
        lambda: eg.Chain.from_rules(
            2, lambda k: {k - 1 or False: "1/2", k + 1 if k < 3 else True: "1/2"}, until=is_boolean
        ),
        lambda: eg.Chain.from_rules(1, lambda k: {1.0 if type(k) is int else 2: 1}, until=lambda k: k == 2),
        lambda: eg.best_play(2, lambda s: [0], lambda s, a, r: ruin_to_booleans(s, r), until=is_boolean),
        lambda: eg.best_play(
            0, lambda s: ["S", "H"], lambda s, a, r: Card(1, a), until=bool, payoff=lambda c: c.suit == "H"
        ),
    ],
)
def test_equal_states_that_play_differently_are_refused(build):
    with pytest.raises(eg.RulesError, match="are equal in Python"):
        build()


def test_equal_states_that_play_alike_are_one():
    coin = eg.Chain.from_play(0, lambda _, r: r.random() < 0.25, until=bool)
    assert len(coin.states) == 2 and coin.length().mean() == 4 and coin.probability(bool) == 1


def test_a_question_must_not_tell_merged_states_apart():
    chain = eg.Chain.from_play(0, lambda _, r: r.choice([Card(1, "S"), Card(1, "H"), Card(2)]), until=bool)
    assert chain.outcomes(lambda card: card.rank) == {1: F(2, 3), 2: F(1, 3)}
    for copied in chain, chain.given(bool), chain.lump(), pickle.loads(pickle.dumps(chain)):
        for question in (
            lambda c: c.outcomes(lambda card: card.suit),
            lambda c: c.probability(lambda card: card and card.suit == "H"),
            lambda c: c.total(lambda _, card: card.suit == "H"),
            lambda c: c.lump(lambda card: card and card.suit),
        ):
            with pytest.raises(eg.RulesError, match="suit='S' against suit='H'"):
                question(copied)


def test_equal_endings_that_read_differently_are_refused():
    win, loss = namedtuple("Win", "points"), namedtuple("Loss", "points")
    chain = eg.Chain.from_play(0, lambda _, r: r.choice([win(1), loss(1)]), until=bool)
    with pytest.raises(eg.RulesError, match="both are endings"):
        chain.outcomes()
    assert chain.outcomes(lambda ending: ending) == {(1,): 1}
    assert eg.Chain.from_play(0, lambda _, r: r.choice([(1,), (1.0,)]), until=bool).outcomes() == {(1,): 1}


def test_a_key_is_checked_at_the_endings_that_only_merged_states_reach():
    def bet(purses, _, r):
        return purses[0] + (step := r.choice([-1, 1])), purses[1] - step

    with pytest.raises(eg.RulesError, match="no symmetry"):
        eg.best_play(
            (3, 1),
            lambda _: ["bet"],
            bet,
            until=lambda p: 0 in p,
            payoff=lambda p: p[0],
            key=lambda p: tuple(sorted(p)),
        )


def test_a_counter_left_out_of_comparisons_is_followed():
    @dataclass(frozen=True)
    class Wait:
        turns: int = field(compare=False)

    def game(most):
        return eg.Chain.from_rules(
            Wait(0), lambda s: {Wait(s.turns + 1): "1/2", 0: "1/2"}, until=lambda s: not s or s.turns > most
        )

    with pytest.raises(eg.RulesError, match="turns=0 against turns=501"):
        game(500)
    with eg.limits(states=10_000), pytest.raises(eg.RulesError, match="may treat a later one differently"):
        game(10**6)


def test_equal_actions_are_all_tried():
    def turn(_, card, r):
        return eg.Step("done", 5 if card.suit == "H" else 1)

    play = eg.best_play(0, lambda _: [Card(1, "S"), Card(1, "H"), Card(1, "H")], turn, until=bool)
    assert play.value == 5 and len(play.moves[0]) == 1 and play.loss(lambda _: Card(1, "H")) == 0


def test_a_change_in_place_is_caught_in_private_nested_and_late_objects():
    class Pawn:
        def __init__(self):
            self._square, self.friend = 0, None

    def move(pawn):
        pawn._square += 1
        return pawn

    outer, late = Pawn(), Pawn()
    outer.friend = Pawn()
    team, crowded = Pawn(), Pawn()
    team.by_name, team.queue, team.bench = {"a": {"b": Pawn()}}, deque([Pawn()]), {Pawn()}
    crowded.board, crowded.friend = {Pawn() for _ in range(200)}, [[outer]]
    for start, step in (
        (Pawn(), lambda pawn: {move(pawn): 1}),
        (outer, lambda pawn: {move(pawn.friend) and pawn: 1}),
        (team, lambda pawn: {move(pawn.by_name["a"]["b"]) and pawn: 1}),
        (team, lambda pawn: {move(pawn.queue[0]) and pawn: 1}),
        (team, lambda pawn: {move(*pawn.bench) and pawn: 1}),
        (crowded, lambda pawn: {move(pawn.friend[0][0].friend) and pawn: 1}),
        (0, lambda s: {move(s) if s is late else late if s > 300 else s + 1: 1}),
    ):
        with pytest.raises(eg.RulesError, match=r"in place: its Pawn\._square"):
            eg.Chain.from_rules(start, step)


# redraw


def test_redraw_keeps_apart_what_the_turn_can_tell_apart():
    cards = [Card(1, "S"), Card(1, "H")]
    assert law(lambda r: eg.redraw(r, lambda r: r.choice(cards), bool).suit) == {"S": F(1, 2), "H": F(1, 2)}

    def hit(r):
        team = [Unit(2), Unit(2), Unit(0)]
        eg.redraw(r, lambda r: r.choice(team), lambda unit: unit.hp).hp -= 1
        return team[0].hp

    def second_card(r):
        deck = [1, 2, 3]
        eg.redraw(r, lambda r: (r.shuffle(deck), deck[0])[1], lambda top: top != 1)
        return deck[1]

    def last_dice(r):
        dice = None

        def attempt(r):
            nonlocal dice
            return sum(dice := (r.randint(1, 2), r.randint(1, 2)))

        eg.redraw(r, attempt, lambda total: total == 3)
        return dice

    assert law(hit) == {1: F(1, 2), 2: F(1, 2)}
    assert law(second_card) == {1: F(1, 2), 2: F(1, 4), 3: F(1, 4)}
    assert law(last_dice) == {(1, 2): F(1, 2), (2, 1): F(1, 2)}


def test_redraw_refuses_attempts_that_are_counted():
    def draw(r):
        tries = []
        eg.redraw(r, lambda r: (tries.append(1), r.randint(1, 6))[1], lambda face: face == 6)
        return len(tries) > 3

    with pytest.raises(eg.RulesError, match="leave no trace"):
        law(draw)


def test_redraw_merges_plain_results():
    def draw(r):
        return sum(eg.redraw(r, lambda r: r.randint(1, 6) + r.randint(1, 6), lambda n: n != 7) for _ in range(2))

    assert law(draw, max_replays=100)[4] == F(1, 900)


# Uniform draws


def test_a_uniform_draw_keeps_its_identity():
    def copied(r):
        u = r.random()
        return (u < 0.5) == (copy.deepcopy([u])[0] < 0.5) == (copy.copy(u) < 0.5) or u > 0.5

    def inside(r):
        u = r.random()
        return eg.redraw(r, lambda r: (u < 0.5, r.randint(1, 2)), lambda got: got[0] or got[1] == 1)[0] == (u < 0.5)

    def not_redrawn(r):
        u = r.random()
        return eg.redraw(r, lambda r: (u < 0.5, r.randint(1, 2)), lambda got: got[0] or got[1] == 1)[0]

    assert law(copied) == law(inside) == {True: 1}
    assert law(not_redrawn)[True] == F(1, 2)
    assert law(lambda r: eg.redraw(r, lambda r: r.random(), lambda u: u > 0.5) < 0.6)[True] == F(1, 5)


def test_a_uniform_draw_may_be_printed_and_logged(capsys):
    def draw(r):
        u = r.random()
        print(f"drew {u:.2f}", u)
        logging.getLogger(__name__).warning("drew %s", u)
        logging.debug(f"drew {u}")
        return u < 0.5

    assert law(draw)[True] == F(1, 2) and "drew 0." in capsys.readouterr().out


def test_other_text_of_a_draw_is_refused_and_its_type_is_float():
    def same_text(r):
        u = r.random()
        return str(u) == str(copy.copy(u)) != str(r.random())

    def printed_and_read(r):
        print(text := f"{r.random():.0f}")
        return text

    for reads in same_text, printed_and_read:
        with pytest.raises(eg.RulesError, match="no digits to read"):
            law(reads)
    assert law(lambda r: type(r.random()) is float) == {True: 1}


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (lambda r: int(6 * r.random()), dict.fromkeys(range(6), F(1, 6))),
        (lambda r: r.uniform(0, 100) < 5, {True: F(1, 20), False: F(19, 20)}),
        (lambda r: int(r.uniform(-1.5, 1)), {-1: F(1, 5), 0: F(4, 5)}),
        (lambda r: round(r.random() * 2), {0: F(1, 4), 1: F(1, 2), 2: F(1, 4)}),
        (lambda r: round(r.random(), 1) == 0.3, {True: F(1, 10), False: F(9, 10)}),
        (lambda r: int(np.floor(np.float64(2) * r.random())), {0: F(1, 2), 1: F(1, 2)}),
        (lambda r: r.random() < math.inf and r.random() - 1 > -math.inf, {True: 1}),
        (lambda r: int(np.round(r.random() * 2)), {0: F(1, 4), 1: F(1, 2), 2: F(1, 4)}),
        (lambda r: r.random() > 1 - 1e-12, {True: F(1, 10**12), False: 1 - F(1, 10**12)}),
        (lambda r: r.uniform(5, 5), {5.0: 1}),
        (lambda r: r.binomialvariate(2, 0.25), {0: F(9, 16), 1: F(3, 8), 2: F(1, 16)}),
        (lambda r: r.random() < 0.5**20, {True: F(1, 2**20), False: 1 - F(1, 2**20)}),
        (lambda r: r.random() < np.float32(0.9), {True: F(9, 10), False: F(1, 10)}),
    ],
)
def test_linear_uses_of_a_uniform_draw_are_exact(draw, expected):
    assert law(draw) == expected


# Refusals that the turn catches

UNSUPPORTED = [
    lambda r: r.random() ** 2 < 0.5,
    lambda r: r.random() < math.exp(-1),
    lambda r: r.random() * r.random() < 0.5,
    lambda r: str(r.random())[2],
    lambda r: f"{r.random():.1f}",
    lambda r: F(r.random()) < 0.5,
    lambda r: Decimal(r.random()) < 0.5,
    lambda r: json.dumps(r.random()) and 1,
    lambda r: int(np.argmax(r.random() < np.array([0.5, 1]))),
    lambda r: np.sqrt(r.random()) < 0.5,
    lambda r: pickle.loads(pickle.dumps(r.random())) < 0.5,
    lambda r: {r.random(): 1} and 1,
    lambda r: r.choices("ab", [math.pi, 1])[0],
    lambda r: r.choices("ab", [-1, 3])[0],
    lambda r: r.gauss(0, 1) < 0,
    lambda r: r.seed(1),
    lambda r: copy.deepcopy(r).randint(1, 2),
    lambda r: r.getrandbits(200),
    lambda r: eg.binomial(r, 2, math.exp(-1)),
    lambda r: eg.redraw(r, lambda r: 1 // r.randint(0, 1), bool),
]


@pytest.mark.parametrize("draw", UNSUPPORTED)
def test_a_refusal_cannot_be_swallowed(draw):
    def falls_back(r):
        with contextlib.suppress(BaseException):
            return draw(r)
        return "fallback"

    def raises_another(r):
        try:
            return draw(r)
        except BaseException:
            raise KeyError("another") from None

    def tries_again(r):
        while True:
            try:
                return draw(r)
            except BaseException:
                pass

    for careless in falls_back, raises_another, tries_again:
        with pytest.raises(eg.ExactGamesError, match="At state 'start'") as caught:
            law(careless)
        assert "KeyError" not in str(caught.value)


# Other generators

OWN, OWN_NUMPY, OLD_NUMPY, SYSTEM = (
    random.Random(),
    np.random.default_rng(),
    np.random.RandomState(),
    random.SystemRandom(),
)
own_draw = random.Random().random


class Dealer:
    def __init__(self):
        self.sources = {"luck": random.Random()}

    def is_lucky(self):
        return self.sources["luck"].random() < 1e-9


DEALER = Dealer()


def imports_its_own():
    from random import Random

    return Random().random() < 1e-9


@pytest.mark.parametrize(
    "rare",
    [
        lambda: OWN.random() < 1e-9,
        lambda: own_draw() < 1e-9,
        lambda: OWN_NUMPY.random() < 1e-9,
        lambda: OLD_NUMPY.rand() < 1e-9,
        lambda: SYSTEM.random() < 1e-9,
        DEALER.is_lucky,
        imports_its_own,
        lambda: random.Random().random() < 1e-9,
        lambda: random.Random(42).randint(1, 6),
        lambda: np.random.default_rng().random() < 1e-9,
        lambda: int(np.random.default_rng(42).integers(1, 7)),
        lambda: (random.seed(42), random.randint(1, 6))[1],
        lambda: (np.random.seed(42), np.random.randint(1, 7))[1],
        lambda: (OWN.seed(42), OWN.randint(1, 6))[1],
        lambda: (OLD_NUMPY.seed(42), OLD_NUMPY.randint(1, 7))[1],
        lambda: secrets.randbelow(10**9) == 0,
        lambda: os.urandom(8) == bytes(8),
    ],
)
def test_another_generator_is_refused_wherever_it_draws(rare):
    rare()  # a seeded generator is then in the state that the turn leaves it in
    for first in 0, 700:
        with pytest.raises(eg.RulesError, match=f"At state {first}, the rules draw from"):
            eg.Chain.from_play(0, lambda k, r, at=first: k + r.randint(1, 2) + (k == at and rare()), until=(800).__le__)


def test_a_generator_that_decides_nothing_is_no_fault():
    @functools.cache
    def board():
        return random.Random(7).sample(range(6), 6)

    def draw(r):
        random.seed(42)
        spare = random.Random()
        return board()[(r or spare).randrange(6)]

    assert law(draw) == dict.fromkeys(range(6), F(1, 6))


def test_the_clock_and_randomness_in_rules_are_refused():
    with pytest.raises(eg.RulesError, match="the clock"):
        law(lambda r: time.time() < 0)
    for draw in lambda: OWN.random(), lambda: random.Random().random(), lambda: np.random.default_rng().random():
        with pytest.raises(eg.RulesError, match="taken as certain"):
            eg.Chain.from_rules(0, lambda k, draw=draw: {1 + (draw() < 1e-9): 1}, until=bool)
    assert eg.Chain.from_rules(0, lambda k: {random.Random(k).randint(1, 1): 1}, until=bool).length().mean() == 1


@pytest.mark.parametrize("draw", [lambda r: np.random.randint(1, 7), lambda r: r.integers(1, 7)])
def test_advice_for_numpy_keeps_the_die_six_sided(draw):
    with pytest.raises(eg.RulesError, match=r"rng\.randrange\(1, 7\)"):
        law(draw)


# Tests that give no truth value


@pytest.mark.parametrize(
    "test",
    ["end".__eq__, lambda s: (k == s for k in [5]), lambda s: [s == 5], lambda s: s.bit_length, lambda s: np.zeros(2)],
)
def test_a_test_must_answer_true_or_false(test):
    ruin = eg.games.ruin(2, 5)
    for ask in (
        lambda: eg.Chain.from_rules(0, lambda k: {k: 1}, until=test),
        lambda: eg.Chain.from_play(0, lambda k, r: k, until=test),
        lambda: eg.Chain.from_matrix([[1]], 0, until=test),
        lambda: eg.best_play(0, lambda k: [], lambda k, a, r: k, until=test),
        lambda: law(lambda r: eg.redraw(r, lambda r: 0, test)),
        lambda: eg.redraw(random.Random(), lambda r: 0, test),
        lambda: ruin.probability(test),
        lambda: ruin.given(test),
        lambda: ruin.until(test),
    ):
        with pytest.raises(eg.RulesError, match="neither true nor false"):
            ask()


# Computed floats


def test_every_complement_of_a_percentage_is_read():
    for percent in range(1, 100):
        p = percent / 100
        with warnings.catch_warnings(record=True, action="always") as caught:
            assert law(lambda r, p=p: r.random() < 1 - p)[False] == F(percent, 100)
        assert len(caught) == (1 - p != (100 - percent) / 100)


def test_one_warning_shows_each_float_beside_its_reading():
    with pytest.warns(
        eg.ExactGamesWarning, match=r"0\.30000000000000004 as 3/10, 0\.09999999999999998 as 1/10"
    ) as caught:
        found = law(
            lambda r: (r.choices("abc", cum_weights=itertools.accumulate([0.1, 0.2, 0.7]))[0], r.random() < 1 - 0.9)
        )
    assert found["b", True] == F(1, 50) and len(caught) == 1 and caught[0].filename == __file__
    with pytest.warns(eg.ExactGamesWarning, match="as 3/10"):
        assert eg.Chain.from_rules(0, lambda _: {0: 0.7, 1: 1 - 0.7}, until=bool).length().mean() == F(10, 3)


def test_a_float_is_not_taken_for_the_fraction_that_it_equals():
    assert law(lambda r: (r.random() < 0.1, r.random() < F(0.1)))[True, True] == F(1, 10) * F(0.1)
    weighted = law(lambda r: (r.choices("ab", [0.1, 1])[0], r.choices("ab", [F(0.1), 1])[0]))
    assert weighted["a", "a"] == F(1, 11) * F(0.1) / (1 + F(0.1))
