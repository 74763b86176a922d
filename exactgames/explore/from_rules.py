"""The moves of a game whose function `step` lists the next states with their probabilities."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from exactgames.chain.game import Game
from exactgames.chain.moves import State, UserFunction
from exactgames.errors import ExactGamesError, LimitError, RulesError, brief
from exactgames.explore.explorer import Explorer, Node
from exactgames.explore.guards.growth import MEGABYTE, footprint
from exactgames.explore.weights import FloatReader, Moves, Weigher
from exactgames.runtime.limits import limit
from exactgames.runtime.usercode import blame, require_function

BATCH = 2000
SHAPE = "It must return {next_state: probability}, or yield (next_state, probability) pairs."


def _all_pairs(state: State, given: Iterable[Iterable[object]], most: int) -> list[Iterable[object]]:
    """Return the pairs that `step` yields. They are read in batches, because a generator may go on for ever."""
    source = iter(given)
    pairs = batch = list(islice(source, BATCH))
    used = 0
    while len(batch) == BATCH:
        used += BATCH * footprint(batch[-1])
        if len(pairs) > most or used > limit("state_megabytes") * MEGABYTE // 10:
            raise LimitError(
                f"step has yielded {len(pairs):,} moves from state {brief(state)} without stopping. A state needs "
                "finitely many: let a move lead back to it. If there really are this many, return them as a dict."
            )
        batch = list(islice(source, BATCH))
        pairs += batch
    return pairs


def split_pairs(state: State, pairs: Sequence[Iterable[object]]) -> tuple[tuple[object, ...], tuple[object, ...]]:
    """Return the next states and the probabilities of some (next state, probability) pairs."""
    try:
        targets, chances = zip(*pairs, strict=True) if pairs else ((), ())
    except (TypeError, ValueError):
        raise RulesError(f"At state {brief(state)}, step gave {brief(pairs)}. {SHAPE}") from None
    return targets, chances


class Stepper:
    """The source of the moves that `step` lists. In a game with choices, its "state" is a state with an action."""

    def __init__(self, game: Game, floats: FloatReader | None = None) -> None:
        require_function("step", step := game.move, "lambda k: {k - 1: '1/2', k + 1: '1/2'}")
        self.step: UserFunction = (lambda choice: step(*choice)) if game.actions else step
        self.floats = floats or FloatReader()
        self.runs = 0  # of a turn, which listed moves never need
        self.weigher = Weigher(self.floats)
        self.weigh: Callable[[State, Sequence[object], tuple[object, ...]], Moves] = self.weigher.weigh
        self._most_moves = 10 * limit("states")

    def moves_from(self, state: State) -> Moves:
        try:
            given: Any = self.step(state)  # whatever it is, it is checked here
            if type(given) is not list:
                if type(given) is dict or isinstance(given, Mapping):
                    return self.weigh(state, tuple(given), tuple(given.values()))
                if hasattr(given, "items"):  # a pandas Series, which would yield its values alone
                    given = given.items()
                if isinstance(given, str) or not hasattr(given, "__iter__"):
                    missing = " Is a return missing? For no moves, return {}." if given is None else ""
                    raise RulesError(f"At state {brief(state)}, step returned {brief(given)}. {SHAPE}{missing}")
                given = _all_pairs(state, given, self._most_moves)
        except (ExactGamesError, MemoryError):
            raise
        except Exception as error:
            raise blame(error, f"At state {brief(state)}, step") from error
        return self.weigh(state, *split_pairs(state, given))

    def explore(self, explorer: Explorer[Node], count: int | None = None) -> None:
        explorer.advance(count)
        self.floats.report()
