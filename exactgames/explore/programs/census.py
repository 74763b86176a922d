"""Estimating how many states and commands a program has, from how often random games come to the same ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import partial

from exactgames.explore.programs.draws import Sampler
from exactgames.explore.programs.merging import Merging
from exactgames.explore.programs.observed_state import Departure, Sighting
from exactgames.explore.programs.random_runs import wander
from exactgames.explore.tracing.commands import Vector

STRATA = 8
FEWEST_GAMES = 3
STATES_FOR_AN_EXAMPLE = 10


def _chao(counts: Iterable[int]) -> int:
    """Chao's lower estimate of the kinds that there are: those that come only once stand for many that do not come."""
    often = Counter(counts)
    return often.total() + often[1] * (often[1] - 1) // (2 * often[2] + 2)


def _kinds(sample: Sequence[tuple[int, Hashable]]) -> int:
    """Estimate the kinds from a sample of depths and kinds. The common ones of one depth must not hide the others."""
    counts, depths = Counter(kind for _, kind in sample), {kind: depth for depth, kind in sample}
    ordered = [counts[kind] for kind in sorted(counts, key=depths.__getitem__)]
    size = len(ordered) // STRATA + 1
    return max(_chao(ordered), sum(_chao(ordered[first : first + size]) for first in range(0, len(ordered), size)))


def _states(sample: Sequence[tuple[int, int, tuple[int, ...]]]) -> int:
    """Estimate the states from a sample of depths, shapes and values.

    A few long games that only go forwards repeat nothing, so the estimate is held to the boxes that their values span.
    """
    by_shape = defaultdict[int, list[tuple[int, ...]]](list)
    for _, shape, values in sample:
        by_shape[shape].append(values)
    cells = sum(math.prod(max(column) - min(column) + 1 for column in zip(*own)) for own in by_shape.values())
    shapes = _kinds([(depth, shape) for depth, shape, _ in sample])
    return min(_kinds([(depth, (*rest,)) for depth, *rest in sample]), cells * shapes // max(len(by_shape), 1))


class Census:
    """Random games, which have taken so many `steps`. The `longest` that has ended has so many choices.

    Of those `played`, so many `games` begin at the start. The others begin at the latest `states` found, which may be
    rare ones.
    """

    def __init__(self, merging: Merging, states: Sequence[Vector], sampler: Sampler, longest: int) -> None:
        self._merging, self._runner, self._sampler = merging, merging.teacher.runner, sampler
        self._states, self.played = states, 0
        self.games, self.steps, self.longest, self.have_all_ended = 0, 0, longest, True
        self.examples: list[Departure] = []
        # The depth, the shape and some values of each state, once for each game that comes to it.
        self._by_pinned: list[tuple[int, int, tuple[int, ...]]] = []
        self._by_kept: list[tuple[int, int, tuple[int, ...]]] = []

    def play_until(self, steps: int, most_for_one: int) -> None:
        runner = self._runner
        while self.steps < steps or self.played < FEWEST_GAMES:
            first_step, met = runner.steps, list[tuple[int, tuple[int, ...], tuple[int, ...]]]()
            late = len(self._states) - 1 - self._sampler.below(1 + len(self._states) // 2)
            start = self.departure(self._states[late]) if self.played % 2 else None
            way = wander(runner, self._sampler, most_for_one, partial(self._see, met), start)
            for sample, which in (self._by_pinned, 1), (self._by_kept, 2):
                depths = {(state[0], state[which]): depth for depth, state in enumerate(met)}
                sample += [(depth, *state) for state, depth in depths.items()]  # type: ignore[misc]
            self.played, self.steps = self.played + 1, self.steps + runner.steps - first_step
            if start is None:
                self.games, self.have_all_ended = self.games + 1, self.have_all_ended and way is not None
                self.longest = max(self.longest, way.depth if way else 0)

    def departure(self, state: Vector) -> Departure | None:
        """Return how a run sets out from a state, or None if that is no state of play."""
        shape = self._merging.teacher.shapes[state[-1]]
        is_in_play = shape.visit.before and not shape.is_ending
        return Departure(shape.visit, {slot: state[slot] for slot in shape.kept}) if is_in_play else None

    def _see(self, met: list[tuple[int, tuple[int, ...], tuple[int, ...]]], sighting: Sighting) -> None:
        if sighting.result:
            return
        (_, key, _, holes, values), slots = sighting.reading, self._runner.slots
        dead = self._merging.dead_slots(sighting.reading)
        kept = [
            (site, value)
            for slot, ((_, site, marks), value) in enumerate(zip(holes, values))
            if site.key in slots.kept and marks.above is None and slot not in dead
        ]
        pinned = tuple([value for site, value in kept if site.name in slots.pinned])
        met.append((hash(key), pinned, tuple([value for _, value in kept])))
        if (len(self._by_kept) + len(met)) % STATES_FOR_AN_EXAMPLE == 0:
            self.examples.append(Departure(sighting.visit()))

    def states(self) -> int:
        return _states(self._by_kept)

    def commands(self) -> int:
        """Return an estimate, for which each value that gets pinned takes a command."""
        return _states(self._by_pinned)
