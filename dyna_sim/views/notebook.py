"""How a result and a simulation show themselves in a notebook."""

from typing import Any

import numpy as np

from dyna_sim.results.result import Result
from dyna_sim.results.schema import WEIGHTS
from dyna_sim.views import markup
from dyna_sim.views.board import Board, Snapshots
from dyna_sim.views.overview import overview
from dyna_sim.views.plots.axes import blank
from dyna_sim.views.plots.grids import draw_policy
from dyna_sim.views.style import line_style


def result_html(result: Result) -> str:
    heading = f"<b>{markup.text(result.name)}</b> {markup.text(result.manifest.scenario['question'])}"
    figure = markup.image(overview(result), "How the arms did")
    return f"<div><p>{heading}</p>{markup.results_table(result)}{figure}</div>"


def simulation_html(sim: Any, arm_number: int) -> str:
    """Its totals and its policy, as they are now."""
    totals = f"{sim.episodes:,} episodes, reward {sim.reward:,.6g}, {sim.backups:,} backups"
    words = f"<p><b>{markup.text(repr(sim)[1:-1])}</b>; {totals}</p>"
    tables = {name: table[None] for name, table in sim.tables.items() if name != WEIGHTS}
    if not tables or not isinstance(sim.state, int):  # an observation has no place on a board
        return words
    snapshot = Snapshots.of_tables(np.array([sim.steps]), tables)
    board = Board.of_map(sim.map) if sim.map else Board.of_tiles(snapshot.values.shape[1])
    (ax,) = blank()
    draw_policy(ax, board, snapshot, {sim.state: line_style(arm_number)["color"]}, f"at {sim.now:g} s")
    return f"<div>{words}{markup.image(ax.figure.figure, 'The greedy policy over the values')}</div>"
