"""Which k is best at each cost of a backup, and what does planning add? Any agent keys are tuned.

dyna-sim run budget --out DIR && python analysis/budget.py DIR
"""

import argparse

from matplotlib import pyplot

import dyna_sim as ds

K, COST = "schedule.k", "costs.backup"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
try:
    result = ds.load(parser.parse_args().folder)
except ds.ScenarioError as error:
    parser.error(str(error))
if not {K, COST} <= set(result.manifest.swept_keys):
    parser.error(f"this needs a sweep of {K} and {COST}, such as the bundled scenario budget")

tune = [key for key in result.manifest.swept_keys if key.startswith("agent.")]
ranking = result.ranking(K, by=["variant", COST], tune=tune)
least = ranking.sort_values(K).groupby(["variant", COST], observed=True)["mean"].first()
best = result.best(K, by=["variant", COST], tune=tune).set_index(["variant", COST])
table = best[[K, "tied", "mean", "low", "high", "runs"]].assign(over_least_k=best["mean"] - least)
print(table.round(1).to_string())
print(f"\nReward at equal time. Priced at zero: {best['free'].iloc[0]}.")

variants = ranking.groupby("variant", observed=True)
figure, axes = pyplot.subplots(1, len(variants), figsize=(4.5 * len(variants), 4), sharey=True, squeeze=False)
for ax, (variant, rows) in zip(axes[0], variants, strict=True):
    for cost, line in rows.sort_values(K).groupby(COST):
        ax.plot(line[K], line["mean"], marker="o", markersize=3, label=f"{cost:g} s")
        ax.fill_between(line[K], line["low"], line["high"], alpha=0.25)
    ax.plot(K, "mean", "k*", data=rows[rows["best"]], label="best k")
    ax.set_xscale("symlog", linthresh=1, linscale=0.4)
    ax.set_xticks(rows[K].unique(), rows[K].unique())
    ax.set(title=variant, xlabel="backups after each step, k")
axes[0, 0].set_ylabel("reward at equal time")
axes[0, -1].legend(title="cost of a backup", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
figure.savefig(result.folder / "budget.png", dpi=130, bbox_inches="tight")
print(f"Saved {result.folder / 'budget.png'}")
