"""`kind = "gymnasium"`: compiled if its whole transition table is published, and otherwise stepped live."""

from copy import deepcopy
from functools import cached_property, partial
from typing import Any, Literal, Self

from pydantic import JsonValue, StrictBool, model_validator

from dyna_sim.observations import Space
from dyna_sim.settings import KeyProblem
from dyna_sim.user_code import UserCode, class_digest
from dyna_sim.worlds import gymnasium_tables as tables
from dyna_sim.worlds.base import WorldSettings
from dyna_sim.worlds.files import blaming
from dyna_sim.worlds.gymnasium_tables import GymnasiumChange, GymnasiumPhase
from dyna_sim.worlds.table import Start


class Gymnasium(WorldSettings):
    rivals = ({"id", "factory"},)

    kind: Literal["gymnasium"] = "gymnasium"
    id: str | None = None
    factory: UserCode | None = None
    options: dict[str, JsonValue] = {}  # noqa: RUF012 (Pydantic copies it)
    live: StrictBool | None = None
    start: Start = None
    changes: tuple[GymnasiumChange, ...] = ()

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        object.__setattr__(self, "live", self.is_live)
        if self.live and self.start:
            raise KeyProblem("start", "has no effect on a live environment, whose reset says where to start")
        self.space  # noqa: B018 (it refuses what cannot be run)
        if self.id and "max_episode_steps" not in self.model_fields_set:
            object.__setattr__(self, "max_episode_steps", self._specimen().spec.max_episode_steps)
        return self

    @property
    def is_live(self) -> bool:
        if (self.id is None) == (self.factory is None):
            raise KeyProblem("id", 'give exactly one of id, such as "CartPole-v1", and factory')
        if self.factory and self.live is False:
            raise KeyProblem("live", "must be true, as what a factory makes is always stepped live")
        if self.live is not None:
            return self.live
        return self.id is None or bool(tables.why_not_compiled(self.id, self._specimen()))

    @property
    def space(self) -> Space:
        return self._live_phase.space if self.is_live else super().space

    def first_phase(self) -> Any:
        if self.is_live:
            return self._live_phase
        return GymnasiumPhase(str(self.id), tables.as_json(self.options), self.start, self._registration)

    def read_change(self, table: dict[str, Any]) -> GymnasiumChange:
        return GymnasiumChange.model_validate(table)

    def _specimen(self) -> Any:
        return tables.specimen(self.id, tables.as_json(self.options), self._registration)

    @cached_property
    def _registration(self) -> tables.Registration:
        return tables.Registration.of(str(self.id))

    @property
    def code_digests(self) -> list[str]:
        if self.id is None:
            return []
        environment = self._specimen()
        return [class_digest(type(environment.unwrapped)), repr(environment.spec.kwargs)]

    @cached_property
    def _live_phase(self) -> Any:
        gymnasium = tables.require_gymnasium()
        from dyna_sim.worlds.gymnasium_live import LivePhase

        if self.factory:
            key, name, make = "factory", str(self.factory), partial(_manufactured, self.factory, self.options)
        else:
            tables.refuse_random_map(self.options)
            # By its specification, which a worker's registry may lack. The player keeps the time limit.
            specification, bare = (
                self._specimen().spec,
                {"max_episode_steps": -1, "disable_env_checker": True},
            )
            key, name, make = "id", str(self.id), partial(gymnasium.make, specification, **bare)
        with blaming(key, name):
            return LivePhase.probed(name, make)


def _manufactured(factory: UserCode, options: dict[str, Any]) -> Any:
    return factory.load()(**deepcopy(options))
