"""Playing real games against the commands that were found for a program.

Games are played at random, each from its start to its end, with no merging and no tracers. Each step must be a move of
its state's command, and give the same numbers. The untouched function is then given the same draws, as plain numbers
and whole shuffles. It must ask for just those, and return the same. This tests the rewriting, the stand-ins, the
tracing and the merging at once.
"""

import math
from itertools import repeat
from numbers import Number
from operator import eq
from typing import Any, NoReturn

from exactgames.chain.strict_equality import only_plain
from exactgames.errors import RulesError, brief
from exactgames.explore.programs.draws import Sampler
from exactgames.explore.programs.freezing import FLAT, Freezer, spelt
from exactgames.explore.programs.observed_state import Sighting
from exactgames.explore.programs.program import Program
from exactgames.explore.programs.random_runs import Script, script_of, wander
from exactgames.explore.programs.runs import Mismatch, Stopped
from exactgames.explore.programs.shapes import ProgramShape, Shapes
from exactgames.explore.replay.trail import Impure, Refused, calling_line
from exactgames.explore.replay.uniform import NeedsRewriting
from exactgames.explore.tracing.reals import Total
from exactgames.explore.tracing.terms import value_of
from exactgames.explore.tracing.tracers import specimen

ADVICE = (
    "Something that the game depends on is out of sight, such as the address of an object or a library's own state. "
    "No answer is given."
)


def _is_close(one: Any, other: Any) -> bool:
    """A sum of floats may be off by rounding."""
    return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-9) or (one != one and other != other)


class _Members(frozenset[object]):
    """Those members of a set that are equal to their copies. A copy of the set may list them in another order."""


def _all_parts(freezer: Freezer, result: object) -> list[object]:
    """Return the result and all that it holds, breadth first, whether or not `freezing` lists it as a part."""
    _, _, _, parts, spans, _ = freezer.freeze([result], in_full=True)
    found: list[tuple[Any, int]] = [(result, 0)]
    for value, index in found:
        first, count = spans.get(index, (0, 0))
        if isinstance(value, set | frozenset) and type(value) is not _Members:
            found += [(len(value), -1), (_Members(member for member in value if only_plain([member])), -1)]
        else:
            found += zip(value, repeat(-1)) if first == FLAT else [(parts[k], k) for k in range(first, first + count)]
    return [value for value, _ in found]


def _is_same(freezer: Freezer, found: object, expected: object) -> bool:
    """Return whether two results agree, where numpy's numbers stand for Python's."""
    ones, others = (_all_parts(freezer, value) for value in (found, expected))
    if len(ones) != len(others):
        return False
    for one, other in zip(ones, others):
        one, other = (x.item() if type(x).__module__ == "numpy" and not x.shape else x for x in (one, other))  # type: ignore[attr-defined]
        if isinstance(one, float) and isinstance(other, float):
            if not _is_close(one, other):
                return False
        elif isinstance(one, Number | str | bytes | _Members | None) and (
            one != other or isinstance(one, bool) != isinstance(other, bool)
        ):
            return False
    return True


def _agree(expected: Any, found: Any) -> bool:
    """The first is a number of a shape, which is spelt, or the exact value of a slot."""
    if type(found) is int:
        return bool(expected == found)
    if isinstance(found, float):
        return expected == spelt(found) if isinstance(expected, str) else _is_close(expected, found)
    return bool(expected == (int(found) if type(found).__module__ == "numpy" else found))


class CrossCheck:
    def __init__(self, program: Program, shapes: Shapes, sampler: Sampler) -> None:
        self.program, self.runner, self.shapes, self.sampler = program, program.runner, shapes, sampler
        self._shape: ProgramShape = shapes.start
        self._values: list[Any] = []

    def check(self, games: int, most_steps: int) -> None:
        runner = self.runner
        played: list[tuple[Script, object]] = []
        last_step = runner.steps + most_steps
        for _ in range(games):
            self._shape, self._values = self.shapes.start, []
            if way := wander(runner, self.sampler, most_steps // 4, self._follow):
                assert self._shape.result is not None
                played.append((script_of(runner, self.sampler, way), self._shape.result.filled(self._values)))
            if runner.steps > last_step:
                break
        with self.program.untouched():
            for script, expected in played:
                self._replay(script, expected)

    def _follow(self, sighting: Sighting) -> None:
        if sighting.is_within_a_pass:
            return
        source, values = self._shape, self._values
        if (command := source.find(values)) is None:  # the game has gone beyond what was explored
            self.runner.draws.abandon(Stopped(True))
        frame, key, numbers, _, onward = sighting.reading
        if target := self.shapes.by_key.get(key):  # as is usual, and then only the slots can differ
            path, updates = self.runner.draws.path, command.updates
            likely = updates[path[0].index :][:1] if path else ()  # the options are mostly in the order of the moves
            for shape, terms, _ in (*likely, *updates) if not target.reals and Total not in map(type, onward) else ():
                if shape is target and all(map(eq, map(value_of, terms, repeat(values)), onward)):
                    self._shape, self._values = shape, onward
                    return
        numbers = list(map(specimen, numbers))
        for shape, terms, _ in command.updates:
            if shape.frame == frame:
                onward = [value_of(term, values) for term in terms]
                expected = shape.numbers(onward)
                if all(map(_agree, expected, numbers)):
                    self._shape, self._values = shape, onward
                    return
        self._fail(
            f"Two games were taken for one state ({source.label(tuple(values))}), but went on differently"
            + ("." if sighting.result else f" by {calling_line()}")
        )

    def _fail(self, problem: str) -> NoReturn:
        self.runner.symmetry.give_up_all()  # since like states need not get one description
        self.runner.slots.give_up_tracing()
        if key := self.runner.key:
            key.fails(RulesError(f"{problem}\nSo key leaves out something that matters."))
        raise Refused(RulesError(f"{problem}\n{ADVICE}"))

    def _replay(self, script: Script, expected: object) -> None:
        runner, draws = self.runner, self.runner.draws
        draws.digits = None if script.digits is None else iter(script.digits)
        draws.path, runner.late.script = [], script.late

        def compare(result: object) -> None:
            if next(draws.ahead, None) or not _is_same(runner.freezer, result, expected):
                code = getattr(runner.call.function, "__code__", None)
                where = f" at {code.co_filename}, line {code.co_firstlineno}," if code else ""
                self._fail(
                    f"With the same draws, the function{where} returns {brief(result)}, and "
                    f"its chain {brief(expected)}."
                )

        try:
            runner.run(script.choices, script.dealt, compare)
        except NeedsRewriting:  # it shows a draw that was compared with a symbol, and so has no digits
            draws.signal = None
        except (Mismatch, Impure) as signal:
            draws.signal = None
            line = signal.args[0] if isinstance(signal, Mismatch) else calling_line(signal)
            self._fail(f"With the same draws, the function and its chain part ways at {line}")
