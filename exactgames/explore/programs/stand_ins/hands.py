"""Sorted hands of like dice, whose places are decided one at a time, as they are read.

A draw that only goes into a list to be sorted gives an `UnreadDie`, and makes no choice. The sorted list is a
`SortedHand`. Its places are decided in order from one end, each from the exact law of that order statistic given
those before it. That law depends only on the latest face and on how many places have shown it, so states stay few.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import comb
from typing import Any, NamedTuple, NoReturn, Protocol, Self

from exactgames.explore.programs.rewriting.plan import Operator
from exactgames.explore.tracing.opaque import Opaque
from exactgames.explore.tracing.tracers import plain, plain_if_kept


class Faces(NamedTuple):
    """Of one die, rising."""

    values: Sequence[int]
    weights: tuple[int, ...]


class TiedFaces(NamedTuple):
    """The latest place has the face that is so manieth in the order of reading, and `ties` places have shown it."""

    face: int
    ties: int


class Read(NamedTuple):
    """The faces that one move has decided of a pool, which had so many `unread` places after this `run`."""

    weights: tuple[int, ...]
    unread: int
    run: TiedFaces
    faces: tuple[int, ...]


class Reads(NamedTuple):
    """What a move does to the pools that its first state holds. Each of those has a slot, as a number does."""

    of_slots: tuple[Read | None, ...] = ()
    onward: tuple[tuple[int | None, int], ...] = ()  # each pool of the next state: its slot before, or else its ties


NO_READS = Reads()

Law = tuple[list[TiedFaces], list[int], int]  # the options, their weights and the sum of those


def _at_least(count: int, dice: int, weight: int, later: int) -> int:
    """The ways in which so many of the dice, or more, show one face, and the others later ones."""
    return sum(comb(dice, same) * weight**same * later ** (dice - same) for same in range(count, dice + 1))


def _law(ways: dict[TiedFaces, int]) -> Law:
    possible = {run: weight for run, weight in ways.items() if weight}
    return list(possible), list(possible.values()), sum(possible.values())


@lru_cache(maxsize=256)
def first_place(weights: tuple[int, ...], size: int, place: int) -> Law:
    """Of a place, when no other is known. The places before its ties have any earlier faces."""
    ways = {}
    for face, weight in enumerate(weights):
        earlier, later = sum(weights[:face]), sum(weights[face + 1 :])
        for ties in range(1, place + 2):
            before = place + 1 - ties
            ways[TiedFaces(face, ties)] = (
                comb(size, before) * earlier**before * _at_least(ties, size - before, weight, later)
            )
    return _law(ways)


@lru_cache(maxsize=2**16)
def next_place(weights: tuple[int, ...], unread: int, run: TiedFaces) -> Law:
    """Either one more die has the face, or just the ties so far do, and the best of the others is a later one."""
    face, ties = run
    dice, later = unread + ties, sum(weights[face + 1 :])
    ways = {TiedFaces(face, ties + 1): _at_least(ties + 1, dice, weights[face], later)}
    exactly = comb(dice, ties) * weights[face] ** ties
    for other in range(face + 1, len(weights)):
        ways[TiedFaces(other, 1)] = exactly * (later**unread - (later := later - weights[other]) ** unread)
    return _law(ways)


@lru_cache(maxsize=2**16)
def _ways_to_go_on(faces: int, unread: int, run: TiedFaces) -> int:
    """Count the hands of fair dice that go on from a run, whose face counts only the distinct ones before it."""
    earlier, ties = run
    ways = comb(faces, earlier + 1)  # if all the other dice tie
    for others in range(1, unread + 1):
        ways += comb(ties + unread, others) * _ways_to_go_on(faces, others - 1, TiedFaces(earlier + 1, 1))
    return ways


class Dealer(Protocol):
    """What dice need of the run."""

    @property
    def hides_ties(self) -> bool: ...

    def want(self, entries: Sequence[object]) -> None: ...

    def try_again(self) -> None: ...

    def pool(self, dice: "Sequence[UnreadDie]") -> "Pool": ...

    def choose(self, pool: "Pool", law: Law) -> TiedFaces: ...

    def give_up(self, dice: "Sequence[UnreadDie]") -> NoReturn: ...

    def stop_skipping(self, dice: "Sequence[UnreadDie]") -> NoReturn: ...

    def show_faces(self, dice: "Sequence[UnreadDie]") -> NoReturn: ...

    def may_skip(self, dice: "Sequence[UnreadDie]") -> bool: ...

    def summing(self, hand: "SortedHand") -> Operator: ...


class UnreadDie(Opaque):
    """It shows a face plus `_shift`. It can be put to one use, and `_call` counts the run's draws up to its own."""

    __slots__ = ("_call", "_dealer", "_faces", "_is_used", "_shift", "_site")

    def __init__(self, dealer: Dealer, site: Hashable, call: int, faces: Faces, shift: int = 0) -> None:
        self._dealer, self._site, self._call, self._faces, self._shift = dealer, site, call, faces, shift
        self._is_used = False

    def look(self) -> NoReturn:
        self._dealer.give_up([self])

    def _use(self) -> None:
        if self._is_used:
            self.look()
        self._is_used = True

    def __add__(self, amount: object) -> "UnreadDie":
        if type(amount := plain_if_kept(amount)) is not int:
            self.look()
        self._use()
        return UnreadDie(self._dealer, self._site, self._call, self._faces, self._shift + amount)

    def __sub__(self, amount: object) -> "UnreadDie":
        return self + (-amount if type(amount := plain_if_kept(amount)) is int else amount)

    __radd__ = __add__


@dataclass(eq=False)
class Pool:
    """Like dice. Their places count from the lowest, and `shown` has the faces of those that are decided."""

    dice: Sequence[UnreadDie]
    is_from_top: bool = False
    run: TiedFaces | None = None
    done: int = 0  # places from that end, of which the first may have been skipped
    shown: dict[int, int] = field(default_factory=dict)
    runs: list[TiedFaces] = field(default_factory=list)  # at each of those

    def __post_init__(self) -> None:
        die = self.dice[0]
        self.dealer, self.faces, self.shift = die._dealer, die._faces, die._shift
        self.values, self.weights = self.faces  # in the order of reading

    def parts(self) -> list[object]:
        """All that decides the law of the other places, but perhaps for the ties."""
        latest = (run := self.run) and (run.face if self.dealer.hides_ties else (*run,))
        return [id(self.faces), self.shift, len(self.dice), self.is_from_top, self.done, latest]

    def read_since(self, count: int) -> Read | None:
        """Since so many places were decided."""
        if not (faces := tuple(run.face for run in self.runs[count:])):
            return None
        return Read(self.weights, len(self.dice) - self.done + len(faces), self.runs[count - 1], faces)

    def face(self, place: int, is_from_top: bool) -> int:
        """`is_from_top` is the better end to read from, if none has been taken yet."""
        if place not in self.shown:
            dealer, size = self.dealer, len(self.dice)
            if not self.run and is_from_top:
                self.is_from_top, self.values, self.weights = True, self.faces.values[::-1], self.faces.weights[::-1]
            depth = size - 1 - place if self.is_from_top else place
            if depth < self.done:
                dealer.stop_skipping(self.dice)
            if not self.run:
                self.done = depth if dealer.may_skip(self.dice) else 0
                self.take(dealer.choose(self, first_place(self.weights, size, self.done)))
            while self.done <= depth:
                self.take(dealer.choose(self, next_place(self.weights, size - self.done, self.run)))
        return self.shown[place]

    def take(self, run: TiedFaces) -> None:
        self.run = run
        self.shown[len(self.dice) - 1 - self.done if self.is_from_top else self.done] = (
            self.values[run.face] + self.shift
        )
        self.done += 1
        self.runs.append(run)

    def completed(self, pick: Callable[[int, Sequence[int] | None], int]) -> list[int]:
        """Return faces for all its dice that agree with those decided, unshifted. `pick` gives an index by weights."""
        values, size = self.values, len(self.dice)
        if not self.run:
            return [values[pick(len(values), self.weights)] for _ in range(size)]
        while self.done < size:
            runs, ways, _ = next_place(self.weights, size - self.done, self.run)
            self.take(runs[pick(len(runs), ways)])
        faces = [face - self.shift for face in self.shown.values()]
        return [*faces, *(values[pick(values.index(faces[0]) + 1, None)] for _ in range(size - len(faces)))]


class HiddenFace(Opaque):
    """The so-manieth distinct face of a hand, which may only be tested for equality with the others."""

    __slots__ = ("_number", "_pool")

    def __init__(self, pool: Pool, number: int) -> None:
        self._pool, self._number = pool, number

    def look(self) -> NoReturn:
        self._pool.dealer.show_faces(self._pool.dice)

    def parts(self) -> list[object]:
        return [self._pool, str(self._number)]

    def __eq__(self, other: object) -> bool:
        is_alike = type(other) is HiddenFace and other._pool is self._pool
        return self._number == other._number if is_alike else self.look()  # type: ignore[attr-defined]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        self.look()


class PoolOfTies(Pool):
    """Fair dice with many faces, as birthdays are. Only whether each place ties with the one before it is decided."""

    def parts(self) -> list[object]:
        return [id(self.faces), self.shift, len(self.dice), self.is_from_top, self.done, repr(self.runs[-1:])]

    def _next_place(self) -> Law:
        if not self.runs:
            return _law({TiedFaces(0, 1): 1})
        (face, ties), unread = self.runs[-1], len(self.dice) - self.done
        shares = {TiedFaces(face, ties + 1): 1, TiedFaces(face + 1, 1): comb(ties + unread, ties)}
        return _law({run: x * _ways_to_go_on(len(self.values), unread - 1, run) for run, x in shares.items()})

    def face(self, place: int, is_from_top: bool) -> Any:
        self.is_from_top = self.is_from_top if self.runs else is_from_top
        while place not in self.shown:
            self.take(self.dealer.choose(self, self._next_place()))
        return self.shown[place]

    def take(self, run: TiedFaces) -> None:
        place = len(self.dice) - 1 - self.done if self.is_from_top else self.done
        self.shown[place] = HiddenFace(self, run.face)  # type: ignore[assignment]
        self.done += 1
        self.runs.append(run)

    def completed(self, pick: Callable[[int, Sequence[int] | None], int]) -> list[int]:
        while self.done < len(self.dice):
            runs, ways, _ = self._next_place()
            self.take(runs[pick(len(runs), ways)])
        unused = list(self.values)
        faces = [unused.pop(pick(len(unused), None)) for _ in range(self.runs[-1].face + 1)]
        faces.sort(reverse=self.is_from_top)
        return [faces[run.face] for run in self.runs]


def _known_of(pool: Pool, places: range) -> list[object]:
    faces: list[object] = list(map(pool.shown.get, places))
    return [*faces, places, pool] if any(face is None for face in faces) else faces


class HandIterator:
    """An iterator over a hand."""

    __slots__ = ("places", "pool")

    def __init__(self, pool: Pool, places: range) -> None:
        self.pool, self.places = pool, places

    def parts(self) -> list[object]:
        return _known_of(self.pool, self.places)

    def __iter__(self) -> Self:
        return self

    def __length_hint__(self) -> int:
        return len(self.places)

    def __next__(self) -> int:
        if not (places := self.places):
            raise StopIteration
        self.places = places[1:]
        return self.pool.face(places[0], places.step < 0)


class SortedHand(Opaque):
    """A list or, if it `_is_fixed`, a tuple of these places of a pool."""

    __slots__ = ("_is_fixed", "_is_read", "_places", "_pool")

    def __init__(self, pool: Pool, places: range, is_fixed: bool = False) -> None:
        self._pool, self._places, self._is_fixed = pool, places, is_fixed
        self._is_read = False  # by an iterator, which would have to follow any change

    def look(self) -> NoReturn:
        self._pool.dealer.give_up(self._pool.dice)

    def parts(self) -> list[object]:
        return [self._is_fixed, self._is_read, *_known_of(self._pool, self._places)]

    def _face(self, place: int) -> int:
        return self._pool.face(place, 2 * place >= len(self._pool.dice))

    def _ordered(self, is_falling: object) -> range:
        return self._places[::-1] if bool(is_falling) != (self._places.step < 0) else self._places

    def __len__(self) -> int:
        return len(self._places)

    def __bool__(self) -> bool:
        return bool(self._places)

    def __getitem__(self, index: int | slice) -> object:
        if type(index) is slice:
            return SortedHand(self._pool, self._places[index], self._is_fixed)
        if type(index := plain(index)) is not int or not -len(self._places) <= index < len(self._places):
            self.look()
        return self._face(self._places[index])

    def __iter__(self) -> Iterator[int]:
        self._is_read = True
        return HandIterator(self._pool, self._places)

    def __reversed__(self) -> Iterator[int]:
        self._is_read = True
        return HandIterator(self._pool, self._places[::-1])

    def _become(self, places: range) -> None:
        if self._is_fixed or self._is_read:
            self.look()
        self._places = places

    def reverse(self) -> None:
        self._become(self._places[::-1])

    def sort(self, *, key: object = None, reverse: bool = False) -> None:
        if key is not None:
            self.look()
        self._become(self._ordered(reverse))

    def pop(self, index: int = -1, /) -> object:
        if type(index) is not int or index not in (0, -1):
            self.look()
        face = self[index]
        self._become(self._places[:-1] if index else self._places[1:])
        return face

    def from_nearer_end(self) -> HandIterator:
        """For a use in which the order makes no difference."""
        pool, places = self._pool, self._places
        is_high = bool(places) and places[0] + places[-1] >= len(pool.dice)
        return HandIterator(pool, self._ordered(pool.is_from_top if pool.run else is_high))

    def answering(self, function: Operator) -> Operator:
        """What to call in place of a function such as `sum`, whose first argument is this."""
        if function is sum:
            return self._pool.dealer.summing(self)

        def answer(_: object, *rest: object, **options: object) -> object:
            if function is sorted and not rest and options.keys() <= {"reverse"}:
                return SortedHand(self._pool, self._ordered(options.get("reverse")))
            if function in (max, min) and self and not (rest or options):
                return self._face(self._ordered(function is max)[0])
            return function(self, *rest, **options)

        return answer
