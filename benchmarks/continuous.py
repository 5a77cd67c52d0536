"""Worlds with observations, the linear learner, and live environments beside bare loops over their `step`."""

from functools import partial

import gymnasium
import numpy as np

import dyna_sim as ds
from benchmarks.harness import Action, Case

STEPS = 10_000
LINEAR = {"learner": {"kind": "linear"}}
CART_POLE = {"bins": 6, "ranges": [[], [-3, 3], [-0.21, 0.21], [-3.5, 3.5]]}
LIVE = {"CartPole-v1": CART_POLE, "MountainCar-v0": LINEAR, "FrozenLake-v1": {}, "Blackjack-v1": {}}


def study(world: dict, agent: dict, k: int, runs: int, steps: int = STEPS) -> Action:
    """All of `ds.run` on one core, the timeline included."""
    keys = {"world": world, "agent": agent, "schedule": {"k": k}, "log": ["progress", "episodes"]}
    ds.run(ds.Scenario(**keys, stop={"steps": 1}, runs=1))  # compiles
    scenario = ds.Scenario(**keys, stop={"steps": steps}, runs=runs)
    return lambda: ds.run(scenario, jobs=1).runs["steps"].sum()


def bare_loop(id: str) -> Action:
    """Its actions are drawn beforehand, so that only the environment is timed."""
    environment = gymnasium.make(id)
    actions = np.random.default_rng(0).integers(environment.action_space.n, size=2 * STEPS).tolist()

    def loop() -> int:
        environment.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = environment.step(action)
            if terminated or truncated:
                environment.reset()
        return len(actions)

    return loop


def quadratic(observation: np.ndarray) -> np.ndarray:
    position, velocity = observation / [1.2, 0.07]
    return np.array([1, position, velocity, position * velocity, position**2, velocity**2])


def cases() -> list[Case]:
    pole, car = {"kind": "pole"}, {"kind": "mountain-car"}
    critic = ds.Scenario.load("pole").written["agent"]
    own = {"learner": {"kind": "linear", "features": quadratic, "step_size": 0.01, "discount": 0.9}}
    studies = {
        "pole, critic with traces, k = 0": (pole, critic, 0, 300),
        "pole, critic with traces, k = 10": (pole, critic, 10, 100),
        "mountain car, bins, k = 10": (car, {}, 10, 100),
        "mountain car, 8 tilings, k = 0": (car, LINEAR, 0, 300),
        "mountain car, 8 tilings, k = 10": (car, LINEAR, 10, 100),
        "mountain car, 8 tilings with traces, k = 0": (car, LINEAR | {"traces": {"decay": 0.9}}, 0, 100),
        "mountain car, own features, k = 10": (car, own, 10, 10),
    }
    found = [Case(name, partial(study, *keys), "steps") for name, keys in studies.items()]
    for id, agent in LIVE.items():
        world = {"kind": "gymnasium", "id": id, "live": True}
        found += [
            Case(f"{id}, bare loop", partial(bare_loop, id), "steps"),
            Case(f"{id}, live, k = 10, 1 run", partial(study, world, agent, 10, 1, 2 * STEPS), "steps"),
            Case(f"{id}, live, k = 10, 10 runs", partial(study, world, agent, 10, 10, STEPS // 2), "steps"),
        ]
    return found
