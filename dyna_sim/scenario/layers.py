"""Lays one table of settings over another: preset, file, `--set`, arm, sweep."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from dyna_sim.errors import ScenarioError
from dyna_sim.settings import KeyProblem, Kinds, Settings
from dyna_sim.user_code import is_users

Table = dict[str, Any]
Schema = type[Settings] | Kinds | None
_FREE_FORM = {"options", "sweep"}


def as_written(value: Any) -> Any:
    """Plain tables in place of typed objects, with only the keys that were given, and dotted keys nested."""
    if isinstance(value, Settings):
        _refuse_derived_kind(value)
        dump = value.model_dump()
        given = {*value.model_fields_set, "kind"}
        fields = {key: getattr(value, key) for key in dump if key in given and dump[key] is not None}
        return {key: as_written(field) if _is_typed(field) else dump[key] for key, field in fields.items()}
    if isinstance(value, Mapping):
        table: Table = {}
        for key, entry in value.items():
            *parents, last = str(key).split(".")
            if last == "arms" and isinstance(entry, Mapping):
                entry = {str(name): as_written(arm) for name, arm in entry.items()}
            elif last not in _FREE_FORM:
                entry = as_written(entry)
            table = _union(table, nested([*parents, last], entry))
        return table
    if isinstance(value, list | tuple) and any(isinstance(each, Settings | Mapping) for each in value[:1]):
        return [as_written(each) for each in value]
    return str(value) if isinstance(value, Path) else value


def _refuse_derived_kind(settings: Settings) -> None:
    """Only its keys would be passed on, and the built-in class would run in its place."""
    cls, kind = type(settings), getattr(settings, "kind", None)
    if isinstance(kind, str) and is_users(cls):
        raise ScenarioError(
            f"{cls.__name__} extends the built-in kind {kind!r}, which cannot be overridden. A part of "
            "your own extends ds.LearnerSettings, ds.PolicySettings, ds.ModelSettings or ds.SearchSettings"
        )


def _is_typed(field: Any) -> bool:
    return isinstance(field[0] if isinstance(field, tuple) and field else field, Settings)


def nested(path: list[str], value: Any) -> Table:
    return {path[0]: nested(path[1:], value) if path[1:] else value}


def dotted(table: Table, prefix: str = "") -> Iterator[str]:
    """The whole key of each value in a nested table."""
    for key, value in table.items():
        yield from dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [f"{prefix}{key}"]


def _union(table: Table, other: Table) -> Table:
    both = [key for key in other if isinstance(table.get(key), dict) and isinstance(other[key], dict)]
    return table | other | {key: _union(table[key], other[key]) for key in both}


def lay_over(base: Table, layer: Table, schema: Schema, folder: Path) -> Table:
    """A value of None removes its key."""
    old, new = _classes(base, layer, schema, folder)
    dropped = set()
    if old and new:
        dropped = {key for key in old.model_fields if key not in new.model_fields}
        for rivals in new.rivals:
            if any(layer.get(key) is not None for key in rivals):
                dropped |= {key for key in rivals if not (key in layer and _schema_of(new, key))}
        for switch, keys in new.switches.items():
            if switch in layer and layer[switch] != base.get(switch, new.model_fields[switch].default):
                dropped.update(keys)
    table = {key: value for key, value in base.items() if key not in dropped}
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(table.get(key), dict) and key != "stop":
            value = lay_over(table[key], value, _schema_of(new, key), folder)
        table[key] = value
    return {key: value for key, value in table.items() if value is not None}


def _classes(base: Table, layer: Table, schema: Schema, folder: Path) -> tuple[Any, Any]:
    if not isinstance(schema, Kinds):
        return schema, schema
    before = base.get("kind", schema.default)
    try:
        return schema.find(before, folder), schema.find(layer.get("kind") or before, folder)
    except (KeyProblem, ValueError):  # validation will report it, with its place
        return None, None


def _schema_of(cls: Any, key: str) -> Schema:
    field = cls.model_fields.get(key) if cls else None
    if field is None:
        return None
    is_table = isinstance(field.annotation, type) and issubclass(field.annotation, Settings)
    kinds = (each for each in field.metadata if isinstance(each, Kinds))
    return next(kinds, field.annotation if is_table else None)
