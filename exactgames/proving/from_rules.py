"""A game's function as a family: it is read in symbols, given a range, and compared with the game in small cases."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

from exactgames.chain.chain import Chain, chain_of
from exactgames.errors import ArgumentError, ExactGamesError, LimitError, nearest
from exactgames.expressions.inputs import read_formula, read_names
from exactgames.expressions.trees import FALSE, Node, apply, free_names, name, number
from exactgames.numbers.convert import to_public
from exactgames.numbers.display import assignments
from exactgames.numbers.types import Number
from exactgames.proving.counterexamples import SMALL_CHAIN
from exactgames.proving.discovery import parameter_points
from exactgames.proving.proof_search import Task
from exactgames.proving.ranges import proposed_range
from exactgames.reasoning.family_spec import FamilySpec, FamilyState, Point, guarded
from exactgames.reasoning.logic.deduction import Reasoner
from exactgames.reasoning.logic.domains import OutOfReach
from exactgames.reasoning.reading.game import as_family_state, read_game, stays_put
from exactgames.reasoning.reading.paths import Need
from exactgames.reasoning.reading.tidying import as_jumps, tidied
from exactgames.results.result import Result, as_result
from exactgames.runtime.limits import limit, limits
from exactgames.runtime.silence import silenced
from exactgames.runtime.usercode import blame
from exactgames.simulation import tried

SMALL_CASES = 24
STATES_COMPARED = 3000  # in all the small cases
RESTATE = "restate that line, or write an eg.Family."
PROVABLE = (
    "A proof is about a finite chain with no choices, whose states are whole numbers or tuples of a fixed length. If "
    "this game can be put so, make it by Chain.from_rules, from_play or from_rates, or write an eg.Family."
)


class ReadGame:
    """A game whose code has been read in symbols. `spec` holds its moves, or is None if they could not be read.

    `parameters` are those that vary. Defaults are kept unless `assume` or `real` names them.
    """

    def __init__(self, game: Callable[..., object], assume: object, real: Sequence[str]) -> None:
        self._choose_parameters(game, assume, real)
        self._reading = read_game(game, self.parameters, frozenset(real), self.assumed, self.reasoner)
        self.spec = self._reading.spec

    def _choose_parameters(self, game: Callable[..., object], assume: object, real: Sequence[str]) -> None:
        given = inspect.signature(game).parameters
        names = [x for x, p in given.items() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) and x != "rng"]
        if unknown := [item for item in real if item not in names]:
            raise ArgumentError(f"real: the game has no parameter {unknown[0]}. {nearest(unknown[0], names)}")
        self.assumed = read_formula("assume", () if assume is None else assume, names, "condition")
        named = free_names(self.assumed).union(real)
        varying = [item for item in names if item in named or given[item].default is inspect.Parameter.empty]
        self.game, self.real, self.parameters = game, real, read_names("The game's parameters", varying)
        self.reasoner = Reasoner(self.parameters, real)

    def _arguments(self, point: Point) -> dict[str, Number]:
        return {x: to_public(point[x]) if x in self.real else int(point[x]) for x in self.parameters}

    def real_chain(self, point: Point) -> Chain[FamilyState]:
        """Return the chain that the game itself makes for these parameters, with its states as the family has them."""
        try:
            with limits(states=min(limit("states"), SMALL_CHAIN), key_checks=1), silenced(""):  # it is proved
                chain = as_result(self.game(**self._arguments(point)))._finite_chain()
        except ExactGamesError:
            raise
        except Exception as error:
            raise blame(error, "The game") from error
        states = tuple(map(as_family_state, chain.states))
        if len(set(states)) < len(states):
            raise ValueError("two of its states have the same numbers")
        return chain_of(replace(chain._data, states=states))

    @cached_property
    def _small(self) -> list[tuple[Point, Chain[FamilyState] | ExactGamesError]]:
        assert self.spec is not None
        found: list[tuple[Point, Chain[FamilyState] | ExactGamesError]] = []
        states = 0
        for point in islice(parameter_points(self.spec, self.reasoner, per_size=3), SMALL_CASES):
            try:
                found.append((point, chain := self.real_chain(point)))
                states += len(chain.states)
            except LimitError:
                states += SMALL_CHAIN
            except (ExactGamesError, TypeError, ValueError) as error:  # the last two for a state that is no int
                found.append((point, ExactGamesError(str(error))))
            if states > STATES_COMPARED:
                break
        return found

    def family(self, within: object) -> FamilySpec | None:
        """Return the family with the range `within`, or else a proposed range. It is None if the game was not read."""
        if (spec := self.spec) is None:
            return None
        self.reasoner = Reasoner([*spec.names, *spec.indices], spec.real)
        if within is None:
            cases = [(point, chain.states) for point, chain in self._small if isinstance(chain, Chain)]
            spec = spec._replace(within=proposed_range(spec, cases, self.reasoner))
        else:
            spec = spec._replace(within=read_formula("within", within, spec.names, "condition"))
        if self._reading.ends_by_staying:  # tidy moves give a plainer test
            spec = tidied(spec._replace(until=FALSE), self.reasoner)
            spec = spec._replace(until=stays_put(spec.moves, spec.here))
        spec = tidied(spec, self.reasoner)
        return as_jumps(spec, self.reasoner) if self._reading.has_rates else spec

    def tasks(self, spec: FamilySpec | None) -> Iterator[Task]:
        """Yield the obligations which show that the family is the game."""
        words = "These moves were read from the game's code, whose other branches cannot be reached."
        yield Task("followed", (words,), partial(self._is_followed, spec), cure=partial(self._cure, spec))
        assert spec is not None
        if self._reading.keyed:
            words = "The key is a symmetry: a state ends and moves just as does the one that stands for it."
            yield Task("symmetry", (words,), partial(self._is_a_symmetry, spec))
        yield Task("small-cases", (), partial(self._agrees, spec))

    def _cure(self, spec: FamilySpec | None) -> str:
        """Return advice on code that was not followed. An assumption may help if the largest small case is followed."""
        if spec is None:
            return PROVABLE
        played = [point for point, chain in self._small if isinstance(chain, Chain) and chain.states[1:]]
        with suppress(OutOfReach):
            for point in played[-1:]:
                self._is_followed(spec, [apply("==", name(item), number(point[item])) for item in self.parameters])
                return f"A stronger assumption may rule that out. If not, {RESTATE}"
        return f"For a proof, {RESTATE}"

    @cached_property
    def in_a_small_case(self) -> object:
        """What the game gives for small parameters. That is `DRAWS` for a simulation, and None if it fails."""
        sizes = [apply(">=", name(item), 2) for item in self.parameters if item not in self.real]
        example = self.reasoner.example([self.assumed, *sizes]) or self.reasoner.example([self.assumed])
        with limits(states=min(limit("states"), SMALL_CHAIN)), silenced(""):
            return tried(self.game, self._arguments(example) if example else {})

    def refusal(self) -> str:
        """Return the sentence that says why no game of this kind can be proved, if a small case shows it to be such."""
        return result._why_unprovable if isinstance(result := self.in_a_small_case, Result) else ""

    def _is_followed(self, spec: FamilySpec | None, case: Sequence[Node] = ()) -> bool:
        """Return whether the code was read. Raise `OutOfReach` if a fact that the reading relied on is not proved."""
        known: list[list[Node]] = [[], [spec.assume, spec.within], spec.playing] if spec else [[]]
        for facts, needs in zip(known, self._reading.needs):
            self._require([*facts, *case], needs)
        return spec is not None

    def _is_a_symmetry(self, ranged: FamilySpec) -> bool:
        """Return whether each state that the key brings into the range is shown to play as its image does.

        Then the keys of the real game's states form a Markov chain, which is the family (Kemeny and Snell, 1960).
        """
        spec, keyed, reasoner = self.spec, self._reading.keyed, self.reasoner
        assert spec is not None and keyed is not None
        merged = [spec.assume, spec.after(keyed, ranged.within)]
        playing = [*merged, apply("not", spec.until)]
        for facts, needs in zip([merged, playing], self._reading.needs[1:]):
            self._require(facts, needs)
        marks = [name(reasoner.fresh("to", is_real=item is None)) for item in (None, *spec.state)]

        def flow(ending: str | None) -> Node:
            """Return the weight of the moves that have the reward and target in `marks`, or else end with this name."""
            moves = [move for move in spec.moves if move.target.value == ending]
            fits = [apply("and", *map(partial(apply, "=="), marks, (m.reward, *m.target.args))) for m in moves]
            return apply("+", 0, *(m.summed(guarded(fit, m.probability)) for m, fit in zip(moves, fits)))

        def is_alike(facts: list[Node], value: Node) -> bool:
            goal = apply("==", value, spec.after(keyed, value))
            with limits(work=limit("work") * max(1, len(spec.moves))):  # z3 takes all the moves in this one question
                is_shown = reasoner.is_impossible(*facts, apply("not", goal))
            return is_shown or (any(move.spans for move in spec.moves) and reasoner.entails(facts, goal))

        ends_alike = is_alike(merged, apply("if", spec.until, 1, 0))
        return ends_alike and all(is_alike(playing, flow(ending)) for ending in (None, *spec.named_endings))

    def _require(self, facts: list[Node], needs: Iterable[Need]) -> None:
        for need in needs:
            known = [*facts, *need.facts]
            if not self.reasoner.truth(known, need.goal):
                example = self.reasoner.example([*known, apply("not", need.goal)]) or {}
                used = example.keys() & free_names(apply("and", *known))
                shown = {item: example[item] for item in self.reasoner.own_names if item in used}
                raise OutOfReach(need.problem + (f", for instance at {assignments(shown)}" if shown else ""))

    def _agrees(self, spec: FamilySpec) -> tuple[str]:
        """Compare the family with the game in small cases, and return a sentence that says so or raise `OutOfReach`."""
        assert spec.start is not None
        for point, chain in self._small:
            where = f"at {assignments(point)}, " if point else ""
            if not isinstance(chain, Chain):
                raise OutOfReach(f"{where}the game itself fails: {chain}")
            try:
                ours = spec.chain(spec.moved(spec.start, point), SMALL_CHAIN)
            except ExactGamesError as error:
                raise OutOfReach(f"{where}the moves that were read give no chain on this range: {error}") from None
            if ours.start != chain.start or _moves(ours) != _moves(chain):
                raise OutOfReach(f"{where}the moves that were read are not the game's. Please report this")
        return (f"As a guard, they were compared with the game itself in {len(self._small)} small cases.",)


def _moves(chain: Chain[FamilyState]) -> dict[FamilyState, object]:
    """Return the moves from each state and, in continuous time, its total rate."""
    rates = chain._data.rates or [1] * len(chain.states)
    return {state: (moves := set(chain.moves(state)), moves and rate) for state, rate in zip(chain.states, rates)}
