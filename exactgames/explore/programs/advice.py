"""What to tell the author of a program with too many states: which variable is to blame, and a cure."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from typing import Any, NoReturn

from exactgames.chain.parts import own_dict
from exactgames.explore.programs.freezing import Unfreezable, spelt
from exactgames.explore.programs.observed_state import Departure
from exactgames.explore.programs.rewriting.syntax import OURS
from exactgames.explore.programs.runs import Runner, Stopped
from exactgames.explore.programs.shapes import shown
from exactgames.explore.programs.snapshot import MISSING
from exactgames.explore.programs.stack import StackLevel
from exactgames.explore.programs.teaching import Teacher
from exactgames.explore.tracing.opaque import is_stand_in
from exactgames.explore.tracing.tracers import TRACED

TRIALS = "If this function runs many trials, set their number to 1, or point to the one that plays a single game."
ON_THE_COMMAND_LINE = ' On the command line, write --key "lambda ...".'
DEPTH = "the depth of the recursion"


def _variables(runner: Runner, stack: list[StackLevel]) -> Iterator[tuple[str, object]]:
    yield DEPTH, len(stack)
    for frame, standing, variables, _ in stack:
        where = f"{frame.f_code.co_filename}, line {frame.f_lineno}"
        for name in standing.live:
            if name.startswith(OURS):
                yield f"the unfinished list, loop or expression at {where}", variables.get(name)
            else:
                yield f"`{name.partition(OURS)[0]}` in {frame.f_code.co_name} ({where})", variables.get(name)
    for holder, contents in runner.world.changes():
        for name, now, before in zip(holder.names or (), contents, holder.saved):
            if now is not before and now is not MISSING:
                yield f"`{name}`", now
        if not holder.names:
            names = (name for scope in runner.world.scopes for name, value in scope.items() if value is holder.subject)
            name = next(names, "")
            yield f"`{name}`" if name else f"a {type(holder.subject).__name__} that outlives the game", holder.subject


def advice(teacher: Teacher, sample: list[Departure]) -> str:
    """Return the variable that varies most among a sample of the states, and what might be done about it."""
    runner = teacher.runner
    values: dict[str, dict[Hashable, str | None]] = defaultdict(dict)
    fields: dict[str, dict[str, set[Hashable]]] = defaultdict(lambda: defaultdict(set))
    counts: set[str] = set()
    unsorted: set[str] = set()

    def key_of(value: object) -> Hashable:
        frozen = runner.freezer.freeze([value], in_full=True)
        return frozen.skeleton, *(None if type(number) in TRACED else spelt(number) for number in frozen.numbers)

    def inspect(stack: list[StackLevel]) -> NoReturn:
        for name, value in _variables(runner, stack):
            with suppress(Unfreezable):
                values[name][key_of(value)] = shown(value)
                if type(value) in (int, float):
                    counts.add(name)
                if type(value) in (list, tuple, deque) and not _is_sorted(value):  # type: ignore[arg-type]
                    unsorted.add(name)
                for field, part in ({} if is_stand_in(value) else own_dict(value) or {}).items():
                    fields[name][str(field)].add(key_of(part))
        runner.draws.abandon(Stopped(True))

    runner.on_arrival = inspect
    try:
        for departure in sample:
            runner.draws.path, runner.draws.ahead = [], iter(())
            with suppress(Unfreezable):
                runner.play(teacher.with_totals(departure))
    finally:
        runner.on_arrival = None
    if max(map(len, values.values()), default=0) < 2:
        return "Leave out of the game whatever its result does not depend on."
    name = max(values, key=lambda name: (len(values[name]), name.startswith("`")))
    texts = [text for text in values[name].values() if text][-3:]
    finding = f"What varies most is {name}"
    if name in fields:
        finding += f", above all its `{max(fields[name], key=lambda field: len(fields[name][field]))}`"
    finding += f", as in {'; '.join(texts)}." if texts else "."
    if runner.key and name.partition(" ")[0].strip("`") in runner.key.names:
        return f"{finding}\nThe key stands for it, and still has too many values. Let the key keep less.\n{TRIALS}"
    cure = _cure(name, name in counts, name in fields, name in unsorted)
    return f"{finding}\n{cure}{ON_THE_COMMAND_LINE if 'key=' in cure else ''}\n{TRIALS}"


def _is_sorted(items: Collection[Any]) -> bool:
    return {*map(type, items)} in ({int}, {str}, set()) and [*items] == sorted(items)


def _cure(name: str, is_number: bool, is_object: bool, has_an_order: bool) -> str:
    if name == DEPTH:
        return "Only a call whose result is returned, or has a number added to it, can recur for ever. Write a loop."
    if not name.startswith("`") and is_number:
        return "It holds a number that the game reads, so each of its values is another state."
    if not name.startswith("`"):
        return "If only its sum or its sorted values matter, say so at once, as in sum(...) or sorted(...)."
    variable = name.split("`")[1]
    if is_object:
        return f"If only part of it matters, give a key that returns that part: key=lambda {variable}: (...)."
    if is_number:
        return (
            "The game reads this number, so each of its values is another state. If it has no bound, cap it. A number "
            "that is only added to and returned may grow freely."
        )
    cure = f" If its order does not matter, say so with key=lambda {variable}: sorted({variable}), which is checked."
    return "The game reads it, so each of its values is another state." + cure * has_an_order
