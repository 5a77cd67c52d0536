"""What each search picks, against hand arithmetic."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import softmax

from dyna_sim.agent.parts import Shape
from dyna_sim.agent.search.gain_need import gain
from dyna_sim.agent.search.queue import pair_queue
from tests.agent.steps import assert_drawn, drain, meet, queued, table

SWEEPING = {"kind": "prioritized"}


@pytest.mark.parametrize(
    ("search", "chances"),
    [
        ({"kind": "uniform"}, {(0, 0): 1 / 4, (0, 1): 1 / 4, (1, 0): 1 / 2}),
        ({"actions": "any"}, {(0, 0): 1 / 4, (0, 1): 1 / 4, (1, 0): 1 / 4, (1, 1): 1 / 4}),
        ({"kind": "pairs"}, {(0, 0): 1 / 3, (0, 1): 1 / 3, (1, 0): 1 / 3}),
        ({"kind": "replay"}, {(0, 0): 3 / 5, (0, 1): 1 / 5, (1, 0): 1 / 5}),
        ({"kind": "replay", "size": 3}, {(0, 0): 1 / 3, (0, 1): 1 / 3, (1, 0): 1 / 3}),
    ],
)
def test_how_often_each_pair_is_drawn(agent, stream, search, chances):
    dyna = agent(actions=2, search=search)
    for pair in [(0, 0)] * 3 + [(0, 1), (1, 0)]:
        meet(dyna, *pair, 0, 2)
    assert_drawn(lambda: dyna.back_up(1, stream)[:2], chances, 2000)


def test_a_cycle_takes_the_pairs_in_turn(agent, stream):
    dyna = agent(search={"kind": "pairs", "order": "cycle"})
    for state in 2, 0, 1:
        meet(dyna, state, 0, 0, 3)
    assert [dyna.back_up(1, stream).state for _ in range(5)] == [2, 0, 1, 2, 0]


def test_an_untried_action_stays_put_under_any_and_is_wasted_under_policy(agent, stream):
    for actions, value in ("any", 0.95 * 2), ("policy", 0):
        dyna = agent(actions=2, search={"actions": actions}, learner={"step_size": 1}, policy={"epsilon": 1})
        meet(dyna, 0, 0, 2, 1, terminal=True)
        assert 1 in [dyna.back_up(1, stream).action for _ in range(30)]
        assert table(dyna)[0].tolist() == [2, value]


def test_replay_recalls_what_the_model_has_overwritten(agent, stream):
    dyna = agent(search={"kind": "replay"})
    meet(dyna, 0, 0, 1, 1)
    meet(dyna, 0, 0, 5, 2)
    assert_drawn(lambda: dyna.back_up(1, stream)[2:4], {(1, 1): 0.5, (5, 2): 0.5}, 500)


def corridor(agent, **keys):
    """An episode through states 0, 1 and 2, which pays 1 at its end."""
    dyna = agent(**keys)
    for state in range(3):
        meet(dyna, state, 1, state == 2, state + 1, terminal=state == 2)
    return dyna


@pytest.mark.parametrize(
    ("keys", "states"),
    [({}, [0, 1, 2, 0, 1]), ({"depth": 2}, [0, 1, 0, 1, 0]), ({"origin": "current"}, [0, 1, 2, 1, 2])],
)
def test_a_trajectory_goes_on_across_real_steps(agent, stream, keys, states):
    dyna = corridor(agent, search={"kind": "trajectory", **keys}, policy={"epsilon": 0})
    first = dyna.back_up(3, stream)
    meet(dyna, 0, 1, 0, 1)
    assert [first.state] + [dyna.back_up(4, stream).state for _ in range(4)] == states


def test_sweeping_works_back_from_the_goal(agent, stream):
    dyna = corridor(agent, search=SWEEPING, learner={"discount": 0.5})
    assert queued(dyna) == {(2, 1): 1}
    assert [(each.state, each.upkeep) for each in drain(dyna, stream)] == [(2, 1), (1, 1), (0, 0)]
    assert table(dyna)[:, 1].tolist() == [0.25, 0.5, 1, 0]


def test_sweeping_queues_a_value_that_is_too_high(agent, stream):
    dyna = agent(search=SWEEPING, learner={"initial": 1, "step_size": 0.5})
    assert meet(dyna, 0, 0, 0, 1, terminal=True) == (-1, 1)
    assert (queued(dyna), table(dyna)[0, 0]) == ({(0, 0): 1}, 1)
    drain(dyna, stream)
    assert table(dyna)[0, 0] == 0.5


def test_a_direct_update_sweeps_at_once(agent):
    dyna = corridor(agent, search=SWEEPING, direct=True)
    assert (queued(dyna), table(dyna)[2, 1]) == ({(1, 1): 0.95}, 1)


@pytest.mark.parametrize("kind", ["prioritized", "focused", "gain-need"])
@pytest.mark.parametrize("step_size", [1, 0.5])
def test_self_loops_converge_and_the_queue_drains(agent, stream, kind, step_size):
    dyna = agent(actions=2, search={"kind": kind}, learner={"discount": 0.9, "step_size": step_size})
    meet(dyna, 0, 0, 1, 0)
    meet(dyna, 0, 1, 0, 0)
    drain(dyna, stream)
    assert table(dyna)[0] == approx([10, 9])


def test_a_pair_is_the_predecessor_of_only_its_last_outcome(agent, stream):
    dyna = agent(search=SWEEPING)
    meet(dyna, 0, 0, 0, 1)
    meet(dyna, 0, 0, 0, 2)
    meet(dyna, 1, 0, 1, 3, terminal=True)
    assert [(each.state, each.upkeep) for each in drain(dyna, stream)] == [(1, 0)]
    meet(dyna, 2, 0, 1, 3, terminal=True)
    assert [each.state for each in drain(dyna, stream)] == [2, 0]


def test_a_pair_queued_twice_keeps_its_higher_priority(agent, stream):
    dyna = agent(search=SWEEPING)
    for state, reward in (0, 0.9), (1, 0.5), (0, 0.1):
        meet(dyna, state, 0, reward, 3, terminal=True)
    assert [each.state for each in drain(dyna, stream)] == [0, 1]


@pytest.mark.parametrize(("keys", "backups"), [({}, 3), ({"threshold": 0.3}, 2), ({"threshold": 1}, 0)])
def test_small_errors_are_not_queued(agent, stream, keys, backups):
    assert len(drain(corridor(agent, search=SWEEPING | keys, learner={"discount": 0.5}), stream)) == backups


def test_focus_discounts_a_priority_by_the_distance_from_the_start(agent):
    dyna = corridor(agent, search={"kind": "focused"}, learner={"discount": 0.5})
    meet(dyna, 0, 0, 0.5, 3, terminal=True)
    assert queued(dyna) == {(2, 1): 0.25, (0, 0): 0.5}


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 11), st.none() | st.integers(0, 9)), max_size=80))
def test_the_queue_agrees_with_a_dictionary(changes):
    queue, expected = pair_queue(Shape(3, 4)), {}
    for pair, priority in changes:
        if priority is None:
            queue.remove(pair)
            expected.pop(pair, None)
        else:
            queue.put(pair, priority)
            expected[pair] = priority
        assert queue.size() == len(expected)
        assert [queue.priority(each) for each in range(12)] == [expected.get(each, -1) for each in range(12)]
        assert not expected or expected[queue.top()] == max(expected.values())


def defined_gain(old, action, value):
    new = np.where(np.arange(len(old)) == action, value, old)
    return new @ (softmax(5 * new) - softmax(5 * old))


@pytest.mark.parametrize("value", [-2000, -0.4, 0.3, 0.9, 2000])
def test_gain_is_as_mattar_and_daw_define_it(value):
    old = np.array([0.1, 0.5, -0.2, 0.4])
    assert gain(old.copy(), 1, value, 0.2) == approx(defined_gain(old, 1, value))


def test_gain_need_picks_as_scoring_every_pair_with_the_inverse_would(agent, stream):
    random, states = np.random.default_rng(0), 6
    dyna = agent(states, 2, search={"kind": "gain-need", "precision": 1e-6}, learner={"discount": 0.8})
    leads_to, rewards = (np.arange(states)[:, None] + [1, 2]) % states, random.normal(size=(states, 2))
    habits, tried, state, picks = np.full((states, 2), 0.5), np.zeros((states, 2), bool), 0, 0
    for action in random.integers(2, size=25):
        ends = leads_to == 0
        meet(dyna, state, action, rewards[state, action], leads_to[state, action], ends[state, action])
        habits[state] += 0.9 * (np.eye(2)[action] - habits[state])
        tried[state, action], state = True, leads_to[state, action]
        moves = np.einsum("sa,sat->st", habits * tried, np.eye(states)[leads_to])
        need, q = np.linalg.inv(np.eye(states) - 0.8 * moves)[state], table(dyna)
        targets = rewards + 0.8 * q.max(axis=1)[leads_to] * ~ends
        worth = {(s, a): need[s] * defined_gain(q[s], a, targets[s, a]) for s, a in np.argwhere(tried)}
        if max(worth.values()) > 1e-5:
            assert dyna.back_up(1, stream)[:2] == max(worth, key=worth.get)
            picks += 1
    assert picks > 5
    dyna.search.need.update(dyna.model, 0.8)
    assert dyna.search.need.visits == approx(need, abs=1e-4)


def test_the_queue_drains_in_order_whatever_order_it_was_filled_in():
    for priorities in permutations(range(5)):
        queue = pair_queue(Shape(5, 1))
        for pair in priorities:
            queue.put(pair, float(pair))
        for pair in reversed(range(5)):
            assert queue.top() == pair
            queue.remove(pair)


def test_a_sweep_carries_a_shortcut_on_to_the_focus_of_later_states(agent, stream):
    dyna = agent(states=5, search={"kind": "focused"}, learner={"discount": 0.5})
    for state in range(4):
        meet(dyna, state, 0, state == 3, state + 1, terminal=state == 3)
    meet(dyna, 0, 1, 0, 2)
    assert dyna.search.focus.of(3) == 0.5**3
    assert dyna.back_up(1, stream).state == 3
    assert dyna.search.focus.of(3) == 0.5**2
