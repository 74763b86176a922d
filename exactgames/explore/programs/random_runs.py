"""Runs that go from state to state at random, without stopping."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from gmpy2 import mpq

from exactgames.explore.programs.draws import CARD, NAME, SIDE, Sampler
from exactgames.explore.programs.observed_state import START, Departure, Sighting, Visit
from exactgames.explore.programs.pools import PLACE
from exactgames.explore.programs.runs import Runner
from exactgames.explore.programs.shapes import BEYOND, STUCK
from exactgames.explore.programs.stand_ins.decks import Dealt
from exactgames.explore.replay.polytopes import inner_cube
from exactgames.explore.replay.trail import Branching
from exactgames.explore.replay.uniform import WHOLE, Uniform


@dataclass
class Script:
    """What the generator must give for the untouched program to play the same game."""

    choices: list[Branching]
    dealt: list[Dealt]
    digits: list[float] | None  # None if some chance is a symbol: the program then gets undecided draws again
    late: dict[int, object]


def wander(
    runner: Runner, sampler: Sampler, most_steps: int, see: Callable[[Sighting], object], start: Departure | None = None
) -> Visit | None:
    """Show each state of one game to `see`. Give the way to its ending, unless it has none within so many steps."""
    draws, last_step = runner.draws, runner.steps + most_steps
    ended: list[Visit] = []

    def observe(sighting: Sighting) -> Hashable:
        see(sighting)
        runner.steps += 10
        if sighting.result:
            ended.append(sighting.visit())
        return True if ended or sighting is STUCK or sighting is BEYOND or runner.steps > last_step else None

    runner.observe, draws.sampler, draws.path, draws.ahead = observe, sampler, [], iter(())
    try:
        runner.play(start or Departure(START))
    finally:
        draws.sampler = None
    return ended[0] if ended else None


def _digits(draw: Uniform, sampler: Sampler) -> float:
    """A value that gives the answers which the draw has given."""
    low, high = map(float, getattr(draw, "interval", WHOLE))
    if tangle := draw.entangled_in:
        centre, radius = inner_cube(tangle.polytope)
        low, high = centre[draw.place] - radius, centre[draw.place] + radius
    return low + (high - low) * (0.01 + 0.98 * sampler.unit())


def script_of(runner: Runner, sampler: Sampler, way: Visit) -> Script:
    """For the game that has just ended. What it left undecided is decided at random."""
    choices = way.all_choices()
    decks, not_shuffled = runner.draws.decks, runner.late.own_decks
    shuffled = [decks.completed(deck, sampler.below) for deck in decks.all if deck.number not in not_shuffled]
    dealt = [Dealt(number, *pair) for number, items in enumerate(shuffled) for pair in enumerate(items)]
    is_numeric = all(type(end) is mpq for draw in runner.draws.uniforms for end in getattr(draw, "interval", ()))
    digits = [_digits(draw, sampler) for draw in runner.draws.uniforms] if is_numeric else None
    left_out = (CARD, SIDE, NAME, PLACE, *["random"] * is_numeric)
    plain = [choice for choice in choices if choice.call not in left_out]
    return Script(plain, dealt, digits, runner.late.script_for(sampler))
