"""From Arrow tables, in memory or saved, to pandas frames that do not depend on how work was divided."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dyna_sim.errors import ScenarioError
from dyna_sim.results.manifest import Manifest
from dyna_sim.results.schema import CATEGORIES, NULLABLE
from dyna_sim.results.storage import parts_of, read_frame

Source = Callable[[str], pa.Table]
"""Gives the table of a frame's name, once."""


def in_memory(parts: list[dict[str, pa.Table]]) -> Source:
    return partial(_take, parts)


def _take(parts: list[dict[str, pa.Table]], name: str) -> pa.Table:
    return pa.concat_tables([part.pop(name) for part in parts])


def on_disk(folder: Path, manifest: Manifest) -> Source:
    """The parts that are there now, so that frames agree even while a writer adds more."""
    return partial(_read, folder.resolve(), parts_of(folder), manifest)


def _read(folder: Path, parts: list[str], manifest: Manifest, name: str) -> pa.Table:
    if Manifest.read(folder).hash != manifest.hash:
        raise ScenarioError(f"{folder}: has been overwritten since this result was opened")
    table = read_frame(folder, name, parts)
    if (pc.max(table["run"]).as_py() or 0) >= manifest.runs:
        table = table.filter(pc.field("run") < manifest.runs)
    return table


def to_frame(name: str, table: pa.Table, manifest: Manifest) -> pd.DataFrame:
    frame = table.to_pandas().astype(NULLABLE.get(name, {}))
    known = CATEGORIES | {
        "arm": list(manifest.arms),
        "variant": list(dict.fromkeys(arm["variant"] for arm in manifest.arms.values())),
    }
    for column in frame.select_dtypes("category"):
        values = frame[column].cat
        if column in known:
            frame[column] = values.set_categories(list(known[column]))
        else:
            used = np.bincount(values.codes[values.codes >= 0], minlength=len(values.categories)) > 0
            frame[column] = values.set_categories(sorted(values.categories[used]))
    order = frame["arm"].cat.codes.to_numpy().astype(np.int64) << 32 | frame["run"].to_numpy()
    if (order[1:] < order[:-1]).any():
        frame = frame.take(np.argsort(order, kind="stable")).reset_index(drop=True)
    return frame
