"""A simulation's commands as the rules of a game, so that it is solved just as its turn would be.

The states are those at the heads of its loops. One number of each is taken for the counter, and the others are stated
relative to that. Its result becomes a total of rewards, and its endings have names.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactgames.chain.game import Game
from exactgames.chain.moves import State, Step
from exactgames.errors import LimitError
from exactgames.explore.programs.shapes import ProgramShape, Shapes
from exactgames.explore.tracing.commands import Command, Vector
from exactgames.explore.tracing.terms import Term, slot_terms, value_of
from exactgames.expressions.trees import apply
from exactgames.numbers.convert import divide
from exactgames.reasoning.reading.commands import CommandReader, chances_of, node_of
from exactgames.reasoning.reading.paths import Paths, Unfollowed
from exactgames.reasoning.reading.running import InSymbols
from exactgames.reasoning.reading.values import term, tree

FEW_VALUES = 6  # of a slot that is no counter


class _Axes(NamedTuple):
    """How the states of one shape are written: a term for each of their numbers, and one for each slot in return."""

    numbers: Sequence[Term]
    slots: Sequence[Term]


def _axes(shape: ProgramShape, states: Sequence[Vector]) -> _Axes:
    """Return axes in which only the first number varies much among these states, if there are such."""

    def spread(value: Term) -> int:
        return len({value_of(value, state) for state in states})

    own, written = slot_terms(shape.size), slot_terms(len(shape.kept) + 1)
    kept, slots = sorted(shape.kept, key=lambda slot: -spread(own[slot])), list[Term]([0] * shape.size)
    numbers: list[Term] = [0]
    if kept and spread(own[kept[0]]) > FEW_VALUES:
        numbers[0], slots[kept[0]] = own[kept[0]], written[0]
        del kept[0]
    for slot in kept:
        ratio = min((0, 1, -1, 2, -2), key=lambda ratio: spread(own[slot] - numbers[0] * ratio))
        slots[slot] = written[len(numbers)] + written[0] * ratio
        numbers.append(own[slot] - numbers[0] * ratio)
    return _Axes(numbers, slots)


class _IsEnding(InSymbols):
    def __call__(self, state: object) -> bool:
        return isinstance(state, str)

    def in_symbols(self, paths: Paths, state: object) -> bool:
        return self(state)


def ending_of(shape: ProgramShape) -> str:
    return f"ending {shape.number}"


class SimulatedGame:
    """The shapes of a program, with some `states` that play comes to. `reader` can run it until `close` is called."""

    def __init__(self, shapes: Shapes, states: Sequence[Vector], teach: Callable[[Vector], Command]) -> None:
        self.reader = CommandReader(teach)
        by_shape: dict[ProgramShape, list[Vector]] = {}
        for state in states[1:]:
            if not shapes[state[-1]].is_ending:
                by_shape.setdefault(shapes[state[-1]], []).append(state)
        self._axes = {shape: _axes(shape, own) for shape, own in by_shape.items()}
        self._order = list(self._axes)
        self._width = max((len(axes.numbers) for axes in self._axes.values()), default=1)
        self.first = teach((shapes.start.number,))

    def close(self) -> None:
        self.reader.teach = None

    def game(
        self, paid: Mapping[tuple[Command, int], Term] | None = None, wanted: Collection[str] | None = None
    ) -> Game:
        """Return the game in which the moves earn what is `paid`, given that it comes to an ending that is `wanted`.

        It starts where the first move of the program leads, so that one must be sure, and what it earns is left out.
        """
        [(shape, terms, _)] = self.first.updates
        tests = () if wanted is None else (frozenset(wanted).__contains__,)
        return Game(
            self.state(shape, terms, lambda term: value_of(term, ())),
            _Moves(self, paid or {}),
            "chances",
            _IsEnding(),
            wanted=tests,
        )

    def state(self, shape: ProgramShape, terms: Sequence[Term], value: Callable[[Term], object]) -> State:
        """Return the state whose slots hold some terms, where `value` works a term out."""
        if shape.is_ending:
            return ending_of(shape)
        if shape not in self._axes:
            raise _unread(shape)
        numbers = [value(value_of(own, terms)) for own in self._axes[shape].numbers]
        stage = [self._order.index(shape)] if self._order[1:] else []
        return *numbers, *[0] * (self._width - len(numbers)), *stage

    def slots(self, paths: Paths | None, state: Sequence[object]) -> tuple[ProgramShape, Sequence[Term]]:
        """Return the shape of a state, and a term in its numbers for each slot."""
        place = 0
        while place + 1 < len(self._order):
            if paths.decide(apply("==", tree(state[-1]), place)) if paths else state[-1] == place:
                break
            place += 1
        return self._order[place], self._axes[self._order[place]].slots


def _unread(shape: ProgramShape) -> LimitError:
    return LimitError(f"The game comes to a state at {shape.line} that is unlike all those that were explored.")


class _Moves(InSymbols):
    def __init__(self, game: SimulatedGame, paid: Mapping[tuple[Command, int], Term]) -> None:
        self._game, self._paid = game, paid

    def __call__(self, state: Vector) -> list[tuple[Step[State], Fraction]]:
        game = self._game
        shape, slots = game.slots(None, state)
        vector = *(value_of(own, state) for own in slots), shape.number
        if (command := game.reader.teach(vector) if game.reader.teach else shape.tree.find(vector)) is None:
            raise _unread(shape)
        game.reader.used[command], row, moves = None, command.row_at(vector), []
        for place, (target, terms, _) in enumerate(command.updates):
            onward = game.state(target, terms, lambda own: value_of(own, vector))
            reward = value_of(self._paid.get((command, place), 0), vector)
            moves.append((Step(onward, reward), divide(row.weights[place], row.divisor)))
        return moves  # type: ignore[return-value]

    def in_symbols(self, paths: Paths, state: Sequence[object]) -> list[tuple[Step[object], object]]:
        game, numbers = self._game, list(map(tree, state))
        shape, slots = game.slots(paths, state)
        values = [node_of(own, numbers) for own in slots]
        command, moves = game.reader.command(paths, shape, values), list[tuple[Step[object], object]]()
        for place, chance in enumerate(chances_of(command, values)):
            target, terms, _ = command.updates[place]
            try:
                onward = game.state(target, terms, lambda own: term(node_of(own, values), whole=True))
            except LimitError:
                raise Unfollowed("it has states unlike all those that were explored") from None
            reward = term(node_of(self._paid.get((command, place), 0), values), whole=False)
            moves.append((Step(onward, reward), term(chance, whole=False)))  # type: ignore[arg-type]
        return moves
