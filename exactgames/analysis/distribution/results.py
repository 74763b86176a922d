"""The law of what a simulation returns.

Each ending has a template, whose holes are totals of rewards. A function that only moves those numbers about, or adds
and scales them, gives new templates, so `part`, `map` and `given` need not list the values. A result that is one number
is a total like any other. Anything else is listed through the chain whose states also hold the sums so far.
"""

import gc
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import count
from operator import add
from typing import NamedTuple, cast

from gmpy2 import mpq

from exactgames.analysis.conditioning import given_endings
from exactgames.analysis.distribution.endings import EndingLaw
from exactgames.analysis.distribution.law import ChainLaw, Law, Outcome, without_caches
from exactgames.analysis.distribution.listed import ListedLaw
from exactgames.analysis.distribution.moments import reward_moments
from exactgames.analysis.distribution.partial import PartialLaw
from exactgames.analysis.distribution.signed import described_total, least_totals
from exactgames.analysis.distribution.total import TotalLaw
from exactgames.analysis.distribution.values import comparable, is_numeric
from exactgames.analysis.hitting import settling
from exactgames.analysis.structure import from_start
from exactgames.chain.data import ChainData
from exactgames.chain.game import Game
from exactgames.chain.leaves import require_no_distribution
from exactgames.chain.moves import State, UserFunction
from exactgames.chain.parts import walk
from exactgames.errors import ArgumentError, UndefinedError, brief
from exactgames.explore.exploration import explored
from exactgames.explore.programs.found import Found
from exactgames.explore.programs.rewards import Amounts, Payments, Transfers, own_holes
from exactgames.explore.programs.templates import Hole, Looked, Template
from exactgames.explore.tracing.ranges import Known
from exactgames.explore.tracing.terms import Affine, Amount
from exactgames.explore.weights import FloatReader
from exactgames.linalg.rows import Row, each_value
from exactgames.linalg.solver import Accuracy
from exactgames.numbers.as_meant import float_if_faithful, meaning
from exactgames.numbers.convert import divide, sums_by_key
from exactgames.numbers.fraction import Exact
from exactgames.numbers.reading import is_float
from exactgames.numbers.types import Number, Scalar

DESCRIPTION = "result"
FIRST_BOUND = 8
FIRST_PART = 100  # states
PARTIAL_DIGITS = 60


class EndingValue(NamedTuple):
    """What one ending gives: a template, and each of its holes as a function of the ending's totals."""

    template: Template
    numbers: Sequence[Affine]


@dataclass(frozen=True)
class _Class:
    """The games that come to some endings. In `data`, a state is its number and a reward is a place in `paid`."""

    chance: Scalar
    data: ChainData
    paid: Sequence[Amounts]

    def total(self, which: int) -> ChainData:
        def paid(places: Sequence[Scalar]) -> Amounts | None:
            return row if any(row := tuple([self.paid[cast(int, k)][which] for k in places])) else None

        return replace(self.data, rewards=each_value(self.data.rewards, cache(paid)))


class Games:
    """The chain of a simulation, with the transfers that its moves make between totals, but without its results."""

    def __init__(self, found: Found) -> None:
        rows = found.rows
        self.data = ChainData(
            cast(tuple[int, ...], range(len(rows))), rows, frozenset(found.results), {0: mpq(1)}, found.is_symbolic
        )
        self.transfers = Transfers(found.moves)

    def __getstate__(self) -> dict[str, object]:
        return {"data": self.data, "transfers": Transfers(self.transfers.moves)}

    def chance(self, endings: Iterable[int]) -> Scalar:
        chances = settling(self.data, "auto")
        return sum(chances[end] for end in endings)

    def classes(self, numbers: Mapping[int, Sequence[Affine]]) -> list[_Class]:
        """Return the games grouped by the rewards that add up to their `numbers`, with chances that add up to 1."""
        classes = list(map(self._class, self.transfers.payments(numbers)))
        total = sum(part.chance for part in classes)
        return [replace(part, chance=divide(part.chance, total)) for part in classes]

    def _class(self, payments: Payments) -> _Class:
        places: dict[Amounts | None, int] = {None: 0}
        numbered = cache(lambda row: tuple([places.setdefault(x, len(places)) for x in row]))
        rewards = each_value(payments.amounts, lambda row: numbered(tuple(row)))
        data, chance = replace(self.data, rewards=rewards), cast(Scalar, 1)
        if payments.endings != data.endings or from_start(self.data).traps:
            data, chance = given_endings(data, payments.endings, "auto"), self.chance(payments.endings)
        return _Class(chance, data, cast("list[Amounts]", list(places)))


def _mixture(parts: Sequence[tuple[Scalar, ChainData]]) -> ChainData:
    """Return the chain that starts in one of several chains, each with its chance."""
    if len(parts) == 1:
        return parts[0][1]
    rows: list[Row] = []
    endings: list[int] = []
    start: dict[int, Scalar] = {}
    rewards: dict[int, tuple[Scalar, ...]] = {}
    for chance, data in parts:
        offset = len(rows)
        rows += [row.leading_to(tuple(offset + j for j in row.targets)) for row in data.rows]
        endings += [offset + i for i in data.endings]
        start |= {offset + i: chance * own for i, own in data.start.items()}
        rewards |= {offset + i: row for i, row in data.rewards.items()}
    return ChainData(tuple(range(len(rows))), rows, frozenset(endings), start, parts[0][1].symbolic, rewards)


def as_number(result: EndingValue) -> Affine | None:
    shape = result.template.shape
    if type(shape) is Hole:
        return result.numbers[0]
    try:
        number = FloatReader().number(shape) if is_numeric(shape) else None
    except ArgumentError:
        return None
    return Affine((), number) if isinstance(number, mpq) else None


def law_of(games: Games, results: Mapping[int, EndingValue], is_given: bool = False) -> Law:
    """Return the law of the results at some endings. With `is_given`, play is known to come to one of those."""
    has_traps = bool(from_start(games.data).traps)
    if not any(result.numbers for result in results.values()):
        values = {end: result.template.shape for end, result in results.items()}
        is_narrowed = is_given and (len(results) < len(games.data.endings) or has_traps)
        return EndingLaw(games.data, values, "auto", DESCRIPTION, is_narrowed)
    require_no_distribution(result.template.shape for result in results.values())
    return ResultLaw(games, results, is_sure=is_given or not has_traps)


def _largest(value: object) -> mpq:
    """Return a number, at least 0, that no number anywhere in the value exceeds."""
    parts = walk([comparable(value)], lambda part: () if is_numeric(part) or callable(part) else gc.get_referents(part))
    numbers = filter(None, map(meaning, filter(is_numeric, parts)))
    return max([mpq(0), *(mpq(number.numerator, number.denominator) for number in numbers)])


class ResultLaw(ChainLaw):
    """The law of a result that holds a total of rewards in some games. Unless `is_sure`, play may also never end."""

    description = DESCRIPTION
    __getstate__ = without_caches

    def __init__(self, games: Games, results: Mapping[int, EndingValue], is_sure: bool) -> None:
        self.games, self.results, self.is_sure = games, results, is_sure

    @property
    def data(self) -> ChainData:  # type: ignore[override]
        return self.games.data

    def bounded(self, accuracy: Accuracy) -> Law:
        return self.as_total.bounded(accuracy) if self.is_sure and self.as_total else self

    def _applied(self, function: UserFunction) -> dict[int, EndingValue] | None:
        applied = {}
        for end, (template, numbers) in self.results.items():
            try:
                try:
                    applied[end] = EndingValue(*template.mapped(function, numbers))
                except Looked:  # a comparison may still have one answer for all that a total can be
                    applied[end] = EndingValue(*template.mapped(function, numbers, self._least(end)))
            except Looked:
                return None
        return applied

    def _least(self, end: int) -> list[mpq | None]:
        """Return the least value of each number in an ending's result, if it has one."""
        numbers = self.results[end].numbers
        if self.is_symbolic:
            return [None] * len(numbers)
        [part] = self.games.classes({end: numbers})
        found = (least_totals(part.total(which), 1) for which in range(len(numbers)))
        return [least and min(least[i] for i in part.data.start) for least in found]  # type: ignore[misc]

    def mapped(self, function: UserFunction) -> Law | None:
        """Return the law of ``function(result)``, or None if the function needs the value of a total."""
        results = self._applied(function)
        return None if results is None else law_of(self.games, results, is_given=self.is_sure)

    def given(self, holds: Callable[[object], bool]) -> tuple[Scalar, Law | None] | None:
        """Return the chance that `holds` is true, and the law given that. Return None if it needs a total's value."""
        if (answers := self._applied(holds)) is None:
            return None
        kept = {end: result for end, result in self.results.items() if answers[end].template.shape}
        total = self.games.chance(self.results) if self.is_sure else 1
        return divide(self.games.chance(kept), total), law_of(self.games, kept, is_given=True) if kept else None

    @cached_property
    def as_total(self) -> TotalLaw | None:
        """The same law, given that play ends, if every result is one number."""
        numbers = {end: as_number(result) for end, result in self.results.items()}
        if None in numbers.values():
            return None
        classes = self.games.classes({end: [number] for end, number in numbers.items() if number})
        return described_total(_mixture([(part.chance, part.total(0)) for part in classes]), DESCRIPTION)

    @property
    def _number(self) -> Law:
        self.require_ordered_infinity()
        if self.as_total is None:
            odd = next(result.template.shape for result in self.results.values() if not as_number(result))
            raise UndefinedError(
                f"This needs values that are numbers: {brief(odd)} is no number. Choose with part, map or given."
            )
        return self.as_total

    @cached_property
    def _classes(self) -> list[tuple[_Class, list[ChainData]]]:
        """The classes of endings, each with one chain for each hole in its results, whose total fills that hole."""
        classes = self.games.classes({end: result.numbers for end, result in self.results.items()})
        return [(part, [part.total(which) for which in range(len(part.paid[1]))]) for part in classes]

    @cached_property
    def _endless(self) -> list[dict[int, ChainData]]:
        """The chains of the totals with endlessly many values, by hole, for each class of endings."""
        return [
            {k: total for k, total in enumerate(totals) if not described_total(total, DESCRIPTION).is_finite_list()}
            for _, totals in self._classes
        ]

    def _listed(self, bound: Amount) -> Iterator[Outcome]:
        """Yield the outcomes in which no total with endlessly many values passes the bound."""
        ended = self.finite()
        for (part, _), endless in zip(self._classes, self._endless):
            least = {which: least_totals(total, 1) for which, total in endless.items()}
            if None in least.values():
                raise UndefinedError("The result holds a total with no least value. Ask about each part of it.")
            data = _with_sums(part, cast("dict[int, dict[int, mpq]]", least), bound)
            for i, chance in settling(data, "auto").items():
                if data.states[i] != "beyond":
                    place, sums = cast(tuple[int, Amounts], data.states[i])
                    value = self.results[cast(int, part.data.states[place])].template.filled(sums)
                    yield Outcome(value, chance * part.chance * ended)

    def is_finite_list(self) -> bool:
        return self.as_total.is_finite_list() if self.as_total else not any(self._endless)

    def example(self) -> object:
        template = max((result.template for result in self.results.values()), key=lambda template: len(template.holes))
        return template.filled([0] * len(template.holes))

    def items(self) -> Iterator[Outcome]:
        if self.as_total:
            return (Outcome(value, chance * self.finite()) for value, chance in self.as_total.items())
        return ListedLaw(self.outcomes()).items() if self.is_finite_list() else self._rising()

    def outcomes(self) -> Iterator[Outcome]:
        if not self.as_total:
            return self._listed(0)
        samples = (result.template.filled([0] * len(result.template.holes)) for result in self.results.values())
        if not any(map(is_float, samples)):
            return self.items()
        return (Outcome(float_if_faithful(cast(Exact, meaning(value))), chance) for value, chance in self.items())

    def _rising(self) -> Iterator[Outcome]:
        """Yield the outcomes by the greatest number in each value, which may be a total or a plain number."""
        done: Amount | float = -math.inf
        for power in count():
            bound = FIRST_BOUND << power
            outcomes = ListedLaw(self._listed(bound)).items()
            ranked = [(_largest(outcome.value), outcome) for outcome in outcomes]
            yield from (outcome for rank, outcome in sorted(ranked, key=lambda pair: pair[0]) if done < rank <= bound)
            done = bound

    def finite(self) -> Scalar:
        return 1 if self.is_sure else self.games.chance(self.results)

    def require_ordered_infinity(self) -> None:
        if not self.is_sure:
            ListedLaw([], DESCRIPTION, never=1).require_ordered_infinity()

    def pmf(self, value: object) -> Scalar:
        if self.as_total:
            return self.as_total.pmf(value) * self.finite()
        # A value that is no number keeps the look-up by equality, as it is for the whole law.
        return ListedLaw([*self._listed(_largest(value)), Outcome(self, 1)]).pmf(value)

    def moment(self, k: int) -> Scalar | float:
        """Return a moment. It is solved on the chain as it is, since conditioning on an end makes the weights long."""
        number = self._number
        if not from_start(self.data).traps:
            return number.moment(k)
        moments = (reward_moments(data, from_start(data), k, "auto", ends) for data, ends in self._unconditioned)
        return divide(sum(moment.dot(self.data.start) for moment in moments), self.games.chance(self.results))

    @cached_property
    def _unconditioned(self) -> list[tuple[ChainData, frozenset[int]]]:
        """The chain whose total is the result in the games that come to some endings, with those, for each class."""
        numbers = {end: [number] for end, result in self.results.items() if (number := as_number(result))}
        found = []
        for endings, amounts in self.games.transfers.payments(numbers):
            rewards = each_value(amounts, lambda row: tuple(paid[0] if paid else 0 for paid in row))
            found.append((replace(self.data, rewards=rewards), endings))
        return found

    def cdf(self, t: mpq) -> Scalar:
        return self._number.cdf(t)

    def quantile(self, q: mpq) -> int | mpq | float:
        return self._number.quantile(q)

    def mode(self) -> object:
        if self.as_total:
            return self.as_total.mode()
        best, left = Outcome(None, 0), self.finite()
        for outcome in self.items():
            best = max(best, outcome, key=lambda outcome: mpq(outcome.chance))
            if mpq(left := left - outcome.chance) <= mpq(best.chance):
                break
        return best.value

    def pgf(self, z: object) -> Number:
        return self._number.pgf(z)

    def pmf_formula(self, t: object) -> Number:
        return self._number.pmf_formula(t)


def _with_sums(part: _Class, least: Mapping[int, Mapping[int, mpq]], bound: Amount) -> ChainData:
    """Return the chain whose states hold the sums so far. Play ends "beyond" once some total must pass the bound."""
    data = part.data

    def step(state: tuple[int, Amounts]) -> Iterator[tuple[State, Scalar]]:
        i, sums = state
        for j, weight, place in data.weighted(i):
            later = tuple(map(add, sums, part.paid[cast(int, place)]))
            is_beyond = any(later[which] + to_come[j] > bound for which, to_come in least.items())
            yield "beyond" if is_beyond else (j, later), divide(weight, data.rows[i].divisor)

    (first,) = data.start
    start = first, (0,) * len(part.paid[1])
    return explored(Game(start, step, "chances", lambda state: state == "beyond" or state[0] in data.endings))


def result_law(found: Found) -> tuple[Law, Callable[[], ChainData]]:
    """Return the law of a simulation's result, and a function that makes its chain for the user to see."""
    games = Games(found)
    results = {end: EndingValue(template, own_holes(len(template.holes))) for end, template in found.results.items()}
    law = law_of(games, results)
    return law, partial(_shown_chain, law, games.data, found.labels, found.results)


def _shown_chain(law: Law, data: ChainData, labels: Sequence[str], results: Mapping[int, Template]) -> ChainData:
    """Return the chain with readable states and no move twice. Its total is the result, if that can be."""
    texts = (f"ends with {brief(results[i].shape)}" if i in results else text for i, text in enumerate(labels))
    if isinstance(law, ResultLaw) and law.as_total and law.as_total.data.rows is data.rows:
        data = replace(data, rewards=law.as_total.data.rewards)
    rows, rewards = list(data.rows), dict(data.rewards)
    for i, row in enumerate(rows):
        if len(set(row.targets)) < len(row.targets):
            weights = sums_by_key(((j, reward), weight) for j, weight, reward in data.weighted(i))
            targets, paid = zip(*weights)
            rows[i] = Row(targets, tuple(weights.values()), row.divisor)
            rewards |= {i: paid} if i in rewards else {}
    return replace(data, states=tuple(f"{i}: {text}" for i, text in enumerate(texts)), rows=rows, rewards=rewards)


def partial_law(found: Found, known: Known) -> PartialLaw:
    """Return the law of a simulation explored in part, on about the fewest states that leave out too little to show."""
    for doublings in count():
        part = found.cut(size := (FIRST_PART // 8 if found.rare else FIRST_PART) << doublings)
        games = Games(part)
        beyond = games.chance(part.beyond)
        # More states gain little once most of what is left out is the rarest values of draws.
        is_mostly_rare = 2 * mpq(games.chance(found.rare & part.beyond)) >= mpq(beyond)
        if size >= len(found.moves) or beyond * 10**PARTIAL_DIGITS < 1 or is_mostly_rare:
            break
    results = {end: EndingValue(template, own_holes(len(template.holes))) for end, template in part.results.items()}
    seen, rarity = law_of(games, results, is_given=True), int(1 / mpq(beyond or 1)).bit_length()
    return PartialLaw(seen, games.chance(results), beyond, known, found.reason, rarity=rarity)
