"""Notes on the two ways in which a large maze defeats an agent."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from dyna_sim.results.result import Result

Table = dict[str, Any]


def goal_never_found(result: Result) -> list[str]:
    settings = {arm: result.manifest.settings(arm) for arm in result.arms}
    found = _found_goal(result, {arm: each["world"] for arm, each in settings.items()})
    lost = found.index[~found].get_level_values("arm")
    if lost.empty:
        return []
    first = settings[lost[0]]
    goal, initial = _goal_reward(first["world"]), first["agent"]["learner"].get("initial")
    advice = "A later stop gives them longer to search."
    if first["world"]["kind"] == "maze" and _shortest_path(first["world"]["map"]) is None:
        advice = "No path leads to it in the first map."
    elif initial is not None and initial < goal:
        advice = (
            f"Set agent.learner.initial = {goal:g}, which draws the agent to what is untried but needs ample "
            'planning, or agent.model.prior = "world" if the agent may know the world.'
        )
    return [f"{len(lost)} of {len(found)} runs never found the goal{_in_arms(lost, result)}. {advice}"]


def _found_goal(result: Result, worlds: dict[str, Table]) -> pd.Series:
    """By arm and run, for the arms whose frames can tell."""
    runs = result.runs[result.runs["arm"].isin([arm for arm in worlds if _has_goal(worlds[arm])])]
    found = runs.set_index(["arm", "run"])["episodes"] > 0
    unsure = {arm: world for arm, world in worlds.items() if world["max_episode_steps"] or _has_pits(world)}
    if unsure and "episodes" in result.manifest.frames:
        for arm, episodes in result.episodes.groupby("arm", observed=True):
            if arm in unsure and _has_goal(unsure[arm]):
                reached = episodes.loc[ended_at_goal(episodes, unsure[arm]), "run"]
                found.loc[arm] = found.loc[arm].index.isin(reached)
    return found


def ended_at_goal(episodes: pd.DataFrame, world: Table) -> pd.Series:
    terminal = episodes["ended"] == "terminal"
    if not _has_pits(world) or "~" in world["map"] or any(change["rewards"] for change in world["changes"]):
        return terminal
    pays = world["rewards"]
    last = episodes["reward"] - pays["step"] * (episodes["steps"] - 1)
    return terminal & (abs(last - pays["goal"]) <= abs(last - pays["pit"]))


def _has_goal(world: Table) -> bool:
    return world["kind"] == "hanoi" or (world["kind"] == "maze" and "G" in world["map"])


def _has_pits(world: Table) -> bool:
    return world["kind"] == "maze" and "X" in world["map"]


def _goal_reward(world: Table) -> float:
    return world["rewards"]["goal"] if world["kind"] == "maze" else 1.0


def bonus_outweighs_goal(result: Result) -> list[str]:
    steps = result.runs.groupby("arm", observed=True)["steps"].max()
    worths = {arm: _worths(result.manifest.settings(arm), most) for arm, most in steps.items()}
    swamped = {arm: each for arm, each in worths.items() if each and each[0] > each[1]}
    if not swamped:
        return []
    arm, (bonus, goal) = max(swamped.items(), key=lambda entry: entry[1][0] / entry[1][1])
    weight = result.manifest.settings(arm)["agent"]["bonus"]["weight"] * goal / bonus / 2
    return [
        f"The bonus outweighs the goal{_in_arms(swamped, result)}: at the start, touring stale pairs is "
        f"worth about {bonus:.2g}, and the goal {goal:.2g}. Lower agent.bonus.weight to "
        f"{10.0 ** math.floor(math.log10(weight)):g}, or raise agent.learner.discount."
    ]


def _worths(settings: Table, steps: int) -> tuple[float, float] | None:
    """What the bonus and the goal are worth. On a tour of all pairs, the mean age is half a lap."""
    world, agent = settings["world"], settings["agent"]
    weight, discount = agent["bonus"]["weight"], agent["learner"].get("discount", 1)
    if not weight or discount == 1 or world["kind"] != "maze" or not (path := _shortest_path(world["map"])):
        return None
    pairs = 4 * sum(map(world["map"].count, ".S~"))
    above_wandering = world["rewards"]["goal"] - world["rewards"]["step"] / (1 - discount)
    goal = above_wandering * discount ** (path - 1)
    return (weight * math.sqrt(min(steps, pairs) / 2) / (1 - discount), goal) if goal > 1e-300 else None


@lru_cache(maxsize=8)
def _shortest_path(text: str) -> int | None:
    """Breadth first, a whole frontier at a time, on the map inside a border of walls."""
    cells = np.pad([np.frombuffer(row.encode(), "S1") for row in text.split()], 1, constant_values=b"#")
    moves, cells = [1, -1, cells.shape[1], -cells.shape[1]], cells.ravel()
    frontier, unseen, steps = np.flatnonzero(cells == b"S"), np.isin(cells, [b".", b"~", b"G"]), 0
    while frontier.size and not (cells[frontier] == b"G").any():
        near = np.unique(frontier[:, None] + moves)
        frontier, steps = near[unseen[near]], steps + 1
        unseen[frontier] = False
    return steps if frontier.size else None


def bonus_in_evaluations(result: Result) -> list[str]:
    if "evaluations" not in result.manifest.frames:
        return []
    arms = result.evaluations.dropna(subset="model_value")["arm"]
    if arms.empty:
        return []
    return [
        f"The values hold the bonus{_in_arms(arms.unique(), result)}, so the frozen greedy policy can be "
        "worth nothing while the agent does well. In evaluations, model_value is free of it."
    ]


def _in_arms(arms: Iterable[str], result: Result) -> str:
    names = list(dict.fromkeys(arms))
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f" in {', '.join(map(repr, names[:3]))}{more}" if len(result.arms) > 1 else ""
