"""What the four parts of an agent provide.

Each part has a settings class, whose `build` makes one run's `NamedTuple`, and a decorator that
compiles that tuple's methods. The docstrings below list the methods; the `Defaults` are optional ones.
"""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import PlainSerializer, model_validator

from dyna_sim.compiling import Class, compiled, part
from dyna_sim.settings import KeyProblem, PositiveCount, Settings
from dyna_sim.streams import Stream
from dyna_sim.user_code import UserCode

NO_STATE = -1
ROLES = "learner", "policy", "model", "search"


class Shape(NamedTuple):
    """The size of the world. `actions` is a `Constant`."""

    states: int
    actions: int

    @property
    def pairs(self) -> int:
        return self.states * self.actions


class Experience(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    terminal: bool


def _written(kind: Any, info: Any) -> Any:
    return str(kind) if info.mode == "json" or kind.live is None else kind.live


class PartSettings(Settings):
    kind: Annotated[Any, PlainSerializer(_written)] = None
    """A name for our own parts, and a `UserCode` for a user's."""

    @abstractmethod
    def build(self, shape: Shape) -> Any: ...

    def check(self, agent: Any) -> None:
        """Refuses other parts that it cannot work with."""

    @model_validator(mode="before")
    @classmethod
    def _name_users_class(cls, table: Any) -> Any:
        if isinstance(table, dict) and cls.model_fields["kind"].default is None:
            return {"kind": UserCode.of_object(cls)} | table
        return table

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A worker cannot import a user's file by name, but the kind carries its source."""
        if isinstance(self.kind, str):
            return super().__reduce_ex__(protocol)
        return _rebuilt, (dict(self),)


def _rebuilt(keys: dict[str, Any]) -> Any:
    return keys["kind"].load().model_construct(**keys)


class LearnerSettings(PartSettings):
    """Builds a part with these methods:

    - `preference(state, action)`: the number that the policy acts on
    - `target(reward, next_state, terminal)`: what an outcome says the pair is worth
    - `learn(state, action, target, count)`: moves towards it, and returns the error
    - `tables()`: its arrays by name, the one acted on first; not compiled
    """

    has_action_values: ClassVar[bool] = True
    """Whether a pair's error goes to 0 as it is backed up, which the searches that queue rely on."""


class PolicySettings(PartSettings):
    """Builds a part with one method, `choose(preferences, stream)`, which returns an action."""


class ModelSettings(PartSettings):
    """Builds a part with these methods:

    - `observe(experience)`: takes in a real experience
    - `visits(state, action)`: how much it has seen of the pair; 0 if nothing
    - `sample(state, action, stream)`: a reward, next state and terminal flag, for a pair that it has seen
    - `outcomes()`: columns state, action, reward, next_state, terminal and probability; not compiled

    For a `capacity`, `drop(state, action)` forgets a pair. For expected backups and sweeping,
    `branch(state, action, cursor)` gives one outcome's chance, reward, next state and terminal flag, and
    the next cursor; the first is 0, and so is the one after the last. For sweeping,
    `first_predecessor(state)` gives a cursor, and until that is 0 `predecessor(cursor)` gives a state, an
    action and the next cursor.
    """

    prior: Literal["none", "world"] = "none"
    capacity: PositiveCount | None = None
    evict: Literal["oldest", "random"] = "oldest"

    @model_validator(mode="after")
    def _evicts_only_when_bounded(self) -> Self:
        if self.evict != "oldest" and self.capacity is None:
            raise KeyProblem("evict", "has no effect without a capacity")
        return self


class SearchSettings(PartSettings):
    """Builds a part whose `pick(agent, step, stream)` returns the state and action of the next backup."""

    queues: ClassVar[bool] = False
    """Whether it can run dry or needs upkeep, so that only a run can tell how long its backups take."""
    sweeps: ClassVar[bool] = False
    """Whether it follows errors in action values back to their predecessors."""
    recalls: ClassVar[bool] = False
    """Whether its part's `recall()` gives the outcome of what it picked, in place of the model."""

    @classmethod
    def suited(cls, stochastic: bool) -> dict[str, Any]:
        """Defaults for the `[agent]` table, which go above the preset."""
        return {}

    def check(self, agent: Any) -> None:
        if self.sweeps and not agent.learner.has_action_values:
            raise KeyProblem(
                "search",
                f"{self.kind!r} ranks pairs by the errors in their action values, and the learner "
                f"{str(agent.learner.kind)!r} has none; use the learner 'q', or another search",
            )


class LearnerDefaults:
    def error(self: Any, state: int, action: int, target: float) -> float:
        """What `learn` would return."""
        return target - self.preference(state, action)


class ModelDefaults:
    def room(self) -> int:
        """How many more experiences it can take. At 0, the engine replaces it with `self.grown()`."""
        return 2**62

    def reweigh(self, state: int, action: int, outcomes: Any, chances: Any) -> None:
        """A prior has shown it each outcome of a pair once, the likeliest last. These are their chances."""

    def with_predecessors(self, shape: Shape) -> Self:
        """Itself, while still empty, made ready for a search that sweeps. Not compiled."""
        return self


class SearchDefaults:
    def add(self, state: int, action: int) -> None:
        """The model gains a pair."""

    def foresee(self, agent: Any, state: int, action: int) -> None:
        """A prior has given the model all of a pair's outcomes."""

    def observe(self, agent: Any, experience: Experience, error: float, step: int) -> int:
        """A real experience has been learned from. Returns units of upkeep."""
        return 0

    def follow(self, agent: Any, backup: Experience, error: float, step: int, stream: Stream) -> int:
        """What it picked has been backed up. Returns units of upkeep, those of `pick` included."""
        return 0

    def is_dry(self) -> bool:
        """Whether there is nothing to back up."""
        return False

    def picks_untried(self) -> bool:
        """Whether it may pick a pair that the model has not seen."""
        return True

    def imagines_untried(self) -> bool:
        """Whether an untried pair is taken to stay put for no reward. If not, its backup is wasted."""
        return False

    def queue(self) -> dict[str, Any]:
        """Columns state, action and priority. Not compiled."""
        return {"state": [], "action": [], "priority": []}


def learner_part(cls: Class) -> Class:
    return part(cls, LearnerDefaults)


def policy_part(cls: Class) -> Class:
    return part(cls)


def model_part(cls: Class) -> Class:
    return part(cls, ModelDefaults)


def search_part(cls: Class) -> Class:
    return part(cls, SearchDefaults)


@compiled
def pair_of(state: int, action: int, actions: int) -> Any:
    """The index into a flat table. Narrowing it keeps the compiler from taking it apart again."""
    return np.uint32(np.uint32(state * actions) + np.uint32(action))


@compiled
def parts_of(pair: Any, actions: int) -> tuple[Any, Any]:
    """The state and the action. The compiler sees that `pair_of` undoes this."""
    return np.uint32(pair // np.uint32(actions)), np.uint32(pair % np.uint32(actions))


@compiled
def largest(values: Any, first: int, count: int) -> float:
    """Of `count` values from index `first` on."""
    top = values[first]
    for offset in range(1, count):
        top = top if top > values[first + offset] else values[first + offset]  # one instruction, unlike `max`
    return top
