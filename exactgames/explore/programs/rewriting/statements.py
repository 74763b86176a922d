"""Rewriting the statements of one function. `expressions` says why."""

import ast
import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from exactgames.explore.programs.rewriting.expressions import Expressions, is_over_a_loop
from exactgames.explore.programs.rewriting.order_free import OrderFree
from exactgames.explore.programs.rewriting.plan import RETURNED
from exactgames.explore.programs.rewriting.recursion import Recursion, RecursiveCall
from exactgames.explore.programs.rewriting.scan_steps import ITEM, Step, steps_of_loops
from exactgames.explore.programs.rewriting.syntax import bound_names, contains, expression, own_nodes, statement

FIRST_ITEMS = 2


class Statements(Expressions):
    is_guarded = False  # inside `try` or `with`, which have more to do after a return
    owed: str | None = None  # the variable for what the callers of a recursive function will add to its result
    recursion: Recursion
    straight: int | None = None  # the number by which runs can be made to merge between the function's statements

    def function(self, node: ast.FunctionDef) -> ast.FunctionDef:
        Statements(self.scope, self.plan)._rewrite(node)
        return node

    def _rewrite(self, node: ast.FunctionDef) -> None:
        self.line, self.recursion = node.lineno, Recursion(node)
        self.may_scan &= ITEM not in [argument.arg for argument in node.args.args]  # a step has no scans of its own
        if self.recursion.normalise():
            self.owed = self.named(expression("hooks.take_owed()"))
            self.plan.counted[self.owed] = self.owed
            node.body.append(ast.copy_location(ast.Return(), node.body[-1]))
        for call in filter(self.recursion.is_own, own_nodes(node)):  # as in play(square, turns + 1)
            assert isinstance(call, ast.Call)
            sums = list(filter(_is_sum, [*call.args, *(keyword.value for keyword in call.keywords)]))
            self.counts.update(sums)
            for part in (part for total in sums for part in ast.walk(total) if isinstance(part, ast.Name)):
                self._count(part)
        self._steps = dict(steps_of_loops(node, self.scope.local_names)) if self.may_scan else {}
        self.head(node)
        if self.plan.seeks_symmetry:
            self.plan.straights.add(straight := self.new_loop(node))
            self.straight = straight
        self._statements(node.body, is_last=True)
        node.body = self.body

    def _block(self, statements: Sequence[ast.stmt], is_last: bool = False) -> list[ast.stmt]:
        body: list[ast.stmt] = []
        with self.into(body):
            self._statements(statements, is_last)
        return body

    def _statements(self, statements: Sequence[ast.stmt], is_last: bool = False) -> None:
        for node, following in zip(statements, [*statements[1:], None]):
            self.line = node.lineno
            if self.straight is not None and node is not statements[0]:
                self.stop_for(self.straight)
            returns_next = isinstance(following, ast.Return) and following.value is None
            self._statement(node, returns_next or (is_last and following is None))

    def _statement(self, node: ast.stmt, is_last: bool) -> None:
        """`is_last` if the function returns None once this is done."""
        match node:
            case ast.Expr(value=ast.Call() as call) if is_last and self._may_end_with(call):
                stop = self.prepared(call)
                stop.is_last = True
                node.value = self.marked(call, stop)
            case ast.Expr():
                node.value = self.value(node.value)
            case ast.Return():
                return self._return(node.value or ast.Constant(None))
            case ast.Assign():
                self._find_counts(node.targets[0], node.value)
                if isinstance(node.value, ast.List) and len(node.value.elts) <= FIRST_ITEMS:  # as in path = [start]
                    self.counts.add(node.value)
                node.value = self._assigned(node.value)
            case ast.AnnAssign(value=ast.expr() as value):
                return self._statement(ast.copy_location(ast.Assign([node.target], value, lineno=0), node), is_last)
            case ast.AugAssign():
                return self._update(node)
            case ast.Delete([ast.Subscript(ast.Name() as items, ast.Name() as place)]) if self.plan.seeks_symmetry:
                self.plan.takes_out = True
                return self.emit("hooks.late.delete(items, place)", items=items, place=place)
            case ast.If():
                node.test = self.value(node.test)
                node.body, node.orelse = self._block(node.body, is_last), self._block(node.orelse, is_last)
            case ast.While():
                return self._while(node)
            case ast.For() if (step := self._steps.pop(node, None)) and not (step.returns and self.is_guarded):
                return self._scan(node, step)
            case ast.For(target, items, body, []) if self.is_counted(items):
                with self.counting(node, target, items):
                    return self._statements(body)
            case ast.For(target, _, body, []) if judge := self._order_free(target, body):
                return self._in_any_order(node, judge)
            case ast.For():
                with self.looping(node, node.target, self.value(node.iter)) as loop:
                    self._statements(node.body)
                loop.orelse = self._block(node.orelse)
                return None
            case ast.With():
                return self._with(node.items, node.body)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.Match():
                node.subject = self.value(node.subject)
                for case in node.cases:
                    case.body = self._block(case.body, is_last)
            case ast.FunctionDef():
                self.function(node)
            case ast.ClassDef():
                for member in node.body:
                    if isinstance(member, ast.FunctionDef):
                        self.function(member)
        return self.add(node)

    def _scan(self, node: ast.For, step: Step) -> None:
        node.iter = self.pinned(self.value(node.iter))
        with self.scanning(node.iter, step, node.lineno, "loop") as (branch, call):
            made = self.named(call)
            if step.returns:
                with self.under("x[0] == status", x=made, status=RETURNED):
                    self._return(expression("x[1]", x=made))
            for place, name in enumerate(step.carried, 1):
                self.emit("name = x[k]", name=name, x=made, k=place)
        with self.into(branch.orelse):
            self._statement(node, is_last=False)

    def _assigned(self, value: ast.expr) -> ast.expr:
        if isinstance(value, ast.Tuple) and self.plan.seeks_symmetry and not contains(value, ast.Starred):
            value.elts = [self.pinned(self._assigned(part)) for part in value.elts]
            return value
        is_repeated = isinstance(value, ast.BinOp) and ast.List in (type(value.left), type(value.right))
        is_new = is_repeated or (isinstance(value, ast.List | ast.Set | ast.Dict) and self.is_whole(value))
        if isinstance(value, ast.BinOp) and not is_new and self.plan.seeks_structure and self.plan.shuffles:
            return self.as_cells(self.value(value))
        return self.as_bag(self.value(value)) if is_new else self.value(value)

    def _order_free(self, target: ast.expr, body: Sequence[ast.stmt]) -> OrderFree | None:
        """Return the judge of a loop, if it may go through a bag."""
        names = target.elts if isinstance(target, ast.Tuple) else [target]
        if not (self.plan.seeks_symmetry and all(map(self.recursion.is_private, names))):
            return None
        judge = OrderFree(self.scope, self.plan.users_names, target)
        return judge if judge.is_free(body) else None

    def _in_any_order(self, node: ast.For, judge: OrderFree) -> None:
        source, items = self.in_any_order(node.iter, judge)
        straight, self.straight = self.straight, None  # so that no state shows the order
        with self.looping(node, node.target, items):
            self._statements(node.body)
        self.straight, spent = straight, self.named(expression("hooks.symmetry.spent(x)", x=source))
        with self.under("x is not None", x=spent):
            for name in bound_names(node.target):
                self.emit("name = x", name=name, x=spent)

    def _find_counts(self, target: ast.expr, value: ast.expr) -> bool:
        """Note the sums by which `target` gets its own value and more, as in ``turns = turns + 1``."""
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for pair in zip(target.elts, value.elts):
                self._find_counts(*pair)
        elif isinstance(value, ast.IfExp):
            self._find_counts(target, value.body)
            self._find_counts(target, value.orelse)
        elif isinstance(value, ast.BinOp) and _is_sum(value):
            is_count = self._find_counts(target, value.left) or self._find_counts(target, value.right)
            if is_count:
                self.counts.add(value)
                self._count(target)
            return is_count
        return type(target) is type(value) and ast.unparse(target) == ast.unparse(value)

    def _count(self, target: ast.expr) -> str | None:
        """Note that a sum adds to the target, and return the name by which a state would hold it, if it has one."""
        key = target.slice if isinstance(target, ast.Subscript) else target
        name = getattr(key, "value", None) if key is not target else getattr(key, "attr", getattr(key, "id", None))
        if not isinstance(name, str):
            self.plan.counts_items = True
            return None
        self.plan.counted[name] = name
        return name

    def _update(self, node: ast.AugAssign) -> None:
        """Python works out the target's parts, reads it, works out the amount, and only then adds."""
        target = node.target
        name = self._count(target) if isinstance(node.op, ast.Add | ast.Sub) else None
        read: ast.expr
        if isinstance(target, ast.Name):
            read = ast.Name(target.id, ast.Load())
        elif isinstance(target, ast.Attribute):
            target.value = self.pinned(self.value(target.value))
            read = ast.Attribute(target.value, target.attr, ast.Load())
        else:
            target.value = self.pinned(self.value(target.value))
            target.slice = self.pinned(self.value(target.slice))
            read = ast.Subscript(target.value, target.slice, ast.Load())
        result = self.named(read)
        amount = self.value(node.value)
        value: ast.expr = ast.Name(result, ast.Load())
        if isinstance(node.op, ast.Add | ast.Sub):
            self.plan.counted[result] = name or result
        if isinstance(node.op, ast.Add):
            value = self.counted(operator.iadd, value, amount)
        else:
            self.add(ast.AugAssign(ast.Name(result, ast.Store()), node.op, amount))
        self.emit("target = value", target=target, value=value)

    def _while(self, node: ast.While) -> None:
        is_done = self.named(ast.Constant(False)) if node.orelse else None
        self.add(loop := ast.While(ast.Constant(True), [], []))
        with self.into(loop.body):
            if self.plan.by_passes:
                self.head(node, always=True)
            with self.under("not test", test=self.value(node.test)):
                if is_done:
                    self.emit("x = True", x=is_done)
                self.add(ast.Break())
            if not self.plan.by_passes:
                self.head(node, always=True)
            self._statements(node.body)
        if is_done:
            with self.under("x", x=is_done):
                self._statements(node.orelse)

    @contextmanager
    def _guarded(self, may_stop: bool = True) -> Iterator[None]:
        outer = self.is_guarded, self.may_stop
        self.is_guarded, self.may_stop = True, self.may_stop and may_stop
        yield
        self.is_guarded, self.may_stop = outer

    def _with(self, items: list[ast.withitem], body: list[ast.stmt]) -> None:
        if not items:
            return self._statements(body)
        manager = self.named(self.value(items[0].context_expr))
        self.add(node := ast.With([ast.withitem(ast.Name(manager, ast.Load()), items[0].optional_vars)], []))
        self.held.append(manager)
        watched = statement("try: pass\nexcept: hooks.caught(); raise")  # since the manager may swallow the error
        assert isinstance(watched, ast.Try)
        with self.into(node.body):
            self.add(watched)
        with self._guarded(), self.into(watched.body):
            self._with(items[1:], body)
        self.held.pop()
        self.emit("hooks.pass_signal()")  # the manager may have swallowed a signal
        return None

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        with self._guarded():
            node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        with self._guarded(may_stop=False):
            for handler in node.handlers:
                statements, handler.body = handler.body, []
                with self.into(handler.body):
                    self.emit("hooks.caught()")
                    self._statements(statements)
            node.finalbody = self._block(node.finalbody)

    def _may_end_with(self, call: ast.Call) -> bool:
        """Whether the frame need do nothing once this call returns."""
        return not (self.is_guarded or self.owed or is_over_a_loop(call) or self.makes_an_array(call))

    def _return(self, value: ast.expr) -> None:
        recurrence = None if self.is_guarded else self.recursion.recurrence(value)
        if self.owed and recurrence:
            self._recur(recurrence, self.owed)
        elif self.owed:
            self.emit("return hooks.settled(owed, value)", owed=self.owed, value=self.value(value))
        elif isinstance(value, ast.Call) and self._may_end_with(value):
            stop = self.prepared(value)
            stop.is_tail = True
            self.emit("return value", value=self.marked(value, stop))
        else:
            self.emit(
                "return value", value=self._assigned(value) if isinstance(value, ast.BinOp) else self.value(value)
            )

    def _recur(self, recurrence: RecursiveCall, owed: str) -> None:
        """Numbers can be added in any order, so the callee is handed the amount, and this frame is done."""
        call, amount, operation = recurrence
        added = self.pinned(self.value(amount)) if amount else expression("hooks.nothing")
        stop = self.prepared(call)
        assert stop.callee is not None
        again, site = ast.Call(call.func, call.args, call.keywords), self.plan.new_sum(operator.add)
        with self.under("hooks.hand_over(n, f, owed, x)", n=site, f=stop.callee, owed=owed, x=added):
            self.emit("return value", value=self.marked(again, replace(stop, is_tail=True)))
        result = self.pinned(self.marked(call, stop))
        if amount:
            result = self.counted(operation, added, result)
        self.emit("return hooks.settled(owed, value)", owed=owed, value=result)


def _is_sum(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)
