"""Gymnasium environments, stepped live."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces

import dyna_sim as ds

LAKE = {"kind": "gymnasium", "id": "FrozenLake-v1"}


class Scripted(gymnasium.Env):
    """Observes its episode's steps so far, unless `third` says what its third step returns."""

    def __init__(self, observations=None, actions=None, third=None, first=0):
        self.observation_space = observations or spaces.Discrete(10)
        self.action_space = actions or spaces.Discrete(4)
        self.third, self.first, self.taken, self.seeds, self.closed = third, first, [], [], 0

    def reset(self, *, seed=None, options=None):
        self.seeds.append(seed)
        self.steps = 0
        return self.first, {}

    def step(self, action):
        self.taken.append(action)
        self.steps += 1
        if self.steps == 3:
            return self.third() if self.third else (self.first, 1.0, False, True, {})
        return self.first, 1.0, False, False, {}

    def close(self):
        self.closed += 1


def scripted(made=None, **keys):
    def factory():
        (made if made is not None else []).append(environment := Scripted(**keys))
        return environment

    return {"kind": "gymnasium", "factory": factory}


def test_a_live_lake_agrees_with_its_compiled_form(run):
    live, compiled = (run(LAKE | {"live": flag}, k=3, steps=1000, runs=100) for flag in (True, False))
    for column in ("reward", "episodes"):
        a, b = live.runs[column], compiled.runs[column]
        assert abs(a.mean() - b.mean()) < 4 * np.hypot(a.sem(), b.sem())
    assert compiled.runs["reward"].mean() > 1

    table = gymnasium.make("FrozenLake-v1").unwrapped.P
    for (state, action), steps in live.steps.groupby(["state", "action"]):
        chances = np.zeros(16)
        for chance, next_state, _, _ in table[state][action]:
            chances[next_state] += chance
        expected, spread = len(steps) * chances, np.sqrt(len(steps) * chances * abs(1 - chances))
        assert (abs(np.bincount(steps["next_state"], minlength=16) - expected) <= 5 * spread + 1e-6).all()


def test_runs_repeat_and_differ_from_each_other(run):
    result = run(LAKE | {"live": True}, k=3, runs=2)
    second = result.steps.query("run == 1").reset_index(drop=True)
    pd.testing.assert_frame_equal(result.replay(run=1, log=["steps"]).steps, second)
    assert not second["next_state"].equals(result.steps["next_state"][: len(second)])


def test_each_run_has_its_own_environment_seeded_once_and_closed(run):
    run(scripted(made := []), steps=7, runs=2)
    _, first, second = made
    assert [each.closed for each in made] == [1, 1, 1]
    assert first.seeds[1:] == second.seeds[1:] == [None, None]
    assert first.seeds[0] != second.seeds[0]


def test_its_own_truncation_is_no_terminal(run):
    agent = {"learner": {"discount": 0.9, "step_decay": 0}}
    result = run(scripted(), agent, k=10, log=["episodes", "values"])
    assert set(result.episodes["ended"]) == {"truncated"}
    assert set(result.episodes["steps"]) == {3}
    assert result.values["value"].max() == pytest.approx(10)


@pytest.mark.parametrize(("keys", "length"), [({}, 200), ({"max_episode_steps": 250}, 250)])
def test_the_time_limit_is_a_default(uncompiled, run, keys, length):
    world = {"kind": "gymnasium", "id": "MountainCar-v0", **keys}
    assert run(world, {"bins": 3, "policy": {"epsilon": 1}}).episodes["steps"][0] == length


def test_a_tuple_of_discrete_observations_needs_no_bins(uncompiled, run):
    steps = run({"kind": "gymnasium", "id": "Blackjack-v1"}).steps
    assert (steps["state"] == (steps["obs_0"] * 11 + steps["obs_1"]) * 2 + steps["obs_2"]).all()


def test_nested_spaces_and_offsets(uncompiled, run):
    observations = spaces.Dict(gear=spaces.Discrete(3, start=-1), place=spaces.Box(0, 0.7, (1, 2)))
    first, actions = {"place": np.array([[0.1, 0.7]]), "gear": 1}, spaces.MultiDiscrete([2, 2], start=[5, 0])
    world = scripted(made := [], observations=observations, actions=actions, first=first)
    steps = run(world, {"bins": 4, "policy": {"epsilon": 1}}, steps=40).steps
    assert steps.loc[0, ["obs_gear", "obs_place_0", "obs_place_1", "state"]].tolist() == [1, 0.1, 0.7, 35]
    assert [each.tolist() for each in made[1].taken] == [[5 + a // 2, a % 2] for a in steps["action"]]


@pytest.mark.parametrize(
    ("third", "message"),
    [
        (lambda: 1 / 0, "raised ZeroDivisionError in step"),
        (lambda: (0, np.nan, False, False, {}), "returned the reward nan"),
        (lambda: (np.nan, 0, False, False, {}), "obs_0 = nan, which is outside its space"),
        (lambda: (10, 0, False, False, {}), r"obs_0 = 10, which is outside its space, Discrete\(10\)"),
        (lambda: (1.5, 0, False, False, {}), "obs_0 = 1.5"),
        (lambda: ([1, 2], 0, False, False, {}), r"returned \(\[1, 2\].* but expected"),
        (lambda: (0, None, False, False, {}), "but expected"),
        (lambda: (0, 0, False, {}), r"expected \(observation, reward, terminated, truncated, info\)"),
    ],
)
def test_an_environment_that_fails_is_named_and_closed(run, third, message):
    with pytest.raises(ds.RunError, match=rf"run 0, .*after step 2, .*factory .*{message}"):
        run(scripted(made := [], third=third))
    assert made[1].closed == 1


def test_an_interrupt_within_the_environment_passes_through(run):
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(scripted(made := [], third=interrupted))
    assert made[1].closed == 1


def test_finished_runs_are_kept(run, tmp_path):
    seeds = []

    class Unlucky(Scripted):
        def reset(self, *, seed=None, options=None):
            seeds.extend([seed] * (seed not in (None, *seeds)))
            if seed in seeds[2:]:
                raise OSError("the simulator is gone")
            return super().reset()

    with pytest.raises(ds.RunError, match=r"run 2, .*Unlucky raised OSError in reset") as raised:
        run({"kind": "gymnasium", "factory": Unlucky}, runs=5, out=tmp_path)
    assert isinstance(raised.value.__cause__, OSError)
    with pytest.warns(UserWarning, match="partial"):
        assert ds.load(tmp_path).runs["run"].tolist() == [0, 1]


def test_a_factory_in_a_file_is_part_of_the_result(run, tmp_path):
    source = "import gymnasium\ndef lake(size):\n    return gymnasium.make('FrozenLake-v1', map_name=size)\n"
    (file := tmp_path / "lakes.py").write_text(source)
    world = {"kind": "gymnasium", "factory": f"{file}:lake", "options": {"size": "8x8"}}
    run(world, out=tmp_path / "out")
    assert ds.load(tmp_path / "out").replay(log=["values"]).values["state"].max() == 63
    file.write_text(source + "# edited\n")
    with pytest.raises(ds.ScenarioError, match="other code"):
        run(world, out=tmp_path / "out")
