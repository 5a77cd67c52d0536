"""Which arm earns most for its experience, for its computation, and for its time?

python analysis/learning_speed.py DIR
"""

import argparse

import pandas as pd
from matplotlib import pyplot

import dyna_sim as ds

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
try:
    result = ds.load(parser.parse_args().folder)
except ds.ScenarioError as error:
    parser.error(str(error))
if "progress" not in result.manifest.frames:
    parser.error('this needs learning curves: run the scenario with "progress" in its log')

# Each budget is the most that every run got to spend.
runs = result.runs
budgets = {
    "step": runs["steps"].min(),
    "updates": (runs["steps"] + runs["backups"]).min(),
    "time": runs["time"].min(),
}
columns = {}
for x, budget in budgets.items():
    rows = result.curve(x, at=[budget]).set_index("arm")
    unit = {"step": "steps", "updates": "updates", "time": "s"}[x]
    columns[f"reward in {budget:,.10g} {unit}"] = rows[["mean", "low", "high"]]
print(pd.concat(columns, axis=1).round(1).to_string())

height = 4 + 0.2 * min(len(result.arms), 20)
figure, axes = pyplot.subplots(1, 3, figsize=(16, height), sharey=True, layout="constrained")
for ax, x in zip(axes, budgets, strict=True):
    result.plot.curves(x, ax=ax)
figure.savefig(result.folder / "learning_speed.png", dpi=120)
print(f"\nSaved {result.folder / 'learning_speed.png'}")
