"""The figure that `dyna-sim run` gives."""

from pathlib import Path

from matplotlib.figure import Figure

from dyna_sim.results.result import Result


def save_figure(result: Result, path: Path) -> None:
    figure = Figure()
    result.runs.groupby("arm", observed=True)["reward"].mean().plot.barh(ax=figure.subplots())
    figure.savefig(path)
