"""Which code may be given a tracer.

Some code asks nothing of a value that it does not know, and quietly takes another way: ``json.dumps(x, default=str)``,
or ``(18).__le__(x)``. No tracer can notice that. So only code that is known to ask gets one, and all else gets numbers.
"""

import operator
from collections import Counter, OrderedDict, defaultdict, deque
from functools import lru_cache, partial
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType, ModuleType
from typing import Any

from exactgames.explore.reach import Reach, module_is_users
from exactgames.runtime.usercode import is_ours, is_users

_CONTAINERS = (list, tuple, dict, set, frozenset, str, range, deque, defaultdict, OrderedDict, Counter)
# These move numbers about, or use them through operators, `__index__` or `isinstance`, all of which a tracer answers.
_LIBRARIES = {
    "abc", "attr", "attrs", "bisect", "builtins", "collections", "contextlib", "copy", "dataclasses", "enum",
    "exactgames", "fractions", "functools", "heapq", "itertools", "logging", "math", "operator", "queue", "random",
    "tqdm", "types", "typing", "weakref",
}  # fmt: skip
_BY_IDENTITY = (operator.is_, operator.is_not)
_HARMLESS = {"__init__", "__name__"}


def is_transparent(module: object) -> bool:
    """Return whether the module with this name is the user's, or a library that may be given tracers."""
    return _is_transparent(str(module))


@lru_cache(maxsize=256)
def _is_transparent(name: str) -> bool:
    return name.partition(".")[0].lstrip("_") in _LIBRARIES or name.startswith("namedtuple_") or module_is_users(name)


@lru_cache(maxsize=256)
def _is_known_file(filename: str) -> bool:
    return is_users(filename) or is_ours(filename)


def takes_tracers(function: Any) -> bool:
    """Return whether this may be called with tracers, or with what holds them."""
    kind = type(function)
    if kind is FunctionType:
        return _is_known_file(function.__code__.co_filename) or is_transparent(function.__module__)
    if kind is MethodType:
        return takes_tracers(function.__func__)
    if kind is partial:
        return all(takes_tracers(part) for part in (function.func, *function.args) if callable(part))
    if kind is MethodDescriptorType:
        return function.__objclass__ in _CONTAINERS
    if kind is BuiltinFunctionType:
        if isinstance(owner := function.__self__, ModuleType):
            return is_transparent(owner.__name__) and function not in _BY_IDENTITY
        owner = owner if isinstance(owner, type) else type(owner)
        return (
            issubclass(owner, _CONTAINERS)
            or owner.__name__ in ("generator", "object")
            or owner.__module__ == "itertools"
        )
    if kind.__name__ in ("method-wrapper", "wrapper_descriptor"):
        return function.__name__ in ("__init__", "__setattr__", "__next__") or function.__objclass__ in _CONTAINERS
    kind = function if issubclass(kind, type) else kind
    return is_transparent(kind.__module__) and kind is not operator.methodcaller


def may_misread_tracers(reach: Reach) -> bool:
    """Return whether the code has some way to take a tracer for another thing, which no call announces.

    It may meet the operators of a library's objects, catch an error that a tracer has caused, or name special methods.
    """
    if reach.handles_errors or any(name.startswith("__") and name not in _HARMLESS for name in reach.names):
        return True
    values = (*reach.objects, *(value for named in reach.named.values() for value in named))
    modules = {value.__name__ if isinstance(value, ModuleType) else _module_of(value) for value in values}
    return reach.has_gaps or not all(is_transparent(name) or name in ("time", "sys", "os") for name in modules)


def _module_of(value: object) -> object:
    is_named = type(value) in (FunctionType, BuiltinFunctionType) or isinstance(value, type)
    return (value if is_named else type(value)).__module__ or "builtins"
