"""How do the published experiments come out, in their own runs and in 1000? Saves results/published.png."""

import pandas as pd
from matplotlib import pyplot

import dyna_sim as ds

STEPS = {
    "blocking": [1000, 3000],
    "shortcut": [3000, 6000],
    "textbook-blocking": [1000, 3000],
    "textbook-shortcut": [3000, 6000],
    "exploration": [3000, 6000],
}
# Read by eye from the plots in Sutton and Barto's first edition, for Dyna-PI, Dyna-Q and Dyna-Q+.
PUBLISHED = {"blocking": [(45, 59), (45, 97), (76, 150)], "shortcut": [(109, 288), (130, 309), (143, 400)]}


def measure(name, frame, x, y, at):
    """Prints the means of the scenario as it stands and of 1000 runs, and returns the latter."""
    columns = {}
    for settings in [{}, {"runs": 1000}]:
        scenario = ds.Scenario.load(name, settings | {"log": [frame]})
        result = ds.run(scenario, out=f"results/published/{name}", overwrite=True)
        rows = result.curve(x, y, at=at).set_index(["arm", x])
        cells = [f"{row.mean:.1f} ± {row.high - row.mean:.1f}" for row in rows.itertuples()]
        columns[f"{scenario.runs} runs"] = pd.Series(cells, rows.index)
    print(f"\n{name}: {y}\n{pd.DataFrame(columns).to_string()}")
    return result


figure = pyplot.figure(figsize=(11, 11), layout="constrained")
axes = [part.subplots() for part in figure.subfigures(3, 2).flat]
for ax, (name, steps) in zip(axes, STEPS.items(), strict=False):
    measure(name, "progress", "step", "reward", steps).plot.curves(ax=ax)
    for line, rewards in zip(ax.get_lines(), PUBLISHED.get(name, []), strict=False):
        ax.plot(steps, rewards, "o", color=line.get_color(), markerfacecolor="none", markersize=7)
    ax.set_title(name, loc="left", size=11, weight="bold", pad=20)

measure("navigation", "episodes", "episode", "steps", [1, 2, 3, 4, 10, 50]).plot.curves(ax=axes[-1])
axes[-1].set_title("navigation", loc="left", size=11, weight="bold", pad=20)
figure.savefig("results/published.png", dpi=80)

walk = {"arms": None, "schedule.k": 0, "stop.episodes": 1, "runs": 50_000, "log": []}
first = ds.run(ds.Scenario.load("navigation", walk)).summary("steps").iloc[0]
print("\nThe first episode of {runs} runs: {mean:.1f} ({low:.1f} to {high:.1f})".format(**first))
