"""A digest of the package's code, so that nothing computed by other code is reused."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

PACKAGE = Path(__file__).parent
_ONLY_SHOWS_RESULTS = {"views", "statistics", "cli"}


@cache
def package_digest() -> str:
    digest = hashlib.sha256()
    for file in sorted(PACKAGE.rglob("*.py")):
        if _ONLY_SHOWS_RESULTS.isdisjoint(file.relative_to(PACKAGE).with_suffix("").parts):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def computing_code() -> str:
    """The package, and NumPy, which may change the draws of its distributions in a feature release."""
    return f"{package_digest()} {'.'.join(np.__version__.split('.')[:2])}"
