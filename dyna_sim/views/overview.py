"""The figure that `dyna-sim run` gives."""

from pathlib import Path

from matplotlib.figure import Figure

from dyna_sim.results.result import Result
from dyna_sim.views.plots.axes import blank


def overview(result: Result) -> Figure:
    """How the arms did, and where any time went. It replays nothing."""
    axes = blank(columns=1 + takes_time(result))
    result.plot(ax=axes[0])
    for ax in axes[1:]:
        result.plot.time_spent(ax=ax)
    return axes[0].figure.figure


def takes_time(result: Result) -> bool:
    """Whether any work had a price."""
    return bool(result.runs[["actor_time", "planner_time", "other_time"]].any(axis=None))


def save_figure(result: Result, path: Path) -> None:
    overview(result).savefig(path, dpi=130, pil_kwargs={"compress_level": 3})
