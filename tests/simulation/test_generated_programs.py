"""Whole programs generated from a grammar, against an enumerator that merges nothing.

Most programs are solved as a branch that is taken once in thousands of games, where no random game can notice a fault.
For a longer search, set EXACTGAMES_EXAMPLES to the number of programs, and EXACTGAMES_SEED to any number.
"""

import os
import random
import textwrap
from unittest import mock

import numpy as np
import pytest
from hypothesis import Phase, event, given, seed, settings
from hypothesis import strategies as st

import exactgames as eg
from exactgames.explore.programs import draws
from tests.simulation.enumeration import RAISES, compiled, enumerated, seeking_structure

RARITY = 5000

PRELUDE = """
import contextlib, io, itertools
from collections import Counter, defaultdict, deque
import numpy as np

G = 0
SHARED = [0]

class Pawn:
    made = 0
    def __init__(self):
        self.at, self.moves = 0, 0
    def step(self):
        self.moves += 1
        self.at = (self.at + random.randint(0, 1)) % 3
        return self.at
    @property
    def luck(self):
        return random.randint(0, 1)
    def __str__(self):
        SHOWING
        return f"{self.at} after {self.moves}"

def coin():
    return random.randint(0, 1)

def bump():
    global G
    G += coin()

def explode():
    roll = random.randint(0, 2)
    if roll == 2:
        roll += explode()
    return roll

def tries(done=1):
    return done if random.random() < 0.75 else tries(done + 1)

def depth(left):
    return 1 if not left or coin() else 2 * depth(left - 1)

def fare(left):
    return 0.3 if not left or coin() else 0.1 + fare(left - 1)

def flips():
    while True:
        yield coin()

def play():
    a, b, n, m = 0, 1, 0, 0
    pawn, seen, counts, history, queue = Pawn(), set(), {"x": 0, "y": 0}, [], deque(maxlen=2)
    xs, text = [0, 1], ""
    ys = xs
    deck = [1, 2, 2, None]
    cash, prices, big, row = 0.1, [], np.int64(2**62), np.zeros(2, int)
    tallies, slots, tickets = defaultdict(int), {1}, iter([1, 0, 1])
    def note(amount):
        nonlocal m
        m += amount
        return amount
"""
DRAWS = [
    "coin()", "random.randint(0, 1)", "random.randrange(3)", "random.choice([0, 1, 1])", "int(random.random() < 0.25)",
    "random.choice(xs)", "pawn.step()", "pawn.luck", "depth(2)", "(lambda: coin())()", "next(flips())",
    "sum(coin() for _ in range(2))", "max([coin() for _ in 'ab'])", "sorted(random.choices([0, 1], [1, 3], k=2))[0]",
    "len({coin() for _ in range(2)})", "any(coin() for _ in range(2))", "all(coin() or a for _ in 'ab' for _ in 'a')",
    "sum(map(lambda _: coin(), 'ab'))", "random.sample(range(3), 2)[1]", "int(2 * random.random())",
    "Counter(coin() for _ in range(2)).most_common(1)[0][0]", "note(coin())", "min(explode(), 3)", "int(explode() > 2)",
    "next((x for x in xs if coin()), 2)", "int(random.randint(0, 2) > a)", "int(random.randrange(3) != 1)",
    "random.choice([0, False, 1, True])", "(random.shuffle(deck), deck[0] or 0)[1]",
    "int(npr.randint(0, 2, 2).sum())", "npr.randint(0, 2, 2).max()", "int((npr.random(2) < 0.25).any())",
    "int((npr.random(2)[0] < 0.5) + (npr.random(1)[0] < 0.25))", "int(bool(~(random.random() < np.float64(0.25))))",
    "int(np.round(npr.random(2) * 2)[1])", "int(npr.choice([0.1, 0.2, 0.7], 3).sum() <= 1)", "int(fare(3) <= 0.6)",
    "int(sum(random.choice([0.1, 0.2, 0.3]) for _ in 'abc') <= 0.6)", "int(npr.choice([0.1, 0.2], 8).mean() > 0.15)",
    "sum(next(tickets) for _ in range(1 + coin()))", "next(itertools.cycle([coin(), 1]))",
]  # fmt: skip
PLAIN = [
    "a", "b", "1", "xs[0]", "ys[-1]", "len(seen)", "pawn.at", "int(n > 1)", "int(m == 0)", "int(xs is ys)", "SHARED[0]",
    "int(type(a) is bool)", "int(isinstance(n, int))", "int(1 in history)", "int(history[-2:] == [1, 1])",
    "max(history, default=0)", "int(len(history) >= 2)", "sum(queue)", "int(deck[1] is None)", "int(G >= 1)",
    "int(deck[2] == deck[3])", "int(next(iter(counts)) == 'x')", "int(sum(history) > 1)", "int('ab' in text)",
    "int(text.endswith('b'))", "int(text == 'a')", "int(text[-2:] < 'ab')", "int(text.count('a') > 1)",
    "int(cash > 0.3)", "int(cash == 0.6)", "int(sum(prices) >= 0.6)", "int(sum(x / 10 + 0.1 for x in history) <= 0.5)",
    "int(big < 0)", "row[0]", "int((row > 0)[0] + (row > 0)[1])", "len(tallies)", "next(iter(slots), 0) % 3",
    "int(sum(prices) * 10 % 2)",
]  # fmt: skip
JOINS = ["({} + {})", "({} * 2 - {})", "({} and {})", "({} or {})", "max({}, {})", "({} if {} else 1)",
         "(0 < {} <= {})", "[{}, {}][a % 2]", "int(f'{{{}:d}}{{{}:d}}' == '10')"]  # fmt: skip
SIMPLE = [
    "a = {} % 3", "b = {}", "a, b = b % 3, {}", "n += {}", "n += 1", "n = n + 1", "n -= {}", "m += 1", "m = 0", "m = n",
    "n += m", "note({})", "bump()", "counts['x'] += {}", "counts['xy'[{} % 2]] += 1", "counts['x'] = counts.pop('x')",
    "seen.add({} % 3)", "history.append({} % 2)", "queue.append({} % 2)", "xs[0] = {} % 2", "ys = xs[:]", "ys = xs",
    "xs.reverse()", "SHARED[0] = {} % 2", "Pawn.made += 1", "pawn.step()", "pawn = Pawn()", "n += explode()",
    "n += tries()", "print(n, f'{{m}} {{pawn.moves}}', history)", "str(f'turn {{n}}', ) if False else None",
    "random.shuffle(deck)", "deck.append(deck.pop(0))", "random.shuffle(xs)", "a = (b := {}) % 2", "n += 0.5",
    "text += 'ab'[{} % 2]", "text = text + 'ab'[coin()]",
    "cash += random.choice([0.1, 0.2])", "cash -= 0.3 * {}", "cash = cash * 2", "prices.append(0.1 * (1 + {}))",
    "big += np.int64(2**61) * {}", "n += np.int64({})", "n = n * 2**31 + np.int64(1)", "row[{} % 2] += 1",
    "row = row[::-1]", "print(tallies[{} % 2])", "print(1 / (n + 1), 6 // (2 - a))",
    "print(pawn, '*' * m, sum(history))",
    "print(history[-1] if history else '', xs[b])", "print(queue.append(1), next(tickets, 0))", "print(*tickets)",
    "print(f'{{n / len(history):.1f}}' if m else '-'.join(map(str, history)))",
    "print(', '.join(str(x) for x in history))", "slots.add(8 * {})",
    "slots.update(range(2, 9)), slots.difference_update(range(2, 9))", "slots.discard(1)",
    "a = slots.pop() % 3 if slots else 0",
]  # fmt: skip
BLOCKS = [
    "if {value}:\n{body}", "if {value}:\n{body}\nelse:\n{other}", "for i in range(2):\n{body}",
    "while random.random() < 0.25:\n{body}", "while True:\n{body}\n    if random.randrange(4):\n        break",
    "for turn in itertools.count(1):\n{body}\n    if random.random() < 0.75:\n        m = turn\n        break",
    "for x in xs:\n    if coin():\n        ys[1] = 2 - x\n    a = x",
    "for x in xs:\n    if x == {value}:\n        break\n{body}\nelse:\n{other}",
    "while not random.randrange(4):\n    if {value}:\n        continue\n{body}\nelse:\n{other}",
    "try:\n{body}\n    a = 1 // {value} % 3\nexcept:\n{other}", "try:\n{body}\nfinally:\n{other}",
    "with contextlib.suppress(Exception):\n    b = [0, 1][{value}]\n{body}",
    "match {value}, deck[0]:\n    case 0, None:\n        b = 2\n    case 1, _:\n        a = 1",
    "if {value}:\n    return {result}",
    "with contextlib.redirect_stdout(io.StringIO()) as shown:\n{body}\n    print(n)\nb = len(shown.getvalue()) % 2",
    "try:\n{body}\n    a = {value} + next(tickets)\nexcept RuntimeError:\n    a = 1\nexcept StopIteration:\n    a = 2",
    "for i, j in itertools.product(range(2), xs[:1]):\n{body}",
]  # fmt: skip
RESULTS = [
    "n", "m", "a", "(a, n)", "(n, m)", "n + 2 * m", "n if a else 0", "n - m", "pawn.moves", "counts['x']",
    "len(history)", "sum(history)", "G", "Pawn.made", "(b, ys[0], deck[0])", "n > 2",
    "'won' if b else n",    "(counts['y'], len(seen))", "(type(b).__name__, list(counts)[0])",
    "len(text)", "cash", "sum(prices)", "(cash > 0.3, len(tallies))", "big", "tuple(row)", "n / 10", "pawn.at",
]  # fmt: skip


# A fault shows only where one line sets something and another reads it. So most programs keep to the lines that
# have one of these sets of words, and to a few that have nothing to do with any.
THEMES = [
    None, None, ("cash", "prices", "fare", "0.1"), ("np.", "npr.", "big", "row"), ("print", "tallies", "tickets"),
    ("slots", "seen"), ("history", "text"), ("deck", "xs", "ys"),
]  # fmt: skip
NEUTRAL = {"coin()", "random.randrange(3)", "a = {} % 3", "n += {}", "history.append({} % 2)", "(a, n)", *BLOCKS[:4]}


def one_of(lines, theme):
    kept = [line for line in lines if not theme or line in NEUTRAL or any(word in line for word in theme)]
    return st.sampled_from(kept or lines)


@st.composite
def values(draw, theme):
    parts = one_of(DRAWS, theme) | one_of(PLAIN, theme)
    if draw(st.integers(0, 3)):
        return draw(parts)
    join, first, second = draw(st.sampled_from(JOINS)), draw(parts), draw(parts)
    return first if "f'" in join and set(first + second) & set("'{:") else join.format(first, second)


@st.composite
def blocks(draw, theme, depth=0):
    lines = []
    for _ in range(draw(st.integers(1, 2) if depth else st.integers(2, 4))):
        if depth < 2 and draw(st.integers(0, 2 + 2 * depth)) < 2 - depth:
            body, other = draw(blocks(theme, depth + 1)), draw(blocks(theme, 2))
            block, value, result = draw(one_of(BLOCKS, theme)), draw(values(theme)), draw(one_of(RESULTS, theme))
            lines.append(block.format(value=value, body=body, other=other, result=result))
        else:
            lines.append(draw(one_of(SIMPLE, theme)).format(draw(values(theme))))
    return textwrap.indent("\n".join(lines), "    ")


@st.composite
def programs(draw):
    theme = draw(st.sampled_from(THEMES))
    prelude = PRELUDE.replace("SHOWING", draw(st.sampled_from(["pass", "pass", "self.at = 1 - self.at % 2"])))
    result = draw(one_of(RESULTS, theme) | values(theme))
    return f"{prelude}{draw(blocks(theme))}\n    return {result}\n"


@seed(int(os.environ.get("EXACTGAMES_SEED", "0")))
@settings(max_examples=int(os.environ.get("EXACTGAMES_EXAMPLES", "100")), phases=[Phase.generate])  # slow to shrink
@given(programs(), st.sampled_from([RARITY, RARITY, 1]), st.booleans())
@pytest.mark.filterwarnings("ignore::exactgames.ExactGamesWarning", "ignore::RuntimeWarning")
def test_exact_agrees_with_plain_enumeration(program, rarity, is_taken_for_large):
    source = f"{program}\ndef seldom():\n    return 'usual' if random.randrange({rarity}) > 0 else play()\n"
    code = compiled(source)
    exec(code, module := {"random": random, "npr": np.random, "__name__": "generated"})
    try:
        # Even a deck of three is decided card by card.
        with (
            eg.limits(steps=1_000_000, draws=60),
            mock.patch.object(draws, "_has_many_orders", lambda _, n: n > 1),
            seeking_structure(is_taken_for_large),
        ):
            law = eg.exact(module["seldom"])
    except eg.LimitError:
        event("too many states")
        return
    except eg.RulesError as error:
        found, cut = enumerated(code)
        assert "In some games" in str(error) and (RAISES in found or cut)
        event("raises, as the enumerator saw" if RAISES in found else "raises, in the part that was cut")
        return
    assert (module["G"], module["SHARED"], module["Pawn"].made) == (0, [0], 0)
    found, cut = enumerated(code)
    try:
        chances = {result: law.pmf(result) for result, _ in found.most_common(12)}
    except (eg.UndefinedError, eg.LimitError):
        event("solved, but its chances cannot be listed")
        return
    if any(isinstance(chance, eg.Bounds) for chance in chances.values()):
        event("bounded")
        ranges = {result: (getattr(p, "low", p), getattr(p, "high", p)) for result, p in chances.items()}
        assert all(found[r] <= rarity * high and rarity * low <= found[r] + cut for r, (low, high) in ranges.items())
        return
    event("solved, and listed whole" if not cut else f"solved, with {'under' if cut < 0.01 else 'over'} 1% cut")
    assert RAISES not in found
    for result, chance in chances.items():
        assert found[result] <= rarity * chance <= found[result] + cut
    assert rarity * sum(chances.values()) <= 1 - sum(seen for result, seen in found.items() if result not in chances)
