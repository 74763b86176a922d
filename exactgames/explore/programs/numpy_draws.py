"""The discrete calls of ``numpy.random``, and its uniform ones, with numpy's own bounds and types."""

import math
import operator
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq

from exactgames.explore.programs import endless_draws
from exactgames.explore.programs.draws import RUN_STEPS, Draws
from exactgames.explore.programs.late_draws import NOW
from exactgames.explore.programs.stand_ins.cells import FEW_CELLS, ArrayOrigin, Cells
from exactgames.explore.programs.stand_ins.histories import Array, History
from exactgames.explore.programs.stand_ins.iterators import Count
from exactgames.explore.programs.stand_ins.streams import Stream
from exactgames.explore.programs.uniform_arrays import of_floats
from exactgames.explore.replay.uniform import as_numpys
from exactgames.explore.tracing.opaque import look_at

Size: TypeAlias = int | tuple[int, ...] | None
Given: TypeAlias = Any  # a number or an array, in any form that numpy takes


def _shape(size: Size) -> tuple[int, ...]:
    shape = tuple(map(operator.index, size)) if isinstance(size, tuple | list) else (operator.index(size),)  # type: ignore[arg-type]
    if min(shape, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    return shape


class NumpyDraws:
    """What the module's functions, ``RandomState`` and ``Generator`` have in common."""

    def __init__(self, draws: Draws) -> None:
        self._draws = draws
        self._origins: dict[Hashable, ArrayOrigin] = {}  # of the permutations that each place in the program makes

    def _each(self, name: str, size: Size, dtype: Given, draw: Callable[..., object], *parameters: Given) -> object:
        """One draw, or an array of them. The parameters may be arrays too."""
        for parameter in (size, *parameters):
            look_at(parameter)
        draws, item = self._draws, (lambda *given: as_numpys(draw(*given))) if dtype is float else draw
        if not all(type(parameter) in (int, float) or np.ndim(parameter) == 0 for parameter in parameters):
            shape = np.broadcast_shapes(*map(np.shape, parameters)) if size is None else _shape(size)
            draws.require_few(math.prod(shape))
            columns = [np.broadcast_to(parameter, shape).ravel().tolist() for parameter in parameters]
            return self._array([item(*row) for row in zip(*columns)], shape, dtype)
        parameters = tuple(given.item() if type(given) is np.ndarray else given for given in parameters)
        if size is None:
            return draw(*parameters)
        shape = _shape(size)
        may_wait = len(shape) == 1 and (dtype is np.int64 or dtype is float)
        held, runner = (name, shape, dtype, parameters), draws.runner
        origin = runner.batch_origin() if len(shape) == 1 and shape[0] > 1 and runner.ledger.is_open() else None
        if source := runner.late.noted(origin if origin and origin.window and not origin.is_plain else None):

            def late_item() -> object:
                return item(*parameters) if runner.ledger.is_open() or runner.is_untouched else source.give_up()

            return Array(Stream(source, shape[0], late_item, held))
        drawn = draws.batch(math.prod(shape), lambda: item(*parameters), held)
        if type(drawn) is History:
            if not may_wait:
                origin.stream(1) if origin and shape[0] > FEW_CELLS else drawn.look()
            drawn._source.is_whole &= dtype is not float
            return Array(drawn)
        return self._array(drawn, shape, dtype)  # type: ignore[arg-type]

    def _array(self, values: list[object], shape: tuple[int, ...], dtype: Given) -> object:
        array: Given = np.empty(len(values), object if dtype is float else dtype)
        for place, value in enumerate(values):
            array[place] = value
        array = array if len(shape) == 1 else array.reshape(shape).copy()
        return of_floats(array) if dtype is float else array

    def _whole(self, low: Given, high: Given, size: Size, dtype: Given, endpoint: bool, scalar: type) -> object:
        def draw(low: int, high: int) -> object:
            if low >= high + endpoint:
                raise ValueError("low >= high")
            return scalar(self._draws.randrange(int(low), int(high) + endpoint))

        return self._each(f"whole {endpoint}", size, dtype, draw, *((0, low) if high is None else (low, high)))

    def randint(self, low: Given, high: Given = None, size: Size = None, dtype: Given = int) -> object:
        kind = np.dtype(dtype).type
        return self._whole(low, high, size, kind, False, int if dtype is int and size is None else kind)

    def random_integers(self, low: Given, high: Given = None, size: Size = None) -> object:
        low, high = (1, low) if high is None else (low, high)
        return self._whole(low, high, size, np.int64, True, np.int64)

    def integers(
        self, low: Given, high: Given = None, size: Size = None, dtype: Given = np.int64, endpoint: bool = False
    ) -> object:
        kind = np.dtype(dtype).type
        return self._whole(low, high, size, kind, bool(endpoint), dtype if dtype is int and size is None else kind)

    def uniform(self, low: Given = 0.0, high: Given = 1.0, size: Size = None) -> object:
        low, high = (end.item() if isinstance(end, np.generic) else end for end in (low, high))
        return self._each("uniform", size, float, self._draws.uniform, low, high)

    def random(self, size: Size = None, dtype: Given = float) -> object:
        if np.dtype(dtype) != np.float64:
            raise TypeError("a draw with fewer digits than a float64 is not uniform enough to be taken as exact")
        return self._each("random", size, float, self._draws.unit)

    random_sample = random

    def rand(self, *shape: int) -> object:
        return self.random(shape or None)

    def binomial(self, n: Given, p: Given, size: Size = None) -> object:
        scalar = int if size is None else np.int64
        return self._each("binomial", size, np.int64, lambda n, p: scalar(self._draws.binomialvariate(int(n), p)), n, p)

    def _good_ones(self, good: int, bad: int, taken: int) -> int:
        """The number of good items among so many that are taken without replacement."""
        if min(good, bad, taken) < 0 or taken > good + bad:
            raise ValueError("ngood + nbad < nsample")
        if choice := self._draws.replay(asked := ("hypergeometric", good, bad, taken)):
            return int(choice.taken)
        counts = range(max(0, taken - bad), min(good, taken) + 1)
        self._draws.require_few(len(counts))
        ways = [math.comb(good, count) * math.comb(bad, taken - count) for count in counts]
        return self._draws.branch("hypergeometric", asked, counts, ways, sum(ways))

    def hypergeometric(self, ngood: Given, nbad: Given, nsample: Given, size: Size = None) -> object:
        scalar = int if size is None else np.int64
        return self._each(
            "hypergeometric", size, np.int64, lambda *given: scalar(self._good_ones(*map(int, given))),
            ngood, nbad, nsample,
        )  # fmt: skip

    def _rows(self, size: Size, width: int, draw: Callable[[], list[int]]) -> object:
        """An array with a row of counts for each draw."""
        look_at(size)
        shape = () if size is None else _shape(size)
        self._draws.require_few(math.prod(shape))
        return np.array([draw() for _ in range(math.prod(shape))], np.int64).reshape(*shape, width).copy()

    def multivariate_hypergeometric(
        self, colors: Given, nsample: Given, size: Size = None, method: str = "marginals"
    ) -> object:
        def draw() -> list[int]:
            counts: list[int] = []
            for place, count in enumerate(totals):
                counts.append(self._good_ones(count, sum(totals[place + 1 :]), int(nsample) - sum(counts)))
            return counts

        totals = list(map(int, colors))
        return self._rows(size, len(totals), draw)

    def geometric(self, p: Given, size: Size = None) -> object:
        if size is not None or np.ndim(p):
            self._draws.refuse(TypeError("geometric is taken for one draw at a time. Call it in a loop."))
        if not 0 < p <= 1:
            raise ValueError("p <= 0, p > 1 or p contains NaNs")
        trials = Count(1)
        while not self._draws.binomialvariate(1, p):
            trials.latest += 1
            self._draws.offer_to_stop(("geometric", p, trials))
        return trials.latest

    def _endless(self, law: Callable[..., dict[int, int]], size: Size, spread: Given, *parameters: Given) -> object:
        """Return one draw or an array from a law with no bound. `spread` gives its mean and its variance over that."""
        draws = self._draws

        def exactly(given: Given) -> list[Any]:
            exact: list[Any] = list(map(draws.floats.number, given))
            if not all(type(x) is mpq for x in exact) or min(exact) < 0 or not spread(*exact)[0] >= 0:
                raise ValueError("its parameters must be numbers, and in range")
            return exact

        def draw(*given: Given) -> object:
            if choice := draws.replay(asked := (law.__name__, *given)):
                value = choice.taken
            else:
                draws.require_few(int(spread(*(exact := exactly(given)))[0]), 100 * RUN_STEPS)
                weights = law(*exact, draws.tail_bits)
                value = draws.branch(law.__name__, asked, [*weights], [*weights.values()], 2**draws.tail_bits)
            if value == endless_draws.LEFT_OVER:
                draws.runner.go_beyond()
            return value if size is None else np.int64(value)

        is_single = draws.runner.late.takes_endless and size is None and not any(map(np.ndim, parameters))
        if is_single and (slot := draws.runner.late.endless(sum(spread(*exactly(parameters))))) is not NOW:
            return slot
        return self._each(law.__name__, size, np.int64, draw, *parameters)

    def poisson(self, lam: Given = 1.0, size: Size = None) -> object:
        return self._endless(endless_draws.poisson, size, lambda mean: (mean, 1), lam)

    def negative_binomial(self, n: Given, p: Given, size: Size = None) -> object:
        return self._endless(endless_draws.negative_binomial, size, lambda n, p: (n * (1 - p) / p, 1 / p), n, p)

    def multinomial(self, n: int, pvals: Given, size: Size = None) -> object:
        """numpy takes the last chance to be whatever the others leave."""
        if np.ndim(n) or np.ndim(pvals) != 1:
            raise TypeError("it takes one number of trials, and one row of chances")
        chances: list[mpq] = [self._draws.floats.probability(p) for p in list(pvals)[:-1]]
        if sum(chances) > 1:
            raise ValueError("sum(pvals[:-1]) > 1.0")

        def draw() -> list[int]:
            counts: list[int] = []
            left = mpq(1)
            for chance in chances:
                counts.append(self._draws.binomialvariate(int(n) - sum(counts), chance / left) if left else 0)
                left -= chance
            return [*counts, int(n) - sum(counts)]

        return self._rows(size, len(chances) + 1, draw)

    def shuffle(self, x: Given, axis: int = 0) -> None:
        if self._draws.runner.late.noted(type(x) is Cells and type(axis) is int and not axis):
            self._draws.shuffle(bits := x.whole_row() if type(x) is Cells else x.view(f"i{x.itemsize}").tolist())
            if type(x) is not Cells:
                x.view(f"i{x.itemsize}")[:] = bits
            return
        look_at(x)
        if isinstance(x, np.ndarray) and (x.ndim > 1 or x.dtype.names):  # whose items are views of it
            x[...] = np.take(x, np.asarray(self.permutation(x.shape[axis])), axis)
        else:
            self._draws.shuffle(x)

    def permutation(self, x: Given, axis: int = 0) -> object:
        look_at(x)
        if is_count := isinstance(x, int | np.integer):
            self._draws.require_few(int(x))
        items = np.arange(x) if is_count else np.array(x, subok=True)
        if (runner := self._draws.runner).plan.seeks_structure and items.ndim == 1:
            items = self._origins.setdefault(runner.call_site(), ArrayOrigin(runner.ledger))(items)
        self.shuffle(items, axis)
        return items

    def permuted(self, x: Given, *, axis: int | None = None, out: Given = None) -> object:
        look_at(x)
        items = np.array(x, order="C", subok=True)
        lines = items.reshape(-1) if axis is None else np.moveaxis(items, axis, -1)
        for place in np.ndindex(lines.shape[:-1]):
            self.shuffle(lines[place])
        if out is not None:
            out[...] = items
        return items if out is None else out

    def choice(self, a: Given, size: Size = None, replace: bool = True, p: Given = None, axis: int = 0) -> object:
        for given in a, size, p:
            look_at(given)
        items = None if np.ndim(a) == 0 else np.asarray(a)
        if items is not None and (items.ndim > 1 or items.dtype.names):
            places = self.choice(items.shape[axis], size, replace, p)
            look_at(places)
            return items.take(places, axis)  # type: ignore[call-overload]
        population = range(operator.index(a)) if items is None else list(items)
        dtype = np.dtype(int) if items is None else items.dtype
        if not population and (size is None or 0 not in _shape(size)):
            raise ValueError("a cannot be empty unless no samples are taken")
        weights = None if p is None else list(p)
        if weights is not None and len(weights) != len(population):
            raise ValueError("a and p must have same size")
        if replace or size is None:
            scalar = np.int64 if items is None and size is not None else lambda item: item
            return self._each(
                "choice", size, dtype.type if dtype == np.int64 else dtype,
                lambda _: scalar(self._draws.choices(population, weights)[0]), _Held(population, weights),
            )  # fmt: skip
        self._draws.refuse_over(len(population), "choice")
        return self._array(self._distinct(list(population), math.prod(_shape(size)), weights), _shape(size), dtype)

    def _distinct(self, items: list[object], count: int, weights: list[object] | None) -> list[object]:
        """One after another, each in proportion to its weight among those that are left."""
        if count > (len(items) if weights is None else sum(map(bool, weights))):
            raise ValueError("Cannot take a larger sample than population when replace is False")
        drawn: list[object] = []
        held = "distinct", count, items, weights, drawn
        for done in range(count):
            if done:
                self._draws.offer_to_stop(held)
            place = self._draws.choices(range(len(items)), weights)[0]
            drawn.append(items.pop(place))
            if weights is not None:
                del weights[place]
        return drawn


class _Held:
    """Parameters that are not to be spread over an array."""

    def __init__(self, *parts: object) -> None:
        self.parts = parts


NAMES = [name for name in vars(NumpyDraws) if not name.startswith("_")]
