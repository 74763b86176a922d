"""Each way of seeing a game's structure, on generated programs, against a plain method that sees none.

Each grammar has lines that keep the structure and a few that spoil it, some only in rare games. For a longer search,
set EXACTGAMES_EXAMPLES to the number of programs, and EXACTGAMES_SEED to any number.
"""

import os
import random
import textwrap
from collections import Counter
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest

import exactgames as eg
from exactgames.explore.programs import draws, late_draws, pools
from exactgames.explore.programs.search import Search
from exactgames.explore.programs.stand_ins import cells, subscripts
from exactgames.explore.programs.stand_ins.hands import PoolOfTies
from exactgames.explore.programs.symmetry.labelling import Labelling
from exactgames.explore.tracing.slicing import Slicing
from tests.simulation.enumeration import RAISES, compiled, enumerated, seeking_structure

pytestmark = pytest.mark.filterwarnings("ignore::exactgames.ExactGamesWarning")

EXAMPLES = int(os.environ.get("EXACTGAMES_EXAMPLES", "40"))
SEED = int(os.environ.get("EXACTGAMES_SEED", "0"))
MOST_RUNS = 3000

PRELUDE = """
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass
import numpy as np
"""


def filled(rng, template, grammar):
    """Replace each <word> with one of the grammar's lines for it. A line that starts with ! is seldom picked."""
    while "<:" in template:
        before, _, rest = template.partition("<:")
        word, _, after = rest.partition(":>")
        [line] = rng.choices(grammar[word], [0.15 if line.startswith("!") else 1 for line in grammar[word]])
        margin = before.rpartition("\n")[2]
        template = before + line.lstrip("!").replace("\n", "\n" + margin * margin.isspace()) + after
    return template


def programs(grammar, share=1):
    for number in range(EXAMPLES // share):
        yield PRELUDE + textwrap.dedent(filled(random.Random(f"{SEED} {number}"), "<:program:>", grammar))


def module_of(source):
    exec(compiled(source), module := {"random": random, "npr": np.random, "__name__": __name__})
    return module


def solved_as_large(source):
    """No random games check the chain, so that only the comparison can find a fault."""
    with (
        seeking_structure(),
        mock.patch("exactgames.explore.programs.cross_check.CrossCheck.check"),
        mock.patch.object(draws, "_has_many_orders", lambda _, n: n > 1),
        mock.patch.object(late_draws, "FEW_ORDERS", 3),
        mock.patch.object(late_draws, "LONG_LIST", 3),
        mock.patch.object(cells, "FEW_CELLS", 4),
        mock.patch.object(subscripts, "LONG_LIST", 4),
    ):
        return eg.exact(module_of(source)["play"])


def compare_with_enumeration(grammar, is_used):
    """`is_used` tells from the last search whether the structure was used, which it must often be."""
    used, last, found_by = 0, [], Search.found

    def watched(search):
        found = found_by(search)
        last[:] = [is_used(search)]
        return found

    for source in programs(grammar):
        seen, cut = enumerated(compiled(source), MOST_RUNS)
        try:
            with mock.patch.object(Search, "found", watched):
                law = solved_as_large(source)
        except eg.RulesError as error:
            assert "In some games" in str(error) and (RAISES in seen or cut), source
            continue
        assert all(chance <= law.pmf(result) <= chance + cut for result, chance in seen.items()), source
        used += last[0]
    assert used >= EXAMPLES // 5


NAMES = {
    "program": [
        "def play():\n    <:start:>\n    for _ in range(<:passes:>):\n        x = <:draw:>\n        <:step:>\n"
        "        <:step:>\n    return <:result:>"
    ],
    "start": ["n, last, seen, drawn, table, tally, first = 0, None, set(), [], [0] * 4, <:tally:>, {}"],
    "tally": ["Counter()", "defaultdict(int)", "dict.fromkeys(range(4), 0)", "!Counter({2: 1})"],
    "passes": ["3", "4", "5"],
    "draw": [
        "random.randrange(4)", "random.randint(0, 3)", "random.choice(range(4))", "random.choice([0, 1, 2, 3])",
        "!random.choice([0, 1, 2, 2])", "!random.randrange(3 + (n < 2))", "!random.choices(range(4), [1, 1, 2, 0])[0]",
        "!random.randrange(4) if n < 2 else 3", "random.randint(1, 4) - 1", "random.randrange(-2, 2) + 2",
        "!(roll := random.randint(1, 4)) - (1 if n < 3 or roll < 4 else 2)",
    ],
    "step": [
        "<:note:>", "<:note:>", "<:note:>\n<:note:>", "if <:test:>:\n    n += 1\n<:note:>", "n += <:test:>\n<:note:>",
        "if <:test:>:\n    <:note:>\nelse:\n    <:note:>", "!if <:test:> and <:test:>:\n    return 'early', n",
    ],
    "note": [
        "seen.add(x)", "drawn.append(x)", "table[x] += 1", "tally[x] += 1", "last = x", "first.setdefault(x, n)",
        "table[x] = 1", "seen.discard(last)", "first[x] = last", "!table[x] -= 1", "!table[x - 1] += 1", "!seen.add(1)",
        "!drawn.append(0)", "!last = 3 - x", "!drawn.reverse()", "!table[0] += 1", "!tally[x] += x", "!table.reverse()",
    ],
    "test": [
        "(x in seen)", "(x in drawn)", "(x == last)", "(table[x] > 0)", "(table[x] == 2)", "(tally[x] >= 2)",
        "(drawn.count(x) == 2)", "(len(seen) == 2)", "(x in first)", "(first.get(x) == last)", "!(x == 3)",
        "!(x == 2 and len(seen) == 3)", "!(len(drawn) == 4 and drawn[0] == x)", "!(n == 3 and x < 2)",
        "!(seen == {0, 1, 3})", "!(len(seen) == 3 and min(seen) == x)", "!(n == 2 and table[1] == 2)",
        "!(len(first) == 3 and next(iter(first)) == x)", "!(max(table) == 3 and table.index(3) == 1)",
    ],
    "result": ["<:value:>", "<:value:>, <:value:>"],
    "value": [
        "n", "n", "len(seen)", "len(set(drawn))", "max(table)", "table.count(0)", "tuple(sorted(tally.values()))",
        "len(drawn) != len(set(drawn))", "any(c >= 3 for c in table)", "sum(c == 1 for c in tally.values())",
        "max(Counter(drawn).values(), default=0)", "sum(drawn.count(y) > 1 for y in drawn)", "all(table)",
        "len(seen & set(drawn))", "len(seen - set(drawn))", "len(seen.intersection(drawn))", "!len({0, 1} & seen)",
        "len({y for y in drawn if drawn.count(y) == 2})", "sum(1 for y in range(4) if y in seen)", "!(last, 0)",
        "!sum(seen)", "!tuple(table)", "!sum(drawn)", "!len(seen) == 3 and 0 in seen",
        "![c for c in table if c][:1] == [2]",
    ],
}  # fmt: skip
URNS = {
    "program": [
        "def play():\n    balls, n = <:balls:>, 0\n    for _ in range(<:passes:>):\n        <:pick:>\n"
        "        <:step:>\n    return <:result:>"
    ],
    "balls": ["list(range(3))", "[0, 1, 2]", "['r', 'g', 'b']", "![0, 0, 1]", "![1, 2, 0]"],
    "passes": ["2", "3"],
    "pick": [
        "i, j = random.sample(range(3), 2)", "i, j = random.randrange(3), random.randrange(3)",
        "!i, j = random.randrange(3), 0", "!i = random.randrange(3)\nj = (i + 1) % 3",
    ],
    "step": [
        "balls[i] = balls[j]", "n += balls[i] == balls[j]\nballs[i] = balls[j]",
        "balls[i], balls[j] = balls[j], balls[i]", "if i != j:\n    balls[j] = balls[i]\n    n += 1",
        "!n += balls[i] == i\nballs[i] = balls[j]", "!balls[i] = balls[j]\nn += balls[0] == balls[1]",
        "!balls[max(i, j)] = balls[min(i, j)]",
    ],
    "result": [
        "len(set(balls))", "n, len(set(balls))", "max(Counter(balls).values())", "n", "!balls[0] == balls[2]",
        "!balls[1]", "!sum(ball == place for place, ball in enumerate(balls))", "!balls.count(1)",
    ],
}  # fmt: skip


def has_names(search):
    return search.runner.symmetry.has_names


@pytest.mark.parametrize("grammar", [NAMES, URNS], ids=["draws", "urns"])
def test_symmetry(grammar):
    compare_with_enumeration(grammar, has_names)


def test_the_comparison_notices_a_false_symmetry():
    with mock.patch.object(Labelling, "finished", lambda _: ()), pytest.raises(AssertionError, match="def play"):
        compare_with_enumeration(NAMES, has_names)


CARDS = {
    "program": [
        "<:card:>\ndef play():\n    deck = <:deck:>\n    <:deal:>\n    n = 0\n    <:read:>\n    return <:result:>"
    ],
    "card": [
        "Card = namedtuple('Card', 'rank suit')", "@dataclass\nclass Card:\n    rank: int\n    suit: str",
        "class Card:\n    def __init__(self, rank, suit):\n        self.rank, self.suit = rank, suit",
        "class Card:\n    def __init__(self, rank, suit):\n        self.rank, self._suit = rank, suit\n"
        "    @property\n    def suit(self):\n        return self._suit",
        "class Card(list):\n    def __init__(self, *fields):\n        self.extend(fields)\n"
        "    rank, suit = property(lambda self: self[0]), property(lambda self: self[1])",
        "!@dataclass\nclass Card:\n    rank: int\n    suit: str\n    def __eq__(self, other):\n"
        "        return self.rank == other.rank",
    ],
    "deck": [
        "[Card(r, s) for r in range(3) for s in 'ab']", "[Card(r, s) for s in 'abc' for r in (1, 2)]",
        "![Card(r, s) for r in range(3) for s in 'ab'][1:]", "![Card(r % 3, 'ab'[r > 3]) for r in range(6)]",
    ],
    "deal": [
        "random.shuffle(deck)\nhand = deck[:3]", "hand = random.sample(deck, 3)",
        "random.shuffle(deck)\nhand = [deck.pop() for _ in range(3)]",
        "hand = []\nfor _ in range(3):\n    card = random.choice(deck)\n    deck.remove(card)\n    hand.append(card)",
        "hand = [deck.pop(random.randrange(len(deck))) for _ in range(3)]",
        "hand = []\nfor _ in range(3):\n    at = random.randint(1, len(deck)) - 1\n    hand.append(deck[at])\n"
        "    <:take:>",
        "!hand = [random.choice(deck) for _ in range(3)]\ndeck.remove(hand[0])",
        "!hand = [deck.pop(random.randrange(3)) for _ in range(3)]",
    ],
    "read": [
        "pass", "for card in hand:\n    n += <:of a card:>", "n += <:test:>\nn += 2 * <:test:>",
        "if <:test:>:\n    n = hand[2].rank", "!hand.sort(key=lambda card: card.rank)", "!hand[0] = deck[0]",
    ],
    "take": [
        "del deck[at]", "deck.pop(at)", "deck.remove(deck[at])", "!pass", "!deck.pop(at - 1)", "!deck.pop()",
        "!hand[-1] = deck[at - 1]; del deck[at]", "!deck.reverse(); del deck[at]", "!del deck[at]; deck.reverse()",
        "!deck.append(deck.pop(0)); del deck[at]",
    ],
    "of a card": ["card.rank", "card.suit == 'a'", "card.rank == hand[0].rank", "card.rank * (card.suit == 'b')"],
    "test": [
        "(hand[0].rank == hand[1].rank)", "(hand[1].suit == hand[2].suit)", "(hand[0].rank < hand[2].rank)",
        "(len({card.suit for card in hand}) == 1)", "all(card.suit == hand[0].suit for card in hand)",
        "(sorted(Counter(card.rank for card in hand).values()) == [1, 2])", "(sum(card.rank for card in hand) > 3)",
        "!(hand[0] == hand[1])", "!(hand[1] in deck)", "!(deck[0].rank == 1)", "!(hand[2] is deck[-1])",
        "(hand[0].rank >= 2)", "(hand[1].rank in (0, 2))", "(1 != hand[2].rank)", "(hand[2].suit < 'b')",
        "!(hand[0].rank == 2 and hand[0].suit == 'b')",
    ],
    "result": ["n, <:test:>", "<:test:>, <:test:>", "n", "!n, hand[0].suit"],
}  # fmt: skip
DICE = {
    "program": ["def play():\n    n = 1\n    <:step:>\n    <:step:>\n    return <:result:>"],
    "step": [
        "x = random.randint(1, 5)\nn += <:of x:>\nn += <:of x:>",
        "for _ in range(2):\n    if random.randrange(n + 2) < <:bound:>:\n        n += 1",
        "dice = [random.randint(1, 3) for _ in range(3)]\nn += <:of dice:>\nn += <:of dice:>",
        "dice = random.choices([1, 2, 3], [1, 2, 1], k=3)\nn += <:of dice:>",
        "row = npr.randint(1, 4, 3)\nn += int(<:of a row:>)",
    ],
    "bound": ["1", "2", "n", "n - 1", "7"],
    "of x": [
        "x <= <:bound:>", "(x > <:bound:>)", "(x == <:bound:>)", "(2 <= x < 4)", "(x + n > 4)", "(x != 3)",
        "(x in (1, 5))", "(n - x < 0)", "!x", "!x % 2", "!bool(x - 1)", "!(x < 2.5)", "!(x == x)", "!(type(x) is int)",
    ],
    "of dice": [
        "sum(dice)", "dice[0]", "(dice[1] == dice[2])", "dice.count(3)", "max(dice)", "sum(d > 1 for d in dice)",
        "(1 in dice)", "dice[n % 3]", "len(dice)", "sorted(dice)[1]", "sum(a < b for a, b in zip(dice, dice[1:]))",
    ],
    "of a row": [
        "(row > 1).sum()", "row[row > 1].sum()", "len(row[row >= 2])", "row[row == 3].size", "row.sum()",
        "(row == 1).any()", "!row[row > 1][:1].sum()", "!row[0]", "!row[row < row[0]].sum()",
    ],
    "result": ["n", "n > 4", "n % 3"],
}  # fmt: skip
SORTED_HANDS = {
    "program": ["def play():\n    deck = <:deck:>\n    <:deal:>\n    <:sort:>\n    return <:test:>, <:test:>"],
    "deck": [
        "[(r, s) for r in range(3) for s in 'ab']", "[[r, s] for s in 'ab' for r in (3, 1, 2)]",
        "[(r, s) for r in (1, 2) for s in 'abc']", "![(r, 'ab'[r % 2]) for r in range(6)]",
        "![(r % 3, 'ab'[r > 3]) for r in range(6)]",
    ],
    "deal": [
        "hand = random.sample(deck, 4)", "random.shuffle(deck)\nhand = deck[:4]",
        "!hand = [*random.sample(deck, 3), deck[1]]",
        "!hand = random.sample(deck[::2], 2) + random.sample(deck[1::2], 2)",
        "!hand = random.sample(deck, 4)\nif hand[0][1] == 'a':\n    hand.reverse()",
    ],
    "sort": [
        "hand.sort()", "hand = sorted(hand)", "hand = sorted(hand, reverse=True)", "hand.sort(key=lambda c: c[0])",
        "hand.sort(key=lambda c: c[1], reverse=True)", "hand = sorted(hand, key=lambda c: (c[1], -c[0]))",
        "!same = hand\nsame.sort(key=lambda c: c[0] / 2)",
    ],
    "test": [
        "hand[0][0] == hand[1][0]", "hand[3][0] - hand[0][0]", "hand[2][0]", "len({c[0] for c in hand})",
        "!hand[0][1]", "!hand[1][1] < hand[2][1]", "!hand[0][0] == 1 and hand[3][1]", "!hand[1] == deck[0]",
    ],
}  # fmt: skip
TEXTS = {
    "program": ["def play():\n    hand = random.sample(<:deck:>, 3)\n    return <:test:>, <:total:>"],
    "total": ["sum(<:count:> for c in hand)"],
    "deck": [
        "[f'{r} of {s}' for r in ('A', '10', 'K') for s in ('Red', 'Ash')]",
        "!['A of Red', 'K of Red', 'A of Ash', 'K of Ash', '2 of Ash', 'The of Joker too']",
    ],
    "count": [
        "'A' in c", "c.startswith('K')", "c.split()[0] == 'A'", "c.split(' of ')[1].lower() == 'red'", "c.count('A')",
        "c[:2].strip().isdigit()", "c.split()[-1][0] in 'RJ'", "not c.endswith('h')", "!len(c.split())",
    ],
    "test": [
        "len({c.split()[2] for c in hand})", "hand[0].upper()[0]", "[r for r, _, s in map(str.split, hand[:1])][0]",
        "[s for r, s in [hand[1].split(' of ')]][0]", "hand[0].split()[0] == hand[1].split()[0]",
        "!hand[2].split().pop()",
    ],
}  # fmt: skip
ROWS = {
    "program": ["def play():\n    <:shuffle:>\n    n = 0\n    <:read:>\n    <:read:>\n    return int(n)"],
    "shuffle": [
        "row = npr.permutation([0, 0, 1, 1, 2])", "row = np.arange(5)\nnpr.shuffle(row)",
        "row = np.array([0.5, 0.5, 2, 2, 2])\nnpr.shuffle(row)", "!row = np.arange(5)\nnpr.shuffle(row[1:])",
        "row = np.arange(5) % 2\nnpr.shuffle(row)",
    ],
    "read": [
        "n += row[0] + 2 * row[-1]", "for x in row[:3]:\n    n += x > 1", "n += (row[:2] == 2).sum()",
        "n += np.sum(row[1:3]) + row[3:].max()", "n += 2 in row[2:4]", "row[1] = row[0]\nn += row[1]",
        "hand = row[:2]\nhand[0] = 7\nn += row[0]", "n += len(np.unique(row[:3]))", "!n += row[::2].sum()",
        "!hand = row[:2]\nhand %= 2\nn += row[1]", "!row[:3].sort()\nn += row[0]", "!n += row.argmax()",
    ],
}  # fmt: skip
STREAMS = {
    "program": ["def play():\n    row, n = <:row:>, 0\n    <:read:>\n    return int(n)"],
    "row": ["npr.randint(0, 3, 5)", "npr.randint(0, 2, 6) * 2 - 1", "npr.random(5) < 0.25", "npr.choice([1, 1, 4], 5)"],
    "read": [
        "for x in row:\n    n = max(0, 2 * n + x - 1)", "for i in range(1, len(row)):\n    n += row[i] == row[i - 1]",
        "while n < 4 and row[n]:\n    n += 1", "n = row[1] + 2 * row[4] + 4 * row[2] + 8 * row[1]",
        "for i in range(4):\n    n += row[i + random.randrange(2)]", "other = row == 1\nn = row[2] + 5 * other[2]",
        "for i, x in enumerate(row):\n    n += x * row[i // 2]", "!n = row[0] + row[-1]", "!n = row[1] + row.sum()",
        "!row[3] = row[0]\nn = row[3] + row[4]", "!n = row[0] + row[row[1] + 4]",
    ],
}  # fmt: skip
TAILS = {
    "program": [
        "def play():\n    flips = [0]\n    n = 0\n    for i in range(1, 8):\n        <:add:>\n        n += <:read:>\n"
        "    return n"
    ],
    "add": [
        "flips.append(random.randrange(2))", "flips.insert(i, random.randrange(2))",
        "flips.insert(9, random.randrange(2))", "!flips.insert(i - (n == 3), random.randrange(2))",
    ],
    "read": [
        "flips[i] == flips[i - 1]", "flips[i - 2 : i + 1] == [1, 1, 0]", "flips[i - 1 : i] == [1]",
        "flips[len(flips) - 1]", "flips[i]",
        "i > 2 and flips[i - 3] > flips[i]", "sum(flips[max(0, i - 2) :])", "!flips[n]", "!len(flips[i : 2 * n])",
        "!flips[i + (n == 4)]", "!flips[0]", "!flips[min(i, 1)]",
    ],
}  # fmt: skip
SCANS = {
    "program": [
        "<:card:>\nWORTH, BONUS = {1: 11, 2: 10, 3: 10}, 1\ndef worth(card):\n    <:worth:>\ndef score(hand, n):\n"
        "    total, last, run, extra = 0, None, 0, <:extra:>\n    <:loop:>\n    return <:score:>\ndef play():\n"
        "    global BONUS\n    deck, n = [Card(r, s) for r in (1, 2, 3) for s in 'ab'][1:], 0\n    hand = []\n"
        "    random.shuffle(deck)\n    for _ in range(3):\n        hand.append(<:draw:>)\n        <:between:>\n"
        "    return n, score(hand, n)"
    ],
    "card": [
        "Card = namedtuple('Card', 'rank suit')", "@dataclass\nclass Card:\n    rank: int\n    suit: str",
        "class Card:\n    def __init__(self, rank, suit):\n        self.rank, self._suit = rank, suit\n"
        "    suit = property(lambda self: self._suit * BONUS)",
    ],
    "draw": ["deck.pop()", "Card(random.randint(1, 3), 'a')", "Card(2, random.choice('ab'))", "!deck[0]"],
    "worth": [
        "return WORTH[card.rank]", "return WORTH.get(card.rank + 1, 0) + BONUS", "return min(card.rank, 2)",
        "!return card.rank + random.randrange(2)", "!WORTH[1] += 1\nreturn WORTH[card.rank]",
    ],
    "extra": ["1", "{'a': 2}", "[1]", "!n"],
    "between": [
        "pass", "pass", "n += score(hand, n) > 11", "if score(hand, 0) > 15:\n    break", "!BONUS += len(hand) == 2",
        "!WORTH[2] = len(hand)", "!n += hand[0].rank", "!hand.reverse()", "!n += hand[-1].suit == 'a'",
        "!if not isinstance(hand[-1], tuple):\n    hand[-1].rank = 3",
    ],
    "loop": [
        "for card in hand:\n    <:pass:>\n    <:pass:>",
        "for card in hand:\n    <:pass:>\nfor card in hand:\n    <:pass:>",
        "total = sum(worth(card) for card in hand if <:test:>)", "run = any(<:test:> for card in hand)",
        "ranks = [card.rank for card in hand]\nranks.append(2)\ntotal = ranks.count(2) + max(ranks)",
        "run = 'ab' in ''.join([card.suit for card in hand])", "!for card in hand:\n    <:pass:>\ntotal += card.rank",
        "!for card in hand:\n    <:pass:>\nelse:\n    total += 1",
    ],
    "pass": [
        "total += worth(card)", "run = run + 1 if card.rank == last else 0\nlast = card.rank",
        "if <:test:>:\n    break", "if <:test:>:\n    continue", "if <:test:>:\n    return total - 1",
        "value = worth(card)\ntotal = max(total, value)", "total = 2 * total + (<:test:>)", "!total += n",
        "!if extra != 1:\n    total += len(extra)\n    extra.clear()", "!total += 6 // (card.rank - run)",
        "!if run:\n    total += kept\nkept, run = card.rank, 1",
    ],
    "test": ["card.rank == 1", "card.suit == 'a'", "worth(card) > 2", "total > 10", "extra == 1"],
    "score": ["total + run", "total", "total + 100 * run + (last == 2)"],
}  # fmt: skip
SUBSCRIPTS = {
    "program": [
        "WORTH = {'A': 1, 'K': 0, 'Q': 0, 'J': False}\ndef play():\n    <:deal:>\n    n, tally = 0, {'A': 0, 'K': 0}\n"
        "    for i in range(1, <:end:>):\n        n += <:read:>\n    return n, <:after:>"
    ],
    "deal": [
        "cards = random.sample('AAKQJ', 5)", "cards = list('AKKQJ')\nrandom.shuffle(cards)",
        "cards = [random.choice('AKJ') for _ in range(5)]",
        "cards = [r for r, _ in random.sample([*zip('AKQJA', 'aabbc')], 5)]",
    ],
    "end": ["3", "4", "5"],
    "read": [
        "WORTH[cards[i]]", "WORTH[cards[i]] is False", "tally.get(cards[i], 5)", "cards[i] == cards[i - 1]",
        "cards[i - 1 : i + 1] == ['A', 'K']", "cards[i] == 'A' and cards[i - 2] == 'K'", "!tally[cards[i]]",
        "!tally.get(cards[i], 0); tally['K'] += 1", "!cards[i] < cards[n % 5]", "!cards[i:] == cards[:-i]",
    ],
    "after": [
        "len(cards)", "cards[-1]", "0", "!cards[0]", "!cards[:1] == cards[1:2]", "!random.sample(cards, 2)[0]",
        "!cards.count('A')",
    ],
}  # fmt: skip
TIES = {
    "program": [
        "def play():\n    days, n = [random.randint(1, <:sides:>) for _ in range(4)], 0\n    <:sort:>\n    <:step:>\n"
        "    <:step:>\n    return n"
    ],
    "sides": ["2", "3", "5"],
    "sort": [
        "s = sorted(days)", "s = days[:]\ns.sort()", "s = days.copy()\ns.sort(reverse=True)",
        "!s = days[:]\ns.sort()\nn += sorted(days)[0] == s[0]",
        "!s = days[:]\ndays.sort()\ns.sort()\nn += days[1] == s[1]",
    ],
    "step": [
        "for i in range(3):\n    if s[i] == s[i + 1]:\n        return n - i", "n = 2 * n + (s[-1] != s[-3])",
        "n += sum(a == b for a, b in zip(s, s[1:]))", "n += s[0] == s[3]", "n += s[1] in s[2:]", "!n += s[1] < s[2]",
        "!n += s[0] == s[2] and s[3]", "!n += days[0] == s[0]",
    ],
}  # fmt: skip
RIVALS = {
    "program": [
        "def play():\n    a, b, c, d = (<:draw:>, <:draw:>, <:draw:>, <:draw:>)\n    days, n = [a, b, c, d], 0\n"
        "    <:step:>\n    <:step:>\n    return n"
    ],
    "draw": ["random.randint(1, 6)", "random.randint(1, 6)", "random.randrange(6) + 1", "!random.randint(1, 5)"],
    "day": ["a", "b", "c", "d"],
    "step": [
        "n = 2 * n + (<:day:> == <:day:>)", "n += (a != b) + 2 * (b != c) + 4 * (c != d) + 8 * (d != a)",
        "for i in range(4):\n    for j in range(i):\n        n += days[i] == days[j]",
        "for i in range(3):\n    if days[i] in days[i + 1 :]:\n        return -1 - i", "n += days.count(<:day:>)",
        "n += <:day:> + 1 == <:day:> + 1", "!n += <:day:> < 3", "!n += <:day:> + 1 == <:day:>", "!n += <:day:>",
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("grammar", "is_used"),
    [
        (CARDS, lambda search: any(origin.fields for origin in search.runner.draws._origins.values())),
        (DICE, lambda search: len(search.runner.late._given_up) < 2),
        (SORTED_HANDS, lambda search: any(search.runner.hooks.sorting._loops.values())),
        (ROWS, lambda search: bool(search.runner.draws.decks.all)),
        (STREAMS, lambda search: any(x.window and not x.is_plain for x in search.runner._batches.values())),
        (TAILS, lambda search: any(getattr(x, "args", [x])[-1].tail for x in search.runner.hooks.lists)),
        (TEXTS, lambda search: any(origin.fields for origin in search.runner.draws._origins.values())),
        (SCANS, lambda search: any(x.is_hoped and x._scans for x in search.runner.hooks.scans)),
        (SUBSCRIPTS, lambda search: any(x._is_hoped and x._window is not None for x in search.runner.hooks.subscripts)),
    ],
    ids=["cards", "dice", "sorted hands", "rows", "streams", "tails", "texts", "scans", "subscripts"],
)
def test_late_draws(grammar, is_used):
    compare_with_enumeration(grammar, is_used)


def test_sorted_dice_that_are_tested_for_ties():
    with mock.patch.multiple(pools, MANY_FACES=2, FEW_HANDS=0):
        compare_with_enumeration(TIES, lambda search: PoolOfTies in map(type, search.runner.pools._pools))


def test_draws_that_are_tested_for_equality():
    with mock.patch("exactgames.explore.programs.symmetry.hopes.FEWEST_NAMES", 100):
        compare_with_enumeration(RIVALS, lambda search: search.runner.late.has_rivals)


CELLS = {
    "program": [
        "def play():\n    at, n, cells, path = 0, 0, <:cells:>, [0] * 6\n    for t in range(5):\n        <:move:>\n"
        "        <:write:>\n        <:write:>\n    return <:result:>"
    ],
    "cells": ["[0] * 4", "[0, 1, 0, 2]", "{k: 0 for k in range(4)}"],
    "move": [
        "at = (at + random.randint(1, 3)) % 4", "at = random.randrange(3)", "at = min(3, at + random.randrange(2))",
    ],
    "write": [
        "cells[at] += 1", "cells[at] += t", "path[t + 1] = path[t] + at", "path[t + 1] = max(0, path[t] + at - 1)",
        "path[t] = at", "n += at == 2", "cells[at] = t", "!n += cells[at] > 1", "!n += path[t - 1]",
        "!if t == 4 and at == 3:\n    n += cells[1]", "!cells[at] = cells[3 - at] + 1", "!at = path[1] % 4",
    ],
    "result": [
        "n", "cells[2]", "path[5]", "cells[0] > 1", "at, path[5] > 3", "cells[at]", "n + cells[3]", "!max(path)",
        "!path[2] if at == 3 else 0", "!cells[0] == cells[1]",
    ],
}  # fmt: skip


def test_dead_cells():
    with mock.patch.object(Slicing, "pays", lambda _: True):
        compare_with_enumeration(CELLS, lambda search: search._merging.slicing is not None)


def test_the_comparison_notices_a_cell_that_is_wrongly_forgotten():
    with mock.patch.object(Slicing, "has_grown", lambda *_: False), pytest.raises(AssertionError, match="def play"):
        compare_with_enumeration(CELLS, lambda search: True)


# These games have no bound. The plain method follows the chances of all their states for many turns.

LOOP = """
def is_on(a, b):
    return <:test:>

def turn(a, b, roll):
    <:turn:>
    return a, b

def play():
    a, b = START
    turns = 0
    while is_on(a, b):
        a, b = turn(a, b, random.randrange(4))
        turns += 1
    return result(a, b, turns)

def result(a, b, turns):
    return <:result:>
"""
SCORES = {
    "program": ["START = 0, 0\n" + LOOP],
    "test": [
        "max(a, b) < <:small:> or abs(a - b) < 2", "abs(a - b) < <:small:>", "a < b + 2 and b < a + 3",
        "!abs(a - b) < 2 and a != <:far:>", "!abs(a - b) < 2 + (b > <:far:>)", "!abs(a - b) < 2 and (a + b) % 7 != 6",
        "!abs(a - b) < 3 and 2 * a < 3 * b + 9",
    ],
    "small": ["2", "3"],
    "far": ["9", "13", "17"],
    "turn": [
        "if roll < <:small:>:\n    a += 1\nelse:\n    b += 1", "a += roll == 0\nb += roll > 1",
        "a += roll % 2\nb += roll // 2", "if roll < 2 + (a + b) % 2:\n    a += 1\nelse:\n    b += 1",
        "!if roll < 2 + (a == <:far:>):\n    a += 1\nelse:\n    b += 1", "!a, b = (b, a + 1) if roll else (a + 2, b)",
    ],
    "result": ["a > b", "turns", "a + b", "a - b", "max(a, b)", "!a % 3", "!a > <:far:>", "!min(b, <:far:>)"],
}  # fmt: skip
WALKS = {
    "program": ["START = <:start:>, 0\n" + LOOP],
    "start": ["1", "2", "4"],
    "test": ["a > 0", "a > 0", "a > 0 or b == 1", "!0 < a != <:far:>"],
    "far": ["7", "11", "14"],
    "turn": [
        "a += 1 if roll == 0 else -1", "a += [1, 0, -1, -1][roll]", "a += [1, -1, -2, -1][roll]",
        "a += [2, -1, -2, -2][roll]", "a += 1 if roll < b else -1\nb = int(roll > 1)", "a = a + 1 if roll < 2 else 0",
        "!a += 1 if roll < 1 + (a == <:far:>) else -1", "!a += 1 if roll < 1 + (a == 3) else -1",
        "!a = a + 1 if roll < 2 else a // 3",
    ],
    "result": ["turns", "turns", "2 * turns + 1", "a", "a == 0", "b"],
}  # fmt: skip


def followed(module, most_turns=150):
    """The chances of the results of the games that have ended, and the chance of the others."""
    ended, playing = Counter(), {module["START"]: Fraction(1)}
    for turns in range(most_turns):
        later = Counter()
        for state, chance in playing.items():
            if not module["is_on"](*state):
                ended[module["result"](*state, turns)] += chance
                continue
            for roll in range(4):
                later[module["turn"](*state, roll)] += chance / 4
        playing = later
    return ended, sum(playing.values())


def ends_of(answer):
    return (answer.low, answer.high) if isinstance(answer, eg.Bounds) else (answer, answer)


def compare_with_following(grammar, share):
    """Return how many of the means were exact. The games that go on are so rare that they add little to a mean."""
    exact = 0
    for source in programs(grammar, share):
        ended, cut = followed(module := module_of(source))
        with mock.patch("exactgames.explore.programs.cross_check.CrossCheck.check"):
            law = eg.exact(module["play"])
        for result, chance in ended.most_common(3):
            low, high = ends_of(law.pmf(result))
            assert low <= chance + cut and chance <= high, source
        mean, slack = sum(result * chance for result, chance in ended.items()), 1000 * cut
        try:
            low, high = ends_of(law.mean())
        except (eg.LimitError, eg.UndefinedError):  # nothing shows the range of the result
            continue
        assert low <= mean + slack and mean - slack <= high, source
        exact += low == high
    return exact


def test_scores_that_fold():
    assert compare_with_following(SCORES, share=2) >= EXAMPLES // 4


def test_walks():
    assert compare_with_following(WALKS, share=4) >= EXAMPLES // 16


PASSES = {
    "program": [
        "def game(n):\n    x, y, on = <:whole:>, 1, False\n    for i in <:range:>:\n        <:step:>\n"
        "        <:step:>\n    return <:result:>"
    ],
    "whole": ["0", "1", "-2"],
    "range": ["range(n)", "range(n)", "range(1, n + 1)", "range(n + 1)"],
    "step": [
        "x += <:amount:>", "y += x", "if <:coin:>:\n    x += <:amount:>", "if <:coin:>:\n    y = 0\nelse:\n    y += 1",
        "if <:coin:>:\n    x *= 2", "on = not on if <:coin:> else on\nx += on", "x, y = y, x",
        "!if i == 3:\n    x += 1", "!if x > 2:\n    y += 1", "!if <:coin:>:\n    break", "!x += n",
    ],
    "amount": ["1", "y", "i", "random.randint(0, 1)", "random.choice([-1, 2])"],
    "coin": ["random.random() < 0.25", "random.randrange(2)", "random.randrange(2) == 0"],
    "result": ["x", "y", "x + 2 * y", "x * y", "x - n", "!abs(x)"],
}  # fmt: skip


def test_proved_formulas():
    proved = 0
    for place, source in enumerate(programs(PASSES, share=4)):
        order = 1 + place % 2
        # The small cases, with which a formula is also compared, are left out.
        with mock.patch("exactgames.proving.from_simulation.ReadSimulation._compared", lambda *_: ("",)):
            proof = eg.prove(module_of(source)["game"], assume="n >= 2", of=f"moment({order})")
        assert proof.verdict != "refuted", source
        for n in range(2, 7) if proof else ():
            seen, cut = enumerated(compiled(f"{source}\nplay = lambda: game({n})"), MOST_RUNS)
            moment = sum(result**order * chance for result, chance in seen.items())
            assert cut or eg.check({n: moment}, equals=proof.formula), source
        proved += bool(proof)
    assert proved >= EXAMPLES // 16
