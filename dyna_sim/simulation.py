"""One run, stepped by hand."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from dyna_sim.engine.batch import Batch
from dyna_sim.engine.forecast import refuse_what_cannot_fit
from dyna_sim.engine.live import LiveRun
from dyna_sim.engine.tables import tables_of
from dyna_sim.messages import explained
from dyna_sim.results.frames import in_memory
from dyna_sim.results.result import Result
from dyna_sim.scenario.describing import manifest_of, narrowed
from dyna_sim.scenario.scenario import Scenario, as_scenario
from dyna_sim.settings import Count
from dyna_sim.study import replay

_COUNT = TypeAdapter(Count)


class Simulation(LiveRun):
    """The same run that `ds.run` makes for this arm and number, on a timeline of its own."""

    def __init__(
        self, scenario: Scenario | str | Path | Mapping[str, Any], arm: str | None = None, run: int = 0
    ) -> None:
        self.scenario = as_scenario(scenario)
        self.arm = self.scenario.arm(arm)
        with explained(None, "run"):
            run = _COUNT.validate_python(run)
        refuse_what_cannot_fit([(self.arm, 1)], self.scenario.log, None)
        super().__init__(Batch(self.arm, range(run, run + 1), self.scenario.log), run)
        self._keep_up()

    def step(self, steps: int = 1) -> None:
        """Goes on for that many real steps, through the last one's `learn` and serial planning."""
        with explained(None, "steps"):
            steps = _COUNT.validate_python(steps)
        if steps:
            self._advance(self._timeline.world.steps + steps)

    def run(self) -> Result:
        """Goes on to the end."""
        self._advance()
        self._play()
        tables = tables_of(self._batch, {self._playback.run: list(self._timeline.tape.labels)})
        manifest = narrowed(manifest_of(self.scenario), self.arm, self.scenario.log)
        return Result(manifest, in_memory([tables]), partial(replay, arms=[self.arm]))

    def _repr_html_(self) -> str:
        from dyna_sim.views.notebook import simulation_html

        return simulation_html(self, self.arm.number)

    def __repr__(self) -> str:
        return f"<Simulation {self.arm.label!r}, run {self._playback.run}: step {self.steps}, {self.now:g} s>"
