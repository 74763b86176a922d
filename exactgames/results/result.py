"""`Result`: what tables, plots, guesses and the command line may ask of whatever a game's function returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from exactgames.errors import ArgumentError, brief
from exactgames.runtime.garbage import rarely_collected

if TYPE_CHECKING:
    from exactgames.chain.chain import Chain
    from exactgames.linalg.solver import Method
    from exactgames.play import Play
    from exactgames.results.distribution import Distribution
    from exactgames.results.markov_chain import MarkovChain

NOT_FINITE = "This needs a finite chain, and the game has endlessly many states."


class Result(ABC):
    """A chain, an infinite chain, a best play or a distribution.

    The rest of the package uses a result through these members, and so need not know its class. A result that cannot
    give what is wanted refuses in one sentence. The members start with an underscore because they are not for users.
    """

    _digits: int | None = None  # the figures to which it gives its answers, unless those are exact
    _has_choices = False
    _why_unprovable = ""  # the sentence with which `prove` refuses a game that returns it

    @property
    def _is_partial(self) -> bool:
        """Whether only some of its states are known, so that its answers may be bounds although nobody asked."""
        return False

    @abstractmethod
    def _markov_chain(self) -> MarkovChain:
        """Return the chain, finite or not, of which questions about turns and states are asked."""

    def _finite_chain(self) -> Chain:
        """Return that chain for a question that needs every one of its states."""
        return self._markov_chain()._finite_chain()

    def _shown_chain(self) -> Chain:
        """Return the chain to draw, save or count. For a simulation, it is the one that `exact` found."""
        return self._finite_chain()

    def _main_law(self, method: Method, digits: int | None) -> Distribution:
        """Return the distribution that a plain "mean" is about: a simulation's result, or how long a chain lasts."""
        return self._markov_chain()._main_law(method, digits)

    def _best_play(self) -> Play:
        """Return the solved game with choices, whose value and best moves are asked for."""
        raise ArgumentError(
            "Only a game with choices has a value and best moves, and only without given. Ask for the mean."
        )

    def _to(self, digits: int | None) -> Self:
        """Return the result with its answers to so many figures. A chain has none of its own, and stays as it is."""
        return self

    def _long_states(self, times: int = 1) -> int:
        """Return the number of its states if exact answers may take long, or so many `times` longer, and else 0."""
        return 0


def as_result(value: object) -> Result:
    """Return what a game's function gave, or refuse it if it is no result."""
    if not isinstance(value, Result):
        raise ArgumentError(f"Here a game must return a Chain, or the result of best_play, not {brief(value)}.")
    return value


def long_states(value: object) -> int:
    """Return the number of states behind a game's result if its exact answers are wanted and may take long, or 0."""
    return value._long_states() if isinstance(value, Result) and not value._digits else 0


T = TypeVar("T")
P = ParamSpec("P")
Owner = TypeVar("Owner", bound="Distribution | MarkovChain")


def locked(question: Callable[Concatenate[Owner, P], T]) -> Callable[Concatenate[Owner, P], T]:
    """Let only one thread at a time run this method, since what a result has cached grows as it is asked for more."""

    @wraps(question)
    def alone(owner: Owner, /, *arguments: P.args, **options: P.kwargs) -> T:
        with owner._lock, rarely_collected():
            return question(owner, *arguments, **options)

    return alone
