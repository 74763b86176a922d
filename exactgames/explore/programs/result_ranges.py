"""What a function's code shows of the size of its result, in every game and not only in those that were explored.

Each variable gets one range that holds all that is ever assigned to it, in whatever order. That is crude, but shows
that a count is never negative and that a comparison is 0 or 1, which is what bounds on a mean need.
"""

import ast
import builtins
import gc
import inspect
import itertools
import math
import random
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from types import FunctionType, ModuleType
from typing import NamedTuple, TypeAlias

from exactgames.explore.programs.rewriting.compiling import Definition, definition_of
from exactgames.explore.programs.rewriting.syntax import SCOPES, own_nodes
from exactgames.runtime.usercode import is_users


class Range(NamedTuple):
    """Each end is whole or infinite."""

    low: float
    high: float


Known: TypeAlias = "Range | list[Known] | None"  # of a number, of each part of a tuple, or nothing

UNSET = Range(math.inf, -math.inf)  # no value yet
TRUTH, COUNT = Range(0, 1), Range(0, math.inf)
ROUNDS_BEFORE_WIDENING = 3
MOST_ROUNDS = 30

_SCOPES = *SCOPES, ast.comprehension
_DRAW_COUNTS = {"poisson": 1, "negative_binomial": 2, "binomial": 2, "geometric": 1}  # with their parameters
_FIXED = [(TRUTH, (bool, any, all, random.random)), (COUNT, (len, abs))]


def known_of(value: object) -> Known:
    if type(value) is tuple:
        return list(map(known_of, value))
    if isinstance(value, int | Fraction) or (isinstance(value, float) and math.isfinite(value)):
        return Range(math.floor(value), math.ceil(value))
    return None


def _joined(one: Known, other: Known) -> Known:
    if UNSET in (one, other):
        return other if one == UNSET else one
    if isinstance(one, Range) and isinstance(other, Range):
        return Range(min(one.low, other.low), max(one.high, other.high))
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return list(map(_joined, one, other))
    return None


def _widened(old: Known, new: Known) -> Known:
    if not (isinstance(old, Range) and isinstance(new, Range)) or old == UNSET:
        return new if old in (new, UNSET) else None
    low = old.low if new.low == old.low else 0 if new.low >= 0 else -math.inf
    return Range(low, old.high if new.high == old.high else math.inf)


def _arithmetic(sign: ast.operator, left: Known, right: Known) -> Known:
    if UNSET in (left, right):
        return UNSET
    if not (isinstance(left, Range) and isinstance(right, Range)):
        return None
    if isinstance(sign, ast.Add):
        return Range(left.low + right.low, left.high + right.high)
    if isinstance(sign, ast.Sub):
        return Range(left.low - right.high, left.high - right.low)
    keeps_sign = isinstance(sign, ast.Mult | ast.Div | ast.FloorDiv | ast.Mod | ast.Pow)
    return COUNT if keeps_sign and left.low >= 0 and right.low >= 0 else None


def _names_bound(node: ast.AST) -> Iterator[str]:
    """By this node itself, in any way but as a name that is stored."""
    if isinstance(node, ast.Global | ast.Nonlocal):
        yield from node.names
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    else:
        yield from (name for field in ("name", "rest") if isinstance(name := getattr(node, field, None), str))


class _RangeAnalysis:
    """`callers` are the functions that are being read. One that recurs is supposed to give a count."""

    def __init__(self, function: FunctionType, node: Definition, callers: Sequence[FunctionType]) -> None:
        self.function, self.node, self.callers = function, node, [*callers, function]
        self.variables: dict[str, Known] = {}
        self.supposed: set[FunctionType] = set()
        self._assigned: set[ast.AST] = set()

    def result(self, given: Mapping[str, Known]) -> Known:
        own, inside = (
            list(own_nodes(self.node, _SCOPES)),
            [part for part in ast.walk(self.node) if part is not self.node],
        )
        if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own):
            return None
        stores = [node for node in inside if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        self.variables = dict.fromkeys((node.id for node in stores), UNSET) | dict(given)
        self.variables |= dict.fromkeys(name for node in inside for name in _names_bound(node))
        for count in range(MOST_ROUNDS):
            before = dict(self.variables)
            for node in own:
                self._bind(node)
            self.variables |= dict.fromkeys(node.id for node in stores if node not in self._assigned)
            if self.variables == before:
                returns = [node.value for node in own if isinstance(node, ast.Return) and node.value]
                values = [self.node.body] if isinstance(self.node, ast.Lambda) else returns
                return reduce(_joined, [UNSET, *map(self.value, values)])
            if count >= ROUNDS_BEFORE_WIDENING:
                self.variables = {name: _widened(before[name], known) for name, known in self.variables.items()}
        return None

    def _bind(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, self.value(value))
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                self._assign(target, self.value(value))
            case ast.AugAssign(target, sign, value):
                self._assign(target, _arithmetic(sign, self.value(target), self.value(value)))
            case ast.For(target, ast.Call(callee, arguments, [])) if self._named(callee) in (range, itertools.count):
                is_range = self._named(callee) is range
                first = self.value(arguments[0]) if len(arguments) > is_range else TRUTH
                rises = len(arguments) <= 1 + is_range and not any(isinstance(a, ast.Starred) for a in arguments)
                self._assign(target, _arithmetic(ast.Add(), first, COUNT) if rises else None)

    def _assign(self, target: ast.expr, known: Known) -> None:
        if isinstance(target, ast.Name):
            self._assigned.add(target)
            self.variables[target.id] = _joined(self.variables[target.id], known)
        elif isinstance(target, ast.Tuple) and not any(isinstance(part, ast.Starred) for part in target.elts):
            fits = isinstance(known, list) and len(known) == len(target.elts)
            for place, part in enumerate(target.elts):
                self._assign(part, known[place] if fits else UNSET if known == UNSET else None)  # type: ignore[index,arg-type]

    def _named(self, node: ast.expr) -> object:
        """A function or a module from outside."""
        if isinstance(node, ast.Attribute) and isinstance(owner := self._named(node.value), ModuleType):
            found = getattr(owner, node.attr, None)
        elif isinstance(node, ast.Name) and node.id not in self.variables:
            cells = dict(zip(self.function.__code__.co_freevars, self.function.__closure__ or ()))
            outside = [(vars(builtins) | self.function.__globals__).get(node.id)]
            found = next(iter(gc.get_referents(cells[node.id]) if node.id in cells else outside), None)
        else:
            return None
        return found if callable(found) or isinstance(found, ModuleType) else None

    def value(self, node: ast.expr) -> Known:
        match node:
            case ast.Constant(constant):
                return known_of(constant)
            case ast.Name(name):
                return self.variables.get(name)
            case ast.Tuple(parts) if not any(isinstance(part, ast.Starred) for part in parts):
                return list(map(self.value, parts))
            case ast.Subscript(whole, ast.Constant(int(place))):
                return part_known(self.value(whole), place)
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return TRUTH
            case ast.UnaryOp(ast.USub(), operand):
                return _arithmetic(ast.Sub(), Range(0, 0), self.value(operand))
            case ast.BoolOp(_, parts):
                return reduce(_joined, map(self.value, parts))
            case ast.IfExp(_, one, other):
                return _joined(self.value(one), self.value(other))
            case ast.BinOp(left, sign, right):
                return _arithmetic(sign, self.value(left), self.value(right))
            case ast.Call(callee, arguments, keywords) if not any(isinstance(a, ast.Starred) for a in arguments):
                options = {keyword.arg or "": self.value(keyword.value) for keyword in keywords}
                return None if "" in options else self._called(self._named(callee), arguments, options)
        return None

    def _called(self, callee: object, arguments: Sequence[ast.expr], options: Mapping[str, Known]) -> Known:
        given = list(map(self.value, arguments))
        if UNSET in given:
            return UNSET
        if isinstance(callee, FunctionType) and callee in self.callers:
            self.supposed.add(callee)
            return COUNT
        if isinstance(callee, FunctionType):
            return _returned(callee, given, options, self)
        name = getattr(callee, "__name__", "")
        if name in _DRAW_COUNTS and callee is getattr(sys.modules.get("numpy.random"), name, None):
            return COUNT if len(given) + len(options) <= _DRAW_COUNTS[name] and "size" not in options else None
        if options or callee is None:
            return None
        if callee in (max, min) and len(given) > 1:
            ranges = [known if isinstance(known, Range) else Range(-math.inf, math.inf) for known in given]
            return Range(*map(max if callee is max else min, zip(*ranges)))
        if callee in (int, round, float, random.randint) and given:
            return reduce(_joined, given) if len(given) == 1 + (callee == random.randint) else None
        if callee is sum and len(arguments) == 1 and isinstance(arguments[0], ast.GeneratorExp | ast.ListComp):
            return _arithmetic(ast.Mult(), self.value(arguments[0].elt), COUNT)
        return next((known for known, callees in _FIXED if callee in callees), None)


def _returned(
    function: FunctionType, arguments: Iterable[Known], options: Mapping[str, Known], caller: _RangeAnalysis | None
) -> Known:
    if not is_users(function.__code__.co_filename) or (node := definition_of(function)) is None:
        return None
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        bound = signature.bind_partial(*arguments, **options).arguments
    except TypeError:
        return None
    given = {
        name: None if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) else bound.get(name, known_of(p.default))
        for name, p in signature.parameters.items()
    }
    reading = _RangeAnalysis(function, node, caller.callers if caller else [])
    known = reading.result(given)
    if function in reading.supposed:  # which is so by induction on the depth, if it then is for any arguments
        known = reading.result(dict.fromkeys(given))
        known = known if _joined(known, COUNT) == COUNT else None
    if caller:
        caller.supposed |= reading.supposed
    return known


def returned(function: object, arguments: Iterable[Known], options: Mapping[str, Known] | None = None) -> Known:
    """
    >>> returned(abs, [None])
    Range(low=0, high=inf)
    """
    if not isinstance(function, FunctionType):
        return next((known for known, callees in _FIXED if any(function is callee for callee in callees)), None)
    known = _returned(function, arguments, options or {}, None)
    return None if known == UNSET else known


def part_known(known: Known, which: object) -> Known:
    is_there = isinstance(known, list) and isinstance(which, int) and -len(known) <= which < len(known)
    return known[which] if is_there else UNSET if known == UNSET else None  # type: ignore[index,call-overload,return-value]
