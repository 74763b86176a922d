"""Twelve certified figures from large simulations as they stand, beside Storm's sound engine on the same games.

python -m benchmarks.digits [GAME[:SIZE] ...]

Storm works in floats: its sound methods bound the error of iterating, and not that of rounding.
"""

from collections.abc import Callable
from statistics import geometric_mean

import exactgames as eg
from benchmarks.large_games import GAMES
from benchmarks.measure import ARGUMENTS, load_ours, measure, print_header, print_machine, print_row, sized
from benchmarks.peers import storm_check

DIGITS = 12
COMPARED = 10  # figures
STORM_METHODS = "OPTIMISTIC_VALUE_ITERATION", "default"


def ours(number: int, size: int) -> Callable[[], object]:
    load_ours()
    play = GAMES[number].play
    return lambda: f"{float(eg.exact(play, size, digits=DIGITS).mean()):.{COMPARED}g}"


def storm(number: int, size: int, method: str) -> Callable[[], object]:
    import stormpy
    from stormpy import environments

    environment = environments.sound()
    if method != "default":
        environment.solver().set_linear_equation_solver_type(environments.EquationSolverType.NATIVE)
        environment.solver().native().method = getattr(environments.NativeLinearEquationSolverMethod, method)
    environment.solver().native().precision = stormpy.Rational(f"1/{10**DIGITS}")
    check = storm_check(*GAMES[number].model(size), environment, is_exact=False)
    return lambda: f"{check():.{COMPARED}g}"


def _chosen() -> list[tuple[int, int]]:
    """Return the place in `GAMES` and the size of each game that was asked for, or of all."""
    asked = {name: size for name, _, size in (argument.partition(":") for argument in ARGUMENTS)}
    games = [(number, game) for number, game in enumerate(GAMES) if not asked or game.play.__name__ in asked]
    return [(number, int(asked.get(game.play.__name__) or sized(game.size, game.tiny))) for number, game in games]


def main() -> None:
    print_machine("stormpy", "scipy", "numpy")
    print_header("Game", "exactgames, s", "MB", "Storm, s", "MB", "Ratio")
    ratios = []
    for number, size in _chosen():
        name, mine = f"`{GAMES[number].play.__name__}({size})`", measure(ours, number, size, seconds=600)
        runs = [run for method in STORM_METHODS if (run := measure(storm, number, size, method, seconds=600))]
        if mine is None or not (runs := [run for run in runs if run.answer == mine.answer]):
            raise SystemExit(f"An answer for {name} is missing, or differs from Storm's.")
        ratios.append((theirs := min(runs)).seconds / mine.seconds)
        print_row([name, mine.seconds, round(mine.megabytes), theirs.seconds, round(theirs.megabytes), ratios[-1]])
    print_row(["geometric mean", "", "", "", "", geometric_mean(ratios)])


if __name__ == "__main__":
    main()
