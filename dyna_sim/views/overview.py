"""The table and the figure that `dyna-sim run` gives."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from dyna_sim.results.notes import notes
from dyna_sim.results.result import Result


def table(result: Result) -> str:
    by_arm = result.runs.groupby("arm", observed=True)
    means = by_arm.mean(numeric_only=True)
    processor_time = means[["actor_time", "planner_time", "other_time", "idle_time"]]
    shares = processor_time.div(processor_time.sum(axis=1), axis=0).map("{:.0%}".format)
    rows = pd.concat([means[["reward", "backups"]].round(1), shares], axis=1)
    return "\n".join([rows.to_string(), "", *notes(result)])


def save_figure(result: Result, path: Path) -> None:
    figure = Figure()
    result.runs.groupby("arm", observed=True)["reward"].mean().plot.barh(ax=figure.subplots())
    figure.savefig(path)
