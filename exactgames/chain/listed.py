"""`ListedChain`: the states and moves of a finite chain, in the user's own terms."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Generic, cast

from exactgames.chain.data import ChainData
from exactgames.chain.moves import Move, S, Start
from exactgames.numbers.convert import to_public
from exactgames.numbers.types import Number


class ListedChain(Generic[S]):
    """The part of `Chain` that solves nothing. It is all that the code which saves or shows a chain needs."""

    def __init__(self, data: ChainData) -> None:
        self._data = data

    @property
    def states(self) -> tuple[S, ...]:
        """The states, in the order in which they were met or listed.

        >>> eg.games.dice(2).states
        (2, 1, 0)
        """
        return cast("tuple[S, ...]", self._data.state_tuple)

    @property
    def endings(self) -> frozenset[S]:
        """The states at which play stops.

        >>> sorted(eg.games.ruin(2, 5).endings)
        [0, 5]
        """
        return cast("frozenset[S]", self._data.ending_states)

    @property
    def start(self) -> S | Start[S]:
        """The starting state, or a `Start` if it is random.

        >>> eg.games.ruin(2, 5).start
        2
        """
        chances = {cast(S, self._data.states[i]): to_public(chance) for i, chance in self._data.start.items()}
        return Start(chances) if len(chances) > 1 else next(iter(chances))

    @property
    def labels(self) -> Mapping[str, frozenset[S]]:
        """The named sets of states, which only a file can give. A label's name stands wherever a predicate does.

        >>> dict(eg.games.dice(2).labels)
        {}
        """
        return MappingProxyType(
            {name: frozenset(self.states[i] for i in members) for name, members in self._data.labels.items()}
        )

    @property
    def rewards(self) -> Mapping[str, Mapping[tuple[S, S], Number]]:
        """The named rewards by ``(state, next_state)``, which only a file can give. `total` takes their names.

        >>> dict(eg.games.dice(2).rewards)
        {}
        """
        return MappingProxyType(
            {
                name: {(self.states[i], self.states[j]): to_public(value) for (i, j), value in table.items()}
                for name, table in self._data.named_rewards.items()
            }
        )

    def moves(self, state: S) -> list[Move[S]]:
        """Return each ``(next_state, probability, reward)`` from a state. An ending has none.

        >>> eg.games.dice(1).moves(1)[0]
        Move(next_state=1, probability=Fraction(5, 6), reward=Fraction(0, 1))
        """
        return self._data.moves(self._data.number_of(state))
