"""How many updates does prioritized sweeping save as a maze grows? Sutton and Barto's example 8.4."""

import numpy as np
from matplotlib import pyplot
from scipy import stats

import dyna_sim as ds

scenario = ds.Scenario.load("sweeping").override(runs=30)
result = ds.run(scenario)

# A path of n steps is worth 0.95^(n - 1). Progress and evaluations are on the same grid of steps.
looks = result.evaluations.merge(result.progress[["arm", "run", "step", "backups"]])
assert len(looks) == len(result.evaluations)
shortest, path = (1 + np.log(looks[value]) / np.log(0.95) for value in ("optimal_value", "start_value"))
solved = looks[path <= 1.2 * shortest].groupby(["arm", "run"], observed=True).first()
runs = result.runs.set_index(["arm", "run"])
runs["updates"] = (solved["step"] + solved["backups"]).reindex(runs.index).fillna(np.inf)  # censored
runs["states"] = runs["variant"].astype(str).str.split().str[0].astype(int)


def median(updates):
    """With the order statistics that cover it 95% of the time."""
    rank = int(stats.binom.ppf(0.025, len(updates), 0.5))
    return updates.median(), updates.nsmallest(rank).max(), updates.nlargest(rank).min()


figure, axes = pyplot.subplots(figsize=(6, 3.6), layout="constrained")
print("Median updates until the greedy path is within 1.2 of the shortest")
for search, rows in runs.groupby("agent.search.kind", observed=True):
    by_size = rows.groupby("states")["updates"]
    for states, updates in by_size:
        (middle, low, high), unsolved = median(updates), np.isinf(updates).sum()
        print(f"{search:12}{states:5}: {middle:,.0f} ({low:,.0f} to {high:,.0f}); {unsolved} unsolved")
    middle, low, high = np.transpose(by_size.apply(median).tolist())
    axes.loglog(list(by_size.groups), middle, "o-", label=search)
    axes.fill_between(list(by_size.groups), low, high, alpha=0.2)
axes.set(xlabel="states", ylabel="updates until solved")
axes.legend()
figure.savefig("sweeping.png", dpi=110)
