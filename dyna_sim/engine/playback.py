"""One run's world and agent, and the Python side of its player."""

from bisect import bisect_right
from collections.abc import Callable
from threading import Event
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.dyna import Dyna
from dyna_sim.agent.own_parts import blame
from dyna_sim.agent.senses import AsSlots
from dyna_sim.compiling import Constant, kernel
from dyna_sim.engine import player as status
from dyna_sim.engine.journal import Journal, Pages
from dyna_sim.engine.looks import LOOKS
from dyna_sim.engine.planning import Planning
from dyna_sim.engine.player import MOST_CHECKPOINTS, Limits, Player, play
from dyna_sim.engine.prior import taught
from dyna_sim.engine.tally import NEVER, ONGOING, RUNNING, experience_of
from dyna_sim.errors import RunError, RunFault
from dyna_sim.scenario.setup import Arm
from dyna_sim.streams import Stream, generator, stream_states
from dyna_sim.timing.costs import RandomCost
from dyna_sim.timing.tape import ROW
from dyna_sim.worlds.base import Change, Phase

QUOTA = 1 << 20
"""Work between returns to Python, which is where Ctrl-C is noticed."""
COST_BLOCK = 1 << 13


class Cancelled(Exception):
    """The study was stopped from another thread."""


class Batch:
    """What consecutive runs of one arm share."""

    def __init__(self, arm: Arm, runs: range, log: tuple[str, ...], cancelled: Event | None = None) -> None:
        self.arm, self.setup, self.runs = arm, arm.setup, runs
        self.cancelled = cancelled or Event()
        self.perception = self.setup.perception
        self.state = self.perception.space.state
        self.experience = experience_of(self.state)
        self.journal = Journal(log, runs, self.state, arm.excerpt.only_steps)
        self.snapshots = sorted(arm.excerpt.snapshots_at or ())
        setup, stop = self.setup, self.setup.stop
        self.first_phase, self.is_live = setup.world.first_phase(), setup.world.is_live
        self.shape = self.perception.shape
        episode_steps = setup.world.max_episode_steps or NEVER
        self.limits = Limits(stop.last_step, stop.steps is None, stop.episodes or NEVER, episode_steps, QUOTA)
        purposes = "world", "actor", "planner", "eviction"
        self.streams = np.column_stack([stream_states(setup.seed, runs, each) for each in purposes])
        self.looks = [kind(setup) for kind in LOOKS if kind.frame in log]
        self._phases: dict[Phase, Phase] = {}
        self._followers: dict[tuple[Phase, int], Phase] = {}
        self._kernel: Callable[..., int] | None = None

        tallies = self.journal.tallies
        tallies["stopped_by"], tallies["episode_ended"] = RUNNING, ONGOING
        is_known = stop.time is stop.episodes is None
        tallies["checkpoint_gap"] = _round_gap(stop.last_step) if is_known else 1
        tallies["next_checkpoint"] = tallies["checkpoint_gap"] if "progress" in log else NEVER
        tallies["next_look"] = self.look_after(0)

    def look_after(self, step: int) -> int:
        regular = [step + look.every - step % look.every for look in self.looks]
        at = bisect_right(self.snapshots, step)
        return min(regular + self.snapshots[at : at + 1], default=NEVER)

    def phase_after(self, phase: Phase, number: int) -> Phase:
        """Remembered, so that runs, and changes that repeat, share their phases."""
        if (phase, number) not in self._followers:
            following = phase.changed(self.setup.world.changes[number])
            self._followers[phase, number] = self._phases.setdefault(following, following)
        return self._followers[phase, number]

    def pages(self, senses: Any) -> Pages:
        if isinstance(senses, AsSlots) and self.perception.space.is_numbered:
            return self.journal.pages._replace(origins=senses.reader.origins)
        return self.journal.pages

    def kernel(self, player: Player) -> Callable[..., int]:
        if self._kernel is None:
            self._kernel = kernel(play, player, self.first_phase.dynamics, np.empty(0, ROW))
            self.journal.tallies["memory"] = _memory_of(player)  # every run starts with the same
        return self._kernel


def _memory_of(player: Player) -> int:
    """The bytes of the agent's arrays, each counted once."""
    sizes, fields = {}, [player.agent, player.traces]
    for field in fields:
        if isinstance(field, tuple):
            fields += field
        elif isinstance(field, np.ndarray):
            sizes[field.__array_interface__["data"][0]] = field.nbytes
    return sum(sizes.values())


def _round_gap(steps: int) -> int:
    """Round, so that checkpoints fall on the steps at which worlds tend to change."""
    gaps = (factor * 10**power for power in range(19) for factor in (1, 2, 5))
    return next(gap for gap in gaps if steps <= gap * MOST_CHECKPOINTS)


class Playback:
    def __init__(self, batch: Batch, run: int) -> None:
        self.batch, self.run = batch, run
        setup, index = batch.setup, run - batch.runs.start
        self.phase, self.dynamics = batch.first_phase, batch.first_phase.dynamics
        self.own_changes: list[Change] = []
        self.ended = False
        tally, streams = batch.journal.tallies[index : index + 1], batch.streams[index].copy()
        self.tally = tally[0]

        backup = setup.costs.backup
        if isinstance(backup, RandomCost):
            self._cost_source = generator(setup.seed, run, "backup")
            costs = np.empty(COST_BLOCK, np.int64)
            self._draw_costs(backup, costs)
        else:
            costs = np.array([backup])
        agent = batch.perception.agent.build(batch.shape, Stream(streams[3:]))
        senses = batch.perception.senses(agent.learner)
        self.player = Player(
            self._taught(agent) if setup.agent.model.prior == "world" else agent,
            senses,
            setup.agent.traces.build(setup.agent, agent.learner),
            Planning(
                Stream(streams[2:3]),
                costs,
                Constant(isinstance(backup, RandomCost)),
                setup.costs.upkeep,
            ),
            batch.limits,
            Constant(setup.schedule.late == "repeat"),
            tally,
            np.zeros(2, batch.state),
            np.empty(2, batch.experience),
            Stream(streams[:1]),
            Stream(streams[1:2]),
            batch.pages(senses),
        )
        self._play = batch.kernel(self.player)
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
            tally["memory"] = _memory_of(self.player)
        backup = self.batch.setup.costs.backup
        if isinstance(backup, RandomCost) and tally["next_cost"] == COST_BLOCK:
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
