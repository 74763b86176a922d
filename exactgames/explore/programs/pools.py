"""The late draws that are dice which are only sorted, and so are decided place by place in their hand."""

import sys
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from math import comb
from random import Random
from threading import get_ident
from typing import TYPE_CHECKING, NoReturn, cast

from exactgames.explore.programs.rewriting.plan import Operator
from exactgames.explore.programs.stand_ins.hands import (
    NO_READS,
    Faces,
    Law,
    Pool,
    PoolOfTies,
    Reads,
    SortedHand,
    TiedFaces,
    UnreadDie,
)
from exactgames.explore.programs.stand_ins.histories import History
from exactgames.explore.replay.draws import roll
from exactgames.explore.tracing.opaque import look_at
from exactgames.explore.tracing.tracers import plain

if TYPE_CHECKING:
    from exactgames.explore.programs.draws import Sampler
    from exactgames.explore.programs.freezing import Frozen
    from exactgames.explore.programs.runs import Runner

PLACE = "place"
FEW_HANDS = 500  # are quicker to list
MANY_FACES, MOST_FACES = 24, 1000
MOST_TIED = 150  # dice of which only the ties are read

_INT = frozenset({int})


def _faces(name: str, given: tuple[object, ...]) -> Faces | None:
    """For the usual calls on whole numbers."""
    if name == "choice" and len(given) == 1 and type(given[0]) is tuple:
        numbers = given[0]
    elif name in ("randint", "randrange") and {*map(type, given)} == {int} and 0 not in given[2:] and len(given) < 4:
        if name == "randint" and len(given) != 2:
            return None
        numbers = range(given[0], given[1] + 1) if name == "randint" else range(*given)  # type: ignore[assignment,call-overload,operator]
    else:
        return None
    if not numbers or numbers[MOST_FACES:] or {*map(type, numbers)} != {int}:
        return None
    values, weights = zip(*sorted(Counter(numbers).items()))
    return Faces(values, weights)


class Pools:
    """Nothing is unread until the program turns out to sort dice. From then on, any site that is not `_plain` is."""

    def __init__(self, runner: "Runner") -> None:
        self.runner = runner
        self.is_wanted = self._is_hopeless = False
        self._plain: set[Hashable] = set()
        self._in_order: set[Hashable] = set()  # the sites of pools in which no place may be skipped
        self._shown: set[Hashable] = set()  # those of which more is read than the ties
        self._laws: dict[Hashable, Faces | None] = {}
        self._same: dict[Faces, Faces] = {}
        self.begin()

    def begin(self) -> None:
        self._dice: list[UnreadDie] = []
        self._pools: list[Pool] = []
        self._slots: dict[Pool, int] = {}  # those of the move's first state, with their places decided by then

    @property
    def hides_ties(self) -> bool:
        """A key is checked on chances, which must then be the true ones."""
        return self.runner.key is None

    def held_in(self, frozen: "Frozen") -> list[int]:
        """The serial numbers of the state's pools that have hidden ties, by slot."""
        if not (self._pools and self.hides_ties):
            return []
        pools = dict.fromkeys(part for part in frozen.parts if type(part) is Pool and part.run)
        return list(map(self._pools.index, pools))

    def rebase(self, serials: Sequence[int]) -> None:
        """From here on, record what is read of these."""
        self._slots = {self._pools[serial]: len(self._pools[serial].runs) for serial in serials}

    def reads(self, serials: Sequence[int]) -> Reads:
        """Of the move that has come to a state with these pools."""
        if not (serials or self._slots):
            return NO_READS
        slots = {pool: slot for slot, pool in enumerate(self._slots)}
        pools = map(self._pools.__getitem__, serials)
        onward = tuple((slots[pool], 0) if pool in slots else (None, pool.runs[-1].ties) for pool in pools)
        return Reads(tuple(pool.read_since(count) for pool, count in self._slots.items()), onward)

    def want(self, entries: Sequence[object]) -> None:
        """These are being sorted."""
        if not self.is_wanted and {*map(type, entries)} == {int}:
            numbers = cast(Sequence[int], entries)
            self._want_for(len(numbers), min(max(numbers) - min(numbers) + 1, MOST_FACES))

    def _want_for(self, count: int, sides: int) -> bool:
        if (has_many_hands := comb(count + sides - 1, count) > FEW_HANDS) and not self.is_wanted:
            self.is_wanted = True
            self.runner.learn()
        return has_many_hands

    def try_again(self) -> None:
        """One more list has turned out to be sorted, so dice that it would not take may yet stay unread."""
        self._plain.clear()

    def _law(self, name: str, given: tuple[object, ...]) -> Faces | None:
        """Equal laws are one object."""
        if name == "choice" and len(given) == 1 and type(given[0]) in (list, tuple, range):
            numbers: Sequence[object] = given[0]  # type: ignore[assignment]
            if numbers[MOST_FACES:] or {*map(type, numbers)} != {int}:
                return None
            given = (tuple(numbers),)
        elif not all(type(part) is int for part in given):
            return None
        if (name, given) not in self._laws:
            faces = _faces(name, given)
            self._laws[name, given] = faces and self._same.setdefault(faces, faces)
        return self._laws[name, given]

    def _die(self, site: Hashable, faces: Faces) -> UnreadDie | int | None:
        late = (runner := self.runner).late
        late.calls = call = late.calls + 1
        if runner.ledger.thread is None or self._is_hopeless or (self._plain and site in self._plain):
            law, face = late.script.get(call, (faces, None)) if runner.is_untouched else (faces, None)
            return face if law is faces else runner.mismatch()
        self._dice.append(die := UnreadDie(self, site, call, faces))
        return die

    def draw(self, name: str, given: tuple[object, ...], options: Mapping[str, object]) -> object:
        """What one of the program's random calls gives in place of making a choice, if anything."""
        site = self.runner.site_of(sys._getframe(2))
        if not options and _INT.issuperset(map(type, given)) and (faces := self._laws.get((name, given))):
            return self._die(site, faces)
        for part in (*given, *options.values()):  # to read it would make choices in the middle of another
            if type(part) is SortedHand or (type(part) is History and part._dice):
                look_at(part)
        if not options:
            faces = self._law(name, given)
            return faces and self._die(site, faces)
        count = options.get("k")
        if name != "choices" or len(options) > 1 or type(count) is not int or count < 2:
            return None
        if not (faces := self._law("choice", given)):
            return None
        dice = [self._die(site, faces) for _ in range(count)]
        if dice[0] is None:
            return None
        hand = [] if self.runner.is_untouched else self.runner.batch_origin()()
        hand.extend(dice)
        return hand

    def roll(self, count: int, sides: int) -> SortedHand | tuple[int, ...] | None:
        """`eg.roll`, with any generator. None outside a run."""
        runner = self.runner
        if runner.thread != get_ident():
            return None
        count, sides = plain(count), plain(sides)
        faces = self._law("randint", (1, sides)) if type(count) is int and count > 0 else None
        if faces and self._want_for(count, sides):
            caller = sys._getframe(2)
            dice = [self._die((id(caller.f_code), caller.f_lasti), faces) for _ in range(count)]
            if dice[0] is not None and runner.is_untouched:
                return tuple(sorted(dice))  # type: ignore[arg-type,type-var]
            if dice[0] is not None:
                return SortedHand(self.pool(dice), range(count), is_fixed=True)  # type: ignore[arg-type]
        return roll(cast(Random, runner.draws), count, sides)

    def give_up_all(self) -> bool:
        """For when reading a hand at one go has too many ways. It tells whether that is worth a new attempt."""
        if tied := [pool.dice[0]._site for pool in self._pools if type(pool) is PoolOfTies]:
            self._shown.update(tied)
            return True
        was_hopeful, self._is_hopeless = bool(self._pools) and not self._is_hopeless, True
        return was_hopeful

    def pool(self, dice: Sequence[UnreadDie]) -> Pool:
        weights = dice[0]._faces.weights
        is_wide = len(weights) >= MANY_FACES and len(set(weights)) == 1 and len(dice) <= MOST_TIED
        self._pools.append(pool := (PoolOfTies if is_wide and dice[0]._site not in self._shown else Pool)(dice))
        return pool

    def choose(self, pool: Pool, law: Law) -> TiedFaces:
        runs, weights, total = law
        runner, asked = self.runner, (PLACE, pool.done)
        if runner.ledger.thread is None:  # in a key or a cached function
            self.give_up(pool.dice)
        if len(runs) == 1:
            return runs[0]
        choice = runner.draws.replay(asked)
        return choice.taken if choice else runner.draws.branch(PLACE, asked, runs, weights, total)

    def give_up(self, dice: Sequence[UnreadDie]) -> NoReturn:
        self._plain.update(die._site for die in dice)
        self.runner.learn()

    def stop_skipping(self, dice: Sequence[UnreadDie]) -> NoReturn:
        self._in_order.add(dice[0]._site)
        self.runner.learn()

    def show_faces(self, dice: Sequence[UnreadDie]) -> NoReturn:
        self._shown.add(dice[0]._site)
        self.runner.learn()

    def may_skip(self, dice: Sequence[UnreadDie]) -> bool:
        return dice[0]._site not in self._in_order

    def summing(self, hand: SortedHand) -> Operator:
        """`sum`, as a loop between whose passes runs can merge."""
        runner = self.runner

        def total(_: object, *start: object, **options: object) -> object:
            if start or options:
                return sum(hand, *start, **options)  # type: ignore[call-overload]
            return runner.summed(hand.from_nearer_end())

        runner.entries.add(id(total.__code__))
        return total

    def script(self, sampler: "Sampler") -> dict[int, tuple[Faces, int]]:
        """Return the law and a face of each unread die of the game that has just ended, by its call."""
        rolled = {
            die._call: (die._faces, die._faces.values[sampler.below(len(die._faces.values))]) for die in self._dice
        }
        for pool in self._pools:
            faces = sorted(pool.completed(sampler.index), key=lambda _: sampler.unit())
            rolled.update((die._call, (die._faces, face)) for die, face in zip(pool.dice, faces))
        return rolled
