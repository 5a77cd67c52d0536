"""One run in a world with observations: what it saw, and what it learned about it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from dyna_sim.errors import ScenarioError, suggest
from dyna_sim.results.result import Result
from dyna_sim.views.board import Snapshots, by_state
from dyna_sim.views.choosing import chosen_run, chosen_step, chosen_steps, run_name
from dyna_sim.views.plots.axes import dress, given_or_new, need_height, plain, tick
from dyna_sim.views.style import INK, MUTED, RULE, VALUE_RAMP, arm_styles, spread

_LAST_STEPS, _MOST_STEPS, _MOST_LANES, _MOST_ENDS = 1000, 20_000, 12, 100
_LANE = 0.7


def observations(
    result: Result,
    arm: str | None = None,
    run: int | None = None,
    steps: tuple[int, int] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Each number of the observation in a lane of its own, between two steps; by default the last 1,000."""
    row = chosen_run(result, arm, run)
    span = chosen_steps(row, steps)[-_LAST_STEPS if steps is None else 0 :]
    rows = result.replay(row["arm"], row["run"], log=["steps"], only_steps=spread(span, _MOST_STEPS)).steps
    columns, ax = _quantities(rows)[:_MOST_LANES], given_or_new(ax)
    ends = np.flatnonzero(np.diff(rows["episode"])) + 1
    ends = ends[: len(ends) * (len(ends) <= _MOST_ENDS)]
    for lane, column in enumerate(columns):
        low, high = rows[column].min(), rows[column].max()
        heights = (
            _LANE * ((rows[column] - low) / (high - low) if high > low else rows[column] * 0 + 0.5) - lane
        )
        x, y = (np.insert(each.to_numpy(float), ends, np.nan) for each in (rows["step"], heights))
        ax.plot(x, y, color=arm_styles(result)[row["arm"]]["color"], linewidth=1.1)
        for value, height in {high: _LANE - lane, low: -lane}.items() if len(rows) else ():
            place = (1, height), (4, 0), ("axes fraction", "data"), "offset points"
            ax.annotate(f"{value:.3g}", *place, size=8, color=MUTED, va="center")
    ax.vlines(rows["step"].iloc[ends] - 0.5, 0, 1, RULE, transform=ax.get_xaxis_transform(), zorder=0)
    ax.set_yticks(_LANE / 2 - np.arange(len(columns)), [plain(_name(each), 12) for each in columns])
    ax.set_ylim(0.85 - len(columns), _LANE + 0.15)
    ax.margins(x=0)
    ax.locator_params(axis="x", nbins=5, integer=True)
    ax.xaxis.set_major_formatter(tick)
    need_height(ax, 1.4 + 0.55 * len(columns))
    notes = [run_name(result, row), "rules part the episodes" * bool(len(ends))]
    notes += [f"{_MOST_STEPS:,} of the steps" * (len(span) > _MOST_STEPS)]
    return dress(ax, "What the agent observed", notes, "real steps", grid=None)


def values(
    result: Result,
    arm: str | None = None,
    run: int | None = None,
    step: int | None = None,
    x: str | None = None,
    y: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The values after a step over two numbers of the observation, by default the first two that vary."""
    row = chosen_run(result, arm, run)
    step = chosen_step(row, step)
    recent = range(max(step - _LAST_STEPS, 0) + 1, step + 1)
    keys: dict[str, Any] = {"log": ["values", "steps"], "only_steps": recent, "snapshots_at": [step]}
    replay = result.replay(row["arm"], row["run"], **keys)
    rows = by_state(replay.values[replay.values["step"] == step])
    boxes = rows.drop_duplicates("state")[_quantities(rows)]
    x, y = _plane(boxes, x, y)
    snapshot = Snapshots.of(rows)
    grid = boxes.assign(value=snapshot.values[0]).pivot_table("value", y, x)
    ax, colours = given_or_new(ax), LinearSegmentedColormap.from_list("", VALUE_RAMP)
    image = ax.pcolormesh(grid.columns, grid.index, grid, cmap=colours, rasterized=True)
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 1)))
    bar.set_label(snapshot.name, size=9, color=INK)
    bar.ax.tick_params(labelsize=8.5, color=MUTED)
    bar.ax.spines[:].set_visible(False)
    path = _last_episode(replay.steps)
    ax.plot(path[x], path[y], color=arm_styles(result)[row["arm"]]["color"], scalex=False, scaley=False)
    notes = [run_name(result, row), "mean over the other numbers" * (grid.size < len(boxes))]
    is_even = all(np.allclose(np.diff(axis, 2), 0) for axis in (grid.columns, grid.index))
    notes += ["the line is the latest path" * (len(path) > 1), "" if is_even else "edges are approximate"]
    return dress(ax, f"Values after step {step:,}", notes, _name(x), _name(y), grid=None)


def _quantities(frame: pd.DataFrame) -> list[str]:
    if not (columns := [column for column in frame if column.startswith("obs_")]):
        raise ScenarioError("this world numbers its states and has no observations; use plot.policy")
    return columns


def _plane(boxes: pd.DataFrame, *asked: str | None) -> list[str]:
    varied = [column for column in boxes if boxes[column].nunique() > 1]
    if len(varied) < 2:
        raise ScenarioError(
            "values: are drawn over two numbers, under bins; or under features of exactly two"
        )
    named = [name and f"obs_{name.removeprefix('obs_')}" for name in asked]
    for key, name in zip("xy", named, strict=True):
        if name and (name not in varied or named[0] == named[1]):
            raise ScenarioError(f"{key}: expected two different numbers. {suggest(name, varied)}")
    others = (column for column in varied if column not in named)
    return [name or next(others) for name in named]


def _last_episode(steps: pd.DataFrame) -> pd.DataFrame:
    return steps[steps["episode"] == steps["episode"].max()]


def _name(column: str) -> str:
    name = column.removeprefix("obs_")
    return column if name[:1].isdigit() else name.replace("_", " ")
