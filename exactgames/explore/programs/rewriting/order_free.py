"""Loops and comprehensions whose outcome, to judge by their source, does not depend on the order of their items."""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence

from exactgames.explore.programs.rewriting.syntax import DefinitionSite

_INERT = (
    ast.Name, ast.Constant, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.IfExp, ast.Tuple, ast.expr_context, ast.cmpop,
    ast.boolop, ast.unaryop,
)  # fmt: skip


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


class OrderFree:
    """A judge of one loop, with these variables. It `needs_names` if those are indices, and `may_stop` at some item."""

    def __init__(self, scope: DefinitionSite, users_names: Collection[str], target: ast.expr) -> None:
        self._scope, self._users_names, self._own = scope, users_names, _names([target])
        self._has_hooks = not {"__getitem__", "__missing__", "__eq__", "__contains__", "__bool__"}.isdisjoint(
            users_names
        )
        self.needs_names = self.may_stop = False

    def are_pure(self, nodes: Iterable[ast.AST], may_stop: bool) -> bool:
        """Return whether the expressions change nothing, and raise no error that stopping early could hide."""
        self.may_stop = may_stop
        return not self._has_hooks and all(self._is_pure(node, may_stop) for node in nodes)

    def _is_pure(self, node: ast.AST, may_stop: bool) -> bool:
        match node:
            case ast.Call(ast.Attribute(owner, "count"), [item], []) if "count" not in self._users_names:
                return self.are_pure([owner, item], may_stop)
            case ast.Call(function, [item], []) if self._scope.is_one_of(function, len):
                return self._is_pure(item, may_stop)
            case ast.Subscript(ast.Name(), ast.Constant()):
                return not (may_stop and self._own & _names([node]))
            case ast.Subscript(ast.Name(), ast.Name(index)) if index in self._own:
                self.needs_names = True
                return True
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult(), right):
                return self.are_pure([left, right], may_stop)
        return isinstance(node, _INERT) and self.are_pure(ast.iter_child_nodes(node), may_stop)

    def is_free(self, body: Sequence[ast.stmt]) -> bool:
        """Return whether a loop's body only counts, sets flags, or leaves in one way once some item passes a test."""
        blocks = list(_blocks(body))
        simple = [node for block in blocks for node in block if not isinstance(node, ast.If | ast.Pass | ast.Continue)]
        tests = [node.test for block in blocks for node in block if isinstance(node, ast.If)]
        exits = [node for node in simple if isinstance(node, ast.Return | ast.Break)]
        changed: list[str] = []
        for node in simple:
            match node:
                case ast.Return(None | ast.Constant()) | ast.Break():
                    pass
                case ast.Assign([ast.Name(item)], ast.Constant()):
                    changed.append(item)
                case ast.AugAssign(ast.Name(item), ast.Add() | ast.Sub(), ast.Constant(int())) if not exits:
                    changed.append(item)
                case _:
                    return False
        leaves_once = not exits or (len(exits) == 1 and any(block == simple for block in blocks))
        is_unread = len({*changed}) == len(changed) and (_names(tests) | self._own).isdisjoint(changed)
        return leaves_once and is_unread and self.are_pure(tests, may_stop=bool(exits))


def _blocks(body: Sequence[ast.stmt]) -> Iterator[Sequence[ast.stmt]]:
    yield body
    for node in body:
        if isinstance(node, ast.If):
            yield from _blocks(node.body)
            yield from _blocks(node.orelse)
