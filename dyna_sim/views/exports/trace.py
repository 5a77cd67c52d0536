"""A run in Chrome's Trace Event Format, which Perfetto opens. Each arm is a process there."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dyna_sim.errors import ScenarioError
from dyna_sim.results.result import Result
from dyna_sim.views.choosing import Arms, chosen_arms, chosen_run, chosen_steps, run_name
from dyna_sim.views.files import replacing
from dyna_sim.views.recording import DEFAULT_ARMS

MOST_STEPS = 300_000
Event = dict[str, Any]


def save_trace(
    result: Result,
    path: str | Path,
    arms: Arms = None,
    run: int | None = None,
    steps: tuple[int, int] | None = None,
) -> None:
    rows = [chosen_run(result, label, run) for label in chosen_arms(result, arms, DEFAULT_ARMS)[0]]
    spans = [chosen_steps(row, steps) for row in rows]
    if (total := sum(map(len, spans))) > MOST_STEPS:
        raise ScenarioError(
            f"steps: a trace holds at most {MOST_STEPS:,} steps, and these arms have {total:,}. "
            "Choose some with --steps FIRST LAST, or fewer arms with --arm"
        )
    with replacing(Path(path)) as file:
        separator = '{"displayTimeUnit": "ms", "traceEvents": [\n'
        for pid, (row, span) in enumerate(zip(rows, spans, strict=True), 1):
            replay = result.replay(row["arm"], row["run"], log=["events", "steps"], only_steps=span)
            for event in _events(replay, run_name(result, row)):
                file.write(f"{separator}{json.dumps(event | {'pid': pid})}".encode())
                separator = ",\n"
        file.write(b"\n]}\n")


def _events(replay: Result, name: str) -> Iterator[Event]:
    events = replay.events.sort_values("start", kind="stable")
    tracks = _tracks(events)
    tids = {track: tid for tid, track in enumerate(sorted(tracks.unique()), 1)}
    yield {"ph": "M", "name": "process_name", "args": {"name": name}}
    for track, tid in tids.items():
        yield {"ph": "M", "name": "thread_name", "tid": tid, "args": {"name": track}}
    events = events.assign(
        tid=tracks.map(tids), start=_nanoseconds(events["start"]), end=_nanoseconds(events["end"])
    )
    for row in events.itertuples():
        yield from _of_event(row)
    yield from _counters(replay.steps)


def _tracks(events: pd.DataFrame) -> pd.Series:
    """Intervals on one track may not overlap, so missed ticks have their own."""
    off_processor = events["process"].astype(str).mask(events["kind"] == "miss", "world: missed ticks")
    return ("processor " + events["processor"].astype(str)).where(events["processor"].notna(), off_processor)


def _nanoseconds(seconds: pd.Series) -> pd.Series:
    return (seconds * 1e9).round().astype("int64")


def _of_event(row: Any) -> Iterator[Event]:
    details = {"step": row.step, "outcome": row.outcome}
    details |= {"backups": row.backups} if row.kind == "plan" else {}
    details |= {"value": row.value} if math.isfinite(row.value) else {}
    name = row.kind if row.process in ("actor", "planner", "world") else f"{row.process}: {row.kind}"
    event = {"name": name, "cat": row.process, "ts": row.start / 1000, "tid": row.tid, "args": details}
    if row.start == row.end:
        yield event | {"ph": "i", "s": "p" if (row.process, row.kind) == ("world", "change") else "t"}
    elif row.kind == "wait":  # one process may wait for several things at once
        event |= {"name": f"{row.process} waits", "id2": {"local": hex(row.Index)}}
        yield event | {"ph": "b"}
        yield event | {"ph": "e", "ts": row.end / 1000, "args": {}}
    else:
        yield event | {"ph": "X", "dur": (row.end - row.start) / 1000}


def _counters(steps: pd.DataFrame) -> Iterator[Event]:
    """Reward counts from the first step of the trace."""
    times = _nanoseconds(steps["time"]) / 1000
    for name, totals in {"reward": steps["reward"].cumsum(), "episode": steps["episode"]}.items():
        is_new = totals.diff() != 0
        for time, total in zip(times[is_new], totals[is_new], strict=True):
            yield {"ph": "C", "name": name, "ts": time, "args": {"so far": total}}
