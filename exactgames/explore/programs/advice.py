"""What to tell the author of a program with too many states: which variable is to blame, and a cure."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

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

TRIALS = "Try a smaller game. If this function runs many trials, set their number to 1, or point to one game."
OWN_NAME = 2  # times as many values must an expression have as a variable, to be blamed in its place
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


class Advice(NamedTuple):
    """What to tell the author. If the variable to blame is a list that is not kept sorted, it is `unsorted`."""

    text: str
    unsorted: str = ""


def advice(teacher: Teacher, sample: list[Departure], may_be_endless: bool) -> Advice:
    """Return the variable that varies most among a sample of the states, and what might be done about it."""
    runner = teacher.runner
    values: dict[str, dict[Hashable, str | None]] = defaultdict(dict)
    fields: dict[str, dict[str, set[Hashable]]] = defaultdict(lambda: defaultdict(set))
    counts: set[str] = set()
    unsorted: set[str] = set()
    lines: Counter[str] = Counter()

    def key_of(value: object) -> Hashable:
        frozen = runner.freezer.freeze([value], in_full=True)
        return frozen.skeleton, *(None if type(number) in TRACED else spelt(number) for number in frozen.numbers)

    def inspect(stack: list[StackLevel]) -> NoReturn:
        lines.update(f"{level.frame.f_code.co_filename}, line {level.frame.f_lineno}" for level in stack[:1])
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
        where = "".join(f"What varies most is what is being drawn at {line}.\n" for line, _ in lines.most_common(1))
        return Advice(where + TRIALS)
    name = max(values, key=lambda name: (len(values[name]) - 1) * (OWN_NAME if name.startswith("`") else 1))
    texts = [text for text in values[name].values() if text][-3:]
    finding, variable = f"What varies most is {name}", name.split("`")[1] if name.startswith("`") else ""
    if variable and name in fields:
        finding += f", above all its `{max(fields[name], key=lambda field: len(fields[name][field]))}`"
    finding += f", as in {'; '.join(texts)}." if texts else "."
    if runner.key and variable in runner.key.names:
        cause = "The key stands for it, and still has too many values. Let the key keep less."
    elif name == DEPTH:
        cause = "Only a call whose result is returned, or has a number added to it, can recur for ever. Write a loop."
    else:
        cause = "The game reads it, so each of its values is another state."
        cause += " Give it a low bound." * (may_be_endless and name in counts)
    return Advice(f"{finding}\n{cause}\n{TRIALS}", variable if name in unsorted and variable.isidentifier() else "")


def _is_sorted(items: Collection[Any]) -> bool:
    return {*map(type, items)} in ({int}, {str}, set()) and [*items] == sorted(items)
