"""How a score, and the best setting, depend on a swept key."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from dyna_sim.errors import ScenarioError
from dyna_sim.results.result import Result
from dyna_sim.results.statistics.arms import described, one_of, scores
from dyna_sim.results.statistics.summaries import estimates
from dyna_sim.views.plots.axes import dress, given_or_new, legend, plain, tick
from dyna_sim.views.plots.curves import basis, equality, natural_metric, quantity
from dyna_sim.views.style import COLOURS, DASHES, MUTED, line_style, spread, with_unit

MOST_LINES = 20
_MOST_TICKS = 9


def sweep(
    result: Result, key: str | None = None, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """A column of `runs` against a swept key, with a line for each combination of the others.

    By default the key is the one with the most values.
    """
    arms, metric = described(result), metric or natural_metric(result)
    keys = _swept_keys(result)
    key = one_of("key", key, keys) if key else max(reversed(keys), key=lambda each: arms[each].nunique())
    groups = _groups(arms, [each for each in ("variant", *keys) if each != key])
    shown, values = spread(list(groups), MOST_LINES), scores(result, metric)
    ax, lines = given_or_new(ax), {}
    place = _scale(ax, "x", arms[key])
    for name, style in zip(shown, _styles([groups[name].iloc[0] for name in shown], key), strict=True):
        rows = groups[name]
        found = estimates(values.loc[rows["arm"]]).assign(x=place(rows[key])).sort_values("x")
        if found["x"].isna().all():  # the key does not apply to this arm
            lines[name] = ax.axhline(found["mean"].mean(), linewidth=1.5, **style)
            ax.axhspan(found["low"].min(), found["high"].max(), color=style["color"], alpha=0.12, linewidth=0)
            continue
        marker = "o" if len(found) <= 30 else ""
        (lines[name],) = ax.plot(found["x"], found["mean"], marker=marker, ms=4, linewidth=1.5, **style)
        ax.vlines(found["x"], found["low"], found["high"], style["color"], alpha=0.6 if marker else 0.2)
    if len(groups) > 1:
        legend(ax, lines)
    ax.yaxis.set_major_formatter(tick)
    left_out = f"{len(shown)} of {len(groups):,} lines" * (len(shown) < len(groups))
    title = f"{metric.replace('_', ' ').capitalize()} by {key}"
    notes = [basis(result), equality(result), left_out]
    return dress(
        ax,
        title,
        notes,
        with_unit(key) if is_numeric_dtype(arms[key]) else key,
        f"{quantity(metric)} in a run",
    )


def _styles(lines: list[pd.Series], key: str) -> list[dict[str, Any]]:
    """Where the palette allows, a colour for each setting and a dash for each variant."""
    variants, _ = pd.factorize(pd.Series([line["variant"] for line in lines]))
    settings, _ = pd.factorize(
        pd.Series([str(line.drop(["arm", "variant", key]).tolist()) for line in lines])
    )
    fits = 0 < settings.max() < len(COLOURS) and variants.max() < len(DASHES)
    return [
        line_style(number) for number in (variants * len(COLOURS) + settings if fits else range(len(lines)))
    ]


def best(
    result: Result,
    key: str,
    by: str,
    tune: str | Iterable[str] = (),
    *,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """The best value of one swept key against another, such as the budget by the cost of a backup.

    Rings mark the values not told apart from the best. The options are those of `result.best`.
    """
    one_of("by", by, _swept_keys(result))
    ranking = result.ranking(key, by, tune, **options).dropna(subset=[key, by])
    groups = _groups(ranking, ["variant"] if "variant" in ranking and key != "variant" else [])
    ax, lines = given_or_new(ax), {}
    across, up = _scale(ax, "x", ranking[by]), _scale(ax, "y", ranking[key])
    for number, (name, rows) in enumerate(groups.items()):
        rows, style = rows.assign(x=across(rows[by]), y=up(rows[key])).sort_values("x"), line_style(number)
        winners, tied = rows[rows["best"]], rows[rows["tied"] & ~rows["best"]]
        size = 5 + 2.5 * min(len(groups) - 1 - number, 4)  # so that none hides another
        (lines[name or "best"],) = ax.plot(winners["x"], winners["y"], marker="o", ms=size, **style)
        ax.plot(tied["x"], tied["y"], "o", ms=size, mfc="none", color=style["color"])
    (lines["not told apart from the best"],) = ax.plot([], [], "o", mfc="none", color=MUTED)
    legend(ax, lines)
    notes = [f"by {options.get('metric', 'reward')}, at equal {options.get('equal', 'time')}"]
    return dress(ax, f"Best {key} by {by}", notes, with_unit(by), with_unit(key), grid="both")


def _swept_keys(result: Result) -> list[str]:
    if not result.manifest.swept_keys:
        raise ScenarioError(f"{result.name!r} has no sweep; compare its arms with plot.totals or plot.curves")
    return result.manifest.swept_keys


def _groups(arms: pd.DataFrame, keys: Sequence[str]) -> dict[str, pd.DataFrame]:
    """The rows of each line, by its name."""
    keys = [key for key in keys if arms[key].nunique(dropna=False) > 1]
    if not keys:
        return {"": arms}
    grouped = arms.groupby(keys, observed=True, sort=False, dropna=False)
    return {_line_name(dict(zip(keys, values, strict=True))): rows for values, rows in grouped}


def _line_name(settings: dict[str, Any]) -> str:
    """Keys go by their last word, where that tells them apart."""
    words = [key.rpartition(".")[2] for key in settings]
    names = words if len(set(words)) == len(words) else list(settings)
    given = [
        (name, *each) for name, each in zip(names, settings.items(), strict=True) if not pd.isna(each[1])
    ]
    return ", ".join(_setting(*each) for each in given)


def _setting(name: str, key: str, value: Any) -> str:
    text = tick(value) if isinstance(value, float) else str(value)
    return text if key == "variant" else f"{name} = {text}{' s' * (with_unit(key) != key)}"


def _scale(ax: Axes, which: str, column: pd.Series) -> Any:
    """Sets an axis up for a swept key. Returns the function that places its values."""
    axis, values = getattr(ax, f"{which}axis"), column.dropna().unique().tolist()
    if not is_numeric_dtype(column) or is_bool_dtype(column):
        places = {value: place for place, value in enumerate(values)}
        ticks = spread(values, _MOST_TICKS)
        width = 20 if which == "y" else max(56 // max(len(ticks), 1), 6)
        axis.set_ticks([places[each] for each in ticks], [plain(each, width, 2) for each in ticks])
        getattr(ax, f"set_{which}margin")(0.15)
        return lambda some: some.astype(object).map(places).to_numpy(float)
    values = np.sort(values)
    positive = values[values > 0]
    if len(positive) > 1 and values[0] >= 0 and values[-1] > 4 * np.median(values) > 0:
        is_from_zero = {"linthresh": positive[0], "linscale": 0.3} if values[0] == 0 else {}
        getattr(ax, f"set_{which}scale")("symlog" if is_from_zero else "log", **is_from_zero)
        axis.set_ticks([], minor=True)
        axis.set_ticks(_apart(values, axis.get_transform().transform(values)))
    elif 0 < len(values) <= _MOST_TICKS:
        axis.set_ticks(_apart(values, values))
    axis.set_major_formatter(tick)
    return lambda some: some.to_numpy(float, na_value=np.nan)


def _apart(values: Any, places: Any) -> list[float]:
    """The values that leave room for each other's labels."""
    kept = [0]
    for at in range(1, len(values)):
        letters = (len(tick(values[at])) + len(tick(values[kept[-1]]))) / 2
        if places[at] - places[kept[-1]] >= np.ptp(places) * (letters + 1.5) / 52:
            kept.append(at)
    return values[kept].tolist()
