"""The `rng` that a turn gets while it is replayed: the discrete part of ``random.Random``.

An option is a place in the sequence and never an item, since each run may build its own items. Places share one
option only where `ExactRandom.groups` shows that the turn cannot tell them apart.
"""

import random
from collections.abc import Callable, Hashable, Iterable, Mapping, MutableSequence, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise, repeat
from math import perm
from typing import NamedTuple, NoReturn, TypeVar

from gmpy2 import mpq

from exactgames.chain.strict_equality import ATOMS, likeness
from exactgames.errors import ExactGamesError
from exactgames.explore.reach import Reach
from exactgames.explore.replay.kept_lists import refill
from exactgames.explore.replay.trail import Trail
from exactgames.explore.replay.uniform import Linear, Uniform
from exactgames.explore.weights import FloatReader
from exactgames.numbers.convert import over_one_denominator
from exactgames.numbers.reading import read_probability, read_whole
from exactgames.numbers.types import Scalar

T = TypeVar("T")

OFFERED = "randint, randrange, choice, choices, sample, shuffle, getrandbits, binomialvariate, random and uniform"
REMEMBERED_WEIGHTS = 1024

_LISTED = (list, tuple, str, range)  # whose items come in the order of their places
NOT_OFFERED = (
    "betavariate", "expovariate", "gammavariate", "gauss", "getstate", "lognormvariate", "normalvariate",
    "paretovariate", "randbytes", "seed", "setstate", "triangular", "vonmisesvariate", "weibullvariate",
)  # fmt: skip


class Group(NamedTuple):
    """Items that the turn cannot tell apart: how many there are, and the places of as many as can be picked."""

    size: int
    places: tuple[int, ...]


@lru_cache(maxsize=1024)
def _alone(place: int) -> Group:
    return Group(1, (place,))


@lru_cache(maxsize=64)
def _orders(groups: tuple[Group, ...], k: int, most: int) -> tuple[list[tuple[int, ...]], list[int]] | None:
    """Return the distinct ordered picks of `k` places and the number of ways of each, or None if over `most`.

    A group gives up its places in turn, so that a shuffle is a true permutation.
    """
    if perm(len(groups), min(k, len(groups))) > most:
        return None
    owner = {place: group for group in groups for place in group.places}
    picks: dict[tuple[int, ...], int] = {(): 1}
    for _ in range(k):
        longer = {}
        for pick, ways in picks.items():
            used = [owner[place].places[0] for place in pick]
            for size, places in groups:
                if (taken := used.count(places[0])) < size:
                    longer[(*pick, places[taken])] = ways * (size - taken)
            if len(longer) > most:
                return None
        picks = longer
    return list(picks), list(picks.values())


def _by_place(items: Sequence[T]) -> Sequence[T]:
    """Return the items by index, as ``random`` reads them. Iterating over a pandas Series or a dict may give others."""
    return items if type(items) in _LISTED else [items[place] for place in range(len(items))]


class ExactRandom(Trail):
    """A stand-in for ``random.Random`` that answers each call from the trail, or else adds a branch to it.

    The commonest calls spell out `Trail.replay`, because a replay should cost little more than a real run.
    """

    __slots__ = ("_weights", "is_tracing", "random")

    merges_runs = False  # in the middle of a turn, as a whole simulation's does

    def __init__(self, most_replays: int, reach: Reach, floats: FloatReader) -> None:
        super().__init__(most_replays, reach, floats)
        self.random = Uniform.maker(self)
        self.is_tracing = False  # so that the numbers it is given may be tracers
        self._weights: dict[Hashable, tuple[list[Scalar], int]] = {}

    def _reject(self, error: Exception, call: str, *arguments: object, **options: object) -> NoReturn:
        """Raise what a real generator raises for this call, which the turn may catch. If that is nothing, refuse."""
        if not isinstance(error, ExactGamesError):
            try:
                getattr(random.Random(0), call)(*arguments, **options)
            except Exception as real_error:
                self.fail(real_error)
        self.refuse(error)

    def groups(self, items: Sequence[object]) -> list[list[int]]:
        """Return the places of the items, grouped where picking one or another cannot change how the turn goes on.

        That is so for places that hold the very same object. It is also so for objects that are alike and cannot
        change, unless the turn's code compares objects by identity.
        """
        if ATOMS.issuperset(map(type, items)) and len(set(items)) == len(items):
            return [[place] for place in range(len(items))]
        groups: dict[Hashable, list[int]] = {}
        for place, item in enumerate(items):
            groups.setdefault(likeness(item, changeable_apart=True), []).append(place)
        joins_objects = any(items[place] is not items[first] for first, *rest in groups.values() for place in rest)
        if joins_objects and self.reach.sees_identity:
            groups = {}
            for place, item in enumerate(list(items)):  # as a list, so that no id is used twice
                groups.setdefault(id(item), []).append(place)
        return list(groups.values())

    def offer_to_stop(self, held: object) -> None:
        """Do nothing. A subclass that merges runs may pause here, where `held` is all the call's unfinished work."""

    def randint(self, a: int, b: int) -> int:
        for choice in self.ahead:
            if choice.asked != (a, b):
                self.differs(choice)
            return choice.taken
        try:
            if 0 <= b - a < self.most_replays:
                return self.branch("randint", (a, b), range(a, b + 1))
            return self._from_range("randint", (a, b), range(a, b + 1))
        except (TypeError, ValueError) as error:
            self._reject(error, "randint", a, b)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        for choice in self.ahead:
            if choice.asked != (start, stop, step):
                self.differs(choice)
            return choice.taken
        try:
            if stop is None and step != 1:
                raise TypeError("Missing a non-None stop argument")
            options = range(start) if stop is None else range(start, stop, step)
            return self._from_range("randrange", (start, stop, step), options)
        except (TypeError, ValueError) as error:
            self._reject(error, "randrange", start, stop, step)

    def getrandbits(self, k: int, /) -> int:
        if choice := self.replay(k):
            return choice.taken
        try:
            return self._from_range("getrandbits", k, range(1 << k))
        except (TypeError, ValueError) as error:
            self._reject(error, "getrandbits", k)

    def _from_range(self, call: str, asked: object, options: range) -> int:
        if not options:
            raise ValueError(f"empty range for {call}: {asked}")
        if options[self.most_replays :]:
            self.refuse_over(self.most_replays + 1, call)
        return self.branch(call, asked, options)

    def uniform(self, a: float, b: float) -> Linear | float:
        draw = self.random()
        return draw * b + (1 - draw) * a if a != b else float(a)

    def binomialvariate(self, n: int = 1, p: object = 0.5) -> int:
        if choice := self.replay((n, p)):
            return choice.taken
        try:
            chance = self.floats.number(p)
            if n < 0 or (isinstance(chance, mpq) and not 0 <= chance <= 1):
                self.fail(ValueError(f"there cannot be {n} trials with the probability {chance}"))
            trials, chance = read_whole("count", n), read_probability(chance)
        except (ExactGamesError, TypeError) as error:
            self.refuse(error)
        self.refuse_over(trials + 1, "binomial")
        hit, total = (int(chance.numerator), int(chance.denominator)) if isinstance(chance, mpq) else (chance, 1)
        options, weights, arrangements = [], [], 1
        for k in range(trials + 1):
            if weight := arrangements * hit**k * (total - hit) ** (trials - k):
                options.append(k)
                weights.append(weight)
            arrangements = arrangements * (trials - k) // (k + 1)
        return self.branch("binomial", (n, p), options, weights, total**trials)

    def choice(self, seq: Sequence[T]) -> T:
        size = len(seq)
        for choice in self.ahead:
            if choice.asked != size:
                self.differs(choice)
            return seq[choice.taken]
        return seq[self._place("choice", seq)]

    def _place(self, call: str, seq: Sequence[object], weights: list[Scalar] | None = None, total: int = 0) -> int:
        try:
            items = _by_place(seq)
        except (LookupError, TypeError) as error:
            self.refuse(error)
        if not (size := len(items)):
            self.fail(IndexError("Cannot choose from an empty sequence"))
        if self.is_tracing and any(map(_holds_tracers, items)):  # to compare the options would be to read them
            places = [place for place in range(size) if weights is None or weights[place]]
            return self.branch(call, size, places, weights and [weights[place] for place in places], total)
        if _are_distinct(items):
            if weights is None:
                return self._from_range(call, size, range(size))
            if all(weights):
                return self.branch(call, size, range(size), weights, total)
        weights, total = weights or [1] * size, total or size
        shares = {places[0]: sum(map(weights.__getitem__, places)) for places in self.groups(items)}
        possible = {place: share for place, share in shares.items() if share}
        return self.branch(call, size, list(possible), list(possible.values()), total)

    def choices(
        self,
        population: Sequence[T],
        weights: Iterable[object] | None = None,
        *,
        cum_weights: Iterable[object] | None = None,
        k: int = 1,
    ) -> list[T]:
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        given = cum_weights if weights is None else weights
        if given is not None:
            given = tuple(given)  # on every run, since a generator of weights may do more than yield them
        size, picked = len(population), []
        for _ in range(k):
            for choice in self.ahead:
                if choice.asked != size:
                    self.differs(choice)
                picked.append(population[choice.taken])
                break
            else:
                shares, total = (None, 0) if given is None else self._checked_weights(size, given, weights is None)
                picked.append(population[self._place("choices", population, shares, total)])
        if not picked and given is not None and not self.replay("no choices"):  # the weights must still be sound
            self._checked_weights(size, given, weights is None)
            self.branch("choices", "no choices", [None])
        return picked

    def _checked_weights(self, size: int, given: tuple[object, ...], cumulative: bool) -> tuple[list[Scalar], int]:
        """Return the weights of `choices` as whole numbers with their sum, or else as chances in symbols with 1."""
        if len(given) != size:
            self.fail(ValueError("The number of weights does not match the population"))
        if not size:
            self.fail(IndexError("Cannot choose from an empty sequence"))
        key = (cumulative, *given, *map(type, given))
        try:
            if (known := self._weights.get(key)) is None:
                if len(self._weights) >= REMEMBERED_WEIGHTS:
                    self._weights.clear()
                known = self._weights[key] = self.whole_weights(given, cumulative)
        except (ExactGamesError, TypeError) as error:
            self.refuse(error)
        return known

    def whole_weights(self, given: tuple[object, ...], cumulative: bool) -> tuple[list[Scalar], int]:
        if cumulative:
            given = tuple(b - a for a, b in pairwise([0, *map(self.floats.number, given)]))
        exact = list(map(self.floats.probability, given))
        if not (total := sum(exact)):
            self.fail(ValueError("Total of weights must be greater than zero"))
        if not all(isinstance(weight, mpq) for weight in exact):
            return [weight / total for weight in exact], 1
        whole = list(map(int, over_one_denominator(exact)[0]))
        return [*whole], sum(whole)

    def sample(self, population: Sequence[T], k: int, *, counts: Iterable[int] | None = None) -> list[T]:
        if counts is not None:
            counts = list(counts)
        if choice := self.replay((len(population), k)):
            return list(map(population.__getitem__, choice.taken))
        try:
            if not isinstance(population, Sequence):
                raise TypeError("Population must be a sequence. For dicts or sets, use sorted(d).")
            return list(map(population.__getitem__, self._order("sample", population, k, counts)))
        except (LookupError, TypeError, ValueError) as error:
            self._reject(error, "sample", population, k, counts=counts)

    def shuffle(self, x: MutableSequence[T]) -> None:
        if self.variation:
            self.kept.before_shuffle(x)  # type: ignore[arg-type]
            if self.undo is not None:
                self.undo.append((x, list(x)))  # type: ignore[arg-type]
        size = len(x)
        for choice in self.ahead:
            if choice.call == "shuffle" and choice.subject is x and id(x) not in self.kept:
                self.keep(choice)
            if choice.asked != (size, size):
                self.differs(choice)
            order = choice.taken
            break
        else:
            if size < 2 or not hasattr(x, "__setitem__") or getattr(x, "ndim", 1) != 1 or isinstance(x, Mapping):
                return self._shuffle_nothing(x)
            order = self._order("shuffle", x, size, None)
            self.path[-1].subject, self.path[-1].order = x, list(_by_place(x))  # type: ignore[assignment]
        if type(x) is list:
            x[:] = map(x.__getitem__, order)
        elif order:
            refill(x, list(map(x.__getitem__, order)))  # type: ignore[arg-type]
        return None

    def _shuffle_nothing(self, x: Sequence[object]) -> None:
        """Record the shuffle of a sequence too short to have an order, or raise for one that cannot be shuffled."""
        if len(x) < 2:
            self.branch("short shuffle", (len(x), len(x)), [range(len(x)) if type(x) is list else ()])
        elif hasattr(x, "__setitem__"):
            self.refuse(TypeError(f"shuffle takes a list, not a {type(x).__name__} of rows or keys."))
        else:
            self.fail(TypeError(f"{type(x).__name__!r} object does not support item assignment"))

    def _order(self, call: str, seq: Sequence[object], k: int, counts: list[int] | None) -> Sequence[int]:
        """Branch on the ordered picks of `k` places without replacement, and return the first."""
        if counts is None and isinstance(seq, range) and 0 < k <= len(seq):
            self.refuse_over(len(seq), call)
        items = _by_place(seq)
        counts = [1] * len(items) if counts is None else counts
        if len(counts) != len(items) or min(counts, default=0) < 0:
            raise ValueError("The counts must match the population, and not be negative")
        if not 0 <= k <= (size := sum(counts)):
            raise ValueError("Sample larger than population or is negative")
        groups = []
        for places in self.groups(items) if k else ():
            if len(places) == 1 == counts[places[0]]:
                groups.append(_alone(places[0]))
                continue
            copies = chain.from_iterable(repeat(place, counts[place]) for place in places)
            if first := tuple(islice(copies, k)):
                groups.append(Group(sum(counts[place] for place in places), first))
        orders = _orders(tuple(groups), k, self.most_replays)
        if orders is None:
            self.refuse_over(self.most_replays + 1, call)
        assert orders is not None
        return self.branch(call, (len(items), k), *orders, perm(size, k))

    def __deepcopy__(self, memo: object = None) -> "_Copy":
        return _Copy(self)

    __copy__ = __deepcopy__

    def __reduce__(self) -> NoReturn:
        self.refuse(TypeError(_Copy.PROBLEM))


class _Copy:
    """The copy of rng in a copied object. It refuses to draw, since a real copy would repeat the original's draws."""

    PROBLEM = "A copy of rng cannot be drawn from. Keep rng out of what is copied, and pass it as an argument."

    def __init__(self, trail: Trail) -> None:
        self._trail = trail

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._trail.refuse(TypeError(self.PROBLEM))


def _not_offered(name: str) -> Callable[..., NoReturn]:
    """Return a method that refuses. If it were missing, the turn could catch the AttributeError and play on."""
    return lambda self, *_, **__: self.refuse(TypeError(f"{name} cannot be replayed. rng offers {OFFERED}."))


for _name in NOT_OFFERED:
    setattr(ExactRandom, _name, _not_offered(_name))


def _holds_tracers(option: object) -> bool:
    from exactgames.explore.tracing.tracers import TRACED  # which only tracing needs

    return not TRACED.isdisjoint(map(type, option if type(option) is tuple else [option]))


def _are_distinct(items: Sequence[object]) -> bool:
    """Return whether a quick test finds no two items to merge. Leaving places apart is always right."""
    if isinstance(items, range):
        return True
    try:
        return len(set(items)) == len(items)
    except TypeError:
        return len(set(map(id, items))) == len(items)
