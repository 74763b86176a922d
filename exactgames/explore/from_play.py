"""The moves of a turn that is ordinary simulation code, and the errors that explain why a turn cannot be replayed."""

from collections.abc import Collection, Hashable
from math import gcd, inf
from typing import TYPE_CHECKING, cast

from gmpy2 import mpz

from exactgames.chain.game import Game
from exactgames.chain.moves import State, UserFunction
from exactgames.chain.strict_equality import ATOMS, likeness, only_plain, surely_alike
from exactgames.errors import ExactGamesError, LimitError, RulesError, brief
from exactgames.explore.explorer import Explorer, Node
from exactgames.explore.guards.generators import NOT_NUMPYS
from exactgames.explore.guards.twins import next_states
from exactgames.explore.numbering import require_state
from exactgames.explore.reach import Reach
from exactgames.explore.replay.rng import OFFERED, ExactRandom
from exactgames.explore.replay.trail import (
    Abandon,
    Crowded,
    Endless,
    Refused,
    TooMany,
    Unhashable,
    calling_line,
    cause_of,
)
from exactgames.explore.replay.uniform import NOT_LINEAR, NeedsRewriting, turns_down_a_draw, watching_draws
from exactgames.explore.weights import FloatReader, Moves, Weigher
from exactgames.linalg.rows import Unsuited
from exactgames.numbers.convert import divide
from exactgames.numbers.reading import read_whole
from exactgames.numbers.types import Scalar
from exactgames.runtime.bytecode import names_used
from exactgames.runtime.limits import how_to_raise, limit
from exactgames.runtime.usercode import blame, require_function

if TYPE_CHECKING:
    from exactgames.explore.programs.turns import MergedTurn

FIRST_PATIENCE = 2000  # runs of a turn, before merging them is considered
LATER_PATIENCE = 100  # once that has worked

_DICE = (
    "eg.roll(rng, count, sides) rolls many dice as one sorted hand, and eg.binomial(rng, count, p) counts successes."
)
_CARDS = "eg.draw(rng, items, count) deals an unordered hand; draw only the cards that this turn looks at."
_CURES = {
    "sample": _CARDS,
    "shuffle": _CARDS,
    "draw": "Draw fewer items in one turn, or use numbers, texts or tuples that are equal where it does not matter.",
    "roll": "Where only a count matters, use eg.binomial(rng, count, p).",
}
_RESTATE = (
    "Make each pass of the loop a turn of its own: keep the loop's variables in the state, and count the real turns "
    "with eg.Step(next_state, 1) and chain.total(). Or solve the whole game with eg.exact."
)
_TYPE = "It may ask for the type of rng.random(). Write isinstance(x, float) in place of type(x)."


def _may_ask_a_draws_type(reach: Reach) -> bool:
    asks = any({"type", "float"} <= set(names_used(function.__code__)) for function in reach.functions)
    return asks and not reach.names.isdisjoint(("random", "uniform"))


class Replayer:
    """The source of a turn's moves, found by replay. In a game with choices, its "state" is a state with an action."""

    def __init__(self, game: Game, reach: Reach, tracing_for: "Replayer | None" = None) -> None:
        example = "lambda state, action, rng: ..." if game.actions else "lambda total, rng: total + rng.randint(1, 6)"
        require_function("turn", turn := game.move, example)
        self.game, max_replays = game, game.max_replays
        self.turn: UserFunction = (lambda choice, rng: turn(choice[0], choice[1], rng)) if game.actions else turn
        self.floats: FloatReader = tracing_for.floats if tracing_for else FloatReader()
        most = limit("replays") if max_replays is None else read_whole("max_replays", max_replays, 1)
        self.rng = ExactRandom(most, reach, self.floats)
        self.weigher = Weigher()
        self.all_plain = True  # the results so far
        self.meets_twins = False
        self.runs = 0  # of the turn, so far
        self.rng.patience = FIRST_PATIENCE
        self._merged: MergedTurn | None = None
        self._obstacle = ""  # why runs could not be merged
        # Why the turn must be rewritten even if its runs are few: only then can `type` take a draw for a float.
        self._why_rewritten = _TYPE if _may_ask_a_draws_type(reach) else ""
        if tracing_for:
            self.rng.is_tracing, self.rng.repeated = True, tracing_for.rng.repeated
            self._why_rewritten = "merged" if tracing_for._merged or tracing_for.rng.is_doubtful else ""

    def _merging(self, state: State) -> Moves:
        """Solve the turn as a whole simulation. If that cannot be done, go back to listing its runs for good."""
        from exactgames.explore.programs.turns import MergedTurn

        rng = self.rng
        if rng.is_tracing:
            raise Unsuited
        rng.signal = None
        rng.unshuffle()
        rng.path = []
        try:
            self._merged = self._merged or MergedTurn(self.game.move, rng.reach, rng.most_replays, self.floats)
            arguments = tuple(cast(tuple[State, object], state)) if self.game.actions else (state,)
            results, chances = zip(*self._merged.results(arguments))
        except ExactGamesError as error:
            if self._why_rewritten:
                cause = "" if self._why_rewritten in str(error) else f"{self._why_rewritten}\n"
                raise type(error)(f"At state {brief(state)}, turn cannot be followed. {cause}{error}") from None
            rng.patience, self._obstacle = inf, f"\nMerging its runs was tried too. {error}"
            return self.moves_from(state)
        for result in results:
            require_state(result, f"At state {brief(state)}, the result of turn")
        rng.patience = LATER_PATIENCE
        return self.weigher.weigh(state, results, chances)

    def moves_from(self, state: State) -> Moves:
        if self._why_rewritten:
            return self._merging(state)
        try:
            if not self.meets_twins:
                weights, total, runs, others = self.rng.every_run(self.turn, state)
                targets = list(weights)
                self.runs += runs
                if others and runs > len(targets):
                    self.meets_twins = not self._merged_only_alike(targets, runs, others)
            if self.meets_twins:
                targets, weights, total = self._keeping_twins_apart(state)
        except (Abandon, Exception) as error:
            is_too_long = isinstance(self.rng.signal or error, Crowded | Endless | TooMany | RecursionError)
            if isinstance(signal := self.rng.signal, NeedsRewriting):
                self._why_rewritten = str(signal.args[0])
            elif self._obstacle or not is_too_long:
                raise self._error(error, state) from (None if isinstance(error, Abandon) else error)
            weights = {}
        if not weights:
            return self._merging(state)
        tops: Collection[mpz] = weights.values()  # if not, the gcd fails
        try:
            common = gcd(*tops)
        except TypeError:  # symbols
            return self.weigher.weigh(state, targets, tuple(divide(w, total) for w in weights.values()))
        if common == 1:
            return targets, tuple(tops), total
        return targets, tuple([weight // common for weight in tops]), total // common

    def _merged_only_alike(self, targets: list[Hashable], runs: int, others: list[object]) -> bool:
        """Return whether all the results that were added up as equal are also alike."""
        self.all_plain = self.all_plain and (only_plain(others) or only_plain(next_states(others)))
        if self.all_plain:
            return True
        if len(others) < runs and any(type(key) not in ATOMS and hasattr(key, "real") for key in targets):
            return False  # an int may have been added to True or 1.0
        first: dict[object, object] = dict(zip(targets, targets))
        return surely_alike(next_states(others), next_states(list(map(first.__getitem__, others))))

    def _keeping_twins_apart(self, state: State) -> tuple[list[Hashable], dict[Hashable, Scalar], int]:
        """Replay the turn, and keep apart results that are equal without being alike, for the explorer to compare."""
        results: dict[Hashable, Hashable] = {}
        tag: Hashable = None

        def tagged(state: State, rng: ExactRandom) -> Hashable:
            nonlocal tag
            result = self.turn(state, rng)
            if rng.variation:  # a repeat, which need only be equal
                return tag if result == results[tag] else result
            try:
                results.setdefault(tag := (result, likeness(result)), result)
            except TypeError:
                raise Unhashable(result) from None
            return tag

        weights, total, _, _ = self.rng.every_run(tagged, state)
        return [results[tag] for tag in weights], weights, total

    def explore(self, explorer: Explorer[Node], count: int | None = None) -> None:
        """Explore so many more states or all, leave the user's lists as they were, and give the warnings."""
        try:
            with watching_draws(self.rng):
                explorer.advance(count)
                if self.rng.kept:  # some states may have been explored before it came to light
                    explorer.revisit()
        finally:
            self.rng.unshuffle()
        self.floats.report()

    def _error(self, raised: BaseException, state: State) -> BaseException:
        """Return the error to report for a failed replay. A signal of ours counts before what the turn then raised."""
        error, self.rng.signal = self.rng.signal or raised, None
        self.rng.unshuffle()
        if isinstance(error, Refused):
            error = cause_of(error)
        if isinstance(error, RecursionError) and len(self.rng.path) > 50:
            error = Endless(calling_line(error))
        if isinstance(error, Abandon):
            return self._explain(error, state)
        if isinstance(error, MemoryError):
            return error
        if turns_down_a_draw(error):
            error = TypeError(NOT_LINEAR).with_traceback(error.__traceback__)
        blamed = blame(error, f"At state {brief(state)}, turn")
        if isinstance(error, AttributeError | TypeError) and type(self.rng).__name__ in str(error):
            return RulesError(f"{blamed}\nrng offers {OFFERED}. {NOT_NUMPYS}")
        return type(error)(str(blamed)) if isinstance(error, ExactGamesError) else blamed

    def _explain(self, error: Abandon, state: State) -> ExactGamesError:
        where = f"At state {brief(state)}"
        if isinstance(error, Unhashable):
            require_state(error.args[0], f"{where}, the result of turn or of an attempt")
            return RulesError(f"{where}, turn returned {brief(error.args[0])}, whose reward is not a number.")
        if isinstance(error, Endless):
            return LimitError(
                f"{where}, one run of turn made {len(self.rng.path):,} random calls without finishing, the last at "
                f"{error.args[0]}\n{_RESTATE}\nIf the turn does finish, the limit is too low. {how_to_raise('draws')}"
                + self._obstacle
            )
        if isinstance(error, TooMany):
            line, call = error.args
            return LimitError(
                f"{where}, turn can run in more than {self.rng.most_replays:,} ways. It branches most at {line}\n"
                f"{_CURES.get(call, _DICE)} Or raise max_replays (on the command line, --limit replays=N)."
                + self._obstacle
            )
        differ = error.args and not self.meets_twins and error.args[0] != error.args[1]
        results = " (first {}, then {})".format(*map(brief, error.args)) if differ else ""
        carried = (
            " A list that outlives the turn must be shuffled before it is read and keep its items, and the "
            "rejected attempts of a redraw must leave no trace."
        )
        return RulesError(
            f"{where}, turn ran differently when replayed with the same random choices{results}. It must depend on "
            "the state and rng alone: no other generator, no clock, and no list or counter kept between calls. "
            "States must compare by value, as tuples and frozen dataclasses do."
            + (carried if self.rng.is_doubtful else "")
        )
