"""A model that Storm has built, as arrays, with one state as a sample of each kind.

States are of one kind if their lines in Storm's export differ only in the numbers of other states. So they have the
same chances and rewards, and stay put by the same moves. Only the samples are listed and checked, as the states of any
file are. What is found for a sample then holds for every state of its kind, with that state's own targets.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, pairwise
from typing import TypeVar

import numpy as np

from exactgames.chain.data import NO_MOVES, ChainData
from exactgames.chain.moves import State
from exactgames.decisions.arena import Option
from exactgames.decisions.option_arrays import OptionArrays
from exactgames.explore.from_moves import from_moves, no_such_state
from exactgames.explore.numbering import require_state, start_chances
from exactgames.formats.file_contents import Choice
from exactgames.formats.model_states import Columns, ModelStates
from exactgames.linalg.arrays import Places, place_type, runs, starts_of
from exactgames.linalg.row_arrays import ByKind, RowArrays, numbered
from exactgames.linalg.rows import suits_arrays
from exactgames.numbers.types import Scalar

T = TypeVar("T")

CHARACTERS_AT_ONCE = 2**20  # so that the pieces never take much memory

_NUMBER = re.compile(r"\n(?:state |\t\t)([0-9]+)")  # of a state, or of the target of a move


def _cuts(text: str, first: int) -> Iterator[int]:
    """Yield places at which the text may be cut between two states, and then its end."""
    while first >= 0:
        yield first
        first = text.find("\nstate ", first + CHARACTERS_AT_ONCE)
    yield len(text) - text.endswith("\n")


class Samples:
    """The states of an export in DRN, sorted into kinds. States with different `marks` are of different kinds.

    Each state has a *run* of numbers: its own, and then those of its targets. `firsts` has the number of each sample,
    and `text` is the export without the other states.
    """

    def __init__(self, exported: str, columns: Columns, marks: Mapping[int, Hashable]) -> None:
        known: dict[str, int] = defaultdict(count().__next__)  # what may follow a number
        parts, codes, head = list[Places](), list[Places](), exported.find("\nstate ")
        for first, end in pairwise(_cuts(exported, head)):
            pieces = _NUMBER.split(exported[first:end])
            parts.append(np.fromiter(map(int, pieces[1::2]), place_type(len(exported))))
            codes.append(np.fromiter(map(known.__getitem__, pieces[2::2]), parts[-1].dtype))
        numbers, code, rests = np.concatenate(parts), np.concatenate(codes), list(known)
        opens = np.array([not rest.startswith(" : ") for rest in rests])[code]
        self._numbers, self._starts = numbers, np.append(np.flatnonzero(opens), len(opens))
        size = len(self._starts) - 1
        stays = numbers == np.repeat(np.arange(size, dtype=numbers.dtype), np.diff(self._starts))
        packed = np.where(stays, ~code, code).tobytes()
        keys = (packed[first:end] for first, end in pairwise((self._starts * code.itemsize).tolist()))
        self.kinds, _ = numbered(zip(keys, map(marks.get, count())) if marks else keys, size)
        self.firsts: list[int] = np.unique(self.kinds, return_index=True)[1].tolist()
        self.states = ModelStates(columns, range(size))
        places = runs(self._starts[self.firsts], np.diff(self._starts)[self.firsts])
        lines = zip(opens[places].tolist(), numbers[places].tolist(), code[places].tolist())
        self.text = exported[:head] + "".join(
            [("\nstate " if is_state else "\n\t\t") + f"{number}{rests[rest]}" for is_state, number, rest in lines]
        )

    def _run(self, state: int) -> list[int]:
        return self._numbers[self._starts[state] : self._starts[state + 1]].tolist()

    def _targets(self, kinds: Places, places: Sequence[Sequence[int]]) -> tuple[Places, Places]:
        """Return where each state's targets begin, and the targets: those at the `places` for its kind in its run."""
        sizes = np.array(list(map(len, places)))
        counts = sizes[kinds]
        within = np.fromiter(chain.from_iterable(places), np.int64)[runs(starts_of(sizes)[kinds], counts)]
        starts = starts_of(counts)
        return starts, self._numbers[np.repeat(self._starts[:-1], counts) + within].astype(starts.dtype)

    def each(self, by_kind: Sequence[T]) -> list[T]:
        """Return for each state what its kind has."""
        return list(map(by_kind.__getitem__, self.kinds.tolist()))

    def like(self, samples: Collection[int]) -> set[int]:
        """Return all the states of the same kinds as these."""
        return set(np.flatnonzero(np.isin(self.kinds, self.kinds[list(samples)])).tolist())

    def chain(
        self,
        moves: Mapping[State, Iterable[tuple[Hashable, object]]],
        start: object,
        *,
        endings: Collection[State] | None,
        labels: Mapping[str, Collection[State]],
        rewards: Mapping[str, Mapping[tuple[State, State], object]],
    ) -> ChainData:
        """Return the chain as `from_moves` does, given the `moves` and `rewards` of only the samples."""
        states, starts = self.states, [state for state, _ in start_chances(start)]
        for state in starts:
            require_state(state, "The start")
        try:
            numbers = states.numbers_of(starts)
        except KeyError as error:
            raise no_such_state(error.args[0], "The start", states) from None
        met = [[states[j] for j in self._run(i)] for i in self.firsts]
        others = {state: () for state in chain(starts, *met) if state not in moves}
        few = from_moves({**moves, **others}, start, endings=(), rewards=rewards)
        place = [{few.index[state]: k for k, state in enumerate(run)} for run in met]
        samples = few.rows[: len(moves)]
        if endings is None:
            is_ending = np.array([all(j == i for j in row.targets) for i, row in enumerate(samples)])[self.kinds]
        else:
            is_ending = np.zeros(len(states), bool)
            is_ending[list(states.numbers_of(endings))] = True
        kinds = np.where(is_ending, len(samples), self.kinds)
        places = [[own[j] for j in row.targets] for own, row in zip(place, samples)]
        laws = [(tuple(row.weights), row.divisor) for row in (*samples, NO_MOVES)]
        rows = RowArrays(*self._targets(kinds, [*places, ()]), kinds, laws)
        paid, is_large = ByKind(kinds, [*map(few.rewards.get, range(len(samples))), None]), suits_arrays(len(rows))
        return replace(
            few,
            states=states,
            rows=rows if is_large else rows.items(),
            endings=frozenset(np.flatnonzero(is_ending).tolist()),
            start={i: few.start[few.index[state]] for i, state in zip(numbers, starts)},
            rewards=(paid if is_large else dict(paid)) if few.rewards else {},
            labels={name: frozenset(states.numbers_of(members)) for name, members in labels.items()},
            named_rewards={name: self._on_all_moves(table, place) for name, table in few.named_rewards.items()},
        )

    def _on_all_moves(
        self, table: Mapping[tuple[int, int], Scalar], place: Sequence[Mapping[int, int]]
    ) -> dict[tuple[int, int], Scalar]:
        """Return a reward on the moves of all the states, from that on the samples' moves and the places of those."""
        earned: list[dict[int, Scalar]] = [{} for _ in place]
        for (kind, j), amount in table.items():
            earned[kind][place[kind][j]] = amount
        starts, targets = self._targets(self.kinds, [list(own) for own in earned])
        amounts = chain.from_iterable(self.each([own.values() for own in earned]))
        sources = np.repeat(np.arange(len(self.kinds)), np.diff(starts))
        return dict(zip(zip(sources.tolist(), targets.tolist()), amounts))

    def options(self, samples: Sequence[Sequence[Option]], listed: Sequence[Sequence[Choice]]) -> OptionArrays:
        """Return the options of all the states, from those that were made of the `listed` choices of the samples."""
        places = []
        for options, choices in zip(samples, listed):
            own, next_place = list[int](), count(1)
            for option, choice in zip(options, choices):
                place = {target: next(next_place) for target, _ in choice.moves}
                own += [place[j] for j in option.row.targets]
            places.append(own)
        return OptionArrays(RowArrays(*self._targets(self.kinds, places), self.kinds, ()), samples)
