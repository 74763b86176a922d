"""Putting other numbers in the sites of the state at which a run is."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from types import FrameType
from typing import Any

from exactgames.explore.programs.freezing import Freezer
from exactgames.explore.programs.roots import Variables, set_variables
from exactgames.explore.programs.sites import Site
from exactgames.explore.tracing.tracers import TRACED, specimen

_BEFORE_THE_VARIABLES = (None,) * Variables.FIRST


class Misplaced(Exception):
    """A run has not got the state that an earlier one had, with the same choices."""


def _require_kind(site: Site, value: object) -> None:
    kind = type(specimen(value))
    is_same = kind is site.kind or kind.__qualname__ == site.kind.__qualname__  # a class may be new in each run
    if not (is_same or site.decode):
        raise Misplaced


class Writing:
    """Some values with their sites. Many runs make the same writing, so the way to the sites is planned once."""

    def __init__(self, values: Iterable[tuple[Site, object]]) -> None:
        values = list(values)
        self.has_tracers = any(type(value) in TRACED for _, value in values)
        self._values = [(site, site.decode(value) if site.decode else value) for site, value in values]
        self._needed: defaultdict[Site, list[Site]] = defaultdict(list)  # of each container, after its own container
        for site, _ in self._values:
            self._need(site)

    def _need(self, site: Site) -> None:
        if (parent := site.parent) and not (parent.kind is Variables and site.place < Variables.FIRST):
            if parent not in self._needed:
                self._need(parent)
            self._needed[parent].append(site)

    def write(self, freezer: Freezer, frames: Sequence[FrameType], find: Callable[[Site], object]) -> None:
        """Write in a state whose stack has these frames. Nothing changes until every site has been found.

        `find` gives the object at a site that is in no container and no variable: a root, or the context of a frame.
        """
        found: dict[Site, Any] = {}  # the object at each site; for a frame's variables, those that are to be set
        parts_of: dict[Site, Sequence[object]] = {}
        changed: list[tuple[FrameType, dict[str, object]]] = []
        parts: Sequence[object]
        for container, sites in self._needed.items():
            if container.kind is Variables:
                changed.append((frame := frames[container.place - 1], found.setdefault(container, {})))
                parts = *_BEFORE_THE_VARIABLES, *map(frame.f_locals.get, container.root)  # type: ignore[call-overload]
            else:
                if container not in found:
                    _require_kind(container, found.setdefault(container, find(container)))
                parts = found[container] if container.kind is list else freezer.parts_of(found[container])
            parts_of[container] = parts
            for site in sites:
                found[site] = part = parts[site.place]
                if type(part) is not site.kind:
                    _require_kind(site, part)
        holder: Any
        for holder, value in self._values:
            # A container that cannot change is made anew, and then takes its place in its own container.
            while (made := holder.put(found[outer := holder.parent], parts_of[outer], holder.place, value)) is not None:
                found[outer] = value = made
                holder = outer
        for frame, variables in changed:
            if variables:
                set_variables(frame, variables)
