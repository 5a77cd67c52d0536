"""Who had the processor, and who had to wait."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from dyna_sim.errors import ScenarioError
from dyna_sim.results.result import Result
from dyna_sim.views.choosing import Arms, chosen_arms, chosen_run, chosen_steps, run_name
from dyna_sim.views.plots.axes import MOST_ARMS, arm_rows, dress, given_or_new, legend, tick
from dyna_sim.views.plots.curves import totals
from dyna_sim.views.style import INK, MUTED, PROCESSES, arm_styles, event_colour, time_unit

_MOST_STEPS = 10_000
_QUANTILES = np.linspace(0, 1, 1001)


def timeline(
    result: Result,
    arm: str | None = None,
    run: int | None = None,
    steps: tuple[int, int] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """What each process did between two steps of one run: by default from its start to step 6."""
    row = chosen_run(result, arm, run)
    span = chosen_steps(row, steps or (0, min(6, int(row["steps"]))))
    if len(span) > _MOST_STEPS:
        raise ScenarioError(f"steps: a timeline shows at most {_MOST_STEPS:,} steps; got {len(span):,}")
    events = result.replay(row["arm"], row["run"], log=["events"], only_steps=span).events
    unit, length = time_unit((events["end"].max() - events["start"].min()) / 3)
    events = events.assign(start=events["start"] / length, end=events["end"] / length, lane=_lanes(events))
    lanes = sorted(events["lane"].unique(), key=lambda lane: (lane != "world", lane != "actor", lane))
    ax, entries = given_or_new(ax), {}
    for (lane, process, kind), rows in events.groupby(["lane", "process", "kind"], observed=True):
        entries[kind] = _draw_events(ax, lanes.index(lane), process, kind, rows)
    cut = events[events["outcome"] == "preempted"]
    if len(cut):
        rows = cut["lane"].map(lanes.index) - 0.4
        (entries["interrupted"],) = ax.plot(cut["end"], rows, "v", ms=4, color=INK)
    height = arm_rows(ax, lanes or [""])
    if entries:
        legend(ax, entries, height + 0.3)
    ax.margins(x=0.01)
    ax.locator_params(axis="x", nbins=6)
    ax.xaxis.set_major_formatter(tick)
    notes = [f"{run_name(result, row)}, steps {span[0]:,} to {span[-1]:,}"]
    return dress(ax, "Timeline", notes, f"simulated time ({unit})", grid="x")


def _lanes(events: pd.DataFrame) -> pd.Series:
    """A lane for each process, and for the planner one on each further processor."""
    further = events["processor"].fillna(0).astype(int)
    return events["process"].astype(str) + (", processor " + further.astype(str)).where(further > 0, "")


def _draw_events(ax: Axes, lane: int, process: str, kind: str, rows: pd.DataFrame) -> Artist:
    colour = "white" if kind == "wait" else event_colour(process, kind)
    lengths = rows["end"] - rows["start"]
    look: dict[str, Any] = {"facecolor": colour, "edgecolor": "white", "linewidth": 0.6 * (len(rows) < 100)}
    if kind == "wait":
        look |= {"edgecolor": MUTED, "hatch": "/////", "linewidth": 0}
    ax.broken_barh(np.column_stack([rows["start"], lengths])[lengths > 0], (lane - 0.3, 0.6), **look)
    instants = rows["start"][lengths == 0]
    marker, shade = {"change": ("D", INK), "miss": ("x", colour)}.get(kind, ("|", colour))
    size = 13 if marker == "|" else 6
    (marks,) = ax.plot(instants, [lane] * len(instants), marker, ms=size, mew=1.6, color=shade)
    return Patch(**look) if (lengths > 0).any() else marks


def time_spent(result: Result, *, arms: Arms = None, ax: Axes | None = None) -> Axes:
    """Each arm's processor time, shared out among the actor, the planner, other load and idleness."""
    labels, left_out = chosen_arms(result, arms, MOST_ARMS)
    kinds = ["actor", "planner", *["other"] * bool(result.runs["other_time"].any()), "idle"]
    spent = result.runs.groupby("arm", observed=True)[[f"{kind}_time" for kind in kinds]].sum().loc[labels]
    shares = spent.div(spent.sum(axis=1), axis=0).fillna(0).to_numpy()
    ax, entries = given_or_new(ax), {}
    for kind, share, end in zip(kinds, shares.T, shares.cumsum(axis=1).T, strict=True):
        bars = ax.barh(range(len(labels)), share, 0.66, end - share, color=PROCESSES[kind])
        texts = [f"{each:.0%}" * bool(each >= 0.11) for each in share]
        ax.bar_label(bars, texts, label_type="center", size=8.5, color="white" if kind == "actor" else INK)
        entries[kind] = bars[0]
    legend(ax, entries, arm_rows(ax, labels))
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return dress(ax, "Where the time went", ["all runs", left_out], "share of processor time", grid=None)


def latency(result: Result, *, arms: Arms = None, ax: Axes | None = None) -> Axes:
    """The share of actions that were ready within each time after the last outcome.

    Over all runs if `steps` was logged, and otherwise over a replay of each arm's first.
    """
    labels, left_out = chosen_arms(result, arms, MOST_ARMS)
    quantiles = {label: _latencies(result, label).quantile(_QUANTILES, "nearest") for label in labels}
    longest = pd.concat(quantiles.values()).max()
    (unit, length), styles = time_unit(longest), arm_styles(result)
    ax, lines = given_or_new(ax), {}
    for number, (label, times) in enumerate(quantiles.items()):
        width = 1.6 + 0.9 * min(len(labels) - 1 - number, 3) * (len(labels) <= 7)  # none hides another
        (lines[label],) = ax.step(times / length, _QUANTILES, linewidth=width, **styles[label])
    right = longest / length if longest > 0 else 1
    ax.set_xlim(-0.02 * right, 1.05 * right)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if len(result.arms) > 1:
        legend(ax, lines)
    notes = ["all runs" if "steps" in result.manifest.frames else "the first run of each arm", left_out]
    return dress(
        ax, "Latency", notes, f"from an outcome to the next action ({unit})", "actions ready by then"
    )


def _latencies(result: Result, label: str) -> pd.Series:
    if "steps" in result.manifest.frames:
        return result.steps.loc[result.steps["arm"] == label, "latency"]
    row = chosen_run(result, label, None)
    sample = np.random.default_rng(0).choice(row["steps"], min(row["steps"], 100_000), replace=False) + 1
    return result.replay(label, row["run"], log=["steps"], only_steps=sample.tolist()).steps["latency"]


def missed_ticks(result: Result, *, arms: Arms = None, ax: Axes | None = None) -> Axes:
    """How many ticks of a real-time world found no action ready."""
    ax = totals(result, "missed_ticks", arms=arms, ax=ax)
    ax.set_xlim(0, max(ax.get_xlim()[1], 1))
    return ax
