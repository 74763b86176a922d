"""One run of a program: from its start, through the choices that lead to a state, to the next state.

A *point* is a random call, or the head of a loop that has turned out to need one. Points are counted, and a state is
found again by its count. There the run writes the numbers of the state that it is to move from, in place of those that
the way there has given. It stops at the first point after a new choice at which everything can be frozen.
"""

import linecache
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from math import inf, prod
from operator import length_hint
from random import Random
from threading import get_ident
from types import FrameType
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

from exactgames.chain.leaves import require_no_distribution
from exactgames.errors import LimitError, RulesError
from exactgames.explore.guards.generators import generators_of
from exactgames.explore.guards.growth import Overgrown
from exactgames.explore.programs.draws import CARD, NAME, RUN_STEPS, SIDE, Draws
from exactgames.explore.programs.freezing import Freezer, Frozen, Label, Unfreezable
from exactgames.explore.programs.hooks import LONG_LOOP, Hooks
from exactgames.explore.programs.idle_loops import PASSES_BETWEEN_LOOKS, Idling
from exactgames.explore.programs.keys import Hidden, Key
from exactgames.explore.programs.late_draws import SPAN, LateDraws
from exactgames.explore.programs.observed_state import START, Departure, Sighting, Visit
from exactgames.explore.programs.pools import Pools
from exactgames.explore.programs.rewriting.liveness import Standings
from exactgames.explore.programs.rewriting.plan import Plan
from exactgames.explore.programs.roots import Changes, Variables
from exactgames.explore.programs.seeds import Seeds
from exactgames.explore.programs.shapes import BEYOND, STUCK
from exactgames.explore.programs.sites import Layout, Site
from exactgames.explore.programs.slots import Reading, Slots, reading_of_result, with_hidden
from exactgames.explore.programs.snapshot import World
from exactgames.explore.programs.stack import ENTER, Heights, StackLevel, enter, entry, levels
from exactgames.explore.programs.stand_ins.decks import Dealt, Deck
from exactgames.explore.programs.stand_ins.hands import NO_READS
from exactgames.explore.programs.stand_ins.histories import ListOrigin
from exactgames.explore.programs.stand_ins.iterators import Count
from exactgames.explore.programs.stand_ins.ledger import Ledger
from exactgames.explore.programs.symmetry.hopes import Symmetry
from exactgames.explore.programs.templates import Template, require_real
from exactgames.explore.programs.writing import Misplaced, Writing
from exactgames.explore.reach import Reach
from exactgames.explore.replay.draws import redraw
from exactgames.explore.replay.rng import ExactRandom
from exactgames.explore.replay.trail import Abandon, Branching, Impure, Rerun, Trail, calling_line
from exactgames.explore.tracing.coded import Codes, uncoded
from exactgames.explore.tracing.opaque import Learnt
from exactgames.explore.tracing.reals import Reals
from exactgames.explore.tracing.tracers import plain_within, specimen, specimens
from exactgames.explore.weights import FloatReader
from exactgames.numbers.types import Scalar
from exactgames.runtime.effects import Containment
from exactgames.runtime.limits import how_to_raise, limit
from exactgames.runtime.usercode import users_line

T = TypeVar("T")
_Rewrite: TypeAlias = tuple[Visit, Writing | None]  # a state that a run comes to, and what to write there

NEVER = sys.maxsize
SIZE_CHECKS = 4  # one state in so many is searched for a value that has grown too long
STEPS_FOR_A_BIT = 500
WRITING_STEPS = 10
BORROWING_STEPS = 5
TRACED_PASS_STEPS = 5
MANY_WAYS = 20  # of the choices so far in one move, for states between statements to be worth while

_ANSWERS = {"Chain", "InfiniteChain", "Play"}
_RANDOM_ANSWER = (
    "The function draws at random and then returns a chain, which could depend on that one draw. Make the draw a move "
    "of the chain, take it out or, for a fixed board, seed the generator in the function."
)
_UNBOUNDED = int, Fraction
_KEYED, _ENDED = Label(), Label()
_IN_ORDER = {type(iter(items)) for items in (range(1), [0], (0,), "e", "é")}


class Call(NamedTuple):
    function: Callable[..., object]
    arguments: tuple[object, ...]
    options: dict[str, object]


class NewChoice(NamedTuple):
    """A random call that a run had no record of, with its law, and the count of points by then."""

    call: str
    asked: object
    options: Sequence[object]
    weights: Sequence[Scalar] | None
    total: int
    points: int


class Stopped(Abandon):
    """The argument is what the observer made of the state."""


class Mismatch(Abandon):
    """The untouched program has made a call that its rewritten self did not. The argument is the line."""


def too_long(where: str) -> Overgrown:
    problem = f"A number, text or list keeps growing, and is too long to go on with at {where}"
    return Overgrown(f"{problem}\nKeep only what matters of it. If it stops growing: {how_to_raise('steps')}")


class OwnGenerator(ExactRandom):
    """What a parameter named rng gets. `Patches` gives it its random calls."""

    merges_runs = True

    def __init__(self, draws: Draws) -> None:
        for name in "replay", "branch", "refuse", "refuse_over", "fail", "groups", "offer_to_stop":
            setattr(self, name, getattr(draws, name))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Code that takes either kind of generator must find Python's, whose randint this has."""
        return Random


def _length(frozen: Frozen) -> int:
    """Return the bits of the longest number in a state, or about the words of its longest text or list."""
    items = max([len(part) for part in frozen.parts if type(part) is str or type(part) is list], default=0)
    sizes = specimens(frozen.numbers)
    if {*map(type, sizes)} != {int}:
        sizes = [x if type(x) is int else abs(x.numerator) | x.denominator for x in sizes if type(x) in _UNBOUNDED]
    return max(items // 8, max(map(abs, sizes), default=0).bit_length())


def _cards(choices: Sequence[Branching]) -> list[Dealt]:
    return [choice.taken for choice in choices if choice.call == CARD]


def _fixed(choice: Branching) -> Branching:
    """A copy, since the odometer goes on to the next option."""
    fixed = Branching()
    fixed.call, fixed.asked, fixed.taken = choice.call, choice.asked, choice.taken
    return fixed


class Runner:
    """`observe` is told of each state. The run stops with its answer, or goes on if that is None.

    A whole simulation `is_contained`: it shows nothing and changes nothing outside Python. A turn is not.
    """

    observe: Callable[[Sighting], object]
    call: Call

    def __init__(
        self, reach: Reach, world: World, most_replays: int, floats: FloatReader, is_contained: bool, plan: Plan
    ) -> None:
        self.world, self.plan = world, plan
        self.known: dict[int, object] = dict(world.objects)
        self.draws = Draws(most_replays, reach, floats, self)
        self.rng = self.keep(OwnGenerator(self.draws))
        self.ledger = Ledger(Reals(floats), self.learn, lambda: self.late.hope_again())
        self.slots = Slots(self)
        self.pools = Pools(self)
        self.entries = {id(Runner.head.__code__), id(redraw.__code__)}  # the code of ours that the program calls
        self.symmetry = Symmetry(self)
        self.late = LateDraws(self)
        self.hooks = self.keep(Hooks(self, is_contained))
        self.seeds = Seeds(generators_of(reach) if is_contained else (), self.learn, self.draws.refuse)
        self.effects = Containment(self.draws.refuse)
        self.already_changed: dict[str, int | None] = {}  # by the script that has set the game up, as in `effects`
        self.longest_value = limit("steps") // STEPS_FOR_A_BIT
        self.standings = Standings(self.plan)
        self.freezer = Freezer(self.known, self.standings, self.draws.decks, reach.sees_identity)
        self.key: Key | None = None
        self.select: Callable[[object], object] | None = None  # the part of the result that is asked about
        self.check_ending: Callable[[], None] = lambda: None  # is called in a run that has ended
        self.has_stand_ins = True
        self.patience = inf  # in steps, after which another search is to look for the game's structure
        self.thread: int | None = None  # in which the program is running
        self.is_running = self.is_untouched = self.is_searching = False
        self.points, self.wake = 0, NEVER  # `point` is called once the one reaches the other
        self.steps = 0
        self.obstacle = ""  # the latest thing that could not be frozen
        self._crowded_at = "", 0  # the latest line that made a choice with no state since the one before
        self.visit = START
        self.on_arrival: Callable[[list[StackLevel]], NoReturn] | None = None
        self._made_at: list[int] = []  # the count of points at each choice of the move
        self._script: tuple[Visit, list[Branching], list[Dealt], list[_Rewrite]] = START, [], [], []
        self._departure = Departure(START)
        self._writing: Writing | None = None  # of the departure
        self._rewrites: list[_Rewrite] = []  # those that this run has yet to make, the next one last
        self._batches: dict[Hashable, ListOrigin] = {}
        self._no_chance = ""
        self._caller: FrameType | None = None  # of the latest draw
        self._callers_site: Hashable = None
        self.has_arrived = False
        self._passes_left = 0
        self._idling: Idling | None = None
        self._read_when_idle: set[str] = set()

    @property
    def crowded_at(self) -> str:
        filename, line = self._crowded_at
        if not line and (code := getattr(self.call.function, "__code__", None)):
            filename, line = code.co_filename, code.co_firstlineno
        return f"{filename}, line {line}: {linecache.getline(filename, line).strip()}".removesuffix(": ")

    def keep(self, value: T) -> T:
        """From now on it is the same in every run."""
        self.known[id(value)] = value
        return value

    def take_plan(self) -> None:
        """Get ready to run, once everything is rewritten."""
        self.hooks.take(self.plan)
        self.ledger.reals.has_quotients = self.plan.by_passes
        self.slots.take(self.plan.counted.values())
        self.has_stand_ins = not self.plan.is_nosy
        self.freezer.codes = Codes() if self.plan.seeks_structure else None

    def take_all_for_slots(self, endless_draws: bool = False) -> None:
        """Make a slot of each whole number, each place in a range, each draw from one, and any `endless_draws` too."""
        self.slots.takes_all = self.late.are_slots = True
        self.late.takes_endless = endless_draws
        for number, loop in enumerate(self.plan.loops):
            self.hooks.stops[number] |= loop.counter is not None

    def is_in_run(self) -> bool:
        return self.thread == get_ident()

    def require_running(self, *_: object, **__: object) -> None:
        if not self.is_running:
            raise RulesError("Something from a simulation was kept, and is used after eg.exact has finished with it.")

    def learn(self, signal: type[Learnt] = Learnt) -> NoReturn:
        if not self.is_searching:
            self.require_running()
        if isinstance(earlier := self.draws.signal, Learnt) and issubclass(signal, type(earlier)):
            signal = type(earlier)  # which spoils more
        self.draws.signal = None  # whatever else has happened in this run may have come of that hope
        self.draws.abandon(signal())

    def give_up_stand_ins(self) -> None:
        if self.has_stand_ins:
            self.has_stand_ins = False
            self.learn()

    def go_beyond(self) -> NoReturn:
        """End a run whose draw has a value too rare to be explored."""
        self.draws.abandon(Stopped(self.observe(BEYOND)))

    def mismatch(self) -> NoReturn:
        self.draws.abandon(Mismatch(calling_line()))

    def _users_frames(self) -> Iterator[FrameType]:
        frame: FrameType | None = sys._getframe(1)
        while frame and (code := frame.f_code) is not ENTER:
            if self.standings.knows(code):
                yield frame
            frame = frame.f_back

    def call_site(self) -> Hashable:
        frame = next(self._users_frames(), None)
        return frame and (id(frame.f_code), id(self.standings.of(frame)))

    def site_of(self, caller: FrameType) -> Hashable:
        """Return where a frame and its caller stand, since one helper may roll all the game's dice."""
        if caller is not self._caller:  # each look at a frame's code calls the audit hooks
            outer = caller.f_back or caller
            self._caller, self._callers_site = caller, (id(caller.f_code), id(outer.f_code), outer.f_lasti)
        return self._callers_site, caller.f_lasti

    def summed(self, items: Iterator[Any]) -> object:
        """Add up whole numbers, in a loop between whose passes runs can merge."""
        so_far = Count()
        for item in items:
            so_far.latest += item
            if length_hint(items):
                self.draws.offer_to_stop(("sum", items, so_far))
        return so_far.latest

    def batch_origin(self) -> ListOrigin:
        """Return what makes the list for the draws of this call."""
        if (site := self.call_site()) not in self._batches:
            self._batches[site] = ListOrigin(self.ledger, self.pools)
        return self._batches[site]

    @contextmanager
    def without_chance(self, what: str) -> Iterator[None]:
        """For code that is not run every time: it leaves no points and no stand-ins, and must not draw."""
        outside = self.points, self.wake, self.ledger.thread, self._no_chance
        self.wake, self.ledger.thread, self._no_chance = NEVER, None, what
        try:
            yield
        finally:
            self.points, self.wake, self.ledger.thread, self._no_chance = outside

    def before_choice(self, call: str) -> None:
        draws = self.draws
        if draws.signal:  # the program is in a `finally`
            draws.abandon(draws.signal)
        if self._no_chance:
            draws.refuse(RulesError(f"There is a draw in {self._no_chance}, which must depend on its arguments alone."))
        if self.is_untouched:
            self.mismatch()
        if not self.has_arrived:
            draws.abandon(Impure())
        earlier = len(draws.path)
        if earlier >= (3 if call in ("random", SIDE, NAME) else 1):  # one draw may well be compared a few times
            self._stop_in_enclosing_loops()
            if self.plan.seeks_structure and prod(choice.last + 1 for choice in draws.path) > MANY_WAYS:
                self._stop_between_statements()
        self._made_at[earlier:] = [self.points]
        self.wake = self.points + 1

    def choices_after(self, count: int) -> list[NewChoice]:
        """Return the choices that the latest move made after so many."""
        path = self.draws.path
        if len(path) == count:
            return []
        bottoms = [1, *(choice.bottom for choice in path)]
        return [
            NewChoice(x.call, x.asked, x.options, x.weights, x.bottom // before, points)
            for x, before, points in zip(path[count:], bottoms[count:], self._made_at[count:])
        ]

    def choose_again(self, choices: Sequence[NewChoice]) -> None:
        """Leave the generator's record as a run that made these new choices would."""
        draws = self.draws
        for _ in draws.ahead:
            pass
        for call, asked, options, weights, total, points in choices:
            self._made_at[len(draws.path) :] = [points]
            Trail.branch(draws, call, asked, options, weights, total)
        self.steps += BORROWING_STEPS

    def enclosing_loops(self) -> Iterator[int]:
        met: set[int] = set()
        for frame in self._users_frames():
            filename, line, recurs = frame.f_code.co_filename, frame.f_lineno, id(frame.f_code) in met
            met.add(id(frame.f_code))
            for number, loop in enumerate(self.plan.loops):
                if (
                    loop.holds(filename, line)
                    and (recurs or not loop.is_function)
                    and number not in self.plan.straights
                ):
                    yield number

    def _stop_in_enclosing_loops(self) -> None:
        """Two choices have been made with no state between them, or a key needs the heads of loops."""
        if frame := next(self._users_frames(), None):
            self._crowded_at = frame.f_code.co_filename, frame.f_lineno
        stops = self.hooks.stops
        if new := [number for number in self.enclosing_loops() if not stops[number]]:
            for number in new:
                stops[number] = True
            self.learn()

    def _stop_between_statements(self) -> None:
        """Cards that are read one after another need no call or loop between them."""
        stops, straights = self.hooks.stops, self.plan.straights
        lines = {(frame.f_code.co_filename, frame.f_lineno) for frame in self._users_frames()}
        if new := [n for n in straights if not stops[n] and any(self.plan.loops[n].holds(*line) for line in lines)]:
            for number in new:
                stops[number] = True
            self.learn()

    def notice_long_loops(self) -> None:
        """At a state within a long loop, begin again with that loop's place as a number. Else each pass has a shape."""
        if self.key is not None or not self.has_stand_ins or self.slots.takes_all:
            return
        held = [level.variables.get(name) for level in self._stack() for name in level.standing.stop.held]
        if any(type(iterator) in _IN_ORDER and length_hint(iterator) >= LONG_LOOP for iterator in held):
            iterators = self.hooks.iterators
            if new := [number for number in self.enclosing_loops() if iterators[number] is iter]:
                for number in new:
                    iterators[number] = self.hooks.passes
                self.learn()

    def head(self, loop: int) -> None:
        if self.thread == get_ident():
            if self.hooks.stops[loop]:
                self.points += 1
                if self.points >= self.wake:
                    self.point(None, loop)
            self._passes_left -= 1
            if self._passes_left < 0:
                self._look_for_circle()

    def _look_for_circle(self) -> None:
        draws = self.draws
        if draws.signal:
            raise draws.signal
        progress = len(draws.path), length_hint(draws.ahead), self.visit
        wait: int | None = PASSES_BETWEEN_LOOKS
        if self._idling is None or self._idling.progress != progress or self._no_chance:
            self._stop_idling()
            self._idling = Idling(self, progress, self._read_when_idle)
        else:
            try:
                wait = self._idling.wait(self._idle_state)
            except LimitError as error:
                draws.refuse(error)
        if wait is None:
            draws.abandon(Stopped(self.observe(STUCK)) if self.has_arrived else Impure())
        self._passes_left = wait
        self.steps += wait

    def _stop_idling(self) -> None:
        if self._idling:
            self._idling.leave()

    def _idle_state(self) -> tuple[Frozen, list[StackLevel]] | None:
        try:
            return self._frozen(stack := self._stack(), None), stack
        except Unfreezable:
            return None

    def _stack(self, own_frames: int = 1) -> list[StackLevel]:
        """Return the program's stack. So many frames, with this one, are known to lie within its call of us."""
        stack, depth = levels(entry(sys._getframe(own_frames), self.entries), self.standings)
        self.steps += depth
        return stack

    def _frozen(self, stack: Sequence[StackLevel], held: object, hidden: Hidden | None = None) -> Frozen:
        roots: list[object] = [held]
        for level in stack:
            names = level.standing.live
            roots.append(
                Variables(level, [x for x in names if not hidden.covers(level.variables, x)] if hidden else names)
            )
        for holder, contents in self.world.changes(for_a_state=True):
            if hidden and id(holder.subject) in hidden.inside.met:
                continue
            if not holder.names:
                roots.append(Changes(holder, None, contents))
            elif changed := {
                name: now
                for name, now, before in zip(holder.names, contents, holder.saved)
                if (now is not before or name in holder.always_listed)
                and not (hidden and hidden.covers(holder.subject, name))
            }:
                roots.append(Changes(holder, [*changed], [*changed.values()]))
        if self.seeds.is_followed:
            roots.append(tuple(self.seeds.parts()))
        if self.effects.changed:
            roots.append(tuple(sorted(self.effects.changed.items())))
        if hidden:
            return self.freezer.freeze([*roots, (_KEYED, hidden.stands_for)], hidden.values)
        return self.freezer.freeze(roots)

    def _anchors(self, frozen: Frozen, stack: Sequence[StackLevel]) -> list[Hashable]:
        """Return the stop that each root belongs to: that of its frame, or for what outlives the run, the outermost."""
        stops: list[Hashable] = [level.standing.stop for level in stack] or [None]
        if self.plan.seeks_structure:  # one helper may make both a count that is read and one that is not
            stops = list(zip(stops, [*stops[1:], None]))
        return [stops[0], *stops, *stops[-1:] * frozen.skeleton[0]]  # type: ignore[operator]

    def layout(self, frozen: Frozen, stack: Sequence[StackLevel]) -> Layout:
        return self.slots.layout(frozen, self._anchors(frozen, stack))

    def write(self, writing: Writing, frames: Sequence[FrameType], held: object, decks: Sequence[int]) -> None:
        """Write in the state at which the run is. `decks` has the number of each deck that it holds."""

        def find(site: Site) -> object:
            if site.parent:
                return self._stack()[site.parent.place - 1].context
            if site.kind is Deck:
                return self.draws.decks.all[decks[site.place]]
            if site.kind is Changes:
                return site.root.now()  # type: ignore[attr-defined]
            return self.key.values(self._stack())[site.place - 1] if site.root and self.key else held

        try:
            writing.write(self.freezer, frames, find)
        except (Misplaced, LookupError):
            self.draws.abandon(Impure())

    def point(self, held: object, loop: int | None = None) -> None:
        """`held` is what a random call has been given. Numbers can be written in it only if it is a list."""
        draws, key = self.draws, self.key
        if draws.signal:
            raise draws.signal
        if not self.has_arrived:
            return self._arrive(held)
        if self.plan.by_passes and type(held) is list and held[0] is not SPAN:
            return None
        try:
            stack = self._stack(2)
            is_in_scope = key is not None and key.is_in_scope(stack)
            if is_in_scope:
                self._stop_in_enclosing_loops()
            hidden = key.hide(stack) if key and is_in_scope and loop is not None and key.applies_at(loop) else None
            frozen = self._frozen(stack, held, hidden)
        except Unfreezable as obstacle:
            self.obstacle = obstacle.args[0]
            return None
        self._stop_idling()
        reading = self.slots.read(frozen, lambda: self._anchors(frozen, stack))
        if key and hidden:
            reading = with_hidden(reading, self.slots.read(hidden.inside, lambda: [None, *key.names]))
        return self._sight(frozen, reading, stack, None, bool(hidden), is_in_scope and not hidden, loop)

    def _sight(
        self,
        frozen: Frozen,
        reading: Reading,
        stack: Sequence[StackLevel],
        result: Callable[[], Template] | None,
        is_keyed: bool = False,
        is_within: bool = False,
        loop: int | None = None,
    ) -> None:
        draws, source, points = self.draws, self.visit, self.points
        written = self._departure.written if source is self._departure.visit else {}
        if next(draws.ahead, None):
            draws.abandon(Impure())
        self.steps += (len(frozen.skeleton) + len(frozen.numbers) // 4) // 3
        pools = self.pools.held_in(frozen) if (has_pools := self.pools.is_wanted) else ()

        def visit() -> Visit:
            if source.depth % SIZE_CHECKS == SIZE_CHECKS - 1:
                self._require_short(frozen)
            values, rewritten = specimens(reading.values), written
            if written:
                rewritten = {k: x for k, value in written.items() if (x := specimen(value)) is not source.values[k]}
            choices, depth = list(map(_fixed, draws.path)), source.depth + len(draws.path)
            decks = [deck.number for deck in frozen.decks] if draws.decks.all else ()
            cards = len(draws.decks.dealt)
            return Visit(
                source, choices, points, depth, reading.holes, values, rewritten, pools, decks, cards, frozen.twins
            )

        reads = self.pools.reads(pools) if has_pools else NO_READS
        sighting = Sighting(reading, visit, stack, result, is_keyed, is_within, reads, loop)
        if (answer := self.observe(sighting)) is not None:
            draws.abandon(Stopped(answer))
        self.visit, draws.path, self.wake = visit(), [], self._first_stop()
        if has_pools:
            self.pools.rebase(pools)

    def _require_short(self, frozen: Frozen) -> None:
        """Stop before a value that keeps doubling in length has made every step slow."""
        if _length(frozen) > self.longest_value:
            self.draws.refuse(too_long(users_line()))

    def _arrive(self, held: object = None) -> None:
        """At the state from which this run makes its move, or at one on the way there whose slots were rewritten."""
        draws, rewrites = self.draws, self._rewrites
        visit, writing = rewrites.pop()
        self._stop_idling()
        if writing:
            draws.decks.catch_up(visit.cards)
            if not visit.heights or (frames := visit.heights.frames(sys._getframe(1))) is None:
                visit.heights = Heights(stack := self._stack(), sys._getframe(1))
                frames = [level.frame for level in stack]
            self.write(writing, frames, held, visit.decks)
            self.steps += WRITING_STEPS + 2 * len(visit.holes)
        if rewrites:
            self.wake = rewrites[-1][0].points
            return
        if next(draws.ahead, None):
            draws.abandon(Impure())
        draws.decks.catch_up(len(draws.decks.dealt))
        if self.on_arrival:
            self.on_arrival(self._stack())
        self.has_arrived, draws.is_tracing = True, writing is not None and writing.has_tracers
        if self.pools.is_wanted:
            self.pools.rebase(self.visit.pools)
        draws.ahead = iter([x for x in draws.path if x.call != CARD] if draws.has_dealt else draws.path.copy())
        self.wake = self._made_at[len(draws.path) - 1] + 1 if draws.path else self._first_stop()

    def _first_stop(self) -> int:
        """Return the count of points from which a move that has made no choice may stop."""
        return self.points + 1 if self.plan.by_passes else NEVER

    def _end(self, result: object) -> None:
        if not self.has_arrived:
            self.draws.abandon(Impure())
        self._stop_idling()
        result = plain_within(result, pin=uncoded) if self.freezer.codes else result
        require_no_distribution([result])
        if type(result).__name__ in _ANSWERS and str(type(result).__module__).startswith("exactgames."):
            self.draws.refuse(RulesError(_RANDOM_ANSWER))
        try:
            frozen = self.freezer.freeze([_ENDED, result], in_full=True)
        except Unfreezable as obstacle:
            self.draws.refuse(RulesError(f"The result holds {obstacle.args[0]}, which cannot be compared with others."))
        require_real(frozen)

        def template() -> Template:
            self.thread = self.ledger.thread = None  # copying may run the user's code
            changed = {id(holder.subject) for holder, _ in self.world.changes()}
            return Template.of(result, frozen, self.known, changed)

        self._sight(frozen, reading_of_result(frozen), (), template)

    def play(self, departure: Departure, _: object = None) -> Hashable:
        """Make the move that is in the generator's record, and give the observer's answer."""
        draws = self.draws
        for _ in draws.ahead:  # the record is read from here, once the run has arrived
            pass
        self.visit = departure.visit
        if departure is not self._departure:
            self._departure, self._writing = departure, self.visit.writing(departure.written)
        while True:
            if self._script[0] is not self.visit:
                way = self.visit.way()
                choices = [choice for visit in way for choice in visit.choices]
                rewrites = [visit.rewrite() for visit in way if visit.rewritten]
                script = [choice for choice in choices if choice.call != CARD]
                self._script = self.visit, script, _cards(choices), rewrites[::-1]
            _, script, dealt, rewrites = self._script
            self._rewrites = [(self.visit, self._writing if self.visit is departure.visit else None), *rewrites]
            try:
                self.run(script, dealt + _cards(draws.path) if draws.has_dealt else [], self._end)
            except (Stopped, Rerun) as signal:
                draws.signal = signal.__traceback__ = None  # which would keep the frames until a collection
                if type(signal) is Stopped:
                    answer: Hashable = signal.args[0]
                    return answer

    def run(self, script: list[Branching], dealt: list[Dealt], finish: Callable[[object], object]) -> None:
        """Our own signal counts before whatever the program went on to do."""
        draws, ledger = self.draws, self.ledger
        draws.ahead, draws.uniforms = iter(script), []
        draws.decks.begin(dealt, self.is_untouched)
        self.late.begin()
        if self.plan.seeks_structure:
            self.symmetry.begin()
        if self.pools.is_wanted:
            self.pools.begin()
        self.seeds.begin()
        self.effects.changed = self.already_changed.copy()
        self.points, self.has_arrived, draws.is_tracing = 0, False, False
        self.wake = NEVER if self.is_untouched else self._rewrites[-1][0].points
        self._passes_left, self._idling = PASSES_BETWEEN_LOOKS, None
        self.thread, self.is_running = get_ident(), True
        ledger.thread = self.thread if self.has_stand_ins and not self.is_untouched else None
        self.hooks.take_owed()
        try:
            try:
                if self.visit is START and not self.is_untouched:
                    self._arrive()
                result = enter(*self.call)
                if draws.signal:
                    raise draws.signal
                if self.effects.refusal:  # in a thread that the game has started
                    draws.refuse(self.effects.refusal)
                finish(self.select(result) if self.select else result)
            except Exception as error:
                if not (draws.signal or self.is_untouched or isinstance(error, LimitError)):
                    self.hooks.clear_up(error)
                raise
        except BaseException as error:
            if draws.signal and draws.signal is not error and not isinstance(error, KeyboardInterrupt):
                raise draws.signal from None
            raise
        finally:
            self.thread = ledger.thread = self._caller = None
            self.steps += TRACED_PASS_STEPS * draws.is_tracing * max(0, PASSES_BETWEEN_LOOKS - self._passes_left)
            self.is_running = draws.is_tracing = False
            self.steps += RUN_STEPS + 2 * self.points
            self.world.restore()
