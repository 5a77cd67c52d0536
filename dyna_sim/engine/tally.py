"""A run's counters. They live in one record, so that the player can stop and go on at any row."""

from functools import cache
from typing import Any

import numpy as np

NEVER = 2**62

# Why a run stopped, and how an episode ended. The order is that of the frames' categories.
RUNNING, BY_STEPS, BY_TIME, BY_EPISODES, BY_LIMIT = range(-1, 4)
ONGOING, TERMINAL, TRUNCATED, UNFINISHED_EPISODE = range(-1, 3)

_WHOLE = [
    # Totals
    "run",
    "steps",
    "episodes",
    "backups",
    "upkeep",
    "model_size",
    "memory",
    "missed_ticks",
    "time",
    "actor_time",
    "planner_time",
    "other_time",
    "stopped_by",
    # Acting
    "chosen",
    "last_action",
    "last_outcome_time",
    "last_step_time",
    "episode_steps",
    "episode_ended",
    "experienced",
    "learned",
    # Planning
    "credit",  # time put into a backup that is not complete
    "debt",  # upkeep to pay before the next backup
    "next_cost",
    "stretch_used",
    "stretch_made",
    "dry",
    # Playing
    "cursor",
    "quota",
    "change",
    "unsettled",  # the last step left something to record when its cycle ends
    "next_mark",  # the first of the next checkpoint, the next look and the last step
    "next_checkpoint",
    "checkpoint_gap",
    "next_look",
]
TALLY = np.dtype([*((name, "i8") for name in _WHOLE), ("reward", "f8"), ("episode_reward", "f8")], align=True)


@cache
def experience_of(state: np.dtype[Any]) -> np.dtype[np.void]:
    """A real step as it waits for `learn`, in a world whose states are of this type."""
    fields = [("reward", "f8"), ("step", "i8"), ("state", state), ("action", "u4"), ("next_state", state)]
    return np.dtype([*fields, ("terminal", "?"), ("fallback", "?"), ("ends", "?")], align=True)
