"""One description for all the states that differ only by a renaming, and by the order inside their bags.

Any labelling of the names is sound, since it is itself a renaming. A good one gives like states the same description.
Names in ordered places are labelled as they come. The others are sorted by what the bags say of them, and of the names
beside them, until that tells no more of them apart. One name is then singled out, and the sorting goes on.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from exactgames.explore.programs.symmetry.names import Name

Key: TypeAlias = tuple[int, Any]  # of a name: the number of its sort, and its value
Entry: TypeAlias = tuple[Key | str, ...]  # each plain value is spelt
# Two names have equal values here if swapping them changes nothing. A name that is not in use has none.
Twins: TypeAlias = Mapping[Key, Hashable]


class Unordered(NamedTuple):
    """Among the parts of a state, entries whose order does not count. Each is a tuple of names and plain values."""

    entries: Sequence[Sequence[object]]


def key_of(name: Name) -> Key:
    return name._sort.root.number, name._value


def _ranks(signatures: Mapping[Key, Any]) -> dict[Key, int]:
    order = {signature: rank for rank, signature in enumerate(sorted({*signatures.values()}))}
    return {key: order[signature] for key, signature in signatures.items()}


def _labelled(entries: Sequence[Entry], labels: Mapping[Any, str]) -> list[Entry]:
    return [tuple([labels.get(part, part) for part in entry]) for entry in entries]


class Labelling:
    """The labels of one state. Its ordered names come first, and `finished` last."""

    def __init__(self) -> None:
        self._labels: dict[Key, str] = {}
        self._entries: list[Entry] = []
        self._bags = 0
        self.twins: dict[Key, Hashable] = {}

    def label(self, name: Name) -> str:
        """Return the label of a name in an ordered place."""
        if (key := key_of(name)) not in self._labels:
            is_fixed = name._value in name._sort.root.fixed
            self._labels[key] = f"{key[0]}={name._value}" if is_fixed else f"{key[0]}:{len(self._labels)}"
        return f"{self._labels[key]} {type(name._value).__name__}"

    def add(self, bag: Unordered) -> None:
        self._bags += 1
        for entry in bag.entries:
            parts: list[Key | str] = [f"bag {self._bags}"]
            for part in entry:
                if type(part) is not Name:
                    parts.append(f"{type(part).__name__} {part!r}")
                elif part._value in part._sort.root.fixed:
                    parts.append(f"{key_of(part)[0]}={part._value} {type(part._value).__name__}")
                else:
                    parts += key_of(part), type(part._value).__name__
            self._entries.append(tuple(parts))

    def finished(self) -> Hashable:
        """Return the description of all the bags."""
        labels, met = self._labels, defaultdict[Key, list[Entry]](list)
        entries = _labelled(self._entries, labels)
        for entry in entries:
            for key in {part for part in entry if isinstance(part, tuple)}:
                met[key].append(entry)

        def seen_from(key: Key, others: Mapping[Key, object]) -> tuple[object, ...]:
            own = (
                tuple(["" if x == key else x if isinstance(x, str) else f"#{others[x]}" for x in e]) for e in met[key]
            )
            return key[0], *sorted(own)

        serials = {key: serial for serial, key in enumerate(met)}
        twins = _ranks({key: seen_from(key, serials) for key in met})
        self.twins = {**twins, **labels}
        colours = dict.fromkeys(met, 0)
        while True:
            finer = _ranks({key: (colours[key], seen_from(key, colours)) for key in met})
            kinds = defaultdict[int, set[int]](set)
            for key, colour in finer.items():
                kinds[colour].add(twins[key])
            if not (mixed := [colour for colour, own in kinds.items() if len(own) > 1]):
                break
            if len(kinds) == len({*colours.values()}):
                chosen = twins[next(key for key, colour in finer.items() if colour == min(mixed))]
                finer = {key: 2 * colour + (twins[key] != chosen) for key, colour in finer.items()}
            colours = finer
        places = {key: f"{key[0]}#{place}" for place, key in enumerate(sorted(met, key=finer.__getitem__))}
        return tuple(sorted(_labelled(entries, places)))
