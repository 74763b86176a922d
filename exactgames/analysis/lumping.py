"""Quotients: merging states that behave alike.

A partition of the states gives a Markov chain when it is *lumpable*: the states of a block all have the same chance of
moving into each block. Here that must hold for each reward too. See Kemeny and Snell, 1960.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from exactgames.analysis.hitting import key_of
from exactgames.analysis.structure import everywhere
from exactgames.chain.data import NO_MOVES, ChainData
from exactgames.chain.moves import State, UserFunction
from exactgames.errors import ArgumentError, brief
from exactgames.explore.numbering import require_state
from exactgames.linalg.rows import Row, row_in_proportion
from exactgames.numbers.convert import divide, sums_by_key
from exactgames.numbers.types import Scalar
from exactgames.runtime.garbage import rarely_collected
from exactgames.runtime.usercode import require_function

Rewards = tuple[Scalar, ...]  # of one move: its own, and then each named one
BlockMoves = dict[tuple[int, Rewards], Scalar]  # the probability of each block and rewards


def _moves(data: ChainData, i: int) -> Iterator[tuple[int, tuple[Scalar, ...], Scalar]]:
    tables, divisor = data.named_rewards.values(), data.rows[i].divisor
    for j, weight, reward in data.weighted(i):
        rewards = (reward, *[table.get((i, j), 0) for table in tables]) if tables else (reward,)
        yield j, rewards, divide(weight, divisor)


def _law(data: ChainData, i: int, block_of: Sequence[int]) -> BlockMoves:
    return sums_by_key(((block_of[j], rewards), chance) for j, rewards, chance in _moves(data, i))


def _coarsest(data: ChainData) -> list[int]:
    """Return the block of each state in the coarsest lumpable partition, by partition refinement.

    Blocks are split by their chances of moving into one block, the splitter. The largest part of a split block need not
    become a splitter, since the chances into it follow from those into the whole and the rest (Hopcroft, 1971).
    """
    arriving: list[list[tuple[int, Rewards, Scalar]]] = [[] for _ in data.states]
    for i in range(len(data.states)):
        for j, rewards, chance in _moves(data, i):
            arriving[j].append((i, rewards, chance))
    blocks = [set(range(len(data.states))) - data.endings, *({i} for i in data.endings)]
    block_of = [0] * len(data.states)
    for k, i in enumerate(data.endings, 1):
        block_of[i] = k
    splitters = set(range(len(blocks)))
    while splitters:
        into: dict[int, dict[Rewards, Scalar]] = defaultdict(dict)
        for j in blocks[splitters.pop()]:
            for i, rewards, chance in arriving[j]:
                into[i][rewards] = into[i].get(rewards, 0) + chance
        parts: dict[int, dict[Hashable, set[int]]] = defaultdict(lambda: defaultdict(set))
        for i, law in into.items():
            parts[block_of[i]][frozenset(law.items())].add(i)
        for k, groups in parts.items():
            family = [k]
            for group in groups.values():
                if len(group) < len(blocks[k]):
                    blocks[k] -= group
                    family.append(len(blocks))
                    blocks.append(group)
                    for i in group:
                        block_of[i] = family[-1]
            if k not in splitters:
                family.remove(max(family, key=lambda member: len(blocks[member])))
            splitters.update(family)
    return block_of


def _require_alike(data: ChainData, i: int, first: int, block_of: list[int], names: list[State]) -> None:
    one, other = _law(data, first, block_of), _law(data, i, block_of)
    if one == other:  # as it is for an ending only with another, since no other state lacks moves
        return
    pair = f"key merges states {brief(data.states[first])} and {brief(data.states[i])}"
    if (i in data.endings) != (first in data.endings):
        raise ArgumentError(f"{pair}, but only one of them is an ending.")
    for move in [*one, *other]:
        if one.get(move, 0) != other.get(move, 0):
            paying = f" for the reward {move[1][0]}" if data.rewards else ""
            raise ArgumentError(
                f"{pair}, but they move to {brief(names[move[0]])}{paying} with probabilities "
                f"{one.get(move, 0)} and {other.get(move, 0)}."
            )


@rarely_collected()
def lump(data: ChainData, key: UserFunction | None) -> ChainData:
    if key is not None:
        require_function("key", key, "lambda hand: tuple(sorted(hand))")
        data.require_one_answer("key", partial(key_of, key), range(len(data.states)))
    marks: Sequence[Hashable] = _coarsest(data) if key is None else [key_of(key, state) for state in data.states]
    number: dict[Hashable, int] = {}
    block_of = [number.setdefault(mark, len(number)) for mark in marks]
    first_of: dict[int, int] = {}
    for i, block in enumerate(block_of):
        first_of.setdefault(block, i)
    firsts = list(first_of.values())
    names = [data.states[i] if key is None else marks[i] for i in firsts]
    for i, k in enumerate(block_of):
        if i != firsts[k]:
            _require_alike(data, i, firsts[k], block_of, names)
        elif key is not None:
            require_state(names[k], f"The key of state {brief(data.states[i])}")
    quotient = _quotient(data, block_of, firsts, names)
    return replace(quotient, twins=data.twins) if key is None else quotient


def _quotient(data: ChainData, block_of: list[int], firsts: list[int], names: list[State]) -> ChainData:
    rows: list[Row] = []
    rewards = {}
    named: dict[str, dict[tuple[int, int], Scalar]] = {name: {} for name in data.named_rewards}
    averaged = dict(data.averaged or {})
    for k, i in enumerate(firsts):
        merged: dict[tuple[int, Scalar], Scalar] = {}
        earned: dict[tuple[str, int], list[tuple[Scalar, Scalar]]] = defaultdict(list)
        for (block, (own, *others)), chance in _law(data, i, block_of).items():
            merged[block, own] = merged.get((block, own), 0) + chance
            for name, value in zip(data.named_rewards, others):
                earned[name, block].append((value, chance))
        for (name, block), pairs in earned.items():  # a named reward has one value for each pair of states
            mean = divide(sum(value * chance for value, chance in pairs), sum(chance for _, chance in pairs))
            named[name][k, block] = mean
            if any(value != mean for value, _ in pairs):
                averaged.setdefault(name, 1)
                if mean == 0 and everywhere(data).traps:  # where a total that swings for ever would seem to be at rest
                    raise ArgumentError(
                        f"The moves that are merged at {brief(names[k])} cancel in the reward {name}, and play may "
                        "never end. Ask the chain as it is."
                    )
        targets, paid = zip(*merged) if merged else ((), ())
        rows.append(row_in_proportion(targets, list(merged.values()), data.symbolic) if merged else NO_MOVES)
        if any(paid):
            rewards[k] = paid
    start = sums_by_key((block_of[i], chance) for i, chance in data.start.items())
    labels = {
        name: frozenset(block_of[i] for i in members)
        for name, members in data.labels.items()
        if all((i in members) == (firsts[k] in members) for i, k in enumerate(block_of))
    }
    endings = frozenset(block_of[i] for i in data.endings)
    return ChainData(
        tuple(names), rows, endings, start, data.symbolic, rewards, labels, named, averaged=averaged or None
    )
