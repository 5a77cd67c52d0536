"""Strategies for small scenarios that use every table. Some combine parts that refuse each other."""

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

SEEDED = settings(
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)

shares = st.sampled_from([0, 0.3, 1])
counts = st.integers(1, 6)
durations = st.integers(1, 9).map("{}ms".format)
costs = durations | st.just(0) | st.fixed_dictionaries({"kind": st.just("exponential"), "mean": durations})


def table(kind=None, needs=None, **optional):
    required = ({"kind": st.just(kind)} if kind else {}) | (needs or {})
    return st.fixed_dictionaries(required, optional=optional)


def one_of(*words):
    return st.sampled_from(words)


maps = st.permutations("SG.....#X").map(lambda cells: ["".join(cells[at : at + 3]) for at in (0, 3, 6)])
moments = table(needs={"after_step": st.integers(0, 20)}, every=counts) | table(
    needs={"at_time": durations}, every=durations
)
alterations = table(needs={"map": maps}) | table(needs={"slip": shares})
TRANSITIONS = (
    "state,action,next_state,probability,reward\n0,0,0,0.5,1\n0,0,1,0.5,-1\n0,1,2,1,2\n1,0,0,1,0\n1,1,1,1,0"
)

worlds = st.one_of(
    table(
        needs={"map": maps},
        slip=shares,
        max_episode_steps=counts,
        rewards=table(step=one_of(-1, 0.5)),
        changes=st.lists(st.builds(dict.__or__, moments, alterations), max_size=2),
    ),
    table("table", {"transitions": st.just(TRANSITIONS)}, max_episode_steps=counts),
    table("hanoi"),
    table("pole"),
    table("mountain-car", max_episode_steps=counts),
)
searches = st.one_of(
    table("uniform", actions=one_of("tried", "any", "policy")),
    table("pairs", order=one_of("random", "cycle")),
    table("replay", size=counts),
    table("trajectory", origin=one_of("start", "current"), depth=counts),
    *map(table, ["prioritized", "focused", "gain-need"]),
)
agents = table(
    preset=one_of("dyna-q", "dyna-q+", "dyna-pi"),
    learner=st.one_of(*map(table, ["q", "q", "actor-critic", "comparison", "policy-only", "linear"])),
    policy=table("greedy", epsilon=shares) | table("boltzmann"),
    model=table(kind=None, capacity=counts, evict=one_of("oldest", "random"), prior=one_of("none", "world"))
    | table("counts", forget=shares),
    search=searches,
    bonus=table(weight=shares, where=one_of("backup", "choice", "both")),
    backup=one_of("sample", "expected"),
    traces=table(decay=shares),
)
paces = st.just({}) | table(needs={"pace": st.just("realtime")}, late=one_of("stay", "repeat"))
plans = st.one_of(
    table(needs={"k": st.integers(0, 4)}),
    table(needs={"budget": durations}),
    table("background", extra_cores=st.integers(0, 2)),
    table("background", {"preempt": st.just("restart")}),
    table("background", {"preempt": st.just("never")}, burst=counts),
    table("dedicated", cores=st.integers(1, 2)),
)
scenarios = table(
    needs={
        "world": worlds,
        "agent": agents,
        "costs": table(
            needs={"step": durations, "backup": costs}, decide=costs, learn=costs, upkeep=st.just("0.1ms")
        ),
        "schedule": st.builds(dict.__or__, plans, paces),
        "stop": table(needs={"steps": st.integers(1, 40)}, episodes=counts, time=st.just("150ms")),
        "runs": st.just(2),
        "seed": st.integers(0, 9),
    },
    load=st.lists(
        table(needs={"every": st.just("20ms"), "cost": costs}, priority=st.integers(-1, 1)), max_size=1
    ),
    snapshot_every=counts,
)
