"""The table that `dyna-sim run` prints, and other statistics as text."""

import math
import shlex
import textwrap

import pandas as pd

from dyna_sim.results.notes import notes
from dyna_sim.results.result import Result
from dyna_sim.results.statistics.arms import scores
from dyna_sim.results.statistics.fairness import held_equal, priced_at_zero
from dyna_sim.results.statistics.summaries import estimates

MOST_ROWS = 40
_WIDTH = 100
_SHARES = {"actor_time": "actor", "planner_time": "planner", "other_time": "other", "idle_time": "idle"}


def table(result: Result) -> str:
    """A line for each arm, or for the first and last few of many, and what a reader should know."""
    rows, arms = table_frame(result, MOST_ROWS), result.runs["arm"].nunique()
    lines = aligned(rows).splitlines()
    if arms > len(rows):
        gap = f"... {arms - len(rows):,} more arms; `dyna-sim summary` lists them all"
        lines.insert(1 + MOST_ROWS // 2, gap)
    return "\n".join([*lines, "", wrapped(table_notes(result)), *_next_command(result)])


def _next_command(result: Result) -> list[str]:
    """For a saved sweep of the budget at equal time, the command that answers it."""
    keys = result.manifest.swept_keys
    budgets = [key for key in keys if key in ("schedule.k", "schedule.budget")]
    if result.folder is None or len(budgets) != 1 or "time" not in held_equal(result):
        return []
    words = ["dyna-sim", "best", str(result.folder), *budgets]
    for key in keys:
        if key not in budgets:
            words += [
                "--tune" if key.startswith("agent.") and not key.endswith(("preset", "kind")) else "--by",
                key,
            ]
    return [f"To find the best budget: {shlex.join(words)}"]


def table_frame(result: Result, most_rows: int | None = None) -> pd.DataFrame:
    """The table's cells as text. Of more than `most_rows` arms, only the first and last are kept."""
    rewards = scores(result, "reward")
    if most_rows and len(rewards) > most_rows:
        rewards = pd.concat([rewards.head(most_rows // 2), rewards.tail(most_rows - most_rows // 2)])
    found = estimates(rewards)
    means = result.runs.groupby("arm", observed=True).mean(numeric_only=True).loc[found.index]
    cells = {"arm": found.index.astype(str), **with_interval("reward", found)}
    equal = held_equal(result)
    for column, heading in [("steps", "steps"), ("time", "time (s)")]:
        if column not in equal:
            cells[heading] = numbers(means[column])
    if "episodes" not in equal and not means["episodes"].equals(means["reward"]):
        cells["episodes"] = numbers(means["episodes"])
    cells["backups"] = numbers(means["backups"])
    learners = {result.manifest.settings(arm)["agent"]["learner"]["kind"] for arm in found.index}
    if "linear" in learners and means["memory"].nunique() > 1:
        cells["memory (kB)"] = numbers(means["memory"] / 1e3, 0)
    if means["missed_ticks"].any():
        cells["missed ticks"] = numbers(means["missed_ticks"])
    if found["runs"].nunique() > 1:
        cells["runs"] = numbers(found["runs"])
    return pd.DataFrame(cells | _shares(means[list(_SHARES)]))


def _shares(times: pd.DataFrame) -> dict[str, list[str]]:
    shares = times.div(times.sum(axis=1), axis=0)
    return {
        heading: ["-" if math.isnan(share) else f"{share:.0%}" for share in shares[column]]
        for column, heading in _SHARES.items()
        if column != "other_time" or times[column].any()
    }


def table_notes(result: Result) -> list[str]:
    """The sentences under the table."""
    runs = result.runs.groupby("arm", observed=True).size()
    count = f"{runs.min():,}" + (f" to {runs.max():,}" if runs.nunique() > 1 else "")
    basis = "One run, so no interval" if runs.max() == 1 else f"Means of {count} runs"
    return [
        f"{basis}. Percentages are shares of processor time.",
        *conditions(result),
        *notes(result),
    ]


def conditions(result: Result) -> list[str]:
    """What was held equal, and which work was priced at zero."""
    equal = held_equal(result)
    held = f"Held equal: {' and '.join(_amount(result, each) for each in equal) or 'nothing'}."
    if "time" not in equal and len(result.arms) > 1:
        held += " The arms ran for different times; to give them the same, end the runs by stop.time."
    return [held, f"Priced at zero: {', '.join(priced_at_zero(result)) or 'nothing'}."]


def _amount(result: Result, budget: str) -> str:
    values = result.runs[budget]
    if values.nunique() > 1:
        return f"{budget} (run for run)"
    return f"time ({values.iloc[0]:,.9g} s)" if budget == "time" else f"{budget} ({values.iloc[0]:,})"


def with_interval(heading: str, found: pd.DataFrame, name: str = "mean") -> dict[str, list[str]]:
    """A column of estimates and, unless there are none, one of their intervals."""
    prefix = "" if name in ("mean", "difference") else f"{name}_"
    decimals = _decimals(found[name])
    means, lows, highs = (numbers(found[each], decimals) for each in (name, f"{prefix}low", f"{prefix}high"))
    intervals = ["-" if low == "-" else f"{low} to {high}" for low, high in zip(lows, highs, strict=True)]
    title = f"{name} interval" if prefix else "95% interval"
    return {heading: means} | ({title: intervals} if set(intervals) != {"-"} else {})


def _decimals(values: pd.Series) -> int:
    """Enough for four digits of the largest."""
    largest = values.abs().max()
    return max(0, 3 - math.floor(math.log10(largest))) if 0 < largest < math.inf else 0


def numbers(values: pd.Series, decimals: int | None = None) -> list[str]:
    if decimals is None:
        decimals = _decimals(values) if (values % 1).any() else 0
    return ["-" if math.isnan(value) else f"{value:z,.{decimals}f}" for value in values]


def aligned(cells: pd.DataFrame) -> str:
    """Text in columns: the first to the left, the others to the right."""
    columns = [[str(name), *map(str, cells[name])] for name in cells]
    widths = [max(map(len, column)) for column in columns]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in zip(*columns, strict=True)
    )


def wrapped(sentences: list[str]) -> str:
    return "\n".join(textwrap.fill(each, _WIDTH, break_on_hyphens=False) for each in sentences)
