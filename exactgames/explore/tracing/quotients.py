"""A quotient of traced whole numbers, such as ``k / n``, that serves only as a chance."""

from typing import Any, NoReturn

from exactgames.explore.tracing.opaque import Opaque, look_at


class Quotient(Opaque):
    """The float `_top` over `_bottom`, at least one of which is a tracer. The latter is positive."""

    __slots__ = ("_bottom", "_top")

    def __init__(self, top: Any, bottom: Any) -> None:
        self._top, self._bottom = top, bottom

    def look(self) -> NoReturn:
        look_at(self._top)
        look_at(self._bottom)
        raise AssertionError("a look ends the run")

    def parts(self) -> NoReturn:
        """No state can hold it, since a replay has a float in its place."""
        self.look()

    def __rsub__(self, whole: object) -> "Quotient":
        if type(whole) is not int:
            self.look()
        return Quotient(whole * self._bottom - self._top, self._bottom)
