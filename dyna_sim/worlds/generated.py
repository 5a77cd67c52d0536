"""Mazes made to order: the `generate` table."""

from abc import abstractmethod
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dyna_sim.settings import Count, Kinds, PositiveCount, Settings, Share
from dyna_sim.worlds.maps import GOAL, OPEN, START, WALL, cells_of, check_size, text_of

NAVIGATION = ".......#G\n..#....#.\nS.#....#.\n..#......\n.....#...\n........."


class Generator(Settings):
    @abstractmethod
    def cells(self) -> NDArray[Any]: ...


class Navigation(Generator):
    """Sutton's navigation maze, with each cell cut into `scale` × `scale`, or [down, across]."""

    kind: Literal["navigation"] = "navigation"
    scale: PositiveCount | tuple[PositiveCount, PositiveCount] = 1

    def cells(self) -> NDArray[Any]:
        down, across = self.scale if isinstance(self.scale, tuple) else (self.scale, self.scale)
        coarse = cells_of(NAVIGATION)
        check_size(coarse.shape[0] * down, coarse.shape[1] * across)
        cells = coarse.repeat(down, axis=0).repeat(across, axis=1)
        cells.flat[np.flatnonzero(cells == START)[1:]] = OPEN
        return cells


class _Seeded(Generator):
    """A maze from the top left corner to the bottom right."""

    rows: Annotated[PositiveCount, Field(ge=2)]
    columns: Annotated[PositiveCount, Field(ge=2)]
    seed: Count = 0

    @abstractmethod
    def walled(self, random: np.random.Generator) -> NDArray[np.bool_]: ...

    def cells(self) -> NDArray[Any]:
        check_size(self.rows, self.columns)
        cells = np.where(self.walled(np.random.default_rng(self.seed)), WALL, OPEN)
        cells[0, 0], cells[-1, -1] = START, GOAL
        return cells


class Scattered(_Seeded):
    """Walls at random, less as few as must go to let the agent through."""

    kind: Literal["random"] = "random"
    walls: Share = 0.25

    def walled(self, random: np.random.Generator) -> NDArray[np.bool_]:
        from scipy.sparse import csgraph, csr_array

        walls = random.random(self.rows * self.columns) < self.walls
        walls[[0, -1]] = False
        one, other = _neighbours(self.rows, self.columns)
        source, target = np.r_[one, other], np.r_[other, one]
        graph = csr_array((1.0 + walls[target] * walls.size, (source, target)))
        _, previous = csgraph.dijkstra(graph, indices=0, return_predecessors=True)
        cell = walls.size - 1
        while cell:
            walls[cell], cell = False, previous[cell]
        return walls.reshape(self.rows, self.columns)


class Corridors(_Seeded):
    """A labyrinth with one way between any two cells: a random spanning tree."""

    kind: Literal["corridors"] = "corridors"

    def walled(self, random: np.random.Generator) -> NDArray[np.bool_]:
        from scipy.sparse import csgraph, csr_array

        down, across = (self.rows + 1) // 2, (self.columns + 1) // 2  # rooms lie on even rows and columns
        one, other = _neighbours(down, across)
        graph = csr_array((1 + random.random(len(one)), (one, other)), shape=(down * across,) * 2)
        one, other = csgraph.minimum_spanning_tree(graph).nonzero()
        walls = np.ones((self.rows, self.columns), bool)
        walls[::2, ::2] = False
        walls[one // across + other // across, one % across + other % across] = False
        walls[2 * down - 2 :, 2 * across - 2] = False  # at an even size, the goal lies beyond the last room
        return walls


def _neighbours(rows: int, columns: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    cell = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    return np.r_[cell[:, :-1].ravel(), cell[:-1].ravel()], np.r_[cell[:, 1:].ravel(), cell[1:].ravel()]


GENERATORS = Kinds(Scattered, Corridors, Navigation)


@lru_cache(maxsize=16)
def generated_map(generator: Generator) -> str:
    return text_of(generator.cells())
