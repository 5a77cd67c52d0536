"""Any finite Markov decision process, from a table of its transitions."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, PlainSerializer, ValidationInfo, model_validator

from dyna_sim.settings import KeyProblem, Settings
from dyna_sim.worlds.base import Change, WorldSettings
from dyna_sim.worlds.files import blaming, path_of, read_text
from dyna_sim.worlds.map_keys import Folded
from dyna_sim.worlds.numbering import Labels, Numbered, Starts, read_labels, read_starts
from dyna_sim.worlds.rows import LABELS, Rows
from dyna_sim.worlds.table_formats import numbers, read_csv, read_transitions, rewards_at
from dyna_sim.worlds.transitions import Tabular, Transitions

Start = Annotated[Starts | None, BeforeValidator(read_starts)]


@dataclass(frozen=True)
class TablePhase(Tabular):
    source: Rows
    """The world's own rows, which settle how states and actions are numbered."""
    rows: Rows
    """The rows now in force, numbered."""
    start: Starts | None
    terminal: Labels | None
    missing: str

    @property
    def numbered(self) -> Numbered:
        return replace(_numbered(self.source), rows=self.rows)

    @property
    def transitions(self) -> Transitions:
        return _transitions(self)

    @property
    def state_names(self) -> list[int | str]:
        return self.numbered.states.tolist()

    @property
    def action_names(self) -> list[int | str]:
        return self.numbered.actions.tolist()

    def changed(self, change: "TableChange") -> Self:
        phase = replace(
            self,
            rows=_changed_rows(self, change.transitions, change.rewards),
            start=change.start or self.start,
            terminal=self.terminal if change.terminal is None else change.terminal,
        )
        _transitions(phase)  # refuses what makes no world
        return phase


# The arms of a sweep mostly share their world, so these are worked out once.
@lru_cache(maxsize=16)
def _numbered(source: Rows) -> Numbered:
    numbered = Numbered.of(source)
    numbered.check_sums()
    return numbered


@lru_cache(maxsize=32)
def _transitions(phase: TablePhase) -> Transitions:
    return phase.numbered.transitions(phase.start, phase.terminal, phase.missing)


@lru_cache(maxsize=32)
def _changed_rows(phase: TablePhase, new: Rows | None, rewards: Any) -> Rows:
    old = phase.numbered
    if new is not None:
        replacement = old.like(new)
        replacement.check_sums()
        return old.overlaid(replacement).rows
    if rewards is None:
        return old.rows
    where = [old.rows[name] for name in LABELS]
    reward = rewards_at(numbers(rewards), where, len(old.states), len(old.actions))
    return Rows(old.rows.columns | {"reward": reward})


class _Tabled(Settings):
    """A table that holds `transitions`, or names the `file` of them."""

    rivals = ({"transitions", "file"}, {"start"})  # a layer's chances replace the old ones whole

    transitions: Annotated[Any, PlainSerializer(lambda rows: rows and rows.dump())] = None
    file: Folded = None
    axes: Folded = None
    start: Start = None
    terminal: Annotated[Labels | None, BeforeValidator(read_labels)] = None

    @model_validator(mode="before")
    @classmethod
    def _read_rows(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict) or (table.get("file") is None and table.get("transitions") is None):
            return table
        rest = {key: value for key, value in table.items() if key not in ("file", "axes", "rewards")}
        given, path = table.get("transitions"), None
        if table.get("file") is not None:
            if given is not None:
                raise KeyProblem("file", "give either transitions or file, not both")
            path = path_of(table["file"], info)
        with blaming("file" if path else "transitions", path):
            given = read_csv(read_text(path)) if path else given
            rows = read_transitions(given, table.get("rewards"), table.get("axes"))
            if path:  # while its name is known
                _numbered(rows)
        return rest | {"transitions": rows}


class TableChange(Change, _Tabled):
    rewards: tuple[float, ...] | tuple[tuple[float, ...], ...] | None = None

    @model_validator(mode="after")
    def _alters_something(self) -> Self:
        return self.needs_one_of("transitions", "rewards", "start", "terminal")


class Table(WorldSettings, _Tabled):
    kind: Literal["table"] = "table"
    rewards: Folded = None
    missing: Literal["refuse", "copy", "stay"] = "refuse"
    changes: tuple[TableChange, ...] = ()

    def first_phase(self) -> TablePhase:
        if self.transitions is None:
            raise KeyProblem("transitions", "a table needs transitions or a file")
        with blaming("transitions"):
            rows = _numbered(self.transitions).rows
            phase = TablePhase(self.transitions, rows, self.start, self.terminal, self.missing)
            _transitions(phase)  # refuses what makes no world
        return phase

    def read_change(self, table: dict[str, Any]) -> TableChange:
        return TableChange.model_validate(table)
