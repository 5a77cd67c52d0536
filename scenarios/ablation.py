"""Does Dyna-Q+ beat Dyna-Q before the world changes, and why? Saves results/ablation.png."""

import pandas as pd
from matplotlib import pyplot
from scipy import stats

import dyna_sim as ds

BONUSES = ["In choice", "In backups"]
BLOCKING = "........G\n.........\n.........\n########.\n.........\n...S....."
MAZES = {"blocking": {"world.map": BLOCKING, "stop.steps": 1000}, "shortcut": {}}
AS_IN_1990 = {"sweep": None, "agent.policy.epsilon": 0.0, "agent.search.actions": "any"}
# A power of two scales every value exactly, so no choice can change before the first reward.
TINY = {f"arms.{arm}.agent.bonus.weight": 0.001 / 1024 for arm in BONUSES}
TESTS = {
    "as published": {},
    "map known": {"agent.model.prior": "world"},
    "weight ÷ 1024": TINY,
    "k = 100": {"schedule.k": 100, "runs": 300},
    "step size 1": {"agent.learner.step_size": 1.0},
}


def run(name, settings):
    scenario = ds.Scenario.load("ablation", {"runs": 1000} | settings)
    return ds.run(scenario, out=f"results/ablation/{name}", overwrite=True)


def scores(result):
    """Each run's reward, its steps to the first goal, and its steps for each later goal."""
    runs = result.runs.set_index(["arm", "run"])
    first = result.episodes.query("episode == 1").set_index(["arm", "run"])["steps"]
    return runs.assign(
        first=first, later_steps=runs["steps"] - first, later_goals=(runs["reward"] - 1).clip(0)
    )


def margin(values):
    return stats.t.ppf(0.975, len(values) - 1) * values.sem()


def interval(values):
    return f"{values.mean():.1f} ± {margin(values):.1f}"


def against_no_bonus(runs, keys):
    rewards = runs.reset_index().pivot(index=[*keys, "run"], columns="variant", values="reward")
    rewards[BONUSES] = rewards[BONUSES].sub(rewards["No bonus"], axis=0)
    return rewards[["No bonus", *BONUSES]].groupby(keys, observed=True, sort=False)


factors = ["agent.search.actions", "agent.policy"]
for maze, settings in MAZES.items():
    result = run(maze, settings)
    print(f"\n{maze}: reward with no bonus, and what a bonus adds")
    print(against_no_bonus(result.runs, factors).agg(interval).to_string())
    plain = [arm for arm in result.arms if arm.startswith("No bonus")]
    for arm in plain[1:]:
        print(
            "{a} less {b}: {difference:.1f} ({low:.1f} to {high:.1f})".format(**result.compare(arm, plain[0]))
        )
    print(result.runs.groupby("arm")["model_size"].mean().round().rename("pairs tried").to_string())

figure, axes = pyplot.subplots(2, 2, figsize=(10, 6.5), layout="constrained")
for (maze, settings), (left, right) in zip(MAZES.items(), axes, strict=True):
    tested = {}
    for test, change in TESTS.items():
        result = run(f"{maze}, {test}", AS_IN_1990 | settings | change | {"log": ["episodes", "progress"]})
        tested[test] = scores(result).rename_axis(["variant", "run"])
        if ax := {"as published": left, "map known": right}.get(test):
            earned = result.progress.pivot(index=["step", "run"], columns="arm", values="reward")
            for arm, colour in zip(BONUSES, ["#d55e00", "#009e73"], strict=True):
                lead = (earned[arm] - earned["No bonus"]).groupby("step").agg(["mean", margin])
                ax.plot(lead["mean"], color=colour, label=f"Bonus {arm.lower()}")
                band = lead["mean"] - lead["margin"], lead["mean"] + lead["margin"]
                ax.fill_between(lead.index, *band, color=colour, alpha=0.2, linewidth=0)
            ax.axhline(0, color="grey", linewidth=0.8)
            ax.set(title=f"{maze.capitalize()} maze, {test}", xlabel="real steps", ylabel="lead in reward")
            ax.spines[["top", "right"]].set_visible(False)
    runs = pd.concat(tested, names=["test"])
    arms = runs.groupby(["test", "variant"], observed=True, sort=False)
    later = arms["later_steps"].sum() / arms["later_goals"].sum()
    print(f"\n{maze}: tests of the explanation\n{against_no_bonus(runs, ['test']).agg(interval).to_string()}")
    print(
        pd.DataFrame({"first goal": arms["first"].agg(interval), "later goals": later.round(2)}).to_string()
    )
    same = tested["as published"]["first"] == tested["weight ÷ 1024"]["first"]
    print(f"First episodes that the weight leaves as they were: {same.sum()} of {len(same)}")
    right.sharey(left)
    left.autoscale()
axes[0, 1].legend(frameon=False)
figure.savefig("results/ablation.png", dpi=85)
