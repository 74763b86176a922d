"""What the rules are for all large values of a counter, read from their code.

A state is a *phase*, which is everything but the counter, at a *level*. Levels rise away from the start, so a counter
that has no bound on either side has two tails.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from gmpy2 import mpq

from exactgames.analysis.structure import reached_in_order
from exactgames.chain.game import Game
from exactgames.chain.moves import State
from exactgames.chain.state_tests import IsState, StateFormula, leaves_of
from exactgames.expressions.trees import Node, apply, free_names, name, number, replace
from exactgames.numbers.convert import sums_by_key
from exactgames.reasoning.reading.game import lifted_rules, offers_from
from exactgames.reasoning.reading.paths import Unfollowed
from exactgames.reasoning.reading.running import asked, is_true, lifted
from exactgames.reasoning.reading.values import SymbolicNumber, amount, is_number, kind_of, tree
from exactgames.unbounded.large_counter import LEVEL, ONE, ZERO, FarPaths, LargeCounter, NeedsPeriod, Ratio

MOST_PHASES = 40
LONGEST_JUMP = 400

Place: TypeAlias = tuple[int, ...]  # the indices that lead to the counter, in nested tuples
Phase: TypeAlias = State  # the state at level 0


class SeveralCounters(Unfollowed):
    def __init__(self) -> None:
        super().__init__(f"it has several counters, or more than {MOST_PHASES} phases")


def _counters(state: object, place: Place = ()) -> Iterator[tuple[Place, int]]:
    if type(state) is int:
        yield place, state
    elif isinstance(state, tuple):
        for index, part in enumerate(state):
            yield from _counters(part, (*place, index))


def _with_part(state: object, place: Place, part: object) -> object:
    if not place:
        return part
    assert isinstance(state, tuple)
    index = place[0]
    return tuple.__new__(type(state), [*state[:index], _with_part(state[index], place[1:], part), *state[index + 1 :]])


def _part(state: object, place: Place) -> object:
    for index in place:
        state = state[index] if isinstance(state, tuple) and index < len(state) else None
    return state


def likely_counter(states: Sequence[State]) -> Place:
    """Return the place of the part that varies most among these states. It only says where to look for a counter."""
    values = Counter(place for place, _ in {pair for state in states for pair in _counters(state)})
    if not values:
        raise Unfollowed("its states are neither ints nor tuples that hold one")
    [(place, _)] = values.most_common(1)
    if len({_with_part(state, place, 0) for state in states if type(_part(state, place)) is int}) > MOST_PHASES:
        raise SeveralCounters
    return place


@dataclass(frozen=True)
class Axis:
    """A way to split states into levels and phases. The counter is ``sign * (period * level + remainder)``.

    The remainder is a part of the phase.
    """

    place: Place
    sign: int
    period: int = 1

    def split(self, state: object) -> tuple[int, Phase] | None:
        if type(counter := _part(state, self.place)) is not int:
            return None
        level, remainder = divmod(self.sign * counter, self.period)
        return level, _with_part(state, self.place, self.sign * remainder)

    def counter(self, level: int, phase: Phase) -> int:
        first = _part(phase, self.place)
        assert isinstance(first, int)
        return first + self.sign * self.period * level

    def state(self, level: int, phase: Phase) -> State:
        return _with_part(phase, self.place, self.counter(level, phase))


class Jump(NamedTuple):
    """A move to the phase `target`, so many levels up. Without a `rise`, the target is one state whatever the level."""

    rise: int | None
    target: State
    chance: Ratio
    reward: Ratio
    rate: Ratio = ONE  # in continuous time, the total rate out of the state


class Tail:
    """The moves at high levels. `jumps` has those of each phase that was read, and none for an ending."""

    def __init__(self, game: Game, axis: Axis) -> None:
        self.game, self.axis = game, axis
        self.jumps: dict[Phase, list[Jump]] = {}
        self.large = LargeCounter()

    def read(self, first: Phase) -> None:
        """Read a phase and all that it leads to. If that raises `Unfollowed` or `NeedsPeriod`, nothing is learnt."""
        found: dict[Phase, list[Jump]] = {}
        waiting = [first]
        for phase in waiting:
            if phase not in self.jumps and phase not in found:
                if len(self.jumps) + len(found) == MOST_PHASES:
                    raise SeveralCounters
                found[phase] = self._jumps_from(phase)
                waiting += [jump.target for jump in found[phase] if jump.rise is not None]
        self.jumps |= found

    def reached_from(self, first: Phase) -> dict[Phase, list[Jump]]:
        phases = reached_in_order([first], lambda phase: (j.target for j in self.jumps[phase] if j.rise is not None))
        return {phase: self.jumps[phase] for phase in phases}

    def _jumps_from(self, phase: Phase) -> list[Jump]:
        paths, axis, value = FarPaths(self.large), self.axis, self.large.value
        rules = lifted_rules(self.game)
        counter = apply("+", axis.counter(0, phase), apply("*", axis.sign * axis.period, name(LEVEL)))
        state = _with_part(lifted(phase), axis.place, SymbolicNumber(counter, is_whole=True))

        def holds(test: object) -> bool:
            if isinstance(test, IsState):
                return bool(state == lifted(test.state))
            if isinstance(test, StateFormula):
                values = {name(item): number(x) for item, x in test.parameters.items() if isinstance(x, mpq)}
                values |= {name(item): tree(x) for item, x in zip(test.variables, leaves_of(state)) if is_number(x)}
                if len(leaves_of(state)) != len(test.variables) or set(map(name, free_names(test.formula))) - {*values}:
                    raise Unfollowed("the condition is about something other than numbers")
                return self.large.truth((), replace(test.formula, values))
            return is_true(lifted(test), state)

        def reward_of(own: Node, target: object) -> Ratio:
            if rules.reward is None:
                return value(own)
            return value(amount(asked(rules.reward, state, target)))

        def run() -> list[Jump]:
            if self.game.until and holds(self.game.until):
                return []
            jumps = []
            is_held = any(map(holds, self.game.held))
            for offer in () if is_held else offers_from(rules, state):
                target = offer.target if rules.key is None else asked(rules.key, offer.target)
                if offer.spans:
                    raise Unfollowed("it goes through a range whose ends depend on the counter")
                chance = value(apply("*", *paths.path.chances, offer.probability))
                if chance != ZERO:
                    jumps.append(Jump(*self._placed(target), chance, reward_of(offer.reward, target)))
            is_stuck = is_held or not (jumps or self.game.form == "turn")
            return [Jump(0, phase, ONE, reward_of(number(0), state))] if is_stuck else jumps

        ways = paths.every_way(run)
        paths.require_all_followed()
        offered = [jump for _, found in ways for jump in found]
        negative = [jump for jump in offered if self.large.sign(jump.chance) < 0]
        is_diagonal = self.game.form == "rates" and [(jump.rise, jump.target) for jump in negative] == [(0, phase)]
        if is_diagonal and sum((jump.chance for jump in offered), ZERO) == ZERO:  # the row of a generator matrix
            offered.remove(negative.pop())
        jumps = _merged(offered)
        total = sum((jump.chance for jump in jumps), ZERO)
        if jumps and total != ONE and self.game.form != "rates":
            raise Unfollowed("its chances do not add up to 1 for large values")
        if negative:
            raise Unfollowed("a chance or a rate is negative for large values")
        jumps = [jump._replace(chance=jump.chance / total, rate=total) for jump in jumps]
        stays = all((jump.rise, jump.target) == (0, phase) for jump in jumps)
        if stays and self.game.until is None and self.game.key:
            raise Unfollowed("it has a key, and no until")  # whether it stays put is then decided before the key
        return [] if stays and self.game.until is None else jumps

    def _placed(self, target: object) -> tuple[int | None, State]:
        """Return the rise and phase of a move's target or, if it is the same at every level, None and that state."""
        counter = _part(target, self.axis.place)
        ratio = self.large.value(counter.node) if isinstance(counter, SymbolicNumber) and counter.is_whole else None
        if ratio is None or ratio.constant is not None:
            return None, self._settled(target)
        first = (ratio - Ratio.polynomial(0, self.axis.sign * self.axis.period)).constant
        if first is None or abs(first) > LONGEST_JUMP:
            raise Unfollowed(f"its counter moves by more than {LONGEST_JUMP} in a turn")
        placed = self.axis.split(self._settled(_with_part(target, self.axis.place, int(first))))
        assert placed is not None
        return placed

    def _settled(self, value: object) -> State:
        """Return the plain value of a state, or of a part of one, that is the same at every high level."""
        if isinstance(value, tuple):
            return tuple.__new__(type(value), map(self._settled, value))
        if isinstance(value, SymbolicNumber) and value.is_whole:
            if (constant := self.large.value(value.node).constant) is None:
                raise SeveralCounters
            return int(constant)
        if value is None or isinstance(value, int | str | Fraction):
            return value
        raise Unfollowed(f"a state holds a {kind_of(value)}, where only ints, texts and tuples are followed")

    def moves_at(self, level: int, phase: Phase) -> dict[tuple[State, mpq], mpq]:
        """Return the chance of each next state and reward."""
        return sums_by_key(
            ((target if rise is None else self.axis.state(level + rise, target), reward.at(level)), chance.at(level))
            for rise, target, chance, reward, _ in self.jumps[phase]
        )


def _merged(jumps: Sequence[Jump]) -> list[Jump]:
    merged: dict[tuple[int | None, State, str], Jump] = {}
    for jump in jumps:
        known = merged.get(key := (jump.rise, jump.target, repr(jump.reward)))
        merged[key] = jump._replace(chance=jump.chance + known.chance) if known else jump
    return list(merged.values())


def read_tail(tail: Tail, state: State) -> Tail:
    """Return a tail that has read the phase of this state. It is a new one if the rules need a longer period."""
    while True:
        placed = tail.axis.split(state)
        assert placed is not None
        try:
            tail.read(placed[1])
            return tail
        except NeedsPeriod as need:
            place, sign, period = tail.axis.place, tail.axis.sign, tail.axis.period * need.args[0]
            if period > MOST_PHASES:
                raise Unfollowed(f"its rules repeat with a period of more than {MOST_PHASES}") from None
            tail = Tail(tail.game, Axis(place, sign, period))
