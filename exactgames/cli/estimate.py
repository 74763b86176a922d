"""``solve --simulate`` for a simulation that cannot be solved: figures from real games, each marked as an estimate."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactgames.analysis.distribution.values import is_numeric
from exactgames.chain.parts import named_parts
from exactgames.chain.state_names import state_text
from exactgames.cli.results import MOST_PARTS
from exactgames.numbers.reading import is_truth

MOST_VALUES = 8


class Estimated(NamedTuple):
    name: str
    value: float
    standard_error: float

    def __str__(self) -> str:
        """Return the value to the second figure of its error."""
        if not self.standard_error:
            return f"{self.value:.6g}, in each of these games"
        places = max(0, 1 - math.floor(math.log10(self.standard_error)))
        return f"{self.value:.{places}f} ± {self.standard_error:.{places}f}"


def _mean(name: str, sample: Sequence[float]) -> Estimated:
    return Estimated(name, statistics.fmean(sample), math.sqrt(statistics.pvariance(sample) / len(sample)))


def _figures(sample: Sequence[Any], prefix: str) -> Iterator[Estimated]:
    """Yield the mean of a number, the figures of each part that all the results have, or else the commonest values."""
    if all(is_numeric(value) and not is_truth(value) and math.isfinite(value) for value in sample):
        yield _mean(f"{prefix}mean", list(map(float, sample)))
        return
    parts = [named_parts(value) or {} for value in sample]
    if not prefix and 0 < len(parts[0]) <= MOST_PARTS and all(own.keys() == parts[0].keys() for own in parts):
        for name in parts[0]:
            yield from _figures([own[name] for own in parts], f"part({name}).")
        return
    texts = [state_text(bool(value) if is_truth(value) else value) for value in sample]
    for text, count in Counter(texts).most_common(MOST_VALUES):
        if count > 1:
            yield _mean(f"{prefix}pmf({text})", [float(own == text) for own in texts])


@dataclass(frozen=True)
class Estimate:
    """What the results of some real games suggest. `reason` says why there is no exact answer."""

    results: Sequence[object]
    reason: str

    def document(self) -> dict[str, object]:
        figures = {
            x.name: {"estimate": x.value, "standard_error": x.standard_error} for x in _figures(self.results, "")
        }
        return {"estimated": {"runs": len(self.results), "figures": figures, "reason": self.reason}}

    def __str__(self) -> str:
        figures = list(_figures(self.results, ""))
        width = max((len(figure.name) for figure in figures), default=0)
        lines = [f"  {figure.name:<{width}}  {figure}" for figure in figures] or ["  No result came up twice."]
        title = f"Estimated from {len(self.results):,} simulated games, and not exact (± one standard error)"
        return "\n".join([title, *lines, "", f"There is no exact answer. {self.reason}"])
