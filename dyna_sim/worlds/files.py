"""Reading the files that describe worlds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationInfo

from dyna_sim.settings import KeyProblem, folder_of

LARGEST_FILE = 2**27


def path_of(name: object, info: ValidationInfo) -> Path:
    return folder_of(info) / Path(str(name)).expanduser()


def read_text(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise ValueError("is not a file")
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"is larger than the limit of {LARGEST_FILE // 2**20} MiB")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise ValueError('is not UTF-8 text; save it as UTF-8 (from a spreadsheet, as "CSV UTF-8")')
    return text


@contextmanager
def blaming(key: str, path: Path | str | None = None) -> Iterator[None]:
    """Blames a key, and the file that it names, for a `ValueError` that blames no other."""
    try:
        yield
    except KeyProblem:
        raise
    except ValueError as error:
        raise KeyProblem(key, f"{path}: {error}" if path else str(error)) from None
