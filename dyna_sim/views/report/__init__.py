"""The report: one page that needs nothing else, with a player that replays a run."""

from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from dyna_sim import __version__
from dyna_sim.results.result import Result
from dyna_sim.views import markup
from dyna_sim.views.choosing import Arms
from dyna_sim.views.files import replacing
from dyna_sim.views.recording import record
from dyna_sim.views.report import packing, sections

_SCRIPTS = ("recording.js", "drawing.js", "player.js")


def save_report(result: Result, path: str | Path, arms: Arms = None, run: int | None = None) -> None:
    """`arms` and `run` are those in the player. Replaying them runs any code that the scenario names."""
    assets, cast = files(__name__), record(result, arms, run)
    description, columns = packing.pack(cast)
    page = Template((assets / "page.html").read_text("utf-8")).substitute(
        title=escape(result.name),
        name=markup.text(result.name),
        question=markup.text(result.manifest.scenario["question"] or result.name),
        table=markup.results_table(result),
        replay_note=sections.replay_note(cast),
        figures=sections.figures(result) + sections.observations(result, cast),
        scenario=sections.scenario(result),
        origin=markup.text(f"dyna-sim {__version__}, result {result.manifest.hash[:10]}"),
        style=(assets / "page.css").read_text("utf-8"),
        script="\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS),
        description=description,
        columns=columns,
    )
    with replacing(Path(path)) as file:
        file.write(page.encode())
