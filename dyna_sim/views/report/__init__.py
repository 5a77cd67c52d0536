"""The report: one page that needs nothing else, with a player that replays a run."""

from collections import defaultdict
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from dyna_sim import __version__
from dyna_sim.errors import CannotReplay
from dyna_sim.results.result import Result
from dyna_sim.views import markup
from dyna_sim.views.choosing import Arms
from dyna_sim.views.files import replacing
from dyna_sim.views.recording import Cast, record
from dyna_sim.views.report import packing, sections

_ASSETS = files(__name__)
_SCRIPTS = ("recording.js", "drawing.js", "player.js")


def save_report(result: Result, path: str | Path, arms: Arms = None, run: int | None = None) -> None:
    """`arms` and `run` are those in the player. Replaying them runs any code that the scenario names."""
    player: dict[str, str]
    try:
        player = _player(result, record(result, arms, run))
    except CannotReplay as error:
        if arms is not None or run is not None:
            raise
        player = defaultdict(str, hidden="hidden", notice=markup.note([f"No player is shown: {error}."]))
    page = Template((_ASSETS / "page.html").read_text("utf-8")).substitute(
        player,
        title=escape(result.name),
        name=markup.text(result.name),
        question=markup.text(result.manifest.scenario["question"] or result.name),
        table=markup.results_table(result),
        figures=sections.figures(result),
        scenario=sections.scenario(result),
        origin=markup.text(f"dyna-sim {__version__}, result {result.manifest.hash[:10]}"),
        style=(_ASSETS / "page.css").read_text("utf-8"),
    )
    with replacing(Path(path)) as file:
        file.write(page.encode())


def _player(result: Result, cast: Cast) -> dict[str, str]:
    description, columns = packing.pack(cast)
    return {
        "hidden": "",
        "notice": "",
        "replay_note": sections.replay_note(cast),
        "observations": sections.observations(result, cast),
        "script": "\n".join((_ASSETS / name).read_text("utf-8") for name in _SCRIPTS),
        "description": description,
        "columns": columns,
    }
