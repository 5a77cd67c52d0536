"""How each arm did, along the way and in the end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from dyna_sim.results.result import Result
from dyna_sim.results.statistics.arms import scores
from dyna_sim.results.statistics.fairness import held_equal
from dyna_sim.results.statistics.summaries import estimates
from dyna_sim.views.choosing import Arms, chosen_arms
from dyna_sim.views.plots.axes import MOST_ARMS, arm_rows, dress, given_or_new, legend, tick
from dyna_sim.views.style import MUTED, arm_styles, spread

_NAMES = {
    "time": "simulated time (s)",
    "step": "real steps",
    "steps": "real steps",
    "updates": "updates (real steps and backups)",
    "end_time": "time at the end (s)",
}
_MOST_CHANGES, _MOST_POINTS = 40, 1500


def quantity(column: str) -> str:
    name = _NAMES.get(column, column.replace("_", " "))
    return f"{name} (s)" if name.endswith(" time") else name


def natural_axis(result: Result) -> str:
    """What ended the runs."""
    stops = set(result.runs["stopped_by"].unique())
    return "time" if "time" in stops else "episode" if stops & {"episodes", "limit"} else "step"


def natural_metric(result: Result) -> str:
    """Runs that end with the same episode mostly differ in how long they took."""
    return "steps" if natural_axis(result) == "episode" else "reward"


def basis(result: Result) -> str:
    runs = result.runs.groupby("arm", observed=True).size()
    count = " to ".join(f"{each:,}" for each in dict.fromkeys([runs.min(), runs.max()]))
    return "one run" if runs.max() == 1 else f"mean of {count} runs, with 95% intervals"


def equality(result: Result) -> str:
    return f"equal {' and '.join(equal)}" if (equal := held_equal(result)) and len(result.arms) > 1 else ""


def curves(
    result: Result,
    x: str | None = None,
    y: str | None = None,
    *,
    survivors: bool = False,
    arms: Arms = None,
    ax: Axes | None = None,
) -> Axes:
    """Learning curves by "step", "time", "updates" or "episode", with bands and the world's changes.

    By default x is what ended the runs, and y is the reward so far, or the steps of each episode.
    A curve ends with its arm's shortest run, unless `survivors` lets it go on with the runs that are left.
    """
    x = x or natural_axis(result)
    y = y or ("steps" if x == "episode" else "reward")
    labels, left_out = chosen_arms(result, arms, MOST_ARMS)
    rows = result.curve(x, y, survivors=survivors)
    rows, styles, ax = rows[rows["arm"].isin(labels)], arm_styles(result), given_or_new(ax)
    lines = {}
    for label in labels:
        curve = rows[rows["arm"] == label]
        curve = curve.iloc[spread(range(len(curve)), _MOST_POINTS)]
        marker = "o" if len(curve) == 1 else ""
        (lines[label],) = ax.plot(curve[x], curve["mean"], linewidth=1.7, marker=marker, **styles[label])
        band = curve[x], curve["low"], curve["high"]
        ax.fill_between(*band, color=styles[label]["color"], alpha=min(0.16, 0.7 / len(labels)), linewidth=0)
    _mark_changes(ax, result, x, lines)
    ax.margins(x=0.01)
    if x == "episode" and y == "steps" and rows["mean"].max() > 20 * rows["mean"].min():
        ax.set_yscale("log")
        ax.set_ylim(bottom=rows["mean"].min() / 1.5)
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.minorticks_off()
    ax.locator_params(axis="x", nbins=6, integer=x != "time", steps=[1, 2, 5, 10])
    ax.xaxis.set_major_formatter(tick)
    ax.yaxis.set_major_formatter(tick)
    if len(result.arms) > 1:
        legend(ax, lines)
    name = f"{quantity(y)} {'in the episode' if x == 'episode' else 'so far'}"
    notes = [basis(result), "fewer once runs end" * survivors, left_out]
    return dress(ax, f"Learning by {x}", notes, quantity(x), name)


def _mark_changes(ax: Axes, result: Result, x: str, lines: dict[str, Any]) -> None:
    """A rule where the world changes for all arms at once, and otherwise a diamond on each curve."""
    ends = {label: np.max(line.get_xdata(), initial=0) for label, line in lines.items()}
    places = _changes(result, x, list(lines))
    for number, marks in enumerate(each for _, each in places.groupby(["clock", "moment"])):
        marks = marks[marks["place"] <= marks["arm"].map(ends)]
        if len(marks) == len(lines) and np.ptp(marks["place"]) <= max(ends.values()) / 200:
            place = marks["place"].mean()
            ax.axvline(place, color=MUTED, linewidth=0.9, linestyle=(0, (4, 3)), zorder=1, gid="change")
            if number == 0:
                side, shift = ("right", -3) if place > max(ends.values()) / 12 else ("left", 3)
                where = (place, 1), (shift, -2), ("data", "axes fraction"), "offset points"
                ax.annotate("change", *where, size=8.5, color=MUTED, ha=side, va="top", rotation=90)
            continue
        for label, place in zip(marks["arm"], marks["place"], strict=True):
            height = np.interp(place, *lines[label].get_data())
            ax.plot(place, height, "D", color=lines[label].get_color(), gid="change", mfc="white", ms=5)
    if diamonds := [line for line in ax.lines if line.get_marker() == "D"]:
        lines["the world changes"] = diamonds[0]


def _changes(result: Result, x: str, labels: Sequence[str]) -> pd.DataFrame:
    """For each arm and change, its mean `place` along x."""
    ends = result.runs.groupby("arm", observed=True)[["steps", "time"]].max()
    due = [
        (label, *moment)
        for label in labels
        for change in result.manifest.settings(label)["world"].get("changes", ())
        for moment in _moments(change, ends.loc[label])
    ]
    marks = pd.DataFrame(due, columns=["arm", "clock", "moment"])
    marks["place"] = marks["moment"].where(marks["clock"] == x).astype(float)
    if "progress" in result.manifest.frames:
        for clock, others in marks[marks["clock"] != x].groupby("clock"):
            found = result.curve(clock, "episodes" if x == "episode" else x, at=others["moment"])
            means = dict(zip(zip(found["arm"], found[clock], strict=True), found["mean"], strict=True))
            places = [means.get(key, np.nan) for key in zip(others["arm"], others["moment"], strict=True)]
            marks.loc[others.index, "place"] = np.add(places, x == "episode")
    return marks.dropna()


def _moments(change: dict[str, Any], end: pd.Series) -> list[tuple[str, float]]:
    """Of a change that repeats too often to mark, only the first."""
    clock, last = ("step", end["steps"]) if change["at_time"] is None else ("time", end["time"])
    first, every = change["after_step" if clock == "step" else "at_time"], change["every"]
    if isinstance(first, str) or first >= last:  # text is for times of many days
        return []
    if not every or isinstance(every, str) or (last - first) / every > _MOST_CHANGES:
        return [(clock, first)]
    return [(clock, moment) for moment in np.arange(first, last, every).round(9)]


def totals(result: Result, metric: str | None = None, *, arms: Arms = None, ax: Axes | None = None) -> Axes:
    """Each arm's mean of a column of `runs`, with its interval."""
    metric = metric or natural_metric(result)
    labels, left_out = chosen_arms(result, arms, MOST_ARMS)
    found = estimates(scores(result, metric).loc[labels])
    ax, styles = given_or_new(ax), arm_styles(result)
    colours = [styles[label]["color"] for label in labels]
    ax.hlines(range(len(labels)), found["low"], found["high"], colours, linewidth=2)
    ax.scatter(found["mean"], range(len(labels)), 36, colours, zorder=3, clip_on=False)
    arm_rows(ax, labels)
    ax.locator_params(axis="x", nbins=5)
    ax.xaxis.set_major_formatter(tick)
    notes = [basis(result), equality(result), left_out]
    return dress(ax, metric.replace("_", " ").capitalize(), notes, f"{quantity(metric)} in a run", grid="x")
