"""Storm's DRN format. What DRN has no place for is written in comments, which Storm skips and we read."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, cast

from gmpy2 import mpq

from exactgames.analysis.structure import everywhere
from exactgames.chain.listed import ListedChain
from exactgames.chain.moves import Start, State
from exactgames.chain.state_names import model_state_type, name_of, state_named
from exactgames.errors import FileError, brief
from exactgames.formats.averages import MARKS, cancels_for_ever
from exactgames.formats.file_contents import OWN_REWARD, Choice, Listing, WrittenMove
from exactgames.formats.names import storable
from exactgames.formats.source import SourceFile, notice, numbered_lines
from exactgames.formats.storm_prism.numbered import (
    count,
    model_kind,
    refuse_type,
    require_line_end,
    state_count,
    state_number,
)
from exactgames.formats.values import Speller, Written, significant_figures
from exactgames.numbers.convert import divide, is_rational, sums_by_key, to_text
from exactgames.numbers.reading import is_sympy
from exactgames.numbers.types import Number, Scalar
from exactgames.runtime.files import write_text

if TYPE_CHECKING:
    from sympy import Expr

    from exactgames.formats.samples import Samples

ENDINGS_NOTE = "// endings"
START_NOTE = "// random start"
INIT_NOTE = "// the label init"
NAME_NOTE = "// name"
SQUARED = "_squared_"  # opens the name of a reward that `parse` takes as the square of another
EXPORTED_FIGURES = 10  # of a float, by default
EXPORTED_NOISE = mpq(1, 10**5)  # in a sum of rates, of which Storm writes only six figures

_STATE = re.compile(r"state\s+(?P<number>\S+)\s*(?:!(?P<exit>[^\s\[]+)\s*)?(?:\[(?P<rewards>[^\]]*)\])?(?P<labels>.*)")
_ACTION = re.compile(r"action(?:\s+[^\s\[]+)?\s*(?:\[(?P<rewards>[^\]]*)\])?")
_LABEL = re.compile(r'"([^"]*)"|(\S+)')
_ON_NEXT_LINE = ("@parameters", "@reward_models", "@nr_states", "@nr_choices")
_VARIABLE_VALUE = re.compile(r"(!?\w+|\w+=-?[0-9]{1,19})?")  # !done, x=3, or nothing for a boolean that is true
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z_0-9]*")


# Reading.


def read(source: SourceFile) -> Listing:
    text = source.text()
    reader = _DrnReader(source, text)
    require_line_end(text)
    listing = reader.listing
    if reader.header.get("@value_type") == "double":
        _require_unrounded(reader, source)
    if ENDINGS_NOTE in reader.header:
        listing.endings = listing.labels.get(reader.header[ENDINGS_NOTE], [])
    size = len(listing.moves)
    if reader.header.get(START_NOTE) == str(size - 1):
        size -= 1
        _take_random_start(listing, size)
    if INIT_NOTE in reader.header:
        listing.start = listing.start or dict.fromkeys(listing.labels.get("init", []), mpq(1))
        listing.labels["init"] = listing.labels.pop(reader.header[INIT_NOTE], [])
    if all(state in reader.names for state in range(size)):
        listing.rename([state_named(reader.names[state]) for state in range(size)])
    else:
        _name_states(listing, reader.valuations)
    listing.adopt_own_reward()
    return listing


def parse(source: SourceFile, samples: "Samples", in_states: bool = True, on_moves: bool = True) -> Listing:
    """List the samples of a model that Storm has exported, by their numbers.

    `in_states` and `on_moves` say which kinds of reward to keep. Storm has put one mean in place of the rewards of all
    the moves from a state. So that gains and losses which cancel leave a trace, a further reward may hold their
    squares.
    """
    reader = _DrnReader(source, samples.text, in_states, on_moves, samples)
    listing = reader.listing
    for name in [name for name in listing.rewards if name.startswith(SQUARED)]:
        listing.earning[name.removeprefix(SQUARED)] = {cast(int, i) for i, _ in listing.rewards.pop(name)}
    listing.averaged = {name: 1 for name, _, _ in reader.on_moves if name in listing.rewards}
    listing.may_be_cut = False
    return listing


class _DrnReader:
    """A reader that lists the states by number, and keeps what the header and the comments say besides."""

    def __init__(
        self,
        source: SourceFile,
        text: str,
        in_states: bool = True,
        on_moves: bool = True,
        samples: "Samples | None" = None,
    ) -> None:
        self.values = source.values
        self.listing = Listing(may_be_cut=True, samples=samples)
        self.header: dict[str, str] = {}
        self.placeholders: dict[str, Written] = {}
        self.names: dict[int, str] = {}
        self.valuations: dict[int, str] = {}  # as Storm notes them
        self.in_states: list[tuple[str, int, Scalar]] = []  # each reward's name, state and amount
        self.on_moves: list[tuple[str, int, Scalar]] = []
        self.exit_rate = ""  # that the latest state claims, in continuous time
        self.rewarded: set[Written] = set()
        self._counts_moves = on_moves
        self._amounts: dict[str, dict[str, Scalar]] = {}  # by the text in the brackets
        lines = numbered_lines(text)
        self._read_header(lines)
        self._read_body(lines)
        for name in self.header.get("@reward_models", "").split():
            self.listing.rewards[name] = {}
        for earned in self.in_states if in_states else ():
            self.listing.reward_in(*earned)
        for earned in self.on_moves:
            self.listing.reward_leaving(*earned)

    def _read_header(self, lines: Iterator[tuple[int, str]]) -> None:
        awaited = None
        for number, raw in lines:
            line = raw.strip()
            keyword, _, value = (part.strip() for part in line.partition(":"))
            if line.startswith("//"):
                self.header[keyword] = value
            elif awaited and not line.startswith("@"):
                if line or not self.header[awaited]:
                    self.header[awaited] = raw
                if awaited == "@nr_states" and line:
                    self.size = state_count(line, number)
                awaited = None if line else awaited
            elif keyword in _ON_NEXT_LINE:
                self.header[keyword], awaited = "", keyword
            elif keyword in ("@type", "@value_type", "@placeholders", "@model"):
                self.header[keyword], awaited = value, None
                if keyword == "@type":
                    self.listing.kind = model_kind(value)
                elif "interval" in value:
                    refuse_type("IDTMC")
                elif keyword == "@model":
                    break
            elif line.startswith("$"):
                self.placeholders[keyword] = self.values.read(value, f"Line {number}")
            elif line:
                raise FileError(f"Line {number}, {brief(line)}, does not belong in the header of a DRN file.")
        for keyword in ("@type", "@nr_states", "@model"):
            if keyword not in self.header or (keyword == "@nr_states" and not self.header[keyword].strip()):
                raise FileError(f"The header has no {keyword}. Is the file cut off?")

    def _read_body(self, lines: Iterator[tuple[int, str]]) -> None:
        moves, state, has_action = self.listing.moves, -1, False
        samples = self.listing.samples
        row: list[WrittenMove] = []  # of the latest action
        for number, raw in lines:
            if not (line := raw.strip()):
                continue
            if line[0].isdecimal() and has_action:
                target, _, value = line.partition(":")
                row.append((state_number(target.strip(), number, self.size), self._value(value, number)))
            elif line.startswith("//["):
                self.valuations[state] = line.removeprefix("//[").removesuffix("]")
            elif line.startswith(f"{NAME_NOTE}: "):
                self.names[state] = line.removeprefix(f"{NAME_NOTE}: ")
            elif match := _STATE.fullmatch(line):
                if state >= 0 and not row and self.listing.kind == "MDP":
                    raise FileError(f"Line {number} opens a state, but state {state} lacks a move.")
                state, has_action, row = samples.firsts[len(moves)] if samples else state + 1, False, []
                self._open_state(state, match, number)
            elif (match := _ACTION.fullmatch(line)) and state >= 0:
                if has_action and self.listing.kind != "MDP":
                    raise FileError(f"Line {number} gives state {state} a second action, as only an MDP may have.")
                if has_action and not row:
                    raise FileError(f"Line {number} opens an action, but the one before has no move.")
                has_action, row = True, []
                self._open_action(state, row, self._earned(match["rewards"], number) if self._counts_moves else {})
            elif not line.startswith("//"):
                raise FileError(f"Line {number}, {brief(line)}, is not the state, action or move that is due.")
        if len(self.listing.states) < self.size or not (row or (has_action and self.exit_rate == "0")):
            done = len(moves) - 1 if moves and not row else len(moves)  # the last may be only half read
            raise FileError(f"It ends after {done:,} of its {self.size:,} states. Is it cut off?")
        if self.exit_rate and self.listing.kind == "CTMC":
            rate, listed = self._value(self.exit_rate, number).number, sum(value.number for _, value in row)
            slack = EXPORTED_NOISE if self.header.get("@value_type") == "double" else 0
            if is_rational(share := divide(listed, rate or 1)) and rate != 0 and share < 1 - slack:
                raise FileError(f"The last state claims the rate {rate}, but its moves have {listed}. Is it cut off?")
        claimed, found = self.header.get("@nr_choices", "").strip(), sum(map(len, self.listing.choices))
        if self.listing.kind == "MDP" and not samples and claimed not in ("", str(found)):
            raise FileError(f"The header claims {claimed} choices, but there are {found:,}. Is it cut off?")

    def _open_action(self, state: int, row: list[WrittenMove], earned: dict[str, Scalar]) -> None:
        if self.listing.kind == "MDP":
            self.listing.choices[-1].append(Choice(row, {name: {None: value} for name, value in earned.items()}))
        else:
            self.listing.moves[state] = row
            self.on_moves += [(name, state, value) for name, value in earned.items()]

    def _open_state(self, state: int, match: re.Match[str], line: int) -> None:
        if count(match["number"], line) != state or state >= self.size:
            due = f"state {state} is due" if state < self.size else f"the header claims only {self.size} states"
            raise FileError(f"Line {line} opens state {match['number']}, but {due}.")
        self.listing.moves[state], self.exit_rate = [], match["exit"] or ""
        self.listing.choices += [[]] if self.listing.kind == "MDP" else []
        self.in_states += [(name, state, value) for name, value in self._earned(match["rewards"], line).items()]
        for quoted, plain in _LABEL.findall(match["labels"]):
            if plain.startswith("//"):
                break
            self.listing.labels.setdefault(quoted or plain, []).append(state)

    def _value(self, text: str, line: int) -> Written:
        text = text.strip()
        if text.startswith("["):
            refuse_type("IDTMC")
        return self.placeholders.get(text) or self.values.read(text, lambda: f"Line {line}")

    def _earned(self, rewards: str | None, line: int) -> dict[str, Scalar]:
        """Return the rewards in brackets after a state or an action by name, without those that are 0."""
        if not rewards:
            return {}
        if rewards in self._amounts:
            return self._amounts[rewards]
        texts, heading = rewards.split(","), self.header.get("@reward_models", "")
        names = heading.split()
        if len(names) < len(texts):  # a space follows each name, even an empty one
            names = [name or OWN_REWARD for name in heading.removesuffix(" ").split(" ")]
        if len(set(names)) != len(texts):
            raise FileError(f"Line {line} has {len(texts)} rewards, but the header names {len(heading.split())}.")
        for name in names:
            self.listing.rewards.setdefault(name, {})
        values = [self._value(text, line) for text in texts]
        self.rewarded.update(value for value in values if value.is_rational)
        self._amounts[rewards] = {name: value.number for name, value in zip(names, values) if value.number != 0}
        return self._amounts[rewards]


def _require_unrounded(reader: _DrnReader, source: SourceFile) -> None:
    """Refuse an export in floating point whose decimals are so long that they were rounded, unless they are snapped."""
    listing = reader.listing
    rows = [*listing.moves.values(), *(choice.moves for choices in listing.choices for choice in choices)]
    chances = {value for row in rows for _, value in row}
    for values, may_snap in (reader.rewarded, False), (chances, listing.kind != "CTMC"):
        long = [v.text for v in values if not v.literal and significant_figures(v.text) >= EXPORTED_FIGURES]
        if long and not (may_snap and source.snap):
            raise FileError(
                f"It was exported in floating point, so decimals such as {min(long)} are rounded. Export it exactly"
                f"{', or use --snap (snap=True)' if may_snap else ''}. If just those digits are meant, change its "
                "@value_type to rational."
            )


def _take_random_start(listing: Listing, extra: int) -> None:
    """Undo the extra state through which we write a random start."""
    for state, chance in listing.moves.pop(extra):
        listing.start[state] = listing.start.get(state, 0) + chance.number
    if extra in listing.start or any(target == extra for row in listing.moves.values() for target, _ in row):
        raise FileError(f"State {extra} is marked as the random start, but a move leads to it.")
    for members in listing.labels.values():
        members[:] = [state for state in members if state != extra]
    listing.labels["init"] = list(listing.start)
    for name, table in listing.rewards.items():
        listing.rewards[name] = {(state, target): value for (state, target), value in table.items() if state != extra}


def _name_states(listing: Listing, valuations: Mapping[int, str]) -> None:
    """Name the states by the values that Storm notes of the variables, if those tell them apart."""
    size = len(listing.moves)
    rows = [[part.strip() for part in valuations.get(state, "?").split("&")] for state in range(size)]
    parts = {part for row in rows for part in row}
    if len({len(row) for row in rows}) != 1 or not all(map(_VARIABLE_VALUE.fullmatch, parts)):
        return
    # Storm writes a true boolean as nothing at all, so its name comes from a state where it is false.
    variables = [{_variable_name(part) for part in column if part} for column in zip(*rows)]
    if any(len(spellings) > 1 for spellings in variables):
        raise FileError("The comments under its states name different variables, or name them in different orders.")
    state_type = model_state_type(tuple(min(spellings, default=f"b{i}") for i, spellings in enumerate(variables)))
    names: list[State] = [state_type(map(_variable_value, row)) for row in rows]
    if len(set(names)) == size:
        listing.rename(names)


def _variable_name(part: str) -> str:
    return part.lstrip("!").partition("=")[0]


def _variable_value(part: str) -> int | bool:
    _, equals, number = part.partition("=")
    return int(number) if equals else not part.startswith("!")


# Writing.


def write(chain: ListedChain, path: Path) -> None:
    try:
        text = "".join(f"{line}\n" for line in _DrnWriter(chain, path).lines())
    except FileError as error:
        raise FileError(f"Cannot write {path}: {error} Save it as .json.") from None
    write_text(path, text)


def _unused(name: str, taken: Mapping[str, object], meaning: object) -> str:
    """Return `name`, with underscores added for as long as it is `taken` for another meaning."""
    while taken.get(name, meaning) != meaning:
        name += "_"
    return name


class _DrnWriter:
    """A chain as the lines of a DRN file. A random start becomes one more state, and an ending stays put."""

    def __init__(self, chain: ListedChain, path: Path) -> None:
        self.chain, self.path = chain, path
        self.number = {state: i for i, state in enumerate(chain.states)}
        self.moves = {state: chain.moves(state) for state in chain.states}
        self.spell = _StormSpeller()
        self.labels: dict[str, Collection[State]] = dict(chain.labels)
        own_init, self.init_label = self.labels.pop("init", None), ""
        if own_init is not None and own_init != set(chain._data.start_chances()):  # in DRN, init is the start
            self.init_label = _unused("init_", self.labels, None)
            self.labels[self.init_label] = own_init
        self.ending_label = _unused("done", self.labels, chain.endings)
        self.labels[self.ending_label] = chain.endings
        self.rewards = self._rewards()

    def _rewards(self) -> dict[str, dict[State, Number]]:
        """Return each reward's mean on leaving each state, since DRN cannot tie a reward to the next state."""
        earned = {
            name: {s: [table.get((s, move.next_state), 0) for move in row] for s, row in self.moves.items()}
            for name, table in self.chain.rewards.items()
        }
        own = {state: [move.reward for move in row] for state, row in self.moves.items()}
        has_own = any(reward != 0 for rewards in own.values() for reward in rewards)
        if has_own and earned.setdefault(OWN_REWARD, own) != own:
            raise FileError(f"the moves' own rewards differ from those named {OWN_REWARD}.")
        turns: dict[State, list[Number]] = {state: [1] * len(row) for state, row in self.moves.items()}
        earned[_unused("turns", earned, turns)] = turns
        means = {
            name: {s: sum(m.probability * r for m, r in zip(self.moves[s], rewards)) for s, rewards in table.items()}
            for name, table in earned.items()
        }
        for name, table in earned.items():
            if not re.fullmatch(r"[^\s@]\S*", name) or name.startswith("//"):
                raise FileError(f"a reward cannot be named {brief(name)}.")
            if mixed := [self.number[state] for state, rewards in table.items() if len(set(rewards)) > 1]:
                notice(self.path, f"DRN keeps one {name} for each state, so its mean is kept and its variance is not.")
                expanded = (mean.expand() if is_sympy(mean) else mean for mean in means[name].values())
                gaining = [i for i, mean in enumerate(expanded) if mean != 0]
                order = 0 if cancels_for_ever(everywhere(self.chain._data), mixed, gaining) else 1
                self.labels[MARKS[order] + name] = self.chain.states[:1]
        return means

    def lines(self) -> Iterator[str]:
        body = list(self._body())  # first, because it finds the parameters
        is_random = isinstance(self.chain.start, Start)
        size = len(self.number) + 1 if is_random else len(self.number)
        if len({symbol.name for symbol in self.spell.symbols}) < len(self.spell.symbols):
            raise FileError("two different symbols have the same name.")
        yield f"{ENDINGS_NOTE}: {self.ending_label}"
        if self.init_label:
            yield f"{INIT_NOTE}: {self.init_label}"
        if is_random:
            yield f"{START_NOTE}: {size - 1}"
        # @value_type is left out: older releases reject it, and newer ones read fractions exactly without it.
        yield from ("@type: DTMC", "@parameters", " ".join(sorted(symbol.name for symbol in self.spell.symbols)))
        yield from ("@reward_models", " ".join(self.rewards), "@nr_states", str(size), "@nr_choices", str(size))
        yield "@model"
        yield from body

    def _body(self) -> Iterator[str]:
        start, states = self.chain.start, self.chain.states
        names = [name_of(state) for state in storable(states, self.path)]
        is_numbered = names == list(map(str, range(len(names))))
        labels = {_label(name): members for name, members in self.labels.items()}
        for i, state in enumerate(states):
            marks = ["init"] if not isinstance(start, Start) and state == start else []
            marks += [name for name, members in labels.items() if state in members]
            rewards = ", ".join(self.spell(table[state]) for table in self.rewards.values())
            yield " ".join([f"state {i} [{rewards}]", *marks])
            if not is_numbered:
                yield f"{NAME_NOTE}: {names[i]}"
            chances = sums_by_key((move.next_state, move.probability) for move in self.moves[state])
            yield from self._action(chances or {state: 1})
        if isinstance(start, Start):
            # The extra step earns nothing, so that the expected number of turns stays the same.
            zeros = ", ".join("0" for _ in self.rewards)
            yield f"state {len(states)} [{zeros}] init"
            yield from self._action(start)

    def _action(self, chances: Mapping[State, Number]) -> Iterator[str]:
        yield "\taction 0"
        for target in sorted(chances, key=self.number.__getitem__):
            yield f"\t\t{self.number[target]} : {self.spell(chances[target])}"


def _label(name: str) -> str:
    """Return a label as DRN spells it, in quotes if it is no identifier."""
    if not name or '"' in name or not name.isprintable():
        raise FileError(f"a label cannot be named {brief(name)}.")
    return name if _IDENTIFIER.fullmatch(name) else f'"{name}"'


class _StormSpeller(Speller):
    """A speller that writes formulas as Storm does."""

    def formula(self, value: "Expr") -> str:
        """Return one expanded polynomial over another, with coefficients in brackets as Storm has negative ones."""
        import sympy

        symbols = sorted(value.free_symbols, key=str)
        for symbol in symbols:
            if not _IDENTIFIER.fullmatch(symbol.name):
                raise FileError(f"Storm cannot read a parameter named {brief(symbol.name)}.")
        try:
            parts = [sympy.Poly(part, *symbols, domain="QQ") for part in sympy.together(value).as_numer_denom()]
        except sympy.polys.polyerrors.BasePolynomialError:
            raise FileError(f"{brief(value)} is not a quotient of polynomials.") from None

        def term(powers: tuple[int, ...], coefficient: "Expr") -> str:
            factors = [f"{x.name}^{power}" if power > 1 else x.name for x, power in zip(symbols, powers) if power]
            return "*".join([f"({to_text(coefficient)})", *factors])

        return "/".join(f"({'+'.join(term(*item) for item in part.terms())})" for part in parts)
