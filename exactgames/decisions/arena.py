"""A game with choices as indexed rows: for each state, one row for each action."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product, repeat
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from gmpy2 import mpq, mpz

from exactgames.chain.data import stuck
from exactgames.chain.game import Game
from exactgames.chain.moves import State, UserFunction
from exactgames.chain.strict_equality import likeness
from exactgames.errors import ArgumentError, RulesError, UndefinedError, brief
from exactgames.explore.exploration import move_source
from exactgames.explore.explorer import Explorer
from exactgames.explore.guards.growth import Overgrown
from exactgames.explore.numbering import Numbering, law_of, rewards_of
from exactgames.explore.reach import Reach
from exactgames.explore.when_to_trace import Tracing
from exactgames.linalg.rows import Row, row_in_proportion
from exactgames.numbers.reading import read_rational
from exactgames.runtime.usercode import call, holds

if TYPE_CHECKING:
    from exactgames.explore.from_play import Replayer
    from exactgames.explore.from_rules import Stepper
    from exactgames.explore.traced_rules import Traced

T = TypeVar("T")

FINITE_ONLY = "Best play is solved only for a game with finitely many states."
NO_ACTION = object()  # of a player who is stuck


class Option(NamedTuple):
    """An action at a state, with the moves that it leads to and their rewards."""

    action: object
    row: Row[mpz]
    rewards: tuple[mpq, ...] | None


def mixed(action: object, options: Sequence[Option], chances: Sequence[mpq]) -> Option:
    """Return one option that plays each of these by its chance."""
    shares: dict[tuple[int, mpq], mpq] = {}
    for (_, row, rewards), chance in zip(options, chances):
        for target, weight, reward in zip(row.targets, row.weights, rewards or repeat(0)) if chance else ():
            shares[target, reward] = shares.get((target, reward), 0) + chance * mpq(weight, row.divisor)
    targets, earned = zip(*shares)
    return Option(action, row_in_proportion(targets, list(shares.values()), False), earned if any(earned) else None)


class Both(NamedTuple, Generic[T]):
    """A pair, at a state where both players choose at once: `mine` is player 0's part, and `yours` is player 1's.

    ``actions(state)`` returns their two lists of actions in one, and ``turn`` then gets the pair that they chose.
    A play's `strategy` has their mixtures in one, each a dict from action to chance.

    >>> def show(state, coins, rng):
    ...     return "same" if coins[0] == coins[1] else "different"
    >>> sides = Both(["heads", "tails"], ["heads", "tails"])
    >>> eg.best_play("go", lambda _: sides, show, until=lambda s: s != "go", payoff=lambda s: int(s == "same")).value
    Fraction(1, 2)
    """

    mine: T
    yours: T


@dataclass(frozen=True)
class Arena:
    """A game with choices whose states are numbered, as `ChainData` is for a chain."""

    states: Sequence[State]
    options: Sequence[Sequence[Option]]  # none for an ending
    players: Sequence[int]
    payoffs: Mapping[int, mpq]  # by ending
    start: Mapping[int, mpq]
    aim: int  # 1 if player 0 maximises, -1 if they minimise
    twins: tuple[State, ...] = ()  # as in a chain
    # The actions where both choose. There is an option for each pair of them, row by row.
    pairs: Mapping[int, Both[list[object]]] = field(default_factory=dict)
    curtailed: frozenset[State] = frozenset()  # where arrays forbid an action, which a strategy may yet name

    def sign(self, i: int) -> int:
        """Return 1 if the player who moves at this state maximises, and else -1."""
        return -self.aim if self.players[i] else self.aim


@dataclass(frozen=True)
class Ends:
    """The user's functions that say when play ends, what that pays, and whose turn it is until then."""

    until: UserFunction | None
    payoff: UserFunction | None
    player: UserFunction | None

    def is_ending(self, state: State) -> bool:
        return self.until is not None and holds("until", self.until, state)

    def payoff_at(self, state: State) -> mpq:
        try:
            return 0 if self.payoff is None else read_rational("payoff", call("payoff", self.payoff, state))
        except ArgumentError as error:
            raise RulesError(f"At the ending {brief(state)}, {error}") from None

    def player_at(self, state: State) -> int:
        mover = 0 if self.player is None else call("player", self.player, state)
        if mover not in (0, 1):
            raise RulesError(f"At state {brief(state)}, player returned {brief(mover)}. It must return 0 or 1.")
        return 1 if mover else 0


def _actions_at(state: State, actions: UserFunction) -> list[object] | Both[list[object]]:
    given = call("actions", actions, state)
    if not isinstance(given, Both):
        return _distinct(state, given)
    both = Both(_distinct(state, given.mine), _distinct(state, given.yours))
    if not (both.mine and both.yours):
        raise RulesError(f"At state {brief(state)}, actions returned {brief(both)}. Each player needs an action.")
    return both


def _distinct(state: State, given: object) -> list[object]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise RulesError(f"At state {brief(state)}, actions returned {brief(given)}. It must return a list.")
    listed = call("actions", lambda _: list(given), state)
    try:
        if len(set(listed)) == len(listed):
            return listed
    except TypeError:
        return listed
    # An action that is listed twice counts once, but two cards of equal rank are two actions.
    return list({likeness(action, changeable_apart=True): action for action in listed}.values())


class Position(NamedTuple):
    """What the explorer keeps of a state. An ending has a payoff and no options."""

    options: list[Option]
    player: int
    payoff: mpq
    both: Both[list[object]] | None = None


class _StateAndAction(tuple[State, object]):
    """A state with an action, whose moves are wanted. Its text is made to follow the word "state" in a message."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"{brief(self[0], 44)}, action {brief(self[1], 26)}"


class _Choices:
    """The rules of a game with choices, for the `Explorer`. The node of a state is its `Position`."""

    def __init__(self, game: Game, source: "Replayer | Stepper") -> None:
        assert game.actions is not None
        self.actions, self.ends = game.actions, Ends(game.until, game.payoff, game.player)
        self.source, self.until, self.is_replayed = source, game.until, game.form == "turn"

    def node(self, state: State, numbering: Numbering) -> Position:
        ends, moves_from = self.ends, self.source.moves_from
        if ends.is_ending(state):
            return Position([], 0, ends.payoff_at(state))
        offered, actions = [], _actions_at(state, self.actions)
        for action in product(*actions) if isinstance(actions, Both) else actions:
            targets, _, _ = moves = moves_from(_StateAndAction((state, action)))
            row = numbering.row(state, moves) if targets else stuck(numbering[state])
            offered.append(Option(action, row, rewards_of(row)))
        if isinstance(actions, Both):
            return Position(offered, 0, 0, actions)
        return Position(offered or [Option(NO_ACTION, stuck(numbering[state]), None)], ends.player_at(state), 0)

    def behaviour(self, node: Position) -> Hashable:
        laws = [law_of(option.row) for option in node.options]
        if node.both is None:
            return node.player, node.payoff, frozenset(laws)
        width = len(node.both.yours)
        rows = frozenset(frozenset(laws[first : first + width]) for first in range(0, len(laws), width))
        return rows, frozenset(frozenset(laws[first::width]) for first in range(width))

    def weights(self, node: Position) -> Sequence[mpq]:
        return node.options[0].row.weights if node.options else ()

    def rows_of(self, node: Position) -> Sequence[Row]:
        return [option.row for option in node.options]


def _traced_arena(traced: "Traced[Position]", start: Mapping[int, mpq], aim: int) -> Arena:
    from exactgames.decisions.option_arrays import OptionArrays
    from exactgames.linalg.row_arrays import ByKind

    kinds, nodes = traced.rows.kinds, traced.nodes
    payoffs = dict(ByKind(kinds, [None if node.options else node.payoff for node in nodes]))
    options = OptionArrays(traced.rows, [node.options for node in nodes])
    return Arena(
        traced.states, options, traced.rows.by_row([node.player for node in nodes]).tolist(), payoffs, start, aim
    )


def arena_of(game: Game, aim: int) -> Arena:
    """Explore every state of a game with choices, under every action."""
    reach = Reach([*game.functions, game.start])
    rules = _Choices(game, source := move_source(game, reach))
    explorer = Explorer(game.start, rules, reach, game.key, game.max_states)
    explorer.shortcut = tracing = Tracing(
        game, lambda variant: _Choices(variant, move_source(variant, reach, source)), lambda: source.runs
    )
    try:
        rules.source.explore(explorer)
    except Overgrown as error:
        error.args = (re.sub(r"If a counter truly has no bound.*", FINITE_ONLY, str(error)),)
        raise
    if rules.source.weigher.symbolic or explorer.numbering.symbolic:
        raise UndefinedError("Best play depends on the values of the symbols. Give them numbers first.")
    if traced := tracing.traced:
        return _traced_arena(traced, explorer.start, aim)
    positions = explorer.nodes
    return Arena(
        explorer.states,
        [position.options for position in positions],
        [position.player for position in positions],
        {i: position.payoff for i, position in enumerate(positions) if not position.options},
        explorer.start,
        aim,
        tuple(explorer.twins.found),
        {i: position.both for i, position in enumerate(positions) if position.both},
    )
