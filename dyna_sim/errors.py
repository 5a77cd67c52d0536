"""The errors that users see."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class ScenarioError(ValueError):
    """A user's mistake. The message names the place and the cause."""


class CannotReplay(ScenarioError):
    """A saved result names code or an environment that is no longer at hand."""


class RunError(RuntimeError):
    """A run that could not go on. The message names the arm, the run and the simulated time."""

    result: Any = None
    """The runs of the study that had finished, if any."""


class RunFault(Exception):
    """What stops a run, raised where the arm and the run are not known. It reaches users as a `RunError`."""


class KeyProblem(ValueError):
    """Raised while validating a table, to blame one of its keys."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.key, str(self))


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists some."""
    choices = list(known)
    if nearest := get_close_matches(str(word), choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    between = "; " if any("," in choice for choice in choices) else ", "
    return f"Choose from: {between.join(choices[:30] + ['...'] * (len(choices) > 30))}."
