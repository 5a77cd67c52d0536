"""Transitions as their author wrote them: one row an outcome, with states and actions by number or name."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MOST_ROWS = 5_000_000
LABELS = ("state", "action", "next_state")

_SPELLINGS = {
    "state": "state s from from_state current_state source idstatefrom",
    "action": "action a idaction",
    "next_state": "next_state next s' s′ s_next s_prime sp s2 ns to to_state new_state target idstateto",
    "probability": "probability p prob chance transition_probability",
    "reward": "reward r",
    "terminal": "terminal terminated done is_terminal is_done",
}
_COLUMNS = {word.replace("_", ""): column for column, words in _SPELLINGS.items() for word in words.split()}
_FLAGS = dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], True) | dict.fromkeys(
    ["0", "0.0", "false", "f", "no", "n", ""], False
)
_WHOLE = re.compile(r"\+?(\d{1,18})(?:[.,]0+)?")


class Rows:
    """Columns of equal length. Rows are equal when their content is, wherever it came from."""

    def __init__(self, columns: dict[str, NDArray[Any]], lines: NDArray[Any] | None = None) -> None:
        self.columns, self.lines = columns, lines
        digest = hashlib.sha256()
        for name, column in sorted(columns.items()):
            digest.update(f"{name}{column.dtype}{len(column)}".encode())
            digest.update("\0".join(column).encode() if column.dtype == object else column.tobytes())
        self._digest = digest.digest()

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self["state"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"<{len(self)} transitions>"

    def place(self, row: int) -> str:
        """What a message about a row begins with."""
        return "" if self.lines is None else f"line {self.lines[row]}: "

    def dump(self) -> dict[str, list[Any]]:
        return {name: column.tolist() for name, column in self.columns.items()}


def check_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise ValueError(f"{count:,} transitions are past the limit of {MOST_ROWS:,}")


def column_named(heading: object) -> str | None:
    return _COLUMNS.get(re.sub(r"\(.*\)|[\s_.#-]", "", str(heading).lower()))


def label(given: object) -> int | str:
    """A state or action: 3, "3" and 3.0 are one number, and anything else is a name."""
    text = unicodedata.normalize("NFC", str(given).strip())
    whole = _WHOLE.fullmatch(text)
    return int(whole[1]) if whole else text


def read_rows(frame: pd.DataFrame, lines: NDArray[Any] | None = None) -> Rows:
    """Rows from a frame of text or numbers, with any usual spelling of the headings."""
    check_rows(len(frame))
    found = _find_columns(frame.columns)
    if frame.empty:
        raise ValueError("there are no transitions")
    columns = {"probability": np.ones(len(frame))}
    for name, position in found.items():
        columns[name] = _convert(frame.iloc[:, position], name, lines)
    if object in (columns["state"].dtype, columns["next_state"].dtype):
        columns |= {name: as_names(columns[name]) for name in ("state", "next_state")}
    return Rows({name: columns[name] for name in _SPELLINGS if name in columns}, lines)


def as_names(labels: NDArray[Any]) -> NDArray[Any]:
    return labels if labels.dtype == object else labels.astype(str).astype(object)


def _find_columns(headings: Iterable[object]) -> Mapping[str, int]:
    found: dict[str, int] = {}
    spare = []
    for position, heading in enumerate(headings):
        if (name := column_named(heading)) is None:
            spare.append(str(heading).lower())
        elif found.setdefault(name, position) != position:
            raise ValueError(f"two columns give the {name}")
    for name in _SPELLINGS:
        near = get_close_matches(name, spare, n=1, cutoff=0.7)
        if name not in found and (near or name not in ("probability", "terminal")):
            advice = f"rename {near[0]!r} if that is it" if near else f"they are {', '.join(_SPELLINGS)}"
            raise ValueError(f"there is no column {name!r}; {advice}")
    return found


def _convert(column: pd.Series, name: str, lines: NDArray[Any] | None) -> NDArray[Any]:
    """Each distinct cell is read once, so long files are quick."""
    if name in LABELS and column.dtype.kind in "iu" and column.min() >= 0:
        return column.to_numpy(np.int64, copy=True)
    if name in ("reward", "probability") and (numbers := _plain_numbers(column, name)) is not None:
        return numbers
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    values = []
    for code, cell in enumerate(cells.tolist()):
        text = "" if cell is None or cell != cell else str(cell).strip()
        try:
            values.append(_read_cell(text, name))
        except ValueError as error:
            row = int(np.argmax(codes == code))
            place = f"row {row + 1}" if lines is None else f"line {lines[row]}"
            raise ValueError(f"{place}: the {name} {f'{text!r} {error}' if text else 'is missing'}") from None
    named = any(isinstance(value, str) for value in values)
    return (np.array(list(map(str, values)), object) if named else np.array(values))[codes]


def _plain_numbers(column: pd.Series, name: str) -> NDArray[np.float64] | None:
    try:
        numbers = column.astype(float).to_numpy(copy=True)
    except (TypeError, ValueError):
        return None
    sound = np.isfinite(numbers) if name == "reward" else (numbers >= 0) & (numbers <= 1 + 1e-9)
    return numbers if sound.all() else None


def _read_cell(text: str, name: str) -> Any:
    if name == "terminal":
        if text.lower() not in _FLAGS:
            raise ValueError("is neither true nor false")
        return _FLAGS[text.lower()]
    if not text:
        raise ValueError
    if name in LABELS:
        return label(text)
    number = _read_number(text)
    if name == "probability" and not 0 <= number <= 1 + 1e-9:
        raise ValueError("is not between 0 and 1")
    return number


def _read_number(text: str) -> float:
    """0.8, 0,8, 4/5 or 80%."""
    text = text.replace("−", "-")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError("could have a decimal comma or a separator of thousands; write it without")
    try:
        plain = text.removesuffix("%").replace(",", ".")
        number = float(Fraction(plain) if "/" in plain else plain) / (100 if text.endswith("%") else 1)
    except (ValueError, ArithmeticError):
        number = np.nan
    if not np.isfinite(number):
        raise ValueError("is not a finite number")
    return number
