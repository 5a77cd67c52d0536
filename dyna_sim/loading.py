"""Opens a saved result. This needs neither SimPy nor Numba, and runs no code of the user's."""

import warnings
from pathlib import Path
from typing import Any

from dyna_sim.errors import ScenarioError
from dyna_sim.results.frames import on_disk
from dyna_sim.results.manifest import Manifest
from dyna_sim.results.result import Result
from dyna_sim.results.storage import parts_of


def load(folder: str | Path) -> Result:
    """The result that `dyna-sim run`, or `ds.run` with `out`, saved in a folder."""
    folder = Path(folder).expanduser()
    manifest = Manifest.read(folder)
    if not parts_of(folder):
        raise ScenarioError(f"{folder}: holds no finished run; run the scenario again to resume it")
    result = Result(manifest, on_disk(folder, manifest), _replay, folder)
    if result.runs["arm"].isna().any() or result.runs.duplicated(["arm", "run"]).any():
        raise ScenarioError(f"{folder}: holds parts of more than one study; folders cannot be merged by hand")
    expected = manifest.runs * len(manifest.arms)
    if len(result.runs) < expected:
        problem = f"is partial, with {len(result.runs):,} of {expected:,} runs"
        warnings.warn(f"{folder}: {problem}; run the scenario again to resume it", stacklevel=2)
    return result


def _replay(*arguments: Any) -> Result:
    from dyna_sim.study import replay

    return replay(*arguments)
