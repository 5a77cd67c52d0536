"""Maps as text."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dyna_sim.settings import KeyProblem

LETTERS = "#.SGX"
WALL, OPEN, START, GOAL, PIT = LETTERS.encode()


def clean_map(text: str) -> str:
    """The map without blank lines or indentation, once it has been checked."""
    rows = [line.strip() for line in text.splitlines() if line.strip()]
    for number, row in enumerate(rows, 1):
        if unknown := set(row) - set(LETTERS):
            raise ValueError(f"row {number} has the unknown letter {min(unknown)!r}; use # . S G X")
        if len(row) != len(rows[0]):
            raise ValueError(f"the map is ragged: row {number} has {len(row)} cells, row 1 {len(rows[0])}")
    if "S" not in text:
        raise ValueError("the map has no start; mark one with S")
    return "\n".join(rows)


def read_map(path: Path) -> str:
    try:
        return clean_map(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise KeyProblem("file", f"{path}: {error}") from None


def cells_of(clean: str) -> NDArray[np.uint8]:
    return np.frombuffer(clean.replace("\n", "").encode(), np.uint8).reshape(clean.count("\n") + 1, -1)
