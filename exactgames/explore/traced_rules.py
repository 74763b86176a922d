"""Exploring a large game from its commands, when its rules are functions of a state that is a record of whole numbers.

The rules are put to a state that holds tracers, by the very code that explores one state at a time. Here that code sees
only *tokens*: 0 for the state, and 1, 2 and so on for the distinct states that it leads to. The result is just what
exploring one state at a time would give. Anything unusual gives `Unsuited`, and that way then goes on, and explains it.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any, Generic, NoReturn, Protocol, TypeVar

import numpy as np

from exactgames.chain.game import Game
from exactgames.chain.moves import State, Step, UserFunction
from exactgames.errors import ExactGamesError
from exactgames.explore.numbering import Numbering
from exactgames.explore.programs.rewriting.compiling import definition_of, returning_pairs
from exactgames.explore.programs.rewriting.mutations import mutations, outer_names
from exactgames.explore.programs.rewriting.syntax import OURS
from exactgames.explore.reach import Reach
from exactgames.explore.skeletons import built, loosely, skeleton_of
from exactgames.explore.tracing.commands import Command, Shape, Update, Vector
from exactgames.explore.tracing.guards import Tree
from exactgames.explore.tracing.levels import Levels
from exactgames.explore.tracing.reals import Reals
from exactgames.explore.tracing.state_arrays import StateArrays
from exactgames.explore.tracing.terms import Affine, Term, slot_terms, value_of
from exactgames.explore.tracing.trace import Thresholds, Trace
from exactgames.explore.tracing.tracers import Tracer, plain, plain_within
from exactgames.explore.tracing.transparency import may_misread_tracers
from exactgames.explore.weights import FloatReader
from exactgames.linalg.arrays import Places
from exactgames.linalg.deferred import Deferred
from exactgames.linalg.row_arrays import RowArrays
from exactgames.linalg.rows import Row, Unsuited

Node = TypeVar("Node")

FIRST_COMMANDS = 60  # that may be found before they have to pay
STATES_FOR_A_COMMAND = 30  # with fewer, tracing is not worth while
MOST_MOVES = 2000  # from one state

# By these, code can tell a tracer from a number, or show how often it is called.
_TELLING = {"type", "callable", "print", "eval", "exec", "locals", "getsizeof", "getattr", "methodcaller"}


class Rules(Protocol[Node]):
    """What tracing needs of a game's rules."""

    def node(self, state: State, numbering: Numbering) -> Node: ...

    def rows_of(self, node: Node) -> Sequence[Row]:
        """Return all the rows of a node: none at an ending, and else one for each action."""


def is_traceable(game: Game, reach: Reach) -> bool:
    """Return whether the code cannot tell a tracer from a number, nor keep one for later."""
    own = [f for f in game.functions if str(getattr(f, "__module__", "")).startswith("exactgames.games")]
    if game.key is not None or not (reach.functions or own):
        return False
    if reach.sees_identity or not reach.names.isdisjoint(_TELLING):
        return False
    if may_misread_tracers(reach):
        return False
    if any(hasattr(type(value), "cache_info") or hasattr(type(value), "__missing__") for value in reach.objects):
        return False
    written = [f for f in (*reach.functions, *own) if not str(f.__module__).startswith("namedtuple_")]
    written = [f for f in written if getattr(f, "__name__", "") != "__annotate__"]  # which Python 3.14 gives a class
    definitions = [definition_of(f) if isinstance(f, FunctionType) else None for f in written]
    return all(node and not mutations(node) and not outer_names(node) for node in definitions)


class _Plainly(BaseException):
    """The slots that are its argument must hold plain numbers."""


def _plainly(slots: Thresholds, _: bool) -> NoReturn:
    raise _Plainly(slots)


class _Tokens:
    """The states that one state leads to. The guard says which of them are equal, so no two of them ever are."""

    def __init__(self, trace: Trace, source: Update, may_stay: bool) -> None:
        """Only if it `may_stay` does it matter whether a state leads to itself."""
        self._trace = trace
        self.updates: list[Update] = [] if may_stay else [source]
        self._tokens: dict[Update, int] = {}
        self._by_form: dict[Shape, dict[Hashable, list[int]]] = {}  # those of one form differ by constants
        if may_stay:
            self.of(source)

    def of(self, update: Update) -> int:
        if (token := self._tokens.get(update)) is None:
            form = tuple([term.terms if type(term) is Affine else () for term in update.terms])
            forms = self._by_form.setdefault(update.shape, {})
            rivals = (other for its_form, others in forms.items() if its_form != form for other in others)
            if (
                token := next((k for k in rivals if self._are_equal(update.terms, self.updates[k].terms)), None)
            ) is None:
                forms.setdefault(form, []).append(token := len(self.updates))
                self.updates.append(update)
                if token > MOST_MOVES:
                    raise Unsuited
            self._tokens[update] = token
        return token

    def _are_equal(self, ones: Sequence[Term], others: Sequence[Term]) -> bool:
        differences = [one - other for one, other in zip(ones, others)]
        if any(type(difference) is not Affine and difference for difference in differences):
            return False
        values = [value_of(difference, self._trace.values) for difference in differences]
        unequal = [pair for pair in zip(differences, values) if pair[1]]
        for difference, value in [max(unequal, key=lambda pair: abs(pair[1]))] if unequal else zip(differences, values):
            self._trace.compare(difference, value, 0, for_equality=True)
        return not unequal


class _States(Deferred[State]):
    """The states of some `vectors` in this `order`, each built from its shape's skeleton when it is asked for."""

    def __init__(self, vectors: StateArrays, skeletons: Sequence[Hashable], order: Places) -> None:
        self._vectors, self._skeletons, self._order = vectors, skeletons, order

    def __len__(self) -> int:
        return len(self._order)

    def item(self, place: int) -> State:
        *numbers, shape = self._vectors.item(int(self._order[place]))
        (state,) = built(self._skeletons[shape], ([number] for number in numbers), 1)
        return state

    def items(self) -> list[State]:
        states = np.empty(len(self), object)
        for first, (blank, _, columns) in zip(self._vectors.firsts, self._vectors.blocks):
            count = columns.shape[1]
            made = built(self._skeletons[blank[-1]], iter(columns.tolist()), count)
            states[first : first + count] = np.fromiter(made, object, count)
        return states[self._order].tolist()

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (self.listed,)


@dataclass
class Traced(Generic[Node]):
    """A whole game. The node of state i is ``nodes[rows.kinds[i]]``, but with the targets of its row in `rows`."""

    states: Sequence[State]
    rows: RowArrays
    nodes: Sequence[Node]


class RuleTracer(Generic[Node]):
    """The commands of a game. `rules_for` makes the rules that the explorer would use, for a variant of the game."""

    def __init__(self, game: Game, rules_for: Callable[[Game], Rules[Node]], done: int) -> None:
        self.shapes: list[Shape] = []
        self._skeletons: dict[Hashable, Shape] = {}
        self._by_number: list[Hashable] = []
        self._loose: dict[Hashable, Hashable] = {}
        self._nodes: dict[Command, Node] = {}
        self._state: State = None  # which the token 0 stands for
        self._reals, self._taught, self._done = Reals(FloatReader()), 0, done
        self._unshared = 0  # the latest commands in a row that pin every slot, and so serve one state each
        self._game, self._has_tracers = game, False
        self._traced_move = game.move
        if game.form != "turn" and isinstance(game.move, FunctionType):
            self._traced_move = returning_pairs(game.move)  # since the keys of a dict would be pinned
        self._rules = rules_for(
            replace(
                game,
                start=0,
                move=self._move,
                until=self._asking(game.until),
                payoff=self._asking(game.payoff),
                player=self._asking(game.player),
                actions=game.actions and self._actions,
            )
        )

    def _asking(self, function: UserFunction | None) -> UserFunction | None:
        return function and (lambda _: plain(function(self._state)))

    def _actions(self, _: int) -> object:
        assert self._game.actions is not None
        actions: Any = self._game.actions(self._state)
        if type(actions) not in (list, tuple, range):
            if not hasattr(actions, "__next__"):
                raise Unsuited
            actions = list(actions)
        for action in (actions := plain_within(list(actions))):
            skeleton_of(action, numbers := list[Any]())
            if Tracer in map(type, numbers):
                raise Unsuited
        return actions

    def _move(self, _: int, *rest: object) -> object:
        given: Any = (self._traced_move if self._has_tracers else self._game.move)(self._state, *rest)
        if self._game.form == "turn":
            return self._token(given)
        if type(given) is tuple and given and type(given[0]) is str and given[0] == OURS:
            return {self._token(target): plain(chance) for target, chance in given[1]}
        pairs = given.items() if isinstance(given, Mapping) else given
        return [(self._token(target), plain(chance)) for target, chance in pairs]

    def _token(self, target: object) -> object:
        if type(target) is Step:
            return Step(self._token(target.next_state), plain(target.reward))
        shape, numbers = self._shape_of(target)
        terms = [x._term if type(x) is Tracer and x._trace is self._trace else plain(x) for x in numbers]
        return self._tokens.of(Update(shape, tuple(terms)))

    def _shape_of(self, state: object) -> tuple[Shape, list[Any]]:
        if (shape := self._skeletons.get(skeleton := skeleton_of(state, numbers := list[Any]()))) is None:
            strict = loosely(skeleton, forgets_types=False)
            if state is None or self._loose.setdefault(loosely(skeleton, forgets_types=True), strict) != strict:
                raise Unsuited  # two states may be equal without being alike
            shape = self._skeletons[skeleton] = Shape(len(self.shapes), len(numbers), frozenset(), is_ending=False)
            shape.kept = frozenset(range(shape.size))
            self.shapes.append(shape)
            self._by_number.append(skeleton)
        return shape, numbers

    def tree_of(self, shape: Shape) -> Tree[Command]:
        return shape.tree

    def move_at(self, state: Vector) -> Command:
        shape = self.shapes[state[-1]]
        while (command := shape.tree.find(state)) is None:
            try:
                command = self._taught_at(state, shape.tree.by_value)
            except _Plainly as signal:
                if {*signal.args[0]} <= {*shape.tree.by_value}:
                    raise Unsuited from None
                shape.tree = Tree(sorted({*shape.tree.by_value, *signal.args[0]}))
            else:
                shape.tree.add(state, command.guard, command)
                pins = command.guard.pins + len(shape.tree.by_value)
                self._unshared = self._unshared + 1 if pins >= shape.size else 0
                self._check(command, state)
        if not command.is_checked and state != command.values:
            self._check(command, state)
            command.is_checked = True
        return command

    def _check(self, command: Command, state: Vector) -> None:
        """Plain numbers must give the same. That is asked at the command's first state, and at one more."""
        real = self._taught_at(state, range(command.shape.size))
        if self._nodes.pop(real) != self._nodes[command] or real.targets(state) != [*command.targets(state)]:
            raise Unsuited

    def _taught_at(self, state: Vector, by_value: Sequence[int]) -> Command:
        self._taught += 1
        if self._unshared > FIRST_COMMANDS:
            raise Unsuited
        if self._taught > 3 * (FIRST_COMMANDS + max(self._done, len(self._levels.states)) // STATES_FOR_A_COMMAND):
            raise Unsuited
        shape = self.shapes[state[-1]]
        self._trace = trace = Trace(state, shape.kept, {}, _plainly, self._reals)
        terms = [state[k] if k in by_value else term for k, term in enumerate(slot_terms(shape.size))]
        numbers = ([Tracer(trace, x, term) if type(term) is Affine else x] for x, term in zip(state, terms))
        (self._state,) = built(self._by_number[shape.number], numbers, 1)
        self._has_tracers = len(by_value) < shape.size
        may_stay = self._game.until is None or self._game.form == "rates"  # whose diagonal may be given
        self._tokens, numbering = _Tokens(trace, Update(shape, tuple(terms)), may_stay), Numbering()
        rows = self._rules.rows_of(node := self._rules.node(0, numbering))
        weights = tuple([weight for row in rows for weight in row.weights])
        if numbering.symbolic or not all(type(weight) is int for weight in weights):
            raise Unsuited
        tokens: list[Any] = [numbering.states[j] for row in rows for j in row.targets]
        row = Row(range(len(weights)), weights, rows[0].divisor if rows else 1)
        command = Command(shape, state, trace.guard, row, [self._tokens.updates[token] for token in tokens])
        command.vectors, self._nodes[command] = [update.vector(shape) for update in command.updates], node
        return command

    def explore(self, starts: Sequence[State], watch: Callable[[Levels], None]) -> Traced[Node] | None:
        """Return the whole game, or None if it must be explored one state at a time, as it must if `watch` raises."""
        try:
            firsts = [(*numbers, shape.number) for shape, numbers in map(self._shape_of, starts)]
            self._levels = levels = Levels(firsts, self)
            levels.explore(lambda _: watch(levels))
        except (Unsuited, ExactGamesError):
            return None
        rows, order = levels.rows().breadth_first(len(starts))
        levels.states.finish()
        nodes = [self._nodes[command] for command in levels.used]
        return Traced(_States(levels.states, self._by_number, order), rows, [nodes[0], *nodes])  # kinds count from 1
