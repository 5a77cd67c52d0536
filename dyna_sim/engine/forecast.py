"""Rough costs of a run, to divide work and refuse logs that cannot fit. No result depends on them."""

import shutil
from pathlib import Path
from typing import NamedTuple

from dyna_sim.agent.search.replay import Replay
from dyna_sim.engine.player import MOST_CHECKPOINTS
from dyna_sim.errors import ScenarioError
from dyna_sim.memory import PEAK_COPIES, amount, require_memory
from dyna_sim.results.schema import BY_STEP, OBSERVED, row_bytes
from dyna_sim.scenario.setup import Arm, Setup

_EVENT_SECONDS, _UPDATE_SECONDS, _BYTE_SECONDS, _RUN_SECONDS = 1e-6, 4e-9, 5e-10, 1e-5
_CALL_SECONDS = 1e-5  # of a live environment's step, or of a user's features
_FEATURE_SLOWDOWN = 10
_STEP_BYTES = 24
_COMPRESSION = 5


class Forecast(NamedTuple):
    tape_seconds: float
    """To write the arm's shared tape; 0 if each run writes its own."""
    python_seconds: float
    compiled_seconds: float
    state_bytes: float
    log_bytes: float

    @property
    def run_seconds(self) -> float:
        return self.python_seconds + self.compiled_seconds


def forecast(setup: Setup, log: tuple[str, ...]) -> Forecast:
    timing, share = setup.timing, _likely_share(setup)
    timeline = share * timing.most_events * _EVENT_SECONDS
    log_bytes = sum(frame_bytes(setup, log).values())
    updates = share * (timing.most_backups + 5 * timing.most_steps)
    updating = updates * _UPDATE_SECONDS * (_FEATURE_SLOWDOWN if setup.agent.learner.kind == "linear" else 1)
    # A player that calls Python keeps the GIL throughout.
    calling = share * timing.most_steps * _CALL_SECONDS + updating if setup.calls_python else 0
    return Forecast(
        tape_seconds=timeline if setup.shares_timeline else 0,
        python_seconds=_RUN_SECONDS + calling + (0 if setup.shares_timeline else timeline),
        compiled_seconds=(0 if calling else updating) + share * log_bytes * _BYTE_SECONDS,
        state_bytes=setup.perception.likely_bytes + _stored_steps(setup) * _STEP_BYTES,
        log_bytes=log_bytes,
    )


def _pairs(setup: Setup) -> int:
    return setup.perception.rows * setup.perception.actions


def _stored_steps(setup: Setup) -> float:
    search = setup.agent.search
    return min(search.size, setup.timing.most_steps) if isinstance(search, Replay) else 0


def _likely_share(setup: Setup) -> float:
    """Of the most steps that it may take, the share that a run which counts episodes is taken to need."""
    episodes = setup.stop.episodes
    return min(1, (1000 + 20 * episodes) / setup.timing.most_steps) if episodes else 1


def frame_bytes(setup: Setup, log: tuple[str, ...]) -> dict[str, float]:
    """The most memory that one run's rows take, by frame."""
    timing, steps = setup.timing, setup.timing.most_steps
    rows = {
        "progress": min(steps, MOST_CHECKPOINTS),
        "episodes": min(steps / 10, setup.stop.episodes or steps) + 1,
        "steps": steps,
        "events": timing.most_events + 3 * steps * max(setup.schedule.processors - 2, 0),
        "backups": timing.most_backups,
        "evaluations": 1 + steps // (setup.evaluate_every or 2**62),
        "values": _pairs(setup) * (1 + steps // (setup.snapshot_every or 2**62)),
    }
    rows["model_errors"] = rows["values"]
    observed = {name: 8 * len(each) * len(setup.perception.space.columns) for name, each in OBSERVED.items()}
    return {name: rows.get(name, 1) * (row_bytes(name) + observed.get(name, 0)) for name in ("runs", *log)}


def refuse_what_cannot_fit(work: list[tuple[Arm, int]], log: tuple[str, ...], out: Path | None) -> None:
    """`work` holds each arm with the number of its runs that are still to be made."""
    totals = dict.fromkeys(("runs", *log), 0.0)
    one_run = 0.0
    for arm, runs in work:
        sizes, share = frame_bytes(arm.setup, log), _likely_share(arm.setup)
        if (kept := arm.excerpt.only_steps) is not None:
            part = min(1, len(kept) / (share * arm.setup.timing.most_steps))
            sizes |= {name: sizes[name] * part for name in BY_STEP if name in sizes}
        one_run = max(one_run, share * sum(sizes.values()))
        for name, size in sizes.items():
            totals[name] += runs * size * share
    largest, total = max(totals, key=totals.__getitem__), sum(totals.values())
    fix = "Lower runs" if largest == "runs" else f"Take {largest!r} out of log, or lower runs or stop"
    require_memory("log", (one_run if out else total) * PEAK_COPIES, fix)
    if out:
        disk = shutil.disk_usage(next(each for each in (out, *out.parents) if each.exists())).free
        if (needed := total / _COMPRESSION) > disk:
            raise ScenarioError(
                f"log: would need about {amount(needed)} of disk, and {amount(disk)} is free. {fix}."
            )
