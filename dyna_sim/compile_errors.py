"""Cuts Numba's pages about a user's part down to the line and the cause."""

import linecache
import re
from pathlib import Path
from textwrap import shorten

from dyna_sim.errors import ScenarioError
from dyna_sim.fingerprint import PACKAGE

_PLACE = re.compile(r'File "(.+)", line (\d+):')
# Numba wraps the cause once for each call that led to it, so the last of these comes just before it.
_WRAPPER = re.compile(r"specific error:|\(step: [^)]*\)|Resolution failure for [\w-]+ arguments:")


def short_error(classes: list[type], error: Exception, libraries: tuple[str, ...]) -> ScenarioError:
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    places = list(_PLACE.finditer(text))
    ours = (*libraries, str(PACKAGE))
    own = next((each for each in places if not str(Path(each[1]).resolve()).startswith(ours)), None)
    before = text[: places[0].start()] if places else text
    cause = _WRAPPER.split(before)[-1].partition("During:")[0].partition("There are ")[0]
    cause = re.sub(r"Function\(<(?:built-in )?function ([\w.]+).*?>\)", r"\1", cause)
    if "No definition for lowering" in cause:
        cause = "a part's fields cannot be assigned to; keep what changes in an array"
    elif own is None:
        cause = "a method takes the wrong arguments, or does not return what it should; try ds.check_part"
    names = " or ".join(dict.fromkeys(cls.__name__ for cls in classes))
    message = f"cannot compile {names}: {shorten(cause, 300)}"
    if own:
        file = Path(own[1]).resolve()
        message += f"\n{file}, line {own[2]}: {linecache.getline(str(file), int(own[2])).strip()}"
    return ScenarioError(message)
