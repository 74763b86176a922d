"""A table with one row for each move: from, to, probability."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from exactgames.chain.listed import ListedChain
from exactgames.chain.moves import State
from exactgames.chain.state_names import state_named
from exactgames.errors import FileError, brief
from exactgames.formats.file_contents import Listing, move_to, target_of
from exactgames.formats.marks import name_in_heading, saved_states, set_reward, yes_or_no
from exactgames.formats.names import loosely, plain_whole, require_distinct
from exactgames.formats.source import SourceFile, notice, some
from exactgames.formats.spreadsheets.cells import DASHES, REMARKS, TOTAL, Line, Spreadsheet, is_numeric
from exactgames.numbers.types import Number

TITLE_ROWS = 50  # how far down a header is looked for

# For each role, its headings without spaces or punctuation, the plainest first.
# Var1, level_0 and row_0 are what R and pandas write when they make a list of a matrix.
SOURCES = (
    *("from", "fromstate", "source", "sourcestate", "src", "origin", "current", "currentstate", "state", "start"),
    *("var1", "level0", "row0"),
)
TARGETS = (
    *("to", "tostate", "target", "targetstate", "dst", "dest", "destination", "next", "nextstate", "end"),
    *("var2", "level1", "col0"),
)
UNNAMED_VALUES = ("value", "0")
CHANCES = ("probability", "probabilities", "transitionprobability", "prob", "chance", "p", "pr", "percent", "weight")
COUNTS = ("count", "counts", "frequency", "freq", "n")

_RATE = re.compile(r"(?i)(?<![a-z])(?:rates?|intensity)(?![a-z])")  # in a heading such as "Rate (1/h)"
_AMOUNT = re.compile(r"\W*\d(?:[\W\d]|[eE][-+\d])*")  # digits with any signs and marks, such as -1/2 or $1,200


@dataclass
class Columns:
    """The column in which a list of moves holds each of its parts."""

    source: int
    target: int
    chance: int
    header: Line | None = None
    reward: int | None = None
    start: int | None = None
    ending: int | None = None
    labels: dict[str, int] = field(default_factory=dict)
    rewards: dict[str, int] = field(default_factory=dict)


def find_header(lines: list[Line], source: SourceFile) -> Columns | None:
    """Return the columns of the first line that heads a list of moves. Counts or rates are preferred if asked for."""
    return next(filter(None, (_columns(line, source) for line in lines[:TITLE_ROWS])), None)


def heading_word(text: str) -> str:
    """Return a heading in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def _columns(line: Line, file: SourceFile) -> Columns | None:
    """Return the columns that this line heads, or None if it is no header."""
    words = list(map(heading_word, line.cells))

    def column(*headings: str) -> int | None:
        return next((words.index(heading) for heading in headings if heading in words), None)

    def columns(kind: str) -> dict[str, int]:
        found: dict[str, int] = {}
        for i, text in enumerate(line.cells):
            if (name := name_in_heading(kind, text)) and found.setdefault(name, i) != i:
                raise FileError(f"Row {line.number} has two columns headed {brief(text)}.")
        return found

    source, target = column(*SOURCES), column(*TARGETS)
    chance = column(*COUNTS, *CHANCES) if file.counts else column(*CHANCES, *COUNTS)
    if source is None or target is None:
        return None
    marks = column("reward", "rewards"), column("startchance"), column("isending")
    named = {*columns("reward").values(), *columns("label").values()}
    rates = [i for i, text in enumerate(line.cells) if _RATE.search(text) and i not in named]
    if rates and (file.rates or chance is None):
        if len(rates := [i for i in rates if words[i] == "rate"] or rates) > 1:
            raise FileError(f"Row {line.number} has several columns of rates. Head just one of them rate.")
        chance = rates[0]
    if chance is None and len(line.filled()) == 3:
        other = next(i for i in line.filled() if i not in (source, target))
        if other in marks or named:
            raise FileError(f"Row {line.number} has no column for the chances. Add one, headed probability.")
        # A bare 0 is also the chance of a move, such as one from start to end.
        is_move = words[other] == "0" and (words[source] == "start" or words[target] == "end")
        if {"from", "to"} <= set(words) or (words[other] in UNNAMED_VALUES and not is_move):
            chance = other
    if chance is None:
        return None
    for i in (source, target, chance, *marks):
        if i is not None and words.count(words[i]) > 1:
            raise FileError(f"Row {line.number} has two columns headed {brief(line.cells[i])}.")
    return Columns(source, target, chance, line, *marks, columns("label"), columns("reward"))


def read_moves(sheet: Spreadsheet, lines: list[Line], columns: Columns) -> Listing:
    """List the moves in the lines below a header, and warn of whatever is left out."""
    listing = Listing(may_be_cut=True, endings=None if columns.ending is None else [])
    listing.labels = {name: [] for name in columns.labels}
    listing.rewards = {name: {} for name in columns.rewards}
    states: dict[str, State] = {}

    def state_for(text: str) -> State:
        if text not in states:
            states[text] = state_named(plain_whole(text))
        return states[text]

    asides = []
    for line in lines:
        source, target = line.text(columns.source), line.text(columns.target)
        if columns.header and line.cells == columns.header.cells:
            continue
        _require_headed(line, columns)
        lacks_target = not target and line.at(columns.chance) and not TOTAL.fullmatch(line.cells[line.first])
        if lacks_target and not _is_marked(line, columns.ending):
            raise FileError(f"{line.place(columns.target)} is empty, so the move in that row leads nowhere.")
        if not target and not line.at(columns.start) and not line.at(columns.ending):
            asides.append(line)  # a total, a note, or a state without moves
            continue
        if not source:
            raise FileError(f"{line.place(columns.source)} is empty. Each move needs the state that it starts from.")
        state = state_for(source)
        row = listing.moves.setdefault(state, [])
        _mark(listing, sheet, line, columns, state)
        if target:
            next_state = state_for(target)
            reward = sheet.amount(line, columns.reward).number if columns.reward is not None else 0
            if sheet.source.rates:
                _require_whole_rate(sheet, line, columns)
            chance = sheet.chance(line, columns.chance)
            row.append((move_to(next_state, reward), chance))
            for name, column in columns.rewards.items():
                amount = sheet.amount(line, column).number
                if amount != 0 or chance.number != 0:
                    set_reward(listing, name, (state, next_state), amount, line.place(column))
    require_distinct(states.values())
    if not listing.moves:
        raise FileError("There are no moves below the header.")
    if columns.reward is not None or columns.rewards or sheet.source.rates:
        _report_words(listing, sheet, lines, columns)
    _report_asides(listing, sheet, asides, columns)
    _report_unread(sheet, lines, columns)
    if columns.ending is None:
        _report_namesakes(sheet, *({line.at(column) for line in lines} for column in (columns.source, columns.target)))
    elif columns.start is not None:
        _require_whole(listing, sheet, asides, columns)
    return listing


def _require_whole(listing: Listing, sheet: Spreadsheet, asides: list[Line], columns: Columns) -> None:
    """Refuse a list with our start and ending columns that lacks a start or a state's row, as it may be cut off."""
    listed = {*listing.moves, *(state_named(line.at(columns.source)) for line in asides)}
    for target in (target_of(move) for row in listing.moves.values() for move, _ in row):
        if target not in listed:
            raise FileError(
                f"The state {brief(target)} has no row. If the file is not cut off, add one, if only its name."
            )
    if not listing.start and sheet.source.start is None:
        raise FileError("No state has a start chance. If the file is not cut off, give one the chance 1.")


def _require_headed(line: Line, columns: Columns) -> None:
    """Refuse a number beyond the header, which is most often the rest of one that a comma cut in two."""
    if columns.header and len(line.cells) > (width := len(columns.header.cells)) and is_numeric(line.at(width)):
        raise FileError(
            f"{line.place(width)} holds {line.at(width)} under no heading. If a comma inside a number split it, "
            "put the number in quotes or separate the cells by semicolons."
        )


def _require_whole_rate(sheet: Spreadsheet, line: Line, columns: Columns) -> None:
    """Refuse a rate that is missing, or that a comma may have cut in two so that its end fills the next column."""
    rate, rest = line.at(columns.chance), line.at(columns.chance + 1)
    if rate in DASHES:
        raise FileError(f"{line.place(columns.chance)} holds no rate. For no move, write 0 or remove the row.")
    if columns.header and sheet.separator == "," and rate.isdecimal() and rest[:1].isdecimal() and is_numeric(rest):
        heading = columns.header.at(columns.chance + 1)
        if len(line.cells) > len(columns.header.cells) or not heading or REMARKS.fullmatch(heading):
            raise FileError(
                f"{line.place(columns.chance)} holds {rate} and the next cell {rest}, which may be one number that a "
                "comma split. Put it in quotes or, if they are two, separate the cells by semicolons."
            )


def _is_marked(line: Line, column: int | None) -> bool:
    return column is not None and bool(line.at(column)) and yes_or_no(line.at(column), line.place(column))


def _mark(listing: Listing, sheet: Spreadsheet, line: Line, columns: Columns, state: State) -> None:
    """Note what a row says of its state: the chance of starting there, whether it is an ending, and its labels."""
    if columns.start is not None and line.at(columns.start):
        chance = sheet.amount(line, columns.start).number
        if listing.start.get(state, 0) == 0:
            listing.start[state] = chance
        elif chance not in (0, listing.start[state]):
            raise FileError(f"{line.place(columns.start)} gives {brief(state)} a second, different start chance.")
    if listing.endings is not None and _is_marked(line, columns.ending):
        listing.endings.append(state)
    for name, column in columns.labels.items():
        if _is_marked(line, column):
            listing.labels[name].append(state)


def _report_words(listing: Listing, sheet: Spreadsheet, lines: list[Line], columns: Columns) -> None:
    """Warn of words among rewards or rates that were read as symbols. Among probabilities they spoil the sum."""
    rows = () if sheet.source.rates else listing.moves.values()
    chances = " ".join({value.text for row in rows for _, value in row if not value.is_rational})
    names = sheet.source.values.names - {*re.findall(r"\w+", chances), *sheet.source.constants}
    read = (columns.chance, columns.reward, *columns.rewards.values()) if names else ()
    cells = " ".join({line.at(column) for column in read for line in lines})  # finding the layout tried others too
    if words := sorted(names.intersection(re.findall(r"[^\W\d]\w*", cells))):
        among = "rates and rewards" if sheet.source.rates else "rewards"
        notice(sheet.source.path, f"These words among the {among} were read as symbols: {', '.join(words)}")


def _report_unread(sheet: Spreadsheet, lines: list[Line], columns: Columns) -> None:
    """Warn of unread columns of numbers, which may be meant as rewards, and refuse any that may hold the rates."""
    read = {columns.source, columns.target, columns.chance, columns.reward, columns.start, columns.ending}
    read |= {*columns.labels.values(), *columns.rewards.values()}
    unread = []
    for column, heading in enumerate(columns.header.cells if columns.header else ()):
        if heading and column not in read:
            cells = [text for line in lines if (text := line.at(column)) not in ("", heading)]
            amounts = [text for text in cells if _AMOUNT.fullmatch(text)]
            if 2 * len(amounts) > len(cells):
                unread.append(heading)
    chosen = columns.header.at(columns.chance) if columns.header else ""
    if unread and sheet.source.rates and not _RATE.match(chosen):  # "cost rate" may be a reward
        raise FileError(f"The rates may be under {some(map(brief, [chosen, *unread]))}. Head their column rate.")
    if unread:
        cure = f"To read one as a reward, head it {brief(f'reward: {unread[0]}')}."
        notice(sheet.source.path, f"These columns of numbers were left out: {some(map(brief, unread))}. {cure}")


def _report_namesakes(sheet: Spreadsheet, sources: set[str], targets: set[str]) -> None:
    """Warn of names that are nearly alike. Aa and aa may be two states, but rain and Rain are more likely one."""
    spellings = Counter(map(loosely, sources | targets))
    alike = sorted((name for name in sources | targets if spellings[loosely(name)] > 1), key=lambda n: (loosely(n), n))
    for name in alike if sheet.source.rates else ():
        if name not in targets and name != sheet.source.start:  # its rates would be lost, with no sum to show it
            raise FileError(
                f"No move leads to {name!r}, and another name is nearly the same. Spell them alike, or rename one."
            )
    if alike:
        notice(sheet.source.path, f"Names that are nearly the same are different states: {some(map(brief, alike))}")


def _may_be_move(line: Line, states: Collection[State]) -> bool:
    """Return whether the line opens with a state and goes on to a number, as a move with another separator does."""
    first, *rest = re.split(r"\s*[;,|\t]\s*", line.cells[line.first])
    first, *rest = [first, *rest] if rest else first.split()
    return state_named(first) in states and any(map(is_numeric, rest))


def _report_asides(listing: Listing, sheet: Spreadsheet, asides: list[Line], columns: Columns) -> None:
    """Take marks from each row without a move whose state some move leads to. Warn that any other is left out."""
    targets = {target_of(move) for row in listing.moves.values() for move, _ in row} if asides else set()
    for line in asides:
        if state_named(line.at(columns.source)) in targets:
            _mark(listing, sheet, line, columns, state_named(line.at(columns.source)))
        elif sheet.source.rates and _may_be_move(line, listing.moves.keys() | targets):
            raise FileError(
                f"Row {line.number} names a state and a number, but is no move. "
                "Separate its cells as in the other rows, or remove it."
            )
        else:
            notice(sheet.source.path, f"Row {line.number} is not a move, and was left out: {brief(line.cells)}")


def move_rows(
    chain: ListedChain, path: Path, name: Callable[[State], str], spell: Callable[[Number], str]
) -> Iterator[list[str]]:
    """Yield the rows to write. A state's marks stand in its first row, and an ending has a row with no move."""
    states = list(saved_states(chain, path, name, spell, ": "))
    rewards = list(next((state.moves[0].rewards for state in states if state.moves), {}))
    yield ["from", "to", "probability", *rewards, "start chance", "is ending", *states[0].labels]
    no_move = ["" for _ in ("to", "probability", *rewards)]
    for state in states:
        marks = [state.start, *("yes" if mark else "" for mark in (state.ending, *state.labels.values()))]
        moves = [[move.target, spell(move.probability), *move.rewards.values()] for move in state.moves]
        for move in moves or [no_move]:
            yield [state.name, *move, *marks]
            marks = [""] * len(marks)
