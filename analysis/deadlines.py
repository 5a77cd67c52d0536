"""As the tick shrinks, does a schedule give up steps or backups, and what does that cost in reward?

dyna-sim run deadlines --out DIR && python analysis/deadlines.py DIR
"""

import argparse

from matplotlib import pyplot

import dyna_sim as ds

TICK = "costs.step"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
try:
    result = ds.load(parser.parse_args().folder)
except ds.ScenarioError as error:
    parser.error(str(error))
if result.manifest.swept_keys != [TICK]:
    parser.error(f"this needs a sweep of {TICK} alone, such as the bundled scenario deadlines")

runs = result.runs
runs["share of ticks missed"] = runs["missed_ticks"] * runs[TICK] / runs["time"]
runs["backups a step"] = runs["backups"] / runs["steps"]
metrics = ["reward", "share of ticks missed", "backups a step"]
print(runs.groupby([TICK, "variant"], observed=True)[metrics].mean().round(2).to_string())
print("\nHeld equal: {equal}. Priced at zero: {free}.".format(**result.summary().iloc[0]))

figure, axes = pyplot.subplots(1, 3, figsize=(15, 4), layout="constrained")
for ax, metric in zip(axes, metrics, strict=True):
    result.plot.sweep(TICK, metric, ax=ax).set_ylabel(metric)
figure.savefig(result.folder / "deadlines.png", dpi=120)
print(f"Saved {result.folder / 'deadlines.png'}")
