"""A backup costs a share of a step's time. How many should follow each step?"""

import dyna_sim as ds

scenario = ds.Scenario(
    name="budget",
    world=ds.Scenario.load("navigation").written["world"],
    costs={"step": "1s"},
    stop={"time": "20000s"},
    sweep={"costs.backup": ["1ms", "10ms", "100ms", "1s"], "schedule.k": [0, 1, 2, 5, 10, 20, 50, 100]},
    runs=60,
    log=[],
)
result = ds.run(scenario)

print("Dyna-Q's mean reward in 20,000 s")
print(result.summary().pivot(index="costs.backup", columns="schedule.k", values="mean").round().astype(int))
print("\nThe best k, and those tied with it")
print(result.best("schedule.k", by="costs.backup").drop(columns="arm").round(3).to_string(index=False))
