"""A result's folder: the manifest, and a Parquet data set for each frame.

A part is one file of the same name in each data set. That of `runs` is put in place last, and only then
does the part count; so a writer may die at any moment.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from dyna_sim.errors import ScenarioError
from dyna_sim.results.manifest import MANIFEST, Manifest
from dyna_sim.results.schema import COLUMNS

_LOCK, _SCRATCH = ".dyna-sim.lock", ".dyna-sim.partial"
_LITTER = {_LOCK, _SCRATCH, ".DS_Store", "Thumbs.db", "desktop.ini"}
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
    options = pyarrow.dataset.ParquetFragmentScanOptions(page_checksum_verification=True)
    parquet = pyarrow.dataset.ParquetFileFormat(default_fragment_scan_options=options)

    def read(some: list[Path]) -> pa.Table:
        return pyarrow.dataset.dataset(list(map(str, some)), format=parquet).to_table(columns=columns)

    try:
        return read(paths)
    except (OSError, pa.ArrowException):
        for path in paths:  # Arrow does not always say which
            try:
                read([path])
            except (OSError, pa.ArrowException) as error:
                cause = f"is damaged ({str(error).strip()})" if path.exists() else "is missing"
                fix = (
                    f"delete {folder / 'runs' / path.name} and run the scenario again to recompute that part"
                )
                raise ScenarioError(f"{path}: {cause}; {fix}") from None
        raise


def finished_parts(folder: Path) -> list[str]:
    return sorted(path.name for path in (folder / "runs").glob("part-*.parquet"))


class Store:
    """The one writer of a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def finished_runs(self) -> dict[str, list[int]]:
        parts = finished_parts(self.folder)
        if not parts:
            return {}
        runs = read_frame(self.folder, "runs", parts, ["arm", "run"]).to_pandas()
        return {arm: rows.tolist() for arm, rows in runs.groupby("arm", observed=True)["run"]}

    def add(self, arm: int, run: int, files: dict[str, bytes]) -> None:
        """Saves a part, named after its first run."""
        part = f"part-{arm:06d}-{run:08d}.parquet"
        for name in sorted(files, key=lambda name: name == "runs"):
            (self.folder / name).mkdir(exist_ok=True)
            self._write(self.folder / name / part, files[name])

    def prepare(self, manifest: Manifest, overwrite: bool) -> None:
        saved = _saved_manifest(self.folder, manifest, overwrite)
        if saved and saved.hash != manifest.hash:
            for part in finished_parts(self.folder):
                (self.folder / "runs" / part).unlink()
            for name in DERIVED:
                (self.folder / name).unlink(missing_ok=True)
        finished = set(finished_parts(self.folder))
        for name in COLUMNS:
            for path in (self.folder / name).glob("part-*.parquet"):
                if path.name not in finished:
                    path.unlink()
        if saved is None or saved.hash != manifest.hash or saved.runs < manifest.runs:
            self._write(self.folder / MANIFEST, manifest.text().encode())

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
    """Waits for any other writer, and leaves only whole parts of this scenario in the folder."""
    _saved_manifest(folder, manifest, overwrite)  # before leaving so much as a lock there
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another writer of {folder}", file=sys.stderr)
        lock.acquire()
    try:
        store = Store(folder)
        store.prepare(manifest, overwrite)
        yield store
    finally:
        lock.release()
