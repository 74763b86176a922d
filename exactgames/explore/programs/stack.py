"""The frames of a run, from a random call or a loop's head down to the program's first call."""

from collections.abc import Container, Mapping, Sequence
from functools import partial
from types import CodeType, FrameType, FunctionType, MethodType
from typing import NamedTuple

from exactgames.explore.programs.freezing import Unfreezable
from exactgames.explore.programs.rewriting.liveness import Standing, Standings
from exactgames.explore.programs.rewriting.plan import Stop
from exactgames.runtime.usercode import is_users


class StackLevel(NamedTuple):
    frame: FrameType
    standing: Standing
    variables: Mapping[str, object]
    context: object  # what its caller passed it unseen: the function with its closure, or the object being made


def enter(function: object, arguments: tuple[object, ...], options: dict[str, object]) -> object:
    return function(*arguments, **options)  # type: ignore[operator]


ENTER = enter.__code__  # each look at a function's or a frame's code calls the audit hooks, so these are kept few


def _context(callee: object, called: FrameType, code: CodeType) -> object:
    """Make sure that the frame is that of `callee`. Otherwise code in C stands between, and holds who knows what."""
    while type(callee) in (MethodType, partial):
        callee = callee.__func__ if type(callee) is MethodType else callee.func  # type: ignore[attr-defined]
    kind = type(callee)
    if kind is FunctionType:
        if callee.__code__ is code:  # type: ignore[attr-defined]
            return callee if code.co_freevars else None
    elif issubclass(kind, type) and kind.__call__ is type.__call__:
        if getattr(callee.__init__, "__code__", None) is code:  # type: ignore[misc]
            made = called.f_locals.get(code.co_varnames[0])
            if type(made) is callee:
                return [made]
    elif getattr(getattr(kind, "__call__", None), "__code__", None) is code:  # noqa: B004
        return kind.__call__
    name = getattr(callee, "__name__", kind.__name__)
    raise Unfreezable(f"a call of {name} that is under way")


def _obstacle(frame: FrameType, standings: Standings) -> Unfreezable:
    code = frame.f_code
    if standings.knows(code) or code.co_name == "<genexpr>":
        return Unfreezable(f"the expression or handler that is under way at {code.co_filename}, line {frame.f_lineno}")
    if is_users(code.co_filename):
        return Unfreezable(
            f"the function {code.co_name}, whose source is missing or has changed. Define it in a file or a notebook"
        )
    return Unfreezable(f"a call of {code.co_name} that is under way")


def entry(frame: FrameType, entries: Container[int]) -> FrameType:
    """The nearest frame whose code has one of these ids: where the program has called us."""
    while id(frame.f_code) not in entries and frame.f_back:
        frame = frame.f_back
    return frame


def levels(frame: FrameType, standings: Standings) -> tuple[list[StackLevel], int]:
    """Return the levels from the innermost, and the number of frames.

    Frames with nothing left to do are left out, so that a recursion can come back to a state.
    """
    found: list[StackLevel] = []
    called, owner = frame, None  # `owner` is the place in `found` of the frame that was called
    code, depth = frame.f_code, 0
    while (caller := called.f_back) is not None:
        variables, called_code, code = caller.f_locals, code, caller.f_code
        if code is ENTER:
            standing, callee = None, variables["function"]
        elif (standing := standings.at(code, caller.f_lasti)) is None:
            raise _obstacle(caller, standings)
        else:
            callee = standing.stop.callee and variables[standing.stop.callee]
        if callee is not None and (context := _context(callee, called, called_code)) is not None:
            if owner is not None:
                found[owner] = found[owner]._replace(context=context)
            elif type(context) is list:  # the call gives this object, whatever its frame returns
                found.append(StackLevel(called, _MAKING, {}, context))
        if standing is None:
            return found, depth
        stop = standing.stop
        repeats = stop.is_last and found and found[-1].standing.stop.is_last
        if stop.is_tail or (repeats and type(found[-1].context) is not list):
            owner = None
        else:
            owner = len(found)
            found.append(StackLevel(caller, standing, variables, None))
        called, depth = caller, depth + 1
    raise Unfreezable("another thread")


class Heights:
    """How far the frames of a stack are from one within them. Runs that come the same way need not read theirs."""

    def __init__(self, stack: Sequence[StackLevel], here: FrameType) -> None:
        self._steps: list[tuple[range, int]] = []  # the callers from each frame to the next, and where that one stands
        for level in stack:
            callers = 0
            while here is not level.frame and here.f_back:
                here, callers = here.f_back, callers + 1
            self._steps.append((range(callers), here.f_lasti))

    def frames(self, here: FrameType | None) -> list[FrameType] | None:
        """Return the frames of this run, or None if they do not stand as those of the first did."""
        frames = []
        for callers, offset in self._steps:
            for _ in callers:
                here = here and here.f_back
            if here is None or here.f_lasti != offset:
                return None
            frames.append(here)
        return frames


_MAKING = Standing(Stop(()), ())
