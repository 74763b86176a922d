"""`unpickle`: opening the pickles that earlier releases wrote.

A pickle names each class by its module, and holds each object's private fields. This module is the only place that
knows the former names and fields. Whoever moves, renames or reshapes a class that users can pickle adds to it.
"""

import os
import pickle
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

from exactgames.errors import FileError
from exactgames.linalg.rows import Row

Fields: TypeAlias = dict[str, Any]

# A former module, or a name in one, with what it is now called. All are below `exactgames`.
MOVED = {
    "analysis.distribution": "results.distribution",
    "analysis.distribution.facade": "results.distribution",
    "analysis.distribution.results:Result": "analysis.distribution.results:EndingValue",
    "analysis.naming": "chain.state_names",
    "build.weights": "errors",
    "decisions.best_play": "play",
    "decisions.part:Valuation": "decisions.part:StateValues",
    "decisions.play": "play",
    "explore.guards.growth:TooManyStates": "explore.guards.growth:Overgrown",
    "explore.programs.places": "explore.programs.state_table",
    "explore.programs.result_ranges:Range": "pickles:_TupleRange",
    "explore.programs.stand_ins.tallies": "explore.tracing.terms",
    "explore.replay.tangles": "explore.replay.dependent_uniforms",
    "formats.names:_valuation": "chain.state_names:model_state",
    "formulas.checking": "conjectures.checks",
    "formulas.family": "proving.family",
    "formulas.guessing": "conjectures.guesses",
    "formulas.proof": "proving.proof",
    "formulas.rules": "reasoning.family_spec",
    "formulas.rules:Claim": "pickles:_TupleClaim",
    "formulas.rules:Rules": "reasoning.family_spec:FamilySpec",
    "games.cards.card": "games.bingo_cards.card",
    "games.choices": "games.pig_dice",
    "numbers.functions": "expressions.functions",
    "numbers.trees": "expressions.trees",
    "report.working": "report.derivation_text",
}
PUBLIC = "exactgames", "exactgames.games", "exactgames.games.cards", "exactgames.formulas"


class _TupleClaim:
    """The first release kept a claim as a named tuple, which pickle makes by calling ``__new__``."""

    def __new__(cls, kind: str, formula: Any, ending: Any) -> Any:
        from exactgames.proving.claims import Mean, OutcomeChance, Variance

        if kind == "outcome":
            return OutcomeChance(formula, ending)
        return {"length": Mean, "variance": Variance}[kind](formula)


class _TupleRange:
    """The second release kept a range as a named tuple too."""

    def __new__(cls, low: float, high: float) -> Any:
        from exactgames.explore.tracing.ranges import Range

        return Range(low, high) if low <= high else None


def _known(stored: object) -> object:
    """Return what is known of a result. The second release had a list for the parts of a tuple."""
    if not isinstance(stored, list):
        return stored
    return {which: _known(stored[which]) for which in range(-len(stored), len(stored))}


def _partial_law(fields: Fields) -> Fields:
    return fields | {"known": _known(fields["known"])}


def _row(stored: Any) -> Row:
    """Return the row that was stored, which in the first release was a plain tuple."""
    return stored if isinstance(stored, Row) else Row(*stored)


def _chain_data(fields: Fields) -> Fields:
    return fields | {"rows": list(map(_row, fields["rows"]))}


def _arena(fields: Fields) -> Fields:
    options = [[option._replace(row=_row(option.row)) for option in offered] for offered in fields["options"]]
    return {"pairs": {}} | fields | {"options": options}


def _play(fields: Fields) -> Fields:
    from exactgames.decisions.horizons import TOTAL

    return {"_horizon": TOTAL} | fields


def _distribution(fields: Fields) -> Fields:
    """Return a distribution's fields. The first release kept the parts of its law among them."""
    from exactgames.analysis.distribution.length import LengthLaw
    from exactgames.analysis.distribution.signed import with_any_signs
    from exactgames.analysis.distribution.total import TotalLaw

    if "_law" in fields:
        return {"_chain": None} | fields
    data, method = fields["_data"], fields["_method"]
    law = with_any_signs(TotalLaw(data, method, fields["_drifts"])) if fields["_by_reward"] else LengthLaw(data, method)
    return {"_law": law, "_chain": None}


# For each class whose fields have changed, the function that brings them up to date. It leaves new ones as they are.
UPGRADES: dict[str, Callable[[Fields], Fields]] = {
    "analysis.distribution.partial:PartialLaw": _partial_law,
    "chain.data:ChainData": _chain_data,
    "decisions.arena:Arena": _arena,
    "play:Play": _play,
    "results.distribution:Distribution": _distribution,
}


@cache
def _upgrading(kind: type, upgrade: Callable[[Fields], Fields]) -> type:
    """Return a subclass whose instances, as pickle fills them, upgrade their fields and become the real class."""

    def fill(self: object, fields: Fields) -> None:
        object.__setattr__(self, "__class__", kind)
        vars(self).update(upgrade(fields))

    return type(kind)(kind.__name__, (kind,), {"__setstate__": fill})


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str, /) -> Any:
        if not module.startswith("exactgames."):
            return super().find_class(module, name)
        former = module.removeprefix("exactgames.")
        path = MOVED.get(f"{former}:{name}") or f"{MOVED.get(former, former)}:{name}"
        module, _, name = path.partition(":")
        try:
            found = super().find_class(f"exactgames.{module}", name)
        except (ImportError, AttributeError):  # a public function is found by its name, wherever it has gone
            if not (homes := [home for home in map(import_module, PUBLIC) if name in home.__all__]):
                raise
            return getattr(homes[0], name)
        return _upgrading(found, UPGRADES[path]) if path in UPGRADES else found


def unpickle(path: str | os.PathLike[str]) -> Any:
    """Return what a pickle file holds, whichever release of exactgames wrote it.

    Python's own `pickle.load` opens only what this release wrote. Like that function, this one can run code from the
    file, so use it only on files that you trust.

    >>> import pickle
    >>> with open("dice.pickle", "wb") as file:
    ...     pickle.dump(eg.games.dice(2), file)
    >>> unpickle("dice.pickle").length().mean()
    Fraction(96, 11)
    """
    try:
        with open(os.fspath(path), "rb") as file:
            return _Unpickler(file).load()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:  # a damaged pickle may raise anything
        raise FileError(f"Cannot open {path} as a pickle: {error}") from error
