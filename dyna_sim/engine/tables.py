"""Turns a batch's journal into the frames, as Arrow tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dyna_sim.agent.parts import NO_STATE
from dyna_sim.agent.perception import Perception
from dyna_sim.durations import SECOND
from dyna_sim.engine.batch import Batch
from dyna_sim.engine.journal import Journal
from dyna_sim.results.schema import COLUMNS, ENDINGS, OBSERVED, OUTCOMES, STOPS, WITH_SWEEP
from dyna_sim.timing import tape

Columns = dict[str, Any]
Labels = Sequence[tuple[str, str]]


def tables_of(batch: Batch, labels: dict[int, Labels]) -> dict[str, pa.Table]:
    """`labels` are those of each run's tape, where they differ from the first run's."""
    journal = batch.journal
    builders = {
        "runs": lambda: _runs(journal, batch.setup.schedule.processors),
        "progress": lambda: _progress(journal),
        "episodes": lambda: _episodes(journal),
        "steps": lambda: _steps(journal, batch.perception),
        "events": lambda: _events(journal, labels),
        "backups": lambda: _backups(journal, batch.perception),
        "phases": lambda: _phases(journal),
    }
    return {
        name: _table(batch, name, builders[name]() if name in builders else _looks(journal, name))
        for name in ("runs", *journal.log)
    }


def _table(batch: Batch, name: str, columns: Columns) -> pa.Table:
    arm, same = batch.arm, np.zeros(len(columns["run"]), np.int32)
    arrays = {"arm": _category(same, [arm.label])}
    arrays |= {column: _array(columns[column], kind) for column, kind in COLUMNS[name].items()}
    for column in (prefix + each for prefix in OBSERVED.get(name, ()) for each in arm.observed):
        arrays[column] = pa.array(columns[column]) if column in columns else pa.nulls(len(same), pa.float64())
    if arm.swept and name in WITH_SWEEP:
        arrays["variant"] = _category(same, [arm.variant])
        arrays |= {key: pa.repeat(value, len(same)) for key, value in arm.swept.items()}
    return pa.table(arrays)


def _array(column: Any, kind: pa.DataType) -> pa.Array:
    if isinstance(column, np.ndarray):  # NumPy gathers a field of records faster than Arrow
        column = np.ascontiguousarray(column, kind.to_pandas_dtype())
    return pa.array(column, kind)


def _category(codes: NDArray[Any], names: Sequence[str]) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(
        codes.astype(np.int32, copy=False), pa.array(names, pa.string()), safe=False
    )


def _columns(rows: NDArray[np.void], times: Sequence[str]) -> Columns:
    return {name: rows[name] / SECOND if name in times else rows[name] for name in rows.dtype.names or ()}


def _is_last_of_run(rows: NDArray[np.void]) -> NDArray[np.bool_]:
    return np.diff(rows["run"], append=-1) != 0


def _runs(journal: Journal, processors: int) -> Columns:
    tallies = journal.tallies
    busy = tallies["actor_time"] + tallies["planner_time"] + tallies["other_time"]
    return _columns(tallies, ["time", "actor_time", "planner_time", "other_time"]) | {
        "idle_time": (tallies["time"] * processors - busy) / SECOND,
        "stopped_by": _category(tallies["stopped_by"], STOPS),
    }


def _progress(journal: Journal) -> Columns:
    rows = journal.rows("progress")
    index = rows["run"] - journal.runs.start
    on_grid = rows["step"] % journal.tallies["checkpoint_gap"][index] == 0
    before_end = rows["step"] < journal.tallies["steps"][index]
    return _columns(rows[(on_grid & before_end) | _is_last_of_run(rows)], ["time"])


def _episodes(journal: Journal) -> Columns:
    rows = journal.rows("episodes")
    totals = journal.tallies["backups"][rows["run"] - journal.runs.start]
    so_far = np.where(_is_last_of_run(rows), totals, rows["backups"])
    backups = np.where(rows["episode"] == 1, so_far, np.diff(so_far, prepend=0))
    return _columns(rows, ["end_time"]) | {"backups": backups, "ended": _category(rows["ended"], ENDINGS)}


def _steps(journal: Journal, perception: Perception) -> Columns:
    rows = journal.rows("steps")
    columns = _columns(rows, ["time", "latency"])
    columns["latency"][rows["fallback"]] = np.nan
    for prefix in OBSERVED["steps"]:
        states = rows[f"{prefix}state"]
        numbers = perception.numbers(states)
        columns[f"{prefix}state"] = pa.nulls(len(rows), pa.int64()) if numbers is None else numbers
        columns |= {
            prefix + name: states["values"][:, at] for at, name in enumerate(perception.space.columns)
        }
    return columns


def _backups(journal: Journal, perception: Perception) -> Columns:
    rows = journal.rows("backups")
    if perception.numbers(np.empty(0, perception.space.state)) is None:
        return _columns(rows, ["time"]) | dict.fromkeys(
            ["state", "next_state"], pa.nulls(len(rows), pa.int64())
        )
    return _columns(rows, ["time"]) | {
        "next_state": pa.array(rows["next_state"], mask=rows["next_state"] == NO_STATE)
    }


def _events(journal: Journal, labels: dict[int, Labels]) -> Columns:
    rows = journal.rows("events")
    is_pooled = (rows["cores"] > 1).any()
    # A stretch's `count` is the time that it used, which falls short if the search ran dry.
    is_plan = rows["op"] == tape.PLAN
    used, rest = np.divmod(rows["count"] * is_plan, rows["cores"]) if is_pooled else (rows["count"], 0)
    end = np.where(is_plan, rows["start"] + used, rows["end"])
    rows["outcome"][end + (rest > 0) < rows["end"]] = tape.DONE
    columns = {name: rows[name] for name in ("run", "step", "backups", "processor", "outcome")}
    columns |= {
        "start": rows["start"] / SECOND,
        "end": (end + rest / rows["cores"] if is_pooled else end) / SECOND,
        "label": rows["label"].astype(np.intp),
        "value": _event_values(rows),
    }
    names = _merge_labels(columns, labels)
    if is_pooled:
        columns = _one_row_a_processor(columns, rows["cores"])
    for place, column in enumerate(("process", "kind")):
        distinct, codes = np.unique([name[place] for name in names], return_inverse=True)
        columns[column] = _category(codes.astype(np.int32)[columns["label"]], distinct.tolist())
    processor = pa.array(columns["processor"], mask=columns["processor"] == tape.NO_PROCESSOR)
    return columns | {"processor": processor, "outcome": _category(columns["outcome"], OUTCOMES)}


def _event_values(rows: NDArray[np.void]) -> NDArray[np.float64]:
    values = np.full(len(rows), np.nan)
    at = np.flatnonzero(rows["op"] >= tape.MISS)
    ops, counts = rows["op"][at], rows["count"][at]
    cases = [ops == tape.MISS, ops == tape.CHANGE, ops == tape.REMARK]
    values[at] = np.select(cases, [counts, counts + 1, counts.view(np.float64)], np.nan)
    return values


def _merge_labels(columns: Columns, labels: dict[int, Labels]) -> Labels:
    """Renumbers the rows' labels, which each tape numbers by itself, into one list."""
    merged: dict[tuple[str, str], int] = {}
    bounds = [*np.searchsorted(columns["run"], list(labels)), len(columns["run"])]
    for own, start, end in zip(labels.values(), bounds, bounds[1:], strict=False):
        numbers = np.array([merged.setdefault(label, len(merged)) for label in own], np.int32)
        columns["label"][start:end] = numbers[columns["label"][start:end]]
    return list(merged)


def _one_row_a_processor(columns: Columns, cores: NDArray[np.int16]) -> Columns:
    """So that durations add up to processor time. A pooled stretch's backups stand in its first row."""
    columns = {name: np.repeat(column, cores) for name, column in columns.items()}
    further = np.arange(len(columns["run"])) - np.repeat(np.cumsum(cores) - cores, cores)
    columns["processor"] = (columns["processor"] + further).astype(np.int16)
    columns["backups"][further > 0] = 0
    columns["outcome"][(further > 0) & (columns["outcome"] == tape.PREEMPTED)] = tape.DONE
    return columns


def _phases(journal: Journal) -> Columns:
    entries = sorted(journal.looks["phases"].items())
    runs = np.array([run for (run, _), _ in entries])
    steps, times, maps = zip(*(entry for _, entry in entries), strict=True)
    distinct = {text: code for code, text in enumerate(dict.fromkeys(filter(None, maps)))}
    codes = pa.array([distinct.get(text) for text in maps], pa.int32())
    return {
        "run": runs,
        "phase": np.arange(len(runs)) - np.searchsorted(runs, runs),
        "step": steps,
        "time": np.array(times) / SECOND,
        "map": pa.DictionaryArray.from_arrays(codes, pa.array(list(distinct), pa.string())),
    }


def _looks(journal: Journal, name: str) -> Columns:
    keys = sorted(journal.looks[name])
    looks = pa.concat_tables([pa.table(journal.looks[name][key]) for key in keys]).combine_chunks()
    sizes = [len(next(iter(journal.looks[name][key].values()))) for key in keys]
    run, step = np.repeat(np.array(keys), sizes, axis=0).T
    return {"run": run, "step": step} | {column: looks[column].chunk(0) for column in looks.column_names}
