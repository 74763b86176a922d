"""Models in the PRISM language, which Storm builds in exact arithmetic."""

import os
import pickle
import re
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from gmpy2 import mpq

from exactgames.errors import ArgumentError, ExactGamesError, FileError, MissingExtraError
from exactgames.formats.file_contents import Listing
from exactgames.formats.model_states import Columns, ModelStates
from exactgames.formats.source import SourceFile, notice
from exactgames.formats.storm_prism import drn
from exactgames.formats.storm_prism.numbered import model_kind, refuse_type
from exactgames.formats.storm_prism.storm_program import missing
from exactgames.numbers.reading import read_number, read_text
from exactgames.numbers.types import NumberLike
from exactgames.properties.syntax import Property, read_property
from exactgames.runtime.effects import for_real
from exactgames.runtime.limits import exceeded, limit

IN_PROPERTY = "property"  # opens the role of a condition that is one

_WORD = re.compile(r'"[^"]*"|(?<![\w.])[A-Za-z_]\w*')
_COMMENT = re.compile(r"//.*")
TYPE = re.compile(r"\b(dtmc|probabilistic|mdp|nondeterministic|ctmc|stochastic|ctmdp|ma|pomdp|pta|smg)\b")
_SCIENTIFIC = re.compile(r"\b[0-9]+\.?[eE][-+]?[0-9]+")
_OLD_TYPES = {"probabilistic": "dtmc", "nondeterministic": "mdp", "stochastic": "ctmc"}
_TUPLE = re.compile(r"\((?:[-0-9, ]|true|false)+\)", re.IGNORECASE)  # a state, not a condition


@dataclass
class StormRequest:
    """The instructions that go with a model to the process that runs Storm."""

    language: Literal["prism", "jani"]
    constants: dict[str, str | None]
    conditions: dict[str, str]  # the texts given as start and until, and those in a property, by their roles
    may_stop: bool  # where "until" holds
    bounds: list[str]
    limits: dict[str, int]
    property_name: str | None = None  # in a JANI file
    reals: Collection[str] = ()  # the only real variables whose values are wanted


@dataclass
class StormAnswer:
    """The reply of the process that runs Storm. The moves come separately, as a DRN file."""

    symbols: list[str]
    values: Columns
    labels: dict[str, list[int]]
    chosen: dict[str, list[int]]  # the states that each condition means
    amounts: dict[str, Fraction] = field(default_factory=dict)  # what each bound means
    reward_order: list[str] = field(default_factory=list)
    deadlock_rewards: list[tuple[str, int, Fraction | None]] = field(default_factory=list)  # which Storm leaves out
    averaged: list[str] = field(default_factory=list)  # over the actions of one state
    reward: str | None = None  # that a JANI property asks for


def with_own_constants(
    asked: Property | None, source: SourceFile, declared: Collection[str]
) -> tuple[Property | None, dict[str, NumberLike]]:
    """Return the property with the constants put in that the model has not `declared`, and the other constants."""
    if asked is None:
        return None, dict(source.constants)
    words = {word for text in (*asked.conditions, *asked.bounds) for word in _WORD.findall(text)}
    own = {name: constant_text(name, source.constants[name]) for name in words & source.constants.keys() - {*declared}}

    def filled(text: str | None) -> str | None:
        return text and _WORD.sub(lambda word: f"({own[word[0]]})" if own.get(word[0]) else word[0], text)

    asked = replace(asked, goal=filled(asked.goal), allowed=filled(asked.allowed) or "true")
    asked = replace(asked, first=filled(asked.first), last=filled(asked.last))
    return asked, {name: value for name, value in source.constants.items() if name not in own}


def request_for(
    source: SourceFile, language: Literal["prism", "jani"], constants: dict[str, str | None], asked: Property | None
) -> StormRequest:
    """Return the request that has Storm build the model, and work out the conditions and bounds that are needed."""
    if find_spec("stormpy") is None:
        name = "the PRISM language" if language == "prism" else "JANI"
        raise MissingExtraError(f"Reading {name} needs stormpy. Install it with: pip install stormpy")
    choices = {"start": source.start, "until": source.until} if language == "prism" else {}
    conditions = {role: c for role, c in choices.items() if isinstance(c, str) and not _TUPLE.fullmatch(c.strip())}
    if asked:
        conditions |= {f"{IN_PROPERTY} {place}": text for place, text in enumerate(asked.conditions)}
        conditions |= {"until": asked.settled} if asked.settled else {}
    bounds = asked.bounds if asked else []
    for number in _SCIENTIFIC.findall(" ".join([*conditions.values(), *bounds])):
        read_text(number)
    may_stop = source.start is None and language == "prism"
    limits = {name: limit(name) for name in ("states", "state_megabytes", "digits")}
    return StormRequest(language, constants, conditions, may_stop, bounds, limits)


def read(source: SourceFile) -> Listing:
    text = source.text()
    code = _COMMENT.sub("", text)
    if declared := TYPE.search(code):
        kind = model_kind(_OLD_TYPES.get(declared[1], declared[1]))
    else:
        kind, text = "MDP", f"mdp {text}"
    if kind == "MDP" and source.property is None:
        return Listing(kind=kind)  # which is refused, with no need to build it
    if re.search(r"(->|\+)\s*\[", code):
        refuse_type("IDTMC")
    if re.search(r"\bendsystem\b", code):
        raise FileError("Storm cannot build a system block. Remove it, and let the modules share actions by name.")
    for number in _SCIENTIFIC.findall(code):
        read_text(number)  # Storm would work out 1e999999999, and our limits refuse it
    asked = None if source.property is None else read_property(source.property)
    asked, given = with_own_constants(asked, source, _WORD.findall(code))
    constants = {name: constant_text(name, value) for name, value in given.items()}
    answer, exported = ask_storm(text, request_for(source, "prism", constants, asked))
    if answer.symbols and kind == "MDP":
        raise missing(answer.symbols)
    source.values.names.update(source.constants)
    if symbols := [name for name in answer.symbols if name not in source.constants]:
        notice(source.path, f"These constants have no value, so the answers are formulas in them: {', '.join(symbols)}")
    in_deadlocks = defaultdict[int, tuple[tuple[str, Fraction | None], ...]](tuple)
    for name, state, amount in answer.deadlock_rewards if asked else ():
        in_deadlocks[state] += ((name, amount),)
    listing, states = listed(source, answer, exported, in_deadlocks)
    listing.asked, listing.amounts, listing.averaged = asked, answer.amounts, dict.fromkeys(answer.averaged, 1)
    for state in listing.listed:
        for name, amount in in_deadlocks[state]:
            listing.reward_in(name, state, mpq(amount or 0))
            listing.lacks_deadlock_rewards |= amount is None
    listing.rename(states)
    listing.adopt_own_reward()
    return listing


def listed(
    source: SourceFile,
    answer: StormAnswer,
    exported: str,
    marks: Mapping[int, Hashable],
    in_states: bool = True,
    on_moves: bool = True,
) -> tuple[Listing, ModelStates]:
    """Return the listing of a built model, whose states are still numbers, and the states to `rename` them to.

    The `marks` are those of `Samples`, and the flags are those of `drn.parse`.
    """
    from exactgames.formats.samples import Samples  # which Storm's process need not load

    listing = drn.parse(source, samples := Samples(exported, answer.values, marks), in_states, on_moves)
    listing.labels = {name: list(states) for name, states in answer.labels.items()}
    listing.chosen = {condition: list(states) for condition, states in answer.chosen.items()}
    listing.rewards = {name: {} for name in answer.reward_order} | listing.rewards
    return listing, samples.states


def constant_text(name: str, value: object) -> str | None:
    """Return a constant's value as Storm reads it, or None for a formula, which is put in after the model is built."""
    if isinstance(value, bool | str) and str(value).lower() in ("true", "false"):
        return str(value).lower()
    try:
        number = read_number(value)
    except ArgumentError as error:
        raise ArgumentError(f"{name}: {error}") from None
    return str(number) if isinstance(number, mpq) else None


def ask_storm(model: str, request: StormRequest) -> tuple[StormAnswer, str]:
    """Have Storm build the model in a process of its own. Return its answer, and the model as DRN."""
    with for_real(), TemporaryDirectory() as name:
        folder = Path(name)
        (folder / f"model.{request.language}").write_text(model, encoding="utf-8")
        (folder / "request.pickle").write_bytes(pickle.dumps(request))
        command = [sys.executable, "-P", str(Path(__file__).with_name("storm_process.py")), name]
        # The script must find this very package, however it came to be imported.
        root = str(Path(__file__).parents[3])
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([root, os.environ.get("PYTHONPATH") or root])}
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment
        ) as run:
            try:
                import_module("exactgames.formats.samples")  # and so numpy, while we wait
                _, errors = run.communicate()
            finally:
                run.kill()
        if run.returncode:
            raise _crash(run.returncode, errors.decode(errors="replace").strip())
        answer = pickle.loads((folder / "answer.pickle").read_bytes())
        if isinstance(answer, ExactGamesError):
            raise answer
        return answer, (folder / "model.drn").read_text(encoding="utf-8")


def _crash(status: int, message: str) -> ExactGamesError:
    if status == -signal.SIGFPE:
        return FileError("Storm stopped on an arithmetic error. Does the model divide by zero in some state?")
    if re.search("alloc|memory", message, re.IGNORECASE):
        return out_of_memory()
    last_line = message.split("\n")[-1]
    return FileError(f"Storm stopped with status {status}. {last_line}".strip())


def out_of_memory() -> ExactGamesError:
    return exceeded("state_megabytes", "Storm needs more memory to build the model")
