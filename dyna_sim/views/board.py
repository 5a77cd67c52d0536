"""A world laid out flat, and what an agent has learned about each of its states."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dyna_sim.results.result import Result
from dyna_sim.results.schema import WEIGHTS

MOVES = ((0, -1), (0, 1), (1, 0), (-1, 0))
"""Each action of a maze, as a step across and down."""
ABSENT = " "


def by_state(values: pd.DataFrame) -> pd.DataFrame:
    """The rows of `values` that can be drawn: a linear learner's weights belong to features."""
    is_weight = values["table"] == WEIGHTS
    return values[~is_weight] if is_weight.any() else values


def _plane(values: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    """The middles of the boxes along each quantity, if there are two."""
    observed = values.filter(regex="^obs_")
    centres = {name: np.unique(column.dropna()) for name, column in observed.items()}
    centres = {name: each for name, each in centres.items() if len(each)}
    is_plane = len(centres) == 2 and math.prod(map(len, centres.values())) == values["state"].max() + 1
    return centres if is_plane else {}


def located(steps: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Where observations have no state, that of the nearest box. -1 where there is none."""
    centres, steps = _plane(values), steps.copy()
    for prefix in "", "next_":
        box: Any = -1
        if centres:
            places = [
                np.searchsorted((x[1:] + x[:-1]) / 2, steps[prefix + name]) for name, x in centres.items()
            ]
            box = np.ravel_multi_index(places, [len(x) for x in centres.values()])
        steps[f"{prefix}state"] = steps[f"{prefix}state"].fillna(pd.Series(box, steps.index)).astype(int)
    return steps


class Board(NamedTuple):
    """A maze's map or, for a world that is no grid, a tile for each state in order of number."""

    cells: NDArray[np.str_]
    is_map: bool
    axes: tuple[str, ...] = ()
    """If the tiles are boxes in a plane, the quantities that grow down and across it."""

    @classmethod
    def of_map(cls, text: str) -> "Board":
        return cls(np.array([list(row) for row in text.split("\n")]), True)

    @classmethod
    def of_tiles(cls, states: int) -> "Board":
        columns = states if states <= 6 else math.ceil(math.sqrt(1.5 * states))
        cells = np.full((math.ceil(states / columns), columns), ABSENT)
        cells.flat[:states] = "."
        return cls(cells, False)

    @classmethod
    def of_values(cls, values: pd.DataFrame) -> "Board":
        """For a world that has no map."""
        if centres := _plane(values):
            names = tuple(column.removeprefix("obs_") for column in centres)
            return cls(np.full([len(each) for each in centres.values()], "."), False, names)
        return cls.of_tiles(values["state"].max() + 1)

    @classmethod
    def at(cls, replay: Result, step: int) -> "Board":
        """The board on which that step was taken."""
        phases = replay.phases
        text = phases["map"].iloc[max(phases["step"].searchsorted(max(step, 1)) - 1, 0)]
        return cls.of_values(by_state(replay.values)) if pd.isna(text) else cls.of_map(text)

    @property
    def layout(self) -> str:
        """How tiles are to be read."""
        return (
            "{} grows downwards, {} to the right".format(*self.axes) if self.axes else "a tile for each state"
        )

    def laid_out(self, of_states: NDArray[Any]) -> NDArray[np.float64]:
        """NaN where no agent acts."""
        grid = np.full(self.cells.shape, np.nan)
        grid.flat[: len(of_states)] = of_states
        return np.where(np.isin(self.cells, ["#", "G", "X"]), np.nan, grid)


class Snapshots(NamedTuple):
    """One run's `values` frame as arrays, by snapshot and state."""

    steps: NDArray[np.int64]
    values: NDArray[np.float64]
    best: NDArray[np.bool_]
    """By action too: whether it is greedy. None is, where all are alike."""
    name: str

    @classmethod
    def of(cls, values: pd.DataFrame) -> "Snapshots":
        steps = values["step"].unique()
        tables = {}
        for name, rows in by_state(values).groupby("table", observed=True, sort=False):
            by_action = () if pd.isna(rows["action"].iloc[0]) else (-1,)
            tables[name] = rows["value"].to_numpy().reshape(len(steps), rows["state"].max() + 1, *by_action)
        return cls.of_tables(steps, tables)

    @classmethod
    def of_tables(cls, steps: NDArray[np.int64], tables: dict[str, NDArray[np.float64]]) -> "Snapshots":
        """A state's value is its entry in a table of states, such as a critic, or else its best action's."""
        name, acted_on = next(iter(tables.items()))
        top = acted_on.max(axis=2)
        best = acted_on == top[..., None]
        of_states = [(table, f"value ({name})") for name, table in tables.items() if table.ndim == 2]
        shown, label = of_states[0] if of_states else (top, f"value (highest {name})")
        return cls(steps, shown, best & ~best.all(axis=2, keepdims=True), label)


class Scale(NamedTuple):
    """How values become colours."""

    low: float
    high: float
    is_log: bool

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> "Scale":
        """Logarithmic where discounting over a long way would leave most learned values blank."""
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
        positive = values[values > 0]
        if low >= 0 and positive.size and np.median(positive) < high / 20:
            return cls(max(float(np.quantile(positive, 0.05)), high * 1e-12), high, True)
        return cls(low, high if high > low else low + 1, False)

    def shares(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """From 0 to 1."""
        warp: Any = np.log if self.is_log else np.asarray
        low, high = warp(self.low), warp(self.high)
        return (warp(np.clip(values, self.low, self.high)) - low) / (high - low)
