"""One run's world and agent, and the Python side of its player."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.dyna import Dyna
from dyna_sim.agent.own_parts import blame
from dyna_sim.compiling import kernel
from dyna_sim.engine import player as status
from dyna_sim.engine.batch import Batch
from dyna_sim.engine.outfit import Outfit, memory_of, new_outfit
from dyna_sim.engine.player import play
from dyna_sim.engine.prior import taught
from dyna_sim.errors import RunError, RunFault
from dyna_sim.streams import generator
from dyna_sim.timing.costs import RandomCost
from dyna_sim.timing.tape import ROW
from dyna_sim.worlds.base import Change


class Cancelled(Exception):
    """The study was stopped from another thread."""


class Playback:
    def __init__(self, batch: Batch, run: int, outfit: Outfit | None = None) -> None:
        self.batch, self.run = batch, run
        setup, index = batch.setup, run - batch.runs.start
        self.phase, self.dynamics = batch.first_phase, batch.first_phase.dynamics
        self.own_changes: list[Change] = []
        self.ended = False
        player, streams = outfit or new_outfit(batch)
        streams[:] = batch.streams[index]
        self.player = player._replace(tally=batch.journal.tallies[index : index + 1])
        self.tally = self.player.tally[0]
        if isinstance(setup.costs.backup, RandomCost):
            self._cost_source = generator(setup.seed, run, "backup")
            self._draw_costs(setup.costs.backup, player.planning.costs)
        if setup.agent.model.prior == "world":
            self.player = self.player._replace(agent=self._taught(player.agent))
        if batch.kernel is None:
            batch.kernel = kernel(play, self.player, self.dynamics, np.empty(0, ROW))
            batch.journal.tallies["memory"] = memory_of(self.player)  # every run starts with the same
        self._play = batch.kernel
        self._log_phase(0)
        if batch.snapshots[:1] == [0]:
            self._look()

    def _taught(self, agent: Dyna) -> Dyna:
        try:
            return taught(agent, self.batch.setup.world)
        except Exception as error:
            raise self.failure(0, blame(self.batch.setup.agent, error)) from None

    def play(self, tape: NDArray[np.void]) -> None:
        """Plays these rows, or as many of them as the run lasts."""
        while not self.ended:
            try:
                reason = self._play(self.player, self.dynamics, tape)
            except BaseException as error:
                self._close()
                self._fail(error)
            if self.batch.cancelled.is_set():
                self._close()
                raise Cancelled
            if reason == status.PLAYED:
                return
            if reason == status.PAUSED:
                self._make_room()
            elif reason == status.CHANGED:
                self._change(int(self.tally["change"]), int(tape[self.tally["cursor"] - 1]["end"]))
            elif reason == status.DIVERGED:
                now = tape[self.tally["cursor"]]["end"]
                raise self.failure(now, "the values have diverged; lower the step size or the discount")
            else:
                self.ended = reason == status.ENDED
                self.tally["model_size"] = self.player.agent.memory.size[0]
                self._look()
                if self.ended:
                    self._close()

    def tables(self) -> dict[str, NDArray[np.float64]]:
        """What has been learned, by name. The first is what the policy acts on."""
        try:
            return self.batch.perception.tables(self.player.senses, self.player.agent.learner)
        except RunFault as fault:
            self._fail(fault)

    def _fail(self, error: BaseException) -> NoReturn:
        if not isinstance(error, Exception):
            raise error
        time = self.tally["last_step_time"]
        if isinstance(error, RunFault):
            raise self.failure(time, f"after step {self.tally['steps']:,}, {error}") from error.__cause__
        raise self.failure(time, blame(self.batch.setup.agent, error)) from None

    def _close(self) -> None:
        if self.batch.is_live:
            self.dynamics.close()  # type: ignore[attr-defined]

    def failure(self, time: int, cause: str) -> RunError:
        return RunError(f"arm {self.batch.arm.label!r}, run {self.run}, at {time / 1e9:.9g} s: {cause}")

    def _make_room(self) -> None:
        self.batch.journal.drain()
        player, tally = self.player, self.tally
        if tally["experienced"] - tally["learned"] == len(player.unlearned):
            # In two copies of a full ring, each entry is also where the longer ring looks for it.
            self.player = player = player._replace(unlearned=np.tile(player.unlearned, 2))
        if player.agent.model.room() == 0:
            self.player = player._replace(agent=player.agent._replace(model=player.agent.model.grown()))
            tally["memory"] = memory_of(self.player)
        backup = self.batch.setup.costs.backup
        if isinstance(backup, RandomCost) and tally["next_cost"] == len(player.planning.costs):
            self._draw_costs(backup, player.planning.costs)

    def _draw_costs(self, cost: RandomCost, block: NDArray[np.int64]) -> None:
        block[:] = cost.draw(self._cost_source, len(block)).clip(1)  # a free one could fall in no stretch
        self.tally["next_cost"] = 0

    def _change(self, number: int, time: int) -> None:
        own = number - len(self.batch.setup.world.changes)
        try:
            if own < 0:
                self.phase = self.batch.phase_after(self.phase, number)
            else:
                self.phase = self.phase.changed(self.own_changes[own])
        except ValueError as error:
            raise self.failure(time, f"change {number + 1}: {error}") from None
        self.dynamics = self.phase.dynamics
        self._log_phase(time)

    def _log_phase(self, time: int) -> None:
        phases: Any = self.batch.journal.looks.get("phases")
        if phases is not None:
            phases[self.run, len(phases)] = int(self.tally["steps"]), time, self.phase.map

    def _look(self) -> None:
        step = int(self.tally["steps"])
        for look in self.batch.looks:
            if self.ended or step % look.every == 0 or step in (self.batch.arm.excerpt.snapshots_at or ()):
                columns = self.batch.journal.looks[look.frame][self.run, step] = look.take(self)
                self.batch.journal.growth.add(look.frame, sum(8 * len(each) for each in columns.values()))
        if not self.ended:
            self.tally["next_look"], self.tally["next_mark"] = self.batch.look_after(step), 0
