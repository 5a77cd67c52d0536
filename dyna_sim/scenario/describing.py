"""A scenario as a manifest, and an arm back from one."""

import hashlib
import json
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from dyna_sim import __version__
from dyna_sim.errors import CannotReplay, ScenarioError
from dyna_sim.fingerprint import computing_code
from dyna_sim.results.manifest import FORMAT_VERSION, Manifest, differences
from dyna_sim.scenario.resolving import Resolver, numbered
from dyna_sim.scenario.scenario import Scenario
from dyna_sim.scenario.setup import Arm, Setup


def manifest_of(scenario: Scenario) -> Manifest:
    dumps: dict[tuple[str, int], Any] = {}

    def settings(setup: Setup) -> dict[str, Any]:
        sections = {name: (name, id(getattr(setup, name))) for name in Setup.model_fields}
        for name, key in sections.items():
            if key not in dumps:  # arms share their sections, and a map may be large
                dumps[key] = setup.model_dump(mode="json", include={name}, fallback=_plain)[name]
        return {name: dumps[key] for name, key in sections.items()}

    first = settings(scenario.arms[0].setup)
    described = {
        "name": scenario.name,
        "question": scenario.question,
        "log": list(scenario.log),
        "defaults": scenario.defaults,
        "settings": first,
        "arms": [
            {
                "label": arm.label,
                "variant": arm.variant,
                "swept": {key: value.as_py() for key, value in arm.swept.items()},
                "differs": differences(first, settings(arm.setup)),
            }
            for arm in scenario.arms
        ],
    }
    named = [code for arm in scenario.arms for code in arm.setup.user_code]
    # What a live object has captured may change between two runs of one scenario.
    users = sorted({code.digest if code.live is None else uuid4().hex for code in named})
    worlds = {id(arm.setup.world): arm.setup.world for arm in scenario.arms}.values()
    code = [computing_code(), users, [digest for world in worlds for digest in world.code_digests]]
    return Manifest(
        {
            "format_version": FORMAT_VERSION,
            "package_version": __version__,
            "hash": hashlib.sha256(json.dumps([described, code], sort_keys=True).encode()).hexdigest(),
            "scenario": {"runs": scenario.runs, **described},
        }
    )


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def arm_of(manifest: Manifest, label: str) -> Arm:
    try:
        setup = Resolver(Path.cwd(), None).setup(manifest.settings(label), "cannot replay the saved scenario")
    except ScenarioError as error:
        raise CannotReplay(str(error)) from None
    arms = manifest.scenario["arms"]
    columns = {key: [arm["swept"][key] for arm in arms] for key in manifest.swept_keys}
    names = [(arm["label"], arm["variant"]) for arm in arms]
    return numbered(names, [setup] * len(arms), columns)[list(manifest.arms).index(label)]


def narrowed(manifest: Manifest, arm: Arm, log: tuple[str, ...]) -> Manifest:
    """The manifest of a result that holds runs of one arm only."""
    entry: dict[str, Any] = manifest.arm(arm.label) | {"differs": {}, "number": arm.number}
    every = {key: getattr(arm.setup, key) for key in Setup.model_fields if key.endswith("_every")}
    return manifest.with_scenario(arms=[entry], settings=manifest.settings(arm.label) | every, log=list(log))
