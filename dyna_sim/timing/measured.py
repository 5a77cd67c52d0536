"""Durations that users have measured, from a list or a file."""

import csv
import re
from pathlib import Path

from dyna_sim.durations import nanoseconds
from dyna_sim.errors import suggest

MOST_BYTES = 20_000_000
_STARTS_AS_NUMBER = re.compile(r"[-+]?\.?\d|[-+]?(nan|inf)$", re.IGNORECASE)
_NO_VALUE = re.compile(r"(#[A-Z/0]+[!?]|#?n/?a|null|none|-+|\?)\s*(?:[,;\t]|$)", re.IGNORECASE)
_QUALIFIED = re.compile(r"([<>~≈]|[a-z.]+ )\s*\d+\.\d+\s*[a-zµ]*")  # "about 1.25"

Rows = list[tuple[int, list[str]]]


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
    rows = _rows(lines)
    if column is not None:
        return _named_column(rows, str(column))
    if [row for _, row in rows[:1]] == [["0"]] and len(rows) > 1 and "." in rows[1][1][0]:
        raise ValueError('line 1 may be a header that pandas wrote; set column = "0", or write it as 0.0')
    first = next((at for at, (_, row) in enumerate(rows) if any(map(_is_value, row))), len(rows))
    places = {place for _, row in rows[first:] for place, cell in enumerate(row) if _is_value(cell)}
    if len(places) > 1:
        line = next(line for line, row in rows[first:] if any(map(_is_value, row[min(places) + 1 :])))
        raise ValueError(f"line {line} has several numbers; name a `column`, or write decimals with a point")
    return _column(rows[first:], min(places, default=0))


def _rows(lines: list[str]) -> Rows:
    filled = {number: line for number, line in enumerate(lines, 1) if line.strip(" \t,;")}
    filled = {n: line for n, line in filled.items() if _NO_VALUE.match(line) or line.lstrip()[0] != "#"}
    last = next(reversed(filled.values()), "").strip()
    separator = next((each for each in "\t;" if each in last), ",")
    reader = csv.reader(filled.values(), delimiter=separator, skipinitialspace=True)
    numbers = list(filled)
    rows = [(numbers[reader.line_num - 1], [cell.strip() for cell in row]) for row in reader]
    return rows if separator == "," else [(n, list(map(_with_point, row))) for n, row in rows]


def _with_point(cell: str) -> str:
    """Where commas do not separate fields, they mark decimals; 1,000 stays, to be refused as unclear."""
    is_decimal = _STARTS_AS_NUMBER.match(cell) and not re.match(r"[1-9]\d{0,2},\d{3}(?!\d)", cell)
    return cell.replace(",", ".") if is_decimal else cell


def _is_value(cell: str) -> bool:
    """Whether a cell was meant as a measurement, so that a bad one is not taken for a heading."""
    return bool(_STARTS_AS_NUMBER.match(cell) or _NO_VALUE.match(cell) or _QUALIFIED.fullmatch(cell))


def _named_column(rows: Rows, name: str) -> list[tuple[int, str]]:
    for at, (_, header) in enumerate(rows):
        headings = [heading.casefold() for heading in header]
        if name.casefold() in headings:
            return _column(
                rows[at + 1 :], header.index(name) if name in header else headings.index(name.casefold())
            )
    raise ValueError(f"it has no column {name!r}. {suggest(name, rows[0][1]) if rows else 'It is empty.'}")


def _column(rows: Rows, place: int) -> list[tuple[int, str]]:
    return [(line, "".join(row[place : place + 1])) for line, row in rows]


def _checked(cell: str, unit: object, line: int) -> object:
    try:
        sample = with_unit(cell, unit)
        nanoseconds(sample)
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None
    return sample
