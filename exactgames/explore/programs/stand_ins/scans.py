"""Loops that only sum a growing list up, as one that finds the value of a hand does.

Such a loop is a scan: its variables after one more item depend only on what they were, and on that item. So the list
makes a pass for each item as that comes, and a state holds the variables in place of the items. The loop then only
fetches them. A comprehension is a scan too, whose result is another growing list.

That is right if a pass does the same whenever it is made. So it must begin with the same values, and reach nothing
that draws or changes. `Constants` sees to that.
"""

import builtins
import marshal
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, EnumType
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn

from exactgames.chain.parts import attributes
from exactgames.explore.programs.rewriting.mutations import ANY
from exactgames.explore.programs.rewriting.plan import GOING, Operator, Uses
from exactgames.explore.programs.rewriting.scan_steps import MAKING
from exactgames.explore.programs.stand_ins.fields import UnreadField
from exactgames.explore.programs.stand_ins.histories import History, ListOrigin
from exactgames.explore.programs.stand_ins.late import RangeDraw, UnreadChoice
from exactgames.explore.programs.stand_ins.transcripts import Transcript, with_transcripts
from exactgames.explore.programs.symmetry.names import Name
from exactgames.explore.reach import module_is_users
from exactgames.explore.tracing.coded import Coded, uncoded
from exactgames.explore.tracing.opaque import is_stand_in
from exactgames.explore.tracing.reals import Total
from exactgames.explore.tracing.tracers import Tracer

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner

MOST_STARTS = 4  # of one loop; more come from beginning with a variable

_UNCHANGING = {int, bool, str, float, type(None), Tracer, Total, Coded, Name, RangeDraw, UnreadChoice, Transcript}
_HARMLESS = (
    abs, all, any, bool, chr, dict, divmod, enumerate, float, int, isinstance, len, list, max, min, ord, range,
    reversed, round, set, sorted, str, sum, tuple, zip, math,
)  # fmt: skip


class _Unfit(Exception):
    """A pass might not do the same whenever it is made."""


def _spelt(data: object) -> bytes:
    """Return a spelling of plain data, which tells 1 from True."""
    try:
        return marshal.dumps(data, 2)  # type: ignore[arg-type]
    except ValueError:
        raise _Unfit from None


class Constants:
    """All that the passes of one loop can reach. It is plain data, or code that only reads such data and the items."""

    def __init__(self, runner: "Runner") -> None:
        self._runner = runner
        self._code: dict[tuple[int, str], tuple[Mapping[str, object], object]] = {}  # with its scope
        self._data: dict[tuple[int, str], tuple[Mapping[str, object], bytes]] = {}
        self._attributes: set[str] = set()  # that are named
        self._classes: set[type] = set()

    def take(self, uses: Uses | None, scope: Mapping[str, object]) -> None:
        """Take in what some code names."""
        if uses is None or any(name.startswith("__") for name in uses.attributes):
            raise _Unfit
        for name in uses.outer:
            self._take_member(scope if name in scope else vars(builtins), name)
        if not uses.attributes <= self._attributes:
            self._attributes |= uses.attributes
            for kind in [*self._classes]:
                self._take_class(kind)

    def _take_member(self, scope: Mapping[str, object], name: str, owner: object = None) -> None:
        if (place := (id(scope if owner is None else owner), name)) in self._code or place in self._data:
            return
        value = scope.get(name, self)
        is_an_error = type(value) is type and issubclass(value, Exception) and value.__module__ == "builtins"
        is_harmless = any(value is own for own in _HARMLESS)
        if type(value) not in (FunctionType, property, EnumType) and not (is_an_error or is_harmless):
            self._data[place] = scope, _spelt(value)
            return
        self._code[place] = scope, value
        if type(value) is EnumType:
            self._take_class(value)
        elif type(function := getattr(value, "fget", value)) is FunctionType:
            if function.__closure__ or not self._are_unchanging([function.__defaults__, function.__kwdefaults__]):
                raise _Unfit
            self.take(self._runner.plan.uses.get(id(function)), function.__globals__)

    def _take_class(self, kind: type) -> None:
        self._classes.add(kind)
        for base in (base for base in kind.__mro__ if module_is_users(base.__module__)):
            for name, member in vars(base).items():
                is_users = id(getattr(member, "fget", member)) in self._runner.plan.uses
                is_special = name.startswith("__") and name not in MAKING and is_users
                is_a_field = isinstance(member, Enum) or type(member).__name__ in ("member_descriptor", "_tuplegetter")
                if is_special or (name in self._attributes and not is_a_field):
                    self._take_member(vars(base), name, base)

    def _are_unchanging(self, values: Iterable[object]) -> bool:
        return all(type(value) in _UNCHANGING or self._is_unchanging(value) for value in values)

    def _is_unchanging(self, value: Any) -> bool:
        kind, decks, changed = type(value), self._runner.draws.decks, self._runner.plan.changed_attributes
        if kind is UnreadField or kind is decks.card_type:
            deck = decks.pile_of(value._card if kind is UnreadField else value)[0]
            return bool(deck.piles.spelling) or self._are_unchanging(deck.items)
        if kind is tuple:
            return self._are_unchanging(value)
        if is_stand_in(value) or not module_is_users(kind.__module__):
            return False
        if kind not in self._classes:
            self._take_class(kind)
        own = {} if isinstance(value, Enum) else attributes(value)
        is_an_object = isinstance(value, Enum) or all(module_is_users(base.__module__) for base in kind.__mro__[:-1])
        parts = [*own.values(), *(tuple.__iter__(value) if isinstance(value, tuple) else ())]
        is_fixed = changed.isdisjoint({ANY, *own, *self._attributes}) and (is_an_object or isinstance(value, tuple))
        return is_fixed and self._are_unchanging(parts)

    def require(self, values: Iterable[object] = ()) -> None:
        """Raise unless all is as it was first found, and these values can never change."""
        if not (
            self._are_unchanging(values)
            and all(scope.get(name) is value for (_, name), (scope, value) in self._code.items())
            and all(_spelt(scope.get(name, self)) == spelling for (_, name), (scope, spelling) in self._data.items())
        ):
            raise _Unfit


class Scan:
    """One loop with one `start`. A comprehension has an `origin` for its results instead."""

    def __init__(self, site: "ScanSite", step: Operator, start: bytes, origin: ListOrigin | None) -> None:
        self.site, self._step, self._start, self._origin = site, step, start, origin

    def begun(self) -> object:
        return self._origin() if self._origin else [GOING, *marshal.loads(self._start)[0]]

    def after(self, so_far: Any, item: object) -> object:
        """Return what the loop has made of the items, once there is one more."""
        if not self._origin and so_far[0] != GOING:
            return so_far
        site, given = self.site, marshal.loads(self._start)
        try:
            site.constants.require([item])
            made: Any = self._step(item, *(() if self._origin else so_far[1:]), *given[1])
            site.constants.require(made)
            if _spelt(given) != self._start:
                raise _Unfit
        except Exception as error:  # which the program itself may never come to
            site.runner.hooks.clear_up(error)
            site.give_up()
        if not self._origin:
            return list(made)
        so_far.extend(made)
        return so_far


class ScanSite:
    """One loop or comprehension of the program, which `uses` some globals and attributes."""

    def __init__(self, runner: "Runner", uses: Uses) -> None:
        self.runner, self._uses, self.constants = runner, uses, Constants(runner)
        self._scans: dict[tuple[ListOrigin, bytes], Scan] = {}
        self.is_hoped = True

    def give_up(self) -> NoReturn:
        self.is_hoped = False
        for (source, _), scan in self._scans.items():
            source.scans[:] = [other for other in source.scans if other is not scan]
        self.runner.learn()

    def is_for(self, items: object) -> bool:
        return type(items) is History and self.is_hoped and self.runner.ledger.is_open() and not items._is_sorted

    def _so_far(self, items: History, step: Any, carried: Sequence[object], fixed: Sequence[object], maps: bool) -> Any:
        try:
            start = _spelt(given := (tuple(carried), tuple(fixed)))
            if (items._source, start) not in self._scans:
                self.constants.take(self._uses, step.__globals__)
                self.constants.require(carried)
                if repr(marshal.loads(start)) != repr(given):  # as for numpy's numbers
                    raise _Unfit
                self._begin(items._source, step, start, maps)
            self.constants.require()
        except _Unfit:
            self.give_up()
        return items.scanned(self._scans[items._source, start])

    def _begin(self, source: ListOrigin, step: Operator, start: bytes, maps: bool) -> NoReturn:
        if len({start, *(known for _, known in self._scans)}) > MOST_STARTS:
            self.give_up()
        scan = Scan(self, step, start, ListOrigin(source.ledger, source.dealer) if maps else None)
        self._scans[source, start] = scan
        source.scans.append(scan)
        self.runner.learn()

    def loop(self, items: History, step: Operator, carried: Sequence[object], fixed: Sequence[object]) -> list[object]:
        """Return how the loop ends, and then what it carries or returns."""
        return self._so_far(items, step, carried, fixed, maps=False).copy()

    def comprehension(self, items: History, step: Operator, function: Any, fixed: Sequence[object]) -> object:
        """Return the list that it makes, or what a `function` such as `any` makes of that."""
        made = self._so_far(items, step, (), fixed, maps=True)
        if function is None:
            return made.copy()
        return (made.answering(function) if type(made) is History else function)(made)

    def joining(self, join: Operator, items: object) -> Callable[[History], object]:
        """Return what to call for ``"".join``. The text is then one that only grows."""
        return self._joined if self.is_for(items) else join

    def _joined(self, items: History) -> object:
        add = with_transcripts(operator.add, ListOrigin(self.runner.ledger))
        return self.loop(items, lambda item, text: (GOING, add(text, uncoded(item))), [""], ())[1]
