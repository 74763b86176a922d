"""Taking an expression apart into statements, so that each call is one of its own.

In ``roll() * 10 + play()``, the product waits on the interpreter's stack during the second call, where nobody can see
it. Here it is put in a variable first. Parts are worked out in Python's own order, and comprehensions become loops.
Whatever is left whole is still right: it only has no `Stop`, so no runs are merged while it is under way.
"""

import ast
import copy
import itertools
import operator
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TypeAlias, TypeGuard

from exactgames.explore.programs.rewriting.order_free import OrderFree
from exactgames.explore.programs.rewriting.plan import FIRST_MARK, Loop, Operator, Plan, Stop, Uses
from exactgames.explore.programs.rewriting.recursion import InPlaceSum, Recursion
from exactgames.explore.programs.rewriting.scan_steps import Step, step_of_comprehension
from exactgames.explore.programs.rewriting.syntax import (
    HOOKS,
    OURS,
    DefinitionSite,
    contains,
    expression,
    placed,
    statement,
)
from exactgames.explore.programs.stand_ins.iterators import VISIBLE

Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_TAKE_ALL = sum, max, min, sorted, list, tuple, set, frozenset, Counter  # so a list serves as well as a generator
_ASK_A_HISTORY = len, sum, max, min, sorted, set, frozenset, Counter, any, all, int, float
_TAKE_TRACERS = *_ASK_A_HISTORY, abs, divmod, enumerate, isinstance, list, range, reversed, tuple, zip
_IGNORE_ORDER = len, sum, any, all  # and not max, which gives the first of those that are equal
_USE_UP = {"any", "all", "next", "join", *(function.__name__ for function in _TAKE_ALL)}
_EFFECTS = (
    ast.Call, ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.Lambda, ast.JoinedStr,
    ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp,
)  # fmt: skip


class Expressions:
    """Each method adds statements to `body`, and gives what is left to work out after them."""

    def __init__(self, scope: DefinitionSite, plan: Plan) -> None:
        self.scope, self.plan = scope, plan
        self.body: list[ast.stmt] = []
        self.line = 0
        self.held: list[str] = []
        self.may_stop = True  # not while an exception is being handled, which no variable shows
        self.may_scan = plan.seeks_symmetry
        self.counts: set[ast.AST] = (
            set()
        )  # the sums that may be counting something, and lists that may be keeping a record
        self._unordered: set[ast.AST] = set()  # the comprehensions whose order cannot matter
        self._were_generators: set[ast.AST] = set()  # the list comprehensions that stand for them

    def function(self, node: ast.FunctionDef) -> ast.FunctionDef:
        raise NotImplementedError

    def fresh(self, stem: str = "") -> str:
        return f"{stem}{OURS}{next(self.plan.variables)}"

    def add(self, node: ast.stmt) -> None:
        self.body.append(node if hasattr(node, "lineno") else placed(node, self.line))

    def emit(self, pattern: str, **parts: ast.expr | str | int) -> None:
        self.add(statement(pattern, **parts))

    @contextmanager
    def into(self, body: list[ast.stmt]) -> Iterator[None]:
        outer, self.body, line = self.body, body, self.line
        yield
        self.body, self.line = outer, line

    @contextmanager
    def under(self, pattern: str, **parts: ast.expr | str | int) -> Iterator[ast.If]:
        """Go on inside an `if`."""
        node = ast.If(expression(pattern, **parts), [], [])
        self.add(node)
        with self.into(node.body):
            yield node

    def named(self, value: ast.expr) -> str:
        self.emit("x = value", x=(name := self.fresh()), value=value)
        return name

    def pinned(self, value: ast.expr) -> ast.expr:
        """Worked out now."""
        if isinstance(value, ast.Constant) or (isinstance(value, ast.Name) and value.id.startswith(OURS)):
            return value
        if isinstance(value, ast.Starred):
            return ast.Starred(self.pinned(ast.Tuple([value], ast.Load())), ast.Load())
        return ast.Name(self.named(value), ast.Load())

    def marked(self, node: ast.expr, stop: Stop) -> ast.expr:
        if not self.may_stop:
            return placed(node, self.line)
        self.plan.stops.append(stop)
        return placed(node, self.line, FIRST_MARK + len(self.plan.stops) - 1)

    def head(self, node: ast.stmt | ast.expr, always: bool = False) -> None:
        """Where a pass of a loop begins. The hook is called only once it has turned out to be needed, or `always`."""
        self.stop_for(self.new_loop(node), always)

    def new_loop(self, node: ast.stmt | ast.expr) -> int:
        is_function, last = isinstance(node, ast.FunctionDef), node.end_lineno or node.lineno
        is_open = isinstance(node, ast.While) or (isinstance(node, ast.FunctionDef) and Recursion(node).recurs(node))
        self.plan.loops.append(Loop(self.scope.filename, node.lineno, last, is_function, is_open))
        return len(self.plan.loops) - 1

    def stop_for(self, number: int, always: bool = False) -> None:
        call = self.marked(expression("hooks.head(n)", n=number), Stop(tuple(self.held)))
        self.emit("call" if always else "if hooks.stops[n]: call", call=call, n=number)

    def is_whole(self, node: ast.AST) -> bool:
        """Whether it can stay as it is."""
        return not any(
            isinstance(part, _EFFECTS) or part in self.counts or _is_new_list(part) or isinstance(part, InPlaceSum)
            for part in ast.walk(node)
        )

    def in_order(self, parts: Sequence[ast.expr]) -> list[ast.expr]:
        last = max((place for place, part in enumerate(parts) if not self.is_whole(part)), default=0)
        return [self.pinned(self.value(part)) if place < last else self.value(part) for place, part in enumerate(parts)]

    def value(self, node: ast.expr) -> ast.expr:
        if self.is_whole(node):
            return node
        match node:
            case ast.Call():
                return self._call(node)
            case ast.BoolOp():
                return self._short_circuit(node.values, "x" if isinstance(node.op, ast.And) else "not x")
            case ast.IfExp():
                return self._either(node)
            case ast.Compare():
                return self._comparison(node)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.ListComp() if _can_loop(node):
                return self._scanned_or(node, None, lambda: self._collected(node))
            case ast.SetComp() | ast.DictComp() if _can_loop(node):
                return self._collected(node)
            case ast.JoinedStr():
                return self._text(node)
            case ast.List() if not node.elts or node in self.counts:
                return self._new_list(self.in_order(node.elts))
            case ast.Lambda() if not contains(node, ast.Yield, ast.YieldFrom):
                self.add(made := self.function(as_definition(node, self.fresh())))
                return ast.Name(made.name, ast.Load())
            case ast.NamedExpr():
                self.emit("x = value", x=node.target.id, value=(value := self.pinned(self.value(node.value))))
                return value
            case ast.Yield():
                node.value = node.value and self.value(node.value)
                return self.pinned(self.marked(node, Stop(tuple(self.held))))
            case ast.Tuple() | ast.List() | ast.Set():
                node.elts = self.in_order(node.elts)
            case ast.Dict() if None not in node.keys:
                parts = self.in_order([part for pair in zip(node.keys, node.values) for part in pair if part])
                node.keys, node.values = [*parts[::2]], parts[1::2]
            case ast.Subscript():
                node.value, node.slice = self.in_order([node.value, node.slice])
            case ast.Slice():
                bounds = [bound or ast.Constant(None) for bound in (node.lower, node.upper, node.step)]
                node.lower, node.upper, node.step = self.in_order(bounds)
            case ast.Attribute() | ast.Starred():
                node.value = self.value(node.value)
            case ast.UnaryOp():
                node.operand = self.value(node.operand)
            case _:
                return self.pinned(node)
        return node

    def _new_list(self, items: list[ast.expr]) -> ast.expr:
        return self.pinned(ast.Call(expression("hooks.lists[n]", n=self.plan.new_list()), items, []))

    def _short_circuit(self, values: Sequence[ast.expr], goes_on: str) -> ast.expr:
        result = self.named(self.value(values[0]))
        for value in values[1:]:
            with self.under(goes_on, x=result):
                self.emit("x = value", x=result, value=self.value(value))
        return ast.Name(result, ast.Load())

    def _either(self, node: ast.IfExp) -> ast.expr:
        result = self.fresh()
        with self.under("test", test=self.value(node.test)) as branches:
            self.emit("x = value", x=result, value=self.value(node.body))
        with self.into(branches.orelse):
            self.emit("x = value", x=result, value=self.value(node.orelse))
        return ast.Name(result, ast.Load())

    def _comparison(self, node: ast.Compare) -> ast.expr:
        if all(map(self.is_whole, node.comparators[1:])):
            node.left, node.comparators[0] = self.in_order([node.left, node.comparators[0]])
            return node
        left, middle = map(self.pinned, self.in_order([node.left, node.comparators[0]]))
        halves = ast.Compare(left, node.ops[:1], [middle]), ast.Compare(middle, node.ops[1:], node.comparators[1:])
        return self._short_circuit(halves, "x")

    def _arithmetic(self, node: ast.BinOp) -> ast.expr:
        node.left, node.right = self.in_order([node.left, node.right])
        if isinstance(node, InPlaceSum):
            return self.counted(operator.iadd, node.left, node.right)
        if node in self.counts and isinstance(node.op, ast.Add):
            return self.counted(operator.add, node.left, node.right)
        return node

    def counted(self, operation: Operator, left: ast.expr, right: ast.expr) -> ast.expr:
        return self.pinned(expression("hooks.sums[n](a, b)", n=self.plan.new_sum(operation), a=left, b=right))

    def _text(self, node: ast.JoinedStr) -> ast.expr:
        """An f-string is not spelt out if it shows a stand-in. Calls inside it could change what came before."""
        fields = [part for part in node.values if isinstance(part, ast.FormattedValue)]
        if not fields or any(
            part.format_spec and contains(part.format_spec, ast.Call, ast.NamedExpr) for part in fields
        ):
            return self.pinned(node)
        pieces: list[ast.expr] = []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                part.value = self.pinned(self.value(part.value))
                pattern = "hooks.unread(n, x, form) if hooks.is_unread(n, x) else text"
                form = part.format_spec if part.format_spec and part.conversion < 0 else ast.Constant("")
                piece = expression(
                    pattern, n=self.plan.new_text(), x=part.value, form=copy.deepcopy(form), text=ast.JoinedStr([part])
                )
                part = self.pinned(piece)
            pieces.append(part)
        return self.pinned(expression("hooks.joined(pieces)", pieces=ast.Tuple(pieces, ast.Load())))

    def _call(self, node: ast.Call) -> ast.expr:
        if not (node.args or node.keywords) and self.scope.is_one_of(node.func, list):
            return self._new_list([])
        first, rest = node.args[0] if node.args else None, [*node.args[1:], *node.keywords]
        if isinstance(first, ast.GeneratorExp | ast.ListComp) and _can_loop(first) and all(map(self.is_whole, rest)):
            if isinstance(first, ast.GeneratorExp) and self.scope.is_one_of(node.func, next) and not node.keywords:
                return self._first(first, [self.pinned(default) for default in node.args[1:]])
            is_folded = self.scope.is_one_of(node.func, any, all) and not rest
            if isinstance(first, ast.GeneratorExp) and not is_folded and self._takes_all(node):
                first = node.args[0] = ast.copy_location(ast.ListComp(first.elt, first.generators), first)
                self._were_generators.add(first)
            if not rest and self._ignores_order(node.func, first):
                self._unordered.add(first)
            if isinstance(first, ast.GeneratorExp) and is_folded:
                is_any = self.scope.is_one_of(node.func, any)
                return self._scanned_or(first, node.func, lambda: self._searched(first, is_any))
        is_an_array = self.makes_an_array(node)
        made = self.pinned(self.marked(node, self.prepared(node)))
        return self.as_cells(made) if is_an_array else made

    def makes_an_array(self, node: ast.Call) -> bool:
        """Return whether the call makes a new array whose cells may be slots or cards."""
        names = ("zeros", "ones", "full", *("arange", "array", "repeat", "tile") * self.plan.shuffles)
        makers = [getattr(sys.modules.get("numpy"), name, self) for name in names]
        is_new = all(keyword.arg not in ("copy", None) for keyword in node.keywords)
        return self.plan.seeks_structure and is_new and self.scope.is_one_of(node.func, *makers)

    def as_cells(self, made: ast.expr) -> ast.expr:
        self.plan.arrays += 1
        return self.pinned(expression("hooks.arrays[n](x)", n=self.plan.arrays - 1, x=made))

    def _ignores_order(self, function: ast.expr, items: ast.GeneratorExp | ast.ListComp) -> bool:
        """Whether the items may come in any order. `any` and `all` stop early, perhaps before one that would raise."""
        risks: list[type[ast.AST]] = [ast.Call, ast.NamedExpr]
        if self.plan.has_active_lookups or self.scope.is_one_of(function, any, all):
            risks += ast.Subscript, ast.Attribute, ast.Div, ast.FloorDiv, ast.Pow
        (clause, *others), is_folded = items.generators, self.scope.is_one_of(function, *_IGNORE_ORDER)
        parts = items.elt, *clause.ifs
        is_risky = any(contains(part, *risks) for part in parts) or contains(clause.iter, ast.Call)
        judge = OrderFree(self.scope, self.plan.users_names, clause.target)
        is_pure = not self.plan.has_active_lookups and judge.are_pure(parts, may_stop=True) and not judge.needs_names
        return is_folded and not others and (not is_risky or (is_pure and not contains(items, ast.Call)))

    @contextmanager
    def scanning(self, items: ast.expr, step: Step, line: int, method: str) -> Iterator[tuple[ast.If, ast.Call]]:
        """Go on where a loop is a scan. Yield that branch, and the call of its hook's `method`."""
        self.plan.scans.append(step.uses)
        site = expression("hooks.scans[n]", n=len(self.plan.scans) - 1)
        given = self.named(ast.Constant(None))
        values = [ast.Tuple([ast.Name(name, ast.Load()) for name in x], ast.Load()) for x in (step.carried, step.fixed)]
        with self.under("site.is_for(x)", site=site, x=items):
            self.emit("try: x = a, b\nexcept hooks.NameError: pass", x=given, a=values[0], b=values[1])
        with self.under("x", x=given) as branch:
            step.definition.name = name = self.fresh()
            self.add(self.function(ast.fix_missing_locations(placed(step.definition, line))))
            parts = [expression("x[k]", x=given, k=k) for k in range(2)]
            hook = ast.Attribute(copy.deepcopy(site), method, ast.Load())
            yield branch, ast.Call(hook, [items, ast.Name(name, ast.Load()), *parts], [])

    def _scanned_or(
        self, node: ast.ListComp | ast.GeneratorExp, function: ast.expr | None, plainly: Callable[[], ast.expr]
    ) -> ast.expr:
        """Return a comprehension, or what a `function` makes of it, as a scan if it is over a history."""
        if not (self.may_scan and (step := step_of_comprehension(node, self.scope.local_names))):
            return plainly()
        node.generators[0].iter = items = self.pinned(self.value(node.generators[0].iter))
        result = self.fresh()
        with self.scanning(items, step, node.lineno, "comprehension") as (branch, call):
            call.args[2] = function or ast.Constant(None)  # in place of what is carried
            self.emit("x = call", x=result, call=call)
        with self.into(branch.orelse):
            self.emit("x = value", x=result, value=plainly())
        return ast.Name(result, ast.Load())

    def _takes_all(self, call: ast.Call) -> bool:
        function = call.func
        if self.scope.is_one_of(function, max, min) and any(keyword.arg != "default" for keyword in call.keywords):
            return False  # the key is called between the items
        if isinstance(function, ast.Attribute) and isinstance(function.value, ast.Constant):
            return function.attr == "join"
        return self.scope.is_one_of(function, *_TAKE_ALL)

    def prepared(self, node: ast.Call) -> Stop:
        """Put the callee and each argument in a variable."""
        asks = self.scope.is_one_of(node.func, *_ASK_A_HISTORY)
        makers = list, set, frozenset, dict, Counter, defaultdict, getattr(sys.modules.get("numpy"), "unique", dict)
        is_maker = self.plan.seeks_symmetry and self.scope.is_one_of(node.func, *makers)
        is_sum, method = self.scope.is_one_of(node.func, sum), getattr(node.func, "attr", "")
        is_sorted, is_joined = self.scope.is_one_of(node.func, sorted), _is_empty_join(node.func)
        is_known = not node.keywords and (self._is_hook(node.func) or self.scope.is_one_of(node.func, *_TAKE_TRACERS))
        if tool := next((name for name in VISIBLE if self.scope.is_one_of(node.func, getattr(itertools, name))), ""):
            callee = self.named(expression("hooks.visible[name]", name=ast.Constant(tool)))
        else:
            callee = self.named(self.value(node.func))
        node.func = ast.Name(callee, ast.Load())
        node.args = [self.pinned(self.value(argument)) for argument in node.args]
        for keyword in node.keywords:
            value = self.value(keyword.value)
            keyword.value = self.pinned(value if keyword.arg else ast.Dict([None], [value]))
        if asks and node.args and isinstance(node.args[0], ast.Name):
            self.emit("if hooks.type(x) in hooks.askable: f = x.answering(f)", x=node.args[0].id, f=callee)
        if self.plan.seeks_structure and len(node.args) == 1 and not node.keywords:
            if is_sum and isinstance(node.args[0], ast.Name):
                self.emit("f = hooks.late.summing(f, x)", f=callee, x=node.args[0].id)
            elif method in ("pop", "remove"):
                self.plan.removes |= method == "remove"
                self.plan.takes_out = True
                self.emit("f = hooks.late.taking(f)", f=callee)
        if self.plan.seeks_symmetry and method == "get" and node.args and isinstance(node.args[0], ast.Name):
            self.emit("x = hooks.subscripts[n].for_method(f, x)", x=node.args[0].id, f=callee, n=self.plan.subscripts)
            self.plan.subscripts += 1
        if self.may_scan and is_joined and [*map(type, node.args)] == [ast.Name] and not node.keywords:
            self.emit("f = hooks.scans[n].joining(f, x)", f=callee, n=len(self.plan.scans), x=node.args[0].id)  # type: ignore[attr-defined]
            self.plan.scans.append(Uses(set(), set()))
        if self.plan.seeks_symmetry and method == "sort" and not node.args:
            self.emit("f = hooks.sorting.function(n, f)", f=callee, n=self.plan.new_list())
        elif self.plan.seeks_symmetry and is_sorted and [*map(type, node.args)] == [ast.Name]:
            self.emit("f = hooks.sorting.function(n, f, x)", f=callee, n=self.plan.new_list(), x=node.args[0].id)  # type: ignore[attr-defined]
        if is_maker and not node.keywords:
            self.emit("f = hooks.symmetry.maker(n, f)", f=callee, n=self.plan.new_list())
        given = [part for argument in (*node.args, *node.keywords) for part in ast.walk(argument)]
        names = [part for part in given if isinstance(part, ast.Name)]
        if names and not is_known:
            arguments = ast.Tuple([ast.Name(name.id, ast.Load()) for name in names], ast.Load())
            self.emit("if hooks.draws.is_tracing: hooks.before_call(f, arguments)", f=callee, arguments=arguments)
        return Stop(tuple(self.held), callee, tuple(name.id for name in names))

    @staticmethod
    def _is_hook(function: ast.expr) -> bool:
        """Return whether the function is one of the hooks."""
        parts = list(ast.walk(function))
        is_ours = any(isinstance(part, ast.Constant) and part.value is HOOKS for part in parts)
        return is_ours and all(isinstance(part, ast.Attribute | ast.Constant | ast.Load) for part in parts)

    @contextmanager
    def looping(self, node: ast.stmt | ast.expr, target: ast.expr, items: ast.expr) -> Iterator[ast.For]:
        """Go on inside a `for`, whose iterator has a name."""
        iterator = self.named(expression("hooks.iterators[n](items)", n=len(self.plan.loops), items=items))
        self.add(loop := ast.For(target, ast.Name(iterator, ast.Load()), [], []))
        self.held.append(iterator)
        with self.into(loop.body):
            self.head(node)
            yield loop
        self.held.pop()

    def is_counted(self, items: ast.expr) -> TypeGuard[ast.Call]:
        """Return whether a loop over this is to count its passes in variables, so that their number can be traced."""
        if not (self.plan.by_passes and isinstance(items, ast.Call) and self.scope.is_one_of(items.func, range)):
            return False
        is_plain = not items.keywords and not any(isinstance(end, ast.Starred) for end in items.args)
        return is_plain and (len(items.args) in (1, 2) or [*map(ast.unparse, items.args[2:])] in (["1"], ["-1"]))

    @contextmanager
    def counting(self, node: ast.stmt | ast.expr, target: ast.expr, items: ast.Call) -> Iterator[ast.While]:
        """Go on inside a loop over a range, which has become a `while`."""
        ends = self.in_order(items.args[:2] if items.args[1:] else [ast.Constant(0), *items.args])
        step = -1 if "-1" in map(ast.unparse, items.args[2:]) else 1
        place, end = (self.named(expression("hooks.whole(x)", x=x)) for x in list(map(self.pinned, ends)))
        self.plan.counted[place] = "passes"
        self.add(loop := ast.While(ast.Constant(True), [], []))
        with self.into(loop.body):
            self.head(node)
            self.plan.loops[-1] = self.plan.loops[-1]._replace(counter=(place, end))
            with self.under("x >= end" if step > 0 else "x <= end", x=place, end=end):
                self.add(ast.Break())
            self.emit("target = x", target=target, x=place)
            self.emit("x += step", x=place, step=step)
            yield loop

    def as_bag(self, made: ast.expr, site: int | None = None) -> ast.expr:
        """Return a container that has just been made, in a form that may be a bag."""
        if not self.plan.seeks_symmetry:
            return made
        return expression("hooks.symmetry.made(n, x)", n=self.plan.new_list() if site is None else site, x=made)

    def _source(self, node: Comprehension, may_stop: bool) -> ast.expr:
        """Return what a comprehension goes through if its order cannot matter, and else the constant None."""
        clause, *others = node.generators
        judge = OrderFree(self.scope, self.plan.users_names, clause.target)
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        is_free = self.plan.seeks_symmetry and not others and not isinstance(node, ast.DictComp)
        if not (is_free and judge.are_pure([*parts, *clause.ifs], may_stop)):
            return ast.Constant(None)
        source, clause.iter = self.in_any_order(clause.iter, judge)
        return source

    def in_any_order(self, items: ast.expr, judge: OrderFree) -> tuple[ast.expr, ast.expr]:
        """Return what a loop goes through, which may be a bag, and the same with the items of any bag listed."""
        source = self.pinned(self.value(items))
        if judge.needs_names:
            source = self.pinned(expression("hooks.symmetry.source(n, x)", n=self.plan.new_list(), x=source))
        needs = {"names": ast.Constant(judge.needs_names), "stops": ast.Constant(judge.may_stop)}
        each = expression("hooks.symmetry.each(x, names, stops)", x=source, **needs)
        return source, self.pinned(each)

    def _passes(self, node: Comprehension, loops: list[ast.For | ast.While]) -> Iterator[None]:
        """Yields once, inside the comprehension's innermost loop and conditions."""
        clause, depth = node.generators[len(loops)], len(loops)
        counted = clause.iter if self.is_counted(clause.iter) else None
        if counted:
            counted.args[:2] = map(self.pinned, self.in_order(counted.args[:2]))
        items = ast.Constant(None) if counted else self.value(clause.iter)
        if not depth:  # all but the first iterable see the comprehension's own variables
            clause.iter = ast.Constant(None)
            targets = {n.id for c in node.generators for n in _stored(c.target)}
            renamed = {name: self.fresh(name) for name in sorted(targets)}
            for part in ast.walk(node):
                if isinstance(part, ast.Name):
                    part.id = renamed.get(part.id, part.id)
        if node in self._unordered and not counted:
            site = self.plan.new_list()  # only for a number of its own
            items = expression("hooks.unordered(n, items)", n=site, items=items)
            node.elt = expression("hooks.summand(n, item)", n=site, item=node.elt)  # type: ignore[union-attr]
        is_generator = not depth and (isinstance(node, ast.GeneratorExp) or node in self._were_generators)
        items = self.pinned(items)
        with (
            self._as_a_generator() if is_generator else nullcontext(),
            self.counting(node, clause.target, counted)
            if counted
            else self.looping(node, clause.target, items) as loop,
        ):
            loops.append(loop)
            for condition in clause.ifs:
                with self.under("not test", test=self.value(condition)):
                    self.add(ast.Continue())
            yield from self._passes(node, loops) if depth + 1 < len(node.generators) else [None]

    @contextmanager
    def _as_a_generator(self) -> Iterator[None]:
        """Go on where a `StopIteration` becomes a `RuntimeError`, as it does in a generator."""
        guarded = statement("try: pass\nexcept hooks.StopIteration: hooks.leave_generator()")
        assert isinstance(guarded, ast.Try)
        self.add(guarded)
        with self.into(guarded.body):
            yield

    def _collected(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> ast.expr:
        site, kind = self.plan.new_list(), [ast.ListComp, ast.SetComp, ast.DictComp].index(type(node))
        empty = expression("hooks.kinds[k]" if kind else "hooks.lists[n]", k=kind, n=site)
        if self.plan.seeks_symmetry:
            pattern = "hooks.symmetry.begun(n, source, empty, hooks.kinds[k])"
            result = self.named(expression(pattern, n=site, source=self._source(node, False), empty=empty, k=kind))
        else:
            result = self.named(ast.Call(empty, [], []))
        for _ in self._passes(node, []):
            if isinstance(node, ast.DictComp):
                key, value = self.pinned(self.value(node.key)), self.value(node.value)
                self.emit("x[key] = value", x=result, key=key, value=value)
            else:
                pattern = "x.append(item)" if isinstance(node, ast.ListComp) else "x.add(item)"
                self.emit(pattern, x=result, item=self.value(node.elt))
        return self.pinned(self.as_bag(ast.Name(result, ast.Load()), site))

    def _searched(self, node: ast.GeneratorExp, wanted: bool) -> ast.expr:
        """`any`, which stops at an item that is true, or `all`, which stops at one that is false."""
        self._source(node, may_stop=True)
        found = self._until(node, "item" if wanted else "not item", "(True,)")
        return expression("x != ()" if wanted else "x == ()", x=found)

    def _first(self, node: ast.GeneratorExp, default: list[ast.expr]) -> ast.expr:
        """`next`."""
        items = expression("hooks.iter(x)", x=self._until(node, "True", "(item,)"))
        return self.pinned(ast.Call(expression("hooks.next"), [items, *default], []))

    def _until(self, node: ast.GeneratorExp, test: str, kept: str) -> str:
        """The variable that is an empty tuple, unless some item passes the test. Then it is what is `kept`."""
        found, loops = self.named(expression("()")), list[ast.For | ast.While]()
        for _ in self._passes(node, loops):
            item = self.named(self.value(node.elt))
            with self.under(test, item=item):
                self.emit(f"x = {kept}", x=found, item=item)
                self.add(ast.Break())
        for loop in loops[:-1]:
            loop.body.append(placed(ast.If(ast.Name(found, ast.Load()), [ast.Break()], []), self.line))
        return found


def _is_new_list(node: ast.AST) -> bool:
    return isinstance(node, ast.List) and not node.elts and isinstance(node.ctx, ast.Load)


def _is_empty_join(function: ast.expr) -> bool:
    match function:
        case ast.Attribute(ast.Constant(""), "join"):
            return True
    return False


def _stored(target: ast.expr) -> list[ast.Name]:
    return [node for node in ast.walk(target) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def is_over_a_loop(call: ast.Call) -> bool:
    """Such a call may itself become a loop."""
    return bool(call.args) and isinstance(call.args[0], ast.GeneratorExp | ast.ListComp)


def _can_loop(node: Comprehension) -> bool:
    """A function or generator made inside would keep the loop's variable, which must then be a new one each time."""
    calls = [part for part in ast.walk(node) if isinstance(part, ast.Call) and part.args]
    used_up = {call.args[0] for call in calls if getattr(call.func, "id", getattr(call.func, "attr", "")) in _USE_UP}
    if any(isinstance(part, ast.GeneratorExp) and part is not node and part not in used_up for part in ast.walk(node)):
        return False
    return not contains(node, ast.Lambda, ast.Await) and not any(clause.is_async for clause in node.generators)


def as_definition(node: ast.Lambda, name: str) -> ast.FunctionDef:
    made = ast.parse("def f(): pass").body[0]
    assert isinstance(made, ast.FunctionDef)
    made.name, made.args, made.body = name, node.args, [ast.copy_location(ast.Return(node.body), node.body)]
    return ast.copy_location(made, node)
