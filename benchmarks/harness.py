"""Times each case in a process of its own, so that its peak memory is its own too."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ENOUGH_SECONDS = 5

Action = Callable[[], Any]


class Case(NamedTuple):
    name: str
    prepare: Callable[[], Action]
    """Does what is not timed, in a scratch folder, and returns what is. That returns a count of `unit`."""
    unit: str = ""
    repeats: int = 5
    """1 where a second call would find the first one's work in a cache."""


class Measured(NamedTuple):
    seconds: float
    count: float
    megabytes: float


def measure(case: Case) -> Measured:
    """The best of a few repeats."""
    action, times, count = case.prepare(), [], None
    while len(times) < case.repeats and sum(times) < ENOUGH_SECONDS:
        began = time.perf_counter()
        count = action()
        times.append(time.perf_counter() - began)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return Measured(
        min(times), float(count) if case.unit else 0, peak / (1e6 if sys.platform == "darwin" else 1e3)
    )


def command(*words: str, **options: Any) -> None:
    subprocess.run([sys.executable, "-m", "dyna_sim", *words], check=True, capture_output=True, **options)


def scratch() -> Path:
    """A new folder, within the case's own."""
    return Path(tempfile.mkdtemp(dir="."))
