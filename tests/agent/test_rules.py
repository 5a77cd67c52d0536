"""Learners, policies, models and the bonus, against hand arithmetic."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax

from dyna_sim.agent.parts import NO_STATE
from tests.agent.steps import assert_drawn, meet, table


def test_q_learning_moves_towards_the_best_of_negative_values(agent):
    dyna = agent(learner={"step_size": 0.25, "discount": 0.5})
    table(dyna)[:2] = [[0, 0, 4, 0], [-3, -1, -2, -5]]
    assert meet(dyna, 0, 2, 2, 1) == (2 + 0.5 * -1 - 4, 0)
    assert table(dyna)[0].tolist() == [0, 0, 4 - 0.25 * 2.5, 0]


def test_policy_only_adds_the_reward(agent):
    dyna = agent(learner={"kind": "policy-only", "policy_step": 0.5})
    meet(dyna, 0, 1, 3, 1)
    meet(dyna, 0, 1, -1, 1)
    assert table(dyna, "preference")[0].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("kind", "keys", "error"), [("comparison", {}, 3 - 2), ("actor-critic", {"discount": 0.5}, 3 + 4 - 2)]
)
def test_one_error_moves_the_critic_and_the_policy(agent, kind, keys, error):
    dyna = agent(learner={"kind": kind, "step_size": 0.25, "policy_step": 10, **keys})
    table(dyna, "critic")[:2] = 2, 8
    meet(dyna, 0, 1, 3, 1)
    assert table(dyna, "critic")[:2].tolist() == [2 + 0.25 * error, 8]
    assert table(dyna, "preference")[0].tolist() == [0, 10 * error, 0, 0]


@pytest.mark.parametrize(("kind", "name"), [("q", "q"), ("actor-critic", "critic")])
def test_a_terminal_is_worth_nothing_really_or_hypothetically(agent, stream, kind, name):
    dyna = agent(actions=1, learner={"kind": kind, "initial": 5, "step_size": 1})
    meet(dyna, 0, 0, 1, 1, terminal=True)
    assert table(dyna, name)[0] == 1
    table(dyna, name)[0] = 5
    dyna.back_up(1, stream)
    assert table(dyna, name)[0] == 1


def test_a_step_decay_of_one_averages(agent):
    dyna = agent(learner={"step_size": 1, "step_decay": 1})
    for reward in 1, 2, 6:
        meet(dyna, 0, 0, reward, 1, terminal=True)
    assert table(dyna)[0, 0] == approx(3)
    assert agent(learner={"step_decay": 0.5}).learner.step_size.at(16) == 0.125


@pytest.mark.parametrize(
    ("policy", "preferences", "chances"),
    [
        ({"epsilon": 0}, [1, 0, 1, 0], {0: 0.5, 2: 0.5}),
        ({"epsilon": 0}, [-3, -1, -2, -5], {1: 1}),
        ({"epsilon": 0.4}, [0, 0, 0, 1], {0: 0.1, 1: 0.1, 2: 0.1, 3: 0.7}),
        ({"kind": "boltzmann"}, [1000, 999, 0, 0], {0: 0.7311, 1: 0.2689}),
        ({"kind": "boltzmann"}, [-4000, -4001, -5000, -5000], {0: 0.7311, 1: 0.2689}),
        ({"kind": "boltzmann", "temperature": 2}, [0, -999, -999, 2], {0: 0.2689, 3: 0.7311}),
    ],
)
def test_policies(agent, stream, policy, preferences, chances):
    choose = agent(policy=policy).policy.choose
    assert_drawn(lambda: choose(np.array(preferences, float), stream), chances)


def test_boltzmanns_shortcut_never_alters_the_choice(agent):
    choose, random = agent(policy={"kind": "boltzmann"}).policy.choose, np.random.default_rng(0)
    for preferences in random.normal(scale=3, size=(300, 4)):
        borders = softmax(preferences).cumsum()[:-1]
        for fraction in np.add.outer(borders, [-1e-3, -1e-9, 1e-9, 1e-3]).ravel().clip(0, 1 - 1e-12):
            stream = SimpleNamespace(uniform=lambda fraction=fraction: fraction)
            assert choose(preferences, stream) == np.searchsorted(borders, fraction, side="right")


@pytest.mark.parametrize(
    ("model", "expected"),
    [({"kind": "counts"}, 0.75), ({"kind": "last"}, 0), ({"kind": "counts", "forget": 0.5}, 7 / 15)],
)
def test_what_a_model_expects_of_rewards_1_1_1_0(agent, stream, model, expected):
    dyna = agent(model=model)
    for reward in 1, 1, 1, 0:
        meet(dyna, 0, 0, reward, 1)
    assert dyna.model.sample(0, 0, stream) == (approx(expected), 1, False)


def forked(agent, **keys):
    """A pair that led to state 1 three times, and once to the end."""
    dyna = agent(model={"kind": "counts"}, learner={"step_size": 1, "discount": 0.5}, **keys)
    for outcome in [(2, 1, False)] * 3 + [(-4, 2, True)]:
        meet(dyna, 0, 0, *outcome)
    table(dyna)[1:3, 0] = 8, 100
    return dyna


def test_a_sample_backup_takes_one_way(agent, stream):
    dyna = forked(agent)
    assert_drawn(
        lambda: (dyna.back_up(1, stream).successors, table(dyna)[0, 0]), {(1, 6): 0.75, (1, -4): 0.25}
    )


def test_an_expected_backup_weighs_every_way(agent, stream):
    dyna = forked(agent, backup="expected")
    backup = dyna.back_up(1, stream)
    assert table(dyna)[0, 0] == 0.75 * (2 + 0.5 * 8) + 0.25 * -4
    assert (backup.successors, backup.reward, backup.next_state) == (2, 0.5, NO_STATE)


@pytest.mark.parametrize("backup", ["sample", "expected"])
def test_the_bonus_enters_only_hypothetical_rewards(agent, stream, backup):
    dyna = agent(bonus={"weight": 0.01}, learner={"step_size": 1}, backup=backup)
    meet(dyna, 0, 0, 0, 1, terminal=True, step=3)
    assert not table(dyna).any()
    made = dyna.back_up(103, stream)
    assert (made.reward, made.bonus, table(dyna)[0, 0]) == approx((0, 0.1, 0.1))


def test_a_bonus_in_choice_sways_the_action_and_alters_no_value(agent, stream):
    dyna = agent(actions=2, bonus={"weight": 0.01, "where": "choice"}, policy={"epsilon": 0})
    meet(dyna, 0, 0, 0.1, 1, step=100)
    assert (dyna.act(0, 100, stream), dyna.act(0, 10_000, stream)) == (1, 0)
    assert table(dyna)[0].tolist() == [0.05, 0]


def held(dyna):
    return sorted(set(pd.DataFrame(dyna.model.outcomes())["state"]))


@pytest.mark.parametrize("kind", ["last", "counts"])
@pytest.mark.parametrize("search", ["uniform", "pairs"])
def test_the_pair_tried_longest_ago_is_evicted(agent, stream, kind, search):
    dyna = agent(model={"kind": kind, "capacity": 2}, search={"kind": search})
    for state in 0, 1, 0, 2:
        meet(dyna, state, 1, 0, 3)
    assert held(dyna) == [0, 2]
    assert_drawn(lambda: dyna.back_up(1, stream)[:2], {(0, 1): 0.5, (2, 1): 0.5}, 500)


def test_random_eviction_is_even_and_spares_the_newcomer(agent):
    dyna = agent(model={"capacity": 3, "evict": "random"})

    def places_back():
        before = held(dyna)
        meet(dyna, *{0, 1, 2, 3} - set(before), 0, 0, 0)
        return before.index(*set(before) - set(held(dyna)))

    for state in range(3):
        meet(dyna, state, 0, 0, 0)
    assert_drawn(places_back, dict.fromkeys(range(3), 1 / 3), 600)


def test_evicted_outcomes_leave_their_room_and_no_trace(agent, stream):
    dyna = agent(model={"kind": "counts", "capacity": 1})
    for step in range(100):
        meet(dyna, step % 2, 0, step, 2)
        meet(dyna, step % 2, 0, step, 3)
    assert dyna.model.used[0] == 2
    assert dyna.model.outcomes()["reward"].tolist() == [99, 99]


def test_a_bonus_enters_a_replayed_reward_and_the_priority_of_a_pair(agent, stream):
    keys = {"bonus": {"weight": 0.01}, "learner": {"step_size": 1}}
    dyna = agent(search={"kind": "replay"}, **keys)
    meet(dyna, 0, 0, 2, 1, terminal=True, step=3)
    dyna.back_up(103, stream)
    assert table(dyna)[0, 0] == approx(2.1)
    assert dyna.expected_target(0, 0, 403) == approx(2.2)


def test_an_outcome_that_ends_the_episode_is_counted_apart_from_one_that_does_not(agent):
    dyna = agent(model={"kind": "counts"}, learner={"discount": 0.5})
    meet(dyna, 0, 0, 0, 1)
    meet(dyna, 0, 0, 0, 1, terminal=True)
    table(dyna)[1] = 8
    assert dyna.expected_target(0, 0, 2) == 0.5 * (0.5 * 8)


def test_forgetting_fades_old_visits_and_counts_the_new_one_in_full(agent):
    dyna = agent(model={"kind": "counts", "forget": 0.5})
    for next_state in 1, 1, 2:
        meet(dyna, 0, 0, 0, next_state)
    assert dyna.model.visits(0, 0) == 0.25 + 0.5 + 1
    assert dyna.model.outcomes()["probability"].tolist() == approx([3 / 7, 4 / 7])
