import tomllib

import pytest

import dyna_sim as ds
from dyna_sim.durations import nanoseconds
from dyna_sim.scenario.files import bundled, read_assignment

BASE = {"world": {"map": "S..G"}, "stop": {"steps": 10}}


def setups(**keys):
    return {arm.label: arm.setup for arm in ds.Scenario(**BASE | keys).arms}


def test_defaults_are_those_of_the_manual():
    scenario = ds.Scenario(**BASE)
    setup = scenario.arm().setup
    assert (scenario.runs, setup.seed, scenario.arm().label) == (30, 0, "default")
    assert scenario.log == ("progress", "episodes", "steps", "events")
    assert (setup.schedule.kind, setup.schedule.k, setup.schedule.pace) == ("serial", 10, "patient")
    assert (setup.costs.step, setup.costs.decide, setup.costs.learn, setup.costs.backup) == (10**9, 0, 0, 0)
    learner = setup.agent.learner
    assert (learner.step_size, learner.discount, learner.step_decay) == (0.5, 0.95, 0)
    assert (setup.agent.policy.epsilon, setup.agent.model.kind) == (0.1, "last")


def test_a_written_key_wins_over_a_preset_named_later():
    agent = setups(agent={"learner": {"discount": 0.5}}, arms={"pi": {"agent.preset": "dyna-pi"}})["pi"].agent
    assert (agent.learner.kind, agent.learner.discount, agent.learner.step_size) == ("actor-critic", 0.5, 0.1)


def test_the_order_is_file_then_set_then_arm_then_sweep():
    arms = {"plain": {}, "own": {"schedule.k": 3}, "swept": {"schedule.k": 3, "sweep": {"schedule.k": [4]}}}
    scenario = ds.Scenario(**BASE, schedule={"k": 1}, arms=arms).override({"schedule.k": 2})
    assert {arm.label: arm.setup.schedule.k for arm in scenario.arms} == {
        "plain": 2,
        "own": 3,
        "swept, k=4": 4,
    }


def test_another_kind_drops_only_the_old_kinds_own_keys():
    schedule = setups(
        costs={"backup": "1ms"},
        schedule={"k": 5, "pace": "realtime"},
        arms={"a": {"schedule.kind": "background"}},
    )["a"].schedule
    assert (schedule.kind, schedule.pace) == ("background", "realtime")
    agent = setups(agent={"preset": "dyna-pi", "learner": {"kind": "q"}})["default"].agent
    assert (agent.learner.kind, agent.learner.step_size) == ("q", 0.1)


def test_another_pace_or_preemption_drops_the_keys_of_the_old_one():
    schedule = {"kind": "background", "preempt": "never", "burst": 4, "pace": "realtime", "late": "repeat"}
    arm = {"schedule": {"preempt": "restart", "pace": "patient"}}
    resolved = setups(costs={"backup": "1ms"}, schedule=schedule, arms={"a": arm})["a"].schedule
    assert (resolved.burst, resolved.late) == (None, None)


def test_rival_keys_displace_each_other(tmp_path):
    (tmp_path / "maze.txt").write_text("S.G\n")
    arm = {"schedule.budget": "5ms", "world.file": tmp_path / "maze.txt", "stop.time": 3}
    setup = setups(costs={"backup": "1ms"}, schedule={"k": 5}, arms={"a": arm})["a"]
    assert (setup.schedule.k, setup.schedule.budget, setup.world.map) == (None, 5_000_000, "S.G")
    assert (setup.stop.steps, setup.stop.time) == (None, 3 * 10**9)


def test_a_random_cost_and_a_fixed_one_replace_each_other():
    arms = {
        "fixed": {"costs.decide": "2ms"},
        "wider": {"costs.decide.cv": 2},
        "other": {"costs.decide.kind": "exponential"},
    }
    resolved = setups(costs={"decide": {"kind": "lognormal", "mean": "1ms", "cv": 1}}, arms=arms)
    assert resolved["fixed"].costs.decide == 2_000_000
    assert (resolved["wider"].costs.decide.cv, resolved["other"].costs.decide.mean) == (2, 1_000_000)


def test_defaults_follow_the_worlds_of_the_whole_study():
    arms = {"firm": {}, "slippery": {"world.slip": 0.1, "world.changes": [{"after_step": 5, "map": "S.#G"}]}}
    agent = setups(arms=arms)["firm"].agent
    assert (agent.model.kind, agent.model.forget, agent.learner.step_decay) == ("counts", 0.1, 0.5)


def test_typed_objects_mean_the_same_as_tables():
    typed = ds.Scenario(
        world=ds.Maze(map="S..G", changes=[{"at_time": "2s", "map": "S.#G"}]),
        agent={"preset": "dyna-pi", "learner": ds.QLearning(initial=1), "policy": ds.Greedy(epsilon=0)},
        costs=ds.Costs(step="10ms", backup={"kind": "exponential", "mean": "1ms"}),
        schedule=ds.Background(preempt="never"),
        load=[ds.Load(every="5ms", cost="1ms")],
        stop=ds.Stop(time="1min"),
    )
    plain = ds.Scenario(
        world={"map": "S..G", "changes": [{"at_time": 2, "map": "S.#G"}]},
        agent={
            "preset": "dyna-pi",
            "learner": {"kind": "q", "initial": 1},
            "policy.kind": "greedy",
            "policy.epsilon": 0,
        },
        costs={"step": 0.01, "backup": {"kind": "exponential", "mean": 0.001}},
        schedule={"kind": "background", "preempt": "never"},
        load=[{"every": 0.005, "cost": 0.001}],
        stop={"time": 60},
    )
    assert typed.arm().setup.model_dump() == plain.arm().setup.model_dump()
    assert (
        ds.Scenario(**tomllib.loads(typed.to_toml())).arm().setup.model_dump()
        == plain.arm().setup.model_dump()
    )


def test_an_arms_name_may_hold_dots():
    assert list(setups(arms={"α = 0.5": {}, "α = 0.1": {"agent.learner.step_size": 0.1}})) == [
        "α = 0.5",
        "α = 0.1",
    ]


@pytest.mark.parametrize("name", bundled())
def test_each_bundled_scenario_is_valid_and_asks_a_question(name):
    scenario = ds.Scenario.load(name)
    assert scenario.name == name
    assert "?" in scenario.question


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (0.1, 100_000_000),
        (1e-9, 1),
        ("2", 2 * 10**9),
        ("0.1ms", 100_000),
        (" 1.5 s ", 1_500_000_000),
        ("20us", 20_000),
        ("20µs", 20_000),
        ("20μs", 20_000),
        ("1e-3s", 1_000_000),
        ("2min", 120 * 10**9),
        ("3 seconds", 3 * 10**9),
        ("9007199254740993ns", 2**53 + 1),
    ],
)
def test_durations_are_exact(written, expected):
    assert nanoseconds(written) == expected


@pytest.mark.parametrize("written", ["1,5ms", "1 2ms", "ms", "1kg", True, "0.1ns", "1e30", float("inf"), [1]])
def test_what_is_no_duration_is_refused(written):
    with pytest.raises(ValueError, match=r"duration|unit|clock"):
        nanoseconds(written)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("k=5", 5),
        ("k = 1ms", "1ms"),
        ('k="5"', "5"),
        ("k=[1ms, 2ms]", ["1ms", "2ms"]),
        ("k=[]", []),
        ("k=S..G", "S..G"),
    ],
)
def test_text_needs_no_quotes_on_the_command_line(text, value):
    assert read_assignment(text) == ("k", value)
