"""Each arm's score, and the difference between two."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dyna_sim.errors import ScenarioError
from dyna_sim.results.manifest import choose_arm
from dyna_sim.results.statistics.arms import scores, with_descriptions
from dyna_sim.results.statistics.fairness import Referee, conditions, held_equal
from dyna_sim.results.statistics.intervals import STATISTICS, bootstrap, student

if TYPE_CHECKING:
    from dyna_sim.results.result import Result


def estimates(scores: pd.DataFrame, statistics: Iterable[str] = ("mean",)) -> pd.DataFrame:
    """For each row of scores, the number of runs and each statistic with its interval."""
    values, runs = np.sort(scores.to_numpy(), axis=1), scores.count(axis=1).to_numpy()  # NaN sorts last
    rows = pd.DataFrame({"runs": runs}, scores.index)
    for name in statistics:
        found = np.full((3, len(runs)), np.nan)
        for size in np.unique(runs[runs > 0]):
            found[:, runs == size] = bootstrap(values[runs == size, :size], name)
        prefix = "" if name == "mean" else f"{name}_"
        rows[[name, f"{prefix}low", f"{prefix}high"]] = found.T
    return rows


def summary(result: "Result", metric: str) -> pd.DataFrame:
    values = scores(result, metric)
    rows = estimates(values, STATISTICS).assign(std=values.std(axis=1)).reset_index()
    return with_descriptions(result, rows).assign(**conditions(result, held_equal(result)))


def compare(result: "Result", a: str, b: str, metric: str, equal: str) -> pd.Series:
    arms = [choose_arm(label, result.manifest.arms) for label in (a, b)]
    referee = Referee(result, metric, equal)
    pairs = referee.scores.reindex(arms).dropna(axis=1).to_numpy()
    if not pairs.size:
        raise ScenarioError(f"{a!r} and {b!r} have no run in common; run the scenario again to finish it")
    referee.check(arms)
    differences = pairs[0] - pairs[1]
    (mean,), (low,), (high,) = student(differences[None])
    found = {"a": a, "b": b, "metric": metric, "difference": mean, "low": low, "high": high}
    counts = {"runs": len(differences), "higher": sum(differences > 0), "lower": sum(differences < 0)}
    return pd.Series(found | counts | conditions(result, [equal], arms))
