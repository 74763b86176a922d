"""Texts and truth values in slots. Each has a number for its code, and a `Coded` stands for it while that is traced."""

import operator
from collections.abc import Callable
from typing import Any, NoReturn, Self

from exactgames.explore.tracing.opaque import BINARY, Opaque

LONGEST_CODED = 40  # letters


class Codes:
    """The code of each text, in the order in which they are met. A truth value has that of the number it equals."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._codes: dict[str, int] = {}

    def code(self, value: str | bool) -> int:
        if isinstance(value, bool):
            return int(value)
        if value not in self._codes:
            self._codes[value] = len(self._texts)
            self._texts.append(value)
        return self._codes[value]

    def decoded(self, kind: type, code: Any) -> object:
        """Return the value with this code or, for a tracer, its stand-in."""
        if type(code) is not int:
            return Coded(self, kind, code)
        return bool(code) if kind is bool else self._texts[code]


def uncoded(value: Any) -> Any:
    """Return the text or truth value that a `Coded` stands for, which pins it. Anything else is returned as it is."""
    return value.pinned() if type(value) is Coded else value


def _on_the_value(function: Callable[..., object], is_reflected: bool = False) -> Callable[..., Any]:
    return lambda *operands: function(*map(uncoded, operands[:: -1 if is_reflected else 1]))


def _as_a_number(function: Callable[..., object], is_reflected: bool = False) -> Callable[..., Any]:
    """Return an operator that adds a truth value to whole numbers without reading it."""

    def apply(coded: "Coded", other: Any) -> object:
        if coded._kind is bool and type(other) is Coded and other._kind is bool:
            other = other._code
        is_whole = coded._kind is bool and type(other) in (int, bool, type(coded._code))
        operands = (coded._code if is_whole else coded.pinned()), uncoded(other)
        return function(*operands[:: -1 if is_reflected else 1])

    return apply


class Coded(Opaque):
    """A text or a truth value whose `_code` is a tracer. Nearly any use pins that, and goes on with the real value."""

    __slots__ = ("_code", "_codes", "_kind")

    def __init__(self, codes: Codes, kind: type, code: Any) -> None:
        self._codes, self._kind, self._code = codes, kind, code

    def look(self) -> NoReturn:
        self._code.look()
        raise AssertionError("a look ends the run")

    def pinned(self) -> object:
        return self._codes.decoded(self._kind, self._code.pinned())

    @property
    def _value(self) -> object:
        return self._codes.decoded(self._kind, self._code._value)

    def __eq__(self, other: object) -> bool:
        if type(other) is Coded and other._kind is self._kind:
            return bool(self._code == other._code)
        if type(other) is str and self._kind is str and len(other) <= LONGEST_CODED:
            return bool(self._code == self._codes.code(other))
        return self.pinned() == uncoded(other)

    def __ne__(self, other: object) -> bool:
        return not self == other if type(other) in (Coded, str) else self.pinned() != other

    def __hash__(self) -> int:
        return hash(self.pinned())

    def __getattr__(self, name: str) -> Any:  # type: ignore[override]
        if name.startswith("__"):
            self.look()
        return getattr(self.pinned(), name)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __copy__ = __deepcopy__


for _name in {*BINARY.split()} - {"divmod", "pow", "matmul"}:
    _make = _as_a_number if _name in ("add", "sub") else _on_the_value
    setattr(Coded, f"__{_name}__", _make(getattr(operator, f"__{_name}__")))
    setattr(Coded, f"__r{_name}__", _make(getattr(operator, f"__{_name}__"), is_reflected=True))
for _name in "lt", "le", "gt", "ge", "neg", "getitem", "contains":
    setattr(Coded, f"__{_name}__", _on_the_value(getattr(operator, _name)))
for _function in bool, str, repr, format, len, iter:
    setattr(Coded, f"__{_function.__name__}__", _on_the_value(_function))
