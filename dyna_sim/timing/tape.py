"""The tape: what happened and when, in the order in which it took effect."""

import struct

import numpy as np
from numpy.typing import NDArray

# What the player does with a row, and what the row's `count` holds. Those after FALLBACK are rare.
DECIDE = 0
STEP = 1
LEARN = 2
PLAN = 3  # at most `count` backups
SETTLE = 4  # the cycle of step `count` is over, so a run may end here
FALLBACK = 5  # the last action again; `count` is 1 if the actor has already read the state
MISS = 6  # `count` ticks
CHANGE = 7  # the scenario's change number `count`, from 0; users' own come after those
PLACE = 8  # the first episode begins
DISCARD = 9  # the backup under way is lost
NOTE = 10  # an interval that only adds to the log and the accounts
CUT = 11  # the same, but only for a run that ends with step `count`, or for any at ANY_STEP
REMARK = 12  # a user's event; `count` holds the bits of its value
END = 13  # time is up

DONE, PREEMPTED, UNFINISHED = range(3)
OPEN = 3  # a stretch as far as it has come; a later row repeats and closes it

ANY_STEP = -1
NO_PROCESSOR = -1
NO_CAP = 2**62

_LABELS = [
    ("actor", "decide"),
    ("actor", "learn"),
    ("planner", "plan"),
    ("world", "step"),
    ("world", "miss"),
    ("world", "change"),
]
DECIDING, LEARNING, PLANNING, STEPPING, MISSING, CHANGING = range(len(_LABELS))

ROW = np.dtype(
    [
        ("op", "u1"),
        ("outcome", "u1"),
        ("label", "u2"),
        ("processor", "i2"),  # the first of `cores` processors; 0 is the shared one
        ("cores", "i2"),
        ("start", "i8"),
        ("end", "i8"),
        ("count", "i8"),
    ],
    align=True,
)
pack = struct.Struct("BBHhhqqq").pack
MOST_LABELS = 2**16


class Tape:
    def __init__(self) -> None:
        self._bytes = bytearray()
        self.append = self._bytes.extend
        self.labels = {label: number for number, label in enumerate(_LABELS)}

    def label(self, process: str, kind: str) -> int:
        if len(self.labels) == MOST_LABELS:
            raise ValueError(f"a run can log {MOST_LABELS:,} kinds of event; put numbers in `value`")
        return self.labels.setdefault((process, kind), len(self.labels))

    def work(self, op: int, label: int, start: int, end: int, outcome: int = DONE, count: int = 0) -> None:
        """An interval on the shared processor."""
        self.append(pack(op, outcome, label, 0, 1, start, end, count))

    def mark(self, op: int, label: int, start: int, end: int, count: int = 0, outcome: int = DONE) -> None:
        """An interval or instant that takes no processor."""
        self.append(pack(op, outcome, label, NO_PROCESSOR, 1, start, end, count))

    def take(self) -> NDArray[np.void]:
        """The rows written since the last call."""
        rows = np.frombuffer(self._bytes.copy(), ROW)
        self._bytes.clear()
        return rows
