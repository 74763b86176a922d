"""Every way through some code, with the conditions and the chances of each."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar

from gmpy2 import mpq

from exactgames.expressions.evaluation import evaluate
from exactgames.expressions.simplifying import negated, simplified
from exactgames.expressions.trees import FALSE, Node, apply, free_names
from exactgames.reasoning.family_spec import Span

T = TypeVar("T")

MOST_PATHS = 2000
MOST_FORKS = 100  # on one path
INDICES = "jimlhgfe"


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


@dataclass
class Path:
    script: list[int]
    known: tuple[Node, ...]  # before it began
    depth: int  # the indices in use by then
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


class Paths:
    """`line` is where the code is now. `needs` gathers what every path must be shown not to do."""

    largest_float_reward: int | None = 2**26  # beyond which a float no longer names its fraction

    def __init__(self, reasoner: Judge, assume: Node, taken: Collection[str]) -> None:
        self.reasoner, self.taken, self.line = reasoner, set(taken), ""
        self.path = Path([], (assume,), 0)
        self.needs: dict[Need, None] = {}
        self.indices: set[str] = set()  # those that have been used
        self._count = 0

    def every_way(self, run: Callable[[], T], given: Sequence[Node] = ()) -> list[Way[T]]:
        """A way that is not followed becomes the need that it is impossible."""
        outer, ways = self.path, []
        script: list[int] | None = []
        try:
            while script is not None:
                self.path = path = Path(script, (*outer.facts, *given), outer.depth + len(outer.spans))
                self._count += 1
                if self._count > MOST_PATHS:
                    self.require(FALSE, f"it can run in more than {MOST_PATHS:,} ways", (*outer.facts, *given))
                    break
                try:
                    ways.append(Way(path, run()))
                except Unfollowed as problem:
                    self.require(FALSE, str(problem))
                except RecursionError:
                    self.require(FALSE, "it nests too deeply, or a list holds itself")
                open_forks = [place for place, width in enumerate(path.widths) if path.script[place] + 1 < width]
                script = [*path.script[: open_forks[-1]], path.script[open_forks[-1]] + 1] if open_forks else None
        finally:
            self.path = outer
        return ways

    def require(self, goal: Node, problem: str, facts: tuple[Node, ...] | None = None) -> None:
        if free_names(goal := simplified(goal)) or not evaluate(goal, {}):
            located = f"at {self.line}: {problem}" if self.line else problem
            self.needs[Need(self.path.facts if facts is None else facts, goal, located)] = None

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
