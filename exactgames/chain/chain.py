"""`Chain`: a finite Markov chain, with the questions that need every one of its states.

It holds no mathematics. A method imports its module itself if that would slow down the start of a small program.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Literal, Self, TypeVar, cast, overload

from exactgames.analysis import conditioning, hitting
from exactgames.analysis.classes import CommunicatingClass, classes, stationary
from exactgames.analysis.distribution.law import Law
from exactgames.analysis.distribution.length import LengthLaw, expected_lengths, first_returns, length_law
from exactgames.analysis.distribution.signed import law_of_total
from exactgames.analysis.distribution.time import TimeLaw
from exactgames.analysis.distribution.values import Caller
from exactgames.analysis.precision import Precision, is_long, read_digits
from exactgames.chain.data import ChainData, Predicate, require_turns
from exactgames.chain.game import Game
from exactgames.chain.leaves import may_hold_decimals
from exactgames.chain.listed import ListedChain
from exactgames.chain.moves import S, Start, State, UserFunction
from exactgames.chain.state_names import find_state
from exactgames.explore.exploration import explored
from exactgames.explore.reach import Reach
from exactgames.linalg.solver import Method, Solving, check_method
from exactgames.numbers.types import Number, NumberLike
from exactgames.results.distribution import Distribution
from exactgames.results.markov_chain import MarkovChain
from exactgames.results.result import locked

if TYPE_CHECKING:
    from networkx import DiGraph

    from exactgames.report.derivation import Derivation

K = TypeVar("K", bound=Hashable)


class Chain(MarkovChain[S], ListedChain[S]):
    """A finite Markov chain with exact probabilities, a start, and endings, which are its absorbing states.

    ``Chain(graph, start)`` takes a networkx ``DiGraph`` or ``MultiDiGraph`` with a ``weight``, and optionally a
    ``reward``, on each edge. `from_play`, `from_rules`, `from_rates`, `from_matrix` and `load` are the other ways.

    The endings are the states that satisfy `until`. Without it they are those that have no moves or surely stay put.
    Questions that solve equations take ``method="auto"``, ``"lu"`` or ``"lifting"``, which all give the same answer.
    With ``digits=N`` they give `Bounds` whose ends agree to N figures, which on a large chain is far quicker.
    A chain never changes, and may be shared between threads.

    >>> import networkx as nx
    >>> graph = nx.DiGraph([("wait", "wait", {"weight": "5/6"}), ("wait", "six", {"weight": "1/6"})])
    >>> Chain(graph, "wait").length().mean()
    Fraction(6, 1)
    """

    def __init__(self, graph: DiGraph, start: S | Start[S], *, until: Callable[[S], object] | None = None) -> None:
        from exactgames.explore.from_graph import from_graph

        self._data = from_graph(graph, start, until)

    @staticmethod
    def from_matrix(
        rows: object,
        start: S | Start[S],
        *,
        states: Sequence[S] | None = None,
        by: Literal["rows", "columns"] = "rows",
        until: Callable[[S], object] | None = None,
    ) -> Chain[S]:
        """Make the chain with this transition matrix: nested lists, or a numpy, scipy, sympy or pandas one.

        The states are 0, 1, ... unless `states` or a DataFrame names them. With ``by="columns"`` the columns add up
        to 1, and not the rows.

        >>> Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], "sun", states=["sun", "rain"]).stationary()
        {'sun': Fraction(5, 6), 'rain': Fraction(1, 6)}
        """
        from exactgames.explore.from_matrix import from_matrix

        return chain_of(from_matrix(rows, start, states, by, until))

    @property
    def graph(self) -> DiGraph:
        """The frozen networkx graph, with a ``weight`` on each edge and ``ending`` on each node.

        >>> eg.games.ruin(1, 2).graph[1][2]
        {'weight': Fraction(1, 2)}
        """
        from exactgames.explore.from_graph import to_graph

        return to_graph(self._data)

    @locked
    def outcome(
        self, key: Callable[[S], object] | None = None, *, method: Method = "auto", digits: int | None = None
    ) -> Distribution:
        """Return the distribution of the ending, or of ``key(ending)``.

        >>> eg.games.ruin(2, 5).outcome(lambda purse: purse - 2).variance()
        Fraction(6, 1)
        """
        from exactgames.analysis.distribution.sources import ending_law

        return Distribution(ending_law(self._data, key, check_method(method)), digits=read_digits(digits))

    @locked
    def probabilities(
        self, predicate: Callable[[S], object] | str, *, method: Method = "auto", digits: int | None = None
    ) -> dict[S, Number]:
        """Return `probability` from each state.

        >>> eg.games.ruin(2, 5).probabilities(lambda purse: purse == 5)[4]
        Fraction(4, 5)
        """
        meant = self._meant(predicate)
        return self._by_state(lambda solving: hitting.probabilities(self._data, meant, solving), method, digits)

    @locked
    def expected_lengths(self, *, method: Method = "auto", digits: int | None = None) -> dict[S, Number]:
        """Return the expected number of turns left from each state, or ``math.inf`` where play may never end.

        >>> eg.games.dice(2).expected_lengths()
        {2: Fraction(96, 11), 1: Fraction(6, 1), 0: Fraction(0, 1)}
        """
        return self._by_state(lambda solving: expected_lengths(self._data, solving), method, digits)

    @locked
    def classes(self, *, method: Method = "auto", digits: int | None = None) -> list[CommunicatingClass[S]]:
        """Return the communicating classes, each before those that it leads to.

        >>> [(sorted(found.members), found.closed) for found in eg.games.ruin(1, 3).classes()]
        [([1, 2], False), ([0], True), ([3], True)]
        """
        return classes(self._data, Precision.of(method, digits))

    @overload
    def lump(self, key: None = None) -> Chain[S]: ...

    @overload
    def lump(self, key: Callable[[S], K]) -> Chain[K]: ...

    def lump(self, key: Callable[[S], K] | None = None) -> Chain[S] | Chain[K]:
        """Return the quotient whose states are the values of `key`. It is an error unless merged states move alike.

        Without a key, it is the coarsest quotient that keeps each ending and the rewards. Where moves that merge
        differ in a named reward, only the mean of its total is kept.

        >>> eg.games.ruin(2, 4).lump(lambda purse: min(purse, 4 - purse)).states
        (2, 1, 0)
        """
        from exactgames.analysis.lumping import lump

        require_turns("lump", self._data.rates)
        return chain_of(lump(self._data, key), self._game if key is None else None)

    @locked
    def simulate(self, runs: int, seed: int | None = None) -> list[int | float]:
        """Return the lengths of `runs` random games, with ``math.inf`` for one that can no longer end.

        >>> len(eg.games.dice(3).simulate(1000, seed=1))
        1000
        """
        from exactgames.analysis.simulation import simulate

        require_turns("simulate", self._data.rates)
        return simulate(self._data, runs, seed)

    def derivation(
        self, row_scale: Callable[[S], NumberLike] | None = None, column_scale: Callable[[S], NumberLike] | None = None
    ) -> Derivation:
        """Return the expected lengths worked out as on paper: the matrix, L, U and both substitutions.

        The scales are functions of the state, which are first factored out of the matrix's rows and columns.

        >>> eg.games.dice(2).derivation().a
        [Fraction(96, 11), Fraction(6, 1)]
        """
        from exactgames.report.derivation import derive

        require_turns("A derivation", self._data.rates)
        return derive(self, row_scale, column_scale)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the chain in the format that the extension names, such as ``.json``, ``.csv`` or ``.graphml``.

        >>> eg.games.dice(2).save("dice.json")
        >>> eg.load("dice.json").length().mean()
        Fraction(96, 11)
        """
        from exactgames.formats.registry import save

        save(self, path)

    @classmethod
    def _of(cls, game: Game) -> Self:
        return cast(Self, chain_of(explored(game), game))

    @property
    def _lock(self) -> AbstractContextManager[object]:
        return self._data.lock

    @property
    def _has_rates(self) -> bool:
        return self._data.rates is not None

    @property
    def _states_met(self) -> Sequence[State]:
        return self.states

    def _finite_chain(self) -> Self:
        return self

    def _long_states(self, times: int = 1) -> int:
        return len(self._data.states) if is_long(self._data, times) else 0

    def _first_turns(self, turns: int) -> ChainData:
        return self._data

    def _states_named(self, text: str) -> frozenset[State]:
        return self.labels[text] if text in self._data.labels else frozenset([find_state(self.states, text)])

    def _length(self, method: Method) -> Law:
        return length_law(self._data, method)

    def _time(self, method: Method) -> Law:
        return TimeLaw(self._data, method)

    def _total(self, reward: Predicate | None, method: Method, payoff: UserFunction | None = None) -> Law:
        return law_of_total(self._data, self._meant(reward, 2), method, self._meant(payoff))

    def _return_time(self, method: Method) -> Law:
        return LengthLaw(first_returns(self._data), method)

    def _outcomes(self, key: UserFunction | None, precision: Precision) -> Mapping[State, Number]:
        return precision.about(self._data, lambda solving: hitting.outcomes(self._data, self._meant(key), solving))

    def _probability(self, predicate: Predicate, precision: Precision) -> Number:
        meant = self._meant(predicate)
        return precision.about(self._data, lambda solving: hitting.probability(self._data, meant, solving))

    def _visits(self, precision: Precision) -> Mapping[State, Number]:
        return precision.about(self._data, lambda solving: hitting.visits(self._data, solving))

    def _stationary(self, key: UserFunction | None, precision: Precision) -> Mapping[State, Number]:
        return precision.about(self._data, lambda solving: stationary(self._data, solving, self._meant(key)))

    def _until(self, predicate: Predicate) -> Self:
        return cast(Self, chain_of(conditioning.until(self._data, self._meant(predicate)), self._game))

    def _given(self, predicate: Predicate, method: Method) -> Self:
        return cast(Self, chain_of(conditioning.given(self._data, self._meant(predicate), method), self._game))

    def _by_state(
        self, question: Callable[[Solving], dict[State, Number]], method: Method, digits: int | None
    ) -> dict[S, Number]:
        return cast("dict[S, Number]", Precision.of(method, digits).about(self._data, question))

    def _meant(self, function: K, count: int = 1) -> K:
        """Return a function of so many states that meets their fractions and floats as they were meant."""
        if not callable(function) or not may_hold_decimals(self._data.states):
            return function
        caller = Caller("the function", function if count == 1 else lambda both: function(*both), Reach([function]))  # type: ignore[misc]
        return cast(K, caller if count == 1 else lambda *both: caller(both))

    def __getstate__(self) -> dict[str, object]:
        """Leave out the game, since most of the functions that users write do not pickle."""
        return {"_data": self._data}

    def __repr__(self) -> str:
        time = "" if self._data.rates is None else "in continuous time "
        return f"<Chain {time}with {len(self._data.states):,} states, {len(self._data.endings):,} of them endings>"

    def _repr_markdown_(self) -> str:
        from exactgames.report.notebook import chain_markdown

        return chain_markdown(self)


def chain_of(data: ChainData, game: Game | None = None) -> Chain:
    """Return the chain with this data. `game` has the rules that its states came from."""
    chain: Chain = object.__new__(Chain)
    chain._data, chain._game = data, game
    return chain
