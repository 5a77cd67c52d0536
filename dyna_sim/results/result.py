"""The result of a study."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from dyna_sim.errors import RunError, ScenarioError
from dyna_sim.results.frames import Source, to_frame
from dyna_sim.results.manifest import Manifest
from dyna_sim.results.schema import COLUMNS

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
        self._frames: dict[str, pd.DataFrame] = {}

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def arms(self) -> list[str]:
        return list(self.manifest.arms)

    def frame(self, name: str) -> pd.DataFrame:
        if name not in self.manifest.frames:
            raise NotLogged(
                f"the frame {name!r} was not logged. Add it to the scenario's log, "
                f"or get it for one run with result.replay(arm, run).{name}"
            )
        if name not in self._frames:
            self._frames[name] = to_frame(name, self._source(name), self.manifest)
        return self._frames[name]

    def replay(
        self, arm: str | None = None, run: int = 0, *, log: list[str] | None = None, **every: Any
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
        again = self._replayer(self.manifest, label, int(run), None if log is None else tuple(log), every)
        for column in saved.columns.intersection(COLUMNS["runs"]):
            before, after = saved[column].iloc[0], again.runs[column].iloc[0]
            if before != after:
                raise RunError(
                    f"arm {label!r}, run {run}: the replay has {column} = {after}, but the result has {before}. "
                    "The code has changed since, or a process does not repeat itself"
                )
        return again

    def __repr__(self) -> str:
        frames = ", ".join(self.manifest.frames)
        return f"<Result {self.name!r}: {len(self.arms)} arm(s), {len(self.runs)} runs; frames {frames}>"
