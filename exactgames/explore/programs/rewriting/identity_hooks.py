"""The ways of looking at an object that Python does not put to the object, and the calls that only show things.

``is``, `type`, `id` and ``match`` would see a stand-in for what it is, so they go through hooks. So does a call that
only prints, logs or sleeps, which `displays` splits so that it looks at none.
"""

import ast
import copy

from exactgames.explore.programs.rewriting.displays import CLOCKS, Splitter, kind_of
from exactgames.explore.programs.rewriting.mutations import called_name
from exactgames.explore.programs.rewriting.plan import DisplayKind, Plan
from exactgames.explore.programs.rewriting.syntax import DefinitionSite, contains, expression


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


class Looks(ast.NodeTransformer):
    def __init__(self, scope: DefinitionSite, plan: Plan) -> None:
        self.scope, self.plan = scope, plan
        self._may_read_the_clock = False  # in what is only shown, or is a seed

    def _with_a_clock(self, nodes: list[ast.expr]) -> list[ast.expr]:
        outer, self._may_read_the_clock = self._may_read_the_clock, True
        nodes = list(map(self.visit, nodes))
        self._may_read_the_clock = outer
        return nodes

    def _display(self, call: ast.Call, kind: DisplayKind) -> ast.expr:
        """Return the call as it stands if that turns out to be needed, and else only its leaves."""
        streams = [keyword.value for keyword in call.keywords if keyword.arg in ("file", "stream")]
        shown = [*call.args, *(keyword.value for keyword in call.keywords if keyword.value not in streams)]
        splitter, site = Splitter(self.scope, self.plan.users_names), len(self.plan.displays)
        self.plan.displays.append(splitter.display(kind, shown))
        number, leaves = ast.Constant(site), self._with_a_clock(splitter.leaves)
        test = ast.Call(expression("hooks.showing.is_real"), [number, *copy.deepcopy(streams)], [])
        split = ast.Call(expression("hooks.showing.show"), [copy.copy(number), *leaves], [])
        call.args = self._with_a_clock(call.args)
        call.keywords = list(map(self.visit, call.keywords))
        return ast.copy_location(ast.IfExp(test, call, split), call)

    def _can_split(self, call: ast.Call) -> bool:
        options = {keyword.arg: keyword.value for keyword in call.keywords}
        streams = [options[name] for name in options.keys() & {"file", "stream"}]
        is_plain = None not in options and not any(contains(stream, ast.Call, ast.NamedExpr) for stream in streams)
        return is_plain and not self.plan.shows_with_effects

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not any(isinstance(sign, ast.Is | ast.IsNot) for sign in node.ops):
            return node
        if len(node.ops) > 1:
            node.left, *node.comparators = (expression("hooks.seen(x)", x=x) for x in (node.left, *node.comparators))
            return node
        pattern = "hooks.same(a, b)" if isinstance(node.ops[0], ast.Is) else "not hooks.same(a, b)"
        return ast.copy_location(expression(pattern, a=node.left, b=node.comparators[0]), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if (kind := kind_of(node.func, self.scope)) and self._can_split(node):
            return self._display(node, kind)
        if self._may_read_the_clock and self.scope.is_one_of(node.func, *CLOCKS):
            return ast.copy_location(expression("hooks.time(f)", f=node.func), node)
        if called_name(node) == "seed":
            node.args, node.keywords = self._with_a_clock(node.args), list(map(self.visit, node.keywords))
            return node
        if len(node.args) == 1 and not node.keywords and self.scope.is_one_of(node.func, type, id, callable):
            pattern = "hooks.type_of(x)" if self.scope.is_one_of(node.func, type) else "f(hooks.seen(x))"
            return ast.copy_location(expression(pattern, f=node.func, x=self.visit(node.args[0])), node)
        is_format = isinstance(node.func, ast.Attribute) and node.func.attr == "format" and _is_text(node.func.value)
        if (is_format or self.scope.is_one_of(node.func, str)) and not node.keywords:
            node.func, node.args = (
                expression("hooks.worded"),
                [ast.Constant(self.plan.new_text()), node.func, *node.args],
            )
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Mod) and _is_text(node.left):
            worded = expression("hooks.worded(n, a.__mod__, b)", n=self.plan.new_text(), a=node.left, b=node.right)
            return ast.copy_location(worded, node)
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.plan.is_nosy |= self.scope.is_one_of(node, type, id, callable)  # as in map(type, hand)
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        self.generic_visit(node)
        node.subject = ast.copy_location(expression("hooks.seen_through(x)", x=node.subject), node.subject)
        return node


class Subscripts(ast.NodeTransformer):
    """Passes each subscript that is read through a hook. Of a slice of a variable, only the start is passed."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def _hooked(self, pattern: str, owner: ast.expr, index: ast.expr) -> ast.expr:
        self.plan.subscripts += 1
        return expression(pattern, n=self.plan.subscripts - 1, x=owner, k=index)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return node  # which is in a class, and a dataclass reads its text

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Subscript(ast.Name(name), ast.Slice(ast.expr() as start, _, None) as part, ast.Load()):
                part.lower = self._hooked("hooks.subscripts[n].start(x, k)", ast.Name(name, ast.Load()), start)
            case ast.Subscript(owner, index, ast.Load()) if not isinstance(index, ast.Constant | ast.Slice | ast.Tuple):
                return ast.copy_location(self._hooked("hooks.subscripts[n].item(x, k)", owner, index), node)
        return node
