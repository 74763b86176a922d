"""The answers that ``solve`` works out for a simulation, or for any game that gives a distribution."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import cast

from exactgames.analysis.distribution.law import Boundable
from exactgames.analysis.distribution.partial import PartialLaw
from exactgames.analysis.distribution.refused import RefusedLaw
from exactgames.analysis.distribution.values import is_numeric
from exactgames.chain.parts import named_parts
from exactgames.chain.state_names import distinct_texts
from exactgames.cli.answers import OUTCOMES, Answer, Request, if_possible
from exactgames.cli.screen import MOST_LINES
from exactgames.errors import LimitError, UndefinedError
from exactgames.numbers.bounds import surely_not_zero
from exactgames.numbers.reading import is_truth
from exactgames.results.distribution import Distribution
from exactgames.runtime.limits import limit, limits
from exactgames.sweep.statistics import statistic

UNASKED_STATES = 50_000  # to list the outcomes of a result with several totals, when nobody asked for them by name
MOST_PARTS = 12


def parts_of(result: Distribution) -> dict[str, Distribution]:
    """Return the distribution of each field that all the values have, by its name in a statistic, such as part(0)."""
    if isinstance(result._law, RefusedLaw):
        by_law = {id(law): name for name, law in reversed([*result._parts.items()])}
        return {f"part({name})": result.part(name) for name in reversed(by_law.values())}  # type: ignore[arg-type]
    value = result._law.example()
    kinds = (str,) if isinstance(value, Mapping) else (str, int)
    names = [name for name in named_parts(value) or () if isinstance(name, kinds)]
    parts = {}
    for name in names[:MOST_PARTS]:
        with suppress(ValueError):  # some value lacks it
            parts[f"part({name})"] = result.part(name)
    return parts


def is_a_number(result: Distribution) -> bool:
    value = result._law.example()
    with suppress(UndefinedError):
        return is_numeric(value) and not is_truth(value) and result.moment(0) is not None
    return False


class ResultRequest(Request):
    """What ``solve`` was asked of a simulation, or of any game that gives a distribution."""

    @property
    def law(self) -> Distribution:
        return self.result._main_law(self.method, self.digits)

    @property
    def states(self) -> int | None:
        return len(cast(Boundable, self.law._law).data.rows) if self.law._chain else None

    def answers(self) -> Iterator[Answer]:
        for name in self.names or ():
            yield from self._outcomes() if name == OUTCOMES else [self._answer("result", self._statistic(name))]
        if self.names is None:
            yield from self._usual()

    def _outcomes(self) -> Iterator[Answer]:
        law = self.law._law
        if isinstance(law, PartialLaw) and (self.names or not is_a_number(self.law)):
            values = law.likely_values(MOST_LINES)
            yield from (Answer("outcomes", name, self.law.pmf(v)) for name, v in zip(distinct_texts(values), values))
            return
        if not law.is_finite_list():
            raise UndefinedError("The result has endlessly many values. Ask for some, as in pmf(5) or cdf(10).")
        pairs = list(self.law.items())
        for name, (_, chance) in zip(distinct_texts(value for value, _ in pairs), pairs):
            yield Answer("outcomes", name, chance)

    def _usual(self) -> Iterator[Answer]:
        result = self.law
        is_refused = isinstance(result._law, RefusedLaw)
        if never := not is_refused and surely_not_zero(chance := result.never()):
            yield Answer("result", "never", chance)
        for name, law in (({} if is_refused else {"": result}) | parts_of(result)).items():
            prefix = f"{name}." if name else ""
            if is_a_number(law):
                for word in "mean", "variance", *(() if law._law.is_symbolic else ("median", "mode")):
                    yield if_possible("result", statistic(word), law)._replace(name=prefix + word)
            elif is_truth(law._law.example()) and not name and not never:
                with suppress(UndefinedError):
                    yield Answer("result", "mean", law.mean())
            elif name and getattr(law._law, "seen", law._law).is_finite_list() and not parts_of(law):
                pairs = list(law.items())
                if len(pairs) > MOST_LINES:
                    yield Answer("result", name, None, f"{len(pairs):,} values; ask for one, as in {prefix}pmf(VALUE)")
                    continue
                for text, (_, chance) in zip(distinct_texts(value for value, _ in pairs), pairs):
                    yield Answer("result", f"{prefix}pmf({text})", chance)
        with suppress(LimitError, UndefinedError), limits(states=min(limit("states"), UNASKED_STATES)):
            yield from list(self._outcomes())
