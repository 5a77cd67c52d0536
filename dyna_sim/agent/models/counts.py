"""A model that expects each outcome as often as it has met it."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import Experience, ModelSettings, Shape, model_part
from dyna_sim.agent.tables import blank
from dyna_sim.settings import Positive, Share
from dyna_sim.streams import Stream

# A pair's outcomes are a linked list in one pool, whose entry 0 stands for none.
_PAIR = np.dtype([("count", "f8"), ("first", "u4")], align=True)
_OUTCOME = np.dtype(
    [
        ("count", "f8"),
        ("reward", "f8"),
        ("state", "u4"),
        ("next_state", "u4"),
        ("link", "u4"),
        ("action", "u2"),
        ("terminal", "?"),
    ],
    align=True,
)


@model_part
class CountedOutcomes(NamedTuple):
    pairs: NDArray[np.void]
    pool: NDArray[np.void]
    used: NDArray[np.int64]
    kept: float
    prior_visits: float

    def observe(self, experience: Experience) -> None:
        pair = self.pairs[experience.state, experience.action]
        pair["count"] = pair["count"] * self.kept + 1
        at, match = pair["first"], 0
        while at:
            outcome = self.pool[at]
            outcome["count"] *= self.kept
            if outcome["next_state"] == experience.next_state and outcome["terminal"] == experience.terminal:
                match = at
            at = outcome["link"]
        outcome = self.pool[match if match else self.link(experience)]
        outcome["count"] += 1
        outcome["reward"] += (experience.reward - outcome["reward"]) / outcome["count"]

    def link(self, experience: Experience) -> int:
        self.used[0] += 1
        pair, outcome = self.pairs[experience.state, experience.action], self.pool[self.used[0]]
        outcome["state"], outcome["action"] = experience.state, experience.action
        outcome["next_state"], outcome["terminal"] = experience.next_state, experience.terminal
        outcome["link"], pair["first"] = pair["first"], self.used[0]
        return self.used[0]

    def reweigh(self, state: int, action: int, outcomes: Any, chances: Any) -> None:
        pair = self.pairs[state, action]
        pair["count"], at = self.prior_visits, pair["first"]
        while at:
            outcome, chance, reward = self.pool[at], 0.0, 0.0
            for row in range(len(chances)):
                true = outcomes[row]
                if true["next_state"] == outcome["next_state"] and true["terminal"] == outcome["terminal"]:
                    chance, reward = chance + chances[row], reward + chances[row] * true["reward"]
            outcome["count"], outcome["reward"], at = (
                chance * self.prior_visits,
                reward / chance,
                outcome["link"],
            )

    def visits(self, state: int, action: int) -> float:
        return self.pairs[state, action]["count"]

    def sample(self, state: int, action: int, stream: Stream) -> tuple[float, int, bool]:
        pair = self.pairs[state, action]
        outcome = self.pool[pair["first"]]
        if outcome["link"]:
            drawn = stream.uniform() * pair["count"]
            while outcome["link"] and drawn >= outcome["count"]:
                drawn -= outcome["count"]
                outcome = self.pool[outcome["link"]]
        return outcome["reward"], outcome["next_state"], outcome["terminal"]

    def room(self) -> int:
        return len(self.pool) - 1 - self.used[0]

    def grown(self) -> Self:
        return self._replace(pool=np.concatenate([self.pool, np.zeros_like(self.pool)], dtype=_OUTCOME))

    def outcomes(self) -> dict[str, Any]:
        met = self.pool[self.pool["count"] > 0]
        columns = {name: met[name] for name in ("state", "action", "reward", "next_state", "terminal")}
        return {**columns, "probability": met["count"] / self.pairs["count"][met["state"], met["action"]]}


class Counts(ModelSettings):
    kind: Literal["counts"] = "counts"
    forget: Share = 0.0
    prior_visits: Positive = 10.0
    """How many visits a prior is worth, for a pair with several outcomes."""

    def build(self, shape: Shape) -> CountedOutcomes:
        pool = np.zeros(1024, _OUTCOME)
        return CountedOutcomes(
            blank(shape, _PAIR), pool, np.zeros(1, np.int64), 1 - self.forget, self.prior_visits
        )
