"""Turns rows into transitions: numbers the states and actions, and checks that they make a world."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dyna_sim.errors import suggest
from dyna_sim.settings import KeyProblem
from dyna_sim.worlds.files import blaming
from dyna_sim.worlds.rows import LABELS, Rows, as_names, label
from dyna_sim.worlds.transitions import Transitions, check_pairs, outcome_records

ROUNDING = 2e-4  # 0.3333 three times is 1

Labels = tuple[int | str, ...]
Starts = tuple[tuple[int | str, float], ...]


def read_labels(given: Any) -> Labels | None:
    if given is None:
        return None
    given = given.tolist() if isinstance(given, np.ndarray) else given
    return tuple(map(label, given if isinstance(given, list | tuple | set | range) else [given]))


def read_starts(given: Any) -> Starts | None:
    """A state, equally likely states, a chance for each state, or states with their chances."""
    if given is None:
        return None
    given = given.tolist() if isinstance(given, np.ndarray) else given
    given = list(given.items()) if isinstance(given, Mapping) else given
    given = list(given) if isinstance(given, list | tuple | range) else [given]
    if len(given) > 1 and any(isinstance(each, float) for each in given):
        given = [(state, chance) for state, chance in enumerate(given) if chance]
    try:
        pairs = [each if isinstance(each, list | tuple) else (each, 1 / len(given)) for each in given]
        starts = tuple((label(state), float(chance)) for state, chance in pairs)
    except (TypeError, ValueError):
        raise ValueError("expected a state, a list of states, or { state = chance }") from None
    if len(dict(starts)) < len(starts):
        raise ValueError("names a state twice; write a chance for each state with decimal points")
    chances = [chance for _, chance in starts]
    if not abs(sum(chances) - 1) <= ROUNDING or min(chances) < 0:
        raise ValueError(f"the chances must be 0 or more and sum to 1; they sum to {sum(chances):g}")
    return starts


def start_chances(starts: Starts, states: pd.Index) -> NDArray[np.float64]:
    chances = np.zeros(len(states))
    with blaming("start"):
        chances[number([state for state, _ in starts], states, "state")] = [chance for _, chance in starts]
    return chances / chances.sum()


def number(labels: Any, known: pd.Index, noun: str, rows: Rows | None = None) -> NDArray[np.int64]:
    labels = labels if isinstance(labels, np.ndarray) else np.array(labels, object)
    if known.dtype == object and rows is None:
        labels = np.array(list(map(str, labels)), object)
    elif known.dtype == object:
        labels = as_names(labels)
    elif labels.dtype == object:
        labels = np.array(list(map(label, labels)), object)
    numbers = known.get_indexer(labels)
    if (numbers < 0).any():
        row = int(numbers.argmin())
        advice = suggest(labels[row], map(str, known[:1000]))
        raise ValueError(f"{rows.place(row) if rows else ''}there is no {noun} {labels[row]}. {advice}")
    return numbers


@dataclass(frozen=True, eq=False)
class Numbered:
    """Rows whose states and actions are indices into `states` and `actions`."""

    rows: Rows
    states: pd.Index
    actions: pd.Index

    @classmethod
    def of(cls, rows: Rows) -> Self:
        """Numbered states keep their numbers. Names are numbered as they first appear."""
        both = np.r_[rows["state"], rows["next_state"]]
        named = both.dtype == object
        states = pd.Index(pd.unique(both), object) if named else pd.RangeIndex(both.max() + 1)
        actions = pd.unique(rows["action"])
        actions = pd.Index(actions, object) if actions.dtype == object else pd.Index(np.sort(actions))
        check_pairs(len(states), len(actions))
        return cls(rows, states, actions).like(rows)

    def like(self, rows: Rows) -> Self:
        """Other rows, with the same numbering."""
        known = zip(LABELS, (self.states, self.actions, self.states), strict=True)
        numbers = {name: number(rows[name], index, name.removeprefix("next_"), rows) for name, index in known}
        return type(self)(Rows(rows.columns | numbers, rows.lines), self.states, self.actions)

    @cached_property
    def pair(self) -> NDArray[np.int64]:
        return self.rows["state"] * len(self.actions) + self.rows["action"]

    def describe(self, pair: int) -> str:
        state, action = divmod(pair, len(self.actions))
        return f"state {self.states[state]}, action {self.actions[action]}"

    def check_sums(self) -> None:
        sums = np.bincount(self.pair, self.rows["probability"])[self.pair]
        if (wrong := abs(sums - 1) > ROUNDING).any():
            row = int(wrong.argmax())
            which = self.describe(self.pair[row])
            raise ValueError(
                f"{self.rows.place(row)}the probabilities of {which} sum to {sums[row]:g}, not 1"
            )

    def overlaid(self, new: Self) -> Self:
        """With new rows in place of those of the same pairs."""
        kept = ~np.isin(self.pair, new.pair)
        columns = {
            name: np.r_[self._column(name)[kept], new._column(name)]
            for name in self.rows.columns | new.rows.columns
        }
        return type(self)(Rows(columns), self.states, self.actions)

    def _column(self, name: str) -> NDArray[Any]:
        return self.rows.columns.get(name, np.zeros(len(self.rows), bool))

    def terminal_states(self, named: Labels | None) -> NDArray[np.bool_]:
        """Those named. If nothing says which end an episode, those with no way out and no reward."""
        ends = np.zeros(len(self.states), bool)
        if named is not None:
            with blaming("terminal"):
                ends[number(named, self.states, "state")] = True
        elif "terminal" not in self.rows.columns:
            rows = self.rows
            lively = ((rows["next_state"] != rows["state"]) | (rows["reward"] != 0)) & (
                rows["probability"] > 0
            )
            ends = np.bincount(rows["state"][lively], minlength=len(ends)) == 0
            self._refuse_misspelt_states()
        return ends

    def _refuse_misspelt_states(self) -> None:
        if self.states.dtype != object:
            return
        listed = np.bincount(self.rows["state"], minlength=len(self.states)) > 0
        known = {name.lower(): name for name in self.states[listed][:1000]}
        for state in np.flatnonzero(~listed)[:20]:
            name = self.states[state]
            lettered = [each for each in known if _outline(each) == _outline(name)]
            if near := get_close_matches(name.lower(), lettered, n=1, cutoff=0.75):
                place = self.rows.place(int(np.argmax(self.rows["next_state"] == state)))
                advice = f'Did you mean {known[near[0]]!r}? If it ends the episode, set terminal = ["{name}"]'
                raise ValueError(f"{place}state {name} has no transitions of its own. {advice}")

    def transitions(self, starts: Starts | None, terminal: Labels | None, missing: str) -> Transitions:
        rows, actions = self.rows, len(self.actions)
        first = self.states[rows["state"][0] if self.states.dtype == object else rows["state"].min()]
        start = start_chances(starts or ((first, 1.0),), self.states)
        ends = self.terminal_states(terminal)
        if terminal is None and starts is None and ends.all():
            ends[:] = False  # a world in which nothing ever happens
        if (doomed := np.flatnonzero(ends & (start > 0))).size:
            raise KeyProblem("start", f"state {self.states[doomed[0]]} is terminal; start elsewhere")
        outcomes = outcome_records(len(rows))
        outcomes["reward"], outcomes["next_state"] = rows["reward"], rows["next_state"]
        outcomes["terminal"] = self._column("terminal") | ends[rows["next_state"]]
        live = ~ends[rows["state"]]
        given = self.pair[live], rows["probability"][live], outcomes[live]
        needed = start > 0
        needed[outcomes["next_state"][live & ~outcomes["terminal"] & (rows["probability"] > 0)]] = True
        filled = self._fill(*given, needed, missing)
        return Transitions.gather(actions, start, *map(np.concatenate, zip(given, filled, strict=True)))

    def _fill(self, pair: Any, chance: Any, outcomes: Any, needed: Any, missing: str) -> tuple[Any, Any, Any]:
        """Outcomes for the pairs that an agent can try, but that have no row."""
        actions = len(self.actions)
        listed = (np.bincount(pair, minlength=len(needed) * actions) > 0).reshape(-1, actions)
        if (empty := np.flatnonzero(needed & ~listed.any(axis=1))).size:
            arrivals = np.flatnonzero(self.rows["next_state"] == empty[0])
            place = self.rows.place(arrivals[0]) if arrivals.size else ""
            advice = "give it some, or mark it as terminal"
            raise ValueError(f"{place}state {self.states[empty[0]]} has no transitions; {advice}")
        absent = np.flatnonzero(needed[:, None] & ~listed)
        if absent.size and missing == "refuse":
            place = self.rows.place(int(np.argmax(self.rows["state"] == absent[0] // actions)))
            raise ValueError(
                f"{place}there are no transitions for {self.describe(absent[0])}. If that action is not "
                'open there, set missing = "copy" (it acts as the first that is) or "stay" (it does nothing)'
            )
        state = absent // actions
        if missing == "copy":
            wanted = pd.DataFrame({"pair": state * actions + listed.argmax(axis=1)[state], "absent": absent})
            copies = wanted.merge(pd.DataFrame({"pair": pair, "row": np.arange(len(pair))}))
            return copies["absent"].to_numpy(), chance[copies["row"]], outcomes[copies["row"]]
        stays = outcome_records(len(absent))
        stays["next_state"] = state
        return absent, np.ones(len(absent)), stays


def _outline(name: str) -> str:
    """What a slip of the hand seldom alters: the first letter, and the digits."""
    return name[0].lower() + "".join(filter(str.isdigit, name))
