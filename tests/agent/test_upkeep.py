"""With upkeep, queues that run dry and expected backups, runs still agree with the naive model."""

import pytest
from hypothesis import Phase, assume, given, note, settings
from hypothesis import strategies as st

import dyna_sim as ds
from tests.timing import test_naive_model
from tests.timing.cases import PACES, SCHEDULES, examples, ns, scenarios
from tests.timing.naive import WORK_DONE, NaiveRun

MADE, DRY, STOPPED = range(3)


class NaiveWithDebts(NaiveRun):
    """Pays each debt as a piece of work of its own."""

    debt, cost, unpaid, deadline, awake = 0, None, None, float("inf"), None

    def owe(self, upkeep):
        self.totals["upkeep"] += upkeep
        self.debt += upkeep * self.setup.costs.upkeep

    def learn_one(self, experience, step):
        self.owe(self.agent.learn(experience, step)[1])
        if self.awake and not self.awake.triggered:
            self.awake.succeed()

    def spend(self, claim, time):
        """Returns what is still to be spent. Pooled work may overshoot, which counts towards the next."""
        done = yield from self.work(claim, time + min(claim.left, 0))
        return 0 if done else claim.left

    def think(self, claim):
        """Works until a backup is made, there is nothing to do, or the work is cut short."""
        while True:
            if not self.debt and self.agent.search.is_dry():
                self.totals["planner_time"] += min(claim.left, 0)
                claim.left = 0
                return DRY
            if not self.debt and self.unpaid == 0:
                backup = self.back_up()
                self.owe(backup.upkeep)
                self.debt += (backup.successors - 1) * self.cost
                self.cost = self.unpaid = None
                return MADE
            if self.env.now == self.deadline or not (yield from self.pay(claim)):
                return STOPPED

    def pay(self, claim):
        if getattr(self.schedule, "preempt", None) == "restart":
            yield self.turn(claim)
        if self.debt:
            owed, self.debt = self.debt, 0
            left = yield from self.spend(claim, owed)
            self.debt += left
            return not left
        if self.cost is None:
            self.cost = self.unpaid = next(self.costs["backup"])
        self.unpaid = yield from self.spend(claim, self.unpaid)
        return not self.unpaid

    def plan_k(self, claim):
        for _ in range(self.schedule.k):
            if (yield from self.think(claim)) == DRY:
                return

    def plan_budget(self, claim):
        self.deadline = self.env.now + self.schedule.budget
        timer = self.at(self.deadline, WORK_DONE)
        timer.callbacks.append(lambda _: self.abandon(claim))
        while self.env.now < self.deadline:
            if (yield from self.think(claim)) == DRY and self.env.now < self.deadline:
                yield timer
        timer.callbacks = timer.callbacks and []

    def planner(self):
        claim, rule = self.thought, getattr(self.schedule, "preempt", None)
        if rule in ("resume", "restart"):
            self.join(claim)
        while True:
            outcome = yield from self.burst(claim) if rule == "never" else self.think(claim)
            if outcome == STOPPED and self.unpaid != self.cost:
                self.cost = self.unpaid = None
            if outcome == DRY:
                self.awake = self.env.event()
                yield self.awake

    def burst(self, claim):
        yield self.turn(self.join(claim))
        claim.protected = True
        for _ in range(self.schedule.burst):
            if (outcome := (yield from self.think(claim))) == DRY:
                break
        self.leave(claim)
        return outcome


AGENT = {
    "search.kind": "prioritized",
    "search.threshold": 0.05,
    "learner.initial": 0.5,
    "learner.discount": 0.5,
}


@pytest.mark.parametrize("pace", PACES)
@pytest.mark.parametrize("schedule", SCHEDULES)
@settings(examples(8), phases=[Phase.generate])  # shrinking takes minutes
@given(data=st.data())
def test_runs_agree_with_the_naive_model(schedule, pace, data):
    written = data.draw(scenarios(schedule, pace)).written
    written |= {"agent": AGENT, "world": written["world"] | {"slip": 0.4}}
    try:
        scenario = ds.Scenario(**written | {"costs": written["costs"] | {"upkeep": data.draw(ns(0, 2))}})
    except ds.ScenarioError as error:
        assume("never" not in str(error))
        raise
    assume(scenario.arm().setup.agent.backup == "expected")  # it is not, without planning
    note(scenario.to_toml())
    result = ds.run(scenario, jobs=1)
    for run in range(scenario.runs):
        naive = test_naive_model.assert_agrees(scenario, result, run, NaiveWithDebts)
        assert result.runs.upkeep[run] == naive.totals["upkeep"]
