"""Doubly linked lists in arrays. Entries are numbered from 1, and 0 stands for none."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dyna_sim.compiling import Constant, part


@part
class Chains(NamedTuple):
    first: NDArray[np.uint32]
    after: NDArray[np.uint32]
    before: NDArray[np.uint32]
    """If there is only one chain, `before[0]` is its last entry."""

    def push(self, chain: int, entry: int) -> None:
        head = self.first[chain]
        self.after[entry], self.before[entry] = head, 0
        self.first[chain] = self.before[head] = entry

    def pull(self, chain: int, entry: int) -> None:
        after, before = self.after[entry], self.before[entry]
        self.before[after] = before
        if before:
            self.after[before] = after
        else:
            self.first[chain] = after

    def doubled(self) -> Self:
        after, before = (np.pad(links, (0, len(links))) for links in (self.after, self.before))
        return self._replace(after=after, before=before)


@part
class NoChains(NamedTuple):
    """Stands in where nobody would read them."""

    size: int = Constant(0)

    def push(self, chain: int, entry: int) -> None:
        pass

    def pull(self, chain: int, entry: int) -> None:
        pass

    def doubled(self) -> Self:
        return self


def chains(count: int, entries: int) -> Chains:
    return Chains._make(np.zeros(size, np.uint32) for size in (count, entries + 1, entries + 1))
