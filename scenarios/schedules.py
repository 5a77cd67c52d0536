"""When does background planning beat serial, and what does a second core buy? Saves results/schedules.png.

A cycle without planning takes 10 ms. The processor is free for the part of it that the world's step takes.
"""

from functools import cache
from pathlib import Path

import pandas as pd
from matplotlib import pyplot

import dyna_sim as ds

FREE_MS = [0.1, 1, 3, 9]
BACKUP_MS = [0.1, 1, 10]
BACKUPS_A_STEP = [0, 0.1, 0.2, 0.3, 0.5, 1, 1.5, 2, 3, 5, 7, 10, 20]
ROW = "{:>11} {:>10} {:>12} {:>24} {:>17} {:>17}"
navigation = ds.Scenario(world={"generate.kind": "navigation"}, stop={"time": "30s"}, runs=500, log=[])


def priced(free, backup):
    return navigation.override(
        costs={"step": f"{free}ms", "learn": f"{10 - free:g}ms", "backup": f"{backup}ms"}
    )


@cache
def best_budget(backup):
    """Chosen on other runs than those that score it. Serial planning has no use for free time."""
    budgets = [f"{backup * count:g}ms" for count in BACKUPS_A_STEP]
    pilot = priced(1, backup).override(seed=1, sweep={"schedule.budget": budgets})
    return float(ds.run(pilot, progress=False).best("schedule.budget")["schedule.budget"].iloc[0])


def contest(free, backup):
    scenario, budget = priced(free, backup), best_budget(backup)
    arms = {
        "serial, best budget": {"schedule.budget": budget},
        "background": {"schedule.kind": "background"},
        "with a second core": {"schedule": {"kind": "background", "extra_cores": 1}},
    }
    result = ds.run(scenario.override(arms=arms), progress=False)
    serial, background, second = arms
    gains = [result.compare(background, serial), result.compare(second, background)]
    summary = result.summary().assign(free=free, backup=backup)
    cells = [f"{gain.difference:+.1f} ± {gain.high - gain.difference:.1f}" for gain in gains]
    score = "{mean:.1f} ({low:.1f} to {high:.1f})".format(**summary.iloc[0])
    print(ROW.format(backup, free, f"{budget * 1000:g}", score, *cells), flush=True)
    return summary


print(ROW.format("backup (ms)", "free (ms)", "budget (ms)", "serial", "background adds", "second core adds"))
rows = pd.concat(contest(free, backup) for backup in BACKUP_MS for free in FREE_MS)

figure, axes = pyplot.subplots(1, 3, figsize=(10, 3.6), sharey=True, layout="constrained")
for ax, (backup, panel) in zip(axes, rows.groupby("backup"), strict=True):
    arms = panel.groupby("arm", observed=True)
    for (arm, line), colour in zip(arms, ["#0072b2", "#d55e00", "#009e73"], strict=True):
        ax.plot(line["free"], line["mean"], "o-", color=colour, label=arm, markersize=4)
        ax.fill_between(line["free"], line["low"], line["high"], color=colour, alpha=0.16, linewidth=0)
    ax.set(title=f"A backup takes {backup:g} ms", xlabel="free time in a 10 ms cycle (ms)")
    ax.spines[["top", "right"]].set_visible(False)
axes[0].set(ylabel="reward in 30 s", ylim=(0, None))
axes[0].legend(frameon=False, loc="lower right")
Path("results").mkdir(exist_ok=True)
figure.savefig("results/schedules.png", dpi=85)
