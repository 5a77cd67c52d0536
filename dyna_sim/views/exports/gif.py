"""A run as an animated GIF, with the arms side by side as in the report's player."""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageColor, ImageDraw, ImageFont

from dyna_sim.errors import ScenarioError
from dyna_sim.results.result import Result
from dyna_sim.views import style
from dyna_sim.views.board import ABSENT, MOVES, Board
from dyna_sim.views.choosing import Arms, chosen_steps
from dyna_sim.views.files import replacing
from dyna_sim.views.recording import MOST_STATES, Cast, Recording, record

MOST_PICTURES = 1000
_FRAME_MS, _LAST_FRAME_MS = 120, 2000
# Drawn at twice the size and then reduced, for smooth edges.
_WIDTH, _MARGIN, _HEAD, _LANE, _FOOT = 576, 28, 80, 26, 56
_SHADES = LinearSegmentedColormap.from_list("", style.VALUE_RAMP, 24)
_SOLID = {"#": style.WALL, ABSENT: "white", "G": style.LANDMARKS["G"], "X": style.LANDMARKS["X"]}


def save_gif(
    result: Result,
    path: str | Path,
    arms: Arms = None,
    run: int | None = None,
    steps: tuple[int, int] | None = None,
    pictures: int = 120,
) -> None:
    """The pictures are evenly spaced in simulated time."""
    if not 2 <= pictures <= MOST_PICTURES:
        raise ScenarioError(f"pictures: got {pictures}, but expected 2 to {MOST_PICTURES:,}")
    cast = record(result, arms, run, steps)
    if not all(recording.boards for recording in cast.recordings):
        raise ScenarioError(f"a GIF needs an agent with a table of at most {MOST_STATES:,} states")
    spans = [_span(recording, steps) for recording in cast.recordings]
    times = np.linspace(min(first for first, _ in spans), max(last for _, last in spans), pictures)
    panels = [_Panel(recording, cast, times[1] - times[0]) for recording in cast.recordings]
    palette = _palette([_frame(panels, cast, now) for now in style.spread(times.tolist(), 4)])
    first, *rest = (
        _frame(panels, cast, now).quantize(palette=palette, dither=Image.Dither.NONE) for now in times
    )
    with replacing(Path(path)) as file:
        durations = [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def _span(recording: Recording, steps: Any) -> tuple[float, float]:
    if steps is None:
        return 0, recording.end
    times = recording.steps.loc[recording.steps["step"] >= chosen_steps(recording.run, steps)[0], "time"]
    return times.iloc[0], times.iloc[-1]


def _palette(samples: list[Image.Image]) -> Image.Image:
    """One for all frames, so that what stays the same is not stored again."""
    sheet = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples]))
    found = np.reshape(sheet.quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2).getpalette() or [], (-1, 3))
    shades = _SHADES(np.arange(_SHADES.N), bytes=True)[:, :3]
    # White and the shades of value are exact, with no pale rivals.
    colours = np.vstack([[255, 255, 255], shades, found[found.min(axis=1) < 225]])
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours.ravel().tolist())
    return palette


@cache
def _font(size: int, weight: str = "normal") -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(findfont(FontProperties(family=["DejaVu Sans"], weight=weight)), size)


def _frame(panels: list["_Panel"], cast: Cast, now: float) -> Image.Image:
    across = 2 if len(panels) == 4 else min(len(panels), 3)
    height = max(panel.height for panel in panels) + _MARGIN
    size = max(across, 2) * (_WIDTH + _MARGIN) + _MARGIN, math.ceil(len(panels) / across) * height + _FOOT
    frame = Image.new("RGB", size, "white")
    for number, panel in enumerate(panels):
        down, place = divmod(number, across)
        left = _MARGIN + int((place + 0.5 * (across == 1)) * (_WIDTH + _MARGIN))
        frame.paste(panel.draw(now), (left, down * height + _MARGIN // 2))
    pen, middle = ImageDraw.Draw(frame), size[1] - _FOOT // 2 - 6
    clock = f"step {now:,.0f}" if cast.counts_steps else f"{now:,.{_decimals(panels[0].interval)}f} s"
    pen.text((size[0] - _MARGIN, middle), clock, style.INK, _font(26, "bold"), "rm")
    x = float(_MARGIN)
    for name, colour in _key():
        pen.rectangle((x, middle - 9, x + 18, middle + 9), colour)
        pen.text((x + 26, middle), name, style.MUTED, _font(21), "lm")
        x += 54 + pen.textlength(name, _font(21))
    return frame.reduce(2)


def _decimals(interval: float) -> int:
    return max(0, math.ceil(-math.log10(interval))) if interval else 0


def _key() -> Iterator[tuple[str, str]]:
    yield "high value", style.VALUE_RAMP[-1]
    yield "backups", style.PROCESSES["planner"]
    yield from ((kind, style.event_colour("actor", kind)) for kind in ("decide", "learn"))
    yield "real step", style.PROCESSES["world"]


class _Panel:
    def __init__(self, recording: Recording, cast: Cast, interval: float) -> None:
        self.recording, self.scale, self.interval = recording, cast.scale, interval
        self.rows, self.columns = recording.boards[0].cells.shape
        self.size = _WIDTH / max(self.rows, self.columns)
        self.lanes = {} if cast.counts_steps else recording.lanes()
        self.bottom = _HEAD + math.ceil(self.rows * self.size)
        self.height = self.bottom + 12 + _LANE * len(self.lanes)

    def draw(self, now: float) -> Image.Image:
        image = Image.new("RGB", (_WIDTH, self.height), "white")
        self.pen, steps, phases = ImageDraw.Draw(image, "RGBA"), self.recording.steps, self.recording.phases
        row = steps["time"].searchsorted(now, "right") - 1
        self._heading(steps.iloc[row])
        number = phases["board"].iloc[max(phases["time"].searchsorted(now, "right") - 1, 0)]
        if number >= 0:
            self._board(image, self.recording.boards[number], now, row)
        self._lanes(now)
        return image

    def _heading(self, step: Any) -> None:
        label, bold = " ".join(self.recording.label.split())[:60], _font(28, "bold")
        while bold.getlength(label) > _WIDTH:
            label = label[:-2] + "…"
        self.pen.text((0, 4), label, self.recording.colour, bold)
        reward = "" if math.isnan(step["reward"]) else f"    reward {step['reward']:,.6g}"
        self.pen.text((0, 44), f"step {step['step']:,}{reward}", style.INK, _font(22))

    def _centre(self, state: int, move: Any = (0, 0), reach: float = 0) -> tuple[float, float]:
        down, across = divmod(state, self.columns)
        return (across + 0.5 + move[0] * reach) * self.size, _HEAD + (
            down + 0.5 + move[1] * reach
        ) * self.size

    def _disc(self, centre: tuple[float, float], radius: float, *look: Any) -> None:
        self.pen.ellipse([*np.subtract(centre, radius), *np.add(centre, radius)], *look)

    def _board(self, image: Image.Image, board: Board, now: float, row: int) -> None:
        snapshots, times = self.recording.snapshots, self.recording.snapshot_times
        assert snapshots is not None
        snapshot = max(int(times.searchsorted(now, "right")) - 1, 0)
        cells = _SHADES(self.scale.shares(board.laid_out(snapshots.values[snapshot])), bytes=True)[..., :3]
        for letter, colour in _SOLID.items():
            cells[board.cells == letter] = ImageColor.getrgb(colour)
        size = round(self.columns * self.size), self.bottom - _HEAD
        image.paste(Image.fromarray(cells).resize(size, Image.Resampling.NEAREST), (0, _HEAD))
        self._agent(board, now, row)
        if self.size >= 18:
            self._marks(board, snapshots.best[snapshot])
        self._backups(board, now)

    def _agent(self, board: Board, now: float, row: int) -> None:
        """With its trail since the frame before."""
        steps, colour = self.recording.steps, self.recording.colour
        first = max(min(steps["time"].searchsorted(now - self.interval), row - 6), row - 40, 0)
        step, cell, reached = (steps[name].to_numpy() for name in ("step", "cell", "next_state"))
        for at in range(first, row * board.is_map):
            if step[at + 1] == step[at] + 1:
                ends = [self._centre(cell[at]), self._centre(reached[at + 1])]
                self.pen.line(ends, f"{colour}48", max(round(0.16 * self.size), 5))
        if cell[row] >= 0:
            radius = max(0.41 * self.size, 11)
            self._disc(self._centre(cell[row]), radius, "white", colour, max(round(0.26 * radius), 6))

    def _marks(self, board: Board, best: Any) -> None:
        for state, letter in enumerate(board.cells.flat):
            x, y = self._centre(state)
            half = self.size / 2
            self.pen.rectangle((x - half, y - half, x + half, y + half), outline="#1f293310")
            if letter in "GX":
                self.pen.text((x, y), letter, "white", _font(round(half), "bold"), "mm")
            elif letter in "S~":
                self.pen.text(
                    (x - 0.88 * half, y - 0.92 * half), letter, style.MUTED, _font(round(half / 2), "bold")
                )
            if letter in _SOLID or not best[state].any():
                continue
            if not board.is_map and self.size >= 36:
                self.pen.text((x, y), str(best[state].argmax()), style.INK, _font(round(0.75 * half)), "mm")
            for action in np.flatnonzero(best[state]) if board.is_map else ():
                self._arrow(state, MOVES[action], is_alone=best[state].sum() == 1)

    def _arrow(self, state: int, move: tuple[int, int], is_alone: bool) -> None:
        def at(along: float, aside: float) -> tuple[float, float]:
            return self._centre(
                state, (move[0] * along - move[1] * aside, move[1] * along + move[0] * aside), 1
            )

        reach, head = (0.23, 0.19) if is_alone else (0.3, 0.14)
        self.pen.line(
            [at(-0.2 * is_alone, 0), at(reach - head, 0)], style.WALL, max(round(0.05 * self.size), 2)
        )
        self.pen.polygon(
            [at(reach, 0), at(reach - head, 0.6 * head), at(reach - head, -0.6 * head)], style.WALL
        )

    def _backups(self, board: Board, now: float) -> None:
        backups, radius = self.recording.backups, min(max(0.115 * self.size, 5), 16)
        first, last = backups["time"].searchsorted([now - 2 * self.recording.cycle, now], "right")
        for backup in backups[max(first, last - 300) : last].itertuples():
            centre = self._centre(backup.state, MOVES[backup.action] if board.is_map else (1, 1), 0.35)
            if abs(backup.error) > style.SLIGHT_ERROR:
                self._disc(centre, radius, style.PROCESSES["planner"], "#8a5200", 2)
            else:
                self._disc(centre, 0.6 * radius, style.PROCESSES["planner"])

    def _lanes(self, now: float) -> None:
        left, span = 130, 5 * self.recording.cycle or 1
        for number, (name, events) in enumerate(self.lanes.items()):
            top = self.bottom + 12 + number * _LANE
            self.pen.text((0, top + 10), name, style.MUTED, _font(19), "lm")
            self.pen.rectangle((left, top, _WIDTH, top + 20), "#f0f2f5")
            for event in (
                events[(events["end"] >= now - span) & (events["start"] <= now)].tail(500).itertuples()
            ):
                shares = np.clip([(event.start - now) / span + 1, (event.end - now) / span + 1], 0, 1)
                start, end = left + shares * (_WIDTH - left)
                colour = style.event_colour(event.process, event.kind)
                self.pen.rectangle((start, top, max(end - 2, start + 1), top + 20), colour)
