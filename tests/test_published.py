"""The founding experiments, against an independent implementation's means of 1000 runs."""

import math
from functools import cache

import numpy as np
import pytest

import dyna_sim as ds

REFERENCE_RUNS = 1000
CHECKPOINTS = [("blocking", 1000), ("blocking", 3000), ("shortcut", 3000), ("shortcut", 6000)]
REFERENCE = {  # mean and standard deviation of the reward so far
    "Dyna-PI": [(39, 26), (50, 25), (111, 34), (293, 38)],
    "Dyna-Q": [(46, 27), (101, 35), (129, 34), (309, 37)],
    "Dyna-Q+": [(56, 16), (128, 15), (118, 14), (360, 24)],
}


@cache
def progress(name):
    return ds.run(ds.Scenario.load(name, {"log": ["progress"], "runs": 400})).progress


def rewards(name, arm, step):
    frame = progress(name)
    return frame["reward"][(frame["arm"] == arm) & (frame["step"] == step)]


def assert_agrees(sample, mean, deviation=None):
    deviation = deviation or sample.std()
    standard_error = deviation * math.sqrt(1 / len(sample) + 1 / REFERENCE_RUNS)
    assert abs(sample.mean() - mean) < 4 * standard_error


@pytest.mark.parametrize("arm", REFERENCE)
def test_blocking_and_shortcut(arm):
    for (name, step), reference in zip(CHECKPOINTS, REFERENCE[arm], strict=True):
        assert_agrees(rewards(name, arm, step), *reference)


def test_a_bonus_in_choice_does_not_find_the_shortcut():
    assert_agrees(rewards("exploration", "Bonus in choice", 3000), 145, 10)
    assert_agrees(rewards("exploration", "Bonus in choice", 6000), 327, 13)


@pytest.mark.parametrize(("arm", "before", "after"), [("Dyna-Q+", 136, 364), ("Dyna-Q", 123, 287)])
def test_the_textbooks_shortcut(arm, before, after):
    assert_agrees(rewards("textbook-shortcut", arm, 3000), before)
    assert_agrees(rewards("textbook-shortcut", arm, 6000), after)


def random_walk_length(maze):
    """Solves for the expected steps from S to G, without the package."""
    cells = {(r, c): letter for r, row in enumerate(maze.split()) for c, letter in enumerate(row)}
    free = [cell for cell, letter in cells.items() if letter in "S."]
    moves = np.zeros((len(free), len(free)))
    for at, (r, c) in enumerate(free):
        for target in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
            if cells.get(target) != "G":
                moves[at, free.index(target) if target in free else at] += 0.25
    lengths = np.linalg.solve(np.eye(len(free)) - moves, np.ones(len(free)))
    return next(length for cell, length in zip(free, lengths, strict=True) if cells[cell] == "S")


def test_the_first_navigation_episode_is_a_random_walk():
    scenario = ds.Scenario.load(
        "navigation", {"runs": 3000, "stop.episodes": 1, "log": [], "arms": {"k = 100": None}}
    )
    exact = random_walk_length(scenario.written["world"]["map"])
    assert round(exact, 1) == 868.7
    for _, steps in ds.run(scenario).runs.groupby("arm")["steps"]:
        assert abs(steps.mean() - exact) < 4 * steps.sem()
