"""Which of the founding papers' claims about paths, policies and changes hold? Saves results/claims.png."""

from pathlib import Path

import pandas as pd
from matplotlib import pyplot
from scipy import stats

import dyna_sim as ds


def run(name, **settings):
    return ds.run(ds.Scenario.load(name, {"runs": 1000, "log": ["episodes"]} | settings))


def share(outcomes):
    low, high = stats.binomtest(int(outcomes.sum()), len(outcomes)).proportion_ci(method="wilson")
    return f"{outcomes.mean():.1%} ({low:.1%} to {high:.1%})"


def interval(values):
    return f"{values.mean():.1f} ± {stats.t.ppf(0.975, len(values) - 1) * values.sem():.1f}"


def show(title, table):
    print(f"\n{title}\n{table.to_string()}", flush=True)


def shortest_after_change(result, step):
    """Each run's shortest trip to the goal among those begun after the step; NaN if it made none."""
    trips = result.episodes.query(f"end_step - steps >= {step} and ended == 'terminal'")
    return trips.groupby(["arm", "run"])["steps"].min().reindex(result.runs.set_index(["arm", "run"]).index)


navigation = run("navigation", **{"stop.episodes": 200, "runs": 500})
trips = navigation.episodes.query("episode in [4, 50, 100, 200]").groupby(["arm", "episode"])["steps"]
paths = trips.agg(steps=interval, shortest=lambda steps: share(steps == 14), longest="max")
show("navigation: trips, and the share that take the shortest path", paths)

second = navigation.episodes.query("episode == 2").set_index(["arm", "run"])
halfway = second["end_step"] - second["steps"] // 2
taught = {}
figure, axes = pyplot.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
for arm, ax in zip(["k = 0", "k = 100"], axes, strict=True):
    navigation.plot.policy(arm, 0, int(halfway[arm, 0]), ax=ax)
    for number in range(100):
        sim = ds.Simulation(ds.Scenario.load("navigation"), arm=arm, run=number)
        sim.step(int(halfway[arm, number]))
        taught[arm, number] = (sim.values.max(axis=1) > sim.values.min(axis=1)).sum()
show(
    "States with a preferred action, halfway through trip 2", pd.Series(taught).groupby(level=0).agg(interval)
)
Path("results").mkdir(exist_ok=True)
figure.savefig("results/claims.png", dpi=85)

blocking = run("blocking")
found = shortest_after_change(blocking, 1000).notna()
show("blocking: runs that go from start to goal after the block", found.groupby("arm").agg(share))
for name in ["shortcut", "exploration", "textbook-shortcut"]:
    found = shortest_after_change(run(name), 3000) < 16
    show(f"{name}: runs with a trip that only the shortcut allows", found.groupby("arm").agg(share))

tiny = run("exploration", **{"arms.Bonus in backups.agent.bonus.weight": 0.001 / 1024})
found = shortest_after_change(tiny, 3000)["Bonus in backups"] < 16
print(f"With the bonus in backups and its weight ÷ 1024: {share(found)}")

serial = run("blocking", schedule={"kind": "serial", "k": 10}).runs
gain = blocking.runs["reward"] - serial["reward"]
show(
    "blocking: reward in the background less that with serial k = 10",
    gain.groupby(serial["arm"]).agg(interval),
)

moved = run("goal-change", runs=300, evaluate_every=None)
goals = moved.episodes.query("end_step > 3000").groupby(["arm", "run"])["reward"].sum()
show("goal-change: goals after the move", goals.groupby("arm").agg(interval))
