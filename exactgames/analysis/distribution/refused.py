"""The law of a result that cannot be solved as a whole, although some of its parts can."""

from contextlib import nullcontext
from typing import NoReturn

from exactgames.errors import LimitError


class RefusedLaw:
    """A law that refuses every question, with this message."""

    description, is_symbolic, lock = "result", False, nullcontext()

    def __init__(self, message: str) -> None:
        self.message = message

    def _refuse(self, *_: object) -> NoReturn:
        raise LimitError(self.message)

    is_finite_list = example = items = moment = finite = require_ordered_infinity = _refuse
    pmf = cdf = quantile = mode = pgf = pmf_formula = _refuse
