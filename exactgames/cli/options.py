"""The arguments and options that the verbs share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import Any, TypeAlias, TypeVar, cast

import click

from exactgames.cli.sources import GameSource
from exactgames.cli.values import one_case, parse_values
from exactgames.cli.words import settled
from exactgames.errors import ArgumentError
from exactgames.linalg.solver import METHODS
from exactgames.runtime.limits import DEFAULTS, limits

T = TypeVar("T")

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]


def with_options(*options: Decorator) -> Decorator:
    """Return one decorator that adds these options, in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


# Each is named as the keyword of `load` or `exact` that it sets.
_source_options = with_options(
    click.option("--until", metavar="WHAT", help="End at a label, at states, or at a PRISM expression."),
    click.option(
        "--property", metavar="TEXT", help="Ask this PRISM property of a model, or a JANI file's own by name."
    ),
    click.option("--key", metavar="LAMBDA", help='For a simulation: what matters, as in "lambda hand: sorted(hand)".'),
    click.option("--start", metavar="STATE", help="The starting state of a chain file."),
    click.option(
        "--by-columns",
        "by",
        flag_value="columns",
        default=None,
        help="The columns of the matrix add up to 1, not its rows.",
    ),
    click.option("--snap", is_flag=True, help="Read rounded decimals, such as 0.333, as the fractions they stand for."),
    click.option("--counts", is_flag=True, help="Read a table of counts as frequencies."),
    click.option("--rates", is_flag=True, help="Read a file's numbers as the rates of a chain in continuous time."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook that holds the chain."),
    click.option("--encoding", metavar="NAME", help="The encoding of a text file, such as cp1252.  [default: utf-8]"),
    click.option("--separator", metavar="CHAR", help="What separates the cells of a CSV file, if that is unclear."),
    click.option("--decimal-mark", type=click.Choice([".", ","]), help="How to read a number such as 1,234."),
)
_SOURCE_NAMES = [str(option.name) for option in click.command()(_source_options(lambda: None)).params]


def given(options: Mapping[str, T]) -> dict[str, T]:
    """Return the options that the user gave, which are those that are neither None nor False."""
    return {name: value for name, value in options.items() if value is not None and value is not False}


def _only_one(_: click.Context, option: click.Parameter, claims: tuple[str, ...]) -> str | None:
    """Return the option's only value, and refuse two, since keeping just the last would let a false claim pass."""
    if len(claims) > 1:
        raise ArgumentError(f"{option.opts[0]} is given {len(claims)} times. Make one claim of each kind at a time.")
    return claims[0] if claims else None


claim_option = partial(click.option, multiple=True, callback=_only_one)

sweep_options = with_options(
    click.option("--where", metavar="CONDITION", help='Keep only some cases of the sweep, such as "k < n".'),
    click.option("--given", metavar="ENDING", help="Condition the statistics on this kind of ending."),
    click.option("--payoff", metavar="FORMULA", help="What an ending adds to the total."),
    click.option("-j", "--jobs", type=int, metavar="N", help="Sweep in N processes, or -1 for one on each core."),
    click.option("--cache", metavar="DIR", help="Keep finished cases here, so that an interrupted sweep resumes."),
)


def _read_limits(arguments: Sequence[str]) -> dict[str, int]:
    """Return the limits in ``NAME=N`` arguments. It is left to `limits` to check that they are whole numbers."""
    return cast(dict[str, int], one_case(parse_values(arguments)))


def limit_option(command: Command) -> Command:
    @click.option("--limit", "changes", multiple=True, metavar="NAME=N", help=f"Change a limit: {', '.join(DEFAULTS)}.")
    @wraps(command)
    def limited(changes: tuple[str, ...], **options: object) -> None:
        with limits(**_read_limits(changes)):
            command(**options)

    return limited


def game_options(command: Command, required: bool = True) -> Command:
    """Add GAME and its options, and call `command` with the `game`, its parameters' `values`, `method` and `digits`."""

    @limit_option
    @click.argument("game", required=required)
    @click.argument("parameters", nargs=-1, metavar="[name=value]...")
    @click.option("--method", type=click.Choice(METHODS), default="auto", help="The solver. All agree.")
    @click.option("--digits", type=click.IntRange(1), metavar="N", help="Bounds to N figures will do, and are quicker.")
    @click.option("--max-states", metavar="N", help=f"Stop exploring past N states (default {DEFAULTS['states']:,}).")
    @_source_options
    @wraps(command)
    def with_game(game: str | None, parameters: tuple[str, ...], max_states: str | None, **options: Any) -> None:
        for_the_source = given({name: options.pop(name) for name in _SOURCE_NAMES})
        if game and not required and "=" in game and ":" not in game:  # the first parameter, with no game before it
            parameters = (game, *parameters)
            game = None
        with limits(**_read_limits([f"states={max_states}"] if max_states else [])):
            source = replace(GameSource.named(game, for_the_source), digits=options["digits"]) if game else None
            values = parse_values(parameters, source.declared() if source else {})
            command(game=source, values=settled(source, values) if source else values, **options)

    return with_game
