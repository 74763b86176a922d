"""The states that a user means by `start` and `until`."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import cast

from gmpy2 import mpq

from exactgames.chain.moves import Start, State
from exactgames.chain.state_names import split_names, states_meant
from exactgames.errors import ArgumentError, brief
from exactgames.explore.from_moves import endings_among
from exactgames.formats.file_contents import Listing
from exactgames.formats.source import SourceFile, StateChoice, notice, some
from exactgames.numbers.convert import to_public
from exactgames.numbers.types import NumberLike


def choose_start(listing: Listing, source: SourceFile) -> State | Mapping[State, NumberLike]:
    """Return the start that the user gave, or else the file's own, the state labelled init, or the first state."""
    if isinstance(source.start, Start | dict):
        return source.start
    if source.start is not None:
        states = _meant(listing, source.start, "start")
        if not states:
            raise ArgumentError(f"start: no state satisfies {brief(source.start)}.")
        if len(states) > 1:
            notice(source.path, f"The start names {len(states):,} states. Each is taken as equally likely.")
        return Start(dict.fromkeys(states, mpq(1, len(states))))
    if listing.start:
        return Start({state: to_public(chance) for state, chance in listing.start.items()})
    marked = listing.labels.get("init", [])
    if len(marked) > 1:
        raise ArgumentError(
            f"{source.path} has {len(marked):,} initial states and no chances for them: {some(map(brief, marked), 3)}\n"
            "Name one with --start (in Python, start=), or make them equally likely with --start init."
        )
    if marked:
        return marked[0]
    listing.require_carried("init")
    first = next(iter(listing.moves))
    notice(source.path, f"Starting from the first state, {brief(first)}. Name another with --start (start=).")
    return first


def choose_endings(listing: Listing, source: SourceFile) -> list[State] | None:
    """Return the endings that the user gave, or else the file's own. None makes the absorbing states the endings."""
    return listing.endings if source.until is None else _meant(listing, source.until, "until")


def _meant(listing: Listing, choice: StateChoice, role: str) -> list[State]:
    """Return the states that the user means by a function of the state, a text, a state, or a collection of those."""
    if callable(choice):
        return endings_among(listing.states, choice) or []
    if isinstance(choice, str):
        if choice in listing.chosen:
            return listing.chosen[choice]
        for name in split_names(choice):
            listing.require_carried(name.strip('"'))
        return states_meant(choice, listing.states, listing.labels, role)
    with suppress(TypeError):  # a list or a set
        if choice in listing.states:
            return [cast(State, choice)]
    if isinstance(choice, Iterable) and not (isinstance(choice, tuple) and role == "start"):
        return list(dict.fromkeys(state for item in choice for state in _meant(listing, item, role)))
    raise ArgumentError(f"{role}: {brief(choice)} is not a state. The states are {some(map(brief, listing.states))}")
