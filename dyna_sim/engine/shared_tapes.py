"""Tapes that many runs play. Each is written as far as some run needs it."""

from collections import OrderedDict
from collections.abc import Iterator
from itertools import count
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from dyna_sim.timing.rules import Timing
from dyna_sim.timing.timeline import Timeline

CHUNK_EVENTS = 1 << 15
MOST_KEPT_EVENTS = 5_000_000
MOST_KEPT_TAPES = 64


class SharedTape:
    def __init__(self, timing: Timing, is_kept: bool) -> None:
        self.timeline = Timeline(timing)
        self.is_kept = is_kept
        # When runs count episodes, a short first chunk may be all that they need.
        self._events = min(CHUNK_EVENTS, 4096) if timing.stop.episodes else CHUNK_EVENTS
        self._chunks: list[NDArray[np.void]] = []
        self._lock = Lock()

    def __iter__(self) -> Iterator[NDArray[np.void]]:
        for number in count():
            yield self._kept(number) if self.is_kept else self._write()

    def _kept(self, number: int) -> NDArray[np.void]:
        with self._lock:
            if number == len(self._chunks):
                self._chunks.append(self._write())
            return self._chunks[number]

    def _write(self) -> NDArray[np.void]:
        self.timeline.advance(self._events)
        self._events = min(CHUNK_EVENTS, 2 * self._events)
        return self.timeline.tape.take()


class SharedTapes:
    """The tapes used last, within a bound on memory. A longer one is written anew for each batch."""

    def __init__(self) -> None:
        self._tapes: OrderedDict[Timing, SharedTape] = OrderedDict()
        self._lock = Lock()

    @staticmethod
    def can_keep(timing: Timing) -> bool:
        return timing.most_events <= MOST_KEPT_EVENTS

    def get(self, timing: Timing) -> SharedTape:
        if not self.can_keep(timing):
            return SharedTape(timing, is_kept=False)
        with self._lock:
            tape = self._tapes.pop(timing, None) or SharedTape(timing, is_kept=True)
            self._tapes[timing] = tape
            while (
                len(self._tapes) > MOST_KEPT_TAPES
                or sum(each.most_events for each in self._tapes) > MOST_KEPT_EVENTS
            ):
                self._tapes.popitem(last=False)
            return tape
