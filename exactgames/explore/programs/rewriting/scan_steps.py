"""Loops and comprehensions that may be scans, and one pass of each as a function. `stand_ins.scans` uses those."""

import ast
import copy
from collections.abc import Collection, Iterator
from typing import NamedTuple

from exactgames.explore.programs.rewriting.plan import GOING, LEFT, RETURNED, Uses
from exactgames.explore.programs.rewriting.syntax import OURS, bound_names, contains, statement

ITEM = f"{OURS}item"
MAKING = "__init__", "__post_init__", "__new__"

_UNFIT = (
    ast.While, ast.With, ast.Yield, ast.YieldFrom, ast.Await, ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom,
    ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Delete, ast.NamedExpr,
)  # fmt: skip
_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


class Step(NamedTuple):
    """A function of an item, of the variables that are `carried` from pass to pass, and of those that are `fixed`."""

    definition: ast.FunctionDef
    carried: list[str]
    fixed: list[str]
    uses: Uses
    returns: bool = False


def _names(node: ast.AST, context: type[ast.expr_context] = ast.expr_context) -> list[ast.Name]:
    return [part for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, context)]


def uses_of(function: ast.FunctionDef | ast.Lambda) -> Uses | None:
    """Return what a function names, unless it may go on for ever, or assigns to more than its own variables."""
    parts = list(ast.walk(function))
    attributes = {part.attr for part in parts if isinstance(part, ast.Attribute)}
    stores = (isinstance(part, ast.Attribute | ast.Subscript) and not isinstance(part.ctx, ast.Load) for part in parts)
    if any(isinstance(part, _UNFIT) for part in parts[1:]) or any(stores):
        return None
    body = function.body if isinstance(function.body, list) else [function.body]
    read = {name.id for node in body for name in _names(node)}
    return Uses(read - (bound_names(function) - {getattr(function, "name", "")}), attributes)


def changed_attributes(function: ast.FunctionDef | ast.Lambda) -> set[str]:
    """Return the attributes to which a function assigns, but for those that it gives to the object that it makes."""
    made = function.args.args[0].arg if getattr(function, "name", "") in MAKING and function.args.args else None
    stores = [node for node in ast.walk(function) if isinstance(node, ast.Attribute) and type(node.ctx) is not ast.Load]
    return {node.attr for node in stores if getattr(node.value, "id", "") != made}


def _step(body: list[ast.stmt], carried: list[str], own: Collection[str], local: Collection[str]) -> Step | None:
    """Return the step with this body. It has its `own` variables, and may read those that are `local` around it."""
    read = {name.id for node in body for name in _names(node)} - {ITEM, *carried, *own}
    fixed = sorted(name for name in read if name in local or OURS in name)
    definition = statement("def f(): pass")
    assert isinstance(definition, ast.FunctionDef)
    definition.args.args, definition.body = [ast.arg(name) for name in (ITEM, *carried, *fixed)], body
    return Step(definition, carried, fixed, uses) if (uses := uses_of(definition)) else None


def _sets_first(loop: ast.For, name: str) -> bool:
    """Return whether each pass gives the variable a value before it reads it."""
    first = next((node for node in loop.body if name in {part.id for part in _names(node)}), None)
    is_set = isinstance(first, ast.Assign) and name not in {part.id for part in _names(first, ast.Load)}
    return name in bound_names(loop.target) or (is_set and not contains(first, *_COMPREHENSIONS))  # type: ignore[arg-type]


def _is_temporary(name: str, loop: ast.For, function: ast.FunctionDef) -> bool:
    """Return whether no value that the loop gives the variable is read after it, and none from before is read in it."""
    updated = {node.target for node in ast.walk(function) if isinstance(node, ast.AugAssign)}

    def places(node: ast.AST) -> set[ast.Name]:
        return {part for part in _names(node) if part.id == name}

    covered: set[ast.Name] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.For) and (node is loop or loop not in ast.walk(node)) and _sets_first(node, name):
            covered.update(*map(places, node.body))
        elif isinstance(node, _COMPREHENSIONS) and any(name in bound_names(x.target) for x in node.generators):
            covered |= places(node) - places(node.generators[0].iter)
    reads = {part for part in places(function) if part in updated or not isinstance(part.ctx, ast.Store)}
    return reads <= covered or (places(function) <= places(loop) and name not in bound_names(function.args))


class _Returning(ast.NodeTransformer):
    def visit_Return(self, node: ast.Return) -> ast.stmt:
        made = statement("return status, value", status=RETURNED, value=node.value or ast.Constant(None))
        return ast.copy_location(made, node)


def steps_of_loops(function: ast.FunctionDef, local: Collection[str]) -> Iterator[tuple[ast.For, Step]]:
    """Yield each loop that may be a scan. Its step gives a status, and then what is carried or returned."""
    if contains(function, ast.Global, ast.Nonlocal):
        return
    for loop in ast.walk(function):
        if not isinstance(loop, ast.For) or loop.orelse or not _may_be_a_history(loop.iter):
            continue
        assigned = sorted(bound_names(loop.target).union(*map(bound_names, loop.body)))
        own = [name for name in assigned if _is_temporary(name, loop, function)]
        carried = [name for name in assigned if name not in own]
        values = ast.Tuple([ast.Name(name, ast.Load()) for name in carried], ast.Load())
        once = _Returning().visit(copy.deepcopy(loop))
        once.iter = ast.Tuple([ast.Name(ITEM, ast.Load())], ast.Load())
        once.orelse = [ending := statement("return status, *values", status=GOING, values=values)]
        left = statement("return status, *values", status=LEFT, values=copy.deepcopy(values))
        ast.copy_location(ending, loop)
        if step := _step([once, ast.copy_location(left, loop)], carried, own, local):
            yield loop, step._replace(returns=contains(loop, ast.Return))


def step_of_comprehension(node: ast.ListComp | ast.GeneratorExp, local: Collection[str]) -> Step | None:
    """Return a step that gives a tuple of what the comprehension makes of one item, if it may be a scan."""
    clause, *others = (node := copy.deepcopy(node)).generators
    if others or not _may_be_a_history(clause.iter):
        return None
    body = [
        statement("target = item", target=clause.target, item=ITEM),
        *(statement("if not test: return ()", test=test) for test in clause.ifs),
        statement("return (made,)", made=node.elt),
    ]
    return _step([ast.copy_location(part, node) for part in body], [], bound_names(node), local)


def _may_be_a_history(items: ast.expr) -> bool:
    return isinstance(items, ast.Name | ast.Attribute | ast.Subscript)
