"""Draws the timelines in timing.md from real runs: `python docs/timelines.py`."""

from pathlib import Path

from matplotlib import pyplot

import dyna_sim as ds

BACKGROUND = {"kind": "background"}
SCHEDULES = {
    "serial": {"serial, k = 5": {"k": 5}, "serial, budget = 10 ms": {"budget": "10ms"}},
    "background": {
        "background, resume": BACKGROUND,
        "background, restart": BACKGROUND | {"preempt": "restart"},
        "background, never": BACKGROUND | {"preempt": "never"},
    },
    "cores": {
        "background, 1 extra core": BACKGROUND | {"extra_cores": 1},
        "dedicated, 2 cores": {"kind": "dedicated", "cores": 2},
    },
    "realtime": {
        "realtime, serial, k = 5, late = stay": {"k": 5, "pace": "realtime"},
        "realtime, serial, k = 5, late = repeat": {"k": 5, "pace": "realtime", "late": "repeat"},
    },
}


def draw(ax, title, schedule):
    costs = {"step": "10ms", "decide": "1ms", "learn": "2ms", "backup": "3ms"}
    result = ds.run(
        {"world": {"map": "S..G"}, "costs": costs, "schedule": schedule, "stop": {"time": "70ms"}}
    )
    totals = result.runs.iloc[0]
    result.plot.timeline(steps=(0, int(totals.steps)), ax=ax)
    for note in list(ax.texts):
        note.remove()
    ax.set_title(f"{title}: {totals.steps} steps and {totals.backups} backups in 70 ms", loc="left")
    ax.set_xlim(0, 71)


if __name__ == "__main__":
    folder = Path(__file__).parent / "images"
    folder.mkdir(exist_ok=True)
    for name, schedules in SCHEDULES.items():
        size = (9, 2.2 * len(schedules))
        figure, axes = pyplot.subplots(len(schedules), figsize=size, layout="constrained")
        for ax, (title, schedule) in zip(axes, schedules.items(), strict=True):
            draw(ax, title, schedule)
        figure.savefig(folder / f"timeline-{name}.png", dpi=100)
