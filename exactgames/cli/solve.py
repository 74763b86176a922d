"""The command ``exactgames solve``, which gives the exact answers for one game."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, cast

import click

from exactgames.chain.state_names import distinct_texts, split_names, state_text
from exactgames.cli.answers import OUTCOMES, ChainRequest, Request
from exactgames.cli.options import game_options, given
from exactgames.cli.output import Printing, require_folder, table_options
from exactgames.cli.results import ResultRequest
from exactgames.cli.screen import MOST_CHARACTERS, MOST_LINES, show, show_early
from exactgames.cli.sources import GameSource, Unsolved, load_object
from exactgames.cli.values import one_case
from exactgames.errors import ArgumentError, counted
from exactgames.linalg.solver import Method
from exactgames.numbers.bounds import Bounds
from exactgames.numbers.convert import json_number, to_text
from exactgames.numbers.deferred import FIRST_DIGITS, deferred
from exactgames.numbers.display import FIGURES, short_text
from exactgames.results.distribution import Distribution
from exactgames.results.result import Result, as_result, long_states
from exactgames.sweep.games import defaults_of
from exactgames.sweep.statistics import statistic
from exactgames.sweep.vocabulary import Vocabulary

if TYPE_CHECKING:
    from exactgames.cli.comparison import Comparison
    from exactgames.report.derivation import Derivation
    from exactgames.report.tables import Table

LONGEST_LISTED_VALUE = 40  # in the table of a strategy; longer ones are rounded
EARLY_ANSWERS = 2  # the mean and the variance
SLOW = 4  # times the size from which bounds are tried
ROW_NAMES = {
    "total": "total {}",
    "outcomes": "ends at {}",
    "expected_lengths": "turns left from {}",
    "expected_times": "time left from {}",
    "probabilities": "reached from {}",
    "stationary": "share of time at {}",
}


def _json(request: Request, steps: "Derivation | None", comparison: "Comparison | None") -> str:
    document: dict[str, object] = {"states": request.states} if request.states else {}
    sections: dict[str, dict[str, object]] = {}
    notes: list[str] = []
    for section, name, value, note, asked in request.answers():
        text = None if value is None else json_number(value)
        if section:
            document[section] = sections.setdefault(section, {})
            sections[section].setdefault(name, text)
        if not section or (asked and asked.word in asked.kind.aliases):  # an alias, such as sd, is a key of its own
            document.setdefault(name, text)
        if note:
            notes.append(f"{name}: {note}")
            document["notes"] = notes
    if isinstance(request, ResultRequest):
        outcomes = {OUTCOMES: sections[OUTCOMES]} if OUTCOMES in sections else {}
        document["result"] = sections.get("result", {}) | outcomes
    elif request.names is None:
        document.setdefault("outcomes", {})
    if comparison:
        document["simulation"] = comparison.document()
    if play := request.strategy_wanted():
        best = play._best_texts(state_text).values()
        document["moves"] = dict(zip(distinct_texts(play.moves), best))
        document["values"] = dict(zip(distinct_texts(play.values), map(json_number, play.values.values())))
    if steps:
        document["steps"] = str(steps)
    return json.dumps(document)


def _table(request: Request, most_states: int | None = None, is_rounded: bool = False) -> "Table":
    """Return the answers or the best strategy as a table. If `is_rounded`, slow values get only the digits needed."""
    from exactgames.report.tables import Table

    defers = is_rounded and not request.digits and long_states(request.returned)
    play = request.strategy_wanted()

    @cache
    def rows(digits: int | None) -> Mapping[Hashable, object]:
        if play:
            return play._to(digits or play._digits).values
        return {
            (place, ROW_NAMES.get(section or "", "{}").format(name)): note if value is None else value
            for place, (section, name, value, note, _) in enumerate(replace(request, digits=digits).answers())
        }

    def value_of(key: Hashable) -> object:
        return deferred(lambda digits: rows(digits)[key]) if defers else rows(request.digits)[key]

    if not play:
        keys = cast(Iterable[tuple[int, str]], rows(FIRST_DIGITS if defers else request.digits))
        return Table(["statistic", "value"], [(key[1], value_of(key)) for key in keys], keys=1)
    states = list(islice(play.moves, most_states))
    best = map(" or ".join, play._best_texts(state_text, most_states).values())
    caption = f"Value {short_text(play.value, MOST_CHARACTERS)}"
    strategy = zip(distinct_texts(states), best, map(value_of, states))
    return Table(["state", "best moves", "value"], strategy, keys=2, caption=caption)


def _show_early(request: Request, err: bool) -> None:
    if not request.digits and long_states(request.returned) and request.result._long_states(SLOW):
        count = (len(request.names) if request.names else EARLY_ANSWERS) + bool(request.play)
        show_early(islice(replace(request, digits=FIGURES).answers(), count), err)


def _for_a_person(title: str, request: Request, steps: "Derivation | None", full: bool) -> None:
    states = f": {counted(request.states, 'state')}" if request.states else ""
    click.echo(f"{title}{states} under best play" if request.play else title + states)
    _show_early(request, err=False)
    show(request.answers(), full, is_finite=bool(request.states))
    if play := request.strategy_wanted():
        table = _table(request, None if full else MOST_LINES)
        table.caption = "Best strategy"
        short = all(len(to_text(value)) < LONGEST_LISTED_VALUE for value in table.column("value"))
        is_whole = full or short or isinstance(play.value, Bounds)
        click.echo("\n" + (table.render() if is_whole else table.render(figures=FIGURES)))
        if len(table) < len(play.moves):
            click.echo(f"and {len(play.moves) - len(table):,} more states. To see all, add --full or -o FILE.csv.")
    if steps:
        click.echo(f"\n{steps}")


def _names(columns: str) -> list[str]:
    names = [name if "(" in name else name.lower() for name in split_names(columns) or [columns]]
    return [name if name == OUTCOMES else statistic(name).text for name in names]


def _compared(
    game: GameSource, case: Mapping[str, object], result: Result, runs: int, digits: int | None
) -> "Comparison":
    from exactgames.cli.comparison import Comparison

    if isinstance(result, Distribution):
        return Comparison.of(result._to(digits), game.sampled(case, runs))
    return Comparison.of(result._finite_chain().length(digits=digits), result._finite_chain().simulate(runs))


@click.command()
@game_options
@click.option("--columns", metavar="LIST", help="Work out only these, such as mean,quantile(9/10),outcomes.")
@click.option("--reward", metavar="NAME", help="Total a named reward of a chain file.")
@click.option("--by-state", is_flag=True, help="Add the expected turns left from every state.")
@click.option("--strategy", metavar="FILE.py:NAME", help="In a game with choices, set your own beside the best.")
@click.option("--steps", is_flag=True, help="Show the derivation of the mean, as text or with --format latex.")
@click.option("--certificate", metavar="FILE", help="Write a certificate that `exactgames verify` checks.")
@click.option("--save", metavar="FILE", help="Write the chain, in the format that the extension names.")
@click.option(
    "--simulate",
    type=click.IntRange(1),
    metavar="RUNS",
    help="Play so many real games, and compare them with the answer or, if there is none, estimate it.",
)
@click.option("--full", is_flag=True, help="Shorten nothing.")
@table_options
def command(
    game: GameSource,
    values: Mapping[str, Sequence[object]],
    method: Method,
    digits: int | None,
    columns: str | None,
    reward: str | None,
    by_state: bool,
    strategy: str | None,
    steps: bool,
    certificate: str | None,
    save: str | None,
    simulate: int | None,
    full: bool,
    **options: object,
) -> None:
    """Give the exact answers for one game.

    --format json is for scripts. The other formats print a table: of the answers or, for a game with choices,
    of the best strategy.
    """
    names = None if columns is None else _names(columns)
    printing, chosen = Printing.of(options), set(given(options))
    printing = printing.checked() if chosen else printing
    form = (printing.format or "text").lower()
    if form == "json" and (unused := sorted(chosen - {"format", "output"})):
        raise ArgumentError(f"--format json gives exact fractions, so --{unused[0].replace('_', '-')} does not apply.")
    if steps and form not in ("text", "latex", "json"):
        raise ArgumentError(f"--steps prints text, latex or json, not {form}.")
    for path in filter(None, (certificate, save)):
        require_folder(path)
    own = load_object(strategy) if strategy else None
    case = one_case(values)
    is_for_a_person = form == "text" and chosen <= {"format"}
    if simulate and not (is_for_a_person or form == "json"):
        raise ArgumentError("--simulate goes with the usual text or with --format json, and not with a table.")
    is_rounded = not is_for_a_person and form != "json" and printing.style.only_rounds
    for_chains = {
        "reward": reward,
        "by-state": by_state,
        "strategy": strategy,
        "steps": steps,
        "certificate": certificate,
    }
    is_property = "property" in game.options
    if is_property and (unused := list(given(for_chains | {"columns": columns, "save": save, "simulate": simulate}))):
        raise ArgumentError(f"--{unused[0]} does not go with --property.")
    try:
        returned, vocabulary = game(**case), Vocabulary(case, partial(defaults_of, game))
    except Unsolved as refusal:
        if not simulate:
            raise
        from exactgames.cli.estimate import Estimate

        estimate = Estimate(game.sampled(case, simulate), refusal.args[0])
        printing.write(json.dumps(estimate.document(), indent=2) if form == "json" else str(estimate))
        return
    derivation = comparison = None
    if is_property:
        request = Request(returned, ["property"], vocabulary, method, None if is_rounded else digits)
    else:
        result = as_result(returned)
        digits = None if is_rounded and not result._is_partial else digits  # it gets just those that it needs
        for option in given(for_chains):
            try:
                result._finite_chain()
            except ArgumentError as error:
                raise ArgumentError(f"--{option} needs a chain with finitely many states. {error}") from None
        asked = returned, names, vocabulary, method, digits
        is_law, has_until = isinstance(result, Distribution), "until" in game.options
        request = ResultRequest(*asked) if is_law else ChainRequest(*asked, reward, has_until, by_state, own)
        derivation = result._finite_chain().derivation() if steps else None
        comparison = _compared(game, case, result, simulate, digits) if simulate else None
        if certificate:
            from exactgames.certificates import write_certificate

            write_certificate(result, certificate)
        if save:
            result._shown_chain().save(save)
    if not (is_for_a_person or is_rounded or steps):
        _show_early(request, err=True)
    if form == "json":
        printing.write(_json(request, derivation, comparison))
    elif is_for_a_person:
        title = " ".join([game.name, *(f"{name}={state_text(value)}" for name, value in case.items())])
        _for_a_person(title, request, derivation, full)
        if comparison:
            click.echo(f"\n{comparison}")
    elif derivation:
        standalone = bool(printing.output) if printing.standalone is None else printing.standalone
        printing.write(derivation.latex(standalone=standalone) if form == "latex" else str(derivation))
    else:
        printing.emit(_table(request, is_rounded=is_rounded))
