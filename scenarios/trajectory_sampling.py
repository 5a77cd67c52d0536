"""Is it better to back up what the policy meets, or every pair in turn? Sutton and Barto's figure 8.8."""

import numpy as np
from matplotlib import pyplot

import dyna_sim as ds

TASKS = 200

result = ds.run(ds.Scenario.load("trajectory-sampling").override(sweep={"world.seed": list(range(TASKS))}))
looks = result.evaluations.merge(result.runs[["arm", "variant", "world.branching", "world.seed"]])
looks["backups"] = 1000 * looks["step"]


def overtaken(lead):
    """The first backups at which on-policy sampling's mean lead is gone."""
    return lead.columns[lead.mean() <= 0].min()


figure, panels = pyplot.subplots(1, 3, figsize=(9, 3), layout="constrained")
for (branching, rows), panel in zip(looks.groupby("world.branching"), panels, strict=True):
    values = rows.pivot_table("start_value", ["variant", "world.seed"], "backups", observed=True)
    lead = values.loc["On-policy"] - values.loc["Uniform"]
    resampled = [overtaken(lead.sample(TASKS, replace=True, random_state=each)) for each in range(1000)]
    low, high = np.quantile(np.nan_to_num(resampled, nan=np.inf), [0.025, 0.975], method="nearest")
    print(f"b = {branching}: uniform overtakes at {overtaken(lead)} backups ({low} to {high})")
    for backups in 1000, 20_000:
        print(f"  lead at {backups}: {lead[backups].mean():.3f} ± {1.96 * lead[backups].sem():.3f}")
    means = values.groupby("variant", observed=True).mean().T.rename_axis(columns=None)
    means.plot(ax=panel, title=f"b = {branching}", ylabel="start value, greedy policy", legend=branching == 1)
figure.savefig("trajectory-sampling.png", dpi=110)
