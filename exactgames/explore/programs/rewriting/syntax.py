"""Making and inspecting syntax trees."""

import ast
import builtins
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import TypeVar

from exactgames.runtime.patching import unpatched

N = TypeVar("N", bound=ast.AST)

HOOKS = "\0the hooks of a run"  # a constant, for which the real object is put in once the code is compiled
OURS = "·"  # in the name of each variable that we add
UNKNOWN = object()

SCOPES = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef


class _Filler(ast.NodeTransformer):
    def __init__(self, parts: Mapping[str, ast.expr | str | int]) -> None:
        self.parts = parts

    def visit_Name(self, node: ast.Name) -> ast.expr:
        part = ast.Constant(HOOKS) if node.id == "hooks" else self.parts[node.id]
        if isinstance(part, str):
            return ast.Name(part, node.ctx)
        return ast.Constant(part) if isinstance(part, int) else part


def statement(pattern: str, **parts: ast.expr | str | int) -> ast.stmt:
    """The statement with each name replaced by a tree, another name or a number. What is new has no position yet."""
    (tree,) = ast.parse(pattern).body
    for node in ast.walk(tree):
        for attribute in node._attributes:
            delattr(node, attribute)
    return _Filler(parts).visit(tree)


def expression(pattern: str, **parts: ast.expr | str | int) -> ast.expr:
    made = statement(pattern, **parts)
    assert isinstance(made, ast.Expr)
    return made.value


def placed(node: N, line: int, column: int = 0) -> N:
    vars(node).update(lineno=line, end_lineno=line, col_offset=column, end_col_offset=column)
    return node


def contains(node: ast.AST, *kinds: type[ast.AST]) -> bool:
    return any(isinstance(part, kinds) for part in ast.walk(node))


def own_nodes(node: ast.AST, scopes: tuple[type[ast.AST], ...] = SCOPES) -> Iterator[ast.AST]:
    """All below a function, without the insides of the `scopes` in it: by default, its functions and classes."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, scopes):
            yield from own_nodes(child, scopes)


def bound_names(node: ast.AST) -> set[str]:
    """Every name that is given a value anywhere inside."""
    names: set[str] = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.arg):
            names.add(part.arg)
        elif isinstance(part, ast.alias):
            names.add((part.asname or part.name).partition(".")[0])
        elif isinstance(name := getattr(part, "name", None) or getattr(part, "rest", None), str):
            names.add(name)
    return names


@dataclass(frozen=True)
class DefinitionSite:
    """Where a function was written."""

    filename: str
    module_globals: Mapping[str, object]
    local_names: set[str]

    def resolve(self, node: ast.expr) -> object:
        """What a name such as ``sum`` or ``time.sleep`` means, if it is a global or lies in a module."""
        if isinstance(node, ast.Name) and node.id not in self.local_names:
            return self.module_globals.get(node.id, vars(builtins).get(node.id, UNKNOWN))
        if isinstance(node, ast.Attribute) and isinstance(owner := self.resolve(node.value), ModuleType):
            return inspect.getattr_static(owner, node.attr, UNKNOWN)
        return UNKNOWN

    def is_one_of(self, node: ast.expr, *functions: object) -> bool:
        meant = unpatched(self.resolve(node))
        return any(meant is unpatched(function) for function in functions)
