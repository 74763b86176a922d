"""A chain in continuous time, from a function that gives the rate of each move.

It is kept as its chain of jumps, whose chances are in proportion to the rates, and the total rate out of each state.
"""

from collections.abc import Sequence
from dataclasses import replace

from exactgames.chain.data import ChainData
from exactgames.chain.game import Game
from exactgames.chain.moves import State
from exactgames.errors import ArgumentError, ProbabilityError, RulesError, brief
from exactgames.explore.from_rules import Stepper
from exactgames.explore.weights import FloatReader, Moves, require_one_sign
from exactgames.numbers.convert import divide, is_rational
from exactgames.numbers.types import Scalar

FLOAT_ERROR = 10**13  # a sum of floats is right to one part in this many


def is_minus_the_rest(diagonal: Scalar, row: Sequence[Scalar]) -> bool:
    """Return whether the row of a generator adds up to 0. Its diagonal is redundant, so it may have rounding errors."""
    total = sum(row)
    return bool(total == 0 or (is_rational(total) and is_rational(diagonal) and abs(total) * FLOAT_ERROR < -diagonal))


def jumps(state: State, targets: Sequence[object], rates: Sequence[Scalar]) -> tuple[list[Scalar], Scalar]:
    """Return the chance of each move, and the total rate. The rates may include the diagonal of a generator matrix."""
    own = [place for place, target in enumerate(targets) if target == state]
    if len(own) == 1 and is_minus_the_rest(rates[own[0]], rates):
        rates = [0 if place in own else rate for place, rate in enumerate(rates)]
    for target, rate in zip(targets, rates):
        if is_rational(rate) and rate < 0:
            raise ProbabilityError(
                f"The rate from state {brief(state)} to {brief(target)} is {rate}, which is negative."
                + (" On the diagonal, write 0 or minus the rest of the row." if target == state else "")
            )
    require_one_sign(f"The rates from state {brief(state)}", [rate for rate in rates if rate])
    total = sum(rates)
    return [divide(rate, total or 1) for rate in rates], total


class RateStepper(Stepper):
    """Finds the jumps whose rates the user's `step` lists, and keeps the total rate out of each state."""

    def __init__(self, game: Game, floats: FloatReader | None = None) -> None:
        super().__init__(game, floats)
        self.key = game.key
        self.totals: dict[State, Scalar] = {}
        self.weigh = self._weigh_rates

    def _weigh_rates(self, state: State, targets: Sequence[object], given: tuple[object, ...]) -> Moves:
        try:
            rates = list(map(self.floats.number, given))
        except ArgumentError as error:
            raise ProbabilityError(f"A rate from state {brief(state)}: {error}") from None
        chances, total = jumps(state, targets, rates)
        self.totals[state] = total
        self.weigher.symbolic |= not is_rational(total)
        return self.weigher.weigh(state, targets, tuple(chances))

    def timed(self, data: ChainData) -> ChainData:
        """Return the chain of jumps that was explored, with its rates."""
        for state, total in self.totals.items():  # the spot checks of a key see only the jumps
            if self.key and self.totals.get(merged := self.key(state), total) != total:
                raise RulesError(f"key merges state {brief(state)} into {brief(merged)}, but their rates differ.")
        return with_rates(data, [self.totals.get(state) or 1 for state in data.states])


def with_rates(data: ChainData, rates: list[Scalar]) -> ChainData:
    """Return the chain of jumps in continuous time, where each state is left at its own total rate."""
    is_symbolic = data.symbolic or not all(map(is_rational, rates))
    if is_symbolic:
        require_one_sign("The chances and rates", [*(weight for row in data.rows for weight in row.weights), *rates])
    return replace(data, rates=rates, symbolic=is_symbolic)
