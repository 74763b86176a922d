"""Which draws give names and which containers are bags, and what the rewritten code calls to make them.

At first all are hoped to. Each is given up when a run does something else with it. After the first random games, so
are those whose names have never met.

A container that is made with plain values, such as ``list(range(n))``, is the same whatever the names in the state
are. So unless every renaming leaves it as it is, it must be made before its sort has any other names.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from math import inf
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from exactgames.explore.programs.draws import NAME
from exactgames.explore.programs.rewriting.plan import Operator
from exactgames.explore.programs.symmetry.bags import Bag, BagOrigin, DictBag, ListBag, SetBag, Spent, counted
from exactgames.explore.programs.symmetry.labelling import Key, key_of
from exactgames.explore.programs.symmetry.names import FEWEST_NAMES, Name, Sort, Unshifted, is_atom, real
from exactgames.explore.tracing.opaque import is_stand_in
from exactgames.explore.tracing.tracers import plain, specimen

if TYPE_CHECKING:
    from exactgames.explore.programs.runs import Runner

T = TypeVar("T")

MOST_NAMES = 5000
SHORT_SAMPLE = 3  # is a plain list, so that it can be unpacked


def are_names(values: Sequence[object]) -> bool:
    """Return whether these could be all the names of one sort."""
    is_plain = FEWEST_NAMES <= len(values) <= MOST_NAMES and {*map(type, map(specimen, values))} in ({int}, {str})
    return is_plain and len({*map(plain, values)}) == len(values)


class Symmetry:
    """The sorts and the bags of one program. Unless its plan has symmetry, there are none."""

    def __init__(self, runner: "Runner") -> None:
        self._runner, self._numbers = runner, count()
        self.is_hopeful = runner.plan.seeks_symmetry  # of places in the program that no run has come to yet
        self._sorts: list[Sort] = []
        self._sort_at: dict[Hashable, Sort] = {}
        self._ranges: dict[Hashable, range | None] = {}  # that have been found to be just those names
        self._origins: dict[Hashable, BagOrigin] = {}
        self._shifts: dict[Hashable, int] = {}  # that the program adds to the draws of a site
        self.begin()

    def begin(self) -> None:
        self._since: dict[Sort, int] = {}  # the count of points when each sort first had names in this run, or -1
        self._made_unevenly: dict[Sort, int] = {}  # and when it last got some that a renaming would change
        self._drawn: list[tuple[int, Key]] = []  # each name, with the count of points

    @property
    def has_names(self) -> bool:
        return any(sort.is_hoped for sort in self._sorts)

    def learn(self) -> NoReturn:
        self._runner.learn()

    def new_sort(self, values: Iterable[object]) -> Sort:
        self._sorts.append(sort := Sort(next(self._numbers), values, self.learn))
        return sort

    def settle(self) -> None:
        """Give up whatever has been of no use so far, and begin again if there is any such."""
        was_hopeful, self.is_hopeful = self.is_hopeful, False
        sorts = [sort for sort in self._sorts if sort.is_hoped and not sort.root.is_useful]
        has_names = len(sorts) < sum(sort.is_hoped for sort in self._sorts)
        self._drop(
            sorts, [x for x in self._origins.values() if x.is_hoped and not (has_names and x.is_useful)], was_hopeful
        )

    def give_up_all(self) -> None:
        """Begin again with no names and no bags, unless there are none."""
        self.is_hopeful = False
        self._drop([sort for sort in self._sorts if sort.is_hoped], [x for x in self._origins.values() if x.is_hoped])

    def _drop(self, sorts: Sequence[Sort], origins: Sequence[BagOrigin], always: bool = False) -> None:
        for sort in sorts:
            sort.drop()
        for origin in origins:
            origin.is_hoped = False
        if sorts or origins or always:
            self._runner.hooks.hope_again()
            self.learn()

    def sort_at(self, site: Hashable, values: Sequence[object]) -> Sort | None:
        """Return the sort of a place in the program that gives these values, if they are still hoped to be names."""
        if (sort := self._sort_at.get(site)) is None:
            if not self.is_hopeful:
                return None
            sort = self._sort_at[site] = self.new_sort(map(plain, values) if are_names(values) else ())
        if sort.is_hoped and not (type(values) is range and values == self._ranges.get(site)):
            if not (are_names(values) and sort.values == {*map(plain, values)}):
                sort.give_up()
            self._ranges[site] = values if type(values) is range else None
        return sort if sort.is_hoped else None

    def may_name(self, site: Hashable) -> bool:
        """Return whether a draw may give names, either of its own sort or from a bag."""
        has_bags = self.is_hopeful or any(origin.is_hoped for origin in self._origins.values())
        return self._sort_at[site].is_hoped if site in self._sort_at else has_bags

    def note_made(self, sort: Sort, is_even: bool) -> None:
        """Note that something has been made with names of this sort. If it `is_even`, no renaming would change it."""
        points = self._runner.points
        if any(name._sort.root is sort.root for name in self._runner.draws.decks.names_read(0)):
            self._since[sort.root] = -1
        if self._since.setdefault(sort.root, points) != points and not is_even:
            sort.give_up()
        if not is_even:
            self._made_unevenly[sort.root] = points

    # Draws

    def _drawn_in_this_move(self) -> set[Key]:
        visit = self._runner.visit
        drawn = {key for points, key in self._drawn if points >= visit.points}
        return drawn.union(map(key_of, self._runner.draws.decks.names_read(visit.cards)))

    def _candidates(self, items: Sequence[object]) -> dict[int, int]:
        """Return the weight of each place. Of a whole sort's names, the first that is unused has that of them all."""
        if (
            type(items) is not _Names
            or self._made_unevenly.get(sort := items.sort.root, -1) >= self._runner.visit.points
        ):
            return dict.fromkeys(range(len(items)), 1)
        keys = self._drawn_in_this_move().union(self._runner.visit.twins)
        used = sort.fixed.union(value for number, value in keys if number == sort.number)
        places = dict.fromkeys(sorted(items.values.index(value) for value in used if value in items.values), 1)
        unused = next((place for place in range(len(items)) if place not in places), None)
        return places if unused is None else places | {unused: len(items) - len(places)}

    def one_of_each(self, options: Sequence[T], items: Sequence[object], weights: Sequence[int]) -> dict[T, int]:
        """Return the weights of a choice, where one option stands for all whose items the state cannot tell apart."""
        visit = self._runner.visit
        drawn = self._drawn_in_this_move()
        first: dict[object, T] = {}
        merged: Counter[T] = Counter()
        for place, (option, item, weight) in enumerate(zip(options, items, weights)):
            kind: object = place
            if type(item) is Name and weight:
                key, sort = key_of(item), item._sort.root
                is_alone = (
                    key in drawn or item._value in sort.fixed or self._made_unevenly.get(sort, -1) >= visit.points
                )
                kind = key[0], (is_alone, key if is_alone else visit.twins.get(key)), type(item._value)
            merged[first.setdefault(kind, option)] += weight
        return +merged

    def note_drawn(self, item: object) -> None:
        if type(item) is Name:
            self._drawn.append((self._runner.points, key_of(item)))
            self._since[item._sort.root] = -1

    def picked(self, items: Sequence[object]) -> object:
        """Return one of these, each as likely as the others."""
        draws = self._runner.draws
        if choice := draws.replay(NAME):
            place = choice.taken
        else:
            places = self._candidates(items)
            weights = self.one_of_each([*places], [items[place] for place in places], [*places.values()])
            place = draws.branch(NAME, NAME, [*weights], [*weights.values()], len(items))
        self.note_drawn(items[place])
        return items[place]

    def whole_number(self, site: Hashable, numbers: range) -> object:
        """Return what a draw of one number gives, or None if that is no name."""
        amount = self._shifts.get(site, 0)
        name = self.draw(site, range(numbers.start + amount, numbers.stop + amount), None, False, None)
        if name is not None and site not in self._shifts:
            name._sort.shift = partial(self._shift, site)
        return Unshifted(name, amount) if name is not None and amount else name

    def _shift(self, site: Hashable, amount: int) -> NoReturn:
        self._shifts[site] = amount
        self._ranges.pop(site, None)
        self._sort_at.pop(site).give_up()

    def draw(self, site: Hashable, population: Any, how_many: int | None, is_sample: bool, kind: Any) -> Any:
        """Return what a draw gives from names, or None if it is not from such. `kind` is any type of numpy's."""
        items: Sequence[Any]
        if type(population) is ListBag and population.each() and not is_sample:
            items, held = population.each(), population
            if kind and not all(type(item) is Name and not isinstance(item._value, str) for item in items):
                population.look()
        elif type(population) in (range, list, tuple, str) and (sort := self.sort_at(site, population)):
            if kind and type(plain(population[0])) is not int:
                sort.give_up()
            items, held = _Names(sort, population if type(population) is range else [*map(plain, population)]), None
        else:
            return None

        def pick(among: Sequence[Any]) -> Any:
            item = self.picked(among)
            return Name(item._sort, kind(item._value)) if kind else item  # type: ignore[attr-defined]

        if how_many is None:
            return pick(items)
        if is_sample and how_many > len(items):
            items[0].look()
        is_short = not kind and how_many <= SHORT_SAMPLE
        origin = None if is_short else self._origin(site)
        if kind and origin is None:
            (population if held is not None else items[0]).look()
        drawn: Any = ListBag(origin, (), list) if origin else []
        for done in range(how_many):
            if done and not is_short:
                self._runner.draws.offer_to_stop((str(site), str(how_many - done), drawn, held))
            taken = {real(item) for item in (drawn.each(0) if origin else drawn)} if is_sample else ()
            drawn.append(pick([item for item in items if real(item) not in taken] if taken else items))
        if kind:
            drawn._kind = sys.modules["numpy"].ndarray
        return drawn

    # Containers

    def _origin(self, site: Hashable) -> BagOrigin | None:
        if (origin := self._origins.get(site)) is None and self.is_hopeful:
            origin = self._origins[site] = BagOrigin(self)
        return origin if origin and origin.is_hoped and self._runner.ledger.is_open() else None

    def begun(self, site: int, source: object, make: Callable[[], object], kind: type) -> object:
        """Return an empty container for a comprehension. `source` is a bag only if order is of no account."""
        if issubclass(type(source), Bag):
            origin = source._origin.derived  # type: ignore[attr-defined]
        elif (origin := self._origin(site)) is None:
            return make()
        elif origin.is_prefilled:
            return kind()
        return ListBag(origin, ()) if kind is list else SetBag(origin, ()) if kind is set else DictBag(origin, (), dict)

    def made(self, site: int, value: Any) -> object:
        """Return what to use in place of a container that the program has just made, and that nothing else holds."""
        if (origin := self._origin(site)) is None:
            return value
        if type(value) in (ListBag, SetBag, DictBag):
            if value._origin is origin and are_names(value.each(0)):
                origin.is_prefilled = True
                self.learn()
            return value
        kind = type(value)
        if kind not in (list, set, frozenset, range, dict, Counter) and not (
            kind is defaultdict and value.default_factory is int
        ):
            return origin.give_up() if is_stand_in(value) else value
        if len(value) > MOST_NAMES:
            origin.give_up()
        members = list(value)
        if kind is list and origin.keys and not (origin.keys.is_hoped and len(origin.keys.values) == len(members)):
            origin.give_up()
        sort = self.sort_at((site, "items"), members) if members and Name not in map(type, members) else None
        if sort:
            members, origin.is_useful = [Name(sort, plain(member)) for member in members], True
        if kind in (set, frozenset):
            return SetBag(origin, members, kind)
        if kind in (list, range):
            bag: Any = ListBag(origin, members)
            unlike = bool(origin.keys) and not is_atom(bag._default)
        else:
            bag = DictBag(origin, zip(members, value.values()), kind)
            unlike = len({(type(x), id(x)) for x in value.values()}) > 1
        for own in filter(None, (sort, origin.keys if kind is list else None)):
            self.note_made(own, is_even=not unlike)
        return bag

    def maker(self, site: int, function: Any) -> Operator:
        """Return what to call in place of `set`, `Counter` or the like."""
        numpy = sys.modules.get("numpy")
        is_maker = function in (list, set, frozenset, dict, Counter, defaultdict) or (
            numpy and function is numpy.unique
        )
        return partial(self._make, site, function) if is_maker and self._origin(site) else function

    def _make(self, site: int, function: Any, *given: Any) -> object:
        origin = self._origins[site]
        source: Any = given[0] if len(given) == 1 else None
        is_bag = issubclass(type(source), Bag)
        if not (is_bag or (type(source) in (list, tuple) and any(map(is_stand_in, source)) and not are_names(source))):
            return self.made(site, function(*given))
        origin.is_useful |= is_bag
        items = source.each(inf if function is list else origin.cap if function is Counter else 0) if is_bag else source
        if function is list:
            return ListBag(source._origin.derived, items) if is_bag else self.made(site, list(items))
        if function in (dict, defaultdict) or (function is Counter and type(source) is DictBag):
            origin.give_up()
        if function is Counter:
            return counted(origin, items)
        return SetBag(origin, items, function if isinstance(function, type) else sys.modules["numpy"].ndarray)

    def source(self, site: int, items: object) -> object:
        """Return what a loop goes through, whose order is of no account."""
        return self.made(site, items) if type(items) is range else items

    @staticmethod
    def each(source: Any, needs_names: bool, may_stop: bool) -> object:
        """Return the items for such a loop. If it `needs_names`, other items might raise an error in some orders.

        A loop that `may_stop` only looks for an item, so repeats are of no account either.
        """
        if not issubclass(type(source), Bag):
            return source
        items = source.each(0 if may_stop else inf).copy()
        return source.look() if needs_names and {*map(type, items)} - {Name} else items

    @staticmethod
    def spent(source: Any) -> Spent | None:
        return Spent(source._origin) if issubclass(type(source), Bag) else None


class _Names(Sequence[Name]):
    """The names with these values, each made only when it is wanted."""

    def __init__(self, sort: Sort, values: Sequence[object]) -> None:
        self.sort, self.values = sort, values

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, place: Any) -> Any:
        return Name(self.sort, self.values[place])


def real_draw(drawn: Any) -> object:
    """Return what the untouched program must get in place of a draw of names."""
    if type(drawn) is list:
        return list(map(real, drawn))
    if type(drawn) is not ListBag:
        return real(drawn)
    items = list(map(real, drawn.each(0)))
    return items if drawn._kind is list else sys.modules["numpy"].array(items)


def as_a_draw(name: str, given: Sequence[Any], options: Mapping[str, Any]) -> tuple[Any, int | None, bool, Any] | None:
    """Return a call's population, how many it draws, whether without replacement, and any type that numpy gives.

    It is None unless the call treats all its population alike.
    """
    method = name.rpartition(" ")[2]
    forms = {
        "choice": ("seq",), "choices": ("population", None, "k"), "sample": ("population", "k"),
        "numpy choice": ("a", "size"), "numpy randint": ("low", "high", "size"),
        "numpy integers": ("low", "high", "size"),
    }  # fmt: skip
    names = forms.get(name if method == name else f"numpy {method}", ())
    values = dict(zip(names, given)) | dict(options)
    if (
        len(values) != len(given) + len(options)
        or not values.keys() <= {*names} - {None}
        or not values.keys() & names[:1]
    ):
        return None
    size = plain(values.get("k", 1) if name == "choices" else values.get("k", values.get("size")))
    if not (size is None and name != "sample") and not (type(size) is int and 0 < size <= MOST_NAMES):
        return None
    population = values[names[0]]
    if method == name:
        return population, size, name == "sample", None
    int64, ends = sys.modules["numpy"].int64, [plain(values[end]) for end in ("low", "high") if end in values]
    is_count = method == "choice" and type(specimen(population)) is int
    if method != "choice" or is_count:
        ends = [plain(population)] if is_count else ends
        if {*map(type, ends)} != {int}:
            return None
        population = range(*ends)
    gives_an_int = size is None and (method == "randint" or is_count)
    return None if type(population) is str else (population, size, False, None if gives_an_int else int64)
