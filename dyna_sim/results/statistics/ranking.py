"""The best value of a swept key, and the values that the runs cannot tell from it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dyna_sim.durations import SECOND, nanoseconds
from dyna_sim.errors import ScenarioError
from dyna_sim.results.statistics.arms import described, one_of
from dyna_sim.results.statistics.fairness import Referee, conditions, ends_in_failure
from dyna_sim.results.statistics.intervals import TAIL, Floats, student
from dyna_sim.results.statistics.summaries import estimates

if TYPE_CHECKING:
    from dyna_sim.results.result import Result

Keys = str | Iterable[str]
_LESS_IS_BETTER = ("steps", "time", "missed_ticks", "backups", "upkeep")


@dataclass
class Contest:
    """The values of `key` compete, apart for each value of `by`, each with its best values of `tune`."""

    result: "Result"
    key: str
    by: Keys = ()
    tune: Keys = ()
    where: Mapping[str, Any] | None = None
    metric: str = "reward"
    equal: str = "time"
    minimize: bool | None = None

    def __post_init__(self) -> None:
        self.arms = described(self.result)
        self.key = self._column("key", self.key)
        self.groups, self.tuned = self._keys("by", self.by), self._keys("tune", self.tune)
        for name, value in (self.where or {}).items():
            self.arms = self.arms[_matches(self.arms[self._column("where", name)], value)]
        self._account_for_every_key()
        self.referee = Referee(self.result, self.metric, self.equal)
        self.sign = -1 if (self._less_is_better() if self.minimize is None else self.minimize) else 1

    def _less_is_better(self) -> bool:
        if self.metric == "episodes" or (self.equal == "episodes" and self.metric in ("steps", "time")):
            return ends_in_failure(self.result, self.arms["arm"]) == (self.metric == "episodes")
        return self.metric in _LESS_IS_BETTER

    def _keys(self, place: str, keys: Keys) -> list[str]:
        return [self._column(place, key) for key in ([keys] if isinstance(keys, str) else keys or ())]

    def _column(self, place: str, key: str) -> str:
        """A key may be shortened to its last words, as in the arms' labels."""
        meant = [name for name in self.arms.columns if f".{name}".endswith((f".{key}", f".{key}.kind"))]
        return meant[0] if len(meant) == 1 else one_of(place, key, self.arms.columns)

    def _account_for_every_key(self) -> None:
        named = [self.key, *self.groups, *self.tuned]
        for name in named:
            if named.count(name) > 1:
                raise ScenarioError(f"{name}: is named twice among the key, by and tune")
        if "arm" in named:
            return
        unnamed = [name for name in self.result.manifest.swept_keys if name not in named]
        if varying := [name for name in unnamed if self._varies(name)]:
            raise ScenarioError(
                f"{', '.join(varying)}: swept too, but not mentioned. Name each in by (an answer for each "
                "value), in tune (its best value for each candidate) or in where (one value)"
            )
        if "variant" in self.arms and "variant" not in named and self.arms["variant"].nunique() > 1:
            self.groups.insert(0, "variant")

    def _varies(self, name: str) -> bool:
        """Within a variant. What differs only between variants is part of what they are."""
        return self.arms.groupby("variant", observed=True)[name].nunique(dropna=False).max() > 1

    def ranking(self) -> pd.DataFrame:
        grouped = self.arms.groupby(self.groups or np.zeros(len(self.arms)), **_AS_SWEPT)
        entries, scores = zip(*(self._judge(arms) for _, arms in grouped), strict=True)
        rows = pd.concat(entries, ignore_index=True)
        found = estimates(pd.concat(scores, ignore_index=True))
        first = [*self.groups, self.key, *self.tuned]
        last = [name for name in ("best", "tied", "arm") if name not in first]
        rows = pd.concat([rows[first], found, rows[last]], axis=1)
        return rows.assign(**conditions(self.result, [self.equal], self.arms["arm"]))

    def best(self) -> pd.DataFrame:
        ranking = self.ranking()
        rivals = ranking[ranking["tied"] & ~ranking["best"]]
        group = ranking.groupby(self.groups or np.zeros(len(ranking)), **_AS_SWEPT).ngroup()
        tied = {number: values.tolist() for number, values in rivals[self.key].groupby(group)}
        rows = ranking[ranking["best"]].drop(columns="best").reset_index(drop=True)
        return rows.assign(tied=pd.Series([tied.get(number, []) for number in rows.index], dtype=object))

    def _judge(self, arms: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One arm for each candidate, and its scores on the runs that played no part in choosing it."""
        labels = arms["arm"].tolist()
        self.referee.check(labels)
        scores = self.referee.scores.loc[labels].dropna(axis=1).set_axis(arms.index)
        is_tuned = arms[self.key].duplicated().any()
        if scores.shape[1] < 1 + is_tuned:
            need = "tuning needs 2 runs" if is_tuned else "there is no run"
            raise ScenarioError(f"runs: {need} that all of {labels[0]!r} to {labels[-1]!r} have finished")
        if is_tuned:
            trial = self.sign * scores.iloc[:, ::2].mean(axis=1)
            chosen = trial.groupby(arms[self.key], **_AS_SWEPT).idxmax().to_numpy()
            arms, scores = arms.loc[chosen], scores.loc[chosen].iloc[:, 1::2]
        best, tied = leaders(self.sign * scores.to_numpy())
        return arms.assign(best=np.arange(len(arms)) == best, tied=tied), scores


_AS_SWEPT = {"observed": True, "sort": False, "dropna": False}


def leaders(scores: Floats) -> tuple[int, Any]:
    """Paired t tests against the highest mean, with Bonferroni's correction for the number of rivals."""
    best = int(scores.mean(axis=1).argmax())
    _, low, _ = student(scores[best] - scores, TAIL / max(len(scores) - 1, 1))
    return best, ~(low > 0)


def _matches(column: pd.Series, value: Any) -> pd.Series:
    wanted = value
    if isinstance(value, str) and pd.api.types.is_numeric_dtype(column):
        with suppress(ValueError):
            wanted = nanoseconds(value) / SECOND
    if wanted not in column.tolist():
        known = ", ".join(map(str, column.unique()[:20]))
        raise ScenarioError(f"where: no arm has {column.name} = {value!r}. Choose from: {known}")
    return column == wanted
