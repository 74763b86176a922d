"""Built models, of which only samples are read, against the reading of Storm's whole export line by line."""

import json
import pickle
import random
from fractions import Fraction
from pathlib import Path

import pytest

import exactgames as eg
from exactgames.formats import samples

stormpy = pytest.importorskip("stormpy")


def generated(kind, seed):
    """Many states move alike, and some of those stay put by one of the moves or by all."""
    rng = random.Random(seed)

    def command():
        weights = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
        updates = ["(x'=min(x+1,7))", "(x'=max(x-1,0))", "(y'=min(y+1,3))", "(y'=-2)", "(b'=1-b)", "(x'=3)", "true"]
        total = 2 if kind == "ctmc" else sum(weights)
        moves = " + ".join(f"{weight}/{total} : {rng.choice(updates)}" for weight in weights)
        return f"[go] {rng.choice(['x<7', 'x<5 & y<2', 'b=1 & x<7', 'y>0 & x<6'])} -> {moves};"

    return f"""{kind}
    module m b : [0..1]; x : [0..7]; y : [-2..3] init 0;
    [go] x<7 -> (x'=x+1); [go] x=2 -> (b'=1-b); {" ".join(command() for _ in range(3))} endmodule
    label "far" = x>5;
    rewards "cost" x>2 & x<7 : 1/2; [go] b=1 : 3; endrewards
    """


def exported(path):
    options = stormpy.BuilderOptions()
    options.set_build_all_labels()
    options.set_build_all_reward_models()
    options.set_build_state_valuations()
    program = stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)
    description = stormpy.developer.SymbolicModelDescription(program)
    stormpy.io.export_to_drn(stormpy.developer.build_sparse_model[stormpy.Rational](description, options), "m.drn")
    return "m.drn"


def contents(chain):
    return chain.states, chain.start, chain.endings, chain.rewards, [chain.moves(state) for state in chain.states]


@pytest.mark.filterwarnings("ignore:.*The start names")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["dtmc", "ctmc"])
def test_chains(kind, seed, monkeypatch):
    monkeypatch.setattr(samples, "CHARACTERS_AT_ONCE", 100)
    monkeypatch.setattr(samples, "suits_arrays", lambda _: not seed % 2)
    Path("m.prism").write_text(generated(kind, seed))
    options = {"until": "far", "start": "x=1"} if seed > 1 else {}
    ours, plain = eg.load("m.prism", **options), eg.load(exported("m.prism"), **options)
    assert contents(ours) == contents(plain) == contents(pickle.loads(pickle.dumps(ours)))
    assert ours.labels["far"] == plain.labels["far"] and ours._data.rates == plain._data.rates
    assert ours.total("cost").mean() == plain.total("cost").mean()


@pytest.mark.parametrize("seed", range(2))
def test_decision_processes(seed):
    Path("m.prism").write_text(generated("mdp", seed))
    for text in "Pmax=? [ b=0 U x=5 & y=0 ]", 'Rmin=? [ F "far" ]':
        assert eg.property_value("m.prism", text) == eg.property_value(exported("m.prism"), text)


def test_a_start_that_is_no_state():
    Path("m.prism").write_text(generated("dtmc", 0))
    with pytest.raises(eg.ArgumentError, match="The start, 9, is not a state"):
        eg.load("m.prism", start=eg.Start({9: 1}))


@pytest.mark.parametrize("seed", range(4))
def test_jani_edges_that_are_split_by_their_rewards(seed):
    rng = random.Random(seed)

    def reward(depth):
        if not depth:
            return (amount := rng.randint(-3, 3)), lambda _: amount
        (one, first), (other, second), bound = reward(depth - 1), reward(rng.randrange(depth)), rng.randint(1, 5)
        if rng.random() < 0.4:
            return {"op": "+", "left": one, "right": other}, lambda x: first(x) + second(x)
        tree = {"op": "ite", "if": {"op": "<", "left": "x", "right": bound}, "then": one, "else": other}
        return tree, lambda x: first(x) if x < bound else second(x)

    def edge(value, guard):
        moves = [{"ref": "x", "value": {"op": "+", "left": "x", "right": 1}}, {"ref": "cost", "value": value}]
        below = {"exp": {"op": "<", "left": "x", "right": guard}}
        return {"location": "l", "guard": below, "destinations": [{"location": "l", "assignments": moves}]}

    (one, first), (other, second) = reward(4), reward(2)
    automaton = {"name": "a", "locations": [{"name": "l"}], "initial-locations": ["l"]}
    bounded = {"kind": "bounded", "base": "int", "lower-bound": 0, "upper-bound": 6}
    model = {"jani-version": 1, "name": "m", "type": "dtmc", "system": {"elements": [{"automaton": "a"}]}}
    model["automata"] = [automaton | {"edges": [edge(one, 6), edge(other, 3)]}]
    model["variables"] = [
        {"name": "x", "type": bounded, "initial-value": 0},
        {"name": "cost", "type": "real", "transient": True, "initial-value": 0},
    ]
    Path("m.jani").write_text(json.dumps(model))
    earned = {state.x: amount for (state, _), amount in eg.load("m.jani").rewards["cost"].items()}
    expected = {x: Fraction(first(x) + second(x), 2) if x < 3 else first(x) for x in range(6)}
    assert earned == {x: amount for x, amount in expected.items() if amount}
