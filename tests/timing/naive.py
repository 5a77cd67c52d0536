"""The timing rules, modelled the slow way: one SimPy event for each backup, and no tape.

It shares no code with `dyna_sim.timing` or `dyna_sim.engine` beyond settings and random draws, and it calls
the agent's parts, uncompiled, at the moment that each piece of work completes.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import count

import numpy as np
import simpy

from dyna_sim.agent.parts import Experience, Shape
from dyna_sim.streams import Stream, generator, stream_states

# The order within one instant. SimPy's own events (0 and 1) come first, so whatever follows from a stage
# happens before the next.
AT_ONCE, PLANNER_DONE, WORK_DONE, LOAD_DUE, CHANGE, STEP, HAND_OUT, END = range(1, 9)
LAST = float("inf")


@dataclass(eq=False)
class Claim:
    """A wish for the actor's processor, and the work in hand."""

    account: str
    priority: float
    left: int = 0
    done: simpy.Event | None = None
    turn: simpy.Event | None = None
    protected: bool = False


class NaiveRun:
    def __init__(self, setup, run=0):
        self.setup, self.schedule, self.run = setup, setup.schedule, run
        self.env = simpy.Environment()
        self.ended = self.env.event()
        self.totals = Counter()
        self.happened = []
        """(time, kind) of each decide, learn, step, miss and change."""
        self.steps, self.backups = [], []
        self.streams = {
            name: Stream(stream_states(setup.seed, range(run, run + 1), name))
            for name in ("world", "actor", "planner", "eviction")
        }
        self.costs = {name: self.draws(name, cost) for name, cost in setup.costs if name != "upkeep"}
        self.phase = setup.world.first_phase()
        self.agent = setup.agent.build(Shape(self.phase.states, self.phase.actions), self.streams["eviction"])
        self.claims, self.holder, self.charged_until, self.version = [], None, 0, 0
        self.thought = Claim("planner", LAST)
        self.spare = getattr(self.schedule, "extra_cores", 0) or getattr(self.schedule, "cores", 0)
        self.is_planning, self.learned = False, self.env.event()
        self.debt = self.owed = 0
        """Upkeep to pay before the next backup, and what an unfinished backup still needs."""
        self.unlearned, self.age, self.stopped_by = [], 0, None
        self.action, self.handed_over, self.outcome = None, self.env.event(), None

    def draws(self, name, cost):
        source = generator(self.setup.seed, self.run, name)
        while True:
            yield cost if isinstance(cost, int) else max(int(cost.draw(source, 1)[0]), int(name == "backup"))

    def at(self, time, stage):
        event = self.env.event()
        event._ok, event._value = True, None
        self.env.schedule(event, stage, time - self.env.now)
        return event

    def note(self, kind):
        self.happened.append((self.env.now, kind))

    @np.errstate(over="ignore")  # the random generator wraps around on purpose
    def simulate(self):
        env, changes = self.env, self.setup.world.changes
        self.due = [change.moment for change in changes]
        self.apply_changes(lambda change, moment: moment == 0)
        self.state = self.phase.dynamics.start(self.streams["world"])
        env.process(self.actor())
        env.process(self.ticking_world() if self.schedule.pace == "realtime" else self.patient_world())
        env.process(self.timed_changes())
        for load in self.setup.load:
            env.process(self.load(load))
        if self.setup.stop.time is not None:
            self.at(self.setup.stop.time, END).callbacks.append(lambda _: self.end("time"))
        env.run(self.ended)
        return self

    def end(self, reason):
        self.charge()
        self.stopped_by = self.stopped_by or reason
        busy = sum(self.totals[f"{account}_time"] for account in ("actor", "planner", "other"))
        self.totals.update(time=self.env.now, idle_time=self.env.now * (1 + self.spare) - busy)
        self.ended._ok, self.ended._value = True, None
        self.env.schedule(self.ended, -1)

    # The processors

    def rate(self, claim):
        return (claim is self.holder) + (self.spare if claim is self.thought and self.is_planning else 0)

    def working(self):
        return [claim for claim in {self.holder, self.thought} if claim and claim.done and self.rate(claim)]

    def charge(self):
        for claim in self.working():
            time = self.rate(claim) * (self.env.now - self.charged_until)
            claim.left -= time
            self.totals[f"{claim.account}_time"] += time
        self.charged_until = self.env.now

    def first_in_line(self):
        return min(self.claims, key=lambda claim: (not claim.protected, claim.priority), default=None)

    def reconsider(self):
        self.at(self.env.now, AT_ONCE).callbacks.append(self.let_start)
        self.at(self.env.now, HAND_OUT).callbacks.append(self.hand_out)

    def let_start(self, _):
        """The first in line starts, unless that is the background planner, who waits for `hand_out`."""
        first = self.first_in_line()
        if first and first.turn and first is not self.thought:
            first.turn.succeed()
            first.turn = None
        if self.holder is self.thought and first is not self.thought and self.schedule.preempt == "restart":
            self.abandon(self.thought)
            self.holder = None

    def hand_out(self, _):
        self.charge()
        self.holder = self.first_in_line()
        if self.holder and self.holder.turn:
            self.holder.turn.succeed()
            self.holder.turn = None
        self.version += 1
        for claim in self.working():
            stage = PLANNER_DONE if claim.account == "planner" else WORK_DONE
            timer = self.at(self.env.now - -claim.left // self.rate(claim), stage)
            timer.callbacks.append(lambda _, claim=claim, version=self.version: self.complete(claim, version))

    def complete(self, claim, version):
        if version == self.version and claim.done:
            self.charge()
            claim.done.succeed(True)
            claim.done = None
            self.reconsider()

    def abandon(self, claim):
        if claim.done:
            self.charge()
            claim.done.succeed(False)
            claim.done = None

    def join(self, claim):
        self.charge()
        self.claims.append(claim)
        return claim

    def leave(self, claim):
        self.charge()
        self.claims.remove(claim)
        claim.protected = False
        self.holder = None if self.holder is claim else self.holder
        self.reconsider()

    def turn(self, claim):
        claim.turn = turn = self.env.event()
        self.reconsider()
        return turn

    def is_handed(self, claim):
        """Whether the claim is still first when the free processor is handed out."""
        yield self.at(self.env.now, HAND_OUT)
        return self.first_in_line() is claim

    def work(self, claim, cost):
        """Whether it completed. Time left over from the last piece of pooled work counts towards it."""
        self.charge()
        claim.left = cost
        if cost <= 0:
            return True
        claim.done = done = self.env.event()
        self.reconsider()
        return (yield done)

    # The actor and other load

    def actor(self):
        claim, last_outcome = self.join(Claim("actor", 0)), 0
        kept_processor = self.schedule.kind != "serial" or not (self.schedule.k or self.schedule.budget)
        while True:
            yield self.turn(claim)
            cost = next(self.costs["decide"])
            while cost and not kept_processor and not (yield from self.is_handed(claim)):
                yield self.turn(claim)
            state = self.state
            yield from self.work(claim, cost)
            self.note("decide")
            self.action = self.agent.act(state, len(self.steps), self.streams["actor"])
            self.latency, self.outcome = self.env.now - last_outcome, self.env.event()
            self.leave(claim)
            self.handed_over.succeed()
            step = yield self.outcome
            last_outcome = self.env.now
            yield self.turn(self.join(claim))
            yield from self.work(claim, next(self.costs["learn"]))
            self.learn(step)
            if self.schedule.kind == "serial":
                claim.account = "planner"
                k = self.schedule.k
                yield from self.plan_budget(claim) if k is None else self.plan(claim, k)
                claim.account = "actor"
            elif not self.is_planning:
                self.is_planning = True
                self.env.process(self.planner())
            if self.stopped_by:
                return self.end(self.stopped_by)

    def learn(self, last_step):
        self.note("learn")
        while self.unlearned and self.unlearned[0][1] <= last_step:
            if not self.agent.model.room():
                self.agent = self.agent._replace(model=self.agent.model.grown())
            _, upkeep = self.agent.learn(*self.unlearned.pop(0))
            self.debt += upkeep * self.setup.costs.upkeep
        self.learned.succeed()
        self.learned = self.env.event()

    def load(self, load):
        costs = self.draws(f"load {load.name}", load.cost)
        for due in count(load.start, load.every):
            if due > self.env.now or due == 0:  # otherwise it has fallen behind
                yield self.at(due, LOAD_DUE)
            claim = self.join(Claim("other", load.priority))
            yield self.turn(claim)
            yield from self.work(claim, next(costs))
            self.leave(claim)

    # The planner

    def spend(self, claim, cost):
        """Returns what is unpaid, if it was stopped. Pooled time that overshoots carries over."""
        yield from self.work(claim, cost + min(claim.left, 0))
        return max(claim.left, 0)

    def pay_upkeep(self, claim):
        while self.debt:
            debt, self.debt = self.debt, 0
            if unpaid := (yield from self.spend(claim, debt)):
                self.debt += unpaid
                return False
        return True

    def back_up(self, claim, may_begin=lambda: True):
        """Pays for one backup and makes it. Returns False if it is stopped, or the search is dry."""
        if not (yield from self.pay_upkeep(claim)) or self.agent.search.is_dry() or not may_begin():
            return False
        if not self.owed:
            self.owed = self.price = next(self.costs["backup"])
        self.owed = yield from self.spend(claim, self.owed)
        if self.owed or not (yield from self.pay_upkeep(claim)):  # of a `learn` in the meantime
            return False
        backup = self.agent.back_up(len(self.steps), self.streams["planner"])
        self.debt += backup.upkeep * self.setup.costs.upkeep + (backup.successors - 1) * self.price
        self.backups.append((self.env.now, len(self.steps), backup.state, backup.action, backup.error))
        return True

    def plan(self, claim, backups):
        for _ in range(backups):
            if not (yield from self.back_up(claim)):
                return

    def plan_budget(self, claim):
        deadline = self.env.now + self.schedule.budget
        timer = self.at(deadline, WORK_DONE)
        timer.callbacks.append(lambda _: self.abandon(claim))
        while self.env.now < deadline and (yield from self.back_up(claim, lambda: self.env.now < deadline)):
            pass
        if not timer.processed:
            yield timer

    def planner(self):
        claim, rule = self.thought, getattr(self.schedule, "preempt", None)
        if rule in ("resume", "restart"):
            self.join(claim)
        while True:
            if self.agent.search.is_dry() and not self.debt:
                self.totals["planner_time"] += min(claim.left, 0)
                claim.left = 0
                yield self.learned
            elif rule == "never":
                yield self.turn(self.join(claim))
                claim.protected = True
                yield from self.plan(claim, self.schedule.burst)
                self.leave(claim)
            elif rule == "restart":
                yield self.turn(claim)
                yield from self.pay_upkeep(claim) if self.debt else self.back_up(claim)
                self.owed = 0
            else:
                yield from self.back_up(claim)

    # The world

    def patient_world(self):
        while not self.stopped_by:
            yield self.handed_over
            yield self.at(self.env.now + next(self.costs["step"]), STEP)
            self.carry_out()

    def ticking_world(self):
        while not self.stopped_by:
            yield self.at(self.env.now + self.setup.costs.step, STEP)
            if self.handed_over.triggered:
                self.carry_out()
                continue
            self.totals["missed_ticks"] += 1
            self.note("miss")
            if self.schedule.late == "repeat" and self.steps:
                self.step(self.steps[-1][2], fallback=True)
                if self.stopped_by:
                    self.end(self.stopped_by)

    def carry_out(self):
        self.handed_over = self.env.event()
        self.step(self.action, fallback=False)
        self.outcome.succeed(len(self.steps))

    def step(self, action, fallback):
        dynamics, stream, stop = self.phase.dynamics, self.streams["world"], self.setup.stop
        state = self.state
        reward, self.state, terminal = dynamics.step(state, action, stream)
        self.note("step")
        latency = None if fallback else self.latency
        self.steps.append((self.env.now, state, action, reward, self.state, len(self.backups), latency))
        self.unlearned.append((Experience(state, action, reward, self.state, terminal), len(self.steps)))
        self.age += 1
        if terminal or self.age == self.setup.world.max_episode_steps:
            self.totals["episodes"] += 1
            self.state, self.age = dynamics.start(stream), 0
        if len(self.steps) == stop.steps:
            self.stopped_by = "steps"
        elif self.totals["episodes"] == stop.episodes:
            self.stopped_by = "episodes"
        self.apply_changes(lambda change, moment: change.at_time is None and moment == len(self.steps))

    def timed_changes(self):
        timed = [number for number, each in enumerate(self.setup.world.changes) if each.at_time is not None]
        while (time := min((self.due[number] for number in timed), default=LAST)) < LAST:
            yield self.at(time, CHANGE)
            if self.stopped_by:
                return
            self.apply_changes(lambda change, moment: change.at_time is not None and moment == self.env.now)

    def apply_changes(self, is_due):
        for number, change in enumerate(self.setup.world.changes):
            if not self.stopped_by and is_due(change, self.due[number]):
                self.due[number] += change.period or LAST
                self.phase = self.phase.changed(change)
                self.note("change")
