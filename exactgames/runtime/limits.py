"""Adjustable limits on size and effort."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from exactgames.errors import ArgumentError, LimitError, brief, nearest

DEFAULTS: Mapping[str, int] = {
    "states": 8_000_000,  # states in one chain
    "state_megabytes": 1_000,  # memory taken by the states themselves while exploring
    "replays": 1_000_000,  # runs of one turn from one state
    "draws": 1_000,  # random calls in one run of a turn
    "key_checks": 300_000,  # moves of a game without its key, on which that key is checked
    "entangled": 24,  # uniform draws that depend on one another
    "explored": 200_000,  # states of an infinite chain that are explored to narrow a bound
    "steps": 100_000_000,  # rough microseconds of running a whole simulation, over all its states
    "work": 30_000_000_000,  # rough machine operations for one pmf, quantile, mode or simulation
    "counting": 2_000_000_000,  # rough operations for one bingo count
    "derivation": 30,  # unknowns in a printed derivation
    "diagram": 40,  # states in a drawn diagram
    "file_megabytes": 500,  # one file, after unpacking
    "digits": 5_000_000,  # digits in one number that is read, or that a formula makes
    "exponent": 100_000,  # a written exponent, as in 1e-30 or p^40
    "nesting": 100,  # depth of brackets in a formula or a stored state
    "terms": 100_000,  # terms in a formula once it is multiplied out
    "sweep": 1_000_000,  # cases in one sweep
}

_in_force: ContextVar[Mapping[str, int]] = ContextVar("limits", default=DEFAULTS)


@contextmanager
def limits(**changes: int) -> Iterator[Mapping[str, int]]:
    """Change limits inside a ``with`` block, which receives all the limits in force.

    The limits belong to the thread that sets them, and a sweep passes them on to its workers.

    >>> with limits(states=10**7) as now:
    ...     now["states"]
    10000000
    """
    for name, value in changes.items():
        if name not in DEFAULTS:
            raise ArgumentError(f"There is no limit named {name}. {nearest(name, DEFAULTS)}")
        if not isinstance(value, int) or value < 1:
            raise ArgumentError(f"The limit {name} must be a whole number of at least 1, not {brief(value)}.")
    token = _in_force.set({**_in_force.get(), **changes})
    try:
        yield dict(_in_force.get())
    finally:
        _in_force.reset(token)


def limit(name: str) -> int:
    return _in_force.get()[name]


def how_to_raise(name: str) -> str:
    return f"Raise it with --limit {name}=N, or in Python inside `with eg.limits({name}=N):`."


def exceeded(name: str, problem: str) -> LimitError:
    """Return the error for passing the limit `name`. `problem` is a clause such as "The sweep has 10^12 cases"."""
    return LimitError(f"{problem}, which is past the limit {name}={limit(name):,}. {how_to_raise(name)}")


def enforce(name: str, amount: float, problem: str) -> None:
    """Raise `LimitError` if `amount` is past the limit `name`. The clause `problem` opens the message."""
    if amount > limit(name):
        raise exceeded(name, problem)
