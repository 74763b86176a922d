"""Solving component by component, choosing each one's method by its structure, and checking the result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, get_args

from gmpy2 import mpz

from exactgames.errors import ArgumentError, ProbabilityError, SolverError, brief, nearest
from exactgames.linalg.components import Component, all_members
from exactgames.linalg.lu import LUBlock
from exactgames.linalg.rows import Block, Row, Unsuited, Vector, listed, restrict, satisfies, targets_of, transpose
from exactgames.linalg.shooting import ShootingBlock
from exactgames.linalg.substitution import substitute
from exactgames.numbers.types import Scalar
from exactgames.runtime.garbage import rarely_collected
from exactgames.runtime.progress import progress

if TYPE_CHECKING:
    from exactgames.linalg.enclosure import Enclosures
    from exactgames.linalg.row_arrays import RowArrays

Method: TypeAlias = Literal["auto", "lu", "lifting"]
METHODS: tuple[Method, ...] = get_args(Method)


class Accuracy(NamedTuple):
    """A request, in place of a method, for bounds to about so many bits. Solving raises `Unsuited` if floats fail."""

    bits: int


Solving: TypeAlias = Method | Accuracy

TINY = 6  # unknowns; LU beats any set-up
SMALL = 40  # a dense solve beats a floating-point factorisation
HUGE = 6000  # a dense matrix no longer fits
THIN_ENTRIES_PER_ROW = 2.5
LONG_RIGHT_SIDE_BITS = 1000  # lifting pays a round for every few of these, and substitution almost nothing
MOST_SMALL_BLOCKS_KEPT = 5000  # beyond these, small factorisations cost more to keep than to redo


def check_method(method: Method) -> Method:
    if method not in METHODS:
        raise ArgumentError(f"There is no method {brief(method)}. {nearest(method, METHODS)}")
    return method


def _candidates(
    rows: Sequence[Row], b: list[mpz], method: Method, symbolic: bool
) -> Iterator[Callable[[Sequence[Row]], Block]]:
    """Yield the methods to try on a block, best first. The last always works."""
    if symbolic or method == "lu" or (method == "auto" and len(rows) <= TINY):
        yield lambda rows: LUBlock(rows, symbolic)
    if method == "auto":
        yield ShootingBlock
    thin = sum(map(len, map(targets_of, rows))) <= THIN_ENTRIES_PER_ROW * len(rows)
    if method == "auto" and (thin or max(b).bit_length() > LONG_RIGHT_SIDE_BITS):
        yield lambda rows: LUBlock(rows, thin_only=True)
    if method == "lifting" or len(rows) > SMALL:
        from exactgames.linalg.lifting import LiftingBlock

        yield LiftingBlock
        from exactgames.linalg.wells import WellBlock

        yield WellBlock
        if len(rows) > HUGE or (thin and method == "auto"):
            yield LUBlock
    from exactgames.linalg.dense import DenseBlock

    yield DenseBlock


class _Fallbacks:
    """A block that moves on to the next method whenever one proves unsuited."""

    def __init__(self, rows: Sequence[Row], first_b: list[Scalar], method: Method, symbolic: bool) -> None:
        self.rows = rows
        self.candidates = _candidates(rows, first_b, method, symbolic)
        self.block: Block | None = None

    def solve(self, b: list[Scalar], transposed: bool) -> Vector:
        while True:
            with suppress(Unsuited):
                self.block = self.block or next(self.candidates)(self.rows)
                return self.block.solve(b, transposed)
            self.block = None


class Solver:
    """An exact solver of the system on `components`, each listed after all that it leads to. Other unknowns are 0.

    Every component must have a way out. Blocks are factored when first needed, and kept.
    """

    def __init__(self, rows: Sequence[Row], components: Sequence[Component], method: Method, symbolic: bool) -> None:
        self.rows, self.components = listed(rows), listed(components)
        self.method, self.symbolic = check_method(method), symbolic
        self._blocks: dict[int, _Fallbacks] = {}

    @cached_property
    def columns(self) -> list[Row]:
        with rarely_collected():
            return transpose(self.rows, all_members(self.components))

    def solve(self, b: Vector) -> Vector:
        return self._checked(self.rows, self.components, b, transposed=False)

    def solve_transposed(self, b: Vector) -> Vector:
        return self._checked(self.columns, self.components[::-1], b, transposed=True)

    def _checked(self, rows: Sequence[Row], steps: Sequence[Component], b: Vector, transposed: bool) -> Vector:
        def solve_block(members: list[int], right: list[Scalar]) -> Vector:
            block = self._blocks.pop(members[0], None) or _Fallbacks(
                restrict(self.rows, members), right, self.method, self.symbolic
            )
            x = block.solve(right, transposed)
            if len(members) > SMALL or len(self._blocks) < MOST_SMALL_BLOCKS_KEPT:
                self._blocks[members[0]] = block
            return x

        with rarely_collected(), progress("solving", "components", len(steps)) as report:
            try:
                x = substitute(rows, steps, b, solve_block, self.symbolic, report)
            except ZeroDivisionError:  # which weights above 0 can never cause
                raise ProbabilityError("No values of the symbols make all the probabilities positive.") from None
            if not satisfies(rows, all_members(steps), x, b):
                raise SolverError('A solution failed its exact check and is withheld. Try method="lu", and report it.')
        return x


def in_arrays(rows: Sequence[Row]) -> "RowArrays":
    from exactgames.linalg.row_arrays import RowArrays  # since numpy is slow to load

    return RowArrays.of(rows)


class BoundingSolver(NamedTuple):
    """A solver that is used like `Solver`, but whose solutions are bounds. The right side may hold bounds too."""

    enclosures: "Enclosures"
    bits: int

    def solve(self, b: Vector) -> Vector:
        with rarely_collected():
            return self.enclosures.solve(b, self.bits, transposed=False)

    def solve_transposed(self, b: Vector) -> Vector:
        with rarely_collected():
            return self.enclosures.solve(b, self.bits, transposed=True)


class Solvers:
    """The solvers of one system, each made when first needed. Call it with a method or an `Accuracy` to get one."""

    def __init__(
        self,
        rows: Sequence[Row],
        components: Sequence[Component],
        symbolic: bool,
        arrays: "Callable[[], RowArrays] | None" = None,
    ) -> None:
        self.rows, self.components, self.symbolic = rows, components, symbolic
        self._arrays = arrays or partial(in_arrays, rows)
        self._exact: dict[Method, Solver] = {}

    @cached_property
    def enclosures(self) -> "Enclosures":
        from exactgames.linalg.component_arrays import ComponentArrays
        from exactgames.linalg.enclosure import Enclosures

        parts = self.components
        if isinstance(parts, ComponentArrays):
            return Enclosures(self._arrays(), parts.members, parts.labels)
        return Enclosures(self._arrays(), sorted(all_members(parts)))

    def __call__(self, solving: Solving) -> Solver | BoundingSolver:
        if isinstance(solving, Accuracy):
            return BoundingSolver(self.enclosures, solving.bits)
        if solving not in self._exact:
            self._exact[solving] = Solver(self.rows, self.components, solving, self.symbolic)
        return self._exact[solving]
