"""Small timelines whose times can be worked out by hand."""

import pytest

import dyna_sim as ds
from tests.timing.cases import PACES, timed
from tests.timing.test_naive_model import assert_agrees
from tests.timing.test_properties import assert_accounts_hold

BACKGROUND = {"kind": "background"}
WORKED_EXAMPLES = [
    ({"k": 5}, 2.8, 500, 1.5, 0),
    ({"budget": "10ms"}, 2.3, 333, 1.0, 0),
    (BACKGROUND, 1.3, 330, 0.99, 0),
    (BACKGROUND | {"extra_cores": 1}, 1.3, 759, 2.277, 0),
    (BACKGROUND | {"preempt": "restart"}, 1.3, 297, 0.99, 0),
    (BACKGROUND | {"preempt": "never"}, 1.498, 396, 1.188, 0),
    ({"kind": "dedicated", "cores": 2}, 1.3, 858, 2.574, 0),
    ({"pace": "realtime", "k": 5}, 2.007, 500, 1.5, 99),
    (BACKGROUND | {"pace": "realtime"}, 1.002, 231, 0.693, 0),
    (BACKGROUND | {"pace": "realtime", "preempt": "never", "burst": 6}, 1.875, 522, 1.566, 86),
]


def intervals(result, kind):
    """In milliseconds."""
    rows = result.events[result.events.kind == kind]
    return [(round(row.start * 1e3, 6), round(row.end * 1e3, 6), row.outcome) for row in rows.itertuples()]


@pytest.mark.parametrize(("schedule", "time", "backups", "planner_time", "missed"), WORKED_EXAMPLES, ids=str)
def test_worked_examples(schedule, time, backups, planner_time, missed):
    scenario = timed(schedule=schedule, stop={"steps": 100})
    for result in ds.run(scenario), ds.Simulation(scenario).run():
        totals = result.runs[["time", "backups", "planner_time", "missed_ticks", "actor_time"]]
        assert totals.iloc[0].tolist() == [time, backups, planner_time, missed, 0.3]
        assert_accounts_hold(result, scenario.arm().setup.schedule.processors)
        assert_agrees(scenario, result, 0)


def test_a_backup_that_completes_at_the_instant_of_an_interruption_counts():
    scenario = timed(schedule=BACKGROUND | {"preempt": "restart"}, stop={"steps": 2})
    assert ds.run(scenario.override({"costs.backup": "5ms"})).runs.backups[0] == 2
    assert ds.run(scenario.override({"costs.backup": "5000001ns"})).runs.backups[0] == 1


def test_an_action_ready_exactly_on_a_tick_is_on_time():
    # The tick's timeout is older than that of decide, so SimPy alone would take it first.
    scenario = timed(schedule={"k": 2, "pace": "realtime", "late": "repeat"}, stop={"steps": 10})
    assert ds.run(scenario.override({"costs.decide": "2ms"})).runs.missed_ticks[0] == 0
    assert ds.run(scenario.override({"costs.decide": "2000001ns"})).runs.missed_ticks[0] == 5


def test_free_work_interrupts_under_restart_and_waits_under_never():
    free = {"costs.decide": 0, "costs.learn": 0}
    restart = ds.run(timed(schedule=BACKGROUND | {"preempt": "restart"}, stop={"steps": 4}).override(free))
    assert restart.runs.backups[0] == 9  # and not 30 / 3
    never = ds.run(timed(schedule=BACKGROUND | {"preempt": "never"}, stop={"steps": 2}).override(free))
    assert intervals(never, "wait") == [(20, 22, "done")]


def test_what_completes_at_the_stop_time_counts_and_unfinished_work_is_processor_time():
    assert ds.run(timed(stop={"time": "11ms"})).runs.steps[0] == 1
    result = ds.run(timed(stop={"time": "12ms"}))
    assert intervals(result, "learn") == [(11, 12, "unfinished")]
    assert result.runs.actor_time[0] == 0.002


def test_ten_steps_of_a_tenth_end_at_one_second():
    totals = ds.run(timed(costs={"step": 0.1}, stop={"time": 1})).runs
    assert (totals.steps[0], totals.time[0]) == (10, 1.0)


@pytest.mark.parametrize("stop", [{"steps": 1}, {"episodes": 1}, {"episodes": 1, "steps": 3}])
def test_ticks_do_not_overtake_the_last_learn(stop):
    world = {"map": "S..G", "max_episode_steps": 1}
    costs = {"step": "1ms", "learn": "5ms"}
    scenario = timed(world=world, costs=costs, schedule=PACES["repeat"], stop=stop)
    for totals in ds.run(scenario).runs, ds.Simulation(scenario).run().runs:
        assert (totals.steps[0], totals.time[0], totals.missed_ticks[0]) == (1, 0.006, 0)


def test_urgent_load_preempts_and_the_work_resumes():
    load = [{"name": "camera", "every": "1s", "start": "12ms", "cost": "4ms"}]
    result = ds.run(timed(schedule={"k": 0}, load=load, stop={"steps": 1}))
    assert intervals(result, "learn") == [(11, 12, "preempted"), (16, 17, "done")]
    assert intervals(result, "wait") == [(12, 16, "done")]
    assert result.runs.other_time[0] == 0.004


def test_load_delays_k_backups_but_takes_from_a_budget():
    load = [{"every": "1s", "start": "14ms", "cost": "4ms"}]
    counted = ds.run(timed(schedule={"k": 3}, load=load, stop={"steps": 1})).runs
    assert (counted.time[0], counted.backups[0]) == (0.026, 3)
    budgeted = ds.run(timed(schedule={"budget": "9ms"}, load=load, stop={"steps": 1})).runs
    assert (budgeted.time[0], budgeted.backups[0]) == (0.022, 1)


def test_a_burst_is_protected_from_urgent_load():
    schedule = BACKGROUND | {"preempt": "never", "burst": 2}
    load = [{"every": "1s", "start": "15ms", "cost": "1ms"}]
    result = ds.run(timed(schedule=schedule, load=load, stop={"steps": 2}))
    assert intervals(result, "work") == [(20, 21, "done")]


@pytest.mark.parametrize("schedule", [example[0] for example in WORKED_EXAMPLES], ids=str)
def test_a_search_that_runs_dry_and_pays_upkeep_agrees_with_the_naive_model(schedule):
    agent = {"search": {"kind": "prioritized"}, "learner": {"initial": 1}}
    scenario = timed(agent=agent, schedule=schedule, stop={"steps": 300}).override({"costs.upkeep": "0.7ms"})
    result = ds.run(scenario)
    assert 0 < result.runs.backups[0] < 300  # so it was often dry
    assert result.runs.upkeep[0] > 0
    assert_agrees(scenario, result, 0)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"costs": {"backup": 0}, "schedule": BACKGROUND}, "costs.backup.*never end"),
        ({"costs": {"backup": 0}, "schedule": {"budget": 1}}, "costs.backup.*never end"),
        ({"costs": {"backup": 0}, "schedule": {"kind": "dedicated"}}, "costs.backup.*never end"),
        ({"costs": {"backup": {"kind": "exponential", "mean": 0}}, "schedule": BACKGROUND}, "never end"),
        ({"costs": {"step": 0}, "stop": {"time": 1}}, "stop.time.*no time"),
        (
            {
                "costs": {"step": 0, "backup": 1},
                "schedule": BACKGROUND | {"preempt": "never"},
                "stop": {"time": 1},
            },
            "stop.time.*no time",
        ),
        ({"costs": {"step": 0}, "schedule": PACES["stay"]}, "costs.step.*tick"),
        (
            {"costs": {"step": {"kind": "exponential", "mean": 1}}, "schedule": PACES["stay"]},
            "costs.step.*tick",
        ),
        ({"schedule": {"kind": "dedicated", "cores": 9}, "stop": {"time": 1e9}}, "stop.*2\\^63"),
        ({"load": [{"every": "2ms", "cost": "2ms"}]}, "load.*100%"),
        ({"stop": {}}, "stop.*never end"),
    ],
)
def test_a_run_that_would_never_end_or_would_overflow_is_refused(keys, message):
    with pytest.raises(ds.ScenarioError, match=message):
        timed(**keys)
