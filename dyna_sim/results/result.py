"""The result of a study."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from dyna_sim.errors import RunError, ScenarioError
from dyna_sim.results.frames import Source, to_frame
from dyna_sim.results.manifest import Manifest
from dyna_sim.results.schema import COLUMNS
from dyna_sim.results.statistics import curves, reaching, summaries
from dyna_sim.results.statistics.arms import one_of
from dyna_sim.results.statistics.ranking import Contest, Keys

if TYPE_CHECKING:
    from dyna_sim.views.plots import Plots

Replayer = Callable[[Manifest, str, int, tuple[str, ...] | None, dict[str, Any]], "Result"]


class NotLogged(ScenarioError, AttributeError):
    """A frame was asked for that the scenario did not log."""


def _frame(name: str, rows: str) -> property:
    return property(lambda result: result.frame(name), doc=f"A row for each {rows}.")


class Result:
    """pandas frames, each read when it is first used."""

    runs = _frame("runs", "run")
    progress = _frame("progress", "checkpoint")
    episodes = _frame("episodes", "episode")
    steps = _frame("steps", "real step")
    events = _frame("events", "interval or instant")
    backups = _frame("backups", "hypothetical experience")
    values = _frame("values", "table entry, at the end and at any snapshots")
    evaluations = _frame("evaluations", "exact evaluation of the greedy policy")
    model_errors = _frame("model_errors", "pair that the model knows, at the end and at any snapshots")
    phases = _frame("phases", "phase of the world")

    def __init__(self, manifest: Manifest, source: Source, replayer: Replayer, folder: Path | None = None):
        self.manifest, self.folder = manifest, folder
        self._source, self._replayer = source, replayer
        self._tables: dict[str, Any] = {}
        self._frames: dict[str, pd.DataFrame] = {}

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def arms(self) -> list[str]:
        return list(self.manifest.arms)

    @property
    def plot(self) -> "Plots":
        """Figures, such as `result.plot.curves()` and `result.plot.policy(arm)`."""
        from dyna_sim.views.plots import Plots

        return Plots(self)

    def frame(self, name: str) -> pd.DataFrame:
        if one_of("frame", name, COLUMNS) not in self.manifest.frames:
            raise NotLogged(
                f"the frame {name!r} was not logged. Add it to the scenario's log, "
                f"or get it for one run with result.replay(arm, run).{name}"
            )
        if name not in self._frames:
            if name not in self._tables:  # kept until it is a frame, in case Ctrl-C comes between
                self._tables[name] = self._source(name)
            self._frames[name] = to_frame(name, self._tables[name], self.manifest)
            del self._tables[name]
        return self._frames[name]

    def summary(self, metric: str = "reward") -> pd.DataFrame:
        """A row for each arm: the `mean`, `median` and `iqm` of a column of `runs`, with 95% intervals."""
        return summaries.summary(self, metric)

    def curve(
        self, x: str = "time", y: str = "reward", *, at: Any = None, survivors: bool = False
    ) -> pd.DataFrame:
        """The `mean` of y over each arm's runs, from `low` to `high` with 95% confidence.

        x: "time", "step" or "updates" (steps and backups), for a total so far; or "episode", for
            a column of `episodes`.
        at: the values of x, in place of the common grid.
        survivors: whether to go on past the end of an arm's shortest run, with the runs that are left.
        """
        return curves.curve(self, x, y, at, survivors)

    def time_to(
        self, level: float, y: str = "reward", *, x: str = "time", window: int = 1, per_run: bool = False
    ) -> pd.DataFrame:
        """How long each arm takes to reach a level: the `median` x, and how many runs were `censored`.

        y: a total so far, "reward" or "episodes"; or "episode_steps" (at most the level) or
            "episode_reward" (at least the level), in `window` episodes in a row.
        """
        runs = reaching.time_to(self, level, y, x, window)
        return runs if per_run else reaching.survival(self, runs, x)

    def recovery(
        self,
        level: float,
        y: str = "episode_steps",
        *,
        x: str = "time",
        window: int = 1,
        change: int = 1,
        per_run: bool = False,
    ) -> pd.DataFrame:
        """As `time_to`, but counted from a change of the world, the first unless another is named."""
        runs = reaching.recovery(self, level, y, x, window, change)
        return runs if per_run else reaching.survival(self, runs, x)

    def compare(self, a: str, b: str, *, metric: str = "reward", equal: str = "time") -> pd.Series:
        """Arm a less arm b, run for run: the mean `difference`, from `low` to `high` with 95% confidence."""
        return summaries.compare(self, a, b, metric, equal)

    def best(
        self,
        key: str = "arm",
        by: Keys = (),
        tune: Keys = (),
        *,
        where: Mapping[str, Any] | None = None,
        metric: str = "reward",
        equal: str = "time",
        minimize: bool | None = None,
    ) -> pd.DataFrame:
        """The best value of a swept key, and under `tied` the other values not told apart from it.

        by: keys with a row for each value. Variants get their own rows unless "variant" is named.
        tune: keys that are chosen for each candidate on the even runs, to be scored on the odd ones.
        where: keys that are held at one value.
        equal: "time", "steps" or "episodes"; the arms must have had the same.
        minimize: whether less is better; by default so for steps, time, missed ticks, backups and upkeep.
        """
        return Contest(self, key, by, tune, where, metric, equal, minimize).best()

    def ranking(self, key: str = "arm", by: Keys = (), tune: Keys = (), **options: Any) -> pd.DataFrame:
        """As `best`, but a row for every candidate, with the flags `best` and `tied`."""
        return Contest(self, key, by, tune, **options).ranking()

    def replay(
        self, arm: str | None = None, run: int = 0, *, log: str | list[str] | None = None, **every: Any
    ) -> "Result":
        """One run again, with every frame or those in `log`. `snapshot_every` may be set anew.

        For a long run, `only_steps` lists the steps whose rows of `steps`, `events` and `backups` are kept,
        and `snapshots_at` those at which to take snapshots, in place of every so many.

        This runs any code of the user's that the scenario names.
        """
        label = self.manifest.arm(arm)["label"]
        saved = self.runs[(self.runs["arm"] == label) & (self.runs["run"] == run)]
        if saved.empty:
            raise ScenarioError(f"run: {label!r} has no run {run!r}; the last is {self.manifest.runs - 1}")
        names = None if log is None else (log,) if isinstance(log, str) else tuple(log)
        again = self._replayer(self.manifest, label, int(run), names, every)
        for column in saved.columns.intersection(COLUMNS["runs"]):
            before, after = saved[column].iloc[0], again.runs[column].iloc[0]
            if before != after:
                raise RunError(
                    f"arm {label!r}, run {run}: the replay has {column} = {after}, but the result has "
                    f"{before}. The code has changed since, or a process does not repeat itself"
                )
        return again

    def _repr_html_(self) -> str:
        from dyna_sim.views.notebook import result_html

        return result_html(self)

    def __repr__(self) -> str:
        frames = ", ".join(self.manifest.frames)
        return f"<Result {self.name!r}: {len(self.arms)} arm(s), {len(self.runs)} runs; frames {frames}>"
