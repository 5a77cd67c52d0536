"""The look of a figure. Nothing here alters Matplotlib's global settings."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dyna_sim.views.style import INK, MUTED, RULE

WIDTH, HEIGHT = 5.6, 3.8
"""Inches: a column of a paper, and still legible on a phone."""
MOST_ARMS = 20
_OURS = "dyna-sim"


def blank(columns: int = 1) -> list[Axes]:
    """Axes on a figure that pyplot does not know of, for saving."""
    figure = Figure((WIDTH * columns, HEIGHT))
    return _claim(figure, columns)


def given_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return _claim(pyplot.figure(figsize=(WIDTH, HEIGHT)), 1)[0]


def _claim(figure: Any, columns: int) -> list[Axes]:
    figure.set_gid(_OURS)
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.1)
    if columns == 1:
        return [figure.subplots()]
    # Each in a subfigure, so that a legend under one takes no room from the others.
    return [part.subplots() for part in figure.subfigures(1, columns, wspace=0.04)]


def need_height(ax: Axes, inches: float, shrink: bool = False) -> None:
    """Fits a figure of ours to its content. The user's own figures keep their size."""
    figure: Any = ax.figure.figure
    if figure.get_gid() == _OURS:
        is_alone = ax.figure is figure
        figure.set_figheight(inches if shrink and is_alone else max(inches, figure.get_figheight()))


def plain(text: object, width: int = 60, lines: int = 3) -> str:
    """Users' text, wrapped, and safe from being read as mathematics."""
    return textwrap.fill(str(text), width, max_lines=lines, placeholder="…").replace("$", r"\$")


def dress(ax: Axes, title: str, notes: Sequence[str], x: str = "", y: str = "", grid: Any = "y") -> Axes:
    note = plain("; ".join(filter(None, notes)), round(_inches(ax) * 10))
    pad = 7 + 13 * len(note.splitlines())
    ax.set_title(plain(title, round(_inches(ax) * 8)), loc="left", size=11, weight="bold", color=INK, pad=pad)
    ax.annotate(note, (0, 1), (0, 6), "axes fraction", "offset points", size=8.5, color=MUTED, va="bottom")
    ax.set_xlabel(plain(x), color=INK, size=9.5)
    ax.set_ylabel(plain(y, 40), color=INK, size=9.5)
    ax.tick_params(which="both", labelsize=9, color=MUTED, labelcolor=INK)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(MUTED)
    if grid:
        ax.grid(axis=grid, color=RULE, linewidth=0.7)
    ax.set_axisbelow(True)
    return ax


def _inches(ax: Axes) -> float:
    """Roughly the width that the axes can claim for words."""
    place = ax.get_subplotspec()
    share = len(place.colspan) / place.get_gridspec().ncols if place else ax.get_position().width
    return ax.figure.bbox.width / ax.figure.dpi * share


def legend(ax: Axes, entries: Mapping[str, Artist], height: float = HEIGHT, gap: float = 4.0) -> None:
    """Under the axes, where it hides nothing. `gap` is in lines of its text."""
    room = _inches(ax) * 12
    width = max(round(room / (1 + (len(entries) > 8))) - 7, 12)
    labels = [plain(label, width) for label in entries]
    longest = max(len(line) for label in labels for line in label.splitlines() or [""])
    columns = max(1, min(len(labels), int(room // (longest + 6))))
    ax.legend(
        list(entries.values()),
        labels,
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=gap,
        borderpad=0,
        columnspacing=1.4,
        handletextpad=0.5,
        frameon=False,
        fontsize=9,
    )
    lines = sum(label.count("\n") + 1 for label in labels)
    need_height(ax, height + 0.19 * math.ceil(lines / columns))


def arm_rows(ax: Axes, labels: Sequence[str]) -> float:
    """A row for each arm, from the top. Returns the height that they need."""
    names = [plain(label, 26) for label in labels]
    ax.set_yticks(range(len(names)), names)
    spare = 0.6 + 0.4 * (len(names) == 1)
    ax.set_ylim(len(names) - 1 + spare, -spare)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    lines = [name.count("\n") + 1 for name in names]
    height = 1.8 + len(names) * (0.08 + 0.075 * max(map(sum, pairwise([*lines, 1]))))
    need_height(ax, height, shrink=True)
    return height


def tick(value: float, _: Any = None) -> str:
    return f"{value:,.10g}" if abs(value) < 1e6 else f"{value / 1e6:,.7g}M"
