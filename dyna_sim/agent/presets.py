"""Named agents. Each is a layer of settings that goes underneath the user's."""

from typing import Any

DEFAULT_PRESET = "dyna-q"

_DYNA_Q = {
    "learner": {"kind": "q", "step_size": 0.5, "discount": 0.95},
    "policy": {"kind": "greedy", "epsilon": 0.1},
    "search": {"kind": "uniform", "actions": "tried"},
}
_DYNA_PI = {
    "learner": {"kind": "actor-critic", "step_size": 0.1, "policy_step": 10.0, "discount": 0.9},
    "policy": {"kind": "boltzmann", "temperature": 1.0},
    "search": {"kind": "uniform", "actions": "policy"},
}
PRESETS: dict[str, dict[str, Any]] = {
    "dyna-q": _DYNA_Q,
    "dyna-q+": {
        **_DYNA_Q,
        "search": {"kind": "uniform", "actions": "any"},
        "bonus": {"weight": 0.001, "where": "backup"},
    },
    "dyna-pi": _DYNA_PI,
    "dyna-ahc": _DYNA_PI,
}


def world_defaults(stochastic: bool, changing: bool) -> dict[str, Any]:
    """The defaults that follow the worlds of a study, by key under `agent`."""
    return {
        "model.kind": "counts" if stochastic else "last",
        "learner.step_decay": 0.5 if stochastic else 0.0,
        "model.forget": 0.1 if changing else 0.0,
    }
