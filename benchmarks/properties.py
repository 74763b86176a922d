"""Solving properties of the Quantitative Verification Benchmark Set, beside Storm's exact engine.

    python -m benchmarks.properties FOLDER

FOLDER holds the set's files, from github.com/ahartmanns/qcomp. Both sides are timed from the built model to the
fraction. Storm runs its exact engine, and also each of its other exact methods.
With --tiny, a model of our own stands in.
"""

import tempfile
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.measure import (
    ARGUMENTS,
    IS_TINY,
    Run,
    load_ours,
    measure,
    print_header,
    print_machine,
    print_row,
    sized,
)
from benchmarks.peers import STORM_SOLVERS, storm_environment
from exactgames.loading import solving

SECONDS = 120
CHOICE_METHODS = ("POLICY_ITERATION", "RATIONAL_SEARCH", "TOPOLOGICAL")


class Case(NamedTuple):
    file: str
    constants: Mapping[str, int | str]
    property: str


CASES = [
    Case("consensus.2.prism", {"K": 16}, 'Pmin=? [ F "finished"&"all_coins_equal_1" ]'),
    Case("consensus.2.prism", {"K": 16}, 'R{"steps"}max=? [ F "finished" ]'),
    Case("csma.2-2.prism", {}, 'R{"time"}min=? [ F "all_delivered" ]'),
    Case("embedded.prism", {"MAX_COUNT": 8}, 'R{"up"}=? [ F "down" ]'),
    Case("polling.3.prism", {}, "S=? [ s1=1 & !(s=1 & a=1) ]"),
    Case("brp.prism", {"N": 64, "MAX": 5}, "P=? [ F s=5 ]"),
    Case("crowds.prism", {"TotalRuns": 6, "CrowdSize": 10}, "P=? [ F observe0>1 ]"),
    Case("haddad-monmege.pm", {"N": 300, "p": "0.7"}, 'P=? [ F "Target" ]'),
    Case("leader_sync.4-3.prism", {}, 'R{"num_rounds"}=? [ F "elected" ]'),
]
TINY_MODEL = """mdp
module gambler
  x : [0..6] init 2;
  [] x > 0 & x < 6 -> 0.4 : (x'=x+1) + 0.6 : (x'=x-1);
  [] x > 1 & x < 5 -> 0.4 : (x'=x+2) + 0.6 : (x'=x-2);
endmodule
"""


def ours(folder: Path, case: Case) -> Callable[[], object]:
    load_ours()
    for module in "properties.proposed_strategy", "linalg.dense", "linalg.lifting":
        import_module(f"exactgames.{module}")
    import_module("scipy.sparse.csgraph")
    solve = solving(folder / case.file, case.property, case.constants)
    return lambda: solve("auto")


def storm(folder: Path, case: Case, solver: str) -> Callable[[], object]:
    import stormpy
    from stormpy import developer, environments

    description = developer.SymbolicModelDescription(
        stormpy.parse_prism_program(folder / case.file, prism_compatibility=True)
    )
    program = description.preprocess(",".join(f"{name}={x}" for name, x in case.constants.items())).as_prism_program()
    question = stormpy.parse_property(case.property, program)
    model = stormpy.build_model[stormpy.Rational](program, [question])
    environment = storm_environment(solver if solver in STORM_SOLVERS else "default")
    if solver not in STORM_SOLVERS:
        environment.solver().min_max().method = getattr(environments.MinMaxMethod, solver)

    def work() -> object:
        result = stormpy.model_checking(model, question, only_initial_states=True, environment=environment)
        return result.get_value(model.initial_states[0])

    return work


def compared(folder: Path, case: Case) -> tuple[float, float]:
    """Storm's time over ours: with its default exact engine, and with the best of its exact methods."""
    mine, seconds, runs = measure(ours, folder, case, seconds=SECONDS), float(SECONDS), dict[str, Run]()
    has_choices = any(aim in case.property for aim in ("min=", "max="))
    for solver in sized(
        dict.fromkeys(["default", *(CHOICE_METHODS if has_choices else STORM_SOLVERS)]), {"default": None}
    ):
        if run := measure(storm, folder, case, solver, seconds=seconds):
            runs[solver], seconds = run, min(seconds, run.seconds + 0.5)
    if mine is None or "default" not in runs or any(run.answer != mine.answer for run in runs.values()):
        raise SystemExit(f"An answer for {case} is missing, or differs from Storm's.")
    name = " ".join([case.file.rpartition(".")[0], *(f"{name}={x}" for name, x in case.constants.items())])
    usual, best = runs["default"].seconds, min(runs.values()).seconds
    ratios = usual / mine.seconds, best / mine.seconds
    print_row([name, f"`{case.property.partition('=?')[0]}`", mine.seconds, usual, best, *ratios])
    return ratios


def main() -> None:
    if not (IS_TINY or ARGUMENTS):
        raise SystemExit(__doc__)
    print_machine("stormpy")
    print_header("Model", "Property", "exactgames, s", "Storm, s", "At its best, s", "Storm over us", "At its best")
    with tempfile.TemporaryDirectory() as name:
        Path(name, "gambler.prism").write_text(TINY_MODEL)
        folder = Path(name if IS_TINY else ARGUMENTS[0])
        ratios = [compared(folder, case) for case in sized(CASES, [Case("gambler.prism", {}, "Pmax=? [ F x=6 ]")])]
    print_row(["geometric mean", "", "", "", "", *map(geometric_mean, zip(*ratios))])


if __name__ == "__main__":
    main()
