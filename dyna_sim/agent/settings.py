"""The `[agent]` table: which parts go together, and how they are put together."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import StrictBool, model_validator

from dyna_sim.agent.backups import Expected, Recalled, Sampled
from dyna_sim.agent.bins import Bins, Ranges
from dyna_sim.agent.bonus import Bonus
from dyna_sim.agent.dyna import Dyna
from dyna_sim.agent.learners import Learner
from dyna_sim.agent.memory import memory_for
from dyna_sim.agent.models import Model
from dyna_sim.agent.own_parts import adopted
from dyna_sim.agent.parts import ROLES, Shape
from dyna_sim.agent.policies import Policy
from dyna_sim.agent.search import Search
from dyna_sim.agent.traces import Traces
from dyna_sim.compiling import Constant
from dyna_sim.settings import Settings
from dyna_sim.streams import Stream


class AgentSettings(Settings):
    """Once its preset has been laid underneath."""

    preset: str
    learner: Learner
    policy: Policy
    model: Model
    search: Search
    bonus: Bonus = Bonus()
    traces: Traces = Traces()
    bins: Bins | None = None
    ranges: Ranges | None = None
    backup: Literal["sample", "expected"] = "sample"
    direct: StrictBool = True
    """Whether a real experience updates the values itself, and not only through the model."""

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        for each in (self.learner, self.policy, self.model, self.search, self.traces):
            each.check(self)
        return self

    @property
    def kinds(self) -> tuple[Any, ...]:
        return self.learner.kind, self.policy.kind, self.model.kind, self.search.kind

    @property
    def discount(self) -> float:
        """The learner's. One that has none looks only at the next reward."""
        return getattr(self.learner, "discount", 0.0)

    @property
    def has_uneven_backups(self) -> bool:
        """Whether only a run can tell how long its backups take."""
        return self.search.queues or (self.backup == "expected" and self.model.kind != "last")

    def build(self, shape: Shape, stream: Stream) -> Dyna:
        """`stream` is for random eviction."""
        learner, policy, model, search = (self._part(role, shape) for role in ROLES)
        return Dyna(
            learner,
            policy,
            model.with_predecessors(shape) if self.search.sweeps else model,
            search,
            self.bonus.build(shape),
            memory_for(self.model, shape, stream),
            Expected() if self.backup == "expected" else Recalled() if self.search.recalls else Sampled(),
            Constant(self.direct),
            float(self.discount),
            shape.actions,
            np.empty(shape.actions),
        )

    def _part(self, role: str, shape: Shape) -> Any:
        settings = getattr(self, role)
        return settings.build(shape) if isinstance(settings.kind, str) else adopted(self, role, shape)
