"""A state as text: showing it, spelling it for a file, and finding the states that a user typed.

There are two spellings. `state_text` is for a person, and may lose the difference between two states. `name_of` is for
a file, and `state_named` reads it back as the same state. `find_state` and `states_meant` forgive what a person types.
"""

import ast
import math
import numbers
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from functools import cache
from itertools import islice
from operator import itemgetter
from typing import ClassVar

from gmpy2 import mpq, mpz

from exactgames.chain.moves import State
from exactgames.errors import ArgumentError, FormulaError, brief, nearest
from exactgames.numbers.convert import to_text
from exactgames.numbers.reading import is_array, read_number
from exactgames.runtime.limits import enforce
from exactgames.runtime.silence import silenced

MOST_SUGGESTED = 2000  # states that are searched for the one nearest to a misspelt name
LONGEST_DECIMAL = 10_000  # bits; Python refuses to parse a whole number of many more, unless it is in hexadecimal

_WHOLE = re.compile(r"(0|-?[1-9][0-9]*)(?:\.0+)?")  # pandas writes 3.0 for 3 in a column with gaps
_WHOLES = re.compile(r"\((?:(?:0|-?[1-9][0-9]{0,18}), )+(?:0|-?[1-9][0-9]{0,18})\)")  # the commonest kind of state
_LITERAL_OPENINGS = ("(", "'", '"', "frozenset(", "Fraction(", "float(", "True", "False")
_CONSTRUCTORS: dict[str, Callable[..., object]] = {"frozenset": frozenset, "Fraction": Fraction, "float": float}


class NoSuchState(ArgumentError):
    """A name that no state has, through a slip of typing or because this case of a sweep never reaches it."""


class ModelState(tuple[State, ...]):
    """A state of a model checker's model: the tuple of its variables' values, which are also its attributes.

    >>> state = model_state(("x", "done"), (3, False))
    >>> state, state.x, state == (3, False)
    ((x=3, done=false), 3, True)
    """

    __slots__ = ()
    _fields: ClassVar[tuple[str, ...]] = ()  # the variables; as in a named tuple, none of them can hide this name

    def __repr__(self) -> str:
        return f"({', '.join(f'{name}={str(value).lower()}' for name, value in zip(self._fields, self))})"

    def __reduce__(self) -> tuple[object, ...]:
        return model_state, (self._fields, tuple(self))


@cache
def model_state_type(variables: tuple[str, ...]) -> type[ModelState]:
    """Return the class of the states that have these variables."""
    getters = {name: property(itemgetter(i)) for i, name in enumerate(variables) if not name.startswith("_")}
    return type("ModelState", (ModelState,), {**getters, "__slots__": (), "_fields": variables})


def model_state(variables: tuple[str, ...], values: Iterable[State]) -> ModelState:
    """Return the state in which the variables have these values. Pickles name this function."""
    return model_state_type(variables)(values)


# From a state to text.


def _tuple_text(parts: list[str]) -> str:
    return f"({parts[0]},)" if len(parts) == 1 else f"({', '.join(parts)})"


def _shown(value: object) -> str:
    if type(value) is tuple:  # a subclass, such as a named tuple, shows itself
        return _tuple_text([_shown(part) for part in value])
    if type(value) is frozenset:
        in_order = sorted(map(_shown, value), key=lambda text: (len(text), text))  # so that 9 comes before 10
        return "{" + ", ".join(in_order) + "}"
    if is_array(value):  # as a distribution lists it
        return _shown(tuple(value) if value.ndim else value[()])
    if isinstance(value, numbers.Rational) and not isinstance(value, bool | Enum):
        return to_text(value)
    return repr(value) if isinstance(value, str) else str(value)


def _literal_integer(value: int) -> str:
    return str(value) if value.bit_length() < LONGEST_DECIMAL else hex(value)


def state_text(state: State, nested: bool = False) -> str:
    """Return a state's text for a person. It is the same in every run, and shows fractions and long integers plainly.

    With `nested`, a state that is text stands in quotes, as it does inside a tuple.

    >>> state_text((frozenset({"b", "a"}), 4)), state_text("won")
    ("({'a', 'b'}, 4)", 'won')
    """
    return str(state) if isinstance(state, str) and not nested else _shown(state)


def distinct_texts(states: Iterable[State]) -> list[str]:
    """Return one text for each state, with quotes or a number added where two would look alike.

    >>> distinct_texts([1, "a"]), distinct_texts([1, "1"])
    (['1', 'a'], ['1', "'1'"])
    """
    states = list(states)
    for nested in (False, True):
        texts = [state_text(state, nested) for state in states]
        if len(set(texts)) == len(texts):
            return texts
    return [f"{text} #{number}" for number, text in enumerate(texts, 1)]


def is_storable(state: object, depth: int = 0) -> bool:
    """Return whether the state is built only of what a file can hold without naming a class."""
    if isinstance(state, tuple | frozenset):
        enforce("nesting", depth + 1, "A state is nested too deeply")
        return all(type(part) is int or is_storable(part, depth + 1) for part in state)
    if isinstance(state, float):
        return not math.isnan(state)
    return state is None or isinstance(state, str | numbers.Rational)


def state_literal(state: State) -> str:
    """Return a storable state as Python source, which tells apart even equal values of different types.

    >>> state_literal((1, True, 1.0))
    "(1, True, float('1.0'))"
    """
    if type(state) is int:
        return _literal_integer(state)
    if isinstance(state, tuple):
        return _tuple_text([state_literal(part) for part in state])
    if isinstance(state, frozenset):
        return "frozenset({" + ", ".join(sorted(map(state_literal, state))) + "})" if state else "frozenset()"
    if isinstance(state, str):
        # A reader normalises accents, so those that it would change are written as escapes.
        return str.__repr__(state) if unicodedata.is_normalized("NFC", state) else ascii(str.__str__(state))
    if isinstance(state, float):
        return f"float('{float(state)!r}')"
    if isinstance(state, bool) or not isinstance(state, numbers.Rational):
        return repr(state)
    top, bottom = _literal_integer(int(state.numerator)), _literal_integer(int(state.denominator))
    return top if isinstance(state, numbers.Integral) else f"Fraction({top}, {bottom})"


def name_of(state: State, is_safe: Callable[[str], bool] = bool) -> str:
    """Return the name that `state_named` reads back as this state. Text that `is_safe` may go without quotes.

    >>> name_of("won"), name_of(3), name_of("3"), name_of((1, "a"))
    ('won', '3', "'3'", "(1, 'a')")
    """
    if isinstance(state, str):
        text = str.__str__(state)
        if text.isprintable() and tidy(text) == text and state_named(text) == text and is_safe(text):
            return text
    elif isinstance(state, numbers.Integral) and not isinstance(state, bool):
        return str(mpz(int(state)))
    # Inside quotes too, a reader tidies runs of spaces.
    literal = state_literal(state)
    return literal if literal.isascii() else literal.replace("  ", " \\x20")


# From a name in a file to its state.


def tidy(text: str) -> str:
    """Return the text without unseen differences: stray spaces, and the two ways to store an accent."""
    if text.isascii():
        return text.strip()
    words = unicodedata.normalize("NFC", text).split()
    return " ".join(words).strip("\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}")


def state_named(text: str) -> State:
    """Return the whole number or Python literal that a name spells, or else the text itself. Nothing is run.

    >>> [state_named(text) for text in ("3", "'3'", "(1, Fraction(1, 2))", "print(3)")]
    [3, '3', (1, Fraction(1, 2)), 'print(3)']
    """
    if whole := _WHOLE.fullmatch(text):
        enforce("digits", len(text), "A state's number is too long")
        return int(mpz(whole[1]))
    if _WHOLES.fullmatch(text):
        return tuple(map(int, text[1:-1].split(",")))
    if text.startswith(_LITERAL_OPENINGS):
        with suppress(SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError):
            with silenced("<name>"):  # about a backslash that begins no escape
                expression = ast.parse(text, "<name>", mode="eval").body
            state = _literal_meaning(expression)
            # "(1)" and "'a', 'b'" are names in their own right, not 1 and a tuple.
            brackets_agree = isinstance(state, tuple) == text.startswith("(")
            has_comment = "#" in text[expression.end_col_offset :]
            if brackets_agree and is_storable(state) and not has_comment:
                return state
    return text


def _literal_meaning(node: ast.expr) -> object:
    """Evaluate a literal as ``ast.literal_eval`` does, allowing the three constructors that `state_literal` writes."""
    if isinstance(node, ast.Tuple):
        return tuple(map(_literal_meaning, node.elts))
    if isinstance(node, ast.Set):
        return set(map(_literal_meaning, node.elts))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _CONSTRUCTORS:
        parts = list(map(_literal_meaning, node.args))
        if node.func.id != "Fraction" or all(type(part) is int for part in parts):  # "1e999999999" would be worked out
            return _CONSTRUCTORS[node.func.id](*parts)
    return ast.literal_eval(node)


# From what a user typed to states.


def _loosely(text: str) -> str:
    """Return the text without spaces, quotes, outer brackets and a final comma."""
    return "".join(text.split()).replace("'", "").replace('"', "").strip("()").rstrip(",")


def find_state(states: Iterable[State], text: str) -> State:
    """Return the state that is shown as `text`. Spaces, quotes, brackets and case count only to tell states apart.

    >>> find_state([(1, "a"), (4,)], "1,a"), find_state([(1, "a"), (4,)], "(4)")
    ((1, 'a'), (4,))
    """
    states = list(states)
    texts = distinct_texts(states)
    for simplify in (str, _loosely, lambda name: _loosely(name).casefold()):
        wanted = simplify(text)
        found = [k for k, known in enumerate(texts) if simplify(known) == wanted]
        if len(found) == 1:
            return states[found[0]]
        if found:
            raise ArgumentError(f"{text!r} could be the state {texts[found[0]]} or {texts[found[1]]}.")
    raise NoSuchState(f"There is no state {text!r}. {nearest(text, texts[:MOST_SUGGESTED])}")


def split_names(text: str) -> list[str]:
    """Split at the commas that are outside brackets.

    >>> split_names("mean, outcome((2, 1)),pmf(5)")
    ['mean', 'outcome((2, 1))', 'pmf(5)']
    """
    names, depth = [""], 0
    for letter in text:
        if letter in "([{":
            depth += 1
        elif letter in ")]}":
            depth -= 1
        if letter == "," and depth <= 0:
            names.append("")
        else:
            names[-1] += letter
    return [name.strip() for name in names if name.strip()]


def states_meant(text: str, states: Collection[State], labels: Mapping[str, Iterable[State]], role: str) -> list[State]:
    """Return the states that a user means by `text`, given as the option `role`, such as "until".

    The first reading that fits is taken: a label, a state, a condition on a model's variables, or several labels and
    states with commas between them.

    >>> states_meant("won, 0", range(5), {"won": [3, 4]}, "until")
    [3, 4, 0]
    >>> states_meant("x > 1", [model_state(("x",), [x]) for x in range(4)], {}, "until")
    [(x=2), (x=3)]
    """
    if (label := text.strip().strip('"')) in labels:
        return list(labels[label])
    for state in _exact_readings(text):
        # True equals 1, but does not name it.
        is_known = any(other is state for other in states) if isinstance(state, bool) else state in states
        if is_known:
            return [state]
    try:
        return [find_state(states, text)]
    except ArgumentError as error:
        not_found = error
    if any(sign in text for sign in "=<>") and (models := [s for s in states if isinstance(s, ModelState)]):
        return [models[place] for place in satisfying(models[0]._fields, models, text.replace(",", " & "), role)]
    if split_names(text) not in ([], [text]):
        meant = (state for name in split_names(text) for state in states_meant(name, states, labels, role))
        return list(dict.fromkeys(meant))
    if not isinstance(not_found, NoSuchState):  # the text fits several states
        raise ArgumentError(f"{role}: {not_found}")
    shown = distinct_texts(state for state in islice(states, MOST_SUGGESTED) if not isinstance(state, ModelState))
    raise NoSuchState(f"{role}: there is no state or label {brief(text)}. {nearest(text, [*labels, *shown])}")


def _exact_readings(text: str) -> list[State]:
    """Return the values that the text may spell, the likeliest first. A model writes True as true."""
    literal = state_named(tidy(text))
    in_python = state_named(tidy(re.sub(r"\b(true|false)\b", lambda word: word[0].title(), text)))
    # Where 1 and "1" are both states, it is the number that is shown as 1.
    return [literal, text, in_python] if state_text(literal) == text else [text, literal, in_python]


def satisfying(variables: Sequence[str], states: Sequence[Sequence[object]], text: str, role: str) -> list[int]:
    """Return the places of the states in which a condition on their variables holds."""
    from exactgames.expressions.evaluation import evaluate
    from exactgames.expressions.functions import NoValue
    from exactgames.expressions.syntax import parse
    from exactgames.expressions.trees import free_names

    truths = {"true": mpq(1), "false": mpq(0)}
    try:
        condition = parse(text, "condition", implicit=False)
        used = free_names(condition)
        if unknown := sorted(used - {*variables, *truths}):
            raise ArgumentError(f"there is no variable {unknown[0]}. {nearest(unknown[0], variables)}")

        def holds(state: Sequence[object]) -> bool:
            values = {name: read_number(value) for name, value in zip(variables, state) if name in used}
            return bool(evaluate(condition, truths | values))

        answers = {state: holds(state) for state in set(states)}
        return [place for place, state in enumerate(states) if answers[state]]
    except (ArgumentError, FormulaError, NoValue) as error:
        raise ArgumentError(f"{role}: {error}") from None
