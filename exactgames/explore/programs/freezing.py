"""A hashable description of some objects and all that they hold, equal for two runs only if they must go on alike.

Objects are listed breadth first, each with its type and its number of parts, so the list can be read in only one way.
One that was met before is listed by its number, which keeps two names for one list apart from two equal lists. Dicts
and sets are listed in their order, and a set with its inner layout. What was there before the run is listed by
identity, and its changes apart.

The description comes in two parts: the *skeleton*, which has only the type of each number, and the numbers.
"""

import gc
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import chain
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GeneratorType,
    MappingProxyType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    NoneType,
)
from typing import Any, NamedTuple, TypeAlias

from exactgames.chain.parts import own_dict, slot_names
from exactgames.explore.programs.rewriting.liveness import Standings
from exactgames.explore.programs.rewriting.plan import Stop
from exactgames.explore.programs.roots import Changes, Variables
from exactgames.explore.programs.set_layout import layout
from exactgames.explore.programs.snapshot import MISSING, Holder
from exactgames.explore.programs.stand_ins.cells import Cells
from exactgames.explore.programs.stand_ins.coins import Coin
from exactgames.explore.programs.stand_ins.decks import DealtCard, Deck, Decks
from exactgames.explore.programs.stand_ins.fields import UnreadField
from exactgames.explore.programs.stand_ins.hands import (
    HandIterator,
    HiddenFace,
    Pool,
    PoolOfTies,
    SortedHand,
    UnreadDie,
)
from exactgames.explore.programs.stand_ins.histories import Array, History, ListOrigin
from exactgames.explore.programs.stand_ins.iterators import CountedIterator
from exactgames.explore.programs.stand_ins.late import Blank, RangeDraw, UnreadChoice, Urn
from exactgames.explore.programs.stand_ins.piles import DeckOrigin
from exactgames.explore.programs.stand_ins.streams import Stream
from exactgames.explore.programs.stand_ins.subscripts import Passed
from exactgames.explore.programs.stand_ins.transcripts import Transcript
from exactgames.explore.programs.stand_ins.wording import Wording
from exactgames.explore.programs.symmetry.bags import KINDS, BagOrigin, Many, Spent
from exactgames.explore.programs.symmetry.labelling import Labelling, Twins, Unordered
from exactgames.explore.programs.symmetry.names import Name, Unshifted
from exactgames.explore.replay.dependent_uniforms import Tangle
from exactgames.explore.replay.uniform import WHOLE, Linear, Uniform
from exactgames.explore.tracing.coded import LONGEST_CODED, Coded, Codes
from exactgames.explore.tracing.opaque import is_stand_in
from exactgames.explore.tracing.quotients import Quotient
from exactgames.explore.tracing.ranges import Vague
from exactgames.explore.tracing.reals import Total
from exactgames.explore.tracing.tracers import TRACED, Tracer, specimen
from exactgames.numbers.reading import is_sympy
from exactgames.runtime.silence import silenced
from exactgames.runtime.usercode import is_ours

Parts: TypeAlias = Callable[[Any], Iterable[object]]  # of a value of one type

_IN_SEQUENCE = {type(iter(sequence)) for sequence in ([0], (0,), "e", "é")}
_IMMUTABLE_TYPE = 1 << 8  # the flag of a class that is written in C
_SHORT_TUPLE = 8
_REDUCED = {"builtins", "itertools", "functools", "collections", "_collections", "operator", "datetime", "re"}
_SHOWN_BY_THEIR_PARTS = {"accumulate", "chain", "compress", "filterfalse", "starmap"}  # with no number beside those
_FIELDS = {"member_descriptor", "getset_descriptor", "_tuplegetter", "_abc_data"}
_DESCRIPTORS = {"method_descriptor", "wrapper_descriptor", "ufunc", "_ArrayFunctionDispatcher", "ellipsis"}


class Label:
    """Stands in a list of parts for itself."""

    __slots__ = ()


_TRUE, _FALSE, _AGAIN, _KNOWN, _WAS_THERE, _UNBOUND, _FLAT = (Label() for _ in range(7))
_ATOMS = frozenset({str, bytes, NoneType, Label, Stop, Holder, ListOrigin, DeckOrigin, BagOrigin})
_WHOLES = frozenset({int, Tracer})

FLAT = -1  # where the items of a collection of whole numbers begin among the parts, which do not list them
_NO_PARTS = FLAT, 0


class Unfreezable(Exception):
    """The argument says what cannot be seen into."""


class Code:
    """Stands among the parts for a text or a truth value that a table or an object holds, and which may be a slot."""

    __slots__ = ("kind", "number")

    def __init__(self, kind: type, number: object) -> None:
        self.kind, self.number = kind, number


class Frozen(NamedTuple):
    skeleton: tuple[Hashable, ...]
    numbers: list[Any]  # which may be tracers
    met: dict[int, int]  # the objects, by id
    parts: list[object]  # the values that it describes, but for the items of the plainest collections
    spans: dict[int, tuple[int, int]]  # for each container among those: where its own parts begin, and their count
    twins: Twins = MappingProxyType({})

    @property
    def everything(self) -> list[object]:
        return self.parts + self.numbers

    @property
    def decks(self) -> list[Deck]:
        return [part for index, part in enumerate(self.parts) if type(part) is Deck and index in self.spans]

    @property
    def tracers(self) -> list[Tracer | Total]:
        """Each one once, in the order of the numbers."""
        return list({id(number): number for number in self.numbers if type(number) in TRACED}.values())


def _are_whole(items: Iterable[object]) -> bool:
    """Return whether all are ints or stand for them, since a state is to be described alike with tracers or without."""
    kinds = {*map(type, items)}
    return kinds <= _WHOLES or (Total in kinds and {*map(type, map(specimen, items))} == {int})


def spelt(number: Any) -> Hashable:
    """Return a key for a number, among those of its own type. It tells 0.0 from -0.0, and a NaN equals itself."""
    return float.hex(number) if isinstance(number, float) else number


def native_base(kind: type) -> type:
    """The nearest class that is written in C, and so may hold what no attribute shows."""
    for base in kind.__mro__:
        if base.__flags__ & _IMMUTABLE_TYPE or type(vars(base).get("__new__")) is BuiltinFunctionType:
            return base
    return object


def _is_importable(kind: type) -> bool:
    owner: object = sys.modules.get(kind.__module__)
    for name in kind.__qualname__.split("."):
        owner = getattr(owner, name, None)
    return owner is kind or bool(kind.__flags__ & _IMMUTABLE_TYPE)


def _reduced(value: object) -> list[object]:
    """An iterator, say, as it would be pickled. One over a dict or a set gives only a copy of what is to come."""
    try:
        if type(value).__module__ == "itertools" and sys.version_info >= (3, 12):
            with silenced(""):
                reduced = value.__reduce_ex__(2)
        else:
            reduced = value.__reduce_ex__(2)
    except (TypeError, RuntimeError):
        if type(value).__module__ == "itertools" and type(value).__name__ in _SHOWN_BY_THEIR_PARTS:
            return gc.get_referents(value)
        raise Unfreezable(f"a {type(value).__name__}") from None
    if isinstance(reduced, str):
        if hasattr(value, "cache_info"):
            raise Unfreezable("a cache that the game has made")
        return [reduced]
    is_copy = type(value).__name__.startswith(("dict_", "set_", "odict_"))
    sources = [part for part in gc.get_referents(value) if type(part) is not tuple] if is_copy else []
    return [*reduced, *sources]


def _array(values: Any) -> list[object]:
    if values.base is None:
        contents = values.ravel().tolist() if values.dtype.hasobject else [values.tobytes()]
        return [values.dtype, values.shape, values.strides, *contents]
    if not hasattr(values.base, "__array_interface__"):
        raise Unfreezable("an array over another object's memory")
    offset = values.__array_interface__["data"][0] - values.base.__array_interface__["data"][0]
    return [values.base, values.dtype, values.shape, values.strides, offset]


def _pairs(mapping: dict[object, object]) -> Iterable[object]:
    return chain.from_iterable(dict.items(mapping))


def _set(members: set[object]) -> Iterable[object]:
    if (slots := layout(members)) is None:
        raise Unfreezable("a set")
    return *slots, *set.__iter__(members)


_CONTENTS: dict[type, Parts] = {
    object: lambda _: (),
    tuple: tuple.__iter__,
    list: list.__iter__,
    set: _set,
    frozenset: frozenset.__iter__,
    dict: _pairs,
    defaultdict: lambda mapping: [mapping.default_factory, *_pairs(mapping)],
    OrderedDict: lambda mapping: chain.from_iterable(OrderedDict.items(mapping)),
    deque: lambda items: [items.maxlen, *deque.__iter__(items)],
    int: lambda number: [int.__add__(number, 0)],
    str: lambda text: [str.__str__(text)],
    float: lambda number: [float.hex(number)],
    bytearray: lambda items: [bytes(items)],
    CellType: gc.get_referents,
    MethodType: lambda method: (method.__func__, method.__self__),
    MethodWrapperType: lambda method: (method.__name__, method.__self__),
    BuiltinFunctionType: lambda method: (method.__name__, method.__self__),
    super: lambda proxy: (proxy.__thisclass__, proxy.__self__),
}
_BY_VALUE: dict[type, Callable[[Any], Hashable]] = {
    complex: repr,
    Decimal: repr,
    range: lambda numbers: (numbers.start, numbers.stop, numbers.step),
    ModuleType: id,
    CodeType: id,
}


class Freezer:
    """`known` has what was there before the runs, by id. With `sees_identity`, equal tuples are told apart too."""

    def __init__(self, known: Mapping[int, object], standings: Standings, decks: Decks, sees_identity: bool) -> None:
        self.known, self._standings, self._decks, self._sees_identity = known, standings, decks, sees_identity
        self._by_value = dict(_BY_VALUE)
        self._reals: set[type] = {float, Fraction}
        if numpy := sys.modules.get("numpy"):
            self._reals |= {numpy.int64, numpy.float64}
        self.number_kinds = self._reals | TRACED | {int, Code}
        self.codes: Codes | None = None  # once texts and truth values are to be numbers of the state
        self._records: set[type] = set()  # named tuples, which like other tuples are described by their items alone
        self._lasting: set[type] = set()  # classes that are known to be the same in every run
        self._parts: dict[type, Parts] = {
            list: list.copy,
            tuple: tuple.__iter__,
            Variables: Variables.parts,
            Changes: Changes.parts,
            dict: _pairs,
            FunctionType: self._function,
            GeneratorType: self._generator,
            History: History.parts,
            Array: Array.parts,
            Transcript: Transcript.parts,
            SortedHand: SortedHand.parts,
            HandIterator: HandIterator.parts,
            Pool: Pool.parts,
            PoolOfTies: PoolOfTies.parts,
            HiddenFace: HiddenFace.parts,
            CountedIterator: CountedIterator.parts,
            UnreadDie: UnreadDie.look,
            Wording: lambda _: (),
            Passed: Passed.parts,
            decks.card_type: self._card,
        }
        self._parts |= {kind: kind.parts for kind in (Deck, UnreadField, RangeDraw, UnreadChoice, Blank, Urn, Cells)}
        self._parts |= {kind: kind.parts for kind in (Coin, Stream, Vague, Quotient, Many, Spent, Unshifted, *KINDS)}
        self._parts |= dict.fromkeys(_IN_SEQUENCE, self._to_come)
        self._being_read: list[tuple[object, int]] = []
        self._tangled: dict[Tangle, list[int]] = {}  # the places of the draws that have been met
        self._named = {*self._parts, *_CONTENTS}  # any other type is among its value's parts, as it may be new each run

    def freeze(self, roots: list[object], left_out: Sequence[object] = (), in_full: bool = False) -> Frozen:
        """The list of roots is used up. Objects that are `left_out` count as met already.

        `in_full` describes the contents of what was there before, too.
        """
        key: list[object] = [len(roots)]
        add = key.append
        numbers: list[object] = []
        spans: dict[int, tuple[int, int]] = {}
        met = {id(value): -1 - place for place, value in enumerate(left_out)} if left_out else {}
        known, by_value, parts_of, sees_identity = self.known, self._by_value, self._parts, self._sees_identity
        named, reals, self._being_read, self._tangled = self._named, self._reals, [], {}
        coded = self._coded if self.codes and not in_full else None
        labels: Labelling | None = None
        value: Any  # its type is tested by identity, which is quickest
        for index, value in enumerate(roots):
            kind = type(value)
            if kind is int or kind is Tracer:
                add(int)
                numbers.append(value)
            elif kind in _ATOMS:
                add(value)
            elif kind is bool:
                add(_TRUE if value else _FALSE)
            elif kind is Variables or kind is Changes:
                parts = value.parts()
                key += kind, len(parts)
                spans[index] = len(roots), len(parts)
                roots += [*parts[: Changes.FIRST], *map(coded, value.contents)] if coded and kind is Changes else parts
            elif kind is Name:
                key += Name, (labels := labels or Labelling()).label(value)
            elif kind is Unordered:
                add(Unordered)
                (labels := labels or Labelling()).add(value)
            elif kind is Code:
                key += Code, value.kind
                numbers.append(value.number)
            elif kind is Coded:  # where no slot can be, it is described as the real value is
                real = value._value if in_full else value.pinned()
                add(real if value._kind is str else _TRUE if real else _FALSE)
                numbers += [value._code] * in_full
            elif kind is tuple and not sees_identity and (len(value) <= _SHORT_TUPLE or id(value) not in known):
                if _are_whole(value):
                    key += _FLAT, tuple, len(value)
                    spans[index] = _NO_PARTS
                    numbers += value
                else:
                    key += tuple, len(value)
                    spans[index] = len(roots), len(value)
                    roots += map(coded, value) if coded else value
            elif kind in reals or kind is Total:
                add(type(value._value) if kind is Total else kind)
                numbers.append(value)
            elif kind in by_value:
                key += kind, by_value[kind](value)
            elif (identity := id(value)) in met:
                key += _AGAIN, met[identity]
            elif identity in known and not (in_full and self._is_data(value)):
                key += _KNOWN, identity
            else:
                if in_full and identity in known:
                    key += _WAS_THERE, identity
                if kind not in parts_of and not self._learn(kind, value):
                    key += kind, by_value[kind](value)
                    continue
                if kind not in self._records:
                    met[identity] = len(met)
                parts = list(parts_of[kind](value))
                if coded and (kind is list or kind is dict):
                    step = 1 if kind is list else 2
                    parts[step - 1 :: step] = map(coded, parts[step - 1 :: step])
                if (kind is list or kind is set) and _are_whole(value):
                    first = len(parts) - len(value)  # after the layout of a set
                    key += _FLAT, kind, len(value), *parts[:first]
                    spans[index] = _NO_PARTS
                    numbers += parts[first:]
                elif kind is list and _ATOMS.issuperset(map(type, parts)):
                    key += list, tuple(parts)
                else:
                    key += (kind if kind in named else object), len(parts)
                    spans[index] = len(roots), len(parts)
                    roots += parts
        for sequence, place in self._being_read:
            key += met.get(id(sequence)), id(sequence) in known and id(sequence)
            add(place if key[-2] is not None or key[-1] else None)
        for tangle, places in self._tangled.items():
            add(tangle.as_seen_from(places))
        if labels:
            add(labels.finished())
        return Frozen(tuple(key), numbers, met, roots, spans, labels.twins if labels else {})

    def _coded(self, value: Any) -> object:
        if (kind := type(value)) is Coded:
            return Code(value._kind, value._code)
        is_coded = kind is bool or (kind is str and len(value) <= LONGEST_CODED)
        return Code(kind, self.codes.code(value)) if is_coded and self.codes else value

    def parts_of(self, value: object) -> list[object]:
        """Return the parts of a container, as `freeze` lists them."""
        if type(value) not in self._parts:
            self._learn(type(value), value)
        return list(self._parts[type(value)](value))

    def _card(self, card: DealtCard) -> Iterable[object]:
        deck, pile = self._decks.pile_of(card)
        return deck, deck.names.get(pile, str(pile))

    def _draw(self, value: Linear) -> Iterable[object]:
        """A tangle is described last, when it is known which of its draws can still be reached."""
        if (draw := value.draw) is not value:
            return [type(value), value.shift, *chain.from_iterable(value.terms)]
        if (tangle := draw.entangled_in) is None:
            return [Uniform, *getattr(draw, "interval", WHOLE)]
        self._tangled.setdefault(tangle, []).append(draw.place)
        return [Tangle, list(self._tangled).index(tangle)]

    def _to_come(self, iterator: Any) -> Iterable[object]:
        """What a loop has passed is forgotten. Its place in a list counts only if that can be reached, and changed."""
        _, (sequence,), *place = iterator.__reduce__()
        if type(sequence) is list:
            self._being_read.append((sequence, place[0] if place else 0))
        elif type(sequence) not in (tuple, str):  # of a class that may slice in its own way
            return [sequence, *place, _UNBOUND]
        return sequence[place[0] :] if place else ()

    def _is_data(self, value: object) -> bool:
        kind = type(value)
        return not issubclass(kind, type | FunctionType | Enum) and native_base(kind) in _CONTENTS

    def _learn(self, kind: type, value: object) -> bool:
        """Find out how to describe this type. False if it is by value."""
        base, numpy = native_base(kind), sys.modules.get("numpy")
        if issubclass(kind, Enum) or kind.__name__ in _DESCRIPTORS or kind.__name__ in ("mpq", "mpz"):
            self._by_value[kind] = repr if kind.__name__ in ("mpq", "mpz") else _member
        elif not is_stand_in(value) and not issubclass(kind, Linear) and is_sympy(value):
            self._by_value[kind] = lambda formula: formula
        elif numpy and issubclass(kind, numpy.generic | numpy.dtype):
            self._by_value[kind] = (
                (lambda dtype: dtype) if issubclass(kind, numpy.dtype) else lambda scalar: scalar.tobytes()
            )
        elif issubclass(kind, type):
            self._parts[kind] = self._class
        elif issubclass(kind, Linear):
            self._parts[kind] = self._draw
        elif kind in _CONTENTS:
            self._parts[kind] = _marker if kind is object else _CONTENTS[kind]
        else:
            self._parts[kind] = self._instance(kind, base)
            if base is tuple and not (kind.__dictoffset__ or self._sees_identity):
                self._records.add(kind)
        return kind in self._parts

    def _instance(self, kind: type, base: type) -> Parts:
        numpy, slots = sys.modules.get("numpy"), slot_names(kind)
        contents: Parts
        if base in _CONTENTS or base.__module__ == "_random":  # no run draws from a real generator
            contents = _CONTENTS.get(base, _CONTENTS[object])
        elif numpy and base is numpy.ndarray:
            contents = _array
        elif base.__name__ in ("dict_keys", "dict_values", "dict_items", "mappingproxy"):
            contents = gc.get_referents
        elif base.__module__ in _REDUCED or base.__name__ == "SimpleNamespace":
            contents = _reduced
        else:

            def contents(value: object) -> Iterable[object]:
                raise Unfreezable(f"a {kind.__name__}")

        def parts(value: object) -> Iterable[object]:
            held = [kind, own_dict(value) if kind.__dictoffset__ else None, *contents(value)]
            for name in slots:
                try:
                    held.append(object.__getattribute__(value, name))
                except AttributeError:
                    held.append(_UNBOUND)
            return held

        return parts

    def _class(self, kind: type) -> Iterable[object]:
        """One that the program defines is a new object in each run."""
        if kind in self._lasting or _is_importable(kind):
            self._lasting.add(kind)
            return [f"class {id(kind)}"]
        members: list[object] = []
        for name, member in vars(kind).items():
            if name.startswith("__annotate"):  # the function behind its annotations, since Python 3.14
                continue
            if type(member) in (FunctionType, property, staticmethod, classmethod):
                functions = [getattr(member, role, None) for role in ("fget", "fset", "fdel", "__func__")]
                codes = [(function, getattr(function, "__code__", None)) for function in (member, *functions)]
                members += [(name, function) for function, code in codes if code and self._standings.knows(code)]
            elif not (name.startswith("_") and name.endswith("_")) and type(member).__name__ not in _FIELDS:
                members.append((name, member))
        return ["local class", kind.__qualname__, kind.__bases__, *members]

    def _function(self, function: FunctionType) -> Iterable[object]:
        if is_ours(function.__code__.co_filename):  # a hook or a draw, which lasts as long as the search
            return [f"function {id(function)}"]
        held = function.__defaults__, function.__kwdefaults__, vars(function) or None
        return [function.__code__, *held, *(function.__closure__ or ())]

    def _generator(self, generator: "GeneratorType[object, object, object]") -> Iterable[object]:
        if (frame := generator.gi_frame) is None:
            return []
        if generator.gi_running or (generator.gi_suspended and self._standings.of(frame) is None):
            raise Unfreezable(f"the generator {generator.__name__}")
        variables, names = frame.f_locals, self.variables_of(generator)
        return [frame.f_code, str(frame.f_lasti), *(variables.get(name, MISSING) for name in names)]

    def variables_of(self, generator: "GeneratorType[object, object, object]") -> Sequence[str]:
        """Return the names of the variables that decide what a generator, which has not finished, does next."""
        assert generator.gi_frame is not None
        standing = self._standings.of(generator.gi_frame)
        return standing.live if standing else sorted(generator.gi_frame.f_locals)


def _member(value: object) -> Hashable:
    """Of an enumeration, or of a library's fixed set of functions."""
    return value._name_ or value._value_ if isinstance(value, Enum) else id(value)


def _marker(value: object) -> Iterable[object]:
    return [_UNBOUND] if value is MISSING else []
