"""What the judge of growth asks of a program besides: its cost in steps, and the depth of its games."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NoReturn

from exactgames.errors import LimitError
from exactgames.explore.guards.growth import GrowthWatch, Overgrown
from exactgames.explore.programs.advice import advice
from exactgames.explore.programs.census import Census
from exactgames.explore.programs.draws import Sampler
from exactgames.explore.programs.merging import Merging
from exactgames.explore.programs.observed_state import Departure
from exactgames.explore.programs.runs import too_long
from exactgames.explore.reach import Reach
from exactgames.explore.tracing.commands import Vector
from exactgames.runtime.limits import how_to_raise, limit

FIRST_LOOK = 250  # it comes after this share of the allowed steps
ENOUGH_FOR_BOUNDS = 60  # as is this share, for a game that seems to have no end of states
STEPS_TO_SOLVE = 500  # for each state of such a game, whose bounds are then solved exactly
STEPS_TO_FOLLOW = 5  # for each state whose command is known
STATES_BEFORE_CAPS, LEVELS_BEFORE_CAPS = 256, 16
ESTIMATING_SHARE = 32  # of the steps so far, which is what one estimate takes at least
SHARE_OF_THE_COST = 25  # of the steps that the game seems to need, up to which an estimate goes on
STILL_RISING = 1.6  # times, as the sample doubles
LONGEST_ESTIMATE = 1_000_000  # steps, unless far more have been spent
ROOM_TO_SPARE = 4
LEAST_FAR = 150
FAR_ENOUGH = 30  # moves from the start, for a game that is stopped there to be tried as a walk
MANY_SPARSE = 20_000  # states that fill little of the box which they span, as those with a symmetry do
MANY_SLOTS = 24  # in one state, as in a table of counts
ENOUGH_GAMES, MANY_GAMES = 16, 300
STATES_INSPECTED = 60
MOST_PATIENCE = 4  # times the runner's, while each command serves many states, or sorted dice are kept unread
PATIENCE_FOR_RIVALS = 50  # times, while draws are only compared with each other, which names would not improve on


class Outgrown(LimitError):
    """The game is so large that it is worth looking for its structure. The argument is whether it may have no end."""


class TooLarge(Overgrown):
    """The game has too many states. `unsorted` names the variable to blame, if sorting that would make them fewer."""

    unsorted = ""


class Unending(TooLarge):
    """Exploring has stopped far from the start, so the states may well have no end."""


class ProgramGrowth(GrowthWatch):
    """A watch that gives up early on a program with too many states, or caps a count that makes them endless."""

    def __init__(
        self, merging: Merging, states: Sequence[Vector], sampler: Sampler, longest: int, mostly_end: Callable[[], bool]
    ) -> None:
        """`mostly_end` says whether the states so far would give bounds that are worth having."""
        teacher, self._merging = merging.teacher, merging
        function, arguments, options = teacher.runner.call
        given = (*arguments, *options.values())
        super().__init__(lambda: Reach([function, given]), given)
        self._mostly_end = mostly_end
        self.teacher, self.runner, self.states = teacher, teacher.runner, states
        self._census = Census(merging, states, sampler, longest)
        self._is_listed = isinstance(states, list)  # and else explored a level at a time, which is quick to its limit
        self._depth, self._cost = 0, 0.0  # the latter by the latest estimate
        self._has_rivals = False
        self._first_step = self.runner.steps
        self._most_states, self._most_draws, self._most_steps = limit("states"), limit("draws"), limit("steps")
        self._patience = self.runner.patience
        self._due = int(min(self._most_steps // FIRST_LOOK, self._patience / 4))
        self._endless_due = self._most_steps // ENOUGH_FOR_BOUNDS

    def look_before(self, state: Vector, place: int, level: int) -> None:
        """Look before a state is explored, when so many have been. It is so many moves from the start."""
        found = len(self.states)
        shape, running = self.teacher.shapes[state[-1]], self.runner.steps - self._first_step
        depth, spent = shape.visit.depth, running + (STEPS_TO_FOLLOW * place if self._is_listed else found)
        if shape.kept:
            if (size := max(map(abs, state[:-1]))).bit_length() > self.runner.longest_value:
                raise too_long(shape.label((0,) * len(state)).partition(",")[0])
            if found > STATES_BEFORE_CAPS or level > LEVELS_BEFORE_CAPS:
                self._cap_if_past(state)
            if level > max(depth, min(LEAST_FAR, self._most_draws)) and not self._nears_a_bound(
                size, level * (found - place)
            ):
                depth = level
        self._depth = max(self._depth, depth, level)
        if self._patience < math.inf and self._has_outgrown(len(shape.kept), place, depth):
            self._refuse("")
        if found > self._most_states:
            self._refuse(f"The game has more than {self._most_states:,} states.", "states")
        if depth > self._most_draws + 2 * self._census.longest:
            self._refuse(f"The game still comes to new states after {depth:,} draws.", "draws")
        if spent > self._most_steps:
            self._refuse(f"The game is not finished after {found:,} states.")
        if (cost := running + STEPS_TO_SOLVE * place) > self._endless_due and depth > self._far:
            self._endless_due = 2 * cost
            if self._mostly_end():
                self._refuse(f"The game still comes to new states after {depth:,} draws, far past its own numbers.")
        if (spent if self._is_listed else running) > self._due:
            self._due = 2 * spent
            self._estimate(running, depth, spent if self._is_listed else running)

    def _has_outgrown(self, slots: int, explored: int, depth: int) -> bool:
        """Return whether the plain search should give way to one that looks for structure."""
        found, reuse = len(self.states), explored / (1 + 2 * len(self.teacher.commands))
        return (
            (depth > LEAST_FAR and depth > self._far and self._favour < PATIENCE_FOR_RIVALS)
            or self.runner.steps > self._patience * max(self._favour, min(MOST_PATIENCE, reuse))
            or (found > MANY_SPARSE and getattr(self.states, "is_sparse", False))
            or (slots > MANY_SLOTS and slots * found > self._patience / 4)
        )

    @property
    def _favour(self) -> int:
        """How many times its usual patience the plain search has."""
        self._has_rivals |= self.runner.late.has_rivals
        return PATIENCE_FOR_RIVALS if self._has_rivals else MOST_PATIENCE if self.teacher.has_reads else 1

    def _cap_if_past(self, state: Vector) -> None:
        slots, shape = self.runner.slots, self.teacher.shapes[state[-1]]
        # If the game is to be read for all its states, a count that has ever fallen may fall from any height.
        by_passes = self.runner.plan.by_passes
        counts = [slot for slot in shape.kept if not (by_passes and slots.has_fallen(shape.holes[slot].site))]
        if slots.count_to_cap(shape.holes, counts, state):
            # The latest states may not have been traced. This one shows what the count is compared with here.
            self.teacher.taught(state)
            if site := slots.count_to_cap(shape.holes, counts, state):
                slots.cap(site)

    def refuse_for_memory(self, states: Sequence[object]) -> NoReturn:
        self._refuse(f"The first {len(states):,} states fill the memory that is allowed for them.", "state_megabytes")

    def _nears_a_bound(self, size: int, states: int) -> bool:
        """Return whether a number that took so many states to grow so far can still get to one that the code has."""
        bounds = [*self.sizes, *map(abs, self.runner.slots.thresholds.values())]
        return any(size <= 2 * bound and states * bound <= self._most_states * size for bound in bounds)

    @cached_property
    def _far(self) -> float:
        """A counter that has gone up in each of so many draws has passed any limit in the code that it ever could."""
        return max([LEAST_FAR, *(2 * size for size in self.sizes if size < 2 * self._most_draws)])

    def _estimate(self, running: int, depth: int, spent: int) -> None:
        """Estimate what the game will cost. The sample grows while it is cheap by comparison, or the estimate rises."""
        census, budget = self._census, self._census.steps + spent // ESTIMATING_SHARE
        while True:
            before = census.steps
            census.play_until(budget, most_for_one=spent // 10)
            self._first_step += census.steps - before  # which are no part of exploring
            states, shapes = census.states(), sum(not shape.is_ending for shape in self.teacher.shapes)
            commands = max(census.commands(), shapes)
            cost = commands * running / max(len(self.teacher.commands), 1) + states
            most = max(LONGEST_ESTIMATE, spent // 4)
            is_hasty = census.played < ENOUGH_GAMES and 2 * census.steps < most  # a few long games mislead
            if is_hasty and cost > (self._most_steps if self._favour == 1 else self._patience * self._favour):
                budget = 2 * census.steps
                continue
            if cost - states > self._patience * self._favour:
                self._refuse("")
            if cost > self._most_steps or states > self._most_states:
                problem = f"The game seems to have over {max(states, commands):,} states"
                name = "states" if states > self._most_states else "steps"
                self._refuse(f"{problem}, which would take over {int(cost):,} steps.", name, census.examples)
            is_rising, self._cost = cost > STILL_RISING * self._cost, cost
            worth = max(cost / SHARE_OF_THE_COST, 2 * spent * is_rising)
            if (budget := 2 * budget + 1) > min(worth, most):
                break
        if ROOM_TO_SPARE * cost < self._most_steps:  # there is little need to look until that has proved too low
            self._due = max(self._due, int(min(cost, 4 * self._due)))
        is_late = depth > 3 * census.longest and spent > self._most_steps // 50
        if is_late and census.have_all_ended and census.games >= MANY_GAMES:
            self._refuse(f"The game still comes to new states after {depth:,} draws, long after most games have ended.")

    def _refuse(self, problem: str, name: str = "steps", sample: list[Departure] | None = None) -> NoReturn:
        is_far = self._depth > max([FAR_ENOUGH, *(size for size in self.sizes if size < LEAST_FAR)])
        if self._patience < math.inf:  # so no bounds are wanted, and the advice would not be read
            raise Outgrown(is_far)
        if not sample or len(sample) < STATES_INSPECTED / 4:
            places = range(1, len(self.states), max(1, len(self.states) // (2 * STATES_INSPECTED)))
            sample = list(filter(None, map(self._census.departure, map(self.states.__getitem__, places))))
        sample = sample[:: max(1, len(sample) // STATES_INSPECTED)]
        text, unsorted = advice(self.teacher, sample, is_far)
        error = (Unending if is_far else TooLarge)(f"{problem}\n{text}\nIf it can be done: {how_to_raise(name)}")
        error.unsorted = unsorted
        raise error
