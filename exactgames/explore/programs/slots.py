"""Which numbers of a state are slots, and which of those a state must keep.

A number becomes a slot if the code counts with it, or if it is seen to vary. A slot is first hoped to be a total, which
is carried on but never read. Once a run reads it, it is *kept*, and so are the slots that it is worked out from.

A count that is read only to compare it with thresholds gets a *cap*. Above that it is a total again, of which only that
is known. Floats are never kept in slots, and no number is if there is a key. When such a slot is read it gets a cap, or
else it is *fixed*: its value is part of the shape from then on.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from exactgames.explore.programs.freezing import Frozen, spelt
from exactgames.explore.programs.sites import CARDS_LEFT, COUNT, Layout, Site, holder_parts
from exactgames.explore.tracing.opaque import Learnt
from exactgames.explore.tracing.reals import LARGEST_FLOAT, Marks, Real, Total
from exactgames.explore.tracing.trace import Thresholds
from exactgames.explore.tracing.tracers import TRACED, Tracer, plain, specimen

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner

MOST_CAPS = 3  # a count whose threshold keeps rising is being compared with a variable
PAST_THE_THRESHOLD = 8  # by so much, a count is taken to go on for ever

NO_MARKS = Marks()
_NOWHERE = Site(None, 0, int, "", -1)


class Reshaped(Learnt):
    """Other numbers are slots now, so shapes and commands must be found again."""


class Widened(Reshaped):
    """More slots are kept now. The commands still hold, but the states must be found again."""


class Hole(NamedTuple):
    """One slot of a state: its place among the numbers, where it is held, and what is known of it."""

    place: int
    site: Site
    marks: Marks


class Reading(NamedTuple):
    """A state, taken apart. `key` is the same for states of one shape, and `frame` for those with one skeleton."""

    frame: Hashable
    key: Hashable
    numbers: list[Any]
    holes: list[Hole]
    values: list[Any]  # the number in each of those


def reading_of_result(frozen: Frozen) -> Reading:
    """Return a result taken apart. Its slots are its tracers, which need no sites since nothing is written there."""
    key, slots = list(map(_spelt_or_traced, frozen.numbers)), dict[int, int]()
    holes: list[Hole] = []
    for place, number in enumerate(frozen.numbers):
        if type(number) in TRACED:
            if id(number) not in slots:
                slots[id(number)] = len(holes)
                holes.append(Hole(place, _NOWHERE, NO_MARKS))
            key[place] = (slots[id(number)],)
    return Reading(frozen.skeleton, (frozen.skeleton, *key), frozen.numbers, holes, frozen.tracers if holes else [])


def with_hidden(visible: Reading, hidden: Reading) -> Reading:
    """Return a state of which a key hides some variables. Only their slots count, which come after the others."""
    first = len(visible.numbers)
    holes = [hole._replace(place=first + k) for k, hole in enumerate(hidden.holes)]
    names = tuple([(site.name, site.kind) for _, site, _ in holes])
    numbers = visible.numbers + hidden.values
    key = visible.key, names, *(hole.marks for hole in holes)
    return Reading((visible.frame, names), key, numbers, visible.holes + holes, visible.values + hidden.values)


def _spelt_or_traced(number: Real) -> Real:
    return number if type(number) in TRACED else spelt(number)


class _Known:
    """A layout, with the numbers that were first seen in it, and its sites that may be slots as of some `version`."""

    __slots__ = ("candidates", "first", "floats", "layout", "marked", "version")

    def __init__(self, layout: Layout, numbers: Sequence[Real]) -> None:
        self.layout, self.first, self.version = layout, list(map(specimen, numbers)), -1
        self.floats = [place for place, kind in enumerate(layout.kinds) if issubclass(kind, float)]
        self.candidates: list[Hole] = []
        self.marked: list[int] = []  # those among them that may have marks, the last one first


class Slots:
    """What has been learnt of the program's numbers, by the names and keys of their sites."""

    def __init__(self, runner: "Runner") -> None:
        self._runner = runner
        self._known: dict[Hashable, _Known] = {}
        self._keys: dict[Hashable, int] = {}
        self._version = 0
        self.is_watching = True  # for what varies, in games whose states are not kept
        self._counted = {"latest", "passes"}  # which are those of `iterators`
        self._varying: set[str] = set()
        self._fixed: set[Hashable] = set()
        self.kept: set[int] = set()
        self.plain: set[int] = set()  # kept, and never traced
        self.traces_kept = True
        self.takes_all = False  # the whole numbers for slots, since any may depend on a parameter
        self._feeders: defaultdict[int, dict[int, Site]] = defaultdict(dict)
        self.caps: dict[str, Real] = {}
        self._caps_tried: Counter[str] = Counter()
        self.thresholds: dict[str, Real] = {}  # above which no comparison has changed its answer
        self._falls: dict[str, int] = {}  # the greatest value from which a move was seen to take something
        self.pinned: set[str] = set()

    def take(self, counted: Iterable[str]) -> None:
        self._counted.update(counted)

    def is_counted(self, site: Site) -> bool:
        return site.name in self._counted or site.name.startswith(COUNT)

    def can_keep(self, site: Site) -> bool:
        return site.kind is int and self._runner.key is None

    def _is_slot(self, site: Site) -> bool:
        if site.family in self._fixed or not self._runner.has_stand_ins:
            return False
        if self._runner.key and site.name.startswith(CARDS_LEFT):
            return False
        if self.takes_all and site.kind is int:
            return True
        may_count = site.is_item and self._runner.plan.counts_items
        return self.is_counted(site) or (site.name in self._varying and (self.can_keep(site) or may_count))

    def begin_again(self, signal: type[Learnt]) -> NoReturn:
        self._version += 1
        self._runner.learn(signal)

    def layout(self, frozen: Frozen, anchors: Sequence[Hashable]) -> Layout:
        return Layout(frozen, self._runner.freezer, anchors, self._keys, self._runner.plan.counted)

    def _first_sight(self, frozen: Frozen, anchors: Sequence[Hashable]) -> _Known:
        layout = self.layout(frozen, anchors)
        unlisted = [pair for pair in holder_parts(layout.in_holders) if pair[1] not in pair[0].holder.always_listed]
        for changes, name in unlisted:
            changes.holder.always_listed.add(name)
        if unlisted and not self.is_watching:
            self.begin_again(Reshaped)
        self._runner.notice_long_loops()
        return _Known(layout, frozen.numbers)

    def read(self, frozen: Frozen, anchors: Callable[[], Sequence[Hashable]]) -> Reading:
        """Return the state with its slots picked out. Tracers elsewhere are pinned. `anchors` is as for a layout."""
        skeleton = frozen.skeleton
        if (known := self._known.get(skeleton)) is None:
            known = self._known[skeleton] = self._first_sight(frozen, anchors())
        numbers, sites = frozen.numbers, known.layout.sites
        if self.is_watching:
            self.notice(known, numbers)
        if known.version != self._version:
            self._pick_candidates(known)
        holes, key, values = known.candidates, numbers.copy(), []
        if known.marked:
            holes = holes.copy()
            for slot in known.marked:
                if (marks := self._marks(hole := holes[slot], numbers)) is None:
                    del holes[slot]
                elif marks is not NO_MARKS:
                    holes[slot] = Hole(hole.place, hole.site, marks)
        for place in known.floats:
            key[place] = _spelt_or_traced(numbers[place])
        for place, _, marks in holes:
            key[place] = marks
            values.append(numbers[place])
        if not TRACED.isdisjoint(map(type, key)):
            for place, number in enumerate(key):
                if type(number) in TRACED:
                    key[place] = numbers[place] = self._outside_a_slot(number, sites[place])
        return Reading(known, (known, *key), numbers, holes, values)

    def _pick_candidates(self, known: _Known) -> None:
        holes = [Hole(k, site, NO_MARKS) for k, site in enumerate(known.layout.sites) if site and self._is_slot(site)]
        marked = [k for k, (_, site, _) in enumerate(holes) if site.kind is not int or site.name in self.caps]
        known.candidates, known.marked, known.version = holes, marked[::-1], self._version

    def _marks(self, hole: Hole, numbers: list[Any]) -> Marks | None:
        """Return what the shape holds for a number that may be a slot, or None if here it is to be none."""
        site, number = hole.site, numbers[hole.place]
        marks = number._marks._replace(above=None) if type(number) is Total and site.kind is not int else NO_MARKS
        can_keep = self.can_keep(site)
        if (cap := self.caps.get(site.name)) is not None and (site.key in self.kept or not can_keep):
            return marks._replace(above=cap) if number > cap else marks if can_keep else None
        is_odd = type(number) not in TRACED and site.kind is not int and not abs(number) < LARGEST_FLOAT
        return None if is_odd else marks

    def _outside_a_slot(self, number: Tracer | Total, site: Site | None) -> object:
        is_kept = type(number) is Tracer and number.is_kept()
        if site and not is_kept and site.family not in self._fixed and not self.is_counted(site):
            self._counted.add(site.name)
            self.begin_again(Reshaped)
        return plain(number)

    def notice(self, frame: Any, numbers: Sequence[Real]) -> bool:
        """Note the names whose numbers differ from the first that had this frame. Return whether that makes slots."""
        now = list(map(specimen, numbers))
        if now == frame.first:
            return False
        sites = [site for site, one, other in zip(frame.layout.sites, now, frame.first) if site and one != other]
        if not (new := [site for site in sites if site.name not in self._varying]):
            return False
        were_none = [site for site in new if not self._is_slot(site)]
        self._varying.update(site.name for site in new)
        self._version += 1
        return any(map(self._is_slot, were_none))

    def feeds(self, source: Site, target: Site) -> None:
        """Note that some move works a slot out from another, so that keeping the one means keeping the other."""
        if self.can_keep(source):
            self._feeders[target.key][source.key] = source

    def note_thresholds(self, holes: Sequence[Hole], thresholds: Thresholds) -> None:
        for slot, threshold in thresholds.items():
            name = holes[slot].site.name
            if threshold == math.inf:
                self.pinned.add(name)
            elif threshold > self.thresholds.get(name, -math.inf):
                self.thresholds[name] = threshold

    def need(self, holes: Sequence[Hole], thresholds: Thresholds, plainly: bool = False) -> NoReturn:
        """See to it that these slots can be read, with plain numbers in them if need be, and begin again."""
        self.need_all([(holes, thresholds)], plainly)

    def need_all(self, needs: Iterable[tuple[Sequence[Hole], Thresholds]], plainly: bool = False) -> NoReturn:
        before, reshaped = (len(self.kept), len(self.plain), len(self._fixed)), set[str]()
        for holes, thresholds in needs:
            self.note_thresholds(holes, thresholds)
            for slot, threshold in thresholds.items():
                _, site, marks = holes[slot]
                if marks.above is None and self.can_keep(site):
                    reshaped |= self._keep(site) & self.caps.keys()  # since a cap applies only to what is kept
                    self.plain.update([site.key] * plainly)
                elif site.name not in reshaped and self._raise_cap(site, threshold):
                    reshaped.add(site.name)
        is_unwinding = isinstance(self._runner.draws.signal, Learnt)  # so a `finally` may read the same slot again
        if not (reshaped or is_unwinding) and before == (len(self.kept), len(self.plain), len(self._fixed)):
            self._runner.give_up_stand_ins()  # it is a tracer of an earlier run, which was kept out of sight
        self.begin_again(Reshaped if reshaped or len(self._fixed) > before[2] else Widened)

    def _keep(self, first: Site) -> set[str]:
        """Keep this site and all that feed it, and return the names of those that are new."""
        waiting, names = [first], set[str]()
        for site in waiting:
            if site.key not in self.kept:
                self.kept.add(site.key)
                names.add(site.name)
                waiting += self._feeders[site.key].values()
        return names

    def _raise_cap(self, site: Site, threshold: Real) -> bool:
        """Give the site this cap or, if that cannot help, none. Return whether the caps have changed."""
        name = site.name
        self._caps_tried[name] += 1
        if self.caps.get(name, -math.inf) < threshold < math.inf and self._caps_tried[name] <= MOST_CAPS:
            if name in self.caps and self.can_keep(site):  # the threshold may be another number of the state
                threshold = max(threshold, 4 * abs(self.caps[name]) + PAST_THE_THRESHOLD)
            self.caps[name] = threshold
            return True
        self._caps_tried[name] = MOST_CAPS
        if not self.can_keep(site):
            self._fixed.add(site.family)
        return self.caps.pop(name, None) is not None

    def need_for(self, holes: Sequence[Hole], slots: Collection[int], target: Site) -> NoReturn:
        """A kept slot is worked out from these. If they are above a cap, it may get away with the same cap."""
        above = [cap for slot in slots if (cap := holes[slot].marks.above) is not None]
        if above and not self._caps_tried[target.name]:
            self._raise_cap(target, max(*above, self.thresholds.get(target.name, -math.inf)))
            self.begin_again(Reshaped)
        self.need(holes, dict.fromkeys(slots, math.inf))

    def fix(self, site: Site) -> NoReturn:
        self._fixed.add(site.family)
        self.begin_again(Reshaped)

    def count_to_cap(self, holes: Sequence[Hole], slots: Iterable[int], values: Sequence[int]) -> Site | None:
        """Return a count that has gone well past all that it was compared with, and all that it fell from."""
        for slot in slots:
            site, floor = holes[slot].site, values[slot] - PAST_THE_THRESHOLD
            is_past = floor > self.thresholds.get(name := site.name, math.inf)
            if is_past and floor > self._falls.get(name, -math.inf) and not self._caps_tried[name]:
                return site
        return None

    def cap(self, site: Site) -> NoReturn:
        self._raise_cap(site, max(self.thresholds[site.name], self._falls.get(site.name, -math.inf)))
        self.begin_again(Reshaped)

    def has_fallen(self, site: Site) -> bool:
        return site.name in self._falls

    def note_fall(self, site: Site, value: int) -> None:
        self._falls[site.name] = max(value, self._falls.get(site.name, value))

    def give_up_tracing(self) -> None:
        """Write plain numbers in all the slots that are kept, unless that is done already."""
        if self.traces_kept and self.kept:
            self.traces_kept = False
            self.begin_again(Reshaped)
