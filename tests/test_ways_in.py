"""Each cell of the table in docs/ways-in.md: a call gives the right answer, and a "no" is refused in one sentence.

The game is a walk from 1 that goes up with the chance 1/3. It ends at 0 and, where it has a bound, at 3.
"""

import random
import re
from fractions import Fraction as F
from pathlib import Path

import pytest
import sympy

import exactgames as eg

P = sympy.Symbol("p")
MEAN_IN_P = (1 + P) / (1 - P + P**2)
PAGE = (Path(__file__).parents[1] / "docs" / "ways-in.md").read_text(encoding="utf-8")
HEADER, _, *ROWS = ([cell.strip() for cell in line.split("|")[1:-1]] for line in PAGE.splitlines() if line[:1] == "|")
CELLS = {
    (re.search(r"(\w+)`?\]", row[0])[1], column): cell for row in ROWS for column, cell in zip(HEADER[1:], row[1:])
}


def simulation(n=3, p=F(1, 3)):
    k, turns = 1, 0
    while k not in (0, n):
        k += 1 if random.random() < p else -1
        turns += 1
    return turns


def by_turn(kind, n=3, p=F(1, 3)):
    return kind.from_play(1, lambda k, rng: k + 1 if rng.random() < p else k - 1, until=lambda k: k in (0, n))


def by_rules(kind, n=3, p=F(1, 3)):
    return kind.from_rules(1, lambda k: {k + 1: p, k - 1: 1 - p}, until=lambda k: k in (0, n))


def by_rates(kind, n=3, p=F(1, 3)):
    return kind.from_rates(1, lambda k: {k + 1: 2 * p, k - 1: 2 - 2 * p}, until=lambda k: k in (0, n))


def family(within="0 <= k <= n"):
    moves = {"k+1": "p", "k-1": "1-p"}
    return eg.Family(
        state="k",
        parameters="n",
        real="p",
        assume="n >= 2",
        within=within,
        until="k == 0 or k == n",
        start=1,
        moves=moves,
    )


def endless_family():
    return eg.Family(state="k", within="k >= 0", until="k == 0", start=1, moves={"k+1": "1/3", "k-1": "2/3"}).chain()


def in_a_file(p="1/3"):
    Path("walk.csv").write_text(f"from,to,probability\n1,2,{p}\n1,0,1-{p}\n2,3,{p}\n2,1,1-{p}\n")
    return eg.load("walk.csv", start=1, until=[0, 3])


def model(kind, variable, commands):
    pytest.importorskip("stormpy")
    Path("walk.prism").write_text(f"{kind}\nmodule walk\nk : {variable} init 1;\n{commands}\nendmodule\n")
    return "walk.prism"


def endless_model():
    with eg.limits(states=5000):
        return eg.load(model("dtmc", "int", "[] k > 0 -> 1/3 : (k'=k+1) + 2/3 : (k'=k-1);"))


def best_of_a_model():
    commands = "[] k = 1 -> 1/3 : (k'=2) + 2/3 : (k'=0);\n[] k = 1 -> 1/2 : (k'=2) + 1/2 : (k'=0);"
    return eg.property_value(model("mdp", "[0..2]", commands), "Pmax=? [ F k=2 ]")


def best(**rules):
    """The player picks the chance of going up, which is best at 1/2."""
    return eg.best_play(1, lambda _: [F(1, 3), F(1, 2)], **rules, until=lambda k: k in (0, 3), payoff=lambda k: k).value


def doubling(kind, form):
    """A game that is no walk, and ends at its first turn with the chance 2/3."""
    if form == "from_play":
        return kind.from_play(1, lambda k, rng: 2 * k if rng.randrange(3) == 0 else -k, until=lambda k: k < 0)
    return getattr(kind, form)(1, lambda k: {2 * k: F(1, 3), -k: F(2, 3)}, until=lambda k: k < 0)


def proved(game, **options):
    proof = eg.prove(game, **options)
    if not proof:
        raise eg.UndefinedError(str(proof.obligations[-1]))
    return proof.formula


def fair(way):
    return lambda n: way(eg.Chain, n, F(1, 2))


# Each cell has its call, and the value that it must give. A cell with no value is refused.
CALLS = {
    ("simulation", "Finite"): (lambda: eg.exact(simulation).mean(), F(12, 7)),
    ("simulation", "No bound"): (lambda: F(2, 3) in eg.exact(simulation, -1).pmf(1), True),
    ("simulation", "Exact walk"): (lambda: eg.exact(simulation, -1).mean(), 3),
    ("simulation", "Symbols"): (lambda: eg.exact(simulation, p=P).mean(), MEAN_IN_P),
    ("simulation", "Best play"): (lambda: eg.best_play(simulation), None),
    ("simulation", "Proof"): (lambda: proved(lambda n: simulation(n, F(1, 2)), assume="n >= 2"), "n - 1"),
    ("turn", "Best play"): (lambda: best(turn=lambda k, p, rng: k + 1 if rng.random() < p else k - 1), 1),
    ("rules", "Best play"): (lambda: best(step=lambda k, p: {k + 1: p, k - 1: 1 - p}), 1),
    ("rates", "Best play"): (lambda: eg.best_play(by_rates(eg.Chain), lambda _: []), None),
    ("Family", "Finite"): (lambda: family().chain(n=3, p="1/3").length().mean(), F(12, 7)),
    ("Family", "No bound"): (endless_family, None),
    ("Family", "Exact walk"): (endless_family, None),
    ("Family", "Symbols"): (lambda: family().chain(n=3, p=P).length().mean(), MEAN_IN_P),
    ("Family", "Best play"): (lambda: eg.best_play(family()), None),
    ("file", "Finite"): (lambda: in_a_file().length().mean(), F(12, 7)),
    ("file", "No bound"): (endless_model, None),
    ("file", "Exact walk"): (endless_model, None),
    ("file", "Symbols"): (lambda: in_a_file("p").length().mean(), MEAN_IN_P),
    ("file", "Best play"): (best_of_a_model, F(1, 2)),
    ("file", "Proof"): (lambda: proved(in_a_file()), None),
}
CALLS["Family", "Proof"] = (lambda: proved(eg.prove(fair(by_rules), assume="n >= 2").family, of="mean"), "n - 1")
for name, way, form in (
    ("turn", by_turn, "from_play"),
    ("rules", by_rules, "from_rules"),
    ("rates", by_rates, "from_rates"),
):
    CALLS[name, "Finite"] = (lambda way=way: way(eg.Chain).length().mean(), F(12, 7))
    CALLS[name, "No bound"] = (lambda form=form: F(2, 3) in doubling(eg.InfiniteChain, form).outcomes()[-1], True)
    CALLS[name, "Exact walk"] = (lambda way=way: way(eg.InfiniteChain, -1).length().mean(), 3)
    CALLS[name, "Symbols"] = (lambda way=way: way(eg.Chain, p=P).length().mean(), MEAN_IN_P)
    CALLS[name, "Proof"] = (
        lambda way=way: proved(fair(way), assume="n >= 2"),
        "(n - 1)/2" if name == "rates" else "n - 1",
    )


def test_each_cell_of_the_page_has_a_call():
    assert CELLS.keys() == CALLS.keys() and len(CELLS) == 36


@pytest.mark.parametrize("cell", CELLS, ids=" x ".join)
def test_cell(cell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call, expected = CALLS[cell]
    assert (CELLS[cell] == "no") == (expected is None)
    if expected is None:
        with pytest.raises(eg.ExactGamesError) as refusal:
            call()
        assert not re.search(r"[.?]\s+[A-Z]|\n", str(refusal.value).partition(" Raise it with --limit")[0])
    elif expected is MEAN_IN_P:
        assert sympy.cancel(call() - expected) == 0
    else:
        assert call() == expected


def test_what_lies_between_the_cells_is_refused_by_name():
    with pytest.raises(eg.LimitError, match="only for a game with finitely many states"):
        eg.best_play(1, lambda _: [1], step=lambda k, up: {k + up: 1}, until=lambda k: k == 0, max_states=50)
    with pytest.raises(eg.UndefinedError, match="Best play depends on the values of the symbols"):
        best(step=lambda k, p: {k + 1: P, k - 1: 1 - P})
    with pytest.raises(eg.UndefinedError, match="no proofs about an InfiniteChain"):
        proved(lambda n: by_rules(eg.InfiniteChain, -n), assume="n >= 1")
    with pytest.raises(eg.UndefinedError, match="no proofs about best play"):
        proved(lambda n: eg.games.red_and_black(1, n), assume="n >= 2")
    with pytest.raises(eg.UndefinedError, match="classes needs a finite chain"):
        by_rules(eg.InfiniteChain, -1).classes()


@pytest.mark.parametrize(
    "moves", [{"k-1": 1}, [("k+1", 1, "k < 13000"), ("0", 1, "k >= 13000")]], ids=["falling", "rising"]
)
def test_a_large_finite_family_needs_no_bound_in_its_range(moves):
    family = eg.Family(state="k", within="k >= 0", until="k == 0", moves=moves)
    assert len(family.chain(k=6500).states) in (6501, 6502)
