"""Applying the user's `key`, and checking the symmetry that it claims.

A merged state must play as the one that stands for it does. To check that is to look its next states up, so that they
are checked in their turn. If that comes to an end, every state of the game without the key has been checked.
"""

from exactgames.chain.moves import State, UserFunction
from exactgames.errors import RulesError, brief
from exactgames.explore.numbering import require_state
from exactgames.runtime.limits import how_to_raise, limit
from exactgames.runtime.usercode import call, holds, is_ours, require_function, warn

ALWAYS_CHECKED = 100
SPACING = 1.1
DEEPEST = 50  # moves from an explored state, beyond a few for each of those, at which the states seem to have no end


class Symmetry:
    """The user's `key`. It keeps the first states that it merges to check, and ever sparser later ones as samples."""

    def __init__(self, key: UserFunction, until: UserFunction | None) -> None:
        require_function("key", key, "lambda hand: tuple(sorted(hand))")
        self.key, self.until = key, until
        self._samples: list[tuple[State, State]] = []
        self._met: dict[State, State] = {}
        self._unchecked: list[State] = []
        self._merged = self._lookups = 0
        self._next_sample = 0.0
        # The keys of the built-in games have tests of their own, and an infinite chain is never explored in full.
        self._is_the_users = not is_ours(getattr(getattr(key, "__code__", None), "co_filename", ""))
        self._most = limit("key_checks") if self._is_the_users else ALWAYS_CHECKED

    def __call__(self, state: State) -> State:
        result = call("key", self.key, state)
        try:
            if result is None or result is NotImplemented:
                raise TypeError
            hash(result)
        except TypeError:
            require_state(result, f"The key of state {brief(state)}")
        self._lookups += 1
        if result != state and state not in self._met:
            if self.until and holds("until", self.until, state) != holds("until", self.until, result):
                raise self.broken(state, result, "only one of them is an ending")
            if len(self._met) <= self._most:
                self._met[state] = result
                self._unchecked.append(state)
            self._merged += 1
            if self._merged > self._next_sample:
                self._samples.append((state, result))
                self._next_sample = self._merged * SPACING if len(self._samples) >= ALWAYS_CHECKED else 0
        return result

    def check(self, behaviour: UserFunction, states: int | None) -> None:
        """Refuse the key if a merged state plays unlike its own. `states` is how many it has, if that is known."""
        known: dict[State, object] = {}

        def compare(state: State, canonical: State) -> None:
            if canonical not in known:
                known[canonical] = behaviour(canonical)
            if behaviour(state) != known[canonical]:
                raise self.broken(state, canonical, "play differs from the two")

        for sample in self._samples:
            compare(*sample)
        if states is None or not self._is_the_users:
            return
        last = self._lookups + self._most
        for _ in range(DEEPEST + 4 * states):
            level, self._unchecked = self._unchecked, []
            while level and self._lookups < last:
                compare(state := level.pop(), self._met[state])
            if level or not self._unchecked:
                break
        if level or self._unchecked or len(self._met) > self._most:
            warn(
                "The answer rests on the key. No state was found that refutes it, but the game without it is too large "
                f"to check them all, by the limit key_checks. {how_to_raise('key_checks')}"
            )

    @staticmethod
    def broken(state: State, canonical: State, reason: str) -> RulesError:
        return RulesError(f"key merges state {brief(state)} into {brief(canonical)}, but {reason}. It is no symmetry.")
