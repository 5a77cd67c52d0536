"""Whole runs: identities, convergence, and what an agent can know of its world."""

from itertools import product

import numpy as np
import pytest
from pytest import approx

import dyna_sim as ds

ROOM = {"map": "S..\n.#.\nX.G"}
SEARCHES = ["uniform", "pairs", "replay", "trajectory", "prioritized", "focused", "gain-need"]
LEARNERS = ["q", "actor-critic", "comparison", "policy-only"]


def ended(world=ROOM, steps=150, k=3, **agent):
    sim = ds.Simulation(ds.Scenario(world=world, stop={"steps": steps}, schedule={"k": k}, agent=agent))
    sim.result = sim.run()
    return sim


@pytest.mark.parametrize("search", SEARCHES)
def test_no_planning_is_plain_q_learning(uncompiled, search):
    sim, q = ended(k=0, search={"kind": search}), np.zeros((9, 4))
    for step in sim.result.steps.itertuples():
        target = step.reward + 0.95 * q[step.next_state].max() * (not step.terminal)
        q[step.state, step.action] += 0.5 * (target - q[step.state, step.action])
    assert q.any()
    assert sim.values == approx(q)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"preset": "dyna-q+", "bonus": {"weight": 0}, "search": {"actions": "tried"}}, {}),
        ({"model": {"kind": "counts"}, "backup": "expected"}, {}),
        ({"model": {"capacity": 36}}, {}),
        ({"learner": {"kind": "comparison"}}, {"learner": {"kind": "actor-critic", "discount": 0}}),
        ({"learner": {"kind": "policy-only"}}, {"learner": {"kind": "comparison", "step_size": 0}}),
    ],
)
def test_identities(uncompiled, one, other):
    assert ended(**one).values.any()
    assert (ended(**one).values == ended(**other).values).all()


def test_values_bootstrap_through_truncation_which_the_model_does_not_store(uncompiled):
    loop = "state,action,next_state,reward\n0,0,1,1\n1,0,0,1"
    sim = ended(
        {"kind": "table", "transitions": loop, "max_episode_steps": 3},
        learner={"discount": 0.9, "step_size": 1},
    )
    assert sim.values.ravel() == approx([10, 10], abs=1e-3)
    assert sim.model[["state", "next_state", "terminal"]].to_numpy().tolist() == [
        [0, 1, False],
        [1, 0, False],
    ]


@pytest.mark.parametrize("search", SEARCHES)
def test_a_goal_out_of_reach_pays_nothing_and_the_run_ends(uncompiled, search):
    result = ended({"map": "S.#G"}, steps=30, search={"kind": search}).result
    assert (result.runs.reward[0], result.runs.stopped_by[0]) == (0, "steps")
    assert result.episodes.ended.tolist() == ["unfinished"]


def test_runs_that_never_solve_the_task_stay_in_the_mean(uncompiled):
    result = ds.run(ds.Scenario(world={"map": "S.G"}, stop={"steps": 8}, runs=20), jobs=1)
    solved = result.runs.episodes > 0
    assert 0 < solved.sum() < 20
    assert (result.episodes.groupby("run").first().ended == "unfinished").tolist() == (~solved).tolist()
    assert result.summary()["mean"].iloc[0] == approx(result.runs.reward.sum() / 20)


def test_the_bonus_ages_across_episodes(uncompiled):
    result = ended(bonus={"weight": 0.01}).result.replay()
    steps = result.steps
    assert steps.episode.max() > 2
    for backup in result.backups.iloc[::9].itertuples():
        same = (steps.state == backup.state) & (steps.action == backup.action) & (steps.step <= backup.step)
        assert backup.bonus == approx(0.01 * (backup.step - steps.step[same].max()) ** 0.5)


def test_the_model_is_wrong_until_the_agent_meets_the_wall(uncompiled):
    world = {"map": "S..G", "changes": [{"after_step": 60, "map": "S#.G"}]}
    sim = ds.Simulation(ds.Scenario(world=world, stop={"steps": 200}, agent={"policy.epsilon": 1}))
    sim.step(60)
    believed = []
    while not sim.ended:
        sim.step()
        believed.append(sim.model.query("state == 0 and action == 2").next_state.item())
    steps = sim.run().steps.iloc[60:]
    has_met = ((steps.state == 0) & (steps.action == 2)).cummax()
    assert believed == (~has_met).astype(int).tolist()
    assert set(believed) == {0, 1}


def test_an_agent_walks_out_of_the_cell_that_closes(uncompiled):
    sim = ds.Simulation(ds.Scenario(world={"map": "S..G"}, stop={"steps": 200}))
    while sim.state != 1:
        sim.step()
    closed_after = sim.steps
    sim.change(map="S#.G")
    later = sim.run().steps.iloc[closed_after:]
    assert (later.state == 1).tolist() == sorted(later.state == 1, reverse=True)
    assert (later.state.iloc[0], later.state.iloc[-1] == 1) == (1, False)


def test_looking_changes_nothing_and_shows_the_queue(uncompiled):
    scenario = ds.Scenario(
        world=ROOM, stop={"steps": 80}, schedule={"k": 1}, agent={"search.kind": "gain-need"}
    )
    sim, longest = ds.Simulation(scenario), 0
    while not sim.ended:
        sim.step()
        assert sim.queue.priority.is_monotonic_decreasing
        assert len(sim.queue.merge(sim.model)) == len(sim.queue.drop_duplicates(["state", "action"]))
        longest = max(longest, len(sim.queue))
    assert longest > 1
    assert sim.run().steps.equals(ds.Simulation(scenario).run().steps)


@pytest.mark.parametrize("search", SEARCHES)
def test_expected_backups_on_a_true_model_reach_the_solution(uncompiled, search):
    world = ROOM | {"slip": 0.2, "rewards": {"step": -0.1}}
    keys = {"tolerance": 1e-9} if search in SEARCHES[4:] else {}
    agent = {
        "learner": {"step_size": 1, "step_decay": 0, "discount": 0.7},
        "policy": {"epsilon": 1},
        "model": {"prior": "world", "prior_visits": 1e12},
        "search": {"kind": search, **keys},
    }
    steps, k = 1, 5000
    if search == "replay":  # it takes no prior, so only a world without slip has a true model
        world, agent["model"], steps, k = ROOM, {}, 1000, 5
    sim = ended(world, steps, k, **agent, backup="expected", direct=False)
    known = sim.model.state.unique()
    assert len(known) == 5
    assert sim.values[known] == approx(ds.solve(world, 0.7).optimum().action_values[known], abs=1e-4)


def test_a_dry_planner_leaves_the_processor_idle(uncompiled):
    scenario = ds.Scenario(
        world={"map": "SG", "rewards": {"goal": 1}},
        agent={"search.kind": "prioritized", "model.prior": "world"},
        costs={"step": 100, "backup": 3, "upkeep": 1},
        schedule={"kind": "background"},
        stop={"steps": 5},
        runs=1,
    )
    result = ds.run(scenario, jobs=1)
    # Each of four backups examines the three pairs that stay put, and each step scores its own pair.
    totals = result.runs.iloc[0]
    assert (totals.backups, totals.upkeep, totals.model_size) == (4, 4 * 3 + 5, 4)
    plans = result.events.query("kind == 'plan'")
    assert plans[["start", "end"]].to_numpy().tolist() == [[100, 125], [200, 201], [300, 301], [400, 401]]
    assert totals.idle_time == 500 - 28


def test_sweeping_by_name_alone_crosses_a_large_maze():
    world = {"generate": {"kind": "navigation", "scale": 20}}
    agent = {"search.kind": "prioritized", "model.prior": "world"}
    sim = ended(world, steps=1, k=10**6, **agent)
    assert sim.queue.empty
    assert sim.values[sim.state].max() == approx(ds.solve(world).optimum().values[sim.state], abs=0)
    assert sim.values[sim.state].max() < 1e-5


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("search", SEARCHES)
def test_every_combination_runs_or_is_refused_with_the_reason(uncompiled, learner, search):
    models = [
        {"kind": kind} | more
        for kind in ("last", "counts")
        for more in ({}, {"capacity": 3}, {"capacity": 3, "evict": "random", "prior": "world"})
    ]
    for model, policy, backup, weight in product(
        models, ["greedy", "boltzmann"], ["sample", "expected"], [0, 0.1]
    ):
        agent = {"learner.kind": learner, "search.kind": search, "policy.kind": policy, "model": model}
        agent |= {"backup": backup, "bonus": {"weight": weight, "where": "both"}}
        world, reason = {"map": "S.\nXG", "slip": 0.3}, None
        if search in SEARCHES[4:] and learner != "q":
            reason = "action values"
        elif search == "replay" and "capacity" in model:
            reason = "search.size"
        if reason:
            with pytest.raises(ds.ScenarioError, match=reason):
                ended(world, **agent)
        else:
            sim = ended(world, steps=12, k=2, **agent)
            assert np.isfinite(sim.values).all()
            size = len(sim.model.drop_duplicates(["state", "action"]))
            assert sim.result.runs.model_size[0] == size <= model.get("capacity", 8)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"search.kind": "gain-need", "learner.discount": 1}, "agent.learner.discount: may be 0.99 at most"),
        ({"search.kind": "replay", "model.prior": "world"}, "agent.model.prior: has no effect"),
        ({"model.evict": "random"}, "agent.model.evict: has no effect without a capacity"),
        ({"search.threshold": 1}, "belongs to 'prioritized'"),
    ],
)
def test_refusals(agent, message):
    with pytest.raises(ds.ScenarioError, match=message):
        ds.Scenario(world=ROOM, stop={"steps": 1}, agent=agent)


def test_a_search_brings_defaults_that_yield_to_the_user():
    def resolved(slip=0, **agent):
        agent = {"search.kind": "focused", **agent}
        return ds.Scenario(world=ROOM | {"slip": slip}, stop={"steps": 1}, agent=agent).arm().setup.agent

    assert (resolved().learner.step_size, resolved().backup, resolved().direct) == (1, "sample", False)
    assert (resolved(0.1).learner.step_decay, resolved(0.1).backup) == (0, "expected")
    own = resolved(0.1, learner={"step_size": 0.3}, search={"tolerance": 0.5}, direct=True)
    assert (own.learner.step_size, own.search.tolerance, own.direct) == (0.3, 0.5, True)
