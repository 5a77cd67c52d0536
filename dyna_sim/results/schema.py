"""The frames and their columns. Each begins with `arm`, and then these."""

import pyarrow as pa

STOPS = ("steps", "time", "episodes", "limit")
ENDINGS = ("terminal", "truncated", "unfinished")
OUTCOMES = ("done", "preempted", "unfinished")

_WHOLE, _REAL, _FLAG = pa.int64(), pa.float64(), pa.bool_()
CATEGORY = pa.dictionary(pa.int32(), pa.string())


def _frame(**columns: pa.DataType) -> dict[str, pa.DataType]:
    return {"run": _WHOLE, **columns}


COLUMNS = {
    "runs": _frame(
        steps=_WHOLE,
        episodes=_WHOLE,
        reward=_REAL,
        backups=_WHOLE,
        time=_REAL,
        actor_time=_REAL,
        planner_time=_REAL,
        other_time=_REAL,
        idle_time=_REAL,
        missed_ticks=_WHOLE,
        upkeep=_WHOLE,
        model_size=_WHOLE,
        memory=_WHOLE,
        stopped_by=CATEGORY,
    ),
    "progress": _frame(step=_WHOLE, time=_REAL, episodes=_WHOLE, reward=_REAL, backups=_WHOLE),
    "episodes": _frame(
        episode=_WHOLE,
        steps=_WHOLE,
        reward=_REAL,
        backups=_WHOLE,
        end_step=_WHOLE,
        end_time=_REAL,
        ended=CATEGORY,
    ),
    "steps": _frame(
        step=_WHOLE,
        time=_REAL,
        episode=_WHOLE,
        state=_WHOLE,
        action=_WHOLE,
        reward=_REAL,
        next_state=_WHOLE,
        terminal=_FLAG,
        backups=_WHOLE,
        latency=_REAL,
        fallback=_FLAG,
    ),
    "events": _frame(
        start=_REAL,
        end=_REAL,
        process=CATEGORY,
        kind=CATEGORY,
        step=_WHOLE,
        backups=_WHOLE,
        outcome=CATEGORY,
        processor=pa.int16(),
        value=_REAL,
    ),
    "backups": _frame(
        time=_REAL,
        step=_WHOLE,
        state=_WHOLE,
        action=_WHOLE,
        reward=_REAL,
        next_state=_WHOLE,
        bonus=_REAL,
        error=_REAL,
    ),
    "values": _frame(step=_WHOLE, table=CATEGORY, state=_WHOLE, action=_WHOLE, value=_REAL),
    "evaluations": _frame(
        step=_WHOLE, time=_REAL, start_value=_REAL, optimal_value=_REAL, regret=_REAL, model_value=_REAL
    ),
    "model_errors": _frame(step=_WHOLE, state=_WHOLE, action=_WHOLE, distance=_REAL, reward_error=_REAL),
    "phases": _frame(phase=_WHOLE, step=_WHOLE, time=_REAL, map=CATEGORY),
}
LOGGABLE = tuple(name for name in COLUMNS if name != "runs")
BY_STEP = ("steps", "events", "backups")
"""The frames that a replay can cut down to `only_steps`."""
WITH_SWEEP = ("runs", "progress", "episodes")
"""The frames that also have `variant` and the swept keys."""
OBSERVED = {"steps": ("", "next_"), "values": ("",)}
"""The frames that also have the worlds' observations, under each of these prefixes."""
WEIGHTS = "feature_weights"
"""The linear learner's table in `values`, whose rows are features and not states."""
NULLABLE = {
    "events": {"processor": "Int16"},
    "backups": {"next_state": "Int64"},
    "values": {"action": "Int64"},
}
CATEGORIES = {"stopped_by": STOPS, "ended": ENDINGS, "outcome": OUTCOMES}


def row_bytes(frame: str) -> int:
    return 2 + sum(1 if kind == CATEGORY else max(kind.bit_width // 8, 1) for kind in COLUMNS[frame].values())
