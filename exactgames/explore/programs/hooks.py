"""What rewritten code calls. The names are those that `rewriting` writes."""

import operator
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from threading import get_ident
from types import MethodType
from typing import TYPE_CHECKING, Any, NoReturn

from exactgames.explore.programs.freezing import Unfreezable
from exactgames.explore.programs.rewriting.plan import Operator, Plan
from exactgames.explore.programs.showing import Showing
from exactgames.explore.programs.stand_ins.cells import ArrayOrigin
from exactgames.explore.programs.stand_ins.decks import FaceDown
from exactgames.explore.programs.stand_ins.fields import UnreadField
from exactgames.explore.programs.stand_ins.hands import SortedHand
from exactgames.explore.programs.stand_ins.histories import Array, History, ListOrigin
from exactgames.explore.programs.stand_ins.iterators import VISIBLE, Passes
from exactgames.explore.programs.stand_ins.late import Blank
from exactgames.explore.programs.stand_ins.ledger import Hope, Reordering
from exactgames.explore.programs.stand_ins.scans import ScanSite
from exactgames.explore.programs.stand_ins.sorting import Sorting
from exactgames.explore.programs.stand_ins.subscripts import Subscript
from exactgames.explore.programs.stand_ins.transcripts import Transcript, with_transcripts
from exactgames.explore.programs.stand_ins.wording import Wording, joined
from exactgames.explore.programs.symmetry.bags import KINDS
from exactgames.explore.replay.uniform import NOT_LINEAR, Linear, turns_down_a_draw
from exactgames.explore.tracing.coded import Coded, uncoded
from exactgames.explore.tracing.opaque import is_stand_in, look_at
from exactgames.explore.tracing.quotients import Quotient
from exactgames.explore.tracing.reals import Total, is_rounded
from exactgames.explore.tracing.tracers import TRACED, Tracer, specimen
from exactgames.explore.tracing.transparency import takes_tracers
from exactgames.numbers.reading import is_truth

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner

_WITHOUT_PARTS = frozenset({int, bool, float, str, type(None)})

MOST_SPREAD = 8  # arguments
LONG_LOOP = 5  # passes after the first

_WANTS_AN_INT = re.compile(r"(?<!')\bint(eger)?\b")
_STAND_INS = re.compile(
    r"\b(Tracer|Total|History|Array|Transcript|Unread[A-Z]\w+|RangeDraw|Blank|Cells|Coded|Coin|Quotient|Name|Unshifted"
    r"|HiddenFace|Many|Passed|Spent|Vague|[A-Z]\w+Bag|SortedHand|Wording|Unusable)\b"
)


def _is_numpys_truth(value: object) -> bool:
    """Whether this is one of numpy's truth values, two of which add up to their "or"."""
    return type(value) is not bool and is_truth(value)


def _spread(value: Any) -> Iterable[object]:
    is_short = type(value) in (tuple, dict) and len(value) <= MOST_SPREAD
    return (value.values() if type(value) is dict else value) if is_short else (value,)


class Hooks:
    """Slots, since these are looked up in every pass of the program's loops."""

    __slots__ = (
        "_handing_over", "_in_order", "_latest", "_origins", "_owed", "_runner", "_unspelt", "arrays", "draws", "head",
        "iterators", "late", "lists", "scans", "showing", "sorting", "stops", "subscripts", "sums", "symmetry",
    )  # fmt: skip

    iter, next, joined = staticmethod(iter), staticmethod(next), staticmethod(joined)
    askable = frozenset({History, Array, Transcript, SortedHand, *KINDS, *TRACED})
    kinds = list, set, dict
    nothing, visible, StopIteration, NameError = None, VISIBLE, StopIteration, NameError

    def __init__(self, runner: "Runner", is_muted: bool) -> None:
        self._runner, self.draws, self.late = runner, runner.draws, runner.late
        self.symmetry, self.sorting = runner.symmetry, Sorting(runner)
        self.head: Callable[[int], None] = runner.head
        self.showing = runner.keep(Showing(runner, is_muted))
        self._owed: object = None
        self._latest: Wording | None = None
        self._handing_over: dict[int, Reordering] = {}  # the sums by which a recursive call takes its caller's amount
        self._in_order: set[int] = set()  # the comprehensions whose items are rounded as they are added up

    def take(self, plan: Plan) -> None:
        """Get ready for each numbered place in the code, once all of it is rewritten."""
        ledger, pools = self._runner.ledger, self._runner.pools
        self.stops = [plan.by_passes and loop.is_open for loop in plan.loops]  # whether runs merge at each head
        self.iterators: list[Operator] = [iter] * len(plan.loops)
        self.sums = [with_transcripts(operation, ListOrigin(ledger)) for operation in plan.sums]
        self._origins = [ListOrigin(ledger, pools) for _ in range(plan.lists)]
        self.lists: list[Operator] = [*self._origins]
        self.scans = [ScanSite(self._runner, uses) for uses in plan.scans]
        self.subscripts = [Subscript(self._runner) for _ in range(plan.subscripts)]
        self.arrays = [ArrayOrigin(ledger) for _ in range(plan.arrays)]
        if plan.seeks_symmetry:
            self.lists = [partial(self._bag_or_list, *pair) for pair in enumerate(self.lists)]
        self._unspelt = [Hope(ledger) for _ in range(plan.texts)]

    def hope_again(self) -> None:
        """Forget what was given up while the program's containers were all hoped to be bags, and its draws names."""
        self.late.hope_again()
        if not self.symmetry.has_names:
            self.draws.forget_fields()
        for origin in self._origins:
            origin.is_plain &= not origin.has_met_names

    def _bag_or_list(self, site: int, origin: Operator, *first: object) -> object:
        if first and (made := self.symmetry.made(site, items := list(first))) is not items:
            return made
        return origin(*first) if first else self.symmetry.begun(site, None, origin, list)

    def passes(self, items: Iterable[object]) -> Iterator[object]:
        """`iter`, for a loop that has turned out to be long and to hold states."""
        kind, runner = type(items), self._runner
        is_lasting = kind is range or kind is str or (kind in (list, tuple) and id(items) in runner.known)
        return Passes(items) if is_lasting and items[LONG_LOOP:] and runner.ledger.is_open() else iter(items)  # type: ignore[index,arg-type]

    def whole(self, value: Any) -> object:
        """Return an end of a range."""
        return value if type(value) is Tracer else operator.index(value)

    def before_call(self, function: object, arguments: tuple[object, ...]) -> None:
        """See to it that no tracer goes to code which might tell it from a number, and not say so."""
        if _WITHOUT_PARTS.issuperset(map(type, arguments)):
            return
        given = [value for value in arguments if type(value) not in _WITHOUT_PARTS]
        spread = [part for value in given for part in _spread(value)]  # in case they are passed with * or **
        functions = [function, *(value for value in spread if callable(value) and not is_stand_in(value))]
        if function is hasattr and type(arguments[0]) is Total:  # which has every special method
            look_at(arguments[0])
        if not all(map(takes_tracers, functions)) and self._runner.is_in_run():
            for value in given:
                with suppress(Unfreezable):
                    for tracer in self._runner.freezer.freeze([value], in_full=True).tracers:
                        tracer.look()

    def is_unread(self, site: int, value: object) -> bool:
        """Return whether to leave a text that shows this unspelt.

        Where that is so for a tracer it must be so for any number, or a replay would hold another state. It is never so
        for a card: a look at one does not begin the search again, so the text would have to be in the state.
        """
        value = uncoded(value)
        kind, hope, ledger = type(value), self._unspelt[site], self._runner.ledger
        if kind in TRACED:
            hope.hold()
        if ledger.is_number(value):
            return hope.is_held and ledger.is_open()
        return issubclass(kind, Linear) or (is_stand_in(value) and not issubclass(kind, FaceDown | Quotient))

    def unread(self, site: int, value: object, form: str) -> Wording:
        if is_number := self._runner.ledger.is_number(value := uncoded(value)):
            format(specimen(value), form)  # for any error
        self._latest = Wording(self._unspelt[site] if is_number else value)
        return self._latest

    def worded(self, site: int, spell: Operator, *values: object) -> object:
        """For `str`, ``"...".format`` and ``"..." %``."""
        for value in values:
            for part in value if type(value) is tuple else (value,):
                if self.is_unread(site, part):
                    return self.unread(site, part, "")
        return spell(*values)

    def time(self, clock: Callable[[], float]) -> float:
        """Read the clock for what is only shown. Called from here, that is not taken for a source of chance."""
        return clock()

    def leave_generator(self) -> NoReturn:
        raise RuntimeError("generator raised StopIteration")

    def unordered(self, site: int, items: object) -> object:
        return items.unordered() if type(items) is History and site not in self._in_order else items

    def summand(self, site: int, item: object) -> object:
        """Return an item of a comprehension whose order is thought not to matter."""
        if type(item) not in (int, bool) and site not in self._in_order and is_rounded(item):
            self._in_order.add(site)
            self._runner.learn()
        return item

    def seen(self, value: object) -> object:
        look_at(value)
        return value

    def seen_through(self, value: object) -> object:
        """A pattern can reach any part."""
        try:
            parts = self._runner.freezer.freeze([value], in_full=True).everything
        except Unfreezable:
            parts = [value]
        for part in parts:
            if type(part) is not Tracer:  # which any pattern takes for an int
                look_at(part)
        return value

    def type_of(self, value: object) -> object:
        if type(value) in TRACED:
            return type(specimen(value))
        return value.stands_for if issubclass(type(self.seen(value)), Linear) else type(value)  # type: ignore[attr-defined]

    def same(self, one: object, other: object) -> bool:
        if one is other:
            return True
        if Coded in (type(one), type(other)) and bool in (type(specimen(one)), type(specimen(other))):
            return one is not None and other is not None and self.same(uncoded(one), uncoded(other))
        for value, rival in (one, other), (other, one):
            if is_stand_in(value) and type(value) is not History:  # which is itself, as the list would be
                deck = self._runner.draws.decks.deck_of.get(id(value))
                may_be_none = type(value) in (UnreadField, Blank) or (deck and any(x is None for x in deck.items))
                if rival is not None or may_be_none:
                    look_at(value)
        return False

    def pass_signal(self) -> None:
        runner = self._runner
        if runner.thread == get_ident() and runner.draws.signal:
            raise runner.draws.signal

    def caught(self) -> None:
        """At the start of each handler. Our signals pass on, and an error that a stand-in caused never happened."""
        self.pass_signal()
        if self._runner.thread == get_ident() and isinstance(error := sys.exception(), Exception):
            self.clear_up(error)

    def clear_up(self, error: Exception) -> None:
        """If code in C has turned a stand-in down, look at it. The error mostly names its type."""
        runner = self._runner
        if turns_down_a_draw(error):
            runner.draws.refuse(TypeError(NOT_LINEAR).with_traceback(error.__traceback__))
        named = isinstance(error, TypeError | AttributeError) and _STAND_INS.search(str(error))
        if not (named or (isinstance(error, TypeError) and self.draws.is_tracing and _WANTS_AN_INT.search(str(error)))):
            return
        suspects: list[list[object]] = []
        trace = error.__traceback__
        while trace:
            frame = trace.tb_frame
            if runner.standings.knows(frame.f_code):
                standing, variables = runner.standings.at(frame.f_code, trace.tb_lasti), frame.f_locals
                arguments = [variables.get(name) for name in standing.stop.arguments] if standing else []
                suspects = [arguments, [*variables.values()], *suspects]
            trace = trace.tb_next
        for value in (value for values in suspects for value in values):
            try:
                parts = runner.freezer.freeze([value], in_full=True).everything
            except Unfreezable:
                continue
            for part in parts:
                if is_stand_in(part) and type(part).__name__ == (named[0] if named else "Tracer"):
                    look_at(part)
        if named and "returned non-string (type Wording)" in str(error):  # by a `__str__`, whose frame has gone
            look_at(self._latest)
        if named:
            runner.give_up_stand_ins()

    def take_owed(self) -> object:
        if self._runner.thread != get_ident():
            return None
        owed, self._owed = self._owed, None
        return owed

    def hand_over(self, site: int, callee: object, owed: object, amount: object) -> bool:
        """Let the callee add `amount`, and what is `owed`, to its result, if it is the caller's own function."""
        runner = self._runner
        function = callee.__func__ if type(callee) is MethodType else callee
        if runner.thread != get_ident() or getattr(function, "__code__", None) is not sys._getframe(1).f_code:
            return False
        if (amount := uncoded(amount)) is not None:
            if not runner.ledger.is_number(amount) or _is_numpys_truth(specimen(amount)):
                return False
            reordering = self._handing_over.setdefault(site, Reordering(runner.ledger))
            if not reordering.allows(amount):
                return False
            owed = reordering.doubted((0 if owed is None else owed) + amount)  # type: ignore[operator]
        self._owed = owed
        return True

    def settled(self, owed: object, value: object) -> object:
        if owed is None:
            return value
        total = owed + value  # type: ignore[operator]
        for reordering in self._handing_over.values() if is_rounded(value) else ():
            reordering.allows(value)
            total = reordering.doubted(total)
        return total

    type = type  # last, since it hides the name in this class
