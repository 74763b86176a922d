"""What the user's functions can reach: their code, the objects that they hold, and what they use of libraries.

The walk follows closures, the globals that a function names, and the parts of objects and classes. It stops at a
library's functions, classes and modules. It runs none of the user's code.
"""

import gc
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, islice
from operator import is_
from types import CodeType, FunctionType, ModuleType

from exactgames.chain.parts import own_dict, walk
from exactgames.numbers.reading import is_array
from exactgames.runtime.bytecode import (
    Names,
    compares_identity,
    has_finalizers,
    is_generated,
    names_in,
    names_used,
    nested_code,
    texts_in,
)
from exactgames.runtime.usercode import is_users

MOST_OBJECTS = 50_000
MOST_PARTS = 1000  # of one container; a longer one is a table, and its first parts stand for the rest

_NO_PARTS = frozenset({int, float, bool, str, bytes, type(None), range})
_IMPORTED_WITH_A_MODULE = ("__builtins__", "__loader__", "__spec__")


def module_is_users(name: str) -> bool:
    module = sys.modules.get(name)
    return name == "__main__" or module is None or is_users(getattr(module, "__file__", None))


class Reach:
    """Everything that is reached from `roots`, nearest first, up to `most` objects.

    The walk does not go into the functions that have one of the names `left_out`.
    """

    def __init__(
        self,
        roots: Iterable[object],
        most: int = MOST_OBJECTS,
        most_parts: int = MOST_PARTS,
        left_out: Collection[str] = (),
    ) -> None:
        self._most_parts, self._left_out = most_parts, left_out
        self.functions: list[FunctionType] = []  # the user's own
        self.named: dict[CodeType, list[object]] = {}  # what each of them names, inside modules too
        self.namespaces: dict[int, Mapping[str, object]] = {}  # of the user's classes and modules, by the owner's id
        self._seen: set[int] = set()
        self.objects = list(walk(roots, self._parts, most, _NO_PARTS, self._seen))
        self.is_whole = len(self.objects) <= most

    def _parts(self, value: object) -> Iterable[object]:
        kind = type(value)
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if issubclass(kind, ModuleType):
            return [part for name, part in self._namespace(value).items() if name not in _IMPORTED_WITH_A_MODULE]
        if isinstance(value, type):
            return [*members.values(), *value.__bases__] if (members := self._namespace(value)) else ()
        if str(kind.__module__).startswith(("exactgames.", "sympy.", "logging")):
            return ()
        if isinstance(value, dict):
            name = dict.get(value, "__name__")
            if type(name) is str and vars(sys.modules.get(name, sys)) is value and not module_is_users(name):
                return ()  # the globals of a function that is written in Cython
            own = [kind] if kind is dict else gc.get_referents(value)  # a subclass's attributes or factory come first
            views = own, dict.keys(value), dict.values(value)
            return [part for view in views for part in islice(view, self._most_parts)]
        return gc.get_referents(value)[-self._most_parts :]

    def _namespace(self, owner: object) -> Mapping[str, object]:
        """Note and return the members of a class or a module of the user's. One of a library counts as empty."""
        name = owner.__module__ if isinstance(owner, type) else vars(owner).get("__name__", "")
        return self.namespaces.setdefault(id(owner), vars(owner)) if module_is_users(name) else {}

    def _function_parts(self, function: FunctionType) -> list[object]:
        code, cells = function.__code__, function.__closure__ or ()
        if is_generated(code) or not is_users(code.co_filename):
            return [*cells, *vars(function).values()]  # a decorator holds the user's function there
        if code.co_name in self._left_out:
            return []
        self.functions.append(function)
        names, scope = names_used(code), function.__globals__
        named = [scope[name] for name in names if name in scope] + gc.get_referents(*cells)
        modules = {id(value) for value in named if isinstance(value, ModuleType)}
        for module in named:  # the list grows, so that `np.random.seed` is found as well as `np.random`
            if isinstance(module, ModuleType):
                self._namespace(module)
                for member in _members(module, names):
                    if id(member) not in modules:
                        named.append(member)
                    if isinstance(member, ModuleType):
                        modules.add(id(member))
        self.named[code] = named
        self._seen |= modules  # only the members that are named are reached
        return [*named, *cells, function.__defaults__, function.__kwdefaults__, *vars(function).values()]

    @cached_property
    def has_gaps(self) -> bool:
        """Whether the code may reach more than was found: the walk was cut short, or a function imports."""
        return not self.is_whole or any(names.imports for names in self._uses)

    @cached_property
    def handles_errors(self) -> bool:
        """Whether some function has an ``except``, a ``finally`` or a ``with``."""
        return any(names.handles_errors for names in self._uses)

    @cached_property
    def names(self) -> set[str]:
        return {name for function in self.functions for name in names_used(function.__code__)}

    def collect_garbage(self) -> None:
        """Collect garbage now if the code has finalizers. Run later, they would act outside any containment."""
        if any(has_finalizers(function.__code__) for function in self.functions):
            gc.collect()

    @cached_property
    def texts(self) -> set[str]:
        return {text for function in self.functions for text in texts_in(function.__code__)}

    @cached_property
    def stored_globals(self) -> set[str]:
        return {name for uses in self._uses for name in uses.stored_globals}

    @cached_property
    def assigned(self) -> set[str]:
        """The globals and attributes that the code gives a value by name. A closure's variable is "cell_contents"."""
        names = self.stored_globals | {name for uses in self._uses for name in uses.stored_attributes}
        return names | {"cell_contents" for uses in self._uses if uses.stores_outer_variable}

    @cached_property
    def _uses(self) -> list[Names]:
        return [names_in(code) for function in self.functions for code in nested_code(function.__code__)]

    @cached_property
    def sees_identity(self) -> bool:
        """Whether the code might tell two objects apart although they are alike and cannot change."""
        asks = any(type(value) is type(id) and value.__name__ in ("id", "is_", "is_not") for value in self.objects)
        return asks or self.has_gaps or any(map(compares_identity, self.functions))


def _members(module: ModuleType, names: Iterable[str]) -> Iterator[object]:
    held = vars(module)
    for name in names:
        if name in held:
            yield held[name]
        elif (module.__name__, name) == ("numpy", "random"):  # which numpy imports on first use
            yield module.random


class Snapshot:
    """The contents of the objects that some functions reach, to tell later whether any has changed.

    It keeps the `most` objects that are nearest. Of a collection with more than `most_items`, it keeps only the size.
    """

    def __init__(self, functions: Iterable[object], most: int = 300, most_items: float = 300) -> None:
        reach = Reach(functions, most)
        skipped = FunctionType, ModuleType, tuple, frozenset
        objects = [value for value in reach.objects[:most] if not issubclass(type(value), skipped)]
        objects = [value for value in objects if not str(type(value).__module__).startswith("exactgames.")]
        # An instance gets its dict when that is first asked for, which would look like a change.
        objects += [own_dict(value) for value in objects if id(type(value)) in reach.namespaces]
        self._large = [value for value in objects if isinstance(value, list | dict | set) and len(value) > most_items]
        self._small = [value for value in objects if not any(value is large for large in self._large)]
        self._keys = [dict.keys(value) for value in self._small if isinstance(value, dict)]
        self._buffers = [value for value in objects if hasattr(type(value), "nbytes") or type(value) is bytearray]
        self._arrays = list(filter(is_array, self._buffers))  # whose repr leaves out digits and items
        self._variables = [(scope, name) for scope in reach.namespaces.values() for name in reach.names]
        self._variables += [(f.__globals__, name) for f in reach.functions for name in names_used(f.__code__)]
        self._is_opaque = any(isinstance(value, Iterator) for value in objects)  # its place cannot be seen
        self._parts, self._values = self._take()

    def _take(self) -> tuple[list[object], list[object]]:
        """Return the parts to compare by identity, and the values to compare by equality."""
        parts = gc.get_referents(*self._small) + [scope.get(name) for scope, name in self._variables]
        parts += chain.from_iterable(self._keys)  # texts that are keys are not among the referents
        return parts, [*map(len, self._large), *map(repr, self._buffers), *(array.tobytes() for array in self._arrays)]

    def differs(self) -> bool:
        """Return whether a change can be seen since the snapshot was taken."""
        parts, values = self._take()
        return values != self._values or len(parts) != len(self._parts) or not all(map(is_, parts, self._parts))

    def has_changed(self) -> bool:
        """Return whether anything may have changed, counting an iterator, whose position cannot be seen."""
        return self._is_opaque or self.differs()
