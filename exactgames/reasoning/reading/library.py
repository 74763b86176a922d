"""The functions that rules may call when they run on formulas, beside their own."""

import inspect
import itertools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NoReturn

from exactgames.chain.chain import Chain
from exactgames.chain.game import Form, Game
from exactgames.chain.moves import Step
from exactgames.explore.replay.draws import binomial
from exactgames.expressions.trees import TRUE, Node, apply, free_names, minus, number, over
from exactgames.numbers.convert import RATIONALS
from exactgames.numbers.reading import is_sympy, read_number, read_rational, read_whole
from exactgames.reasoning.family_spec import SymbolicMove, guarded
from exactgames.reasoning.reading.containers import (
    Each,
    SymbolicList,
    SymbolicRange,
    Trials,
    adopted,
    as_interval,
    entries_of,
)
from exactgames.reasoning.reading.paths import Unfollowed, current
from exactgames.reasoning.reading.values import (
    FLOAT_CURE,
    Rounding,
    Symbolic,
    SymbolicNumber,
    SymbolicUniform,
    amount,
    arithmetic,
    fits_a_float,
    is_number,
    is_whole,
    kind_of,
    rounding_of,
    scale_of,
    term,
    tree,
    whole_tree,
)

FEW_FACES = 20  # of a draw with known ends, each of which gets a path of its own


@dataclass(frozen=True, eq=False, repr=False)
class Foreign(Symbolic):
    """Something from outside that is no plain data. It can be called if it has a `stand_in`."""

    real: object
    stand_in: Callable[..., object] | None

    @property
    def kind(self) -> str:  # type: ignore[override]
        return type(self.real).__name__

    def refuse(self, *_: object, **__: object) -> NoReturn:
        raise Unfollowed(f"it uses a {self.kind}, which may have operators of its own")

    def __call__(self, *given: object, **options: object) -> object:
        if self.stand_in is None:
            raise Unfollowed(f"it calls {getattr(self.real, '__name__', f'a {self.kind}')}")
        try:
            inspect.signature(self.stand_in).bind(*given, **options)
        except TypeError as error:
            raise Unfollowed(f"a call has arguments that are not followed ({error})") from None
        return self.stand_in(*given, **options)


def _from_moves(
    form: Form, start: object, step: Any, *, until: Any = None, key: Any = None, max_states: object = None
) -> Game:
    return Game(start, step, form, until, key)


def _from_play(
    start: object,
    turn: Any,
    *,
    until: Any = None,
    key: Any = None,
    max_states: object = None,
    max_replays: object = None,
) -> Game:
    return Game(start, turn, "turn", until, key)


# In place of a chain, each gives its game.
CONSTRUCTORS: dict[object, Callable[..., Game]] = {
    Chain.from_rules: partial(_from_moves, "chances"),
    Chain.from_rates: partial(_from_moves, "rates"),
    Chain.from_play: _from_play,
}


def _has_symbols(*values: object) -> bool:
    return any(isinstance(value, Symbolic) for value in values)


def _range(*given: Any) -> range | SymbolicRange:
    if not _has_symbols(*given):
        return range(*given)
    if given[3:] or (given[2:] and not (type(given[2]) is int and given[2] == 1)):
        raise Unfollowed("it steps through a range of unknown length by something other than 1")
    return SymbolicRange(whole_tree(given[0]) if given[1:] else number(0), minus(whole_tree(given[:2][-1]), 1))


def _binomial(count: Node, p: Node) -> SymbolicNumber:
    paths, is_sound = current(), apply("and", apply(">=", count, 0), apply(">=", p, 0), apply("<=", p, 1))
    paths.require(is_sound, "a count may be negative, or a chance outside 0 to 1")

    def chance(hits: Node) -> Node:
        return apply(
            "*", apply("binomial", count, hits), apply("^", p, hits), apply("^", minus(1, p), minus(count, hits))
        )

    return SymbolicNumber(paths.drawn(number(0), count, chance), is_whole=True)


class Generator(Symbolic):
    """What a turn gets as its rng."""

    kind = "random generator"
    methods = frozenset({"binomialvariate", "choice", "choices", "randint", "random", "randrange"})

    def binomialvariate(self, n: object = 1, p: object = Fraction(1, 2)) -> SymbolicNumber:
        return _binomial(whole_tree(n), amount(p))

    def random(self) -> SymbolicUniform:
        return SymbolicUniform(current().path)

    def randint(self, a: object, b: object) -> object:
        return self.choice(SymbolicRange(whole_tree(a), whole_tree(b)))

    def randrange(self, *ends: object) -> object:
        return self.choice(_range(*ends))

    def choice(self, seq: object) -> object:
        if not isinstance(numbers := as_interval(seq), SymbolicRange):
            return self.choices(seq)[0]
        paths, first = current(), numbers.first
        size = term(apply("+", numbers.last, apply("neg", first), 1), whole=True)
        paths.require(apply(">=", tree(size), 1), "it may draw from an empty range")
        if isinstance(size, int) and size < 1:
            raise Unfollowed("it draws from an empty range")
        if isinstance(size, int) and size <= FEW_FACES:
            return term(apply("+", first, paths.weighted([over(1, size)] * size)), whole=True)
        return SymbolicNumber(paths.drawn(first, numbers.last, lambda _: over(1, tree(size))), is_whole=True)

    def choices(self, population: object, weights: Any = None, *, k: object = 1) -> SymbolicList:
        if not (isinstance(population, tuple | SymbolicList | str | range) and isinstance(k, int) and k <= FEW_FACES):
            raise Unfollowed("it draws from something other than a list of known length, or an unknown number of times")
        paths, items = current(), list(population)
        shares = [number(1)] * len(items) if weights is None else list(map(amount, weights))
        if not items or len(shares) != len(items):
            raise Unfollowed("it draws from an empty list, or with the wrong number of weights")
        total = apply("+", *shares)
        paths.require(
            apply("and", apply(">", total, 0), *(apply(">=", share, 0) for share in shares)), "a weight may be negative"
        )
        return SymbolicList(items[paths.weighted([over(share, total) for share in shares])] for _ in range(k))


def _trials(rng: object, count: object, p: object) -> SymbolicNumber:
    if not isinstance(rng, Generator):
        raise Unfollowed("it draws from something other than the turn's rng")
    return rng.binomialvariate(count, p)


def _at_least(value: object, least: object = 0) -> Node:
    if least is not None:
        current().require(apply(">=", whole_tree(value), tree(least)), "an argument may be too small")
    return whole_tree(value)


def _extreme(function: Callable[..., object], *given: Any, **options: object) -> object:
    """Return a formula with min or max in it if there is one, where Python's own function would branch."""
    items, op = list(given[0]) if len(given) == 1 else given, function.__name__
    if options or not (items[1:] and _has_symbols(*items) and all(map(is_number, items))):
        return function(items, **options) if len(given) == 1 else function(*given, **options)
    node = apply(op, *map(tree, items))
    if rounding := rounding_of(*items):
        if rounding is Rounding.NEAREST and all(map(fits_a_float, items)):
            return term(node, False, rounding)
        errors = [scale_of(item) for item in items if getattr(item, "scale", None)]
        return term(node, False, Rounding.REPEATED, apply("+", apply("abs", node), *errors))
    is_mixed = len(set(map(is_whole, items))) > 1  # so that whether it is an int depends on which it is
    return function(items) if is_mixed else term(node, is_whole(items[0]))


def _fraction(*given: Any) -> object:
    if not _has_symbols(*given):
        return Fraction(*given)
    if given[2:] or rounding_of(*given):
        raise Unfollowed("it makes a Fraction of a float, which keeps the rounding error")
    return arithmetic("/", term(tree(given[0]), whole=False), given[1] if given[1:] else 1)


def _int(value: Any, /) -> object:
    if not _has_symbols(value):
        return int(value)
    if is_whole(value):
        return value
    return math.floor(value) if current().decide(apply(">=", tree(value), 0)) else math.ceil(value)


def _real(kind: object) -> Any:
    return tuple(map(_real, kind)) if isinstance(kind, tuple) else kind.real if isinstance(kind, Foreign) else None


def _is_instance(value: object, kind: object, /) -> bool:
    if (kinds := _real(kind)) == RATIONALS and is_number(value):  # as the built-in games ask of what they have read
        return True
    if isinstance(kind, tuple):
        return any(_is_instance(value, one) for one in kind)
    example = [] if type(value) is SymbolicList else 0 if is_whole(value) else value
    is_plain = example is None or isinstance(example, int | str | tuple | list)
    if is_plain and (kinds in (int, str, list) or (isinstance(kinds, type) and issubclass(kinds, tuple))):
        return isinstance(example, kinds)
    raise Unfollowed(f"it asks for the type of a {kind_of(value)}")


def _sum(items: object, /, start: Any = 0) -> object:
    """Over a range of unknown length it is a series or, if each term is a trial, a binomial draw."""
    entries = list(entries_of(items))
    terms: list[Any] = [entry for entry in entries if not isinstance(entry, Each | Trials)]
    if len(terms) == len(entries):
        return reduce(operator.add, terms, start) if _has_symbols(start, *terms) else sum(terms, start)
    totals = [_series(x) if isinstance(x, Each) else _successes(x) for x in entries if isinstance(x, Each | Trials)]
    return reduce(partial(arithmetic, "+"), [start, *terms, *totals])


def _series(each: Each) -> object:
    if rounding_of(each.item):
        raise Unfollowed(f"it adds up an unknown number of floats {FLOAT_CURE}")
    return term(SymbolicMove(TRUE, TRUE, each.guard, spans=each.spans).summed(tree(each.item)), is_whole(each.item))


def _successes(trials: Trials) -> SymbolicNumber:
    span, ways = trials.span, trials.ways
    if trials.is_drawn:
        raise Unfollowed("it adds up an unknown number of draws twice")
    trials.is_drawn = True
    if all(isinstance(item, int) and item in (0, 1) for _, _, item in ways):
        p = apply("+", 0, *(guarded(guard, chance) for guard, chance, item in ways if item))
        if span.index_name not in free_names(p):
            return _binomial(apply("+", span.last, apply("neg", span.first), 1), p)
    raise Unfollowed("it adds up an unknown number of draws that are not alike, each 0 or 1")


def _print(*_: object, sep: object = "", end: object = "", file: object = None, flush: object = False) -> None:
    if not (isinstance(sep, str) and isinstance(end, str)):
        raise Unfollowed("it calls print wrongly")


def _as_it_is(function: Callable[..., object]) -> Callable[..., object]:
    return lambda *given, **options: adopted(function(*given, **options))


# These only move values about, or use them through operators.
_TRANSPARENT: tuple[Callable[..., object], ...] = (
    abs, all, any, bool, enumerate, filter, iter, len, map, next, reversed, sorted, tuple, zip, Step,
    math.ceil, math.floor, math.prod,
    itertools.accumulate, itertools.chain, itertools.combinations, itertools.pairwise, itertools.permutations,
    itertools.product,
)  # fmt: skip
_STAND_INS: dict[object, Callable[..., object]] = {
    divmod: lambda a, b, /: (a // b, a % b),
    int: _int,
    isinstance: _is_instance,
    list: lambda items=(), /: SymbolicList(entries_of(items)),
    max: partial(_extreme, max),
    min: partial(_extreme, min),
    print: _print,
    range: _range,
    sum: _sum,
    math.comb: lambda n, k, /: term(apply("binomial", _at_least(n), _at_least(k)), whole=True),
    math.factorial: lambda n, /: term(apply("factorial", _at_least(n)), whole=True),
    Fraction: _fraction,
    binomial: _trials,
    is_sympy: lambda value: False,
    read_number: lambda value: term(amount(value), whole=False),
    read_rational: lambda name, value: term(amount(value), whole=False),
    read_whole: lambda name, value, least=0: term(_at_least(value, least), whole=True),
    **{function: _as_it_is(function) for function in _TRANSPARENT},
}
FUNCTIONS = {id(real): stand_in for real, stand_in in _STAND_INS.items()}  # by the id of the real one
