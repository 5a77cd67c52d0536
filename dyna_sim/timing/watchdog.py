"""Notices a run that a user's process keeps from going on."""

from dyna_sim.timing.load import Hold
from dyna_sim.timing.processor import Claim, Job, Processor
from dyna_sim.timing.world import PatientWorld

PATIENCE = 1_000_000
"""Events that may pass while the agent is kept from the processor, or the clock stands still."""


class Stalled(Exception):
    """The run cannot go on."""


class Watchdog:
    def __init__(self, processor: Processor, world: PatientWorld, agent: list[Job | None]) -> None:
        self.processor, self.world = processor, world
        self.agent = [job for job in agent if job and not job.priority]
        """The actor, and a planner that it waits for."""
        self._holder: Claim | None = None
        self._marks: dict[str, tuple[object, int]] = {}

    def look(self, events: int) -> None:
        """Called after each so many events."""
        self.check_holder()
        processor, steps = self.processor, self.world.steps
        if self._stands_still("clock", (processor.env.now, steps), events):
            raise Stalled("a process keeps the clock from advancing")
        will_end = processor.holder is self._holder and isinstance(self._holder, Job)
        self._holder = processor.holder
        waiting = [(job, job.left) for job in self.agent if self._is_waiting(job)]
        if self._stands_still("agent", (waiting, steps), events * (bool(waiting) and not will_end)):
            raise self.stalled()

    def check_holder(self) -> None:
        """Raises if nothing is left that could wake the process that holds the processor."""
        holder = self.processor.holder
        is_held = isinstance(holder, Hold) and holder.granted.processed
        if is_held and self.processor.env.has_only_bells() and not self._will_wake_watchers():
            raise self.stalled()

    def stalled(self) -> Stalled:
        holder = self.processor.holder
        culprit = self.processor.intruder if holder in self.agent else holder
        assert culprit is not None
        return Stalled(f"process {culprit.process!r} never gives the processor back")

    def _will_wake_watchers(self) -> bool:
        return self.world.watched is not None and not self.world.bell.awaited

    def _is_waiting(self, job: Job) -> bool:
        """Between two pieces of more urgent work it has the processor, but for no time."""
        processor = self.processor
        return job in processor.queue or (processor.holder is job and job.since == processor.env.now)

    def _stands_still(self, what: str, mark: object, events: int) -> bool:
        before, count = self._marks.get(what, (None, 0))
        self._marks[what] = mark, count + events if mark == before else 0
        return self._marks[what][1] >= PATIENCE
