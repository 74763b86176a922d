"""The building of a JANI model by Storm. This runs in Storm's own process."""

from pathlib import Path

import stormpy
from stormpy import developer
from stormpy.developer.storage import SparseModel

from exactgames.errors import ArgumentError
from exactgames.formats.model_states import Columns
from exactgames.formats.storm_prism.drn import SQUARED
from exactgames.formats.storm_prism.jani import ALLOWED, GOAL
from exactgames.formats.storm_prism.prism import StormAnswer, StormRequest
from exactgames.formats.storm_prism.storm_building import built_model, column, export


def answer(folder: Path, request: StormRequest) -> StormAnswer:
    """Build the model in the folder, export it as DRN, and return the states where the property's conditions hold."""
    model, properties = stormpy.parse_jani_model(folder / "model.jani")
    description = developer.SymbolicModelDescription(model)
    definitions = ",".join(f"{name}={text}" for name, text in request.constants.items())
    values = description.parse_constant_definitions(definitions)
    conditions, questions, reward = dict[str, developer.logic.Formula](), [], None
    if request.property_name is not None:
        questions = [found.substitute(values) for found in properties if found.get_name() == request.property_name]
        if not questions:
            raise ArgumentError(f"Storm cannot read the property {request.property_name}.")
        formula = questions[0].get_raw_formula()
        path = formula.subformula
        reward = formula.reward_name if isinstance(formula, developer.logic.RewardOperatorFormula) else None
        if hasattr(path, "right_subformula"):
            conditions |= {ALLOWED: path.left_subformula, GOAL: path.right_subformula}
        elif isinstance(formula, developer.logic.LongRunAverageOperatorFormula):
            conditions[GOAL] = path
        elif hasattr(path, "subformula"):
            conditions |= {ALLOWED: stormpy.parse_property("true").get_raw_formula(), GOAL: path.subformula}
    # Storm would stop exploring at the goal of a lone question, which is right only where nothing later matters.
    questions += [] if request.may_stop else [stormpy.parse_property("P=? [F false]")] * 2
    built = built_model(
        description.preprocess(values), questions, request.limits["states"], request.property_name is None
    )
    export(built, folder / "model.drn")
    chosen = {
        text: list(stormpy.model_checking(built, part).get_truth_values_vector()) for text, part in conditions.items()
    }
    labelled = [(list(built.labeling.get_states(name)), name) for name in built.labeling.get_labels()]
    labels = {name: states for states, name in sorted(labelled, key=lambda pair: (pair[0][:1], pair[1])) if states}
    order = [name.replace(" ", "") for name in built.reward_models if not name.startswith(SQUARED)]
    reward = reward and reward.replace(" ", "")
    return StormAnswer([], _columns(built, request), labels, chosen, reward_order=order, reward=reward)


def _columns(built: SparseModel, request: StormRequest) -> Columns:
    """Return the values of the variables, in the order in which Storm shows them. This spoils the first state."""
    valuations = built.state_valuations
    variables = [v for v in valuations.get_all_variables() if not v.has_rational_type() or v.name in request.reals]
    columns = {variable.name: column(built, variable) for variable in variables}
    for variable in variables:
        if variable.has_boolean_type():  # whose name Storm shows only if it is false
            valuations.write_bool_value(0, variable, False)
    shown = [part.removeprefix("!").rsplit("=", 1)[0] for part in valuations.to_string(0)[1:-1].split("\t& ")]
    return {name: columns[name] for name in shown if name in columns} | columns
