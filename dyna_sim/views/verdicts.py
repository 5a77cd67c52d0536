"""`summary`, `compare` and `best` as text."""

from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from dyna_sim.results.result import Result
from dyna_sim.views.style import with_unit
from dyna_sim.views.table import aligned, conditions, numbers, with_interval, wrapped

_MOST_TIED = 8


def summary_text(result: Result, metric: str) -> str:
    rows = result.summary(metric)
    cells = {"arm": rows["arm"], "runs": numbers(rows["runs"])}
    for name in ("mean", "median", "iqm"):
        cells |= with_interval(name, rows, name)
    legend = f"Metric: {metric}. iqm is the mean of the middle half of the runs. Intervals are 95%."
    return _page(cells, [legend, *conditions(result)])


def comparison_text(found: pd.Series) -> str:
    row = pd.DataFrame([found])
    cells = {"metric": [found["metric"]], **with_interval("difference", row, "difference")}
    a, b = repr(found["a"]), repr(found["b"])
    if found["low"] > 0 or found["high"] < 0:
        verdict = f"{a} is {'higher' if found['low'] > 0 else 'lower'} than {b}."
    else:
        verdict = f"These runs do not tell {a} from {b}."
    tally = (
        f"It was higher in {found['higher']:,} of {found['runs']:,} runs, and lower in {found['lower']:,}."
    )
    return _page(cells, [f"{verdict} {tally}", *_conditions(found)])


def best_text(found: pd.DataFrame, metric: str, tuned: list[str]) -> str:
    settings = found.columns[: found.columns.get_loc("runs")]
    key = settings[-1 - len(tuned)]
    named = {name: with_unit(name) if is_numeric_dtype(found[name]) else name for name in settings}
    headings = {name: named[name].removeprefix("agent.") for name in settings} | {key: f"best {named[key]}"}
    cells = {heading: found[name].astype(object).map(_setting) for name, heading in headings.items()}
    cells |= with_interval(metric, found) | {"runs": numbers(found["runs"])}
    cells["not told apart"] = found["tied"].map(_listed)
    tuning = ["Where there was a choice, tuned keys were chosen on the even runs and scored on the odd ones."]
    return _page(cells, [*(tuning if tuned else []), *_conditions(found.iloc[0])])


def _setting(value: Any) -> str:
    return "-" if pd.isna(value) else f"{value:.12g}" if isinstance(value, float) else str(value)


def _listed(values: list[Any]) -> str:
    more = f" and {len(values) - _MOST_TIED:,} more" if len(values) > _MOST_TIED else ""
    separator = "; " if any("," in str(value) for value in values) else ", "
    return separator.join(map(_setting, values[:_MOST_TIED])) + more or "-"


def _conditions(row: pd.Series) -> list[str]:
    return [f"Held equal: {row['equal']}.", f"Priced at zero: {row['free']}."]


def _page(cells: dict[str, Any], sentences: list[str]) -> str:
    return f"{aligned(pd.DataFrame(cells))}\n\n{wrapped(sentences)}"
