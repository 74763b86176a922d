"""Every way through some code, with the conditions and the chances of each."""

import linecache
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from gmpy2 import mpq

from exactgames.expressions.evaluation import evaluate
from exactgames.expressions.simplifying import negated, simplified
from exactgames.expressions.trees import FALSE, Node, apply, free_names
from exactgames.reasoning.family_spec import Span

T = TypeVar("T")

MOST_PATHS = 2000
MOST_FORKS = 100  # on one path
MOST_STEPS = 50_000  # passes of loops and items of lists, on one path
INDICES = "jimlhgfe"
RULES_MARK = "runs on formulas"  # among the globals of such code

_CURRENT = ContextVar["Paths"]("the paths that are being followed")
current = _CURRENT.get


class Unfollowed(Exception):
    """The code does something that cannot be followed in symbols, or raises an error. The message is a clause."""


class Judge(Protocol):
    def truth(self, facts: Sequence[Node], test: Node) -> bool | None:
        """That of a test which the facts are shown to decide."""

    def example(self, facts: Sequence[Node]) -> dict[str, mpq] | None:
        """A point at which the facts hold, if one is found."""


class Need(NamedTuple):
    """Wherever the `facts` hold, the `goal` must too, or else the rules have this `problem`."""

    facts: tuple[Node, ...]
    goal: Node
    problem: str


@dataclass(eq=False)
class Path:
    """One way through the code or, if it has `enclosing` paths, through one pass of a loop of unknown length."""

    script: list[int]
    known: tuple[Node, ...]  # before it began
    depth: int  # the indices in use by then
    enclosing: tuple["Path", ...] = ()
    owner: object = field(default_factory=object)  # of the containers that are made now
    appended: list[tuple[Any, object]] = field(default_factory=list)  # by the pass, to lists from before it
    number: int = 0  # of the pass, among those of the run
    conditions: list[Node] = field(default_factory=list)
    chances: list[Node] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    widths: list[int] = field(default_factory=list)  # of each fork so far

    @property
    def facts(self) -> tuple[Node, ...]:
        return *self.known, *(span.holds_index for span in self.spans), *self.conditions


class Way(NamedTuple, Generic[T]):
    path: Path
    result: T


def _script_after(path: Path) -> list[int] | None:
    open_forks = [place for place, width in enumerate(path.widths) if path.script[place] + 1 < width]
    return [*path.script[: open_forks[-1]], path.script[open_forks[-1]] + 1] if open_forks else None


def _line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """Return where the first of these frames stands that is of the rules."""
    for frame, line in frames:
        if RULES_MARK in frame.f_globals:
            filename = frame.f_code.co_filename
            return f"at {filename}, line {line} ({linecache.getline(filename, line).strip()}): "
    return ""


class Paths:
    """`count` is of the paths so far. `needs` gathers what every path must be shown not to do."""

    largest_float_reward: int | None = 2**26  # beyond which a float no longer names its fraction

    def __init__(self, reasoner: Judge, assume: Node, taken: Collection[str]) -> None:
        self.reasoner, self.taken, self._assume = reasoner, set(taken), assume
        self.path = Path([], (assume,), 0)
        self.needs: dict[Need, None] = {}
        self.indices: set[str] = set()  # those that have been used
        self.count = self._steps = self._passes = 0
        self._failed: dict[int, Path] = {}  # the passes of this run that are not followed, by number

    def every_way(self, run: Callable[[], T], given: Sequence[Node] = ()) -> list[Way[T]]:
        """Return the ways that are followed. Each of the others becomes the need that it is impossible."""
        ways: list[Way[T]] = []
        script: list[int] | None = []
        self._failed, before = {}, _CURRENT.set(self)
        try:
            while script is not None:
                self.path = path = Path(script, (self._assume, *given), 0)
                self.count, self._steps, self._passes = self.count + 1, 0, 0
                if self.count > MOST_PATHS:
                    self.require(FALSE, f"it can run in more than {MOST_PATHS:,} ways")
                    break
                try:
                    ways.append(Way(path, run()))
                except (Unfollowed, RecursionError) as error:
                    problem = error if isinstance(error, Unfollowed) else "it nests too deeply, or a list holds itself"
                    where = _line(reversed([*walk_tb(error.__traceback__)]))
                    self.needs[Need(self.path.facts, FALSE, f"{where}{problem}")] = None
                if self.path is path:
                    script, self._failed = _script_after(path), {}
                else:  # one pass has failed, so the same way is taken again without it
                    failed = {number: own for number, own in self._failed.items() if number < self.path.number}
                    self._failed = failed | {self.path.number: self.path}
        finally:
            _CURRENT.reset(before)
        return ways

    def passes(self, span: Span) -> Iterator[Path]:
        """Yield each way that one pass of a loop can go. That is the present path until the next is asked for."""
        outer = self.path
        known, depth = (*outer.facts, span.holds_index), outer.depth + len(outer.spans) + 1
        script: list[int] | None = []
        while script is not None:
            self.count, self._passes = self.count + 1, self._passes + 1
            if self.count > MOST_PATHS:
                raise Unfollowed(f"it can run in more than {MOST_PATHS:,} ways")
            if (path := self._failed.get(self._passes)) is None:
                self.path = path = Path(script, known, depth, (outer, *outer.enclosing), number=self._passes)
                yield path
                self.path = outer
            script = _script_after(path)

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise Unfollowed("it loops too often")

    def require(self, goal: Node, problem: str, facts: tuple[Node, ...] | None = None) -> None:
        if free_names(goal := simplified(goal)) or not evaluate(goal, {}):
            where = _line(walk_stack(sys._getframe()))
            self.needs[Need(self.path.facts if facts is None else facts, goal, where + problem)] = None

    def choose(self, count: int) -> int:
        path = self.path
        if len(path.widths) == MOST_FORKS:
            raise Unfollowed("it branches without end")
        if len(path.script) == len(path.widths):
            path.script.append(0)
        path.widths.append(count)
        return path.script[len(path.widths) - 1]

    def decide(self, test: Node) -> bool:
        """The truth of a comparison on this path. If both are possible, there is a path for each."""
        if not free_names(test) or not free_names(test := simplified(test)):
            return bool(evaluate(test, {}))
        if (truth := self.reasoner.truth(self.path.facts, test)) is None:
            truth = not self.choose(2)
            self.path.conditions.append(test if truth else negated(test))
        return truth

    def new_index(self) -> str:
        free = [index for index in INDICES if index not in self.taken]
        if (count := self.path.depth + len(self.path.spans)) >= min(len(free), 3):
            raise Unfollowed("it has too many ranges of unknown length at once")
        self.indices.add(free[count])
        return free[count]

    def drawn(self, first: Node, last: Node, chance: Callable[[Node], Node]) -> Node:
        """A number in a range that is not empty, with the chance of each."""
        span = Span(self.new_index(), simplified(first), simplified(last))
        self.path.spans.append(span)
        self.path.chances.append(chance(index := Node("name", value=span.index_name)))
        return index

    def weighted(self, chances: Sequence[Node]) -> int:
        self.path.chances.append(chances[place := self.choose(len(chances))])
        return place


def guard_of(path: Path) -> Node:
    return apply("and", *path.conditions)
