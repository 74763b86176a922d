"""Rewriting a rule so that it can run on formulas.

Operators and truth tests are put to the stand-ins by Python itself. What Python would not put to them goes through a
hook of `running`: new containers, attributes, indices, ``is``, and loops, whose range may be of unknown length.
"""

import ast
import copy
from collections.abc import Iterable
from itertools import count
from typing import Any

from exactgames.explore.programs.rewriting.expressions import Comprehension
from exactgames.explore.programs.rewriting.syntax import OURS, DefinitionSite, bound_names, contains, own_nodes
from exactgames.runtime.limits import enforce

_SCOPES = ast.FunctionDef, ast.Lambda, ast.comprehension
_AS_THEY_ARE = (
    ast.AugAssign, ast.If, ast.Continue, ast.Pass, ast.Assert, ast.Name, ast.Constant, ast.Tuple, ast.BoolOp,
    ast.UnaryOp, ast.IfExp, ast.Call, ast.Starred, ast.Slice, ast.Yield, ast.NamedExpr, ast.JoinedStr,
    ast.FormattedValue,
)  # fmt: skip


def _hook(hook: str, *given: ast.expr | str) -> ast.expr:
    return ast.Call(ast.Name(OURS + hook, ast.Load()), [ast.Constant(x) if type(x) is str else x for x in given], [])  # type: ignore[misc]


def _refused(node: Any, problem: str) -> Any:
    """The node stays behind the refusal, since even code that never runs makes names local."""
    refusal = ast.copy_location(_hook("refuse", problem), node)
    return [ast.Expr(refusal), node] if isinstance(node, ast.stmt) else ast.BoolOp(ast.Or(), [refusal, node])


def _is_none(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _stored(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def _starred(targets: Iterable[ast.expr]) -> list[tuple[ast.Name, ast.expr]]:
    """Return each name that is given a real list, as by ``first, *rest = items``, with what it should hold."""
    parts = [part.value for target in targets for part in ast.walk(target) if isinstance(part, ast.Starred)]
    return [(_stored(x.id), _hook("list", ast.Name(x.id, ast.Load()))) for x in parts if isinstance(x, ast.Name)]


def _reads_an_earlier_pass(node: Comprehension) -> bool:
    """Return whether a clause mentions a variable that only a later clause sets."""
    targets = [bound_names(clause.target) for clause in node.generators]
    for place, clause in enumerate(node.generators):
        for part, known in (*((test, place + 1) for test in clause.ifs), *[(clause.iter, place)] * (place > 0)):
            mentioned = {x.id for x in ast.walk(part) if isinstance(x, ast.Name)} - bound_names(part)
            if mentioned.intersection(set[str]().union(*targets[known:])).difference(*targets[:known]):
                return True
    return False


class ForFormulas(ast.NodeTransformer):
    """A kind of node is rewritten by the method of its name, or is left as it is, or else is refused when it runs."""

    def __init__(self, scope: DefinitionSite) -> None:
        self._scope, self._numbers = scope, count()
        self._loops: list[list[ast.stmt]] = []  # for each loop around this place, what comes before leaving it

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Store) and not isinstance(node.value, ast.Name):
            return ast.Starred(ast.Attribute(_hook("refuse", "it unpacks into an item"), "_", ast.Store()), ast.Store())
        if hasattr(self, f"_{type(node).__name__}"):
            made = getattr(self, f"_{type(node).__name__}")(node)
        elif isinstance(node, ast.stmt | ast.expr) and not isinstance(node, _AS_THEY_ARE):
            made = _refused(node, f"it has code that is not followed ({type(node).__name__.lower()})")
        else:
            made = self.generic_visit(node)
        return [ast.copy_location(part, node) for part in made] if type(made) is list else ast.copy_location(made, node)

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.generic_visit(ast.Module(statements, [])).body  # type: ignore[attr-defined,no-any-return]

    def _FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        for argument in (part for part in ast.walk(node.args) if isinstance(part, ast.arg)):
            argument.annotation = None
        problems = [
            f"it declares {part.names[0]} {type(part).__name__.lower()}"
            for part in own_nodes(node)
            if isinstance(part, ast.Global | ast.Nonlocal)
        ] + ["it takes **keywords"] * bool(node.args.kwarg)
        outer, self._loops, node.returns = self._loops, [], None
        self.generic_visit(node)
        self._loops = outer
        node.body[:0] = [ast.Expr(_hook("refuse", problem)) for problem in problems]
        if any(isinstance(part, ast.Yield | ast.YieldFrom) for part in own_nodes(node)):
            node.decorator_list.append(ast.Name(OURS + "generating", ast.Load()))
        return node

    def _Lambda(self, node: ast.Lambda) -> ast.AST:
        if node.args.kwarg or contains(node, ast.Yield, ast.YieldFrom):
            return _refused(node, "a lambda takes **keywords, or yields")  # type: ignore[no-any-return]
        return self.generic_visit(node)

    def _Expr(self, node: ast.Expr) -> ast.AST:
        """A built-in game's limit on its size is no part of its rules."""
        is_a_limit = isinstance(node.value, ast.Call) and self._scope.is_one_of(node.value.func, enforce)
        return ast.Pass() if is_a_limit else self.generic_visit(node)

    def _Assign(self, node: ast.Assign) -> list[ast.AST]:
        return [self.generic_visit(node), *(ast.Assign([name], value) for name, value in _starred(node.targets))]

    def _AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.annotation = ast.Constant(None)
        return self.generic_visit(node)

    def _Raise(self, node: ast.Raise) -> object:
        return _refused(node, "it raises an error")

    def _Try(self, node: ast.Try) -> object:
        if node.orelse or node.finalbody or not all(isinstance(part.body[0], ast.Raise) for part in node.handlers):
            return _refused(node, "it handles an error")
        return ast.If(ast.Constant(True), self._block(copy.deepcopy(node.body)), [node])

    def _While(self, node: ast.While) -> ast.AST:
        self._loops.append([])
        body = [ast.Expr(_hook("count_step")), *self._block(node.body)]
        self._loops.pop()
        return ast.While(self.visit(node.test), body, self._block(node.orelse))

    def _For(self, node: ast.For) -> list[ast.stmt]:
        """In a range of unknown length, no pass sees the variables that another has set, and none may be the last."""
        items, item = (f"{OURS}{next(self._numbers)}" for _ in range(2))
        names, is_unknown = sorted(_own_names(node)), _hook("is_unknown", ast.Name(items, ast.Load()))
        unset = ast.Assign([*map(_stored, names)], ast.Constant(None))
        deletion = ast.Delete([ast.Name(x, ast.Del()) for x in names])
        forget = ast.If(is_unknown, [unset, deletion] if names else [ast.Pass()], [])
        self._loops.append([ast.If(is_unknown, [ast.Expr(_hook("refuse", "it leaves a loop of unknown length"))], [])])
        body = self._block([ast.copy_location(ast.Assign([node.target], ast.Name(item, ast.Load())), node), *node.body])
        self._loops.pop()
        loop = ast.For(
            _stored(item),
            _hook("passes", ast.Name(items, ast.Load())),
            [forget, *body],
            [forget, *self._block(node.orelse)],
        )
        return [ast.Assign([_stored(items)], self.visit(node.iter)), loop]

    def _Break(self, node: ast.Break) -> list[ast.stmt]:
        return [*copy.deepcopy(self._loops[-1]), node]

    def _Return(self, node: ast.Return) -> list[ast.AST]:
        return [*(check for checks in copy.deepcopy(self._loops) for check in checks), self.generic_visit(node)]

    def _YieldFrom(self, node: ast.YieldFrom) -> ast.AST:
        return ast.YieldFrom(_hook("entries", self.visit(node.value)))

    def _BinOp(self, node: ast.BinOp) -> ast.AST:
        """A `Fraction` would turn itself into a float before it asked its exponent."""
        self.generic_visit(node)
        return _hook("power", node.left, node.right) if isinstance(node.op, ast.Pow) else node

    def _Compare(self, node: ast.Compare) -> object:
        sides = [node.left, *node.comparators]
        for sign, *pair in zip(node.ops, sides, sides[1:]):
            if isinstance(sign, ast.Is | ast.IsNot) and not any(map(_is_none, pair)):
                return _refused(node, "it uses `is` on something other than None")
        self.generic_visit(node)
        if isinstance(node.ops[-1], ast.In | ast.NotIn):
            node.comparators[-1] = _hook("as_interval", node.comparators[-1])
        return node

    def _Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.ctx, ast.Load):
            return _hook("attribute", self.visit(node.value), node.attr)
        return ast.Attribute(_refused(node.value, "it assigns to an attribute"), node.attr, node.ctx)

    def _Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        is_read = isinstance(node.ctx, ast.Load) and not contains(node.slice, ast.Slice)
        return _hook("item", node.value, node.slice) if is_read else node

    def _List(self, node: ast.List) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        for part in (part for part in node.elts if isinstance(part, ast.Starred)):
            part.value = _hook("entries", part.value)
        return _hook("list", node)

    def _Set(self, node: ast.Set) -> ast.AST:
        return _hook("set", ast.Tuple(list(map(self.visit, node.elts)), ast.Load()))

    def _Dict(self, node: ast.Dict) -> object:
        if None in node.keys:
            return _refused(node, "it spreads a dict with **")
        pairs = [ast.Tuple([self.visit(key), self.visit(x)], ast.Load()) for key, x in zip(node.keys, node.values)]  # type: ignore[arg-type]
        return _hook("dict", ast.Tuple([*pairs], ast.Load()))

    def _GeneratorExp(self, node: Comprehension) -> object:
        if contains(node, ast.NamedExpr) or _reads_an_earlier_pass(node):
            return _refused(node, "one pass of a comprehension may leave a value for the next")
        item = ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
        clauses = []
        for clause in node.generators:
            passes = _hook("passes", self.visit(clause.iter))
            clauses.append(ast.comprehension(self.visit(clause.target), passes, [], 0))
            clauses += [ast.comprehension(x, ast.Tuple([y], ast.Load()), [], 0) for x, y in _starred([clause.target])]
            clauses[-1].ifs = list(map(self.visit, clause.ifs))
        made = _hook("adopted", ast.copy_location(ast.GeneratorExp(self.visit(item), clauses), node))
        kind = {ast.ListComp: "list", ast.DictComp: "dict"}.get(type(node))
        return _hook(kind, _hook("entries", made)) if kind else made

    _ListComp = _DictComp = _GeneratorExp


def _own_names(loop: ast.For) -> set[str]:
    """Return the variables of its function that a pass of the loop may set."""
    parts = list(own_nodes(ast.For(loop.target, ast.Constant(None), loop.body, []), _SCOPES))
    stored = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    return stored | {part.name for part in parts if isinstance(part, ast.FunctionDef)}
