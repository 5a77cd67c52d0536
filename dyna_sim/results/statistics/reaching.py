"""How long runs take to reach a level. One that ends first is censored: it counts as taking longer."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dyna_sim.errors import ScenarioError
from dyna_sim.results.goal_notes import ended_at_goal
from dyna_sim.results.statistics.arms import one_of, spans, with_descriptions
from dyna_sim.results.statistics.curves import AXES
from dyna_sim.results.statistics.fairness import conditions, held_equal

if TYPE_CHECKING:
    from dyna_sim.results.result import Result

_TOTALS = ("reward", "episodes")
_OF_EPISODES = ("episode_steps", "episode_reward")
_RUN = ["arm", "run"]


def time_to(result: "Result", level: float, y: str, x: str, window: int) -> pd.DataFrame:
    """A row for each run."""
    one_of("x", x, AXES)
    marks = _marks(result)
    if one_of("y", y, [*_TOTALS, *_OF_EPISODES]) in _OF_EPISODES:
        return _first(result, marks[_meets(marks, level, y, window)], x)
    if window != 1:
        raise ScenarioError(f"window: has no effect on {y!r}, which is a total so far")
    return _first(result, marks[marks[y] >= level if level >= 0 else marks[y] <= level], x)


def recovery(result: "Result", level: float, y: str, x: str, window: int, change: int) -> pd.DataFrame:
    """A row for each run that met the change. Only episodes that began after it count."""
    one_of("x", x, AXES), one_of("y", y, _OF_EPISODES)
    marks = _marks(result)
    changed = _at_change(result, marks, change, x)
    marks = marks.join(changed["step"].rename("changed"), on=_RUN)
    marks = marks[marks["step"] - marks["episode_steps"] >= marks["changed"]]
    runs = _first(result, marks[_meets(marks, level, y, window)], x).set_index(_RUN).loc[changed.index]
    runs[x] -= changed[x]
    return runs.reset_index()


def _marks(result: "Result") -> pd.DataFrame:
    """The totals at the end of each episode and, last in each run, at its end."""
    episodes = result.episodes[result.episodes["ended"] != "unfinished"]
    totals = episodes.groupby(_RUN, observed=True)[["reward", "backups"]].cumsum()
    ends = episodes[_RUN].assign(
        step=episodes["end_step"],
        time=episodes["end_time"],
        updates=episodes["end_step"] + totals["backups"],
        episode=episodes["episode"],
        reward=totals["reward"],
        episode_steps=episodes["steps"],
        episode_reward=episodes["reward"],
        terminal=_reached_goal(result, episodes),
    )
    others = [_totals(result.runs.rename(columns={"steps": "step"}))]
    if "progress" in result.manifest.frames:  # a world may pay without ever ending an episode
        others.insert(0, _totals(result.progress))
    marks = pd.concat([ends, *others], ignore_index=True).sort_values([*_RUN, "step"], kind="stable")
    return marks.assign(episodes=marks["episode"]).reset_index(drop=True)


def _reached_goal(result: "Result", episodes: pd.DataFrame) -> pd.Series:
    reached = episodes["ended"] == "terminal"
    for rows in spans(episodes, "arm"):
        world = result.manifest.settings(episodes["arm"].iloc[rows.start])["world"]
        reached.iloc[rows] = ended_at_goal(episodes.iloc[rows], world).to_numpy()
    return reached


def _totals(rows: pd.DataFrame) -> pd.DataFrame:
    totals = rows[[*_RUN, "step", "time", "reward"]]
    return totals.assign(updates=rows["step"] + rows["backups"], episode=rows["episodes"], terminal=False)


def _meets(marks: pd.DataFrame, level: float, y: str, window: int) -> pd.Series:
    """Where `window` episodes in a row have met the level. One cut short, or ended by a pit, is not short."""
    if not isinstance(window, int | np.integer) or window < 1:
        raise ScenarioError(f"window: got {window!r}, but expected 1 or more episodes")
    ends = marks[marks[y].notna()]
    is_met = ends[y] >= level if y == "episode_reward" else (ends[y] <= level) & ends["terminal"]
    streak = is_met.groupby([ends["arm"], ends["run"], (~is_met).cumsum()], observed=True).cumsum()
    return (streak >= window).reindex(marks.index, fill_value=False)


def _first(result: "Result", met: pd.DataFrame, x: str) -> pd.DataFrame:
    runs = _totals(result.runs.rename(columns={"steps": "step"})).set_index(_RUN)
    first = met.drop_duplicates(_RUN).set_index(_RUN)[x].reindex(runs.index)
    return pd.DataFrame({x: first.fillna(runs[x]).astype(float), "censored": first.isna()}).reset_index()


def _at_change(result: "Result", marks: pd.DataFrame, change: int, x: str) -> pd.DataFrame:
    """Each run's step and x when the change first came, read off between its marks."""
    columns = {name: marks[name].to_numpy(float) for name in {"step", "time", x}}
    moments = {arm: _moment(result.manifest.settings(arm)["world"], change, arm) for arm in result.arms}
    arms, runs, found = marks["arm"].to_numpy(), marks["run"].to_numpy(), []
    for rows in spans(marks, *_RUN):
        clock, moment = moments[arms[rows.start]]
        own = {name: np.append(0, column[rows]) for name, column in columns.items()}
        if moment < own[clock][-1]:
            at = {name: np.interp(moment, own[clock], column) for name, column in own.items()}
            whole = {name: value if name == "time" else np.floor(value) for name, value in at.items()}
            found.append({"arm": arms[rows.start], "run": runs[rows.start], **whole})
    if not found:
        raise ScenarioError(f"change: every run ended before change {change}")
    return pd.DataFrame(found).astype({"arm": marks["arm"].dtype}).set_index(_RUN)


def _moment(world: dict[str, Any], change: int, arm: str) -> tuple[str, float]:
    changes = world.get("changes", [])
    if change not in range(1, len(changes) + 1):
        raise ScenarioError(f"change: there is no change {change!r}; the world of {arm!r} has {len(changes)}")
    step, time = changes[change - 1]["after_step"], changes[change - 1]["at_time"]
    return ("time", time) if step is None else ("step", step)


def survival(result: "Result", runs: pd.DataFrame, x: str) -> pd.DataFrame:
    """A row for each arm, from `time_to` or `recovery`."""
    rows = [
        {"arm": arm, **_kaplan_meier(own[x].to_numpy(), own["censored"].to_numpy())}
        for arm, own in runs.groupby("arm", observed=True)
    ]
    arms = pd.DataFrame(rows).astype({"arm": runs["arm"].dtype})
    return with_descriptions(result, arms).assign(**conditions(result, held_equal(result)))


def _kaplan_meier(durations: Any, censored: Any) -> dict[str, float]:
    """The median is infinite if half the runs never got there. Its interval is Brookmeyer and Crowley's."""
    from scipy import stats  # slow to import, and the table of a run does not need it

    curve = stats.ecdf(stats.CensoredData.right_censored(durations, censored)).sf
    with warnings.catch_warnings(action="ignore"):  # the bands are undefined where the curve is 0 or 1
        bands = curve.confidence_interval(method="log-log")

    def halfway(shares: Any) -> float:
        shares = np.where(np.isnan(shares), curve.probabilities, shares)
        return curve.quantiles[shares <= 0.5 + 1e-9].min(initial=np.inf)

    return {
        "runs": len(durations),
        "censored": int(censored.sum()),
        "median": halfway(curve.probabilities),
        "low": halfway(bands.low.probabilities) if len(durations) > 1 else np.nan,
        "high": halfway(bands.high.probabilities) if len(durations) > 1 else np.nan,
        "mean_at_least": durations.mean(),
    }
