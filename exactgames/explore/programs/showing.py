"""What a run does in place of a call that only shows something. `rewriting.displays` prepares those calls.

Nothing is shown, but an error in making the text must not be missed. So the text is made from the values that the
stand-ins have in this run. If that fails, or could have an effect, the call is made as it stands from then on.
"""

import sys
from typing import TYPE_CHECKING, NoReturn

from exactgames.explore.programs.freezing import Unfreezable
from exactgames.explore.programs.stand_ins.histories import History
from exactgames.explore.programs.stand_ins.transcripts import Transcript
from exactgames.explore.programs.stand_ins.wording import Wording
from exactgames.explore.replay.uniform import Linear
from exactgames.explore.tracing.coded import Coded
from exactgames.explore.tracing.opaque import is_stand_in
from exactgames.explore.tracing.tracers import TRACED
from exactgames.runtime.idle_calls import DiscardedFile, Muted

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner

_PLAIN = frozenset({int, str, float, bool, type(None)})


def _specimen(value: object) -> object:
    """Return what a stand-in is in this run, if that is known."""
    if type(value) in TRACED or type(value) is Coded:
        return value._value  # type: ignore[attr-defined]
    if type(value) is Transcript:
        return value._text
    if type(value) is History and not value._dice:
        return list(map(_specimen, value._entries))
    return "" if type(value) is Wording else 0.5 if issubclass(type(value), Linear) else value


class Showing:
    """A turn's output is not muted, so without `is_muted` every stream but one in memory counts as unread."""

    def __init__(self, runner: "Runner", is_muted: bool) -> None:
        self._runner, self._is_muted = runner, is_muted
        self._as_they_stand: set[int] = set()
        self._has_divided_by_zero = False

    def is_real(self, site: int, stream: object = None) -> bool:
        """Whether this call must be made as it stands."""
        runner = self._runner
        if site in self._as_they_stand or not runner.is_in_run():
            return True
        kind = runner.plan.displays[site].kind
        if kind == "log":
            return runner.plan.reads_output
        stream = sys.stdout if stream is None else stream
        if kind != "print" or type(stream) in (Muted, DiscardedFile):
            return False
        return self._is_muted or (runner.plan.reads_output and hasattr(stream, "getvalue"))

    def divisor(self, value: object) -> object:
        """Return the value, once it is known whether it is 0."""
        self._has_divided_by_zero |= type(value) not in (str, tuple) and (value == 0) is True
        return value

    def _give_up(self, site: int) -> NoReturn:
        self._as_they_stand.add(site)
        self._runner.learn()

    def show(self, site: int, *leaves: object) -> None:
        runner = self._runner
        has_divided_by_zero, self._has_divided_by_zero = self._has_divided_by_zero, False
        if has_divided_by_zero:
            self._give_up(site)
        if not runner.has_arrived:  # an earlier run has tried it
            return
        values = list(map(_specimen, leaves))
        if others := [value for value in values if type(value) not in _PLAIN]:
            if any(not is_stand_in(value) and hasattr(type(value), "__next__") for value in others):
                self._give_up(site)  # showing its items would use them up
            try:
                parts = runner.freezer.freeze(others, in_full=True).everything
            except Unfreezable:
                parts = []
            if any(is_stand_in(part) or issubclass(type(part), Linear) for part in parts):
                return
        kind, arguments = runner.plan.displays[site]
        try:
            with runner.without_chance("the text that print shows"):
                for argument in arguments(*values):
                    if kind == "print":
                        str(argument)
        except Exception:
            self._give_up(site)
