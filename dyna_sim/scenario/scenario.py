"""A scenario: one question, and the arms that answer it."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

import tomli_w
from pydantic import Field

from dyna_sim.errors import ScenarioError, suggest
from dyna_sim.messages import explained
from dyna_sim.results.manifest import choose_arm
from dyna_sim.results.schema import LOGGABLE
from dyna_sim.scenario.files import BUNDLED, locate, read_toml
from dyna_sim.scenario.layers import Table, as_written, dotted, lay_over
from dyna_sim.scenario.resolving import Resolver
from dyna_sim.scenario.setup import Arm, Setup
from dyna_sim.scenario.sweeps import cells_of, read_sweep
from dyna_sim.settings import KeyProblem, PositiveCount, Settings

MOST_RUNS = 10_000_000
DEFAULT_LOG = ("progress", "episodes", "steps", "events")
SWEEP_LOG = DEFAULT_LOG[:2]


class _StudyKeys(Settings):
    """The keys that hold for all arms alike."""

    name: Annotated[str, Field(min_length=1)] = "scenario"
    question: str = ""
    runs: Annotated[PositiveCount, Field(le=MOST_RUNS)] = 30
    log: Any = None
    arms: dict[str, dict[str, Any]] = {}  # noqa: RUF012 (pydantic copies it)
    sweep: Any = {}  # noqa: RUF012


def frames_to_log(names: Any, setups: Iterable[Setup]) -> tuple[str, ...]:
    """Those named, and those that a setup asks for by saying how often to take them."""
    wanted = list(names) if isinstance(names, list | tuple | set) else [names]
    for name in wanted:
        if name not in ("runs", *LOGGABLE):
            raise KeyProblem("log", f"unknown frame {name!r}. {suggest(name, LOGGABLE)}")
        if any(name in setup.impossible_frames for setup in setups):
            raise KeyProblem("log", f"{name!r} needs the world's transition table, and this world has none")
    wanted += ["values" for setup in setups if setup.snapshot_every]
    wanted += ["evaluations" for setup in setups if setup.evaluate_every]
    return tuple(name for name in LOGGABLE if name in wanted)


class Scenario:
    """Takes the keys of a scenario file, as plain tables or typed objects, and checks all of them."""

    def __init__(self, **keys: Any) -> None:
        self._read(as_written(keys), Path.cwd(), None)

    @classmethod
    def load(cls, name_or_path: str | Path, *layers: Mapping[str, Any]) -> Self:
        """Reads a TOML file or a bundled scenario. Further layers go on top, as with `override`."""
        path = locate(name_or_path)
        folder = Path.cwd() if path.parent == BUNDLED else path.parent.resolve()
        written = {"name": path.stem} | as_written(read_toml(path))
        return cls._layered(written, layers, folder, str(name_or_path))

    def override(self, layer: Mapping[str, Any] | None = None, /, **keys: Any) -> Self:
        """A copy with other settings, as `--set` gives: `override({"schedule.k": 50}, runs=10)`."""
        return self._layered(self.written, [{**(layer or {}), **keys}], self._folder, self._source)

    @classmethod
    def _layered(cls, written: Table, layers: Any, folder: Path, source: str | None) -> Self:
        for layer in layers:
            written = _lay_over_scenario(written, as_written(layer), folder, source)
        scenario = cls.__new__(cls)
        scenario._read(written, folder, source)
        return scenario

    def _read(self, written: Table, folder: Path, source: str | None) -> None:
        self.written, self._folder, self._source = written, folder, source
        known = [*_StudyKeys.model_fields, *Setup.model_fields]
        with explained(source):
            for key in written:
                if key not in known:
                    raise KeyProblem(key, f"unknown key. {Setup.hint(key, known)}")
            study = _StudyKeys.model_validate(
                {k: v for k, v in written.items() if k in _StudyKeys.model_fields}
            )
            arms = {
                name: arm | {"sweep": read_sweep(arm.get("sweep", {}), f"arms.{name}.sweep")}
                for name, arm in study.arms.items()
            }
            cells = cells_of(arms, read_sweep(study.sweep, "sweep"))
        self.set_by_every_arm = set.intersection(*({*cell.point, *dotted(cell.overrides)} for cell in cells))
        """The dotted keys for which no earlier layer counts."""
        resolver = Resolver(folder, source)
        self.name, self.question, self.runs = study.name, study.question, study.runs
        self.arms = resolver.arms({k: v for k, v in written.items() if k in Setup.model_fields}, cells)
        self.defaults = resolver.defaults
        """The defaults that followed its worlds."""
        log = study.log if study.log is not None else SWEEP_LOG if self.arms[0].swept else DEFAULT_LOG
        with explained(source):
            self.log = frames_to_log(log, [arm.setup for arm in self.arms])

    def arm(self, label: str | None = None) -> Arm:
        """The arm of that label. It may be left out if there is only one."""
        arms = {arm.label: arm for arm in self.arms}
        return arms[choose_arm(label, arms)]

    def to_toml(self) -> str:
        """The keys that were written, and no defaults."""
        try:
            return tomli_w.dumps(self.written, multiline_strings=True)
        except TypeError as error:
            raise ScenarioError(f'{error}; give arrays as lists, and code as "file.py:object"') from None

    def __repr__(self) -> str:
        return f"<Scenario {self.name!r}: {len(self.arms)} arm(s), {self.runs} runs>"


def _lay_over_scenario(written: Table, layer: Table, folder: Path, source: str | None) -> Table:
    if "sweep" in layer and layer["sweep"] is not None:
        with explained(source):
            sweeps = [read_sweep(each.get("sweep", {}), "sweep") for each in (written, layer)]
        written, layer = written | {"sweep": sweeps[0]}, layer | {"sweep": sweeps[1]}
    merged = lay_over(written, layer, Setup, folder)
    if isinstance(layer.get("arms"), dict) and isinstance(written.get("arms"), dict):
        for name, arm in layer["arms"].items():
            if isinstance(arm, dict) and isinstance(written["arms"].get(name), dict):
                merged["arms"][name] = _lay_over_scenario(written["arms"][name], arm, folder, source)
    return merged


def as_scenario(scenario: Scenario | str | Path | Mapping[str, Any]) -> Scenario:
    if isinstance(scenario, Scenario):
        return scenario
    if isinstance(scenario, Mapping):
        return Scenario(**scenario)
    if not isinstance(scenario, str | PathLike):
        raise ScenarioError(f"scenario: expected one Scenario, table, path or bundled name; got {scenario!r}")
    return Scenario.load(scenario)
