"""Exploring a `Game` that has no choices, which gives the data of its chain."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from exactgames.chain.data import NO_MOVES, ChainData, stuck
from exactgames.chain.game import Game
from exactgames.chain.moves import State
from exactgames.errors import ExactGamesError, brief
from exactgames.explore.explorer import Explorer
from exactgames.explore.from_rates import RateStepper, with_rates
from exactgames.explore.from_rules import Stepper
from exactgames.explore.numbering import Numbering, law_of, rewards_of, rows_and_rewards, stays_put
from exactgames.explore.reach import Reach
from exactgames.explore.weights import Moves
from exactgames.explore.when_to_trace import Tracing
from exactgames.linalg.rows import Row, suits_arrays
from exactgames.numbers.types import Scalar
from exactgames.runtime.usercode import blame, require_function, truth

if TYPE_CHECKING:
    from exactgames.explore.from_play import Replayer
    from exactgames.explore.traced_rules import Traced


def move_source(game: Game, reach: Reach, tracing_for: "Replayer | Stepper | None" = None) -> "Replayer | Stepper":
    """Return the object that finds the moves from a state, for whichever form the game's rules have.

    One that is `tracing_for` another gets states with tracers, and leaves it to that other to give the warnings.
    """
    if game.form == "turn":
        from exactgames.explore.from_play import Replayer  # which listed moves need not wait for

        return Replayer(game, reach, cast("Replayer | None", tracing_for))
    return (RateStepper if game.form == "rates" else Stepper)(game, tracing_for.floats if tracing_for else None)


class ChainRules:
    """The rules of a game without choices, for the `Explorer`. The node of a state is its row."""

    def __init__(self, game: Game, source: "Replayer | Stepper") -> None:
        self.source = source
        self.moves_from: Callable[[State], Moves] = source.moves_from
        self.until, self.is_replayed = game.until, game.form == "turn"

    def node(self, state: State, numbering: Numbering) -> Row:
        until = self.until
        if until is not None:
            try:  # this is `holds`, spelt out because it runs at every state
                ended = until(state)
            except (ExactGamesError, MemoryError):
                raise
            except Exception as error:
                raise blame(error, f"At state {brief(state)}, until") from error
            if ended is not False and (ended is True or truth(ended, "until", state)):
                return NO_MOVES
        targets, _, _ = moves = self.moves_from(state)
        row = numbering.row(state, moves) if targets else stuck(numbering[state])
        if until is None and (len(row.targets) == 1 or rewards_of(row)) and stays_put(state, moves):
            return NO_MOVES
        return row

    def behaviour(self, node: Row) -> Hashable:
        return law_of(node)

    def weights(self, node: Row) -> Sequence[Scalar]:
        return node.weights


class Exploration(ChainRules):
    """The states of a game that have been met so far, and the `rows` of moves of those that have been explored.

    `reach` is what the user's functions read.
    """

    def __init__(self, game: Game, reach: Reach | None = None) -> None:
        if game.until is not None:
            require_function("until", game.until)
        self.reach = reach = reach or Reach([*game.functions, game.start])
        super().__init__(game, move_source(game, reach))
        self.explorer: Explorer[Row] = Explorer(game.start, self, reach, game.key, game.max_states)
        self.states, self.rows = self.explorer.states, self.explorer.nodes

    @property
    def is_symbolic(self) -> bool:
        return self.source.weigher.symbolic or self.explorer.numbering.symbolic

    def advance(self, count: int | None = None) -> None:
        """Explore so many more states, or all that play can reach."""
        self.source.explore(self.explorer, count)
        self.source.weigher.check_symbols(self.explorer.start)

    def data(self, count: int | None = None) -> ChainData:
        """Return the chain on the first `count` explored states, or on all. Any others that they lead to end it."""
        start, (rows, rewards) = self.explorer.start, rows_and_rewards(self.rows[:count])
        if len(rows) < len(self.states):
            last = max([*start, *(max(row.targets, default=0) for row in rows)])
            rows += [NO_MOVES] * (last + 1 - len(rows))
        states, twins = tuple(self.states[: len(rows)]), tuple(self.explorer.twins.found)
        endings = frozenset([i for i, row in enumerate(rows) if row is NO_MOVES])
        data = ChainData(states, rows, endings, start, self.is_symbolic, rewards, twins=twins)
        return self.source.timed(data) if isinstance(self.source, RateStepper) else data


class _Jump(NamedTuple):
    """The moves of a state and, in continuous time, the rate at which it is left."""

    row: Row
    rate: Scalar


class _JumpRules(NamedTuple):
    """The rules of a chain, for tracing. A command must hold all that is found out about its states."""

    rules: ChainRules

    def node(self, state: State, numbering: Numbering) -> _Jump:
        row, source = self.rules.node(state, numbering), self.rules.source
        return _Jump(row, (isinstance(source, RateStepper) and source.totals.pop(state, 0)) or 1)

    def rows_of(self, node: _Jump) -> Sequence[Row]:
        return [node.row] if node.row.targets else []


def _traced_data(traced: "Traced[_Jump]", exploration: Exploration) -> ChainData:
    from exactgames.linalg.row_arrays import ByKind

    rows, kinds, start = traced.rows, traced.rows.kinds, exploration.explorer.start
    rewards = ByKind(kinds, [rewards_of(row) for row, _ in traced.nodes])
    endings = frozenset(ByKind(kinds, [row is NO_MOVES or None for row, _ in traced.nodes]))
    if suits_arrays(len(rows)):
        data = ChainData(traced.states, rows, endings, start, exploration.is_symbolic, rewards or {})
    else:
        data = ChainData(traced.states, rows.listed, endings, start, exploration.is_symbolic, dict(rewards))
    if isinstance(exploration.source, RateStepper):
        return with_rates(data, [traced.nodes[kind].rate for kind in kinds.tolist()])
    return data


def explored(game: Game) -> ChainData:
    """Return the whole chain of a game. It is an error if that has more states than the limit allows."""
    exploration = Exploration(game)
    source, reach = exploration.source, exploration.reach
    exploration.explorer.shortcut = tracing = Tracing(
        game, lambda variant: _JumpRules(ChainRules(variant, move_source(variant, reach, source))), lambda: source.runs
    )
    exploration.advance()
    data = _traced_data(tracing.traced, exploration) if tracing.traced else exploration.data()
    del exploration.explorer  # which refers back to it, so that the tables of a large game would outlive this call
    return data
