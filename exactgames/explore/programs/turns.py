"""One turn as a whole simulation, for a turn with too many ways to list or with a loop that has no bound."""

from collections import Counter
from collections.abc import Hashable

from exactgames.chain.moves import UserFunction
from exactgames.chain.strict_equality import likeness
from exactgames.errors import RulesError
from exactgames.explore.programs.program import Program
from exactgames.explore.programs.runs import Call
from exactgames.explore.programs.search import Search
from exactgames.explore.programs.snapshot import Holder
from exactgames.explore.reach import Reach
from exactgames.explore.tracing.composition import exits
from exactgames.explore.weights import FloatReader
from exactgames.numbers.types import Scalar

FIRST_GUARDED_GAMES = 100
LATER_GUARDED_GAMES = 3


def _by_likeness(results: list[tuple[object, Scalar]]) -> dict[Hashable, Scalar]:
    chances: dict[Hashable, Scalar] = {}
    for result, chance in results:
        chances[likeness(result)] = chances.get(likeness(result), 0) + chance
    return chances


class MergedTurn:
    def __init__(self, turn: UserFunction, reach: Reach, most_replays: int, floats: FloatReader) -> None:
        self._turn, self._games = turn, FIRST_GUARDED_GAMES
        self._program = Program([turn, *reach.functions], most_replays, floats, is_patched=False)

    def results(self, given: tuple[object, ...]) -> list[tuple[object, Scalar]]:
        """A list that outlives the turn may be shuffled by it, if it makes no difference how the list lay before."""
        for part in Reach(given).objects:
            self._program.runner.keep(part)
        results, shuffled = self._solved(given)
        orders = [(items, items.copy()) for items in shuffled]
        for cut in (0, 1) if shuffled else ():
            try:
                for items, order in orders:
                    items[:] = reversed(order[cut * len(order) // 2 :] + order[: cut * len(order) // 2])
                if _by_likeness(self._solved(given)[0]) != _by_likeness(results):
                    raise RulesError("The turn reads a list that an earlier turn has shuffled.")
            finally:
                for items, order in orders:
                    items[:] = order
        return results

    def _solved(self, given: tuple[object, ...]) -> tuple[list[tuple[object, Scalar]], list[list[object]]]:
        program, runner = self._program, self._program.runner
        shuffled: dict[Holder, list[object]] = {}

        def check_ending() -> None:
            for holder, contents in runner.world.changes():
                items = runner.draws.decks.pool(contents) if type(holder.subject) is list else None
                if items is None or Counter(map(id, items)) != Counter(map(id, holder.saved)):
                    runner.draws.refuse(RulesError("The turn changes something that outlives it."))
                shuffled[holder] = holder.subject  # type: ignore[assignment]

        with program.installed():
            found = Search(program, Call(self._turn, (*given, runner.rng), {}), self._games, check_ending).found()
        self._games = LATER_GUARDED_GAMES
        chances = exits(found.rows, found.is_symbolic, "The turn")
        return [(found.results[end].shape, chance) for end, chance in chances.items()], list(shuffled.values())
