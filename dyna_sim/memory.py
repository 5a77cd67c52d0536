"""Ends with a message what would otherwise end with the machine out of memory."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from dyna_sim.errors import ScenarioError

PEAK_COPIES = 3
"""Buffers, tables and frames of the same rows overlap for a moment."""
CHECK_EVERY_BYTES = 20_000_000
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> int:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # psutil sees the host, even inside a container
        return max(0, min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss))
    return free


def require_memory(place: object, size: float, fix: str) -> None:
    if size > (free := free_memory()):
        raise ScenarioError(
            f"{place}: would need about {amount(size)} of memory, and {amount(free)} is free. {fix}."
        )


def amount(size: float) -> str:
    if size < 0.9995e9:
        return f"{size / 1e6:.3g} MB"
    return f"{size / 1e9:,.0f} GB" if size >= 1e11 else f"{size / 1e9:.3g} GB"


class Growth:
    """Watches logs whose size no forecast can know, such as those of runs that count episodes."""

    def __init__(self, other_fix: str) -> None:
        self._other_fix = other_fix
        self._sizes: Counter[str] = Counter()
        self._unchecked = 0

    def add(self, frame: str, size: int) -> None:
        self._sizes[frame] += size
        self._unchecked += size
        if self._unchecked < CHECK_EVERY_BYTES:
            return
        self._unchecked, held = 0, self._sizes.total()
        if held * (PEAK_COPIES - 1) > (free := free_memory()):
            raise ScenarioError(
                f"log: has grown to {amount(held)}, and the {amount(free)} of memory left could not make "
                f"frames of it. Take {self._sizes.most_common(1)[0][0]!r} out of log, or {self._other_fix}."
            )
