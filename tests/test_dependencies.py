"""What the package needs of other packages. Run these first when raising an upper bound."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest
import simpy

from dyna_sim.callbacks import Callback, call_back
from dyna_sim.compiling import compiled, kernel, part
from dyna_sim.timing.clock import Bell, Clock

ROOT = Path(__file__).parents[1]


def imported_packages():
    for file in (ROOT / "dyna_sim").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (each.name.partition(".")[0] for each in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    lines = [*project["dependencies"], *extras["gymnasium"], *extras["dask"]]
    declared = {name for line in lines for name in re.findall(r"(?:^|\[)([\w-]+)", line)}
    foreign = set(imported_packages()) - sys.stdlib_module_names - {"dyna_sim"}
    owners = packages_distributions()
    needed = {owners[name][0].lower().replace("_", "-") for name in foreign}
    assert "simpy" in needed and needed - declared == set()


def test_bells_take_their_turn_among_simpys_own_events():
    env, woken = Clock(), []
    env.run(3)
    events = [env.timeout(2), Bell(env, 1).after(2), env.timeout(2), Bell(env, 0).after(2), env.timeout(1)]
    for number, event in enumerate(events):
        event.callbacks.append(lambda event, number=number: woken.append((env.now, number, event.ok)))
    env.run()
    assert woken == [(4, 4, True), (5, 3, True), (5, 0, True), (5, 1, True), (5, 2, True)]
    assert (simpy.events.URGENT, simpy.events.NORMAL) == (0, 1)


@compiled
def entry(table, at):
    return table[at]


@part
class Row(NamedTuple):
    table: np.ndarray

    def read(self, at):
        return entry(self.table, at)


def read(row, at):
    return row.read(at)


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs NUMBA_BOUNDSCHECK=1")
def test_bounds_checks_reach_inlined_parts():
    row = Row(np.arange(3))
    assert kernel(read, row, 0)(row, 2) == 2
    with pytest.raises(IndexError):
        kernel(read, row, 0)(row, 3)


def count_up(callback, last):
    for number in range(last):
        call_back(callback, number)


def test_compiled_code_calls_python_passes_its_error_on_and_leaks_no_reference():
    seen = []

    def note(number):
        seen.append(number)
        return 1 / (3 - number)

    callback = Callback(note)
    references = sys.getrefcount(note)
    kernel(count_up, callback, 0)(callback, 3)
    assert sys.getrefcount(note) == references
    with pytest.raises(ZeroDivisionError):
        kernel(count_up, callback, 0)(callback, 9)
    assert seen == [0, 1, 2, 0, 1, 2, 3]
