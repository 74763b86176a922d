"""The translation of a property into a question about a listed chain or decision process, and its answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from gmpy2 import mpq

from exactgames.chain.state_names import ModelState
from exactgames.decisions.arena import Option
from exactgames.errors import ArgumentError, FileError, UndefinedError, brief, nearest
from exactgames.explore.numbering import start_chances
from exactgames.formats.assembly import assemble, choice_rows
from exactgames.formats.file_contents import Listing
from exactgames.formats.source import SourceFile
from exactgames.formats.start_and_until import choose_start
from exactgames.formats.storm_prism.prism import constant_text
from exactgames.formats.storm_prism.prism_syntax import read_expression
from exactgames.formats.storm_prism.storm_program import States
from exactgames.formats.storm_prism.storm_terms import PrismTerm, PrismValue, is_truth, literal, named
from exactgames.linalg.solver import Method
from exactgames.numbers.convert import is_rational, to_public
from exactgames.numbers.types import Number, Scalar
from exactgames.properties.on_chains import on_chain
from exactgames.properties.on_choices import on_choices
from exactgames.properties.query import Query
from exactgames.properties.syntax import Property


def _column(listing: Listing, name: str) -> Sequence[PrismValue]:
    """Return the value in each state of a variable or, if the name is in quotes, of a label."""
    if name.startswith('"'):
        listing.require_carried(label := name.strip('"'))
        if label not in listing.labels:
            raise ArgumentError(f'The model has no label "{label}". {nearest(label, listing.labels)}')
        members = set(listing.numbers_of(listing.labels[label]))
        return list(map(members.__contains__, range(len(listing.states))))
    if name in listing.variables:
        return listing.variables[name]
    fields = first._fields if isinstance(first := next(iter(listing.moves)), ModelState) else ()
    if name not in fields:
        advice = nearest(name, fields) if fields else "A label stands in double quotes."
        raise ArgumentError(f"The model has no variable {name}. {advice}")
    return [state[fields.index(name)] for state in listing.states]  # type: ignore[index]


def _expression(listing: Listing, source: SourceFile, text: str) -> PrismTerm:
    """Parse a PRISM expression, and put in the values that the model and the user give to its constants."""

    def meaning(name: str) -> PrismTerm:
        if name in listing.constants:
            return literal(listing.constants[name], name)
        if name not in source.constants:
            return named(name)
        source.values.names.add(name)
        return read_expression(constant_text(name, source.constants[name]) or name)

    return read_expression(text, meaning)


def _states_where(listing: Listing, source: SourceFile, condition: str) -> frozenset[int]:
    """Return the numbers of the states where a condition holds. Storm may have found them as it built the model."""
    if condition == "true":
        return frozenset(range(len(listing.states)))
    if condition in listing.chosen:
        return frozenset(listing.numbers_of(listing.chosen[condition]))
    term = _expression(listing, source, condition)
    columns = {name: _column(listing, name) for name in sorted(term.names)}
    if not is_truth(term, [name for name, column in columns.items() if isinstance(column[0], bool)]):
        raise ArgumentError(f"{brief(condition)} is a number, and the property needs a condition there.")
    return frozenset(States(len(listing.states), [], columns, lambda _: set()).satisfying(term))


def _steps(listing: Listing, source: SourceFile, asked: Property) -> tuple[int, int | None]:
    """Return the first and the last step at which the goal counts. The last is None if there is no bound."""

    def amount(bound: str) -> int:
        steps = listing.amounts[bound] if bound in listing.amounts else _expression(listing, source, bound).value
        if listing.kind == "CTMC" and (steps != 0 or asked.last is not None):
            raise UndefinedError("A bound on time is not supported in a property: such a chance is no fraction.")
        if steps is None or steps.denominator != 1:
            raise ArgumentError(f"The bound {bound} must be a whole number of steps. Give any constant in it a value.")
        return int(steps)

    first, last = amount(asked.first) if asked.first else 0, None if asked.last is None else amount(asked.last)
    if first < 0 or (last is not None and last < first):
        raise ArgumentError("A bound in a property must not be negative, and must allow at least one step.")
    return first, last


def _reward_name(listing: Listing, reward: str | int) -> str:
    names = list(listing.rewards)
    if isinstance(reward, int) and 1 <= reward <= len(names):
        return names[reward - 1]
    if reward not in names:
        advice = nearest(reward, names) if names else "It has none."
        raise ArgumentError(f"The model has no reward {reward!r}. {advice}")
    return str(reward)


def _options(listing: Listing, source: SourceFile, reward: str | None) -> list[list[Option]]:
    """Return the choices in each listed state of a decision process, with what their moves earn of this reward."""
    rows, options = choice_rows(listing, source), list[list[Option]]()
    in_state = listing.state_rewards.get(reward, {}) if reward else {}
    for i, own, choices in zip(listing.listed, rows, listing.choices):
        options.append(offered := [])
        for row, choice in zip(own, choices):
            table = choice.rewards.get(reward, {}) if reward else {}
            earned = tuple([in_state.get(i, 0) + table.get(None, 0) + table.get(j, 0) for j in row.targets])
            if not all(map(is_rational, earned)):
                raise UndefinedError("The best choices depend on the values of the constants. Give them numbers.")
            offered.append(Option(None, row, earned if any(earned) else None))
    return options


def prepared(listing: Listing, source: SourceFile, asked: Property) -> Callable[[Method], Number]:
    """Check the model and the property, and return a function that finds the value with a given solver."""
    if listing.kind == "MDP" and asked.aim is None:
        raise ArgumentError(
            f"{source.path} has choices, so the property must say which are made, as Pmin=? or Rmax=? do."
        )
    if asked.reward is not None and asked.goal is None and listing.lacks_deadlock_rewards:
        raise UndefinedError(
            "Storm leaves out what a deadlock of this model earns, so the long-run reward is not known. "
            "Give each deadlock a move to itself."
        )
    among_starts = asked.among_starts if source.start is None else None
    if among_starts:
        starts = dict.fromkeys(listing.labels["init"], mpq(1))
    else:
        starts = dict(start_chances(choose_start(listing, source)))
    try:
        number = dict(zip(starts, listing.numbers_of(starts)))
    except KeyError as error:
        raise ArgumentError(f"The start, {brief(error.args[0])}, is not a state of this model.") from None
    first, last = _steps(listing, source, asked)
    question = Query(
        goal=None if asked.goal is None else _states_where(listing, source, asked.goal),
        barred=_states_where(listing, source, "true") - _states_where(listing, source, asked.allowed),
        aim=-1 if asked.aim == "min" else 1,
        is_share=asked.is_share,
        first=first,
        last=last,
        starts=list(number.values()),
    )
    reward = None if asked.reward is None else _reward_name(listing, asked.reward)
    solve: Callable[[Method], Mapping[int, Scalar | float]]
    if listing.kind == "MDP":
        options, is_symbolic = _options(listing, source, reward), False
        amounts = [amount for offered in options for option in offered for amount in option.rewards or ()]
        every = listing.samples.options(options, listing.choices) if listing.samples else options
        solve = partial(on_choices, every, question, reward is not None)
    else:
        listing.endings, listing.start = [], {next(iter(starts)): mpq(1)}
        data = assemble(listing, source, is_for_a_property=True)
        if (data.averaged or {}).get(reward or "") == 0:
            raise UndefinedError(f"The file marks the reward {reward} as one of which no total is known.")
        amounts = list(data.named_rewards[reward].values()) if reward else []
        is_symbolic = data.symbolic or not all(map(is_rational, amounts))
        solve = partial(on_chain, replace(data, symbolic=is_symbolic, rewards={}), question, reward)
    if reward and asked.goal is not None and any(is_rational(amount) and amount < 0 for amount in amounts):
        raise FileError(f"The reward {reward} is negative somewhere, and PRISM gives that no meaning until a goal.")

    def answer(method: Method) -> Number:
        values = solve(method)
        if among_starts:
            return to_public((max if among_starts == "max" else min)(values.values()), is_symbolic)  # type: ignore[type-var]
        if infinite := [value for value in values.values() if isinstance(value, float)]:
            return infinite[0]
        return to_public(sum(chance * values[number[state]] for state, chance in starts.items()), is_symbolic)

    return answer
