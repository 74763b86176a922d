"""Listed laws from what users give: the faces of a die, a chain's endings, and functions of another law's values."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import compress
from numbers import Number

from gmpy2 import mpq

from exactgames.analysis.distribution.endings import EndingLaw
from exactgames.analysis.distribution.law import Law, Outcome, Unlisted
from exactgames.analysis.distribution.listed import ListedLaw, listed
from exactgames.analysis.distribution.partial import PartialLaw
from exactgames.analysis.distribution.values import Caller, tells_stand_ins
from exactgames.analysis.structure import from_start
from exactgames.chain.data import ChainData
from exactgames.chain.moves import State, UserFunction
from exactgames.chain.parts import named_parts
from exactgames.chain.strict_equality import likeness
from exactgames.errors import ArgumentError, ExactGamesError, ProbabilityError, UndefinedError, brief, nearest
from exactgames.explore.guards.generators import GeneratorWatch
from exactgames.explore.reach import Reach
from exactgames.explore.tracing.ranges import image, part_known
from exactgames.explore.weights import FloatReader, require_one_sign
from exactgames.linalg.solver import Method
from exactgames.numbers.as_meant import meaning
from exactgames.numbers.convert import divide
from exactgames.numbers.reading import read_whole
from exactgames.numbers.types import Scalar
from exactgames.runtime.limits import enforce
from exactgames.runtime.usercode import blame, require_function, truth


def _scaled(outcomes: list[Outcome], description: str) -> ListedLaw | None:
    """Return the law whose chances are in proportion to these weights, or None if they add up to 0."""
    total = sum(weight for _, weight in outcomes)
    if total == 0:
        return None
    return ListedLaw((Outcome(value, divide(weight, total)) for value, weight in outcomes), description)


def die_law(faces: object) -> ListedLaw:
    if isinstance(faces, Number):
        faces = range(1, read_whole("The number of sides", faces, 1) + 1)
    if isinstance(faces, range):
        enforce("states", (faces.stop - faces.start) // faces.step, "This die has too many faces")
        if faces:
            return ListedLaw.of_numbers(dict.fromkeys(map(mpq, faces), mpq(1, len(faces))), "face of a die")
    if hasattr(faces, "items"):  # a pandas Series too, which would yield its weights alone
        floats = FloatReader()
        outcomes = [Outcome(face, _weight(floats, face, weight)) for face, weight in faces.items()]
        floats.report()
        require_one_sign("The faces", [weight for _, weight in outcomes])
    elif isinstance(faces, Iterable) and not isinstance(faces, str):
        outcomes = [Outcome(face, 1) for face in faces]
    else:
        raise ArgumentError(
            f"A die takes a number of sides, a list of faces, or a dict from faces to weights, not {brief(faces)}."
        )
    if (law := _scaled(outcomes, "face of a die")) is None:
        raise ArgumentError("A die needs at least one face with a weight above 0.")
    return law


def _weight(floats: FloatReader, face: object, weight: object) -> Scalar:
    try:
        return floats.probability(weight)
    except ProbabilityError as error:
        raise ProbabilityError(f"The weight of the face {brief(face)}: {error}") from None


def ending_law(data: ChainData, key: UserFunction | None, method: Method) -> ListedLaw:
    reached = sorted(from_start(data).endings)
    endings: list[object] = [data.states[i] for i in reached]
    if key is not None:
        require_function("key", key, "lambda ending: ending[0]")

    def shown(ending: State) -> object:
        return likeness(ending if key is None else _result("key", key, ending))

    data.require_one_answer("outcome" if key is None else "key", shown, data.endings)
    values = endings if key is None else _results("key", key, endings)
    return EndingLaw(data, dict(zip(reached, values)), method, "ending")


def _results(name: str, function: UserFunction, values: list[object]) -> list[object]:
    """Return the function's result for each value. Refuse one that draws at random: a draw would pass for certain."""
    reach = Reach([function])
    among_fractions = any(type(value) is not int and (x := meaning(value)) and x.denominator > 1 for value in values)
    watch, caller = GeneratorWatch(reach), Caller(name, function, reach, among_fractions)
    results: list[object] = []

    def run() -> None:
        results.clear()
        for value in values:
            try:
                results.append(caller(value))
            except (ExactGamesError, MemoryError):
                raise
            except Exception as error:
                raise blame(error, f"At the value {brief(value)}, {name}") from error

    with watch.hooked():
        source = watch.used_by(run)
    if source:
        raise ArgumentError(f"{name} draws from {source.name}, but it must depend on the value alone.")
    caller.floats.report()
    return results


def _result(name: str, function: UserFunction, value: object) -> object:
    return _results(name, function, [value])[0]


def _unlisted(law: Law, function: UserFunction) -> Unlisted | None:
    """Return the law if it can call the function on stand-ins for its totals without its noticing, and else None."""
    return law if isinstance(law, Unlisted) and _takes_stand_ins(function) else None


def _takes_stand_ins(function: UserFunction) -> bool:
    reach = Reach([function])
    return not (reach.handles_errors or tells_stand_ins(function, reach))


def _values_of(law: ListedLaw) -> list[object]:
    return list(law.values.values()) if isinstance(law, EndingLaw) else [value for value, _ in law.outcomes]


def mapped(law: Law, function: UserFunction, name: str = "map") -> Law:
    require_function(name, function, "lambda value: value // 2")
    if isinstance(law, PartialLaw):
        checked = partial(_result, name, function) if _takes_stand_ins(function) else None
        return law.derived(mapped(law.seen, function, name), image(function, law.known) if checked else None, checked)
    if (unlisted := _unlisted(law, function)) and (made := unlisted.mapped(partial(_result, name, function))):
        return made
    source = listed(law, name)
    values = _results(name, function, _values_of(source))
    if values and all(value is None for value in values):
        raise ArgumentError(f"The function given to {name} returns None for every value. Is a return missing?")
    if isinstance(source, EndingLaw):
        return source.with_values(dict(zip(source.values, values)), "value")
    return ListedLaw(map(Outcome, values, (chance for _, chance in source.outcomes)), never=source.never)


def _given(law: Law, predicate: UserFunction, name: str) -> tuple[Callable[[], Scalar], Law | None]:
    """Return a function that finds the predicate's chance, and the law given that it holds, or None if it cannot."""
    require_function(name, predicate, "lambda value: value >= 10")

    def passes(value: object) -> bool:
        return truth(_result(name, predicate, value), name)

    if isinstance(law, PartialLaw):
        share, seen = _given(law.seen, predicate, name)
        holds = passes if _takes_stand_ins(predicate) else None
        return lambda: law.chance_given(share(), holds), seen and law.restricted(share(), seen, holds)
    unlisted = _unlisted(law, predicate)
    if unlisted and (found := unlisted.given(passes)):
        return lambda: found[0], found[1]
    source = listed(law, name)
    tested = _values_of(source)
    answers = [truth(answer, name, value) for value, answer in zip(tested, _results(name, predicate, tested))]
    if isinstance(source, EndingLaw):
        truths = source.with_values(dict(zip(source.values, answers)), name)
        values = dict(compress(source.values.items(), answers))
        return lambda: truths.pmf(1), source.with_values(values, law.description, is_given=True) if values else None
    kept = list(compress(source.outcomes, answers))
    return lambda: sum(chance for _, chance in kept), _scaled(kept, law.description)


def chance_of(law: Law, predicate: UserFunction) -> Scalar:
    return _given(law, predicate, "probability")[0]()


def conditioned(law: Law, predicate: UserFunction) -> Law:
    if (given := _given(law, predicate, "given")[1]) is None:
        value = "value of the games that were explored" if isinstance(law, PartialLaw) else "value"
        raise UndefinedError(f"No {value} satisfies the condition, so nothing can be given it.")
    return given


def part_of(law: Law, which: object) -> Law:
    if isinstance(law, PartialLaw):
        return law.derived(part_of(law.seen, which), part_known(law.known, which), partial(field_of, which=which))
    return mapped(law, lambda value: field_of(value, which), "part")


def field_of(value: object, which: object) -> object:
    """Return one field of a tuple, a list, an array, a dict, a named tuple or a dataclass."""
    if (parts := named_parts(value)) is None:
        raise ArgumentError(f"The value {brief(value)} has no parts. part needs tuples, arrays, dicts or dataclasses.")
    if isinstance(which, int) and not isinstance(value, Mapping) and -len(parts) <= which < len(parts):
        return list(parts.values())[which]
    if which not in parts:
        raise ArgumentError(f"The value {brief(value)} has no part {brief(which)}. {nearest(which, parts)}")
    return parts[which]
