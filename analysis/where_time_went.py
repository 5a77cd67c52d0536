"""Where did the processor's time go? This reads the saved frames with pandas alone.

python analysis/where_time_went.py DIR
"""

import argparse
from itertools import cycle
from pathlib import Path

import pandas as pd
from matplotlib.ticker import PercentFormatter

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
if not (folder / "runs").is_dir():
    parser.error(f"{folder} holds no saved result")

totals = ["actor_time", "planner_time", "other_time", "idle_time"]
runs = pd.read_parquet(folder / "runs", columns=["arm", "run", *totals])
seconds = runs.groupby("arm", observed=True)[totals].sum().rename(columns=lambda name: name[: -len("_time")])

if any((folder / "events").glob("*.parquet")):  # the log tells each kind of work apart
    columns = ["arm", "run", "start", "end", "process", "kind", "processor"]
    events = pd.read_parquet(folder / "events", columns=columns).dropna(subset="processor")
    events = events.merge(runs[["arm", "run"]])  # finished runs only
    events["seconds"] = events["end"] - events["start"]
    busy = events.pivot_table("seconds", "arm", ["process", "kind"], "sum", observed=True)
    busy.columns = [f"{process}: {kind}" for process, kind in busy.columns]
    seconds = busy.reindex(seconds.index).fillna(0).assign(idle=seconds["idle"])

shares = seconds.div(seconds.sum(axis=1), axis=0).fillna(0)
print(shares.map("{:.1%}".format).to_string())

shown = shares.head(30).rename(
    index=lambda arm: arm.replace("$", r"\$"), columns=lambda x: x.replace("$", r"\$")
)
usual = {"planner": "#eeaa33", "idle": "#dfe3e8"}
others = cycle(["#332288", "#8f86c6", "#cc6677", "#117733", "#88ccee", "#aa4499"])
colours = [usual.get(name.partition(":")[0]) or next(others) for name in shown]
ax = shown.plot.barh(stacked=True, color=colours, figsize=(7, 1.2 + 0.3 * len(shown)))
ax.set(title="Where the time went", xlabel="share of processor time", ylabel="", xlim=(0, 1))
ax.xaxis.set_major_formatter(PercentFormatter(1))
ax.invert_yaxis()
ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
ax.figure.savefig(folder / "where_time_went.png", dpi=150, bbox_inches="tight")
print(f"\nSaved {folder / 'where_time_went.png'}")
