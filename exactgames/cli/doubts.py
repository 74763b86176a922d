"""What a statement of a script could have changed, had its draws fallen otherwise or had it run to its end.

One real run cannot show that: a shuffle may leave a list as it was, and a branch may be rare. So it is read from the
source of the statement and of all the functions that it reaches. Where that is unclear, anything in reach may change.
"""

import ast
import gc
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import BuiltinFunctionType, ModuleType
from typing import TypeAlias

from exactgames.chain.parts import own_dict, slot_names
from exactgames.explore.programs.rewriting.compiling import definition_of
from exactgames.explore.programs.rewriting.mutations import (
    ANY,
    CHANGING_METHODS,
    Mutation,
    called_name,
    mutations,
    outer_names,
)
from exactgames.explore.reach import Reach, module_is_users

Scope: TypeAlias = Mapping[str, object]
Definition: TypeAlias = tuple[ast.AST, Scope]  # some code, and the globals that it runs with
Global: TypeAlias = tuple[int, str]  # the id of a module's scope, and a name in it

_ONLY_READ = {
    "all", "any", "choice", "choices", "combinations", "dict", "enumerate", "len", "list", "max", "min", "permutations",
    "print", "product", "reversed", "sample", "set", "sorted", "sum", "tuple", "zip",
}  # fmt: skip


@dataclass
class Doubt:
    """The global `names` and the `objects`, by id, that are unknown because the statement at `place` has a `cause`."""

    place: str
    cause: str
    names: set[Global] = field(default_factory=set)
    objects: dict[int, object] = field(default_factory=dict)
    error: BaseException | None = None

    def add_possible_changes(self, statement: Definition, reach: Reach, only_in_branches: bool) -> None:
        """Add all that the statement may change. `reach` is what it could reach before it ran."""
        definitions = [(definition_of(function), function.__globals__) for function in reach.functions]
        sources = [statement, *((node, scope) for node, scope in definitions if node)]
        passed_on = _passed_on(sources, reach)
        if not all(node for node, _ in definitions):
            self._add(reach.objects, None)
        methods = (value for value in reach.objects if type(value) is BuiltinFunctionType)  # as in add = hand.append
        self._add((method.__self__ for method in methods if method.__name__ in CHANGING_METHODS), None)
        for node, scope in sources:
            if any(isinstance(part, ast.Call) and called_name(part) in ("globals", "exec") for part in ast.walk(node)):
                data = (name for name, value in scope.items() if not callable(value) and type(value) is not ModuleType)
                self.names |= {(id(scope), name) for name in data}
            branches = {part for test in ast.walk(node) if isinstance(test, ast.If) for part in ast.walk(test)}
            stored = {name.id for name in branches if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)}
            names = outer_names(node) & stored if only_in_branches else outer_names(node)
            self.names |= {(id(scope), name) for name in names}
            if names and any(isinstance(part, ast.Nonlocal) for part in ast.walk(node)):
                self._add(reach.objects, "cell_contents")
            for mutation in mutations(node):
                if mutation.subject in branches or not only_in_branches:
                    self._add(_subjects(mutation, node, scope, passed_on), mutation.attribute)

    def _add(self, subjects: Iterable[object], attribute: str | None) -> None:
        for subject in subjects:
            if type(subject) is ModuleType:
                names = vars(subject) if attribute == ANY else [attribute] if attribute else []
                self.names |= {(id(vars(subject)), name) for name in names}
            elif _has_contents(subject) if attribute is None else _has_attribute(subject, attribute):
                self.objects[id(subject)] = subject
                if type(subject).__module__ == "numpy" and (whole := getattr(subject, "base", None)) is not None:
                    self.objects[id(whole)] = whole  # it is a view


def _has_contents(value: object) -> bool:
    methods = "__setitem__", "__next__", "discard"
    return not isinstance(value, type) and any(hasattr(type(value), name) for name in methods)


def _has_attribute(value: object, name: str) -> bool:
    if isinstance(value, type):
        return module_is_users(value.__module__) and (name == ANY or hasattr(value, name))
    if name == ANY:
        return module_is_users(type(value).__module__) or type(value).__name__ == "SimpleNamespace"
    is_own = name in (own_dict(value) or ()) or name in slot_names(type(value))
    return is_own or hasattr(type(value), name)


def _subjects(mutation: Mutation, node: ast.AST, scope: Scope, passed_on: list[object]) -> list[object]:
    """Return the objects that the subject may be: those within a global, or else any that the code hands around."""
    root = mutation.subject
    while isinstance(root, ast.Attribute | ast.Subscript):
        root = root.value
    parts = list(ast.walk(node))
    bound = {part.arg for part in parts if isinstance(part, ast.arg)}
    updated = {part.target for part in parts if isinstance(part, ast.AugAssign)}
    bound |= {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store) and p not in updated}
    if not isinstance(root, ast.Name) or root.id in bound or root.id not in scope:
        return passed_on
    value = scope[root.id]
    return [value] if root is mutation.subject else Reach([value]).objects


def _handed_on(node: ast.AST) -> Iterator[str]:
    """Yield the names whose values the code may give to another name. Indexing one or looping over it does not."""
    for parent in ast.walk(node):
        only_reads = isinstance(parent, ast.Call) and called_name(parent) in _ONLY_READ
        if not only_reads and not isinstance(
            parent, ast.Subscript | ast.Attribute | ast.Compare | ast.BinOp | ast.For | ast.comprehension
        ):
            yield from (child.id for child in ast.iter_child_nodes(parent) if isinstance(child, ast.Name))


def _passed_on(sources: list[Definition], reach: Reach) -> list[object]:
    """Return the objects in reach, without the tables that only a global holds and that are only read by its name."""
    handed = {id(scope.get(name)) for node, scope in sources for name in _handed_on(node)}
    tables = {id(value) for _, scope in sources for value in scope.values() if type(value) in (list, dict, set)}
    holders = [value for value in reach.objects if not callable(value) and type(value) is not ModuleType]
    held = {id(part) for part in gc.get_referents(*holders)}
    held |= {id(part) for kind in reach.objects if isinstance(kind, type) for part in vars(kind).values()}
    attributes = {id(own_dict(value)) for value in holders}
    return [value for value in reach.objects if id(value) not in (tables - handed - held) | attributes]
