"""The generator behind every random call of a simulation: that of a turn, with shuffles and batches that can merge."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, MutableSequence, Sequence
from functools import cache
from itertools import accumulate
from math import inf, perm
from random import Random
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from exactgames.explore.programs.stand_ins.cells import FEW_CELLS
from exactgames.explore.programs.stand_ins.decks import Dealt, Deck, Decks
from exactgames.explore.programs.stand_ins.fields import CardWithFields
from exactgames.explore.programs.stand_ins.histories import History
from exactgames.explore.programs.stand_ins.late import Blank, RangeDraw, UnreadChoice
from exactgames.explore.programs.stand_ins.piles import TOP, DeckOrigin
from exactgames.explore.programs.stand_ins.subscripts import Passed
from exactgames.explore.programs.symmetry.names import Name
from exactgames.explore.reach import Reach
from exactgames.explore.replay.kept_lists import refill
from exactgames.explore.replay.rng import ExactRandom
from exactgames.explore.replay.trail import CAREFUL_REPLAYS, Abandon, Rerun, TooMany, calling_line
from exactgames.explore.replay.uniform import Linear, Uniform
from exactgames.explore.tracing.commands import Share
from exactgames.explore.tracing.opaque import look_at
from exactgames.explore.tracing.tracers import Tracer, plain_within
from exactgames.explore.weights import FloatReader
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import limit

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner

T = TypeVar("T")

CARD, SIDE, NAME = "card", "side", "name"  # the choices that turn a card up, compare an undecided draw, and pick a name
RUN_STEPS = 40  # of the limit `steps`, for starting and stopping a run
LEAST_RUNS = 1000  # that any search makes, with its random games
PATIENCE = 2000  # runs from one state, before it is asked whether they can all be listed
FIRST_REPEATS = 30  # runs that are made twice. They are fewer than a turn's, since whole games are checked later.
FEW_OPTIONS = 8  # of a choice, for it to be made without reading them
TAIL_BITS = 70  # by default, values of a draw that are rarer than one in 2 to this power are not explored
FEW_ORDERS = 200  # are listed at once, which is quicker than card by card

_UNDECIDED = frozenset({Blank, Passed, RangeDraw, UnreadChoice})


@cache
def _has_many_orders(size: int, count: int) -> bool:
    return count > 1 and perm(size, min(count, FEW_ORDERS.bit_length())) > FEW_ORDERS


class Costly(Abandon):
    """One step of the game would take more than the limit `steps`. The argument is the line."""


class Shares(list[Scalar]):
    """The weights of a choice whose chances depend on the state. Each is 1, and the true chances are its `terms`."""

    terms: Sequence[Share]


class Sampler:
    """A real generator, for runs that take one way at random. Its seed is fixed, so that a search always ends alike."""

    def __init__(self) -> None:
        self.unit = super(Random, Random(0)).random  # the method of C, which no patch reaches

    def below(self, count: int) -> int:
        return int(self.unit() * 2**53) * count >> 53

    def index(self, count: int, weights: Sequence[Scalar] | None) -> int:
        if weights is None or {*map(type, weights)} != {int}:  # any way will do with symbols
            return self.below(count)
        totals: list[int] = list(accumulate(weights))  # type: ignore[arg-type]
        return bisect_right(totals, self.below(totals[-1]))


class Draws(ExactRandom):
    """Its methods are called by those of `patches`, which first offer to stop the run."""

    def __init__(self, most_replays: int, reach: Reach, floats: FloatReader, runner: "Runner") -> None:
        super().__init__(most_replays, reach, floats)
        self.runner, self.patience, self._most_steps = runner, PATIENCE, limit("steps")
        self.repeated = CAREFUL_REPLAYS - FIRST_REPEATS
        self.decks = Decks(self._narrow, self._rerun, CardWithFields)
        self._origins: dict[Hashable, DeckOrigin] = {}
        self.has_dealt = False  # some card, in any run
        self.sampler: Sampler | None = None
        self.uniforms: list[Uniform] = []  # of this run
        self.digits: Iterator[float] | None = None  # what random() gives when the untouched program is played
        self._new_uniform = self.random
        self.tail_bits = TAIL_BITS
        self.symbolic_weights: set[Scalar] = set()

    def branch(
        self, call: str, asked: object, options: Sequence[T], weights: Sequence[Scalar] | None = None, total: int = 1
    ) -> T:
        self.runner.before_choice(call)
        self.require_few(len(options), RUN_STEPS)
        if weights and type(weights[0]) is not int:
            self.symbolic_weights.update(weights)
        taken = super().branch(call, asked, options, weights, total)
        if self.sampler:
            choice = self.path[-1]
            choice.index = self.sampler.index(len(options), weights)
            taken = choice.taken = options[choice.index]
        return taken

    def require_few(self, count: int, steps_each: int | None = None) -> None:
        """Refuse at once a call that needs a run for each of so many things. By default each run handles them all."""
        if count * (steps_each or count) > self._most_steps:
            self.abandon(Costly(calling_line()))

    def by_counts(self, call: str, options: Sequence[T], counts: Sequence[Any]) -> T:
        """Make a choice in proportion to some counts, which may be 0, and may be traced."""
        total, possible = sum(counts), [(option, count) for option, count in zip(options, counts) if count > 0]
        options, weights = [option for option, _ in possible], [count for _, count in possible]
        if len(options) == 1:
            return self.branch(call, call, options)
        if Tracer not in map(type, counts):
            return self.branch(call, call, options, weights, total)
        shares = Shares([1] * len(options))
        shares.terms = [Share(*(x.kept_term() if type(x) is Tracer else x for x in (own, total))) for own in weights]
        return self.branch(call, call, options, shares, 1)

    def shares(self) -> tuple[Share, ...]:
        """Return the factors of this move's chance that depend on the state."""
        return tuple([x.weights.terms[x.index] for x in self.path if type(x.weights) is Shares])

    def _most_branching(self, *_: object) -> TooMany:
        return TooMany(self.runner.crowded_at, "")

    def offer_to_stop(self, held: object) -> None:
        """From inside a random call, all of whose unfinished work is in `held`."""
        runner = self.runner
        runner.points += 1
        if runner.points >= runner.wake:
            runner.point(held)

    def pinned(
        self, name: str, is_pythons: bool, arguments: tuple[object, ...], options: Mapping[str, object]
    ) -> tuple[tuple[object, ...], dict[str, object]]:
        """Return the arguments of a random call with plain numbers, but for a few options to choose from."""
        first: Any = arguments[0] if arguments and is_pythons and name in ("choice", "choices") else None
        spared = int(type(first) in (list, tuple) and len(first) <= FEW_OPTIONS and not self.runner.pools.is_wanted)
        rest = {option: plain_within(value) for option, value in options.items()}
        return (*arguments[:spared], *plain_within(arguments[spared:])), rest

    def unit(self) -> Linear | float:
        if self.digits is not None:
            return next(self.digits, None) or self.runner.mismatch()
        if self.runner.late.is_vague:
            return self.runner.late.vague()  # type: ignore[return-value]
        self.uniforms.append(draw := self._new_uniform())
        return draw

    def uniform(self, a: float, b: float) -> Linear | float:
        draw = self.unit()
        if self.digits is not None:
            return a + (b - a) * draw
        return draw * b + (1 - draw) * a if a != b else float(a)

    def deal_one(self, options: Sequence[Dealt], counts: Sequence[Any]) -> Dealt:
        self.runner.require_running()
        self.has_dealt = True
        return self.by_counts(CARD, options, counts)

    def _narrow(self, deck: Deck, options: Sequence[Dealt], counts: Sequence[Any]) -> Dealt:
        """Choose a pile for a card. Where the piles are names, one stands for all that are alike."""
        if deck.origin.has_ties and options[0].pile not in deck.piles.parts[TOP]:
            deck.origin.has_ties = False
            self.runner.learn()
        if not deck.names:
            return self.deal_one(options, counts)
        if options[0].pile not in deck.names:
            next(iter(deck.names.values())).look()
        symmetry = self.runner.symmetry
        weights = symmetry.one_of_each(options, [deck.names[option.pile] for option in options], counts)
        return self.deal_one([*weights], [*weights.values()])

    def _rerun(self) -> NoReturn:
        self.abandon(Rerun())

    def forget_fields(self) -> None:
        """Learn anew what is read of each deck's cards."""
        self._origins.clear()

    def new_deck(self, items: list[object]) -> Deck:
        runner = self.runner
        if (site := runner.call_site()) not in self._origins:
            has_fields = runner.plan.seeks_structure
            self._origins[site] = DeckOrigin(self.groups, runner.learn, self.reach.sees_identity, has_fields)
        runner.steps += len(items)
        deck = self.decks.new(items, origin := self._origins[site])
        may_have_names = runner.plan.seeks_symmetry and runner.ledger.is_open()
        values = origin.values_of_piles(deck.piles, items) if may_have_names else None
        if values and (sort := runner.symmetry.sort_at((site, len(origin.fields)), [*values.values()])):
            deck.names = {pile: Name(sort, value) for pile, value in values.items()}
            runner.symmetry.note_made(sort, is_even=len({len(deck.piles.members[pile]) for pile in values}) == 1)
        return deck

    @staticmethod
    def _look_at_undecided(items: Sequence[object]) -> None:
        """Look at any stand-in that would pass for the like of another, when items are put in groups."""
        if type(items) is not range and not _UNDECIDED.isdisjoint(map(type, items)):
            look_at(next(item for item in items if type(item) in _UNDECIDED))

    def _arranged(self, call: str, given: list[object], count: int, may_wait: bool) -> list[object]:
        self.require_few(len(given), LEAST_RUNS)
        self._look_at_undecided(given)
        waits = may_wait and _has_many_orders(len(given), count) and self.runner.has_stand_ins
        items = self.decks.pool(given) if waits or self.decks.all else given
        if waits:
            return self.decks.deal(self.new_deck(items), count)
        if count > FEW_CELLS and self.runner.patience < inf and not self.runner.plan.seeks_structure:
            self.abandon(Costly(calling_line()))  # the search for structure may let an array hold unread cards
        choice = self.replay((len(items), count))
        return list(map(items.__getitem__, choice.taken if choice else self._order(call, items, count, None)))

    def shuffle(self, x: MutableSequence[T]) -> None:
        look_at(x)
        if isinstance(x, Mapping) or getattr(x, "ndim", 1) != 1 or getattr(getattr(x, "dtype", None), "names", None):
            self.refuse(TypeError(f"shuffle takes a list, not a {type(x).__name__} of rows or keys."))
        if len(x) > 1:
            if not hasattr(x, "__setitem__"):
                raise TypeError(f"{type(x).__name__!r} object does not support item assignment")
            holds_objects = type(x).__setitem__ in (list.__setitem__, deque.__setitem__)
            given: list[object] = list(x) if type(x) in (list, deque) else [x[place] for place in range(len(x))]
            refill(x, self._arranged("shuffle", given, len(x), holds_objects))  # type: ignore[arg-type]

    def sample(self, population: Sequence[T], k: int, *, counts: Iterable[int] | None = None) -> list[T]:
        is_usual = type(population) in (list, tuple, str, range) and type(k) is int and 0 <= k <= len(population)
        if counts is not None or not is_usual or len(population) > self.most_replays:
            look_at(population)
            look_at(k)
            return super().sample(population, k, counts=counts)
        return self._arranged("sample", list(population), k, may_wait=True)  # type: ignore[return-value]

    def _place(self, call: str, seq: Sequence[object], weights: list[Scalar] | None = None, total: int = 0) -> int:
        if self.runner.plan.seeks_structure:
            self._look_at_undecided(seq)
        may_be_hidden = (
            weights is None and type(seq) is not range and (self.decks.all or self.runner.plan.seeks_symmetry)
        )
        if may_be_hidden and not {self.decks.card_type, Name}.isdisjoint(map(type, seq)):  # to compare is to read
            return self._from_range(call, len(seq), range(len(seq)))
        return super()._place(call, seq, weights, total)

    def batch(self, count: int, draw: Callable[[], object], held: object) -> list[object] | History:
        """So many draws, between which runs can merge. `held` is all that `draw` depends on."""
        self.require_few(count)
        drawn = self.runner.batch_origin()() if count > 1 else []
        for done in range(count):
            if done:
                self.offer_to_stop((held, count - done, drawn))
            drawn.append(draw())
        return drawn

    def choices(
        self,
        population: Sequence[T],
        weights: Iterable[object] | None = None,
        *,
        cum_weights: Iterable[object] | None = None,
        k: int = 1,
    ) -> list[T]:
        choices = super().choices
        if k <= 1:
            return choices(population, weights, cum_weights=cum_weights, k=k)
        own, cumulative = (None if given is None else tuple(given) for given in (weights, cum_weights))
        held = "choices", population, own, cumulative
        return self.batch(k, lambda: choices(population, own, cum_weights=cumulative)[0], held)  # type: ignore[return-value]
