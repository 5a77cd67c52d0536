"""How small a model will do?"""

from matplotlib import pyplot

import dyna_sim as ds

runs = ds.run("memory").runs
unplanned = runs.loc[runs["variant"] == "No planning", "reward"]
goals = runs.groupby(["agent.model.capacity", "agent.model.evict"], observed=True)["reward"].agg(
    ["mean", "sem"]
)

print("Goals in 3000 steps, with 95% intervals")
print(f"Without planning: {unplanned.mean():.1f} ± {1.96 * unplanned.sem():.1f}")
print(goals.apply(lambda row: f"{row['mean']:.1f} ± {1.96 * row['sem']:.1f}", axis=1).unstack())

figure, axes = pyplot.subplots(figsize=(6, 3.6), layout="constrained")
goals["mean"].unstack().plot(ax=axes, yerr=1.96 * goals["sem"].unstack(), marker="o", logx=True)
axes.axhline(unplanned.mean(), color="grey", linestyle="dashed", label="no planning")
axes.set(xlabel="capacity (pairs)", ylabel="goals in 3000 steps")
axes.legend()
figure.savefig("memory.png", dpi=110)
