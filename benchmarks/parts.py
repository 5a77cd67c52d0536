"""Every part of an agent in a small maze and a large one, first runs, and sweeping's way to a good path."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import dyna_sim as ds
from benchmarks.harness import Action, Case, command, scratch
from dyna_sim.engine.batch import Batch
from dyna_sim.engine.outfit import outfits_in_turn
from dyna_sim.engine.playback import Playback
from dyna_sim.engine.shared_tapes import SharedTape
from dyna_sim.timing.tape import SETTLE
from dyna_sim.timing.timeline import Timeline

AGENTS: dict[str, dict[str, Any]] = {
    "dyna-q": {},
    "policy-only": {"preset": "dyna-pi", "learner.kind": "policy-only"},
    "comparison": {"preset": "dyna-pi", "learner.kind": "comparison"},
    "expected": {"backup": "expected", "model.kind": "counts"},
    "evict oldest": {"model.capacity": 100},
    "evict random": {"model.capacity": 100, "model.evict": "random"},
    **{
        kind: {"search.kind": kind}
        for kind in ("replay", "trajectory", "prioritized", "focused", "gain-need")
    },
}
SIZES = {"54 states": (1, 6000, 200), "99,846 states": (43, 1_000_000, 5)}  # scale, steps, runs


def navigation(scale: int, **keys: Any) -> Any:
    return ds.Scenario(world={"generate": {"kind": "navigation", "scale": scale}}, log=[], **keys).arm()


def playing(agent: dict[str, Any], scale: int, steps: int, runs: int) -> Action:
    """Whole runs with k = 10, on a tape that has been written."""
    arm = navigation(scale, agent=agent, stop={"steps": steps})
    tape = SharedTape(arm.setup.timing, is_kept=True)

    def play() -> int:
        batch = Batch(arm, range(runs), ())
        for playback in map(partial(Playback, batch), range(runs), outfits_in_turn(batch)):
            chunks = iter(tape)
            while not playback.ended:
                playback.play(next(chunks))
        return runs * steps

    play()
    return play


def own_learner(*shape: int) -> Action:
    """The manual's example."""
    manual = (Path(__file__).parents[1] / "docs/own-parts.md").read_text()
    Path("hysteretic.py").write_text(manual.split("```python\n")[1].partition("```")[0])
    return playing({"learner.kind": "hysteretic.py:Hysteretic"}, *shape)


def draining(search: str, scale: int) -> Action:
    """From a known map until the queue is empty, with k = 10."""
    arm = navigation(scale, agent={"search.kind": search, "model.prior": "world"}, stop={"steps": 10**6})
    tape = SharedTape(arm.setup.timing, is_kept=True)

    def play() -> int:
        playback, chunks = Playback(Batch(arm, range(1), ()), 0), iter(tape)
        while not (playback.ended or playback.player.agent.search.is_dry()):
            playback.play(next(chunks))
        return playback.tally["backups"]

    play()
    return play


def first_run() -> Action:
    """Of the agent that has the most to compile."""
    world = 'world = { map = "S..G", slip = 0.2 }\nstop.steps = 100\n'
    agent = 'agent = { search.kind = "gain-need", model = { capacity = 8, prior = "world" } }'
    Path("first.toml").write_text(world + agent)
    return lambda: command(
        "run", "first.toml", "--out", str(scratch()), env=os.environ | {"NUMBA_CACHE_DIR": str(scratch())}
    )


def is_solved(playback: Playback, longest: int) -> bool:
    """Whether the greedy path, with ties going to the first action, takes no more steps than that."""
    table = playback.phase.transitions
    choices, state = playback.player.agent.learner.tables()["q"].argmax(axis=1), table.start.argmax()
    for _ in range(longest):
        _, state, is_goal = table.outcomes[4 * state + choices[state]]
        if is_goal:
            return True
    return False


def rows_until_solved(batch: Batch, run: int, tape: Any) -> int:
    """The path is checked at the end of each episode."""
    ends = Batch(batch.arm, range(run, run + 1), ("episodes",))
    Playback(ends, run).play(tape)
    settles = np.flatnonzero(tape["op"] == SETTLE) + 1
    playback, played, longest = Playback(batch, run), 0, int(1.2 * batch.first_phase.shortest_path())
    for step in ends.journal.rows("episodes")["end_step"]:
        playback.play(tape[played : (played := settles[step - 1])])
        if is_solved(playback, longest):
            break
    return played


def sweeping_to_a_path(scale: int, runs: int) -> Action:
    """Sets up each run and plays it until solved. Finding that moment and writing the tape are not timed."""
    steps = min(2000 * 54 * scale**2, 1_000_000)
    arm = navigation(scale, agent={"search.kind": "prioritized"}, schedule={"k": 5}, stop={"steps": steps})
    timeline = Timeline(arm.setup.timing)
    timeline.advance(10 * steps)
    tape, batch = timeline.tape.take(), Batch(arm, range(runs), ())
    lengths = [rows_until_solved(batch, run, tape) for run in range(runs)]

    def play() -> int:
        batch = Batch(arm, range(runs), ())
        for (run, length), outfit in zip(enumerate(lengths), outfits_in_turn(batch), strict=False):
            Playback(batch, run, outfit).play(tape[:length])
        return runs

    return play


def cases() -> Iterator[Case]:
    for size, shape in SIZES.items():
        for name, agent in AGENTS.items():
            yield Case(f"{name}, {size}", partial(playing, agent, *shape), "steps")
        yield Case(f"own learner, {size}", partial(own_learner, *shape), "steps")
    for search in "prioritized", "focused", "gain-need":
        yield Case(
            f"{search}, draining a known map of 99,846 states", partial(draining, search, 43), "backups"
        )
    for scale, runs in (1, 1000), (2, 300), (4, 100), (8, 20):
        yield Case(
            f"sweeping to a path, {54 * scale**2} states", partial(sweeping_to_a_path, scale, runs), "runs"
        )
    yield Case("first run of the largest agent, compiling included", first_run)
