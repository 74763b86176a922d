"""Running rules on formulas: what they find outside themselves, and the hooks that their rewritten code calls."""

import ast
import builtins
import copy
import inspect
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial, wraps
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

from exactgames.chain.chain import Chain
from exactgames.chain.game import Game
from exactgames.chain.moves import Step
from exactgames.errors import ExactGamesError
from exactgames.explore.programs.rewriting.compiling import compiled_like, definition_of
from exactgames.explore.programs.rewriting.expressions import as_definition
from exactgames.explore.programs.rewriting.syntax import OURS, DefinitionSite, bound_names
from exactgames.numbers.fraction import Exact
from exactgames.reasoning.reading.containers import (
    Members,
    Once,
    SymbolicDict,
    SymbolicList,
    SymbolicRange,
    adopted,
    as_interval,
    entries_of,
    item_of,
)
from exactgames.reasoning.reading.library import CONSTRUCTORS, FUNCTIONS, Foreign
from exactgames.reasoning.reading.paths import RULES_MARK, Paths, Unfollowed, current
from exactgames.reasoning.reading.rewriting import ForFormulas
from exactgames.reasoning.reading.values import Symbolic, SymbolicNumber, kind_of
from exactgames.runtime.usercode import is_users

OUR_RULES = "exactgames.games", "exactgames.results"  # the packages whose functions may be a part of a game

_PLAIN = frozenset({int, bool, float, str, type(None), range, Fraction, Exact})
_RAISED = ArithmeticError, AssertionError, AttributeError, LookupError, NameError, StopIteration, TypeError, ValueError


class InSymbols(ABC):
    """A rule of our own making, which needs no rewriting since it can be put to a state in symbols."""

    @abstractmethod
    def in_symbols(self, paths: Paths, state: Any) -> object: ...


def _refuse(problem: str) -> NoReturn:
    raise Unfollowed(problem)


def _is_record(kind: object) -> bool:
    """Return whether this is a named tuple that compares and is made as a plain one is."""
    if not (isinstance(kind, type) and kind.__bases__ == (tuple,) and hasattr(kind, "_fields")):
        return False
    if not str(kind.__new__.__module__).startswith("namedtuple_"):  # it was written by hand
        return False
    usual = {"__doc__", "__slots__", "__new__", "__repr__", "__getnewargs__", "__match_args__", "__module__"}
    usual |= {"__annotations__", "__orig_bases__", "__replace__", "__firstlineno__", "__static_attributes__"}
    usual |= {"__annotate__", "__annotate_func__", "__annotations_cache__", "__classdictcell__", "__classcell__"}
    has_plain_defaults = _PLAIN.issuperset(map(type, kind._field_defaults.values()))  # type: ignore[attr-defined]
    return has_plain_defaults and usual.issuperset(member for member in vars(kind) if member.startswith("__"))


def is_a_rule(function: object) -> bool:
    """Return whether this is a function whose own code is read."""
    if not isinstance(function, FunctionType) or id(function) in FUNCTIONS:
        return False
    is_ours = RULES_MARK in function.__globals__ or str(function.__module__).startswith(OUR_RULES)
    return is_ours or is_users(function.__code__.co_filename)


def lifted(value: Any, copies: dict[int, Any] | None = None) -> Any:
    """Return what the rules get for a value from outside them. `copies` has the functions made so far, by id."""
    kind, own = type(value), partial(lifted, copies=(copies := {} if copies is None else copies))
    if kind in _PLAIN or isinstance(value, Symbolic):
        return value
    if kind is tuple or _is_record(kind):
        return tuple.__new__(kind, map(own, value))
    if kind is Step:
        return Step(own(value.next_state), own(value.reward))
    if kind is list:
        return SymbolicList(map(own, value), is_outer=True)
    if kind is dict and all(type(own(key)) is type(key) for key in value):
        return SymbolicDict([(own(key), own(part)) for key, part in value.items()], is_outer=True)
    if kind in (set, frozenset) and all(type(own(member)) is type(member) for member in value):
        return Members(map(own, value))
    if kind is partial:
        return partial(own(value.func), *map(own, value.args), **{x: own(y) for x, y in value.keywords.items()})
    if isinstance(value, InSymbols):
        return lambda state: value.in_symbols(current(), state)
    if is_a_rule(value):
        return copies.get(id(value)) or _copied(value, copies)
    if kind is MethodType and value.__self__ is Chain and value in CONSTRUCTORS:
        return Foreign(value, wraps(make := CONSTRUCTORS[value])(lambda *x, **y: _ON_CHAIN.get()(make(*x, **y))))
    return Foreign(value, value if _is_record(value) else FUNCTIONS.get(id(value)))


class _Globals(dict[str, object]):
    """The globals of a rewritten function, each of which is lifted when it is first read."""

    def __init__(self, real: Mapping[str, object], copies: dict[int, Any]) -> None:
        super().__init__(_HOOKS, __builtins__={})
        self._real, self._copies = real, copies

    def __missing__(self, name: str) -> object:
        if name not in (scope := self._real if name in self._real else vars(builtins)):
            raise Unfollowed(f"it reads {name}, which has no value")
        return self.setdefault(name, lifted(scope[name], self._copies))


@lru_cache(maxsize=256)
def _rewritten(function: FunctionType, code: CodeType) -> CodeType | None:
    if (found := definition_of(function)) is None:
        return None
    node = copy.deepcopy(found)
    node = as_definition(node, OURS) if isinstance(node, ast.Lambda) else node
    scope = DefinitionSite(code.co_filename, function.__globals__, bound_names(node) | {*code.co_freevars})
    made = compiled_like(ForFormulas(scope).visit(node), code)
    return made.replace(co_name=code.co_name, co_qualname=code.co_qualname)


def _copied(function: FunctionType, copies: dict[int, Any]) -> object:
    if (code := _rewritten(function, function.__code__)) is None:
        return lambda *_, **__: _refuse(f"the source of {function.__name__} is missing or has changed")
    cells = {name: CellType() for name in code.co_freevars}
    made = FunctionType(code, _Globals(function.__globals__, copies), closure=tuple(cells.values()))
    copies[id(function)] = whole = _Generating(made) if code.co_flags & inspect.CO_GENERATOR else made
    made.__defaults__ = lifted(function.__defaults__, copies)
    made.__kwdefaults__ = {name: lifted(value, copies) for name, value in (function.__kwdefaults__ or {}).items()}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(KeyError, ValueError):  # it is no longer read, or has no value
            cells[name].cell_contents = lifted(cell.cell_contents, copies)
    return whole


@dataclass(frozen=True, eq=False, repr=False)
class _Generating(Symbolic):
    kind = "function"

    __wrapped__: Callable[..., Iterator[object]]

    def __call__(self, *given: object, **options: object) -> Once:
        return Once(self.__wrapped__(*given, **options))

    def __bool__(self) -> bool:
        return True


def unwrapped(function: object) -> Any:
    """Return the function whose code runs when this is called."""
    return function.__wrapped__ if type(function) is _Generating else function


def _attribute(owner: Any, name: str) -> object:
    if isinstance(owner, Foreign) and (isinstance(owner.real, ModuleType) or owner.real is Chain):
        return lifted(getattr(owner.real, name))
    if isinstance(owner, Foreign) and _is_record(owner.real) and is_a_rule(vars(owner.real).get(name)):
        return lifted(getattr(owner.real, name))
    member = getattr(type(owner), name, None) if isinstance(owner, tuple) else None
    if is_a_rule(method := member.fget if type(member) is property else member):
        return lifted(method)(owner) if type(member) is property else partial(lifted(method), owner)
    if isinstance(owner, tuple):
        is_known = name in getattr(owner, "_fields", ()) or member in (tuple.count, tuple.index) or name == "_replace"
    else:
        is_known = name in (Step.__slots__ if type(owner) is Step else getattr(type(owner), "methods", ()))
    return getattr(owner, name) if is_known else _refuse(f"it uses .{name} of a {kind_of(owner)}")


def _passes(items: Any) -> Iterator[object]:
    if type(items) is SymbolicRange:
        return items.indices()
    return map(_counted, items)


def _counted(item: object) -> object:
    current().count_step()
    return item


_HOOKS = {RULES_MARK: None} | {
    OURS + name: hook
    for name, hook in dict[str, Callable[..., object]](
        adopted=adopted,
        as_interval=as_interval,
        attribute=_attribute,
        count_step=lambda: current().count_step(),
        dict=SymbolicDict,
        entries=entries_of,
        generating=_Generating,
        is_unknown=lambda items: type(items) is SymbolicRange,
        item=item_of,
        list=SymbolicList,
        passes=_passes,
        power=lambda base, power: power.__rpow__(base) if type(power) is SymbolicNumber else operator.pow(base, power),
        refuse=_refuse,
        set=Members,
    ).items()
}

_ON_CHAIN = ContextVar[Callable[[Game], Game]]("what is done with a chain that the code makes")


def _run(run: Callable[[], object], on_chain: Callable[[Game], Game]) -> Any:
    """Run some of the rules, which may change nothing that was made before."""
    current().path.owner, before = object(), _ON_CHAIN.set(on_chain)
    try:
        return run()
    except (*_RAISED, RuntimeError) as error:
        if isinstance(error, ExactGamesError | RecursionError):
            raise
        problem = f"it raises {type(error).__name__}: {error}".rstrip(": ")
        if isinstance(error, NameError):
            problem = "it reads a variable that has no known value here"
        raise Unfollowed(problem).with_traceback(error.__traceback__) from None
    finally:
        _ON_CHAIN.reset(before)


def _second_chain(_: Game) -> NoReturn:
    raise Unfollowed("it makes more than one chain")


def asked(rule: Callable[..., object], *given: object, read: Callable[[Any], object] = lambda answer: answer) -> Any:
    """Return what `read` makes of the answer of a rule that has been lifted."""
    return _run(lambda: read(rule(*given)), _second_chain)


def is_true(test: Any, state: object) -> bool:
    def truth(answer: object) -> bool:
        return _refuse("until gives a list") if type(answer) is SymbolicList else bool(answer)

    return asked(test, state, read=truth)  # type: ignore[no-any-return]


class _Made(Exception):
    """The game's function has made its chain."""


def rules_made_by(game: Callable[..., object], arguments: Mapping[str, object]) -> Game:
    """Return the rules of the chain that a function returns, with its variables as they are when it makes that."""
    made: list[Game] = []

    def note(rules: Game) -> Game:
        made.append(_second_chain(rules) if made else rules)
        return rules

    def stop(rules: Game) -> NoReturn:
        raise _Made(rules)

    run = partial(lifted(game), **arguments)
    if not isinstance(given := _run(run, note), Game):
        raise Unfollowed(f"the game gives a {kind_of(given)}, and no chain by from_rules, from_play or from_rates")
    try:
        _run(run, stop)
    except _Made as stopped:
        return stopped.args[0]  # type: ignore[no-any-return]
    raise AssertionError("the same code has run in two ways")
