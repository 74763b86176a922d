"""`best_play`, and the `Play` that it returns."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import islice
from operator import mul
from random import Random
from threading import RLock
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, cast

from exactgames.analysis.narrowing import finished
from exactgames.analysis.precision import Precision
from exactgames.analysis.structure import from_start, reached_in_order
from exactgames.chain.chain import Chain, chain_of
from exactgames.chain.data import NO_MOVES, ChainData
from exactgames.chain.game import Form, Game
from exactgames.chain.moves import S, Start, State, Step, UserFunction
from exactgames.chain.strict_equality import likeness, twin_advice
from exactgames.decisions.arena import NO_ACTION, Arena, Both, Ends, Option, arena_of, mixed
from exactgames.decisions.from_arrays import from_arrays
from exactgames.decisions.horizons import TOTAL, Horizon
from exactgames.decisions.on_demand import OnDemand
from exactgames.decisions.simultaneous import BoundedValues, joint, replies
from exactgames.decisions.solving import solved
from exactgames.decisions.strategy_iteration import StrategyValues
from exactgames.errors import ArgumentError, RulesError, UndefinedError, brief
from exactgames.linalg.components import members_of
from exactgames.linalg.rows import Row
from exactgames.linalg.solver import Accuracy, Method, Solving
from exactgames.numbers.convert import divide, to_public
from exactgames.numbers.display import FIGURES
from exactgames.numbers.reading import read_rational
from exactgames.numbers.types import Number, NumberLike, Scalar
from exactgames.results.markov_chain import NextStates
from exactgames.results.result import Result
from exactgames.runtime.garbage import rarely_collected
from exactgames.runtime.usercode import call, require_function, warn

AIMS = {"max": 1, "min": -1}
ROUGH_FIGURES = 6  # of a mixture that is only nearly best

_valuing = RLock()  # values are worked out as they are read

if TYPE_CHECKING:  # with a default, `Play[S]` is a valid annotation
    from numpy.typing import NDArray
    from typing_extensions import TypeVar

    from exactgames.decisions.certified import CertifiedValues

    ArrayLike: TypeAlias = NDArray[Any] | list[Any]

    A = TypeVar("A", default=Any)
else:
    from typing import TypeVar

    A = TypeVar("A")  # an action

T = TypeVar("T")


def _restricted(arena: Arena, kept: Callable[[int], Sequence[Option]]) -> Arena:
    """Return the game with only some options, on the states that they reach. At most one player chooses at each."""
    offered: dict[int, Sequence[Option]] = {}

    def targets(i: int) -> Iterator[int]:
        offered[i] = kept(i) if arena.options[i] else []
        return (j for option in offered[i] for j in option.row.targets)

    def renumbered(option: Option) -> Option:
        return option._replace(row=option.row.leading_to(tuple(place[j] for j in option.row.targets)))

    place = reached_in_order(arena.start, targets)
    return Arena(
        [arena.states[i] for i in place],
        [list(map(renumbered, offered[i])) for i in place],
        [arena.players[i] for i in place],
        {place[i]: payoff for i, payoff in arena.payoffs.items() if i in place},
        {place[i]: chance for i, chance in arena.start.items()},
        arena.aim,
        arena.twins,
    )


def _place_of(state: State, action: object, actions: Sequence[object]) -> int:
    """Return the place among the actions of the one that the user's strategy takes."""
    if places := [place for place, own in enumerate(actions) if own == action]:
        return next((place for place in places if likeness(actions[place]) == likeness(action)), places[0])
    raise ArgumentError(
        f"At state {brief(state)} the strategy takes {brief(action)}, but the actions are {brief(actions)}."
    )


def _mixture_of(state: State, choice: object, both: Both[list[object]], player: int) -> list[Scalar]:
    choice = choice[player] if isinstance(choice, Both) else choice
    chances: list[Scalar] = [0] * len(both[player])
    for action, chance in choice.items() if isinstance(choice, Mapping) else [(choice, 1)]:
        chances[_place_of(state, action, both[player])] += read_rational(f"The chance of {brief(action)}", chance)
    if min(chances) < 0 or sum(chances) != 1:  # type: ignore[type-var,operator]
        raise ArgumentError(f"At state {brief(state)} the strategy's chances, {brief(choice)}, must add up to 1.")
    return chances


class Play(Result, Generic[S, A]):
    """A solved game with choices. Values are those of player 0: expected rewards plus payoff, or their average a turn.

    Where play can come back to a state at which both choose, the values are `Bounds`, and the strategy makes sure of
    them. A play may be shared between threads.

    >>> play = eg.games.red_and_black(purse=1, goal=4)
    >>> play.value, play.strategy[2]
    (Fraction(4, 25), 2)
    """

    _has_choices = True
    _why_unprovable = "There are no proofs about best play, so state the chain that one fixed strategy makes."

    def __init__(self, arena: Arena, method: Method, digits: int | None = None, horizon: Horizon = TOTAL) -> None:
        self._arena, self._method, self._digits, self._horizon = arena, method, digits, horizon
        self._valuation = solved(arena, method, horizon, digits)

    def _to(self, digits: int | None) -> "Play[S, A]":
        if digits == self._digits:
            return self
        twins: dict[int | None, Play[S, A]] = vars(self).setdefault("_twins", {})
        if digits not in twins and isinstance(self._valuation, BoundedValues):
            twins[digits] = Play(self._arena, self._method, digits, self._horizon)
        if digits not in twins:
            twins[digits] = twin = copy(self)
            vars(twin).update(_digits=digits, _twins={}, chain=self.chain)
            for name in "value", "values":
                vars(twin).pop(name, None)
        return twins[digits]

    def _markov_chain(self) -> Chain[S]:
        return self.chain

    def _best_play(self) -> "Play[S, A]":
        return self

    def _long_states(self, times: int = 1) -> int:
        return len(self._states) if self._is_long() and (times == 1 or self.chain._long_states(times)) else 0

    def _is_long(self) -> bool:
        return isinstance(self._valuation, StrategyValues)

    def _values_at(self, states: Collection[int], solving: Solving) -> list[Scalar | float]:
        valuation = self._valuation
        if isinstance(valuation, BoundedValues):
            return list(map(valuation.bounds, states))
        with _valuing:
            if isinstance(solving, Accuracy):
                return [cast("CertifiedValues", valuation).bounds_at(i, solving) for i in states]
            valuation.work_out(states)
        gains, tops, bottoms = valuation.gains, valuation.tops, valuation.bottoms
        return [
            (math.inf if gains[i] > 0 else -math.inf) if i in gains else divide(tops[i], bottoms[i]) for i in states
        ]

    def _from_start(self, solving: Solving) -> Number:
        start = self._arena.start
        values = self._values_at(start, solving)
        endless = {value for value in values if isinstance(value, float)}
        if len(endless) > 1:
            raise UndefinedError("The value is undefined: one start gains without bound, and another loses.")
        return endless.pop() if endless else to_public(sum(map(mul, start.values(), values)))

    def _numbers_at(self, states: Collection[int]) -> list[Number]:
        def question(solving: Solving) -> dict[int, Number]:
            return dict(zip(states, map(to_public, self._values_at(states, solving))))

        return list(self._answer(question).values())

    def _answer(self, question: Callable[[Solving], T]) -> T:
        if self._arena.pairs:  # bounds here are as narrow as they will be
            return finished(question(self._method), self._digits)
        return Precision(self._method, self._digits).answer(question, self._is_long)

    @cached_property
    def value(self) -> Number:
        """The value from the start: what player 0 can be sure of on average, and no more.

        >>> eg.games.red_and_black(purse=1, goal=4).value
        Fraction(4, 25)
        """
        return self._answer(self._from_start)

    @cached_property
    def values(self) -> dict[S, Number]:
        """The value from each state; at an ending, its payoff. In a large game, each is worked out when it is read.

        >>> eg.games.red_and_black(purse=1, goal=4).values[3]
        Fraction(16, 25)
        """
        if self._is_long():
            return OnDemand(self._states, self._numbers_at)
        return dict(zip(self._states, self._numbers_at(range(len(self._states)))))

    @property
    def _states(self) -> Sequence[S]:
        return cast(Sequence[S], self._arena.states)

    def _choosing(self) -> Iterable[tuple[int, S, Sequence[Option]]]:
        """Return the states at which there is something to choose, with their numbers and options.

        Only the actions of those may be read, since the states of a large game share them.
        """
        options = self._arena.options
        pairs = enumerate(zip(self._states, options.alike() if hasattr(options, "alike") else options))
        return ((i, state, offered) for i, (state, offered) in pairs if offered and offered[0].action is not NO_ACTION)

    @cached_property
    def moves(self) -> dict[S, list[A]]:
        """The actions that lose nothing, in each state.

        That includes a pass which only puts things off, although passing for ever would win nothing. Where both
        choose, it is a `Both` of the actions that each one's mixture uses.

        >>> eg.games.red_and_black(purse=3, goal=10).moves[3]
        [2, 3]
        """
        best, pairs = self._valuation.best, self._arena.pairs
        with rarely_collected():
            moves = {
                state: Both(*map(list, self._mixtures(i))) if i in pairs else [offered[k].action for k in best[i]]
                for i, state, offered in self._choosing()
            }
        return cast(dict[S, list[A]], moves)

    def _mixtures(self, i: int) -> Both[dict[object, Number]]:
        try:
            sides = zip(self._arena.pairs[i], self._valuation.mixtures[i])
            return Both(*({a: to_public(chance) for a, chance in zip(*side) if chance} for side in sides))
        except TypeError:
            raise RulesError(f"A mixture at state {brief(self._states[i])} needs actions that are hashable.") from None

    def _best_texts(self, text_of: Callable[..., str], most: int | None = None) -> dict[S, list[str]]:
        """Return the best moves in the first states as text. Where both choose, one text has their mixtures."""

        def mixture_text(mixture: dict[object, Number]) -> str:
            is_rough = isinstance(self._valuation, BoundedValues)
            shown = {a: finished(p, ROUGH_FIGURES) if is_rough else p for a, p in mixture.items()}
            return ", ".join(f"{text_of(action)}: {chance}" for action, chance in shown.items())

        return {
            state: [" against ".join(map(mixture_text, self._mixtures(i)))]
            if i in self._arena.pairs
            else list(map(text_of, self.moves[state]))
            for i, state, _ in islice(self._choosing(), most)
        }

    @cached_property
    def strategy(self) -> dict[S, A]:
        """One of the `moves` in each state, such that together they attain the values.

        Where both choose, it is a `Both` of their mixtures, each a dict from action to chance.

        >>> eg.games.red_and_black(purse=1, goal=4).strategy
        {1: 1, 2: 2, 3: 1}
        """
        return {
            state: cast(A, self._mixtures(i) if i in self._arena.pairs else self._taken(i).action)
            for i, state, _ in self._choosing()
        }

    def _taken(self, i: int) -> Option:
        offered = self._arena.options[i]
        if i in self._arena.pairs:
            return mixed(None, offered, joint(*self._valuation.mixtures[i]))
        return offered[self._valuation.chosen[i]]

    @cached_property
    def chain(self) -> Chain[S]:
        """The chain that `strategy` makes from the start, with the moves' own rewards.

        >>> eg.games.red_and_black(purse=1, goal=4).chain.length().mean()
        Fraction(7, 5)
        """
        played = _restricted(self._arena, lambda i: [self._taken(i)])
        rows = [offered[0].row if offered else NO_MOVES for offered in played.options]
        rewards = {i: offered[0].rewards for i, offered in enumerate(played.options) if offered and offered[0].rewards}
        states, endings = tuple(played.states), frozenset(played.payoffs)
        return chain_of(ChainData(states, rows, endings, played.start, False, rewards, twins=played.twins))

    def _warn_if_endless(self) -> None:
        """Warn if best play may never end. That may be best only because a dead end was left out of `until`."""
        arena = self._arena
        rows: Sequence[Row]
        if isinstance(self._valuation, StrategyValues):
            rows = self._valuation.rows
        else:
            rows = [self._taken(i).row if offered else NO_MOVES for i, offered in enumerate(arena.options)]
        played = ChainData(arena.states, rows, frozenset(arena.payoffs), arena.start)
        if traps := from_start(played).traps:
            i = members_of(traps[0])[0]
            is_stuck = arena.options[i][0].action is NO_ACTION
            how = "has no actions and is no ending" if is_stuck else "leads round in a loop"
            warn(
                f"Under best play the game may never end: it reaches state {brief(arena.states[i])}, which {how}. "
                "Such play collects no payoff. If that is not meant, make the state an ending and give it a payoff."
            )

    def following(self, strategy: Callable[[S], A] | Mapping[S, A], *, player: int = 0) -> "Play[S, A]":
        """Return the game in which `player` follows a strategy, a function or a dict, and any opponent plays best.

        Where both choose, the strategy gives that player's action, or a dict from their actions to chances.

        >>> eg.games.red_and_black(purse=1, goal=4).following(lambda purse: 1).value  # always the least stake
        Fraction(8, 65)
        """
        arena = self._arena
        if player not in (0, 1):
            raise ArgumentError(f"player must be 0 or 1, not {brief(player)}.")
        is_listed = isinstance(strategy, Sequence) or hasattr(strategy, "ndim")
        if is_listed and list(arena.states) == list(range(len(arena.states))):
            strategy = dict(enumerate(strategy))  # type: ignore[arg-type]  # a policy, as pymdptoolbox gives it
            if len(strategy) > len(arena.states):
                raise ArgumentError(f"The strategy lists {len(strategy)} actions for {len(arena.states)} states.")
        if not isinstance(strategy, Mapping):
            require_function("strategy", strategy, 'lambda total: "hold" if total >= 20 else "roll"')

        if arena.twins and callable(strategy):
            choosing: dict[State, State] = {
                state: state for i, state, offered in self._choosing() if arena.players[i] == player and offered[1:]
            }
            for twin in filter(choosing.__contains__, arena.twins):
                if call("strategy", strategy, twin) != call("strategy", strategy, choosing[twin]):
                    raise RulesError(twin_advice(choosing[twin], twin, "the strategy tells them apart"))

        def choice_at(state: S) -> object:
            if isinstance(strategy, Mapping) and state not in strategy:
                raise ArgumentError(f"The strategy has no action for state {brief(state)}.")
            return strategy[state] if isinstance(strategy, Mapping) else call("strategy", strategy, state)

        def kept(i: int) -> Sequence[Option]:
            state, offered = self._states[i], arena.options[i]
            if i in arena.pairs:
                return replies(arena, i, player, _mixture_of(state, choice_at(state), arena.pairs[i], player))
            if arena.players[i] != player or (len(offered) == 1 and state not in arena.curtailed):
                return offered
            return [offered[_place_of(state, choice_at(state), [option.action for option in offered])]]

        movers = [1 - player if i in arena.pairs else mover for i, mover in enumerate(arena.players)]
        return Play(_restricted(replace(arena, players=movers), kept), self._method, self._digits, self._horizon)

    def loss(self, strategy: Callable[[S], A] | Mapping[S, A], *, player: int = 0) -> Number:
        """Return what `player` gives away, in value, by following a strategy in place of the best one.

        >>> eg.games.red_and_black(purse=1, goal=4).loss(lambda purse: 1)
        Fraction(12, 325)
        """
        return self._loss_by(self.following(strategy, player=player))

    def _loss_by(self, own: "Play[S, A]") -> Number:
        def question(solving: Solving) -> Number:
            best, worse = (play._from_start(solving if play._is_long() else self._method) for play in (self, own))
            return abs(best - worse)

        return self._answer(question)

    def __repr__(self) -> str:
        value = self._to(self._digits or FIGURES).value if self._is_long() else self.value
        return f"<Play with {len(self._arena.states):,} states and the value {brief(value)}>"


def best_play(
    start: "S | Start[S] | ArrayLike",
    actions: "Callable[[S], Iterable[A] | Both[Iterable[object]]] | ArrayLike | None" = None,
    turn: "Callable[[S, A, Random], S | Step[S]] | ArrayLike | None" = None,
    *,
    step: Callable[[S, A], NextStates[S]] | None = None,
    until: Callable[[S], object] | None = None,
    payoff: Callable[[S], NumberLike] | None = None,
    player: Callable[[S], int] | None = None,
    goal: Literal["max", "min"] = "max",
    key: Callable[[S], S] | None = None,
    max_states: int | None = None,
    max_replays: int | None = None,
    method: Method = "auto",
    digits: int | None = None,
    discount: NumberLike | None = None,
    average: bool = False,
) -> Play[S, A]:
    """Solve a game with choices, for the expected sum of the moves' rewards and of the payoff at the ending.

    Play that never ends collects its rewards and no payoff. The players see the whole state. What is hidden from them,
    such as the door with the car, must stay out of it until the turn that reveals it.

    ``best_play(P, R)`` or ``best_play(start, P, R)`` takes arrays as pymdptoolbox does: ``P[action][state][next]``,
    and rewards by state, by state and action, or shaped as P. States and actions are numbers, and the start is 0.
    A reward of ``-inf``, or of ``inf`` for a player who minimises, forbids the action.

    Args:
        start: The first state, or a `Start` if that is random.
        actions: ``actions(state)`` lists the choices. Where it returns a `Both`, the two players choose at once.
        turn: ``turn(state, action, rng)`` plays one action and returns the next state, as for `Chain.from_play`.
        step: In place of `turn`, ``step(state, action)`` lists the moves, as for `Chain.from_rules`.
        until: The test for an ending. It may be left out with a `discount` or an `average`.
        payoff: ``payoff(ending)`` is what an ending adds to the sum.
        player: ``player(state)`` says whether player 0 or player 1 is to move. Player 1 opposes the goal.
        goal: Whether player 0 wants the greatest sum, "max", or the least, "min".
        key: Where the game has a symmetry, this maps each state to the one that stands for it.
        max_states: Exploring stops with an error past so many states.
        max_replays: It is an error if one turn can run in more ways than this.
        method: The linear solver, "auto", "lu" or "lifting". All give the same answer.
        digits: With this, values are `Bounds` to so many figures. The best moves are exact all the same.
        discount: Each turn counts so many times as much as the one before, and so does a payoff one turn later.
        average: With this, the aim is the long-run reward for each turn.

    >>> def turn(state, action, rng):  # keep the face, or roll once more
    ...     return (0, state[1]) if action == "keep" else (state[0] - 1, rng.randint(1, 6))
    >>> best_play((2, 0), lambda s: ["roll", "keep"], turn, until=lambda s: s[0] == 0, payoff=lambda s: s[1]).value
    Fraction(17, 4)
    """
    if actions is None or isinstance(start, Result):
        raise ArgumentError(
            "Best play needs the choices stated, as in best_play(start, actions, turn, until=...), since none can be "
            "read from a simulation, a chain, a Family or a file's name."
        )
    if goal not in AIMS:
        raise ArgumentError(f'goal must be "max" or "min", not {brief(goal)}.')
    horizon, precision = Horizon.of(discount, average), Precision.of(method, digits)
    if until is None and horizon == TOTAL:
        raise ArgumentError("Say when play ends with until=, or give a discount below 1, or average=True.")
    if average and payoff is not None:
        raise ArgumentError("A payoff comes only once, and so adds nothing to an average. Use rewards.")
    for name, function in ("until", until), ("payoff", payoff), ("player", player):
        if function is not None:
            example = "lambda state: state == 0" if name == "until" else "lambda state: state[0]"
            require_function(name, function, example)
    if callable(actions) or callable(turn) or step is not None:
        require_function("actions", actions, 'lambda state: ["roll", "hold"]')
        if (turn is None) == (step is None):
            raise ArgumentError("Give either turn(state, action, rng) or step=, a function of the state and action.")
        move, choices = cast(UserFunction, turn if step is None else step), cast(UserFunction, actions)
        form: Form = "turn" if step is None else "chances"
        game = Game(start, move, form, until, key, max_states, max_replays, choices, payoff, player)
        arena = arena_of(game, AIMS[goal])
    elif key is not None:
        raise ArgumentError("key is for rules, and arrays have their states already.")
    else:
        first, transitions, rewards = (0, start, actions) if turn is None else (start, actions, turn)
        arena = from_arrays(first, transitions, rewards, Ends(until, payoff, player), AIMS[goal])
    play: Play[S, A] = Play(arena, *precision, horizon)
    if horizon != TOTAL:
        return play
    if play._valuation.gains and isinstance(play.value, float):
        loops = (members.members for members in play.chain.classes() if members.closed)
        paying = next(s for loop in loops for s in loop if any(move.reward for move in play.chain.moves(s)))
        raise UndefinedError(
            f"The value is unbounded: under best play the rewards {'grow' if play.value > 0 else 'fall'} for ever, "
            f"in a loop through state {brief(paying)}. Give the game an end, or take the rewards off that loop."
        )
    play._warn_if_endless()
    return play
