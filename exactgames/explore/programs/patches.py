"""Putting our generator in the place of Python's and numpy's, and silence in the place of output, during a search.

The modules and classes themselves are patched, so that it makes no difference how a program imports them. Each patch
acts only inside a run, in its thread, and otherwise passes the call on. What the user has put in the place of one of
their functions is left there, and is part of the game.
"""

import builtins
import logging
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, update_wrapper
from threading import get_ident
from types import BuiltinFunctionType, MethodType
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from exactgames.errors import RulesError
from exactgames.explore.guards.generators import GLOBAL, is_incidental, origin
from exactgames.explore.programs.late_draws import NOW
from exactgames.explore.replay.rng import NOT_OFFERED
from exactgames.explore.tracing.opaque import Opaque
from exactgames.explore.tracing.tracers import plain_within
from exactgames.runtime.idle_calls import Muted, closed_off, idle_patches
from exactgames.runtime.patching import Patch, patched, standing_for, unpatched
from exactgames.runtime.usercode import is_users

if TYPE_CHECKING:
    from exactgames.explore.programs.numpy_generators import NumpyGenerators
    from exactgames.explore.programs.runs import Runner

Function: TypeAlias = Callable[..., object]

PYTHONS = "Python's"

_PYTHON_CALLS = "randint", "randrange", "choice", "choices", "sample", "shuffle", "getrandbits", "binomialvariate"
_CALLED_BY_OTHERS = "random", "getrandbits", "randrange", "_randbelow"  # among the methods of Random
_WHOLE = frozenset({int})
_MADE_IN_A_RUN = "made in a run"  # an attribute that no program can name
NOT_TAKEN = "cannot be solved. The usual draws of whole numbers and of items can, and so can random() and uniform()."


def _is_pythons_own(method: object) -> bool:
    """Whether this is a method of `random.Random` as Python has it, bound or not."""
    method = unpatched(getattr(method, "__func__", method))
    return type(method).__name__ in ("method_descriptor", "builtin_function_or_method") or origin(method)[0] == "random"


class Patches:
    """With `reads_output`, the program may read back what it prints to a stream in memory."""

    def __init__(self, runner: "Runner", reads_output: bool) -> None:
        self.runner, self.draws = runner, runner.draws
        self._patches: list[Patch] = []
        self._in_place_of: dict[int, object] = {}
        self._python: dict[str, Function] = {name: getattr(self.draws, name) for name in _PYTHON_CALLS}
        self._python |= {name: self.refusal(f"random.{name}") for name in NOT_OFFERED if name != "seed"}
        self._python |= {"random": self.draws.unit, "uniform": self.draws.uniform}
        self._methods: dict[str, Function] = {}  # the new ones of the class Random
        self.numpy: NumpyGenerators | None = None
        self._patch_python()
        if "numpy.random" in sys.modules:
            from exactgames.explore.programs import numpy_generators

            self.numpy = numpy_generators.NumpyGenerators(self)
        typed = self._unusable("The game reads what input() gives. Make that a parameter, or use eg.best_play.")
        self.patch(builtins, "input", self.in_a_run(input, lambda *_: typed))
        for patch in idle_patches():
            self.patch(*patch)
        if reads_output:
            self.patch(logging.Logger, "callHandlers", self.in_a_run(logging.Logger.callHandlers, self._logging))
        for name in "stdout", "stderr":
            if not (reads_output and hasattr(stream := getattr(sys, name), "getvalue") and id(stream) in runner.known):
                self._patches.append(Patch(sys, name, runner.keep(Muted(getattr(sys, name), None, runner.is_in_run))))

    def patch(self, owner: object, name: str, new: object) -> None:
        self._patches.append(Patch(owner, name, self.runner.keep(new)))
        if not isinstance(owner, type):
            self._in_place_of[id(self.runner.keep(unpatched(getattr(owner, name))))] = new

    def refusal(self, name: str) -> Function:
        cause = "would repeat or hide draws." if name.endswith("state") else NOT_TAKEN

        def refuse(*_: object, **__: object) -> NoReturn:
            self.draws.refuse(RulesError(f"{name} {cause}"))

        return refuse

    def _logging(self, *_: object) -> NoReturn:
        self.draws.refuse(RulesError("The game may read back what it logs. Keep that text in a list instead."))

    def _unusable(self, problem: str) -> "Unusable":
        return self.runner.keep(Unusable(lambda: self.draws.refuse(RulesError(problem))))

    def in_a_run(self, real: Function, ours: Function) -> Function:
        """Return a function that calls `ours` in a run, and `real` anywhere else."""

        def call(*arguments: object, **options: object) -> object:
            return (ours if self.runner.thread == get_ident() else real)(*arguments, **options)

        return standing_for(real, call)

    def drawing(self, name: str, real: Function, ours: Function, kind: str = PYTHONS) -> Function:
        """Return a generator's method, at which a run may stop before `ours` draws. `real` gets the generator too."""
        runner, pools, seeds, label = self.runner, self.runner.pools, self.runner.seeds, f"{kind} {name}"
        late, may_be_late = runner.late, runner.late.may_be_late(name)

        def draw(generator: Any, /, *arguments: object, **options: object) -> object:
            if runner.thread != get_ident() or not (generator is GLOBAL or self._is_the_games(generator)):
                return real(generator, *arguments, **options)
            if seeds.is_followed:
                seeds.drawn(kind, generator if kind is PYTHONS else generator._stream)
            runner.points = points = runner.points + 1
            if points >= runner.wake:
                held: list[Any] = [label, arguments, options] if options else [label, arguments]
                runner.point(held)
                arguments = held[1]  # in which a run that has arrived has put its own numbers
            if may_be_late and (undecided := late.draw(name, arguments, options)) is not NOW:
                return undecided
            if runner.draws.is_tracing and (options or not _WHOLE.issuperset(map(type, arguments))):
                arguments, options = runner.draws.pinned(name, kind is PYTHONS, arguments, options)
            if pools.is_wanted and (unread := pools.draw(name, arguments, options)) is not None:
                return unread
            return ours(*arguments, **options)

        runner.entries.add(id(draw.__code__))
        vars(draw)["sorted_hand"] = pools.roll  # for `eg.roll`, which finds it on any generator's randint
        return draw

    def _is_the_games(self, generator: object) -> bool:
        """False for a generator that a library uses to no effect. It refuses one whose draws cannot be listed."""
        if not issubclass(kind := type(generator), random.Random):
            return True
        caller, attributes = sys._getframe(2), vars(generator)
        if not (
            _MADE_IN_A_RUN in attributes or id(generator) in self.runner.known or is_users(caller.f_code.co_filename)
        ):
            if is_incidental(caller):
                return False
            self.draws.refuse(RulesError("The game draws from a library's own generator. Draw from random instead."))
        if issubclass(kind, random.SystemRandom):
            self.draws.refuse(RulesError("SystemRandom draws from the system. Use random.Random() in its place."))
        if kind is not random.Random or not attributes.keys().isdisjoint(_CALLED_BY_OTHERS):
            self._require_plain(generator)
        return True

    def _require_plain(self, generator: object) -> None:
        """Our draws do not call each other as Python's do, so they would pass a changed method by."""
        for name in _CALLED_BY_OTHERS:
            if not _is_pythons_own(getattr(generator, name)):
                problem = f"{type(generator).__name__} has a source of its own, since its {name} has been replaced."
                error = RulesError(f"{problem} Use a plain random.Random, and a function for the special draw.")
                if self.runner.is_running:
                    self.draws.refuse(error)
                raise error

    def _seeding(self, real: Function, is_new: bool = False) -> Function:
        """Return the method that seeds a generator, or that sets up a new one."""

        def seed(generator: random.Random, /, *arguments: object, **options: object) -> object:
            if self.runner.thread != get_ident() or is_incidental(sys._getframe(1)):
                return real(generator, *arguments, **options)
            if is_new:
                vars(generator)[_MADE_IN_A_RUN] = True
            if next(iter([*arguments, *options.values()]), None) is not None:
                self.runner.seeds.seeded(PYTHONS, generator)
            return None

        return seed

    def _patch_python(self) -> None:
        self._require_plain(GLOBAL)
        for name in [*self._python, "seed", "__init__"]:
            if (real := getattr(random.Random, name, None)) and _is_pythons_own(real):
                is_draw = name in self._python
                new = self.drawing(name, real, self._python[name]) if is_draw else self._seeding(real, name != "seed")
                self._methods[name] = standing_for(real, new)
                self.patch(random.Random, name, new)
        for name in self._methods.keys() & set(random.__all__):
            self.patch(random, name, self.replacement(getattr(random, name)))

    def own_generator(self) -> None:
        """Make the runner's generator fit to be handed to a parameter named rng, with numpy's calls beside Python's."""
        rng, calls = self.runner.rng, self._python
        if self.numpy:
            calls = self.numpy.beside(calls)
        for name, ours in calls.items():
            setattr(rng, name, MethodType(self.drawing(name, self.runner.require_running, ours), rng))
        setattr(rng, "seed", MethodType(self._seeding(self.runner.require_running), rng))  # noqa: B010

    def replacement(self, value: object) -> object:
        """Return what a value of the user's must be during the search, such as a generator that was made beforehand."""
        real = unpatched(value)
        if id(real) not in self._in_place_of:
            new = self._replacement(real, type(real))
            if new is real:
                return value
            self._in_place_of[id(self.runner.keep(real))] = self.runner.keep(new)
        return self._in_place_of[id(real)]

    def _replacement(self, value: Any, kind: type) -> object:
        if kind is tuple:
            parts = tuple(map(self.replacement, value))
            return value if all(new is old for new, old in zip(parts, value)) else parts
        if kind is partial:
            function, arguments = self.replacement(value.func), self.replacement(value.args)
            options = {name: self.replacement(option) for name, option in value.keywords.items()}
            is_same = function is value.func and arguments is value.args
            is_same &= all(options[name] is option for name, option in value.keywords.items())
            return value if is_same else partial(function, *arguments, **options)  # type: ignore[arg-type,misc,operator]
        if kind in (MethodType, BuiltinFunctionType):
            owner, name = value.__self__, value.__name__
            if issubclass(type(owner), random.Random):
                return (
                    MethodType(self._methods[name], owner)
                    if name in self._methods and _is_pythons_own(value)
                    else value
                )
            if self.numpy and type(owner) in self.numpy.types:
                return getattr(self.replacement(owner), name, value)
        if self.numpy and kind in self.numpy.types:
            return self.numpy.standing_for(value)
        if kind.__module__ in ("builtins", "itertools") and hasattr(kind, "__next__"):
            return self._unusable(
                f"The game takes items from a {kind.__name__} that was made before it began, and which cannot be put "
                "back for the next run. Make it inside the function."
            )
        if kind is ContextVar and "set" in self.draws.reach.names:
            return self._unusable("The game uses a ContextVar, whose value no state shows. Use a global instead.")
        return self.cached(closed_off(value))

    def cached(self, function: Any) -> object:
        """What a cache keeps outlives the run, so it must be neither a stand-in nor a draw."""
        if type(function).__name__ != "_lru_cache_wrapper":
            return function
        runner = self.runner

        def cached(*arguments: object, **options: object) -> object:
            if runner.thread != get_ident():
                return function(*arguments, **options)
            arguments, options = plain_within(arguments), {name: plain_within(x) for name, x in options.items()}
            hash((arguments, *options.values()))
            with runner.without_chance(f"the cached function {function.__name__}"):
                return function(*arguments, **options)

        for name in "cache_info", "cache_clear":
            setattr(cached, name, getattr(function, name))
        return update_wrapper(cached, function)

    @contextmanager
    def applied(self) -> Iterator[None]:
        with patched(self._patches), self.runner.effects:
            try:
                yield
            finally:
                self.draws.reach.collect_garbage()


class Unusable(Opaque):
    __slots__ = ("_refuse",)

    def __init__(self, refuse: Callable[[], NoReturn]) -> None:
        self._refuse = refuse

    def look(self) -> NoReturn:
        self._refuse()
