"""What makes no sense is refused before any work, with the key and the reason."""

import gymnasium
import pytest

import dyna_sim as ds

POLE, MAZE = {"kind": "pole"}, {"map": "S..G"}
CART = {"kind": "gymnasium", "id": "CartPole-v1"}
LINEAR = {"learner": {"kind": "linear"}}


def pictures():
    images = gymnasium.spaces.Box(0, 255, (84, 84))
    return gymnasium.wrappers.TransformObservation(gymnasium.make("CartPole-v1"), lambda each: each, images)


def own(features, **keys):
    return {"learner": {"kind": "linear", "features": features, **keys}}


@pytest.mark.parametrize(
    ("world", "keys", "message"),
    [
        (CART | {"id": "Pendulum-v1"}, {}, r"world.id: Pendulum-v1: has continuous actions, Box"),
        (CART | {"live": False}, {}, "world.live: .*no transition table"),
        (CART | {"start": 0}, {}, "world.start: has no effect on a live"),
        (CART | {"changes": [{"after_step": 1, "options": {"a": 1}}]}, {}, "takes no changes"),
        (CART | {"factory": pictures}, {}, "exactly one of id"),
        ({"kind": "gymnasium"}, {}, "exactly one of id"),
        ({"kind": "gymnasium", "factory": pictures}, {}, "world.factory: .*7,056 numbers"),
        ({"kind": "gymnasium", "factory": lambda: 3}, {}, "returned 3, which is not a gymnasium.Env"),
        ({"kind": "gymnasium", "factory": lambda: 1 / 0}, {}, "world.factory: .*ZeroDivisionError"),
        (CART, {}, "agent.bins: is needed, as obs_0 is continuous"),
        (CART, {"agent": {"bins": 4}}, "agent.ranges: is needed, as obs_1 has no bounds"),
        (CART, {"agent": LINEAR}, "agent.ranges: is needed"),
        (POLE, {"agent": {"bins": [3, 3]}}, "agent.bins: has 2 entries, .* 4: position, velocity"),
        (POLE, {"agent": {"bins": [3, 3, 3, [1, 0]]}}, "agent.bins: .*larger than the one before"),
        (POLE, {"agent": {"bins": 0}}, "agent.bins: got 0"),
        (POLE, {"agent": {"bins": 10**9}}, "agent.bins: .*past the limit"),
        (POLE, {"agent": {"ranges": [0, 1]}}, r"agent.ranges\[1\]: .*expected \[low, high\]"),
        (POLE, {"agent": {"ranges": [[0, 1]] * 4}}, "agent.ranges: has no effect"),
        (MAZE, {"agent": {"bins": 2}}, "agent.bins: has no effect"),
        (POLE, {"agent": {"model": {"prior": "world"}}}, "agent.model.prior: needs the world's transition"),
        (POLE, {"evaluate_every": 5}, "evaluate_every: needs the world's transition table"),
        (POLE, {"log": ["model_errors"]}, "log: 'model_errors' needs"),
        (POLE, {"agent": LINEAR | {"search": {"kind": "prioritized"}}}, "search.kind: must be 'replay'"),
        (POLE, {"agent": LINEAR | {"model": {"kind": "last"}}}, "model.kind: must be 'none'"),
        (POLE, {"agent": LINEAR | {"preset": "dyna-q+"}}, "bonus.weight: must be 0"),
        (POLE, {"agent": LINEAR | {"bins": 3}}, "agent.bins: has no effect"),
        (MAZE, {"agent": {"model": {"kind": "none"}}}, "agent.model.kind: 'none' leaves nothing"),
        (POLE, {"agent": {"learner": {"kind": "linear", "tiles": 0}}}, "agent.learner.tiles: got 0"),
        (POLE, {"agent": own(abs, tiles=3)}, "learner.tiles: has no effect beside features"),
        (POLE, {"agent": own(lambda each: 1.0)}, "learner.features: .*expected a flat list"),
        (POLE, {"agent": own(lambda each: [0] * 10**4)}, "search.size: .*GiB.*learner.active"),
        (MAZE, {"agent": {"traces": {"policy_decay": 0.5}}}, "traces.policy_decay: has no effect"),
        (MAZE, {"agent": {"traces": {"decay": 0.5}, "direct": False}}, "need direct = true"),
        (MAZE, {"agent": {"traces": {"decay": 0.5}, "learner": {"kind": "policy-only"}}}, "need the learner"),
    ],
)
def test_refused(world, keys, message):
    with pytest.raises(ds.ScenarioError, match=message):
        ds.Scenario(world=world, stop={"steps": 1}, **keys)


@pytest.mark.parametrize("use", [ds.solve, ds.as_gymnasium])
def test_there_is_no_table_to_solve_or_export(use):
    with pytest.raises(ds.ScenarioError, match="has no transition table"):
        use(POLE)
