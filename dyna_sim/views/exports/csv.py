"""Frames as CSV that a spreadsheet opens safely."""

import codecs
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dyna_sim.results.result import Result
from dyna_sim.views.files import replacing

# An apostrophe is among them so that taking one off always gives the text back.
_LIKE_A_FORMULA = r"^(\s*[=+\-@]|[\t\r\n'])"


def save_csv(result: Result, folder: str | Path, frames: Iterable[str] = ()) -> list[Path]:
    """A file for each of these frames; by default for all that were logged."""
    paths = {Path(folder, f"{name}.csv"): result.frame(name) for name in frames or result.manifest.frames}
    for path, frame in paths.items():
        with replacing(path) as file:
            file.write(codecs.BOM_UTF8)  # or Excel would guess another encoding
            pyarrow.csv.write_csv(_guarded(frame), file)
    return list(paths)


def _guarded(frame: pd.DataFrame) -> pa.Table:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    return pa.table([_as_text(column) for column in table.columns], table.column_names)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        parts = [
            pa.DictionaryArray.from_arrays(each.indices, _as_text(each.dictionary)) for each in column.chunks
        ]
        return pa.chunked_array(parts, column.type)
    if column.type in (pa.string(), pa.large_string()):
        return pc.replace_substring_regex(column, _LIKE_A_FORMULA, r"'\1", max_replacements=1)
    return column
