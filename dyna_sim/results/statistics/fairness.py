"""What the arms had in common, and the comparisons that would mislead."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dyna_sim.errors import ScenarioError
from dyna_sim.results.statistics.arms import one_of, scores

if TYPE_CHECKING:
    from dyna_sim.results.result import Result

BUDGETS = ("time", "steps", "episodes")
_WORK = ("step", "decide", "learn", "backup", "upkeep")


def _is_equal(spent: pd.DataFrame) -> bool:
    """Whether every arm spent the same, run for run."""
    values = spent.to_numpy()
    return not (np.fmax.reduce(values) > np.fmin.reduce(values)).any()


def held_equal(result: "Result") -> list[str]:
    """Of time, steps and episodes, those that ended the runs or follow from them, if the arms agree."""
    stops = set(result.runs["stopped_by"].unique())
    budgets = [each for each in BUDGETS if each != "episodes" or each in stops]
    if len(result.arms) == 1:
        return [each for each in budgets if stops == {each}]
    return [each for each in budgets if _is_equal(scores(result, each))]


def priced_at_zero(result: "Result", arms: Iterable[str] | None = None) -> list[str]:
    """The kinds of work that were free. Backups and upkeep count only if some were done."""
    labels = result.arms if arms is None else list(arms)
    costs = [result.manifest.settings(label)["costs"] for label in labels]
    runs = result.runs[result.runs["arm"].isin(labels)]
    undone = {work for work, done in [("backup", "backups"), ("upkeep", "upkeep")] if not runs[done].any()}
    free = {work: sum(each[work] == 0 for each in costs) for work in _WORK if work not in undone}
    return [work if n == len(costs) else f"{work} (in some arms)" for work, n in free.items() if n]


def conditions(result: "Result", equal: Iterable[str], arms: Iterable[str] | None = None) -> dict[str, str]:
    """The columns that end every table of statistics."""
    free = priced_at_zero(result, arms)
    return {"equal": ", ".join(equal) or "nothing", "free": ", ".join(free) or "nothing"}


def ends_in_failure(result: "Result", arms: Iterable[str]) -> bool:
    """Whether the task is to keep an episode going, so that fewer and longer ones are better."""
    worlds = (result.manifest.settings(arm)["world"] for arm in arms)
    return all(each["kind"] == "pole" or str(each.get("id")).startswith("CartPole") for each in worlds)


class Referee:
    """Refuses to judge arms on a metric unless they were given the same."""

    def __init__(self, result: "Result", metric: str, equal: str) -> None:
        self.result, self.metric, self.equal = result, metric, one_of("equal", equal, BUDGETS)
        self.scores = scores(result, metric)
        self._spent, self._steps = scores(result, equal), scores(result, "steps")
        if metric == equal:
            raise ScenarioError(f"metric: {metric!r} is what is held equal; choose another metric or equal")

    def check(self, arms: list[str]) -> None:
        if not _is_equal(self._spent.loc[arms]):
            raise ScenarioError(self._unequal(arms))
        if self.equal != "time" or _is_equal(self._steps.loc[arms]):
            return
        same_steps = 'end the runs by stop.steps, and ask for equal="steps" (--equal steps)'
        if self.metric in ("reward", "episodes") and ends_in_failure(self.result, arms):
            raise ScenarioError(
                "metric: episodes end in failure in this world, so at equal time the score would tell "
                f"how fast an agent acts, and not how well; {same_steps}"
            )
        if self.metric == "reward" and self._favours_the_slow(arms):
            raise ScenarioError(
                "metric: steps cost reward in this world, so at equal time the slowest agent would win "
                'by hardly moving. Judge by metric="episodes" (--metric episodes) if every episode ends '
                f"at a goal; otherwise {same_steps}"
            )

    def _unequal(self, arms: list[str]) -> str:
        spent = self._spent.loc[arms]
        run = (spent.max() - spent.min()).idxmax()
        least, most = spent[run].idxmin(), spent[run].idxmax()
        what, unit = ("times", " s") if self.equal == "time" else (f"numbers of {self.equal}", "")
        others = [each for each in BUDGETS if _is_equal(scores(self.result, each).loc[arms])]
        offer = f', or ask for equal="{others[0]}" (--equal {others[0]})' if others else ""
        return (
            f"the arms ran for different {what}: {spent.at[least, run]:.9g}{unit} in {least!r} and "
            f"{spent.at[most, run]:.9g}{unit} in {most!r}. End the runs by stop.{self.equal} alone{offer}"
        )

    def _favours_the_slow(self, arms: list[str]) -> bool:
        """At equal time: a maze charges for steps, or no arm earns more than standing still would."""
        worlds = [self.result.manifest.settings(arm)["world"] for arm in arms]
        rewards = [phase.get("rewards") for world in worlds for phase in (world, *world.get("changes", ()))]
        means = self.scores.loc[arms].mean(axis=1)
        is_charged = any(isinstance(each, dict) and (each.get("step") or 0) < 0 for each in rewards)
        return is_charged or (means.max() <= 0 and means.min() < 0)
