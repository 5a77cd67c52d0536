"""Frames that Python takes from a run every so many steps and at its end, without altering it."""

from typing import Any

import numpy as np
import pyarrow as pa

from dyna_sim.engine.evaluations import Evaluations
from dyna_sim.engine.model_errors import ModelErrors
from dyna_sim.engine.tally import NEVER
from dyna_sim.results.schema import WEIGHTS
from dyna_sim.scenario.setup import Setup


class Values:
    frame = "values"

    def __init__(self, setup: Setup) -> None:
        self.every = setup.snapshot_every or NEVER

    def take(self, playback: Any) -> dict[str, Any]:
        """The frame's columns, other than the run and the step."""
        tables = playback.tables()
        sizes = [table.size for table in tables.values()]
        widths = np.repeat([table.size // len(table) for table in tables.values()], sizes)
        state, action = np.divmod(np.concatenate([np.arange(size) for size in sizes]), widths)
        of_state = np.repeat([table.ndim == 1 for table in tables.values()], sizes)
        names = np.repeat(np.arange(len(tables), dtype=np.int32), sizes)
        columns = {
            "table": pa.DictionaryArray.from_arrays(names, list(tables)),
            "state": state,
            "action": pa.array(action, mask=of_state),
            "value": np.concatenate([table.ravel() for table in tables.values()]),
        }
        perception = playback.batch.perception
        if perception.grid is not None:
            in_box = np.repeat([name != WEIGHTS for name in tables], sizes)
            for name, centres in zip(perception.space.columns, perception.centres.T, strict=True):
                columns[name] = pa.array(centres[state * in_box], mask=~in_box)
        return columns


LOOKS: list[Any] = [Values, Evaluations, ModelErrors]
