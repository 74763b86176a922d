"""Models in JANI, which Storm builds. We read only what their properties ask."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from gmpy2 import mpq

from exactgames.errors import ArgumentError, FileError, brief, nearest
from exactgames.formats.file_contents import Kind, Listing
from exactgames.formats.model_states import Columns
from exactgames.formats.source import SourceFile
from exactgames.formats.storm_prism import drn
from exactgames.formats.storm_prism.jani_edges import add_squares, split_edges
from exactgames.formats.storm_prism.jani_restated import Json, RestatedJani, assigned, base_type, parts
from exactgames.formats.storm_prism.numbered import model_kind
from exactgames.formats.storm_prism.prism import ask_storm, constant_text, listed, request_for, with_own_constants
from exactgames.formats.storm_prism.prism_syntax import read_expression
from exactgames.formats.storm_prism.storm_terms import PrismTerm, is_truth
from exactgames.numbers.reading import read_text
from exactgames.numbers.types import NumberLike
from exactgames.properties.syntax import OPERATORS, Aim, Property, read_property, refuse

# Among a request's conditions, these stand for the parts of the property that it names.
ALLOWED, GOAL = "(allowed)", "(goal)"
EACH_STEP = "(each step)"  # the name of a reward that is a constant


def _steps(bounds: Json, restated: RestatedJani) -> list[str | None]:
    """Return the first and the last step that a JANI interval includes, with None for an end that it does not give."""
    ends: list[str | None] = []
    for end, inwards in ("lower", 1), ("upper", -1):
        excluded = inwards if bounds.get(f"{end}-exclusive") else 0
        ends.append(str(restated.amount(bounds[end]) + excluded) if end in bounds else None)
    return ends


def _require_plain(condition: Json) -> None:
    for part in parts(condition):
        if isinstance(part, dict) and re.fullmatch(r"[PES]m(in|ax)|[UWRFG∀∃]|filter", str(part.get("op"))):
            refuse("One operator inside another")


def _translated(expression: Json, restated: RestatedJani) -> Property:
    """Return a JANI property as a `Property`. Any reward is called `EACH_STEP` until Storm has named it."""
    if expression.get("op") != "filter" or expression["states"] != {"op": "initial"}:
        refuse("A filter on other states than the initial ones")
    values, among = expression["values"], expression["fun"]
    if not isinstance(values, dict) or not re.fullmatch(r"[PES]m(in|ax)", values["op"]):
        refuse("A threshold, or arithmetic on values,")
    if among not in ("values", "min", "max"):
        refuse(f"The filter {among}")
    aim: Aim = "min" if values["op"].endswith("min") else "max"
    asked = Property(GOAL, aim=aim, among_starts=None if among == "values" else among)
    if values["op"].startswith("S"):
        _require_plain(values["exp"])
        truths = [name for name, item in restated.definitions.items() if base_type(item["type"]) == "bool"]
        if is_truth(restated.term(values["exp"]), truths):
            return replace(asked, is_share=True)
        return replace(asked, goal=None, reward=EACH_STEP)
    if values["op"].startswith("E"):
        instants = values.keys() & {"step-instant", "time-instant", "reward-instants"}
        if instants or "reach" not in values or not values.get("accumulate"):
            refuse("A reward at or up to an instant")
        _require_plain(values["reach"])
        return replace(asked, reward=EACH_STEP)
    path = values["exp"]
    if (op := path.get("op") if isinstance(path, dict) else None) not in ("U", "F"):
        refuse(OPERATORS.get(str(op), "A path that is no F or U"))
    if "reward-bounds" in path:
        refuse("A bound on a reward")
    if "step-bounds" in path and "time-bounds" in path:
        refuse("A bound on both steps and time")
    _require_plain([path.get(part) for part in ("left", "right", "exp")])
    first, last = _steps(path.get("step-bounds") or path.get("time-bounds") or {}, restated)
    return replace(asked, allowed=ALLOWED, first=first, last=last)


def _for_storm(values: Json, asked: Property, restated: RestatedJani) -> Json:
    """Return the property restated for Storm, without its bounds or a constant reward, which we apply ourselves."""
    if asked.is_share:
        question = {"exp": restated.decided(values["exp"])}
    elif asked.reward is None:
        path = values["exp"]
        goal = restated.decided(path.get("right", path.get("exp")))
        question = {"exp": {"op": "U", "left": restated.decided(path.get("left", True)), "right": goal}}
    else:
        is_constant = restated.term(values["exp"]).value is not None
        question = {"exp": asked.goal is None or 1} if is_constant else {"exp": restated.exact(values["exp"])}
        question |= {"reach": restated.decided(values["reach"]), "accumulate": ["steps"]} if asked.goal else {}
    return {"op": "filter", "fun": "values", "states": {"op": "initial"}, "values": {"op": values["op"], **question}}


def _accumulated(values: Json, kind: Kind, restated: RestatedJani, on_edges: set[str]) -> list[str]:
    """Return when a property's reward is earned: on "steps", on "exit" from a state, or in "time"."""
    reward, in_states = restated.term(values["exp"]), "time" if kind == "CTMC" else "exit"
    if "accumulate" not in values:  # a long-run mean of the value in the states, unless it is a reward on the edges
        if reward.names & on_edges and reward.op != "NAME":
            refuse('A long-run mean of an expression that the edges change, without "accumulate",')
        return [in_states, "steps"] if reward.names & on_edges else [in_states]
    if reward.value is None and kind == "CTMC" and "exit" in values["accumulate"]:
        refuse("A reward for leaving a state in continuous time")
    if reward.value is None and kind != "CTMC" and values["accumulate"] == ["time"]:
        refuse('A reward for "time" in a model without time, where "exit" or "steps" should be,')
    return list(values["accumulate"])


def _variables(model: Json, are_transient: bool) -> set[str]:
    """Return the names of the variables that are no part of the state, such as rewards, or else of the others."""
    owners = model, *model["automata"]
    return {v["name"] for own in owners for v in own.get("variables", []) if bool(v.get("transient")) == are_transient}


def _exactly(text: str) -> Fraction:
    number = mpq(read_text(text))
    return Fraction(int(number.numerator), int(number.denominator))


def read(source: SourceFile) -> Listing:
    text = source.text()
    try:
        return _read(source, json.loads(text, parse_float=_exactly))
    except json.JSONDecodeError as error:
        raise FileError(f"It is not JSON: {error}.") from None
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise FileError(f"It is not a JANI model: {type(error).__name__}: {error}.") from None


def _constants(model: Json, given: Mapping[str, NumberLike]) -> dict[str, PrismTerm]:
    """Return the values that the user gives to constants, and refuse any that does not fit its declaration."""
    declared = {constant["name"]: constant for constant in model.get("constants", [])}
    open_ones = [name for name, constant in declared.items() if "value" not in constant]
    texts = {name: constant_text(name, value) for name, value in given.items()}
    for name, text in texts.items():
        if name not in open_ones:
            problem = "gives a value of its own to" if name in declared else "has no constant"
            raise ArgumentError(f"The model {problem} {name}. {nearest(name, open_ones)}")
        kind = base_type(declared[name]["type"])
        if text is None or (kind == "bool") != (text in ("true", "false")) or (kind == "int" and "/" in text):
            raise ArgumentError(f"The constant {name} must be of the type {kind}.")
    return {name: read_expression(str(text)) for name, text in texts.items()}


def _read(source: SourceFile, model: Json) -> Listing:
    kind = model_kind(model["type"])
    named = {item["name"]: item["expression"] for item in model.get("properties", [])}
    name = (source.property or "").strip().strip('"')
    if source.property is not None and name not in named and not re.search(r"[\[(]", name):
        raise ArgumentError(f"The model has no property {brief(name)}. {nearest(name, named)}")
    asked = None if source.property is None or name in named else read_property(source.property)
    asked, given = with_own_constants(asked, source, [constant["name"] for constant in model.get("constants", [])])
    restated = RestatedJani(model, _constants(model, given))
    request, question = request_for(source, "jani", {}, None), None
    on_edges = assigned([automaton["edges"] for automaton in model["automata"]]) & _variables(model, True)
    values, accumulated = named[name]["values"] if name in named else {}, ["steps", "time", "exit"]
    if name in named:
        asked, request.property_name = _translated(named[name], restated), name
        request.may_stop = source.start is None and asked.settled is not None
        question = {"name": name, "expression": _for_storm(values, asked, restated)}
        accumulated = _accumulated(values, kind, restated, on_edges) if asked.reward else accumulated
    elif asked:
        request.reals = _names_in(asked)
    document = restated.model(question)
    split_edges(document, _variables(model, True))
    if asked is None:
        add_squares(document)
    request.constants = {constant: str(number) for number, constant in restated.numbers.items()}
    answer, exported = ask_storm(json.dumps(document, ensure_ascii=False), request)
    source.values.names.update(source.constants)

    in_states = ("time" if kind == "CTMC" else "exit") in accumulated
    restated.check(answer.values)
    left_out = _variables(model, True) - _variables(model, False) | {drn.SQUARED + reward for reward in on_edges}
    columns = {name: column for name, column in answer.values.items() if name not in left_out}
    named_by = replace(answer, values=columns if all(re.fullmatch(r"\w+", name) for name in columns) else {})
    listing, states = listed(source, named_by, exported, {}, in_states, on_moves="steps" in accumulated)
    # Storm's export drops the spaces in a name. A reward that it has averaged to 0 leaves no other trace.
    listing.averaged |= dict.fromkeys(sorted({r.replace(" ", "") for r in on_edges} & listing.rewards.keys()), 1)
    if asked and answer.reward:
        asked = replace(asked, reward=answer.reward)
    elif asked and asked.reward == EACH_STEP:
        _pay_constant(listing, mpq(restated.amount(values["exp"])), accumulated)
    elif asked and name not in named:
        _resolve(listing, asked, restated, answer.values)
    listing.asked = asked
    listing.lacks_deadlock_rewards = bool(listing.labels.get("deadlock"))
    listing.rename(states)
    return listing


def _names_in(asked: Property) -> set[str]:
    return {name for text in (*asked.conditions, *asked.bounds) for name in read_expression(text).names}


def _resolve(listing: Listing, asked: Property, restated: RestatedJani, values: Columns) -> None:
    """List the values of the constants and variables that a property in the PRISM language names."""
    listing.labels.setdefault("deadlock", [])
    for name in _names_in(asked):
        definition = restated.definitions.get(name.strip('"'), {})
        if name.startswith('"'):
            if definition.get("transient") and definition["type"] == "bool":
                listing.labels.setdefault(definition["name"], [])
        elif (value := restated.meaning(name).value) is not None:
            listing.constants[name] = value
        elif name in values:
            listing.variables[name] = values[name]


def _pay_constant(listing: Listing, amount: mpq, accumulated: list[str]) -> None:
    """Add a constant reward for each step, exit or unit of time. In discrete time, a step is one such unit."""
    times = len({"steps", "exit"}.intersection(accumulated))
    for i in listing.listed:
        if listing.kind == "CTMC":
            listing.reward_in(EACH_STEP, i, amount if "time" in accumulated else 0)
            listing.reward_leaving(EACH_STEP, i, amount * times)
        else:
            listing.reward_in(EACH_STEP, i, amount * max(times, 1))
