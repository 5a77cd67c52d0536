"""How dear may a search's bookkeeping be before it stops paying for itself?"""

from matplotlib import pyplot

import dyna_sim as ds

scenario = ds.Scenario.load("search-cost")
studies = {
    "planning in the background": scenario,
    "the same with slip 0.2": scenario.override({"world.slip": 0.2}),
}

figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
for (title, study), panel in zip(studies.items(), panels, strict=True):
    runs = ds.run(study).runs
    runs["upkeep / backup"] = runs["costs.upkeep"] / 1e-3
    goals = runs.groupby(["agent.search.kind", "upkeep / backup"], observed=True)["reward"].agg(
        ["mean", "sem"]
    )
    print(f"Goals in 300 s, with 95% intervals; {title}")
    print(
        goals.apply(lambda row: f"{row['mean']:.0f} ± {2.05 * row['sem']:.0f}", axis=1).unstack().to_string()
    )
    goals["mean"].unstack(0).rename_axis(columns=None).plot(ax=panel, marker=".", title=title, legend=False)
    panel.set_xscale("symlog", linthresh=0.01)
    panel.set(xlim=(0, 12), ylim=0, ylabel="goals in 300 s")
figure.legend(*panel.get_legend_handles_labels(), loc="outside right")
figure.savefig("search-cost.png", dpi=110)
