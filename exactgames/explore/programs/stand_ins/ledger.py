"""What the stand-ins of one program share: whether they are being made, and the hopes that they rest on."""

from collections.abc import Callable
from threading import get_ident
from typing import NoReturn

from exactgames.explore.tracing.opaque import StandIn
from exactgames.explore.tracing.reals import Marks, Real, Reals, Total, is_rounded
from exactgames.explore.tracing.tracers import Tracer


class Ledger:
    """`learn` is called when a hope has been given up, and does not return. `hope_again` makes all draws late anew."""

    def __init__(self, reals: Reals, learn: Callable[[], NoReturn], hope_again: Callable[[], None]) -> None:
        self.reals, self.learn, self.hope_again = reals, learn, hope_again
        self.thread: int | None = None  # in which stand-ins are being made

    def is_open(self) -> bool:
        return self.thread == get_ident()

    def is_number(self, value: object) -> bool:
        return (kind := type(value)) in self.reals.kinds or kind is Tracer or kind is Total


class Hope(StandIn):
    """That the program never reads what one place in it makes. It `is_held` from the first that it is needed."""

    __slots__ = ("_ledger", "is_given_up", "is_held")

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self.is_held, self.is_given_up = ledger, False, False

    def hold(self) -> None:
        """Begin again if runs so far were made without this hope, since they would not match later ones."""
        if not (self.is_held or self.is_given_up):
            self.is_held = True
            self._ledger.learn()

    def look(self) -> NoReturn:
        self.is_held, self.is_given_up = False, True
        self._ledger.learn()


class Reordering(Hope):
    """A sum that is not added up in the program's own order. If it has rounded floats, nothing may depend on it."""

    __slots__ = ()

    def allows(self, amount: object) -> bool:
        if is_rounded(amount):
            self.hold()
        return not self.is_given_up

    def doubted(self, total: Real) -> Real:
        """Return the sum so far, in a form that cannot be read if its rounding may differ from the program's."""
        if not (self.is_held and self._ledger.is_open()):
            return total
        if type(total) is Total:
            marks = total._marks
            return total._with(total._value, total._term, marks._replace(doubts=marks.doubts | {self}))
        if not issubclass(type(total), float):
            return total
        if (amount := self._ledger.reals.exact(total)) is None:
            self.look()
        return Total(self._ledger.reals, total, amount, Marks(doubts=frozenset({self})), None, frozenset())
