"""Text that shows a stand-in, such as ``f"turn {turns}"``, and is left unspelt for as long as nobody reads it."""

from collections.abc import Sequence
from typing import NoReturn

from exactgames.explore.tracing.opaque import Opaque, look_at


class Wording(Opaque):
    """The text of an f-string that shows a stand-in. It can be passed around and printed, but not read."""

    __slots__ = ("_shown",)

    def __init__(self, shown: object) -> None:
        self._shown = shown

    def __add__(self, other: object) -> "Wording":
        if type(other) not in (str, Wording):
            self.look()
        return self

    __radd__ = __add__

    def look(self) -> NoReturn:
        look_at(self._shown)
        hash(self._shown)  # a uniform draw refuses this
        raise AssertionError("only a stand-in is left unspelt")


def joined(pieces: Sequence[str | Wording]) -> str | Wording:
    for piece in pieces:
        if type(piece) is Wording:
            return piece
    return "".join(pieces)  # type: ignore[arg-type]
