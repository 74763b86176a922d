"""The user's `key`, which stands for some of the program's variables at the head of a loop."""

import copy
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from exactgames.errors import ArgumentError, RulesError, nearest
from exactgames.explore.programs.freezing import Frozen, Label
from exactgames.explore.programs.snapshot import MISSING
from exactgames.explore.programs.stack import StackLevel
from exactgames.explore.replay.trail import Abandon, Refused
from exactgames.explore.tracing.opaque import Learnt
from exactgames.explore.tracing.tracers import plain
from exactgames.runtime.usercode import blame, require_function

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner


HIDDEN = Label()  # begins the description of what a key hides


class Hidden(NamedTuple):
    """The variables that the key stands for in one state."""

    owners: Mapping[str, object]  # for each name, the variables of a frame or of a module
    values: list[object]
    inside: Frozen  # all that they hold, whose counts can still be traced
    stands_for: object

    def covers(self, variables: object, name: str) -> bool:
        return self.owners.get(name) is variables


class Key:
    """The claim may be meant for the passes of the main loop alone. Inner loops where it fails are `passed_over`."""

    def __init__(self, function: Callable[..., object], variables: Collection[str], runner: "Runner") -> None:
        require_function("key", function, "lambda hand: sorted(hand)")
        try:
            parameters = inspect.signature(function).parameters.values()
        except ValueError:
            parameters = {}.values()  # type: ignore[assignment]
        self.names = [p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
        if not self.names:
            raise ArgumentError("key needs parameters named for variables of the simulation, as in lambda hand: ...")
        for name in self.names:
            if name not in variables:
                raise ArgumentError(f"key names {name}, which is no variable of the game. {nearest(name, variables)}")
        self.function, self.runner = function, runner
        self.passed_over: set[int] = set()
        self.depths: dict[int, int] = {}  # of each loop where it has applied: how many loops were open there

    def _owner(self, name: str, stack: Sequence[StackLevel]) -> Mapping[str, object] | None:
        for level in stack:
            if name in level.variables:
                return level.variables
        scopes = [level.frame.f_globals for level in stack] + self.runner.world.scopes
        return next((scope for scope in scopes if name in scope), None)

    def is_in_scope(self, stack: Sequence[StackLevel]) -> bool:
        """Whether the run is in a loop, and all the variables have values."""
        is_bound = all(self._owner(name, stack) is not None for name in self.names)
        return is_bound and next(self.runner.enclosing_loops(), None) is not None

    def applies_at(self, loop: int) -> bool:
        if loop not in self.depths:
            self.depths[loop] = len(set(self.runner.enclosing_loops()))
        return loop not in self.passed_over

    def values(self, stack: Sequence[StackLevel]) -> list[object]:
        return [(self._owner(name, stack) or {}).get(name, MISSING) for name in self.names]

    def hide(self, stack: Sequence[StackLevel]) -> Hidden:
        runner = self.runner
        owners = {name: self._owner(name, stack) or {} for name in self.names}
        values = list(map(plain, self.values(stack)))
        inside = runner.freezer.freeze([HIDDEN, *values], in_full=True)
        decks = runner.draws.decks
        cards = {id(part): part for part in inside.parts if type(part) is decks.card_type}
        shown = values
        if cards:  # the key gets a copy in which the unread cards lie in any one of their orders
            unused = {deck: iter(decks.remaining(deck)) for deck in decks.all}
            shown = copy.deepcopy(values, {card: next(unused[decks.deck_of[card]]) for card in cards})
        try:
            with runner.without_chance("key"):
                result = self.function(*shown)
        except Exception as error:
            runner.hooks.clear_up(error)
            self.fails(blame(error, "key"))
        mutable = [value for value in values if id(value) in inside.met]
        return Hidden(owners, mutable, inside, (result, len(cards)))

    def fails(self, error: RulesError) -> NoReturn:
        """Try again without the inner loops, if there are any."""
        outermost = min(self.depths.values(), default=0)
        signal: Abandon = Refused(error)
        if inner := {loop for loop, depth in self.depths.items() if depth > outermost} - self.passed_over:
            self.passed_over |= inner
            signal = Learnt()
        self.runner.draws.abandon(signal)
