"""Recordings as the page reads them: a description in JSON, and all columns in one compressed block."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from dyna_sim.views import style
from dyna_sim.views.board import MOVES
from dyna_sim.views.recording import Cast, Recording, changed_states


class _Block:
    def __init__(self) -> None:
        self.content = bytearray()

    def add(self, values: Any, kind: str) -> dict[str, Any]:
        """All first bytes come first, then all second bytes: alike bytes side by side compress far better."""
        with np.errstate(over="ignore"):
            column = np.ascontiguousarray(values, f"<{kind}").ravel()
        place = {"column": kind, "at": len(self.content), "length": len(column)}
        self.content += column.view(np.uint8).reshape(-1, column.itemsize).T.tobytes()
        return place

    def add_frame(self, frame: pd.DataFrame, **kinds: str) -> dict[str, Any]:
        return {name: self.add(frame[name], kind) for name, kind in kinds.items()}


def pack(cast: Cast) -> tuple[str, str]:
    block = _Block()
    description = {
        "arms": [_arm(recording, block) for recording in cast.recordings],
        "scale": cast.scale._asdict(),
        "countsSteps": cast.counts_steps,
        "moves": MOVES,
        "colours": {"ramp": style.VALUE_RAMP, "wall": style.WALL, "ink": style.INK, "muted": style.MUTED}
        | style.PROCESSES
        | style.LANDMARKS,
    }
    # No label can close the script element that holds this.
    return json.dumps(description).replace("<", r"\u003c"), b64encode(zlib.compress(block.content)).decode()


def _arm(recording: Recording, block: _Block) -> dict[str, Any]:
    totals = dict.fromkeys(["step", "time", "episode", "reward", "backups"], "f8")
    backups = recording.backups.assign(taught=recording.backups["error"].abs() > style.SLIGHT_ERROR)
    return {
        "label": recording.label,
        "colour": recording.colour,
        "end": recording.end,
        "cycle": recording.cycle,
        "totalBackups": int(recording.run["backups"]),
        "steps": block.add_frame(recording.steps, **totals, cell="i4", next_state="i4", has_events="u1"),
        "backups": block.add_frame(backups, time="f8", state="i4", action="u1", taught="u1"),
        "phases": block.add_frame(recording.phases, phase="f8", time="f8", board="i4"),
        "boards": [block.add(board.cells.view(np.uint32), "u1") for board in recording.boards],
        "lanes": [_lane(name, rows, block) for name, rows in recording.lanes().items()],
        "values": _values(recording, block) if recording.snapshots else None,
    }


def _lane(name: str, events: pd.DataFrame, block: _Block) -> dict[str, Any]:
    codes, kinds = (
        pd.MultiIndex.from_frame(events[["process", "kind"]]).factorize() if len(events) else ([], [])
    )
    return {
        "name": name,
        "kinds": [
            {"process": each[0], "kind": each[1], "colour": style.event_colour(*each)} for each in kinds
        ],
        "kind": block.add(codes, "i4"),
        **block.add_frame(events, start="f8", end="f8"),
    }


def _values(recording: Recording, block: _Block) -> dict[str, Any]:
    """Each snapshot holds only the states that changed."""
    snapshots, board = recording.snapshots, recording.boards[0]
    assert snapshots is not None
    changed = changed_states(snapshots)
    best = snapshots.best[changed]
    return {
        "name": snapshots.name,
        "shape": board.cells.shape,
        "isMap": board.is_map,
        "step": block.add(snapshots.steps, "f8"),
        "time": block.add(recording.snapshot_times, "f8"),
        "until": block.add(changed.sum(axis=1).cumsum(), "i4"),
        "state": block.add(np.nonzero(changed)[1], "i4"),
        "value": block.add(snapshots.values[changed], "f4"),
        # On a map, a bit for each greedy action. Otherwise the first of them, from 1.
        "best": block.add(best @ (1, 2, 4, 8) if board.is_map else best.any(1) * (best.argmax(1) + 1), "i4"),
    }
