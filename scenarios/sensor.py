"""A camera's frames come at random, and each must be processed at once. What does that cost the agent?"""

import dyna_sim as ds


def camera(sim, frames_a_second):
    while True:
        yield sim.timeout(sim.random.exponential(1 / frames_a_second))
        yield sim.compute("4ms", kind="frame")


scenario = ds.Scenario(
    world=ds.Scenario.load("navigation").written["world"],
    costs={"step": "10ms", "decide": "2ms", "learn": "2ms", "backup": "1ms"},
    schedule={"kind": "background", "pace": "realtime"},
    stop={"time": "20s"},
    arms={
        f"{rate} frames/s": {"processes": [{"call": camera, "options": {"frames_a_second": rate}}]}
        for rate in (10, 100, 300)
    },
    runs=20,
    log=[],
)

runs = ds.run(scenario).runs
runs["camera_share"] = runs.other_time / runs.time
print("Means of a run. The planner gives way first, and then the actor starts to miss ticks")
print(runs.groupby("arm")[["camera_share", "backups", "missed_ticks", "reward"]].mean().round(2))
