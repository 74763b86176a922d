"""`exact`: the distribution of what a simulation returns."""

import inspect
import random
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from exactgames.analysis.precision import read_digits
from exactgames.errors import ArgumentError, RulesError, brief
from exactgames.results.distribution import Distribution
from exactgames.runtime.garbage import rarely_collected
from exactgames.runtime.usercode import PACKAGE

if TYPE_CHECKING:
    from exactgames.explore.programs.invocation import Invocation

SMALL_VALUE = 2  # of a parameter, to see what a function does

RngKind: TypeAlias = Literal["Random", "Generator", "RandomState"]


class SimulationCall(NamedTuple):
    """A call of a simulation. `already_changed` has the paths that its script believes it has changed."""

    function: Callable[..., object]
    args: tuple[object, ...]
    kwargs: Mapping[str, object]
    already_changed: Mapping[str, int | None] = {}

    def signature(self) -> inspect.Signature | None:
        try:
            own = inspect.signature(self.function, follow_wrapped=False)  # a decorator may add parameters
            passes_on = all(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in own.parameters.values())
            return inspect.signature(self.function) if passes_on else own
        except (TypeError, ValueError):  # it is written in C, as a cache is
            wrapped = getattr(self.function, "__wrapped__", None)
            return wrapped and self._replace(function=wrapped).signature()

    def left_out(self) -> Mapping[str, inspect.Parameter]:
        """Return the parameters that get no argument. It is an error if any but rng needs one."""
        if (signature := self.signature()) is None:
            return {}
        try:
            given = signature.bind_partial(*self.args, **self.kwargs).arguments
            rest = {name: p for name, p in signature.parameters.items() if name not in given or p.kind is p.VAR_KEYWORD}
            signature.bind(*self.args, **self.kwargs, **({"rng": None} if "rng" in rest else {}))
        except TypeError as error:
            name = getattr(self.function, "__name__", "The function")
            raise ArgumentError(f"{name}{signature} cannot be called so: {error}.") from None
        return rest

    def needs_rng(self) -> bool:
        signature = self.signature()
        rng = self.left_out().get("rng") if signature and "rng" in signature.parameters else None
        return rng is not None and rng.default is rng.empty

    def rng_kind(self) -> RngKind:
        """Return the class that the annotation of the parameter rng names."""
        named = re.findall(r"\b(?:Random|Generator|RandomState)\b", str(self.left_out()["rng"].annotation))
        return named[0] if len(set(named)) == 1 else "Random"

    def has_missed_rng(self, error: BaseException | None) -> bool:
        """Return whether the function has used its ``rng=None`` as a generator, and so makes none of its own."""
        if not isinstance(error, AttributeError) or "'NoneType' object" not in str(error):
            return False
        return (rng := self.left_out().get("rng")) is not None and rng.default is None


def exact(
    function: Callable[..., object],
    /,
    *args: object,
    key: Callable[..., object] | None = None,
    digits: int | None = None,
    **kwargs: object,
) -> Distribution:
    """Return the exact distribution of ``function(*args, **kwargs)``, for a simulation as it stands.

    The function may draw from `random` and `numpy.random`, or from a parameter named ``rng`` that is left out. It may
    loop without a bound, recur, print, and change objects and globals, which are put back afterwards. Nothing outside
    Python is changed. The result's `chain` is the chain that was found.

    `key` is a function whose parameters are named for variables of the simulation. Its value stands for those
    variables when runs are merged. It is checked against the answer without it, or else a warning says so. With
    `digits`, moments and chances are `Bounds`. So they are if the states do not end and the game is no walk.

    >>> import random
    >>> def rolls_for_a_six():
    ...     rolls = 1
    ...     while random.randint(1, 6) != 6:
    ...         rolls += 1
    ...     return rolls
    >>> eg.exact(rolls_for_a_six).variance()
    Fraction(30, 1)
    """
    if not callable(function):
        raise ArgumentError(f"exact needs the function itself, as in eg.exact(play, 3), and not {brief(function)}.")
    call = SimulationCall(function, args, kwargs)
    for name in (name for name, value in (("key", key), ("digits", digits)) if value is not None):
        _refuse_clash(call, name)
    figures = read_digits(digits)
    return solved(call, key, figures)._to(figures)


def _refuse_clash(call: SimulationCall, option: str) -> None:
    if (signature := call.signature()) is None:
        return
    try:
        given = signature.bind_partial(*call.args).arguments
    except TypeError:  # there are too many arguments, which `solved` refuses
        return
    for name, parameter in signature.parameters.items():
        if name not in given and (name == option or parameter.kind is parameter.VAR_KEYWORD):
            own = getattr(call.function, "__name__", "play").strip("<>").replace("lambda", "play")
            raise ArgumentError(
                f"{option} is an option of eg.exact, and the function takes it too. For the function's, write "
                f"eg.exact(lambda: {own}({option}=...)). For the option, write eg.exact(lambda: {own}(), {option}=...)."
            )


def solved(call: SimulationCall, key: Callable[..., object] | None = None, digits: int | None = None) -> Distribution:
    """Return the distribution of the call's result. A parameter ``rng=None`` stays None, unless it is drawn from."""
    if inspect.isgeneratorfunction(call.function) or inspect.iscoroutinefunction(call.function):
        raise ArgumentError("exact needs a function that returns its result, and this one only starts a generator.")
    try:
        call.left_out()  # which refuses arguments that do not fit
        return _solved(call, key, call.needs_rng(), digits)
    except RulesError as error:
        if not call.has_missed_rng(error.__cause__):
            raise
    return _solved(call, key, True, digits)


@rarely_collected()
def _solved(
    call: SimulationCall, key: Callable[..., object] | None, gets_rng: bool, digits: int | None
) -> Distribution:
    from exactgames.solving import Solving

    return Solving(with_generator(call, gets_rng), digits).distribution(key)


def with_generator(call: SimulationCall, gets_rng: bool) -> "Invocation":
    """Return the call with the kind of generator that its parameter rng is to get, if it `gets_rng`."""
    from exactgames.explore.programs.invocation import Invocation

    function, args, kwargs, already_changed = call
    if gets_rng and call.rng_kind() != "Random":
        kwargs, gets_rng = {**kwargs, "rng": _real_generator(call.rng_kind())}, False
    return Invocation(function, args, kwargs, already_changed, gets_rng)


def _real_generator(kind: RngKind) -> object:
    if kind == "Random":
        return random.Random()
    import numpy as np

    return np.random.default_rng() if kind == "Generator" else np.random.RandomState()


def is_an_answer(result: object) -> bool:
    """Return whether this is a chain, a distribution, a best play or the like, which no simulation gives."""
    return str(type(result).__module__).startswith("exactgames.") and ".numbers." not in type(result).__module__


DRAWS = object()  # what `worked_out` gives for a simulation


def worked_out(call: SimulationCall) -> object:
    """Return what the function gives, or `DRAWS` if it turns out to draw at random. It takes only keywords."""
    function = call.function
    if getattr(getattr(function, "__code__", None), "co_filename", "").startswith(PACKAGE):
        return function(**call.kwargs)
    if call.needs_rng():
        return DRAWS
    from exactgames.explore.programs.first_call import SIMULATION, first_call

    takes_rng = (signature := call.signature()) is not None and "rng" in signature.parameters
    try:
        result = first_call(function, call.kwargs, is_an_answer, call.already_changed, takes_rng)
    except AttributeError as error:
        if not call.has_missed_rng(error):
            raise
        return DRAWS
    return DRAWS if result is SIMULATION else result


def played(game: Callable[..., object], case: Mapping[str, object]) -> object:
    """Return what a game's function gives for these parameters. A simulation is solved, and not run."""
    call = SimulationCall(game, (), case)
    return solved(call) if (result := worked_out(call)) is DRAWS else result


def sampled(call: SimulationCall, runs: int) -> list[object]:
    """Return the results of so many real games, with no prints, sleeps, seeds or files."""
    from exactgames.explore.programs.real_games import real_games

    def games(kind: RngKind | None) -> list[object]:
        options = {**call.kwargs, "rng": _real_generator(kind)} if kind else call.kwargs
        return real_games(call.function, options, runs, call.already_changed)

    try:
        if not call.needs_rng():
            return games(None)
    except AttributeError as error:
        if not call.has_missed_rng(error):
            raise
    try:
        return games(call.rng_kind())
    except (AttributeError, TypeError):  # an rng whose class is not named may have been meant as numpy's
        return games("Generator")


def tried(function: Callable[..., object], case: Mapping[str, object]) -> object:
    """Return what `worked_out` gives for a case, or None if that fails. Any parameter that it lacks is small."""
    with suppress(Exception):
        takes = signature.parameters.values() if (signature := SimulationCall(function, (), {}).signature()) else ()
        small = {p.name: SMALL_VALUE for p in takes if p.default is p.empty and p.name != "rng"}
        return worked_out(SimulationCall(function, (), small | {name: case[name] for name in small.keys() & case}))
    return None
