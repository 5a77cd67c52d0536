from itertools import product

import numpy as np
import pytest

from dyna_sim.errors import ScenarioError
from dyna_sim.worlds.optimum import Optimum

FOREST = {
    "kind": "table",
    "transitions": [[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3],
    "rewards": [[0, 0], [0, 1], [4, 2]],
}


@pytest.fixture
def optimum(world):
    return lambda discount, **keys: Optimum(world(**keys).first_phase().transitions, discount)


def test_published_values(optimum):
    assert optimum(0.99, kind="gymnasium", id="FrozenLake-v1").start_value == pytest.approx(
        0.542026, abs=5e-7
    )
    assert optimum(0.95, kind="gymnasium", id="CliffWalking-v1").start_value == pytest.approx(
        -9.7332, abs=5e-5
    )
    assert optimum(0.9, **FOREST).values == pytest.approx([26.244, 29.484, 33.484], abs=1e-9)


def test_a_slippery_maze_is_frozenlake(optimum):
    lake = optimum(0.99, map="SFFF\nFHFH\nFFFH\nHFFG", slip=2 / 3)
    assert lake.start_value == pytest.approx(0.542026, abs=5e-7)


@pytest.mark.parametrize("disks", range(1, 9))
def test_hanoi(world, disks):
    phase = world(kind="hanoi", disks=disks).first_phase()
    assert phase.shortest_path() == 2**disks - 1
    assert Optimum(phase.transitions, 0.9).start_value == pytest.approx(
        0.9 ** (2**disks - 2), rel=1e-12, abs=0
    )


@pytest.mark.parametrize("discount", [0, 0.5, 0.95, 0.999999])
@pytest.mark.parametrize("seed", range(4))
def test_against_trying_every_policy(optimum, discount, seed):
    random = np.random.default_rng(seed)
    chances, rewards = random.dirichlet(np.full(4, 0.3), (4, 3)), random.normal(size=(4, 3))
    solved = optimum(discount, kind="table", transitions=chances, rewards=rewards)
    worth = {
        policy: np.linalg.solve(np.eye(4) - discount * chances[range(4), policy], rewards[range(4), policy])
        for policy in product(range(3), repeat=4)
    }
    assert solved.values == pytest.approx(np.max(list(worth.values()), axis=0), rel=1e-7)
    assert solved.values_of([2, 0, 1, 1]) == pytest.approx(worth[2, 0, 1, 1], rel=1e-7)
    assert solved.evaluate([2, 0, 1, 1]) == pytest.approx(worth[2, 0, 1, 1][0], rel=1e-7)


def test_rounding_does_not_break_a_tie(optimum):
    text = "s,a,next,r\n0,0,1,0.1\n0,1,2,0.3\n0,2,2,0.29999\n1,0,2,0.2"
    assert optimum(1, kind="table", transitions=text, missing="copy").policy[0].tolist() == [0.5, 0.5, 0]


def test_tiny_values_still_point_the_way(optimum):
    solved = optimum(0.5, map="XS" + "." * 300 + "G")
    assert solved.start_value == 0.5**300
    assert solved.policy[1].tolist() == [0, 0, 1, 0]


def test_an_unreachable_goal(world, optimum):
    assert world(map="S.#G").first_phase().shortest_path() is None
    assert world(map="S.XG").first_phase().shortest_path() is None
    assert optimum(0.9, map="XS.#G").start_value == 0
    assert optimum(0.9, map="S.#G", rewards={"step": -1}).start_value == pytest.approx(-10)
    assert optimum(1, map="S.#G", rewards={"step": -1}).start_value == -np.inf


def test_undiscounted_values_count_steps(optimum):
    solved = optimum(1, generate={"kind": "navigation"}, rewards={"step": -1, "goal": -1})
    assert solved.start_value == -14
    assert solved.evaluate(solved.policy) == pytest.approx(-14)
    assert solved.evaluate(np.full((54, 4), 0.25)) == pytest.approx(-868.7, abs=0.05)
    assert solved.evaluate(np.zeros(54, int)) == -np.inf


@pytest.mark.parametrize("keys", [FOREST, {"map": "S.G", "rewards": {"step": 1}}])
def test_endless_reward_needs_a_discount(optimum, keys):
    with pytest.raises(ValueError, match="use a lower one"):
        optimum(1, **keys)


@pytest.mark.parametrize("policy", [[0, 0], [0, 0, 2], np.ones((3, 2))])
def test_what_is_no_policy_is_refused(optimum, policy):
    with pytest.raises(ScenarioError, match="policy"):
        optimum(0.9, **FOREST).evaluate(policy)
