"""What all stand-ins share: any use that one does not provide for is a *look*, which ends the run."""

from typing import NoReturn

from exactgames.explore.replay.trail import Abandon

BINARY = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = (
    "lt le gt ge eq ne hash bool neg pos abs invert index int float complex round floor ceil trunc bytes str format "
    "repr len iter next reversed contains getitem setitem delitem call enter exit getattr dir sizeof reduce_ex"
)
OPERATIONS = frozenset(
    f"__{name}__" for name in [*_OTHERS.split(), *(side + sign for sign in BINARY.split() for side in ("", "r"))]
)


class Learnt(Abandon):
    """A hope has proved false, and is given up. Whatever was found while it was held must be found again."""


class StandIn:
    """What the user's code gets in place of a value, so that we learn what it needs of that value."""

    __slots__ = ()

    def look(self) -> NoReturn:
        """See to it that the next run has the real value here, and end this one."""
        raise NotImplementedError


class Opaque(StandIn):
    """A stand-in for which every operation is a look, unless its class says otherwise."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> NoReturn:  # type: ignore[override]
        """What `isinstance` asks for."""
        _look(self)


def _look(stand_in: Opaque, *_: object, **__: object) -> NoReturn:
    type(stand_in).look(stand_in)


for _name in OPERATIONS:
    setattr(Opaque, _name, _look)


def is_stand_in(value: object) -> bool:
    return issubclass(type(value), StandIn)


def look_at(value: object) -> None:
    """End the run if this is a stand-in."""
    if issubclass(kind := type(value), StandIn):
        kind.look(value)  # type: ignore[arg-type]
