"""Runs recorded for playing back, in a size that does not depend on their length.

Of a long run, evenly spaced steps are kept, and all those at its start, its first changes and its end.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dyna_sim.errors import ScenarioError
from dyna_sim.results.result import Result
from dyna_sim.views.board import Board, Scale, Snapshots, by_state, located
from dyna_sim.views.choosing import Arms, affordable, chosen_arms, chosen_run, chosen_steps
from dyna_sim.views.style import arm_styles, spread

DEFAULT_ARMS, MOST_ARMS = 6, 20
MOST_STATES = 1 << 18
_MOST_CLIPPED_CHANGES = 3
# Rows that one replay may log.
_LOGGED_BACKUPS, _LOGGED_VALUES = 1_000_000, 2_500_000


class Allowance(NamedTuple):
    """The most rows that are kept, for all arms together."""

    steps: int = 36_000
    events: int = 200_000
    backups: int = 300_000
    values: int = 400_000
    map_cells: int = 4_000_000

    def shared_by(self, arms: int) -> "Allowance":
        return Allowance(*(each // arms for each in self))._replace(steps=self.steps // max(arms, 3))


@dataclass
class Recording:
    label: str
    colour: str
    run: pd.Series
    steps: pd.DataFrame
    """From step 0: where the agent then stands (`cell`), the totals so far, and whether events are kept."""
    events: pd.DataFrame
    backups: pd.DataFrame
    snapshots: Snapshots | None
    snapshot_times: NDArray[np.float64]
    boards: list[Board]
    phases: pd.DataFrame
    """From each `time`, a `board`."""
    is_thinned: bool
    """Whether some backups of the kept steps are left out."""

    @property
    def end(self) -> float:
        return float(max(self.run["time"], self.steps["time"].iloc[-1]))

    @property
    def cycle(self) -> float:
        return self.end / max(self.run["steps"], 1)

    def lanes(self) -> dict[str, pd.DataFrame]:
        """The events of the world, the shared processor and the first few others, in order of time."""
        events = self.events.sort_values(["start", "end"], kind="stable")
        on = events["processor"].fillna(-1)
        lanes = {
            "world": events[events["kind"].isin(["step", "miss"]) & (on < 0)],
            "processor": events[on == 0],
        }
        return lanes | {f"processor {n}": events[on == n] for n in (1, 2, 3) if (on == n).any()}


class Cast(NamedTuple):
    """One run of several arms, on one clock and one scale of colour."""

    recordings: list[Recording]
    scale: Scale
    counts_steps: bool
    """Whether nothing took any time, so that steps serve as the clock."""
    left_out: str


def record(result: Result, arms: Arms = None, run: int | None = None, steps: Any = None) -> Cast:
    labels, left_out = chosen_arms(result, arms, DEFAULT_ARMS)
    if len(labels) > MOST_ARMS:
        raise ScenarioError(f"arms: at most {MOST_ARMS} can play side by side; got {len(labels)}")
    rows = [chosen_run(result, label, run) for label in labels]
    counts_steps, allowance = not any(row["time"] for row in rows), Allowance().shared_by(len(rows))
    recordings = [_record(result, row, chosen_steps(row, steps), allowance, counts_steps) for row in rows]
    tables = [each.snapshots.values for each in recordings if each.snapshots]
    values = [np.append(table[-1], [table.min(), table.max()]) for table in tables]
    return Cast(recordings, Scale.of(np.concatenate([[], *values])), counts_steps, left_out)


def _record(result: Result, run: pd.Series, span: range, most: Allowance, counts_steps: bool) -> Recording:
    outline = _outline(result, run)
    last = by_state(outline.values) if "values" in outline.manifest.frames else pd.DataFrame()
    has_values = not last.empty and int(last["state"].max()) < MOST_STATES
    within_reach = affordable(run, _LOGGED_BACKUPS)
    has_backups = has_values and within_reach >= min(len(span), 40)
    kept, samples = _steps_to_keep(
        outline, span, min(most.steps, within_reach) if has_backups else most.steps
    )
    snapshots_at = []
    if has_values:
        count = max(_LOGGED_VALUES // len(outline.values), 2)
        snapshots_at = kept if len(kept) <= count else spread(kept, count // 2) + spread(samples, count // 2)
    log = ["steps", "events", *["values"] * has_values, *["backups"] * has_backups]
    replay = result.replay(run["arm"], run["run"], log=log, only_steps=kept, snapshots_at=snapshots_at)

    steps, events, phases = (
        _steps(located(replay.steps, last), outline.progress),
        replay.events,
        outline.phases,
    )
    backups = (
        replay.backups.dropna(subset="state")
        if has_backups
        else pd.DataFrame(columns=["time", "step", "state", "action", "error"])
    )
    if counts_steps:
        steps, backups, phases = (each.assign(time=each["step"] * 1.0) for each in (steps, backups, phases))
        events = events[:0]
    first_cut = events["step"].iloc[most.events] if len(events) > most.events else np.inf
    steps["has_events"] = (steps["step"] < first_cut) & (not counts_steps)
    snapshots = _thinned(Snapshots.of(replay.values), most.values) if has_values else None
    times = _snapshot_times(snapshots, steps, events, run)
    boards, phases = _boards(phases, steps, last if has_values else None, most.map_cells)
    drawn = (
        backups.iloc[spread(range(len(backups)), most.backups)] if len(backups) > most.backups else backups
    )
    is_thinned = has_values and (not has_backups or len(drawn) < len(replay.backups))
    colour, events = arm_styles(result)[run["arm"]]["color"], events[events["step"] < first_cut]
    return Recording(
        run["arm"], colour, run, steps, events, drawn, snapshots, times, boards, phases, is_thinned
    )


def _outline(result: Result, run: pd.Series) -> Result:
    """The run's checkpoints, its changes and, unless its map is too large to draw, its last values."""
    is_drawn = len(result.manifest.settings(run["arm"])["world"].get("map") or "") <= 2 * MOST_STATES
    log = ["progress", "phases", *["values"] * is_drawn]
    return result.replay(run["arm"], run["run"], log=log, snapshots_at=[])


def _steps_to_keep(outline: Result, span: range, most: int) -> tuple[list[int], list[int]]:
    """All of them, and those among them that are evenly spaced."""
    if len(span) <= most:
        return list(span), list(span)
    samples = spread([step for step in outline.progress["step"].tolist() if step in span], most // 4)
    changes = [step for step in outline.phases["step"].tolist() if step in span[1:]][:_MOST_CLIPPED_CHANGES]
    length = (most - len(samples)) // (len(changes) + 2)
    starts = [span[0], *(step - length // 4 for step in changes), span.stop - length]
    clips = {step for start in starts for step in range(start, start + length) if step in span}
    return sorted(clips.union(samples)), [span[0], *samples]


def _steps(steps: pd.DataFrame, progress: pd.DataFrame) -> pd.DataFrame:
    start = {"step": 0, "time": 0.0, "episode": 1, "reward": 0.0, "backups": 0, "next_state": -1}
    columns = {name: np.append(first, steps[name]) for name, first in start.items()}
    rows = pd.DataFrame(columns | {"terminal": np.append(False, steps["terminal"])})
    is_followed = np.diff(rows["step"], append=-1) == 1
    rows["cell"] = np.where(is_followed, np.append(steps["state"], -1), rows["next_state"])
    # In a stretch of consecutive steps, any checkpoint fixes the totals of all.
    stretch = np.append(0, np.cumsum(~is_followed[:-1]))
    within = rows["reward"].groupby(stretch).cumsum()
    known = rows["step"].map({0: 0.0} | dict(zip(progress["step"], progress["reward"], strict=True)))
    return rows.assign(reward=within + (known - within).groupby(stretch).transform("first"))


def changed_states(snapshots: Snapshots) -> NDArray[np.bool_]:
    """By snapshot and state: whether anything differs from the snapshot before."""
    _, values, best, _ = snapshots
    differs = (values[1:] != values[:-1]) | (best[1:] != best[:-1]).any(axis=2)
    return np.vstack([np.ones(values.shape[1], bool), differs])


def _thinned(snapshots: Snapshots, most_changes: int) -> Snapshots:
    while len(snapshots.steps) > 2 and changed_states(snapshots).sum() > most_changes:
        kept = spread(range(len(snapshots.steps)), max(len(snapshots.steps) * 2 // 3, 2))
        snapshots = Snapshots(
            snapshots.steps[kept], snapshots.values[kept], snapshots.best[kept], snapshots.name
        )
    return snapshots


def _snapshot_times(
    snapshots: Snapshots | None, steps: pd.DataFrame, events: pd.DataFrame, run: pd.Series
) -> NDArray[np.float64]:
    """A snapshot is taken when its step's cycle is over: as the next decision begins, or the run ends."""
    if snapshots is None:
        return np.empty(0)
    stepped = steps.set_index("step")["time"].reindex(snapshots.steps)
    decided = events[events["kind"] == "decide"].groupby("step")["start"].min().reindex(snapshots.steps)
    times = np.fmax(stepped.to_numpy(float), decided.to_numpy(float))
    times[-1] = np.fmax(times[-1], run["time"] or run["steps"])
    times[snapshots.steps == 0] = 0
    return times


def _boards(
    phases: pd.DataFrame, steps: pd.DataFrame, values: pd.DataFrame | None, most_cells: int
) -> tuple[list[Board], pd.DataFrame]:
    """The phases that kept steps meet. Past the allowance for maps, a phase has no board."""
    met = phases["step"].isin(steps["step"]) & ~phases["step"].duplicated(keep="last")
    met.iloc[np.maximum(phases["step"].searchsorted(steps["step"]) - 1, 0)] = True
    phases = phases[met]
    if values is None:
        return [], phases.assign(board=-1)
    if phases["map"].isna().all():
        return [Board.of_values(values)], phases.assign(board=0)
    numbers, maps = pd.factorize(phases["map"])
    boards = [Board.of_map(text) for text in maps[: max(most_cells // len(maps[0]), 2)]]
    return boards, phases.assign(board=np.where(numbers < len(boards), numbers, -1))
