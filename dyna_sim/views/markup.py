"""Pieces of HTML for the report and for notebooks. Users' text is escaped here."""

import warnings
from base64 import b64encode
from collections.abc import Iterable
from functools import partial
from html import escape
from io import BytesIO

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from dyna_sim.results.result import Result
from dyna_sim.views.style import arm_styles
from dyna_sim.views.table import MOST_ROWS, table_frame, table_notes


def text(words: object) -> str:
    """A notebook would take dollar signs for mathematics, unless each stands in an element of its own."""
    return escape(str(words)).replace("$", "<span>$</span>")


def image(figure: Figure, description: str) -> str:
    drawn = BytesIO()
    # The browser sets the words, in any script; and the same result gives the same bytes.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "dyna-sim"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(drawn, format="svg", metadata={"Date": None}, dpi=150)
    source = f"data:image/svg+xml;base64,{b64encode(drawn.getvalue()).decode()}"
    return f'<img src="{source}" alt="{escape(description)}" style="max-width:100%">'


def table(cells: pd.DataFrame, colours: Iterable[str] = ()) -> str:
    """The first column heads the rows, each after a dot of its colour if there are colours."""
    dots = [f'<span style="color:{colour}">●</span> ' for colour in colours] or [""] * len(cells)
    head = "".join(f"<th>{text(name)}</th>" for name in cells)
    body = "".join(map(partial(_row, cells.columns[1:]), dots, cells.itertuples(index=False)))
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _row(headings: Iterable[str], dot: str, cells: tuple[str, ...]) -> str:
    named = zip(headings, cells[1:], strict=True)
    rest = "".join(f'<td data-heading="{escape(name)}">{text(cell)}</td>' for name, cell in named)
    return f'<tr><th scope="row">{dot}{text(cells[0])}</th>{rest}</tr>'


def note(sentences: Iterable[str]) -> str:
    return f'<p class="note">{text(" ".join(sentences))}</p>'


def results_table(result: Result) -> str:
    cells, styles, arms = table_frame(result, MOST_ROWS), arm_styles(result), result.runs["arm"].nunique()
    left_out = [f"The first and last of {arms:,} arms."] * (arms > len(cells))
    return table(cells, [styles[arm]["color"] for arm in cells["arm"]]) + note(left_out + table_notes(result))
