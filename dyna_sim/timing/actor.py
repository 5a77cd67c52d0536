"""The actor's process: decide, hand the action over, wait for its outcome, learn."""

from collections.abc import Callable, Iterator

import simpy

from dyna_sim.timing.clock import ACTOR_DONE
from dyna_sim.timing.processor import ACTOR_PRIORITY, Job, Processor
from dyna_sim.timing.schedules.base import Planner
from dyna_sim.timing.stretch import Stretch
from dyna_sim.timing.tape import DECIDE, DECIDING, LEARN, LEARNING
from dyna_sim.timing.world import PatientWorld


class Actor(Job):
    def __init__(self, processor: Processor, decide: Iterator[int], learn: Iterator[int]) -> None:
        super().__init__(processor, "actor", ACTOR_PRIORITY, ACTOR_DONE)
        self.decide_cost, self.learn_cost = decide.__next__, learn.__next__
        self.deciding = 0
        """The cost of the decision that it is making or waiting to make."""
        self.kept_processor = False

    def run(
        self, world: PatientWorld, planner: Planner | None, stretch: Stretch, settle: Callable[[int], None]
    ) -> Iterator[simpy.Event]:
        env, tape, processor = self.env, self.tape, self.processor
        while True:
            self.deciding = self.decide_cost()
            yield from self.work(DECIDING, self.deciding)
            if stretch.cores:
                stretch.split()
            tape.work(DECIDE, DECIDING, self.since, env.now)
            self.deciding = 0
            processor.release()

            yield world.hand_over()
            step = world.steps

            yield from self.work(LEARNING, self.learn_cost())
            if stretch.cores:
                stretch.split()
            tape.work(LEARN, LEARNING, self.since, env.now)
            self.since = env.now

            planning = planner.follow(self) if planner else None
            self.kept_processor = planning is None
            if planning:
                yield planning
            settle(step)

    def has_read_state(self) -> bool:
        """Whether a decision is under way. A free processor is handed out only after the world's step."""
        if not self.deciding:
            return False
        running = self.processor.holder is self and self.since < self.env.now
        return self.kept_processor or running or self.left < self.deciding
