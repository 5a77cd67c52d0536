"""Grid mazes. State = row × width + column, from the top left."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationInfo, field_validator, model_validator

from dyna_sim.compiling import part
from dyna_sim.settings import KeyProblem, Number, Settings, folder_of
from dyna_sim.streams import Stream
from dyna_sim.worlds.base import Change, WorldSettings
from dyna_sim.worlds.maps import GOAL, PIT, START, WALL, cells_of, clean_map, read_map

MOVES = ((-1, 0), (1, 0), (0, 1), (0, -1))  # up, down, right, left

_MOVE = np.dtype([("reward", "f8"), ("next_state", "u4"), ("terminal", "?")], align=True)


@part
class MazeDynamics(NamedTuple):
    moves: NDArray[np.void]
    starts: NDArray[np.uint32]

    def start(self, stream: Stream) -> int:
        return self.starts[stream.below(len(self.starts))]

    def step(self, state: int, action: int, stream: Stream) -> tuple[float, int, bool]:
        move = self.moves[state, action]
        return move["reward"], move["next_state"], move["terminal"]


class Rewards(Settings):
    goal: Number = 1.0
    step: Number = 0.0
    pit: Number = -1.0


@dataclass(frozen=True)
class MazePhase:
    map: str
    rewards: Rewards

    actions = len(MOVES)
    stochastic = False

    @cached_property
    def cells(self) -> NDArray[np.uint8]:
        return cells_of(self.map)

    @property
    def states(self) -> int:
        return self.cells.size

    @cached_property
    def dynamics(self) -> MazeDynamics:
        flat, width = self.cells.ravel(), self.cells.shape[1]
        walls = np.pad(self.cells == WALL, 1, constant_values=True)
        moves = np.zeros((self.states, self.actions), _MOVE)
        for action, (down, right) in enumerate(MOVES):
            moved = ~np.roll(walls, (-down, -right), axis=(0, 1))[1:-1, 1:-1].ravel()
            target = np.arange(self.states) + moved * (down * width + right)
            goal, pit = moved & (flat[target] == GOAL), moved & (flat[target] == PIT)
            move = moves[:, action]
            move["next_state"], move["terminal"] = target, goal | pit
            move["reward"] = np.select([goal, pit], [self.rewards.goal, self.rewards.pit], self.rewards.step)
        return MazeDynamics(moves, np.flatnonzero(flat == START).astype(np.uint32))

    def changed(self, change: "MazeChange") -> Self:
        phase = replace(self, map=change.map)
        if phase.cells.shape != self.cells.shape:
            sizes = ["{} × {}".format(*each.cells.shape) for each in (phase, self)]
            raise ValueError(f"its map is {sizes[0]}, but the world's is {sizes[1]}; sizes must match")
        return phase


class _Mapped(Settings):
    """A table that holds a `map`, or names the `file` of one."""

    rivals = ({"map", "file"},)

    map: str
    file: None = None

    @model_validator(mode="before")
    @classmethod
    def _read_file(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict) or table.get("file") is None:
            return table
        if "map" in table:
            raise KeyProblem("file", "give either map or file, not both")
        return {**table, "file": None, "map": read_map(folder_of(info) / str(table["file"]))}

    _clean = field_validator("map")(clean_map)


class MazeChange(Change, _Mapped):
    pass


class Maze(WorldSettings, _Mapped):
    kind: Literal["maze"] = "maze"
    rewards: Rewards = Rewards()
    changes: tuple[MazeChange, ...] = ()

    def first_phase(self) -> MazePhase:
        return MazePhase(self.map, self.rewards)

    def read_change(self, table: dict[str, Any]) -> MazeChange:
        return MazeChange.model_validate(table)
