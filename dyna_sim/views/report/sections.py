"""The parts of the report that do not move."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from dyna_sim.errors import ScenarioError
from dyna_sim.results.result import Result
from dyna_sim.results.statistics.fairness import held_equal
from dyna_sim.views import markup
from dyna_sim.views.overview import takes_time
from dyna_sim.views.plots.axes import blank
from dyna_sim.views.plots.curves import natural_axis
from dyna_sim.views.recording import MOST_STATES, Cast
from dyna_sim.views.style import spread

_MOST_LATENCIES, _MOST_OBSERVED = 5_000_000, 3
_MOST_COMPARED, _MOST_SETTINGS, _LONGEST_SETTING = 8, 150, 2000


def replay_note(cast: Cast) -> str:
    recordings = cast.recordings
    layouts = sorted({board.layout for each in recordings for board in each.boards if not board.is_map})
    sentences = {
        f"Run {recordings[0].run['run']} of each arm, on one simulated clock.": True,
        "Nothing takes any time, so the clock counts steps.": cast.counts_steps,
        f"These are {cast.left_out}; --arm chooses others.": cast.left_out,
        "Of a long run, only the start, the first changes, the end and a sample between are kept.": any(
            len(each.steps) <= each.run["steps"] for each in recordings
        ),
        "Not every backup is drawn.": any(each.is_thinned for each in recordings),
        f"The world is no maze: {' or '.join(layouts)}; large numbers are greedy actions.": layouts,
        f"A world is drawn only if its agent has a table of at most {MOST_STATES:,} states.": any(
            not each.boards for each in recordings
        ),
    }
    return markup.note(sentence for sentence, applies in sentences.items() if applies)


def figures(result: Result) -> str:
    parts = []
    for draw in _plots(result):
        try:
            ax = draw(ax=blank()[0])
        except ScenarioError as refusal:  # an unfair comparison is explained, and not drawn
            parts.append(markup.note([f"No best setting is drawn: {refusal}."]))
        else:
            parts.append(markup.image(ax.figure.figure, ax.get_title("left")))
    return "".join(f"<figure>{part}</figure>" for part in parts)


def observations(result: Result, cast: Cast) -> str:
    """For the first few of the player's runs that have any."""
    parts = []
    for recording in [each for each in cast.recordings if _observes(result, each.label)][:_MOST_OBSERVED]:
        for draw in (result.plot.observations, result.plot.values):
            with suppress(ScenarioError):  # not all values lie over a plane
                ax = draw(recording.label, recording.run["run"], ax=blank()[0])
                parts.append(f"<figure>{markup.image(ax.figure.figure, ax.get_title('left'))}</figure>")
    return "".join(parts)


def _observes(result: Result, arm: str) -> bool:
    world = result.manifest.settings(arm)["world"]
    return world["kind"] in ("pole", "mountain-car") or bool(world.get("live"))


def _plots(result: Result) -> Iterator[Callable[..., Axes]]:
    plot, frames, keys, runs = result.plot, result.manifest.frames, result.manifest.swept_keys, result.runs
    yield plot
    budgets = [key for key in keys if key in ("schedule.k", "schedule.budget")]
    costs = [key for key in keys if key.startswith("costs.")]
    if len(budgets) == len(costs) == 1 and runs["run"].max() > 0:
        yield partial(plot.best, *budgets, *costs, [key for key in keys if key not in budgets + costs])
    if "progress" in frames and keys:
        yield partial(plot.curves, "time" if runs["time"].all() else "step")
    elif "progress" in frames and takes_time(result) and "time" not in held_equal(result):
        yield partial(plot.curves, "step" if natural_axis(result) == "time" else "time")
    if takes_time(result):
        yield plot.time_spent
    if "steps" in frames and runs["steps"].sum() <= _MOST_LATENCIES and _latency_varies(result.steps):
        yield plot.latency
    if runs["missed_ticks"].any():
        yield plot.missed_ticks


def _latency_varies(steps: pd.DataFrame) -> bool:
    """Beyond the first step, which has nothing to learn from."""
    return steps.loc[steps["step"] > 1, "latency"].nunique() > 1


def scenario(result: Result) -> str:
    """The settings that the arms share, and a table of those that they do not."""
    labels = spread(result.arms, _MOST_COMPARED)
    settings = pd.DataFrame({label: dict(_flat(result.manifest.settings(label))) for label in labels})
    is_shared = settings.nunique(axis=1, dropna=False) == 1
    cells = settings.fillna("–").map(_shortened)
    parts = []
    if not is_shared.all():
        differences = cells[~is_shared].head(_MOST_SETTINGS).reset_index(names="key", allow_duplicates=True)
        some = f", for {len(labels)} of {len(result.arms):,} arms" * (len(labels) < len(result.arms))
        parts += [f"<h3>What differs{some}</h3>", markup.table(differences), "<h3>What they share</h3>"]
    shared = cells.loc[is_shared, labels[0]].head(_MOST_SETTINGS)
    entries = (
        f"<div><dt>{markup.text(key)}</dt><dd>{markup.text(value)}</dd></div>"
        for key, value in shared.items()
    )
    more = " The rest are in manifest.json." * (len(settings) > _MOST_SETTINGS)
    return "".join([*parts, "<dl>", *entries, "</dl>", markup.note([f"Durations are in seconds.{more}"])])


def _flat(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flat(inner, f"{key}.{name}" if key else name)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for number, inner in enumerate(value[:_MOST_SETTINGS], 1):
            yield from _flat(inner, f"{key}[{number}]")
    elif value is not None and value != []:
        yield key, value if isinstance(value, str) else json.dumps(value)


def _shortened(value: str) -> str:
    if len(value) <= _LONGEST_SETTING:
        return value
    return f"{len(value):,} characters"
