"""A result's runs, arranged by arm."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dyna_sim.errors import ScenarioError, suggest

if TYPE_CHECKING:
    from dyna_sim.results.result import Result


def one_of(place: str, given: Any, known: Iterable[str]) -> str:
    known = list(known)
    if given not in known:
        raise ScenarioError(f"{place}: there is no {given!r}. {suggest(given, known)}")
    return given


def described(result: "Result") -> pd.DataFrame:
    """A row for each arm that has runs: its label and, in a sweep, its variant and swept keys."""
    keys = result.manifest.swept_keys
    columns = ["arm", *(["variant", *keys] if keys else [])]
    return result.runs.drop_duplicates("arm")[columns].reset_index(drop=True)


def with_descriptions(result: "Result", rows: pd.DataFrame) -> pd.DataFrame:
    return rows.merge(described(result), on="arm", how="left") if result.manifest.swept_keys else rows


def scores(result: "Result", metric: str) -> pd.DataFrame:
    """A row for each arm and a column for each run, with NaN where a partial result lacks one.

    The metric is a numeric column of `runs`, which may be one that the user added.
    """
    runs = result.runs
    numeric = runs.select_dtypes(["number", "bool"]).columns.drop("run")
    return runs.pivot(index="arm", columns="run", values=one_of("metric", metric, numeric)).astype(float)


def spans(frame: pd.DataFrame, *columns: str) -> Iterator[slice]:
    """The rows of each arm, or of each arm and run, in a frame that is sorted by them."""
    keys = [frame[name].cat.codes if name == "arm" else frame[name] for name in columns]
    starts = np.flatnonzero(np.any([np.diff(key.to_numpy(), prepend=-1) for key in keys], axis=0)).tolist()
    return map(slice, starts, [*starts[1:], len(frame)])
