"""The part of Python that can be followed in symbols. Everything else raises `Unfollowed`."""

import ast
import builtins
import inspect
import linecache
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from operator import is_
from types import FunctionType, MethodType, ModuleType
from typing import Any

from exactgames.chain.chain import Chain
from exactgames.chain.game import Game
from exactgames.chain.moves import Step
from exactgames.explore.programs.rewriting.compiling import Definition, definition_of
from exactgames.explore.programs.rewriting.syntax import own_nodes
from exactgames.expressions.trees import apply, minus, name
from exactgames.reasoning.family_spec import Span
from exactgames.reasoning.reading.keys import require_distinct
from exactgames.reasoning.reading.library import CONSTRUCTORS, Generator, Library
from exactgames.reasoning.reading.paths import Paths, Unfollowed, guard_of
from exactgames.reasoning.reading.values import (
    Each,
    Members,
    Method,
    Once,
    Operators,
    SymbolicDict,
    SymbolicNumber,
    SymbolicRange,
    hashable,
    is_record,
    kind_of,
    lifted,
    listed,
    parts_of,
    passes,
    tree,
    unextended,
)
from exactgames.runtime.limits import enforce
from exactgames.runtime.usercode import is_users

MOST_PASSES = 1000  # of one loop
OUR_RULES = "exactgames.games", "exactgames.results"  # the packages whose functions may be a part of a game
DEEPEST_CALL = 30

_SCOPES = ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


@cache
def _assigned(node: ast.AST) -> frozenset[str]:
    """A statement makes a name local even if it is never run."""
    names = {part.target.id for part in ast.walk(node) if isinstance(part, ast.NamedExpr)}
    for part in own_nodes(node, _SCOPES):
        if isinstance(part, ast.Global | ast.Nonlocal):
            raise Unfollowed(f"it declares {part.names[0]} {type(part).__name__.lower()}")
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            names.add(part.id)
        named = (getattr(part, field, None) for field in ("name", "asname", "rest"))  # by def, import, except or match
        names.update(item.partition(".")[0] for item in named if isinstance(item, str))
    return frozenset(names)


@dataclass(eq=False)
class Scope:
    """`own` are the names that belong here, with or without a value yet. Beyond all scopes is a real function."""

    variables: dict[str, object]
    own: frozenset[str]
    outer: "Scope | None"
    real: FunctionType
    yielded: list[object] | None = None

    def holder(self, item: str) -> "Scope":
        return self if item in self.own or self.outer is None else self.outer.holder(item)

    def value(self, item: str) -> object:
        if item in (holder := self.holder(item)).own:
            if item not in holder.variables:
                raise Unfollowed(f"it reads {item}, which has no known value here")
            return holder.variables[item]
        cells = dict(zip(self.real.__code__.co_freevars, self.real.__closure__ or ()))
        with suppress(KeyError, ValueError):
            return lifted(
                cells[item].cell_contents if item in cells else (vars(builtins) | self.real.__globals__)[item]
            )
        raise Unfollowed(f"it reads {item}, which has no value")


@dataclass(frozen=True, eq=False)
class Closure:
    node: Definition
    scope: Scope
    signature: inspect.Signature


class InSymbols(ABC):
    """A rule of our own making, which needs no interpreting since it can be put to a state in symbols."""

    @abstractmethod
    def in_symbols(self, paths: Paths, state: Any) -> object: ...


class _Leaving(Exception):
    """A return, a break or a continue."""

    def __init__(self, statement: ast.stmt, value: object = None) -> None:
        self.statement, self.value = statement, value


class Interpreter:
    """Only lists and dicts that the present turn has made may be changed, so no turn can leave anything behind."""

    def __init__(self, paths: Paths) -> None:
        self.paths, self.operators = paths, Operators(paths)
        self.library = Library(self.operators)
        self._mine: dict[int, object] = {}
        self._appended: list[tuple[list[object], object]] = []  # in a range of unknown length, to lists from before it
        self._may_append: dict[int, object] = {}
        self._read: list[tuple[Scope, str, object]] = []  # each variable that was read, with its value then
        self._depth = 0
        self._is_asked = False  # what runs is a rule, and not the game that gave it
        self._chain_made_on: object = None  # the path; the real chain is explored there and then

    @contextmanager
    def apart(self, may_append: bool = False) -> Iterator[None]:
        """Nothing that was made before may be changed."""
        before = self._mine, self._appended, self._may_append
        self._mine, self._appended, self._may_append = {}, [], self._mine | self._may_append if may_append else {}
        try:
            yield
        finally:
            self._mine, self._appended, self._may_append = before

    def _made(self, value: object) -> object:
        if isinstance(value, list | SymbolicDict):
            self._mine[id(value)] = value
        return value

    def _require_mine(self, value: object) -> None:
        if id(value) not in self._mine or self._chain_made_on is self.paths.path:
            raise Unfollowed(f"it changes a {kind_of(value)} that outlives the turn, or the pass of a loop")

    def _kept(self, value: object) -> object:
        if any(isinstance(part, Once) for part in parts_of(value)):
            raise Unfollowed("it keeps an iterator, or a list of unknown length with draws in it, for later")
        return value

    def _handed_over(self, item: object) -> object:
        """Python's generator waits while its item is used, and ours has run on. So the item must stay as it is."""
        for part in parts_of(self._kept(item)):
            if isinstance(part, Closure):
                raise Unfollowed("a generator gives a function")
            self._mine.pop(id(part), None)
        return item

    def _run_ahead(self, run: Callable[[], list[object]]) -> Once:
        """A generator, run to its end at once. That is the same if it changes nothing, and what it read stays put."""
        first = len(self._read)
        with self.apart():
            items = run()
        read = self._read[first:]

        def sources() -> list[object]:
            values = [value for scope, item, was in read for value in (was, scope.variables.get(item))]
            return [part for value in values for part in parts_of(value) if type(part) is not tuple]

        before = sources()

        def now() -> list[object]:
            if len(after := sources()) != len(before) or not all(map(is_, after, before)):
                raise Unfollowed("it changes something that an unfinished generator reads")
            return items

        return Once(now)

    def _append(self, items: list[object], item: object) -> None:
        self._kept(item)
        if id(items) in self._may_append:
            self._appended.append((items, item))
        else:
            self._require_mine(items)
            items.append(item)

    # Calls

    def closure(self, function: object) -> Closure | None:
        if isinstance(function, Closure):
            return function
        if not isinstance(function, FunctionType) or id(function) in self.library.functions:
            return None
        if not (is_users(function.__code__.co_filename) or function.__module__.startswith(OUR_RULES)):
            return None
        if (node := definition_of(function)) is None:
            raise Unfollowed(f"the source of {function.__name__} is missing or has changed")
        signature = inspect.signature(function, follow_wrapped=False)
        parameters = [
            p if p.default is p.empty else p.replace(default=lifted(p.default)) for p in signature.parameters.values()
        ]
        return Closure(node, Scope({}, frozenset(), None, function), signature.replace(parameters=parameters))

    def call(self, function: object, *arguments: object, **options: object) -> object:
        if isinstance(function, InSymbols):
            return function.in_symbols(self.paths, *arguments)
        if type(function) is partial:
            given = {key: lifted(value) for key, value in function.keywords.items()}
            return self.call(function.func, *map(lifted, function.args), *arguments, **given | options)
        if closure := self.closure(function):
            return self._entered(closure, arguments, options)
        stand_in = function.function if isinstance(function, Method) else self.library.functions.get(id(function))
        stand_in = CONSTRUCTORS.get(function) if isinstance(function, MethodType) else stand_in
        if stand_in is None and not is_record(function):
            raise Unfollowed(f"it calls {getattr(function, '__name__', f'a {kind_of(function)}')}")
        stand_in = stand_in or function  # type: ignore[assignment]
        try:
            inspect.signature(stand_in).bind(*arguments, **options)  # type: ignore[arg-type]
        except TypeError as error:
            raise Unfollowed(f"a call has arguments that are not followed ({error})") from None
        if is_record(function):
            defaults = {key: lifted(value) for key, value in function._field_defaults.items()}  # type: ignore[attr-defined]
            options = {key: defaults[key] for key in function._fields[len(arguments) :] if key in defaults} | options  # type: ignore[attr-defined]
        result = stand_in(*arguments, **options)  # type: ignore[misc]
        if isinstance(result, Game):
            if self._is_asked or self._chain_made_on is self.paths.path:
                raise Unfollowed("it makes more than one chain")
            self._chain_made_on = self.paths.path
        return self._made(result) if function is list or function is sorted else result

    def asked(self, function: object, *arguments: object) -> object:
        """A call of one of the rules, which may change nothing."""
        self._is_asked, self._read = True, []
        with self.apart():
            return self.call(function, *arguments)

    def is_true(self, test: object, state: object) -> bool:
        if isinstance(answer := self.asked(test, state), list):
            raise Unfollowed("until gives a list")
        return self.operators.truth(answer)

    def _entered(self, closure: Closure, arguments: Sequence[object], options: dict[str, object]) -> object:
        node, line = closure.node, self.paths.line
        try:
            bound = closure.signature.bind(*arguments, **options)
        except TypeError as error:
            raise Unfollowed(f"it raises TypeError: {error}") from None
        bound.apply_defaults()
        if self._depth >= DEEPEST_CALL or node.args.kwarg:
            raise Unfollowed("it recurs too deeply, or takes **keywords")
        scope = Scope({}, _assigned(node).union(bound.arguments), closure.scope, closure.scope.real)
        for item, value in bound.arguments.items():
            self._assign(ast.Name(item), value, scope)
        is_generator = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in own_nodes(node, _SCOPES))

        def all_yielded() -> list[object]:
            self._made(yielded := list[object]())
            scope.yielded = yielded
            self._result(node, scope)
            return yielded

        self._depth += 1
        try:
            result = self._run_ahead(all_yielded) if is_generator else self._result(node, scope)
        finally:
            self._depth -= 1
        self.paths.line = line
        return result

    def _result(self, node: Definition, scope: Scope) -> object:
        if isinstance(node, ast.Lambda):
            self._note(node.body, scope)
            return self.value(node.body, scope)
        try:
            self._block(node.body, scope)
        except _Leaving as leaving:
            return leaving.value
        return None

    def _defined(self, node: Definition, scope: Scope) -> Closure:
        given, kinds = node.args, inspect.Parameter
        if getattr(node, "decorator_list", None) or given.kwonlyargs or given.vararg or given.kwarg:
            raise Unfollowed("it defines a function with a decorator, or with starred parameters")
        names = [argument.arg for argument in (*given.posonlyargs, *given.args)]
        defaults = [
            *[kinds.empty] * (len(names) - len(given.defaults)),
            *(self.value(d, scope) for d in given.defaults),
        ]
        ways = [*[kinds.POSITIONAL_ONLY] * len(given.posonlyargs), *[kinds.POSITIONAL_OR_KEYWORD] * len(given.args)]
        parameters = [kinds(item, way, default=d) for item, way, d in zip(names, ways, defaults)]
        return Closure(node, scope, inspect.Signature(parameters))

    # Statements

    def _note(self, node: ast.stmt | ast.expr, scope: Scope) -> None:
        filename = scope.real.__code__.co_filename
        self.paths.line = f"{filename}, line {node.lineno} ({linecache.getline(filename, node.lineno).strip()})"

    def _block(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        for statement in statements:
            self._note(statement, scope)
            self._statement(statement, scope)

    def _statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Expr(ast.Yield(value)) if value and scope.yielded is not None:
                self._append(scope.yielded, self._handed_over(self.value(value, scope)))
            case ast.Expr(ast.YieldFrom(value)) if scope.yielded is not None:
                for item in listed(self.value(value, scope), may_range=True):
                    self._append(scope.yielded, self._handed_over(item))
            case ast.Expr(ast.Call(ast.Name(called))) if scope.value(called) is enforce:
                pass  # a built-in game's limit on its size is no part of its rules
            case ast.Expr(value):
                self.value(value, scope)
            case ast.Assign(targets, value):
                result = self.value(value, scope)
                for target in targets:
                    self._assign(target, result, scope)
            case ast.AnnAssign(target, _, value) if value:
                self._assign(target, self.value(value, scope), scope)
            case ast.AugAssign(ast.Subscript(whole, place), sign, value):
                collection, index = self.value(whole, scope), self.value(place, scope)
                old = self.operators.item(collection, index)
                self._store(collection, index, self._in_place(sign, old, self.value(value, scope)))
            case ast.AugAssign(target, sign, value):
                self._assign(target, self._in_place(sign, self.value(target, scope), self.value(value, scope)), scope)
            case ast.If(test, body, otherwise):
                self._block(body if self._holds(test, scope) else otherwise, scope)
            case ast.For() | ast.While():
                self._loop(node, scope)
            case ast.Return(value):
                raise _Leaving(node, value and self.value(value, scope))
            case ast.Break() | ast.Continue():
                raise _Leaving(node)
            case ast.FunctionDef():
                self._assign(ast.Name(node.name), self._defined(node, scope), scope)
            case ast.Assert(test):
                if not self._holds(test, scope):
                    raise Unfollowed("an assertion fails")
            case ast.Try(body, handlers, [], []) if all(isinstance(part.body[0], ast.Raise) for part in handlers):
                self._block(body, scope)
            case ast.Raise():
                raise Unfollowed("it raises an error")
            case ast.Pass():
                pass
            case _:
                raise Unfollowed(f"it has a statement that is not followed ({type(node).__name__.lower()})")

    def _in_place(self, sign: ast.operator, old: object, more: object) -> object:
        if not isinstance(old, list):
            return self._made(self.operators.arithmetic(sign, old, more))
        if not isinstance(sign, ast.Add):
            raise Unfollowed("it multiplies a list in place")
        for item in listed(more, may_range=True):
            self._append(old, item)
        if isinstance(more, Once):
            more.now()  # which refuses an iterator that reads this list
        return old

    def _store(self, collection: object, index: object, value: object) -> None:
        self._require_mine(collection)
        if isinstance(collection, SymbolicDict):
            self.operators.put(collection, self._kept(index), self._kept(value))
        elif isinstance(collection, list):
            collection[self.operators.place(index, len(listed(collection)))] = self._kept(value)

    def _holds(self, test: ast.expr, scope: Scope) -> bool:
        return self.operators.truth(self.value(test, scope))

    def _assign(self, target: ast.expr, value: object, scope: Scope) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            items, stars = listed(value), [i for i, part in enumerate(target.elts) if isinstance(part, ast.Starred)]
            if stars and len(items) >= len(target.elts) - 1:
                rest = slice(stars[0], len(items) - (len(target.elts) - 1 - stars[0]))
                items = [*items[: rest.start], self._made(items[rest]), *items[rest.stop :]]
            if len(items) != len(target.elts):
                raise Unfollowed("it unpacks the wrong number of values")
            for part, item in zip(target.elts, items):
                self._assign(part.value if isinstance(part, ast.Starred) else part, item, scope)
        elif self._chain_made_on is self.paths.path and not isinstance(value, Game):
            raise Unfollowed("it goes on after the chain is made")
        elif isinstance(target, ast.Name):
            scope.variables[target.id] = self._kept(value)
        elif isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
            self._store(self.value(target.value, scope), self.value(target.slice, scope), value)
        else:
            raise Unfollowed("it assigns to an attribute or a slice")

    def _loop(self, node: ast.For | ast.While, scope: Scope) -> None:
        source = self.value(node.iter, scope) if isinstance(node, ast.For) else None
        if isinstance(source, SymbolicRange) and isinstance(node, ast.For):
            self._loop_over_range(node, source, scope)
            self._block(node.orelse, scope)
            return
        items = passes(source) if isinstance(node, ast.For) else iter(partial(self._holds, node.test, scope), False)
        for count, item in enumerate(items):
            if count == MOST_PASSES:
                raise Unfollowed("it loops too often")
            if isinstance(node, ast.For):
                self._assign(node.target, item, scope)
            try:
                self._block(node.body, scope)
            except _Leaving as leaving:
                if isinstance(leaving.statement, ast.Break):
                    return
                if isinstance(leaving.statement, ast.Return):
                    raise
        self._block(node.orelse, scope)

    def _for_each(
        self, numbers: SymbolicRange, run: Callable[[SymbolicNumber], list[tuple[list[object], object]]]
    ) -> list[tuple[list[object], Each]]:
        """What the passes append to which lists, from one pass with an unknown index."""
        paths = self.paths
        if not paths.decide(apply(">=", numbers.last, minus(numbers.first, 1))):
            return []
        span = Span(paths.new_index(), numbers.first, numbers.last)
        paths.path.spans.append(span)
        try:
            ways = paths.every_way(lambda: run(SymbolicNumber(name(span.index_name), is_whole=True)))
        finally:
            paths.path.spans.pop()
        found = []
        for path, appended in ways:
            if path.spans or (path.chances and (len(appended) > 1 or any(type(item) is Each for _, item in appended))):
                raise Unfollowed("it draws in a loop of unknown length")
            for items, item in appended:
                inner = item if isinstance(item, Each) else Each((), apply("and"), None, item)
                if any(other.index_name == span.index_name for other in inner.spans):
                    raise Unfollowed("it repeats a list of unknown length an unknown number of times")
                chance = apply("*", *path.chances) if path.chances else inner.chance
                found.append(
                    (items, Each((span, *inner.spans), apply("and", guard_of(path), inner.guard), chance, inner.item))
                )
        return found

    def _loop_over_range(self, node: ast.For, numbers: SymbolicRange, scope: Scope) -> None:
        """No pass may depend on another, so each may only yield or append, to lists that it does not read."""
        changed = _assigned(node)

        def one_pass(index: SymbolicNumber) -> list[tuple[list[object], object]]:
            for item in changed:
                scope.variables.pop(item, None)
            with self.apart(may_append=True):
                self._assign(node.target, index, scope)
                try:
                    self._block(node.body, scope)
                except _Leaving as leaving:
                    if not isinstance(leaving.statement, ast.Continue):
                        raise Unfollowed("it leaves a loop of unknown length") from None
                if self.paths.path.chances:
                    raise Unfollowed("it draws in a loop of unknown length")
                return self._appended

        lists = {id(items): items for items, _ in self._for_each(numbers, one_pass)}.values()
        for items in lists:  # a second time, with a mark in each that makes it unreadable
            items.append(Each((), apply("and"), None, None))
        try:
            found = self._for_each(numbers, one_pass)
        finally:
            for items in lists:
                items.pop()
        for item in changed:
            scope.variables.pop(item, None)
        for items, each in found:
            self._append(items, each)

    # Expressions

    def value(self, node: ast.expr, scope: Scope) -> object:
        operators = self.operators
        match node:
            case ast.Constant(value):
                return lifted(value)
            case ast.Name(item):
                self._read.append((scope.holder(item), item, found := scope.value(item)))
                if isinstance(found, Game) and self._is_asked:
                    raise Unfollowed(f"it reads {item}, which gets its value only when the chain is made")
                return found
            case ast.Tuple(parts):
                return tuple(self._spread(parts, scope))
            case ast.List(parts):
                return self._made(self._spread(parts, scope, may_range=True))
            case ast.Set(parts):
                return Members(tuple(map(hashable, self._spread(parts, scope))))
            case ast.Dict(keys, values) if None not in keys:
                return self._table([(self.value(k, scope), self.value(v, scope)) for k, v in zip(keys, values) if k])
            case ast.BinOp(left, sign, right):
                return self._made(operators.arithmetic(sign, self.value(left, scope), self.value(right, scope)))
            case ast.UnaryOp(ast.Not(), operand):
                return not self._holds(operand, scope)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                tree(found := self.value(operand, scope))  # a list times -1 would be no error
                return operators.arithmetic(ast.Mult(), -1 if type(sign) is ast.USub else 1, found)
            case ast.BoolOp(sign, [*firsts, last]):
                for part in firsts:
                    if operators.truth(found := self.value(part, scope)) == isinstance(sign, ast.Or):
                        return found
                return self.value(last, scope)
            case ast.Compare(first, signs, others):
                before = self.value(first, scope)
                for relation, other in zip(signs, others):
                    if not operators.compare(relation, before, before := self.value(other, scope)):
                        return False
                return True
            case ast.IfExp(test, body, otherwise):
                return self.value(body if self._holds(test, scope) else otherwise, scope)
            case ast.Lambda():
                return self._defined(node, scope)
            case ast.Subscript(collection, ast.Slice(lower, upper, step)):
                whole, ends = (
                    self.value(collection, scope),
                    [end and self.value(end, scope) for end in (lower, upper, step)],
                )
                if (
                    not all(end is None or isinstance(end, int) for end in ends)
                    or ends[2] == 0
                    or type(whole) is SymbolicDict
                ):
                    raise Unfollowed("it slices at a place that is not known")
                return self._made(operators.item(whole, slice(*ends)))
            case ast.Subscript(collection, index):
                return operators.item(self.value(collection, scope), self.value(index, scope))
            case ast.Attribute(owner, attribute):
                return self._attribute(self.value(owner, scope), attribute)
            case ast.Call(function, arguments, keywords) if all(keyword.arg for keyword in keywords):
                if keywords and [type(part) for part in arguments] == [ast.Starred]:  # Pythons differ in which is first
                    raise Unfollowed("a call has keywords after a lone starred argument")
                called, given = self.value(function, scope), self._spread(arguments, scope)
                return self.call(called, *given, **{str(each.arg): self.value(each.value, scope) for each in keywords})
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node, scope)
        raise Unfollowed(f"it has an expression that is not followed ({ast.unparse(node)})")

    def _spread(self, parts: Sequence[ast.expr], scope: Scope, may_range: bool = False) -> list[object]:
        found: list[object] = []
        for part in parts:
            if isinstance(part, ast.Starred):
                found += listed(self.value(part.value, scope), may_range)
            else:
                found.append(self.value(part, scope))
        return found

    def _table(self, pairs: Sequence[object]) -> object:
        table = SymbolicDict([])
        ranged = [pair for pair in pairs if isinstance(pair, Each)]
        if 0 < len(ranged) < len(pairs):
            raise Unfollowed("it mixes single keys with a range of them")
        if ranged:
            require_distinct(ranged, self.paths)
            table.pairs += ranged
        for key, value in () if ranged else pairs:  # type: ignore[misc]
            self.operators.put(table, key, value)  # type: ignore[has-type]
        return self._made(table)

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp, scope: Scope) -> object:
        names = frozenset(
            n.id for clause in node.generators for n in ast.walk(clause.target) if isinstance(n, ast.Name)
        )
        inner = Scope({}, names, scope, scope.real)
        element = ast.Tuple([node.key, node.value]) if isinstance(node, ast.DictComp) else node.elt

        def forget(depth: int) -> None:
            """No pass of a range of unknown length may see what another has left."""
            for clause in node.generators[depth:]:
                for item in _assigned(clause):
                    inner.variables.pop(item, None)

        def items(depth: int) -> list[object]:
            if depth == len(node.generators):
                found = self.value(element, inner)
                return [self._handed_over(found) if isinstance(node, ast.GeneratorExp) else found]
            clause = node.generators[depth]

            def one_pass(item: object) -> list[object]:
                self._assign(clause.target, item, inner)
                return items(depth + 1) if all(self._holds(test, inner) for test in clause.ifs) else []

            def unknown_pass(index: SymbolicNumber) -> list[tuple[list[object], object]]:
                with self.apart():
                    try:
                        forget(depth)
                        return [([], item) for item in one_pass(index)]
                    finally:
                        forget(depth)

            if isinstance(source := self.value(clause.iter, inner if depth else scope), SymbolicRange):
                return [each for _, each in self._for_each(source, unknown_pass)]
            return [found for item in passes(source) for found in one_pass(item)]

        lazy = self._run_ahead(partial(items, 0)) if isinstance(node, ast.GeneratorExp) else None
        found = lazy.now() if lazy else items(0)
        is_random = any(isinstance(item, Each) and item.chance for item in found)
        if is_random and len(node.generators) > 1:
            raise Unfollowed("it draws in nested loops of unknown length")
        if isinstance(node, ast.DictComp):
            return self._table(found)
        return lazy or (Once(lambda: found) if is_random else self._made(found))

    def _attribute(self, owner: object, attribute: str) -> object:
        operators = self.operators
        if (isinstance(owner, ModuleType) or owner is Chain) and hasattr(owner, attribute):
            return lifted(getattr(owner, attribute))
        if isinstance(owner, Generator) and attribute in self.library.draws:
            return Method(self.library.draws[attribute])
        if isinstance(owner, Step) and attribute in Step.__slots__:
            return getattr(owner, attribute)
        if isinstance(owner, tuple) and attribute in getattr(owner, "_fields", ()):
            return getattr(owner, attribute)
        if attribute == "_replace" and isinstance(owner, tuple) and is_record(type(owner)):
            return Method(lambda **changes: self.call(type(owner), **owner._asdict() | changes), owner)  # type: ignore[attr-defined]
        if isinstance(owner, tuple | list) and attribute == "count" and type(owner).count in (tuple.count, list.count):
            return Method(lambda item, /: sum(operators.equal(item, other) for other in listed(owner)), owner)
        if isinstance(owner, list) and attribute == "append":
            return Method(lambda item, /: self._append(owner, item), owner)
        if isinstance(owner, SymbolicDict) and attribute == "get":
            return Method(lambda key, default=None, /: [*operators.looked_up(owner, key), default][0], owner)
        if isinstance(owner, SymbolicDict) and attribute == "items":
            return Method(lambda: Once(unextended(owner.pairs.copy)), owner)
        raise Unfollowed(f"it uses .{attribute} of a {kind_of(owner)}")
