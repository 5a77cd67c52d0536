"""The logs of a batch of runs: buffers that the player fills, and what has been drained from them."""

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.compiling import compiled, part
from dyna_sim.engine.tally import TALLY
from dyna_sim.memory import Growth
from dyna_sim.results.schema import BY_STEP
from dyna_sim.timing.tape import ROW

BUFFER_ROWS = 1 << 16
_ROWS_AT_END = 2  # a run's last row may bring this many more into one log


def _record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype([("run", "i8"), *fields.items()], align=True)


@cache
def _records(state: np.dtype[Any]) -> dict[str, np.dtype[np.void]]:
    """The rows of each page, in a world whose states are of this type."""
    return {
        "progress": _record(step="i8", time="i8", episodes="i8", reward="f8", backups="i8"),
        "episodes": _record(
            episode="i8", steps="i8", reward="f8", backups="i8", end_step="i8", end_time="i8", ended="i1"
        ),
        "steps": _record(
            step="i8",
            time="i8",
            episode="i8",
            reward="f8",
            backups="i8",
            latency="i8",
            state=state,
            action="u4",
            next_state=state,
            terminal="?",
            fallback="?",
        ),
        "events": _record(step="i8", backups="i8", **{name: ROW[name].str for name in ROW.names or ()}),
        "backups": _record(
            time="i8",
            step="i8",
            state="i4",
            action="i4",
            next_state="i8",
            reward="f8",
            bonus="f8",
            error="f8",
        ),
    }


PROGRESS, EPISODES, STEPS, EVENTS, BACKUPS = range(5)


@compiled
def _room(rows: Any, filled: int, otherwise: int) -> int:
    return min(otherwise, len(rows) - filled - _ROWS_AT_END) if len(rows) else otherwise


@part
class Pages(NamedTuple):
    """A buffer for each frame, empty if the frame is not logged."""

    progress: NDArray[np.void]
    episodes: NDArray[np.void]
    steps: NDArray[np.void]
    events: NDArray[np.void]
    backups: NDArray[np.void]
    filled: NDArray[np.int64]
    origins: NDArray[np.uint32] = np.empty(0, np.uint32)
    """The state that each of the agent's indices stands for, if they differ."""

    def room_for_tape(self, wanted: int) -> int:
        """How many rows of tape can be played; each adds at most one row to each of these."""
        wanted = _room(self.progress, self.filled[PROGRESS], wanted)
        wanted = _room(self.episodes, self.filled[EPISODES], wanted)
        wanted = _room(self.steps, self.filled[STEPS], wanted)
        return _room(self.events, self.filled[EVENTS], wanted)

    def room_for_backups(self, wanted: int) -> int:
        return _room(self.backups, self.filled[BACKUPS], wanted)

    def new_row(self, rows: Any, page: int, tally: Any) -> Any:
        row = rows[self.filled[page]]
        self.filled[page] += 1
        row["run"] = tally["run"]
        return row

    def log_progress(self, tally: Any, time: int) -> None:
        if len(self.progress):
            row = self.new_row(self.progress, PROGRESS, tally)
            row["step"], row["time"], row["episodes"] = tally["steps"], time, tally["episodes"]
            row["reward"], row["backups"] = tally["reward"], tally["backups"]

    def log_episode(self, tally: Any, episode: int, ended: int) -> None:
        if len(self.episodes):
            row = self.new_row(self.episodes, EPISODES, tally)
            row["episode"], row["steps"], row["ended"] = episode, tally["episode_steps"], ended
            row["reward"], row["backups"] = tally["episode_reward"], tally["backups"]
            row["end_step"], row["end_time"] = tally["steps"], tally["last_step_time"]

    def log_step(self, tally: Any, experience: Any, handed: int, time: int) -> None:
        if len(self.steps):
            row = self.new_row(self.steps, STEPS, tally)
            row["step"], row["time"], row["episode"] = tally["steps"], time, tally["episodes"] + 1
            row["state"], row["action"] = experience["state"], experience["action"]
            row["reward"], row["next_state"] = experience["reward"], experience["next_state"]
            row["terminal"], row["fallback"] = experience["terminal"], experience["fallback"]
            row["backups"], row["latency"] = tally["backups"], handed - tally["last_outcome_time"]

    def log_event(self, tally: Any, event: Any, count: int, backups: int) -> None:
        if len(self.events):
            row = self.new_row(self.events, EVENTS, tally)
            row["op"], row["outcome"], row["label"] = event["op"], event["outcome"], event["label"]
            row["processor"], row["cores"] = event["processor"], event["cores"]
            row["start"], row["end"], row["count"] = event["start"], event["end"], count
            row["step"], row["backups"] = tally["steps"], backups

    def log_backup(self, tally: Any, backup: Any, time: int) -> None:
        row = self.new_row(self.backups, BACKUPS, tally)
        row["time"], row["step"] = time, tally["steps"]
        row["state"], row["action"], row["next_state"] = backup.state, backup.action, backup.next_state
        row["reward"], row["bonus"], row["error"] = backup.reward, backup.bonus, backup.error
        if len(self.origins):
            row["state"], row["next_state"] = self.origins[row["state"]], self.origins[row["next_state"]]


class Journal:
    def __init__(
        self,
        log: Collection[str],
        runs: range,
        state: np.dtype[Any],
        only_steps: Collection[int] | None = None,
    ) -> None:
        self._records = _records(state)
        self._only_steps = None if only_steps is None else np.fromiter(only_steps, np.int64)
        self.log, self.runs = log, runs
        self.growth = Growth("give a lower stop.steps")
        self.tallies = np.zeros(len(runs), TALLY)
        self.tallies["run"] = runs
        buffers = [np.empty(BUFFER_ROWS * (name in log), record) for name, record in self._records.items()]
        self.pages = Pages(*buffers, np.zeros(len(buffers), np.int64))  # type: ignore[arg-type, call-arg]
        self._drained: dict[str, list[NDArray[np.void]]] = {name: [] for name in self._records}
        self.looks: dict[str, dict[tuple[int, int], Any]] = {name: {} for name in log}
        """Rows that Python adds, by frame, and then by run and place in it."""

    def drain(self) -> None:
        """Empties the buffers that are over half full."""
        filled = self.pages.filled
        for page, name in enumerate(self._records):
            if filled[page] > BUFFER_ROWS // 2 - _ROWS_AT_END:
                self._drained[name].append(self._kept(page, name).copy())
                self.growth.add(name, self._drained[name][-1].nbytes)
                filled[page] = 0

    def _kept(self, page: int, name: str) -> NDArray[np.void]:
        rows: Any = self.pages[page][: self.pages.filled[page]]
        if self._only_steps is None or name not in BY_STEP:
            return _bytes(rows)
        return _bytes(rows)[np.isin(rows["step"], self._only_steps)]

    def rows(self, name: str) -> NDArray[np.void]:
        """All the rows of a frame, run by run."""
        page = list(self._records).index(name)
        rows = np.concatenate([*self._drained[name], self._kept(page, name)])
        runs = rows.view(self._records[name])["run"]
        if (runs[1:] < runs[:-1]).any():
            rows = rows.take(np.argsort(runs, kind="stable"))
        return rows.view(self._records[name])


def _bytes(rows: NDArray[Any]) -> NDArray[np.void]:
    """NumPy copies records field by field, and plain bytes much faster."""
    return rows.view(f"V{rows.itemsize}")
