"""What the four parts of an agent provide.

Each part has a settings class, whose `build` makes one run's `NamedTuple`, and a decorator that
compiles that tuple's methods. The docstrings below list the methods; the `Defaults` are optional ones.
"""

from abc import abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple

from dyna_sim.compiling import Class, compiled, part
from dyna_sim.settings import Settings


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


class PartSettings(Settings):
    kind: Any

    @abstractmethod
    def build(self, shape: Shape) -> Any: ...


class LearnerSettings(PartSettings):
    """Builds a part with these methods:

    - `preference(state, action)`: the number that the policy acts on
    - `target(reward, next_state, terminal)`: what an outcome says the pair is worth
    - `error(state, action, target)`: how far the learner is from that
    - `learn(state, action, target, count)`: moves towards it, and returns the error
    - `tables()`: its arrays by name, the one acted on first; not compiled
    """


class PolicySettings(PartSettings):
    """Builds a part with one method, `choose(preferences, stream)`, which returns an action."""


class ModelSettings(PartSettings):
    """Builds a part with these methods:

    - `observe(experience)`: takes in a real experience
    - `visits(state, action)`: how much it has seen of the pair; 0 if nothing
    - `sample(state, action, stream)`: a reward, next state and terminal flag, for a pair that it has seen
    - `outcomes()`: columns state, action, reward, next_state, terminal and probability; not compiled
    """

    prior: Literal["none", "world"] = "none"


class SearchSettings(PartSettings):
    """Builds a part whose `pick(agent, step, stream)` returns the state and action of the next backup."""

    queues: ClassVar[bool] = False
    """Whether it can run dry or needs upkeep, so that only a run can tell how long its backups take."""


class ModelDefaults:
    def room(self) -> int:
        """How many more experiences it can take. At 0, the engine replaces it with `self.grown()`."""
        return 2**62

    def reweigh(self, state: int, action: int, outcomes: Any, chances: Any) -> None:
        """A prior has shown it each outcome of a pair once, the likeliest last. These are their chances."""


class SearchDefaults:
    def add(self, state: int, action: int) -> None:
        """The model has gained a pair."""

    def is_dry(self) -> bool:
        """Whether there is nothing to back up."""
        return False

    def picks_untried(self) -> bool:
        """Whether it may pick a pair that the model has not seen."""
        return True

    def imagines_untried(self) -> bool:
        """Whether an untried pair is taken to stay put for no reward. If not, its backup is wasted."""
        return False


def learner_part(cls: Class) -> Class:
    return part(cls)


def policy_part(cls: Class) -> Class:
    return part(cls)


def model_part(cls: Class) -> Class:
    return part(cls, ModelDefaults)


def search_part(cls: Class) -> Class:
    return part(cls, SearchDefaults)


@compiled
def largest(values: Any, first: int, count: int) -> float:
    """Of `count` values from index `first` on."""
    top = values[first]
    for offset in range(1, count):
        top = top if top > values[first + offset] else values[first + offset]  # one instruction, unlike `max`
    return top
