"""The world ticks whether or not the agent is ready. What does each schedule earn as the tick shrinks?"""

import dyna_sim as ds

result = ds.run("deadlines")

means = result.runs.groupby(["costs.step", "variant"], observed=True)[["reward", "missed_ticks"]].mean()
print(means.unstack().round().astype(int))

gain = result.compare("second core, step=2ms", "background, step=2ms")
print(f"\nAt 2 ms, a second core adds {gain.difference:.0f} goals ({gain.low:.0f} to {gain.high:.0f}).")
