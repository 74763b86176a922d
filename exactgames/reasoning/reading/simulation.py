"""A simulation with its parameters in symbols, as moves from the head of one loop to the next.

It is run once with an example of the parameters, to the first line of its function. From there on every whole number is
a slot, and each command is followed with formulas in its slots.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, NoReturn, TypeVar

import sympy
from gmpy2 import mpq

from exactgames.errors import RulesError
from exactgames.explore.programs.draws import Draws
from exactgames.explore.programs.invocation import Invocation
from exactgames.explore.programs.rewriting.plan import Loop, Plan
from exactgames.explore.programs.roots import Variables
from exactgames.explore.programs.search import Search
from exactgames.explore.programs.shapes import ProgramShape
from exactgames.explore.programs.teaching import Teacher
from exactgames.explore.tracing.commands import Command
from exactgames.expressions.inputs import read_formula
from exactgames.expressions.printers import plain
from exactgames.expressions.simplifying import simplified
from exactgames.expressions.trees import Node, apply, free_names, minus, name, number, over
from exactgames.numbers.convert import is_rational, to_sympy
from exactgames.reasoning.logic.deduction import Reasoner
from exactgames.reasoning.reading.commands import CommandReader, Values, chances_of, node_of
from exactgames.reasoning.reading.library import FEW_FACES
from exactgames.reasoning.reading.paths import Paths, Unfollowed
from exactgames.reasoning.reading.real_parameters import ParameterReader, RealParameter

T = TypeVar("T")

MOST_MOVES = 5000  # on one way from the head of a loop to the next


class Place(NamedTuple):
    """A state in symbols."""

    shape: ProgramShape
    values: Values


class Setting(NamedTuple):
    """The parameters that vary, and what is assumed of them."""

    parameters: Sequence[str]
    real: frozenset[str]
    assume: Node


class SymbolicProgram:
    """The commands of a program that is installed. `entry` is its state at the first line of its function."""

    def __init__(self, teacher: Teacher, setting: Setting) -> None:
        self.teacher, self.setting, self.reader = teacher, setting, CommandReader(teacher.command_at)
        teacher.always_traces = True
        [(shape, terms, _), *others] = teacher.command_at((teacher.shapes.start.number,)).updates
        if others or shape.loop is None:
            raise Unfollowed("its function has no source, or has a decorator")
        names = [site.name if site.parent and site.parent.kind is Variables else "" for _, site, _ in shape.holes]
        is_whole = [item in setting.parameters and item not in setting.real for item in names]
        self.entry = Place(shape, [name(x) if own else number(mpq(t)) for x, own, t in zip(names, is_whole, terms)])

    def loop_at(self, shape: ProgramShape) -> Loop | None:
        return None if shape.loop is None else self.teacher.runner.plan.loops[shape.loop]

    def counter(self, shape: ProgramShape) -> list[int]:
        """Return the slots of the place and of the end of the loop over a range at whose head the shape is, if any."""
        names = (loop := self.loop_at(shape)) and loop.counter
        own = {
            site.parent.root[site.place - Variables.FIRST]: slot  # type: ignore[index]
            for slot, (_, site, _) in enumerate(shape.holes)
            if site.parent and site.parent.kind is Variables and site.parent.place == 1
        }
        return [own[item] for item in names or ()]

    def is_open(self, place: Place) -> bool:
        """Return whether the state is at the head of a loop whose number of passes is not known."""
        loop = self.loop_at(place.shape)
        return bool(loop and loop.is_open) or any(free_names(place.values[k]) for k in self.counter(place.shape))

    def moves(self, paths: Paths, place: Place) -> tuple[Command, list[tuple[Node, Place]]]:
        """Return the command of a state on this path, and the chance and the target of each of its moves."""
        shapes = self.teacher.shapes
        if place.shape in (shapes.stuck, shapes.beyond):
            raise Unfollowed("it draws from a law with endlessly many values")
        command = self.reader.command(paths, *place)
        if any(update.note for update in command.updates):
            raise Unfollowed("it sorts many dice")
        for shape, _, _ in command.updates:
            if unkept := {*shape.span} - shape.kept:
                self.teacher.keep(shape, unkept)
        targets = [Place(shape, [node_of(term, place.values) for term in terms]) for shape, terms, _ in command.updates]
        return command, list(zip(chances_of(command, place.values), targets))

    def followed(self, paths: Paths, place: Place) -> Iterator[tuple[Command, int, Place, Place]]:
        """Yield each move with the states before and after it, up to an ending or the head of an open loop."""
        for _ in range(MOST_MOVES):
            place = self._drawn(paths, place)
            command, moves = self.moves(paths, place)
            taken = paths.weighted([chance for chance, _ in moves]) if moves[1:] else 0
            yield command, taken, place, (place := moves[taken][1])
            if place.shape.is_ending or self.is_open(place):
                return
        raise Unfollowed("it loops too often")

    def _drawn(self, paths: Paths, place: Place) -> Place:
        if not (span := place.shape.span):
            return place
        values = list(place.values)
        first, size = values[span[0]], simplified(minus(values[span[1]], values[span[0]]))
        if size.op == "number" and size.value <= FEW_FACES:
            values[span[2]] = simplified(apply("+", first, paths.weighted([over(1, size)] * int(size.value))))
        else:
            values[span[2]] = paths.drawn(first, minus(values[span[1]], 1), lambda _: over(1, size))
        return Place(place.shape, values)

    def symbolic_chances(self) -> list[Node]:
        """Return the chances in the real parameters that the draws have had, none of which may be negative."""
        weights = (weight for weight in self.teacher.runner.draws.symbolic_weights if not is_rational(weight))
        return sorted((read_formula("A chance", to_sympy(x), self.setting.parameters) for x in weights), key=plain)


class _Assumptions:
    """The judge of the real parameters. It refuses through the `draws` of a run, which no handler can undo."""

    draws: Draws

    def __init__(self, setting: Setting) -> None:
        self._setting, self.reasoner = setting, Reasoner(setting.parameters, setting.real)

    def decide(self, relation: str, formula: sympy.Expr) -> bool:
        test = apply(relation, read_formula("A comparison", formula, self._setting.parameters), 0)
        if (truth := self.reasoner.truth([self._setting.assume], test)) is None:
            self.refuse(f"It asks whether {plain(test)}, which the assumptions leave open.")
        return truth

    def refuse(self, problem: str) -> NoReturn:
        self.draws.refuse(RulesError(problem))


@contextmanager
def _search(call: Invocation, setting: Setting, example: Mapping[str, mpq]) -> Iterator[Search]:
    judge = _Assumptions(setting)
    given = {
        item: RealParameter(sympy.Symbol(item), judge) if item in setting.real else int(example[item])
        for item in setting.parameters
    }
    plan = Plan(seeks_structure=True, by_passes=True)
    with call._replace(kwargs={**call.kwargs, **given}).search(plan, ParameterReader(), is_guarded=False) as search:
        runner, code = search.runner, getattr(call.function, "__code__", None)
        judge.draws = runner.draws
        runner.keep(judge)
        if setting.real and not search.program.reach.names.isdisjoint(("type", "__class__")):
            raise Unfollowed("it asks for the type of a value, which may be a real parameter")
        runner.take_all_for_slots()
        for number_, loop in enumerate(plan.loops):
            is_entry = loop.is_function and code is not None and loop.holds(code.co_filename, _first_line(code, loop))
            runner.hooks.stops[number_] |= is_entry
        try:
            yield search
        finally:
            del judge.reasoner  # which is large, and the rewritten code keeps the runner alive


def _first_line(code: object, loop: Loop) -> int:
    """Return the line that the definition of a function begins on, if it is that of the loop."""
    line: int = code.co_firstlineno  # type: ignore[attr-defined]
    return line if line == loop.first_line else -1


def read_simulation(call: Invocation, setting: Setting, read: Callable[[SymbolicProgram], T]) -> T:
    """Return what `read` makes of the program, once a reading has needed no new command. It may raise `Unfollowed`."""
    reasoner = Reasoner(setting.parameters, setting.real)
    sizes = [apply(">=", name(item), 2) for item in setting.parameters if item not in setting.real]
    example = reasoner.example([setting.assume, *sizes]) or reasoner.example([setting.assume])
    if example is None:
        raise Unfollowed("no values were found that satisfy the assumptions")

    def attempt(teacher: Teacher) -> T:
        program = SymbolicProgram(teacher, setting)
        while True:
            taught, program.reader.used = program.reader.taught, {}
            found = read(program)
            if program.reader.taught == taught:
                return found

    with _search(call, setting, dict.fromkeys(setting.parameters, mpq(2)) | example) as search:
        return search.settled(attempt)
