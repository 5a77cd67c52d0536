"""Maps in our own letters, one line a row."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dyna_sim.settings import KeyProblem

LETTERS = "#.SGX~"
WALL, OPEN, START, GOAL, PIT, HAZARD = LETTERS.encode()
MOST_CELLS = 2**22

Cells = tuple[tuple[int, int], ...]

_TAKEN = {WALL: "inside a wall", GOAL: "on the goal", START: "on the start", PIT: "in a pit"}


def cells_of(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.replace("\n", "").encode(), np.uint8).reshape(text.count("\n") + 1, -1)


def text_of(cells: NDArray[Any]) -> str:
    return "\n".join(row.tobytes().decode() for row in cells.astype(np.uint8))


def shape_of(text: str) -> tuple[int, int]:
    rows = text.count("\n") + 1
    return rows, (len(text) + 1) // rows - 1


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise ValueError(f"a map of {rows} × {columns} is past the limit of {MOST_CELLS:,} cells")


def read_cells(given: Any) -> Cells | None:
    """One cell, as [row, column] or { x, y }, or a list of them."""
    if given is None:
        return None
    given = given.tolist() if isinstance(given, np.ndarray) else given
    several = isinstance(given, list | tuple) and given and isinstance(given[0], list | tuple | dict)
    return tuple(map(_cell, given if several else [given]))


def _cell(given: Any) -> tuple[int, int]:
    pair = (given["y"], given["x"]) if isinstance(given, dict) and set(given) == {"x", "y"} else given
    if not (isinstance(pair, list | tuple) and len(pair) == 2 and all(map(_is_whole, pair))):
        raise ValueError(f"expected [row, column] or {{ x = column, y = row }}, from 0; got {given!r}")
    return int(pair[0]), int(pair[1])


def _is_whole(number: object) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool)


def marked(text: str, start: Cells | None, goal: Cells | None, lines: Sequence[int] = ()) -> str:
    """The map with its starts or goals moved. `lines` gives each row's line, for messages."""
    if start is None and goal is None:
        return text
    marks = [mark for mark in [("goal", GOAL, goal), ("start", START, start)] if mark[2]]
    cells = cells_of(text).copy()
    for _, letter, _ in marks:
        cells[cells == letter] = OPEN
    height, width = cells.shape
    for key, letter, places in marks:
        for row, column in places or ():
            which = f"the {key} at row {row}, column {column} (from 0)"
            if not (0 <= row < height and 0 <= column < width):
                raise KeyProblem(key, f"{which} is outside the map of {height} rows and {width} columns")
            if (there := int(cells[row, column])) in _TAKEN and there != letter:
                line = lines[row] if lines else row + 1
                raise KeyProblem(key, f"{which} is {_TAKEN[there]}, on line {line} of the map")
            cells[row, column] = letter
    return text_of(cells)
