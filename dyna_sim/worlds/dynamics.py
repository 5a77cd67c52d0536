"""Decorators for a world's compiled part, which supply the methods that most worlds have alike."""

from typing import Any

from dyna_sim.compiling import Class, part


class _Numbered:
    def arrival(self, outcome: Any) -> Any:
        return outcome

    def truncates(self) -> bool:
        return False


class _Observed:
    """States are records in `scratch`. Numba cannot return one in a tuple, so `step` gives its row."""

    def arrival(self: Any, outcome: int) -> Any:
        return self.scratch[outcome]

    truncates = _Numbered.truncates


def numbered_part(cls: Class) -> Class:
    return part(cls, _Numbered)


def observed_part(cls: Class) -> Class:
    return part(cls, _Observed)
