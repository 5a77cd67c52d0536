"""Small scenarios whose durations are a few nanoseconds, so that ties are common."""

from hypothesis import HealthCheck, assume, settings
from hypothesis import strategies as st

import dyna_sim as ds

FRAMES = ["progress", "episodes", "steps", "events", "backups", "values"]
MAPS = ["S.G\n...", "S#G\n...", "..G\n.S."]


def examples(count):
    return settings(
        max_examples=count, derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
    )


def whole(low, high):
    return st.sampled_from(range(low, high + 1))


def ns(low, high):
    return whole(low, high).map(lambda count: f"{count}ns")


def table(optional=None, **keys):
    keys = {key: st.just(value) if isinstance(value, str) else value for key, value in keys.items()}
    return st.fixed_dictionaries(keys, optional=optional)


def jittery(low, high):
    return st.one_of(
        table(kind="uniform", low=st.just(f"{low}ns"), high=ns(low + 1, high + 1)),
        table(kind="exponential", mean=ns(max(low, 1), high)),
    )


SCHEDULES = {
    "k": table(kind="serial", k=whole(0, 4)),
    "budget": table(kind="serial", budget=ns(0, 7)),
    "resume": table(kind="background", extra_cores=whole(0, 2)),
    "restart": table(kind="background", preempt="restart"),
    "never": table(kind="background", preempt="never", burst=whole(1, 4)),
    "dedicated": table(kind="dedicated", cores=whole(1, 3)),
}
PACES = {
    "patient": {},
    "stay": {"pace": "realtime"},
    "repeat": {"pace": "realtime", "late": "repeat"},
}
STOPS = st.one_of(
    table(steps=whole(1, 20)),
    table(time=ns(0, 120)),
    table(episodes=whole(1, 3)),
    table(steps=whole(2, 12), episodes=whole(1, 2)),
    table(steps=whole(1, 12), time=ns(1, 90), episodes=whole(1, 3)),
)
CHANGES = st.one_of(
    table({"every": whole(1, 5)}, after_step=whole(0, 8), map=st.sampled_from(MAPS)),
    table({"every": ns(2, 20)}, at_time=ns(0, 40), map=st.sampled_from(MAPS)),
)


@st.composite
def scenarios(draw, schedule, pace, random=True, sweeping=False):
    """With `random`, up to all of the costs are distributions. A sweeping search can run dry."""

    def cost(low, high):
        return draw(jittery(low, high) if random and draw(whole(0, 2)) == 2 else ns(low, high))

    costs = {
        "step": cost(0, 6) if pace == "patient" else draw(ns(1, 6)),
        "decide": cost(0, 3),
        "learn": cost(0, 3),
        "backup": cost(int(schedule != "k"), 4),
    }
    load = [
        draw(table(every=ns(4, 12), start=ns(0, 6), priority=whole(-2, 1)))
        | {"name": name, "cost": cost(0, 3)}
        for name in ["camera", "radio"][: max(0, draw(whole(-1, 2)))]
    ]
    keys = {
        "world": {"map": MAPS[0], "max_episode_steps": 6, "changes": draw(st.lists(CHANGES, max_size=3))},
        "agent": {"preset": "dyna-q+", "bonus": {"weight": 0.01, "where": "both"}},
        "schedule": draw(SCHEDULES[schedule]) | PACES[pace],
        "costs": costs,
        "load": load,
        "stop": draw(STOPS),
        "seed": draw(whole(0, 99)),
    }
    if sweeping:
        keys["agent"] = {"search": {"kind": "prioritized"}, "learner": {"step_size": 1, "initial": 1}}
        costs["upkeep"] = draw(ns(0, 2))
    try:
        return ds.Scenario(**keys, runs=2, log=FRAMES)
    except ds.ScenarioError as error:
        assume("never" not in str(error))
        raise


def timed(**keys):
    """One short run, with the costs of the manual's worked examples."""
    costs = {"step": "10ms", "decide": "1ms", "learn": "2ms", "backup": "3ms"}
    defaults = {"world": {"map": MAPS[0]}, "costs": costs, "stop": {"steps": 5}, "runs": 1, "log": FRAMES}
    return ds.Scenario(**defaults | keys)
