"""Changes to the rewards on the edges of a restated JANI model, which leave its chain as it is."""

import json
from collections.abc import Collection, Iterator

from exactgames.formats.storm_prism.drn import SQUARED
from exactgames.formats.storm_prism.jani_restated import Json, assigned, parts

MOST_SPLITS = 3  # in a row, each of which may double an edge


def split_edges(model: Json, transients: Collection[str]) -> None:
    """Turn an edge that earns ``c ? a : b`` into two, one with c in its guard and the other with its negation.

    Storm compiles a guard once, but the condition within a reward anew at each step. Exactly one of the two is enabled
    where the edge was, provided that c reads only the state, as it was before the step.
    """

    def conditions(value: Json) -> Iterator[Json]:
        if isinstance(value, dict) and value["op"] == "+":
            yield from (*conditions(value["left"]), *conditions(value["right"]))
        elif isinstance(value, dict) and value["op"] == "ite":
            words = {part for part in parts(value["if"]) if isinstance(part, str)}
            yield from [value["if"]] if words.isdisjoint(unsuited) else ()

    def given(value: Json, condition: Json, branch: str) -> Json:
        if isinstance(value, dict) and value["op"] == "+":
            return value | {side: given(value[side], condition, branch) for side in ("left", "right")}
        is_decided = isinstance(value, dict) and value["op"] == "ite" and value["if"] == condition
        return given(value[branch], condition, branch) if is_decided else value

    def rewards(edge: Json) -> list[Json]:
        return [a for own in (edge, *edge["destinations"]) for a in own.get("assignments", []) if a["ref"] in reals]

    def cases(edge: Json, splits: int) -> Iterator[Json]:
        found = (condition for reward in rewards(edge) for condition in conditions(reward["value"]))
        if not splits or (condition := next(found, None)) is None:
            yield edge
            return
        for branch, holds in ("then", condition), ("else", {"op": "¬", "exp": condition}):
            case = json.loads(json.dumps(edge))
            case["guard"] = {
                "exp": {"op": "ite", "if": edge.get("guard", {"exp": True})["exp"], "then": holds, "else": False}
            }
            for reward in rewards(case):
                reward["value"] = given(reward["value"], condition, branch)
            yield from cases(case, splits - 1)

    unsuited = {*transients, "aa"}  # an array's index may be out of bounds unless the step is taken
    reals = [v["name"] for v in model.get("variables", []) if v.get("transient") and v["type"] == "real"]
    owners = (own for automaton in model["automata"] for e in automaton["edges"] for own in (e, *e["destinations"]))
    if not any(a.get("index") for own in owners for a in own.get("assignments", [])):  # with those, a step has stages
        for automaton in model["automata"]:
            automaton["edges"] = [case for edge in automaton["edges"] for case in cases(edge, MOST_SPLITS)]


def add_squares(model: Json) -> None:
    """Give each reward on the edges of a restated model its square, as a further reward."""

    def square(value: Json) -> Json:
        return {
            "op": "*",
            "left": {"op": "*", "left": 1.0, "right": value},
            "right": value,
        }  # whole ones would overflow

    edges = [automaton["edges"] for automaton in model["automata"]]
    variables, on_edges = model.get("variables", []), assigned(edges)
    numbers = (v for v in variables if v.get("transient") and v["type"] in ("int", "real"))
    rewards = {v["name"]: v for v in numbers if v["name"] in on_edges}
    for name, v in rewards.items():
        variables.append(v | {"name": SQUARED + name, "type": "real", "initial-value": square(v["initial-value"])})
    for own in [part["assignments"] for part in parts(edges) if isinstance(part, dict) and "assignments" in part]:
        own += [a | {"ref": SQUARED + a["ref"], "value": square(a["value"])} for a in own if str(a["ref"]) in rewards]
