"""Calling the user's functions, and reporting errors and warnings at the user's own lines."""

import linecache
import os
import site
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from itertools import takewhile
from types import CoroutineType, FrameType
from typing import TypeVar

from exactgames.errors import ArgumentError, ExactGamesError, ExactGamesWarning, RulesError, brief

T = TypeVar("T")

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def is_ours(filename: str) -> bool:
    """Return whether a file is the package's. The built-in games are not: they state their rules as a user would."""
    return filename.startswith(PACKAGE) and not filename.startswith(PACKAGE + "games")


@cache
def _library_folders() -> tuple[str, ...]:
    # On Windows the list of sites has the environment's own folder too, which may be that of the user's project.
    sites = [folder for folder in site.getsitepackages() if folder.rstrip("/\\").endswith("-packages")]
    folders = [os.path.dirname(os.__file__), *sites, site.getusersitepackages(), PACKAGE]
    return tuple(os.path.join(os.path.realpath(folder), "") for folder in folders)


@cache
def is_users(filename: str | os.PathLike[str] | None) -> bool:
    """Return whether code from this file is neither Python's own, nor an installed library's, nor ours."""
    if filename is None or os.fspath(filename).startswith("<frozen"):
        return False
    return not os.path.realpath(filename).startswith(_library_folders())


def callers() -> Iterator[FrameType]:
    """Yield the frames that are under way, from the caller's own outwards."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def is_housekeeping() -> bool:
    """Return whether an import or a like chore of a library is running, with no line of the user's inside it.

    The other chores are making a lock, for which `multiprocessing` may make a folder and start a process when a
    progress bar asks, and reading the source for a traceback.
    """
    for frame in callers():
        code = frame.f_code
        if code.co_filename.startswith("<frozen importlib") or code.co_qualname in ("BaseContext.RLock", "updatecache"):
            return True
        if is_users(code.co_filename):
            break
    return False


def users_line(otherwise: str = "") -> str:
    """Return the place and text of the innermost line of the user's code that is under way."""
    if (frame := next((frame for frame in callers() if is_users(frame.f_code.co_filename)), None)) is None:
        return otherwise or "A line of the game"
    filename, line = frame.f_code.co_filename, frame.f_lineno
    return f"{filename}, line {line}: {linecache.getline(filename, line).strip()}".removesuffix(": ")


def warn(message: str) -> None:
    """Warn in the name of the first caller outside the package."""
    inside = "exactgames.", "contextlib", "functools"  # whose decorators stand between our own frames
    ours = takewhile(lambda frame: frame.f_globals.get("__name__", "").startswith(inside), callers())
    warnings.warn(message, ExactGamesWarning, stacklevel=len(list(ours)) + 1)


def blame(error: BaseException, situation: str) -> RulesError:
    """Return the error to raise, ``from error``, when user code failed in a `situation` such as "At state 3, step"."""
    import traceback

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not is_ours(frame.filename)]
    shown = frames if len(frames) <= 6 else frames[:3] + frames[-3:]
    lines = "".join(traceback.format_list(shown)).rstrip()
    return RulesError(f"{situation} raised {type(error).__name__}: {error}\n{lines}".rstrip())


def call(name: str, function: Callable[..., T], state: object, *more: object) -> T:
    """Return ``function(state, *more)``. The user's errors become a `RulesError` that gives the state and `name`."""
    try:
        return function(state, *more)
    except (ExactGamesError, MemoryError):
        raise
    except Exception as error:
        raise blame(error, f"At state {brief(state)}, {name}") from error


def truth(answer: object, asked: str, *state: object) -> bool:
    """Return the answer of a user's test as a bool. Refuse what Python would count as true only for being an object.

    `asked` says who answered, such as "until", and `state` where, if that was at a state.
    """
    if type(answer) in (bool, int):
        return bool(answer)
    if answer is NotImplemented:
        cure = "A method such as 'end'.__eq__ gives that for another type. Write `lambda state: state == 'end'`."
    elif callable(answer) and not isinstance(answer, type) and not hasattr(answer, "__bool__"):
        cure = "Are the brackets of a call missing?"
    elif isinstance(answer, Iterator | CoroutineType):
        cure = "Is any(...) or all(...) missing?"
    elif isinstance(answer, list | tuple) and answer and all(isinstance(item, bool) for item in answer):
        cure = "Is any(...) or all(...) missing? To ask whether it has any items, write len(...) > 0."
    else:
        try:
            return bool(answer)
        except (TypeError, ValueError) as error:  # an array, or a comparison of symbols
            cure = str(error)
    if state:
        asked = f"At state {brief(state[0])}, {asked}"
    raise RulesError(f"{asked} returned {brief(answer)}, which is neither true nor false. {cure}")


def holds(name: str, test: Callable[..., object], state: object) -> bool:
    """Return whether the state passes the user's test. `name`, such as "until", stands for the test in errors."""
    return truth(call(name, test, state), name, state)


def require_function(name: str, value: object, example: str = "lambda state: state == 0") -> Callable[..., object]:
    if not callable(value):
        raise ArgumentError(f"{name} must be a function, such as `{example}`, not {brief(value)}.")
    return value
