"""Grid mazes. State = row × width + column, from the top left."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, SerializationInfo, ValidationInfo, field_serializer, model_validator

from dyna_sim.settings import KeyProblem, Number, Settings, Share
from dyna_sim.streams import Stream
from dyna_sim.worlds.base import Change, WorldSettings
from dyna_sim.worlds.dynamics import numbered_part
from dyna_sim.worlds.map_keys import SOURCES, Folded, MapKeys, fold_map
from dyna_sim.worlds.maps import GOAL, HAZARD, PIT, START, WALL, Cells, cells_of, marked, read_cells, shape_of
from dyna_sim.worlds.transitions import Transitions, outcome_records

MOVES = ((-1, 0), (1, 0), (0, 1), (0, -1))  # up, down, right, left
_HEADINGS = ((0, 2, 3), (1, 2, 3), (2, 0, 1), (3, 0, 1))  # each action, and its two sides


@numbered_part
class MazeDynamics(NamedTuple):
    moves: NDArray[np.uint32]
    """By state and action, 4 × the next state + the index into `pays`, which is odd if the episode ends."""
    pays: NDArray[np.float64]
    starts: NDArray[np.uint32]
    slip: float

    def start(self, stream: Stream) -> int:
        return self.starts[stream.below(len(self.starts))]

    def step(self, state: int, action: int, stream: Stream) -> tuple[float, Any, bool]:
        heading = np.uint64(action)
        if self.slip > 0:
            chance = stream.uniform()
            if chance < self.slip:
                heading = np.uint64((2 if action < 2 else 0) + (1 if 2 * chance < self.slip else 0))
        move = self.moves[state, heading]
        return self.pays[move & np.uint32(3)], np.uint32(move >> np.uint32(2)), bool(move & np.uint32(1))


@lru_cache(maxsize=4)  # arms and threads share them, as do phases that differ only in rewards or slip
def _moves(text: str) -> NDArray[np.uint32]:
    cells = cells_of(text)
    walls = np.pad(cells == WALL, 1, constant_values=True)
    payment = np.zeros(256, np.uint8)
    payment[[GOAL, HAZARD, PIT]] = 1, 2, 3
    states, moves = np.arange(cells.size, dtype=np.int32), np.empty((cells.size, len(MOVES)), np.uint32)
    for action, (down, right) in enumerate(MOVES):
        moved = ~np.roll(walls, (-down, -right), axis=(0, 1))[1:-1, 1:-1].ravel()
        target = states + moved * np.int32(down * cells.shape[1] + right)
        moves[:, action] = 4 * target + moved * payment[cells.ravel()[target]]
    return moves


class Rewards(Settings):
    goal: Number = 1.0
    step: Number = 0.0
    pit: Number = -1.0
    hazard: Number = -1.0


class NewRewards(Settings):
    """The rewards that a change alters."""

    goal: Number | None = None
    step: Number | None = None
    pit: Number | None = None
    hazard: Number | None = None


@dataclass(frozen=True)
class MazePhase:
    map: str
    rewards: Rewards
    slip: float = 0.0

    actions = len(MOVES)

    @property
    def states(self) -> int:
        return len(self.map) - self.map.count("\n")

    @property
    def stochastic(self) -> bool:
        return self.slip > 0

    @cached_property
    def cells(self) -> NDArray[np.uint8]:
        return cells_of(self.map)

    @cached_property
    def dynamics(self) -> MazeDynamics:
        pays = [self.rewards.step, self.rewards.goal, self.rewards.hazard, self.rewards.pit]
        starts = np.flatnonzero(self.cells == START).astype(np.uint32)
        return MazeDynamics(_moves(self.map), np.array(pays, float), starts, float(self.slip))

    @cached_property
    def transitions(self) -> Transitions:
        """Walls, goals and pits, on which only a change can leave the agent, count as terminal here."""
        flat, (moves, pays, starts, _) = self.cells.ravel(), self.dynamics
        outcomes = outcome_records(moves.shape)
        outcomes["reward"], outcomes["next_state"], outcomes["terminal"] = (
            pays[moves & 3],
            moves >> 2,
            moves & 1,
        )
        closed = np.flatnonzero(np.isin(flat, (WALL, GOAL, PIT)))
        outcomes[closed] = 0.0, 0, True
        outcomes["next_state"][closed] = closed[:, None]
        start, pairs = (flat == START) / len(starts), np.arange(moves.size)
        if not self.slip:
            return Transitions(self.actions, start, pairs, np.ones(moves.size), outcomes.ravel())
        chances = np.tile([1 - self.slip, self.slip / 2, self.slip / 2], moves.size)
        slid = outcomes.take(_HEADINGS, axis=1).ravel()
        return Transitions.gather(self.actions, start, pairs.repeat(3), chances, slid)

    def shortest_path(self) -> int | None:
        table = (replace(self, slip=0.0) if self.slip else self).transitions
        return table.steps_to(self.cells.ravel()[table.outcomes["next_state"]] == GOAL)

    def changed(self, change: "MazeChange") -> Self:
        if change.map and shape_of(change.map) != shape_of(self.map):
            sizes = ["{} × {}".format(*shape_of(each)) for each in (change.map, self.map)]
            raise ValueError(f"its map is {sizes[0]}, but the world's is {sizes[1]}; sizes must match")
        rewards = change.rewards.model_dump(exclude_none=True) if change.rewards else {}
        return replace(
            self,
            map=change.map or marked(self.map, change.start, change.goal),
            rewards=self.rewards.model_copy(update=rewards),
            slip=self.slip if change.slip is None else change.slip,
        )


class MazeChange(Change, MapKeys):
    map: str | None = None
    start: Annotated[Cells | None, BeforeValidator(read_cells)] = None
    goal: Annotated[Cells | None, BeforeValidator(read_cells)] = None
    rewards: NewRewards | None = None
    slip: Share | None = None
    keeps_walls: Folded = None
    """Marks a dump's `map` as no more than a picture of where `start` and `goal` went."""

    @model_validator(mode="before")
    @classmethod
    def _fold(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict):
            return table
        if table.get("keeps_walls"):
            return {key: value for key, value in table.items() if key not in ("map", "keeps_walls")}
        if any(table.get(key) is not None for key in SOURCES):
            return fold_map(table, info)[0]
        for key in MapKeys.model_fields:
            if table.get(key) is not None:
                raise KeyProblem(key, "has no effect without a map or a file")
        return table

    @model_validator(mode="after")
    def _alters_something(self) -> Self:
        return self.needs_one_of("map", "start", "goal", "rewards", "slip")


class Maze(WorldSettings, MapKeys):
    kind: Literal["maze"] = "maze"
    map: str
    start: Folded = None
    goal: Folded = None
    rewards: Rewards = Rewards()
    slip: Share = 0.0
    changes: tuple[MazeChange, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _fold(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict) or not table.keys() <= cls.model_fields.keys():
            return table  # an unknown key is the better thing to report
        table, format = fold_map(table, info)
        rewards = table.get("rewards", {})
        rewards = rewards.model_dump(exclude_unset=True) if isinstance(rewards, Rewards) else rewards
        if format == "frozenlake" and isinstance(rewards, dict):
            table["rewards"] = {"pit": 0.0, **rewards}
        return table

    @field_serializer("changes", mode="wrap")
    def _with_pictures(self, changes: Any, dump: Any, info: SerializationInfo) -> Any:
        """Saved results draw each phase from its `map`, so give one to changes that only move a mark."""
        tables = dump(changes)
        if any(change.start or change.goal for change in changes) and not info.exclude_unset:
            for table, change, phase in zip(tables, changes, self.phases()[1:], strict=True):
                if change.start or change.goal:
                    table.update(map=phase.map, keeps_walls=True)
        return tables

    def first_phase(self) -> MazePhase:
        return MazePhase(self.map, self.rewards, self.slip)

    def read_change(self, table: dict[str, Any]) -> MazeChange:
        return MazeChange.model_validate(table)
