"""A digest of everything that decides a sweep's rows, so that edited code is never served old ones.

It covers the user's source files and those that they import, and also the code and values in memory, which
differ from the files in a notebook, in a closure, or when a file was edited and not yet reloaded.
"""

import ast
import gc
import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator, MappingView
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType

from exactgames.explore.reach import module_is_users
from exactgames.numbers.reading import is_sympy
from exactgames.runtime.bytecode import imported_inside, names_used, texts_in
from exactgames.runtime.usercode import PACKAGE, is_users
from exactgames.sweep.games import NamedGame

_BOOKKEEPING = {"__builtins__", "__cached__", "__dict__", "__file__", "__loader__", "__path__", "__spec__"}
_BOOKKEEPING |= {"__slotnames__", "__warningregistry__", "__weakref__", "_abc_impl"}


@cache
def _package_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(PACKAGE).rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _imported_files(path: Path, source: bytes) -> Iterator[str]:
    """Yield the files behind every import statement, those inside functions too. Nothing is imported to find them."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return
    for node in nodes:
        folders = [str(path.parent), *sys.path]
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}".strip(".") for alias in node.names]
            folders = [str(folder) for folder in path.parents[node.level - 1 : node.level]] if node.level else folders
        else:
            continue
        for name in names:
            within = folders
            for part in name.split("."):
                if not (spec := PathFinder.find_spec(part, within)):
                    break
                if spec.origin:
                    yield spec.origin
                    within = list(spec.submodule_search_locations or [])
                else:
                    within = [os.path.join(folder, part) for folder in within]


def _is_importable(value: object) -> bool:
    is_module = isinstance(value, ModuleType)
    if not (is_module or isinstance(value, FunctionType | type) or hasattr(type(value), "cache_info")):
        return False
    name = getattr(value, "__name__" if is_module else "__module__", "")
    home = sys.modules.get(name)
    if name == "__main__" or not getattr(home, "__spec__", None) or not is_users(getattr(home, "__file__", None)):
        return False
    return home is value or getattr(home, getattr(value, "__qualname__", ""), None) is value


def _may_have_been_set(value: object) -> bool:
    """Return whether a member of a library's module is a plain setting, or something the user has put in its place."""
    is_users_own = isinstance(value, FunctionType) and is_users(value.__code__.co_filename)
    return is_users_own or type(value) in (bool, int, float, str) or type(value).__module__ == "unittest.mock"


def library_digest(module: str, name: str) -> str:
    """Return the digest of a module's member. A function may name that very module, so only its code counts."""
    value = getattr(import_module(module), name, None)
    return Fingerprint().in_memory(getattr(value, "__code__", value))


class Fingerprint:
    """A maker of digests of values. `files` gathers the user's files that they depend on, each with its own digest."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.environment: dict[str, str | None] = {}  # the variables that the user's functions seem to read
        self.library_values: dict[tuple[str, str], str] = {}  # the digests of those that the user may have set
        self._seen: dict[int, tuple[object, str]] = {}  # holding each value keeps its id from being reused

    def of(self, value: object) -> str:
        """Return the digest of a value together with every file met so far, and with exactgames itself."""
        own, surroundings = self.in_memory(value), (self.environment, self.library_values)
        return self.in_memory([own, sorted(self.files.values()), *surroundings, _package_digest()])

    def of_sweep(self, game: Callable[..., object], measure: object) -> str:
        """Return the digest of all that a sweep depends on, but for its cases."""
        if not isinstance(game, NamedGame):
            return self.of([game, measure])
        rules = game.rules()
        for file in game.files():
            self.add_file(file, installed_too=True)
        return self.of([game, measure, rules])

    def importable(self) -> list[object]:
        """Return the user's modules, functions and classes met so far that another process would import by name."""
        return [value for value, _ in self._seen.values() if _is_importable(value)]

    def add_file(self, filename: str | os.PathLike[str], installed_too: bool = False) -> None:
        path = Path(os.path.realpath(filename))
        if str(path) in self.files or not (installed_too or is_users(str(path))) or not path.is_file():
            return
        source = path.read_bytes()
        self.files[str(path)] = hashlib.sha256(path.name.encode() + source).hexdigest()
        if path.suffix == ".py" and is_users(str(path)):
            for imported in _imported_files(path, source):
                self.add_file(imported)

    def in_memory(self, value: object) -> str:
        """Return the digest of all the code and values in memory that `value` reaches, whatever the files hold."""
        if type(value) is int:
            return hex(value)  # decimal text has a length limit
        if value is None or type(value) in (bool, float, complex, str, bytes):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "cycle"
            parts = [type(value).__qualname__, *map(self.in_memory, self._parts(value))]
            self._seen[id(value)] = value, hashlib.sha256(repr(parts).encode()).hexdigest()
        return self._seen[id(value)][1]

    def _parts(self, value: object) -> list[object]:
        if type(value) is list or type(value) is tuple:
            return list(value)
        if type(value) is set or type(value) is frozenset:
            return [*sorted(map(self.in_memory, value))]
        if type(value) is dict or type(value) is MappingProxyType:
            return list(value.items())
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, ModuleType | type):
            return self._namespace(value)
        if isinstance(value, property):
            return [value.fget]
        if hasattr(type(value), "cache_info") or isinstance(value, staticmethod | classmethod):
            return [getattr(value, "__wrapped__", None)]
        if is_sympy(value) and value.is_Symbol:
            return [value.name, sorted(value.assumptions0.items())]
        try:
            recipe = value.__reduce_ex__(4)
        except (TypeError, ValueError, RuntimeError):  # a lock or an open file, but also a view of a dict
            if isinstance(value, MappingView | memoryview):
                return list(value)  # type: ignore[arg-type]
            return [re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))]
        return [list(part) if isinstance(part, Iterator) else part for part in recipe]

    def _function(self, function: FunctionType) -> list[object]:
        code = function.__code__
        enclosed = [gc.get_referents(cell) for cell in function.__closure__ or ()]  # empty if not assigned yet
        parts = [function.__module__, function.__qualname__, code, enclosed]
        if not is_users(code.co_filename):
            if not code.co_filename.startswith(PACKAGE):
                self.add_file(code.co_filename, installed_too=True)
            return parts
        self.add_file(code.co_filename)
        names, scope = names_used(code), function.__globals__
        used = {name: scope[name] for name in names if name in scope and name not in _BOOKKEEPING}
        for module in (value for value in used.values() if type(value) is ModuleType):
            for name in () if module_is_users(module.__name__) else vars(module).keys() & set(names):
                if _may_have_been_set(vars(module)[name]):
                    self.library_values[module.__name__, name] = library_digest(module.__name__, name)
        if not {"environ", "getenv"}.isdisjoint(names):
            self.environment |= {text: os.environ.get(text) for text in texts_in(code) if text.isidentifier()}
        if not {"import_module", "__import__"}.isdisjoint(names):  # which may find one that is loaded
            for module in list(sys.modules.values()):
                if isinstance(filename := getattr(module, "__dict__", {}).get("__file__"), str):
                    self.add_file(filename)
        loaded = filter(None, map(sys.modules.get, imported_inside(code, scope.get("__package__") or "")))
        imported = [module for module in loaded if is_users(getattr(module, "__file__", None))]
        return [*parts, function.__defaults__, function.__kwdefaults__, vars(function), used, imported]

    def _namespace(self, owner: ModuleType | type) -> list[object]:
        """Return the parts of a module or class: its name and version if it is a library's, and else what it holds."""
        name = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
        filename = getattr(owner if isinstance(owner, ModuleType) else sys.modules.get(name), "__file__", None)
        if name != "__main__" and name in sys.modules and not is_users(filename):
            return [name, owner.__name__, str(getattr(sys.modules.get(name.partition(".")[0]), "__version__", ""))]
        if filename:
            self.add_file(filename)
        held = {key: item for key, item in vars(owner).items() if key not in _BOOKKEEPING}
        return [owner.__name__, getattr(owner, "__bases__", ()), held]
