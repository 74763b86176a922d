"""What the commands show of a result in all games, against games that are really played."""

import math
import os
import random
import re
from fractions import Fraction
from textwrap import indent

import numpy as np
import pytest
from scipy import stats

import exactgames as eg
from exactgames.explore.programs.invocation import Invocation
from exactgames.explore.tracing.ranges import Range, image
from exactgames.reasoning.reading.regions import known_of_result

EXAMPLES = int(os.environ.get("EXACTGAMES_EXAMPLES", 25))
SEED = int(os.environ.get("EXACTGAMES_SEED", 0))

GAME = """\
import random
import numpy as np

def play():
    a, b, c = 0, 3, 1
%s
    return a, b, c
"""
FORMS = {
    "name": "a ; b ; c",
    "draw": "random.randint(0, 2) ; random.choice([-1, 1]) ; np.random.poisson(2) ; (random.random() < 0.5)",
    "int": "<name> ; <name> ; <draw> ; <draw> ; 1 ; -2 ; <name> % 3 ; <name> // 2 ; abs(<name>) ; min(<name>, b)",
    "test": "<name> > 2 ; <name> < <name> ; <name> == 5 ; <name> != 0 ; random.random() < 0.5",
    "change": "<name> += <int> ; <name> += <int> ; <name> -= <int> ; <name> = <int> ; <name> = <name> * <name> % 7",
    "statement": """<change> ; <change> ; if <test>:|<block> ; for _ in range(3):|<block>
        for _ in range(np.random.poisson(2)):|<block> ; while <test> and random.random() < 0.8:|<block>""",
    "block": "<change> ; <change>|<change> ; if <test>:|    <change>",
}


def written(word, rng):
    form = rng.choice(re.split("[;\n]", FORMS[word])).strip().replace("|", "\n")
    text = re.sub(r"<(\w+)>", lambda match: written(match[1], rng), form)
    return indent(text, "    ") if word == "block" else text


def known(function, *arguments):
    return known_of_result(Invocation(function, arguments, {}, {}, False), None)


def test_real_games_stay_within_what_is_known(tmp_path, monkeypatch):
    shown, drawn = 0, []
    for example in range(EXAMPLES):
        rng = random.Random(f"{SEED} {example}")
        source = GAME % indent("\n".join(written("statement", rng) for _ in range(rng.randint(1, 3))), "    ")
        (path := tmp_path / f"game_{example}.py").write_text(source)
        exec(compile(source, str(path), "exec"), module := {"__name__": "game"})
        if (parts := known(module["play"])) is None:
            continue
        shown += any(parts[k].low > -math.inf for k in range(3))
        random.seed(example)
        with monkeypatch.context() as patch:  # with values that are far too large, to reach the rarest games
            patch.setattr(np.random, "poisson", lambda _: drawn.append(random.choice([0, 1, 5, 40])) or drawn[-1])
            for _ in range(300):
                drawn.clear()
                for place, value in enumerate(module["play"]()):
                    own = parts[place]
                    assert own.low <= value <= own.high, source
                    assert not own.growth or abs(value) <= own.growth.factor * (1 + sum(drawn)), source
    assert shown > EXAMPLES / 2


FUNCTIONS = [
    lambda x: max(x, 0),
    lambda x: min(abs(x - 3), 5) * -2,
    lambda x: x % -4 + x // 3,
    lambda x: (x - 1) ** 2 / 4 if x > 0 else 7 - x,
    lambda x: 1 / x if x >= 1 else x <= -2,
    lambda x: x * x - x if x else 0.5,
]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("ends", [(-5, 5), (0, 1), (1, 1), (-math.inf, -2), (2, math.inf)])
def test_a_function_stays_within_its_image(function, ends):
    found = image(function, Range(*ends))
    values = [function(x) for x in (Fraction(k, 2) for k in range(-60, 60)) if ends[0] <= x <= ends[1]]
    assert found.low <= min(values) and max(values) <= found.high


class Gambler:
    def __init__(self):
        self.purses, self.bets = [3, 3], 0

    def play(self):
        while min(self.purses) > 0:
            self.purses[random.randrange(2)] += random.choice([-1, 1])
            self.bets += 1
        return {"bets": self.bets, "left": sum(self.purses)}


def test_the_fields_of_an_object_have_ranges():
    parts = known(lambda: Gambler().play())
    assert (parts["bets"].low, parts["bets"].high) == (0, math.inf) and parts["left"].low >= 0


def claims():
    return sum(random.randint(1, 3) for _ in range(np.random.poisson(2)))


def season():
    goals = 0
    for _ in range(3):
        goals += np.random.poisson(1.5) - np.random.poisson(0.5)
    return goals


@pytest.mark.parametrize(
    ("game", "mean", "variance"),
    [
        (lambda: np.random.poisson(3), 3, 3),
        (lambda: stats.poisson.rvs(mu=3), 3, 3),
        (lambda: stats.nbinom.rvs(2, 0.5), 2, 4),
        (lambda: -3 * np.random.poisson(2), -6, 18),
        (claims, 4, Fraction(28, 3)),
        (season, 3, 6),
    ],
)
def test_the_moments_of_endless_draws_have_certified_digits(game, mean, variance):
    result = eg.exact(game)
    for found, true in (
        (result.mean(), mean),
        (result.variance(), variance),
        (result.map(lambda x: 2 * x).mean(), 2 * mean),
    ):
        assert true in found and found.high - found.low < 1e-8


def test_a_result_that_grows_too_fast_has_no_upper_bound():
    def doubling():
        prize = 1
        for _ in range(np.random.negative_binomial(1, 0.5)):
            prize *= 2
        return prize

    assert eg.exact(doubling).mean().high == math.inf


def test_a_frozen_law_is_taken():
    assert 0 in eg.exact(lambda: stats.poisson(2, loc=1).rvs() > 1).pmf(False) - eg.exact(np.random.poisson, 2).pmf(0)
