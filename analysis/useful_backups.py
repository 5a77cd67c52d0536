"""How much of the planning changes a value? This replays the first run of up to 7 arms.

python analysis/useful_backups.py DIR
"""

import argparse

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.ticker import PercentFormatter

import dyna_sim as ds
from dyna_sim.views.style import SLIGHT_ERROR, arm_styles, spread

PARTS, MOST_BACKUPS = 10, 1_000_000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
try:
    result = ds.load(parser.parse_args().folder)
except ds.ScenarioError as error:
    parser.error(str(error))

planners = result.runs.query("backups > 0").drop_duplicates("arm")
if planners.empty:
    parser.error("no arm of this result makes a backup")

shares = {}
for run in spread(list(planners.itertuples()), 7):
    sample = spread(
        range(1, run.steps + 1), min(max(MOST_BACKUPS * run.steps // run.backups, PARTS), 100_000)
    )
    backups = result.replay(run.arm, run.run, log=["backups"], only_steps=sample).backups
    part = np.ceil(backups["step"] * PARTS / run.steps) / PARTS
    shares[run.arm] = (backups["error"].abs() > SLIGHT_ERROR).groupby(part).mean()
table = pd.DataFrame(shares).sort_index()
print(f"Backups with an error above {SLIGHT_ERROR:g}, in each tenth of the run's steps:")
print(table.rename(index="{:.0%}".format).T.map("{:.0%}".format, na_action="ignore").to_string(na_rep="-"))

figure, ax = pyplot.subplots(figsize=(6.4, 4))
lines = [ax.plot(table[arm].dropna(), marker="o", **arm_styles(result)[arm])[0] for arm in table]
ax.set(title="Backups that change a value", xlabel="share of the run's steps", ylabel="share of backups")
ax.xaxis.set_major_formatter(PercentFormatter(1))
ax.yaxis.set_major_formatter(PercentFormatter(1))
labels = [arm.replace("$", r"\$") for arm in table]
ax.legend(lines, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
figure.savefig(result.folder / "useful_backups.png", dpi=150, bbox_inches="tight")
print(f"\nSaved {result.folder / 'useful_backups.png'}")
