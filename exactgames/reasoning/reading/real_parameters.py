"""A parameter that need not be whole, as a simulation gets it while it is read for a proof.

A plain symbol would answer ``p == 1`` with False, and so take one branch in silence. This one answers only what the
assumptions decide.
"""

import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Self

import sympy

from exactgames.explore.replay.uniform import Linear
from exactgames.explore.weights import FloatReader
from exactgames.numbers.convert import to_sympy
from exactgames.numbers.types import Scalar
from exactgames.runtime.usercode import is_ours

Decide = Callable[[str, sympy.Expr], bool]  # whether a formula is in this relation to 0, or else the run is refused


def _formula(value: Any) -> sympy.Expr | None:
    if type(value) is RealParameter:
        return value.formula
    return to_sympy(FloatReader().number(value)) if type(value) in (int, float, Fraction) else None


def _arithmetic(operation: Callable[[Any, Any], Any], is_reflected: bool = False) -> Callable[..., Any]:
    def apply(parameter: "RealParameter", other: object) -> object:
        if (formula := _formula(other)) is None:
            return NotImplemented
        left, right = (formula, parameter.formula) if is_reflected else (parameter.formula, formula)
        if operation is operator.truediv and parameter.decide("==", right):
            raise ZeroDivisionError("float division by zero")
        return RealParameter(operation(left, right), parameter.decide)

    return apply


def _comparison(relation: str) -> Callable[..., Any]:
    def compare(parameter: "RealParameter", other: object) -> object:
        if issubclass(type(other), Linear) or other is None or type(other) is str:
            return NotImplemented
        if (formula := _formula(other)) is None:
            raise TypeError(f"a real parameter is compared with a {type(other).__name__}")
        return parameter.decide(relation, parameter.formula - formula)

    return compare


class RealParameter:
    """A formula in the real parameters. It can be a chance, and be added, multiplied and divided."""

    __slots__ = ("decide", "formula")

    def __init__(self, formula: sympy.Expr, decide: Decide) -> None:
        self.formula, self.decide = formula, decide

    __add__, __sub__, __mul__, __truediv__ = map(
        _arithmetic, (operator.add, operator.sub, operator.mul, operator.truediv)
    )
    __radd__, __rsub__, __rmul__, __rtruediv__ = (
        _arithmetic(sign, is_reflected=True) for sign in (operator.add, operator.sub, operator.mul, operator.truediv)
    )
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(_comparison, ("<", "<=", ">", ">=", "==", "!="))

    def __pow__(self, power: object) -> "RealParameter":
        return RealParameter(self.formula**power, self.decide) if type(power) is int and power >= 0 else NotImplemented

    def __neg__(self) -> "RealParameter":
        return RealParameter(-self.formula, self.decide)

    def __bool__(self) -> bool:
        return self.decide("!=", self.formula)

    def __hash__(self) -> int:
        if not is_ours(sys._getframe(1).f_code.co_filename):
            raise TypeError("a real parameter is a key or a member of a set")
        return 0

    def __deepcopy__(self, memo: object = None) -> Self:
        return self


class ParameterReader(FloatReader):
    """A reader of chances that takes a real parameter for its formula."""

    def number(self, value: object) -> Scalar:
        return super().number(value.formula if type(value) is RealParameter else value)
