"""One run's values, backups and model, drawn on its world."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize, to_rgba
from numpy.typing import NDArray

from dyna_sim.errors import ScenarioError
from dyna_sim.results.result import Result
from dyna_sim.views.board import ABSENT, MOVES, Board, Scale, Snapshots, by_state, located
from dyna_sim.views.choosing import affordable, chosen_run, chosen_step, chosen_steps, run_name
from dyna_sim.views.plots.axes import WIDTH, dress, given_or_new, need_height
from dyna_sim.views.style import INK, LANDMARKS, MUTED, PROCESSES, VALUE_RAMP, WALL, arm_styles, spread

_MOST_BACKUPS = 3_000_000
_MOST_ARROWS_ACROSS, _MOST_NUMBERS_ACROSS = 110, 14
_BLANK = VALUE_RAMP[0]
_PLANNED, _WRONG = (_BLANK, "#f8dfae", PROCESSES["planner"], "#d47f12"), (_BLANK, "#f2a3a0", "#d1495b")


def policy(
    result: Result,
    arm: str | None = None,
    run: int | None = None,
    step: int | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The greedy actions as arrows over the values, after any step of one run; by default the last."""
    row, step, replay = _replay_to(result, arm, run, step, "steps")
    snapshots = Snapshots.of(replay.values[replay.values["step"] == step])
    board = Board.at(replay, step)
    reached = located(replay.steps, by_state(replay.values))["next_state"]
    agent = dict.fromkeys(reached[reached >= 0], arm_styles(result)[row["arm"]]["color"])
    return draw_policy(given_or_new(ax), board, snapshots, agent, run_name(result, row))


def draw_policy(ax: Axes, board: Board, snapshot: Snapshots, agent: dict[int, str], name: str) -> Axes:
    """`agent` gives its colour by its state, if that is known."""
    values = snapshot.values[0]
    _draw_board(ax, board, values, VALUE_RAMP, snapshot.name, Scale.of(board.laid_out(values)))
    _draw_actions(ax, board, *np.nonzero(snapshot.best[0]))
    for state, colour in agent.items():
        down, across = divmod(state, board.cells.shape[1])
        size = max(0.72 * _cell_points(ax, board), 7)
        ax.plot(across, down, "o", color=colour, ms=size, mew=2, mfc="white", gid="agent")
    notes = [name, "the ring is the agent" * len(agent)]
    return _caption(ax, board, f"Greedy policy after step {snapshot.steps[0]:,}", notes)


def backups(
    result: Result,
    arm: str | None = None,
    run: int | None = None,
    steps: tuple[int, int] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """How many backups fell on each state, between two steps of one run; by default in all of it."""
    row = chosen_run(result, arm, run)
    span, most = chosen_steps(row, steps), affordable(row, _MOST_BACKUPS)
    if not most:
        raise ScenarioError(f"backups: this run makes over {_MOST_BACKUPS:,} a step, too many to log")
    kept = spread(span, min(most, 300_000))
    log = ["backups", "values", "phases"]
    replay = result.replay(row["arm"], row["run"], log=log, only_steps=kept, snapshots_at=[])
    if replay.backups["state"].isna().any() or by_state(replay.values).empty:
        raise ScenarioError(f"{row['arm']!r} has features in place of states, so its backups fall on none")
    board, ax = Board.at(replay, span[-1]), given_or_new(ax)
    counts = np.bincount(replay.backups["state"].astype(int), minlength=(board.cells != ABSENT).sum())
    _draw_board(ax, board, counts, _PLANNED, "backups", Scale(0, max(counts.max(), 1), False))
    sample = f"{len(kept):,} of " * (len(kept) < len(span))
    notes = [f"{run_name(result, row)}, {sample}steps {span[0]:,} to {span[-1]:,}"]
    return _caption(ax, board, "Where backups fell", notes)


def model_errors(
    result: Result,
    arm: str | None = None,
    run: int | None = None,
    step: int | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Where the model differs from the world after a step. Arrows are the actions that it has wrong."""
    row, step, replay = _replay_to(result, arm, run, step, "model_errors")
    errors = replay.model_errors[replay.model_errors["step"] == step]
    board, ax = Board.at(replay, step + 1), given_or_new(ax)
    worst = np.full(board.cells.size, np.nan)
    np.fmax.at(worst, errors["state"], errors["distance"])
    name = "error in the next state (total variation)"
    _draw_board(ax, board, worst, _WRONG, name, Scale(0, 1, False), unknown="#d5dae0")
    rewards = errors["reward_error"].abs()
    wrong = errors[(errors["distance"] > 0.25) | (rewards > max(0.25 * rewards.max(), 1e-9))]
    _draw_actions(ax, board, wrong["state"].to_numpy(), wrong["action"].to_numpy())
    notes = [run_name(result, row), "grey was never tried"]
    return _caption(ax, board, f"Where the model is wrong after step {step:,}", notes)


def _replay_to(result: Result, arm: Any, run: Any, step: Any, frame: str) -> tuple[pd.Series, int, Result]:
    row = chosen_run(result, arm, run)
    step, log = chosen_step(row, step), [frame, "values", "phases"]
    replay = result.replay(row["arm"], row["run"], log=log, only_steps=[step], snapshots_at=[step])
    if by_state(replay.values).empty:
        raise ScenarioError(
            f"{row['arm']!r} has weights over more than two quantities, which cannot be drawn"
        )
    return row, step, replay


def _cell_points(ax: Axes, board: Board) -> float:
    """About how large a cell will be."""
    rows, columns = board.cells.shape
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    return min(0.95 * width / columns, 0.95 * height / rows)


def _draw_board(
    ax: Axes,
    board: Board,
    of_states: NDArray[Any],
    ramp: Any,
    name: str,
    scale: Scale,
    unknown: str = "white",
) -> None:
    rows, columns = board.cells.shape
    need_height(ax, 1.45 + min(max((WIDTH - 1.5) * rows / columns, 1.2), 4.4), shrink=True)
    colours = LinearSegmentedColormap.from_list("", ramp).with_extremes(bad=unknown)
    norm = (LogNorm if scale.is_log else Normalize)(scale.low, scale.high, clip=True)
    shown = board.laid_out(of_states)
    image = ax.imshow(np.maximum(shown, scale.low), colours, norm, interpolation="nearest")
    cover = np.zeros((rows, columns, 4), np.float32)
    for letter, colour in {"#": WALL, ABSENT: "white", "G": LANDMARKS["G"], "X": LANDMARKS["X"]}.items():
        cover[board.cells == letter] = to_rgba(colour)
    ax.imshow(cover, interpolation="nearest")
    if max(rows, columns) <= 40:
        ax.vlines(np.arange(1, columns) - 0.5, -0.5, rows - 0.5, INK, alpha=0.1, linewidth=0.7)
        ax.hlines(np.arange(1, rows) - 0.5, -0.5, columns - 0.5, INK, alpha=0.1, linewidth=0.7)
    _draw_letters(ax, board)
    height = max(1, 0.45 * columns / rows)
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 1 - height, 0.035, height)))
    bar.set_label(name.replace(" (total", "\n(total"), size=9, color=INK)
    bar.ax.tick_params(labelsize=8.5, color=MUTED)
    bar.ax.spines[:].set_visible(False)


def _draw_letters(ax: Axes, board: Board) -> None:
    size, columns = _cell_points(ax, board), board.cells.shape[1]
    if not board.is_map:
        for state in range((board.cells != ABSENT).sum() * (columns <= _MOST_NUMBERS_ACROSS)):
            place = state % columns - 0.44, state // columns - 0.44
            ax.text(*place, str(state), size=min(0.26 * size, 9), color=MUTED, va="top")
        return
    for letter in "SGX~":
        down, across = np.nonzero(board.cells == letter)
        is_small, colour = size < 9, LANDMARKS.get(letter, INK)
        for x, y in (
            zip(1.0 * across, 1.0 * down, strict=True) if len(down) <= (4 if is_small else 200) else ()
        ):
            look: dict[str, Any] = {"size": min(0.5 * size, 16), "color": "white", "weight": "bold"}
            if is_small:
                look |= {"size": 7, "bbox": {"boxstyle": "circle,pad=0.15", "fc": colour, "ec": "white"}}
            elif letter in "S~":  # in a corner, clear of the arrows
                x, y, look = x - 0.3, y - 0.28, look | {"size": min(0.3 * size, 11), "color": colour}
            ax.text(x, y, letter, ha="center", va="center_baseline", **look)


def _draw_actions(ax: Axes, board: Board, states: NDArray[Any], actions: NDArray[Any]) -> None:
    """Arrows on a map, and otherwise the actions' numbers; neither where cells are too small."""
    acts = np.isfinite(board.laid_out(np.zeros(board.cells.size))).ravel()[states]
    states, actions, columns = states[acts], actions[acts], board.cells.shape[1]
    if not board.is_map and columns <= _MOST_NUMBERS_ACROSS:
        size = min(0.36 * _cell_points(ax, board), 14)
        for state, some in pd.Series(actions).groupby(states):
            text = ",".join(map(str, some)) if len(some) <= 2 else f"{some.iloc[0]},…"
            ax.text(state % columns, state // columns + 0.1, text, size=size, ha="center", va="center")
    elif board.is_map and len(states) and max(board.cells.shape) <= _MOST_ARROWS_ACROSS:
        moves = np.array(MOVES)[actions].T
        is_alone = np.bincount(states)[states] == 1
        tails = np.array([states % columns, states // columns]) - 0.28 * moves * is_alone
        sizes: dict[str, Any] = {
            "units": "xy",
            "width": 0.055 if columns <= 40 else 0.1,
            "headwidth": 4.5,
            "headlength": 4,
        }
        lengths: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "headaxislength": 3.6}
        ax.quiver(*tails, *moves * np.where(is_alone, 0.56, 0.42), color=INK, zorder=3, **lengths, **sizes)


def _caption(ax: Axes, board: Board, title: str, notes: list[str]) -> Axes:
    if board.is_map:
        ax.locator_params(integer=True, min_n_ticks=1)
    else:
        ax.set(xticks=[], yticks=[])
    numbers = "; large numbers are actions" * (board.cells.shape[1] <= _MOST_NUMBERS_ACROSS)
    x, y = ("column", "row") if board.is_map else (board.layout + numbers, "")
    dress(ax, title, notes, x, y, grid=None)
    ax.spines[:].set(visible=True, color="#c3cad2")
    ax.tick_params(length=0)
    return ax
