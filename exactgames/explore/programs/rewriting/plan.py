"""The numbered places in rewritten code, which it passes to the hooks of a run."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import count
from types import CodeType
from typing import Literal, NamedTuple, TypeAlias

Operator: TypeAlias = Callable[..., object]
DisplayKind: TypeAlias = Literal["print", "log", "idle"]

FIRST_MARK = 1_000_000  # a stop's number is kept as its column, past those of any real line
GOING, LEFT, RETURNED = range(3)  # how a pass of a scan has ended


@dataclass(eq=False)
class Stop:
    """A call or a yield that is a statement of its own, so that nothing but variables is pending in its frame."""

    held: tuple[str, ...]  # variables for what `for` and `with` keep on the stack
    callee: str | None = None  # the variable that holds what is called; None for a yield or a loop's head
    arguments: tuple[str, ...] = ()
    is_tail: bool = False  # its result is returned at once
    is_last: bool = False  # None is returned at once


class Loop(NamedTuple):
    """A loop, or a function, which loops if it recurs."""

    filename: str
    first_line: int
    last_line: int
    is_function: bool
    is_open: bool  # it is a `while`, or it recurs
    counter: tuple[str, str] | None = None  # of a loop over a range by passes: the variables for its place and its end

    def holds(self, filename: str, line: int) -> bool:
        return self.first_line <= line <= self.last_line and filename == self.filename


class Display(NamedTuple):
    """A call that only shows something or waits."""

    kind: DisplayKind
    arguments: Callable[..., tuple[object, ...]]  # from the values of their leaves


class Uses(NamedTuple):
    """The globals and built-in functions that some code names, and the attributes."""

    outer: set[str]
    attributes: set[str]


@dataclass
class Plan:
    seeks_structure: bool = False  # the game is large, so the hooks that only cost a small one time are worth having
    by_passes: bool = False  # states are at the heads of loops, before their tests, whether or not a pass draws
    stops: list[Stop] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    straights: set[int] = field(default_factory=set)  # the loops that stand for all the statements of a function
    shuffles: bool = False  # some code names shuffle or permutation
    removes: bool = False  # some code calls a method named remove
    takes_out: bool = False  # some code calls pop or remove, or deletes an item
    sums: list[Operator] = field(default_factory=list)  # the operator of each sum that may be a count
    # The variables and attributes that such sums add to. Ours for a count's old value come with the name of the count.
    counted: dict[str, str] = field(default_factory=dict)
    counts_items: bool = False  # some sum adds to an item of a list or a dict
    variables: Iterator[int] = field(default_factory=count)  # the numbers for the variables that we add
    texts: int = 0  # that may be left unspelt
    lists: int = 0  # that may be histories
    arrays: int = 0  # whose cells may be slots
    subscripts: int = 0  # whose index is no constant
    scans: list[Uses] = field(default_factory=list)  # of each loop that may be one
    uses: dict[int, Uses | None] = field(default_factory=dict)  # by the id of each function, if a scan may call it
    changed_attributes: set[str] = field(default_factory=set)  # that some code assigns to after an object is made
    codes: dict[int, CodeType] = field(default_factory=dict)  # all the rewritten code, by id
    displays: list[Display] = field(default_factory=list)
    users_names: Collection[str] = ()  # of the program's own functions, methods and properties
    shows_with_effects: bool = False  # making the text of one of its objects may change something, or divide
    reads_output: bool = False  # it may read back a stream in memory
    has_active_lookups: bool = False  # a subscript or an attribute may change something, or draw
    is_nosy: bool = False  # some code could tell a stand-in from the real thing without asking it

    @property
    def seeks_symmetry(self) -> bool:
        return self.seeks_structure and not self.by_passes

    def new_sum(self, operation: Operator) -> int:
        self.sums.append(operation)
        return len(self.sums) - 1

    def new_text(self) -> int:
        self.texts += 1
        return self.texts - 1

    def new_list(self) -> int:
        self.lists += 1
        return self.lists - 1
