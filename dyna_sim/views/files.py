"""Files that are written whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dyna_sim.errors import ScenarioError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if path.is_dir():
        raise ScenarioError(f"{path}: is a folder; name a file")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with scratch.open("wb") as file:
            yield file
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
