"""A program's result, with holes where it held tracers."""

import copy
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple, NoReturn

from gmpy2 import mpq

from exactgames.chain.leaves import floats_replaced
from exactgames.chain.parts import attributes
from exactgames.chain.strict_equality import has_identity, is_fixed
from exactgames.errors import RulesError
from exactgames.explore.programs.freezing import Freezer, Frozen
from exactgames.explore.programs.rewriting.liveness import Standings
from exactgames.explore.programs.rewriting.plan import Plan
from exactgames.explore.programs.stand_ins.decks import Decks
from exactgames.explore.replay.uniform import Linear
from exactgames.explore.tracing.opaque import look_at
from exactgames.explore.tracing.reals import Marks, Reals, Total
from exactgames.explore.tracing.terms import Affine, Amount, as_affine
from exactgames.explore.tracing.trace import Trace
from exactgames.explore.tracing.tracers import TRACED, specimen
from exactgames.explore.weights import FloatReader
from exactgames.numbers.as_meant import STAND_INS, nearest_float


class Looked(BaseException):
    """A function of the result needs the value of a total."""


@dataclass(eq=False)
class Hole:
    kind: type[int | float | Fraction]

    def number(self, amount: Amount) -> int | float | Fraction:
        exact = mpq(amount)
        return self.kind(Fraction(int(exact.numerator), int(exact.denominator)))

    def __repr__(self) -> str:
        return "<total>"


def require_real(frozen: Frozen) -> None:
    """Look at every stand-in but the tracers. A uniform draw refuses."""
    for part in frozen.parts:
        if issubclass(type(part), Linear):
            hash(part)
        if type(part) not in TRACED:
            look_at(part)


class Template(NamedTuple):
    shape: object
    holes: tuple[Hole, ...]
    shared: tuple[object, ...]  # the user's own objects in it, which are not copied

    @staticmethod
    def of(result: object, frozen: Frozen, known: Mapping[int, object], changed: Collection[int]) -> "Template":
        """A copy, since the result may be something that is put back as it was after the run."""
        kinds = [type(specimen(tracer)) for tracer in frozen.tracers]
        holes = tuple(Hole(next((k for k in (float, Fraction) if issubclass(kind, k)), int)) for kind in kinds)
        shared = [part for part in frozen.parts if id(part) in known and type(part) not in (list, dict, set)]
        if any(identity in changed for identity in frozen.met):
            for part in shared:
                if has_identity(type(part)) and hasattr(part, "__dict__") and not callable(part) and not is_fixed(part):
                    raise RulesError(
                        f"The result holds a {type(part).__name__} that was there before the game, which changes it. "
                        "Neither it nor a copy can stand for that. Return a field, as in eg.exact(lambda: play().name)."
                    )
            shared = []
        elif not holes and is_fixed(result):
            shared = [result]
        memo: dict[int, object] = dict(zip(map(id, [*frozen.tracers, *shared]), [*holes, *shared]))
        given = len(memo)
        shape = copy.deepcopy(result, memo)
        # Questions cannot look into an object that has no ==, so its floats are made here as a total's would be.
        for made in list(memo.values())[given:]:
            for name, part in attributes(made).items() if has_identity(type(made)) else ():
                if (tidy := floats_replaced(part, nearest_float)) is not part:
                    object.__setattr__(made, name, tidy)
        if type(shape).__module__ == "numpy" and getattr(shape, "shape", None) == ():
            shape = shape.item()  # type: ignore[attr-defined]
        return Template(shape, holes, tuple(shared))

    def holding(self, values: Sequence[object]) -> object:
        if not self.holes:
            return self.shape
        return copy.deepcopy(self.shape, dict(zip(map(id, [*self.holes, *self.shared]), [*values, *self.shared])))

    def partly_filled(self, values: Sequence[int | None]) -> "Template":
        """Return the template with these whole numbers in its holes. A hole stays where the value is None."""
        if all(value is None for value in values):
            return self
        shape = self.holding([hole if value is None else value for hole, value in zip(self.holes, values)])
        return Template(shape, tuple(hole for hole, value in zip(self.holes, values) if value is None), self.shared)

    def mapped(
        self, function: Callable[[object], object], numbers: Sequence[Affine], least: Sequence[mpq | None] = ()
    ) -> "tuple[Template, list[Affine]]":
        """The function's result, where the holes stand for these `numbers`. It raises `Looked` if it needs them.

        Each may be known to be at `least` something.
        """

        def looked(*_: object) -> NoReturn:
            raise Looked

        reals = Reals(FloatReader())
        reals.kinds |= STAND_INS  # which the function gets for the result's other numbers
        trace = Trace((), frozenset(), {}, looked, reals)
        tracers = []
        for hole, number, low in zip_longest(self.holes, numbers, least):
            above = None if low is None else math.ceil(low) - 1
            value = hole.kind(1 if above is None else above + 1)
            tracers.append(Total(reals, value, number, Marks(above), trace, frozenset()))
        known = {id(part): part for part in self.shared}
        try:
            result = function(self.holding(tracers))
            frozen = Freezer(known, Standings(Plan()), Decks(looked, looked), False).freeze([result])
        except Exception:
            if not tracers:
                raise
            raise Looked from None  # a total may be to blame, and the listed values will tell
        if not frozen.tracers:
            return Template(result, (), ()), []
        return Template.of(result, frozen, known, ()), [as_affine(total._term) for total in frozen.tracers]

    def filled(self, amounts: Sequence[Amount]) -> object:
        return self.holding([hole.number(amount) for hole, amount in zip(self.holes, amounts)])
