"""One call of a simulation, and a search that is ready to run it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from exactgames.explore.programs.program import Program
from exactgames.explore.programs.rewriting.plan import Plan
from exactgames.explore.programs.runs import Call
from exactgames.explore.programs.search import Search
from exactgames.explore.weights import FloatReader
from exactgames.runtime.limits import limit

GUARDED_GAMES = 200


class Invocation(NamedTuple):
    """`already_changed` has the paths that its script believes it has changed. If it `gets_rng`, that is ours."""

    function: Callable[..., object]
    args: tuple[object, ...]
    kwargs: Mapping[str, object]
    already_changed: Mapping[str, int | None]
    gets_rng: bool

    @contextmanager
    def search(
        self, plan: Plan, floats: FloatReader, key: Callable[..., object] | None = None, is_guarded: bool = True
    ) -> Iterator[Search]:
        """Give a search, with the program rewritten anew and installed. Real games check it if `is_guarded`."""
        roots = [self.function, self.args, *self.kwargs.values()]
        program = Program(roots, limit("replays"), floats, key, plan=plan)
        program.runner.already_changed = dict(self.already_changed)
        with program.installed():
            callee, arguments, *values = map(program.replacement, roots)
            options = dict(zip(self.kwargs, values)) | ({"rng": program.runner.rng} if self.gets_rng else {})
            yield Search(program, Call(callee, arguments, options), GUARDED_GAMES * is_guarded)  # type: ignore[arg-type]
