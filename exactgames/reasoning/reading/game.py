"""From a game's function to its start, its endings and its moves, in symbols."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from exactgames.chain.game import Game
from exactgames.chain.moves import Step
from exactgames.chain.state_tests import leaves_of, with_leaves
from exactgames.explore.programs.rewriting.compiling import written_as
from exactgames.explore.programs.rewriting.syntax import own_nodes
from exactgames.expressions.simplifying import simplified
from exactgames.expressions.tokens import WORDS
from exactgames.expressions.trees import FALSE, TRUE, Node, apply, name
from exactgames.reasoning.family_spec import ZERO, FamilySpec, FamilyState, Span, SymbolicMove, ending_named
from exactgames.reasoning.reading.containers import Each, SymbolicDict, Trials, entries_of
from exactgames.reasoning.reading.library import Generator
from exactgames.reasoning.reading.paths import Need, Path, Paths, Unfollowed, Way, current, guard_of
from exactgames.reasoning.reading.running import asked, is_a_rule, is_true, lifted, rules_made_by, unwrapped
from exactgames.reasoning.reading.values import SymbolicNumber, amount, is_whole, kind_of, tree

if TYPE_CHECKING:
    from exactgames.reasoning.logic.deduction import Reasoner

T = TypeVar("T")


class Reading(NamedTuple):
    """The `spec` has no range yet. The needs hold for any parameters, at any state, and at any but an ending."""

    spec: FamilySpec | None  # None if nothing could be followed
    needs: tuple[list[Need], list[Need], list[Need]]
    ends_by_staying: bool = False  # the game has no `until`
    has_rates: bool = False  # each move of the spec has its rate in the place of its probability
    keyed: Node | None = None  # the state that the game's key makes of the general one


def _shape(state: object) -> object:
    return (type(state), *map(_shape, state)) if isinstance(state, tuple) else None


def as_family_state(state: object) -> FamilyState:
    """A state of the real game, as its family has it."""
    if isinstance(state, str):
        return state
    numbers = tuple(map(int, leaves_of(state)))  # type: ignore[arg-type]
    return numbers if numbers[1:] else numbers[0]


def _numbers(state: object) -> Node:
    leaves = leaves_of(state)
    if odd := [leaf for leaf in leaves if not is_whole(leaf)]:
        raise Unfollowed(f"a state holds a {kind_of(odd[0])}, where only ints are followed, and texts as endings")
    if not leaves:
        raise Unfollowed("a state is an empty tuple")
    return Node("tuple", tuple(map(tree, leaves)))


def _wanted_names(move: Callable[..., object], start: object) -> list[str]:
    """Return what the code calls the parts of the state, or name them by place if one name may mean two parts."""
    code = function.__code__ if is_a_rule(function := unwrapped(move)) else None
    whole = code.co_varnames[0] if code and code.co_argcount else "s"
    by_place = _names_by_place(whole, start)
    written = written_as(code, {})[:1] if code and isinstance(start, tuple) else []
    unpackings = [names for node in written for names in _unpackings(node, whole)]
    namings = [*(names for names in unpackings if len(names) == len(by_place)), by_place]
    places = {(item, place) for names in namings for place, item in enumerate(names) if item.strip("_")}
    has_one_place_each = len(places) == len(dict(places))
    return namings[0] if has_one_place_each else by_place


def _unpackings(function: ast.AST, argument: str) -> Iterator[list[str]]:
    """Yield the names on the left of each `... = argument`, until the argument's name is given a second meaning."""
    bindings = 0  # the first is the function's own parameter
    for node in own_nodes(function, scopes=()):
        match node:
            case ast.arg(bound) | ast.Name(bound, ast.Store()) | ast.MatchAs(_, bound) | ast.MatchStar(bound) if (
                bound == argument
            ):
                bindings += 1
                if bindings > 1:
                    return
            case ast.Assign([target, *_], ast.Name(source)) if source == argument:
                parts = [target, *own_nodes(target, scopes=())]
                yield [part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]


def variable_names(game: Game | None, state: object, taken: Sequence[str]) -> tuple[str, ...]:
    """Return the names of the numbers in a state, as a theorem about the game would have them."""
    return state_names(_names_by_place("s", state) if game is None else _wanted_names(game.move, state), taken)


def _names_by_place(whole: str, state: object) -> list[str]:
    fields, size = list(getattr(state, "_fields", ())), len(leaves_of(state))
    if not isinstance(state, tuple):
        return [whole]
    return fields if len(fields) == size else [f"{whole}{i}" for i in range(size)]


def state_names(wanted: Sequence[str], taken: Sequence[str]) -> tuple[str, ...]:
    names: list[str] = []
    for item in wanted:
        stem = item.strip("_") or "s"
        choices = (f"{stem}{place or ''}" for place in count())
        names.append(next(choice for choice in choices if choice not in (*taken, *names, *WORDS)))
    return tuple(names)


class Offer(NamedTuple):
    """A move, whose target is as the code gave it, before any key."""

    target: object
    probability: Node
    reward: Node
    guard: Node
    spans: tuple[Span, ...]


def lifted_rules(game: Game) -> Game:
    """Return the game with functions that run on formulas."""
    start, move, until, key, reward = lifted((game.start, game.move, game.until, game.key, game.reward))
    return replace(game, start=start, move=move, until=until, key=key, reward=reward)


def _pairs(given: Any) -> list[Each]:
    entries = [*entries_of(given.items() if isinstance(given, SymbolicDict) else given)]
    eaches = [entry if isinstance(entry, Each) else Each((), TRUE, entry) for entry in entries]
    if any(isinstance(each.item, Trials) or len(each.item) != 2 for each in eaches):  # type: ignore[arg-type]
        raise Unfollowed("step gives something other than pairs of a state and its probability")
    return eaches


def offers_from(game: Game, state: object) -> Iterator[Offer]:
    """Yield the moves on one path, but for its own conditions, chances and indices. The game has been lifted."""
    if game.form == "turn":
        eaches = [Each((), TRUE, (asked(game.move, state, Generator()), 1))]
    else:
        eaches = asked(game.move, state, read=_pairs)
    largest = current().largest_float_reward
    for each in eaches:
        pair = list(each.item)  # type: ignore[call-overload]
        target, reward = pair[0], ZERO
        while isinstance(target, Step):
            target, reward = target.next_state, apply("+", reward, amount(target.reward, largest))
        yield Offer(target, amount(pair[1]), reward, each.guard, each.spans)


class _GameReader:
    def __init__(self, game: Callable[..., object] | Game, arguments: Mapping[str, object], paths: Paths) -> None:
        self.game, self.arguments, self.paths = game, arguments, paths

    def rules(self) -> Game:
        rules = lifted_rules(self.game) if isinstance(self.game, Game) else rules_made_by(self.game, self.arguments)
        if rules.key is not None and rules.until is None:  # whether a state stays put is then decided before the key
            raise Unfollowed("it has a key, and no until")
        _numbers(rules.start)
        return rules

    def is_ending(self, rules: Game, state: object) -> bool:
        return is_true(rules.until, state)

    def keyed(self, rules: Game, state: object) -> Node:
        """Return the state that the game's key makes of this one, or the state itself if there is no key."""
        own = self._target(rules, state)  # checks its shape, since the key is proved only for the shape of the start
        if rules.key is None:
            return own
        if isinstance(image := asked(rules.key, state), str) != isinstance(state, str):
            raise Unfollowed("its key merges a text with a state that is none")
        return self._target(rules, image)

    def moves(self, rules: Game, state: object) -> list[SymbolicMove]:
        return [
            SymbolicMove(self.keyed(rules, target), probability, guard, reward, spans)
            for target, probability, reward, guard, spans in offers_from(rules, state)
        ]

    def _target(self, rules: Game, target: object) -> Node:
        if isinstance(target, str):
            if rules.until is None or not self.is_ending(rules, target):
                raise Unfollowed(f"the state {target!r} is a text and no ending by `until`")
            return ending_named(target)
        if _shape(target) != _shape(rules.start):
            raise Unfollowed("a state has another shape than the start")
        return _numbers(target)

    def under(self, outer: Sequence[Way[Game]], run: Callable[[Game], T]) -> tuple[list[Way[T]], list[Need]]:
        """Every way for each of the game's own, whose conditions come first in each."""
        self.paths.needs, found = {}, []
        for own, rules in outer:
            for path, result in self.paths.every_way(lambda rules=rules: run(rules), own.conditions):  # type: ignore[misc]
                path.conditions[:0] = own.conditions
                found.append(Way(path, result))
        return found, list(self.paths.needs)


def on_path(path: Path, move: SymbolicMove) -> SymbolicMove:
    return SymbolicMove(
        move.target,
        simplified(apply("*", *path.chances, move.probability)),
        simplified(apply("and", guard_of(path), move.guard)),
        simplified(move.reward),
        (*path.spans, *move.spans),
    )


def _by_path(ways: Sequence[Way[Node]]) -> Node:
    """Return the state whose parts are those that the path taken gives."""
    state = ways[-1].result
    for path, own in reversed(ways[:-1]):
        pairs = zip(own.args, state.args)
        state = Node("tuple", tuple(a if a == b else apply("if", guard_of(path), a, b) for a, b in pairs))
    return state


def stays_put(moves: Sequence[SymbolicMove], here: Node) -> Node:
    """The default test for an ending."""
    staying = []
    for move in moves:
        is_here = apply("and", *(apply("==", *pair) for pair in zip(move.target.args, here.args)))
        stays = apply("or", apply("not", move.guard), apply("==", move.probability, 0), is_here)
        staying.append(
            apply("==", move._replace(guard=TRUE).summed(apply("if", stays, 0, 1)), 0) if move.spans else stays
        )
    return simplified(apply("and", *staying))


def read_game(
    game: Callable[..., object] | Game,
    parameters: Sequence[str],
    real: frozenset[str],
    assume: Node,
    reasoner: "Reasoner",
) -> Reading:
    """Any other parameter of the game keeps its default."""
    paths = Paths(reasoner, assume, parameters)
    reader = _GameReader(game, {item: SymbolicNumber(name(item), item not in real) for item in parameters}, paths)
    outer = paths.every_way(reader.rules)
    if len({(_shape(r.start), r.until is None, r.key is None, r.form == "rates") for _, r in outer}) > 1:
        paths.require(FALSE, "the game has states of different shapes for different parameters", (assume,))
        outer = []
    at_first = list(paths.needs)
    if not outer:
        return Reading(None, (at_first, [], []))
    like = outer[0].result
    variables = state_names(_wanted_names(like.move, like.start), [*parameters, *paths.indices])
    paths.taken.update(variables)
    here = Node("tuple", tuple(map(name, variables)))
    state = with_leaves(like.start, (SymbolicNumber(part, is_whole=True) for part in here.args))
    start, keyed = _by_path([Way(path, _numbers(rules.start)) for path, rules in outer]), None
    until, of_any_state = FALSE, list[Need]()
    if like.until is not None:
        tests, of_any_state = reader.under(outer, lambda rules: reader.is_ending(rules, state))
        until = simplified(apply("or", *(guard_of(path) for path, is_ending in tests if is_ending)))
    if like.key is not None:
        images, of_the_key = reader.under(outer, lambda rules: reader.keyed(rules, state))
        keyed, of_any_state = _by_path(images) if images else here, of_any_state + of_the_key
    ways, in_play = reader.under(outer, lambda rules: reader.moves(rules, state))
    moves = [on_path(path, move) for path, listed_moves in ways for move in listed_moves]
    if like.until is None:
        until, of_any_state, in_play = stays_put(moves, here), in_play, []
    spec = FamilySpec(variables, tuple(parameters), real, assume, TRUE, until, tuple(moves), start)
    spec = spec._replace(start=simplified(spec.after(start, keyed))) if keyed else spec
    return Reading(spec, (at_first, of_any_state, in_play), like.until is None, like.form == "rates", keyed)
