"""What every table of a scenario has in common."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator
from pydantic_core import core_schema

from dyna_sim.errors import KeyProblem, suggest
from dyna_sim.messages import explained
from dyna_sim.user_code import UserCode


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool | np.bool_):
        raise ValueError(f"expected a number, got {str(value).lower()}")
    return value


Whole = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=-(2**62), le=2**62)]
Count = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=0, le=2**62)]
PositiveCount = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=1, le=2**62)]
Number = Annotated[float, BeforeValidator(_not_a_flag)]
NonNegative = Annotated[Number, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(ge=0, le=1)]


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class _Explaining(ModelMetaclass):
    """A mistake in a typed object reads like any other. An `__init__` would also run for nested tables."""

    def __call__(cls, /, **keys: Any) -> Any:
        with explained(cls.__name__):
            return super().__call__(**keys)


class Settings(BaseModel, metaclass=_Explaining):
    """One table of a scenario. Its dump holds every default and file, and validates to an equal table."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    rivals: ClassVar[tuple[set[str], ...]] = ()
    """Sets of keys that displace each other from one layer to the next."""
    switches: ClassVar[dict[str, tuple[str, ...]]] = {}
    """Keys that act like `kind`: a layer that changes one drops the keys listed for it."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, Mapping):
            for key in table:
                if key not in cls.model_fields:
                    raise KeyProblem(key, f"unknown key. {cls.hint(key)}")
        return table

    @classmethod
    def hint(cls, key: str, known: Iterable[str] = ()) -> str:
        """Offers the same key in a table further down, or else the nearest in this one."""
        homes = [repr(path) for path in dict.fromkeys(cls._paths()) if path.endswith(f".{key}")]
        return f"Did you mean {' or '.join(homes)}?" if homes else suggest(key, known or cls.model_fields)

    @classmethod
    def _paths(cls) -> Iterator[str]:
        for name, field in cls.model_fields.items():
            yield name
            kinds = [each.classes.values() for each in field.metadata if isinstance(each, Kinds)]
            for inner in chain([field.annotation], *kinds):
                if isinstance(inner, type) and issubclass(inner, Settings):
                    yield from (f"{name}.{path}" for path in inner._paths())


def folder_of(info: ValidationInfo) -> Path:
    """The folder that relative paths start from: that of the scenario's file."""
    return (info.context or {}).get("folder") or Path.cwd()


class Kinds:
    """Annotates a table whose `kind` picks its class: `Annotated[Base, Kinds(Default, Other)]`.

    With `extends`, a kind may also be "file.py:Class", naming a user's subclass of it.
    """

    def __init__(self, *classes: type[Settings], extends: type[Settings] | None = None) -> None:
        self.classes = {cls.model_fields["kind"].default: cls for cls in classes}
        self.default: str = next(iter(self.classes))
        self.extends = extends

    def find(self, kind: object, folder: Path) -> type[Settings]:
        if isinstance(kind, str) and kind in self.classes:
            return self.classes[kind]
        if self.extends is None or not UserCode.is_reference(kind):
            raise KeyProblem("kind", f"unknown kind {kind!r}. {suggest(kind, self.classes)}")
        found = UserCode.find(kind, folder).load()
        if not (isinstance(found, type) and issubclass(found, self.extends)):
            raise KeyProblem("kind", f"{kind} must be a subclass of {self.extends.__name__}")
        return found

    def validate(self, table: Any, info: ValidationInfo) -> Settings:
        if isinstance(table, Settings):
            if isinstance(table, (*self.classes.values(), self.extends or ())):
                return table
            raise ValueError(f"a {type(table).__name__} does not belong here")
        if not isinstance(table, Mapping):
            raise ValueError(f'expected a table such as {{ kind = "{self.default}" }}, got {table!r}')
        kind = table.get("kind", self.default)
        cls = self.find(kind, folder_of(info))
        for key in table:
            owners = [name for name, other in self.classes.items() if key in other.model_fields]
            if owners and key not in cls.model_fields:
                belongs = " or ".join(map(repr, owners))
                raise KeyProblem(key, f"has no effect under kind {kind!r}; it belongs to {belongs}")
        if cls not in self.classes.values():
            table = {**table, "kind": UserCode.find(kind, folder_of(info))}
        return cls.model_validate(table, context=info.context)

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        dump = core_schema.plain_serializer_function_ser_schema(
            lambda table, info: table.model_dump(mode=info.mode)
        )
        return core_schema.with_info_plain_validator_function(
            self.validate, serialization={**dump, "info_arg": True}
        )
