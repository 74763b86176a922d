"""A simulation means what Python and numpy make of it, also in a branch that no random game takes."""

import contextvars
import functools
import io
import itertools
import logging
import math
import random
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction as F
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import sympy
from scipy import stats

import exactgames as eg
from exactgames.runtime import usercode


def seldom(play, *arguments):
    """The law of a game that is played once in ten thousand times."""
    law = eg.exact(lambda: "not played" if random.randrange(10_000) > 0 else play(*arguments))
    return law.given(lambda result: result != "not played")


def chance(test, *choices):
    outcomes = list(itertools.product(*choices))
    return F(sum(bool(test(list(outcome))) for outcome in outcomes), len(outcomes))


TENTHS = [0.1, 0.2, 0.3]


def owed(steps):
    return 0.3 if not steps or random.randint(0, 1) else 0.1 + owed(steps - 1)


def test_floats_are_added_in_the_programs_own_order():
    def from_a_list():
        dimes = [random.randint(1, 3) for _ in range(4)]
        return sum(dime / 10 for dime in dimes) <= 0.7

    assert seldom(from_a_list).pmf(True) == chance(lambda xs: sum(xs) <= 0.7, *[TENTHS] * 4)
    assert seldom(lambda: sum(random.choices(TENTHS, k=4)) == 0.7).pmf(True) == chance(
        lambda xs: sum(xs) == 0.7, *[TENTHS] * 4
    )
    assert seldom(lambda: np.random.choice(TENTHS[:2], 9).sum() > 1.2).pmf(True) == chance(
        lambda xs: np.sum(xs) > 1.2, *[TENTHS[:2]] * 9
    )
    assert seldom(lambda: owed(3) == 0.1 + (0.1 + (0.1 + 0.3))).pmf(True) == F(1, 8)


def test_a_float_that_is_only_returned_may_still_grow_without_bound():
    def cost():
        total = 0.35
        while random.randint(1, 6) != 6:
            total += 0.35
        return total

    assert eg.exact(cost).mean() == F(21, 10)


@pytest.mark.filterwarnings("ignore:overflow")
def test_numpys_whole_numbers_overflow():
    def doubling():
        total = np.int64(0)
        total += np.int64(random.randint(0, 1))
        for _ in range(63):
            total = total * 2
            random.randint(0, 0)
        return total

    def large_amounts():
        total = np.int64(2**62)
        total += random.choice([0, 2**62])
        return total

    assert dict(seldom(doubling).items()) == {-(2**63): F(1, 2), 0: F(1, 2)}
    assert seldom(large_amounts).pmf(-(2**63)) == F(1, 2)


@pytest.mark.parametrize(
    ("play", "mean"),
    [
        (lambda: int((random.random() < np.float64(0.5)) + (random.random() >= np.float64(0.5))), F(3, 4)),
        (lambda: int(~(np.float64(0.25) > random.random())), F(3, 4)),
        (lambda: int(~(np.random.rand(2)[1] * 2 < 0.5)), F(3, 4)),
        (lambda: (np.random.rand() < 0.5) + (np.random.rand() < 0.5), 1),
        (lambda: int(sum(~(x > 0) for x in np.floor(np.random.rand(2) * 2))), 1),
        (lambda: np.round(np.random.rand(2), 1).sum(), 1),
        (lambda: np.isscalar(random.random()), 1),
        (lambda: np.random.rand(2).dtype == float and isinstance(np.random.rand(2)[0], np.floating), 1),
        (lambda: np.zeros_like(np.random.rand(2)).dtype == float, 1),
    ],
)
def test_numpys_truth_values_are_numpys(play, mean):
    assert seldom(play).mean() == mean


def test_a_generator_expression_turns_stop_iteration_into_an_error():
    def play():
        hand = iter("ab")
        try:
            return "".join(next(hand) for _ in range(random.randint(2, 3)))
        except RuntimeError:
            return "empty"

    assert dict(seldom(play).items()) == {"ab": F(1, 2), "empty": F(1, 2)}


def test_the_guard_plays_with_symbols_too(monkeypatch):
    from exactgames.explore.programs import freezing

    def play(p):
        members = set((0, 8) if random.random() < p else (8, 0))
        random.randint(0, 1)
        return members.pop()

    p = sympy.Symbol("p")
    assert eg.exact(play, p).pmf(0) == p
    assert eg.exact(lambda: (random.random() < p, random.randint(1, 3))[1]).mean() == 2
    monkeypatch.setitem(freezing._CONTENTS, set, sorted)
    with pytest.raises(eg.RulesError, match="taken for one state"):
        eg.exact(play, p)


# The arguments of print.


def flips_shown_by(show):
    def play():
        flips, heads = [], 0
        for _ in range(3):
            flips.append(random.randint(0, 1))
            heads += flips[-1]
        show(heads, flips)
        return heads

    return play


@pytest.mark.parametrize(
    "show",
    [
        lambda heads, flips: print(f"{1 / heads:.2f}"),
        lambda heads, flips: print("abc"[heads]),
        lambda heads, flips: print("heads: " + heads),
        lambda heads, flips: print(", ".join(flips)),
        lambda heads, flips: print(max(x for x in flips if x)),
        lambda heads, flips: time.sleep(10 % (heads - 2)),
    ],
)
def test_an_error_in_what_is_shown_is_an_error(show):
    with pytest.raises(eg.RulesError, match="In some games"):
        seldom(flips_shown_by(show))


def test_what_is_shown_may_have_effects():
    class Counted:
        shown = 0

        def __repr__(self):
            self.shown += 1
            return "counted"

    def looked_up():
        counts = defaultdict(int, a=1)
        print(counts[random.choice("ab")])
        return len(counts)

    def used_up():
        faces = iter(range(3))
        random.randint(0, 1) and print(sum(faces))
        return len(list(faces))

    def described():
        print([thing := Counted()] * random.randint(0, 3))
        return thing.shown

    assert [seldom(play).mean() for play in (looked_up, used_up, described)] == [F(3, 2)] * 3


def test_showing_a_counter_does_not_make_it_part_of_the_state():
    @dataclass
    class Score:
        total: int = 0

        def __str__(self):
            return f"{self.total} so far"

    def play():
        score, faces, rolls = Score(), [], 0
        while not faces or faces[-1] != 6:
            faces.append(random.randint(1, 6))
            score.total += faces[-1]
            rolls += 1
            print(score, f"{score.total / rolls:.1f} a roll", "+".join(str(face) for face in faces), time.time())
        return score.total

    assert eg.exact(play).mean() == 21


# State that no value shows.


def test_the_layout_of_a_set():
    def grown():
        members = {3}
        if random.randint(0, 1):
            members |= set(range(100, 140))
            members.difference_update(range(100, 140))
        random.randint(0, 1)
        members.add(16)
        return next(iter(members))

    def popped():
        members = {2, 5}
        members.pop() if random.randint(0, 1) else members.remove(2)
        random.randint(0, 1)
        members.add(1)
        return members.pop()

    for play in grown, popped:
        with mock.patch("random.randint", side_effect=[0, 0, 1, 0]):
            results = [play(), play()]
        assert dict(seldom(play).items()) == {result: F(results.count(result), 2) for result in results}
    assert len(set(results)) == 2


def test_a_cache_that_the_game_makes_is_state():
    def play():
        @functools.cache
        def roll(name):
            return random.randint(1, 2)

        roll("first")
        random.randint(0, 1)
        return roll("first")

    assert seldom(play).mean() == F(3, 2)


def test_variables_that_are_read_through_a_frame():
    def play():
        face = random.randint(1, 2)  # noqa: F841
        random.randint(0, 1)
        return sys._getframe().f_locals["face"]

    assert seldom(play).mean() == F(3, 2)


FACE = contextvars.ContextVar("face")


def reads_its_log():
    logger = logging.Logger("game")
    logger.addHandler(logging.StreamHandler(text := io.StringIO()))
    logger.error("x" * random.randint(1, 2))
    return len(text.getvalue())


@pytest.mark.parametrize(
    ("play", "message"),
    [
        (reads_its_log, "read back what it logs"),
        (lambda: (FACE.set(random.randint(1, 2)), FACE.get())[1], "ContextVar"),
    ],
)
def test_state_that_cannot_be_kept(play, message):
    with pytest.raises(eg.RulesError, match=message):
        seldom(play)


def test_what_a_game_sets_in_a_library_is_state_and_is_put_back():
    def play():
        if random.randint(0, 1):
            math.tau = 6
        random.randint(0, 1)
        return math.tau == 6

    assert seldom(play).pmf(True) == F(1, 2) and math.tau > 6


def test_the_users_own_replacement_is_part_of_the_game():
    roll = random.randint
    with mock.patch("random.randint", lambda low, high: max(roll(low, high), roll(low, high))):
        assert eg.exact(lambda: random.randint(1, 6)).mean() == F(161, 36)
    with mock.patch("numpy.random.randint", return_value=2):
        assert eg.exact(lambda: np.random.randint(6) + random.randint(0, 1)).mean() == F(5, 2)
    with mock.patch.object(random.Random, "random", lambda _: 0.0), pytest.raises(eg.RulesError, match="replaced"):
        eg.exact(lambda: random.choices("ab")[0])


class Lucky(random.Random):
    def randrange(self, *bounds):
        return max(super().randrange(*bounds), super().randrange(*bounds))


@pytest.mark.parametrize(
    ("play", "message"), [(lambda: sympy.randprime(2, 9), "library's own"), (lambda: Lucky().randint(1, 6), "replaced")]
)
def test_a_generator_whose_draws_cannot_be_listed(play, message):
    with pytest.raises(eg.RulesError, match=message):
        seldom(play)


# Seeds.


def seeded_at_the_start():
    random.seed(1)
    generator = np.random.default_rng(1)
    return random.randint(0, 1) + generator.integers(2)


def seeded_from_the_system():
    total = 0
    for _ in range(2):
        random.seed()
        total += random.Random().randint(0, 1)
    return total


FIRST, SECOND = random.Random(5), random.Random(5)


@pytest.mark.parametrize("play", [seeded_at_the_start, seeded_from_the_system])
def test_a_seed_for_repeatability_is_ignored(play):
    assert eg.exact(play).pmf(1) == F(1, 2)


def seeds_in_one_branch():
    if random.randint(0, 1):
        random.Random()
    else:
        random.seed(3)
    return random.randint(0, 1)


@pytest.mark.parametrize(
    "play",
    [
        lambda: random.Random(2).randint(1, 6) == random.Random(2).randint(1, 6),
        lambda: random.Random(7).randint(1, 6) == random.randint(1, 6),
        lambda: [random.seed(4) or random.randint(1, 6) for _ in range(2)][1],
        lambda: (np.random.seed(1), np.random.default_rng().integers(2))[1],
        lambda: np.random.RandomState(1).randint(2) + np.random.default_rng(1).integers(2),
        lambda: np.random.default_rng(random.randrange(3)).integers(2),
        lambda: stats.binom.rvs(1, 0.5, random_state=1) + stats.binom.rvs(1, 0.5, random_state=1),
        lambda: FIRST.randint(1, 6) == SECOND.randint(1, 6),
        seeds_in_one_branch,
    ],
)
def test_any_other_seed_is_refused_with_both_cures(play):
    with pytest.raises(eg.RulesError, match=r"take the seeds out.*make it beforehand"):
        eg.exact(play)


# Arguments.


def own_legacy_generator(rng=None):
    return (rng or np.random.RandomState()).randint(1, 7)


def annotated(rng: np.random.RandomState):
    return rng.randint(1, 7)


def annotated_in_text(rng: "np.random.Generator"):
    return rng.randint(1, 6) if hasattr(rng, "randint") else rng.integers(1, 7)


def either_kind(rng):
    return rng.randint(1, 6) if isinstance(rng, random.Random) else rng.randint(1, 7)


@pytest.mark.parametrize(
    "play", [own_legacy_generator, annotated, annotated_in_text, either_kind, lambda rng=None: rng.randint(1, 6)]
)
def test_a_die_keeps_six_sides_whatever_its_rng(play):
    assert eg.exact(play).mean() == F(7, 2) == eg.table(play).column("mean")[0]


def test_an_rng_whose_randint_could_be_either():
    with pytest.raises(eg.RulesError, match="annotate it"):
        eg.exact(lambda rng: rng.randint(1, 7) * (rng.rand() < 0.5))


def test_a_parameter_that_is_named_like_an_option():
    def code(digits=1, key=0, jobs=1):
        return key + jobs * sum(random.randint(0, 1) for _ in range(digits))

    for name in "digits", "key":
        with pytest.raises(eg.ArgumentError, match=rf"eg.exact\(lambda: code\({name}=...\)\)"):
            eg.exact(code, **{name: 4})
    assert eg.exact(lambda: code(digits=4)).mean() == 2 in eg.exact(code, 4, digits=3).mean()
    with pytest.raises(eg.ArgumentError, match="in a mapping"):
        eg.table(code, jobs=4)
    assert eg.table(code, {"jobs": 4}, jobs=1).column("mean") == [2]


# What a function is.


def shows_a_decimal(dice):
    total = sum(random.randint(1, 6) for _ in range(dice))
    print(eg.decimal(F(total, dice), places=2), eg.die(6).mean())
    return total


def draws_after_solving(dice):
    roll = eg.games.dice(1).length().mean()
    return sum(random.Random().randint(1, int(roll)) for _ in range(dice))


SHARED = np.random.default_rng(0)
HAND = []


def keeps_its_dice(dice):
    HAND.extend(SHARED.integers(1, 7, dice))
    return sum(HAND)


@pytest.mark.parametrize(
    "play",
    [
        shows_a_decimal,
        draws_after_solving,
        keeps_its_dice,
        lambda dice: np.random.default_rng(3).integers(1, 7, dice).sum(),
        lambda dice: (random.seed(3), sum(random.choices(range(1, 7), k=dice)))[1],
        lambda dice: (random.seed(3), sum(random.choices(range(1, 7), k=dice)) * eg.die(1).mean())[1],
        lambda dice: stats.randint.rvs(1, 7, size=dice).sum(),
    ],
)
def test_a_sweep_never_takes_a_sample_for_the_answer(play):
    before = random.getstate(), SHARED.bit_generator.state
    assert eg.table(play, dice=[1, 2]).column("mean") == [F(7, 2), 7]
    assert before == (random.getstate(), SHARED.bit_generator.state) and not HAND


def test_a_case_with_no_draw_is_still_a_simulation():
    purse = [10]

    def play(bets):
        purse[0] -= 1
        Path("log").write_text("played")
        return purse[0] + sum(random.choice([-1, 1]) for _ in range(bets)), bets > 0

    assert eg.table(play, bets=range(3), columns="part(0).mean").column("part(0).mean") == [9, 9, 9]
    assert purse == [10] and not Path("log").exists()


def test_a_sweep_stops_a_game_that_never_ends():
    def play():
        while SHARED.integers(2) < 2:
            pass

    assert eg.table(play, columns="never").column("never") == [1]


def test_a_number_from_a_seed_and_a_chain_may_mean_two_things():
    with pytest.raises(eg.ExactGamesError, match=r"take the seed out.*return the chain"):
        eg.table(lambda: eg.games.dice(1, random.Random(1).randint(2, 9)).length().mean())


def test_the_order_of_an_array_in_memory():
    def play():
        grid = np.array([[1, 2], [3, 4]], order=random.choice("CF"))
        random.randint(0, 1)
        grid.ravel()[0] = 9
        return int(grid[0, 0])

    assert eg.exact(play).mean() == 5


def test_an_earlier_shuffle_of_the_same_numbers_leaves_no_trace():
    def play():
        other, deck, found = [1, 2, 3, 4, 5, 6], [0, 1, 2, 3, 4, 5], 0
        if random.randint(0, 1):
            random.shuffle(other)
        if random.randint(0, 1):
            deck.reverse()
        for _ in range(4):
            random.randint(0, 1)
            random.shuffle(deck)
            found += deck[0] == 0
        return found

    assert eg.exact(play).pmf(4) == F(1, 6**4)


def test_a_chain_on_a_random_board_needs_a_seed():
    def game(seed):
        return eg.games.dice(1, random.Random(seed).randint(2, 99))

    assert eg.table(game, seed=[1]).column("mean") == [random.Random(1).randint(2, 99)]
    with pytest.raises(eg.ExactGamesError, match="seed the generator"):
        eg.table(game, seed=[None])
    assert eg.table(lambda: (print(eg.games.dice(1).simulate(1)), eg.games.dice(1))[1]).column("mean") == [6]
    with eg.limits(draws=30), pytest.raises(eg.ExactGamesError, match="a call of simulate"):
        eg.table(lambda: eg.games.dice(1).simulate(1)[0])


# Refusals that come quickly, and say what is so.


def squares():
    number = 3
    while random.randint(0, 99):
        number *= number
    return number % 5


@pytest.mark.parametrize(
    "play",
    [
        squares,
        lambda: np.random.choice(10**10),
        lambda: np.random.permutation(10**10)[0],
        lambda: (np.random.rand(10**9) < 0.5).sum(),
        lambda: random.sample(range(10**6), 2)[0],
    ],
)
def test_what_is_hopeless_is_refused_before_it_is_built(play):
    with pytest.raises(eg.LimitError) as caught:
        eg.exact(play)
    assert "replays" not in str(caught.value)


def test_games_that_were_not_explored_may_return_something():
    def play():
        lead = 0
        while random.randint(0, 1):
            lead += random.choice([1, 2])
            if lead % 10**9 == 10**9 - 1:
                return lead
        return None

    with eg.limits(draws=20), pytest.raises(eg.LimitError, match="could be explored"):
        eg.exact(play)


# Every Python and system.


def test_what_differs_between_versions_of_python():
    def turns():
        @dataclass
        class Table:
            turns: int = 0

        table = Table()
        for seat in itertools.cycle(range(2)):
            table.turns = table.turns + 1
            if sum(random.randint(0, 1) for _ in itertools.product("ab", "c")) == 2:
                return table.turns if seat is not None else None
        return None

    def many_pairs():
        return sum(random.randint(0, 1) for _ in itertools.combinations(range(9), 2))

    assert eg.exact(turns).mean() == 4 and eg.exact(many_pairs).mean() == 18
    if placeholder := getattr(functools, "Placeholder", None):
        assert eg.exact(lambda: functools.partial(random.randrange, placeholder, 5)(2)).mean() == 3


def test_a_project_in_the_environments_own_folder_is_the_users(monkeypatch, tmp_path):
    monkeypatch.setattr("site.getsitepackages", lambda: [str(tmp_path), str(tmp_path / "Lib" / "site-packages")])
    folders = usercode._library_folders.__wrapped__()
    assert not str(tmp_path / "game.py").startswith(folders)
    assert str(tmp_path / "Lib" / "site-packages" / "library.py").startswith(folders)


def test_a_python_without_columns_says_so():
    Path("game.py").write_text("import exactgames, random\nexactgames.exact(lambda: random.randint(1, 6))")
    done = subprocess.run([sys.executable, "-X", "no_debug_ranges", "game.py"], capture_output=True, text=True)
    assert "Start it without that" in done.stderr


def test_symbols_that_are_no_chances():
    p = sympy.Symbol("p")
    with pytest.raises(eg.ProbabilityError, match="negative or 0"):
        eg.exact(lambda: random.random() < 1 + p**2)
    with pytest.raises(eg.ProbabilityError, match="negative or 0"):
        eg.Chain.from_rates(0, lambda k: {k + 1: p if k else -p}, until=lambda k: k == 2)
    Path("rates.csv").write_text("from,to,rate\na,b,p\nb,c,-p\n")
    with pytest.raises(eg.ExactGamesError, match="negative or 0"):
        eg.load("rates.csv", rates=True)
