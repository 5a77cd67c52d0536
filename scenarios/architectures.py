"""Which of the four architectures cope with shifted rewards, and which with delayed ones?"""

from matplotlib import pyplot

import dyna_sim as ds

BEST = {"centred": 0.5, "shifted": 10.5, "delayed": 2.0}

episodes = ds.run("architectures").episodes.rename(columns={"world.start": "task", "schedule.k": "k"})
episodes["best"] = 100.0 * (episodes["reward"] == episodes["task"].astype(str).map(BEST))

late = (
    episodes[episodes["episode"] > 400].groupby(["k", "variant", "task", "run"], observed=True)["best"].mean()
)
shares = late.groupby(["k", "variant", "task"], observed=True).agg(["mean", "sem"])
print("Best choices in episodes 401-500, in %, with 95% intervals")
print(shares.apply(lambda row: f"{row['mean']:.1f} ± {1.96 * row['sem']:.1f}", axis=1).unstack())

figure, panels = pyplot.subplots(1, 3, figsize=(9, 3), sharey=True, layout="constrained")
for task, panel in zip(BEST, panels, strict=True):
    rows = episodes[(episodes["task"] == task) & (episodes["k"] == 0)]
    curves = rows.pivot_table("best", "episode", "variant", observed=True).rolling(10, min_periods=1).mean()
    curves.rename_axis(columns=None).plot(
        ax=panel, title=task, ylabel="best choices (%)", legend=task == "centred"
    )
figure.savefig("architectures.png", dpi=110)
