"""Feeds an agent by hand."""

from collections import Counter

import pytest

from dyna_sim.agent.parts import Experience


def meet(agent, state, action, reward, next_state, terminal=False, step=1):
    return agent.learn(Experience(state, action, float(reward), next_state, terminal), step)


def table(agent, name="q"):
    return agent.learner.tables()[name]


def drain(agent, stream, most=10_000):
    backups = []
    while not agent.search.is_dry():
        backups.append(agent.back_up(1, stream))
        assert len(backups) < most
    return backups


def queued(agent):
    columns = agent.search.queue()
    return dict(zip(zip(columns["state"], columns["action"], strict=True), columns["priority"], strict=True))


def assert_drawn(draw, chances, count=4000):
    """Each within four standard errors, and nothing else at all."""
    drawn = Counter(draw() for _ in range(count))
    assert set(drawn) <= set(chances)
    for value, chance in chances.items():
        assert drawn[value] / count == pytest.approx(chance, abs=4 * (chance * (1 - chance) / count) ** 0.5)
