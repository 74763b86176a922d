"""A JANI model, restated so that Storm builds it right.

Storm holds constants in 64 bits, and works out conditions and updates in floats. So constants and functions are put in
and worked out exactly, and what is left for floats is in whole numbers, whose size is checked afterwards.
"""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

from exactgames.errors import FileError, brief
from exactgames.formats.model_states import Columns
from exactgames.formats.storm_prism import whole_terms as whole
from exactgames.formats.storm_prism.storm_program import LARGEST_IN_FLOATS, missing, shown
from exactgames.formats.storm_prism.storm_terms import PrismTerm, applied, is_small, literal, named
from exactgames.runtime.limits import enforce

Json: TypeAlias = Any  # whatever it is, it is checked as it is read

_OPERATORS = {
    "∨": "OR", "∧": "AND", "⇒": "IMPLIES", "¬": "NOT", "=": "EQUAL", "≠": "NOT_EQUAL", "<": "LESS", ">": "GREATER",
    "≤": "LESS_OR_EQUAL", "≥": "GREATER_OR_EQUAL", "+": "PLUS", "-": "MINUS", "*": "TIMES", "/": "DIVIDE", "%": "MOD",
    "pow": "POWER", "log": "LOG", "min": "MIN", "max": "MAX", "floor": "FLOOR", "ite": "ITE", "aa": "ITEM",
}  # fmt: skip
_SIGNS = {op: sign for sign, op in _OPERATORS.items()}
_KEYS = {"ite": ("if", "then", "else"), "aa": ("exp", "index")}


def parts(expression: Json) -> Iterator[Json]:
    """Yield a JSON value and every value within it."""
    yield expression
    if isinstance(expression, dict | list):
        for part in expression.values() if isinstance(expression, dict) else expression:
            yield from parts(part)


def assigned(within: Json) -> set[str]:
    """Return the names of the variables that are assigned to in this part of a model."""
    return {_variable(part["ref"]) for part in parts(within) if isinstance(part, dict) and "ref" in part}


def _variable(ref: Json) -> str:
    return ref if isinstance(ref, str) else _variable(ref["exp"])


def base_type(kind: Json) -> str:
    """Return "bool", "int" or "real" for a JANI type, which may be a bounded type or an array."""
    return kind if isinstance(kind, str) else base_type(kind["base"])


def _derived(op: str, term: PrismTerm) -> PrismTerm:
    """Return the unary operator -, abs, sgn, ceil or trc applied to a term, spelt with the other operators."""
    if op == "-":
        return whole.negated(term)
    if op == "abs":
        return whole.absolute(term)
    if op == "sgn":
        return whole.if_negative(term, literal(-1), whole.if_negative(whole.negated(term), whole.ONE, whole.ZERO))
    ceiling = whole.negated(applied("FLOOR", whole.negated(term)))
    return ceiling if op == "ceil" else whole.if_negative(term, ceiling, applied("FLOOR", term))


def _array(items: list[PrismTerm]) -> PrismTerm:
    """Return the term for an array. It has "[" among its names, so that nothing takes it for a constant to work out."""
    return PrismTerm("ARRAY", tuple(items), names=frozenset("[").union(*(item.names for item in items)), text="[...]")


class RestatedJani:
    """A JANI model restated for Storm. Call `model` for the model to build, and then `check` on the built states."""

    def __init__(self, model: Json, given: Mapping[str, PrismTerm]) -> None:
        self.original, self.changing = model, assigned(model["automata"])
        self.numbers: dict[Fraction, str] = {}  # constants for Storm to define, since it reads those exactly
        self.in_floats: list[PrismTerm] = []
        self.values: dict[str, PrismTerm] = dict(given)
        self.definitions: ChainMap[str, Json] = ChainMap({c["name"]: c for c in model.get("constants", [])})
        self.unset = [name for name, c in self.definitions.items() if "value" not in c and name not in given]
        self._enter(model)

    def _enter(self, owner: Json) -> None:
        """Bring the names of the model, or of an automaton, into scope."""
        own = [*owner.get("variables", []), *owner.get("functions", [])]
        self.definitions = self.definitions.new_child({item["name"]: item for item in own})

    # Reading expressions.

    def meaning(self, name: str) -> PrismTerm:
        """Return the term for a name. A variable that never changes gets its value, as Storm makes it a constant."""
        if name in self.unset:
            raise missing(self.unset)
        definition = self.definitions.get(name, {})
        if "value" in definition and name not in self.values:
            self.values[name] = self.term(definition["value"])
        is_fixed = name not in self.changing and not definition.get("transient")
        if is_fixed and definition.get("initial-value") is not None:
            return self.term(definition["initial-value"])
        return self.values.get(name) or named(name)

    def term(self, expression: Json, bound: Mapping[str, PrismTerm] = {}) -> PrismTerm:
        """Return an expression as a term. `bound` has the arguments of a function, or an array's index, around it."""
        if isinstance(expression, int | Fraction):
            return literal(expression)
        if isinstance(expression, str):
            return bound.get(expression) or self.meaning(expression)
        op = expression.get("op")
        if op == "call":
            function = self.definitions[expression["function"]]
            pairs = zip(function["parameters"], expression["args"])
            return self.term(function["body"], {p["name"]: self.term(given, bound) for p, given in pairs})
        if op == "av":
            return _array([self.term(item, bound) for item in expression["elements"]])
        if op == "ac":
            enforce("terms", length := int(self.amount(expression["length"], bound)), "An array is too long")
            return _array(
                [self.term(expression["exp"], {**bound, expression["var"]: literal(i)}) for i in range(length)]
            )
        if op in ("-", "abs", "sgn", "ceil", "trc") and "exp" in expression:
            return _derived(op, self.term(expression["exp"], bound))
        if op not in _OPERATORS:
            raise FileError(f"Storm cannot work out {brief(op or expression)} exactly. Write it with plain arithmetic.")
        keys = _KEYS.get(op, ("exp",) if "exp" in expression else ("left", "right"))
        operands = [self.term(expression[key], bound) for key in keys]
        if op != "aa":
            return applied(_OPERATORS[op], *operands)
        array, index = operands
        if array.op == "ARRAY" and index.value in range(len(array.operands)):
            return array.operands[int(index.value or 0)]
        return PrismTerm("ITEM", (array, index), names=array.names | index.names, text=f"{array}[{index}]")

    def amount(self, expression: Json, bound: Mapping[str, PrismTerm] = {}) -> Fraction:
        if (value := self.term(expression, bound).value) is None:
            raise FileError(f"{brief(expression)} must be a rational constant.")
        return Fraction(value)

    # Writing them.

    def _written(self, term: PrismTerm, is_exact: bool) -> Json:
        """Return a term as JANI, for Storm's exact arithmetic if `is_exact`, and otherwise for its floats."""
        if isinstance(term.value, bool):
            return term.value
        if term.value is not None:
            if is_small(term) or not is_exact:
                return max(-LARGEST_IN_FLOATS, min(int(term.value), LARGEST_IN_FLOATS))  # beyond that, `check` refuses
            return self.numbers.setdefault(Fraction(term.value), f"_number_{len(self.numbers)}")
        if term.op == "NAME":
            return term.text
        if is_exact and term.op == "MOD":
            return self._written(whole.remainder(*term.operands), is_exact)
        is_root = term.op == "POWER" and whole.in_whole_numbers(term.operands[1]).bottom.value != 1
        if is_root or term.op == "LOG":
            raise FileError(f"Storm cannot work out {shown(term)} exactly. Write out its values as fractions.")
        sign = _SIGNS.get(term.op, "av")
        deciding = {"ite": 0, "aa": 1}.get(sign) if is_exact else None  # the operand that floats work out even there
        operands = [
            self._decided(part) if i == deciding else self._written(part, is_exact)
            for i, part in enumerate(term.operands)
        ]
        if sign == "av":
            return {"op": sign, "elements": operands}
        if sign == "/" and not is_exact:  # a function keeps Storm from turning x*7/10 into x*0.7
            operands[0] = {"op": "max", "left": operands[0], "right": -1e18}
        return {"op": sign, **dict(zip(_KEYS.get(sign, ("left", "right") if operands[1:] else ("exp",)), operands))}

    def _decided(self, term: PrismTerm, is_update: bool = False) -> Json:
        """Return a condition or a whole number as JANI in whole numbers, for Storm's floats. Keep it for `check`."""
        for name in term.names:
            if base_type(self.definitions.get(name, {}).get("type", "int")) == "real":
                raise FileError(f"Storm would work out {shown(term)} in floating point. Write out {name} in it.")
        number = whole.in_whole_numbers(term)
        result = whole.floor(number)
        if number.bottom.value != 1:
            if term.value is not None or not is_update:
                raise FileError(f"{shown(term)} must be a whole number. Use floor or ceil.")
            # A value that is not whole is made one that is out of bounds, which Storm refuses.
            is_whole = applied("EQUAL", whole.remainder(*number), whole.ZERO)
            result = applied("ITE", is_whole, result, literal(LARGEST_IN_FLOATS - 1))
        self.in_floats.append(result)
        return self._written(result, is_exact=False)

    def decided(self, expression: Json) -> Json:
        """Restate a condition or a whole number, which Storm works out in floats."""
        return self._decided(self.term(expression))

    def exact(self, expression: Json) -> Json:
        """Restate a probability, a rate or a reward, which Storm works out exactly."""
        return self._written(self.term(expression), is_exact=True)

    def _value(self, variable: str, expression: Json) -> Json:
        definition = self.definitions[variable]
        if base_type(definition["type"]) == "real":
            return self.exact(expression)
        return self._decided(self.term(expression), is_update=not definition.get("transient"))

    def _restated(self, part: Json) -> Json:
        """Restate any part of the model but an expression. Those within are known by the keys that they stand under."""
        if isinstance(part, list):
            return list(map(self._restated, part))
        if not isinstance(part, dict):
            return part
        if "edges" in part:
            self._enter(part)
        restated = {}
        for key, value in part.items():
            if key in ("guard", "restrict-initial", "time-progress", "probability", "rate"):
                restated[key] = {"exp": (self.exact if key in ("probability", "rate") else self.decided)(value["exp"])}
            elif key in ("lower-bound", "upper-bound") or (key == "index" and "op" in part):
                restated[key] = self.decided(value)
            elif key in ("value", "initial-value") and value is not None:
                restated[key] = self._value(_variable(part.get("ref") or part["name"]), value)
            elif key not in ("constants", "functions", "properties", "metadata") and not key.startswith("x-"):
                restated[key] = self._restated(value)
        if restated.get("rate") == {"exp": 0}:  # which Storm refuses, though it only disables the edge
            restated |= {"guard": {"exp": False}, "rate": {"exp": 1}}
        if "edges" in part:
            self.definitions = self.definitions.parents
        return restated

    def model(self, asked: Json | None) -> Json:
        """Return the restated model with only the property `asked`, whose expressions must be restated already."""
        model = self._restated(self.original)
        model["constants"] = [{"name": name, "type": "real"} for name in self.numbers.values()]
        model["features"] = sorted({*model.get("features", []), "derived-operators"})
        model["properties"] = [asked] if asked else []
        return model

    def check(self, columns: Columns) -> None:
        """Refuse a term that may reach 2^53, judged by the ranges of the variables in the built states.

        Those ranges suffice, since the first mistake of the floats would be in a state that has its true values.
        """
        wholes = {name: column for name, column in columns.items() if type(column[0]) is int}
        pairs = [(name, int(end(column))) for name, column in wholes.items() for end in (min, max)]

        @cache
        def range_of(variable: str) -> tuple[int, int]:
            """Storm may add to a name, for an automaton's own variable or the items of an array."""
            values = [value for name, value in pairs if variable in name] or [0, 1, *(value for _, value in pairs)]
            return min(values), max(values)

        for term in self.in_floats:
            whole.range_within_floats(term, range_of)
