"""Turns a stretch of the planner's time into backups."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.dyna import Dyna
from dyna_sim.compiling import part, rarely
from dyna_sim.engine.journal import Pages
from dyna_sim.streams import Stream
from dyna_sim.timing.tape import OPEN


@part
class Planning(NamedTuple):
    stream: Stream
    costs: NDArray[np.int64]
    """What the coming backups cost: one number for all of them, or a block of draws."""
    is_random: int
    upkeep: int

    def play(self, agent: Dyna, pages: Pages, tally: Any, stretch: Any) -> bool:
        """Plays what is left of a stretch. Returns False if it must be called again."""
        time = (stretch["end"] - stretch["start"]) * stretch["cores"] - tally["stretch_used"]
        cap = stretch["count"] - tally["stretch_made"]
        # Each call is compiled by itself, so the usual one has no trace of the log.
        if rarely(len(pages.backups)):
            used, made, is_over = self.plan(agent, pages, tally, stretch, max(time, 0), cap, True)
        else:
            used, made, is_over = self.plan(agent, pages, tally, stretch, max(time, 0), cap, False)
        tally["planner_time"] += used
        tally["backups"] += made
        used, made = used + tally["stretch_used"], made + tally["stretch_made"]
        if is_over and stretch["outcome"] != OPEN:
            if used or made:
                pages.log_event(tally, stretch, used, made)
            used = made = 0
        tally["stretch_used"], tally["stretch_made"] = used, made
        return is_over

    def plan(
        self, agent: Dyna, pages: Pages, tally: Any, stretch: Any, time: int, cap: int, is_logged: bool
    ) -> tuple[int, int, bool]:
        """Returns the time used, the backups made, and whether time, the cap or the search ran out."""
        credit, debt, at = tally["credit"] + time, tally["debt"], tally["next_cost"]
        step, quota = tally["steps"], tally["quota"]
        limit, cost = min(cap, quota, len(self.costs) - at if self.is_random else cap), self.costs[0]
        made = upkeep = further = 0
        is_short = is_dry = False
        while not rarely(made >= limit) and (upkeep + further == 0 or made + upkeep + further < quota):
            is_dry = agent.search.is_dry()
            cost = self.costs[at] if self.is_random else cost
            price = debt if is_dry else debt + cost
            if rarely(price > credit):
                is_short, is_dry = True, False
                break
            credit, debt = credit - price, 0
            if is_dry:
                break
            backup = agent.back_up(step, self.stream)
            made, upkeep, at = made + 1, upkeep + backup.upkeep, at + int(self.is_random)
            further += backup.successors - 1
            debt = backup.upkeep * self.upkeep + (backup.successors - 1) * cost
            if is_logged:
                pooled = tally["stretch_used"] + time - credit
                pages.log_backup(tally, backup, stretch["start"] - -pooled // stretch["cores"])
        tally["debt"], tally["next_cost"], tally["dry"] = debt, at, is_dry
        tally["upkeep"] += upkeep
        tally["quota"] = quota - made - upkeep - further
        # Time left over goes into the next backup only if that was begun.
        used = time if is_short else max(time - credit, 0)
        tally["credit"] = 0 if is_dry else credit - (time - used)
        return used, made, is_short or is_dry or made == cap

    def charge(self, tally: Any, upkeep: int) -> None:
        tally["upkeep"] += upkeep
        tally["debt"] += upkeep * self.upkeep
        tally["quota"] -= upkeep

    def discard(self, tally: Any) -> None:
        """Loses the backup under way. Upkeep that has been paid stays paid."""
        if tally["credit"] > tally["debt"]:
            tally["next_cost"] += int(self.is_random)
        tally["debt"], tally["credit"] = max(tally["debt"] - tally["credit"], 0), 0
