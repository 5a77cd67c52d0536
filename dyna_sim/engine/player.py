"""The player: executes a tape on a world and an agent. It can stop and go on at any row."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.dyna import Dyna
from dyna_sim.agent.parts import Experience
from dyna_sim.compiling import part, rarely
from dyna_sim.engine.journal import Pages
from dyna_sim.engine.planning import Planning
from dyna_sim.engine.tally import (
    BY_EPISODES,
    BY_LIMIT,
    BY_STEPS,
    BY_TIME,
    ONGOING,
    RUNNING,
    TERMINAL,
    TRUNCATED,
    UNFINISHED_EPISODE,
)
from dyna_sim.streams import Stream
from dyna_sim.timing import tape as op

# Why the player returned.
PLAYED = 0
PAUSED = 1  # its quota is spent, or a buffer needs attention
CHANGED = 2  # the world must be replaced by its next phase
LOOK = 3  # the run has come to step `next_look`
ENDED = 4
DIVERGED = 5

MOST_CHECKPOINTS = 400
ACTUAL, OBSERVED = 0, 1


class Limits(NamedTuple):
    last_step: int
    is_cut_off: bool
    """Whether `last_step` is only the cut-off of a run that counts episodes."""
    episodes: int
    episode_steps: int
    quota: int


@part
class Player(NamedTuple):
    agent: Dyna
    senses: Any
    traces: Any
    planning: Planning
    limits: Limits
    repeats: int
    """Whether the world makes fallback steps. If not, the ring never holds more than one experience."""
    tally: NDArray[np.void]
    states: NDArray[Any]
    """Where the agent is, and where it was when the actor last looked."""
    unlearned: NDArray[np.void]
    """A ring of real experience that waits for `learn`. Its length is a power of two."""
    world_stream: Stream
    actor_stream: Stream
    pages: Pages

    def perform(self, world: Any, tally: Any, row: Any) -> int:
        what = row["op"]
        if rarely(what > op.FALLBACK):
            return self.perform_rare(world, tally, row)
        if what == op.DECIDE:
            sensed = self.senses.sense(self.states[OBSERVED])
            tally["chosen"] = self.agent.act(sensed, tally["steps"], self.actor_stream)
            self.book_actor(tally, row)
        elif what == op.STEP or what == op.FALLBACK:
            return self.step(world, tally, row) if tally["stopped_by"] == RUNNING else PLAYED
        elif what == op.LEARN:
            return self.learn(tally, row)
        elif what == op.PLAN:
            return PLAYED if self.planning.play(self.agent, self.pages, tally, row) else PAUSED
        elif what == op.SETTLE and rarely(tally["unsettled"]) and row["count"] == tally["steps"]:
            return self.settle(tally, row["end"])
        return PLAYED

    def perform_rare(self, world: Any, tally: Any, row: Any) -> int:
        what, is_running = row["op"], tally["stopped_by"] == RUNNING
        ends_here = row["count"] == op.ANY_STEP or (not is_running and row["count"] == tally["steps"])
        if what == op.NOTE or what == op.REMARK or (what == op.CUT and ends_here):
            self.book(tally, row)
        elif what == op.DISCARD:
            self.planning.discard(tally)
        elif what == op.PLACE:
            self.states[ACTUAL] = self.states[OBSERVED] = world.start(self.world_stream)
        elif what == op.MISS and is_running:
            tally["missed_ticks"] += row["count"]
            self.book(tally, row)
        elif what == op.CHANGE and is_running:
            tally["change"] = row["count"]
            self.book(tally, row)
            return CHANGED
        elif what == op.END:
            tally["stopped_by"] = BY_TIME if is_running else tally["stopped_by"]
            return self.settle(tally, row["end"])
        return PLAYED

    def book(self, tally: Any, row: Any) -> None:
        if row["label"] <= op.LEARNING:
            return self.book_actor(tally, row)
        if row["processor"] != op.NO_PROCESSOR:
            tally["other_time"] += row["end"] - row["start"]
        self.pages.log_event(tally, row, row["count"], 0)

    def book_actor(self, tally: Any, row: Any) -> None:
        tally["actor_time"] += row["end"] - row["start"]
        self.pages.log_event(tally, row, 0, 0)

    def step(self, world: Any, tally: Any, row: Any) -> int:
        if self.repeats and tally["unsettled"] and self.settle(tally, row["end"]) == LOOK:
            return LOOK  # a tick overtook the cycle
        if self.repeats and tally["experienced"] - tally["learned"] == len(self.unlearned):
            return PAUSED
        is_fallback = bool(self.repeats) and row["op"] == op.FALLBACK
        action = np.uint32(tally["last_action"] if is_fallback else tally["chosen"])
        state = self.states[ACTUAL]
        reward, outcome, terminal = world.step(state, int(action), self.world_stream)
        next_state = world.arrival(outcome)
        tally["steps"] += 1

        kept = self.in_ring(tally["experienced"])
        kept["state"], kept["action"], kept["step"], kept["fallback"] = (
            state,
            action,
            tally["steps"],
            is_fallback,
        )
        kept["reward"], kept["next_state"], kept["terminal"] = reward, next_state, terminal
        tally["experienced"] += 1
        self.pages.log_step(tally, kept, row["start"], row["end"])
        self.pages.log_event(tally, row, 0, 0)

        tally["last_action"], tally["last_step_time"] = action, row["end"]
        if not is_fallback:
            tally["last_outcome_time"] = row["end"]
        self.states[ACTUAL] = next_state
        self.count_step(world, tally, reward, terminal)
        if self.traces.is_on:
            kept["ends"] = tally["episode_ended"] != ONGOING
        if not (is_fallback and row["count"]):
            self.states[OBSERVED] = self.states[ACTUAL]
        return PLAYED

    def in_ring(self, number: int) -> Any:
        return self.unlearned[np.uint64(number & len(self.unlearned) - 1 if self.repeats else 0)]

    def count_step(self, world: Any, tally: Any, reward: float, terminal: bool) -> None:
        limits = self.limits
        tally["reward"] += reward
        tally["episode_reward"] += reward
        tally["episode_steps"] += 1
        if rarely(terminal or tally["episode_steps"] == limits.episode_steps or world.truncates()):
            self.states[ACTUAL] = world.start(self.world_stream)
            tally["episodes"] += 1
            tally["episode_ended"], tally["unsettled"] = TERMINAL if terminal else TRUNCATED, True
            if tally["episodes"] == limits.episodes:
                tally["stopped_by"] = BY_EPISODES
        if rarely(tally["steps"] >= tally["next_mark"]):
            tally["unsettled"] = True
            if tally["steps"] == limits.last_step and not limits.is_cut_off:
                tally["stopped_by"] = BY_STEPS
            elif tally["steps"] == limits.last_step and tally["stopped_by"] == RUNNING:
                tally["stopped_by"] = BY_LIMIT

    def learn(self, tally: Any, row: Any) -> int:
        """Learns from the last action's step, and from the fallback steps before it."""
        is_fallback = True
        while is_fallback:
            if self.agent.model.room() == 0:
                return PAUSED
            kept = self.in_ring(tally["learned"])
            tally["learned"] += 1
            state, next_state = self.senses.sense_step(kept["state"], kept["next_state"], kept["terminal"])
            experience = Experience(state, kept["action"], kept["reward"], next_state, kept["terminal"])
            self.traces.before(self.agent, experience)
            error, upkeep = self.agent.learn(experience, kept["step"])
            self.traces.after(self.agent, experience, error, kept["ends"])
            if not math.isfinite(error):
                return DIVERGED
            self.planning.charge(tally, upkeep)
            is_fallback = bool(self.repeats) and kept["fallback"]
        self.book_actor(tally, row)
        return PLAYED

    def settle(self, tally: Any, time: int) -> int:
        """Records what waited for the end of the last step's cycle, so that its planning is counted."""
        tally["unsettled"], tally["time"] = False, time
        if tally["episode_ended"] != ONGOING:
            self.pages.log_episode(tally, tally["episodes"], tally["episode_ended"])
            tally["episode_ended"], tally["episode_steps"], tally["episode_reward"] = ONGOING, 0, 0.0
        if tally["stopped_by"] != RUNNING:
            if tally["episode_steps"]:
                self.pages.log_episode(tally, tally["episodes"] + 1, UNFINISHED_EPISODE)
            self.pages.log_progress(tally, time)
            return ENDED
        if tally["steps"] == tally["next_checkpoint"]:
            self.pages.log_progress(tally, time)
            if tally["steps"] >= MOST_CHECKPOINTS * tally["checkpoint_gap"]:
                tally["checkpoint_gap"] *= 2  # the frame keeps only multiples of the last gap
            tally["next_checkpoint"] += tally["checkpoint_gap"]
        tally["next_mark"] = min(tally["next_checkpoint"], tally["next_look"], self.limits.last_step)
        return LOOK if tally["steps"] == tally["next_look"] else PLAYED


def play(player: Player, world: Any, tape: NDArray[np.void]) -> int:
    """Plays on from row `cursor`, and returns why it stopped."""
    tally, quota = player.tally[0], player.limits.quota
    tally["quota"] = player.pages.room_for_backups(quota)
    end = min(len(tape), tally["cursor"] + player.pages.room_for_tape(quota))
    at = tally["cursor"]
    while at < end:
        status = player.perform(world, tally, tape[np.uint64(at)])
        if rarely(status != PLAYED):
            tally["cursor"] = at + int(status == CHANGED)
            return status
        at += 1
    tally["cursor"] = end if end < len(tape) else 0
    return PAUSED if end < len(tape) else PLAYED
