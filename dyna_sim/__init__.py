"""A discrete-event simulator of Sutton's Dyna, in which thinking takes time."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `dyna-sim --help` does not wait for Numba and pandas.
_HOMES = {
    "RunError": "errors",
    "ScenarioError": "errors",
    "Maze": "worlds.maze",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
