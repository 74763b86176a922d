"""The reader of rules against CPython, on generated turns.

Wherever the reader claims to have followed a turn, Python must raise no error and give the same moves.
EXACTGAMES_EXAMPLES and EXACTGAMES_SEED set the number of turns and which they are. Run with -s to see the tally.
"""

import os
import random
import re
import sys
from collections import Counter
from fractions import Fraction
from itertools import count, product
from textwrap import indent

import pytest
from gmpy2 import mpq

from exactgames.errors import LimitError
from exactgames.expressions.trees import TRUE, free_names
from exactgames.numbers.reading import read_number
from exactgames.reasoning.family_spec import holds
from exactgames.reasoning.logic.deduction import Reasoner
from exactgames.reasoning.reading.game import read_game

EXAMPLES = int(os.environ.get("EXACTGAMES_EXAMPLES", 120))
SEED = int(os.environ.get("EXACTGAMES_SEED", 0))
STATES = 0, 3, 700, 701, 703
MOST_LINES = 100_000  # that one run of a turn may take
MOST_RUNS = 300  # of a turn at one state

GAME = """\
from fractions import Fraction
from typing import NamedTuple
import itertools
import math
import exactgames as eg

class Pair(NamedTuple):
    low: int
    high: int = 5

class Tally(NamedTuple):
    low: int
    high: int
    def count(self, item):
        return 7
    @property
    def span(self):
        return self.high - self.low

def upto(k, items):
    yield from items
    for j in range(k):
        if j != items[0]:
            yield j
    yield items[-1]

def digest(items):
    total = 0
    for item in items:
        total = 3 * total + item + 1
    return total

def each(items):
    for item in items:
        yield item

def versions(items):
    own = [0]
    for item in items:
        own[0] = item
        yield own

def put(items, value):
    items[-1] = value
    return value

def unbound(k):
    if k < 0:
        import math
    return math.floor(k)

def turn(k, rng):
    a, b, i, xs, ys, t, d = 1, 2, 0, [1, 2, 3], [0, 4], (2, 1), {1: 2}
    f = lambda: b
%s
    return eg.Step(-1, digest([a, b, f(), *xs, *ys, *t, *d, *[v for _, v in d.items()]]))

def game(n):
    return eg.Chain.from_play(n, turn, until=lambda k: k < 0)
"""

# Each word in angle brackets becomes one of its forms, which a semicolon or a new line parts. A bar is a line break.
FORMS = {
    "int": """a ; b ; i ; a ; b ; 0 ; 1 ; 2 ; -1 ; True ; xs[0] ; xs[-1] ; ys[1] ; t[0] ; f() ; len(xs) ; d[1]
        (k > 700) ; (<int> + <int>) ; (<int> - <int>) ; (<int> * <int>) ; (<int> // 2) ; (<int> % -3) ; -<int>
        abs(<int>) ; (<int> if <test> else <int>) ; (<int> or <int>) ; (<int> and <int>) ; (<test>)
        min(<int>, <int>) ; sum(<items>) ; digest(<list>) ; max([0, *<items>]) ; put(<name>, <int>)
        d.get(<int>, <int>) ; <list>.count(<int>) ; <tuple>.count(1) ; <tuple>[<int> % 2]
        (lambda x, y=<int>: x - y + a)(<int>) ; sum(x * y for x, y in <pairs>) ; digest([g() for g in <functions>])
        Tally(<int>, k - 700).span ; max(<items>, key=lambda x: -x, default=0) ; next(iter(<items>), 3)
        sum(<ranged>) ; d.setdefault(<int>, 4) ; math.prod(<tuple>) ; Fraction(1, 2) ** (k % 2) * 2 // 1
        <draw> ; <odd> ; (<odd> if k > 700 else <int>)""",
    "draw": """rng.randint(0, 1) ; rng.choice(t) ; (rng.random() < 0.25)
        sum(rng.randint(0, 1) for _ in range(k - 700)) ; sum(j * <int> for j in range(k - 699) if j != <int>)""",
    "ranged": """range(k - 699) ; upto(k - 699, <list>) ; [<int>, *<ranged>] ; (list(<ranged>) + <list>)
        (j + <int> for j in range(k - 699) if <test>) ; [j * x for x in <items> for j in range(k - 700)]
        [j - m for j in range(k - 699) for m in range(j)] ; [xs[j] for j in range(k - 700)]
        [rng.randint(0, 1) for _ in range(k - 700)] ; (1 for _ in range(k - 700) if rng.random() < 0.25)""",
    "pass": """zs.append(j) ; zs.append(<int>) ; zs += <items> ; zs.append(len(zs)) ; zs.append(sum(<ranged>))
        c = j + 1|zs.append(c) ; zs.append(b)|b = j ; if j > 1:|    break ; if j == <int>:|    continue|zs.append(2)
        if j > 2:|    return eg.Step(-1, 5) ; zs.extend(<ranged>) ; zs.append(next(g, 0)) ; <change>
        zs.append(rng.randint(0, 1)) ; if (c := j - 1) > 0:|    zs.append(c)""",
    "odd": """len(list(<ranged>)) ; digest(<ranged>) ; sum(1 for _ in <ranged>) ; k % 3
        (k - 701) ; 1 // (k - 701) ; xs[k - 700] ; {xs[0]: 1, <int>: 2}[1] ; len({<list>: 1})
        len(items=xs) ; int(<float>) ; math.ceil(<float>) ; int(Fraction(<int>, 2)) ; int(Fraction("1/2", 1))
        2 ** <int> ; sum(x - y for x, y in zip(*[<items>] * 2)) ; len(range(0, 2, Fraction(1)))
        (lambda x, /: x)(x=1) ; isinstance(sorted([1, Fraction(1)], reverse=True)[0], int) ; (xs in {1, 2})
        (k * 2**60 + 1) / 1 - k * 2**60 ; <odd_test> ; unbound(k) ; Tally(<int>, 1).count(1)
        digest([x[0] for x in versions(<items>)]) ; digest([g() for g in (lambda: x for x in <items>)])
        sum([*[rng.randint(0, 1) for _ in range(k - 701)]] * 2)""",
    "odd_test": "bool(<items>) ; bool({x: 1 for x in t if x > 2}.items()) ; (<float> <= <int>) ; (<float> > k)",
    "float": "k / 2 ; 0.1 * 3 * 10 ; <int> / 4 ; (k * 2**60 + 1) / 2**60 ; (k + 2**60) / 1 ; 0.5 * <int> ; 1 / 49 * 49",
    "test": """k > 700 ; k > 700 ; k == 701 ; k < 701 ; a ; <int> < <int> ; <int> == <int> ; 0 <= <int> < <int>
        not <test> ; <int> in <items> ; <list> == <list> ; <tuple> != <tuple> ; any(x > <int> for x in <items>)
        all(<items>) ; <list> ; <int> / 4 < <int>""",
    "name": "xs ; ys",
    "list": """xs ; ys ; xs ; xs[:] ; ys[::-1] ; [<int>, <int>] ; [<int>, *<items>, 0] ; (<list> + <list>)
        (<list> * 2) ; list(<items>) ; sorted(<items>) ; [x + <int> for x in <items>]
        [x for x in <items> if <test>] ; [x - y for x, y in <pairs>] ; [x * y for x in <items> for y in t]
        [i for i in <items>]""",
    "tuple": "t ; (a, b) ; (<int>, <int>) ; Pair(<int>) ; Pair(*t)._replace(low=<int>) ; t[::-1]",
    "items": """xs ; ys ; t ; d ; range(2) ; reversed(xs) ; each(ys) ; <list> ; <tuple> ; reversed(<list>)
        each(<list>) ; (x + <int> for x in <items>) ; (<int> for _ in range(2)) ; (x for x in <items> if <test>)
        map(abs, <items>) ; filter(None, <items>) ; itertools.chain(<items>, <items>) ; d.values()""",
    "pairs": """enumerate(xs) ; d.items() ; zip(xs, ys) ; enumerate(<items>) ; zip(<items>, <items>)
        ((x, <int>) for x in <items>) ; {x: <int> for x in <items>}.items()""",
    "functions": "[f] ; [lambda: x for x in <items>] ; [lambda x=x: x for x in <items>]",
    "change": """a += 1 ; xs[-1] = a + 5 ; ys[1] += 1 ; d[1] = b + 7 ; a = <int> ; b = <int> ; b -= <int>
        a, b = b, <int> ; a, b = <tuple> ; a, *ys = 0, *<items>, 1, 2 ; t = <tuple> ; ys = xs
        <name> = <list> + [1, 2] ; <name>[<int> % 2] = <int> ; <name>[0], <name>[1] = <int>, <int>
        xs[ys[-1] % 2] += put(ys, <int>) ; <name>.append(<int>) ; <name> += <items> ; d[<int>] = <int>
        d = {1: 0, <int>: <int>} ; f = lambda: <int>
        <name>.sort() ; <name>.reverse() ; <name>.append(<name>.pop(0)) ; <name>.insert(1, <int>)|xs.remove(xs[1])""",
    "statement": """<change> ; <change> ; <change> ; if k > 700:|<block> ; if <test>:|<block>|else:|<block>
        for i in <items>:|<body> ; for i, j in <pairs>:|    a = 2 * a + j|<body>
        for i in <items>:|<body>|else:|<block> ; for i in <items>:|    b = 2 * b + i|<body>
        w = 0|while w < 2:|    w += 1|<body> ; def f(c=<int>):|    return c + <int>
        zs = []|for j in range(k - 699):|    zs.append(j + <int>)|a += sum(zs)
        g = (x + a for x in <items>)|<change>|b = digest(g) ; <series>""",
    "series": """a += sum(<ranged>) ; zs = list(<ranged>)|<change>|b = sum(zs) + 5 * sum(zs)
        zs, g = [1], each(ys)|for j in range(k - 699):|<pass>|a += sum(zs)
        zs, g = [1], each(ys)|for j in range(k - 699):|<pass>|<pass>|a += sum(zs)""",
    "block": "<statement> ; <change>|<statement>",
    "body": "<statement> ; <change> ; <change> ; if <test>:|    break|<change> ; if <test>:|    continue|<change>",
}
CHOICES = {word: [form.strip() for form in re.split("[;\n]", forms)] for word, forms in FORMS.items()}


def written(word, rng, depth):
    forms = CHOICES[word]
    if depth <= 0 or (depth < 3 and rng.random() < 0.3):
        forms = [form for form in forms if "<" not in re.sub(" <=? ", "", form)] or forms[:1]
    is_indented = word in ("block", "body", "pass")
    form = rng.choice(forms).replace("|", "\n")
    text = re.sub(r"<(\w+)>", lambda match: written(match[1], rng, depth - (not is_indented)), form)
    return indent(text, "    ") if is_indented else text


def stopped(turn, *arguments):
    """Run a turn, but not for ever, as a loop would whose list grows under it."""
    lines = count()

    def trace(*_):
        if next(lines) > MOST_LINES:
            raise TimeoutError
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        return turn(*arguments)
    finally:
        sys.settrace(before)


class Scripted:
    """A generator that takes the first way at each draw beyond its script, and notes the others."""

    def __init__(self, script, waiting):
        self.script, self.waiting, self.taken, self.chance = script, waiting, [], Fraction(1)

    def choice(self, options):
        if len(self.taken) >= len(self.script):
            self.waiting += [[*self.taken, other] for other in range(1, len(options))]
        self.taken.append(self.script[len(self.taken)] if len(self.taken) < len(self.script) else 0)
        self.chance /= len(options)
        return options[self.taken[-1]]

    def randint(self, low, high):
        return self.choice(range(low, high + 1))

    def random(self):
        return self.choice([0.125, 0.375, 0.625, 0.875])


def in_python(turn, state):
    """The chance of each reward, or None if there are too many ways."""
    law, waiting = Counter(), [[]]
    for runs, script in enumerate(waiting):
        if runs == MOST_RUNS:
            return None
        reward = stopped(turn, state, rng := Scripted(script, waiting)).reward
        law[read_number(reward)] += rng.chance
    return law


def is_met(need, point):
    names = sorted(set().union(*map(free_names, (*need.facts, need.goal))) - point.keys())
    points = (point | dict(zip(names, map(mpq, values))) for values in product(range(5), repeat=len(names)))
    return all(holds(need.goal, full) for full in points if all(holds(fact, full) for fact in need.facts))


def as_read(reading, state):
    """The chance of each reward, or None if the reader does not claim to have followed the turn at this state."""
    point = dict.fromkeys(reading.spec.names, mpq(state))
    law = Counter()
    try:
        if not all(is_met(need, point) for needs in reading.needs for need in needs):
            return None
        for move in reading.spec.steps(point):
            law[move.reward] += move.probability
    except LimitError:  # a loop has nested sums too deeply to work them out
        return None
    return law


@pytest.mark.parametrize(("word", "share"), [("statement", 0.5), ("series", 0.15)])
def test_what_is_followed_is_what_python_does(tmp_path, word, share):
    followed, mismatches = Counter(), []
    for example in range(EXAMPLES):
        rng = random.Random(f"{SEED} {example}")
        body = indent("\n".join(written(word, rng, 3) for _ in range(rng.randint(1, 3))), "    ")
        (path := tmp_path / f"game_{example}.py").write_text(GAME % body)
        exec(compile(GAME % body, str(path), "exec"), module := {"__name__": "game"})
        reading = read_game(module["game"], ["n"], frozenset(), TRUE, Reasoner(["n"], ()))
        laws = {state: law for state in STATES if (law := as_read(reading, state)) is not None}
        followed.update(states=len(laws), turns=len(laws) == len(STATES))
        for state, law in laws.items():
            try:
                real = in_python(module["turn"], state)
            except Exception as error:
                real = repr(error)
            if real not in (law, None):
                mismatches.append(f"Example {example}, at {state}: read {dict(law)}, but Python gives {real}.\n{body}")
                break
    whole, states = followed["turns"] / EXAMPLES, followed["states"] / EXAMPLES / len(STATES)
    print(f"\n{EXAMPLES} turns, {whole:.0%} followed at every state ({states:.0%} of all), {len(mismatches)} misread.")
    assert not mismatches, "\n\n".join(sorted(mismatches, key=len)[:5])
    assert followed["turns"] > share * EXAMPLES
