"""Colours and words that all views share. The palettes are Okabe and Ito's and Paul Tol's."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from dyna_sim.results.result import Result

Item = TypeVar("Item")

INK, MUTED, RULE = "#1f2933", "#5f6b7a", "#e2e6ea"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
DASHES = ("solid", "dashed", "dotted", "dashdot")
PROCESSES = {
    "actor": "#332288",
    "planner": "#eeaa33",
    "other": "#cc6677",
    "idle": "#dfe3e8",
    "world": "#88a0b0",
}
"""A user's process, whatever its name, is `other`."""
VALUE_RAMP = ("#f7f9f8", "#d3ece4", "#98d2c6", "#52b0ab")
"""Light throughout, so that arrows, backups and the agent stand out on it."""
WALL = "#39434f"
LANDMARKS = {"G": "#1b7837", "X": "#882255", "~": "#999933"}

SLIGHT_ERROR = 1e-4
"""A backup whose error is smaller is drawn smaller."""

_KINDS = {("actor", "learn"): "#8f86c6", ("world", "miss"): "#cc3311"}
_DURATIONS = re.compile(r"costs\.\w+|schedule\.budget|stop\.time|.*\.at_time")
_UNITS = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)]


def line_style(number: int) -> dict[str, Any]:
    turn, place = divmod(number, len(COLOURS))
    return {"color": COLOURS[place], "linestyle": DASHES[turn % len(DASHES)]}


def arm_styles(result: Result) -> dict[str, dict[str, Any]]:
    """By the arm's place in its scenario, so that a replay or a choice of arms keeps its colours."""
    arms = result.manifest.arms.items()
    return {label: line_style(arm.get("number", place)) for place, (label, arm) in enumerate(arms)}


def event_colour(process: str, kind: str) -> str:
    own = PROCESSES[process if process in ("actor", "planner", "world") else "other"]
    return _KINDS.get((process, kind), own)


def time_unit(seconds: float) -> tuple[str, float]:
    """The name and length of the unit in which such a duration reads best."""
    return next((unit for unit in _UNITS if seconds >= unit[1]), _UNITS[0])


def with_unit(key: str) -> str:
    """A swept key's name, marked if its values are seconds."""
    return f"{key} (s)" if _DURATIONS.fullmatch(key) else key


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """All the items or, if there are too many, some at even intervals from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]
