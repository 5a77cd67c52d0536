"""The keys that say where a map comes from. Validation folds them all into `map`."""

from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError, ValidationInfo

from dyna_sim.errors import suggest
from dyna_sim.settings import KeyProblem, PositiveCount, Settings
from dyna_sim.worlds.files import blaming, path_of, read_text
from dyna_sim.worlds.generated import GENERATORS, generated_map
from dyna_sim.worlds.map_formats import ALPHABETS, Drawing, read_map, read_problem
from dyna_sim.worlds.maps import marked, read_cells, shape_of

SOURCES = ("map", "file", "generate")
Folded = Annotated[Any, Field(exclude=True, repr=False)]
"""A key that validation folds into another, so that dumps do without it."""

_PROBLEM = TypeAdapter(PositiveCount)
_read_map = lru_cache(maxsize=8)(read_map)  # the arms of a sweep mostly share a map


class MapKeys(Settings):
    rivals = (set(SOURCES), *map(set, product(("problems", "problem"), ("start", "goal"))))

    file: Folded = None
    format: Folded = None
    generate: Annotated[Folded, GENERATORS] = None
    problems: Folded = None
    problem: Folded = None


def fold_map(table: dict[str, Any], info: ValidationInfo) -> tuple[dict[str, Any], str]:
    """The table with a clean `map` in place of the keys that led to it, and the format that it was in."""
    drawing = _draw(table, info)
    text = _place_problem(table, drawing, info) if _given(table, "problems", "problem") else None
    text = text or _place_marks(table, drawing)
    if drawing.format == "movingai" and not ("S" in text and "G" in text):
        advice = 'give problems = "FILE.scen" and problem = N, or start and goal'
        raise KeyProblem(_given(table, *SOURCES)[0], f"a Moving AI map has no start or goal; {advice}")
    if "S" not in text:
        letter = next(theirs for theirs, ours in ALPHABETS[drawing.format].items() if ours == "S")
        advice = f"mark one with {letter}, or give start = [row, column]"
        raise KeyProblem(_given(table, *SOURCES)[0], f"the map has no start; {advice}")
    folded = {*MapKeys.model_fields, "start", "goal"}
    return {key: value for key, value in table.items() if key not in folded} | {"map": text}, drawing.format


def _given(table: dict[str, Any], *keys: str) -> list[str]:
    return [key for key in keys if table.get(key) is not None]


def _draw(table: dict[str, Any], info: ValidationInfo) -> Drawing:
    sources, format = _given(table, *SOURCES), table.get("format")
    if not sources:
        raise KeyProblem("map", "a maze needs a map, a file or generate")
    if len(sources) > 1:
        raise KeyProblem(sources[1], f"give either {sources[0]} or {sources[1]}, not both")
    if format is not None and format not in list(ALPHABETS):
        raise KeyProblem("format", f"unknown format {format!r}. {suggest(format, ALPHABETS)}")
    if sources == ["generate"]:
        return _generate(table, info)
    path = path_of(table["file"], info) if sources == ["file"] else None
    with blaming(sources[0], path):
        return _read_map(read_text(path) if path else _as_text(table["map"]), format)


def _generate(table: dict[str, Any], info: ValidationInfo) -> Drawing:
    if _given(table, "format"):
        raise KeyProblem("format", "has no effect on a generated maze")
    try:
        return Drawing(generated_map(GENERATORS.validate(table["generate"], info)), "dyna", [])
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error", first["msg"])
        key = first["loc"][0] if first["loc"] else getattr(cause, "key", "kind")
        raise KeyProblem(f"generate.{key}", str(cause)) from None
    except KeyProblem as error:
        raise KeyProblem(f"generate.{error.key}", str(error)) from None
    except ValueError as error:
        raise KeyProblem("generate", str(error)) from None


def _as_text(given: object) -> str:
    """Text, a list of rows, or a grid of letters or numbers."""
    if isinstance(given, str):
        if "\n" not in given and Path(given).suffix in (".txt", ".csv", ".map"):
            raise ValueError(f'{given!r} looks like the name of a file; write file = "{given}"')
        return given
    rows = given.tolist() if isinstance(given, np.ndarray) else given
    if not (isinstance(rows, list | tuple) and all(isinstance(row, str | list | tuple) for row in rows)):
        raise ValueError(f"expected text or a list of rows, got {type(given).__name__}")
    return "\n".join(row if isinstance(row, str) else ",".join(map(str, row)) for row in rows)


def _place_marks(table: dict[str, Any], drawing: Drawing) -> str:
    with blaming("start"):
        start = read_cells(table.get("start"))
    with blaming("goal"):
        goal = read_cells(table.get("goal"))
    return marked(drawing.text, start, goal, drawing.lines)


def _place_problem(table: dict[str, Any], drawing: Drawing, info: ValidationInfo) -> str:
    if clash := _given(table, "start", "goal"):
        raise KeyProblem(clash[0], "give either problems and problem, or start and goal")
    if not _given(table, "problems"):
        raise KeyProblem("problem", 'needs problems = "FILE.scen"')
    try:
        problem = _PROBLEM.validate_python(table.get("problem"))
    except ValidationError:
        raise KeyProblem("problem", "say which of the problems to take, counting from 1") from None
    path = path_of(table["problems"], info)
    with blaming("problems", path):
        line, start, goal = read_problem(read_text(path), problem, shape_of(drawing.text))
        try:
            return marked(drawing.text, start, goal, drawing.lines)
        except KeyProblem as error:
            raise ValueError(f"line {line}: {error}") from None
