"""Where the description of a state begins: the variables of each frame, and what a run has changed in the world."""

import ctypes
import sys
from collections.abc import Mapping, Sequence
from itertools import repeat
from types import FrameType
from typing import TYPE_CHECKING

from exactgames.explore.programs.snapshot import MISSING, Holder

if TYPE_CHECKING:
    from exactgames.explore.programs.stack import StackLevel

_EVER_MISSING = repeat(MISSING)


class Variables:
    """Some of the variables of one frame."""

    __slots__ = ("level", "names")

    FIRST = 2  # the place of the first among the parts

    def __init__(self, level: "StackLevel", names: Sequence[str]) -> None:
        self.level, self.names = level, names

    def parts(self) -> list[object]:
        _, standing, variables, context = self.level
        return [standing.stop, context, *map(variables.get, self.names, _EVER_MISSING)]


class Changes:
    """The `contents` of something that was there before the run. If it has named variables, those of `names`."""

    __slots__ = ("contents", "holder", "names")

    FIRST = 2

    def __init__(self, holder: Holder, names: Sequence[str] | None, contents: Sequence[object]) -> None:
        self.holder, self.names, self.contents = holder, names, contents

    def parts(self) -> list[object]:
        return [self.holder, self.names and " ".join(self.names), *self.contents]

    def now(self) -> "Changes":
        """Return the same parts of the holder, as they are now."""
        contents = self.holder.read()
        if self.names and self.holder.names:
            by_name: Mapping[str, object] = dict(zip(self.holder.names, contents))
            contents = [by_name[name] for name in self.names]
        return Changes(self.holder, self.names, contents)


def set_variables(frame: FrameType, values: Mapping[str, object]) -> None:
    frame.f_locals.update(values)
    if sys.version_info < (3, 13):  # where that is only a copy
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)
