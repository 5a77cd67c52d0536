"""How many episodes does Dyna-Q save by planning? Sutton and Barto's figure 8.2."""

import dyna_sim as ds

NEAR_OPTIMAL = 28  # twice the shortest path

result = ds.run(ds.Scenario.load("planning-steps").override(runs=1000))

curves = result.curve("episode", "steps")
for arm, curve in curves.groupby("arm", observed=True):
    mean, low, high = (curve["episode"][curve[end] <= NEAR_OPTIMAL].min() for end in ("mean", "low", "high"))
    last = curve.iloc[-1]
    print(f"{arm}: near-optimal from episode {mean} ({low} to {high});", end=" ")
    print(f"episode 50 takes {last['mean']:.1f} ± {last['high'] - last['mean']:.1f} steps")

axes = result.plot.curves("episode", "steps")
axes.set_yscale("log")
axes.figure.savefig("planning-steps.png", dpi=110)
