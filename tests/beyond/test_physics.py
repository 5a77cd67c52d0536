"""The compiled worlds against Gymnasium's, and the boxes against the paper's."""

import gymnasium
import numpy as np
import pytest

import dyna_sim as ds

CRITIC = ds.Scenario.load("pole").written["agent"]
TILES = {"learner": {"kind": "linear", "discount": 1.0}, "policy": {"epsilon": 0.0}, "traces": {"decay": 0.5}}


def vectors(steps, prefix):
    return steps.filter(regex=f"^{prefix}obs_").to_numpy()


def follow(environment, steps):
    """Gymnasium is set to each episode's start, and from there on is given only the actions."""
    is_start = np.diff(steps["episode"], prepend=0) > 0
    for state, action, starts in zip(vectors(steps, ""), steps["action"], is_start, strict=True):
        if starts:
            environment.reset()
            environment.state = state.copy()
        _, reward, terminated, _, _ = environment.step(action)
        yield *environment.state, reward, terminated


def assert_follows(environment, steps):
    ours = np.column_stack([vectors(steps, "next_"), steps["reward"], steps["terminal"]])
    np.testing.assert_allclose(ours, np.array(list(follow(environment, steps)), float), rtol=0, atol=1e-9)


def test_the_pole_follows_cartpole(run):
    world = {
        "kind": "pole",
        "start_spread": 0.05,
        "rewards": {"step": 1, "failure": 1},
        "max_episode_steps": 100,
    }
    steps = run(world, CRITIC, steps=5000).steps
    assert steps["terminal"].sum() > 20
    assert_follows(gymnasium.make("CartPole-v1").unwrapped, steps)
    starts = vectors(steps.groupby("episode").head(1), "")
    assert 0.04 < abs(starts).max() <= 0.05


def test_the_car_follows_mountaincar(run):
    steps = run({"kind": "mountain-car"}, TILES, steps=8000).steps
    assert steps["terminal"].sum() > 5
    assert (steps["next_obs_position"] == -1.2).any()
    assert_follows(gymnasium.make("MountainCar-v0").unwrapped, steps)
    assert steps.groupby("episode")["obs_position"].first().between(-0.6, -0.4).all()


def test_a_change_alters_the_physics_from_the_next_step(run):
    world = {"kind": "pole", "changes": [{"after_step": 1, "force": 0}]}
    first, second = run(world, CRITIC, steps=2).steps.itertuples()
    assert abs(first.next_obs_velocity) == pytest.approx(0.02 * 400 / 41)  # F (1 + 3/41) / 1.1 kg
    assert second.next_obs_velocity == pytest.approx(first.next_obs_velocity)


def test_the_pole_has_the_162_boxes(run):
    result = run({"kind": "pole"}, CRITIC, steps=3000, log=["steps", "values"])
    steps, degrees = result.steps, 180 / np.pi
    place = np.digitize(steps["obs_position"], [-0.8, 0.8]), np.digitize(steps["obs_velocity"], [-0.5, 0.5])
    tilt = np.digitize(steps["obs_angle"] * degrees, [-6, -1, 0, 1, 6])
    spin = np.digitize(steps["obs_angular_velocity"] * degrees, [-50, 50])
    assert (steps["state"] == np.ravel_multi_index([*place, tilt, spin], (3, 3, 6, 3))).all()
    critic = result.values.query("table == 'critic'")
    assert len(critic) == 162
    assert set(critic.query("value != 0")["state"]) <= set(steps["state"])  # the agent saw the same boxes
    assert critic["obs_position"].unique() == pytest.approx([-1.6, 0, 1.6])


def test_the_critic_balances_the_pole():
    """78% of runs do so within 500,000 steps; if even half did, ten would all fail once in a thousand."""
    scenario = ds.Scenario.load("pole").written | {"arms": {}, "schedule": {"k": 0}, "runs": 10}
    episodes = ds.run(scenario).episodes
    balanced = episodes.query("ended == 'truncated'")
    assert set(balanced["steps"]) == {100_000}
    assert (balanced["episode"] > 10).all()


def test_replay_shortens_the_first_episodes_on_the_mountain(run):
    ends = [run({"kind": "mountain-car"}, TILES, k, runs=20, stop={"episodes": 3}).runs for k in (0, 10)]
    saved = ends[0]["steps"] - ends[1]["steps"]
    assert saved.mean() > 4 * saved.sem()
