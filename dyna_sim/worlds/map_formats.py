"""Reads maps as other programs write them."""

import re
from typing import NamedTuple

from dyna_sim.worlds.maps import LETTERS, MOST_CELLS, Cells, check_size

# What each format's letters are in ours.
ALPHABETS: dict[str, dict[str, str]] = {
    name: dict(zip(theirs, ours, strict=True))
    for name, theirs, ours in [
        ("dyna", LETTERS, LETTERS),
        ("frozenlake", "SFHG", "S.XG"),
        ("numbers", "012345", ".#SGX~"),
        ("mushroom", "#.SG*", "#.SGX"),
        ("simple_rl", "w-agl", "#.SG~"),
        ("movingai", ".GS@OTW", "...####"),
    ]
}

_SEPARATOR = re.compile(r" *[,;\t] *| +")
_MOVING_AI_HEADER = re.compile(r"(type|height|width)\s+(\S+)|map")

Row = str | list[str]


class Drawing(NamedTuple):
    text: str
    format: str
    lines: list[int]
    """The line of the source that each row came from."""


def read_map(source: str, format: str | None = None) -> Drawing:
    """A map in our own letters. Without a format, the letters must tell which it is."""
    lines = _filled_lines(source)
    header = _take_header(lines) if format in (None, "movingai") else {}
    if not lines:
        raise ValueError("the map is empty")
    rows = _split(lines)
    symbols = {symbol: _plain(symbol) for symbol in set().union(*rows.values())}
    format = "movingai" if header else format or _recognise(rows, symbols)
    letters = _translate(rows, symbols, format)
    _check_shape(rows, header)
    text = "\n".join("".join(map(letters.__getitem__, row)) for row in rows.values())
    return Drawing(text, format, list(rows))


def _filled_lines(source: str) -> dict[int, str]:
    if max(source.count("\n"), source.count("\r")) > MOST_CELLS:
        raise ValueError(f"the map is past the limit of {MOST_CELLS:,} cells")
    lines = enumerate(source.replace('"', "").replace("\xa0", " ").splitlines(), 1)
    filled = {number: line.rstrip(" \t,;").lstrip() for number, line in lines}
    return {n: line for n, line in filled.items() if line and line != "sep=" and line != "\x1a"}


def _take_header(lines: dict[int, str]) -> dict[str, str]:
    header = {}
    for number in list(lines)[:4]:
        if not (entry := _MOVING_AI_HEADER.fullmatch(lines[number].lower())):
            break
        header[entry[1]] = entry[2]
        del lines[number]
    return header


def _split(lines: dict[int, str]) -> dict[int, Row]:
    """Each line's cells: its characters, or its fields if the first line has separators."""
    first = next(iter(lines.values()))
    separated = _SEPARATOR.search(first)
    check_size(len(lines), len(_SEPARATOR.split(first, MOST_CELLS)) if separated else len(first))
    if not separated:
        return dict(lines)
    return {number: _SEPARATOR.split(line, MOST_CELLS) for number, line in lines.items()}


def _plain(symbol: str) -> str:
    """Spreadsheets and `numpy.savetxt` write 1 as 1.0 or 1.000e+00."""
    whole = re.fullmatch(r"(\d)(?:\.0*)?(?:[eE]\+?0+)?", symbol)
    return whole[1] if whole else symbol


def _recognise(rows: dict[int, Row], symbols: dict[str, str]) -> str:
    """The format that knows most of the symbols. Those that tie agree on them, but for Moving AI."""
    used = set(symbols.values())
    format = max(ALPHABETS, key=lambda name: len(used & ALPHABETS[name].keys()))
    if format == "movingai" and used <= ALPHABETS[format].keys():
        letter = min(used - set(LETTERS))
        raise ValueError(
            f"line {_first(rows, {letter})[0]} has the letter {letter!r}, as in Moving AI maps, but there is "
            'no header. Set format = "movingai" if it is one, in which S and G are open ground; '
            f"otherwise use {' '.join(LETTERS)}"
        )
    if format == "numbers":
        _refuse_column_numbers(rows)
    return "dyna" if format == "movingai" else format


def _refuse_column_numbers(rows: dict[int, Row]) -> None:
    (number, first), *rest = rows.items()
    counts_up = any(list(first) == [str(n + base) for n in range(len(first))] for base in (0, 1))
    if counts_up and len(first) > 2 and any("2" in row for _, row in rest):
        raise ValueError(
            f"line {number} could be a row of the map, or a header that numbers the columns. "
            'Remove it, or set format = "numbers" to keep it'
        )


def _translate(rows: dict[int, Row], symbols: dict[str, str], format: str) -> dict[str, str]:
    alphabet = ALPHABETS[format]
    if unknown := {symbol for symbol, plain in symbols.items() if plain not in alphabet}:
        line, column, symbol = _first(rows, unknown)
        found = f"the unknown letter {symbol[:20]!r}" if symbol else "an empty cell"
        others = [name for name in ALPHABETS if symbols[symbol] in ALPHABETS[name]]
        hint = f" ({symbol} belongs to format {others[0]!r}; formats do not mix)" if others else ""
        if line == next(iter(rows)) and re.search(r"[^\W\d]{2}", " ".join(rows[line])):
            hint = ". If the line is a title or a header, remove it"
        raise ValueError(f"line {line}, column {column} has {found}; use {' '.join(alphabet)}{hint}")
    return {symbol: alphabet[plain] for symbol, plain in symbols.items()}


def _first(rows: dict[int, Row], symbols: set[str]) -> tuple[int, int, str]:
    line = next(number for number, row in rows.items() if not symbols.isdisjoint(row))
    return next((line, column, each) for column, each in enumerate(rows[line], 1) if each in symbols)


def _check_shape(rows: dict[int, Row], header: dict[str, str]) -> None:
    first = next(iter(rows))
    width = len(rows[first])
    for number, row in rows.items():
        if len(row) != width:
            raise ValueError(f"the map is ragged: line {number} has {len(row)} cells, line {first} {width}")
    for key, found in ("height", len(rows)), ("width", width):
        if header.get(key, str(found)) != str(found):
            raise ValueError(f"the header gives a {key} of {header[key]}, but the map's is {found}")


def read_problem(source: str, problem: int, shape: tuple[int, int]) -> tuple[int, Cells, Cells]:
    """The line, start and goal of a problem in a Moving AI .scen file."""
    lines = [each for each in _filled_lines(source).items() if not each[1].lower().startswith("version")]
    if not 1 <= problem <= len(lines):
        raise ValueError(f"there is no problem {problem}; the file has {len(lines)}, numbered from 1")
    number, line = lines[problem - 1]
    try:  # from the right, since the map's name may have spaces
        width, height, start_x, start_y, goal_x, goal_y = map(int, line.split()[2:][-7:-1])
    except ValueError:
        fields = "bucket, map, width, height, start x, start y, goal x, goal y and length"
        raise ValueError(f"line {number} should give {fields}") from None
    if (height, width) != shape:
        sizes = f"{width} wide and {height} high, but this one is {shape[1]} wide and {shape[0]} high"
        raise ValueError(f"line {number} is for a map {sizes}")
    return number, ((start_y, start_x),), ((goal_y, goal_x),)
