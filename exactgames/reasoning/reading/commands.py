"""Following a simulation's commands from a state whose numbers are formulas.

Each test of a shape's tree is put to `Paths`, which takes every answer that is possible. Where the tree leads nowhere,
the judge gives a state that would come there, and the program is run from it. So the guards leave no state out.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactgames.errors import ExactGamesError
from exactgames.explore.programs.shapes import ProgramShape
from exactgames.explore.tracing.commands import Command, Vector
from exactgames.explore.tracing.guards import OTHERWISE, Threshold
from exactgames.explore.tracing.terms import Affine, Term, bare_slot, slots_in, value_of
from exactgames.expressions.evaluation import evaluate
from exactgames.expressions.inputs import read_formula
from exactgames.expressions.simplifying import simplified
from exactgames.expressions.trees import Node, apply, free_names, number, over
from exactgames.numbers.convert import divide, is_rational, to_sympy
from exactgames.reasoning.reading.paths import Paths, Unfollowed

MOST_VALUES = 60  # of one formula, for each of which the program is run

Values = Sequence[Node]  # by slot


def node_of(term: Term, values: Values) -> Node:
    """Return a term as a formula, where each slot holds another."""
    if type(term) is not Affine:
        return number(mpq(term))
    if (slot := bare_slot(term)) is not None:
        return values[slot]
    parts = [number(mpq(term.constant))]
    for atom, factor in term.terms:
        if type(atom) is int:
            part = values[atom]
        else:
            sides = node_of(atom.left, values), node_of(atom.right, values)
            part = (
                apply("floor", over(*sides)) if atom.sign == "//" else apply({"%": "mod", "*": "*"}[atom.sign], *sides)
            )
        parts.append(apply("*", number(mpq(factor)), part))
    whole = apply("+", *parts)
    return simplified(whole) if free_names(whole) else number(evaluate(whole, {}))


def chances_of(command: Command, values: Values) -> list[Node]:
    """Return the chance of each of the command's moves."""
    row, chances = command.row, []
    for weight, shares in zip(row.weights, command.shares or [()] * len(row.weights)):
        own = divide(weight, row.divisor)
        if is_rational(own):
            chance = number(mpq(own))
        else:
            chance = read_formula("A chance", formula := to_sympy(own), list(map(str, formula.free_symbols)))
        factors = [over(node_of(top, values), node_of(bottom, values)) for top, bottom in shares]
        chances.append(simplified(apply("*", chance, *factors)) if factors else chance)
    return chances


def name_of(shape: ProgramShape, slots: Collection[int]) -> str:
    """Return what the program calls the first of some slots."""
    names = (shape.holes[slot].site.name.partition("[")[0] for slot in sorted(slots) if shape.holes)
    return next((f"`{name}`" for name in names if name.isidentifier() and name.isascii()), "a count")


class CommandReader:
    """`teach` finds the command of a state. It is None once the program can no longer be run."""

    def __init__(self, teach: Callable[[Vector], Command] | None) -> None:
        self.teach = teach
        self.taught = 0  # Paths that were followed before the latest of these have not seen the whole tree.
        self.used: dict[Command, None] = {}
        self._tries: Counter[Hashable] = Counter()

    def command(self, paths: Paths, shape: ProgramShape, values: Values) -> Command:
        """Return the command for the state on this path."""
        while True:
            tree, test = shape.tree, None
            if unknown := [slot for slot in tree.by_value if values[slot].op != "number"]:
                raise Unfollowed(f"it needs the very value of {name_of(shape, unknown)} at {shape.line}")
            node: Any = tree.roots.get(tree.key([value.value for value in values]))
            while node is not None and type(node) is not Command:
                test, node = node, node.branches.get(self._answer(paths, node, values))
            if node is not None and node.vectors is not None:
                self.used[node] = None
                return node
            self._tries[test] += test is not None and free_names(node_of(Affine(test.form, 0), values)) != set()
            if test and self._tries[test] > MOST_VALUES:
                slots = slots_in(Affine(test.form, 0))
                raise Unfollowed(f"it needs the very value of {name_of(shape, slots)} after {shape.line}")
            self._run(paths, shape, values)

    @staticmethod
    def _answer(paths: Paths, test: Any, values: Values) -> Hashable:
        value = node_of(Affine(test.form, 0), values)
        if type(test) is Threshold:
            return paths.decide(apply("<", value, test.bound))
        cases = [case for case in test.branches if case is not OTHERWISE]
        if value.op == "number":
            return value.value if value.value in cases else OTHERWISE
        return next((case for case in cases if paths.decide(apply("==", value, case))), OTHERWISE)

    def _run(self, paths: Paths, shape: ProgramShape, values: Values) -> None:
        names = {item for slot in shape.kept for item in free_names(values[slot])}
        example = paths.reasoner.example(paths.path.facts) if names else {}
        if self.teach is None or example is None:
            raise Unfollowed(f"no game was found that comes this way to {shape.line}")
        point = dict.fromkeys(names, mpq(0)) | example
        state = [int(evaluate(values[slot], point)) if slot in shape.kept else 0 for slot in range(shape.size)]
        try:
            self.teach((*state, shape.number))
        except ExactGamesError as error:
            raise Unfollowed(f"it may fail after {shape.line}. {str(error).rstrip('.')}") from None
        self.taught += 1


class Rewards(NamedTuple):
    """A result as a sum over the moves. What is still to come from a shape is `carried`, a term in its totals."""

    paid: Mapping[tuple[Command, int], Term]  # by each move, as a term in the slots that are kept
    carried: Mapping[ProgramShape, Term]


def rewards_of(commands: Collection[Command], results: Mapping[ProgramShape, Term]) -> Rewards:
    """Return rewards that add up to the results, in the games that come to those endings."""
    arrivals: defaultdict[ProgramShape, list[tuple[Command, int]]] = defaultdict(list)
    for command in commands:
        for place, update in enumerate(command.updates):
            arrivals[update.shape].append((command, place))
    paid, carried, waiting = dict[tuple[Command, int], Term](), dict(results), list(results)
    for target in waiting:
        for command, place in arrivals[target]:
            source: Any = command.shape
            value = value_of(carried[target], command.updates[place].terms)
            totals = [(atom, x) for atom, x in getattr(value, "terms", ()) if not _slots(atom) <= source.kept]
            later: Term = Affine(tuple(totals), 0) if totals else 0
            if source not in carried:
                waiting.append(source)
            if carried.setdefault(source, later) != later or any(type(atom) is not int for atom, _ in totals):
                raise NotASum(source, slots_in(later - carried[source]) or slots_in(later) - source.kept)
            paid[command, place] = value - later
    return Rewards(paid, carried)


def _slots(atom: object) -> set[int]:
    return slots_in(Affine(((atom, 1),), 0))


class NotASum(Unfollowed):
    """What some totals add to the result depends on what happens later, or is not linear in them."""

    def __init__(self, shape: ProgramShape, slots: Collection[int]) -> None:
        super().__init__(f"its result is no plain sum of what each pass adds to {name_of(shape, slots)}")
        self.shape, self.slots = shape, slots
