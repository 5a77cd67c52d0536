"""How often does the pole fall before it stays up for 100,000 steps, and does planning help?"""

import dyna_sim as ds

result = ds.run(ds.Scenario.load("pole", {"runs": 100}))

# The time limit truncates an episode in which the pole stays up. A run with none is censored.
episodes = result.episodes
balanced = episodes[episodes["ended"] == "truncated"].groupby(["arm", "run"], observed=True)
failures = (balanced["episode"].min() - 1).groupby("arm", observed=False)

print(f"Failures before balancing, in those of {result.manifest.runs} runs that did (count)")
print(failures.describe().round(1))
