"""Expands `[arms]` and `[sweep]` into cells, and names them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from dyna_sim.scenario.layers import Table, as_written
from dyna_sim.settings import KeyProblem

MOST_CELLS = 100_000
UNNAMED = "default"
_LONGEST_VALUE = 60


class Cell(NamedTuple):
    label: str
    variant: str
    overrides: Table
    point: dict[str, Any]
    """Its value for each key that its variant sweeps."""


def read_sweep(table: Any, place: str, prefix: str = "") -> dict[str, list[Any]]:
    """Lists by dotted key. TOML nests a dotted key that is not in quotes."""
    if not isinstance(table, Mapping):
        raise KeyProblem(place, 'expected a table such as { "schedule.k" = [0, 10] }')
    grid: Table = {}
    for key, values in table.items():
        if isinstance(values, Mapping):
            grid |= read_sweep(values, place, f"{prefix}{key}.")
            continue
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise KeyProblem(f"{place}.{prefix}{key}", f"expected a list of values, got {values!r}")
        first = list(islice(values, MOST_CELLS + 1))
        if len(first) > MOST_CELLS:
            raise KeyProblem(f"{place}.{prefix}{key}", f"has too many values; the limit is {MOST_CELLS:,}")
        listed = [each.item() if isinstance(each, np.generic) else as_written(each) for each in first]
        if not listed:
            raise KeyProblem(f"{place}.{prefix}{key}", "has no values")
        grid[f"{prefix}{key}"] = listed
    return grid


def cells_of(arms: Table, sweep: Table) -> list[Cell]:
    grids = {name: sweep | arm.get("sweep", {}) for name, arm in (arms or {UNNAMED: {}}).items()}
    count = sum(math.prod(map(len, grid.values())) for grid in grids.values())
    if count > MOST_CELLS:
        sizes = {key: len(values) for grid in grids.values() for key, values in grid.items()}
        longest = max(sizes, key=sizes.__getitem__, default="arms")
        raise KeyProblem(
            "sweep", f"makes {count:,} cells, and the limit is {MOST_CELLS:,}; shorten {longest}"
        )
    short = _short_names({key for grid in grids.values() for key in grid})
    cells = []
    for variant, grid in grids.items():
        overrides = {key: value for key, value in arms.get(variant, {}).items() if key != "sweep"}
        texts = [[f"{short[key]}={text}" for text in _texts(key, values)] for key, values in grid.items()]
        for values, words in zip(product(*grid.values()), product(*texts), strict=True):
            label = ", ".join([variant, *words] if arms or not words else words)
            cells.append(Cell(label, variant, overrides, dict(zip(grid, values, strict=True))))
    for label, times in Counter(cell.label for cell in cells).items():
        if times > 1:
            raise KeyProblem("arms", f"{times} arms would be labelled {label!r}; rename one")
    return cells


def _short_names(keys: set[str]) -> dict[str, str]:
    """The last word of each key, or more where that would not tell what it is."""
    names = {key: key.removesuffix(".kind").rpartition(".")[2] for key in keys}
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else key for key, name in names.items()}


def _texts(key: str, values: list[Any]) -> list[str]:
    texts = [_text(value) for value in values]
    for text, times in Counter(texts).items():
        if times > 1:
            raise KeyProblem(f"sweep.{key}", f"lists {text[:_LONGEST_VALUE]} {times} times")
    if any(len(text) > _LONGEST_VALUE or "\n" in text for text in texts):
        return [f"#{number}" for number in range(1, len(texts) + 1)]
    return texts


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "(" + " ".join(_text(v) if k == "kind" else f"{k}={_text(v)}" for k, v in value.items()) + ")"
    if isinstance(value, list):
        return "[" + " ".join(map(_text, value)) + "]"
    return f"{value:.12g}" if isinstance(value, float) else str(getattr(value, "__name__", value))


def swept_column(key: str, cells: list[Cell], resolved: list[Any]) -> list[Any]:
    """Each cell's resolved value of a key. A table or a long text stands as in its label."""
    # Keys such as `world.problem` are folded into others, and so have only the value that was written.
    resolved = [
        cell.point.get(key) if value is None else value for cell, value in zip(cells, resolved, strict=True)
    ]
    if all(isinstance(value, int | float | None) for value in resolved):
        return resolved
    given = list({_text(cell.point[key]): cell.point[key] for cell in cells if key in cell.point}.values())
    texts = dict(zip(map(_text, given), _texts(key, given), strict=True))
    return [
        texts[_text(cell.point[key])]
        if key in cell.point
        else value
        if isinstance(value, str) and "\n" not in value
        else None
        for cell, value in zip(cells, resolved, strict=True)
    ]
