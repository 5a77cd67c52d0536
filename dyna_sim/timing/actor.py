"""The actor's process: decide, hand the action over, wait for its outcome, learn."""

from collections.abc import Callable, Iterator

import simpy

from dyna_sim.timing.clock import ACTOR_DONE
from dyna_sim.timing.processor import ACTOR_PRIORITY, Job, Processor
from dyna_sim.timing.stretch import Stretch
from dyna_sim.timing.tape import DECIDE, DECIDING, DONE, LEARN, LEARNING, pack
from dyna_sim.timing.world import PatientWorld


class Actor(Job):
    def __init__(self, processor: Processor, decide: Iterator[int], learn: Iterator[int]) -> None:
        super().__init__(processor, "actor", ACTOR_PRIORITY, ACTOR_DONE)
        self.decide_cost, self.learn_cost = decide.__next__, learn.__next__
        self.deciding = 0
        """The cost of the decision that it is making or waiting to make."""
        self.step = 0
        """The step that it is learning from or planning after, if any."""
        self.kept_processor = self.has_lent = False

    def run(
        self,
        world: PatientWorld,
        follow: Callable[["Actor"], simpy.Event | None] | None,
        stretch: Stretch,
        settle: Callable[[int], None],
    ) -> Iterator[simpy.Event]:
        """`follow` tells the planner of each `learn`, and returns what to wait for, if anything."""
        env, processor = self.env, self.processor
        append = self.tape.append  # as `tape.work` does, less a call
        while True:
            self.deciding = self.decide_cost()
            event = self.begin(DECIDING, self.deciding)
            while event:
                yield event
                event = self.remainder() if self.was_delayed else None
            if stretch.cores:
                stretch.split()
            append(pack(DECIDE, DONE, DECIDING, 0, 1, self.since, env.now, 0))
            self.deciding = 0
            processor.release()

            yield world.hand_over()
            self.step = world.steps
            if world.has_woken:
                yield world.after_watchers()

            event = self.begin(LEARNING, self.learn_cost())
            while event:
                yield event
                event = self.remainder() if self.was_delayed else None
            if stretch.cores:
                stretch.split()
            append(pack(LEARN, DONE, LEARNING, 0, 1, self.since, env.now, 0))
            self.since = env.now

            planning = follow(self) if follow else None
            self.kept_processor = planning is None
            if planning:
                yield planning
                if self.has_lent:  # the planner needs longer than it could tell
                    yield self.bell.wait()
            settle(self.step)
            self.step = 0

    def has_read_state(self) -> bool:
        """Whether a decision is under way. A free processor is handed out only after the world's step."""
        if not self.deciding:
            return False
        running = self.processor.holder is self and self.since < self.env.now
        return self.kept_processor or running or self.left < self.deciding
