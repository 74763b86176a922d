"""Our own JSON format, which loses nothing. docs/json-format.md defines it."""

import json
import numbers
from itertools import count
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, NoReturn, TypeAlias

from exactgames.chain.listed import ListedChain
from exactgames.chain.moves import State, Step
from exactgames.chain.state_names import ModelState, model_state_type
from exactgames.errors import FileError, brief, nearest
from exactgames.formats.file_contents import Listing
from exactgames.formats.marks import set_reward
from exactgames.formats.names import storable
from exactgames.formats.source import SourceFile, notice
from exactgames.formats.values import Speller, Written, reads_back
from exactgames.numbers.convert import to_text
from exactgames.numbers.fraction import exact
from exactgames.numbers.reading import read_text
from exactgames.runtime.files import write_text
from exactgames.runtime.limits import enforce

if TYPE_CHECKING:
    from sympy import Symbol

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"

FORMAT = "exactgames-chain"
VERSION = 1
REQUIRED = ("format", "version", "states", "start", "endings", "moves")
OPTIONAL = ("variables", "symbols", "labels", "rewards", "averaged")
SAFE_INTEGER = 2**53  # many JSON readers round larger ones
SHORT_INTEGER = 100  # digits; Python itself refuses to read much longer ones


# Writing.


def write(chain: ListedChain, path: Path) -> None:
    spell = SymbolTable()
    number = {state: i for i, state in enumerate(chain.states)}
    start, first = chain._data.start_chances(), chain.states[0]
    are_alike = all(type(state) is type(first) for state in number)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "variables": first._fields if isinstance(first, ModelState) and are_alike else None,
        "states": [encode_state(state) for state in storable(number, path)],
        "start": [[number[state], spell(chance)] for state, chance in start.items()],
        "endings": tuple(sorted(map(number.__getitem__, chain.endings))),
        "moves": [
            [i, number[target], spell(chance), spell(reward)] if reward != 0 else [i, number[target], spell(chance)]
            for state, i in number.items()
            for target, chance, reward in chain.moves(state)
        ],
        "labels": {name: sorted(map(number.__getitem__, members)) for name, members in chain.labels.items()},
        "rewards": {
            name: [[number[state], number[target], spell(value)] for (state, target), value in table.items()]
            for name, table in chain.rewards.items()
        },
        "averaged": tuple(chain._data.averaged or ()),
        "symbols": spell.declarations(),
    }
    members = (f' "{key}": {_laid_out(value)}' for key, value in document.items() if value or key in REQUIRED)
    write_text(path, "{\n" + ",\n".join(members) + "\n}\n")


def _laid_out(value: object) -> str:
    """Return a value as JSON. A list has one item on each line, so that files can be read and compared."""
    if isinstance(value, list) and len(value) > 1:
        return "[\n  " + ",\n  ".join(map(json.JSONEncoder(check_circular=False).encode, value)) + "\n ]"
    return json.dumps(value)


# Reading.


class _Decimal(float):
    """A JSON number with a point or an exponent, which keeps the digits that were written."""

    def __init__(self, text: str) -> None:
        self.text = text


def _integer(text: str) -> int:
    return int(text) if len(text) < SHORT_INTEGER else int(read_text(text) or 0)


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    """Return the members of a JSON object, and refuse it if it repeats a key."""
    if len(members := dict(pairs)) < len(pairs):
        raise FileError(f"The key {brief(mode(key for key, _ in pairs))} appears twice.")
    return members


def _constant(text: str) -> NoReturn:
    """Refuse NaN and Infinity, which Python's parser accepts."""
    raise FileError(f"{text} is not a finite number.")


def read(source: SourceFile) -> Listing:
    text = source.text()
    try:
        document = json.loads(
            text, parse_float=_Decimal, parse_int=_integer, parse_constant=_constant, object_pairs_hook=_object
        )
        if isinstance(document, dict) and "nodes" in document and "format" not in document:
            from exactgames.formats.graphs import read_node_link

            return read_node_link(document, source, decode_state)
        return _JsonReader(document, source).listing()
    except json.JSONDecodeError as error:
        cut = "" if text.rstrip().endswith("}") else " Is it cut off?"
        raise FileError(f"Line {error.lineno}, column {error.colno} is not JSON: {error.msg}.{cut}") from None
    except RecursionError:
        raise FileError("It is nested too deeply for Python to read.") from None


class _JsonReader:
    """A reader that checks a parsed document against our format, and lists what it holds."""

    def __init__(self, document: Json, source: SourceFile) -> None:
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise FileError(f'It is not a saved chain, which has "format": "{FORMAT}", nor a node-link graph.')
        version = document.get("version")
        if version != VERSION or isinstance(version, bool):
            newer = " Upgrade exactgames to read it." if isinstance(version, int) and version > VERSION else ""
            raise FileError(f'Its "version" is {brief(version)}, and this release reads version {VERSION}.{newer}')
        for key in REQUIRED:
            if key not in document:
                raise FileError(f'The key "{key}" is missing.')
        for key in document.keys() - {*REQUIRED, *OPTIONAL}:
            notice(source.path, f"The key {brief(key)} is not known, and was ignored. {nearest(key, OPTIONAL)}")
        self.document, self.values = document, source.values
        self.values.reads_floats = False
        self.values.declared = {alias: decode_symbol(alias, item) for alias, item in self._table("symbols").items()}
        self.states = self._states()

    def _table(self, key: str) -> dict[str, Json]:
        if not isinstance(table := self.document.get(key, {}), dict):
            raise FileError(f'"{key}" should be an object, not {brief(table)}.')
        return table

    def _states(self) -> list[State]:
        items = _items(self.document["states"], "states")
        enforce("states", len(items), f"The file has {len(items):,} states")
        states = list(map(decode_state, items))
        if variables := _items(self.document.get("variables", []), "variables"):
            names = tuple(name for name in variables if isinstance(name, str))
            fitting = [state for state in states if isinstance(state, tuple) and len(state) == len(names)]
            if len(names) < len(variables) or len(fitting) < len(states):
                raise FileError('"variables" should name the parts of every state.')
            states = list(map(model_state_type(names), fitting))
        if None in states:
            raise FileError("null cannot be a state.")
        if len(set(states)) < len(states):
            raise FileError(f"The state {brief(mode(states))} is listed twice.")
        return states

    def _state(self, index: Json, key: str) -> State:
        if type(index) is not int or not 0 <= index < len(self.states):
            raise FileError(
                f'"{key}" has {brief(index)} where a state\'s number, 0 to {len(self.states) - 1}, should be.'
            )
        return self.states[index]

    def _value(self, item: Json, key: str, at: int) -> Written:
        if isinstance(item, bool) or not isinstance(item, str | int | _Decimal):
            raise FileError(f'Item {at} of "{key}" has {brief(item)} where a number or a formula should be.')
        text = item.strip() if isinstance(item, str) else to_text(item) if isinstance(item, int) else item.text
        return self.values.read(text, lambda: f'Item {at} of "{key}"')

    def listing(self) -> Listing:
        listing = Listing({state: [] for state in self.states}, may_be_cut=True)
        for at, (i, chance) in enumerate(_records(self.document["start"], "start", lengths=(2,)), 1):
            state = self._state(i, "start")
            listing.start[state] = listing.start.get(state, 0) + self._value(chance, "start", at).number
        if not listing.start:
            raise FileError('"start" is empty.')
        for at, (i, j, chance, *reward) in enumerate(_records(self.document["moves"], "moves", lengths=(3, 4)), 1):
            target = self._state(j, "moves")
            move = Step(target, self._value(reward[0], "moves", at).number) if reward else target
            listing.moves[self._state(i, "moves")].append((move, self._value(chance, "moves", at)))
        listing.endings = [self._state(i, "endings") for i in _items(self.document["endings"], "endings")]
        for name, members in self._table("labels").items():
            listing.labels[name] = [self._state(i, name) for i in _items(members, name)]
        for name, table in self._table("rewards").items():
            listing.rewards[name] = {}
            for at, (i, j, value) in enumerate(_records(table, name, lengths=(3,)), 1):
                pair = self._state(i, name), self._state(j, name)
                set_reward(listing, name, pair, self._value(value, name, at).number, f'Item {at} of "{name}"')
        for marked in _items(self.document.get("averaged", []), "averaged"):
            if not isinstance(marked, str):
                raise FileError(f'"averaged" has {brief(marked)} where the name of a reward should be.')
            listing.averaged[marked] = 1
        return listing


def _items(value: Json, key: str) -> list[Json]:
    if not isinstance(value, list):
        raise FileError(f'"{key}" should be a list, not {brief(value)}.')
    return value


def _records(value: Json, key: str, lengths: tuple[int, ...]) -> list[list[Json]]:
    records = []
    for at, item in enumerate(_items(value, key), 1):
        if not isinstance(item, list) or len(item) not in lengths:
            raise FileError(
                f'Item {at} of "{key}" should be a list of {" or ".join(map(str, lengths))}, not {brief(item)}.'
            )
        records.append(item)
    return records


# States and symbols, both ways.


def encode_state(state: State) -> Json:
    """Return a storable state as JSON. What JSON has no type for becomes an object whose one key names the type.

    >>> from fractions import Fraction
    >>> encode_state((1, "a", frozenset({2}), Fraction(1, 3)))
    [1, 'a', {'frozenset': [2]}, {'fraction': '1/3'}]
    """
    if state is None or isinstance(state, bool | str) or (type(state) is int and abs(state) < SAFE_INTEGER):
        return state
    if isinstance(state, tuple):
        return list(map(encode_state, state))
    if isinstance(state, frozenset):
        return {"frozenset": sorted(map(encode_state, state), key=json.dumps)}
    if isinstance(state, float):
        return {"float": repr(float(state))}
    if isinstance(state, numbers.Integral):
        return int(state) if abs(int(state)) < SAFE_INTEGER else {"integer": to_text(state)}
    return {"fraction": to_text(state)}


def decode_state(item: object, depth: int = 1) -> State:
    """Return the state that `encode_state` turns into this JSON."""

    def parts(items: list[object]) -> list[State]:
        enforce("nesting", depth, "A state in the file is nested too deeply")
        return [decode_state(part, depth + 1) for part in items]

    if item is None or isinstance(item, int | str):
        return item
    if isinstance(item, float):
        return float(item)
    if isinstance(item, list):
        return tuple(parts(item))
    if isinstance(item, dict) and len(item) == 1:
        [(kind, content)] = item.items()
        if kind in ("tuple", "frozenset") and isinstance(content, list):
            return tuple(parts(content)) if kind == "tuple" else frozenset(parts(content))
        if isinstance(content, str) and (number := _decode_number(kind, content)) is not None:
            return number
    raise FileError(f"{brief(item)} is not a state.")


def _decode_number(kind: str, text: str) -> State | None:
    """Return the float, fraction or integer that the text spells, or None if it spells none of that kind."""
    number = read_text(text)
    if number is None:
        return float(text) if kind == "float" and text in ("inf", "-inf") else None
    if kind == "float" and not set(text) & set("/%⁄−"):  # signs that we read and float() does not
        return float(text)
    if kind == "fraction":
        return exact(number)
    if kind == "integer" and number.denominator == 1:
        return int(number)
    return None


class SymbolTable(Speller):
    """A speller that gives an alias to each symbol whose own name is taken or would not read back."""

    def __init__(self) -> None:
        super().__init__()
        self.aliases: dict[Symbol, str] = {}

    def name(self, symbol: "Symbol") -> str:
        import sympy

        if symbol not in self.aliases:
            taken = set(self.aliases.values())
            usable = symbol.name.isidentifier() and reads_back(symbol.name, sympy.Symbol(symbol.name))
            spare = next(name for i in count() if (name := f"symbol{i}") not in taken)
            self.aliases[symbol] = symbol.name if usable and symbol.name not in taken else spare
        return self.aliases[symbol]

    def declarations(self) -> dict[str, Json]:
        """Return the name and assumptions of each symbol that its alias alone would not bring back."""
        symbols = {alias: symbol for symbol, alias in self.aliases.items()}
        return {
            alias: {"name": symbol.name, "assumptions": dict(sorted(symbol.assumptions0.items()))}
            for alias, symbol in sorted(symbols.items())
            if alias != symbol.name or symbol.assumptions0 != {"commutative": True}
        }


def decode_symbol(alias: str, item: Json) -> "Symbol":
    """Return the symbol that an entry of `SymbolTable.declarations` describes."""
    import sympy

    name, assumptions = (item.get("name"), item.get("assumptions", {})) if isinstance(item, dict) else (None, None)
    if isinstance(name, str) and isinstance(assumptions, dict) and all(type(a) is bool for a in assumptions.values()):
        try:
            if (symbol := sympy.Symbol(name, **assumptions)).is_commutative:
                return symbol
        except (TypeError, ValueError):
            pass
    raise FileError(f"The symbol {brief(alias)} needs a name and consistent assumptions, not {brief(item)}.")
