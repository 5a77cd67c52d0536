"""A digest of the package's code, so that nothing computed by other code is reused."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
_ONLY_SHOWS_RESULTS = {"views", "statistics", "cli"}


@cache
def package_digest() -> str:
    digest = hashlib.sha256()
    for file in sorted(PACKAGE.rglob("*.py")):
        if _ONLY_SHOWS_RESULTS.isdisjoint(file.relative_to(PACKAGE).with_suffix("").parts):
            digest.update(file.read_bytes())
    return digest.hexdigest()
