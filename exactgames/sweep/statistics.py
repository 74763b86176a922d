"""The statistics that can be asked for by name, such as ``mean`` or ``quantile(9/10)``.

`KINDS` is the only list of them. Tables, plots, guesses, checks, ``solve`` and notebooks all read it, so a new
statistic is one more entry there.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict, TypeGuard, cast

from exactgames.analysis.distribution.time import expected_times
from exactgames.analysis.distribution.values import is_numeric
from exactgames.analysis.narrowing import Narrowing
from exactgames.analysis.precision import Precision
from exactgames.chain.chain import Chain
from exactgames.chain.moves import State, UserFunction
from exactgames.chain.state_names import NoSuchState, find_state, state_named
from exactgames.chain.state_tests import IsState, StateFormula
from exactgames.errors import ArgumentError, FormulaError, UndefinedError, brief, nearest
from exactgames.linalg.solver import Method, check_method
from exactgames.numbers.fraction import exact
from exactgames.numbers.reading import is_sympy, read_rational, read_text, read_whole
from exactgames.numbers.types import Number
from exactgames.results.distribution import Distribution
from exactgames.results.markov_chain import MarkovChain
from exactgames.results.result import Result, as_result
from exactgames.sweep.vocabulary import Vocabulary

if TYPE_CHECKING:
    from exactgames.play import Play

RowsBy: TypeAlias = Literal["turn", "state", "outcome"]

MOST_NAMED = 1000  # values of a law that is known in part, among which a name is looked for


class _How(TypedDict):
    method: Method
    digits: int | None


@dataclass(frozen=True)
class Asked:
    """The input of a statistic: what the game returned, and whatever stood in the statistic's name."""

    returned: object = None  # by the game
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary({}))
    method: Method = "auto"
    digits: int | None = None  # without them, a distribution or a best play keeps its own
    argument: str = ""  # the text in the brackets, as in pmf(5) or visits(n)
    law_name: str = "length"
    reward: str | None = None
    payoff: object = None  # a formula or a function of the ending, which it adds to a total
    part: int | str | None = None  # of a simulation's result

    @property
    def how(self) -> _How:
        """The keywords that say how a question is to be solved."""
        return {"method": self.method, "digits": self.digits}

    @property
    def result(self) -> Result:
        return as_result(self.returned)

    @property
    def chain(self) -> MarkovChain:
        """The game's chain, which may be infinite."""
        return self.result._markov_chain()

    @property
    def finite(self) -> Chain:
        """The game's chain, for a statistic that needs every state."""
        return self.result._finite_chain()

    @property
    def play(self) -> Play:
        return self.result._best_play()._to(self.digits or self.result._digits)

    @property
    def law(self) -> Distribution:
        """The distribution that a prefix such as ``total.`` names, or else that of the result, length or time."""
        if self.law_name == "total" and self.payoff is not None:
            payoff = self.payoff if _is_function(self.payoff) else self.vocabulary.formula(self.finite, self.payoff)
            return Distribution(self.finite._total(self.reward, self.method, payoff), digits=self.digits)
        if self.law_name == "total":
            return self.chain.total(self.reward, **self.how)
        if self.law_name in _LAWS:
            return getattr(self.chain, _LAWS[self.law_name])(**self.how)
        if self.part is not None and not isinstance(self.result, Distribution):
            raise ArgumentError("Only the result of a simulation has parts.")
        whole = self.result._main_law(**self.how)
        return whole if self.part is None else whole.part(self.part)

    @property
    def number(self) -> Fraction:
        """The number in the brackets, which may be a formula in the game's parameters."""
        is_plain = read_text(self.argument) is not None
        given = self.argument if is_plain else self.vocabulary.number(self.argument)
        return exact(read_rational("The number in the brackets", given))

    @property
    def whole(self) -> int:
        return read_whole("The number in the brackets", self.number)

    @property
    def value(self) -> object:
        """The one of the law's values that the brackets name, or else the number that they hold."""
        if read_text(self.argument) is not None or not isinstance(self.result, Distribution):
            return self.number
        law = self.law._law
        if is_numeric(law.example()):
            with suppress(FormulaError):
                return self.number
        if law.is_finite_list():
            return find_state((value for value, _ in self.law.items()), self.argument)
        if isinstance(law, Narrowing):
            with suppress(NoSuchState):
                return find_state(law.likely_values(MOST_NAMED), self.argument)
        return None if self.argument == "None" else state_named(self.argument)

    @property
    def test(self) -> UserFunction:
        """The test for the states that the brackets mean: a label, a state or a condition."""
        return self.vocabulary.test(self.chain, self.argument)

    @property
    def ending_test(self) -> UserFunction:
        """The test for the endings that the brackets mean. A state or label known to hold no ending is refused."""
        test = self.test
        if not (isinstance(test, StateFormula) or self.result._is_partial or any(map(test, self.finite.endings))):
            raise ArgumentError(
                f"{self.argument} is not an ending. For the chance of ever being there, ask for probability."
            )
        return test

    def at_states(self, values: Mapping[State, Number], are_added: bool = True) -> Number:
        """Return the value at the state that the brackets mean or, if they mean several, the sum of their values."""
        if isinstance(test := self.test, IsState):
            return values[test.state]
        if not are_added:
            raise ArgumentError(f"This statistic takes one state, and {self.argument} may be several.")
        return sum((values[state] for state in self.finite.states if test(state)), self.finite._data.public(0))


def _is_function(given: object) -> TypeGuard[UserFunction]:
    return callable(given) and not is_sympy(given)


_LAWS = {"return_time": "return_time", "time": "time", "jumps": "length"}  # each prefix, with the method for its law


class AtEnding(NamedTuple):
    """The options ``given=`` and ``payoff=``: the kind of ending on which all is conditioned, and what it pays."""

    given: object = None
    payoff: object = None

    @property
    def default_statistic(self) -> str:
        return "mean" if self.payoff is None else "total.mean"

    def conditioned(self, returned: object, vocabulary: Vocabulary, method: Method) -> object:
        """Return what a game gave, or its chain given the ending."""
        if self.given is None:
            return returned
        asked = Asked(returned, vocabulary, argument=str(self.given))
        return asked.chain.given(self.given if _is_function(self.given) else asked.ending_test, method=method)

    def __str__(self) -> str:
        """Return the words that follow the name of a statistic."""
        options = ("with payoff", self.payoff), ("given", self.given)
        return "".join(f" {words} {getattr(x, '__name__', x)}" for words, x in options if x is not None)


@dataclass(frozen=True)
class Kind:
    """The definition of one statistic. It needs `value`, `by_state` or both."""

    name: str  # in lower case
    value: Callable[[Asked], Number] | None = None
    of_law: bool = False  # it reads only `Asked.law`, so it can be asked of a total, a return time or each outcome
    # What stands in its brackets. In a table by state, "its own state" is that of the row, and needs no brackets.
    takes: Literal["a number", "a turn", "a state", "its own state"] | None = None
    by_state: Callable[[Asked], Mapping[State, object]] | None = None  # for a table with a row for each state
    is_chance: bool = False  # it is shown as a percentage when a table asks for those
    is_zero_if_absent: bool = False  # its value at a state that play never reaches
    aliases: tuple[str, ...] = ()
    if_infinite: str = "infinite"  # in words, for the number of turns


def _lengths(asked: Asked) -> Mapping[State, Number]:
    return asked.finite.expected_lengths(**asked.how)


def _means(asked: Asked) -> Mapping[State, Number]:
    if (data := asked.finite._data).rates is None:
        return _lengths(asked)
    return Precision(**asked.how).about(data, lambda solving: expected_times(data, solving))


def _visits(asked: Asked) -> Mapping[State, Number]:
    return asked.chain.visits(**asked.how)


def _share(asked: Asked) -> Number:
    if isinstance(test := asked.test, IsState):
        return asked.chain.stationary(**asked.how)[test.state]
    return asked.chain.stationary(lambda state: bool(test(state)), **asked.how)[True]


def _outcome(asked: Asked) -> Number:
    if isinstance(asked.result, Distribution):
        return asked.law.pmf(asked.value)
    test = asked.ending_test
    return asked.chain.outcomes(lambda ending: bool(test(ending)), **asked.how)[True]


def _outcome_by_state(asked: Asked) -> Mapping[State, Number]:
    return asked.finite.probabilities(set(filter(asked.ending_test, asked.finite.endings)).__contains__, **asked.how)


KINDS: tuple[Kind, ...] = (
    Kind(
        "mean", lambda asked: asked.law.mean(), of_law=True, by_state=_means, if_infinite="infinite: play may never end"
    ),
    Kind("variance", lambda asked: asked.law.variance(), of_law=True, aliases=("var",)),
    Kind("std", lambda asked: asked.law.std(), of_law=True, aliases=("sd",)),
    Kind("skewness", lambda asked: asked.law.skewness(), of_law=True),
    Kind(
        "median",
        lambda asked: asked.law.median(),
        of_law=True,
        if_infinite="never reached: there is no turn by which half of all games have ended",
    ),
    Kind("mode", lambda asked: asked.law.mode(), of_law=True, if_infinite="none: play cannot end"),
    Kind("never", lambda asked: asked.law.never(), of_law=True, is_chance=True),
    Kind("moment", lambda asked: asked.law.moment(asked.whole), of_law=True, takes="a number"),
    Kind("quantile", lambda asked: asked.law.quantile(asked.number), of_law=True, takes="a number"),
    Kind(
        "pmf",
        lambda asked: asked.law.pmf(asked.value),
        of_law=True,
        takes="a turn",
        is_chance=True,
        is_zero_if_absent=True,
    ),
    Kind("cdf", lambda asked: asked.law.cdf(asked.number), of_law=True, takes="a turn", is_chance=True),
    Kind("sf", lambda asked: asked.law.sf(asked.number), of_law=True, takes="a turn", is_chance=True),
    Kind("at_least", lambda asked: asked.law.at_least(asked.number), of_law=True, takes="a turn", is_chance=True),
    Kind("reached", lambda asked: asked.chain.length(**asked.how)._number(lambda law: law.finite()), is_chance=True),
    Kind("states", lambda asked: len(asked.result._shown_chain()._data.states)),
    Kind("value", lambda asked: asked.play.value, by_state=lambda asked: asked.play.values),
    Kind(
        "outcome",
        _outcome,
        takes="a state",
        by_state=_outcome_by_state,
        is_chance=True,
        is_zero_if_absent=True,
        aliases=("p",),
    ),
    Kind(
        "probability",
        lambda asked: asked.chain.probability(asked.test, **asked.how),
        takes="a state",
        by_state=lambda asked: asked.finite.probabilities(asked.test, **asked.how),
        is_chance=True,
        is_zero_if_absent=True,
    ),
    Kind(
        "visits",
        lambda asked: asked.at_states(_visits(asked)),
        takes="its own state",
        by_state=_visits,
        is_zero_if_absent=True,
    ),
    Kind(
        "stationary",
        _share,
        takes="its own state",
        by_state=lambda asked: asked.chain.stationary(**asked.how),
        is_chance=True,
        is_zero_if_absent=True,
    ),
    Kind(
        "expected_length",
        lambda asked: asked.at_states(_lengths(asked), are_added=False),
        takes="its own state",
        by_state=_lengths,
    ),
    Kind("after", takes="a number", by_state=lambda asked: asked.chain.after(asked.whole), is_chance=True),
    Kind("moves", by_state=lambda asked: {s: ", ".join(best) for s, best in asked.play._best_texts(str).items()}),
)

_BY_NAME = {name: kind for kind in KINDS for name in (kind.name, *kind.aliases)}
_SPELLING = re.compile(
    r"(?:(?P<law>total(?:\((?P<reward>[^)]*)\))?|return_time|time|jumps|part\((?P<part>[^)]+)\))\.)?"
    r"(?P<name>\w+)(?:\((?P<argument>.*)\))?",
    re.S,
)


@dataclass(frozen=True)
class Statistic:
    """A statistic as it was asked for: its `text`, the `word` in that which names its kind, and the rest."""

    text: str
    word: str
    asked: Asked

    @property
    def kind(self) -> Kind:
        return _BY_NAME[self.word]

    def __call__(self, result: object) -> Number:
        assert self.kind.value is not None
        value = self.kind.value(replace(self.asked, returned=result))
        if _is_inexact(value):
            raise UndefinedError(f"The statistic {self.text} came out as {value}, which is not exact.")
        return value

    def at_turn(self, result: object, turn: int) -> Number:
        return self.with_options(argument=str(turn))(result)

    def by_state(self, result: object) -> Mapping[State, object]:
        assert self.kind.by_state is not None
        return self.kind.by_state(replace(self.asked, returned=result))

    def with_options(self, **changes: Any) -> Statistic:
        """Return the same statistic with some fields of its `Asked` changed, such as the digits or the vocabulary."""
        return replace(self, asked=replace(self.asked, **changes))


def _is_inexact(value: Number) -> bool:
    if is_sympy(value):
        from sympy import Float, nan

        return bool(value.has(Float, nan))
    return isinstance(value, float) and not math.isinf(value)


def every_spelling() -> list[str]:
    """Return how each statistic with a single value is written, such as ``quantile(1)``."""
    return [spelling for kind in KINDS if (spelling := _spelling(kind, None))]


def _spelling(kind: Kind, by: RowsBy | None) -> str | None:
    """Return how the statistic is written in a table with such rows, or None if it has no place there."""
    bare, whole = kind.name, kind.name
    if kind.takes:
        whole += "(1)" if kind.takes in ("a number", "a turn") else "(STATE)"
    if by == "turn":
        return bare if kind.takes == "a turn" else None
    if by == "state":
        return None if kind.by_state is None else bare if kind.takes == "its own state" else whole
    if by == "outcome":
        return bare if kind.name == "probability" else whole if kind.of_law else None
    return whole if kind.value else None


def statistic(name: object, method: Method = "auto", by: RowsBy | None = None) -> Statistic:
    """Read a statistic's name. With `by`, it is a column of a table with a row for each turn, state or outcome.

    >>> statistic("quantile(9/10)")(eg.games.dice(1))
    13
    """
    text = str(name).strip()
    match = _SPELLING.fullmatch(text)
    word = match["name"].lower() if match else text
    has_law = bool(match and match["law"])
    offered = {
        kind.name: spelling
        for kind in KINDS
        if (spelling := _spelling(kind, by)) and (not has_law or (kind.of_law and by != "state"))
    }
    kind = _BY_NAME.get(word)
    if not match or kind is None or kind.name not in offered:
        if by:
            choices = ", ".join(offered.values())
            raise ArgumentError(f"A table by {by} has no column {brief(name)}. Choose from {choices or 'others'}.")
        raise ArgumentError(f"There is no statistic {text!r}. {nearest(word, offered)}")
    argument = (match["argument"] or "").strip()
    if bool(argument) != ("(" in offered[kind.name]):
        raise ArgumentError(f"The statistic {text!r} is written like {offered[kind.name]}.")
    law_name = (match["law"] or "length").partition("(")[0]
    part = cast(int | str, state_named(match["part"].strip())) if match["part"] else None
    asked = Asked(argument=argument, method=check_method(method), law_name=law_name, reward=match["reward"] or None)
    return Statistic(text, word, replace(asked, part=part))
