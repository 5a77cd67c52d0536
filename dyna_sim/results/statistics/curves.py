"""Learning curves: the mean over an arm's runs, on a grid that all arms share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dyna_sim.errors import ScenarioError
from dyna_sim.results.statistics.arms import one_of, spans, with_descriptions
from dyna_sim.results.statistics.intervals import Floats, student

if TYPE_CHECKING:
    from dyna_sim.results.result import Result

AXES = ("time", "step", "updates", "episode")
_TOTALS = ("reward", "episodes", "backups", "steps", "step", "time", "updates")
_OF_EPISODES = ("reward", "steps", "backups", "end_step", "end_time")
_MOST_POINTS = 400

Samples = Iterator[tuple[int, Floats, Floats]]
"""For each arm: a row of it in the frame, the grid, and the value of each run at each point."""


def curve(result: "Result", x: str, y: str, at: Any, survivors: bool) -> pd.DataFrame:
    grid = None if at is None else _given_grid(at)
    if one_of("x", x, AXES) == "episode":
        frame = result.episodes[result.episodes["ended"] != "unfinished"]
        samples = _by_episode(frame, one_of("y", y, _OF_EPISODES), grid)
    else:
        frame = result.progress
        samples = _by_total(frame, x, one_of("y", y, _TOTALS), grid)
    codes, sizes = frame["arm"].cat.codes.to_numpy(), result.runs["arm"].value_counts(sort=False).to_numpy()
    pieces = [np.empty((6, 0))]
    for row, points, values in samples:
        runs = np.isfinite(values).sum(axis=1)
        columns = np.array([np.full(len(points), codes[row]), points, *student(values), runs])
        pieces.append(columns[:, runs >= (1 if survivors else sizes[codes[row]])])
    arm, points, mean, low, high, runs = np.hstack(pieces)
    rows = {
        "arm": pd.Categorical.from_codes(arm.astype(int), dtype=frame["arm"].dtype),
        x: points if x == "time" or (points % 1).any() else points.astype(int),
    }
    found = {"mean": mean, "low": low, "high": high, "runs": runs.astype(int)}
    return with_descriptions(result, pd.DataFrame(rows | found))


def _given_grid(at: Any) -> Floats:
    try:
        return np.unique(np.asarray(at, float))
    except (TypeError, ValueError):
        raise ScenarioError(f"at: expected numbers, with times in seconds; got {at!r}") from None


def _by_episode(episodes: pd.DataFrame, y: str, grid: Floats | None) -> Samples:
    episode, run, value = (episodes[name].to_numpy() for name in ("episode", "run", y))
    for rows in spans(episodes, "arm"):
        values = np.full((episode[rows].max(), run[rows].max() + 1), np.nan)
        values[episode[rows] - 1, run[rows]] = value[rows]
        points = np.arange(1.0, len(values) + 1)
        wanted = slice(None) if grid is None else np.isin(points, grid)
        yield rows.start, points[wanted], values[wanted]


def _total(progress: pd.DataFrame, name: str) -> Floats:
    if name == "updates":
        return (progress["step"] + progress["backups"]).to_numpy(float)
    return progress["step" if name == "steps" else name].to_numpy(float)


def _by_total(progress: pd.DataFrame, x: str, y: str, grid: Floats | None) -> Samples:
    """Straight lines join a run's checkpoints, from the origin on."""
    xs, ys = _total(progress, x), _total(progress, y)
    arms: dict[int, list[slice]] = {}
    codes = progress["arm"].cat.codes.to_numpy()
    for rows in spans(progress, "arm", "run"):
        arms.setdefault(codes[rows.start], []).append(rows)
    ends = [[xs[rows.stop - 1] for rows in runs] for runs in arms.values()]
    if grid is None:
        grid = _common_grid(min(map(min, ends)), max(map(max, ends)), is_whole=x != "time")
    for runs, own_ends in zip(arms.values(), ends, strict=True):
        points = grid[(grid >= 0) & (grid <= max(own_ends))]
        values = [
            np.interp(points, np.append(0, xs[rows]), np.append(0, ys[rows]), right=np.nan) for rows in runs
        ]
        yield runs[0].start, points, np.column_stack(values)


def _common_grid(shortest: float, longest: float, is_whole: bool) -> Floats:
    """Round numbers, as checkpoints are. They are closer near 0 if some runs end far sooner than others."""
    grid, end = [np.array([0, shortest, longest])], longest
    while end > 0 and end >= shortest:
        gaps = (factor * 10.0**power for power in range(0 if is_whole else -9, 19) for factor in (1, 2, 5))
        gap = next(gap for gap in gaps if end <= gap * _MOST_POINTS)
        grid.append(np.round(np.arange(end // gap + 1) * gap, 9))
        end = end / 10 if end > 10 * gap else 0
    return np.unique(np.concatenate(grid))
