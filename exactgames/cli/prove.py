"""The command ``exactgames prove``, which proves a formula for all the parameters of a game."""

from collections.abc import Callable
from pathlib import Path

import click

from exactgames.cli.options import claim_option, limit_option
from exactgames.cli.output import require_folder
from exactgames.cli.sources import load_object
from exactgames.errors import ArgumentError, brief, nearest
from exactgames.games import GAMES
from exactgames.runtime.files import write_text
from exactgames.runtime.usercode import warn

FORMATS = {
    ".txt": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".tex": "latex",
    ".latex": "latex",
    ".typ": "typst",
    ".json": "json",
}


@click.command()
@click.argument("family", metavar="GAME")
@click.option("--assume", multiple=True, metavar="CONDITION", help="What the game's parameters satisfy.")
@click.option("--real", multiple=True, metavar="NAMES", help="The parameters that need not be whole numbers.")
@claim_option("--of", metavar="STATISTIC", help="Such as variance, total.mean or outcome(0). By default the mean.")
@claim_option("--equals", metavar="FORMULA", help="Claim this value from the start. By default it is found.")
@click.option(
    "--by-state", multiple=True, metavar="FORMULA", help="Its value from every state. By default it is found."
)
@claim_option("--payoff", metavar="FORMULA", help="What an ending adds to the total.")
@claim_option("--given", metavar="ENDING", help="Condition the statistic on this kind of ending.")
@click.option("--within", multiple=True, metavar="CONDITION", help="The range of the states. By default it is found.")
@claim_option("--length", metavar="FORMULA", help="Claim this expected length, in place of a family's own claims.")
@claim_option("--variance", metavar="FORMULA", help="Claim this variance of the length.")
@click.option(
    "--outcome", nargs=2, multiple=True, metavar="CONDITION FORMULA", help="Claim the chance of such an ending."
)
@click.option("--ranking", metavar="FORMULA", help="A quantity that some move always lowers, to show that play ends.")
@click.option(
    "--format",
    "style",
    type=click.Choice(list(dict.fromkeys(FORMATS.values())), case_sensitive=False),
    help="By default text, or what the extension of the output names.",
)
@click.option("--standalone", is_flag=True, help="Make LaTeX that compiles alone.")
@click.option("-o", "--output", metavar="FILE", help="Write the proof to a .txt, .md, .tex, .typ or .json file.")
@limit_option
def command(
    family: str,
    assume: tuple[str, ...],
    real: tuple[str, ...],
    by_state: tuple[str, ...],
    within: tuple[str, ...],
    outcome: tuple[tuple[str, str], ...],
    style: str | None,
    standalone: bool,
    output: str | None,
    **formulas: str | None,
) -> None:
    """Prove a formula for all the parameters of a game.

    GAME is file.py:name, for a simulation, a function that returns a chain, or an eg.Family. The built-in families
    are blue_balls, ruin, biased_ruin, coupon_collector and three_player_ruin. Exits with 1 if a claim is refuted or
    not proved.

    \b
    exactgames prove walk.py:cover_a_cycle --assume "n >= 1" --of mean
    exactgames prove blue_balls -o proof.tex
    exactgames prove ruin --outcome "k == 0" "1 - k/n"
    """
    from exactgames.formulas import prove
    from exactgames.runtime.extensions import refuse_other_formats

    if len(dict(outcome)) < len(outcome):
        raise ArgumentError("Two of the --outcome options have the same condition.")
    if output is not None and output != "-":
        refuse_other_formats(output, "A proof", FORMATS)
        require_folder(output)
    style = style or FORMATS.get(Path(output or "").suffix.lower(), "latex" if standalone else "text")
    if standalone and style != "latex":
        warn(f"--standalone applies only to LaTeX, and this proof is written as {style}.")
    proof = prove(
        _game(family, has_own_rules=bool(assume or real or within)),
        assume=assume or None,
        real=" ".join(real) or None,
        by_state=by_state or None,
        within=within or None,
        outcomes=dict(outcome) or None,
        **formulas,
    )
    writers = {"text": proof.__str__, "markdown": proof.markdown, "typst": proof.typst, "json": proof.json}
    text = proof.latex(standalone=standalone) if style == "latex" else writers[style]()
    if output in (None, "-"):
        click.echo(text)
    else:
        write_text(str(output), text + "\n")
        click.echo(f"{proof.verdict.capitalize()}. Wrote {output} as {style}.", err=True)
    if not proof:
        raise SystemExit(1)


def _game(name: str, has_own_rules: bool) -> Callable[..., object]:
    """Return the game or family of this name. If a name is both, `has_own_rules` picks the game."""
    from exactgames.games.families import FAMILIES

    if ".py" not in name.lower():
        known: dict[str, Callable[..., object]] = {**FAMILIES, **GAMES} if has_own_rules else {**GAMES, **FAMILIES}
        if (built_in := name.lower().replace("-", "_")) not in known:
            raise ArgumentError(
                f"There is no family {name!r}. {nearest(name, FAMILIES)} For your own, write file.py:name."
            )
        return known[built_in]
    if not callable(found := load_object(name)):
        raise ArgumentError(f"{name} is {brief(found)}, not an eg.Family or a function of the game's parameters.")
    return found
