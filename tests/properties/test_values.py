"""Properties of generated models in DRN and explicit files, against trying every strategy."""

import math
import random
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path

import pytest

import exactgames as eg
from exactgames.properties import on_chains, on_choices, process

SIZE = 5


class Model:
    """A choice is (reward, {target: chance}). Many earn nothing and can go round in circles."""

    def __init__(self, seed, most_choices=3):
        rng = random.Random(seed)

        def choice():
            targets = rng.choices(range(SIZE), k=rng.choice([1, 1, 2, 3]))
            return rng.choice([0, 0, 1, 3]), {j: Fraction(targets.count(j), len(targets)) for j in targets}

        self.choices = [[choice() for _ in range(rng.randint(1, most_choices))] for _ in range(SIZE)]
        self.in_state = [rng.choice([0, 0, 0, 2]) for _ in range(SIZE)]
        self.goal = {SIZE - 1, rng.randint(1, SIZE - 1)}
        self.safe = set(range(SIZE)) - {rng.randint(0, 2 * SIZE)}

    def labels(self, i):
        return [name for name, on in [("init", {0}), ("goal", self.goal), ("safe", self.safe)] if i in on]

    def drn(self, kind):
        lines = [f"@type: {kind}", "@reward_models", "cost", "@nr_states", str(SIZE), "@model"]
        for i, choices in enumerate(self.choices):
            lines.append(f"state {i} [{self.in_state[i]}] {' '.join(self.labels(i))}")
            for k, (reward, moves) in enumerate(choices):
                lines += [f"action {k} [{reward}]", *(f"{j} : {p}" for j, p in moves.items())]
        Path("m.drn").write_text("\n".join(lines) + "\n")
        return "m.drn"

    def explicit(self):
        moves = [
            (i, k, j, p, r)
            for i, own in enumerate(self.choices)
            for k, (r, to) in enumerate(own)
            for j, p in to.items()
        ]
        head = f"{SIZE} {sum(map(len, self.choices))} {len(moves)}\n"
        Path("m.tra").write_text(head + "".join(f"{i} {k} {j} {p} act\n" for i, k, j, p, _ in moves))
        Path("m.trew").write_text(head + "".join(f"{i} {k} {j} {r}\n" for i, k, j, _, r in moves))
        Path("m.srew").write_text(f"{SIZE} {SIZE}\n" + "".join(f"{i} {r}\n" for i, r in enumerate(self.in_state)))
        number = {"init": "0", "goal": "1", "safe": "2"}
        marks = "".join(f"{i}: {' '.join(map(number.get, self.labels(i)))}\n" for i in range(SIZE) if self.labels(i))
        Path("m.lab").write_text('0="init" 1="goal" 2="safe"\n' + marks)
        return "m.tra"

    def values(self, policy, start=0):
        taken = [own[k] for own, k in zip(self.choices, policy)]
        chain = eg.Chain.from_rules(start, lambda i: taken[i][1], until=lambda _: False)
        costs = [reward + own for (reward, _), own in zip(taken, self.in_state)]
        stopped, shares = chain.until(self.goal.__contains__), chain.stationary()
        return {
            'P{}=? [ F "goal" ]': 1 - stopped.length().never(),
            'P{}=? [ "safe" U "goal" ]': chain.until(lambda i: i not in self.safe).probability(self.goal.__contains__),
            'R{}=? [ F "goal" ]': math.inf if stopped.length().never() else stopped.total(lambda i, _: costs[i]).mean(),
            "R{}=? [ S ]": sum(share * costs[i] for i, share in shares.items()),
            'S{}=? [ "goal" | !"safe" ]': sum(p for i, p in shares.items() if i in self.goal or i not in self.safe),
        }

    def policies(self):
        return list(product(*(range(len(own)) for own in self.choices)))

    def within(self, first, last, best):
        @cache
        def chance(i, step):
            if step >= first and last is None:
                return best(self.values(policy, i)['P{}=? [ "safe" U "goal" ]'] for policy in self.policies())
            if step >= first and i in self.goal:
                return 1
            if step == last or i not in self.safe:
                return 0
            return best(sum(p * chance(j, step + 1) for j, p in moves.items()) for _, moves in self.choices[i])

        return chance(0, 0)


@pytest.mark.parametrize("seed", range(80))
def test_decision_processes(seed):
    model = Model(seed)
    path, every = model.explicit() if seed % 2 else model.drn("MDP"), list(map(model.values, model.policies()))
    for best in min, max:
        for text in every[0]:
            assert eg.property_value(path, text.format(best.__name__)) == best(values[text] for values in every), text
        bounds = {"<=3": (0, 3), "<1": (0, 0), "[2,4]": (2, 4), "=3": (3, 3)} | ({">1": (2, None)} if seed < 15 else {})
        for bound, steps in bounds.items():
            assert eg.property_value(path, f'P{best.__name__}=? [ "safe" U{bound} "goal" ]') == model.within(
                *steps, best
            )


@pytest.mark.parametrize("seed", range(100, 160))
def test_decision_processes_by_the_methods_for_large_ones(seed, monkeypatch):
    monkeypatch.setattr(on_choices, "FEW_STATES", 0)
    monkeypatch.setattr(process, "FEW_MOVES", 0)
    model = Model(seed, most_choices=2)
    path, every = model.drn("MDP"), list(map(model.values, model.policies()))
    for best, text in product([min, max], list(every[0])[:3]):
        assert eg.property_value(path, text.format(best.__name__)) == best(values[text] for values in every), text


def ladder(choices, rewards):
    """Write a model whose last state is the goal, and whose state before that is a trap."""
    size = len(choices) + 2
    lines = ["@type: MDP", "@reward_models", "cost", "@nr_states", str(size), "@model"]
    for i, own in enumerate([*choices, [{size - 2: 1}], [{size - 1: 1}]]):
        lines.append(f"state {i} {'init' * (i == 0)} {'goal' * (i == size - 1)}")
        for k, moves in enumerate(own):
            lines += [f"action {k} [{rewards(i, k)}]", *(f"{j} : {p}" for j, p in moves.items())]
    Path("m.drn").write_text("\n".join(lines) + "\n")
    return "m.drn"


@pytest.mark.parametrize("seed", range(8))
def test_long_ways_against_backward_induction(seed):
    """Most states have one sure move, and some choices differ by less than floats can tell."""
    rng, size = random.Random(seed), 900

    def choice(i):
        near, far = i + 1 + (i + 1 == size), min(i + rng.randint(2, 5), size + 1)
        chance = rng.choice([1, 1, Fraction(1, 2), Fraction(1, 2) + Fraction(1, 10**30)])
        other = size if seed % 2 and rng.random() < 0.1 else far + (far == size)
        return {near: 1} if chance == 1 or near == other else {near: chance, other: 1 - chance}

    choices = [[choice(i) for _ in range(rng.choice([1, 1, 2]))] for i in range(size)]
    costs = [
        [rng.choice([0, 1, Fraction(1, 3), 2 ** (15 * (seed // 2 + 1))]) for _ in range(2)] for _ in range(size + 2)
    ]
    path = ladder(choices, lambda i, k: costs[i][k])
    for best, letter in product([min, max], "PR"):
        values = {size: 0, size + 1: 1} if letter == "P" else {size: math.inf, size + 1: 0}
        for i in reversed(range(size)):
            worths = [[p * values[j] for j, p in moves.items()] for moves in choices[i]]
            paid = zip(worths, costs[i] if letter == "R" else [0, 0])
            values[i] = best(math.inf if math.inf in worth else sum(worth) + cost for worth, cost in paid)
        assert eg.property_value(path, f'{letter}{best.__name__}=? [ F "goal" ]') == values[0]


@pytest.mark.parametrize("length", [2, 3, 7])
def test_a_circle_of_sure_moves(length):
    circle = [[{i % length + 1: 1}] for i in range(1, length + 1)]
    path = ladder([[{1: 1}, {length + 2: 1}], *circle], lambda i, k: 2**60 * k)
    texts = [f'{operator}=? [ F "goal" ]' for operator in ("Pmin", "Pmax", "Rmin", "Rmax")]
    assert [eg.property_value(path, text) for text in texts] == [0, 1, 2**60, math.inf]


@pytest.mark.parametrize("seed", range(40))
def test_chains(seed, monkeypatch):
    monkeypatch.setattr(on_chains, "MANY_STATES", SIZE * (seed % 2))
    model = Model(seed, most_choices=1)
    path = model.drn("DTMC")
    for text, value in model.values([0] * SIZE).items():
        assert eg.property_value(path, text.format("")) == value, text
    for bound, steps in {"<=(1+2)": (0, 3), "[1,2]": (1, 2), ">=2": (2, None)}.items():
        assert eg.property_value(path, f'P=? [ "safe" U{bound} "goal" ]') == model.within(*steps, max)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('Pmax=? [ G "safe" ]', "always"),
        ('Pmax=? [ X "safe" ]', "next"),
        ('Pmax=? [ "safe" W "goal" ]', "weak until"),
        ('Pmax=? [ F G "safe" ]', "always"),
        ('Pmax=? [ F "safe" & F "goal" ]', "second temporal"),
        ('Pmax=? [ (F "safe") & (F "goal") ]', "The path"),
        ('P>=0.5 [ F "goal" ]', "threshold"),
        ('Pmax=? [ F P>0.5 [ X "goal" ] ]', "inside another"),
        ("Rmax=? [ C<=5 ]", "cumulative"),
        ("Rmax=? [ I=5 ]", "instantaneous"),
        ('Rmax=? [ F<=5 "goal" ]', "reward with a bound"),
        ('Pmax=? [ F{"cost"}<=5 "goal" ]', "bound on a reward"),
        ('filter(max, Pmax=? [ F "goal" ])', "filter"),
        ('multi(Pmax=? [ F "goal" ], P>=1 [ F "safe" ])', "several objectives"),
        ('Tmin=? [ F "goal" ]', "time"),
        ('P=? [ F "goal" ]', "has choices"),
        ('Pmax=? [ F "gaol" ]', "goal"),
        ("Pmax=? [ F goal ]", "double quotes"),
        ('R{"costs"}max=? [ F "goal" ]', "cost"),
        ('R{2}max=? [ F "goal" ]', "no reward 2"),
        ('Pmax=? [ F<=1.5 "goal" ]', "whole number"),
        ('Pmax=? [ F<=1+1 "goal" ]', "in brackets"),
        ("goal", "cannot be read"),
    ],
)
def test_other_properties_are_refused_by_name(text, named):
    with pytest.raises(eg.ExactGamesError, match=named):
        eg.property_value(Model(0).drn("MDP"), text)


def test_a_decision_process_is_no_chain():
    with pytest.raises(eg.FileError, match="--property"):
        eg.load(Model(0).drn("MDP"))


@pytest.mark.parametrize("write", [lambda model: model.drn("MDP"), Model.explicit])
def test_a_file_that_is_cut_off_is_refused(write):
    path = Path(write(Model(3)))
    lines = (
        path.read_text().replace("@model", f"@nr_choices\n{sum(map(len, Model(3).choices))}\n@model").splitlines(True)
    )
    for count in range(1, len(lines)):
        path.write_text("".join(lines[:count]))
        with pytest.raises(eg.ExactGamesError):
            eg.property_value(path, 'Pmax=? [ F "goal" ]')


def test_rates_in_an_explicit_file():
    Path("q.tra").write_text("2 2\n0 1 3\n1 0 1\n")
    Path("q.lab").write_text('0="init" 1="busy"\n0: 0\n1: 1\n')
    Path("q.srew").write_text("2 1\n0 6\n")
    Path("q.trew").write_text("2 1\n0 1 10\n")
    asked = ['S=? [ "busy" ]', 'R=? [ F "busy" ]', "R=? [ S ]"]
    assert [eg.property_value("q.tra", text, rates=True) for text in asked] == [Fraction(3, 4), 12, 9]
    with pytest.raises(eg.UndefinedError, match="bound on time"):
        eg.property_value("q.tra", 'P=? [ F<=2 "busy" ]', rates=True)
    total = eg.load("q.tra", rates=True, until="busy").total()
    assert total.mean() == 12
    with pytest.raises(eg.UndefinedError, match="only the mean"):
        total.variance()
