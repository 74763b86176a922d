"""A parameter that need not be whole, as a simulation gets it while it is read for a proof.

A plain symbol would answer ``p == 1`` with False, and so take one branch in silence. This one answers only what the
assumptions decide, and any other use of it ends the reading.
"""

import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn, Protocol, Self

import sympy

from exactgames.explore.replay.uniform import Linear
from exactgames.explore.tracing.opaque import OPERATIONS
from exactgames.explore.weights import FloatReader
from exactgames.numbers.convert import to_sympy
from exactgames.numbers.types import Scalar
from exactgames.runtime.usercode import is_ours

NOT_A_CHANCE = "It uses a real parameter in another way than in a chance."
NOT_OF_A_FLOAT = (
    "__len__",
    "__iter__",
    "__next__",
    "__reversed__",
    "__contains__",
    "__getitem__",
    "__call__",
    "__index__",
)


class Judge(Protocol):
    def decide(self, relation: str, formula: sympy.Expr) -> bool:
        """Return whether a formula is in this relation to 0, or else refuse the run."""

    def refuse(self, problem: str) -> NoReturn: ...


def _is_asked_by_us() -> bool:
    """Return whether the caller of the calling method is exactgames, perhaps by way of an abstract class."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") == "abc":
        frame = frame.f_back
    return is_ours(frame.f_code.co_filename)


def _formula(value: Any) -> sympy.Expr | None:
    if type(value) is RealParameter:
        return value.formula
    return to_sympy(FloatReader().number(value)) if type(value) in (int, float, Fraction) else None


def _arithmetic(operation: Callable[[Any, Any], Any], is_reflected: bool = False) -> Callable[..., Any]:
    def apply(parameter: "RealParameter", other: object) -> object:
        if (formula := _formula(other)) is None:
            return NotImplemented if issubclass(type(other), Linear) else parameter.judge.refuse(NOT_A_CHANCE)
        left, right = (formula, parameter.formula) if is_reflected else (parameter.formula, formula)
        if operation is operator.truediv and parameter.judge.decide("==", right):
            raise ZeroDivisionError("float division by zero")
        return RealParameter(operation(left, right), parameter.judge)

    return apply


def _comparison(relation: str) -> Callable[..., Any]:
    def compare(parameter: "RealParameter", other: object) -> object:
        if issubclass(type(other), Linear) or other is None or type(other) is str:
            return NotImplemented
        if (formula := _formula(other)) is None:
            parameter.judge.refuse(NOT_A_CHANCE)
        return parameter.judge.decide(relation, parameter.formula - formula)

    return compare


class RealParameter:
    """A formula in the real parameters. It can be a chance, and be added, multiplied and divided."""

    __slots__ = ("formula", "judge")

    def __init__(self, formula: sympy.Expr, judge: Judge) -> None:
        self.formula, self.judge = formula, judge

    __add__, __sub__, __mul__, __truediv__ = map(
        _arithmetic, (operator.add, operator.sub, operator.mul, operator.truediv)
    )
    __radd__, __rsub__, __rmul__, __rtruediv__ = (
        _arithmetic(sign, is_reflected=True) for sign in (operator.add, operator.sub, operator.mul, operator.truediv)
    )
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(_comparison, ("<", "<=", ">", ">=", "==", "!="))

    def __pow__(self, power: object) -> "RealParameter":
        if type(power) is not int or power < 0:
            self.judge.refuse(NOT_A_CHANCE)
        return RealParameter(self.formula**power, self.judge)

    def __neg__(self) -> "RealParameter":
        return RealParameter(-self.formula, self.judge)

    def __bool__(self) -> bool:
        return self.judge.decide("!=", self.formula)

    def __hash__(self) -> int:
        return 0 if _is_asked_by_us() else self.judge.refuse(NOT_A_CHANCE)

    def __repr__(self) -> str:
        return str(self.formula) if _is_asked_by_us() else self.judge.refuse(NOT_A_CHANCE)

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # type: ignore[override]
        """What `isinstance` asks for."""
        return RealParameter if _is_asked_by_us() else self.judge.refuse(NOT_A_CHANCE)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self


def _other_use(parameter: RealParameter, *_: object) -> NoReturn:
    if _is_asked_by_us():
        raise TypeError("a real parameter has no such operation")
    parameter.judge.refuse(NOT_A_CHANCE)


def _attribute(parameter: RealParameter, name: str) -> NoReturn:
    if _is_asked_by_us():
        raise AttributeError(name)
    parameter.judge.refuse(NOT_A_CHANCE)


for _name in OPERATIONS.difference(vars(RealParameter), NOT_OF_A_FLOAT):
    setattr(RealParameter, _name, _attribute if _name == "__getattr__" else _other_use)


class ParameterReader(FloatReader):
    """A reader of chances that takes a real parameter for its formula."""

    def number(self, value: object) -> Scalar:
        return super().number(value.formula if type(value) is RealParameter else value)
