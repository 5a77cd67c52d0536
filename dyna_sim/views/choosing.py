"""The arms, run and step that a view is asked to show."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import pandas as pd

from dyna_sim.errors import ScenarioError
from dyna_sim.results.manifest import choose_arm
from dyna_sim.results.result import Result
from dyna_sim.views.style import spread

Arms = str | Iterable[str] | None


def chosen_arms(result: Result, arms: Arms, most: int) -> tuple[list[str], str]:
    """Those named or else, of many, an even spread; and words that say so, if any were left out."""
    finished = result.runs["arm"].unique().tolist()
    if arms is None:
        labels = spread(finished, most)
        return labels, f"{len(labels)} of {len(finished):,} arms" if len(labels) < len(finished) else ""
    named = dict.fromkeys([arms] if isinstance(arms, str) else arms)
    if not named:
        raise ScenarioError("arms: is empty; name one or more, or leave it out")
    return [choose_arm(label, finished) for label in named], ""


def chosen_run(result: Result, arm: str | None, run: int | None) -> pd.Series:
    """Its row of `runs`. By default the arm's first, which in a replay is its only one."""
    label = result.manifest.arm(arm)["label"]
    rows = result.runs[result.runs["arm"] == label]
    found = rows if run is None else rows[rows["run"] == run]
    if found.empty:
        has = f"its runs are {rows['run'].min()} to {rows['run'].max()}" if len(rows) else "none is finished"
        raise ScenarioError(f"run: {label!r} has no run {run or 0!r}; {has}")
    return found.iloc[0]


def chosen_step(run: pd.Series, step: Any, place: str = "step") -> int:
    """By default the last."""
    if step is not None and not (isinstance(step, Integral) and 0 <= int(step) <= run["steps"]):
        raise ScenarioError(f"{place}: got {step!r}, but expected a step from 0 to {run['steps']}")
    return int(run["steps"] if step is None else step)


def chosen_steps(run: pd.Series, steps: Any) -> range:
    """From a pair of the first and last. By default all, with the time before step 1."""
    if steps is None:
        return range(run["steps"] + 1)
    if not isinstance(steps, tuple | list) or len(steps) != 2:
        raise ScenarioError(f"steps: got {steps!r}, but expected the first and the last, such as (1, 10)")
    first, last = (chosen_step(run, step, "steps") for step in steps)
    if first > last:
        raise ScenarioError(f"steps: the first, {first}, comes after the last, {last}")
    return range(first, last + 1)


def run_name(result: Result, run: pd.Series) -> str:
    return f"{result.name if run['arm'] == 'default' else run['arm']}, run {run['run']}"


def affordable(run: pd.Series, most_backups: int) -> int:
    """How many of the run's steps hold so many backups, on average."""
    return int(most_backups * (run["steps"] + 1) // max(run["backups"], 1))
