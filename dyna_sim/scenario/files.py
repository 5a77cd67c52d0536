"""Finds and reads scenario files, bundled ones included."""

import re
import tomllib
from pathlib import Path
from typing import Any

from dyna_sim.errors import ScenarioError, suggest

BUNDLED = Path(__file__).parents[1] / "bundled"
MOST_BYTES = 50_000_000


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.toml"), key=lambda path: path.stem)}


def locate(name_or_path: str | Path) -> Path:
    path = Path(name_or_path).expanduser()
    if path.is_file():
        return path
    if str(name_or_path) in bundled():
        return bundled()[str(name_or_path)]
    raise ScenarioError(
        f"{name_or_path}: no such file or bundled scenario. {suggest(name_or_path, bundled())}"
    )


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ScenarioError(f"{path}: a scenario file may hold at most {MOST_BYTES // 10**6} MB")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise ScenarioError(f"{path}: is not UTF-8 text; save it with the encoding UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ScenarioError(f"{path}: is not valid TOML: {error}") from None
    except OSError as error:
        raise ScenarioError(f"{path}: {error.strerror}") from None


def read_assignment(text: str) -> tuple[str, Any]:
    """KEY=VALUE from the command line. The value is TOML, but text needs no quotes."""
    key, equals, value = (piece.strip() for piece in text.partition("="))
    if not key or not equals:
        raise ScenarioError(f"--set {text}: expected KEY=VALUE, such as schedule.k=50")
    return key.replace('"', ""), _read_value(value)


def _read_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        if items := re.fullmatch(r"\[([^\[\]{}]*)\]", text):
            return [_read_value(item.strip()) for item in items[1].split(",")]
        if text.startswith(("{", "[")):
            raise ScenarioError(f"--set: {text} is not valid TOML: {error}") from None
        return text
