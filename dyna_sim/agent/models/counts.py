"""A model that expects each outcome as often as it has met it."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.chains import NoChains, chains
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
    """And after it, the first of a list of dropped outcomes, whose places are used again."""
    kept: float
    prior_visits: float
    arrivals: Any = NoChains()
    """For each state, a chain of the outcomes that lead to it."""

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
        at = self.used[1]
        if at:
            self.used[1] = self.pool[at]["link"]
        else:
            at = self.used[0] = self.used[0] + 1
        pair, outcome = self.pairs[experience.state, experience.action], self.pool[at]
        outcome["state"], outcome["action"] = experience.state, experience.action
        outcome["next_state"], outcome["terminal"] = experience.next_state, experience.terminal
        outcome["link"], pair["first"] = pair["first"], at
        if not experience.terminal:
            self.arrivals.push(experience.next_state, at)
        return at

    def drop(self, state: int, action: int) -> None:
        pair = self.pairs[state, action]
        while pair["first"]:
            at = pair["first"]
            outcome = self.pool[at]
            if not outcome["terminal"]:
                self.arrivals.pull(outcome["next_state"], at)
            pair["first"], outcome["link"], self.used[1] = outcome["link"], self.used[1], at
            outcome["count"] = outcome["reward"] = 0.0
        pair["count"] = 0.0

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

    def branch(self, state: int, action: int, cursor: int) -> tuple[float, float, int, bool, int]:
        pair = self.pairs[state, action]
        outcome = self.pool[cursor if cursor else pair["first"]]
        chance = outcome["count"] / pair["count"]
        return chance, outcome["reward"], outcome["next_state"], outcome["terminal"], outcome["link"]

    def first_predecessor(self, state: int) -> int:
        return self.arrivals.first[state]

    def predecessor(self, cursor: int) -> tuple[int, int, int]:
        return self.pool[cursor]["state"], self.pool[cursor]["action"], self.arrivals.after[cursor]

    def with_predecessors(self, shape: Shape) -> Self:
        return self._replace(arrivals=chains(shape.states, len(self.pool)))

    def room(self) -> int:
        return len(self.pool) - 1 - self.used[0]

    def grown(self) -> Self:
        pool = np.concatenate([self.pool, np.zeros_like(self.pool)], dtype=_OUTCOME)
        return self._replace(pool=pool, arrivals=self.arrivals.doubled())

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
            blank(shape, _PAIR), pool, np.zeros(2, np.int64), 1 - self.forget, self.prior_visits
        )
