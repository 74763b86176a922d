"""Generated games of whole numbers, solved from commands and by a plain table of chances that traces nothing.

For a longer search, set EXACTGAMES_EXAMPLES to the number of games, and EXACTGAMES_SEED to any number.
"""

import array
import bisect
import json
import linecache
import math
import operator
import os
import pickle
import random
import sys
import textwrap
import warnings
from collections import Counter, deque, namedtuple
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import product
from unittest import mock

import numpy as np
import pytest
import sympy
from hypothesis import Phase, event, given, seed, settings
from hypothesis import strategies as st

import exactgames as eg
from exactgames.explore import exploration, traced_rules, when_to_trace
from exactgames.explore.programs import census, growth, runs, search, teaching, templates
from exactgames.explore.tracing import levels, state_arrays, tracers
from exactgames.explore.tracing.guards import Guard, Tree
from exactgames.explore.tracing.terms import slot_terms, value_of

Pair = namedtuple("Pair", "first second")


@dataclass(frozen=True)
class Frozen:
    value: int


class Box:
    __slots__ = ("__dict__", "slot")


LIBRARIES = {
    "random": random, "math": math, "operator": operator, "bisect": bisect, "np": np, "Fraction": Fraction,
    "Decimal": Decimal, "deque": deque, "Pair": Pair, "Frozen": Frozen, "Box": Box, "replace": replace,
    "TABLE": [3, -1, 4, 1, -5], "JUMPS": {1: 4, 3: -2}, "__name__": "generated",
}  # fmt: skip
LEAVES = ["X", "Y", "Z", "X", "Y", "d", "e", "i", "1", "2", "-3", "7"]
NUMBERS = [
    "({} + {})", "({} - {})", "({} + {})", "({} - {})", "({} * {})", "(-{})", "({} // 2)", "({} // -3)", "({} % 3)",
    "({} % -4)", "abs({})", "min({}, {})", "max({}, {})", "({} if TEST else {})", "({} + (TEST))", "(~{})",
    "divmod({}, 3)[1]", "sum([{}, {}])", "sorted([{}, {}, 1])[1]",
]  # fmt: skip
PINNING = [
    "TABLE[{} % 5]", "JUMPS.get({}, 0)", "({} & 5)", "({} >> 1)", "({} ** 2 % 7)", "len(str({}))", "len(range({} % 4))",
    "int({} / 2)", "round({} * 0.4)", "math.gcd({}, 6)", "({}).bit_length()", "bisect.bisect([0, 2], {})",
    "int(Fraction({}, 2))", "int(Decimal({}) / 2)", "int(np.array([{}, 1]).sum())", "int(np.int64(2) * ({} % 9))",
    "len({{{}, {}}})", "len([0] * ({} % 3))", 'int(f"{{{}:d}}"[-1])', "(1 if type({}) is int else 5)",
    "(2 if isinstance({}, int) else 5)", "(12 // {})", "(7 % {})", "TABLE[{}]", "int(Fraction(1, 2) * {})",
]  # fmt: skip
HUGE = ["({} * 2**61 // 2**60)", "(({} + 2**63) % 5)", "({} * 2**40 * 2**40 * {} // 2**80)", "({} * 10**30 % 7)"]
TESTS = [
    "{} < {}", "{} <= {}", "{} > {}", "{} >= {}", "{} == {}", "{} != {}", "{} > 1.5", "{} == 2.0", "{} <= -0.5",
    "{} < Fraction(7, 3)", "{} < math.inf", "not {}", "0 < {} < 4", "{} in (1, 2)", "{} in range(3)", "{} > 2**70",
]  # fmt: skip

# Where a number is kept: the lines that set it up, how it is read, and how it is written.
HOMES = [
    ("V = START", "V", "V = {}"),
    ("global V\nV = START", "V", "V = {}"),
    ("V = Box()\nV.at = START", "V.at", "V.at = {}"),
    ("V = Box()\nV.slot = START\nV2 = V", "V2.slot", "V.slot = {}"),
    ("V = [5, START]\nV2 = [V]", "V2[0][1]", "V[1] = {}"),
    ("V = {'a': START}", "V['a']", "V['a'] = {}"),
    ("V = (0, (START, 'x'))", "V[1][0]", "V = (0, ({}, 'x'))"),
    ("V = V2 = Pair(START, 0)", "V2.first", "V = V2 = Pair({}, V.first % 2)"),
    ("V = Frozen(START)", "V.value", "V = replace(V, value={})"),
    ("V = {Frozen(START)}", "next(iter(V)).value", "V = {{Frozen({})}}"),
    ("V = deque([START], 1)", "V[0]", "V.append({})"),
    ("V = [START]", "V[-1]", "V.append({})"),
    ("SHARED['V'] = START", "SHARED['V']", "SHARED['V'] = {}"),
    ("V = START\ndef get_V():\n    return V", "get_V()", "V = {}"),
    ("V = keeper(START)\nnext(V)", "V.send(None)", "V.send([{}])"),
]
KEEPER = """
SHARED = {"x": 0}

def keeper(value):
    while True:
        new = yield value
        if new:
            value = new[0]
        new = None
"""


@st.composite
def numbers(draw, forms, depth=2):
    if not depth or not draw(st.integers(0, 3)):
        return draw(st.sampled_from(LEAVES))
    form = draw(st.sampled_from(forms))
    if "TEST" in form:
        form = form.replace("TEST", draw(st.sampled_from(TESTS)))
    return form.format(*(draw(numbers(forms, depth - 1)) for _ in range(4)))


@st.composite
def games(draw):
    """Return the start, the lines of a pass as (test, variable, value), the test for the end, and the result."""
    forms = NUMBERS + draw(st.sampled_from([[], [], PINNING, HUGE]))
    value = numbers(forms)
    test = st.builds(str.format, st.sampled_from(TESTS), value, value)
    bounded = st.builds(str.format, st.sampled_from(["{} % 7", "max(-4, min({}, 4))", "{} % -5"]), value)
    line = st.tuples(st.just("True") | test, st.sampled_from("XYZ"), bounded)
    step = st.builds(lambda name, by: ("True", name, f"{name} + {by}"), st.sampled_from("XYZ"), st.sampled_from("de1"))
    lines = draw(st.lists(line | step, min_size=1, max_size=4))
    result = draw(st.sampled_from(["X", "(X, Y)", "Z + X", "Y > 1"]) | value)
    return (
        draw(st.tuples(*[st.integers(-2, 3)] * 3)),
        lines,
        draw(st.just("False") | test.map("i > 1 and ({})".format)),
        result,
    )


def compiled(source):
    name = f"<program {hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), module := dict(LIBRARIES))
    return module


def plain_pass(lines):
    body = "".join(f"    if {test}:\n        {name} = {value}\n" for test, name, value in lines)
    return f"def one_pass(X, Y, Z, d, e, i):\n{body}    return X, Y, Z\n"


DRAWS = list(product((-1, 0, 2), (0, 1)))


def tabulated(game, passes):
    start, lines, stop, result = game
    module = compiled(
        f"{plain_pass(lines)}over = lambda X, Y, Z, d, e, i: {stop}\nend = lambda X, Y, Z, d, e, i: {result}"
    )
    now, results = {start: Fraction(1)}, Counter()
    for i in range(passes):
        later = Counter()
        for (state, chance), dice in product(now.items(), DRAWS):
            after = module["one_pass"](*state, *dice, i)
            if module["over"](*after, *dice, i) or i == passes - 1:
                results[module["end"](*after, *dice, i)] += chance / len(DRAWS)
            else:
                later[after] += chance / len(DRAWS)
        now = later
    return dict(results)


def simulation(game, homes, passes):
    start, lines, stop, result = game

    def read(text):
        for name, (_, reading, _) in zip("XYZ", homes):
            text = text.replace(name, reading.replace("V", name.lower()))
        return text

    set_up = [home[0].replace("START", str(x)).replace("V", name) for name, home, x in zip("xyz", homes, start)]
    body = ["d = random.choice([-1, 0, 2])", "e = random.randint(0, 1)"]
    for test, name, value in lines:
        body += [
            f"if {read(test)}:",
            "    " + homes["XYZ".index(name)][2].replace("V", name.lower()).format(read(value)),
        ]
    body += [f"if ({read(stop)}) or i == {passes - 1}:", f"    return {read(result)}"]
    loop = f"for i in range({passes}):\n" + textwrap.indent("\n".join(body), "    ")
    return compiled(KEEPER + "def play():\n" + textwrap.indent("\n".join([*set_up, loop]), "    "))["play"]


def as_if_large(stack, method):
    """Let a small game be explored as a large one is."""
    small = {"STATES_BEFORE_COMPOSING": 4} if method != "one by one" else {}
    if method in ("tables", "dicts"):
        small |= {"STATES_BEFORE_ARRAYS": 4, "WIDE_LEVEL": 0, "MUCH_REUSE": 0}
        stack.enter_context(mock.patch.object(levels, "FEW_STATES", 1))
    if method == "dicts":
        stack.enter_context(mock.patch.multiple(state_arrays, SPARE_CELLS=0, CELLS_FOR_A_STATE=2))
    if small:
        stack.enter_context(mock.patch.multiple(search, **small))


def searched(test):
    examples = int(os.environ.get("EXACTGAMES_EXAMPLES", "60"))
    return seed(int(os.environ.get("EXACTGAMES_SEED", "0")))(
        settings(max_examples=examples, phases=[Phase.generate])(test)
    )


@searched
@given(
    games(),
    st.tuples(*[st.sampled_from(HOMES)] * 3),
    st.sampled_from([3, 7]),
    st.sampled_from(["one by one", "composed", "tables", "dicts"]),
    st.sampled_from([10**9, 4]),  # so that every state is traced and shares its runs, or that most are not
)
def test_commands_agree_with_a_table_of_chances(game, homes, passes, method, credit):
    play = simulation(game, homes, passes)
    with ExitStack() as stack:
        as_if_large(stack, method)
        stack.enter_context(mock.patch.object(teaching, "FIRST_CREDIT", credit))
        stack.enter_context(
            mock.patch("exactgames.explore.programs.invocation.GUARDED_GAMES", 1)
        )  # which would mend a fault unseen
        try:
            expected = tabulated(game, passes)
        except (ZeroDivisionError, IndexError) as error:
            event("raises")
            with pytest.raises(eg.RulesError, match=type(error).__name__):
                eg.exact(play)
        else:
            assert dict(eg.exact(play).items()) == expected


STATED = """
def after(state, d, e):
    i, X, Y, Z = state[0], state[1].first, state[1].second, state[2]
    X, Y, Z = one_pass(X, Y, Z, d, e, i)
    later = "over" if STOP else (i + 1, Pair(X, Y), Z)
    return Step(later, X % 3) if PAYS else later

def step(state):
    return [(after(state, d, e), Fraction(1, 6)) for d in (-1, 0, 2) for e in (0, 1)]

def mapping(state):
    if state[2] % 2:
        return {after(state, 2, 0): Fraction(1, 2), after(state, 0, 1): Fraction(1, 2)} if state[0] else {"over": 1}
    return {after(state, d, e): Fraction(1, 4) for d in (-1, 2) for e in (0, 1)}

def rates(state):
    moves = [(after(state, d, e), (d + 2) * (1 + state[2] % 2) if e else 0.5) for d in (-1, 0, 2) for e in (0, 1)]
    return moves + [(state, -sum(rate for _, rate in moves))] if state[0] == 1 else moves

def turn(state, rng):
    return after(state, rng.choice([-1, 0, 2]), rng.randint(0, 1))

def chosen(state, e, rng):
    return after(state, rng.choice([-1, 0, 2]), e)

def until(state):
    return state == "over" or state[0] == 4
"""


@dataclass(frozen=True)
class Record:
    first: int
    second: int


def stated(game, form, pays, pair):
    """Return the game's states, their moves, and for a game with choices its value."""
    start, lines, stop, _ = game
    module = compiled(plain_pass(lines) + STATED.replace("STOP", stop))
    module |= {"PAYS": pays, "Step": eg.Step, "Pair": pair}
    first, until = (0, pair(*start[:2]), start[2]), module["until"]
    if form == "chosen":
        module["actions"] = compiled("actions = lambda state: [0, 1] if state[2] > 0 else [1]")["actions"]
        play = eg.best_play(first, module["actions"], module[form], until=until, payoff=lambda end: end == "over")
        options = [
            [(action, [*row.moves()], row.divisor, paid) for action, row, paid in own] for own in play._arena.options
        ]
        return list(play._arena.states), options, play.value, play.moves
    if form == "rates":
        chain = eg.Chain.from_rates(first, module[form], until=until)
        return list(chain.states), list(map(chain.moves, chain.states)), chain.time().mean(), chain.time().variance()
    chain = (eg.Chain.from_play if form == "turn" else eg.Chain.from_rules)(first, module[form], until=until)
    return list(chain.states), list(map(chain.moves, chain.states)), chain.total().mean()


@searched
@given(
    games(),
    st.sampled_from(["step", "mapping", "turn", "chosen", "rates"]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
def test_stated_rules_give_the_same_states_and_moves_when_traced(game, form, pays, in_arrays, is_tuple):
    def found():
        try:
            return stated(game, form, pays, Pair if is_tuple else Record)
        except (eg.RulesError, eg.RowSumError) as error:
            return str(error)

    expected, explore = found(), traced_rules.RuleTracer.explore

    def noting(*given):
        event(f"{form} is {'traced' if (traced := explore(*given)) else 'not traced'}, in tuples: {is_tuple}")
        return traced

    with (
        mock.patch.multiple(when_to_trace, STATES_BEFORE_TRACING=0, WIDE_FRONTIER=0, STATES_FOR_A_LEVEL=0),
        mock.patch.multiple(traced_rules, FIRST_COMMANDS=10**4),
        mock.patch.object(exploration, "suits_arrays", lambda _: in_arrays),
        mock.patch.object(traced_rules.RuleTracer, "explore", noting),
        mock.patch.object(levels, "FEW_STATES", 1),
    ):
        assert found() == expected


def three_dice(at, rng):
    return max(0, at + sum(rng.randint(1, 5) for _ in range(3)) - 8)


@pytest.mark.parametrize(
    "make",
    [
        lambda: eg.Chain.from_rules(
            (0, 0), lambda at: [((at[1], at[0] + face), "1/6") for face in range(1, 7)], until=lambda at: at[1] >= 200
        ),
        lambda: eg.Chain.from_rules(
            Record(0, 0),
            lambda at: {Record(at.second, at.first + k): "1/6" for k in range(1, 7)},
            until=lambda at: at.second >= 200,
        ),
        lambda: eg.Chain.from_rates(
            (0, 0), lambda at: [((at[0] + 1, at[1]), 2), ((at[0], at[1] + 1), 3)], until=lambda at: max(at) >= 250
        ),
        lambda: eg.Chain.from_play(0, three_dice, until=lambda at: at >= 20_000),
    ],
)
def test_large_stated_rules_are_asked_about_few_states(monkeypatch, make):
    asked, node = Counter(), exploration.ChainRules.node
    monkeypatch.setattr(exploration.ChainRules, "node", lambda *given: asked.update("n") or node(*given))
    chain = make()
    assert 5 * asked["n"] < len(chain.states)


def test_a_chain_in_arrays_takes_a_reward_in_symbols(monkeypatch):
    monkeypatch.setattr(exploration, "suits_arrays", lambda _: True)
    chain = eg.Chain.from_play((0, 0), lambda at, rng: (at[1], at[0] + rng.randint(1, 6)), until=lambda at: at[1] >= 70)
    assert not isinstance(chain._data.rows, list)
    fee = sympy.Symbol("fee")
    assert chain.length().mean() * fee == chain.total(lambda *_: fee).mean()


def test_a_traced_game_follows_a_list_of_actions(monkeypatch):
    for name in "STATES_BEFORE_TRACING", "WIDE_FRONTIER", "STATES_FOR_A_LEVEL":
        monkeypatch.setattr(when_to_trace, name, 0)
    play = eg.best_play(
        0, lambda _: [1, 2], lambda at, step, _: at + step, until=lambda at: at > 8, payoff=lambda at: at
    )
    assert not isinstance(play._arena.options, list)
    assert (play.value, play.following([1] * 11).value) == (10, 9)


def test_rules_that_keep_what_they_see_get_no_tracers():
    seen = {}

    def step(at):
        seen[len(seen)] = at[0]
        return [((at[1], min(at[0] + face, 100)), "1/6") for face in range(1, 7)]

    eg.Chain.from_rules((0, 0), step, until=lambda at: at[1] == 100)
    assert {*map(type, seen.values())} == {int}


@given(st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=1, max_size=40), st.randoms())
def test_a_tree_leads_only_to_a_guard_that_holds(states, choices):
    x, y = slot_terms(2)
    tree = Tree()
    for state in states:
        if tree.find(state) is None:
            guard = Guard()
            for term in choices.sample([x, y, x - y, 3 - 2 * x, x * y, (x + y) % 3], 3):
                value, other = value_of(term, state), choices.randint(-3, 3)
                spans = [{"low": min(value, other)}, {"high": max(value, other)}, {"low": value, "high": value}]
                guard.require(term, **choices.choice([*spans, {"excluded": {other} - {value}}]))
            tree.add(state, guard, guard)
            assert tree.find(state) is guard
    for state in product(range(-4, 5), repeat=2):
        for form, (low, high, excluded) in (tree.find(state) or {}).items():
            value = value_of(type(x)(form, 0), state)
            assert low <= value <= high and value not in excluded


def ruin(purse, goal):
    bets = 0
    while 0 < purse < goal:
        purse += random.choice([-1, 1])
        bets += 1
    return bets


def count_runs(monkeypatch):
    counted, run = Counter(), runs.Runner.run

    def counting(runner, *given):
        counted.update(runs=1, draws=len(given[0]))
        return run(runner, *given)

    monkeypatch.setattr(runs.Runner, "run", counting)
    monkeypatch.setattr("exactgames.explore.programs.invocation.GUARDED_GAMES", 0)
    return counted


def test_depth_costs_no_runs(monkeypatch):
    counted = count_runs(monkeypatch)
    assert eg.exact(ruin, 1, 3000).mean() == 2999
    assert counted["runs"] < 200 and counted["draws"] < 2000


def test_commands_that_differ_in_a_few_ways_share_the_other_runs(monkeypatch):
    def rolls_to_pass(goal):
        at = rolls = 0
        while at < goal:
            at, rolls = at + random.randint(1, 40), rolls + 1
        return rolls

    means = [Fraction(0)] * 40
    for _ in range(100):
        means.append(1 + sum(means[-40:]) / 40)
    counted = count_runs(monkeypatch)
    assert eg.exact(rolls_to_pass, 100).mean() == means[-1]
    assert counted["runs"] < 400  # 41 commands have 40 ways each


def test_a_shared_run_is_checked_before_it_serves_a_second_command(monkeypatch):
    def play():
        at = random.randint(1, 6)
        step = random.randint(1, 6)
        return abs(at) if at + step > 7 else 0

    # Only the comparison is recorded, so a run that returns 6 seems to serve other states, which each have a command.
    monkeypatch.setattr(tracers.Tracer, "__abs__", lambda tracer: tracer._value)
    monkeypatch.setattr("exactgames.explore.programs.invocation.GUARDED_GAMES", 12)
    monkeypatch.setattr(search.CrossCheck, "check", lambda *_: None)
    assert eg.exact(play).mean() == Fraction(sum(at * (at - 1) for at in range(1, 7)), 36)


def test_a_result_may_list_numbers_of_numpys_that_were_counted():
    def play():
        total = np.int64(0)
        while random.random() < 0.5:
            total += 1
        return [total, 1], (total, 2), 3

    assert eg.exact(play).map(lambda result: result[0][0] + result[1][0]).mean() == 2


@pytest.mark.parametrize("kind", [tuple, list])
def test_a_count_of_numpys_that_is_made_an_int_is_like_any_other(kind):
    def play():
        total = np.int64(0)
        while random.random() < 0.5:
            total += 1
        pair = kind([int(total), 1])
        return kind([pair[0] + random.randint(0, 1), pair[1]])

    assert eg.exact(play).part(0).mean() == Fraction(3, 2)


@pytest.mark.parametrize(
    "wrap", [lambda faces: faces, lambda faces: [frozenset(faces)], lambda faces: {(1, 2), *faces}]
)
def test_a_result_may_be_a_set_whose_copy_has_another_order(wrap):
    law = eg.exact(lambda: wrap({random.randint(1, 12), random.randint(1, 12)}))
    assert law.pmf(wrap({3, 11})) == Fraction(2, 144) and len(list(law.items())) == 78


def test_the_guard_compares_the_members_of_a_set(monkeypatch):
    monkeypatch.setattr(templates.Template, "filled", lambda *_: {1, 2})
    with pytest.raises(eg.RulesError, match="With the same draws"):
        eg.exact(lambda: {1, random.randint(2, 3)})


def test_floats_that_turn_out_to_be_no_total_get_no_warning():
    def tenths():
        total = 0.0
        for _ in range(3):
            total += random.randint(1, 6) * 0.1
        return total

    ways = sum(a * 0.1 + b * 0.1 + c * 0.1 <= 0.6 for a, b, c in product(range(1, 7), repeat=3))
    with warnings.catch_warnings(action="error"):
        assert eg.exact(lambda: tenths() <= 0.6).pmf(True) == Fraction(ways, 216)
    with pytest.warns(eg.ExactGamesWarning, match="0.30000000000000004 as 3/10"):
        assert eg.exact(tenths).mean() == Fraction(21, 20)


def test_one_long_game_that_repeats_nothing_is_not_taken_for_a_huge_one():
    assert census._states([(square, 0, (square,)) for square in range(0, 9000, 3)]) < 9000
    assert census._states([(square, 0, (square, square * 7 % 9000)) for square in range(0, 9000, 3)]) > 10**6
    assert census._states([(shape, shape, ()) for shape in range(3000)]) > 10**6


def test_a_long_loop_is_one_shape(monkeypatch):
    def survives(days):
        for _ in range(days):  # noqa: SIM110
            if random.randrange(1000) == 0:
                return False
        return True

    counted = count_runs(monkeypatch)
    assert eg.exact(survives, 3000).pmf(True) == Fraction(999, 1000) ** 3000
    assert counted["runs"] < 50


def race(players, goal):
    spots, turns = [0] * players, 0
    while True:
        for who in range(players):
            spots[who] = max(0, spots[who] + random.choice([-2, 1, 2, 3]))
            turns += 1
            if spots[who] >= goal:
                return who, turns


def test_a_large_game_agrees_with_its_stated_chain(monkeypatch):
    def step(state):
        who, *spots = state
        ends = (max(0, spots[who] + gain) for gain in (-2, 1, 2, 3))
        return [
            (str(who) if end >= 14 else ((who + 1) % 3, *spots[:who], end, *spots[who + 1 :]), "1/4") for end in ends
        ]

    counted = count_runs(monkeypatch)
    law, chain = (
        eg.exact(race, 3, 14, digits=15),
        eg.Chain.from_rules((0, 0, 0, 0), step, until=lambda s: type(s) is str),
    )
    assert counted["runs"] < 1000 and not isinstance(law._law.data.rows, list)
    assert str(law.part(1).variance()) == str(chain.length(digits=15).variance())
    assert str(law.part(0).pmf(2)) == str(chain.outcomes(digits=15)["2"])
    assert len(law.chain.states) == len(chain.states) + 1
    assert all(
        len({move.next_state for move in moves}) == len(moves) for moves in map(law.chain.moves, law.chain.states)
    )


def test_a_second_state_shows_up_a_wrong_tracer(monkeypatch):
    def walk():
        at = 3
        for _ in range(4):
            at = abs(at - random.randint(0, 3))
        return at > 1

    expected = eg.exact(walk).pmf(True)
    monkeypatch.setattr(tracers.Tracer, "__abs__", lambda tracer: tracer.pinned() * 0 + abs(tracer._value))
    assert eg.exact(walk).pmf(True) == expected
    monkeypatch.setattr(tracers.Tracer, "__abs__", lambda tracer: tracer if tracer._value > 0 else -tracer)
    monkeypatch.setattr("exactgames.explore.programs.invocation.GUARDED_GAMES", 0)
    assert eg.exact(walk).pmf(True) == expected


def test_a_count_in_two_places_is_one_total():
    def roll_for(count):
        return count if random.randint(1, 6) == 6 else None

    def play():
        rolls = 1
        while (result := roll_for(rolls)) is None:
            rolls += 1
        return result

    assert eg.exact(play).variance() == 30


def test_a_loop_that_stands_still_in_some_states():
    def play():
        at, speed = random.randint(0, 3), random.randint(0, 2)
        random.randint(0, 1)
        while at < 3:
            at += speed
        return at

    assert eg.exact(play).never() == Fraction(1, 4)


def swallowed(a):
    with suppress(TypeError):
        return Decimal(a) > 3
    return False


def repeated(a):
    items = same = array.array("i", [1])
    items *= a
    return len(same) == 7


def caught(a):
    try:
        return math.ldexp(1, a) == 128 and len("%*d" % (a, 1)) == 7  # noqa: UP031
    except TypeError:
        return False


QUIET_TELLERS = [
    caught,
    lambda a: not list(filter(*[(8).__le__, [a]])),
    lambda a: operator.methodcaller("__le__", a)(8) is False,
    swallowed,
    repeated,
    lambda a: not list(filter((8).__le__, [a])),
    lambda a: json.dumps([a], default=str) == "[7]",
    lambda a: operator.is_(a, 7),
    lambda a: (7).__eq__(a) is True,
    lambda a: pickle.dumps(a) == pickle.dumps(7),
    lambda a: max([a], key=sys.getsizeof) == 7 and sys.getsizeof(a) == sys.getsizeof(7),
]


@pytest.mark.parametrize("is_seven", QUIET_TELLERS)
def test_code_that_quietly_tells_a_tracer_from_a_number_gets_numbers(is_seven):
    def play():
        a = b = 0
        while a < 9 and b < 9:
            a, b = (a + 1, b) if random.random() < 0.1 else (a, b + 1)
            if a == 7 and b == 8 and is_seven(a):
                return True
        return False

    def step(at):
        a, b = at
        return [("won" if at == (7, 8) and is_seven(a) else (a + 1, b), "1/10"), ((a, b + 1), "9/10")]

    chance = math.comb(15, 7) * Fraction(9**8, 10**15)
    assert eg.exact(play).pmf(True) == chance
    with mock.patch.multiple(when_to_trace, STATES_BEFORE_TRACING=0, WIDE_FRONTIER=0):
        chain = eg.Chain.from_rules((0, 0), step, until=lambda at: at == "won" or 9 in at)
    assert chain.outcomes()["won"] == chance / 10


@pytest.mark.parametrize("limit", [{"states": 50_000}, {"state_megabytes": 2}])
def test_a_game_in_arrays_stops_at_its_limits(limit, monkeypatch):
    monkeypatch.setattr(growth.ProgramGrowth, "_estimate", lambda *_: None)  # which would refuse it sooner

    def rolls_kept():
        rolls = deque()
        while sum(rolls) % 50 != 49:
            rolls.append(random.randint(1, 6))
        return len(rolls)

    with eg.limits(**limit), pytest.raises(eg.LimitError, match=rf"`rolls`(?s:.*)limit {next(iter(limit))}=N"):
        eg.exact(rolls_kept)


def by_steps():
    n = 0
    while True:
        n += random.randint(1, 2)
        if n > 5 and random.random() < 0.3:
            return n


def by_table():
    n = 0
    while True:
        n += 1
        if random.random() < [0, 0.1, 0.2, 0.3][min(n, 3)]:
            return n


def by_pity():
    n = 1
    while random.random() >= Fraction(min(n, 5), 10):
        n += 1
    return n


def by_price():
    n = 1
    while n < 3 or random.randint(0, 1):
        n += 1
    return n * 1.5


def by_setback():
    n = 0
    while n < 5 or random.randint(0, 1):
        n += -1 if n == 4 and random.randint(0, 1) else 1
    return n


def by_album():
    copies = [0] * 3
    while not all(copies):
        copies[random.randrange(3)] += 1
    return copies[0]


def by_generator():
    def counts():
        n = 0
        while True:
            n += 1
            yield n

    return next(n for n in counts() if n > 5 and random.randint(0, 1))


def by_a_drawn_goal():
    goal, n = random.randint(1, 6), 1
    while n <= goal or random.randint(0, 1):
        n += 1
    return n


def by_recursion(n=0):
    return n if n > 3 and random.randint(0, 1) else by_recursion(n + random.randint(0, 1))


@pytest.mark.parametrize(
    ("play", "mean"),
    [
        (by_steps, "629/64"),
        (by_table, "43/10"),
        (by_pity, "4661/1250"),
        (by_price, 6),
        (by_setback, 6),
        (by_album, "11/6"),
        (by_generator, 7),
        (by_a_drawn_goal, "11/2"),
        (by_recursion, "9/2"),
    ],
)
def test_a_count_is_a_total_above_its_thresholds_whatever_is_done_with_it_below(play, mean):
    assert eg.exact(play).mean() == Fraction(mean)


def test_a_finally_may_read_the_count_that_has_just_ended_a_run():
    def play():
        total, throws, seen = 0, 0, []
        while random.randint(0, 1):
            throws += 1
        total += random.randint(0, 2)
        random.randint(0, 1)
        try:
            seen.append("*" * total)
        finally:
            throws += total == 0
        return throws

    assert eg.exact(play).mean() == Fraction(4, 3)
