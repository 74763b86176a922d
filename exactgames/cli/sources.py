"""The game that the argument GAME names: a built-in game, a function in the user's file, or a chain file."""

import glob
import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Any, Literal, Union, get_args, get_origin

from exactgames.chain.state_names import states_meant
from exactgames.chain.state_tests import IsState
from exactgames.cli.decimals import as_its_key, meeting_floats
from exactgames.cli.running import running
from exactgames.cli.values import Takes
from exactgames.errors import ArgumentError, ExactGamesError, LimitError, RulesError, nearest
from exactgames.explore.reach import Reach
from exactgames.games import GAMES
from exactgames.results.markov_chain import MarkovChain
from exactgames.results.result import as_result
from exactgames.runtime.effects import full_path, note_read
from exactgames.simulation import DRAWS, SimulationCall, is_an_answer, sampled, solved, worked_out
from exactgames.sweep.games import NamedGame, require_parameters

if TYPE_CHECKING:
    from exactgames.cli.python_files import Loaded

_PYTHON = re.compile(r"(?P<path>.+?\.py)(?::(?P<name>.*))?", re.IGNORECASE)

_KEY = "--key applies only to a simulation."
WITH_A_PROPERTY = {"property", "start", "snap", "rates", "encoding"}


def load_object(spec: str) -> object:
    """Return the object that ``file.py:name`` names, from the file as a module."""
    from exactgames.cli.python_files import loaded_beside, may_be_a_module

    if not (match := _PYTHON.fullmatch(spec)):
        raise ArgumentError(f"{spec!r} does not have the form file.py:name.")
    may_be_a_module(path := Path(match["path"]).resolve(), match["name"])
    found = loaded_beside(path, match["name"]).checked()
    found.show_what_it_printed()
    return found.value


class Unsolved(LimitError):
    """A simulation is too large, or has draws that cannot be solved. It can still be played."""

    def __str__(self) -> str:
        return f"{self.args[0]}\nFor an estimate from real games, use `exactgames solve` with --simulate 10000."


def _takes(annotation: object, default: object) -> Takes | None:
    """Return what a parameter is declared to take, by its annotation or else by its default."""
    if annotation is inspect.Parameter.empty:
        annotation = type(default)
    if _allows_text(annotation):
        return "text or None" if re.search(r"None|Optional", str(annotation)) or default is None else "text"
    return "truth" if annotation in (bool, "bool") else None


def _allows_text(annotation: object) -> bool:
    if isinstance(annotation, str):  # left as written, by `from __future__ import annotations`
        return bool(re.search(r"(^|\| |Optional\[|Union\[([^[]*, )?)str\b|Literal\[['\"]", annotation))
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return any(isinstance(part, str) for part in parts)
    return any(map(_allows_text, parts)) if origin in (Union, UnionType) else annotation is str


@dataclass(frozen=True)
class GameSource(NamedGame):
    """A game from the command line, to be called with its parameters. It pickles by name, so workers can load it."""

    name: str
    path: Path | None = None
    attribute: str | None = None  # in a Python file
    options: Mapping[str, Any] = field(default_factory=dict)  # keywords of `load`
    digits: int | None = None  # that will be asked of a simulation

    @staticmethod
    def named(name: str, options: Mapping[str, object]) -> "GameSource":
        if match := _PYTHON.fullmatch(name):
            game = GameSource(name, Path(match["path"]).resolve(), match["name"] or "", options)
        elif (built_in := name.lower().replace("-", "_")) in GAMES:
            game = GameSource(built_in, options=options)
        elif Path(name).suffix or Path(name).is_file():
            game = GameSource(name, Path(name), options=options)
            note_read(full_path(name))  # so that an output of this name is refused before any work
        else:
            raise ArgumentError(
                f"There is no game {name!r}. {nearest(name, GAMES)} For your own, write file.py:function."
            )
        function = game.rules()
        if "key" in options and not game.attribute:
            raise ArgumentError(_KEY)
        if function and (for_files := sorted(options.keys() - {"until", "key"})):
            raise ArgumentError(f"The option for {for_files[0]} applies only to chain files, and {name} is not one.")
        if "property" in options and (unused := sorted(options.keys() - WITH_A_PROPERTY)):
            raise ArgumentError(f"The option for {unused[0]} does not go with --property.")
        return game

    def files(self) -> list[Path]:
        if self.path is None or self.attribute is not None:
            return [self.path] if self.path else []
        stem, _, _ = self.path.name.partition(".")  # some formats keep labels and rewards beside the moves
        return [self.path, *self.path.parent.glob(f"{glob.escape(stem)}.*")]

    def rules(self) -> Callable[..., object] | None:
        if self.attribute is None:
            return None if self.path else GAMES[self.name]
        return self._loaded({}).function

    def _loaded(self, settings: Mapping[str, object], as_script: bool = False) -> "Loaded":
        """Return the game's file, run with these globals. A file that uses exactgames is first taken as a module."""
        from exactgames.cli.python_files import loaded, may_be_a_module

        assert self.path is not None and self.attribute is not None
        return loaded(self.path, self.attribute, settings, as_script or not may_be_a_module(self.path, self.attribute))

    def other_parameters(self) -> list[str]:
        return [] if self.attribute is None else self._loaded({}).settings

    def declared(self) -> dict[str, Takes]:
        """Return what each parameter takes, as far as its annotation, its default or its value in the file shows."""
        signature = SimulationCall(function, (), {}).signature() if (function := self.rules()) else None
        parameters = signature.parameters.values() if signature else ()
        found = {p.name: _takes(p.annotation, p.default) for p in parameters}
        if self.attribute:
            scope = self._loaded({}).scope
            found |= {name: _takes(inspect.Parameter.empty, scope.get(name)) for name in self.other_parameters()}
            found["**"] = "anything"
        return {name: takes for name, takes in found.items() if takes}

    def texts(self) -> set[str]:
        """Return the texts in the game's code, and those that are keys of the tables that it reaches."""
        reach = Reach([self.rules()])
        tables = (table for table in reach.objects if isinstance(table, dict))
        return reach.texts | {key for table in tables for key in table if isinstance(key, str)}

    def _call(self, parameters: Mapping[str, object], as_script: bool) -> tuple["Loaded", SimulationCall]:
        """Return the file with the globals that are given, and the call with the function's own parameters."""
        others = self.other_parameters()
        file = self._loaded({name: value for name, value in parameters.items() if name in others}, as_script).checked()
        own = {name: as_its_key(value, file.function) for name, value in parameters.items() if name not in others}
        call = SimulationCall(file.function, (), own, file.excerpt.effects.changed)
        if file.excerpt.rng is not None and "rng" in call.left_out():
            call = call._replace(kwargs=own | {"rng": file.excerpt.rng})
        return file, call

    def sampled(self, parameters: Mapping[str, object], runs: int) -> list[object]:
        with running(self.path, f"Simulated many times over, {self.name}"), meeting_floats(parameters.values()):
            if not self.attribute or worked_out(call := self._call(parameters, as_script=True)[1]) is not DRAWS:
                raise ArgumentError("--simulate needs the simulation itself, or a chain.")
            return sampled(call, runs)

    def _from_its_file(self, parameters: Mapping[str, object]) -> object:
        """Return what the function works out or, if it draws, its distribution."""
        from exactgames.explore.guards.draw_watch import may_draw

        if not self._loaded({}).excerpt.is_script:
            is_plain = not may_draw(Reach([self.rules()]))  # so that no set-up of the script's could make it draw
            with suppress(*(() if is_plain else (Exception,))):
                file, call = self._call(parameters, as_script=False)
                if (result := worked_out(call)) is not DRAWS and (is_plain or is_an_answer(result)):
                    file.show_what_it_printed()
                    return self._without_a_key(result)
        file, call = self._call(parameters, as_script=True)
        if (result := worked_out(call)) is not DRAWS:
            return self._without_a_key(result)
        if "until" in self.options:
            raise ArgumentError("--until does not apply to a simulation.")
        key = eval(self.options["key"], dict(file.scope)) if "key" in self.options else None
        for name in file.excerpt.given:
            _require_read(name, file, call, key)
        try:
            return solved(call, key, self.digits)
        except (LimitError, RulesError) as error:
            from exactgames.explore.programs.patches import NOT_TAKEN
            from exactgames.explore.replay.uniform import NOT_LINEAR

            if type(error) is RulesError and NOT_TAKEN not in str(error) and NOT_LINEAR not in str(error):
                raise
            raise Unsolved(str(error)) from error.__cause__

    def _without_a_key(self, result: object) -> object:
        if "key" in self.options:
            raise ArgumentError(_KEY)
        return result

    def __call__(self, /, **parameters: object) -> object:
        function = self.rules()
        if function is None:
            from exactgames.loading import load, property_value

            assert self.path is not None
            read = property_value if "property" in self.options else load
            return read(self.path, constants=parameters or None, **self.options)
        require_parameters(self, parameters)
        with running(self.path, self.name), meeting_floats(parameters.values() if self.attribute else ()):
            result = self._from_its_file(parameters) if self.attribute else function(**parameters)
        return _until(as_result(result)._markov_chain(), self.options["until"]) if "until" in self.options else result


def _require_read(name: str, file: "Loaded", call: SimulationCall, key: Callable[..., object] | None) -> None:
    """Refuse a global that the user has given, if the game can be solved without it because it sets that itself."""
    from exactgames.explore.programs.program import whole_reach

    if name not in whole_reach([call.function]).stored_globals:
        return
    value = file.scope.pop(name)
    try:
        solved(call, key)
    except ExactGamesError:
        return
    finally:
        file.scope[name] = value
    raise ArgumentError(
        f"The game sets {name} itself before it reads it, so the value that is given would have no effect. Take that "
        "assignment out of the game, or make it a parameter of the function."
    )


def _until(chain: MarkovChain, text: str) -> MarkovChain:
    """Return the chain that ends at the states that `text` means, which is read just as it is for a chain file."""
    if chain._is_partial:
        return chain.until(IsState(*chain._states_named(text)))
    finite = chain._finite_chain()
    return finite.until(set(states_meant(text, finite.states, finite.labels, "until")).__contains__)
