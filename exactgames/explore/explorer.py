"""Exploring a game from its start, breadth first, with the guards that every game needs.

States are numbered as they are met, and the rules turn each into a *node*: its moves in a chain, or its actions in a
game with choices. The states that have a number and no node yet are the frontier.
"""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from time import monotonic
from typing import Generic, Protocol, TypeVar

from exactgames.chain.moves import State, UserFunction
from exactgames.errors import ExactGamesError
from exactgames.explore.guards.generators import GeneratorWatch
from exactgames.explore.guards.growth import GrowthWatch
from exactgames.explore.guards.mutation import MutationWatch, may_change
from exactgames.explore.guards.runaway import probe
from exactgames.explore.guards.symmetry import Symmetry
from exactgames.explore.guards.twins import Twins
from exactgames.explore.numbering import Numbering
from exactgames.explore.reach import Reach
from exactgames.numbers.reading import read_whole
from exactgames.numbers.types import Scalar
from exactgames.runtime.garbage import rarely_collected
from exactgames.runtime.progress import progress

Node = TypeVar("Node")

STATES_BETWEEN_CHECKS = 256
MOVES_BETWEEN_CHECKS = 2000
MOST_UNCHECKED = 5000  # states, for other generators, whose states are slow to read


class NodeRules(Protocol[Node]):
    """What the explorer needs of the rules."""

    until: UserFunction | None
    is_replayed: bool  # then all its randomness must come from rng

    def node(self, state: State, numbering: Numbering) -> Node:
        """Return what can happen at a state. The next states are looked up in `numbering`."""

    def behaviour(self, node: Node) -> Hashable:
        """Return a value that is equal for two nodes if, and only if, play goes on alike from them."""

    def weights(self, node: Node) -> Sequence[Scalar]:
        """Return some of the node's weights, to judge their size by."""


class Explorer(Generic[Node]):
    """A breadth-first walk over the states of a game, which can be continued.

    `reach` is what the user's functions can reach. `key` maps each state to the one that stands for it.
    """

    def __init__(
        self,
        start: object,
        game: NodeRules[Node],
        reach: Reach,
        key: UserFunction | None = None,
        max_states: int | None = None,
        generators: GeneratorWatch | None = None,
    ) -> None:
        self.game = game
        self.generators = generators or GeneratorWatch(reach, game.is_replayed)
        self._symmetry = None if key is None else Symmetry(key, game.until)
        most = None if max_states is None else read_whole("max_states", max_states, 1)
        self.numbering = Numbering(self._symmetry, most)
        self.states = self.numbering.states
        self.start = self.numbering.start(start)
        self.nodes: list[Node] = []
        self.twins = Twins(self.numbering)
        self._mutation = MutationWatch()
        self.growth = GrowthWatch(lambda: reach, self.states[0])
        self._has_users_states = bool(reach.objects)  # those of a program are vectors of ours
        self.reach = reach
        # It is asked now and then, with a way to report progress, whether it has found the whole game in another way.
        self.shortcut: Callable[[Explorer[Node], Callable[[int], None]], bool] | None = None
        self._watched = 0  # the states before this one were watched for changes in place
        self._checked = 0  # and those before this one for other generators

    def advance(self, count: int | None = None) -> None:
        """Explore `count` more states, or all of them, and check whatever was merged."""
        goal = None if count is None else len(self.nodes) + count
        try:
            with rarely_collected(), progress("exploring", "states") as report, self.generators.hooked():
                self._expand(goal, report)
        except MemoryError:
            self.nodes.clear()
            self.numbering.clear()
            self.growth.refuse_for_memory(self.states)
        self._check_merged(is_whole=count is None)

    def _expand(self, goal: int | None, report: Callable[[int], None]) -> None:
        nodes, numbering, mutation, node_of = self.nodes, self.numbering, self._mutation, self.game.node
        met, growth, check_at = numbering.met, self.growth, 0
        is_watching = self._has_users_states and not mutation.is_resting
        try:
            for i, state in enumerate(islice(self.states, len(nodes), goal), len(nodes)):
                if is_watching:
                    node = self._watched_node(state, numbering)
                    is_watching, self._watched = not mutation.is_resting, i + 1
                else:
                    node = node_of(state, numbering)
                nodes.append(node)
                if i >= check_at or len(met) > MOVES_BETWEEN_CHECKS:
                    self.twins.sift(met)
                    check_at = i + STATES_BETWEEN_CHECKS
                    if i >= 2 * self._checked or i > self._checked + MOST_UNCHECKED:
                        self._check_generators(i + 1)
                    if self.shortcut and self.shortcut(self, report):
                        return
                if monotonic() > growth.due:
                    report(i)
                    growth.look(self.states, i, self.game.weights(node))
                    if goal is None and self._has_users_states:
                        growth.look_ahead(partial(probe, self.states[-1], node_of, self._scratch()))
        except ExactGamesError:
            self.check_generators()  # the likelier cause
            raise
        self.twins.sift(met)
        self._check_generators(len(nodes))

    def _watched_node(self, state: State, numbering: Numbering) -> Node:
        self._mutation.enter(state)
        node = self.game.node(state, numbering)
        self._mutation.leave()
        return node

    def _scratch(self) -> Numbering:
        """Return a numbering to throw away, so that a second look at some states adds none to the game."""
        return Numbering(self._symmetry)

    def revisit(self) -> None:
        """Put every explored state to the rules again, for the checks that they make."""
        scratch = self._scratch()
        for state in self.states[: len(self.nodes)]:
            self.game.node(state, scratch)
            scratch.met.clear()

    def _check_merged(self, is_whole: bool) -> None:
        scratch = self._scratch()

        def behaviour(state: State) -> Hashable:
            return self.game.behaviour(self.game.node(state, scratch))

        if not self.twins.all_plain:  # objects may have come up while the watch was resting
            unwatched = self.states[self._watched : len(self.nodes)]
            for state in unwatched if may_change(unwatched) else ():
                if may_change([state]):
                    self._watched_node(state, scratch)
            self._watched = len(self.nodes)
        self.twins.check(behaviour, scratch.met)

        def checked(state: State) -> Hashable:
            scratch.met.clear()
            return behaviour(state)

        if self._symmetry:
            self._symmetry.check(checked, len(self.states) if is_whole else None)

    def check_generators(self) -> None:
        """Refuse rules that have drawn from elsewhere, up to the state at which exploring has been cut short."""
        self._check_generators(len(self.nodes) + 1)

    def _check_generators(self, done: int) -> None:
        """If some generator has moved, find the state at which the rules move it. Another thread may be to blame."""
        states, self._checked = self.states[self._checked : done], done
        for state in states if self.generators.used() else ():
            if source := self.generators.used_by(partial(self._try, state)):
                self.generators.report(source, state)

    def _try(self, state: State) -> None:
        with suppress(ExactGamesError):
            self.game.node(state, self._scratch())
