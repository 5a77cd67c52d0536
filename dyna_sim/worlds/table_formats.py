"""Reads transitions from CSV and from arrays."""

import csv
import io
import re
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dyna_sim.settings import KeyProblem
from dyna_sim.worlds.files import blaming
from dyna_sim.worlds.rows import LABELS, Rows, check_rows, column_named, read_rows
from dyna_sim.worlds.transitions import check_pairs

AXES = ("action, state, next_state", "state, action, next_state", "state, next_state, action")
_SHORT_AXES = dict(zip(("ass", "sas", "ssa"), AXES, strict=True))
_LONGEST_PREAMBLE = 50


@lru_cache(maxsize=4)  # the arms of a sweep mostly share a file
def read_csv(text: str) -> Rows:
    check_rows(text.count("\n") - 1)
    skipped, separator = _find_header(text)
    try:
        frame = pd.read_csv(
            io.StringIO("\n" * skipped + text.split("\n", skipped)[-1]),
            sep=separator,
            header=None,
            skiprows=skipped,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(str(error).rpartition("C error: ")[2].strip()) from None
    headings, body = frame.iloc[0], frame.iloc[1:]
    remarks = body[0].str.startswith(("#", "\x1a")) & (body.iloc[:, 2] == "")
    body = body[(body != "").any(axis=1) & ~remarks & (body != headings).any(axis=1)]
    return read_rows(body.set_axis(headings, axis=1), body.index.to_numpy() + skipped + 1)


def _find_header(text: str) -> tuple[int, str]:
    """How many lines, such as a title, come before the header, and what separates its fields."""
    for skipped, line in enumerate(islice(io.StringIO(text), _LONGEST_PREAMBLE)):
        for separator in ",;\t| ":
            fields = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            if len(set(map(column_named, fields)) & set(LABELS)) >= (3 if separator == " " else 2):
                return skipped, r"\s+" if separator == " " else separator
    raise ValueError("there is no header; begin with the line: state,action,next_state,probability,reward")


def read_transitions(given: Any, rewards: Any = None, axes: Any = None) -> Rows:
    """From CSV text, a frame, columns, records, an array, or one sparse matrix for each action."""
    listed = isinstance(given, list | tuple) and len(given) > 0
    if isinstance(given, str | dict | Rows | pd.DataFrame) or (listed and isinstance(given[0], dict)):
        for key, value in ("rewards", rewards), ("axes", axes):
            if value is not None:
                raise KeyProblem(key, "has no effect unless the transitions are an array")
        if isinstance(given, Rows):
            return given
        if isinstance(given, str) and "\n" not in given and given.lower().endswith((".csv", ".tsv", ".txt")):
            raise ValueError(f'{given!r} looks like the name of a file; write file = "{given}"')
        return read_csv(given) if isinstance(given, str) else read_rows(pd.DataFrame(given))
    if rewards is None:
        raise KeyProblem("rewards", "an array of transitions needs an array of rewards")
    if listed and hasattr(given[0], "tocoo"):
        return _from_sparse(given, rewards)
    return _from_array(numbers(given), rewards, axes)


def numbers(given: Any) -> NDArray[np.float64]:
    try:
        array = np.asarray(given, float)
    except (TypeError, ValueError):
        raise ValueError("expected an array of numbers, with rows of equal length") from None
    if not np.isfinite(array).all():
        raise ValueError("every number must be finite")
    return array


def _from_array(array: NDArray[np.float64], rewards: Any, axes: Any) -> Rows:
    if array.ndim != 3:
        raise ValueError(f"expected an array with 3 axes, got the shape {array.shape}")
    order = _axis_order(array.shape, axes)
    with blaming("rewards"):
        rewards = numbers(rewards)
    if rewards.shape == array.shape:
        rewards = rewards.transpose(order)
    elif order[0] == 1 and array.shape[0] != array.shape[1] and rewards.shape == array.shape[:2]:
        rewards = rewards.T
    array = array.transpose(order)
    check_rows(int(np.count_nonzero(array)))
    return _rows(array.nonzero(), array[array != 0], rewards, *array.shape[:2])


def _axis_order(shape: tuple[int, ...], axes: Any) -> list[int]:
    """Which axes hold the state, the action and the next state."""
    if axes is None:
        layouts = [each.split(", ") for each in AXES]
    else:
        words = " ".join(map(str, axes)) if isinstance(axes, list | tuple) else str(axes)
        words = _SHORT_AXES.get(re.sub(r"\W", "", words.lower()), words)
        layouts = [re.findall(r"\w+", words)]
        if sorted(layouts[0]) != sorted(LABELS):
            raise KeyProblem("axes", f'name each axis once, in order, such as "{AXES[0]}"')
    orders = [[layout.index(name) for name in LABELS] for layout in layouts]
    fitting = [order for order in orders if shape[order[0]] == shape[order[2]]]
    if not fitting:
        raise ValueError(f"the shape {shape} does not have the same size for state and next_state")
    if len(fitting) > 1 and max(shape) > 1:
        choices = " or ".join(f'"{each}"' for each in AXES)
        raise KeyProblem("axes", f"the shape {shape} does not tell which axis is which; say {choices}")
    return fitting[0]


def _from_sparse(matrices: Any, rewards: Any) -> Rows:
    states = matrices[0].shape[0]
    if any(getattr(matrix, "shape", None) != (states, states) for matrix in matrices):
        raise ValueError(f"each action's matrix must be {states} × {states}")
    check_rows(sum(matrix.nnz for matrix in matrices))
    entries = [matrix.tocoo() for matrix in matrices]
    state, next_state, chance = (
        np.concatenate([getattr(each, field) for each in entries]) for field in ("row", "col", "data")
    )
    action = np.repeat(np.arange(len(entries)), [each.nnz for each in entries])
    return _rows((state, action, next_state), numbers(chance), rewards, states, len(entries))


def _rows(where: Any, chances: NDArray[np.float64], rewards: Any, states: int, actions: int) -> Rows:
    check_pairs(states, actions)
    columns = {name: index.astype(np.int64) for name, index in zip(LABELS, where, strict=True)}
    if (chances < 0).any():
        state, action, _ = (index[chances.argmin()] for index in where)
        raise ValueError(f"state {state}, action {action} has a negative probability")
    if unused := sorted(set(range(actions)) - set(np.unique(where[1]).tolist())):
        raise ValueError(f"the probabilities of action {unused[0]} are all 0")
    with blaming("rewards"):
        reward = rewards_at(numbers(rewards), where, states, actions)
    return Rows(columns | {"probability": chances, "reward": reward})


def rewards_at(rewards: NDArray[np.float64], where: Any, states: int, actions: int) -> NDArray[np.float64]:
    """Each outcome's reward, from an array by state, by state and action, or by all three."""
    if rewards.ndim == 0 or rewards.shape != (states, actions, states)[: rewards.ndim]:
        shapes = f"({states},) for states, ({states}, {actions}) for pairs, or that of the transitions"
        raise ValueError(f"has the shape {rewards.shape}; expected {shapes}")
    return rewards[tuple(where[: rewards.ndim])]
