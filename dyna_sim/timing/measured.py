"""Durations that users have measured, from a list or a file."""

import csv
import re
from pathlib import Path

from dyna_sim.durations import nanoseconds
from dyna_sim.errors import suggest

MOST_BYTES = 20_000_000
_STARTS_AS_NUMBER = re.compile(r"[-+]?\.?\d|[-+]?(nan|inf)$", re.IGNORECASE)


def with_unit(sample: object, unit: object) -> object:
    """The sample as a duration that names its unit."""
    text = str(sample).strip()
    if not text[-1:].isdigit() and not text.endswith("."):
        return sample
    if not unit:
        raise ValueError(f'{text} has no unit; add one such as unit = "ms" beside samples')
    return f"{text}{unit}"


def read_samples(path: Path, unit: object, column: object) -> list[object]:
    """One duration a line, under an optional header. With `column`, that column of a CSV file."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"the limit is {MOST_BYTES // 10**6} MB; a sample of the durations will do")
        cells = _cells(path.read_text("utf-8-sig").splitlines(), column)
        if not cells:
            raise ValueError("it holds no durations")
        return [_checked(cell, unit, line) for line, cell in cells]
    except (OSError, ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _cells(lines: list[str], column: object) -> list[tuple[int, str]]:
    rows = [
        (line, [cell.strip() for cell in row])
        for line, row in enumerate(csv.reader(lines, skipinitialspace=True), 1)
        if "".join(row).strip() and not row[0].lstrip().startswith("#")
    ]
    if column is not None:
        for at, (_, header) in enumerate(rows):
            if column in header:
                place = header.index(str(column))
                return [(line, "".join(row[place : place + 1])) for line, row in rows[at + 1 :]]
        raise ValueError(f"it has no column {column!r}. {suggest(column, rows[0][1] if rows else [])}")
    for line, row in rows:
        if any(row[1:]):
            raise ValueError(f"line {line} has a comma; name a `column`, or write decimals with a point")
    if [row for _, row in rows[:1]] == [["0"]] and len(rows) > 1 and "." in rows[1][1][0]:
        raise ValueError('line 1 may be a header that pandas wrote; set column = "0", or write it as 0.0')
    first = next((at for at, (_, row) in enumerate(rows) if _STARTS_AS_NUMBER.match(row[0])), len(rows))
    return [(line, row[0]) for line, row in rows[first:]]


def _checked(cell: str, unit: object, line: int) -> object:
    try:
        sample = with_unit(cell, unit)
        nanoseconds(sample)
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None
    return sample
