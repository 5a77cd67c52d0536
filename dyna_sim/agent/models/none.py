"""No model, for an agent that plans from stored experience alone."""

from typing import Any, Literal, NamedTuple

import numpy as np

from dyna_sim.agent.parts import Experience, ModelSettings, Shape, model_part
from dyna_sim.settings import KeyProblem


@model_part
class NoOutcomes(NamedTuple):
    each: float = 1.0
    """What every pair counts for."""

    def observe(self, experience: Experience) -> None:
        pass

    def visits(self, state: int, action: int) -> float:
        return self.each

    def outcomes(self) -> dict[str, Any]:
        kinds = dict(state=int, action=int, reward=float, next_state=int, terminal=bool, probability=float)
        return {name: np.empty(0, kind) for name, kind in kinds.items()}


class NoModel(ModelSettings):
    kind: Literal["none"] = "none"

    def check(self, agent: Any) -> None:
        if not agent.search.recalls or agent.backup != "sample":
            raise KeyProblem(
                "model.kind", "'none' leaves nothing to plan from but samples of the search 'replay'"
            )
        if getattr(agent.learner, "step_decay", 0):
            raise KeyProblem(
                "learner.step_decay", "follows the model's counts, so without a model it must be 0"
            )

    def build(self, shape: Shape) -> NoOutcomes:
        return NoOutcomes()
