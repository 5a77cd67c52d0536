"""The shared processor. The most urgent claim holds it: the one with the lowest priority number."""

from operator import attrgetter

import simpy

from dyna_sim.timing.clock import LAST, Bell, Clock
from dyna_sim.timing.tape import CUT, NOTE, PREEMPTED, UNFINISHED, Tape

ACTOR_PRIORITY = 0


class Processor:
    def __init__(self, env: Clock, tape: Tape) -> None:
        self.env, self.tape = env, tape
        self.holder: Claim | None = None
        self.queue: list[Claim] = []
        self.intruder: Claim | None = None
        """The last claim that was granted it on asking."""
        self.spare = Bell(env, LAST)
        """Rung when it falls free. The background planner comes last in that instant."""

    def ask(self, claim: "Claim") -> None:
        holder = self.holder
        if holder is None or (claim.priority < holder.priority and holder.give_way()):
            self.holder = self.intruder = claim
            claim.start()
        else:
            claim.asked = self.env.now
            self.queue.append(claim)

    def release(self) -> None:
        if self.queue:
            claim = min(self.queue, key=attrgetter("priority"))
            self.withdraw(claim)
            self.holder = claim
            claim.start()
            claim.bell.ring()
        else:
            self.holder = None
            if self.spare.awaited:
                self.spare.ring()

    def withdraw(self, claim: "Claim") -> None:
        self.queue.remove(claim)
        if self.env.now > claim.asked:
            self.tape.mark(NOTE, self.tape.label(claim.process, "wait"), claim.asked, self.env.now)

    def pass_place(self, claim: "Claim", heir: "Claim") -> None:
        """Gives one claim's place in the queue to another."""
        place = self.queue.index(claim)
        self.withdraw(claim)
        heir.asked = self.env.now
        self.queue.insert(place, heir)

    def cut(self, step: int) -> None:
        """Writes the work and waits under way, for the runs that end here."""
        now = self.env.now
        if self.holder is not None:
            self.holder.cut(step)
        for claim in self.queue:
            if now > claim.asked:
                waiting = self.tape.label(claim.process, "wait")
                self.tape.mark(CUT, waiting, claim.asked, now, step, UNFINISHED)


class Claim:
    """One process's hold on the processor, or its place in the queue."""

    def __init__(self, processor: Processor, process: str, priority: float, rank: int) -> None:
        self.processor, self.tape = processor, processor.tape
        self.env: Clock = processor.env
        self.process, self.priority = process, priority
        self.bell = Bell(self.env, rank)
        self.asked = self.since = self.label = 0

    def start(self) -> None:
        """It has been given the processor."""
        self.since = self.env.now

    def give_way(self) -> bool:
        """A more urgent claim has come. Returns whether this one has left the processor."""
        self.asked = self.env.now
        self.processor.queue.insert(0, self)
        return True

    def cut(self, step: int) -> None:
        if self.env.now > self.since:
            self.tape.work(CUT, self.label, self.since, self.env.now, UNFINISHED, step)


class Job(Claim):
    """A claim for a known amount of work, which goes on later if it is preempted."""

    def __init__(self, processor: Processor, process: str, priority: float, rank: int) -> None:
        super().__init__(processor, process, priority, rank)
        self.left = 0
        self.was_delayed = False
        """Whether the work in hand has had to wait, so that its first event may not be its last."""

    def begin(self, label: int, duration: int) -> simpy.Event | None:
        """Takes on some work, and returns the first event to wait for, as `remainder` does."""
        processor = self.processor
        self.label, self.left, self.was_delayed = label, duration, False
        if processor.holder is None or processor.holder is self:
            processor.holder, self.since = self, self.env.now
        elif self not in processor.queue:
            processor.ask(self)
        if processor.holder is not self:
            self.was_delayed = True
            return self.bell.wait()
        return self.bell.after(duration) if duration else None

    def remainder(self) -> simpy.Event | None:
        """What to wait for next. None once the work is done, with the processor still held."""
        if self.processor.holder is not self:
            return self.bell.wait()
        # Preemption only ever delays the end, so an early timeout just leads to another.
        delay = self.since + self.left - self.env.now
        return self.bell.after(delay) if delay else None

    def give_way(self) -> bool:
        self.left -= self.env.now - self.since
        self.was_delayed = True
        self.write_preempted()
        return super().give_way()

    def write_preempted(self) -> None:
        if self.env.now > self.since:
            self.tape.work(NOTE, self.label, self.since, self.env.now, PREEMPTED)
