"""A user's function, with all that it reaches, made ready for runs and then put back as it was."""

import ast
import importlib
import importlib.util
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from threading import RLock
from types import CodeType, FunctionType, ModuleType
from typing import NoReturn

from exactgames.errors import LimitError, RulesError
from exactgames.explore.guards.generators import GeneratorWatch, RandomSource, origin
from exactgames.explore.programs.keys import Key
from exactgames.explore.programs.patches import Patches
from exactgames.explore.programs.rewriting.compiling import definition_of, rewritten
from exactgames.explore.programs.rewriting.displays import may_divide_by_zero
from exactgames.explore.programs.rewriting.mutations import ANY, mutations, outer_names
from exactgames.explore.programs.rewriting.plan import Plan
from exactgames.explore.programs.rewriting.scan_steps import changed_attributes, uses_of
from exactgames.explore.programs.runs import Runner
from exactgames.explore.programs.snapshot import World, settable
from exactgames.explore.reach import Reach, module_is_users
from exactgames.explore.weights import FloatReader
from exactgames.runtime.bytecode import compares_identity, has_columns, imported_inside, names_used, nested_code
from exactgames.runtime.usercode import is_users

MOST_OBJECTS = 2_000_000

_SHOWING = {
    f"__{name}__"
    for name in "str repr format len iter reversed bool int float abs round add radd sub mul lt gt eq contains".split()  # noqa: SIM905
}
ONE_AT_A_TIME = RLock()  # the patches and the rewritten code are the whole process's
_is_searching = False


def _imported_by(function: FunctionType) -> Iterator[ModuleType]:
    """The user's modules that it imports when it runs. They must be rewritten first, and numpy patched."""
    for name in imported_inside(function.__code__, function.__globals__.get("__package__") or ""):
        top = name.partition(".")[0]
        with suppress(ImportError, TypeError, ValueError):  # the run will meet it, if it gets there
            spec = None if top in sys.modules else importlib.util.find_spec(top)
            if top == "numpy":
                importlib.import_module("numpy.random")
            elif (spec.origin is None or is_users(spec.origin)) if spec else module_is_users(top):
                yield importlib.import_module(name)


def whole_reach(roots: Sequence[object]) -> Reach:
    found = {id(root): root for root in roots}
    while True:
        reach = Reach([*found.values()], MOST_OBJECTS, MOST_OBJECTS)
        if not reach.is_whole:
            raise LimitError(f"The game can reach more than {MOST_OBJECTS:,} objects. Give it only what it needs.")
        more: list[object] = [module for function in reach.functions for module in _imported_by(function)]
        if not reach.names.isdisjoint(("globals", "eval", "exec")):  # which can name any global
            scopes = [function.__globals__ for function in reach.functions]
            more += [value for scope in scopes for name, value in scope.items() if not name.startswith("_")]
        if "__subclasses__" in reach.names:
            more += chain.from_iterable(map(type.__subclasses__, _classes(reach)))
        if found.keys() >= {*map(id, more)}:
            return reach
        found |= {id(value): value for value in more}


def _classes(reach: Reach) -> list[type]:
    return [value for value in reach.objects if isinstance(value, type) and module_is_users(value.__module__)]


def _users_names(reach: Reach) -> set[str]:
    """Return the names of the program's functions and of the members of its classes that may run one."""
    members = [member for kind in _classes(reach) for member in vars(kind).items()]
    names = {
        name for name, member in members if hasattr(type(member), "__get__") and "descriptor" not in repr(type(member))
    }
    return names | {code.co_name for function in reach.functions for code in nested_code(function.__code__)}


def _shows_with_effects(reach: Reach) -> bool:
    """Whether a special method such as ``__str__``, or a function that it names, may change something or divide."""
    named: dict[str, list[tuple[FunctionType, CodeType]]] = defaultdict(list)
    for function in reach.functions:
        for code in nested_code(function.__code__):
            named[code.co_name].append((function, code))
    names = [name for name in named if name in _SHOWING]
    for name in names:
        for function, code in named[name]:
            names += [other for other in names_used(code) if other in named and other not in names]
            whole = definition_of(function)
            nodes = [node for node in ast.walk(whole) if getattr(node, "name", None) == name] if whole else []
            if not nodes or any(mutations(node) or outer_names(node) or _divides(node) for node in nodes):
                return True
    return False


def _divides(node: ast.AST) -> bool:
    return any(isinstance(part, ast.BinOp) and may_divide_by_zero(part) for part in ast.walk(node))


def _may_read_frames(reach: Reach) -> bool:
    """Whether it may read variables that its code does not name, as the `eval` and `query` of pandas do."""
    has_pandas = any(origin(value)[0].startswith("pandas") for value in reach.objects)
    return "f_locals" in reach.names or (has_pandas and not reach.names.isdisjoint(("eval", "query")))


def _has_active_lookups(reach: Reach) -> bool:
    kinds = {type(value) for value in reach.objects} | {value for value in reach.objects if isinstance(value, type)}
    members = [type(member) for kind in _classes(reach) for member in vars(kind).values()]
    special = {"__getitem__", "__missing__", "__getattr__", "property", "cached_property", "defaultdict"}
    return defaultdict in kinds or property in members or not special.isdisjoint(reach.names | _users_names(reach))


def _prepare_scans(reach: Reach, plan: Plan) -> None:
    plan.changed_attributes = {ANY} if settable(reach) is None else set()
    for function in reach.functions:
        node = definition_of(function)
        plan.uses[id(function)] = uses_of(node) if node else None
        plan.changed_attributes |= changed_attributes(node) if node else {ANY}


class UnseenChance(GeneratorWatch):
    """Python's and numpy's generators are patched, so only the system and the clock need a close watch."""

    def needs_hook(self, reach: Reach, reseeds: bool, traceless: list[object]) -> bool:
        imports_one = reach.has_gaps and not reach.names.isdisjoint(("secrets", "uuid", "urandom", "time", "datetime"))
        is_patched = [
            module.startswith(("random", "numpy")) and name != "SystemRandom" for module, name in map(origin, traceless)
        ]
        return imports_one or not all(is_patched)

    def report(self, source: RandomSource, state: object) -> NoReturn:
        through = "through a library or another thread, " if "generator" in source.name else ""
        raise RulesError(
            f"The game uses {source.name}, {through}whose draws cannot be listed. For chance it must use random or "
            "numpy.random itself; secrets, os.urandom, uuid and the clock are out of sight."
        ) from None


class Program:
    """With `is_patched`, the program may use the global generators. Without, only the runner's `rng`."""

    def __init__(
        self,
        roots: Sequence[object],
        most_replays: int,
        floats: FloatReader,
        key: Callable[..., object] | None = None,
        is_patched: bool = True,
        plan: Plan | None = None,
    ) -> None:
        if not has_columns():
            raise RulesError(
                "Python was started with -X no_debug_ranges or PYTHONNODEBUGRANGES, which drops the positions in "
                "code by which exactgames follows a simulation. Start it without that."
            )
        self._is_patched, self._plan = is_patched, plan or Plan()
        with ONE_AT_A_TIME:  # so that no function has another search's code
            self._prepare(roots, most_replays, floats, key)

    def _prepare(
        self, roots: Sequence[object], most_replays: int, floats: FloatReader, key: Callable[..., object] | None
    ) -> None:
        self.reach = reach = whole_reach(roots)
        self.world = World(reach)
        self.runner = runner = Runner(reach, self.world, most_replays, floats, self._is_patched, self._plan)
        self._codes: list[tuple[FunctionType, CodeType, CodeType]] = []
        runner.plan.users_names = _users_names(reach)
        runner.plan.shows_with_effects = _shows_with_effects(reach)
        runner.plan.reads_output = (
            not reach.names.isdisjoint(("getvalue", "StringIO")) or "emit" in runner.plan.users_names
        )
        runner.plan.shuffles = not reach.names.isdisjoint(("shuffle", "permutation"))
        runner.plan.has_active_lookups = _has_active_lookups(reach)
        if runner.plan.seeks_symmetry:
            _prepare_scans(reach, runner.plan)
        made: dict[int, CodeType | None] = {}
        reads_frames = _may_read_frames(reach)
        for function in reach.functions:
            code = function.__code__
            if id(code) not in made:
                made[id(code)] = None if reads_frames else rewritten(function, runner.plan, runner.hooks)
            if new := made[id(code)]:
                self._codes.append((function, code, new))
            elif compares_identity(function) or "type" in code.co_names:
                runner.plan.is_nosy = True
        runner.take_plan()
        if key is not None:
            codes = [code for function in reach.functions for code in nested_code(function.__code__)]
            variables = {name for code in codes for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars)}
            variables |= {name for name in reach.names if any(name in scope for scope in self.world.scopes)}
            variables |= reach.stored_globals
            runner.key = Key(key, sorted(variables), runner)
        self._patches = Patches(runner, runner.plan.reads_output)
        self._patches.own_generator()
        self.replacement = self._patches.replacement

    @contextmanager
    def installed(self) -> Iterator[None]:
        global _is_searching
        patches = self._patches
        with ONE_AT_A_TIME:
            if _is_searching:
                raise RulesError("A simulation that is being solved cannot itself call eg.exact.")
            _is_searching = True
            try:
                replacement = patches.replacement if self._is_patched else patches.cached
                with patches.applied() if self._is_patched else nullcontext(), self.world.substituted(replacement):
                    self._swap(rewritten=True)
                    yield
            finally:
                self._swap(rewritten=False)
                _is_searching = False

    @contextmanager
    def untouched(self) -> Iterator[None]:
        self._swap(rewritten=False)
        self.runner.is_untouched = True
        try:
            yield
        finally:
            self.runner.is_untouched, self.runner.draws.digits = False, None
            self._swap(rewritten=True)

    def _swap(self, rewritten: bool) -> None:
        for function, own, new in self._codes:
            function.__code__ = new if rewritten else own
