"""The part of an infinite chain that has been explored so far, and the exact chances of its first turns."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import is_
from threading import RLock

from gmpy2 import mpq

from exactgames.analysis.turn_by_turn import Spread, start_spread, step
from exactgames.chain.data import NO_MOVES, ChainData, stuck
from exactgames.chain.game import Game
from exactgames.chain.moves import State, Step
from exactgames.chain.state_tests import IsState, StateFormula
from exactgames.errors import ExactGamesError, RulesError
from exactgames.explore.exploration import Exploration
from exactgames.explore.guards.growth import Overgrown
from exactgames.explore.numbering import Numbering
from exactgames.explore.reach import Reach, Snapshot
from exactgames.explore.weights import Moves
from exactgames.linalg.rows import Row
from exactgames.numbers.convert import divide
from exactgames.numbers.reading import is_number, read_whole
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import enforce, limit
from exactgames.runtime.progress import progress
from exactgames.runtime.usercode import call, holds
from exactgames.unbounded.excursions import Far

RUNS_PER_STATE = 50
MOVES_PER_STATE = 10
MOST_WATCHED = 2000  # objects that the rules read


def with_ints(state: object, kind: type = object) -> State:
    """Return the state with each whole number of this kind, such as 70.0, as an int, by which a counter is known."""
    if isinstance(state, tuple):
        parts = [with_ints(part, kind) for part in state]
        return state if all(map(is_, parts, state)) else tuple.__new__(type(state), parts)
    is_whole = isinstance(state, kind) and is_number(state) and not isinstance(state, int) and state % 1 == 0  # type: ignore[operator]
    return int(state) if is_whole else state  # type: ignore[call-overload]


def without_reward(target: object) -> State:
    """Return the next state that a move names, without any `Step` around it."""
    return without_reward(target.next_state) if isinstance(target, Step) else target


@dataclass(frozen=True)
class Departure:
    """The start of a game that ends when it is back at its `origin`. It has the origin's moves, but is no ending."""

    origin: State


def most_explored(game: Game, name: str = "explored") -> int:
    """Return the user's own limit on the states of a game, or else the limit of this name."""
    return limit(name) if game.max_states is None else read_whole("max_states", game.max_states, 1)


def _shielded(game: Game) -> Game:
    """Return the game with tests that keep our own states, `Far` and `Departure`, from the user's functions."""
    until, key = game.until, game.key

    def keyed(state: State) -> State:
        return state if key is None or isinstance(state, Far | Departure) else key(state)

    def is_ending(state: State) -> bool:
        if isinstance(state, Far | Departure):
            return isinstance(state, Far)
        tested = keyed(state) if isinstance(until, IsState | StateFormula) else state
        return until is not None and holds("until", until, tested)

    return replace(game, until=until and is_ending, key=key and keyed)


class Frontier(Exploration):
    """An exploration that goes on only as far as questions need. A `detour` may replace the moves of a state."""

    def __init__(self, game: Game, detour: Callable[[State], Moves | None] | None = None) -> None:
        is_departing = isinstance(game.start, Departure)
        needs_shield = detour or is_departing or (game.key and isinstance(game.until, IsState | StateFormula))
        super().__init__(_shielded(game) if needs_shield else game, Reach([*game.functions, game.start]))
        self.game, self._detour = game, detour
        if detour or game.held or game.reward or is_departing:
            self.moves_from = self._changed_moves
        self.lock = RLock()
        self._failure: ExactGamesError | None = None
        self._snapshot = self._what_rules_read()
        self._within = [len(self.states)]  # how many states can be reached in 0, 1, 2, ... turns
        self._cut: tuple[int, ChainData] | None = None
        self._playing: Spread | None = None
        self._ended: list[Scalar] = []  # by each turn so far

    def node(self, state: State, numbering: Numbering) -> Row:
        row = super().node(state, numbering)
        tests = self.game.wanted if row is NO_MOVES and not isinstance(state, Far) else ()
        is_unwanted = tests and not all(holds("the predicate", test, self._keyed(state)) for test in tests)
        return stuck(numbering[state]) if is_unwanted else row

    def _keyed(self, state: State) -> State:
        return call("key", self.game.key, state) if self.game.key else state

    def _changed_moves(self, state: State) -> Moves:
        if self._detour and (moves := self._detour(state)):
            return moves
        state = state.origin if isinstance(state, Departure) else state
        is_held = any(holds("until", test, self._keyed(state)) for test in self.game.held)
        targets, weights, divisor = ((), (), 1) if is_held else self.source.moves_from(state)
        if not targets:
            targets, weights, divisor = (state,), (1,), 1
        if (reward := self.game.reward) is not None:
            here, onward = self._keyed(state), map(without_reward, targets)
            targets = [Step(to, call("reward", reward, here, self._keyed(to))) for to in onward]
        return targets, weights, divisor

    @property
    def is_whole(self) -> bool:
        return len(self.rows) == len(self.states)

    def _what_rules_read(self) -> Snapshot:
        return Snapshot(self.game.functions, MOST_WATCHED, math.inf)

    @contextmanager
    def rules_in_use(self) -> Iterator[None]:
        """Run a block that calls the user's rules, unless a variable that they read has changed since they last ran.

        They are called long after the chain was made, when a loop may have gone on to its next value. What they change
        themselves, such as a table of values that they keep, is taken as it is.
        """
        if self._snapshot.differs():
            raise RulesError(
                "Something that the rules read has changed since the chain was made, and an InfiniteChain reads them "
                "as it goes. Make each chain in a function that takes its parameters, as in `def walk(p): return ...`."
            )
        try:
            yield
        finally:
            self._snapshot = self._what_rules_read()

    def explore(self, count: int) -> None:
        """Explore until so many states, or all, have their moves. Rules that have failed a guard stay refused."""
        if self._failure:
            raise self._failure
        if count <= len(self.rows) or self.is_whole:
            return
        self.explorer.numbering.most = most_explored(self.game, "states")
        with self.rules_in_use():
            try:
                self.advance(count - len(self.rows))
            except ExactGamesError as error:
                self._failure = None if isinstance(error, Overgrown) else error
                raise

    def explore_turns(self, turns: int) -> None:
        """Explore every state that play can be in after fewer than so many turns."""
        while len(self._within) <= turns:
            earlier, count = [0, *self._within[-2:]][-2:]
            if earlier == count:
                return
            self.explore(count)
            reached = max((max(row.targets, default=0) for row in self.rows[earlier:count]), default=0)
            self._within.append(max(count, reached + 1))

    def cut(self, count: int | None = None) -> ChainData:
        """Return the chain on the first explored states, or on all. Any others that they lead to are its endings."""
        count = len(self.rows) if count is None else min(count, len(self.rows))
        if self._cut is None or self._cut[0] != count:
            self._cut = count, self.data(count)
        return self._cut[1]

    def effort(self, count: int) -> float:
        """Return the cost of exploring the first states, where one with many or long chances counts as several."""
        rows = self.rows[:count]
        runs = self.source.runs * len(rows) / len(self.rows)
        moves = sum(len(row.targets) * (1 + getattr(row.divisor, "bit_length", int)() // 64) for row in rows)
        return max(len(rows), runs / RUNS_PER_STATE, moves / MOVES_PER_STATE)

    def ended_by(self, turn: float) -> mpq:
        """Return the exact chance that play has ended by this turn."""
        if turn < 0:
            return 0
        last, spent = int(turn // 1), 0
        if last < len(self._ended):
            return self._ended[last]
        with progress("stepping", "turns", last) as report:
            while len(self._ended) <= last and (self._playing is None or self._playing.mass):
                work = self.take_turn()
                spent += work
                problem = f"The exact probabilities {last:,} turns on take too much work"
                enforce("work", spent + work * (last + 1 - len(self._ended)), problem)
                report(len(self._ended))
        return self._ended[min(last, len(self._ended) - 1)]

    def take_turn(self) -> int:
        """Find the chance of ending in one more turn, and say how much work that was."""
        self.explore_turns(len(self._ended) + 1)
        if self._playing is None:
            (mass, denominator), work = start_spread(self.cut()), 0
        else:
            (mass, denominator), work = step(self.rows, self._playing, self.is_symbolic)
        self._playing = Spread({i: share for i, share in mass.items() if self.rows[i] is not NO_MOVES}, denominator)
        self._ended.append(1 - divide(sum(self._playing.mass.values()), denominator))
        return work

    @property
    def turns_taken(self) -> int:
        return len(self._ended)
