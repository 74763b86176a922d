"""Simulations as people write them, with answers from closed forms. No assert stands in a function that is solved."""

import builtins
import contextlib
import copy
import functools
import io
import itertools
import logging
import math
import operator
import os
import pickle
import random
import secrets
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction as F
from random import randint
from typing import NamedTuple

import pytest
import sympy

import exactgames as eg
from exactgames.explore.programs import freezing, hooks

D6 = eg.die(6)
GEOMETRIC = {k: F(5, 6) ** (k - 1) / 6 for k in (1, 2, 7)}


def law(function, *args, **options):
    return dict(eg.exact(function, *args, **options).items())


# Each of these counts the rolls up to the first six.


def by_while():
    rolls = 1
    while random.randint(1, 6) != 6:
        rolls += 1
    return rolls


def by_imported_name():
    rolls = 0
    while True:
        rolls = rolls + 1
        if randint(1, 6) == 6:
            return rolls


def by_count():
    for roll in itertools.count(1):
        if random.random() < 1 / 6:
            return roll
    return None


def by_history():
    rolls = []
    while not rolls or rolls[-1] != 6:
        rolls.append(random.choice(range(1, 7)))
    return len(rolls)


def by_list_with_a_start():
    rolls = [randint(1, 6)]
    while rolls[-1] != 6:
        rolls += [randint(1, 6)]
        say("Roll {}, ".format(len(rolls)) + "or %d" % len(rolls) + str(len(rolls)))  # noqa: UP031, UP032
    return int(len(rolls))  # noqa: RUF046


def by_text():
    rolls = ""
    while "6" not in rolls:
        rolls += str(randint(1, 6))
    return len(rolls)


def by_recursion():
    return 1 if randint(1, 6) == 6 else 1 + by_recursion()


def by_accumulator(rolls=1):
    if randint(1, 6) == 6:
        return rolls
    return by_accumulator(rolls + 1)


def by_own_generator():
    generator, rolls = random.Random(7), {"so far": 1}
    while generator.randrange(6):
        rolls["so far"] += 1
    return rolls["so far"]


def by_rng(rng):
    rolls = 1
    while eg.roll(rng, 1) != (6,):
        rolls += 1
    return rolls


def by_closure():
    rolls = 0

    def roll():
        nonlocal rolls
        rolls += 1
        return randint(1, 6)

    while roll() < 6:
        pass
    return rolls


ROLLS = 0


def by_global():
    global ROLLS
    ROLLS += 1
    return ROLLS if randint(1, 6) == 6 else by_global()


class Roller:
    __slots__ = ("__rolls", "die")

    def __init__(self, die=functools.partial(random.randint, 1, 6)):  # noqa: B008
        self.__rolls, self.die = 0, die

    def go(self):
        self.__rolls += 1
        if self.die() != 6:
            self.go()

    def __call__(self):
        self.go()
        return self.__rolls


def by_generator():
    def dice():
        while True:
            yield randint(1, 6)

    rolls = 0
    for face in dice():
        rolls += 1
        if face == 6:
            break
    return rolls


def by_exception():
    rolls = 0
    while True:
        rolls += 1
        try:
            1 / (6 - randint(1, 6))
        except:  # noqa: E722
            return rolls


def by_import_inside():
    import random as chance

    rolls = 1
    while chance.getrandbits(1) or chance.randrange(3):
        rolls += 1
    return rolls


def say(text):
    print(text)


def with_chatter():
    random.seed(time.time())
    rolls, diary = 0, []
    while True:
        rolls += 1
        face = randint(1, 6)
        print("Roll {}: {}".format(rolls, face), "*" * rolls)  # noqa: UP032
        say(f"That makes {rolls:3d}")
        diary.append(f"{rolls}: {face}")
        logging.warning("roll %d", rolls)
        sys.stdout.write("and on\n")
        time.sleep(10)
        input("Press Enter")
        with open("diary.txt", "a") as file:
            file.write("rolled")
        if face == 6:
            return rolls


@pytest.mark.parametrize(
    "play",
    [
        *(by_while, by_imported_name, by_count, by_history, by_recursion, by_accumulator, by_own_generator, by_rng),
        *(by_closure, by_global, Roller(), by_generator, by_exception, by_import_inside, with_chatter),
        *(by_text, by_list_with_a_start, lambda: Roller()()),
    ],
)
def test_ways_to_count(play, capsys):
    rolls = eg.exact(play)
    assert (rolls.mean(), rolls.variance()) == (6, 30)
    assert {k: rolls.pmf(k) for k in GEOMETRIC} == GEOMETRIC
    assert rolls.chain.total().mean() == 6
    assert ROLLS == 0 and capsys.readouterr() == ("", "") and not os.listdir()


def test_an_error_that_the_caller_is_handling_is_not_the_games():
    try:
        raise TypeError("Object of type Uniform is not JSON serializable")
    except TypeError:
        assert eg.exact(with_chatter).mean() == eg.exact(by_while).mean()


def test_arithmetic_on_an_endless_result():
    rolls = eg.exact(by_while)
    assert ((rolls + rolls).mean(), (2 * rolls - 1).pmf(1), (rolls @ eg.die(3)).mean()) == (12, F(1, 6), 12)


def explode():
    roll = randint(1, 6)
    if roll == 6:
        roll += explode()
    return roll


def test_a_counter_that_is_compared_with_a_threshold():
    assert eg.exact(lambda: by_while() <= 10).pmf(True) == 1 - F(5, 6) ** 10
    assert eg.exact(lambda: explode() >= 14).pmf(True) == F(5, 216)

    def with_a_bonus():
        rolls = by_while()
        return rolls + 100 if rolls > 2 else rolls

    assert eg.exact(with_a_bonus).mean() == 6 + 100 * F(25, 36)


def test_a_value_that_is_pending_in_a_caller():
    assert eg.exact(lambda: randint(1, 2) * 10 + by_while()).pmf(21) == F(1, 12) + F(5, 6) ** 10 / 12
    assert law(lambda: [randint(1, 2), by_while() > 1][0]) == {1: F(1, 2), 2: F(1, 2)}


def test_thirty_dice_in_a_list():
    def hits():
        rolls = [randint(1, 6) for _ in range(30)]
        return sum(rolls), max(rolls) == 6

    result = eg.exact(hits)
    assert dict(result.part(0).items()) == dict((30 @ D6).items())
    assert result.part(1).pmf(False) == F(5, 6) ** 30
    assert eg.exact(lambda: random.choices("HT", k=40).count("H")).pmf(20) == F(math.comb(40, 20), 2**40)


class Score(NamedTuple):
    winner: str
    turns: int


@dataclass
class Duel:
    misses: int = 0
    shots: int = 0


def duel():
    record = Duel()
    for name in itertools.cycle("ab"):
        record.shots += 1
        if randint(1, 3) == 1:
            return Score(name, record.shots)
        record.misses += 1
    return None


def test_results_with_parts():
    result = eg.exact(duel)
    assert (result.part("winner").pmf("a"), result.part(1).mean()) == (F(3, 5), 3)
    assert (result.pmf(("b", 4)), result.pmf(("a", 4)), result.mode()) == (F(8, 81), 0, ("a", 1))
    assert list(itertools.islice(result.items(), 10))[-1] == (Score("b", 10), F(2, 3) ** 9 / 3)
    assert result.given(lambda score: score.winner == "b").part(1).mean() == F(18, 5)
    assert result.probability(lambda score: score.winner == "b") == F(2, 5)
    assert result.map(lambda score: 2 * score.turns if score.winner == "a" else -1).mean() == F(78, 25) - F(2, 5)
    assert pickle.loads(pickle.dumps(result)).part(1).variance() == 6
    with pytest.raises(eg.UndefinedError, match="endlessly many"):
        result.map(lambda score: score.turns % 2)
    with pytest.raises(eg.UndefinedError, match="no number"):
        result.mean()


def test_several_counters_and_their_joint_law():
    def heads_and_tails():
        counts = Counter()
        while (face := random.choice("HTE")) != "E":
            counts[face] += 1
        return {"heads": counts["H"], "tails": counts["T"]}

    result = eg.exact(heads_and_tails)
    assert result.pmf({"heads": 2, "tails": 3}) == F(10, 3**6)
    assert result.map(lambda counts: counts["heads"] - counts["tails"]).variance() == 2


def test_a_counter_that_only_some_endings_return():
    def won_in():
        rolls = 0
        while (face := randint(1, 4)) > 2:
            rolls += 1
        return rolls if face == 1 else None

    result = eg.exact(won_in)
    assert (result.pmf(None), result.pmf(2)) == (F(1, 2), F(1, 16))
    assert result.given(lambda rolls: rolls is not None).mean() == 1


def test_a_counter_that_is_reset():
    def streak():
        run = 0
        for _ in range(3):
            run = run + 1 if randint(0, 1) else 0
        return run

    assert law(streak) == {0: F(1, 2), 1: F(1, 4), 2: F(1, 8), 3: F(1, 8)}


def test_play_that_may_never_end():
    def overshoot():
        square, turns = 0, 0
        while square != 2:
            if square < 2:
                square += randint(1, 2)
            turns += 1
        return turns

    result = eg.exact(overshoot)
    assert (result.never(), result.pmf(2), result.given(lambda _: True).mean()) == (F(1, 4), F(1, 4), F(4, 3))
    with pytest.raises(eg.UndefinedError, match="never end"):
        result.mean()


def test_a_chance_in_symbols():
    def flips(p):
        count = 1
        while random.random() >= p:
            count += 1
        return count

    p = sympy.Symbol("p")
    assert eg.exact(flips, p).mean() == 1 / p


# Shuffles.


@dataclass
class Card:
    value: int
    suit: str


def test_a_deck_is_decided_as_it_is_read():
    def first_heart():
        deck = [suit for suit in "SHDC" for _ in range(5)]
        random.shuffle(deck)
        return next(place for place, suit in enumerate(deck, 1) if suit == "H")

    def first_joker():
        deck = deque([None, None, *range(6)])
        random.shuffle(deck)
        seen = 1
        while deck.pop() is not None:
            seen += 1
        return seen

    def pair():
        first, second = random.sample([Card(value, suit) for value in range(13) for suit in "SHDC"], 2)
        return first.value == second.value

    def word():
        letters = list("aabbccdd")
        random.shuffle(letters)
        return "".join(letters[:2])

    with eg.limits(steps=10**7):
        assert eg.exact(first_joker).mean() == 3
        assert eg.exact(pair).pmf(True) == F(1, 17)
        assert eg.exact(word).pmf("aa") == F(1, 28)
        assert eg.exact(first_heart).mean() == F(21, 6)


def test_a_deck_that_is_shuffled_again_and_again():
    deck = list(range(10))

    def until_zero_on_top():
        shuffles = 0
        while True:
            random.shuffle(deck)
            shuffles += 1
            if deck[0] == 0:
                return shuffles

    assert eg.exact(until_zero_on_top).mean() == 10
    assert deck == list(range(10))


# What must not be merged.


def aliased():
    first = [0]
    second = first if randint(0, 1) else [0]
    first[0] = randint(1, 1)
    return second[0]


def typed():
    value = random.choice([1, 1.0, True])
    randint(0, 1)
    return type(value).__name__


def ordered():
    counts = {"a": 0, "b": 0} if randint(0, 1) else {"b": 0, "a": 0}
    randint(0, 1)
    return next(iter(counts))


def in_a_set():
    members = set(random.choice([(0, 8), (8, 0)]))
    randint(0, 1)
    return members.pop()


def looks_at_a_counter():
    count = 0
    count += randint(0, 1)
    one = 1
    return type(count) is int, isinstance(count, int), count is one, math.isqrt(count)


def catches_a_type_error():
    count = 0
    count += randint(0, 1)
    with contextlib.suppress(TypeError):
        return math.comb(2, count)
    return "swallowed"


def returns_from_finally():
    try:
        total = randint(0, 1) + randint(0, 1)
    finally:
        return total  # noqa: B012


class Side(Enum):
    HEADS = 0
    TAILS = 1


def matches():
    count = 0
    count += random.choice(list(Side)).value
    match [count]:
        case [int(0)]:
            return Side.HEADS
    return Side.TAILS


def copies():
    state = {"turns": 0}
    state["turns"] += randint(0, 1)
    saved = copy.deepcopy(state)
    state["turns"] += randint(5, 6)
    return saved["turns"]


@functools.cache
def triangle(n):
    total = 0
    for k in range(n + 1):
        total += k
    return total


HALF = F(1, 2)


@pytest.mark.parametrize(
    ("play", "expected"),
    [
        (aliased, {0: HALF, 1: HALF}),
        (typed, dict.fromkeys(["bool", "float", "int"], F(1, 3))),
        (ordered, {"a": HALF, "b": HALF}),
        (in_a_set, {0: HALF, 8: HALF}),
        (looks_at_a_counter, {(True, True, False, 0): HALF, (True, True, True, 1): HALF}),
        (catches_a_type_error, {1: HALF, 2: HALF}),
        (returns_from_finally, {0: F(1, 4), 1: HALF, 2: F(1, 4)}),
        (matches, {Side.HEADS: HALF, Side.TAILS: HALF}),
        (copies, {0: HALF, 1: HALF}),
        (lambda: triangle(randint(2, 3)), {3: HALF, 6: HALF}),
    ],
)
def test_traps(play, expected):
    assert law(play) == expected
    assert type(triangle(3)) is int


def worded_with_a_card():
    deck = list(range(9))
    random.shuffle(deck)
    message = f"{random.choice('AB')} drew {deck[0]}"
    randint(0, 1)
    return message[0]


def local_property():
    bonus = randint(0, 1)

    class Player:
        @property
        def score(self):
            return bonus

    player = Player()
    randint(0, 1)
    return player.score


def late_generators():
    made = [[(x for _ in "a") for x in [k]] for k in (randint(0, 1), 5)]
    return next(made[0][0])


def first_of_equals():
    picks = [randint(0, 1) for _ in range(2)]
    ones = [1, True]
    return type(max(ones[pick] for pick in picks)).__name__


def printed_with_effects():
    class Die:
        face = 0

        @property
        def roll(self):
            self.face = randint(0, 1)

    die = Die()
    print(f"{die.roll}")
    return die.face


def printed_with_an_error():
    try:
        hand = [0] * randint(0, 0)
        print(hand[0])
    except IndexError:
        return randint(0, 1)
    return 2


def changed_while_read():
    items, seen = [0, 0], 0
    other = items if randint(0, 1) else [0, 0]
    for item in items:
        other[1] = randint(1, 1)
        seen = item
    return seen


@pytest.mark.parametrize(
    "play",
    [
        worded_with_a_card,
        local_property,
        late_generators,
        first_of_equals,
        changed_while_read,
        printed_with_effects,
        printed_with_an_error,
    ],
)
def test_more_traps(play):
    assert list(law(play).values()) == [HALF, HALF]


def test_computed_attributes_and_texts_in_memory_are_put_back():
    class Wins:
        a = 0

    diary = io.StringIO()

    def play():
        name = random.choice("ab")
        setattr(Wins, name, getattr(Wins, name, 0) + 1)
        diary.write(name)
        return Wins.a + len(diary.getvalue())

    assert law(play) == {1: HALF, 2: HALF}
    assert (Wins.a, hasattr(Wins, "b"), diary.getvalue()) == (0, False, "")


def test_a_function_of_the_result_may_ask_for_its_type():
    def counted():
        count = 0
        count += randint(0, 1)
        return count if randint(0, 1) else "lost"

    assert eg.exact(counted).map(type).pmf(int) == HALF


def test_the_guard_finds_a_wrong_merge(monkeypatch):
    monkeypatch.setitem(freezing._CONTENTS, set, lambda members: sorted(members))
    with pytest.raises(eg.RulesError, match=r"taken for one state \(line \d+"):
        eg.exact(in_a_set)


def test_the_guard_plays_the_untouched_function(monkeypatch):
    def counted():
        count = 0
        for _ in range(3):
            count += randint(0, 1)
        return count

    monkeypatch.setattr(hooks, "with_transcripts", lambda *_: operator.sub)
    with pytest.raises(eg.RulesError, match=r"test_exact.py, line \d+, returns [123], and its chain -[123]"):
        eg.exact(counted)


# Keys.


def distinct(kinds):
    seen, draws = set(), 0
    while len(seen) < kinds:
        seen.add(random.randrange(kinds))
        draws += 1
    return draws


def test_a_key_stands_for_a_variable():
    assert eg.exact(distinct, 30, key=lambda seen: len(seen)).mean() == 30 * sum(F(1, k) for k in range(1, 31))


def test_a_key_for_a_deck():
    def cards_to_an_ace():
        deck = [Card(value, suit) for value in range(5) for suit in "SHDC"]
        random.shuffle(deck)
        turned = 1
        while deck.pop().value:
            turned += 1
        return turned

    assert eg.exact(cards_to_an_ace, key=lambda deck: sorted(card.value == 0 for card in deck)).mean() == F(21, 5)


def test_a_key_is_for_whole_passes():
    def recolour():
        balls, turns = [0, 1, 2, 3], 0
        while len(set(balls)) > 1:
            first = random.randrange(4)
            while (second := random.randrange(4)) == first:
                pass
            balls[second] = balls[first]
            turns += 1
        return turns

    assert eg.exact(recolour, key=lambda balls: sorted(Counter(balls).values())).mean() == 9


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        (lambda seen: len(seen) // 2, eg.RulesError, "leaves out something that matters"),
        (lambda sean: 0, eg.ArgumentError, "Did you mean seen"),
        (lambda seen: seen[0], eg.RulesError, "key raised TypeError"),
    ],
)
def test_a_wrong_key(key, error, message):
    with pytest.raises(error, match=message):
        eg.exact(distinct, 5, key=key)


# Refusals.


def deuce():
    mine = yours = 0
    while abs(mine - yours) < 2:
        if randint(0, 1):
            mine += 1
        else:
            yours += 1
    return mine > yours


def test_the_variable_that_grows_is_named():
    def widest_gap(kinds):
        seen = set()
        while len(seen) < kinds // 2:
            seen.add(random.randrange(kinds))
        return max(b - a for a, b in itertools.pairwise(sorted(seen)))

    with eg.limits(steps=10**7):
        with pytest.raises(eg.LimitError, match=r"`seen` in widest_gap \(.*line \d+"):
            eg.exact(widest_gap, 60)
        with pytest.raises(eg.LimitError, match=r"`seen` in distinct(?s:.*)Let the key keep less"):
            eg.exact(distinct, 60, key=lambda seen: sorted(seen))
    assert eg.exact(deuce, key=lambda mine, yours: mine - yours).pmf(True) == HALF


def test_a_step_with_too_many_ways_shows_its_line():
    def snap(is_sorted):
        deck = list(range(40))
        random.shuffle(deck)
        return sorted(deck[:20])[10] if is_sorted else max(deck[:20])

    with eg.limits(replays=2000), pytest.raises(eg.LimitError, match=r"line \d+: return sorted\(deck(?s:.*)at once"):
        eg.exact(snap, False)
    with pytest.raises(eg.LimitError, match=r"being drawn at .*test_exact.py, line \d+"):
        eg.exact(snap, True)


def test_states_that_multiply_are_refused_early():
    def rolls_kept():
        rolls = deque()
        while "6" not in rolls:
            rolls.append(random.choice("123456"))
        return len(rolls)

    with eg.limits(steps=10**7), pytest.raises(eg.LimitError, match=r"seems to have over(?s:.*)`rolls`"):
        eg.exact(rolls_kept)


class Loaded(random.Random):
    def random(self):
        return min(super().random(), 0.4)


TICKETS = itertools.count()


@pytest.mark.parametrize(
    ("play", "message"),
    [
        (lambda: secrets.randbelow(2), "SystemRandom|system"),
        (lambda: random.SystemRandom().random() < 0.5, "system's randomness"),
        (lambda: randint(1, 100) == 1 and os.urandom(1)[0] > 300, "system's randomness"),
        (lambda: randint(0, 1) + (time.time() < 0), "the clock"),
        (lambda: random.gauss(0, 1) > 0, "random.gauss cannot be solved"),
        (lambda: random.random(), "endlessly many values"),
        (lambda: random.random() * random.random() < 1, "two draws"),
        (lambda: Loaded().choices([1, 2])[0], "Loaded has a source of its own"),
        (lambda: input() == "y", r"input\(\)"),
        (lambda: next(TICKETS) + randint(0, 1), "made before it began"),
        (lambda: 1 / randint(0, 50), r"In some games(?s:.*)ZeroDivisionError(?s:.*)test_exact.py"),
        (lambda: eg.exact(by_while), "cannot itself"),
    ],
)
def test_refusals_leave_everything_as_it_was(play, message):
    before = random.getstate(), dict(vars(random)), dict(vars(random.Random)), dict(globals()), play.__code__
    with pytest.raises(eg.RulesError, match=message):
        eg.exact(play)
    assert before == (random.getstate(), vars(random), dict(vars(random.Random)), globals(), play.__code__)
    assert repr(TICKETS) == "count(0)" and sys.getprofile() is None and "print" not in globals()
    assert builtins.print is print


def test_bad_arguments():
    with pytest.raises(eg.ArgumentError, match="the function itself"):
        eg.exact(7)
    with pytest.raises(eg.ArgumentError, match="kinds"):
        eg.exact(distinct)
    with pytest.raises(eg.ArgumentError, match="returns None"):
        eg.exact(lambda: print(randint(1, 6)))


def test_arguments_and_generators_are_left_as_they_were():
    def empty(urn, generator):
        urn.remove(generator.choice(urn))
        return sum(urn)

    urn, generator = [1, 2, 2], random.Random(1)
    assert law(empty, urn, generator) == {3: F(2, 3), 4: F(1, 3)}
    assert urn == [1, 2, 2] and generator.random() == random.Random(1).random()


def test_an_object_that_the_game_changes_is_no_result():
    class Player:
        score = 0

    def winner(players):
        (best := random.choice(players)).score += 1
        return best

    ann, bo = Player(), Player()
    assert eg.exact(lambda: random.choice([ann, bo, bo])).pmf(bo) == F(2, 3)
    with pytest.raises(eg.RulesError, match="Return a field"):
        eg.exact(winner, [ann, bo])


def test_a_game_draws_no_plots():
    from matplotlib import pyplot

    def plotted():
        path = [1]
        while randint(1, 6) < 6:
            path.append(path[-1])
        pyplot.plot(path)
        return len(path)

    assert eg.exact(plotted).mean() == 6 and not pyplot.get_fignums()


def test_other_threads_keep_their_generators():
    seen, is_done = set(), threading.Event()

    def roll_on():
        while not is_done.is_set():
            seen.add(type(random.Random(1).random()))

    (thread := threading.Thread(target=roll_on)).start()
    try:
        assert eg.exact(by_while).mean() == 6
    finally:
        is_done.set()
        thread.join()
    assert seen == {float}


def test_source_that_is_missing_or_has_changed(tmp_path, monkeypatch):
    source = "import random\ndef play():\n    n = 1\n    while random.random() < 0.5:\n        n += 1\n    return n\n"
    (tmp_path / "edited.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    play = __import__("edited").play
    (tmp_path / "edited.py").write_text(source.replace("<", ">=").replace("0.5", "0.25"))
    with pytest.raises(eg.LimitError, match="source is missing or has changed"):
        eg.exact(play)
    command = [sys.executable, "-c", source + "import exactgames as eg; print(eg.exact(play).mean())"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "2\n"


def test_a_sweep_takes_a_simulation():
    assert eg.table(distinct, kinds=[2, 3], columns="mean,pmf(3)").rows == ((2, 3, F(1, 4)), (3, F(11, 2), F(2, 9)))
    assert eg.check(distinct, kinds=range(1, 5), equals="kinds * H(kinds)", jobs=2)


def test_too_many_arguments_beside_an_option():
    with pytest.raises(eg.ArgumentError, match="cannot be called so"):
        eg.exact(lambda a, *, b=1: a, 1, 2, digits=3)
