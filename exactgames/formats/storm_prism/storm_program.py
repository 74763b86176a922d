"""A program that Storm has parsed, restated so that Storm builds it right, with checks for where it still may not.

Storm works out constants in 64 bits, and conditions and updates in floats. So we put in the constants' exact values,
and add labels that show what its floats gave in each state, to compare with the exact values afterwards.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import compress, repeat
from operator import ne
from typing import TYPE_CHECKING

from exactgames.errors import ArgumentError, FileError, ProbabilityError
from exactgames.formats.file_contents import OWN_REWARD
from exactgames.formats.storm_prism.drn import SQUARED
from exactgames.formats.storm_prism.storm_terms import (
    EXACTLY,
    IN_FLOATS,
    SMALL,
    PrismTerm,
    PrismValue,
    applied,
    evaluate,
    from_storm,
    is_small,
    literal,
    rereadable,
    written,
)

if TYPE_CHECKING:
    from stormpy.developer.storage import Expression, PrismCommand, PrismProgram, PrismVariable

UNBOUNDED = -(2**31), 2**31 - 1  # what Storm holds in a variable without a range
LARGEST_IN_FLOATS = 2**53  # floats hold every whole number up to this
SHOWN = 200  # characters of an expression

_ROUNDING = ("TIMES", "DIVIDE", "POWER", "LOG", "MOD")
# stormpy shows rewards only as text.
_REWARDS = re.compile(r'^rewards(?: "(.*)")?\n((?:.*\n)*?)endrewards', re.MULTILINE)
_REWARD = re.compile(r"\s*(\[\w*\] )?(.*?[^ ]): (.*);")


def shown(term: PrismTerm) -> str:
    """Return a term as text for a message, shortened and without its outer brackets."""
    text = str(term)
    text = text[1:-1] if text.startswith("(") else text
    return text if len(text) <= SHOWN else f"{text[:SHOWN]}..."


def missing(names: Iterable[str]) -> ArgumentError:
    """Return the error that asks for values of these constants."""
    example = " ".join(f"{name}=..." for name in names)
    return ArgumentError(f"The model needs values for its constants. Add {example} (in Python, constants=).")


@dataclass
class States:
    """The states of a model, in which terms can be worked out exactly."""

    count: int
    variables: list[str]
    columns: dict[str, Sequence[PrismValue]]  # of the variables, and of whatever else a term may name
    labelled: Callable[[str], set[int]]

    def _points(self, term: PrismTerm, states: Sequence[int]) -> Iterator[tuple[PrismValue, ...]]:
        """Return the values, in each of these states, of the names in a term."""
        columns = [map(self.columns[name].__getitem__, states) for name in term.names]
        return zip(*columns) if columns else repeat((), len(states))

    def _each(self, term: PrismTerm, states: Sequence[int]) -> Iterator[PrismValue]:
        return map(cache(lambda point: evaluate(term, dict(zip(term.names, point)))), self._points(term, states))

    def values(self, term: PrismTerm, states: Sequence[int]) -> Iterator[tuple[int, PrismValue]]:
        """Return each of these states with the exact value of the term in it."""
        return zip(states, self._each(term, states))

    def cases(self, term: PrismTerm, states: Sequence[int]) -> Iterator[tuple[int, PrismValue]]:
        """Return the `values` of a term, but only in the first of any states that agree on the names in it."""
        backwards = states[::-1]
        return self.values(term, sorted(dict(zip(self._points(term, backwards), backwards)).values()))

    def satisfying(self, condition: PrismTerm, among: Sequence[int] | None = None) -> list[int]:
        """Return the states in which a term is neither false nor 0."""
        among = range(self.count) if among is None else among
        return list(compress(among, map(ne, self._each(condition, among), repeat(0))))

    def at(self, state: int) -> str:
        values = (f"{name}={str(self.columns[name][state]).lower()}" for name in self.variables)
        return f"In the state ({', '.join(values)})"


@dataclass
class Update:
    """One branch of a command: its chance, and the variables' new values."""

    chance: PrismTerm
    assignments: list[tuple[str, PrismTerm]]


class Restated:
    """A PRISM program restated for Storm. Call `text` for the program to build, and then `check` on what was built."""

    def __init__(
        self,
        program: "PrismProgram",
        meaning: Callable[[str], PrismTerm],
        parse: Callable[[str], PrismTerm],
        symbols: list[str],
    ) -> None:
        self.program, self.meaning, self.parse, self.symbols = program, meaning, parse, symbols
        self.kind: str = program.model_type.name.lower()
        self.state_rewards: dict[str, list[tuple[PrismTerm, PrismTerm]]] = {}  # each guard and amount
        self.action_rewards: dict[str, set[str]] = {}  # the actions that earn each
        self.ranges: dict[str, tuple[int, int]] = {}
        self.commands: list[list[Update]] = []
        self.conditions: list[PrismTerm] = []  # those that Storm decides in every state
        self.witnesses: dict[PrismTerm, list[str]] = {}  # the labels that hold the bits of Storm's value for a term
        self._labels: dict[str, str] = {}

    def text(self, stop: PrismTerm | None) -> str:
        """Return the program for Storm to build, in which the label "stop" marks the states where `stop` holds."""
        program, printed = self.program, rereadable(str(self.program))
        lines = [self.kind, *(f"const double {name};" for name in self.symbols)]
        for variable in *program.global_integer_variables, *program.global_boolean_variables:
            lines.append(f"global {self._declaration(variable, printed)}")
        declarations = [
            [self._declaration(v, printed) for v in (*module.integer_variables, *module.boolean_variables)]
            for module in program.modules
        ]
        for module, declared in zip(program.modules, declarations):
            lines += [f"module {module.name}", *declared, *map(self._command, module.commands), "endmodule"]
        if program.has_initial_states_expression:
            start = self.without_symbols(self.term(program.initial_states_expression))
            lines.append(f"init {written(start, EXACTLY, EXACTLY)} endinit")  # Storm hands it to an exact solver
        for number, (name, items) in enumerate(_REWARDS.findall(printed), 1):
            name = name or (f"{OWN_REWARD}{number}" if f'rewards "{OWN_REWARD}"' in lines else OWN_REWARD)
            lines.append(f'rewards "{name}"')
            self.state_rewards[name] = []
            self.action_rewards[name] = set()
            squares, may_lose = [], False
            for action, guard, reward in _REWARD.findall(items):
                amount, condition = self.parse(reward), self.parse(guard)
                lines.append(f"{action}{self._condition(condition)} : {self._number(amount)};")
                self.conditions += _conditions_in(amount)
                may_lose |= amount.value is None or amount.value < 0
                if action:
                    self.action_rewards[name].add(action.strip("[] "))
                    square = written(applied("TIMES", amount, amount), EXACTLY)
                    squares.append(f"{action}{written(condition, IN_FLOATS)} : {square};")
                else:
                    self.state_rewards[name].append((condition, amount))
            lines.append("endrewards")
            if squares and may_lose and self.kind != "mdp":
                lines += [f'rewards "{SQUARED}{name}"', *squares, "endrewards"]
        if stop:
            lines.append(f'label "stop" = {self._condition(stop)};')
        return "\n".join([*lines, *(f'label "{name}" = {text};' for text, name in self._labels.items())])

    def term(self, expression: "Expression") -> PrismTerm:
        return from_storm(expression, self.meaning)

    def without_symbols(self, term: PrismTerm) -> PrismTerm:
        """Return the term, and refuse it if it depends on a constant that has no value."""
        if term.names.intersection(self.symbols):
            raise missing(self.symbols)
        return term

    def _declaration(self, variable: "PrismVariable", printed: str) -> str:
        name, has_start = variable.name, not self.program.has_initial_states_expression
        start = self.without_symbols(self.term(variable.initial_value_expression)) if has_start else None
        if variable.expression_variable.has_boolean_type():
            return f"{name} : bool init {written(start, EXACTLY)};" if start else f"{name} : bool;"
        if re.search(rf"^\s*(global )?{name}: int\b", printed, re.MULTILINE):  # to ask for its bounds crashes stormpy
            kind, (low, high) = "int", UNBOUNDED
        else:
            low = self._whole(self.term(variable.lower_bound_expression), name)
            high = self._whole(self.term(variable.upper_bound_expression), name)
            kind = f"[{low}..{high}]"
        self.ranges[name] = low, high
        if not start:
            return f"{name} : {kind};"
        if not low <= (first := self._whole(start, name)) <= high:
            raise FileError(f"{name} starts at the out-of-bounds value {first}. Its range is {low}..{high}.")
        return f"{name} : {kind} init {first};"

    def _whole(self, term: PrismTerm, name: str) -> int:
        value = self.without_symbols(term).value
        if value is None or value.denominator != 1:
            raise FileError(f"In the declaration of {name}, {shown(term)} is no whole number. Use floor or ceil.")
        if abs(int(value)) > LARGEST_IN_FLOATS:
            raise FileError(f"In the declaration of {name}, {shown(term)} is too large for Storm. Stay within 2^53.")
        return int(value)

    def _command(self, command: "PrismCommand") -> str:
        updates, texts = [], []
        for update in command.updates:
            assignments = [(a.variable.name, self.term(a.expression)) for a in update.assignments]
            updates.append(Update(self.term(update.probability_expression), assignments))
            changes = " & ".join(f"({name}' = {self._in_floats(term, name)})" for name, term in assignments)
            texts.append(f"{self._number(updates[-1].chance)} : {changes or 'true'}")
        self.commands.append(updates)
        guard, rates = self.term(command.guard_expression), [update.chance for update in updates]
        if self.kind == "ctmc" and not any(rate.value or self._is_symbolic(rate) for rate in rates):
            # A command whose rates are all 0 is not enabled. Storm would count it, and fail if it is the last.
            is_moving = reduce(partial(applied, "OR"), (applied("NOT_EQUAL", rate, literal(0)) for rate in rates))
            guard = applied("AND", guard, is_moving)
        return f"[{command.action_name}] {self._condition(guard)} -> {' + '.join(texts)};"

    def _condition(self, term: PrismTerm) -> str:
        self.conditions.append(term)
        return self._in_floats(term)

    def _in_floats(self, term: PrismTerm, variable: str = "") -> str:
        """Return a condition, or a variable's new value, as text. If floats could get it wrong, add its `witnesses`."""
        text = written(self.without_symbols(term), IN_FLOATS)
        if not any(map(self._may_round, term.parts())):
            return text
        bits = [text]
        if variable in self.ranges:
            low, high = self.ranges[variable]
            text = f"floor({text} + 0.5)"  # Storm would cut 2.9999999999999996 to 2
            bits = [f"floor({text} / {2**place}) % 2 = 1" for place in range((high - low).bit_length())]
        self.witnesses[term] = [self._labels.setdefault(bit, f"bit{len(self._labels)}") for bit in bits]
        return text

    def _may_round(self, term: PrismTerm) -> bool:
        """Return whether floats could make this one part of a term inexact."""
        if term.value is not None:
            return not is_small(term)
        if term.op == "NAME":
            return max(map(abs, self.ranges.get(term.text, [0]))) > SMALL
        return term.op in _ROUNDING

    def _number(self, term: PrismTerm) -> str:
        """Return a probability or a reward as text. Storm works these out exactly, but for the conditions within."""
        for condition in _conditions_in(term):
            self._in_floats(condition)
        self._require_rational(term)
        return written(term, EXACTLY)

    def _require_rational(self, term: PrismTerm) -> None:
        if term.value is not None:
            return
        is_root = term.op == "POWER" and (term.operands[1].value or 1).denominator != 1
        if term.op == "LOG" or is_root:
            raise FileError(
                f"Storm cannot work out {shown(term)} exactly in a probability or a reward. "
                "Write out its values as fractions, as in x=2 ? 1 : 3/2."
            )
        if self.symbols and term.op in ("MOD", "FLOOR", "CEIL", "MIN", "MAX"):
            raise FileError(
                f"Storm cannot work out {shown(term)} in a probability or a reward while a constant is a symbol. "
                f"Give a value to {', '.join(self.symbols)}, or write out its cases, as in x=2 ? 1 : 3/2."
            )
        for operand in term.numeric_operands:
            self._require_rational(operand)

    def check(self, states: States, explored: list[int], fired: Mapping[int, list[int]]) -> None:
        """Refuse wrong floats, updates or probabilities. `fired` maps each command's number to where Storm took it."""
        for condition in self.conditions:
            self._compare(condition, states, explored)
        for number, where in fired.items():
            updates = self.commands[number]
            for update in updates:
                self._check_update(update, states, where)
            if self.kind == "ctmc":
                continue
            total = reduce(partial(applied, "PLUS"), (update.chance for update in updates))
            for state, value in states.cases(total, where):
                if value != 1:
                    wrong = "do not always add up to 1" if self._is_symbolic(total) else f"add up to {value}, not 1"
                    raise ProbabilityError(f"{states.at(state)}, the probabilities {shown(total)} {wrong}.")

    def earned_in(self, states: States, where: list[int]) -> Iterator[tuple[str, int, Fraction | None]]:
        """Yield the name, state and amount of each state reward in these states, with None for an amount in symbols."""
        for name, items in self.state_rewards.items():
            for guard, amount in items:
                for state, value in states.values(amount, states.satisfying(guard, where)):
                    yield name, state, None if self._is_symbolic(amount) else Fraction(value)

    def _is_symbolic(self, term: PrismTerm) -> bool:
        return not term.names.isdisjoint(self.symbols)

    def _check_update(self, update: Update, states: States, where: list[int]) -> None:
        for condition in _conditions_in(update.chance):
            self._compare(condition, states, where)
        for state, chance in () if self._is_symbolic(update.chance) else states.cases(update.chance, where):
            if chance < 0:
                raise ProbabilityError(f"{states.at(state)}, the probability {shown(update.chance)} is negative.")
        taken = where if update.chance.value else states.satisfying(update.chance, where)
        for name, term in update.assignments:
            if name in self.ranges:
                low, high = self.ranges[name]
                for state, value in states.cases(term, taken):
                    if not isinstance(value, int | Fraction) or value.denominator != 1:
                        problem = f"{value}, which is no whole number. Use floor or ceil"
                    elif not low <= value <= high:
                        problem = f"the out-of-bounds value {value}. Widen its range {low}..{high}, or mend the guard"
                    else:
                        continue
                    raise FileError(f"{states.at(state)}, {name}' = {shown(term)} gives {name} {problem}.")
            self._compare(term, states, taken)

    def _compare(self, term: PrismTerm, states: States, where: list[int]) -> None:
        """Refuse a term whose value in Storm's floats, as its witnesses show it, is not the exact one."""
        if not (bits := [states.labelled(label) for label in self.witnesses.get(term, [])]):
            return
        for state, value in states.values(term, where):
            by_storm = sum(2**place for place, bit in enumerate(bits) if state in bit)
            if by_storm != int(value) % 2 ** len(bits):
                raise FileError(
                    f"{states.at(state)}, {shown(term)} is {str(value).lower()}, but Storm works it out in floating "
                    "point and gets it wrong. Write it with whole numbers that stay within 2^53, as in x = 3 for "
                    "x*0.1 = 0.3, and with no negative base of a power."
                )


def _conditions_in(number: PrismTerm) -> Iterator[PrismTerm]:
    """Yield the condition of each ``c ? a : b`` within a number."""
    if number.value is None:
        if number.op == "ITE":
            yield number.operands[0]
        for operand in number.numeric_operands:
            yield from _conditions_in(operand)
