"""Reading the numbers that users write, exactly."""

import math
import numbers
import re
import sys
from decimal import Decimal
from typing import TYPE_CHECKING, TypeGuard, cast

from gmpy2 import mpq, mpz

from exactgames.errors import ArgumentError, ProbabilityError, brief
from exactgames.numbers.floats import read_float
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import enforce

if TYPE_CHECKING:
    from numpy import generic
    from numpy.typing import NDArray
    from sympy import Expr

    from exactgames.numbers.symbolic import RationalFunction

_DECIMAL = re.compile(r"([-+]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?")


def is_sympy(value: object) -> "TypeGuard[Expr]":
    """Return whether this is a sympy expression, without importing sympy."""
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Expr)


def is_array(value: object) -> "TypeGuard[NDArray[generic]]":
    """Return whether this is a numpy array, without importing numpy."""
    return "numpy" in sys.modules and issubclass(type(value), sys.modules["numpy"].ndarray)


def is_float(value: object) -> bool:
    """Return whether this is Python's float, or one of numpy's of any width."""
    kind = type(value)
    return issubclass(kind, float) or (kind.__module__ == "numpy" and issubclass(kind, sys.modules["numpy"].floating))


def is_truth(value: object) -> bool:
    """Return whether this is Python's or numpy's True or False, without importing numpy."""
    return type(value).__name__ in ("bool", "bool_")


def is_infinite(value: object) -> bool:
    return is_number(value) and value in (math.inf, -math.inf)


def is_number(value: object) -> bool:
    """Return whether this is a number of any type, or an expression in symbols. Text and truth values are not."""
    is_ours = type(value).__name__ == "RationalFunction"
    return is_sympy(value) or is_ours or (isinstance(value, numbers.Number) and not isinstance(value, bool))


def _read_decimal(text: str) -> mpq | None:
    match = _DECIMAL.fullmatch(text.strip())
    if not match or not (match[2] or match[3]):
        return None
    sign, whole, places, exponent = match.groups("")
    if len(text) > 50:
        enforce("digits", len(whole) + len(places), f"The number {brief(text)} is too long")
    shift = -len(places)
    if exponent:
        written = mpz(exponent.lstrip("+"))
        enforce("exponent", abs(written), f"The exponent of {brief(text)} is too large")
        shift += int(written)
    digits = mpz(sign.strip("+") + whole + places, 10)
    return mpq(digits * mpz(10) ** shift) if shift >= 0 else mpq(digits, mpz(10) ** -shift)


def read_text(text: str) -> mpq | None:
    """Return the number written as a fraction, decimal or percentage, or None if `text` is none of these.

    >>> [str(read_text(text)) for text in ("1/6", "0.25", "12.5 %", "1e-3", "one")]
    ['1/6', '1/4', '1/8', '1/1000', 'None']
    """
    text = text.strip().replace("−", "-").replace("⁄", "/")
    top, slash, bottom = text.removesuffix("%").partition("/")
    value = _read_decimal(top)
    if value is not None and slash:
        divisor = _read_decimal(bottom)
        value = value / divisor if divisor else None
    return value / 100 if value is not None and text.endswith("%") else value


def read_number(value: object) -> "mpq | RationalFunction":
    """Return a user's number as an ``mpq``, or as a ``RationalFunction`` if it holds symbols or irrational parts."""
    if type(value) is mpq:
        return value
    if is_sympy(value):
        from exactgames.numbers.symbolic import from_sympy

        return from_sympy(value)
    if isinstance(value, numbers.Rational):
        return mpq(int(value.numerator), int(value.denominator))
    if isinstance(value, str | Decimal):
        if (number := read_text(str(value))) is not None:
            return number
    elif isinstance(value, numbers.Real):
        return read_float(value)
    # The remaining types are known by name, since their modules are slow to import or import this one.
    elif type(value).__name__ in ("fmpq", "fmpz"):
        return mpq(str(value))
    elif type(value).__name__ == "RationalFunction":
        return cast("RationalFunction", value)
    elif is_truth(value):  # numpy's
        return mpq(bool(value))
    elif any(kind.__name__ == "Bounds" for kind in type(value).__mro__):
        raise ArgumentError(f"Here a number must be exact, and {value} is only bounds. Leave out digits, if given.")
    raise ArgumentError(f'{brief(value)} is not a number. Write one as Fraction(1, 6), "1/6", "0.25" or "25%".')


def read_probability(value: object) -> Scalar:
    """Read a number as `read_number` does, and raise `ProbabilityError` if it is unreadable or negative."""
    try:
        number = read_number(value)
    except ArgumentError as error:
        raise ProbabilityError(str(error)) from None
    if number < 0 if isinstance(number, int | mpq) else number.is_negative():
        raise ProbabilityError(f"The probability {number} is negative.")
    return number


def read_rational(name: str, value: object) -> mpq:
    """Return the value of the argument called `name` as an ``mpq``. Refuse anything but a rational number."""
    try:
        number = read_number(value)
    except ArgumentError as error:
        raise ArgumentError(f"{name}: {error}") from None
    if not isinstance(number, mpq):
        raise ArgumentError(f"{name} must be a rational number, not {brief(value)}.")
    return number


def read_whole(name: str, value: object, least: int | None = 0) -> int:
    """Return the value of the argument called `name` as an int. Refuse one that is not whole, or is below `least`.

    >>> read_whole("n", 0, least=1)
    Traceback (most recent call last):
    exactgames.errors.ArgumentError: n must be a whole number of at least 1, not 0.
    """
    number: mpq | None = None
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        number = mpq(int(value.numerator), int(value.denominator))
    elif isinstance(value, float) and value.is_integer():
        number = mpq(value)
    if number is None or number.denominator != 1 or (least is not None and number < least):
        shown = brief(value) if number is None or isinstance(value, float) else number
        bound = "" if least is None else f" of at least {least}"
        raise ArgumentError(f"{name} must be a whole number{bound}, not {shown}.")
    return int(number)
