"""What a result says about itself: `manifest.json`."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dyna_sim.errors import ScenarioError, suggest

FORMAT_VERSION = 1
MANIFEST = "manifest.json"

Table = dict[str, Any]
_NEEDED = {"name": str, "runs": int, "log": list, "settings": dict, "arms": list}


@dataclass(frozen=True)
class Manifest:
    """`scenario.settings` are the first arm's, with every default and file resolved.

    Each entry of `scenario.arms` has a `label`, a `variant`, its `swept` values, and under `differs`
    the settings that are not the first arm's, by dotted key.
    """

    data: Table

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
            raise ScenarioError(f"{folder}: is not a saved result; {cause}")
        try:
            data = json.loads(path.read_bytes())
            if data["format_version"] > FORMAT_VERSION:
                raise ScenarioError(
                    f"{folder}: was saved in format {data['format_version']} by dyna-sim "
                    f"{data['package_version']}; this release reads up to {FORMAT_VERSION}, so upgrade it"
                )
            for key, kind in _NEEDED.items():
                if not isinstance(data["scenario"][key], kind):
                    raise TypeError(f"{key} is not a {kind.__name__}")
            manifest = cls(data)
            manifest.arms, manifest.swept_keys, manifest.hash  # noqa: B018 (they raise if a key is missing)
        except ScenarioError:
            raise
        except (OSError, ValueError, LookupError, TypeError) as error:
            cause = f"it lacks the key {error}" if isinstance(error, KeyError) else str(error)
            raise ScenarioError(f"{path}: is damaged, or was not written by dyna-sim: {cause}") from None
        return manifest

    def text(self) -> str:
        return json.dumps(self.data, indent=1, ensure_ascii=False)

    @property
    def scenario(self) -> Table:
        return self.data["scenario"]

    @property
    def hash(self) -> str:
        return self.data["hash"]

    @property
    def name(self) -> str:
        return self.scenario["name"]

    @property
    def runs(self) -> int:
        return self.scenario["runs"]

    @property
    def frames(self) -> list[str]:
        return ["runs", *self.scenario["log"]]

    @cached_property
    def arms(self) -> dict[str, Table]:
        return {arm["label"]: arm for arm in self.scenario["arms"]}

    @property
    def swept_keys(self) -> list[str]:
        return list(self.scenario["arms"][0]["swept"])

    def arm(self, label: str | None) -> Table:
        """The label may be left out if there is only one arm."""
        return self.arms[choose_arm(label, self.arms)]

    def settings(self, label: str | None = None) -> Table:
        """One arm's resolved settings. Durations are in seconds."""
        settings = self.scenario["settings"]
        for key, value in self.arm(label)["differs"].items():
            settings = _replaced(settings, key.split("."), value)
        return settings

    def with_scenario(self, **keys: Any) -> "Manifest":
        return Manifest(self.data | {"scenario": self.scenario | keys})


def choose_arm(label: str | None, labels: Any) -> str:
    if label is None and len(labels) == 1:
        return next(iter(labels))
    if label is None or label not in labels:
        problem = "there are several, so name one" if label is None else f"there is no {label!r}"
        raise ScenarioError(f"arm: {problem}. {suggest(label or '', labels)}")
    return label


def _replaced(table: Table, path: list[str], value: Any) -> Table:
    return table | {path[0]: _replaced(table[path[0]], path[1:], value) if path[1:] else value}


def differences(base: Table, other: Table, prefix: str = "") -> Table:
    """What turns `base` into `other`, which has the same keys, by dotted key."""
    found: Table = {}
    for key, value in other.items():
        if value is base[key] or value == base[key]:
            continue
        is_alike = (
            isinstance(value, dict) and isinstance(base[key], dict) and value.keys() == base[key].keys()
        )
        if is_alike and not any("." in name for name in value):
            found |= differences(base[key], value, f"{prefix}{key}.")
        else:
            found[prefix + key] = value
    return found
