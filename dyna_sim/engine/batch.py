"""What consecutive runs of one arm share."""

from bisect import bisect_right
from collections.abc import Callable
from threading import Event
from typing import Any

import numpy as np

from dyna_sim.agent.senses import AsSlots
from dyna_sim.engine.journal import Journal, Pages
from dyna_sim.engine.looks import LOOKS
from dyna_sim.engine.player import MOST_CHECKPOINTS, Limits
from dyna_sim.engine.tally import NEVER, ONGOING, RUNNING, experience_of
from dyna_sim.scenario.setup import Arm
from dyna_sim.streams import stream_states
from dyna_sim.worlds.base import Phase

QUOTA = 1 << 20
"""Work between returns to Python, which is where Ctrl-C is noticed."""


class Batch:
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
        self.kernel: Callable[..., int] | None = None
        """The compiled player, once a run has needed it."""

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


def _round_gap(steps: int) -> int:
    """Round, so that checkpoints fall on the steps at which worlds tend to change."""
    gaps = (factor * 10**power for power in range(19) for factor in (1, 2, 5))
    return next(gap for gap in gaps if steps <= gap * MOST_CHECKPOINTS)
