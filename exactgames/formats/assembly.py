"""The making of a chain from a file's listing. Each row is checked, and whatever is assumed or changed is reported."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from exactgames.analysis.structure import from_start
from exactgames.chain.data import ChainData
from exactgames.chain.moves import State
from exactgames.errors import ArgumentError, FileError, ProbabilityError, RowSumError, UndefinedError, brief, shortened
from exactgames.explore.from_moves import from_moves
from exactgames.explore.from_rates import jumps, with_rates
from exactgames.explore.numbering import Numbering
from exactgames.explore.weights import Weigher, adds_up_to_one, row_sum_error
from exactgames.formats.averages import cancels_for_ever, take_marks
from exactgames.formats.file_contents import Listing, WrittenMove, target_of
from exactgames.formats.names import loosely
from exactgames.formats.rounded import unrounded
from exactgames.formats.source import SourceFile, notice, some
from exactgames.formats.start_and_until import choose_endings, choose_start
from exactgames.formats.values import REMEMBERED, Written, float_meaning, require_written_products
from exactgames.linalg.rows import Row
from exactgames.numbers.convert import divide
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import enforce

SNAP = "--snap (in Python, snap=True)"
RATES = "For rates in continuous time, use --rates (rates=True)."
SHORTEST_FLOAT = 10  # figures; Python prints a float in as few as bring it back, so 16/31 has only 15
MOST_IDLE_SHOWN = 50
MOST_FORMULAS_SHOWN = 3
LONGEST_CHANCE = 40  # characters, in a message


def assemble(listing: Listing, source: SourceFile, is_for_a_property: bool = False) -> ChainData:
    """Return the chain that a listing describes, with the start and the endings that the user chose.

    With `is_for_a_property`, the caller has already put those in the listing.
    """
    if listing.kind == "MDP":
        raise FileError(
            "The model's type is MDP, a Markov decision process, which is no chain. Ask about it with --property, "
            """as in 'Pmax=? [ F "done" ]' (in Python, eg.property_value)."""
        )
    if source.rates and listing.kind == "DTMC":
        raise ArgumentError(f"{source.path} says that it is a DTMC, which has no rates.")
    source.values.require_constants_used()
    if source.by != "rows" and not listing.is_matrix:
        raise ArgumentError(f"Reading by columns is for a matrix, and {source.path} holds a list of moves.")
    for row in [] if listing.samples else list(listing.moves.values()):
        for move, _ in row:
            listing.moves.setdefault(target_of(move), [])
    if not listing.moves:
        raise FileError("It holds no states.")
    enforce("states", len(listing.states), f"{source.path} has {len(listing.states):,} states")
    take_marks(listing)
    rates: list[Scalar] | None = None
    if source.rates or listing.kind == "CTMC":
        moves, rates = _jumps(listing)
    else:
        rows = _Rows(listing, source)
        moves = {state: rows.exact(state, row) for state, row in listing.moves.items()}
        rows.report()
    endings = choose_endings(listing, source)
    start = next(iter(listing.start)) if is_for_a_property else choose_start(listing, source)
    make = listing.samples.chain if listing.samples else from_moves
    data = make(moves, start, endings=endings, labels=listing.labels, rewards=listing.rewards)
    if rates is not None:
        data = with_rates(data, listing.samples.each(rates) if listing.samples else rates)
        listing.averaged = dict.fromkeys(listing.rewards, 1) | listing.averaged
    if listing.may_be_cut:
        _report_idle(listing, source, endings)
    orders = listing.averaged | ({} if is_for_a_property else dict.fromkeys(_swinging(listing, data), 0))
    return replace(data, averaged=orders or None)


def _swinging(listing: Listing, data: ChainData) -> Iterator[str]:
    """Yield each averaged reward whose total swings for ever, though its means would give it a value."""
    for name in listing.averaged.keys() & listing.earning.keys():
        gaining = {i for (i, _), amount in data.named_rewards[name].items() if amount != 0}
        earning = listing.samples.like(listing.earning[name]) if listing.samples else listing.earning[name]
        if (earning := earning - gaining) and cancels_for_ever(from_start(data), earning, gaining):
            yield name


def _jumps(listing: Listing) -> tuple[dict[State, list[tuple[State, Scalar]]], list[Scalar]]:
    """Return the jump chain of a CTMC and its exit rates. A reward for time becomes its mean for one stay."""
    moves, totals = {}, []
    for value in dict.fromkeys(value for row in listing.moves.values() for _, value in row if not value.is_rational):
        require_written_products(value)
    for i, (state, row) in zip(listing.listed, listing.moves.items()):
        targets = [target for target, _ in row]
        chances, total = jumps(state, list(map(target_of, targets)), [value.number for _, value in row])
        if total == 0:  # time passes there and earns its rewards, but no move is ever made
            targets, chances, total = [state], [1], 1
            for rewards in listing.rewards.values():
                rewards.pop((state, state), None)
        moves[state] = list(zip(targets, chances))
        totals.append(total)
        for name, table in listing.state_rewards.items():
            if i in table:
                listing.earning.setdefault(name, set()).add(i)
                for pair in {(state, target_of(target)) for target in targets}:
                    listing.rewards[name][pair] = listing.rewards[name].get(pair, 0) + divide(table[i], total)
    return moves, totals


def choice_rows(listing: Listing, source: SourceFile) -> list[list[Row]]:
    """Return a row for each choice in each state of a decision process, checked as the rows of a chain are."""
    source.values.require_constants_used()
    rows, weigher, numbering = _Rows(listing, source), Weigher(), Numbering()
    numbering.update(enumerate(range(len(listing.states))))
    found = []
    for state, choices in zip(listing.moves, listing.choices):
        weighed = [weigher.weigh(state, *zip(*rows.exact(state, choice.moves))) for choice in choices]
        if not all(targets for targets, _, _ in weighed):
            raise RowSumError(f"The moves of a choice in state {brief(state)} add up to 0, not 1.")
        found.append([numbering.row(state, moves) for moves in weighed])
        numbering.met.clear()
    if weigher.symbolic:
        raise UndefinedError("The best choices depend on the values of the constants. Give them numbers.")
    rows.report()
    return found


def _report_idle(listing: Listing, source: SourceFile, endings: list[State] | None) -> None:
    """Warn of states without moves, since they may be the only sign that the file is cut off."""
    ended = set(endings or ())
    idle = [s for s, row in listing.moves.items() if s not in ended and all(value.number == 0 for _, value in row)]
    if idle and listing.endings is None:
        busy = {loosely(s): s for s, row in listing.moves.items() if row and isinstance(s, str)}
        for state in (s for s in idle if isinstance(s, str) and not listing.moves[s] and loosely(s) in busy):
            raise FileError(
                f"The state {state!r} has no moves, and {busy[loosely(state)]!r} has. If they are one state, spell "
                "them alike. If they are two, name the endings with --until (in Python, until=)."
            )
    if idle:
        fate = "they are taken as endings" if endings is None else "play that reaches them never ends"
        notice(source.path, f"These states have no moves, so {fate}: {some(map(brief, idle), MOST_IDLE_SHOWN)}")


def _from_states(states: list[State]) -> str:
    return f"from {'states' if len(states) > 1 else 'state'} {some(map(brief, states))}"


class _RowReading(NamedTuple):
    numbers: Sequence[Scalar] | None  # None if they do not add up to 1
    changes: str = ""  # what snapping changes, or would change, such as "0.333 as 1/3"


class _Rows:
    """A converter of written rows to exact probabilities. Equal rows are worked out, and reported, only once."""

    def __init__(self, listing: Listing, source: SourceFile) -> None:
        self.listing, self.source = listing, source
        self.rounded: dict[str, list[State]] = defaultdict(list)  # states, by the changes that snapping makes
        self._numbers = lru_cache(REMEMBERED)(self._work_out)

    def exact(self, state: State, row: list[WrittenMove]) -> list[tuple[State, Scalar]]:
        if not row:
            return []
        targets, written = zip(*row)
        numbers, changes = self._numbers(written)
        if numbers is None:
            raise self._sum_error(state, row, changes)
        if changes:
            self.rounded[changes].append(state)
        return list(zip(targets, numbers))

    def _work_out(self, row: tuple[Written, ...]) -> _RowReading:
        """Read a row as counts, as floats that were written out, as rounded decimals, or else as it stands."""
        for value in row:
            if value.is_rational and value.rational < 0:
                raise ProbabilityError(f"{value.place} holds {brief(value.text)}, which is negative. {RATES}")
            if self.source.counts and not value.is_rational:
                raise ProbabilityError(f"{value.place} holds {brief(value.text)}, which is not a count.")
        numbers = [value.number for value in row]
        total = sum(numbers)
        if self.source.counts:
            return _RowReading([divide(number, total or 1) for number in numbers])
        if total != 1 and self.source.values.has_floats:
            meant = [float_meaning(value.text, SHORTEST_FLOAT) or value.number for value in row]
            if sum(meant) == 1:
                return _RowReading(meant)
            # Not all are floats of simple numbers, so the decimals are judged as they stand.
            literal = tuple(value.literal or value for value in row)
            if sum(value.number for value in literal) == 1 or unrounded(literal):
                row, numbers = literal, [value.number for value in literal]
                total = sum(numbers)
        if fractions := unrounded(row):
            as_written = numbers if total == 1 else None
            changes = (f"{value.text} as {new}" for value, new in zip(row, fractions) if new != value.number)
            return _RowReading(fractions if self.source.snap else as_written, ", ".join(dict.fromkeys(changes)))
        adds_up = adds_up_to_one(total) or all(number == 0 for number in numbers)
        return _RowReading(numbers if adds_up else None)

    def report(self) -> None:
        """Warn of every change that snapping made or, without snapping, of the first that it would make."""
        if self.source.snap:
            for changes, states in self.rounded.items():
                notice(self.source.path, f"Snapped the moves {_from_states(states)}: read {changes}.")
        elif self.rounded:
            changes, states = next(iter(self.rounded.items()))
            more = sum(map(len, self.rounded.values())) - len(states)
            others = f" (and from {more:,} more)" if more else ""
            notice(
                self.source.path,
                f"The decimals in the moves {_from_states(states)}{others} look like rounded "
                f"fractions, but were read as written. {SNAP} reads {changes}.",
            )

    def _sum_error(self, state: State, listed: Sequence[WrittenMove], changes: str) -> RowSumError:
        row = [value for _, value in listed]
        moves = [
            (target_of(move), shortened(value.text, LONGEST_CHANCE)) for move, value in listed if value.number != 0
        ]
        total = sum(value.number for value in row)
        return row_sum_error(state, moves, total, self.listing.places.get(state, ""), self._advice(row, changes))

    def _advice(self, row: Sequence[Written], changes: str) -> str:
        """Return the likeliest reason why the row does not add up to 1, with its cure."""
        if changes:
            return f"They look rounded: {SNAP} reads {changes}."
        if self.listing.is_matrix and self._adds_up_across():
            other, how = ("columns", "with") if self.source.by == "rows" else ("rows", "without")
            return f'The {other} do add up to 1: read it {how} --by-columns (in Python, by="{other}").'
        if formulas := [value for value in row if not value.is_rational]:
            return " ".join(
                f"{v.place} holds {brief(v.text)}, which was read as a formula in symbols."
                for v in formulas[:MOST_FORMULAS_SHOWN]
            )
        total = sum(value.rational for value in row)
        if total > 1 and (all(value.rational.denominator == 1 for value in row) or round(total) == 100):
            return (
                "If they are counts, or percentages without a % sign, use --counts (in Python, counts=True). " + RATES
            )
        if self.source.snap:
            return "No simple fractions that round to these add up to 1. --counts would scale them so that they do."
        return f"Is a case counted twice? {RATES}" if total > 1 else "Is a case missing, or the file cut off?"

    def _adds_up_across(self) -> bool:
        """Return whether the matrix would add up if its rows and columns were swapped."""
        columns: dict[State, list[Written]] = defaultdict(list)
        for row in self.listing.moves.values():
            for target, value in row:
                columns[target].append(value)
        return all(sum(value.number for value in column) == 1 or unrounded(column) for column in columns.values())
