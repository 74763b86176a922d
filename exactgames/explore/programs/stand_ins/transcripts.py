"""Text that only grows, as in ``flips += "H"``. It is a history of letters, and a state holds only the views of it."""

import operator
from typing import Any, NoReturn

from exactgames.explore.programs.rewriting.plan import Operator
from exactgames.explore.programs.stand_ins.histories import HistoryView, ListOrigin
from exactgames.explore.programs.stand_ins.wording import Wording
from exactgames.explore.tracing.opaque import Opaque

_LENGTH = HistoryView("len")


class Transcript(Opaque):
    """Like a text, it never changes. Its length may be traced."""

    __slots__ = ("_length", "_source", "_text")

    def __init__(self, source: ListOrigin, text: str, length: Any, added: int) -> None:
        self._source, self._text = source, text
        self._length = length + added if source.sums else None

    def look(self) -> NoReturn:
        self._source.give_up()

    def parts(self) -> list[object]:
        kept: list[object] = [self._source, self._length]
        for name, argument, _ in self._source.views:
            if isinstance(argument, int):
                kept.append(self._text[-argument:])
            elif isinstance(argument, str) and name == "count":
                kept.append(self._text.count(argument))
            elif isinstance(argument, str):  # it is there, or else it may yet begin among the last letters
                kept.append(argument in self._text or self._text[-len(argument) :])
        return kept

    def _tail(self, length: int) -> str:
        self._source.require(HistoryView("tail", length))
        return self._text

    def _letters(self, text: object) -> str:
        if type(text) is not str or not text:
            self.look()
        return text

    def __add__(self, other: object) -> object:
        if type(other) is Wording:
            return other
        if type(other) is not str:
            self.look()
        return Transcript(self._source, self._text + other, self._length, len(other))

    def __bool__(self) -> bool:
        return bool(self._tail(1))

    def __eq__(self, other: object) -> bool:
        if type(other) is not str:
            self.look()
        return self._tail(len(other) + 1) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        self.look()

    def __getitem__(self, place: int | slice) -> str:
        return self._tail(self._source.tail_needed(place))[place]

    def __contains__(self, part: object) -> bool:
        self._source.require(HistoryView("contains", letters := self._letters(part)))
        return letters in self._text

    def endswith(self, ending: object, *bounds: object) -> bool:
        endings = tuple(map(self._letters, ending if type(ending) is tuple else [ending]))
        if bounds or not endings:
            self.look()
        return self._tail(max(map(len, endings))).endswith(endings)

    def count(self, letter: object, *bounds: object) -> int:
        if bounds or len(wanted := self._letters(letter)) > 1:
            self.look()
        self._source.require(HistoryView("count", wanted))
        return self._text.count(wanted)

    def answering(self, function: Operator) -> Operator:
        if function is not len:
            self.look()
        self._source.require(_LENGTH)
        return lambda _: self._length

    def __len__(self) -> int:
        return operator.index(self.answering(len)(self))  # type: ignore[arg-type]


def with_transcripts(operation: Operator, source: ListOrigin) -> Operator:
    """Return the operator for a sum in the program that may be adding to a text."""

    def add(left: object, right: object) -> object:
        if type(total := operation(left, right)) is not str or source.is_plain or not source.ledger.is_open():
            return total
        return Transcript(source, total, 0, len(total))

    return add
