"""From a function to rewritten code that can take the place of its own.

The source is used only if it compiles to the instructions that the function has, since a file may have been edited
after it was imported.
"""

import __future__

import ast
import copy
import gc
import itertools
import linecache
import sys
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType

from exactgames.explore.programs.rewriting.expressions import as_definition
from exactgames.explore.programs.rewriting.identity_hooks import Looks, Subscripts
from exactgames.explore.programs.rewriting.plan import Plan
from exactgames.explore.programs.rewriting.statements import Statements
from exactgames.explore.programs.rewriting.syntax import HOOKS, OURS, DefinitionSite, bound_names, own_nodes
from exactgames.runtime.bytecode import instructions_of, nested_code
from exactgames.runtime.silence import silenced

Definition = ast.FunctionDef | ast.Lambda


def source_of(filename: str, module_globals: dict[str, object] | None = None) -> str:
    """That of a file, a notebook's cell or ``python -c``."""
    if lines := linecache.getlines(filename, module_globals):
        return "".join(lines)
    if filename == "<string>" and "-c" in sys.orig_argv[:-1]:
        return sys.orig_argv[sys.orig_argv.index("-c") + 1]
    return ""


@lru_cache(maxsize=32)
def _definitions(source: str) -> dict[tuple[str, int], list[Definition]]:
    """By name and first line."""
    found: dict[tuple[str, int], list[Definition]] = {}
    try:
        with silenced(""):  # the user has seen any warning about their syntax
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            found.setdefault(
                (node.name, node.decorator_list[0].lineno if node.decorator_list else node.lineno), []
            ).append(node)
    return found


def compiled_like(node: Definition, like: CodeType) -> CodeType:
    """The function alone, in surroundings that give it the same free variables and the same class for private names."""
    names = like.co_qualname.split(".")
    classes = [name for name, following in itertools.pairwise(names) if "<" not in name and following != "<locals>"]
    around = f"def outer({', '.join(like.co_freevars)}):\n class _____{classes[-1] if classes else ''}: pass"
    module = ast.parse(around)
    owner = next(part for part in ast.walk(module) if isinstance(part, ast.ClassDef))
    node = copy.copy(node)
    node.args = copy.copy(node.args)
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    if isinstance(node, ast.FunctionDef):
        node.name, node.decorator_list = OURS, []
        owner.body = [node]
    else:
        owner.body = [ast.copy_location(ast.Expr(node), node)]
    flags = like.co_flags & __future__.annotations.compiler_flag
    with silenced(""):
        made = compile(ast.fix_missing_locations(module), like.co_filename, "exec", flags, dont_inherit=True)
    return next(code for code in nested_code(made) if code.co_name in (OURS, "<lambda>"))


def written_as(code: CodeType, module_globals: dict[str, object]) -> list[Definition]:
    """Return the definitions in the code's source that have its name and first line."""
    return _definitions(source_of(code.co_filename, module_globals)).get((code.co_name, code.co_firstlineno), [])


def definition_of(function: FunctionType) -> Definition | None:
    code = function.__code__
    for _ in range(2):
        for node in written_as(code, function.__globals__):
            try:
                if instructions_of(compiled_like(node, code)) == instructions_of(code):
                    return node
            except SyntaxError:  # as when it was edited
                continue
        linecache.checkcache(code.co_filename)  # what is remembered of the file may be older than the function
    return None


def _with_hooks(code: CodeType, hooks: object, plan: Plan) -> CodeType:
    constants = [
        _with_hooks(constant, hooks, plan) if isinstance(constant, CodeType) else constant
        for constant in code.co_consts
    ]
    code = code.replace(co_consts=tuple(hooks if type(c) is str and c == HOOKS else c for c in constants))
    plan.codes[id(code)] = code
    return code


def rewritten(function: FunctionType, plan: Plan, hooks: object) -> CodeType | None:
    """None if there is no source, or the function reads its own variables by name."""
    if (found := definition_of(function)) is None:
        return None
    code, node = function.__code__, copy.deepcopy(found)
    node = as_definition(node, OURS) if isinstance(node, ast.Lambda) else node
    cells = {name: gc.get_referents(cell) for name, cell in zip(code.co_freevars, function.__closure__ or ())}
    modules = {name: held[0] for name, held in cells.items() if held and type(held[0]) is ModuleType}
    scope = DefinitionSite(
        code.co_filename, function.__globals__ | modules, bound_names(node) | (cells.keys() - modules.keys())
    )
    looks = Looks(scope, plan)
    node.body = [looks.visit(part) for part in node.body]
    for call in (part for part in ast.walk(node) if isinstance(part, ast.Call)):
        if scope.is_one_of(call.func, eval, exec) or (scope.is_one_of(call.func, locals, vars, dir) and not call.args):
            return None
    Statements(scope, plan).function(node)
    if plan.seeks_symmetry:
        Subscripts(plan).visit(node)
    made = compiled_like(node, code)
    if made.co_freevars != code.co_freevars:
        return None
    return _with_hooks(made.replace(co_name=code.co_name, co_qualname=code.co_qualname), hooks, plan)


def _as_pairs(value: ast.expr) -> ast.expr:
    """Return the expression with each dict that it gives as it stands spelt as ``(OURS, pairs)``."""
    pairs: ast.expr
    if isinstance(value, ast.IfExp):
        value.body, value.orelse = _as_pairs(value.body), _as_pairs(value.orelse)
        return value
    if isinstance(value, ast.Dict) and None not in value.keys:
        items = zip(filter(None, value.keys), value.values)
        pairs = ast.List([ast.Tuple([key, item], ast.Load()) for key, item in items], ast.Load())
    elif isinstance(value, ast.DictComp) and value.value is not None:
        pairs = ast.ListComp(ast.Tuple([value.key, value.value], ast.Load()), value.generators)
    else:
        return value
    return ast.copy_location(ast.Tuple([ast.Constant(OURS), pairs], ast.Load()), value)


def returning_pairs(function: FunctionType) -> FunctionType:
    """Return a copy that hashes no key of a dict which it makes just to return it, but gives ``(OURS, pairs)``."""
    if (found := definition_of(function)) is None:
        return function
    code, node = function.__code__, copy.deepcopy(found)
    node = as_definition(node, OURS) if isinstance(node, ast.Lambda) else node
    for part in list(own_nodes(node)):
        if isinstance(part, ast.Return) and part.value:
            part.value = _as_pairs(part.value)
    if (made := compiled_like(node, code)).co_freevars != code.co_freevars:
        return function
    copied = FunctionType(made, function.__globals__, code.co_name, function.__defaults__, function.__closure__)
    copied.__kwdefaults__ = function.__kwdefaults__
    return copied
