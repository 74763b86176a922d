"""The calls that have Storm build a model in exact arithmetic, and hand it over. This runs in Storm's own process."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import stormpy
from stormpy import developer
from stormpy.developer import Property, SymbolicModelDescription
from stormpy.developer.storage import SparseModel, SparseModelComponents, StateLabeling, Variable

from exactgames.errors import LimitError
from exactgames.runtime.limits import exceeded

MOST_STATES = 2**31  # that Storm is asked to number
STORM_ERRORS = (RuntimeError, ValueError, stormpy.exceptions.StormError)


def too_many(most: int) -> LimitError:
    return exceeded("states", f"Only a finite model can be solved, and this one has more than {most:,} states")


def built_model(
    description: SymbolicModelDescription, questions: Sequence[Property], most: int, all_rewards: bool = True
) -> SparseModel:
    """Build the model, unless it has over `most` states. Storm stops exploring at the goal of a lone question."""
    most, has_symbols = min(most, MOST_STATES), description.has_undefined_constants()
    options = stormpy.BuilderOptions(questions, description)
    options.set_build_all_labels()
    options.set_build_all_reward_models(all_rewards)
    options.set_build_state_valuations()
    options.set_build_choice_origins(description.is_prism_program())
    options.set_exploration_checks(not has_symbols)  # they fail on symbols
    numbers = stormpy.RationalFunction if has_symbols else stormpy.Rational
    exploration = developer.ExplicitModelBuilderOptions[numbers]()
    exploration.exploration_state_limit = most + 1
    built = developer.build_sparse_model[numbers](description, options, exploration)
    if built.nr_states > most:
        raise too_many(most)
    return built


def column(built: SparseModel, variable: Variable) -> Sequence[int | Fraction]:
    """Return the value of a variable in each state. Bytes take an eighth of the memory of a list."""
    if variable.has_boolean_type():  # Storm's bits are slow to read one by one
        true = set(built.state_valuations.get_boolean_values(variable))
        return list(map(true.__contains__, range(built.nr_states)))
    values = built.state_valuations.get_values_states(variable)
    if variable.has_rational_type():
        return [Fraction(str(value)) for value in values]
    with suppress(ValueError):
        return bytes(values)
    return values


def export(built: SparseModel, path: Path) -> None:
    """Write only the moves and the rewards as DRN, since Storm takes as long to write the values as to find them."""
    numbers = stormpy.RationalFunction if built.supports_parameters else stormpy.Rational
    # Some names are expressions, which DRN would split.
    rewards = {name.replace(" ", ""): reward for name, reward in built.reward_models.items()}
    labels, has_rates = StateLabeling(built.nr_states), not built.is_discrete_time_model
    parts = SparseModelComponents[numbers](built.transition_matrix, labels, rewards, has_rates)
    stormpy.io.export_to_drn(type(built)(parts), str(path))
