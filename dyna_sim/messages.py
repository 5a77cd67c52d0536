"""Turns a failed validation into one message that names the place and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from dyna_sim.errors import KeyProblem, ScenarioError

_EXPECTED = {
    "tuple_type": "a list; in TOML a list of tables takes double brackets, [[like.this]]",
    "model_type": "a table",
    "dict_type": "a table",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "float_parsing": "a number",
}


@contextmanager
def explained(source: str | None, *path: str) -> Iterator[None]:
    """Reports a mistake made within as a `ScenarioError`. `path` leads to the table being read."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors(include_url=False)[0]
        cause = problem.get("ctx", {}).get("error")
        place = [*path, *problem["loc"], *([cause.key] if isinstance(cause, KeyProblem) else [])]
        raise ScenarioError(_message(source, place, str(cause or _describe(problem)))) from None
    except KeyProblem as error:
        raise ScenarioError(_message(source, [*path, error.key], str(error))) from None


def _message(source: str | None, place: list[Any], cause: str) -> str:
    dotted = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in place).lstrip(".")
    return ": ".join(filter(None, [source, dotted, cause]))


def _describe(problem: Any) -> str:
    if problem["type"] == "missing":
        return "is missing"
    given = repr(problem["input"])
    given = given if len(given) <= 60 else given[:57] + "..."
    if problem["type"] in _EXPECTED:
        return f"got {given}, but expected {_EXPECTED[problem['type']]}"
    return (
        f"got {given}, but it {problem['msg'].removeprefix('Input ')}"
        if problem["msg"].startswith("Input")
        else f"got {given}. {problem['msg']}"
    )
