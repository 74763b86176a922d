"""A uniform draw that is compared just once, with a chance that may depend on the state."""

import math
from collections.abc import Hashable
from fractions import Fraction
from typing import Any, NoReturn

from gmpy2 import mpq

from exactgames.explore.programs.stand_ins.late import Decider
from exactgames.explore.replay.uniform import Uniform
from exactgames.explore.tracing.opaque import Opaque
from exactgames.explore.tracing.quotients import Quotient
from exactgames.explore.tracing.reals import Total


class Coin(Opaque):
    """Its choice is recorded alike whether the chance is traced or a float. `_draw` is told the outcome."""

    __slots__ = ("_decider", "_draw", "_is_tossed", "_site")

    def __init__(self, decider: Decider, site: Hashable, draw: Uniform) -> None:
        self._decider, self._site, self._draw, self._is_tossed = decider, site, draw, False

    def look(self) -> NoReturn:
        self._decider.give_up(Coin, self._site)

    def parts(self) -> list[object]:
        return [self._is_tossed]

    def __lt__(self, chance: Any) -> bool:
        if type(chance) is Total:
            chance.look()
        if type(chance) is Quotient:
            top, bottom = chance._top, chance._bottom
        elif type(chance) in (int, float, Fraction) and math.isfinite(chance):
            top, bottom = map(int, mpq(self._draw.trail.floats.number(chance)).as_integer_ratio())
        else:
            self.look()
        if self._is_tossed:
            self.look()
        self._is_tossed = True
        if top <= 0 or top >= bottom:
            return bool(top > 0)
        is_below = self._decider.is_below(self, top, bottom - top)
        if type(chance) is not Quotient:
            self._draw.interval = (mpq(0), mpq(top, bottom)) if is_below else (mpq(top, bottom), mpq(1))
        return is_below

    def __gt__(self, chance: object) -> bool:
        return not self < chance

    __le__, __ge__ = __lt__, __gt__
