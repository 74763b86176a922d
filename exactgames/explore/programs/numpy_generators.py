"""Stand-ins for numpy's generators, whose classes are written in C and cannot be patched.

Each has just the methods of its real class. `numpy_draws` lists the ways in which a call can fall. The call is then
put to numpy itself, so that one which numpy rejects is rejected here, with numpy's own error.
"""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from types import MethodType
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, cast

import numpy as np

from exactgames.errors import RulesError
from exactgames.explore.guards.generators import core_of
from exactgames.explore.programs.numpy_draws import NAMES, NumpyDraws
from exactgames.numbers.reading import is_sympy
from exactgames.runtime.patching import class_like, standing_for, unpatched

if TYPE_CHECKING:
    from exactgames.explore.programs.patches import Patches

Function: TypeAlias = Callable[..., Any]

NUMPYS = "numpy's"

_OTHER_NAMES = {"ranf": "random_sample", "sample": "random_sample"}  # that only the module has
_WHOSE_RANDINT = (
    "The parameter rng is used both for randint and for a call of numpy's. Python's randint takes its upper end and "
    "numpy's leaves it out, so say which is meant: annotate it, as in rng: np.random.RandomState, or pass a generator."
)


class StandIn:
    """`_real` is the generator that it stands for outside a run, if any. Those with one `_stream` share their draws."""

    __slots__ = ("_real", "_stream")

    def __init__(self, real: object, stream: object) -> None:
        self._real, self._stream = real, stream


def _has_symbols(value: Any) -> bool:
    is_row = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype.hasobject)
    return any(map(_has_symbols, value)) if is_row else is_sympy(value)


class NumpyGenerators:
    """Patches ``numpy.random``. `types` are the real classes, `Generator` and `RandomState`."""

    def __init__(self, patches: "Patches") -> None:
        self._patches, self._runner = patches, patches.runner
        self._draws = NumpyDraws(patches.draws)
        self._has_rejected = False  # some call, which must then be put to numpy in every replay
        module = np.random
        self.types = cast(type, unpatched(module.Generator)), cast(type, unpatched(module.RandomState))
        bits = unpatched(module.PCG64)
        self._spares = {kind: kind(bits(0)) for kind in self.types}  # type: ignore[operator]
        self._classes = {kind: self._class(kind) for kind in self.types}
        shared = self.standing_for(module.mtrand._rand)  # type: ignore[attr-defined]
        for name in module.mtrand.__all__:  # type: ignore[attr-defined]
            method = getattr(shared, _OTHER_NAMES.get(name, name), None)
            if method and unpatched(getattr(module, name)) is getattr(module.mtrand, name):
                patches.patch(module, name, method)
        for name, kind in zip(("default_rng", "Generator", "RandomState"), (self.types[0], *self.types)):
            real = getattr(module, name)
            if str(getattr(real, "__module__", "")).startswith("numpy"):
                make = patches.in_a_run(real, partial(self.made, kind))
                patches.patch(module, name, class_like(real, make, self._classes[kind]) if name[0].isupper() else make)
        if stats := sys.modules.get("scipy.stats"):
            laws: Any = sys.modules[stats.rv_discrete.__module__]
            find = laws.check_random_state  # which gives its generator to each law that is frozen
            patches.patch(laws, "check_random_state", patches.in_a_run(find, lambda x: patches.replacement(find(x))))
            self._patch_law(stats.poisson, ("mu",), self._draws.poisson, shared)
            self._patch_law(stats.nbinom, ("n", "p"), self._draws.negative_binomial, shared)

    def _patch_law(self, law: Any, names: tuple[str, ...], ours: Function, shared: StandIn) -> None:
        """Take a single draw from one of scipy's laws directly, since scipy would pass it through an array."""
        real = unpatched(law.rvs)

        def rvs(*given: object, **options: object) -> object:
            values: dict[str, Any] = dict(zip(names, given)) | options
            is_single = len(given) + len(options) == len(names) and values.keys() == {*names}
            if is_single and all(type(x) in (int, float) and x > 0 for x in values.values()):
                return ours(*map(values.get, names))
            return real(*given, **options)  # type: ignore[operator]

        draw = self._patches.drawing(f"scipy {law.name}", lambda _, *x, **y: real(*x, **y), rvs, NUMPYS)  # type: ignore[operator]
        self._patches.patch(law, "rvs", MethodType(draw, shared))

    def standing_for(self, real: object) -> StandIn:
        keep = self._runner.keep
        return keep(self._classes[type(real)](real, keep(core_of(real))))

    def made(self, kind: type, seed: object = None, **options: object) -> object:
        """Return what a program gets for a new generator of this class."""
        seed = next(iter(options.values()), seed)
        if seed is self._runner.rng or type(seed) is self._classes[kind]:
            return seed
        if isinstance(seed, StandIn) or (isinstance(seed, np.random.BitGenerator) and id(seed) in self._runner.known):
            return self._classes[kind](None, getattr(seed, "_stream", seed))
        made = self._classes[kind](None, object())
        self._seed(made, seed)
        return made

    def _seed(self, generator: StandIn, seed: object = None) -> None:
        if seed is not None:
            self._runner.seeds.seeded(NUMPYS, generator._stream)

    def _class(self, kind: type) -> type[StandIn]:
        def hidden(*_: object) -> NoReturn:
            self._runner.draws.refuse(RulesError("The state of a generator would repeat or hide draws."))

        def outside(name: str) -> Function:
            def call(generator: StandIn, /, *arguments: object, **options: object) -> object:
                real = getattr(generator._real, name) if generator._real else self._runner.require_running
                return real(*arguments, **options)

            return call

        members: dict[str, object] = {"__slots__": (), "__deepcopy__": hidden, "__copy__": hidden}
        for name in (name for name in dir(kind) if not name.startswith("_")):
            if name == "seed":
                members[name] = self._patches.in_a_run(outside(name), self._seed)
            elif callable(real := getattr(kind, name)):
                draw = self._patches.drawing(f"{kind.__name__} {name}", outside(name), self._call(kind, name), NUMPYS)
                members[name] = standing_for(real, draw)
            else:
                members[name] = property(hidden)
        return self._runner.keep(type(kind.__name__, (StandIn,), members))

    def _call(self, kind: type, name: str) -> Function:
        if name not in NAMES:
            return self._patches.refusal(f"numpy's {name}")
        ours, runner = getattr(self._draws, name), self._runner

        def call(*arguments: object, **options: object) -> object:
            try:
                drawn = ours(*arguments, **options)
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                runner.hooks.clear_up(error)
                self._put_to_numpy(kind, name, arguments, options)
                runner.draws.refuse(TypeError(f"numpy's {name} is not taken in this form: {error}"))
            if runner.has_arrived or self._has_rejected:  # what comes before was put to it in an earlier run
                self._put_to_numpy(kind, name, arguments, options)
            return drawn

        return call

    def _put_to_numpy(self, kind: type, name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        """Raise whatever numpy raises for this call. It takes no symbols, and must not shuffle the program's list."""
        if name == "shuffle":
            subject: Any = arguments[0] if arguments else options.get("x")
            spare = subject.copy() if issubclass(type(subject), np.ndarray) else [0]
            arguments, options = ((spare, *arguments[1:]), options) if arguments else ((), options | {"x": spare})
        elif _has_symbols([*arguments, *options.values()]):
            return
        try:
            getattr(self._spares[kind], name)(*arguments, **options)
        except Exception:
            self._has_rejected = True
            raise

    def beside(self, pythons: Mapping[str, Function]) -> dict[str, Function]:
        """Return the calls of a parameter named rng whose class is not named: Python's, and numpy's beside them.

        Python's and `RandomState` both have a randint, so a game that uses it with other calls of theirs is refused.
        """
        new, old = self.types
        used: set[type | None] = set()

        def noting(user: type | None, call: Function) -> Function:
            def noted(*arguments: object, **options: object) -> object:
                used.add(user)
                if used >= {None, old}:
                    self._runner.draws.refuse(RulesError(_WHOSE_RANDINT))
                return call(*arguments, **options)

            return noted

        def either(name: str, is_numpys: Callable[..., object]) -> Function:
            numpys, python = noting(old, self._call(old if name == "randint" else new, name)), calls[name]
            if name == "randint":
                numpys, python = noting(None, numpys), noting(None, python)
            return lambda *given, **options: (numpys if is_numpys(given, options) else python)(*given, **options)

        calls = {name: self._call(new if hasattr(new, name) else old, name) for name in NAMES if name not in pythons}
        calls = {name: noting(old, call) if hasattr(old, name) else call for name, call in calls.items()} | {**pythons}
        return calls | {
            "random": either("random", lambda given, options: given or options),
            "uniform": either("uniform", lambda given, options: len(given) != 2 and not options.keys() & {"a", "b"}),
            "randint": either("randint", lambda given, options: len(given) != 2 and not options.keys() & {"a", "b"}),
            "choice": either(
                "choice", lambda given, options: options.keys() - {"seq"} or given[1:] or int in map(type, given)
            ),
        }
