"""Simulations with half a million states or more, as people write them, and the same games in the PRISM language."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.families import prism

LENGTH = 'R=? [F "done"]'


class Picker:
    def __init__(self) -> None:
        self.cherries = 0

    def spin(self) -> None:
        result: Any = random.choice([1, 2, 3, 4, "bird", "dog", "spill"])
        if result == "spill":
            self.cherries = 0
        elif result in ("bird", "dog"):
            self.cherries = max(0, self.cherries - 2)
        else:
            self.cherries += result


def orchard(players: int) -> int:
    """A children's race to ten cherries, with objects. All its states form one component."""
    pickers, spins = [Picker() for _ in range(players)], 0
    while True:
        for picker in pickers:
            picker.spin()
            spins += 1
            if picker.cherries >= 10:
                return spins


def _race_model(players: int, goal: int, ends: Callable[[int], list[int]]) -> tuple[str, str]:
    """`ends` lists the equally likely places after a turn from one place."""
    won = " & ".join([*(f"(b{k}'=0)" for k in range(players)), f"(t'={players})"])
    commands = []
    for k, have in ((k, have) for k in range(players) for have in range(goal)):
        updates = [won if end >= goal else f"(b{k}'={end}) & (t'={(k + 1) % players})" for end in ends(have)]
        commands.append((f"t={k} & b{k}={have}", [f"1/{len(updates)} : {update}" for update in updates]))
    variables = {f"b{k}": (goal - 1, 0) for k in range(players)} | {"t": (players, 0)}
    return prism(variables, f"t={players}", *commands), LENGTH


def orchard_model(players: int) -> tuple[str, str]:
    return _race_model(players, 10, lambda have: [max(have + gain, 0) for gain in (1, 2, 3, 4, -2, -2, -10)])


def battle(armies: int) -> bool:
    """Up to three dice against up to two, compared from the top, until one side has no armies."""
    mine = theirs = armies
    while mine > 0 and theirs > 0:
        red = sorted([random.randint(1, 6) for _ in range(min(mine, 3))], reverse=True)
        white = sorted([random.randint(1, 6) for _ in range(min(theirs, 2))], reverse=True)
        won = sum(x > y for x, y in zip(red, white))
        mine -= min(len(red), len(white)) - won
        theirs -= won
    return theirs == 0


def battle_model(armies: int) -> tuple[str, str]:
    """Storm is given the chances of a round, which the simulation has to work out from 7,776 rolls."""
    wins = {(1, 1): (21, 15), (2, 1): (91, 125), (3, 1): (441, 855), (1, 2): (161, 55)}
    rounds = {**wins, (2, 2): (581, 420, 295), (3, 2): (2275, 2611, 2890)}
    commands = [
        (
            f"min(a,3)={red} & min(d,2)={white}",
            [f"{w}/{sum(ways)} : (a'=a-{len(ways) - 1 - k}) & (d'=d-{k})" for k, w in enumerate(ways)],
        )
        for (red, white), ways in rounds.items()
    ]
    return prism(dict.fromkeys("ad", (armies, armies)), "a=0 | d=0", *commands), "P=? [F d=0]"


def sprint(goal: int, mover: int = 0, waiting: int = 0) -> int:
    """Two players in turn add a die to their score. It is a recursion, and never comes back to a state."""
    mover += random.randint(1, 6)
    return 1 if mover >= goal else 1 + sprint(goal, waiting, mover)


def sprint_model(goal: int) -> tuple[str, str]:
    branches = [f"1/6 : (x'=y) & (y'=min(x+{face},{goal}))" for face in range(1, 7)]
    return prism(dict.fromkeys("xy", (goal, 0)), f"y={goal}", ("true", branches)), LENGTH


def back_to_start(goal: int) -> int:
    """Three pawns in a list race to the goal, and a 1 sends a pawn back to the start."""
    spots, turns = [0, 0, 0], 0
    while True:
        for who in range(3):
            roll = random.randint(1, 6)
            spots[who] = 0 if roll == 1 else spots[who] + roll
            turns += 1
            if spots[who] >= goal:
                return turns


def queues(room: int) -> int:
    """Customers pass three desks in a row. It lasts until the first queue is full."""
    waiting, events = {"first": 0, "second": 0, "third": 0}, 0
    while waiting["first"] < room:
        events += 1
        (event,) = random.choices(["arrives", "first", "second", "third"], [4, 2, 2, 1])
        following = {"arrives": "first", "first": "second", "second": "third"}.get(event)
        if (event == "arrives" or waiting[event]) and (following is None or waiting[following] < room):
            if event != "arrives":
                waiting[event] -= 1
            if following:
                waiting[following] += 1
    return events


def queues_model(room: int) -> tuple[str, str]:
    def passes(one: str, other: str) -> str:
        may = f"{one}>0 & {other}<{room}"
        return f"2/9 : ({one}'={may} ? {one}-1 : {one}) & ({other}'={may} ? {other}+1 : {other})"

    branches = ["4/9 : (a'=a+1)", passes("a", "b"), passes("b", "c"), "1/9 : (c'=max(c-1,0))"]
    return prism(dict.fromkeys("abc", (room, 0)), f"a={room}", ("true", branches)), LENGTH


class Large(NamedTuple):
    play: Callable[[int], object]
    model: Callable[[int], tuple[str, str]]
    size: int
    tiny: int


GAMES = [
    Large(orchard, orchard_model, 5, 2),
    Large(orchard, orchard_model, 6, 3),
    Large(battle, battle_model, 1000, 2),
    Large(sprint, sprint_model, 900, 12),
    Large(back_to_start, lambda goal: _race_model(3, goal, lambda at: [0, *range(at + 2, at + 7)]), 60, 6),
    Large(queues, queues_model, 80, 3),
]
