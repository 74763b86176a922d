"""A chain whose states and moves are all listed, as in a graph, a matrix or a file."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache, partial

from exactgames.chain.data import NO_MOVES, ChainData, stuck
from exactgames.chain.moves import State, UserFunction
from exactgames.errors import ArgumentError, brief, nearest
from exactgames.explore.from_rules import split_pairs
from exactgames.explore.numbering import Numbering, rows_and_rewards, start_chances, stays_put
from exactgames.explore.weights import Weigher
from exactgames.numbers.reading import read_number
from exactgames.runtime.garbage import rarely_collected
from exactgames.runtime.usercode import holds, require_function


def endings_among(states: Iterable[State], until: UserFunction | None) -> list[State] | None:
    if until is None:
        return None
    require_function("until", until)
    return [state for state in states if holds("until", until, state)]


def no_such_state(state: State, role: str, states: Sequence[State]) -> ArgumentError:
    hint = nearest(brief(state), map(brief, states[:1000]))
    return ArgumentError(f"{role}, {brief(state)}, is not a state of this chain. {hint}")


def from_moves(
    moves: Mapping[State, Iterable[tuple[Hashable, object]]],
    start: object,
    *,
    endings: Iterable[State] | None = None,
    labels: Mapping[str, Iterable[State]] | None = None,
    rewards: Mapping[str, Mapping[tuple[State, State], object]] | None = None,
) -> ChainData:
    """Return the chain that has these (target, probability) pairs at each state.

    States keep the order of `moves`, whether or not the start reaches them. Other targets have no moves. Without
    `endings`, play ends at each state whose moves all lead back to it.
    """
    numbering, weigher = Numbering(), Weigher()
    for state in moves:
        numbering.number(state, "A state")
    rows, absorbing = [], set()
    with rarely_collected():
        for i, state in enumerate(numbering.states):
            targets, _, _ = weighed = weigher.weigh(state, *split_pairs(state, list(moves.get(state, ()))))
            row = numbering.row(state, weighed) if targets else stuck(i)
            numbering.met.clear()
            rows.append(row)
            if row.targets[0] == i and stays_put(state, weighed):
                absorbing.add(i)
    rows, own_rewards = rows_and_rewards(rows)

    def number(state: State, role: str) -> int:
        known = len(numbering)
        if (i := numbering.number(state, role)) >= known:
            raise no_such_state(state, role, numbering.states[:known])
        return i

    for state, _ in start_chances(start):
        number(state, "The start")
    ended = frozenset(absorbing if endings is None else (number(state, "An ending") for state in endings))
    for i in ended:
        rows[i] = NO_MOVES
        own_rewards.pop(i, None)
    labelled, named = {}, {}
    for name, states in (labels or {}).items():
        labelled[name] = frozenset(number(state, f"A state labelled {name}") for state in states)
    rewarded = cache(partial(number, role="A rewarded state"))
    for name, table in (rewards or {}).items():
        named[name] = {(rewarded(a), rewarded(b)): read_number(reward) for (a, b), reward in table.items()}
    chances = numbering.start(start)
    weigher.check_symbols(chances)
    symbolic = weigher.symbolic or numbering.symbolic
    return ChainData(tuple(numbering.states), rows, ended, chances, symbolic, own_rewards, labelled, named)
