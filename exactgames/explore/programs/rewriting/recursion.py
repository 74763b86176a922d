"""Bringing a function's calls of itself into the form ``return amount + itself(...)``, where that is what they mean."""

import ast
import copy
import operator
from typing import NamedTuple

from exactgames.explore.programs.rewriting.plan import Operator
from exactgames.explore.programs.rewriting.syntax import SCOPES, contains, own_nodes


class InPlaceSum(ast.BinOp):
    """From ``total += ...``, which would change a list in place."""


class RecursiveCall(NamedTuple):
    """A call of the function itself, and what is added to its result."""

    call: ast.Call
    amount: ast.expr | None = None
    operation: Operator = operator.add


def _added_before(amount: object, result: object) -> object:
    return result + amount  # type: ignore[operator]


class Recursion:
    """A call by the function's own name may yet be of another function. The hooks check that when it is made."""

    def __init__(self, function: ast.FunctionDef) -> None:
        self.function = function
        shared = [node for node in own_nodes(function) if isinstance(node, (*SCOPES, ast.GeneratorExp))]
        # Another function can see these variables, so giving one a value is more than a step towards returning it.
        self.shared = {part.id for node in shared for part in ast.walk(node) if isinstance(part, ast.Name)}
        for node in own_nodes(function):
            if isinstance(node, ast.Global | ast.Nonlocal):
                self.shared.update(node.names)
        self.stored = {argument.arg for argument in ast.walk(function.args) if isinstance(argument, ast.arg)}
        self.stored |= {n.id for n in own_nodes(function) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}

    def is_own(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Call):
            return False
        return getattr(node.func, "id", getattr(node.func, "attr", None)) == self.function.name

    def recurs(self, node: ast.AST) -> bool:
        return any(map(self.is_own, ast.walk(node)))

    def is_private(self, node: ast.expr) -> bool:
        """Whether no call can change it."""
        if isinstance(node, ast.Name):
            return node.id in self.stored and node.id not in self.shared
        return isinstance(node, ast.Constant)

    def recurrence(self, value: ast.expr | None) -> RecursiveCall | None:
        if isinstance(value, ast.Call) and self.is_own(value):
            return RecursiveCall(value)
        if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add):
            left, right = value.left, value.right
            if isinstance(right, ast.Call) and self.is_own(right):
                return RecursiveCall(right, left, operator.iadd if isinstance(value, InPlaceSum) else operator.add)
            is_plain_sum = not isinstance(value, InPlaceSum) and not contains(left, ast.NamedExpr)
            if isinstance(left, ast.Call) and self.is_own(left) and self.is_private(right) and is_plain_sum:
                return RecursiveCall(left, right, _added_before)
        return None

    def normalise(self) -> bool:
        """Rewrite the function in place. True if it then adds something to a result of its own."""
        function = self.function
        if not self.recurs(function) or any(isinstance(n, ast.Yield | ast.YieldFrom) for n in own_nodes(function)):
            return False
        function.body = self._block(function.body)
        found = [self.recurrence(node.value) for node in own_nodes(function) if isinstance(node, ast.Return)]
        return any(recurrence and recurrence.amount for recurrence in found)

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """`try` and `with` are left alone, since a call inside them is not the last thing that the function does."""
        if len(body) > 1 and self.recurs(body[-2]) and (fused := self._fused(body[-2], body[-1])):
            return self._block([*body[:-2], fused])
        if body and isinstance(last := body[-1], ast.Return) and last.value and self.recurs(last):
            body = [*body[:-1], self._by_cases(last, last.value)]
        for node in body:
            if isinstance(node, ast.If | ast.For | ast.While):
                node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        return body

    def _fused(self, before: ast.stmt, last: ast.stmt) -> ast.stmt | None:
        """One statement for `before` and the return of a variable."""
        if not (isinstance(last, ast.Return) and isinstance(last.value, ast.Name) and self.is_private(last.value)):
            return None
        if isinstance(before, ast.If):
            for branch in before.body, before.orelse:
                if not (branch and isinstance(branch[-1], ast.Return)):
                    branch.append(copy.deepcopy(last))
            return before
        if isinstance(before, ast.Assign) and [getattr(x, "id", None) for x in before.targets] == [last.value.id]:
            return ast.copy_location(ast.Return(before.value), before)
        is_sum = isinstance(before, ast.AugAssign) and isinstance(before.op, ast.Add)
        if is_sum and isinstance(before, ast.AugAssign) and getattr(before.target, "id", None) == last.value.id:
            total = ast.copy_location(InPlaceSum(last.value, ast.Add(), before.value), before)
            return ast.copy_location(ast.Return(total), before)
        return None

    def _by_cases(self, node: ast.Return, value: ast.expr) -> ast.stmt:
        """``return a + (b if c else d)`` and ``return b if c else d`` as an `if` with two returns."""
        if isinstance(value, ast.IfExp):
            test, cases = value.test, [value.body, value.orelse]
        elif isinstance(value, ast.BinOp) and isinstance(value.right, ast.IfExp) and self.is_private(value.left):
            if contains(value, ast.NamedExpr):
                return node
            test, sides = value.right.test, (value.right.body, value.right.orelse)
            cases = [ast.copy_location(type(value)(copy.copy(value.left), value.op, side), value) for side in sides]
        else:
            return node
        yes, no = (ast.copy_location(ast.Return(case), node) for case in cases)
        return ast.copy_location(ast.If(test, [yes], [no]), node)
