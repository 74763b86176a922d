"""A script that has Storm build a model: ``python storm_process.py FOLDER``.

Storm logs to standard output, and a division by zero or a lack of memory kills it, so it gets a process of its own.
The folder holds model.prism or model.jani, and request.pickle. It receives answer.pickle and, if all is well,
model.drn.
"""

import math
import pickle
import re
import resource
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import filterfalse
from pathlib import Path

import stormpy
from stormpy import developer
from stormpy.developer.storage import Expression, ExpressionParser, PrismProgram, SparseModel, Variable

from exactgames.errors import ArgumentError, ExactGamesError, FileError, brief, nearest
from exactgames.formats.model_states import Columns
from exactgames.formats.source import MEGABYTE
from exactgames.formats.storm_prism import storm_jani
from exactgames.formats.storm_prism.prism import IN_PROPERTY, TYPE, StormAnswer, StormRequest, out_of_memory
from exactgames.formats.storm_prism.prism_syntax import regrouped
from exactgames.formats.storm_prism.storm_building import (
    MOST_STATES,
    STORM_ERRORS,
    built_model,
    column,
    export,
    too_many,
)
from exactgames.formats.storm_prism.storm_program import Restated, States, missing, shown
from exactgames.formats.storm_prism.storm_terms import PrismTerm, from_storm, literal, named, rereadable
from exactgames.runtime.limits import limits

BUILT_IN = ("init", "deadlock")
STORM_ITSELF = 500  # megabytes, on top of the limit state_megabytes
LONGEST_REASON = 1000  # characters of Storm's own error
RECURSION_LIMIT = 20_000  # a long sum is a deep tree
MERSENNE_PRIME = 2**61 - 1

_NUMBER = re.compile(r'"[^"\n]*"|[A-Za-z_]\w*|\.\.|((?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)')
_EQUATIONS = re.compile(r"\(?(\s*\w+\s*=\s*-?\w+\s*,)+\s*\w+\s*=\s*-?\w+\s*\)?")  # a state, as we show it


def parsed(path: Path, text: str) -> PrismProgram:
    """Return the program in `text`, which is saved at `path` because Storm parses only files."""
    path.write_text(text, encoding="utf-8")
    return stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)


class Model:
    """The program as Storm parses it, and what its names mean."""

    def __init__(self, path: Path, given: dict[str, str | None]) -> None:
        code = regrouped(re.sub(r"//.*", "", path.read_text(encoding="utf-8")))
        self.known: dict[str, PrismTerm] = {}
        try:
            program = parsed(path, self._with_named_numbers(code))
        except STORM_ERRORS:
            parsed(path, code)  # for a message with the user's own numbers
            raise
        self.program = program.substitute_formulas().substitute_non_standard_predicates()
        self.constants = {c.name: c for c in self.program.constants if c.name not in self.known}
        self.formulas = dict(re.findall(r"^formula (\w+) = (.*);$", rereadable(str(self.program)), re.MULTILINE))
        self.symbols = self._define(given)
        manager = self.program.expression_manager
        self.labels = {label.name: from_storm(label.expression, self.meaning) for label in self.program.labels}
        self.labels |= {name: named(f'"{name}"') for name in BUILT_IN if name not in self.labels}
        for name, term in self.labels.items():
            self.known[manager.declare_boolean_variable(f"_label_{name}").name] = term
        self.parser = ExpressionParser(manager)
        self.parser.set_identifier_mapping({v.name: v.get_expression() for v in manager.get_variables()})

    def _with_named_numbers(self, code: str) -> str:
        """Replace each number by an open constant, since Storm multiplies out numbers in formulas and they overflow."""
        names: dict[str, str] = {}
        code = _NUMBER.sub(lambda m: names.setdefault(m[1], f"_number_{len(names)}") if m[1] else m[0], code)
        self.known |= {name: literal(Fraction(text), text) for text, name in names.items()}
        declared = "".join(f" const {'int' if text.isdecimal() else 'double'} {name};" for text, name in names.items())
        return TYPE.sub(lambda match: match[0] + declared, code, count=1)

    def _define(self, given: dict[str, str | None]) -> list[str]:
        """Check and record the constants that are given. Return the symbols: real constants that have no number."""
        undefined = [name for name, constant in self.constants.items() if not constant.defined]
        for name, text in given.items():
            if name not in self.constants:
                raise ArgumentError(f"The model has no constant {name}. {nearest(name, undefined)}")
            if name not in undefined:
                raise ArgumentError(f"The model gives {name} a value of its own. Remove that to set it from outside.")
            kind, is_truth = self.constants[name].type, text in ("true", "false")
            if kind.is_boolean != is_truth or (kind.is_integer and (text is None or "/" in text)):
                number = "a whole number" if kind.is_integer else "a number"
                wanted = "true or false" if kind.is_boolean else number
                raise ArgumentError(f"The constant {name} must be {wanted}.")
            if text is not None:
                self.known[name] = literal(text == "true" if is_truth else Fraction(text), name)
        symbols = [name for name in undefined if name not in self.known]
        if not all(self.constants[name].type.is_rational for name in symbols):
            raise missing(symbols)
        return symbols

    def meaning(self, name: str) -> PrismTerm:
        """Return the term that a name stands for, with constants and formulas put in."""
        if name in self.known:
            return self.known[name]
        term = named(name)
        if name in self.formulas:
            term = self.parse(self.formulas[name])
        elif name in self.constants and self.constants[name].defined:
            term = from_storm(self.constants[name].definition, self.meaning)
            if self.constants[name].type.is_integer and (term.value is None or term.value.denominator != 1):
                raise FileError(f"The int constant {name} = {shown(term)} is no whole number. Use floor or ceil.")
            if term.value is not None:
                term = literal(term.value, name)
        self.known[name] = term
        return term

    def parse(self, text: str) -> PrismTerm:
        return from_storm(self.parser.parse_from_string(text), self.meaning)

    def condition(self, text: str, role: str) -> PrismTerm:
        """Parse a condition. Outside a property it may also be labels, or equations, with commas between them."""
        parts = [part.strip().strip('"') for part in text.split(",")]
        if role.startswith(IN_PROPERTY):
            code, role = text, "The property"
        elif all(part in self.labels for part in parts):
            code = " | ".join(f'"{part}"' for part in parts)
        else:
            code = text.replace(",", " & ") if _EQUATIONS.fullmatch(text) else text
        with suppress(*STORM_ERRORS):
            expression = self.parser.parse_from_string(re.sub(r'"(\w+)"', r"_label_\1", regrouped(code)))
            if expression.has_boolean_type():
                return from_storm(expression, self.meaning)
        names = ", ".join(variable.name for variable in variables(self.program))
        raise ArgumentError(
            f"{role}: {brief(text)} is not a label, nor a condition on the variables {names}. "
            f"{nearest(text, list(self.labels))}"
        )

    def amount(self, text: str) -> Fraction:
        with suppress(*STORM_ERRORS):
            if (value := self.parse(regrouped(text)).value) is not None:
                return Fraction(value)
        raise ArgumentError(f"The bound {text} must be made of numbers and of constants with values.")


def variables(program: PrismProgram) -> list[Variable]:
    groups = [program.global_integer_variables, program.global_boolean_variables]
    for module in program.modules:
        groups += [module.integer_variables, module.boolean_variables]
    return [variable.expression_variable for group in groups for variable in group]


def has_more_starts(program: PrismProgram, ranges: dict[str, tuple[int, int]], most: int) -> bool:
    """Return whether more than `most` states satisfy the init block, which Storm would list before it checks its limit.

    We count by bisection. An SMT solver tells whether the block holds nowhere in a box of values, or everywhere in it.
    Only a box where it does neither is halved.
    """
    manager, start = program.expression_manager, program.initial_states_expression
    whole = {v: ranges.get(v.name, (0, 1)) for v in variables(program)}
    if math.prod(high - low + 1 for low, high in whole.values()) <= most:
        return False
    solver, mentioned = developer.Z3SmtSolver(manager), start.get_variables()

    def may_be(truth: bool, box: dict[Variable, tuple[int, int]]) -> bool:
        solver.push()
        solver.add(Expression.Iff(start, manager.boolean(truth)))
        for variable in mentioned:
            (low, high), value = box[variable], variable.get_expression()
            if not variable.has_boolean_type():
                solver.add(Expression.Geq(value, manager.integer(low)))
                solver.add(Expression.Leq(value, manager.integer(high)))
            elif low == high:
                solver.add(Expression.Iff(value, manager.boolean(bool(low))))
        result = solver.check()
        solver.pop(1)
        return result != developer.SmtCheckResult.UNSAT

    count, boxes = 0, [whole]
    while boxes and count <= most:
        if not may_be(True, box := boxes.pop()):
            continue
        widths = {variable: high - low for variable, (low, high) in box.items() if low < high and variable in mentioned}
        if widths and may_be(False, box):
            widest = max(widths, key=widths.__getitem__)
            low, high = box[widest]
            middle = (low + high) // 2
            boxes += [box | {widest: (middle + 1, high)}, box | {widest: (low, middle)}]
        else:
            count += math.prod(high - low + 1 for low, high in box.values())
    return count > most


def build(program: PrismProgram, ranges: dict[str, tuple[int, int]], most: int) -> SparseModel:
    """Return the model that Storm builds in exact arithmetic, unless it has more than `most` states."""
    if program.has_initial_states_expression and has_more_starts(program, ranges, most):
        raise too_many(most)
    questions = [stormpy.parse_property('P=? [F "stop"]', program)] if program.has_label("stop") else []
    return built_model(developer.SymbolicModelDescription(program), questions, most)


def states_of(built: SparseModel, values: Columns, symbols: list[str]) -> States:
    """Return the values, in each built state, of the variables, built-in labels and symbols that a term may name."""
    count, labelled = built.nr_states, cache(lambda label: set(built.labeling.get_states(label)))
    states = States(count, list(values), dict(values), labelled)
    columns = states.columns
    for label in BUILT_IN:
        columns[f'"{label}"'] = list(map(labelled(label).__contains__, range(count)))
    if not built.is_discrete_time_model:  # Storm sees no deadlock where a rate in symbols, such as x*mu, is 0
        is_idle = [str(rate) == "0" for rate in built.exit_rates]
        columns['"deadlock"'] = list(map(max, columns['"deadlock"'], is_idle))
    for place, name in enumerate(symbols):  # a sum that is 1 at so odd a point is 1 everywhere
        columns[name] = [Fraction(pow(3, 100 + 100 * place, MERSENNE_PRIME), MERSENNE_PRIME)] * count
    return states


def by_commands(built: SparseModel, states: list[int]) -> Iterator[tuple[list[int], list[int]]]:
    """Yield each set of commands, by Storm's numbers, with those of the states in which just these were taken."""
    firsts = built.nondeterministic_choice_indices if built.is_nondeterministic_model else range(built.nr_states + 1)
    sets = map(built.choice_origins.get_command_set, range(built.nr_choices))
    texts = list(map(sys.intern, map(str, sets)))  # to iterate over one of Storm's sets takes six times as long
    alike = defaultdict[str, list[int]](list)
    for state in states:
        alike["".join(texts[firsts[state] : firsts[state + 1]])].append(state)
    for text, where in alike.items():
        yield sorted(set(map(int, re.findall("[0-9]+", text)))), where


def answer(folder: Path, request: StormRequest) -> StormAnswer:
    """Restate the model, build it, check what was built, and export it."""
    path = folder / "model.prism"
    model = Model(path, request.constants)
    conditions = {role: model.condition(text, role) for role, text in request.conditions.items()}
    amounts = {bound: model.amount(bound) for bound in request.bounds}
    # To stop at the endings is safe only from the model's own start.
    stop = conditions.get("until") if request.may_stop else None
    if stop and any(f'"{label}"' in stop.names for label in BUILT_IN):
        stop = None
    restated = Restated(model.program, model.meaning, model.parse, model.symbols)
    program = parsed(path, restated.text(stop))
    for term in *model.labels.values(), *conditions.values():
        restated.without_symbols(term)
    built = build(program, restated.ranges, min(request.limits["states"], MOST_STATES))
    values = {variable.name: column(built, variable) for variable in variables(program)}
    states = states_of(built, values, model.symbols)
    # Where Storm stopped in error, the state counts as explored, so that the error is found.
    stopped = states.labelled("stop").intersection(states.satisfying(stop)) if stop else set()
    explored = list(filterfalse(stopped.__contains__, range(states.count)))
    commands = [command for module in program.modules for command in module.commands]
    numbers = {command.global_index: i for i, command in enumerate(commands)}
    fired = defaultdict[int, list[int]](list)
    actions, rivals = [command.action_name for command in commands], set[str]()  # those that share a state with others
    for taken, where in by_commands(built, explored):
        for i in taken:
            fired[numbers[i]] += where
        if len(names := {actions[numbers[i]] for i in taken}) > 1:
            rivals |= names
    restated.check(states, explored, {number: sorted(where) for number, where in fired.items()})
    export(built, folder / "model.drn")
    return StormAnswer(
        symbols=model.symbols,
        values=values,
        labels={name: states.satisfying(term) for name, term in model.labels.items()},
        chosen={request.conditions[role]: states.satisfying(term) for role, term in conditions.items()},
        amounts=amounts,
        averaged=[name for name, earning in restated.action_rewards.items() if earning & rivals],
        reward_order=list(restated.state_rewards),
        deadlock_rewards=list(restated.earned_in(states, sorted(states.labelled("deadlock") - stopped))),
    )


def main(folder: Path) -> None:
    """Answer the request in the folder, within its limits."""
    request: StormRequest = pickle.loads((folder / "request.pickle").read_bytes())
    developer.set_log_level(developer.LogLevel.OFF)
    sys.setrecursionlimit(RECURSION_LIMIT)
    sys.set_int_max_str_digits(0)
    signal.signal(signal.SIGFPE, signal.SIG_DFL)  # our caller knows a division by zero by it
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    memory = (STORM_ITSELF + request.limits["state_megabytes"]) * MEGABYTE
    with suppress(ValueError, OverflowError):  # a tighter cap is already in force, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    result: StormAnswer | ExactGamesError
    with limits(**request.limits):
        try:
            result = (answer if request.language == "prism" else storm_jani.answer)(folder, request)
        except ExactGamesError as error:
            result = error
        except MemoryError:
            result = out_of_memory()
        except STORM_ERRORS as error:
            message = re.sub(r"^[A-Za-z]+Exception: ", "", str(error))
            message = message.replace(str(folder / f"model.{request.language}"), "the model")
            message = message.replace("does not have a single initial state", "has no state that fits its init block")
            if re.match(r"Expected not more than \d+ columns", message):
                message = "In some state every rate is 0. Let the guards leave out the moves whose rate is 0."
            result = FileError(f"Storm cannot build it. {message.strip()[:LONGEST_REASON]}")
    (folder / "answer.pickle").write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
