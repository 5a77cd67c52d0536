"""A result's folder: the manifest, and a Parquet data set for each frame.

A part is one file of the same name in each data set. That of `runs` is put in place last, and only then
does the part count; so a writer may die at any moment.
"""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from dyna_sim.errors import ScenarioError
from dyna_sim.memory import PEAK_COPIES, require_memory
from dyna_sim.results.manifest import MANIFEST, Manifest
from dyna_sim.results.schema import COLUMNS, row_bytes

_LOCK, _SCRATCH = ".dyna-sim.lock", ".dyna-sim.partial"
_LITTER = {_LOCK, _SCRATCH, ".DS_Store", "Thumbs.db", "desktop.ini"}
_PART = re.compile(r"part-\d+-\d+\.parquet")
_PARQUET = pyarrow.dataset.ParquetFileFormat(page_checksum_verification=True)
DERIVED = ("figure.png", "report.html", "trace.json", "replay.gif", *(f"csv/{name}.csv" for name in COLUMNS))
"""Files that the package draws from the frames, and that go when the frames are replaced."""


def encode(tables: dict[str, pa.Table]) -> dict[str, bytes]:
    files = {}
    for name, table in tables.items():
        sink = pa.BufferOutputStream()
        pq.write_table(table.unify_dictionaries().combine_chunks(), sink, write_page_checksum=True)
        files[name] = sink.getvalue().to_pybytes()
    return files


def read_frame(folder: Path, name: str, parts: list[str], columns: list[str] | None = None) -> pa.Table:
    paths = [folder / name / part for part in parts]

    def read(some: list[Path]) -> pa.Table:
        data = pyarrow.dataset.dataset(list(map(str, some)), format=_PARQUET)
        fix = "Read some of it, as with pandas.read_parquet(folder, columns=[...], filters=[...])"
        require_memory(folder / name, data.count_rows() * row_bytes(name) * PEAK_COPIES, fix)
        return data.to_table(columns=columns)

    try:
        return read(paths)
    except (OSError, pa.ArrowException):
        for path in paths:  # Arrow does not always say which
            try:
                read([path])
            except (OSError, pa.ArrowException) as error:
                cause = (
                    f"is damaged ({str(error).strip()}); delete it and" if path.exists() else "is missing;"
                )
                raise ScenarioError(
                    f"{path}: {cause} run the scenario again to recompute that part"
                ) from None
        raise


def parts_of(folder: Path, frame: str = "runs") -> list[str]:
    return sorted(path.name for path in (folder / frame).glob("*") if _PART.fullmatch(path.name))


class Store:
    """The one writer of a folder. It alters nothing until it has a part to add."""

    def __init__(self, folder: Path, manifest: Manifest, saved: Manifest | None) -> None:
        self.folder, self._manifest = folder, manifest
        is_same = saved is not None and saved.hash == manifest.hash
        self._is_described = is_same and saved is not None and saved.runs >= manifest.runs
        self._replaces = saved is not None and not is_same
        self._is_cleared = False
        listed = [set(parts_of(folder, name)) for name in manifest.frames]
        self._whole = set.intersection(*listed) if is_same else set()

    @property
    def is_empty(self) -> bool:
        return not self._whole

    def finished_runs(self) -> dict[str, list[range]]:
        finished = defaultdict(list)
        for part in self._whole:
            rows = read_frame(self.folder, "runs", [part], ["arm", "run"]).combine_chunks()
            arms, runs = rows["arm"].chunk(0), rows["run"].to_numpy()
            breaks = np.flatnonzero((np.diff(runs) != 1) | (np.diff(arms.indices) != 0)) + 1
            for start, stop in zip([0, *breaks], [*breaks, len(runs)], strict=True):
                finished[arms[start].as_py()].append(range(runs[start], runs[stop - 1] + 1))
        return finished

    def add(self, arm: int, run: int, files: dict[str, bytes]) -> None:
        """Saves a part, named after its first run."""
        part = f"part-{arm:06d}-{run:08d}.parquet"
        try:
            if not self._is_cleared:
                self._clear()
            for name in sorted(files, key=lambda name: name == "runs"):
                (self.folder / name).mkdir(exist_ok=True)
                self._write(self.folder / name / part, files[name])
            self._whole.add(part)
        except OSError as error:
            advice = "Finished runs are kept, and the same command goes on from them"
            raise OSError(error.errno, f"cannot save in {self.folder}: {error.strerror}. {advice}") from None

    def _clear(self) -> None:
        """Leaves only whole parts of this scenario. `runs` goes first, so no half-deleted part counts."""
        for name in COLUMNS:
            for part in set(parts_of(self.folder, name)) - self._whole:
                (self.folder / name / part).unlink()
            with suppress(OSError):
                (self.folder / name).rmdir()  # if it is empty
        for name in DERIVED if self._replaces else ():
            (self.folder / name).unlink(missing_ok=True)
        if not self._is_described:
            self._write(self.folder / MANIFEST, self._manifest.text().encode())
        self._is_cleared = True

    def _write(self, path: Path, content: bytes) -> None:
        scratch = self.folder / _SCRATCH
        try:
            with scratch.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def _saved_manifest(folder: Path, manifest: Manifest, overwrite: bool) -> Manifest | None:
    """Refuses a folder that holds something else."""
    if folder.exists() and not folder.is_dir():
        raise ScenarioError(f"{folder}: is a file; choose a folder for the result")
    if not folder.exists() or all(path.name in _LITTER for path in folder.iterdir()):
        return None
    if not (folder / MANIFEST).exists():
        raise ScenarioError(f"{folder}: is not empty and holds no result; choose another folder")
    saved = Manifest.read(folder)
    if saved.hash != manifest.hash and not overwrite:
        raise ScenarioError(
            f"{folder}: holds a result of other settings or other code; "
            "choose another folder, or replace it with --overwrite (overwrite=True)"
        )
    return saved


@contextmanager
def writing(folder: Path, manifest: Manifest, overwrite: bool) -> Iterator[Store]:
    """Waits for any other writer of the folder."""
    _saved_manifest(folder, manifest, overwrite)  # before leaving so much as a lock there
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another writer of {folder}", file=sys.stderr)
        lock.acquire()
    try:
        yield Store(folder, manifest, _saved_manifest(folder, manifest, overwrite))
    finally:
        lock.release()
