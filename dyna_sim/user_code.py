"""Users' own functions and classes, named "file.py:object"."""

import ast
import hashlib
import inspect
import linecache
import sys
import traceback
from dataclasses import dataclass, field
from functools import cache
from importlib.util import decode_source
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, Self
from uuid import uuid4

from pydantic_core import core_schema

from dyna_sim.errors import suggest

MODULE_PREFIX = "dyna_sim_user_"
_UNSAVED = "<unsaved>"
"""Marks the name of an object that no file gives back safely."""


def is_users(cls: type) -> bool:
    return cls.__module__.partition(".")[0] != __package__


@dataclass(frozen=True)
class UserCode:
    """Carries its source, so that it also runs on a worker that lacks the file."""

    path: Path
    name: str
    digest: str
    source: str = field(default="", repr=False, compare=False)
    live: Any = field(default=None, repr=False, compare=False)

    @staticmethod
    def is_reference(value: object) -> bool:
        return isinstance(value, UserCode) or callable(value) or ".py:" in str(value)

    @classmethod
    def find(cls, reference: Any, folder: Path) -> "UserCode":
        if isinstance(reference, UserCode):
            return reference
        if callable(reference):
            return cls.of_object(reference)
        if not cls.is_reference(reference):
            raise ValueError(f'expected "file.py:object", got {reference!r}')
        file, name = str(reference).rsplit(":", 1)
        if name.startswith(_UNSAVED):
            raise ValueError(
                f"{name.removeprefix(_UNSAVED)} was an object of a running script or notebook, so only the "
                "result that ds.run returned can replay it. For a saved result to do so, define it at the "
                'top of a file of its own, and name it as "file.py:object"'
            )
        path = (folder / Path(file).expanduser()).resolve()
        try:
            return cls(path, name, source_digest(path), decode_source(path.read_bytes()))
        except (OSError, SyntaxError) as error:
            raise ValueError(f"cannot read {path}: {error}") from None

    @classmethod
    def of_object(cls, live: Any) -> Self:
        # No file shows what a live object has captured, so its saved parts are never reused.
        module, name = inspect.getmodule(live), getattr(live, "__qualname__", f"<{type(live).__name__}>")
        file = str(getattr(module, "__file__", None) or "unsaved.py")
        # To load a script that has no main guard would run its study again, perhaps over the saved one.
        is_script = module is sys.modules["__main__"]
        would_rerun = is_script and "__main__" not in "".join(linecache.getlines(file))
        mark = _UNSAVED if would_rerun or "<" in name else ""
        return cls(Path(file), mark + name, uuid4().hex, live=live)

    def load(self) -> Any:
        if self.live is not None:
            return self.live
        module = self._module()
        try:
            return attrgetter(self.name)(module)
        except AttributeError:
            names = [name for name in vars(module) if not name.startswith("_")]
            raise ValueError(f"{self.path} has no {self.name!r}. {suggest(self.name, names)}") from None

    def _module(self) -> ModuleType:
        name = f"{MODULE_PREFIX}{self.digest[:16]}"
        if name not in sys.modules:
            module = ModuleType(name)
            module.__file__ = str(self.path)
            linecache.cache[str(self.path)] = (0, None, self.source.splitlines(True), str(self.path))
            _forget_neighbours(self.path)
            sys.modules[name] = module
            sys.path.insert(0, str(self.path.parent))
            try:
                exec(compile(self.source, self.path, "exec"), vars(module))
            except BaseException as error:
                del sys.modules[name]
                if not isinstance(error, Exception):
                    raise
                frames = traceback.extract_tb(error.__traceback__)
                line = "".join([f", line {at.lineno}" for at in frames if at.filename == str(self.path)][-1:])
                raise ValueError(f"{self.path}{line}: {type(error).__name__}: {error}") from None
            finally:
                sys.path.remove(str(self.path.parent))
        return sys.modules[name]

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        def validate(reference: Any, info: Any) -> UserCode:
            code = cls.find(reference, (info.context or {}).get("folder") or Path.cwd())
            code.load()
            return code

        return core_schema.with_info_plain_validator_function(
            validate, serialization=core_schema.to_string_ser_schema()
        )


def source_digest(path: Path) -> str:
    """Covers a Python file and the modules beside it that it imports."""
    return hashlib.sha256(
        path.read_bytes() + b"".join(map(Path.read_bytes, _with_neighbours(path)[1:]))
    ).hexdigest()


def class_digest(cls: type) -> str:
    """Covers the module, or the whole package, of a class. One that no file holds never matches."""
    module = sys.modules.get(cls.__module__.partition(".")[0])
    is_filed = (
        getattr(module, "__file__", None) and cls.__module__ != "__main__" and "<" not in cls.__qualname__
    )
    return _imported_digest(cls, module) if is_filed else uuid4().hex


@cache
def _imported_digest(cls: type, module: Any) -> str:
    """Once for each class, since an edit to its file does not alter a class that is already imported."""
    files = [
        file for folder in getattr(module, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))
    ]
    if not files:
        return source_digest(Path(module.__file__))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def _forget_neighbours(path: Path) -> None:
    """Has the modules and packages beside a file imported anew, since they may have been edited too."""
    for neighbour in _with_neighbours(path)[1:]:
        parts = neighbour.relative_to(path.parent).with_suffix("").parts
        if parts[0] != __package__:
            sys.modules.pop(".".join(parts).removesuffix(".__init__"), None)


def _with_neighbours(path: Path) -> list[Path]:
    files = [path] if path.is_file() else []
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes(), file)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                for name in [module] if module else [alias.name for alias in node.names]:
                    stem = path.parent / name.partition(".")[0]
                    found = [stem.with_suffix(".py"), *sorted(stem.rglob("*.py"))]
                    files += [each for each in found if each.is_file() and each not in files]
    return files
